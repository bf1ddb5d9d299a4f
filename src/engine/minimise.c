/* minimise.c: energy minimisation. Each step tries a quasi-Newton move in which no atom goes farther than a
 * reach, and keeps it if the energy falls. While atoms clash it follows the forces alone, and the reach then
 * has every clashing group move as far as the worst. */
#include "engine/internal.h"

#include <math.h>
#include <omp.h>
#include <string.h>

#define USUAL_FIRST_MOVE 0.1 /* A */
#define LONGEST_REACH 0.3
#define CLASH_FORCE 1000.0    /* kcal/mol/A */
#define STIFF_COMPLIANCE 4e-4 /* A^2 mol/kcal; about that of the stiffest bonds */
#define BACKTRACK 0.3

/* Atoms on top of each other feel no force from one another, and no small move lowers their energy. Above
 * this energy, the first steps are shaken a little and kept whatever they give. */
#define COINCIDENT_ENERGY 1e15
#define JITTER 0.01 /* A */

enum { SHAKEN_STEPS = 20, FAILURES_TO_FORGET = 2, FAILURES_TO_STALL = 14 };

static md_phases site_phases(const md_simulation *sim)
{
    return sim->view.bonded.sites ? MD_PHASE(PLACE_SITES) : 0;
}

static void forget(md_descent *s)
{
    s->model.count = s->model.next = 0;
}

static double force_of_bits(int32_t bits)
{
    float square;
    memcpy(&square, &bits, sizeof square);
    return sqrt((double)square);
}

static double largest_recent_force(const md_descent *s)
{
    double bound = force_of_bits(s->largest_force_bits);
    for (int i = 0; i < s->model.count; i++)
        bound = fmax(bound, s->force_bound[i]);
    return bound;
}

/* The sums are in fixed point and forces span twenty orders of magnitude, so their scale follows a `bound`.
 */
static void plan_appraisal(md_simulation *sim, double bound, bool has_move)
{
    const md_quasi_newton *model = &sim->descent.model;
    md_descent_view *descent = &sim->view.descent;
    descent->newest = model->next;
    descent->rows = has_move ? 2 * md_max(model->count, model->next + 1) : 0;
    descent->sum_scale =
        exp2(floor(52 - log2(((double)sim->system->atoms.count + 1024) * (bound * bound + 1e-30))));
}

static md_status evaluate(md_simulation *sim, md_phases moves, md_launch_sums *sums, md_error *err)
{
    plan_appraisal(sim, largest_recent_force(&sim->descent), moves & MD_PHASE(DESCEND));
    md_launch launch =
        md_force_launch(sim, moves | MD_PHASE(REFRESH) | MD_PHASE(APPRAISE), (md_weights){1, 1, 1});
    launch.step = sim->descent.first_step; /* moving biases wait, or energies could not be compared */
    return md_engine_measure_at_rest(sim, launch, sums, err);
}

/* Makes the trial just evaluated the best. A wrong guess at the scale of its sums costs the history. */
static md_status accept(md_simulation *sim, md_launch_sums *sums, md_error *err)
{
    md_descent *s = &sim->descent;
    md_quasi_newton *model = &s->model;
    const double before = force_of_bits(s->largest_force_bits), bound = largest_recent_force(s),
                 largest = force_of_bits(sim->control.largest_force);
    if (sums->coupling[MD_W_TOO_LARGE] != 0 || !(largest <= 16 * bound && largest >= bound / 1024)) {
        plan_appraisal(sim, largest, false);
        MD_TRY(md_engine_launch(sim, md_bare_launch(sim, MD_PHASE(APPRAISE)), sums, err));
    }
    md_descent_view *descent = &sim->view.descent;
    const md_descent_view old = *descent;
    descent->best = old.trial, descent->force = old.trial_force;
    descent->trial = old.best, descent->trial_force = old.force;

    s->largest_force_bits = sim->control.largest_force;
    s->best = sim->measurement;
    s->best.largest_force = largest;
    s->best.rms_force = sqrt(sums->coupling[MD_W_FORCE_SQUARED] / (3 * (double)sim->system->atoms.count));
    s->best.largest_force_atom = -1;
    s->at_best = true;
    s->force_bound[model->next] = fmax(before, largest);
    if (descent->rows && s->force_bound[model->next] < CLASH_FORCE) {
        md_quasi_newton_add(model, sums->coupling);
    } else {
        forget(s);
        model->compliance = STIFF_COMPLIANCE;
    }
    return MD_OK;
}

static md_status take_step(md_simulation *sim, int64_t taken, md_error *err)
{
    md_descent *s = &sim->descent;
    md_descent_view *descent = &sim->view.descent;
    const bool shaken = s->best.potential > COINCIDENT_ENERGY && taken < SHAKEN_STEPS;
    md_quasi_newton_step(&s->model, s->failures > 0, s->share, descent);
    descent->reach = s->share * s->reach;
    descent->clashes = s->best.largest_force >= CLASH_FORCE;
    descent->by_atom = !descent->clashes && !sim->system->constraints.count && !sim->view.bonded.sites;
    descent->jitter = shaken ? JITTER : 0;
    descent->key[0] = (uint32_t)taken;
    s->at_best = false;
    sim->statistics.minimiser_steps++;
    md_launch_sums sums;
    MD_TRY(evaluate(sim, MD_PHASE(DESCEND) | site_phases(sim), &sums, err));
    if (shaken || sim->measurement.potential < s->best.potential) {
        s->reach = fmin(LONGEST_REACH, 2 * descent->reach);
        s->share = 1, s->failures = 0;
        return accept(sim, &sums, err);
    }
    s->share *= BACKTRACK;
    if (++s->failures == FAILURES_TO_FORGET)
        forget(s);
    return MD_OK;
}

