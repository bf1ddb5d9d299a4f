/* piece_kernel.h: the coupled constraints of one piece (atoms/pieces.h), in team memory. All links are
 * corrected at once, a link to a thread, and each correction keeps a share of the one before. A round thus
 * costs one team barrier, and about twenty reach the tolerance. */
#ifndef ANYMD_CONSTRAINT_PIECE_KERNEL_H
#define ANYMD_CONSTRAINT_PIECE_KERNEL_H

#include "constraint/network_kernel.h"

/* Item i of a piece is kept by its thread in element `own` of an array, which on a GPU is in registers. */
enum { PIECE_ROOM = MD_PIECE_ROOM(TEAM_BYTES), OWN_ITEMS = PIECE_ROOM / TEAM_THREADS };

#if MD_ON_GPU
#define FOR_OWN_ITEMS(own, i, count)                                                                         \
    UNROLL                                                                                                   \
    for (int own = 0, i = thread_in_team(); own < OWN_ITEMS; own++, i += TEAM_THREADS)                       \
        if (i < (count))
#else
#define FOR_OWN_ITEMS(own, i, count) for (int own = 0, i = 0; i < (count); own++, i++)
#endif

/* A link's tug is its pull times its bond. Even and odd rounds read tugs from different places. */
typedef struct {
    union {
        real4 even[PIECE_ROOM];
        md_vec move[PIECE_ROOM]; /* until the first round */
    };
    real4 odd[PIECE_ROOM];
    int32_t last_miss[2];
} piece_memory;

_Static_assert(sizeof(piece_memory) <= TEAM_BYTES, "a piece fits its team's memory");

/* A weighted sum of tugs. Absent ones have no weight. */
typedef struct {
    int32_t link[MD_PIECE_TUGS];
    real weight[MD_PIECE_TUGS];
} tug_sum;

/* For the move of the end with inverse mass w1, less that of the end with w0. */
MD_INLINE tug_sum weigh_tugs(const GLOBAL md_tugs *listed, real w0, real w1)
{
    const md_tugs tugs = *listed;
    tug_sum sum;
    UNROLL
    for (int n = 0; n < MD_PIECE_TUGS; n++) {
        const real w = !(tugs.of[n] & MD_TUG_PRESENT) ? 0 : tugs.of[n] & MD_TUG_SIDE ? w1 : -w0;
        sum.link[n] = tugs.of[n] / MD_TUG_LINK;
        sum.weight[n] = tugs.of[n] & MD_TUG_FORWARD ? w : -w;
    }
    return sum;
}

MD_INLINE real3 add_tugs(real3 total, const tug_sum *sum, const SHARED real4 *tugs, int most)
{
    UNROLL
    for (int n = 0; n < MD_PIECE_TUGS; n++)
        if (n < 4 || most > (n & ~1)) {
            const real4 tug = tugs[sum->link[n]];
            total = real3_step(total, sum->weight[n], real3_of(tug.x, tug.y, tug.z));
        }
    return total;
}

/* Only the corrections are in the working precision. */
typedef struct {
    int32_t number, seam, end[2];
    md_vec bond;
    double length2;
    tug_sum others;
    real w; /* the sum of the inverse masses */

    real3 old, now; /* `now` is before any pull, and so is `miss` */
    real miss, tolerance, gain;
    real pull, step;
} piece_link;

MD_INLINE void load_piece_link(piece_link *link, const md_atom_view *atoms,
                               const GLOBAL md_piece_link *listed)
{
    const GLOBAL md_network_link *given = &atoms->networks.link[listed->link];
    link->number = listed->link, link->seam = listed->seam;
    link->end[0] = listed->end[0], link->end[1] = listed->end[1];
    link->bond = link_bond(atoms, given, atoms->position);
    link->length2 = given->length2;
    link->others = weigh_tugs(&listed->tugs, (real)given->inverse_mass[0], (real)given->inverse_mass[1]);
    link->w = (real)(given->inverse_mass[0] + given->inverse_mass[1]);
}

MD_INLINE real4 next_tug(const piece_link *link)
{
    const real3 tug = real3_scale(link->pull + link->step, link->old);
    return (real4){tug.x, tug.y, tug.z, 0};
}

/* The gain is that of a lone link at its solution. */
MD_INLINE void begin_link(piece_link *link, const SHARED md_vec *move)
{
    const SHARED md_vec *a = &move[link->end[0]], *b = &move[link->end[1]];
    const md_vec now = md_vec_add(link->bond, md_vec_of(b->x - a->x, b->y - a->y, b->z - a->z));
    link->old = vec_narrow(link->bond), link->now = vec_narrow(now);
    link->miss = (real)(link->length2 - md_vec_dot(now, now));
    link->tolerance = (real)LINK_TOLERANCE * ((real)link->length2 + 8 * real_abs(link->miss));
    const real along = real3_dot(link->old, link->now);
    link->gain =
        real_inverse(2 * link->w) * real_rsqrt(along * along + real3_dot(link->old, link->old) * link->miss);
    link->pull = 0, link->step = link->gain * link->miss;
}

