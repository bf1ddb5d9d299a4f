/* network_motion_kernel.h: for atoms with coupled constraints, what integrate_kernel.h and observe_kernel.h
 * do for groups. It runs within the same phases, and those kernels pass over these atoms. */
#ifndef ANYMD_INTEGRATE_NETWORK_MOTION_KERNEL_H
#define ANYMD_INTEGRATE_NETWORK_MOTION_KERNEL_H

#include "constraint/network_kernel.h"
#include "integrate/observe_kernel.h"

typedef enum { NETWORK_CONSTRAIN, NETWORK_STAGGER, NETWORK_ADVANCE, NETWORK_OBSERVE } network_task;

MD_INLINE group lone_atom(const md_atom_view *atoms, int index)
{
    const md_int2 record = atoms->group[atoms->networks.first_group + index];
    return (group){.type = &atoms->group_type[record.y], .first = record.x, .size = 1};
}

MD_INLINE md_vec free_move(const md_atom_view *atoms, const md_motion_view *motion, const group *g,
                           network_task task)
{
    if (task == NETWORK_CONSTRAIN)
        return md_vec_of(0, 0, 0);
    const bool wide_used = atoms->control->wide_used, backward = task == NETWORK_STAGGER;
    const md_vec force = force_read(atoms, atoms->slot[g->first], wide_used);
    if (task == NETWORK_ADVANCE)
        force_clear(atoms, atoms->slot[g->first], wide_used);
    const md_vec move =
        md_vec_scale(backward ? -motion->timestep : motion->timestep,
                     kicked(motion, g, 0, vec_load(&atoms->velocity[g->first]), force, backward ? -0.5 : 1));
    if (task != NETWORK_ADVANCE || !motion->limits_speed || !RARELY(is_too_fast(motion, move)))
        return move;
    DEVICE_ADD(&atoms->control->speeds_limited, 1);
    return slowed(motion, move);
}

MD_INLINE void tally_lone_motion(const md_atom_view *atoms, const md_motion_view *motion, const group *g,
                                 md_vec after, tally sums)
{
    const double half_mass = g->type->mass[0] * (0.5 / MD_ACCELERATION);
    const md_vec before = vec_load(&atoms->velocity[g->first]),
                 mean = md_vec_scale(0.5, md_vec_add(before, after));
    vec_store(&atoms->output[g->first], mean);
    tally_add(sums, MD_W_KINETIC_BEFORE, half_mass * md_vec_dot(before, before));
    tally_add(sums, MD_W_KINETIC_AFTER, half_mass * md_vec_dot(after, after));
    tally_add(sums, MD_W_KINETIC, half_mass * md_vec_dot(mean, mean));
    UNROLL
    for (int d = 0; d < 3; d++)
        tally_add(sums, MD_W_MOMENTUM + d, 2 * half_mass * mean.at[d]);
    md_tensor kinetic = {{{0}}};
    md_tensor_add_outer(&kinetic, half_mass, before, before);
    md_tensor_add_outer(&kinetic, half_mass, after, after);
    tally_symmetric(sums, MD_W_KINETIC_TENSOR, &kinetic);
    md_tensor_add_outer(&kinetic, motion->groups_lag * half_mass, before, before);
    md_tensor_add_outer(&kinetic, -motion->groups_lag * half_mass, after, after);
    tally_symmetric(sums, MD_W_GROUP_KINETIC_TENSOR, &kinetic);
    tally_classes(atoms, g, sums);
}

MD_INLINE void tally_link(const md_atom_view *atoms, const md_motion_view *motion,
                          const GLOBAL md_network_link *link, tally sums)
{
    const double strength =
        link->pull * motion->inverse_timestep * motion->inverse_timestep * (1 / MD_ACCELERATION);
    const md_vec bond = vec_load(&link->bond);
    md_tensor virial = {{{0}}}, held = {{{0}}};
    /* As in LINCS, the lever has the constrained length, even at a start from rounded coordinates. */
    md_tensor_add_outer(
        &virial, strength * link->length2 * double_rsqrt(link->length2 * md_vec_dot(bond, bond)), bond, bond);
    tally_symmetric(sums, MD_W_CONSTRAINT_VIRIAL, &virial);
    const int end = link->inverse_mass[1] == 0;
    if (link->inverse_mass[end] > 0)
        return;
    md_tensor_add_outer(
        &held, end ? -strength : strength, bond,
        md_vec_sub(vec_load(&atoms->position[atoms->networks.first_atom + link->end[end]]), atoms->origin));
    tally_add_tensor(sums, MD_W_FIXED_VIRIAL, &held);
}

