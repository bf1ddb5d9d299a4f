#include "cli/batch.h"

#include "cli/options.h"
#include "run/driver.h"
#include "run/folder.h"
#include "run/replica.h"
#include "run/signals.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MULTIDIR "--multidir"
#define WINDOWS "--windows"
#define WINDOW "--window"

typedef struct {
    md_job *pattern;
    FILE *messages;
    int argc; /* what is left for each job */
    char **argv;
    MD_LIST(char *) names;
    int first_window; /* -1 unless the jobs are lambda states */
    md_status status;
} batch;

static bool is_option(const char *word, const char *option)
{
    return strncmp(word, option, strlen(option)) == 0 && strchr("=", word[strlen(option)]);
}

static bool makes_batch(const char *word)
{
    return is_option(word, MULTIDIR) || strcmp(word, WINDOWS) == 0 || is_option(word, WINDOW);
}

bool md_wants_batch(int argc, char **argv)
{
    for (int i = 0; i < argc; i++)
        if (makes_batch(argv[i]))
            return true;
    return false;
}

static md_status add_name(batch *b, const char *name, md_error *err)
{
    if (b->names.count == MD_MAX_REPLICAS)
        return md_fail(err, MD_BAD_INPUT, "a batch may have at most %d jobs", MD_MAX_REPLICAS);
    MD_TRY(md_list_reserve(&b->names, b->names.count + 1, err));
    return (b->names.at[b->names.count++] = strdup(name)) ? MD_OK : md_out_of_memory(err);
}

/* Moves the batch's option out of the arguments, and its values to `names`. */
static md_status take_option(batch *b, const char **option, md_error *err)
{
    int kept = 0;
    bool within = false;
    for (int i = 0; i < b->argc; i++) {
        char *word = b->argv[i];
        const char *equals = strchr(word, '=');
        if (makes_batch(word)) {
            if (**option && !(is_option(word, MULTIDIR) && is_option(*option, MULTIDIR)))
                return md_fail(err, MD_BAD_INPUT, "give only one of " MULTIDIR ", " WINDOWS " and " WINDOW);
            *option = word;
            MD_TRY(equals ? add_name(b, equals + 1, err) : MD_OK);
            within = is_option(word, MULTIDIR) || (is_option(word, WINDOW) && !equals);
        } else if (within && word[0] != '-' && word[0] != '+') {
            MD_TRY(add_name(b, word, err));
            within = is_option(*option, MULTIDIR);
        } else {
            within = false;
            b->argv[kept++] = word;
        }
    }
    b->argc = kept;
    return MD_OK;
}

/* Each job edits a list of arguments of its own. */
static char **copy_arguments(const batch *b)
{
    char **copy = (char **)calloc((size_t)b->argc + 1, sizeof *copy);
    return copy ? (char **)memcpy((void *)copy, (const void *)b->argv, (size_t)b->argc * sizeof *copy) : NULL;
}

static md_status count_windows(const batch *b, int *count, md_error *err)
{
    md_job job = *b->pattern;
    int argc = b->argc;
    char **argv = copy_arguments(b);
    md_status status = argv ? md_take_options(&job.options, &argc, argv, err) : md_out_of_memory(err);
    if (status == MD_OK)
        status = md_job_count_windows(&job, argc, argv, count, err);
    md_free_options(&job.options);
    free((void *)argv);
    return status;
}

static md_status name_windows(batch *b, bool all, md_error *err)
{
    int count;
    int64_t first = 0;
    MD_TRY(count_windows(b, &count, err));
    if (!all && !(b->names.count && md_word_integer(md_word_of(b->names.at[0]), &first) && first >= 0 &&
                  first < count))
        return md_fail(err, MD_BAD_INPUT, WINDOW " takes a number from 0 to %d", count - 1);
    if (!all)
        free(b->names.at[--b->names.count]);
    b->first_window = (int)first;
    for (int w = b->first_window; w < (all ? count : b->first_window + 1); w++) {
        char name[32];
        snprintf(name, sizeof name, "lambda-%0*d", count > 100 ? 3 : 2, w);
        MD_TRY(add_name(b, name, err));
    }
    return MD_OK;
}

