/* run.c: dynamics. The device takes all steps up to the next one at which something is due on the host. */
#include "engine/internal.h"

#include <omp.h>
#include <string.h>

enum { REFIT_INTERVAL = 2000 }; /* steps; atoms without a cell wander out of the sorted region */

#define REGION_SECONDS 1.0
#define UNTIMED_STEPS 100

static void fit_drift(md_simulation *sim)
{
    const md_measurement *m = &sim->measurement;
    md_drift_fit *fit = &sim->drift;
    if (sim->view.motion.langevin) /* its heat is not counted, so nothing is conserved across it */
        fit->count = 0;
    /* Velocities as given may not obey the constraints, and the first step then takes energy from them. */
    if (!md_holds(sim->valid, MD_HAS_MEASUREMENT) || sim->view.motion.langevin ||
        (sim->step == sim->cycle_origin && sim->system->constraints.count))
        return;
    const double conserved = m->potential + m->kinetic + sim->bath_energy,
                 now = (double)sim->statistics.steps * sim->protocol.timestep;
    if (fit->count++ == 0)
        fit->mean_time = now, fit->mean_energy = conserved;
    const double later = now - fit->mean_time;
    fit->mean_time += later / fit->count;
    fit->mean_energy += (conserved - fit->mean_energy) / fit->count;
    fit->spread += later * (now - fit->mean_time);
    fit->covariance += later * (conserved - fit->mean_energy);
}

typedef struct {
    const md_observer *observers;
    int count;
    int64_t end;
} plan;

/* The next step at which an observer is called, or at which one measures; past the end if there is none. */
static int64_t next_observed(const plan *p, int64_t step, bool measuring)
{
    int64_t next = p->end + 1;
    for (int i = 0; i < p->count; i++) {
        const md_observer *o = &p->observers[i];
        if (measuring && !o->measures)
            continue;
        next = md_next_due_past(step, o->interval, o->offset, next);
        next = o->at_end && next > p->end ? p->end : next;
    }
    return next;
}

/* A region stays short, for the sake of signals and of displays that share the GPU. Where it ends changes no
 * bit, so the clock may cut it further for systems whose steps are dear, as in implicit solvent. */
static int64_t longest_region(const md_simulation *sim)
{
    const int64_t by_size =
        (sim->memory.shape.gpu ? 400000000 : 2000000) / (int64_t)(sim->system->atoms.count + 20000);
    const double by_clock = sim->step_seconds > 0 ? REGION_SECONDS / sim->step_seconds : UNTIMED_STEPS;
    return 1 + (by_clock < (double)by_size ? (int64_t)by_clock : by_size);
}

static int64_t next_stop(const md_simulation *sim, const plan *p, int64_t measured)
{
    const int64_t step = sim->step, observed = next_observed(p, step, false);
    const int64_t longest = longest_region(sim);
    int64_t stop = observed < p->end ? observed : p->end;
    stop = stop - step > longest ? step + longest : stop;
    stop = md_actions_next_stop(sim, stop);
    stop = md_next_due(step, sim->view.atoms.periodic_edges < 3 ? REFIT_INTERVAL : 0, stop);
    for (int level = 0; level < 2 && measured <= p->end; level++) {
        const int64_t acts = md_engine_last_slow_step(sim, level, measured);
        stop = acts > step && acts < stop ? acts : stop;
    }
    return stop;
}

/* Has the launch begin with what the actions ask for. */
static md_status add_lead(md_simulation *sim, md_launch *launch, md_error *err)
{
    md_lead lead;
    MD_TRY(md_actions_lead(sim, &lead, err));
    if (lead.rescales) {
        launch->phases |= MD_PHASE(RESCALE);
        memcpy(sim->view.lead.rescaling, lead.rescaling, sizeof lead.rescaling);
    }
    return lead.stretches ? md_engine_stretch(sim, &lead.stretch, NULL, launch, err) : MD_OK;
}