/* Takes the step that was planned, and plans the next. True if the link holds. */
MD_INLINE bool step_link(piece_link *link, const SHARED real4 *tugs, int most)
{
    /* The quickest for proteins, with or without rings of three. It converges while the scaled coupling
     * matrix has no eigenvalue above 2.1; those of proteins lie from 0.25 to 1.65. */
    const real overshoot = (real)1.13, inertia = (real)0.2;
    link->pull += link->step;
    const real3 change = add_tugs(real3_scale(link->w * link->pull, link->old), &link->others, tugs, most);
    const real miss = link->miss - real3_dot(change, real3_step(change, 2, link->now));
    link->step = inertia * link->step + overshoot * link->gain * miss;
    return real_abs(miss) < link->tolerance;
}

/* Corrects the moves of the piece's atoms, or makes them not a number. The whole team calls it. */
MD_INLINE void solve_piece(const md_network_view *networks, const md_piece *piece, team t,
                           piece_link link[OWN_ITEMS], md_vec move[OWN_ITEMS])
{
    enum { MOST_ROUNDS = IS_DOUBLE ? 200 : 100 };
    SHARED piece_memory *memory = (SHARED piece_memory *)(SHARED void *)t.memory;
    team_barrier();
    FOR_OWN_ITEMS (own, i, piece->atoms)
        memory->move[i].x = move[own].x, memory->move[i].y = move[own].y, memory->move[i].z = move[own].z;
    FOR_IN_TEAM (parity, 2)
        memory->last_miss[parity] = 0;
    team_barrier();
    FOR_OWN_ITEMS (own, k, piece->links) {
        begin_link(&link[own], memory->move);
        memory->odd[k] = next_tug(&link[own]);
    }
    team_barrier();
    const SHARED real4 *tugs;
    int round = 0;
    bool held;
    NO_UNROLL
    do {
        tugs = ++round & 1 ? memory->odd : memory->even;
        SHARED real4 *next = round & 1 ? memory->even : memory->odd;
        FOR_OWN_ITEMS (own, k, piece->links) {
            if (!step_link(&link[own], tugs, piece->tugs))
                memory->last_miss[round & 1] = round;
            next[k] = next_tug(&link[own]);
        }
        team_barrier();
        held = memory->last_miss[round & 1] != round;
    } while (!held && round < MOST_ROUNDS);
    FOR_OWN_ITEMS (own, i, piece->atoms) {
        const GLOBAL md_piece_atom *atom = &networks->piece_atom[piece->first_atom + i];
        const tug_sum sum = weigh_tugs(&atom->tugs, 0, 1);
        const real3 tug = add_tugs(real3_of(0, 0, 0), &sum, tugs, piece->tugs);
        move[own] = md_vec_step(move[own], held ? atom->inverse_mass : __builtin_nan(""),
                                md_vec_of(tug.x, tug.y, tug.z));
    }
}

/* Leaves the pulls of the links that the piece owns, as solve_batch does. */
MD_INLINE void store_pulls(const md_network_view *networks, const md_piece *piece,
                           const piece_link link[OWN_ITEMS])
{
    FOR_OWN_ITEMS (own, k, piece->links) {
        if (link[own].end[0] < piece->owned) {
            networks->link[link[own].number].pull = link[own].pull;
            vec_store(&networks->link[link[own].number].bond, link[own].bond);
        }
        if (link[own].seam >= 0)
            vec_store(&networks->seam[link[own].seam].bond, link[own].bond);
    }
}

/* Whether all pieces of a batch were solved, and the constraints between them hold. Every team that asks gets
 * the same answer. */
MD_INLINE bool pieces_agree(const md_network_view *networks, const GLOBAL md_network_batch *batch, team t)
{
    SHARED int32_t *torn = &((SHARED piece_memory *)(SHARED void *)t.memory)->last_miss[0];
    const GLOBAL md_vec *move = networks->piece_move;
    bool holds = !__builtin_isnan(move[batch->first_atom].x);
    if (batch->first_seam == batch->end_seam)
        return holds;
    FOR_TEAM_RANGE (s, batch->first_seam, batch->end_seam) {
        const GLOBAL md_seam *seam = &networks->seam[s];
        const md_vec now = md_vec_add(
            vec_load(&seam->bond), md_vec_sub(vec_load(&move[seam->end[1]]), vec_load(&move[seam->end[0]])));
        holds &= __builtin_fabs(md_vec_dot(now, now) - seam->length2) < 2 * LINK_TOLERANCE * seam->length2;
    }
    if (thread_in_team() == 0)
        *torn = 0;
    team_barrier();
    if (!holds)
        *torn = 1;
    team_barrier();
    holds = !*torn;
    team_barrier();
    return holds;
}

#endif
