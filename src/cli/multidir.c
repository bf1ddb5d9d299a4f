#include "cli/multidir.h"

#include "cli/options.h"
#include "run/replica.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define OPTION "--multidir"
#define LOG_NAME "replica.log"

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

/* What would go to standard output. Like the job's other outputs, the file is not touched until the input is
 * known to be good, and is cut back when the job is resumed. */
typedef struct {
    md_job *job;
    char *path;
    md_output output;
    md_held_text early;
    md_status status;
    md_error failure;
} replica_log;

static md_status add_text(replica_log *log, const char *text, size_t size, md_error *err)
{
    if (!log->output.file && log->job->checkpoints.begun) {
        MD_TRY(md_output_back_up(log->path, ".BAK", err));
        MD_TRY(md_output_open(&log->output, log->path, MD_OUTPUT_STREAM, err));
    }
    MD_TRY(md_output_write_or_hold(&log->output, &log->early, text, size, err));
    return log->output.file ? md_output_flush(&log->output, err) : MD_OK;
}

static ssize_t write_log(void *context, const char *text, size_t size)
{
    replica_log *log = context;
    if (log->status == MD_OK && size)
        log->status = add_text(log, text, size, &log->failure);
    return log->status == MD_OK ? (ssize_t)size : 0;
}

static md_status run_job(md_replica *replica, replica_log *log, int argc, char **argv, md_error *err)
{
    md_job *job = log->job;
    MD_TRY(md_take_options(&job->options, &argc, argv, err));
    if (job->options.exchange && (replica->ranks.place.count < 2 || md_job_is_static(job)))
        return md_fail(err, MD_BAD_INPUT, "--exchange needs two or more replicas, which take steps");
    if (!(log->path = md_absolute_path(LOG_NAME))) /* a script may change the folder */
        return md_out_of_memory(err);
    MD_TRY(md_job_is_static(job) ? MD_OK : md_output_check(log->path, err));
    FILE *const terminal = job->log,
                *file = fopencookie(log, "w", (cookie_io_functions_t){.write = write_log});
    if (!file)
        return md_out_of_memory(err);
    setvbuf(file, NULL, _IOLBF, 0);
    job->log = file;
    job->warnings = job->warnings ? job->warnings : job->progress.terminal;
    job->progress.terminal = NULL;
    md_job_add_stream(job, "replica log", log->path, &log->output, 0);
    md_replica_join(replica, job);
    const bool is_static = md_job_is_static(job);
    const md_status status = md_job_execute(job, argc, argv, err);
    fclose(file);
    job->log = terminal;
    if (log->early.count && (status == MD_OK || is_static))
        fwrite(log->early.at, 1, log->early.count, terminal);
    return log->status == MD_OK ? status : md_fail(err, log->status, "%s", log->failure.message);
}

static md_status run_in_folder(md_replica *replica, md_job *job, int argc, char **argv, md_error *err)
{
    replica_log log = {.job = job};
    md_status status = enter_folder(&replica->ranks, err);
    if (status == MD_OK)
        status = run_job(replica, &log, argc, argv, err);
    if (status != MD_OK && log.output.file)
        md_output_printf(&log.output, "anymd: %s\n", err->message);
    md_error later;
    const md_status closed = md_output_close(&log.output, status == MD_OK ? err : &later);
    md_list_free(&log.early);
    free(log.path);
    md_free_options(&job->options);
    job->replica = NULL;
    return md_replica_leave(replica, status == MD_OK ? closed : status, err);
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
