/* network_motion_kernel.h: for atoms with coupled constraints, what integrate_kernel.h and observe_kernel.h
 * do for groups. It runs within the same phases, and those kernels pass over these atoms.
 *
 * In the first half of such a phase, teams solve pieces and change no atom, since their margins overlap. In
 * the second, each checks the seams of its batch and finishes a share of it. */
#ifndef ANYMD_INTEGRATE_NETWORK_MOTION_KERNEL_H
#define ANYMD_INTEGRATE_NETWORK_MOTION_KERNEL_H

#include "constraint/piece_kernel.h"
#include "integrate/observe_kernel.h"

typedef enum { NETWORK_CONSTRAIN, NETWORK_STAGGER, NETWORK_ADVANCE, NETWORK_OBSERVE } network_task;

MD_INLINE group lone_atom(const md_atom_view *atoms, int index)
{
    const md_int2 record = atoms->group[atoms->networks.first_group + index];
    return (group){
        .type = &atoms->group_type[record.y], .first = atoms->networks.first_atom + index, .size = 1};
}

/* With `counts`, an atom that is slowed is reported. */
MD_INLINE md_vec free_move(const md_atom_view *atoms, const md_motion_view *motion, int index,
                           network_task task, bool counts)
{
    if (task == NETWORK_CONSTRAIN)
        return md_vec_of(0, 0, 0);
    const group g = lone_atom(atoms, index);
    const bool backward = task == NETWORK_STAGGER;
    const md_vec velocity = vec_load(&atoms->velocity[g.first]),
                 force = force_read(atoms, atoms->slot[g.first], atoms->control->wide_used);
    const md_vec move = md_vec_scale(backward ? -motion->timestep : motion->timestep,
                                     kicked(motion, &g, 0, velocity, force, backward ? -0.5 : 1));
    if (task != NETWORK_ADVANCE || !motion->limits_speed || !RARELY(is_too_fast(motion, move)))
        return move;
    if (counts)
        ATOMIC(fetch_add, &atoms->control->speeds_limited, 1);
    return slowed(motion, move);
}

/* Adds friction and noise to a constrained move, which the atom's owner keeps. */
MD_INLINE md_vec disturbed_move(const md_atom_view *atoms, const md_motion_view *motion, int index,
                                md_vec undisturbed, int64_t step, bool owned)
{
    const group g = lone_atom(atoms, index);
    undisturbed = unfrozen(g.type, 0, undisturbed);
    md_vec move[MD_GROUP_ATOMS] = {undisturbed};
    const md_vec kick = md_vec_step(undisturbed, -motion->timestep, vec_load(&atoms->velocity[g.first]));
    const real3 felt[MD_GROUP_ATOMS] = {felt_move(motion, undisturbed, vec_narrow(kick))};
    if (owned)
        vec_store(&atoms->networks.undisturbed[index], undisturbed);
    add_langevin(motion, &g, move, felt, step);
    return unfrozen(g.type, 0, move[0]);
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
    md_tensor_add_outer(&held, end ? -strength : strength, bond,
                        md_vec_sub(vec_load(&atoms->position[atoms->networks.first_atom + link->end[end]]),
                                   cell_of(atoms)->origin));
    tally_add_tensor(sums, MD_W_FIXED_VIRIAL, &held);
}

