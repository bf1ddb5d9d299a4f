#include "pme/plan.h"

#include "model/dispersion.h"
#include "model/units.h"
#include "pme/mesh_choice.h"

#include <math.h>
#include <string.h>

static const double least_coulomb_cutoff = 6; /* A */

/* In a box that is not yet equilibrated the variance of any mesh about doubles, but that of truncating the
 * pair sum hardly grows. A tuned plan has only the first kind, so it gets this share of the second. */
static const double truncation_share = 0.45;

/* About 0.015 kcal/mol/A in water. A looser compact plan would bias the pressure by more than a few bar. */
static const double loosest_variance = 2.5e-8;

/* The table of F serves until the cell has shrunk by this factor. */
static const double room_to_shrink = 1.5;

static md_status check_request(const md_cell *cell, const md_ewald *ewald, double cutoff, md_error *err)
{
    if (!(md_cell_volume(cell) > 0))
        return md_fail(err, MD_BAD_INPUT, "PME needs a cell that is periodic along three edges");
    if (!(ewald->beta > 0 && cutoff > 0 && isfinite(ewald->beta * cutoff)))
        return md_fail(err, MD_BAD_INPUT, "PME needs a positive cutoff and Ewald coefficient, not %g and %g",
                       cutoff, ewald->beta);
    if (ewald->order < MD_LEAST_MESH_ORDER || ewald->order > MD_MAX_MESH_ORDER)
        return md_fail(err, MD_BAD_INPUT, "the PME order is %d; use %d to %d", ewald->order,
                       MD_LEAST_MESH_ORDER, MD_MAX_MESH_ORDER);
    for (int d = 0; d < 3; d++)
        if (ewald->grid[d] < ewald->order || ewald->grid[d] > MD_MAX_GRID)
            return md_fail(err, MD_BAD_INPUT, "a PME grid size is %d; use %d to %d", ewald->grid[d],
                           ewald->order, MD_MAX_GRID);
    return MD_OK;
}

static md_status set_mesh(md_mesh_plan *plan, const md_window *window, const int grid[3], const int modes[3],
                          md_error *err)
{
    plan->order = window->order;
    memcpy(plan->window, window->piece, sizeof plan->window);
    md_mesh_plan_free(plan);
    for (int d = 0; d < 3; d++) {
        plan->grid[d] = grid[d];
        plan->modes[d] = modes[d];
        plan->deconvolution[d] = calloc((size_t)modes[d] + 1, sizeof(double));
        if (!plan->deconvolution[d])
            return md_out_of_memory(err);
    }
    return MD_OK;
}

static md_status set_splines(md_mesh_plan *plan, const md_ewald *ewald, md_error *err)
{
    const md_window spline = md_window_bspline(ewald->order);
    const int *grid = ewald->grid;
    int modes[3];
    for (int d = 0; d < 3; d++)
        modes[d] =
            ewald->last_wave[d] > 0 && ewald->last_wave[d] < grid[d] / 2 ? ewald->last_wave[d] : grid[d] / 2;
    MD_TRY(set_mesh(plan, &spline, grid, modes, err));
    const bool odd = ewald->order % 2;
    plan->grid_shift = odd ? 0.5 : 0;
    plan->one_sided = ewald->one_sided;
    for (int d = 0; d < 3; d++)
        for (int m = 0; m <= plan->modes[d]; m++) {
            /* An odd order has a zero at the Nyquist frequency; by custom it takes its neighbours' value. */
            const int safe = odd && 2 * m == grid[d] ? m - 1 : m;
            plan->deconvolution[d][m] = md_bspline_deconvolution(&spline, ewald, 2 * MD_PI * safe / grid[d]);
        }
    return MD_OK;
}

static md_status plan_as_written(md_mesh_plan *plan, md_medium *medium, const md_system *system,
                                 const md_cell *cell, const md_interactions *interactions, md_error *err)
{
    const md_ewald *ewald = &interactions->ewald;
    memset(plan, 0, sizeof *plan);
    MD_TRY(check_request(cell, ewald, interactions->coulomb_cutoff, err));
    MD_TRY(md_split_gaussian(plan, interactions->coulomb_cutoff, ewald->beta, err));
    MD_TRY(md_medium_describe(medium, system, cell, interactions->coulomb_constant, err));
    const md_ewald_variance own = md_ewald_variance_of(medium, cell, interactions);
    plan->error = plan->requested_error = medium->error_scale * sqrt(own.mesh + own.truncation);
    return set_splines(plan, ewald, err);
}

static md_status free_on_failure(md_mesh_plan *plan, md_status status)
{
    if (status != MD_OK)
        md_mesh_plan_free(plan);
    return status;
}

md_status md_mesh_plan_exact(md_mesh_plan *plan, const md_system *system, const md_cell *cell,
                             const md_interactions *interactions, md_error *err)
{
    md_medium medium;
    return free_on_failure(plan, plan_as_written(plan, &medium, system, cell, interactions, err));
}

