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

/* The upper half of s a (x) b is added to xx, xy, xz, yy, yz, zz. */
MD_INLINE void add_upper_half(double upper[6], double s, md_vec a, md_vec b)
{
    a = md_vec_scale(s, a);
    upper[0] += a.x * b.x, upper[1] += a.x * b.y, upper[2] += a.x * b.z;
    upper[3] += a.y * b.y, upper[4] += a.y * b.z, upper[5] += a.z * b.z;
}

/* Functions that take a group are for a whole wave, in which threads with nothing to add have size zero. */

MD_INLINE bool has_fixed_member(const group *g)
{
    bool any = false;
    FOR_MEMBERS (m, g->size)
        any |= g->type->inverse_mass[m] == 0;
    return any;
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
            md_tensor_add_outer(&internal, 1, unfrozen(g->type, m, force[m]), md_vec_sub(g->arm[m], center));
    double words[9];
    UNROLL
    for (int w = 0; w < 9; w++)
        words[w] = internal.at[w / 3][w % 3];
    tally_add_together(sums, MD_W_INTERNAL_VIRIAL, words, 9);
    if (!RARELY(has_fixed_member(g)))
        return;
    const md_vec lead = md_vec_sub(g->lead, cell_of(atoms)->origin);
    md_tensor held = {0}, on_center = {0};
    FOR_MEMBERS (m, g->size) {
        if (g->type->inverse_mass[m] == 0)
            md_tensor_add_outer(&held, -1, force[m], md_vec_add(lead, g->arm[m]));
        else
            md_tensor_add_outer(&on_center, 1, force[m], md_vec_add(lead, center));
    }
    tally_add_tensor(sums, MD_W_FIXED_VIRIAL, &held);
    tally_fixed_push(sums, &on_center);
}

/* Twice the kinetic tensor of a group's centre of mass. The momenta and the mass are halved, and over
 * MD_ACCELERATION. */
MD_INLINE void add_group_motion(const md_motion_view *motion, double upper[6], double mass, md_vec before,
                                md_vec after)
{
    add_upper_half(upper, (1 + motion->groups_lag) * double_inverse(mass), before, before);
    add_upper_half(upper, (1 - motion->groups_lag) * double_inverse(mass), after, after);
}

/* The constraints of a free group leave its centre alone, so this takes no trial step. */
APART void tally_free_centre(const md_motion_view *motion, const group *g, const md_vec velocity[],
                             const md_vec force[], tally sums)
{
    md_vec before = md_vec_of(0, 0, 0), pull = before;
    double mass = 0, upper[6] = {0};
    FOR_MEMBERS (m, g->size) {
        const double half_mass = g->type->mass[m] * (0.5 / MD_ACCELERATION);
        before = md_vec_step(before, half_mass, velocity[m]), mass += half_mass;
        pull = md_vec_add(pull, unfrozen(g->type, m, force[m]));
    }
    if (g->size && g->type->kind != MD_GROUP_NETWORKED && !has_fixed_member(g))
        add_group_motion(motion, upper, mass, before,
                         md_vec_step(before, motion->kick * (0.5 / MD_ACCELERATION), pull));
    tally_add_together(sums, MD_W_GROUP_KINETIC_TENSOR, upper, 6);
}

/* What only a trial step can tell about a group with a fixed atom. */
MD_INLINE void tally_held_motion(const double of_group[6], const double virial[6], tally sums)
{
    UNROLL
    for (int w = 0; w < 6; w++) {
        tally_add(sums, MD_W_GROUP_KINETIC_TENSOR + w, of_group[w]);
        tally_add(sums, MD_W_CONSTRAINT_VIRIAL + w, virial[w]);
    }
    tally_add(sums, MD_W_FIXED_PUSH, of_group[0]);
    tally_add(sums, MD_W_FIXED_PUSH + 1, of_group[3]);
    tally_add(sums, MD_W_FIXED_PUSH + 2, of_group[5]);
}

