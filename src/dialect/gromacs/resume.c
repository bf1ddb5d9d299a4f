/* The checkpoints of -cpi, -cpo and -t. */
#include "dialect/gromacs/session.h"

#include "format/gromacs/trr_reader.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static md_status start_from(gromacs_session *session, md_checkpoint *checkpoint, const char *path,
                            md_error *err)
{
    md_job *job = session->job;
    MD_TRY(md_checkpoint_read(checkpoint, &job->system, path, err));
    MD_TRY(checkpoint->is_foreign ? gromacs_adopt_state(session, &checkpoint->state, err) : MD_OK);
    gromacs_fit_saved_cell(session, checkpoint);
    md_state_free(&job->state);
    job->state = checkpoint->state;
    checkpoint->state = (md_state){0};
    job->state.step = session->mdp.init_step;
    session->has_velocities = true;
    md_job_note(job, "Starting from %s at step %" PRId64, path, job->state.step);
    return MD_OK;
}

static md_status start_from_frame(gromacs_session *session, const char *path, md_error *err)
{
    md_job *job = session->job;
    const bool wants_velocities = !gromacs_minimises(session) && !session->mdp.gen_vel;
    md_trr_start start = {session->arguments.start_time, wants_velocities};
    MD_TRY(md_trr_read_start(&start, &job->state, path, err));
    if (wants_velocities && !start.has_velocities)
        md_job_warn(job, "no frame of %s has velocities, so the atoms start at rest", path);
    session->has_velocities = true;
    md_job_note(job, "Starting from the frame of %s at %g ps", path, start.time);
    return gromacs_adopt_state(session, &job->state, err);
}

static md_status check_resumed(const gromacs_session *session, md_error *err)
{
    const md_checkpoints *c = &session->job->checkpoints;
    if (c->read.velocities_lag == gromacs_is_velocity_verlet(&session->mdp))
        return md_fail(err, MD_BAD_INPUT,
                       "%s is from a run with another integrator; to start from it, give it to -t",
                       c->source);
    if (!gromacs_minimises(session) &&
        !(fabs(gromacs_time(session, c->read.state.step) - c->read.time) <= 1e-9 * fabs(c->read.time)))
        return md_fail(err, MD_BAD_INPUT,
                       "%s is from a run with another dt or tinit; to start from it, give it to -t",
                       c->source);
    return MD_OK;
}

md_status gromacs_name_checkpoints(gromacs_session *session, md_error *err)
{
    md_job *job = session->job;
    char *const *paths = session->arguments.path;
    MD_TRY(gromacs_minimises(session) ? gromacs_name_minimiser_checkpoint(session, err) : MD_OK);
    const char *from = paths[paths[GROMACS_CPI] && !gromacs_minimises(session) ? GROMACS_CPI : GROMACS_CPO];
    job->checkpoints.time_of_step_zero = session->mdp.tinit;
    job->checkpoints.keeps_each = session->arguments.numbers_checkpoints && !gromacs_minimises(session);
    job->files = (md_job_files){
        .checkpoint = paths[GROMACS_CPO],
        .resumes_from = from,
        .input = {paths[GROMACS_CONF], paths[GROMACS_START], [MD_REFERENCE_FILE] = paths[GROMACS_REFERENCE]}};
    return MD_OK;
}

md_status gromacs_keep(md_job *job, md_error *err)
{
    gromacs_session *session = job->session;
    MD_TRY(gromacs_take_over(session, err));
    MD_TRY(gromacs_keep_cell_height(session, err));
    MD_TRY(md_job_keep(job, "gmx last frames", session->last_frame,
                       sizeof(gromacs_last_frame[GROMACS_TRR + 1]), err));
    MD_TRY(md_job_keep(job, "gmx last rows", session->last_frame + GROMACS_TRR + 1,
                       sizeof(gromacs_last_frame[GROMACS_STREAMS - GROMACS_TRR - 1]), err));
    MD_TRY(gromacs_keep_references(session, err));
    MD_TRY(gromacs_number_part(session, err));
    job->files.result = gromacs_reruns(session) ? NULL : session->arguments.path[GROMACS_CONFOUT];
    /* GROMACS's users extend a run by giving grompp its last coordinates or checkpoint. */
    job->files.extends = !gromacs_minimises(session) &&
                         gromacs_steps(session) > md_job_steps_taken(job, session->mdp.init_step);
    return MD_OK;
}

md_status gromacs_take_start(gromacs_session *session, md_error *err)
{
    const char *path = session->arguments.path[GROMACS_START];
    if (session->job->checkpoints.resumed)
        return check_resumed(session, err);
    const char *extension = path ? strrchr(path, '.') : NULL;
    if (extension && strcmp(extension, ".trr") == 0)
        return start_from_frame(session, path, err);
    md_checkpoint start = {0};
    const md_status status = path ? start_from(session, &start, path, err) : MD_OK;
    md_checkpoint_free(&start);
    return status;
}
