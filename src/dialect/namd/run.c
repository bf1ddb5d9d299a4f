/* A NAMD job's start, and the stages that its script asks for. */
#include "dialect/namd/session.h"

#include "model/velocities.h"
#include "run/identity.h"

#include <inttypes.h>

static void describe_system(md_job *job)
{
    double charge = 0, mass = 0;
    for (size_t i = 0; i < job->system.atoms.count; i++) {
        charge += job->system.atoms.at[i].charge;
        mass += job->system.atoms.at[i].mass;
    }
    for (size_t i = 0; i < job->system.alchemy.atoms.count; i++)
        charge += job->system.alchemy.atoms.at[i].charge[0] + job->system.alchemy.atoms.at[i].charge[1];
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

md_status namd_build_system(namd_session *session, md_error *err)
{
    md_job *job = session->job;
    session->config.frozen = true;
    MD_TRY(namd_enter_cwd(&session->config, err));
    /* A single point is of the start, whatever has been run since, and needs no outputName. */
    if (!md_job_is_static(job)) {
        MD_TRY(namd_check_outputs(session, err));
        namd_name_files(session);
    }
    return namd_read_inputs(session, err);
}

md_velocity_change namd_new_velocities(const namd_config *config, double temperature)
{
    return (md_velocity_change){
        .draws = true, .temperature = temperature, .stops_drift = !namd_on(config, NAMD_COM_MOTION)};
}

md_status namd_prepare(md_job *job, md_error *err)
{
    namd_session *session = job->session;
    const namd_config *config = &session->config;
    count_freedom(session);
    if (namd_on(config, NAMD_PLUMED)) {
        MD_TRY(namd_need(config, NAMD_PLUMED_FILE, NAMD_PLUMED, err));
        job->plumed.input = namd_text(config, NAMD_PLUMED_FILE);
    }
    MD_TRY(namd_set_interactions(session, err));
    MD_TRY(namd_set_boost(session, err));
    MD_TRY(namd_set_dynamics(session, err));
    describe_system(job);

    const uint64_t seed = (uint64_t)namd_integer(config, NAMD_SEED);
    MD_TRY(md_job_choose_seed(job, namd_given(config, NAMD_SEED) ? &seed : NULL, err));
    job->state.step = session->step = namd_integer(config, NAMD_FIRST_STEP);
    MD_TRY(namd_start_tcl_forces(session, err));
    md_velocity_change change = namd_new_velocities(config, namd_real(config, NAMD_TEMPERATURE));
    change.draws = namd_given(config, NAMD_TEMPERATURE);
    return md_job_change_velocities(job, change, err);
}

/* A replay changes the system too, since the checkpoint is restored to the system that it was saved from. */
md_status namd_release_atoms(namd_session *session, md_error *err)
{
    md_job *job = session->job;
    bool passed;
    MD_TRY(namd_admit(session, NAMD_CHANGES, 0, &passed, err));
    MD_TRY(passed ? MD_OK : md_job_fetch_frame(job, (md_frame_request){.velocities = true}, err));
    md_job_note(job, "Releasing %zu fixed atoms", md_count_fixed_atoms(&job->system));
    md_job_identify_system(job);
    MD_TRY(namd_free_fixed_atoms(session, err));
    count_freedom(session);
    return md_simulation_reload(job->simulation, &job->state, err);
}

/* The script sees the current step as firsttimestep. */
static md_status leave_stage(namd_session *session, md_error *err)
{
    char step[32];
    session->step += session->stage_steps;
    session->steps_done += session->minimising ? 0 : session->stage_steps;
    snprintf(step, sizeof step, "%" PRId64, session->step);
    return namd_config_set(&session->config, NAMD_FIRST_STEP, step, session->config.path, err);
}

/* The stage has its kind and its steps, and has been admitted. */
static md_status complete_stage(namd_session *session, md_stage *stage, bool log_start, md_error *err)
{
    md_job *job = session->job;
    const namd_config *config = &session->config;
    if (session->pair.member && stage->steps)
        return namd_fail(config, NAMD_PAIR_ON, err,
                         "allows only run 0: it evaluates frames, and moves no atom");
    stage->first_step = namd_integer(config, NAMD_FIRST_STEP);
    stage->restart_interval = namd_integer(config, NAMD_RESTART_INTERVAL);
    MD_TRY(namd_prepare_colvars(session, stage, err));
    session->step = stage->first_step, session->stage_steps = stage->steps;
    session->has_run = true;
    session->minimising = stage->kind == MD_STAGE_MINIMISATION;
    const double timestep = job->protocol.timestep;
    MD_TRY(namd_set_dynamics(session, err));
    if (job->protocol.timestep != timestep)
        md_job_note(job, "TIMESTEP %g", job->protocol.timestep * 1000);
    MD_TRY(stage->passed ? MD_OK : namd_check_outputs(session, err));
    MD_TRY(namd_name_streams(session, err));
    stage->observer[0] = namd_boost_observer(session);
    stage->observers = 1 + namd_log_observers(session, stage->observer + 1);
    stage->observers += namd_output_observers(session, stage->observer + stage->observers);
    if (!session->minimising) {
        stage->observers +=
            md_job_colvars_observers(&session->colvars.module, stage->observer + stage->observers);
        stage->observers += namd_steering_observers(session, stage->observer + stage->observers);
    }
    MD_TRY(namd_add_alchemy_observers(session, stage, err));
    for (int i = 0; i < stage->observers; i++)
        stage->observer[i].at_start &= log_start;
    return stage->passed ? leave_stage(session, err) : namd_add_bias_force_observer(session, stage, err);
}

md_status namd_describe_minimisation(namd_session *session, int64_t steps, md_stage *stage, md_error *err)
{
    *stage = (md_stage){.kind = MD_STAGE_MINIMISATION, .steps = steps, .minimiser.takes_every_step = true};
    MD_TRY(namd_admit(session, NAMD_MINIMISES, steps, &stage->passed, err));
    namd_wind_steering(session, true);
    return complete_stage(session, stage, true, err);
}

md_status namd_describe_run(namd_session *session, int64_t steps, bool log_start, md_stage *stage,
                            md_error *err)
{
    const md_job_options *options = &session->job->options;
    if (namd_on(&session->config, NAMD_MINIMISATION))
        return namd_describe_minimisation(session, steps, stage, err);
    const int64_t allowed = options->has_steps ? options->steps - session->steps_done : INT64_MAX;
    *stage = (md_stage){.kind = MD_STAGE_DYNAMICS, .steps = steps < allowed ? steps : allowed};
    /* Runs that --steps leaves out do not count, so that a larger number can follow on. */
    MD_TRY(namd_admit(session, allowed ? NAMD_RUNS : NAMD_LOOKS, stage->steps, &stage->passed, err));
    namd_wind_steering(session, log_start);
    return complete_stage(session, stage, log_start, err);
}

md_status namd_describe_closing_run(namd_session *session, md_stage *stage, md_error *err)
{
    const md_job_options *options = &session->job->options;
    const namd_config *config = &session->config;
    int64_t steps = 0;
    if (options->has_steps && !namd_on(config, NAMD_MINIMISATION))
        steps = options->steps - session->steps_done;
    else if (!session->has_run && namd_given(config, NAMD_LAST_STEP))
        steps = namd_integer(config, NAMD_LAST_STEP) - namd_integer(config, NAMD_FIRST_STEP);
    if (steps < 0)
        return namd_fail(config, NAMD_LAST_STEP, err,
                         "is the last step, so it cannot be less than firsttimestep");
    return steps > 0 || !session->has_run ? namd_describe_run(session, steps, !session->has_run, stage, err)
                                          : MD_OK;
}

md_status namd_begin_stage(md_job *job, md_error *err)
{
    namd_session *session = job->session;
    MD_TRY(namd_begin_tcl_forces(session, err));
    MD_TRY(namd_begin_steering(session, err));
    if (session->minimising)
        md_job_note(job, "Minimising for %" PRId64 " steps by L-BFGS, in place of conjugate gradients",
                    session->stage_steps);
    return md_job_flush_log(job, err);
}

md_status namd_end_stage(md_job *job, md_minimiser_end end, md_error *err)
{
    namd_session *session = job->session;
    if (session->minimising) {
        md_measurement m;
        MD_TRY(md_simulation_measure(job->simulation, &m, err));
        md_job_note(job, "The largest force is %.4g kcal/mol/A, on atom %d, and the RMS force %.4g%s",
                    m.largest_force, m.largest_force_atom + 1, m.rms_force,
                    end == MD_MINIMISER_STALLED ? "; the energy could be lowered no further" : "");
    }
    MD_TRY(namd_end_tcl_forces(session, err));
    return leave_stage(session, err);
}
