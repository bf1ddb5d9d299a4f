/* kernel.h: the force of a uniform electric field on each charge. */
#ifndef ANYMD_TERMS_FIELD_KERNEL_H
#define ANYMD_TERMS_FIELD_KERNEL_H

#include "terms/field/view.h"
#include "terms/term_kernel.h"

APART void field_stage(const term_work *w, const md_field_view *view)
{
    const md_atom_view *atoms = w->atoms;
    md_vec field = md_vec_of(view->strength[0], view->strength[1], view->strength[2]);
    if (view->per_cell)
        field = md_vec_of(md_vec_dot(atoms->dual[0], field), md_vec_dot(atoms->dual[1], field),
                          md_vec_dot(atoms->dual[2], field));
    FOR_ITEMS (w->sharers, atom, atoms->count) {
        const md_vec force = md_vec_scale(REALS(atoms->charge)[atom], field);
        md_vec at = md_vec_of(0, 0, 0);
        if (w->measure) {
            at = md_vec_sub(vec_load(&atoms->position[atom]), atoms->origin);
            tally_add(w->sums, MD_W_ENERGY + MD_E_EXTERNAL, -md_vec_dot(force, at));
        }
        push_atom(w, atom, force, md_vec_scale(!view->per_cell && !view->without_virial, at));
    }
}

#endif
