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
    const bool above = x > well->edge[2];
    if (!above && x >= well->edge[1])
        return;
    const double bent = x < well->edge[0] ? well->edge[0] : x > well->edge[3] ? well->edge[3] : x;
    const double stretch = bent - well->edge[1 + above], slope = 2 * weight * well->k[above] * stretch;
    if (w->measure)
        tally_add(w->sums, MD_W_ENERGY + (int)well->energy, slope * (0.5 * stretch + x - bent));
    NO_UNROLL
    for (int k = 0; k < points; k++)
        push_atom(w, well->atom[k], md_vec_scale(-slope, one_of_four(c.gradient, k)), one_of_four(point, k));
}

MD_INLINE double weight_at(const md_wells_view *view, double step)
{
    const GLOBAL md_weight_point *point = view->weight;
    if (!view->weights)
        return 1;
    int low = 0, high = view->weights - 1;
    if (step <= point[low].step || step >= point[high].step)
        return point[step <= point[low].step ? low : high].weight;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        const bool passed = point[middle].step <= step;
        low = passed ? middle : low, high = passed ? high : middle;
    }
    const double share = (step - point[low].step) * double_inverse(point[high].step - point[low].step);
    return point[low].weight + share * (point[high].weight - point[low].weight);
}

APART void wells_stage(const term_work *w, const md_wells_view *view)
{
    const team sharers = from_the_last(w->sharers);
    FOR_ITEMS (sharers, i, view->count)
        well_force(w, &view->well[i], weight_at(view, (double)w->step));
}

#endif
