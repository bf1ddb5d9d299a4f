/* kernel.h: flat-bottomed wells on distances, angles and torsions, one to a thread. */
#ifndef ANYMD_TERMS_WELLS_KERNEL_H
#define ANYMD_TERMS_WELLS_KERNEL_H

#include "model/bias.h"
#include "terms/geometry_kernel.h"
#include "terms/term_kernel.h"
#include "terms/wells/view.h"

MD_INLINE void well_force(const term_work *w, const GLOBAL md_well *well)
{
    const int points = md_well_atoms((const md_well *)well);
    md_vec point[4] = {0};
    UNROLL
    for (int k = 1; k < 4; k++)
        if (k < points)
            point[k] = md_vec_add(
                point[k - 1],
                nearest_image(w->atoms, md_vec_sub(vec_load(&w->atoms->position[well->atom[k]]),
                                                   vec_load(&w->atoms->position[well->atom[k - 1]]))));
    const coordinate c = coordinate_of(point, points);
    const double x = points == 4 ? md_turned_toward(c.value, 0.5 * (well->edge[1] + well->edge[2])) : c.value;
    const bool above = x > well->edge[2];
    if (!above && x >= well->edge[1])
        return;
    const double bent = x < well->edge[0] ? well->edge[0] : x > well->edge[3] ? well->edge[3] : x;
    const double stretch = bent - well->edge[1 + above], slope = 2 * well->k[above] * stretch;
    if (w->measure)
        tally_add(w->sums, MD_W_ENERGY + (int)well->energy, slope * (0.5 * stretch + x - bent));
    NO_UNROLL
    for (int k = 0; k < points; k++)
        push_atom(w, well->atom[k], md_vec_scale(-slope, one_of_four(c.gradient, k)), one_of_four(point, k));
}

APART void wells_stage(const term_work *w, const md_wells_view *view)
{
    /* Counting teams from the last keeps these away from the first bonded terms. */
    const team backward = {w->sharers.count - 1 - w->sharers.index, w->sharers.count, w->sharers.memory};
    FOR_ITEMS (backward, i, view->count)
        well_force(w, &view->well[i]);
}

#endif
