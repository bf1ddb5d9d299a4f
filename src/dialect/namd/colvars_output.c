/* The trajectory and the state files of the Colvars module. */
#include "dialect/namd/session.h"

#include "model/bias.h"

/* A view of the job's system, with the centres that a program may have given its biases. */
static md_system system_as_set(const namd_session *session)
{
    const md_job *job = session->job;
    md_system view = job->system;
    view.biases.at = session->colvars.bias;
    for (size_t b = 0; b < view.biases.count; b++)
        view.biases.at[b] = md_bias_as_set(&job->system, &job->protocol.parameters, b);
    return view;
}

md_status namd_name_colvars_trajectory(namd_session *session, md_error *err)
{
    namd_colvars *colvars = &session->colvars;
    char *path;
    if (colvars->path || !colvars->value)
        return MD_OK;
    if (asprintf(&path, "%s.colvars.traj", namd_text(&session->config, NAMD_OUTPUT_NAME)) < 0)
        return md_out_of_memory(err);
    md_job_add_stream(session->job,
                      (md_stream){"colvars", colvars->path = path, &colvars->trajectory, .opens_late = true});
    return MD_OK;
}

static md_status write_row(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    namd_session *session = context;
    namd_colvars *colvars = &session->colvars;
    const md_system system = system_as_set(session);
    if ((step + colvars->files.steps_ahead) % colvars->files.trajectory_interval ||
        (colvars->trajectory.file && step == colvars->last_step && !colvars->needs_titles))
        return MD_OK;
    colvars->needs_titles |= !colvars->trajectory.file;
    if (!colvars->trajectory.file)
        MD_TRY(md_job_open_stream(session->job, &colvars->trajectory, colvars->path, err));
    if (colvars->needs_titles)
        md_colvars_write_titles(&colvars->trajectory, &colvars->files, &system);
    colvars->needs_titles = false;
    colvars->last_step = step;
    MD_TRY(md_simulation_variables(simulation, colvars->value, err));
    md_colvars_write_row(&colvars->trajectory, &colvars->files, &system, colvars->value, step);
    return md_output_flush(&colvars->trajectory, err);
}

md_observer namd_colvars_observer(namd_session *session)
{
    const md_colvars *files = &session->colvars.files;
    const int64_t interval = files->variables.count ? files->trajectory_interval : 0;
    return (md_observer){.interval = interval,
                         .offset = -files->steps_ahead,
                         .at_start = interval > 0,
                         .call = write_row,
                         .context = session};
}

md_status namd_write_colvars_state(namd_session *session, md_output *file, md_error *err)
{
    const md_job *job = session->job;
    const md_system system = system_as_set(session);
    MD_TRY(md_simulation_variables(job->simulation, session->colvars.value, err));
    md_colvars_write_state(file, &session->colvars.files, &system, session->colvars.value, job->state.step);
    return md_output_flush(file, err);
}
