/* minimise.c: energy minimisation. Each step tries a quasi-Newton move from a base, in which no atom goes
 * farther than a reach. While atoms clash it follows the forces alone, and the reach then has every clashing
 * group move as far as the worst.
 *
 * A truncated potential jumps whenever a pair crosses the cutoff, often by far more than a step gains. The
 * forces do not see the jumps, so a trial also becomes the base if they did work on the way. The base's
 * energy may therefore rise, and the point with the lowest is kept apart as the best. */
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

enum { SHAKEN_STEPS = 20, FAILURES_TO_FORGET = 2, FAILURES_TO_STALL = 14, LEAST_PATIENCE = 1000 };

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
    double bound = s->base_force;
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

static int unused_point(const md_descent *s)
{
    int point = 0;
    while (point == s->base_point || point == s->best_point)
        point++;
    return point;
}

static void start_from(md_simulation *sim, int point)
{
    sim->view.descent.base = sim->descent_point[point].position;
    sim->view.descent.force = sim->descent_point[point].force;
}

/* A point that has just been evaluated. */
typedef struct {
    int point;
    md_launch_sums sums;
    double energy, largest_force;
    bool has_pair; /* the sums describe its move and the drop of the forces */
} trial;

static md_status evaluate(md_simulation *sim, const md_minimiser *request, md_phases moves, trial *t,
                          md_error *err)
{
    const md_descent *s = &sim->descent;
    md_descent_view *descent = &sim->view.descent;
    t->point = unused_point(s);
    const md_descent_point *point = &sim->descent_point[t->point];
    start_from(sim, s->base_point);
    descent->trial = point->position, descent->trial_force = point->force;
    descent->trial_raw_force =
        request->raw_force_freedom > 0 && point->raw_force != point->force ? point->raw_force : NULL;
    const double bound = largest_recent_force(s);
    plan_appraisal(sim, bound, moves & MD_PHASE(DESCEND));
    md_launch launch =
        md_force_launch(sim, moves | MD_PHASE(REFRESH) | MD_PHASE(APPRAISE), (md_weights){1, 1, 1});
    launch.step = s->first_step; /* moving biases wait, or energies could not be compared */
    MD_TRY(md_engine_measure_at_rest(sim, launch, &t->sums, err));
    t->energy = sim->measurement.potential;
    t->largest_force = force_of_bits(sim->control.largest_force);
    t->has_pair = descent->rows && t->sums.coupling[MD_W_TOO_LARGE] == 0 && t->largest_force <= 16 * bound &&
                  t->largest_force >= bound / 1024;
    return MD_OK;
}

/* Makes a trial the best if it is the `lowest`, or if it meets a tolerance. */
static md_status rank(md_simulation *sim, const md_minimiser *request, trial *t, bool lowest, md_error *err)
{
    md_descent *s = &sim->descent;
    if (!t->has_pair) { /* the scale of its sums may have been a wrong guess */
        plan_appraisal(sim, t->largest_force, false);
        MD_TRY(md_engine_launch(sim, md_bare_launch(sim, MD_PHASE(APPRAISE)), &t->sums, err));
    }
    const double squares = t->sums.coupling[MD_W_FORCE_SQUARED], freedom = request->raw_force_freedom;
    md_measurement m = sim->measurement;
    m.largest_force = t->largest_force, m.largest_force_atom = -1;
    m.rms_force = sqrt(squares / (freedom > 0 ? freedom : 3 * (double)sim->system->atoms.count));
    if (freedom > 0 && m.rms_force < request->rms_force) /* raw forces are no smaller */
        MD_TRY(md_engine_gauge_raw_forces(sim, t->point, freedom, &m, err));
    s->converged = t->energy < COINCIDENT_ENERGY &&
                   (t->largest_force < request->largest_force || m.rms_force < request->rms_force);
    if (lowest || squares < s->least_squares)
        s->last_gain = sim->step - s->first_step;
    s->least_squares = fmin(s->least_squares, squares);
    if (lowest || s->converged) {
        s->best = m, s->best_point = t->point, s->best_force_bits = sim->control.largest_force;
        s->at_best = true;
    }
    return MD_OK;
}

/* Whether the forces at the two ends say how the energy runs between them. */
static bool is_gentle(const md_descent *s, const trial *t)
{
    return t->has_pair && fmax(s->base_force, t->largest_force) < CLASH_FORCE;
}

static void learn(md_descent *s, const trial *t, bool moved)
{
    s->force_bound[s->model.next] = fmax(s->base_force, t->largest_force);
    md_quasi_newton_add(&s->model, t->sums.coupling, moved);
}

static void move_base(md_descent *s, const trial *t)
{
    if (is_gentle(s, t)) {
        learn(s, t, true);
    } else {
        forget(s);
        s->model.compliance = STIFF_COMPLIANCE;
    }
    s->base_point = t->point, s->base_energy = t->energy, s->base_force = t->largest_force;
    s->share = 1, s->failures = 0;
}

/* The forces jump at a cutoff too, and no step across such a kink may do work, however short. A gentle trial
 * is therefore not refused twice. */
static bool is_progress(const md_descent *s, const trial *t)
{
    const double *words = t->sums.coupling;
    const double work = words[MD_W_OVERLAPS + 2 * s->model.next] + words[MD_W_CURVATURE] / 2; /* trapezoid */
    return t->energy < s->base_energy || (is_gentle(s, t) && (work > 0 || s->failures > 0));
}

