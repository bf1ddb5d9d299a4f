/* The run itself: which outputs are due when, and stopping in time. */
#include "dialect/gromacs/session.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <signal.h>

enum { WATCH_INTERVAL = 100 }; /* steps between looks at the clock */

#define ENDLESS (INT64_MAX / 8)

static volatile sig_atomic_t received;

static void note_signal(int number)
{
    received = number;
}

static bool is_due(int64_t step, int64_t interval)
{
    return interval && step % interval == 0;
}

static md_status write_trr(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    gromacs_session *session = context;
    const gromacs_mdp *mdp = &session->mdp;
    const bool moves = !gromacs_minimises(session), x = is_due(step, mdp->nstxout),
               v = moves && is_due(step, mdp->nstvout), f = moves && is_due(step, mdp->nstfout);
    (void)simulation;
    if (!(x || v || f) || step == session->last_trr_step)
        return MD_OK;
    session->last_trr_step = step;
    return gromacs_write_trr(session, x, v, f, err);
}

/* Comes after the other observers, so that a checkpoint holds all of its step's output. */
static md_status watch(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    gromacs_session *session = context;
    md_job *job = session->job;
    const gromacs_arguments *arguments = &session->arguments;
    const double now = omp_get_wtime();
    (void)simulation;
    md_job_show_progress(job, step);
    if (step == job->progress.last_step)
        return MD_OK;
    const bool stop =
        received || (arguments->max_hours > 0 && now - job->began > 0.99 * 3600 * arguments->max_hours);
    const bool due = arguments->checkpoint_minutes >= 0 &&
                     now - fmax(session->last_checkpoint, job->began) >= 60 * arguments->checkpoint_minutes;
    MD_TRY(stop || due ? gromacs_write_checkpoint(session, err) : MD_OK);
    session->stopped = stop;
    return stop ? md_fail(err, MD_FAILED, "stopped by %s at step %" PRId64 "; continue with -cpi %s",
                          received ? "a signal" : "-maxh", step, arguments->path[GROMACS_CPO])
                : MD_OK;
}

/* A resumed run has already written its first step. */
static int list_observers(gromacs_session *session, md_observer *list)
{
    const gromacs_mdp *mdp = &session->mdp;
    const int64_t step = session->job->state.step;
    const bool fresh = !session->resumed, moves = !gromacs_minimises(session);
    const int64_t trr[] = {mdp->nstxout, mdp->nstvout, mdp->nstfout};
    int count = 0;
    list[count++] =
        (md_observer){moves ? mdp->nstenergy : 1, 0, fresh, true, true, gromacs_write_edr, session, false};
    list[count++] = (md_observer){mdp->nstlog, 0, fresh, true, true, gromacs_log_energies, session, false};
    for (int i = 0; i < 3; i++)
        list[count++] = (md_observer){trr[i], 0, fresh, false, false, write_trr, session, false};
    if (moves) {
        list[count++] = (md_observer){mdp->nstxout_compressed,
                                      0,
                                      fresh && is_due(step, mdp->nstxout_compressed),
                                      false,
                                      false,
                                      gromacs_write_xtc,
                                      session,
                                      false};
        list[count++] = (md_observer){WATCH_INTERVAL, 0, false, false, false, watch, session, false};
    }
    session->last_energy_step = fresh || !mdp->nstenergy ? step - fresh : step - step % mdp->nstenergy;
    session->last_trr_step = -1;
    return count;
}

/* A second signal ends the program at once. */
static md_status run_dynamics(gromacs_session *session, int64_t steps, const md_observer *observers,
                              int count, md_error *err)
{
    md_job *job = session->job;
    const int64_t first = job->state.step;
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESETHAND | SA_RESTART};
    struct sigaction before[2];
    received = 0;
    sigaction(SIGTERM, &action, &before[0]);
    sigaction(SIGINT, &action, &before[1]);
    md_job_expect_steps(job, first, steps);
    md_status status = steps || !session->resumed ? md_job_run(job, steps, observers, count, err) : MD_OK;
    if (status == MD_OK)
        status = gromacs_write_checkpoint(session, err);
    sigaction(SIGTERM, &before[0], NULL);
    sigaction(SIGINT, &before[1], NULL);
    if (!session->stopped || received)
        return status;
    job->simulated_time = (double)(job->state.step - first) * job->protocol.timestep;
    md_job_note(job, "The run was %s", err->message);
    return MD_OK;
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
    const int64_t first = job->state.step;
    const md_minimiser request = {
        .steps = steps, .largest_force = mdp->emtol / GROMACS_FORCE, .first_move = 10 * mdp->emstep};
    md_minimiser_end end;
    md_measurement m;
    md_job_note(job, "anymd's own minimiser takes the place of %s, with the same emtol", name);
    MD_TRY(md_simulation_minimise(job->simulation, &request, observers, count, &end, err));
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
    const double ns_per_day = session->job->simulated_time / statistics.seconds * 86.4;
    if (session->job->simulated_time > 0)
        md_output_printf(log, "\n%25s%13s\nPerformance:%13.3f%13.3f\n", "(ns/day)", "(hour/ns)", ns_per_day,
                         24 / ns_per_day);
    md_output_printf(log, "Finished mdrun\n");
}

md_status gromacs_run(gromacs_session *session, md_error *err)
{
    const md_job *job = session->job;
    const gromacs_mdp *mdp = &session->mdp;
    const int64_t asked = job->options.has_steps ? job->options.steps : mdp->nsteps;
    const int64_t done = job->options.has_steps ? 0 : job->state.step - mdp->init_step;
    const int64_t steps = asked < 0 ? ENDLESS : asked > done ? asked - done : 0;
    md_observer observers[8];
    const int count = list_observers(session, observers);
    MD_TRY(gromacs_minimises(session) ? minimise(session, steps, observers, count, err)
                                      : run_dynamics(session, steps, observers, count, err));
    MD_TRY(session->stopped ? MD_OK : gromacs_write_confout(session, err));
    close_log(session);
    return MD_OK;
}
