/* A GROMACS job's one stage, and which outputs are due when. */
#include "dialect/gromacs/session.h"

#include <inttypes.h>
#include <math.h>

static md_status write_trr(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    gromacs_session *session = context;
    const gromacs_mdp *mdp = &session->mdp;
    const bool moves = !gromacs_minimises(session), x = md_is_due(step, mdp->nstxout),
               v = moves && md_is_due(step, mdp->nstvout), f = moves && md_is_due(step, mdp->nstfout);
    (void)simulation;
    if (!(x || v || f) || step == session->last_trr_step)
        return MD_OK;
    session->last_trr_step = step;
    return gromacs_write_trr(session, x, v, f, err);
}

static int list_observers(gromacs_session *session, md_observer *list)
{
    const gromacs_mdp *mdp = &session->mdp;
    const int64_t step =
        session->job->state.step + md_job_steps_taken(session->job, session->job->state.step);
    const bool fresh = !session->job->checkpoints.resumed, moves = !gromacs_minimises(session);
    const int64_t trr[] = {mdp->nstxout, mdp->nstvout, mdp->nstfout};
    int count = 0;
    if (moves)
        list[count++] =
            (md_observer){mdp->nstcalcenergy, 0, true, false, true, .call = gromacs_sample_energies};
    list[count++] = (md_observer){
        moves ? mdp->nstenergy : 1, 0, (fresh && !moves) || md_is_due(step, mdp->nstenergy), true, true,
        .call = gromacs_write_edr};
    list[count++] = (md_observer){mdp->nstlog, 0, true, true, true, .call = gromacs_log_energies};
    for (int i = 0; i < 3; i++)
        list[count++] = (md_observer){trr[i], .at_start = true, .call = write_trr};
    if (moves)
        list[count++] =
            (md_observer){mdp->nstxout_compressed, .at_start = md_is_due(step, mdp->nstxout_compressed),
                          .call = gromacs_write_xtc};
    if (gromacs_writes_dhdl(session))
        list[count++] = (md_observer){mdp->nstdhdl, 0, true, false, true, .call = gromacs_write_dhdl};
    for (int i = 0; i < count; i++)
        list[i].context = session;
    count += moves ? gromacs_pull_observers(session, list + count) : 0;
    count += moves ? md_job_colvars_observers(&session->colvars, list + count) : 0;
    /* A checkpoint that has this step overrides it. */
    session->last_energy_step = fresh              ? step - 1
                                : session->foreign ? step - 1 - session->foreign->steps_since_frame
                                : mdp->nstenergy   ? step - step % mdp->nstenergy
                                                   : step;
    session->last_trr_step = -1;
    return count;
}

int64_t gromacs_steps(const gromacs_session *session)
{
    const md_job *job = session->job;
    const int64_t asked = job->options.has_steps ? job->options.steps : session->mdp.nsteps;
    const bool further = session->arguments.steps_are_further && !gromacs_minimises(session);
    return asked < 0 ? MD_ENDLESS : asked + (further ? md_job_steps_taken(job, session->mdp.init_step) : 0);
}

md_status gromacs_describe_stage(md_job *job, int64_t index, md_stage *stage, md_error *err)
{
    gromacs_session *session = job->session;
    const gromacs_mdp *mdp = &session->mdp;
    (void)err;
    if (index > 0)
        return MD_OK;
    if (gromacs_reruns(session)) {
        *stage = (md_stage){.kind = MD_STAGE_RERUN, .first_step = mdp->init_step};
        return MD_OK;
    }
    *stage = (md_stage){.kind = gromacs_minimises(session) ? MD_STAGE_MINIMISATION : MD_STAGE_DYNAMICS,
                        .first_step = mdp->init_step,
                        .steps = gromacs_steps(session),
                        .minimiser = {.largest_force = mdp->emtol / GROMACS_FORCE,
                                      .first_move = 10 * mdp->emstep,
                                      .skips_group_virial = true}};
    stage->observers = list_observers(session, stage->observer);
    return MD_OK;
}

static const char *minimiser_name(const gromacs_session *session)
{
    static const char *const names[] = {"Steepest Descents", "Polak-Ribiere Conjugate Gradients",
                                        "Low-Memory BFGS Minimizer"};
    return names[session->mdp.integrator - MDP_STEEP];
}

/* Velocity Verlet has its velocities on the step, but for those that md-vv-avek is given and those in the
 * modular simulator's checkpoints. */
static bool begins_half_a_step_behind(const gromacs_session *session)
{
    if (session->foreign)
        return session->foreign->modular && gromacs_is_velocity_verlet(&session->mdp);
    return session->mdp.integrator == MDP_VV_HALVES && !session->job->checkpoints.resumed &&
           !gromacs_reruns(session);
}

md_status gromacs_begin_stage(md_job *job, md_error *err)
{
    const gromacs_session *session = job->session;
    if (gromacs_minimises(session))
        md_job_note(job, "anymd's own minimiser takes the place of %s, with the same emtol",
                    minimiser_name(session));
    gromacs_take_over_couplings(session);
    if (begins_half_a_step_behind(session))
        MD_TRY(md_simulation_kick_velocities(job->simulation, 0.5, &job->state, err));
    return md_job_flush_log(job, err);
}

md_status gromacs_end_stage(md_job *job, md_minimiser_end end, md_error *err)
{
    static const char *const ends[] = {[MD_MINIMISER_OUT_OF_STEPS] = "did not converge to",
                                       [MD_MINIMISER_CONVERGED] = "converged to",
                                       [MD_MINIMISER_STALLED] =
                                           "converged to machine precision, but did not reach"};
    gromacs_session *session = job->session;
    const gromacs_mdp *mdp = &session->mdp;
    md_measurement m;
    if (!gromacs_minimises(session))
        return MD_OK;
    MD_TRY(gromacs_measure(session, &m, err));
    md_job_note(job, "\n%s %s Fmax < %g in %" PRId64 " steps", minimiser_name(session), ends[end], mdp->emtol,
                m.step - mdp->init_step);
    md_job_note(job, "Potential Energy  = %14.7e", (m.potential - m.energy[MD_E_EXTERNAL]) * MD_KJ_PER_KCAL);
    md_job_note(job, "Maximum force     = %14.7e on atom %d", m.largest_force * GROMACS_FORCE,
                m.largest_force_atom + 1);
    md_job_note(job, "Norm of force     = %14.7e", sqrt(3) * m.rms_force * GROMACS_FORCE);
    return m.step == session->last_trr_step ? MD_OK
                                            : gromacs_write_trr(session, true, false, mdp->nstfout != 0, err);
}
