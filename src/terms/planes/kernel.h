/* kernel.h: two flat walls of Lennard-Jones matter, one atom to a thread. */
#ifndef ANYMD_TERMS_PLANES_KERNEL_H
#define ANYMD_TERMS_PLANES_KERNEL_H

#include "terms/planes/view.h"
#include "terms/term_kernel.h"

APART void planes_stage(const term_work *w, const md_planes_view *view)
{
    FOR_ITEMS (w->sharers, i, view->count) {
        const GLOBAL md_plane_atom *own = &view->atom[i];
        const double z = w->atoms->position[own->atom].z;
        NO_UNROLL
        for (int upper = 0; upper < 2; upper++) {
            const double distance = upper ? view->height * cell_of(w->atoms)->edge[2].z - z : z,
                         r = distance < view->linear_below ? view->linear_below : distance;
            if (own->repulsion[upper] == 0 && own->attraction[upper] == 0)
                continue;
            if (RARELY(!(r > 0))) {
                give_up_on(w, own->atom, MD_E_BOUNDARY);
                continue;
            }
            const double per_r = double_inverse(r), per_r3 = per_r * per_r * per_r;
            const double lower_power = per_r3 * (view->power == 3 ? 1 : view->power == 4 ? per_r : per_r3);
            const double repulsion = own->repulsion[upper] * lower_power * per_r3 * per_r3,
                         attraction = own->attraction[upper] * lower_power;
            const double push = ((view->power + 6) * repulsion - view->power * attraction) * per_r;
            push_atom(w, own->atom, md_vec_of(0, 0, upper ? -push : push), md_vec_of(0, 0, upper ? -r : r));
            if (!w->measure)
                continue;
            const double energy = repulsion - attraction + (r - distance) * push;
            tally_add(w->sums, MD_W_ENERGY + MD_E_BOUNDARY, energy);
            if (upper)
                tally_add(w->sums, view->upper_word, energy);
        }
    }
}

#endif
