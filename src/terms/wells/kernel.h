/* kernel.h: flat-bottomed wells on distances, angles and torsions, one to a thread. */
#ifndef ANYMD_TERMS_WELLS_KERNEL_H
#define ANYMD_TERMS_WELLS_KERNEL_H

#include "model/bias.h"
#include "terms/geometry_kernel.h"
#include "terms/term_kernel.h"
#include "terms/wells/view.h"

MD_INLINE void well_force(const term_work *w, const GLOBAL md_well *well, double weight)
{
    const int points = md_well_atoms((const md_well *)well);
    md_vec point[4];
    gather_chain(w, well->atom, points, point);
    const coordinate c = coordinate_of(point, points);
    const double x = points == 4 ? md_turned_toward(c.value, 0.5 * (well->edge[1] + well->edge[2])) : c.value;
    const md_well_state at = md_well_at((const double *)well->edge, x);
    const double k_now = weight * well->k[at.side], slope = k_now * at.slope;
    if (at.slope == 0)
        return;
    if (w->measure)
        tally_add(w->sums, MD_W_ENERGY + (int)well->energy, k_now * at.energy);
    NO_UNROLL
    for (int k = 0; k < points; k++)
        push_atom(w, well->atom[k], md_vec_scale(-slope, one_of_four(c.gradient, k)), one_of_four(point, k));
}

APART void wells_stage(const term_work *w, const md_wells_view *view)
{
    const team sharers = from_the_last(w->sharers);
    FOR_ITEMS (sharers, i, view->count)
        well_force(w, &view->well[i],
                   md_weight_at((const md_weight_point *)view->weight, view->weights, (double)w->step));
}

#endif
