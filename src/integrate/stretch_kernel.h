/* stretch_kernel.h: makes the atoms and the pair list follow a change of the cell. */
#ifndef ANYMD_INTEGRATE_STRETCH_KERNEL_H
#define ANYMD_INTEGRATE_STRETCH_KERNEL_H

#include "atoms/kernel.h"
#include "integrate/view.h"
#include "pairlist/view.h"

/* The leash also pays for the rounding of its anchor. */
MD_INLINE void stretch_anchor(const md_atom_view *atoms, const md_stretch_view *stretch, int atom)
{
    const real4 old = REAL4S(atoms->anchor)[atom];
    const real3 at =
        vec_narrow(md_vec_add(md_vec_of(old.x, old.y, old.z),
                              md_tensor_times(&stretch->change.growth, md_vec_of(old.x, old.y, old.z))));
    const real leash = old.w * NUMBER(stretch->leash_factor) + NUMBER(stretch->leash_gain) -
                       (real)1e-7 * (1 + real_abs(at.x) + real_abs(at.y) + real_abs(at.z));
    REAL4S(atoms->anchor)[atom] = (real4){at.x, at.y, at.z, leash};
    if (RARELY(leash <= 0))
        flag_raise(&atoms->control->barrier, MD_FLAG_MOVED);
}

/* Phase, before a step and with the new cell in the view. A group's centre of mass follows the cell, and its
 * velocity changes as asked; a group with a fixed atom stays. The step then publishes every atom. */
APART void stretch_groups(const md_atom_view *atoms, const md_list_view *list, const md_stretch_view *stretch,
                          team t)
{
    FOR_IN_TEAM (image, t.index == t.count - 1 ? MD_IMAGES : 0) {
        const real3 shift = vec_narrow(md_image_shift(atoms->edge, image));
        REAL4S(list->shift)[image] = (real4){shift.x, shift.y, shift.z, 0};
    }
    FOR_ITEMS (t, index, atoms->groups) {
        const md_int2 record = atoms->group[index];
        const GLOBAL md_group_type *type = &atoms->group_type[record.y];
        md_vec moment = md_vec_of(0, 0, 0), momentum = moment;
        double mass = 0;
        bool has_fixed = false;
        NO_UNROLL
        for (int m = 0; m < type->size; m++) {
            moment = md_vec_step(moment, type->mass[m], vec_load(&atoms->position[record.x + m]));
            momentum = md_vec_step(momentum, type->mass[m], vec_load(&atoms->velocity[record.x + m]));
            mass += type->mass[m];
            has_fixed |= type->mass[m] > 0 && type->inverse_mass[m] == 0;
            stretch_anchor(atoms, stretch, record.x + m);
        }
        if (mass == 0 || has_fixed)
            continue;
        const double per_mass = double_inverse(mass);
        const md_vec shift = md_tensor_times(&stretch->change.growth,
                                             md_vec_sub(md_vec_scale(per_mass, moment), atoms->origin));
        const md_vec gain = md_tensor_times(&stretch->change.speed_growth, md_vec_scale(per_mass, momentum));
        NO_UNROLL
        for (int atom = record.x; atom < record.x + type->size; atom++) {
            vec_store(&atoms->position[atom], md_vec_add(vec_load(&atoms->position[atom]), shift));
            vec_store(&atoms->velocity[atom], md_vec_add(vec_load(&atoms->velocity[atom]), gain));
        }
    }
}

#endif
