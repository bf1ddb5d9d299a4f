#include "cli/batch.h"

#include "cli/options.h"
#include "cli/split.h"
#include "domain/domains.h"
#include "run/driver.h"
#include "run/folder.h"
#include "run/replica.h"
#include "run/signals.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    md_batch_list list;
    md_job *pattern;
    FILE *messages;
    md_error *unless_restarted; /* what the caller is to print */
    char *first_folder;
    md_progress_board board;
    int joined;
    md_status status;
} batch;

static md_status enter_folder(const md_ranks *ranks, md_batch_kind kind, md_error *err)
{
    const char *name = ranks->names[ranks->rank];
    for (int other = 0; kind == MD_BATCH_FOLDERS && other < ranks->rank; other++)
        if (md_same_file(ranks->names[other], name))
            return md_fail(err, MD_BAD_INPUT, "--multidir names this folder twice");
    if ((kind != MD_BATCH_FOLDERS && mkdir(name, 0777) != 0 && errno != EEXIST) || chdir(name) != 0)
        return md_fail(err, MD_BAD_INPUT, "%s: %s", name, strerror(errno));
    return MD_OK;
}

static md_status join(md_replica *replica, md_job *job, md_batch_kind kind, int *argc, char **argv,
                      md_error *err)
{
    char log[32] = "replica.log";
    if (kind == MD_BATCH_LINES)
        snprintf(log, sizeof log, "replica.log.%.8s", replica->ranks->names[replica->ranks->rank]);
    else
        MD_TRY(enter_folder(replica->ranks, kind, err));
    MD_TRY(md_take_options(&job->options, argc, argv, err));
    return md_replica_join(replica, job, log, err);
}

/* A window has only its outputs in its folder. */
static md_status run_job(md_replica *replica, md_job *job, md_batch_kind kind, int argc, char **argv,
                         md_error *err)
{
    md_folder parent = {0};
    MD_TRY(job->window.folder ? md_folder_note(&parent, err) : MD_OK);
    MD_TRY(md_folder_return(&parent, join(replica, job, kind, &argc, argv, err), err));
    return md_job_execute(job, argc, argv, err);
}

static void run_replica(void *context, md_ranks *ranks)
{
    batch *b = context;
    const md_batch_kind kind = b->list.kind;
    md_replica replica = {.ranks = ranks, .first_folder = b->first_folder};
    md_job job = *b->pattern;
    md_error err;
    b->board.jobs = ranks->neighbours;
    job.progress.board = &b->board, job.progress.place = b->joined++;
    if (kind == MD_BATCH_WINDOWS || kind == MD_BATCH_WINDOW)
        job.window = (md_job_window){b->list.first_window + ranks->rank, ranks->names[ranks->rank]};
    int argc = 0;
    char **argv = md_batch_arguments(&b->list, ranks->rank, &argc);
    const md_status status = argv ? run_job(&replica, &job, kind, argc, argv, &err) : md_out_of_memory(&err);
    /* MPI cannot be started twice. */
    const bool starts_again = *job.plumed.runtime && ranks->process.count == 1;
    if (starts_again)
        memcpy(b->pattern->plumed.runtime, job.plumed.runtime, sizeof job.plumed.runtime);
    md_progress_end(&job.progress);
    md_free_options(&job.options);
    free((void *)argv);
    b->status = md_replica_leave(&replica, status, starts_again ? NULL : b->messages, &err);
    if (starts_again)
        *b->unless_restarted = err;
}

md_status md_run_batch(md_job *pattern, int argc, char **argv, FILE *messages, md_error *err)
{
    md_process process;
    /* Each task of a cluster job may be given a window of its own. */
    MD_TRY(
        md_transport_start(&process, md_batch_kind_of(pattern->dialect, argc, argv) == MD_BATCH_WINDOW, err));
    batch b = {.pattern = pattern, .messages = messages, .unless_restarted = err};
    md_status status = md_batch_list_read(&b.list, pattern, argc, argv, err);
    const int count = (int)b.list.names.count;
    if (status == MD_OK && !(b.board.pace = calloc((size_t)count, sizeof *b.board.pace)))
        status = md_out_of_memory(err);
    if (status == MD_OK && b.list.kind == MD_BATCH_FOLDERS &&
        !(b.first_folder = md_absolute_path(b.list.names.at[0])))
        status = md_out_of_memory(err);
    if (status != MD_OK && process.rank == 0)
        fprintf(messages, "anymd: %s\n", err->message);
    *err->message = '\0';
    md_signals_hold(true);
    const bool runs =
        status == MD_OK && (count >= process.count || md_share_processes(&process, count, pattern));
    const md_status started =
        runs ? md_ranks_run(&process, count, b.list.names.at, run_replica, &b, err) : MD_OK;
    md_domains_dismiss(pattern->split);
    md_signals_hold(false);
    fflush(NULL);
    if (started == MD_OK) /* otherwise mpirun must end the other processes, which wait for this one */
        md_transport_stop();
    md_batch_list_free(&b.list);
    free(b.board.pace);
    free(b.first_folder);
    return status != MD_OK ? status : started != MD_OK ? started : b.status;
}
