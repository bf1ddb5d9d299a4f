/* The NAMD dialect's entry: NAMD's own command line, and the script's folder as the working one. */
#include "dialect/namd/commands.h"
#include "dialect/namd/unused_keywords.h"
#include "run/dialect.h"

#include <errno.h>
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
        device->threads = md_host_threads(threads < INT_MAX ? (int)threads : INT_MAX);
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

static md_status enter_folder(const char *script, const char **name, md_error *err)
{
    const char *slash = strrchr(script, '/');
    *name = slash ? slash + 1 : script;
    char *folder = strndup(script, (size_t)(*name - script));
    if (!folder)
        return md_out_of_memory(err);
    const bool found = access(script, R_OK) == 0 && (!slash || chdir(folder) == 0);
    const int cause = errno;
    free(folder);
    return found ? MD_OK : md_fail(err, MD_BAD_INPUT, "%s: %s", script, strerror(cause));
}

static void end_script(namd_session *session)
{
    if (session->script &&
        (namd_on(&session->config, NAMD_TCL_FORCES) || namd_on(&session->config, NAMD_TCL_BOUNDARY)))
        session->ended_script = session->script;
    else
        namd_script_free(session->script);
    session->script = NULL;
}

/* Does what the script asks, until it has ended, or has described a stage. Without `stage`, it stops before
 * the first command that needs the system. */
static md_status follow_script(namd_session *session, md_stage *stage, md_error *err)
{
    while (session->script && !(stage && stage->kind)) {
        namd_call *call;
        MD_TRY(md_job_flush_log(session->job, err)); /* Tcl writes to the terminal too */
        MD_TRY(namd_script_wait(session->script, &call, err));
        if (call && !stage && namd_needs_system(call))
            break;
        MD_TRY(call ? namd_do_call(session, call, stage, err) : MD_OK);
        session->job->empty = call && call->ends_script && !stage;
        if (call && !call->ends_script)
            namd_script_answer(session->script);
        else
            end_script(session);
    }
    return MD_OK;
}

static md_status read_job(md_job *job, int argc, char **argv, md_error *err)
{
    namd_session *session = job->session;
    const char *path = NULL, *name;
    session->job = job;
    job->outputs.backup = MD_BACKUP_BAK;
    MD_TRY(read_arguments(job, argc, argv, &path, err));
    MD_TRY(enter_folder(path, &name, err));
    if (!(session->script_path = strdup(path)))
        return md_out_of_memory(err);
    namd_config_init(&session->config, session->script_path);
    md_job_note(job, "anymd %s, NAMD dialect, running %s", ANYMD_VERSION, path);
    const namd_script_request request = {.job = job,
                                         .path = session->script_path + (name - path),
                                         .shown = session->script_path,
                                         .step = &session->step,
                                         .knows = namd_knows};
    MD_TRY(namd_script_create(&session->script, &request, err));
    const md_status status = follow_script(session, NULL, err);
    if (status != MD_OK) /* the likely cause of any other failure */
        MD_TRY(namd_check_support(&session->config, err));
    MD_TRY(status);
    if (md_job_is_static(job))
        end_script(session);
    if (!job->empty)
        return namd_build_system(session, err);
    if (md_job_is_static(job) || job->options.guest)
        return md_fail(err, MD_BAD_INPUT, "%s: the script exits before it builds a system", path);
    md_job_note(job, "The script exits before any run, so nothing is simulated");
    return MD_OK;
}

static md_status describe_stage(md_job *job, int64_t index, md_stage *stage, md_error *err)
{
    namd_session *session = job->session;
    (void)index;
    MD_TRY(follow_script(session, stage, err));
    MD_TRY(stage->kind ? MD_OK : namd_describe_closing_run(session, stage, err));
    namd_name_files(session);
    return stage->kind ? MD_OK : namd_end_replay(session, err);
}

static md_status write_results(md_job *job, bool early, md_error *err)
{
    namd_session *session = job->session;
    (void)early; /* NAMD has no time limit of its own */
    return namd_write_output(session, namd_text(&session->config, NAMD_OUTPUT_NAME), err);
}

/* Workflow scripts look for these words to tell that a job ended well. */
static void end_terminal(md_job *job)
{
    fprintf(md_job_log(job), "WallClock: %.3f\nEnd of program\n", omp_get_wtime() - job->began);
}

static void free_session(md_job *job)
{
    namd_session *session = job->session;
    end_script(session);
    namd_free_outputs(&session->outputs);
    namd_script_free(session->ended_script);
    namd_free_tcl_forces(session);
    md_job_colvars_free(&session->colvars.module);
    md_list_free(&session->colvars.names);
    md_list_free(&session->steering.domains);
    namd_close_coorfile(&session->coorfile);
    md_group_interaction_free(session->pair.interaction);
    free(session->pair.member);
    md_list_free(&session->alchemy.sides);
    free(session->alchemy.path);
    md_state_free(&session->checkpoint);
    md_system_free(&session->flexible.terms);
    namd_config_free(&session->config);
    free(session->script_path);
}

static double given_lambda(const md_job *job)
{
    return namd_real(&((const namd_session *)job->session)->config, NAMD_ALCH_LAMBDA);
}

static void move_to_lambda(const md_job *job, double lambda, md_parameters *parameters)
{
    parameters->blend = namd_blend(&((const namd_session *)job->session)->config, lambda);
}

const md_dialect md_namd_dialect = {.name = "namd",
                                    .usage = "run.namd [+pN] [+devices N]",
                                    .log_prefix = "Info: ",
                                    .energy_names = namd_energy_names,
                                    .session_size = sizeof(namd_session),
                                    .has_scripts = true,
                                    .read = read_job,
                                    .keep = namd_keep,
                                    .prepare = namd_prepare,
                                    .describe_stage = describe_stage,
                                    .continue_writers = namd_continue_trajectories,
                                    .begin_stage = namd_begin_stage,
                                    .end_stage = namd_end_stage,
                                    .before_checkpoint = namd_save_tcl_forces,
                                    .write_results = write_results,
                                    .end_terminal = end_terminal,
                                    .given_lambda = given_lambda,
                                    .move_to_lambda = move_to_lambda,
                                    .free_session = free_session};
