/* The Amber dialect's entry: pmemd's command line, and mdout as the log. */
#include "dialect/amber/session.h"

#include "dialect/spelling.h"
#include "run/dialect.h"
#include "run/replica.h"

#include <omp.h>
#include <string.h>

static const struct {
    const char *flag, *name;
} files[AMBER_FILE_COUNT] = {
    [AMBER_MDIN] = {"-i", "mdin"},      [AMBER_PRMTOP] = {"-p", "prmtop"}, [AMBER_INPCRD] = {"-c", "inpcrd"},
    [AMBER_REFC] = {"-ref", "refc"},    [AMBER_DISANG] = {"", ""},         [AMBER_MDOUT] = {"-o", "mdout"},
    [AMBER_RESTRT] = {"-r", "restrt"},  [AMBER_MDCRD] = {"-x", "mdcrd"},   [AMBER_MDVEL] = {"-v", "mdvel"},
    [AMBER_MDFRC] = {"-frc", "mdfrc"},  [AMBER_MDEN] = {"-e", "mden"},     [AMBER_DUMPAVE] = {"", ""},
    [AMBER_MDINFO] = {"-inf", "mdinfo"}};

static md_status name_files(amber_session *session, const char *const *given, const char *suffix,
                            md_error *err)
{
    for (amber_file f = 0; f < AMBER_FILE_COUNT; f++) {
        const bool suffixed = !given[f] && *suffix && f >= AMBER_MDOUT && *files[f].name;
        if (snprintf(session->path[f], PATH_MAX, "%s%s%s", given[f] ? given[f] : files[f].name,
                     suffixed && *suffix != '.' ? "." : "", suffixed ? suffix : "") >= PATH_MAX)
            return md_fail(err, MD_BAD_INPUT, "the name after %s is too long", files[f].flag);
    }
    return MD_OK;
}

static md_status read_arguments(amber_session *session, int argc, char **argv, md_error *err)
{
    const char *given[AMBER_FILE_COUNT] = {0}, *suffix = "";
    for (int i = 0; i < argc; i++) {
        const char *flag = argv[i];
        session->overwrite |= strcmp(flag, "-O") == 0;
        if (strcmp(flag, "-O") == 0 || strcmp(flag, "-AllowSmallBox") == 0)
            continue;
        amber_file f = 0;
        while (f < AMBER_FILE_COUNT && (!*flag || strcmp(flag, files[f].flag) != 0))
            f++;
        if (f == AMBER_FILE_COUNT && md_place_among("-suffix -l", flag) < 0)
            return md_fail(err, MD_BAD_INPUT, "%s is unknown, or not supported; see anymd --help", flag);
        if (++i == argc || !*argv[i])
            return md_fail(err, MD_BAD_INPUT, "%s needs a value", flag);
        if (f < AMBER_FILE_COUNT)
            given[f] = argv[i];
        else if (strcmp(flag, "-suffix") == 0)
            suffix = argv[i];
    }
    return name_files(session, given, suffix, err);
}

/* Amber's analysis tools know an mdout by its first three lines. */
static void print_banner(const amber_session *session)
{
    static const char rule[] = "          -------------------------------------------------------\n";
    FILE *log = session->job->log;
    fprintf(log, "\n%s          Amber dialect of anymd %s\n%s\nFile Assignments:\n", rule, ANYMD_VERSION,
            rule);
    for (amber_file f = 0; f < AMBER_FILE_COUNT; f++)
        if (*files[f].name)
            fprintf(log, "| %6s: %s\n", files[f].name, session->path[f]);
    fprintf(log, "\n Here is the input file:\n\n%s\n", session->mdin.file.text.contents);
}

