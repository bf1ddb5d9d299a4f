/* kernel.h: cylindrical walls, which push back the atoms beyond their side and their ends. */
#ifndef ANYMD_TERMS_CYLINDER_KERNEL_H
#define ANYMD_TERMS_CYLINDER_KERNEL_H

#include "terms/cylinder/view.h"
#include "terms/wall_kernel.h"

APART void cylinder_stage(const term_work *w, const md_cylinder_view *view)
{
    FOR_ITEMS (w->sharers, atom, w->atoms->count) {
        const md_vec arm = arm_in_cell(w->atoms, atom, &view->centre);
        const double along = md_vec_dot(arm, view->axis);
        const md_vec across = md_vec_step(arm, -along, view->axis);
        const double r2 = md_vec_dot(across, across), per_r = double_rsqrt(r2 + 1e-30);
        double energy = 0;
        const double outward = wall_slope(view->side, r2 * per_r, &energy),
                     endward = wall_slope(view->end, __builtin_fabs(along), &energy);
        if (w->measure)
            tally_add(w->sums, MD_W_ENERGY + MD_E_BOUNDARY, energy);
        const md_vec force =
            md_vec_step(md_vec_scale(-outward * per_r, across), along < 0 ? endward : -endward, view->axis);
        if (outward != 0 || endward != 0)
            push_atom(w, atom, force, md_vec_of(0, 0, 0));
    }
}

#endif
