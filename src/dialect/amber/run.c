/* An Amber job's start, and its one stage. */
#include "dialect/amber/session.h"

#include "dialect/amber/constraints.h"

md_status amber_describe_start(amber_session *session, md_error *err)
{
    md_job *job = session->job;
    const double *value = session->mdin.value;
    job->state.step = AMBER_FIRST_STEP;
    if (value[AMBER_IMIN])
        return MD_OK;
    const uint64_t seed = (uint64_t)amber_integer(&session->mdin, AMBER_IG);
    MD_TRY(md_job_choose_seed(job, value[AMBER_IG] < 0 ? NULL : &seed, err));
    job->start.velocities_on_step = !value[AMBER_IREST];
    job->start.first_slow_step = job->protocol.mesh_interval; /* they fall on the multiples of nrespa */
    if (session->start.has_velocities || value[AMBER_TEMPI] <= 0)
        return MD_OK;
    return md_job_change_velocities(job,
                                    (md_velocity_change){.draws = true,
                                                         .temperature = value[AMBER_TEMPI],
                                                         .stops_drift = job->protocol.momentum_interval,
                                                         .stops_rotation = job->protocol.rotation_interval},
                                    err);
}

md_status amber_describe_stage(md_job *job, int64_t index, md_stage *stage, md_error *err)
{
    amber_session *session = job->session;
    const amber_mdin *mdin = &session->mdin;
    (void)err;
    if (index > 0)
        return MD_OK;
    *stage = (md_stage){.kind = MD_STAGE_DYNAMICS,
                        .first_step = AMBER_FIRST_STEP,
                        .steps = session->steps,
                        .restart_interval = llabs(amber_integer(mdin, AMBER_NTWR)),
                        .restart_offset = AMBER_FIRST_STEP};
    if (mdin->value[AMBER_IMIN]) {
        const int64_t cycles = amber_integer(mdin, AMBER_MAXCYC);
        stage->kind = amber_reruns(session) ? MD_STAGE_RERUN : MD_STAGE_MINIMISATION;
        stage->steps = cycles > 1 ? cycles - 1 : 0;
        stage->minimiser = (md_minimiser){.rms_force = mdin->value[AMBER_DRMS],
                                          .skips_group_virial = true,
                                          .raw_force_freedom = amber_gradient_freedom(session)};
    }
    stage->observers = amber_reruns(session) ? 0 : amber_log_observers(session, stage->observer);
    stage->observers += amber_output_observers(session, stage->observer + stage->observers);
    stage->observers += amber_boost_observers(session, stage->observer + stage->observers);
    return MD_OK;
}

md_status amber_begin_stage(md_job *job, md_error *err)
{
    amber_session *session = job->session;
    if (job->checkpoints.resumed)
        return MD_OK;
    amber_print_heading(job, "4.  RESULTS");
    if (session->mdin.value[AMBER_IMIN])
        md_job_note(job, "Every ntmin is served by the engine's own minimiser");
    if (amber_reruns(session))
        fputs(" POST-PROCESSING OF TRAJECTORY ENERGIES\n", md_job_log(job));
    return job->start.velocities_on_step ? amber_log_start(session, job->start.given_kinetic, err) : MD_OK;
}

md_status amber_end_stage(md_job *job, md_minimiser_end end, md_error *err)
{
    const amber_session *session = job->session;
    if (amber_reruns(session))
        fputs("TRAJENE: Trajectory file ended\nTRAJENE: Trajene complete.\n", md_job_log(job));
    else if (session->mdin.value[AMBER_IMIN])
        amber_print_minimiser_end(job, end);
    return md_job_flush_log(job, err);
}