static md_status start(amber_session *session, md_error *err)
{
    md_job *job = session->job;
    amber_mdin *mdin = &session->mdin;
    MD_TRY(md_text_open(&mdin->file.text, session->path[AMBER_MDIN], err));
    print_banner(session);
    MD_TRY(md_namelist_parse(&mdin->file, err));
    MD_TRY(amber_read_settings(mdin, err));
    session->steps = job->options.has_steps ? job->options.steps : amber_integer(mdin, AMBER_NSTLIM);

    amber_print_heading(job, "1.  RESOURCE   USE: ");
    MD_TRY(amber_read_nmr_options(session, err));
    MD_TRY(amber_read_inputs(session, err));
    MD_TRY(amber_open_checkpoint(session, err));
    if (!md_job_is_static(job)) {
        MD_TRY(amber_check_outputs(session, err));
        MD_TRY(amber_add_streams(session, err));
    }
    MD_TRY(amber_set_protocol(session, err));
    MD_TRY(amber_prepare_state(session, err));
    amber_print_settings(session);
    MD_TRY(md_job_start(job, err));
    return job->options.load ? amber_hand_over(session, err) : MD_OK;
}

/* The log is held back until the job is known to be good, so that bad input leaves an earlier mdout alone. */
static md_status start_quietly(amber_session *session, char **opening, md_error *err)
{
    md_job *job = session->job;
    FILE *const log = job->log;
    size_t size;
    job->log = open_memstream(opening, &size);
    md_status status = job->log ? start(session, err) : md_out_of_memory(err);
    if (job->log && fclose(job->log) != 0 && status == MD_OK)
        status = md_out_of_memory(err);
    job->log = log;
    return status;
}

static md_status run_and_close(amber_session *session, md_error *err)
{
    md_job *job = session->job;
    MD_TRY(md_job_excuse_stop(job, amber_run(session, err), err));
    MD_TRY(job->checkpoints.stopped ? amber_write_restart(session, err) : MD_OK);
    MD_TRY(amber_close_outputs(session, err));
    MD_TRY(md_replica_summarise(job, err));
    amber_print_heading(job, "5.  TIMINGS");
    amber_print_timing(job->log, session);
    md_job_note(job, " Total wall time: %11.0f    seconds", omp_get_wtime() - job->began);
    MD_TRY(md_job_flush_log(job, err));
    return job->checkpoints.stopped ? MD_OK : md_job_finish(job, err);
}

static md_status run_into_mdout(amber_session *session, const char *opening, md_error *err)
{
    md_job *job = session->job;
    FILE *const log = job->log;
    md_output *mdout = &session->log.mdout;
    const char *restart = session->path[AMBER_RESTRT];
    if ((session->mdin.value[AMBER_IMIN] || md_job_steps_taken(job, 1) == session->steps) &&
        md_job_is_complete(job, *restart ? restart : NULL))
        return MD_OK;
    MD_TRY(amber_begin_job(session, err));
    const bool goes_on = mdout->file;
    if (*session->path[AMBER_MDOUT] && !goes_on)
        MD_TRY(md_output_open(mdout, session->path[AMBER_MDOUT], MD_OUTPUT_STREAM, err));
    job->log = mdout->file ? mdout->file : log;
    if (!goes_on)
        fputs(opening, job->log);
    const md_status status = run_and_close(session, err);
    if (status != MD_OK)
        md_job_note(job, "%s %s", job->checkpoints.stopped ? "The run was" : "ERROR:", err->message);
    job->log = log;
    return status == MD_OK ? md_output_close(mdout, err) : status;
}

static md_status run_session(amber_session *session, int argc, char **argv, md_error *err)
{
    MD_TRY(read_arguments(session, argc, argv, err));
    if (md_job_is_static(session->job))
        return start(session, err);
    char *opening = NULL;
    md_status status = start_quietly(session, &opening, err);
    if (status == MD_OK)
        status = run_into_mdout(session, opening, err);
    free(opening);
    return status;
}

static md_status run(md_job *job, int argc, char **argv, md_error *err)
{
    amber_session session = {.job = job};
    const md_status status = run_session(&session, argc, argv, err);
    md_error later;
    (void)amber_close_outputs(&session, &later); /* only a failed job has any left */
    md_output_abandon(&session.log.mdout);
    md_namelist_free(&session.mdin.file);
    md_prmtop_free(&session.prmtop);
    md_list_free(&session.ramp);
    free(session.mask_position);
    free(session.molecule);
    return status;
}

const md_dialect md_amber_dialect = {.name = "amber",
                                     .usage =
                                         "[-O] -i mdin -p prmtop -c inpcrd [-ref -o -r -x -v -e -inf ...]",
                                     .log_prefix = "| ",
                                     .run = run,
                                     .energy_names = amber_energy_names};
