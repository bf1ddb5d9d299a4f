#include "pme/mesh_choice.h"

#include "model/long_range.h"
#include "model/units.h"

#include <math.h>

static const double least_spacing = 0.3; /* A */

typedef struct {
    md_mesh_design design;
    double cost; /* infinite if no spacing is fine enough */
} candidate;

static double pair_cost(const md_mesh_demand *demand, double cutoff, int smooth_degree)
{
    const md_mesh_costs *costs = demand->costs;
    const double coulomb = pow(cutoff + costs->list_margin, 3),
                 lj = pow(demand->lj_cutoff + costs->list_margin, 3);
    const double reach_cubed = coulomb + demand->lj_share * demand->lj_share * fmax(0, lj - coulomb);
    const double pairs =
        demand->atoms * demand->atoms / md_cell_volume(demand->cell) * 2 * MD_PI / 3 * reach_cubed;
    return pairs * (costs->pair + costs->pair_degree * (smooth_degree - 1 - MD_SHORT_FORCE_DEGREE));
}

static double stencil_cost(const md_mesh_demand *demand, int order)
{
    return demand->costs->stencil_point * demand->atoms * order * order * order;
}

/* The transform goes from real to complex along the last axis, and then along the two others. */
static double grid_cost(const md_mesh_costs *costs, const double grid[3], const double modes[3])
{
    const double x = 2 * modes[0] + 1, y = 2 * modes[1] + 1, z = modes[2] + 1;
    const double points = grid[0] * grid[1] * grid[2];
    const double terms = 2 * points * z + 4 * grid[0] * grid[1] * y * z + 4 * grid[0] * x * y * z;
    return costs->grid_point * points + costs->transform_term * 2 * terms;
}

static double plan_cost(const md_mesh_demand *demand, const md_mesh_plan *plan)
{
    const double grid[3] = {plan->grid[0], plan->grid[1], plan->grid[2]};
    const double modes[3] = {plan->modes[0], plan->modes[1], plan->modes[2]};
    return pair_cost(demand, plan->cutoff, plan->smooth_degree) + stencil_cost(demand, plan->order) +
           grid_cost(demand->costs, grid, modes);
}

/* Sizes are not rounded here, so that the cost is smooth. */
static double design_cost(const md_mesh_demand *demand, const md_mesh_design *design)
{
    double grid[3], modes[3];
    for (int d = 0; d < 3; d++) {
        const double length = md_vec_length(demand->cell->edge[d]);
        grid[d] = length / design->spacing;
        modes[d] = design->band * length / (2 * MD_PI) - 0.5;
    }
    return pair_cost(demand, design->cutoff, design->mix.count) + stencil_cost(demand, design->window.order) +
           grid_cost(demand->costs, grid, modes);
}

/* Finds the widest spacing that is accurate enough, by secant steps in logarithms, refitting on the way. */
static candidate fit_spacing(const md_mesh_demand *demand, md_mesh_design design)
{
    const double widest = MD_PI / design.band;
    double power = 2.0 * design.window.order, last_excess = 0, last_step = 0;
    design.spacing = fmin(design.spacing, widest);
    for (int trial = 0; trial < 10 && design.spacing >= least_spacing; trial++) {
        const double excess =
            log(md_design_improve(demand->medium, &design, demand->workspace) / demand->variance);
        if (!isfinite(excess))
            break;
        if (trial)
            power = (excess - last_excess) / last_step;
        if (trial > 1 && power < 1 && excess > 0) /* the dropped modes alone err too much */
            break;
        const double wanted = -excess / fmin(fmax(power, 2), 3.0 * design.window.order);
        last_step = fmin(fmin(fmax(wanted, -0.3), 0.3), log(widest / design.spacing));
        last_excess = excess;
        design.spacing *= exp(last_step);
        if (fabs(last_step) < 0.006)
            return (candidate){design, design_cost(demand, &design)};
    }
    return (candidate){design, INFINITY};
}

static bool keep_cheaper(candidate *best, candidate trial)
{
    if (!(trial.cost < best->cost))
        return false;
    *best = trial;
    return true;
}

static bool try_band(const md_mesh_demand *demand, candidate *best, double factor)
{
    md_mesh_design design = best->design;
    design.band *= factor;
    return keep_cheaper(best, fit_spacing(demand, design));
}

static void walk_band(const md_mesh_demand *demand, candidate *best, double factor)
{
    if (!try_band(demand, best, factor))
        factor = 1 / factor;
    while (try_band(demand, best, factor))
        continue;
}

/* Widens the band until some spacing will do, then looks for the cheapest band near it. */
static candidate fit_band(const md_mesh_demand *demand, md_mesh_design guess)
{
    candidate best = fit_spacing(demand, guess);
    for (int trial = 0; trial < 5 && !isfinite(best.cost); trial++) {
        guess.band *= 1.2;
        best = fit_spacing(demand, guess);
    }
    if (isfinite(best.cost))
        walk_band(demand, &best, 1.1);
    return best;
}

