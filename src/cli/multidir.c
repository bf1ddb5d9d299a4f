#include "cli/multidir.h"

#include "cli/options.h"
#include "run/driver.h"
#include "run/replica.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define OPTION "--multidir"

static bool is_option(const char *word)
{
    return strncmp(word, OPTION, strlen(OPTION)) == 0 && strchr("=", word[strlen(OPTION)]);
}

bool md_wants_multidir(int argc, char **argv)
{
    for (int i = 0; i < argc; i++)
        if (is_option(argv[i]))
            return true;
    return false;
}

/* Moves the folders from the arguments to `folders`, which has room for all. Returns their number. */
static int take_folders(int *argc, char **argv, char **folders)
{
    int kept = 0, count = 0;
    bool within = false;
    for (int i = 0; i < *argc; i++) {
        char *word = argv[i];
        within = is_option(word) || (within && word[0] != '-' && word[0] != '+');
        if (!within)
            argv[kept++] = word;
        else if (!is_option(word) || strchr(word, '='))
            folders[count++] = is_option(word) ? strchr(word, '=') + 1 : word;
    }
    *argc = kept;
    return count;
}

static md_status enter_folder(const md_ranks *ranks, md_error *err)
{
    const int rank = ranks->place.rank;
    for (int other = 0; other < rank; other++)
        if (md_same_file(ranks->names[other], ranks->names[rank]))
            return md_fail(err, MD_BAD_INPUT, OPTION " names this folder twice");
    return chdir(ranks->names[rank]) == 0
               ? MD_OK
               : md_fail(err, MD_BAD_INPUT, "%s: %s", ranks->names[rank], strerror(errno));
}

static md_status run_job(md_replica *replica, md_job *job, int argc, char **argv, md_error *err)
{
    MD_TRY(enter_folder(&replica->ranks, err));
    MD_TRY(md_take_options(&job->options, &argc, argv, err));
    MD_TRY(md_replica_join(replica, job, err));
    return md_job_execute(job, argc, argv, err);
}

static md_status run_in_folder(md_replica *replica, md_job *job, int argc, char **argv, md_error *err)
{
    const md_status status = run_job(replica, job, argc, argv, err);
    md_free_options(&job->options);
    job->replica = NULL;
    return md_replica_leave(replica, status, err);
}

md_status md_run_multidir(md_job *job, int argc, char **argv, FILE *messages, md_error *err)
{
    md_replica replica = {0};
    const md_place *place = &replica.ranks.place;
    char **folders = (char **)calloc((size_t)argc, sizeof *folders);
    md_status status = folders ? md_ranks_start(&replica.ranks, folders, err) : md_out_of_memory(err);
    if (status == MD_OK) {
        const int count = take_folders(&argc, argv, folders);
        status = count == place->count
                     ? run_in_folder(&replica, job, argc, argv, err)
                     : md_fail(err, MD_BAD_INPUT,
                               OPTION " needs a folder for each rank, but has %d for mpirun -n %d", count,
                               place->count);
        if (status != MD_OK && place->rank == 0)
            fprintf(messages, "anymd: %s\n", err->message);
        err->message[0] = '\0';
        fflush(NULL);
        md_ranks_stop(&replica.ranks);
    }
    free((void *)folders);
    return status;
}
