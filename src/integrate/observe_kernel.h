/* observe_kernel.h: kinetic energies and the virials that come from motion. Nothing here changes the state:
 * the velocities of the next half step come from a trial step. */
#ifndef ANYMD_INTEGRATE_OBSERVE_KERNEL_H
#define ANYMD_INTEGRATE_OBSERVE_KERNEL_H

#include "integrate/drude_kernel.h"
#include "model/units.h"

MD_INLINE void tally_symmetric(tally to, int word, const md_tensor *t)
{
    UNROLL
    for (int i = 0; i < 3; i++) {
        UNROLL
        for (int j = i; j < 3; j++)
            tally_add(to, word++, 0.5 * (t->at[i][j] + t->at[j][i]));
    }
}

MD_INLINE void tally_fixed_push(tally to, const md_tensor *t)
{
    UNROLL
    for (int d = 0; d < 3; d++)
        tally_add(to, MD_W_FIXED_PUSH + d, t->at[d][d]);
}

/* Forces on free members act about the group's centre of mass; those on fixed members are held. */
APART void tally_leverage(const md_atom_view *atoms, const group *g, const md_vec force[], tally sums)
{
    md_vec center = md_vec_of(0, 0, 0);
    double mass = 0;
    FOR_MEMBERS (m, g->size)
        center = md_vec_step(center, g->type->mass[m], g->arm[m]), mass += g->type->mass[m];
    center = md_vec_scale(double_inverse(mass), center);
    md_tensor internal = {0};
    FOR_MEMBERS (m, g->size)
        if (g->type->inverse_mass[m] > 0)
            md_tensor_add_outer(&internal, 1, force[m], md_vec_sub(g->arm[m], center));
    tally_add_tensor(sums, MD_W_INTERNAL_VIRIAL, &internal);
    md_tensor held = {0};
    bool any_fixed = false;
    FOR_MEMBERS (m, g->size)
        if (g->type->inverse_mass[m] == 0) {
            md_tensor_add_outer(&held, -1, force[m],
                                md_vec_sub(md_vec_add(g->lead, g->arm[m]), atoms->origin));
            any_fixed = true;
        }
    if (!RARELY(any_fixed))
        return;
    tally_add_tensor(sums, MD_W_FIXED_VIRIAL, &held);
    md_tensor on_center = {0};
    FOR_MEMBERS (m, g->size)
        if (g->type->inverse_mass[m] > 0)
            md_tensor_add_outer(&on_center, 1, force[m],
                                md_vec_sub(md_vec_add(g->lead, center), atoms->origin));
    tally_fixed_push(sums, &on_center);
}