static md_status plan_dispersion(md_mesh_plan *plan, const md_system *system, const md_cell *cell,
                                 const md_interactions *interactions, const md_dispersion_request *request,
                                 md_error *err)
{
    const md_dispersion *job = &interactions->dispersion;
    const size_t types = (size_t)request->types;
    memset(plan, 0, sizeof *plan);
    MD_TRY(check_request(cell, &job->mesh, interactions->cutoff, err));
    MD_TRY(md_split_dispersion(plan, interactions->cutoff, job->mesh.beta, request->in_double, err));
    MD_TRY(set_splines(plan, &job->mesh, err));
    double *table = calloc(types * types, sizeof *table);
    if (!table)
        return md_out_of_memory(err);
    const int32_t *own = request->kernel_type;
    for (size_t a = 0; a < (size_t)system->lj_type_count; a++)
        for (size_t b = 0; own[a] && b < (size_t)system->lj_type_count; b++)
            if (own[b])
                table[own[a] * types + own[b]] = md_mixed_c6(system, job->rule, a, b);
    const md_status status =
        md_layers_factor(&plan->layers, table, request->types, request->all_layers ? 1e-10 : 1e-4, err);
    free(table);
    return status;
}

md_status md_mesh_plan_dispersion(md_mesh_plan *plan, const md_system *system, const md_cell *cell,
                                  const md_interactions *interactions, const md_dispersion_request *request,
                                  md_error *err)
{
    return free_on_failure(plan, plan_dispersion(plan, system, cell, interactions, request, err));
}

static double largest_wave_number(const md_cell *cell, const int modes[3])
{
    md_vec dual[3];
    md_cell_dual(cell, dual);
    double largest = 0;
    for (int y = -1; y <= 1; y += 2)
        for (int z = -1; z <= 1; z += 2) {
            const md_vec corner = md_vec_step(md_vec_scale(modes[0], dual[0]), y * modes[1], dual[1]);
            largest = fmax(largest, md_vec_length(md_vec_step(corner, z * modes[2], dual[2])));
        }
    return 2 * MD_PI * largest;
}

static md_status adopt(md_mesh_plan *plan, const md_mesh_choice *choice, const md_cell *cell, md_error *err)
{
    const md_mesh_design *design = &choice->design;
    md_split_compact(plan, design->cutoff, &design->mix,
                     room_to_shrink * largest_wave_number(cell, choice->modes));
    MD_TRY(set_mesh(plan, &design->window, choice->grid, choice->modes, err));
    plan->grid_shift = 0;
    for (int d = 0; d < 3; d++)
        for (int m = 0; m <= plan->modes[d]; m++)
            plan->deconvolution[d][m] =
                pow(md_window_transform(&design->window, 2 * MD_PI * m / plan->grid[d]), -2);
    return MD_OK;
}

static md_status find_lj_share(const md_system *system, double *share, md_error *err)
{
    const size_t types = (size_t)system->lj_type_count;
    bool *has_lj = calloc(types + 1, sizeof *has_lj);
    if (!has_lj)
        return md_out_of_memory(err);
    for (size_t i = 0; i < types * types; i++)
        if (system->lj.at[i].c12 != 0 || system->lj.at[i].c6 != 0 || system->lj.at[i].c4 != 0)
            has_lj[i / types] = true;
    size_t count = 0;
    for (size_t i = 0; i < system->atoms.count; i++)
        count += has_lj[system->atoms.at[i].lj_type];
    *share = count ? (double)count / (double)system->atoms.count : 0;
    free(has_lj);
    return MD_OK;
}

static md_status tune(md_mesh_plan *plan, const md_system *system, const md_cell *cell,
                      const md_interactions *interactions, const md_mesh_tuning *tuning, md_error *err)
{
    md_medium medium;
    MD_TRY(plan_as_written(plan, &medium, system, cell, interactions, err));
    if (tuning->tightening >= MD_MOST_TIGHTENING)
        return MD_OK;
    const double cutoff = interactions->coulomb_cutoff;
    const md_ewald_variance own = md_ewald_variance_of(&medium, cell, interactions);
    md_mesh_demand demand = {
        .medium = &medium,
        .cell = cell,
        .costs = &tuning->costs,
        .atoms = (double)system->atoms.count,
        .lj_cutoff = interactions->cutoff,
        .least_cutoff = tuning->keep_cutoff ? cutoff : fmin(cutoff, least_coulomb_cutoff),
        .most_cutoff = cutoff,
        .variance = fmin(loosest_variance, own.mesh + truncation_share * own.truncation) *
                    pow(MD_TIGHTENING_STEP, -2 * tuning->tightening),
    };
    MD_TRY(find_lj_share(system, &demand.lj_share, err));
    demand.workspace = malloc(sizeof *demand.workspace);
    if (!demand.workspace)
        return md_out_of_memory(err);
    md_mesh_choice choice;
    const bool found = md_mesh_choose(&demand, plan, &choice);
    free(demand.workspace);
    if (!found)
        return MD_OK;
    plan->error = medium.error_scale * sqrt(choice.variance);
    return adopt(plan, &choice, cell, err);
}

md_status md_mesh_plan_tuned(md_mesh_plan *plan, const md_system *system, const md_cell *cell,
                             const md_interactions *interactions, const md_mesh_tuning *tuning, md_error *err)
{
    return free_on_failure(plan, tune(plan, system, cell, interactions, tuning, err));
}

void md_mesh_plan_free(md_mesh_plan *plan)
{
    for (int d = 0; d < 3; d++) {
        free(plan->deconvolution[d]);
        plan->deconvolution[d] = NULL;
    }
    free(plan->layers.weight);
    plan->layers = (md_layers){0};
}
