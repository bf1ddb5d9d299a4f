/* What a NAMD script's commands do to the simulation. */
#include "dialect/namd/session.h"

#include "model/velocities.h"
#include "run/replica.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

static void draw_velocities(namd_session *session, double temperature)
{
    md_job *job = session->job;
    md_draw_velocities(&job->system, NAMD_BOLTZMANN * temperature, job->protocol.seed, session->draws++,
                       &job->state);
}

static void remove_net_motion(namd_session *session)
{
    if (!namd_on(&session->config, NAMD_COM_MOTION))
        md_remove_net_motion(&session->job->system, &session->job->state);
}

static void describe_system(md_job *job)
{
    double charge = 0, mass = 0;
    for (size_t i = 0; i < job->system.atoms.count; i++) {
        charge += job->system.atoms.at[i].charge;
        mass += job->system.atoms.at[i].mass;
    }
    md_job_note(job, "%zu ATOMS", job->system.atoms.count);
    md_job_note(job, "%zu RIGID BONDS", job->system.constraints.count);
    md_job_note(job, "%.0f DEGREES OF FREEDOM", job->protocol.degrees_of_freedom);
    md_job_note(job, "TOTAL MASS = %g amu", mass);
    md_job_note(job, "TOTAL CHARGE = %.4f e", charge);
    md_job_note(job, "TIMESTEP %g", job->protocol.timestep * 1000);
}

static void count_freedom(namd_session *session)
{
    const md_system *system = &session->job->system;
    session->free_coordinates = md_degrees_of_freedom(system);
    session->held_in_place = md_count_fixed_atoms(system) > 0 || system->position_restraints.count > 0;
}

md_status namd_start(namd_session *session, md_error *err)
{
    md_job *job = session->job;
    namd_config *config = &session->config;
    if (session->started)
        return MD_OK;
    session->started = config->frozen = true;
    if (!md_job_is_static(job))
        MD_TRY(namd_check_outputs(session, err));
    MD_TRY(namd_read_inputs(session, err));
    MD_TRY(namd_open_checkpoint(session, err));
    count_freedom(session);
    MD_TRY(namd_set_interactions(session, err));
    MD_TRY(namd_set_dynamics(session, err));
    describe_system(job);

    const uint64_t seed = (uint64_t)namd_integer(config, NAMD_SEED);
    MD_TRY(md_job_choose_seed(job, namd_given(config, NAMD_SEED) ? &seed : NULL, err));
    session->draws = md_first_draw(&job->state);
    if (namd_given(config, NAMD_TEMPERATURE))
        draw_velocities(session, namd_real(config, NAMD_TEMPERATURE));
    remove_net_motion(session);
    job->state.step = session->step = namd_integer(config, NAMD_FIRST_STEP);
    if (namd_on(config, NAMD_REASSIGN_INTERVAL) || namd_on(config, NAMD_RESCALE_INTERVAL))
        job->loaded.obstacle = "reassignFreq or rescaleFreq";
    return md_job_start(job, err);
}

static md_status fetch(namd_session *session, md_error *err)
{
    return md_simulation_get_state(session->job->simulation, &session->job->state, true, err);
}

static md_status store(namd_session *session, md_state *state, md_error *err)
{
    state->step = session->step;
    return md_simulation_set_state(session->job->simulation, state, err);
}

md_status namd_reinitialise_velocities(namd_session *session, double temperature, md_error *err)
{
    MD_TRY(fetch(session, err));
    draw_velocities(session, temperature);
    remove_net_motion(session);
    return store(session, &session->job->state, err);
}

md_status namd_scale_velocities(namd_session *session, double factor, md_error *err)
{
    MD_TRY(fetch(session, err));
    md_scale_velocities(&session->job->state, factor);
    return store(session, &session->job->state, err);
}

/* A replay changes the system too, since the checkpoint is restored to the system that it was saved from. */
md_status namd_release_atoms(namd_session *session, md_error *err)
{
    md_job *job = session->job;
    bool skip;
    MD_TRY(namd_admit(session, NAMD_CHANGES, 0, &skip, err));
    MD_TRY(skip ? MD_OK : fetch(session, err));
    md_job_note(job, "Releasing %zu fixed atoms", md_count_fixed_atoms(&job->system));
    MD_TRY(namd_free_fixed_atoms(session, err));
    count_freedom(session);
    return md_simulation_reload(job->simulation, &job->state, err);
}

md_status namd_save_checkpoint(namd_session *session, md_error *err)
{
    return md_simulation_get_state(session->job->simulation, &session->checkpoint, true, err);
}

md_status namd_revert(namd_session *session, md_error *err)
{
    return store(session, &session->checkpoint, err);
}

