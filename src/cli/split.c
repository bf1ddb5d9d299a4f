#include "cli/split.h"

#include "cli/options.h"
#include "domain/domains.h"
#include "model/map.h"
#include "run/driver.h"
#include "run/signals.h"

#include <limits.h>
#include <sched.h>
#include <unistd.h>

bool md_share_processes(md_process *process, int jobs, md_job *job)
{
    md_process system;
    md_transport_divide(process, jobs, &system);
    if (system.rank) /* a launcher passes signals to all, and only the leader can write a checkpoint */
        md_signals_catch();
    job->split = system.count > 1 ? md_domains_join(&system) : NULL;
    if (system.rank)
        md_signals_release();
    return system.rank == 0;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = md_hash(hash, (uint64_t)*text);
    return md_hash(hash, 0);
}

static void yield(void *unused)
{
    (void)unused;
    sched_yield();
}

/* Whether all processes have the same words and the same folder. */
static bool is_one_job(const md_process *process, const md_job *job, int argc, char **argv)
{
    char folder[PATH_MAX];
    uint64_t *all = calloc((size_t)process->count, sizeof *all);
    if (!all)
        md_transport_abort(MD_FAILED);
    uint64_t own = hash_text(hash_text(1, job->dialect->name), getcwd(folder, sizeof folder) ? folder : "");
    for (int i = 0; i < argc; i++)
        own = hash_text(own, argv[i]);
    all[process->rank] = own;
    md_transport_gather(all, sizeof *all, yield, NULL);
    bool same = true;
    for (int r = 0; r < process->count; r++)
        same &= all[r] == own;
    free(all);
    return same;
}

md_status md_run_single(md_job *job, int argc, char **argv, md_error *err)
{
    md_process process;
    MD_TRY(md_transport_start(&process, false, err));
    const bool launched = process.count > 1, splits = launched && is_one_job(&process, job, argc, argv);
    if (launched && !splits) {
        md_transport_stop();
        if (!process.rank && job->warnings)
            fprintf(job->warnings,
                    "anymd: the ranks differ in their arguments or folders, so each runs its own job\n");
    }
    md_status status = MD_OK;
    if (!splits || md_share_processes(&process, 1, job)) {
        status = md_take_options(&job->options, &argc, argv, err);
        if (status == MD_OK)
            status = md_job_execute(job, argc, argv, err);
        md_free_options(&job->options);
        md_domains_dismiss(job->split);
    }
    if (launched) /* MPI cannot be started a second time, so neither can the program */
        *job->plumed.runtime = '\0';
    md_transport_stop();
    return status;
}
