/* kernel.h: the force of a uniform electric field on each charge. */
#ifndef ANYMD_TERMS_FIELD_KERNEL_H
#define ANYMD_TERMS_FIELD_KERNEL_H

#include "model/units.h"
#include "offload/elementary.h"
#include "terms/field/view.h"
#include "terms/term_kernel.h"

/* The cosine's series, in double precision on any device. */
MD_INLINE double cosine_of_turns(double turns)
{
    const double angle = 2 * MD_PI * (turns - __builtin_rint(turns));
    double sum = 1;
    NO_UNROLL
    for (int n = 28; n > 0; n -= 2)
        sum = 1 - sum * angle * angle * double_inverse(n * (n - 1));
    return sum;
}

MD_INLINE double strength_at(const md_field_view *view, int axis, int64_t step)
{
    const md_pulse *pulse = &view->pulse[axis];
    if (pulse->frequency == 0 && pulse->narrowness == 0)
        return view->strength[axis];
    const double since = (double)step - pulse->peak, widths = pulse->narrowness * since;
    const vreal envelope = vreal_exp2(vreal_all((real)(-0.5 * LOG2_E * widths * widths)));
    return view->strength[axis] * cosine_of_turns(pulse->frequency * since) * LANE(envelope, 0);
}

APART void field_stage(const term_work *w, const md_field_view *view)
{
    const md_atom_view *atoms = w->atoms;
    md_vec field = md_vec_of(strength_at(view, 0, w->step), strength_at(view, 1, w->step),
                             strength_at(view, 2, w->step));
    if (view->per_cell)
        field =
            md_vec_of(md_vec_dot(cell_of(atoms)->dual[0], field), md_vec_dot(cell_of(atoms)->dual[1], field),
                      md_vec_dot(cell_of(atoms)->dual[2], field));
    FOR_ITEMS (w->sharers, atom, atoms->count) {
        const md_vec force = md_vec_scale(REALS(atoms->charge)[atom], field);
        md_vec at = md_vec_of(0, 0, 0);
        if (w->measure) {
            at = md_vec_sub(vec_load(&atoms->position[atom]), cell_of(atoms)->origin);
            tally_add(w->sums, MD_W_ENERGY + MD_E_EXTERNAL, -md_vec_dot(force, at));
        }
        push_atom(w, atom, force, md_vec_scale(!view->per_cell && !view->without_virial, at));
    }
}

#endif