static md_status list_jobs(batch *b, int processes, md_error *err)
{
    const char *option = "";
    MD_TRY(take_option(b, &option, err));
    MD_TRY(is_option(option, MULTIDIR) ? MD_OK : name_windows(b, strcmp(option, WINDOWS) == 0, err));
    if (!b->names.count)
        return md_fail(err, MD_BAD_INPUT, MULTIDIR " needs folders");
    if (b->names.count < (size_t)processes)
        return md_fail(err, MD_BAD_INPUT, "%d processes are too many for %zu jobs", processes,
                       b->names.count);
    return MD_OK;
}

static md_status enter_folder(const md_ranks *ranks, bool make, md_error *err)
{
    const char *name = ranks->names[ranks->rank];
    for (int other = 0; !make && other < ranks->rank; other++)
        if (md_same_file(ranks->names[other], name))
            return md_fail(err, MD_BAD_INPUT, MULTIDIR " names this folder twice");
    if ((make && mkdir(name, 0777) != 0 && errno != EEXIST) || chdir(name) != 0)
        return md_fail(err, MD_BAD_INPUT, "%s: %s", name, strerror(errno));
    return MD_OK;
}

static md_status join_in_folder(md_replica *replica, md_job *job, int *argc, char **argv, md_error *err)
{
    MD_TRY(enter_folder(replica->ranks, job->window.folder, err));
    MD_TRY(md_take_options(&job->options, argc, argv, err));
    return md_replica_join(replica, job, err);
}

/* A window has only its outputs in its folder. */
static md_status run_job(md_replica *replica, md_job *job, int argc, char **argv, md_error *err)
{
    md_folder parent = {0};
    MD_TRY(job->window.folder ? md_folder_note(&parent, err) : MD_OK);
    MD_TRY(md_folder_return(&parent, join_in_folder(replica, job, &argc, argv, err), err));
    return md_job_execute(job, argc, argv, err);
}

static void run_replica(void *context, md_ranks *ranks)
{
    batch *b = context;
    md_replica replica = {.ranks = ranks};
    md_job job = *b->pattern;
    md_error err;
    if (b->first_window >= 0)
        job.window = (md_window){b->first_window + ranks->rank, ranks->names[ranks->rank]};
    char **argv = copy_arguments(b);
    const md_status status = argv ? run_job(&replica, &job, b->argc, argv, &err) : md_out_of_memory(&err);
    if (*job.plumed.runtime)
        memcpy(b->pattern->plumed.runtime, job.plumed.runtime, sizeof job.plumed.runtime);
    md_free_options(&job.options);
    free((void *)argv);
    b->status = md_replica_leave(&replica, status, b->messages, &err);
}

md_status md_run_batch(md_job *pattern, int argc, char **argv, FILE *messages, md_error *err)
{
    md_process process;
    MD_TRY(md_transport_start(&process, err));
    batch b = {pattern, messages, argc, argv, .first_window = -1};
    md_status status = list_jobs(&b, process.count, err);
    if (status != MD_OK && process.rank == 0)
        fprintf(messages, "anymd: %s\n", err->message);
    *err->message = '\0';
    md_signals_hold(true);
    const md_status started =
        status == MD_OK ? md_ranks_run(&process, (int)b.names.count, b.names.at, run_replica, &b, err)
                        : MD_OK;
    md_signals_hold(false);
    fflush(NULL);
    if (started == MD_OK) /* otherwise mpirun must end the other processes, which wait for this one */
        md_transport_stop();
    for (size_t n = 0; n < b.names.count; n++)
        free(b.names.at[n]);
    md_list_free(&b.names);
    return status != MD_OK ? status : started != MD_OK ? started : b.status;
}