md_status md_engine_advance(md_simulation *sim, md_launch launch, unsigned needs, md_error *err)
{
    md_launch_sums sums;
    launch.phases |= needs & MD_NEEDS_CLASS_MOTION ? MD_PHASE(KINETIC) : 0;
    if (needs & MD_NEEDS_MEASUREMENT)
        return md_engine_measure(sim, launch, err);
    launch.observe.trial_step = needs & MD_NEEDS_STEP_KINETIC;
    if (needs & MD_NEEDS_PUSH)
        return md_engine_measure_push(sim, launch, err);
    launch.phases |= launch.observe.trial_step ? MD_PHASE(OBSERVE) : 0;
    return md_engine_evaluate(sim, launch, &sums, err);
}

static unsigned observers_need(const plan *p, int64_t step, int64_t measured)
{
    unsigned needs = step == measured ? MD_NEEDS_MEASUREMENT : 0;
    for (const md_observer *o = p->observers; o && o < p->observers + p->count; o++)
        needs |= o->needs_velocities && md_is_due(step - o->offset, o->interval) ? MD_NEEDS_STEP_KINETIC : 0;
    return needs;
}

static md_status take_steps(md_simulation *sim, const plan *p, md_error *err)
{
    MD_TRY(md_actions_depart(sim, err));
    const int64_t measured = next_observed(p, sim->step, true), stop = next_stop(sim, p, measured),
                  steps = stop - sim->step;
    if (measured <= p->end)
        MD_TRY(md_engine_keep_slow_levels(sim, measured, err));
    if (sim->view.atoms.periodic_edges < 3 && md_is_due(sim->step, REFIT_INTERVAL))
        MD_TRY(md_engine_refit(sim, err));
    MD_TRY(md_engine_ready(sim, err));
    md_launch launch = md_force_launch(sim, MD_PHASE(ADVANCE), md_engine_kick_weights(sim, steps));
    launch.rounds = (int32_t)steps;
    MD_TRY(add_lead(sim, &launch, err));
    const double began = omp_get_wtime();
    MD_TRY(
        md_engine_advance(sim, launch, md_actions_need(sim, stop) | observers_need(p, stop, measured), err));
    sim->step_seconds = (omp_get_wtime() - began) / (double)steps;
    sim->statistics.steps += steps;
    return MD_OK;
}

static md_status follow_plan(md_simulation *sim, const plan *p, md_error *err)
{
    for (bool start = true;; start = false) {
        MD_TRY(md_actions_arrive(sim, !start, err));
        for (int i = 0; i < p->count; i++) {
            const md_observer *o = &p->observers[i];
            if (md_observer_is_due(o, sim->step, start, sim->step == p->end))
                MD_TRY(o->call(o->context, sim, sim->step, err));
        }
        fit_drift(sim);
        if (sim->step == p->end)
            return MD_OK;
        MD_TRY(take_steps(sim, p, err));
    }
}

static double phase_seconds(const md_simulation *sim, int phase)
{
    return sim->staged_seconds[phase] + 1e-9 * (double)sim->control.nanoseconds[phase];
}

md_status md_simulation_run(md_simulation *sim, int64_t steps, const md_observer *observers,
                            int observer_count, md_error *err)
{
    if (steps < 0 || steps > INT64_MAX / 4)
        return md_fail(err, MD_BAD_INPUT, "cannot run %lld steps", (long long)steps);
    if (sim->at_rest)
        md_invalidate(&sim->valid, MD_CHANGED_MEASUREMENT);
    sim->minimising = false;
    /* Without steps, a run may show the energies of a structure that is yet to be minimised. */
    MD_TRY(steps ? md_engine_check_coincidence(sim, err) : MD_OK);
    MD_TRY(md_engine_ready(sim, err));
    if (steps && sim->control.capped)
        return md_engine_report_lost_force(sim, sim->step, err);
    double before[MD_PHASE_END];
    for (int phase = 0; phase < MD_PHASE_END; phase++)
        before[phase] = phase_seconds(sim, phase);
    const double began = omp_get_wtime();
    if (sim->statistics.first_step == 0)
        sim->statistics.first_step = began;
    const md_status status = follow_plan(sim, &(plan){observers, observer_count, sim->step + steps}, err);
    sim->statistics.seconds += omp_get_wtime() - began;
    for (int phase = 0; phase < MD_PHASE_END; phase++)
        sim->run_seconds[phase] += phase_seconds(sim, phase) - before[phase];
    return status;
}
