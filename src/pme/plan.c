#include "pme/plan.h"

#include "pme/splitting.h"
#include "pme/window.h"

#include <math.h>
#include <string.h>

enum { LEAST_ORDER = 4, MAX_GRID = 4096 };

static md_status check_request(const md_cell *cell, const md_interactions *interactions, md_error *err)
{
    const md_ewald *ewald = &interactions->ewald;
    if (!(md_cell_volume(cell) > 0))
        return md_fail(err, MD_BAD_INPUT, "PME needs a cell that is periodic along three edges");
    if (!(ewald->beta > 0 && interactions->coulomb_cutoff > 0 &&
          isfinite(ewald->beta * interactions->coulomb_cutoff)))
        return md_fail(err, MD_BAD_INPUT, "PME needs a positive cutoff and Ewald coefficient, not %g and %g",
                       interactions->coulomb_cutoff, ewald->beta);
    if (ewald->order < LEAST_ORDER || ewald->order > MD_MAX_MESH_ORDER)
        return md_fail(err, MD_BAD_INPUT, "the PME order is %d; use %d to %d", ewald->order, LEAST_ORDER,
                       MD_MAX_MESH_ORDER);
    for (int d = 0; d < 3; d++)
        if (ewald->grid[d] < ewald->order || ewald->grid[d] > MAX_GRID)
            return md_fail(err, MD_BAD_INPUT, "a PME grid size is %d; use %d to %d", ewald->grid[d],
                           ewald->order, MAX_GRID);
    return MD_OK;
}

md_status md_mesh_plan_exact(md_mesh_plan *plan, const md_system *system, const md_cell *cell,
                             const md_interactions *interactions, md_error *err)
{
    (void)system;
    const md_ewald *ewald = &interactions->ewald;
    memset(plan, 0, sizeof *plan);
    MD_TRY(check_request(cell, interactions, err));
    MD_TRY(md_split_gaussian(plan, interactions->coulomb_cutoff, ewald->beta, err));

    const md_window spline = md_window_bspline(ewald->order);
    plan->order = ewald->order;
    plan->grid_shift = ewald->order % 2 ? 0.5 : 0;
    memcpy(plan->window, spline.piece, sizeof plan->window);
    for (int d = 0; d < 3; d++) {
        plan->grid[d] = ewald->grid[d];
        plan->modes[d] = ewald->grid[d] / 2;
        plan->deconvolution[d] = calloc((size_t)plan->modes[d] + 1, sizeof(double));
        if (!plan->deconvolution[d]) {
            md_mesh_plan_free(plan);
            return md_out_of_memory(err);
        }
        for (int m = 0; m <= plan->modes[d]; m++)
            plan->deconvolution[d][m] = md_bspline_deconvolution(&spline, m, plan->grid[d]);
    }
    return MD_OK;
}

md_status md_mesh_plan_tuned(md_mesh_plan *plan, const md_system *system, const md_cell *cell,
                             const md_interactions *interactions, const md_mesh_costs *costs,
                             bool keep_cutoff, md_error *err)
{
    (void)costs, (void)keep_cutoff;
    return md_mesh_plan_exact(plan, system, cell, interactions, err);
}

void md_mesh_plan_free(md_mesh_plan *plan)
{
    for (int d = 0; d < 3; d++) {
        free(plan->deconvolution[d]);
        plan->deconvolution[d] = NULL;
    }
}