static md_status reassign_if_due(namd_session *session, md_error *err)
{
    const namd_config *config = &session->config;
    const int64_t interval = namd_integer(config, NAMD_REASSIGN_INTERVAL);
    if (!interval || session->step % interval)
        return MD_OK;
    const int64_t count = session->step / interval;
    const double increment = namd_real(config, NAMD_REASSIGN_INCREMENT),
                 hold = namd_real(config, NAMD_REASSIGN_HOLD);
    double temperature =
        namd_real(config, namd_given(config, NAMD_REASSIGN_TEMP) ? NAMD_REASSIGN_TEMP : NAMD_TEMPERATURE) +
        (double)count * increment;
    if (increment <= 0)
        temperature = fmax(temperature, hold);
    else if (hold > 0)
        temperature = fmin(temperature, hold);
    return namd_reinitialise_velocities(session, temperature, err);
}

static md_status rescale_if_due(namd_session *session, int64_t steps, md_error *err)
{
    const int64_t interval = namd_integer(&session->config, NAMD_RESCALE_INTERVAL);
    session->steps_since_rescaling += steps;
    if (session->steps_since_rescaling < interval)
        return MD_OK;
    const namd_average sum = session->log.for_rescaling;
    session->log.for_rescaling = (namd_average){0};
    session->steps_since_rescaling = 0;
    if (!interval || sum.temperature <= 0)
        return MD_OK;
    md_job *job = session->job;
    MD_TRY(fetch(session, err));
    /* Rescaling feeds any net motion, even one from rounding, until it holds all the heat. */
    if (job->protocol.degrees_of_freedom < (double)session->free_coordinates)
        remove_net_motion(session);
    md_scale_velocities(&job->state, sqrt(namd_real(&session->config, NAMD_RESCALE_TEMP) *
                                          (double)sum.samples / sum.temperature));
    return store(session, &job->state, err);
}

/* Velocities are changed between runs of the engine, each of which must begin on a slow step. */
static md_status check_velocity_control(const namd_session *session, md_error *err)
{
    const namd_config *config = &session->config;
    const int64_t slow = session->job->protocol.mesh_interval;
    if (namd_on(config, NAMD_RESCALE_INTERVAL))
        MD_TRY(namd_need(config, NAMD_RESCALE_TEMP, NAMD_RESCALE_INTERVAL, err));
    if (namd_integer(config, NAMD_RESCALE_INTERVAL) % slow)
        return namd_fail(config, NAMD_RESCALE_INTERVAL, err,
                         "must be a multiple of the %" PRId64 " steps between slow forces", slow);
    if (!namd_on(config, NAMD_REASSIGN_INTERVAL))
        return MD_OK;
    if (!namd_given(config, NAMD_TEMPERATURE))
        MD_TRY(namd_need(config, NAMD_REASSIGN_TEMP, NAMD_REASSIGN_INTERVAL, err));
    if (namd_integer(config, NAMD_REASSIGN_INTERVAL) % slow || namd_integer(config, NAMD_FIRST_STEP) % slow)
        return namd_fail(config, NAMD_REASSIGN_INTERVAL, err,
                         "and the first step must be multiples of the %" PRId64 " steps between slow forces",
                         slow);
    return MD_OK;
}

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t steps_to_next_change(const namd_session *session, int64_t steps)
{
    const int64_t reassign = namd_integer(&session->config, NAMD_REASSIGN_INTERVAL),
                  rescale = namd_integer(&session->config, NAMD_RESCALE_INTERVAL);
    if (reassign)
        steps = least(steps, reassign - session->step % reassign);
    if (rescale)
        steps = least(steps, rescale - least(rescale, session->steps_since_rescaling));
    return steps;
}

/* A pending job's simulation is yet to be restored, and is left alone. */
static md_status prepare_run(namd_session *session, bool skip, md_error *err)
{
    md_job *job = session->job;
    const bool live = !job->checkpoints.pending;
    if (session->step != namd_integer(&session->config, NAMD_FIRST_STEP)) {
        MD_TRY(namd_check_colvars_clock(session, err));
        session->step = namd_integer(&session->config, NAMD_FIRST_STEP);
        MD_TRY(live ? fetch(session, err) : MD_OK);
        MD_TRY(live ? store(session, &job->state, err) : MD_OK);
    }
    const double timestep = job->protocol.timestep;
    MD_TRY(namd_set_dynamics(session, err));
    if (job->protocol.timestep != timestep)
        md_job_note(job, "TIMESTEP %g", job->protocol.timestep * 1000);
    MD_TRY(live ? md_simulation_set_protocol(job->simulation, &job->protocol, err) : MD_OK);
    job->checkpoints.interval = namd_integer(&session->config, NAMD_RESTART_INTERVAL);
    session->has_run = true;
    MD_TRY(skip ? MD_OK : namd_check_outputs(session, err));
    MD_TRY(namd_name_outputs(session, err));
    return skip ? MD_OK : namd_begin_outputs(session, err);
}