/* Leaves each member's constraint force in `force`, which comes in as the force of the kick. */
APART void tally_motion(const md_atom_view *atoms, const md_motion_view *motion, const group *g, bool water,
                        md_vec force[], tally sums)
{
    md_vec move[MD_GROUP_ATOMS] = {0};
    FOR_MEMBERS (m, g->size) {
        move[m] = md_vec_scale(motion->timestep,
                               kicked(motion, g, m, vec_load(&atoms->velocity[g->first + m]), force[m], 1));
        force[m] = move[m];
    }
    constrain_moves(g->type, water, g->arm, move);
    double energy[3] = {0, 0, 0}, mass = 0;
    md_tensor kinetic = {{{0}}};
    md_vec momentum[2] = {0}, unbalanced = md_vec_of(0, 0, 0);
    FOR_MEMBERS (m, g->size) {
        const double half_mass = g->type->mass[m] * (0.5 / MD_ACCELERATION);
        const md_vec before = vec_load(&atoms->velocity[g->first + m]),
                     after = md_vec_scale(motion->inverse_timestep, move[m]);
        const md_vec mean = md_vec_scale(0.5, md_vec_add(before, after));
        vec_store(&atoms->output[g->first + m], mean);
        if (RARELY(!(md_vec_dot(mean, mean) < INFINITY)))
            report_blow_up(atoms, g->first + m);
        energy[0] += half_mass * md_vec_dot(before, before);
        energy[1] += half_mass * md_vec_dot(after, after);
        energy[2] += half_mass * md_vec_dot(mean, mean);
        md_tensor_add_outer(&kinetic, half_mass, before, before);
        md_tensor_add_outer(&kinetic, half_mass, after, after);
        momentum[0] = md_vec_step(momentum[0], half_mass, before),
        momentum[1] = md_vec_step(momentum[1], half_mass, after);
        mass += half_mass;
        force[m] = md_vec_scale(2 * half_mass * motion->inverse_timestep * motion->inverse_timestep,
                                md_vec_sub(move[m], force[m]));
        unbalanced = md_vec_add(unbalanced, force[m]);
    }
    UNROLL
    for (int i = 0; i < 3; i++)
        tally_add(sums, MD_W_KINETIC_BEFORE + i, energy[i]),
            tally_add(sums, MD_W_MOMENTUM + i, momentum[0].at[i] + momentum[1].at[i]);
    tally_symmetric(sums, MD_W_KINETIC_TENSOR, &kinetic);
    md_tensor of_group = {{{0}}}, virial = {0};
    md_tensor_add_outer(&of_group, (1 + motion->groups_lag) * double_inverse(mass), momentum[0], momentum[0]);
    md_tensor_add_outer(&of_group, (1 - motion->groups_lag) * double_inverse(mass), momentum[1], momentum[1]);
    tally_symmetric(sums, MD_W_GROUP_KINETIC_TENSOR, &of_group);
    bool any_fixed = false;
    FOR_MEMBERS (m, g->size) {
        if (g->type->inverse_mass[m] == 0) /* takes the reaction */
            force[m] = md_vec_scale(-1, unbalanced), unbalanced = md_vec_of(0, 0, 0), any_fixed = true;
        md_tensor_add_outer(&virial, 1, force[m], g->arm[m]);
    }
    if (RARELY(any_fixed))
        tally_fixed_push(sums, &of_group);
    tally_symmetric(sums, MD_W_CONSTRAINT_VIRIAL, &virial);
}

/* After a trial step. Most jobs have only the first class, whose share the host takes from the total. */
APART void tally_classes(const md_atom_view *atoms, const group *g, tally sums)
{
    NO_UNROLL
    for (int m = 0; m < g->size; m++) {
        if (!g->type->coupling_class[m])
            continue;
        const int word = MD_W_CLASS_KINETIC + 2 * g->type->coupling_class[m];
        const double half_mass = g->type->mass[m] * (0.5 / MD_ACCELERATION);
        const md_vec mean = vec_load(&atoms->output[g->first + m]),
                     half_kick = md_vec_sub(mean, vec_load(&atoms->velocity[g->first + m]));
        tally_add(sums, word, half_mass * md_vec_dot(mean, mean));
        tally_add(sums, word + 1, half_mass * (md_vec_dot(mean, mean) + md_vec_dot(half_kick, half_kick)));
    }
}

/* Phase. With `leverage`, the internal and fixed virials include the forces at hand, which then must not be
 * weighted. With `trial_step` the forces must be those of the kick, and on-step velocities are left in
 * `output`. */
APART void observe_groups(const md_atom_view *atoms, const md_motion_view *motion, team t, bool leverage,
                          bool trial_step, tally sums)
{
    const bool wide_used = atoms->control->wide_used;
    FOR_ITEMS (t, index, atoms->groups) {
        const md_int2 record = atoms->group[index];
        const group g = load_group(atoms, record, false);
        if (g.type->kind == MD_GROUP_SITE) {
            vec_store(&atoms->output[g.first], md_vec_of(0, 0, 0));
            continue;
        }
        md_vec force[MD_GROUP_ATOMS] = {{{0}}};
        FOR_MEMBERS (m, g.size)
            force[m] = force_read(atoms, atoms->slot[g.first + m], wide_used);
        if (g.type->kind == MD_GROUP_NETWORKED) {
            if (!leverage)
                continue;
        } else if (trial_step) {
            tally_motion(atoms, motion, &g, is_water(atoms, record), force, sums);
            tally_classes(atoms, &g, sums);
            if (FULL_KERNEL && g.size && g.type->drude)
                tally_drude(atoms, &g, sums);
            FOR_MEMBERS (m, leverage ? g.size : 0)
                force[m] = md_vec_add(force[m], force_read(atoms, atoms->slot[g.first + m], wide_used));
        }
        tally_leverage(atoms, &g, force, sums);
    }
}

#endif
