/* Resuming a NAMD job. Its script is evaluated again from the top, which brings back Tcl's variables and the
 * settings. Commands that the checkpoint has behind it only advance the step. */
#include "dialect/namd/session.h"

#include <inttypes.h>
#include <limits.h>

md_status namd_open_checkpoint(namd_session *session, md_error *err)
{
    md_job *job = session->job;
    /* A single point is of the start, whatever has been run since, and needs no outputName. */
    if (md_job_is_static(job))
        return MD_OK;
    char path[PATH_MAX + 8];
    snprintf(path, sizeof path, "%.*s.cpt", PATH_MAX, namd_text(&session->config, NAMD_OUTPUT_NAME));
    MD_TRY(md_job_open_checkpoint(job, path, NULL, err));
    if (job->checkpoints.resumed &&
        !(md_job_take(job, "namd course", &session->saved_course, sizeof session->saved_course) &&
          md_job_peek(job, "namd step", &session->saved_step, sizeof session->saved_step)))
        return md_fail(err, MD_BAD_INPUT, "%s is from a version of anymd that this one cannot resume",
                       job->checkpoints.source);
    MD_TRY(namd_keep_inputs(session, err));
    MD_TRY(MD_JOB_KEEP(session->job, "namd course", session->course, err));
    MD_TRY(MD_JOB_KEEP(session->job, "namd step", session->step, err));
    MD_TRY(MD_JOB_KEEP(session->job, "namd steps done", session->steps_done, err));
    MD_TRY(MD_JOB_KEEP(session->job, "namd rescaling", session->steps_since_rescaling, err));
    MD_TRY(MD_JOB_KEEP(session->job, "namd draws", session->draws, err));
    MD_TRY(MD_JOB_KEEP(session->job, "namd averages", session->log, err));
    return namd_keep_colvars(session, err);
}

md_status namd_create_stored_state(namd_session *session, md_error *err)
{
    md_state *stored = &session->checkpoint;
    if (stored->atoms)
        return MD_OK;
    MD_TRY(md_state_create(stored, session->job->state.atoms, err));
    MD_TRY(md_job_keep(session->job, "revert x", stored->position, stored->atoms * sizeof(md_vec), err));
    MD_TRY(md_job_keep(session->job, "revert v", stored->velocity, stored->atoms * sizeof(md_vec), err));
    MD_TRY(MD_JOB_KEEP(session->job, "revert cell", stored->cell, err));
    return MD_JOB_KEEP(session->job, "revert strain", stored->strain_rate, err);
}

static md_status off_course(const namd_session *session, md_error *err)
{
    const md_checkpoints *c = &session->job->checkpoints;
    return md_fail(err, MD_BAD_INPUT,
                   "%s does not lead to step %" PRId64
                   " as it did when %s was written; resume with the script "
                   "and first step of that run, or leave out --resume",
                   session->config.path, c->read.state.step, c->source);
}

static md_status catch_up(namd_session *session, md_error *err)
{
    MD_TRY(namd_begin_job(session, err));
    return md_job_restore(session->job, err);
}

md_status namd_admit(namd_session *session, namd_action action, int64_t steps, bool *skip, md_error *err)
{
    const md_job *job = session->job;
    const namd_course *saved = &session->saved_course;
    const int64_t number = ++session->course.commands,
                  first =
                      action >= NAMD_RUNS ? namd_integer(&session->config, NAMD_FIRST_STEP) : session->step;
    if (action != NAMD_LOOKS)
        session->course = (namd_course){number, number, action, first};
    *skip = job->checkpoints.pending;
    if (!job->checkpoints.pending || number < saved->last_change ||
        (number > saved->last_change && number <= saved->commands && action == NAMD_LOOKS))
        return MD_OK;
    if (number > saved->last_change) {
        *skip = false;
        return catch_up(session, err);
    }
    /* A run may have become longer since, but a minimisation that has ended cannot go on. */
    const int64_t taken = md_job_steps_taken(job, first);
    if (action != saved->action || first != saved->first_step || taken > steps ||
        (action == NAMD_MINIMISES && session->saved_step > first && taken < steps))
        return off_course(session, err);
    *skip = session->saved_step == first + steps;
    return MD_OK;
}

md_status namd_end_replay(namd_session *session, const char *last_output, bool *complete, md_error *err)
{
    if (session->job->checkpoints.pending && session->course.commands < session->saved_course.last_change)
        return off_course(session, err);
    *complete = md_job_is_complete(session->job, last_output);
    return *complete ? MD_OK : catch_up(session, err);
}
