/* network_kernel.h: SHAKE for a batch of coupled constraints, by one team in device memory. It is slow, but
 * converges for any network, so it serves where pieces do not, and for the minimiser. The colours are taken
 * in a fixed order, so the result does not depend on the number of threads. */
#ifndef ANYMD_CONSTRAINT_NETWORK_KERNEL_H
#define ANYMD_CONSTRAINT_NETWORK_KERNEL_H

#include "atoms/kernel.h"

#define FOR_TEAM_RANGE(i, first, end)                                                                        \
    NO_UNROLL                                                                                                \
    for (int i = (first) + thread_in_team(); i < (end); i += TEAM_THREADS)
#define FOR_BATCH_ATOMS(i, batch) FOR_TEAM_RANGE (i, (batch)->first_atom, (batch)->end_atom)

#define LINK_TOLERANCE (IS_DOUBLE ? 1e-12 : 1e-7) /* relative, of a squared length */

MD_INLINE md_vec link_bond(const md_atom_view *atoms, const GLOBAL md_network_link *link,
                           const GLOBAL md_vec *position)
{
    position += atoms->networks.first_atom;
    return nearest_image(atoms,
                         md_vec_sub(vec_load(&position[link->end[1]]), vec_load(&position[link->end[0]])));
}

/* Sets the directions along which the constraints pull. */
MD_INLINE void aim_links(const md_atom_view *atoms, const GLOBAL md_network_batch *batch,
                         const GLOBAL md_vec *position)
{
    FOR_TEAM_RANGE (k, batch->first_link[0], batch->first_link[MD_NETWORK_COLOURS]) {
        GLOBAL md_network_link *link = &atoms->networks.link[k];
        vec_store(&link->bond, link_bond(atoms, link, position));
        link->pull = 0;
    }
}

/* True if the constraint already held. With `tangent`, the moves are made perpendicular to the bond instead,
 * with no regard to mass. */
MD_INLINE bool correct_link(GLOBAL md_network_link *link, GLOBAL md_vec *move, bool tangent)
{
    const double overshoot = 1.25; /* neighbours undo a part of each correction */
    const md_vec a = vec_load(&move[link->end[0]]), b = vec_load(&move[link->end[1]]),
                 old = vec_load(&link->bond);
    const md_vec change = md_vec_sub(b, a), now = tangent ? old : md_vec_add(old, change);
    const double wa = tangent ? link->inverse_mass[0] > 0 : link->inverse_mass[0],
                 wb = tangent ? link->inverse_mass[1] > 0 : link->inverse_mass[1];
    const double miss = tangent ? -2 * md_vec_dot(old, change) : link->length2 - md_vec_dot(now, now);
    const double pull = overshoot * miss * double_inverse(2 * (wa + wb) * md_vec_dot(old, now));
    vec_store(&move[link->end[0]], md_vec_step(a, -pull * wa, old));
    vec_store(&move[link->end[1]], md_vec_step(b, pull * wb, old));
    link->pull += pull;
    const double size = tangent ? 1 + __builtin_fabs(md_vec_dot(old, a)) : link->length2;
    return __builtin_fabs(miss) < LINK_TOLERANCE * size;
}

/* Corrects the batch's moves. Returns -1, or an atom of the batch whose constraint would not hold. The whole
 * team calls it, and gets one answer. */
MD_INLINE int solve_batch(const md_network_view *networks, const GLOBAL md_network_batch *batch, team t,
                          bool tangent)
{
    enum { MOST_ROUNDS = 1000 };
    /* The last round with a miss, for even and for odd rounds, so that none is written while it is read. */
    SHARED int32_t *last_miss = (SHARED int32_t *)(SHARED void *)t.memory, *culprit = last_miss + 2;
    FOR_IN_TEAM (parity, 2)
        last_miss[parity] = 0;
    team_barrier();
    int round = 0;
    do {
        int missed = -1;
        round++;
        NO_UNROLL
        for (int colour = 0; colour < batch->colours; colour++) {
            FOR_TEAM_RANGE (k, batch->first_link[colour], batch->first_link[colour + 1])
                missed = correct_link(&networks->link[k], networks->move, tangent) ? missed : k;
            if (colour + 1 == batch->colours && wave_any(vint_all(missed >= 0)) && thread_in_wave() == 0)
                ATOMIC(exchange_n, &last_miss[round & 1], round);
            if (RARELY(round == MOST_ROUNDS) && missed >= 0)
                ATOMIC(exchange_n, culprit, networks->link[missed].end[0]);
            team_barrier();
        }
    } while (last_miss[round & 1] == round && round < MOST_ROUNDS);
    const int failed = last_miss[round & 1] == MOST_ROUNDS ? networks->first_atom + *culprit : -1;
    team_barrier();
    return failed;
}

#endif
