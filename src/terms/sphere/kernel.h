/* kernel.h: spherical walls, which push back the atoms beyond them. */
#ifndef ANYMD_TERMS_SPHERE_KERNEL_H
#define ANYMD_TERMS_SPHERE_KERNEL_H

#include "terms/sphere/view.h"
#include "terms/wall_kernel.h"

APART void sphere_stage(const term_work *w, const md_sphere_view *view)
{
    const md_atom_view *atoms = w->atoms;
    FOR_ITEMS (w->sharers, atom, atoms->count) {
        const md_vec arm = arm_in_cell(atoms, atom, &view->centre);
        const double r2 = md_vec_dot(arm, arm), per_r = double_rsqrt(r2 + 1e-30);
        double energy = 0;
        const double slope = wall_slope(view->wall, r2 * per_r, &energy);
        if (w->measure)
            tally_add(w->sums, MD_W_ENERGY + MD_E_BOUNDARY, energy);
        if (slope != 0)
            push_atom(w, atom, md_vec_scale(-slope * per_r, arm), md_vec_of(0, 0, 0));
    }
}

#endif