MD_INLINE void finish_move(const md_atom_view *atoms, const md_motion_view *motion, int index, md_vec move,
                           network_task task, bool at_start, tally sums)
{
    const group g = lone_atom(atoms, index);
    move = at_start ? move : unfrozen(g.type, 0, move); /* a start gets its constraints in full */
    md_vec velocity =
        md_vec_scale(task == NETWORK_STAGGER ? -motion->inverse_timestep : motion->inverse_timestep, move);
    const md_vec position = md_vec_add(vec_load(&atoms->position[g.first]), move);
    if (task == NETWORK_OBSERVE) {
        tally_lone_motion(atoms, motion, &g, velocity, sums);
        return;
    }
    if (!is_sane(move)) {
        report_blow_up(atoms, g.first);
        return;
    }
    if (task == NETWORK_ADVANCE) {
        const int slot = atoms->slot[g.first];
        const bool wide_used = atoms->control->wide_used;
        publish_atom(atoms, g.first, position);
        force_clear(atoms, slot, wide_used);
        if (motion->langevin && !motion->with_kick)
            velocity = md_vec_step(md_vec_scale(2, velocity), -motion->inverse_timestep,
                                   vec_load(&atoms->networks.undisturbed[index]));
        if (motion->sums_kinetic)
            tally_add(sums, MD_W_STEPS_KINETIC, step_kinetic(atoms, &g, 0, velocity));
    }
    if (task != NETWORK_CONSTRAIN)
        vec_store(&atoms->velocity[g.first], velocity);
    if (task != NETWORK_STAGGER)
        vec_store(&atoms->position[g.first], position);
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

typedef struct {
    network_task task;
    bool after_stretch, slowed; /* and it has changed the velocities */
    bool first_half, second_half;
    int64_t step;
} network_work;

MD_INLINE int solves_needed(const md_motion_view *motion, network_work work)
{
    return work.task == NETWORK_ADVANCE && motion->langevin ? 2 : 1;
}

MD_INLINE void move_piece(const md_atom_view *atoms, const md_motion_view *motion, const md_piece *piece,
                          team t, network_work work)
{
    const md_network_view *networks = &atoms->networks;
    piece_link link[OWN_ITEMS];
    md_vec move[OWN_ITEMS];
    int index[OWN_ITEMS];
    FOR_OWN_ITEMS (own, i, piece->atoms) {
        index[own] = networks->piece_atom[piece->first_atom + i].atom;
        move[own] = free_move(atoms, motion, index[own], work.task, i < piece->owned);
    }
    FOR_OWN_ITEMS (own, k, piece->links)
        load_piece_link(&link[own], atoms, &networks->piece_link[piece->first_link + k]);
    if (MD_ON_GPU && thread_in_team() < piece->owned) { /* for the second half */
        prefetch(&networks->batch[piece->batch].first_atom);
        prefetch(&networks->batch[piece->batch].end_seam);
        prefetch_for_publishing(atoms, networks->first_atom + index[0]);
    }
    NO_UNROLL
    for (int pass = 0; pass < solves_needed(motion, work); pass++) {
        FOR_OWN_ITEMS (own, i, pass ? piece->atoms : 0)
            move[own] = disturbed_move(atoms, motion, index[own], move[own], work.step, i < piece->owned);
        solve_piece(networks, piece, t, link, move);
    }
    FOR_OWN_ITEMS (own, i, piece->owned)
        vec_store(&networks->piece_move[index[own]], move[own]);
    store_pulls(networks, piece, link);
}

/* From the start, whatever its pieces have done. */
MD_INLINE void move_batch(const md_atom_view *atoms, const md_motion_view *motion,
                          const GLOBAL md_network_batch *batch, team t, network_work work, bool counts)
{
    const md_network_view *networks = &atoms->networks;
    aim_links(atoms, batch, atoms->position);
    NO_UNROLL
    for (int pass = 0; pass < solves_needed(motion, work); pass++) {
        FOR_BATCH_ATOMS (i, batch)
            vec_store(&networks->move[i],
                      pass ? disturbed_move(atoms, motion, i, vec_load(&networks->move[i]), work.step, true)
                           : free_move(atoms, motion, i, work.task, counts));
        const int failed = solve_batch(networks, batch, t, false);
        if (failed >= 0)
            report_blow_up(atoms, failed);
    }
}

#define FOR_PART(i, first, end, part, parts)                                                                 \
    FOR_TEAM_RANGE (i, (first) + share_start((end) - (first), part, parts),                                  \
                    (first) + share_start((end) - (first), (part) + 1, parts))

MD_INLINE void finish_piece(const md_atom_view *atoms, const md_motion_view *motion, const md_piece *piece,
                            team t, network_work work, tally sums)
{
    const md_network_view *networks = &atoms->networks;
    const GLOBAL md_network_batch *batch = &networks->batch[piece->batch];
    const bool solved = piece->atoms && pieces_agree(networks, batch, t);
    if (RARELY(!solved)) {
        if (piece->part)
            return;
        move_batch(atoms, motion, batch, t, work, !piece->atoms);
    }
    const GLOBAL md_vec *move = solved ? networks->piece_move : networks->move;
    const int parts = solved ? piece->parts : 1;
    FOR_PART (i, batch->first_atom, batch->end_atom, piece->part, parts)
        finish_move(atoms, motion, i, vec_load(&move[i]), work.task,
                    work.task == NETWORK_CONSTRAIN && !work.after_stretch, sums);
    if (work.task == NETWORK_CONSTRAIN && work.slowed && !piece->part)
        restore_rotations(atoms, batch);
    if (work.task == NETWORK_OBSERVE)
        FOR_PART (k, batch->first_link[0], batch->first_link[MD_NETWORK_COLOURS], piece->part, parts)
            tally_link(atoms, motion, &networks->link[k], sums);
}

APART void move_networks(const md_atom_view *atoms, const md_motion_view *motion, team t, network_work work,
                         tally sums)
{
    const md_network_view *networks = &atoms->networks;
    GLOBAL md_control *control = atoms->control;
    /* The runtime may give fewer teams than were asked for. */
    const team sharers = {t.count - 1 - t.index, md_min(networks->teams, t.count), t.memory};
    if (sharers.index >= sharers.count)
        return;
    /* Until this team has arrived, the count stays short of the next multiple. */
    const bool waits = work.first_half && work.second_half && networks->seams;
    const uint32_t arrived =
        waits && thread_in_team() == 0 ? counter_arrivals(counter_read(&control->pieces_done)) : 0;
    FOR_TEAM_ITEMS (sharers, p, work.first_half ? networks->pieces : 0) {
        const md_piece piece = networks->piece[p];
        move_piece(atoms, motion, &piece, t, work);
    }
    if (waits)
        team_arrive(&control->pieces_done, (arrived / sharers.count + 1) * sharers.count, &control->barrier);
    else
        team_barrier();
    FOR_TEAM_ITEMS (sharers, p, work.second_half ? networks->pieces : 0) {
        const md_piece piece = networks->piece[p];
        finish_piece(atoms, motion, &piece, t, work, sums);
    }
}

#endif