/* The script sees the current step as firsttimestep. */
static md_status publish_step(namd_session *session, md_error *err)
{
    char step[32];
    snprintf(step, sizeof step, "%" PRId64, session->step);
    return namd_config_set(&session->config, NAMD_FIRST_STEP, step, session->config.path, err);
}

md_status namd_minimise(namd_session *session, int64_t steps, md_error *err)
{
    md_job *job = session->job;
    bool skip;
    MD_TRY(namd_admit(session, NAMD_MINIMISES, steps, &skip, err));
    MD_TRY(prepare_run(session, skip, err));
    if (skip) {
        session->step += steps;
        return publish_step(session, err);
    }
    session->minimising = true;
    md_observer observers[2 * NAMD_MAX_OBSERVERS];
    int count = namd_log_observers(session, observers);
    count += namd_output_observers(session, observers + count);
    md_job_note(job, "Minimising for %" PRId64 " steps by L-BFGS, in place of conjugate gradients", steps);
    const int64_t taken = md_job_steps_taken(job, session->step);
    md_job_expect_steps(job, session->step + taken, steps - taken);
    const md_minimiser request = {.steps = steps - taken, .takes_every_step = true};
    md_minimiser_end end;
    md_measurement m;
    MD_TRY(md_job_minimise(job, &request, observers, count, &end, err));
    MD_TRY(md_simulation_measure(job->simulation, &m, err));
    md_job_note(job, "The largest force is %.4g kcal/mol/A, on atom %d, and the RMS force %.4g%s",
                m.largest_force, m.largest_force_atom + 1, m.rms_force,
                end == MD_MINIMISER_STALLED ? "; the energy could be lowered no further" : "");
    session->minimising = false;
    session->step += steps;
    return publish_step(session, err);
}

md_status namd_run(namd_session *session, int64_t steps, bool log_start, md_error *err)
{
    md_job *job = session->job;
    if (namd_on(&session->config, NAMD_MINIMISATION))
        return namd_minimise(session, steps, err);
    /* Runs that --steps leaves out do not count, so that a larger number can follow on. */
    const bool left_out = job->options.has_steps && session->steps_done == job->options.steps;
    if (job->options.has_steps)
        steps = least(steps, job->options.steps - session->steps_done);
    bool skip;
    MD_TRY(check_velocity_control(session, err));
    MD_TRY(namd_admit(session, left_out ? NAMD_LOOKS : NAMD_RUNS, steps, &skip, err));
    MD_TRY(namd_name_colvars_trajectory(session, err));
    MD_TRY(prepare_run(session, skip, err));
    const int64_t end = session->step + steps;
    if (skip) {
        session->step = end;
        session->steps_done += steps;
        return publish_step(session, err);
    }

    md_observer observers[2 * NAMD_MAX_OBSERVERS + 1];
    int count = namd_log_observers(session, observers);
    count += namd_output_observers(session, observers + count);
    observers[count++] = namd_colvars_observer(session);
    log_start &= !job->checkpoints.pending;
    md_job_recall(job);
    const int64_t first = session->step + md_job_steps_taken(job, session->step);
    md_job_expect_steps(job, first, end - first);
    if (log_start)
        MD_TRY(reassign_if_due(session, err));
    do {
        const int64_t piece = steps_to_next_change(session, end - session->step);
        for (int i = 0; i < count; i++)
            observers[i].at_start &= log_start;
        log_start = false;
        MD_TRY(md_job_run(job, piece - md_job_steps_taken(job, session->step), observers, count, err));
        session->step += piece;
        session->steps_done += piece;
        MD_TRY(rescale_if_due(session, piece, err));
        if (piece)
            MD_TRY(reassign_if_due(session, err));
    } while (session->step < end);
    return publish_step(session, err);
}

md_status namd_finish(namd_session *session, md_error *err)
{
    md_job *job = session->job;
    const namd_config *config = &session->config;
    int64_t steps = 0;
    if (job->options.has_steps && !namd_on(config, NAMD_MINIMISATION))
        steps = job->options.steps - session->steps_done;
    else if (!session->has_run && namd_given(config, NAMD_LAST_STEP))
        steps = namd_integer(config, NAMD_LAST_STEP) - namd_integer(config, NAMD_FIRST_STEP);
    if (steps < 0)
        return namd_fail(config, NAMD_LAST_STEP, err,
                         "is the last step, so it cannot be less than firsttimestep");
    if (steps > 0 || !session->has_run)
        MD_TRY(namd_run(session, steps, !session->has_run, err));
    char last_output[PATH_MAX + 8];
    bool complete;
    snprintf(last_output, sizeof last_output, "%.*s.coor", PATH_MAX, namd_text(config, NAMD_OUTPUT_NAME));
    MD_TRY(namd_end_replay(session, last_output, &complete, err));
    if (complete)
        return MD_OK;
    MD_TRY(namd_write_output(session, namd_text(config, NAMD_OUTPUT_NAME), err));
    MD_TRY(md_replica_summarise(job, err));
    return md_job_finish(job, err);
}