/* A gentle overshoot shows the model how far to go instead. */
static void refuse(md_descent *s, const trial *t)
{
    if (is_gentle(s, t) && !s->failures && t->sums.coupling[MD_W_CURVATURE] > 0)
        learn(s, t, false);
    else
        s->share *= BACKTRACK;
    if (++s->failures == FAILURES_TO_FORGET)
        forget(s);
}

static md_status take_step(md_simulation *sim, const md_minimiser *request, md_error *err)
{
    md_descent *s = &sim->descent;
    md_descent_view *descent = &sim->view.descent;
    const int64_t taken = sim->step - s->first_step;
    const bool shaken = s->base_energy > COINCIDENT_ENERGY && taken < SHAKEN_STEPS;
    md_quasi_newton_step(&s->model, s->failures > 0, s->share, descent);
    descent->reach = s->share * s->reach;
    descent->clashes = s->base_force >= CLASH_FORCE;
    descent->by_atom = !descent->clashes && !sim->system->constraints.count && !sim->view.bonded.sites &&
                       !sim->atoms.groups.any_frozen_axes;
    descent->jitter = shaken ? JITTER : 0;
    descent->key[0] = (uint32_t)taken;
    s->at_best = false;
    sim->statistics.minimiser_steps++;
    trial t;
    MD_TRY(evaluate(sim, request, MD_PHASE(DESCEND) | site_phases(sim), &t, err));
    if (!shaken && !is_progress(s, &t)) {
        refuse(s, &t);
        return MD_OK;
    }
    s->reach = fmin(LONGEST_REACH, 2 * descent->reach);
    MD_TRY(rank(sim, request, &t, shaken || t.energy < s->best.potential, err));
    move_base(s, &t);
    return MD_OK;
}

/* Makes the simulation describe the best positions. */
static md_status present(md_simulation *sim, const md_minimiser *request, md_error *err)
{
    md_descent *s = &sim->descent;
    start_from(sim, s->best_point);
    if (!s->at_best) {
        sim->view.descent.reach = 0;
        MD_TRY(md_engine_launch(sim, md_bare_launch(sim, MD_PHASE(DESCEND) | site_phases(sim)), NULL, err));
        s->at_best = true;
    }
    if (s->best.largest_force_atom < 0 && request->raw_force_freedom > 0) {
        MD_TRY(md_engine_gauge_raw_forces(sim, s->best_point, request->raw_force_freedom, &s->best, err));
    } else if (s->best.largest_force_atom < 0) {
        /* The square may be rounded differently the second time. */
        sim->view.descent.sought_force = s->best_force_bits - 1;
        MD_TRY(md_engine_launch(sim, md_bare_launch(sim, MD_PHASE(LOCATE)), NULL, err));
        s->best.largest_force_atom = sim->atoms.groups.input[sim->control.largest_force_atom];
    }
    sim->measurement = s->best;
    sim->measurement.step = sim->step;
    return MD_OK;
}

/* Gains come ever more rarely, so the patience grows with the steps that the last one took. */
static md_minimiser_end verdict(const md_simulation *sim)
{
    const md_descent *s = &sim->descent;
    const int64_t idle = sim->step - s->first_step - s->last_gain;
    if (s->converged)
        return MD_MINIMISER_CONVERGED;
    return s->failures >= FAILURES_TO_STALL || (idle > LEAST_PATIENCE && idle > s->last_gain)
               ? MD_MINIMISER_STALLED
               : MD_MINIMISER_OUT_OF_STEPS;
}

static md_status follow_descent(md_simulation *sim, const md_minimiser *request, const md_observer *observers,
                                int count, md_error *err)
{
    for (const int64_t start = sim->step;; sim->cycle_origin = ++sim->step) {
        const md_minimiser_end end = verdict(sim);
        const bool last = sim->step - start == request->steps || end == MD_MINIMISER_CONVERGED ||
                          (end == MD_MINIMISER_STALLED && !request->takes_every_step);
        for (int i = 0; i < count; i++)
            if (md_observer_is_due(&observers[i], sim->step, sim->step == start, last)) {
                MD_TRY(observers[i].at_pauses ? MD_OK : present(sim, request, err));
                MD_TRY(observers[i].call(observers[i].context, sim, sim->step, err));
            }
        if (last)
            return present(sim, request, err);
        if (end != MD_MINIMISER_STALLED)
            MD_TRY(take_step(sim, request, err));
    }
}

static md_status begin_descent(md_simulation *sim, const md_minimiser *request, md_error *err)
{
    if (request->steps || !sim->descent_point[0].position)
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
        .least_squares = INFINITY};
    trial t;
    MD_TRY(evaluate(sim, request, sim->system->constraints.count ? MD_PHASE(CONSTRAIN) | site_phases(sim) : 0,
                    &t, err));
    MD_TRY(rank(sim, request, &t, true, err));
    move_base(&sim->descent, &t);
    return MD_OK;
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
        *end = verdict(sim);
    sim->minimising = false;
    if (request->steps) /* without steps it only measures, which may be asked for frame after frame */
        md_engine_release_descent(sim);
    md_engine_reset_forces(sim);
    return status;
}
