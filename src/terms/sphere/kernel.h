/* kernel.h: spherical walls, which push back the atoms beyond them. */
#ifndef ANYMD_TERMS_SPHERE_KERNEL_H
#define ANYMD_TERMS_SPHERE_KERNEL_H

#include "terms/sphere/view.h"
#include "terms/term_kernel.h"

APART void sphere_stage(const term_work *w, const md_sphere_view *view)
{
    const md_atom_view *atoms = w->atoms;
    const md_vec centre = md_vec_sub(view->centre, atoms->origin);
    FOR_ITEMS (w->sharers, atom, atoms->count) {
        const md_vec in_cell =
            nearest_image(atoms, md_vec_sub(vec_load(&atoms->position[atom]), atoms->origin));
        const md_vec arm = md_vec_sub(in_cell, centre);
        const double r2 = md_vec_dot(arm, arm), per_r = double_rsqrt(r2 + 1e-30);
        double energy = 0, slope = 0;
        UNROLL
        for (int n = 0; n < 2; n++) {
            const double depth = r2 * per_r - view->wall[n].radius;
            double lower_power = depth > 0 ? view->wall[n].k : 0;
            NO_UNROLL
            for (int power = 1; power < view->wall[n].exponent; power++)
                lower_power *= depth;
            energy += lower_power * depth, slope += view->wall[n].exponent * lower_power;
        }
        if (w->measure)
            tally_add(w->sums, MD_W_ENERGY + MD_E_BOUNDARY, energy);
        if (slope != 0)
            push_atom(w, atom, md_vec_scale(-slope * per_r, arm), md_vec_of(0, 0, 0));
    }
}

#endif
