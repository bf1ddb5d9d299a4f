/* The NAMD dialect's entry: NAMD's own command line, and the script's folder as the working one. */
#include "dialect/namd/session.h"
#include "run/dialect.h"

#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

static const char ignored_flags[] =
    "+setcpuaffinity +idlepoll +isomalloc_sync +ignoresharing +auto-provision +autoProvision "
    "+oneWthPerCore +oneWthPerPU +oneWthPerSocket +showcpuaffinity ++local ++quiet ++verbose";
static const char ignored_flags_with_value[] =
    "+pemap +commap +pmepes +pmedevice +devicesperreplica +ppn ++ppn";

static md_status set_threads(md_device_request *device, const char *text, md_error *err)
{
    int64_t threads;
    if (!md_word_integer(md_word_of(text), &threads) || threads < 1)
        return md_fail(err, MD_BAD_INPUT, "+p takes a number of threads, not \"%s\"", text);
    if (!device->threads)
        device->threads = threads < omp_get_num_procs() ? (int)threads : omp_get_num_procs();
    return MD_OK;
}

/* GPU 0 is what `auto` takes, and the same job must still run where there is none. */
static md_status set_device(md_job *job, const char *list, md_error *err)
{
    md_device_request *device = &job->options.engine.device;
    const md_word first = {list, strcspn(list, ",")};
    int64_t number = 0;
    if (!md_word_is(first, "all") && (!md_word_integer(first, &number) || number < 0 || number > INT32_MAX))
        return md_fail(err, MD_BAD_INPUT, "+devices takes a list of numbers, not \"%s\"", list);
    if (list[first.length])
        md_job_note(job, "Only the first of +devices %s is used", list);
    if (number > 0 && device->choice == MD_DEVICE_AUTO) {
        device->choice = MD_DEVICE_NUMBER;
        device->number = (int)number;
    }
    return MD_OK;
}

static md_status read_arguments(md_job *job, int argc, char **argv, const char **script, md_error *err)
{
    for (int i = 0; i < argc; i++) {
        const char *word = argv[i];
        const bool threads = strcmp(word, "+p") == 0, devices = strcmp(word, "+devices") == 0;
        if (threads || devices || md_is_among(ignored_flags_with_value, word)) {
            if (++i == argc)
                return md_fail(err, MD_BAD_INPUT, "%s needs a value", word);
            if (threads || devices)
                MD_TRY(threads ? set_threads(&job->options.engine.device, argv[i], err)
                               : set_device(job, argv[i], err));
        } else if (strncmp(word, "+p", 2) == 0 && word[2] >= '0' && word[2] <= '9') {
            MD_TRY(set_threads(&job->options.engine.device, word + 2, err));
        } else if (word[0] == '+' || word[0] == '-') {
            if (!md_is_among(ignored_flags, word))
                return md_fail(err, MD_BAD_INPUT, "%s is not supported", word);
        } else if (*script) {
            return md_fail(err, MD_BAD_INPUT, "namd takes one script, but got %s and %s", *script, word);
        } else {
            *script = word;
        }
    }
    return *script ? MD_OK : md_fail(err, MD_BAD_INPUT, "namd needs a script, as in: anymd namd run.namd");
}

md_status namd_close_session(namd_session *session, md_status status, md_error *err)
{
    md_error later;
    md_status closed = namd_close_outputs(&session->outputs, status == MD_OK ? err : &later);
    if (namd_close_colvars(&session->colvars, status == MD_OK ? err : &later) != MD_OK)
        closed = MD_FAILED;
    md_state_free(&session->checkpoint);
    md_system_free(&session->flexible.terms);
    namd_config_free(&session->config);
    return status == MD_OK ? closed : status;
}

static md_status run_in_folder(md_job *job, const char *script, md_error *err)
{
    const char *slash = strrchr(script, '/'), *name = slash ? slash + 1 : script;
    char *folder = strndup(script, (size_t)(name - script));
    if (!folder)
        return md_out_of_memory(err);
    const bool found = access(script, R_OK) == 0 && (!slash || chdir(folder) == 0);
    const int cause = errno;
    free(folder);
    if (!found)
        return md_fail(err, MD_BAD_INPUT, "%s: %s", script, strerror(cause));

    namd_session session = {.job = job};
    namd_config_init(&session.config, script);
    md_job_note(job, "anymd %s, NAMD dialect, running %s", ANYMD_VERSION, script);
    return namd_close_session(&session, namd_evaluate(&session, name, err), err);
}

static md_status run(md_job *job, int argc, char **argv, md_error *err)
{
    const char *script = NULL;
    MD_TRY(read_arguments(job, argc, argv, &script, err));
    const int home = open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (home < 0)
        return md_fail(err, MD_FAILED, "cannot open the current folder: %s", strerror(errno));
    md_status status = run_in_folder(job, script, err);
    if (fchdir(home) != 0 && status == MD_OK)
        status = md_fail(err, MD_FAILED, "cannot return to the first folder: %s", strerror(errno));
    close(home);
    return status;
}

/* Workflow scripts look for these words to tell that a job ended well. */
static void end_log(md_job *job)
{
    fprintf(md_job_log(job), "WallClock: %.3f\nEnd of program\n", omp_get_wtime() - job->began);
}

const md_dialect md_namd_dialect = {.name = "namd",
                                    .usage = "run.namd [+pN] [+devices N]",
                                    .log_prefix = "Info: ",
                                    .run = run,
                                    .end_log = end_log,
                                    .energy_names = namd_energy_names};
