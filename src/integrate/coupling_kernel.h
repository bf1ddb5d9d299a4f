/* coupling_kernel.h: the sums that the host's thermostats need, and the change of velocities that they ask
 * for. Both go by coupling class. */
#ifndef ANYMD_INTEGRATE_COUPLING_KERNEL_H
#define ANYMD_INTEGRATE_COUPLING_KERNEL_H

#include "integrate/integrate_kernel.h"
#include "model/units.h"

/* Phase: the kinetic energy and momentum of the stored velocities. */
APART void sum_kinetic(const md_atom_view *atoms, team t, tally sums)
{
    FOR_ITEMS (t, index, atoms->groups) {
        const md_int2 record = atoms->group[index];
        const GLOBAL md_group_type *type = &atoms->group_type[record.y];
        md_vec momentum = md_vec_of(0, 0, 0);
        double energy = 0;
        NO_UNROLL
        for (int m = 0; m < type->size; m++) {
            const md_vec velocity = vec_load(&atoms->velocity[record.x + m]);
            momentum = md_vec_step(momentum, type->mass[m], velocity);
            energy += type->mass[m] * md_vec_dot(velocity, velocity);
            if (m + 1 < type->size && type->coupling_class[m + 1] == type->coupling_class[m])
                continue;
            const int word = MD_W_CLASSES + MD_CLASS_WORDS * type->coupling_class[m];
            tally_add(sums, word, energy * (0.5 / MD_ACCELERATION));
            UNROLL
            for (int axis = 0; axis < 3; axis++)
                tally_add(sums, word + 1 + axis, momentum.at[axis]);
            momentum = md_vec_of(0, 0, 0), energy = 0;
        }
    }
}

/* Phase: each free atom's velocity becomes scale times (velocity - drift). */
APART void rescale_velocities(const md_atom_view *atoms, const md_lead_view *lead, team t)
{
    FOR_GROUPS (t, index, atoms) {
        const md_int2 record = atoms->group[index];
        const GLOBAL md_group_type *type = &atoms->group_type[record.y];
        const int size = type->size;
        md_vec stored[MD_GROUP_ATOMS] = {0}, old[MD_GROUP_ATOMS] = {0};
        load_members(atoms->velocity, record.x, size, stored);
        load_members(lead->rescales_on_step ? atoms->output : atoms->velocity, record.x, size, old);
        FOR_MEMBERS (m, size) {
            const md_rescaling *change = &lead->rescaling[type->coupling_class[m]];
            if (type->inverse_mass[m] > 0)
                vec_store(&atoms->velocity[record.x + m],
                          md_vec_step(md_vec_sub(stored[m], old[m]), change->scale,
                                      md_vec_sub(old[m], unfrozen(type, m, change->drift))));
        }
    }
}

#endif
