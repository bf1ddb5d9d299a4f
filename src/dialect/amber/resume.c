/* What an Amber job's checkpoint holds, and the outputs that go on after it. */
#include "dialect/amber/session.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static md_status keep_variables(amber_session *session, md_error *err)
{
    MD_TRY(MD_JOB_KEEP(session->job, "amber piece", session->piece_start, err));
    MD_TRY(MD_JOB_KEEP(session->job, "amber draws", session->draws, err));
    MD_TRY(MD_JOB_KEEP(session->job, "amber sampled", session->log.last_step, err));
    MD_TRY(MD_JOB_KEEP(session->job, "amber whole", session->log.whole, err));
    MD_TRY(MD_JOB_KEEP(session->job, "amber recent", session->log.recent, err));
    MD_TRY(MD_JOB_KEEP(session->job, "amber pressure", session->log.pressure_sum, err));
    MD_TRY(
        MD_JOB_KEEP(session->job, "amber frames x", session->outputs.netcdf[MD_FRAME_POSITIONS].frames, err));
    MD_TRY(MD_JOB_KEEP(session->job, "amber frames v", session->outputs.netcdf[MD_FRAME_VELOCITIES].frames,
                       err));
    return MD_JOB_KEEP(session->job, "amber frames f", session->outputs.netcdf[MD_FRAME_FORCES].frames, err);
}

/* -r may have replaced the file of -c. With another dt, the time still goes on from the checkpoint's. */
static md_status keep_time(amber_session *session, md_error *err)
{
    const md_checkpoint *read = &session->job->checkpoints.read;
    if (md_job_take(session->job, "amber time", &session->start.time, sizeof session->start.time) &&
        !session->mdin.value[AMBER_IMIN]) {
        const double jump = amber_time(session, read->state.step - 1) - read->time;
        if (fabs(jump) > 1e-12 * (1 + fabs(read->time))) /* more than rounding */
            session->start.time -= jump;
    }
    return MD_JOB_KEEP(session->job, "amber time", session->start.time, err);
}

/* Stages of a project often share the name of the restart, but seldom that of mdout. */
md_status amber_open_checkpoint(amber_session *session, md_error *err)
{
    md_job *job = session->job;
    md_checkpoints *c = &job->checkpoints;
    const char *mdout = session->path[AMBER_MDOUT];
    const char *stem =
        strcmp(mdout, "stdout") != 0 && md_names_a_file(mdout) ? mdout : session->path[AMBER_RESTRT];
    char path[PATH_MAX + 8];
    snprintf(path, sizeof path, "%s.cpt", stem);
    if (md_job_is_static(job))
        return MD_OK;
    MD_TRY(md_output_check(stem, err));
    MD_TRY(md_job_open_checkpoint(job, md_names_a_file(stem) ? path : NULL, NULL, err));
    MD_TRY(amber_keep_mask_positions(session, err));
    const md_input_files files = {
        {session->path[AMBER_INPCRD], [MD_REFERENCE_FILE] = session->path[AMBER_REFC]},
        .output = {session->path[AMBER_RESTRT]}};
    MD_TRY(md_job_keep_inputs(job, &files, err));
    MD_TRY(keep_time(session, err));
    MD_TRY(keep_variables(session, err));
    md_job_recall(job);
    session->overwrite |= c->interrupted;
    c->interval = llabs(amber_integer(&session->mdin, AMBER_NTWR)), c->offset = 1;
    c->time_of_step_zero = amber_time(session, -1);
    c->own_hours = session->mdin.value[AMBER_TIMLIM] / 3600;
    const bool minimises = session->mdin.value[AMBER_IMIN];
    const int64_t taken = md_job_steps_taken(job, 1);
    if (c->pending && minimises != (session->piece_start == 0))
        return md_fail(err, MD_BAD_INPUT, "%s is from a job with another imin; leave out --resume",
                       c->source);
    if (taken > (minimises ? amber_minimiser_steps(session) : session->steps))
        return md_fail(err, MD_BAD_INPUT, "%s is from step %" PRId64 ", beyond this job's end", c->source,
                       taken);
    return MD_OK;
}

md_status amber_add_streams(amber_session *session, md_error *err)
{
    static const char *const roles[2][MD_FRAME_PARTS] = {{"mdcrd", "mdvel", "mdfrc"},
                                                         {"mdcrd netcdf", "mdvel netcdf", "mdfrc netcdf"}};
    md_job *job = session->job;
    amber_outputs *outputs = &session->outputs;
    const bool netcdf = session->mdin.value[AMBER_IOUTFM];
    const struct {
        amber_file file;
        const char *role;
        md_output *output;
    } texts[] = {{AMBER_MDOUT, "mdout", &session->log.mdout},
                 {AMBER_MDEN, "mden", &session->log.mden},
                 {AMBER_DUMPAVE, "dumpave", &outputs->dump}};
    for (size_t t = 0; t < sizeof texts / sizeof *texts; t++)
        if (*session->path[texts[t].file])
            md_job_add_stream(job, texts[t].role, session->path[texts[t].file], texts[t].output, 0);
    for (md_frame_part part = 0; part < MD_FRAME_PARTS; part++) {
        const char *path = outputs->netcdf[part].path = session->path[AMBER_MDCRD + part];
        outputs->netcdf[part].title = session->prmtop.title;
        if (*path && md_job_continues_stream(job, roles[!netcdf][part]))
            return md_fail(err, MD_BAD_INPUT, "%s was begun with another ioutfm, and cannot be continued",
                           path);
        if (*path)
            md_job_add_stream(job, roles[netcdf][part], path,
                              netcdf ? &outputs->netcdf[part].file : &outputs->text[part],
                              netcdf ? MD_NETCDF_COUNTER_BYTES : 0);
    }
    return MD_OK;
}

md_status amber_begin_job(amber_session *session, md_error *err)
{
    MD_TRY(md_job_begin(session->job, err));
    for (md_frame_part part = 0; part < MD_FRAME_PARTS; part++)
        if (session->outputs.netcdf[part].file.file)
            MD_TRY(md_netcdf_trajectory_continue(&session->outputs.netcdf[part], err));
    return MD_OK;
}