/* Leaves each member's constraint force in `force`, which comes in as the force of the kick. */
APART void take_trial_step(const md_atom_view *atoms, const md_motion_view *motion, const group *g,
                           md_vec velocity[], md_vec force[], tally sums)
{
    enum { FIRST = MD_W_KINETIC_BEFORE, WORDS = MD_W_RIGID_VIRIAL + 6 - FIRST };
    md_vec move[MD_GROUP_ATOMS] = {0};
    FOR_MEMBERS (m, g->size)
        force[m] = move[m] = md_vec_scale(motion->timestep, kicked(motion, g, m, velocity[m], force[m], 1));
    if (g->size)
        constrain_moves(g->type, g->type->kind == MD_GROUP_WATER, g->arm, move);
    compiler_fence(); /* loading the velocities again leaves their registers to the constraints */
    load_members(atoms->velocity, g->first, md_max(g->size, 1), velocity);
    double word[WORDS] = {0}, mass = 0, *virial = word + MD_W_RIGID_VIRIAL - FIRST;
    md_vec momentum[2] = {0}, unbalanced = md_vec_of(0, 0, 0);
    FOR_MEMBERS (m, g->size) {
        const double half_mass = g->type->mass[m] * (0.5 / MD_ACCELERATION);
        const md_vec before = velocity[m],
                     after = md_vec_scale(motion->inverse_timestep, unfrozen(g->type, m, move[m]));
        const md_vec mean = md_vec_scale(0.5, md_vec_add(before, after));
        vec_store(&atoms->output[g->first + m], mean);
        word[MD_W_KINETIC_BEFORE - FIRST] += half_mass * md_vec_dot(before, before);
        word[MD_W_KINETIC_AFTER - FIRST] += half_mass * md_vec_dot(after, after);
        word[MD_W_KINETIC - FIRST] += half_mass * md_vec_dot(mean, mean);
        add_upper_half(word + MD_W_KINETIC_TENSOR - FIRST, half_mass, before, before);
        add_upper_half(word + MD_W_KINETIC_TENSOR - FIRST, half_mass, after, after);
        momentum[0] = md_vec_step(momentum[0], half_mass, before),
        momentum[1] = md_vec_step(momentum[1], half_mass, after);
        mass += half_mass;
        force[m] = md_vec_scale(2 * half_mass * motion->inverse_timestep * motion->inverse_timestep,
                                md_vec_sub(move[m], force[m]));
        unbalanced = md_vec_add(unbalanced, force[m]);
    }
    if (RARELY(!(word[MD_W_KINETIC - FIRST] < INFINITY)))
        report_blow_up(atoms, g->first);
    FOR_MEMBERS (m, g->size) {
        if (g->type->inverse_mass[m] == 0) /* takes the reaction */
            force[m] = md_vec_scale(-1, unbalanced), unbalanced = md_vec_of(0, 0, 0);
        add_upper_half(virial, 1, force[m], g->arm[m]);
    }
    UNROLL
    for (int d = 0; d < 3; d++)
        word[MD_W_MOMENTUM - FIRST + d] = momentum[0].at[d] + momentum[1].at[d];
    if (RARELY(has_fixed_member(g))) {
        double of_group[6] = {0};
        add_group_motion(motion, of_group, mass, momentum[0], momentum[1]);
        tally_held_motion(of_group, virial, sums);
        UNROLL
        for (int w = 0; w < 6; w++)
            virial[w] = 0;
    }
    tally_add_together(sums, FIRST, word, WORDS);
}

/* After a trial step. Most jobs have only the first class, whose share the host takes from the total. */
APART void tally_classes(const md_atom_view *atoms, const group *g, tally sums)
{
    double on_step = 0, half_steps = 0;
    NO_UNROLL
    for (int m = 0; m < g->size; m++) {
        const int own = g->type->coupling_class[m];
        if (!own)
            continue;
        const double half_mass = g->type->mass[m] * (0.5 / MD_ACCELERATION);
        const md_vec mean = vec_load(&atoms->output[g->first + m]),
                     half_kick = md_vec_sub(mean, vec_load(&atoms->velocity[g->first + m]));
        on_step += half_mass * md_vec_dot(mean, mean);
        half_steps += half_mass * (md_vec_dot(mean, mean) + md_vec_dot(half_kick, half_kick));
        if (m + 1 < g->size && g->type->coupling_class[m + 1] == own)
            continue;
        tally_add(sums, MD_W_CLASS_KINETIC + 2 * own, on_step);
        tally_add(sums, MD_W_CLASS_KINETIC + 2 * own + 1, half_steps);
        on_step = half_steps = 0;
    }
}

/* One wave's groups, for either the trial step or all the rest. */
MD_INLINE void observe_wave(const md_atom_view *atoms, const md_motion_view *motion, int wave,
                            md_observation wanted, bool trial, tally sums)
{
    const int index = group_in_wave(atoms, wave);
    group g = load_group(atoms, atoms->group[md_max(index, 0)], false);
    md_vec velocity[MD_GROUP_ATOMS] = {0}, force[MD_GROUP_ATOMS] = {0};
    load_members(atoms->velocity, g.first, g.size, velocity);
    int slot[MD_GROUP_ATOMS];
    FOR_MEMBERS (m, MD_GROUP_ATOMS)
        slot[m] = atoms->slot[g.first + md_min(m, g.size - 1)];
    FOR_MEMBERS (m, MD_ON_GPU ? MD_GROUP_ATOMS : g.size)
        force[m] = force_read(atoms, slot[m], false);
    if (RARELY(atoms->control->wide_used))
        FOR_MEMBERS (m, g.size)
            force[m] = md_vec_add(force[m], wide_force_value(atoms, slot[m]));
    if (trial && index >= 0 && g.type->kind == MD_GROUP_SITE)
        vec_store(&atoms->output[g.first], md_vec_of(0, 0, 0));
    if (index < 0 || g.type->kind == MD_GROUP_SITE || (trial && g.type->kind == MD_GROUP_NETWORKED))
        g.size = 0;
    if (trial) {
        take_trial_step(atoms, motion, &g, velocity, force, sums);
        tally_classes(atoms, &g, sums);
        if (FULL_KERNEL && g.size && g.type->drude)
            tally_drude(atoms, &g, sums);
        g.size = has_fixed_member(&g) ? g.size : 0;
    } else if (wanted.centres) {
        tally_free_centre(motion, &g, velocity, force, sums);
    }
    if (trial ? wave_any(vint_all(g.size)) : wanted.leverage)
        tally_leverage(atoms, &g, force, sums);
}

/* Phase. A GPU has waves to spare, so the trial step gets its own. */
APART void observe_groups(const md_atom_view *atoms, const md_motion_view *motion, team t,
                          md_observation wanted, tally sums)
{
    const int waves = group_waves(atoms), parts = wanted.trial_step + (wanted.leverage || wanted.centres);
    FOR_WAVE_ITEMS (t, item, parts * waves) {
        const bool second = MD_ON_GPU ? item >= waves : item % parts;
        observe_wave(atoms, motion, MD_ON_GPU ? item - second * waves : item / parts, wanted,
                     wanted.trial_step && !second, sums);
    }
}

#endif