MD_INLINE void finish_move(const md_atom_view *atoms, const md_motion_view *motion, const group *g,
                           md_vec move, network_task task, tally sums)
{
    md_vec velocity =
        md_vec_scale(task == NETWORK_STAGGER ? -motion->inverse_timestep : motion->inverse_timestep, move);
    const md_vec position = md_vec_add(vec_load(&atoms->position[g->first]), move);
    if (task == NETWORK_OBSERVE) {
        tally_lone_motion(atoms, motion, g, velocity, sums);
        return;
    }
    if (!is_sane(move)) {
        report_blow_up(atoms, g->first);
        return;
    }
    if (task == NETWORK_ADVANCE && motion->langevin && !motion->with_kick)
        velocity = md_vec_sub(md_vec_scale(2, velocity), vec_load(&atoms->velocity[g->first]));
    if (task == NETWORK_ADVANCE && motion->sums_kinetic)
        tally_add(sums, MD_W_STEPS_KINETIC, step_kinetic(atoms, g, 0, velocity));
    if (task != NETWORK_CONSTRAIN)
        vec_store(&atoms->velocity[g->first], velocity);
    if (task != NETWORK_STAGGER)
        vec_store(&atoms->position[g->first], position);
    if (task == NETWORK_ADVANCE)
        publish_atom(atoms, g->first, position);
}

/* A stretch slows every atom as much as it lengthens the bonds. Whatever the constraints then take back of
 * the length they must give back in speed, or the cell would do work on rotations that it cannot change. */
MD_INLINE void restore_rotations(const md_atom_view *atoms, const GLOBAL md_network_batch *batch)
{
    GLOBAL md_vec *velocity = atoms->velocity + atoms->networks.first_atom;
    NO_UNROLL
    for (int colour = 0; colour < batch->colours; colour++) {
        FOR_TEAM_RANGE (k, batch->first_link[colour], batch->first_link[colour + 1]) {
            const GLOBAL md_network_link *link = &atoms->networks.link[k];
            const md_vec a = vec_load(&velocity[link->end[0]]), b = vec_load(&velocity[link->end[1]]);
            const double wa = link->inverse_mass[0], wb = link->inverse_mass[1];
            const double share = link->pull * double_inverse(1 + link->pull * (wa + wb));
            vec_store(&velocity[link->end[0]], md_vec_step(a, share * wa, md_vec_sub(b, a)));
            vec_store(&velocity[link->end[1]], md_vec_step(b, share * wb, md_vec_sub(a, b)));
        }
        team_barrier();
    }
}

MD_INLINE void move_networks(const md_atom_view *atoms, const md_motion_view *motion, team t,
                             network_task task, bool after_stretch, int64_t step, tally sums)
{
    const md_network_view *networks = &atoms->networks;
    const int passes = task == NETWORK_ADVANCE && motion->langevin ? 2 : 1;
    team_barrier(); /* the groups have been using team memory */
    FOR_TEAM_ITEMS (t, b, networks->batches) {
        const GLOBAL md_network_batch *batch = &networks->batch[b];
        aim_links(atoms, batch, atoms->position);
        NO_UNROLL
        for (int pass = 0; pass < passes; pass++) {
            FOR_BATCH_ATOMS (i, batch) {
                const group g = lone_atom(atoms, i);
                md_vec move[MD_GROUP_ATOMS] = {pass ? vec_load(&networks->move[i])
                                                    : free_move(atoms, motion, &g, task)};
                if (pass) {
                    const md_vec kick =
                        md_vec_step(move[0], -motion->timestep, vec_load(&atoms->velocity[g.first]));
                    const real3 felt[MD_GROUP_ATOMS] = {felt_move(motion, move[0], vec_narrow(kick))};
                    if (!motion->with_kick)
                        vec_store(&atoms->velocity[g.first], md_vec_scale(motion->inverse_timestep, move[0]));
                    add_langevin(motion, &g, move, felt, step);
                }
                vec_store(&networks->move[i], move[0]);
            }
            const int failed = solve_batch(networks, batch, t, false);
            if (failed >= 0)
                report_blow_up(atoms, failed);
        }
        FOR_BATCH_ATOMS (i, batch) {
            const group g = lone_atom(atoms, i);
            finish_move(atoms, motion, &g, vec_load(&networks->move[i]), task, sums);
        }
        if (task == NETWORK_CONSTRAIN && after_stretch)
            restore_rotations(atoms, batch);
        if (task == NETWORK_OBSERVE)
            FOR_BATCH_LINKS (k, batch)
                tally_link(atoms, motion, &networks->link[k], sums);
    }
}

#endif
