/* An Amber job's minimisation or dynamics. */
#include "dialect/amber/session.h"

#include "model/velocities.h"

static void draw_velocities(amber_session *session, double temperature)
{
    md_job *job = session->job;
    md_draw_velocities(&job->system, AMBER_BOLTZMANN * temperature, job->protocol.seed, session->draws++,
                       &job->state);
    if (job->protocol.momentum_interval)
        md_remove_net_motion(&job->system, &job->state);
}

/* Steps between removals of the rotation; zero for never. */
static int64_t rotation_interval(const amber_session *session)
{
    return session->mdin.value[AMBER_NTB] ? 0 : session->job->protocol.momentum_interval;
}

md_status amber_prepare_state(amber_session *session, md_error *err)
{
    md_job *job = session->job;
    const double *value = session->mdin.value;
    job->state.step = 1;
    if (value[AMBER_IMIN])
        return MD_OK;
    const uint64_t seed = (uint64_t)amber_integer(&session->mdin, AMBER_IG);
    MD_TRY(md_job_choose_seed(job, value[AMBER_IG] < 0 ? NULL : &seed, err));
    if (job->checkpoints.pending)
        return MD_OK;
    session->piece_start = 1;
    session->draws = md_first_draw(&job->state);
    if (!session->start.has_velocities && value[AMBER_TEMPI] > 0) {
        draw_velocities(session, value[AMBER_TEMPI]);
        if (rotation_interval(session))
            md_remove_net_rotation(&job->system, &job->state);
    }
    return MD_OK;
}

/* Velocities that no run left behind are on the step. */
static md_status take_half_step_back(md_job *job, md_error *err)
{
    md_vec *force = calloc(job->state.atoms, sizeof *force);
    md_status status = force ? md_simulation_forces(job->simulation, force, err) : md_out_of_memory(err);
    if (status == MD_OK)
        status = md_simulation_get_state(job->simulation, &job->state, true, err);
    if (status == MD_OK) {
        md_kick_velocities(&job->system, force, -job->protocol.timestep / 2, &job->state);
        status = md_simulation_set_state(job->simulation, &job->state, err);
    }
    free(force);
    return status;
}

static int64_t collision_interval(const amber_session *session)
{
    return session->mdin.value[AMBER_NTT] == 2 ? amber_integer(&session->mdin, AMBER_VRAND) : 0;
}

md_status amber_hand_over(amber_session *session, md_error *err)
{
    md_job *job = session->job;
    if (session->mdin.value[AMBER_IMIN])
        return MD_OK;
    job->loaded.rotation_interval = rotation_interval(session);
    job->loaded.obstacle = collision_interval(session) ? "ntt=2" : NULL;
    return session->mdin.value[AMBER_IREST] ? MD_OK : take_half_step_back(job, err);
}

static double target_temperature(const amber_session *session, int64_t step)
{
    const md_thermostat *thermostat = &session->job->protocol.thermostat;
    return md_bath_temperature(&(md_bath){.temperature = thermostat->temperature, .ramp = thermostat->ramp},
                               (double)step);
}

static md_status change_velocities(amber_session *session, int64_t step, md_error *err)
{
    md_job *job = session->job;
    const bool collides = md_is_due(step, collision_interval(session));
    if (!collides && !md_is_due(step, rotation_interval(session)))
        return MD_OK;
    MD_TRY(md_simulation_get_state(job->simulation, &job->state, true, err));
    if (collides)
        draw_velocities(session, target_temperature(session, step));
    if (rotation_interval(session))
        md_remove_net_rotation(&job->system, &job->state);
    MD_TRY(md_simulation_set_state(job->simulation, &job->state, err));
    return collides ? take_half_step_back(job, err) : MD_OK;
}

static int64_t next_multiple(int64_t step, int64_t interval, int64_t limit)
{
    const int64_t next = interval > 0 ? (step / interval + 1) * interval : limit;
    return next < limit ? next : limit;
}

static md_status run_dynamics(amber_session *session, md_observer *observers, int count, md_error *err)
{
    md_job *job = session->job;
    if (!session->mdin.value[AMBER_IREST] && !job->checkpoints.pending) {
        double kinetic[MD_MAX_BATHS];
        MD_TRY(md_simulation_bath_kinetic(job->simulation, kinetic, err));
        MD_TRY(take_half_step_back(job, err));
        MD_TRY(amber_log_start(session, kinetic[0], err));
    }
    const int slow = job->protocol.mesh_interval;
    const int64_t end = session->steps + 1;
    const int64_t taken = md_job_steps_taken(job, 1);
    md_job_expect_steps(job, 1 + taken, session->steps - taken);
    for (int64_t step = session->piece_start; step < end;) {
        session->piece_start = step;
        /* Slow forces act at the multiples of nrespa, so single steps lead up to the first. */
        job->protocol.mesh_interval = step < slow ? 1 : slow;
        int64_t stop = next_multiple(step, step < slow ? slow : 0, end);
        stop = next_multiple(step, collision_interval(session), stop);
        stop = next_multiple(step, rotation_interval(session), stop);
        /* The engine has the barostat follow the ramp of a thermostat, but knows nothing of ntt=2. */
        if (collision_interval(session))
            job->protocol.barostat.temperature = target_temperature(session, step);
        MD_TRY(md_job_run(job, stop - step - md_job_steps_taken(job, step), observers, count, err));
        for (int i = 0; i < count; i++)
            observers[i].at_start = false;
        step = stop;
        if (step < end)
            MD_TRY(change_velocities(session, step, err));
    }
    return md_job_restore(job, err); /* if there were no steps at all */
}

int64_t amber_minimiser_steps(const amber_session *session)
{
    const int64_t cycles = amber_integer(&session->mdin, AMBER_MAXCYC);
    return cycles > 1 ? cycles - 1 : 0;
}

static md_status minimise(amber_session *session, const md_observer *observers, int count, md_error *err)
{
    md_job *job = session->job;
    const int64_t taken = md_job_steps_taken(job, 1);
    const md_minimiser request = {.steps = amber_minimiser_steps(session) - taken,
                                  .rms_force = session->mdin.value[AMBER_DRMS],
                                  .skips_group_virial = true};
    md_minimiser_end end;
    if (!job->checkpoints.pending)
        md_job_note(job, "Every ntmin is served by the engine's own minimiser");
    md_job_expect_steps(job, 1 + taken, request.steps);
    MD_TRY(md_job_minimise(job, &request, observers, count, &end, err));
    fprintf(md_job_log(job), "\n\n  %s\n",
            end == MD_MINIMISER_OUT_OF_STEPS ? "Maximum number of minimization cycles reached."
            : end == MD_MINIMISER_CONVERGED  ? "The gradient is below drms."
                                             : "The energy can be lowered no further in this precision.");
    return MD_OK;
}

md_status amber_run(amber_session *session, md_error *err)
{
    md_observer observers[2 * AMBER_MAX_OBSERVERS];
    int count = amber_log_observers(session, observers);
    count += amber_output_observers(session, observers + count);
    if (!session->job->checkpoints.pending)
        amber_print_heading(session->job, "4.  RESULTS");
    MD_TRY(session->mdin.value[AMBER_IMIN] ? minimise(session, observers, count, err)
                                           : run_dynamics(session, observers, count, err));
    MD_TRY(md_job_mark_streams(session->job, err));
    MD_TRY(amber_write_restart(session, err));
    return amber_log_end(session, err);
}
