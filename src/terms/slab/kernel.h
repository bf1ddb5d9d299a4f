/* kernel.h: the correction of an Ewald sum for a slab. The first stage sums the dipole. */
#ifndef ANYMD_TERMS_SLAB_KERNEL_H
#define ANYMD_TERMS_SLAB_KERNEL_H

#include "offload/totals.h"
#include "terms/slab/view.h"
#include "terms/term_kernel.h"

MD_INLINE void sum_slab_dipole(const term_work *w, const md_slab_view *view)
{
    double dipole = 0;
    FOR_ITEMS (w->own, atom, w->atoms->count)
        dipole += REALS(w->atoms->charge)[atom] * w->atoms->position[atom].z;
    team_barrier();
    team_totals(w->own, &dipole, 1);
    if (thread_in_team() == 0)
        view->dipole[w->own.index] = dipole;
}

MD_INLINE void correct_slab(const term_work *w, const md_slab_view *view)
{
    const md_atom_view *atoms = w->atoms;
    const double volume = md_vec_dot(cell_of(atoms)->edge[0],
                                     md_vec_cross(cell_of(atoms)->edge[1], cell_of(atoms)->edge[2])),
                 constant = view->constant * double_inverse(__builtin_fabs(volume));
    double dipole = 0;
    FOR_IN_WAVE (other, w->own.count)
        dipole += view->dipole[other];
    dipole = wave_total(dipole);
    FOR_ITEMS (w->sharers, atom, atoms->count) {
        const double z = atoms->position[atom].z,
                     slope = constant * REALS(atoms->charge)[atom] * (dipole - view->net_charge * z);
        push_atom(w, atom, md_vec_of(0, 0, -2 * slope), md_vec_of(0, 0, 0));
        if (!w->measure)
            continue;
        tally_add(w->sums, MD_W_ENERGY + MD_E_MESH, slope * z);
        /* The reported dipole has each atom within the cell along x and y. */
        md_vec place = vec_load(&atoms->position[atom]);
        UNROLL
        for (int d = 1; d >= 0; d--)
            place = md_vec_step(place,
                                -__builtin_floor(place.at[d] * double_inverse(cell_of(atoms)->edge[d].at[d])),
                                VEC_COPY(cell_of(atoms)->edge[d]));
        UNROLL
        for (int d = 0; d < 3; d++)
            tally_add(w->sums, view->dipole_word[d], REALS(atoms->charge)[atom] * place.at[d]);
    }
    const double spread = view->net_charge * view->height * cell_of(atoms)->edge[2].z;
    if (w->measure && first_thread(w->sharers))
        tally_add(w->sums, MD_W_ENERGY + MD_E_MESH, constant * spread * spread * (-1.0 / 12));
}

APART void slab_stage(const term_work *w, const md_slab_view *view)
{
    if (w->stage == MD_STAGE_FAST)
        correct_slab(w, view);
    else
        sum_slab_dipole(w, view);
}

#endif
