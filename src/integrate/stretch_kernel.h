/* stretch_kernel.h: makes the atoms and the pair list follow a change of the cell. */
#ifndef ANYMD_INTEGRATE_STRETCH_KERNEL_H
#define ANYMD_INTEGRATE_STRETCH_KERNEL_H

#include "integrate/integrate_kernel.h"
#include "pairlist/view.h"

/* The leash also pays for the rounding of its anchor. */
MD_INLINE void stretch_anchor(const md_atom_view *atoms, const md_stretch_view *stretch, int atom, real4 old)
{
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
        const real3 shift = vec_narrow(md_image_shift(cell_of(atoms)->edge, image));
        REAL4S(list->shift)[image] = (real4){shift.x, shift.y, shift.z, 0};
    }
    FOR_GROUPS (t, index, atoms) {
        const md_int2 record = atoms->group[index];
        const GLOBAL md_group_type *type = &atoms->group_type[record.y];
        const int size = type->size;
        md_vec position[MD_GROUP_ATOMS] = {0}, velocity[MD_GROUP_ATOMS] = {0};
        real4 anchor[MD_GROUP_ATOMS];
        load_members(atoms->position, record.x, size, position);
        load_members(atoms->velocity, record.x, size, velocity);
        FOR_MEMBERS (m, MD_GROUP_ATOMS)
            anchor[m] = REAL4S(atoms->anchor)[record.x + md_min(m, size - 1)];
        md_vec moment = md_vec_of(0, 0, 0), momentum = moment;
        double mass = 0;
        bool has_fixed = false;
        FOR_MEMBERS (m, size) {
            moment = md_vec_step(moment, type->mass[m], position[m]);
            momentum = md_vec_step(momentum, type->mass[m], velocity[m]);
            mass += type->mass[m];
            has_fixed |= type->mass[m] > 0 && type->inverse_mass[m] == 0;
        }
        FOR_MEMBERS (m, size)
            stretch_anchor(atoms, stretch, record.x + m, anchor[m]);
        if (mass == 0 || has_fixed)
            continue;
        const double per_mass = double_inverse(mass);
        md_vec shift = md_tensor_times(&stretch->change.growth,
                                       md_vec_sub(md_vec_scale(per_mass, moment), cell_of(atoms)->origin));
        md_vec gain = md_tensor_times(&stretch->change.speed_growth, md_vec_scale(per_mass, momentum));
        FOR_MEMBERS (m, size) /* any member holds the whole group */
            shift = unfrozen(type, m, shift), gain = unfrozen(type, m, gain);
        FOR_MEMBERS (m, size) {
            vec_store(&atoms->position[record.x + m], md_vec_add(position[m], shift));
            vec_store(&atoms->velocity[record.x + m], md_vec_add(velocity[m], gain));
        }
    }
}

#endif