/* Makes the simulation describe the best positions. */
static md_status present(md_simulation *sim, md_error *err)
{
    md_descent *s = &sim->descent;
    if (!s->at_best) {
        sim->view.descent.reach = 0;
        MD_TRY(md_engine_launch(sim, md_bare_launch(sim, MD_PHASE(DESCEND) | site_phases(sim)), NULL, err));
        s->at_best = true;
    }
    if (s->best.largest_force_atom < 0) {
        /* The square may be rounded differently the second time. */
        sim->view.descent.sought_force = s->largest_force_bits - 1;
        MD_TRY(md_engine_launch(sim, md_bare_launch(sim, MD_PHASE(LOCATE)), NULL, err));
        s->best.largest_force_atom = sim->atoms.groups.input[sim->control.largest_force_atom];
    }
    sim->measurement = s->best;
    sim->measurement.step = sim->step;
    return MD_OK;
}

static md_minimiser_end verdict(const md_descent *s, const md_minimiser *request)
{
    if (s->best.potential < COINCIDENT_ENERGY &&
        (s->best.largest_force < request->largest_force || s->best.rms_force < request->rms_force))
        return MD_MINIMISER_CONVERGED;
    return s->failures >= FAILURES_TO_STALL ? MD_MINIMISER_STALLED : MD_MINIMISER_OUT_OF_STEPS;
}

static md_status follow_descent(md_simulation *sim, const md_minimiser *request, const md_observer *observers,
                                int count, md_error *err)
{
    const md_descent *s = &sim->descent;
    for (const int64_t start = sim->step;; sim->cycle_origin = ++sim->step) {
        const md_minimiser_end end = verdict(s, request);
        const bool last = sim->step - start == request->steps || end == MD_MINIMISER_CONVERGED ||
                          (end == MD_MINIMISER_STALLED && !request->takes_every_step);
        for (int i = 0; i < count; i++)
            if (md_observer_is_due(&observers[i], sim->step, sim->step == start, last)) {
                MD_TRY(observers[i].at_pauses ? MD_OK : present(sim, err));
                MD_TRY(observers[i].call(observers[i].context, sim, sim->step, err));
            }
        if (last)
            return present(sim, err);
        if (end != MD_MINIMISER_STALLED)
            MD_TRY(take_step(sim, sim->step - s->first_step, err));
    }
}

static void release_descent(md_simulation *sim)
{
    md_descent_view *descent = &sim->view.descent;
    const void *const arrays[] = {descent->best, descent->force, descent->trial, descent->trial_force,
                                  descent->history};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        md_memory_release(&sim->memory, arrays[i]);
    *descent = (md_descent_view){0};
}

void md_engine_allocate_descent(md_simulation *sim)
{
    const size_t atoms = sim->system->atoms.count;
    md_memory *memory = &sim->memory;
    release_descent(sim);
    sim->view.descent =
        (md_descent_view){.best = md_memory_new(memory, atoms, sizeof(md_vec)),
                          .force = md_memory_new(memory, atoms, sizeof(md_vec)),
                          .trial = md_memory_new(memory, atoms, sizeof(md_vec)),
                          .trial_force = md_memory_new(memory, atoms, sizeof(md_vec)),
                          .history = md_memory_new(memory, atoms, sizeof(float[2 * MD_DESCENT_PAIRS][3]))};
}

static md_status begin_descent(md_simulation *sim, const md_minimiser *request, md_error *err)
{
    md_engine_allocate_descent(sim);
    md_memory_clear(&sim->memory, sim->view.atoms.velocity, sim->system->atoms.count * sizeof(md_vec));
    md_engine_start_cycle(sim);
    sim->control.largest_force = sim->control.largest_force_atom = 0;
    md_engine_reset_forces(sim);
    sim->strain_rate = md_vec_of(0, 0, 0);
    sim->minimising = true;
    sim->descent = (md_descent){
        .first_step = sim->step,
        .reach = fmin(request->first_move > 0 ? request->first_move : USUAL_FIRST_MOVE, LONGEST_REACH),
        .share = 1};
    md_launch_sums sums;
    MD_TRY(evaluate(sim, sim->system->constraints.count ? MD_PHASE(CONSTRAIN) | site_phases(sim) : 0, &sums,
                    err));
    return accept(sim, &sums, err);
}

md_status md_simulation_minimise(md_simulation *sim, const md_minimiser *request,
                                 const md_observer *observers, int observer_count, md_minimiser_end *end,
                                 md_error *err)
{
    if (request->steps < 0 || request->steps > INT64_MAX / 4)
        return md_fail(err, MD_BAD_INPUT, "cannot minimise for %lld steps", (long long)request->steps);
    sim->descent_needs_leverage = !request->skips_group_virial;
    for (size_t a = 0; a < sim->system->atoms.count; a++) /* it also gives the virial that holds them */
        sim->descent_needs_leverage |= sim->system->atoms.at[a].fixed;
    /* Only a restored simulation is in the middle of a minimisation. */
    md_status status = sim->minimising ? MD_OK : begin_descent(sim, request, err);
    const double began = omp_get_wtime();
    if (sim->statistics.first_step == 0)
        sim->statistics.first_step = began;
    if (status == MD_OK)
        status = follow_descent(sim, request, observers, observer_count, err);
    sim->statistics.minimiser_seconds += omp_get_wtime() - began;
    if (end)
        *end = verdict(&sim->descent, request);
    sim->minimising = false;
    release_descent(sim);
    md_engine_reset_forces(sim);
    return status;
}
