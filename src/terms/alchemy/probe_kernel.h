/* probe_kernel.h: where a probe leaves its results; see view.h. */
#ifndef ANYMD_TERMS_ALCHEMY_PROBE_KERNEL_H
#define ANYMD_TERMS_ALCHEMY_PROBE_KERNEL_H

#include "bonded/bonded_kernel.h"
#include "offload/totals.h"
#include "terms/alchemy/view.h"
#include "terms/term_kernel.h"

MD_INLINE bool is_probe(const term_work *w)
{
    return w->weight == 0;
}

MD_INLINE GLOBAL void *in_probe(const md_alchemy_view *view, size_t offset)
{
    return (GLOBAL char *)view->probe + offset;
}

MD_INLINE double lanes_total(vreal value)
{
    return wave_total(thread_total(value));
}

/* `value` is the same in all threads of the wave. */
MD_INLINE void wide_sum_add(GLOBAL md_wide_sum *sum, double value)
{
    value = value < 1e30 ? (value > -1e30 ? value : -1e30) : 1e30;
    NO_UNROLL
    for (int limb = 0; limb < 3 && thread_in_wave() == 0; limb++) {
        const double units = __builtin_rint(value * (limb == 0   ? 1 / MD_LIMB_UNIT(0)
                                                     : limb == 1 ? 1 / MD_LIMB_UNIT(1)
                                                                 : 1 / MD_LIMB_UNIT(2)));
        value -= units * MD_LIMB_UNIT(limb);
        if (units != 0)
            ATOMIC(fetch_add, &sum->limb[limb], round_to_int64(units));
    }
}

MD_INLINE void watch_atom(const term_work *w, const md_alchemy_view *view, int index)
{
    const md_atom_view *atoms = w->atoms;
    const int atom = view->watched_atom[index];
    GLOBAL md_watched_atom *to =
        (GLOBAL md_watched_atom *)in_probe(view, md_probe_watched_offset(view)) + index;
    if (index >= view->watched - view->restraints) {
        const int restraint = view->watched_atom[index + view->restraints];
        const md_vec d = from_reference(atoms, w->bonded, restraint, vec_load(&atoms->position[atom]));
        vec_store(&to->position, from_nearest_line(atoms, &w->bonded->restraints[restraint], d));
        return;
    }
    vec_store(&to->position, vec_load(&atoms->position[atom]));
    vec_store(&to->velocity, vec_load(&atoms->velocity[atom]));
    vec_store(&to->step_velocity, vec_load(&atoms->output[atom]));
    vec_store(&to->force, force_read(atoms, atoms->slot[atom], atoms->control->wide_used));
}

#endif
