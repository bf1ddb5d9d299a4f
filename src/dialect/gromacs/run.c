/* The run itself: which outputs are due when. */
#include "dialect/gromacs/session.h"

#include "run/replica.h"

#include <inttypes.h>
#include <math.h>

#define ENDLESS (INT64_MAX / 8)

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
    const int64_t step = session->job->state.step;
    const bool fresh = !session->job->checkpoints.resumed, moves = !gromacs_minimises(session);
    const int64_t trr[] = {mdp->nstxout, mdp->nstvout, mdp->nstfout};
    int count = 0;
    if (moves)
        list[count++] =
            (md_observer){mdp->nstcalcenergy, 0, true, false, true, .call = gromacs_sample_energies};
    list[count++] = (md_observer){moves ? mdp->nstenergy : 1, 0, true, true, true, .call = gromacs_write_edr};
    list[count++] = (md_observer){mdp->nstlog, 0, true, true, true, .call = gromacs_log_energies};
    for (int i = 0; i < 3; i++)
        list[count++] = (md_observer){trr[i], .at_start = true, .call = write_trr};
    if (moves)
        list[count++] =
            (md_observer){mdp->nstxout_compressed, .at_start = md_is_due(step, mdp->nstxout_compressed),
                          .call = gromacs_write_xtc};
    for (int i = 0; i < count; i++)
        list[i].context = session;
    /* A checkpoint that has this step overrides it. */
    session->last_energy_step = fresh || !mdp->nstenergy ? step - fresh : step - step % mdp->nstenergy;
    session->last_trr_step = -1;
    return count;
}

static md_status minimise(gromacs_session *session, int64_t steps, const md_observer *observers, int count,
                          md_error *err)
{
    static const char *const names[] = {"Steepest Descents", "Polak-Ribiere Conjugate Gradients",
                                        "Low-Memory BFGS Minimizer"};
    static const char *const ends[] = {[MD_MINIMISER_OUT_OF_STEPS] = "did not converge to",
                                       [MD_MINIMISER_CONVERGED] = "converged to",
                                       [MD_MINIMISER_STALLED] =
                                           "converged to machine precision, but did not reach"};
    md_job *job = session->job;
    const gromacs_mdp *mdp = &session->mdp;
    const char *name = names[mdp->integrator - MDP_STEEP];
    const int64_t first = mdp->init_step;
    const md_minimiser request = {.steps = steps,
                                  .largest_force = mdp->emtol / GROMACS_FORCE,
                                  .first_move = 10 * mdp->emstep,
                                  .skips_group_virial = true};
    md_minimiser_end end;
    md_measurement m;
    md_job_note(job, "anymd's own minimiser takes the place of %s, with the same emtol", name);
    MD_TRY(md_job_minimise(job, &request, observers, count, &end, err));
    MD_TRY(md_simulation_measure(job->simulation, &m, err));
    md_job_note(job, "\n%s %s Fmax < %g in %" PRId64 " steps", name, ends[end], mdp->emtol, m.step - first);
    md_job_note(job, "Potential Energy  = %14.7e", (m.potential - m.energy[MD_E_EXTERNAL]) * MD_KJ_PER_KCAL);
    md_job_note(job, "Maximum force     = %14.7e on atom %d", m.largest_force * GROMACS_FORCE,
                m.largest_force_atom + 1);
    md_job_note(job, "Norm of force     = %14.7e", sqrt(3) * m.rms_force * GROMACS_FORCE);
    return m.step == session->last_trr_step ? MD_OK
                                            : gromacs_write_trr(session, true, false, mdp->nstfout != 0, err);
}

/* Workflow scripts look for these words. */
static void close_log(gromacs_session *session)
{
    md_output *log = &session->stream[GROMACS_LOG];
    md_statistics statistics;
    md_simulation_statistics(session->job->simulation, &statistics);
    gromacs_log_averages(session);
    const double ns_per_day = session->job->simulated_time / statistics.seconds * MD_NS_PER_DAY;
    if (session->job->simulated_time > 0)
        md_output_printf(log, "\n%25s%13s\nPerformance:%13.3f%13.3f\n", "(ns/day)", "(hour/ns)", ns_per_day,
                         24 / ns_per_day);
    md_output_printf(log, "Finished mdrun\n");
}

int64_t gromacs_steps(const gromacs_session *session)
{
    const md_job *job = session->job;
    const int64_t asked = job->options.has_steps ? job->options.steps : session->mdp.nsteps;
    const int64_t done = session->arguments.steps_are_further && !gromacs_minimises(session)
                             ? 0
                             : md_job_steps_taken(job, session->mdp.init_step);
    return asked < 0 ? ENDLESS : asked > done ? asked - done : 0;
}

md_status gromacs_run(gromacs_session *session, md_error *err)
{
    md_job *job = session->job;
    const int64_t steps = gromacs_steps(session);
    md_observer observers[8];
    const int count = list_observers(session, observers);
    md_job_expect_steps(job, job->state.step, steps);
    const md_status status = gromacs_minimises(session) ? minimise(session, steps, observers, count, err)
                                                        : md_job_run(job, steps, observers, count, err);
    MD_TRY(md_job_excuse_stop(job, status, err));
    if (!job->checkpoints.stopped) {
        MD_TRY(md_job_mark_streams(job, err));
        MD_TRY(gromacs_write_confout(session, err));
    }
    MD_TRY(md_replica_summarise(job, err));
    close_log(session);
    MD_TRY(md_output_flush(&session->stream[GROMACS_LOG], err));
    return job->checkpoints.stopped ? MD_OK : md_job_finish(job, err);
}