/* The whole design scales with its cutoff, which leaves little to refit. */
static bool try_cutoff(const md_mesh_demand *demand, candidate *best, double change)
{
    md_mesh_design design = best->design;
    design.cutoff = fmin(fmax(design.cutoff + change, demand->least_cutoff), demand->most_cutoff);
    const double scale = design.cutoff / best->design.cutoff;
    design.spacing *= scale;
    design.band /= scale;
    return scale != 1 && keep_cheaper(best, fit_band(demand, design));
}

static void walk_cutoff(const md_mesh_demand *demand, candidate *best, double step)
{
    if (!try_cutoff(demand, best, step))
        step = -step;
    while (try_cutoff(demand, best, step))
        continue;
}

/* Starts from the lengths of `guess`. */
static candidate best_of_kind(const md_mesh_demand *demand, md_mesh_design guess, int balls, int order)
{
    guess.mix = (md_ball_mix){.count = balls};
    guess.window = md_window_bspline(order);
    md_design_improve(demand->medium, &guess, demand->workspace);
    candidate best = fit_band(demand, guess);
    if (isfinite(best.cost))
        walk_cutoff(demand, &best, -1);
    return best;
}

static void polish(const md_mesh_demand *demand, candidate *best)
{
    walk_cutoff(demand, best, -0.5);
    walk_cutoff(demand, best, -0.25);
    walk_band(demand, best, 1.04);
    walk_band(demand, best, 1.02);
}

/* Sets whole sizes of at least the given fineness, and refits the design to their mean. */
static bool round_sizes(const md_mesh_demand *demand, double spacing, double band, md_mesh_choice *choice)
{
    md_mesh_design *design = &choice->design;
    double axis_spacing[3], axis_band[3];
    for (int d = 0; d < 3; d++) {
        const double length = md_vec_length(demand->cell->edge[d]);
        if (length / spacing > MD_MAX_GRID)
            return false;
        choice->modes[d] = (int)fmax(1, band * length / (2 * MD_PI));
        int size =
            (int)fmax(ceil(length / spacing), fmax(2 * design->window.order, 2 * choice->modes[d] + 1));
        if (demand->costs->smooth_sizes)
            size = md_smooth_size(size);
        choice->grid[d] = size;
        axis_spacing[d] = length / size;
        axis_band[d] = 2 * MD_PI * (choice->modes[d] + 0.5) / length;
    }
    design->spacing = cbrt(axis_spacing[0] * axis_spacing[1] * axis_spacing[2]);
    design->band = cbrt(axis_band[0] * axis_band[1] * axis_band[2]);
    md_design_improve(demand->medium, design, demand->workspace);
    choice->variance = 0;
    for (int d = 0; d < 3; d++) {
        md_mesh_design axis = *design;
        axis.spacing = axis_spacing[d];
        axis.band = axis_band[d];
        choice->variance += md_design_variance(demand->medium, &axis) / 3;
    }
    return choice->variance <= demand->variance;
}

static bool settle(const md_mesh_demand *demand, const md_mesh_design *design, md_mesh_choice *choice)
{
    choice->design = *design;
    for (int trial = 0; trial < 40; trial++) {
        const double finer = pow(1.005, trial);
        if (round_sizes(demand, 1.015 * design->spacing / finer, design->band * finer, choice))
            return true;
    }
    return false;
}

bool md_mesh_choose(const md_mesh_demand *demand, const md_mesh_plan *rival, md_mesh_choice *choice)
{
    const double rival_cost = plan_cost(demand, rival), cutoff = demand->most_cutoff;
    /* The error falls about exponentially with band times cutoff. */
    const double band = fmax(6, -0.5 * log(demand->variance * cutoff) + 1) / cutoff;
    candidate best = {{.cutoff = cutoff, .spacing = 1.7 / band, .band = band}, INFINITY};
    const int ball_counts[] = {MD_SHORT_FORCE_DEGREE + 1, MD_LONG_FORCE_DEGREE + 1};
    for (int i = 0; i < 2; i++) {
        double previous_cost = INFINITY;
        for (int order = MD_LEAST_MESH_ORDER; order <= MD_MAX_MESH_ORDER; order++) {
            const double least_cost =
                pair_cost(demand, demand->least_cutoff, ball_counts[i]) + stencil_cost(demand, order);
            if (least_cost >= fmin(best.cost, rival_cost))
                break;
            const candidate found = best_of_kind(demand, best.design, ball_counts[i], order);
            keep_cheaper(&best, found);
            if (found.cost > previous_cost)
                break;
            previous_cost = found.cost;
        }
    }
    if (!isfinite(best.cost))
        return false;
    polish(demand, &best);
    return best.cost < rival_cost && settle(demand, &best.design, choice);
}
