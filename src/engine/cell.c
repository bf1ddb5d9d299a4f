/* cell.c: changes the cell on the grids that were planned for another. */
#include "engine/internal.h"

#include <math.h>

static md_status describe_cell(md_simulation *sim, const md_cell *cell, md_error *err)
{
    md_view *view = &sim->view;
    sim->cell = *cell;
    md_atoms_set_cell(&view->atoms, cell);
    return md_pair_list_set_cell(&sim->list, &view->list, &view->atoms, cell, err);
}

md_status md_engine_set_cell(md_simulation *sim, const md_cell *cell, md_error *err)
{
    MD_TRY(describe_cell(sim, cell, err));
    return md_pair_list_send_shifts(&sim->view.list, &sim->view.atoms, &sim->memory, err);
}

/* No length shrinks by a greater share than this; by Gershgorin's bound, which is exact without shear. */
static double least_growth(const md_tensor *growth)
{
    double least = INFINITY;
    for (int d = 0; d < 3; d++) {
        double bound = growth->at[d][d];
        for (int e = 0; e < 3; e++)
            bound -= e == d ? 0 : 0.5 * fabs(growth->at[d][e] + growth->at[e][d]);
        least = fmin(least, bound);
    }
    return least;
}

md_status md_engine_stretch(md_simulation *sim, const md_stretch *stretch, const md_cell *exactly,
                            md_launch *launch, md_error *err)
{
    const double least = least_growth(&stretch->growth), lj = sim->protocol.interactions.cutoff,
                 cutoff = fmax(lj, sim->coulomb_cutoff);
    md_cell cell = sim->cell;
    for (int e = 0; e < 3; e++)
        cell.edge[e] = md_vec_add(cell.edge[e], md_tensor_times(&stretch->growth, cell.edge[e]));
    if (!(md_cell_longest_cutoff(&cell) >= cutoff))
        return md_fail(err, MD_FAILED,
                       "at step %lld the cell has shrunk to less than twice the cutoff of %g A; use a larger "
                       "system or a shorter cutoff",
                       (long long)sim->step, cutoff);
    /* A pair that the list lacks was farther apart than its cutoff and both leashes. That distance shrinks by
     * no more than `least`, and shorter leashes make up the difference. */
    sim->view.lead.stretch =
        (md_stretch_view){*stretch, .slows = md_tensor_trace(&stretch->speed_growth) != 0,
                          .leash_factor = md_number_of(1 + least),
                          .leash_gain = md_number_of(0.5 * fmin(least * lj, least * sim->coulomb_cutoff))};
    /* The atoms of a network follow the cell one by one, which stretches their bonds. */
    launch->phases |= MD_PHASE(STRETCH) | (sim->view.atoms.networks.batches ? MD_PHASE(CONSTRAIN) : 0);
    return describe_cell(sim, exactly ? exactly : &cell, err);
}
