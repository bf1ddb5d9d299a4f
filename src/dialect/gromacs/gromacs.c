/* The GROMACS dialect's entry: grompp and mdrun in one. */
#include "dialect/gromacs/session.h"
#include "run/dialect.h"

/* Notes go to the terminal and to the log file, which is not touched until the input is known to be good. */
static ssize_t copy_note(void *context, const char *text, size_t size)
{
    gromacs_session *session = context;
    md_error ignored;
    if (md_output_write_or_hold(&session->stream[GROMACS_LOG], &session->early_log, text, size, &ignored) !=
        MD_OK)
        return 0;
    return fwrite(text, 1, size, session->terminal_log) == size && fflush(session->terminal_log) == 0
               ? (ssize_t)size
               : 0;
}

static md_status prepare_and_run(gromacs_session *session, int argc, char **argv, md_error *err)
{
    md_job *job = session->job;
    MD_TRY(gromacs_read_arguments(session, argc, argv, err));
    md_job_note(job, "anymd %s, GROMACS dialect, running %s", ANYMD_VERSION,
                session->arguments.path[GROMACS_MDP]);
    MD_TRY(gromacs_prepare(session, err));
    const uint64_t seed = (uint64_t)session->mdp.ld_seed;
    MD_TRY(md_job_choose_seed(job, session->mdp.ld_seed == -1 ? NULL : &seed, err));
    gromacs_set_velocities(session);
    if (!md_job_is_static(job) && (gromacs_minimises(session) || gromacs_steps(session) == 0) &&
        md_job_is_complete(job, session->arguments.path[GROMACS_CONFOUT]))
        /* Another replica may have its coordinates to write again, and starts only with this one. */
        return job->options.exchange ? md_job_start(job, err) : MD_OK;
    if (!md_job_is_static(job))
        MD_TRY(gromacs_check_outputs(session, err));
    MD_TRY(md_job_start(job, err));
    if (job->finished)
        return MD_OK;
    MD_TRY(gromacs_open_outputs(session, err));
    return gromacs_run(session, err);
}

static md_status run(md_job *job, int argc, char **argv, md_error *err)
{
    gromacs_session session = {.job = job, .terminal_log = job->log};
    FILE *notes = fopencookie(&session, "w", (cookie_io_functions_t){.write = copy_note});
    if (!notes)
        return md_out_of_memory(err);
    setvbuf(notes, NULL, _IOLBF, 0);
    job->log = notes;
    md_status status = prepare_and_run(&session, argc, argv, err);
    fclose(notes);
    job->log = session.terminal_log;
    if (status != MD_OK && session.stream[GROMACS_LOG].file)
        md_output_printf(&session.stream[GROMACS_LOG], "\nThe run did not finish: %s\n", err->message);
    for (int s = 0; s < GROMACS_STREAMS; s++) {
        md_error later;
        const md_status closed = md_output_close(&session.stream[s], status == MD_OK ? err : &later);
        status = status == MD_OK ? closed : status;
    }
    gromacs_free_arguments(&session.arguments);
    gromacs_free_inputs(&session);
    md_list_free(&session.early_log);
    md_wrapper_free(&session.wrapper);
    free(session.force);
    return status;
}

const md_dialect md_gromacs_dialect = {
    .name = "gromacs",
    .usage = "-f run.mdp -c conf.gro -p topol.top [-r -n -t -I -deffnm -cpi -maxh ...]",
    .log_prefix = "",
    .run = run,
    .energy_names = gromacs_energy_names,
    .resumes_bare_state = true};
