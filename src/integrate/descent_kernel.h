/* descent_kernel.h: the minimiser's work on atoms, one group to a thread. integrate/view.h has the data. */
#ifndef ANYMD_INTEGRATE_DESCENT_KERNEL_H
#define ANYMD_INTEGRATE_DESCENT_KERNEL_H

#include "constraint/constraint_kernel.h"
#include "constraint/network_kernel.h"
#include "integrate/view.h"
#include "offload/random.h"

/* The vectors of a group's members. Loops over them stay rolled: this code is cold, and must be small. */
typedef struct {
    const GLOBAL md_group_type *type;
    int first, size;
    md_vec at[MD_GROUP_ATOMS];
} member_vectors;

#define FOR_EACH_MEMBER(m, vectors)                                                                          \
    NO_UNROLL                                                                                                \
    for (int m = 0; m < (vectors)->size; m++)

MD_INLINE GLOBAL float *remembered(const md_atom_view *atoms, const md_descent_view *descent, int row,
                                   int atom)
{
    return descent->history + 3 * ((size_t)row * atoms->count + atom);
}

MD_INLINE md_vec recall(const GLOBAL float *at)
{
    return md_vec_of(at[0], at[1], at[2]);
}

MD_INLINE void remember(GLOBAL float *at, md_vec value)
{
    at[0] = (float)value.x, at[1] = (float)value.y, at[2] = (float)value.z;
}

/* Takes out what would move fixed atoms or stretch rigid bonds at these positions, with no regard to mass.
 * A sweep leaves a third of the error at most. */
MD_INLINE void make_tangent(const GLOBAL md_vec *position, member_vectors *v)
{
    enum { SWEEPS = 20 };
    const GLOBAL md_group_type *type = v->type;
    FOR_EACH_MEMBER (m, v)
        v->at[m] = type->inverse_mass[m] > 0 ? unfrozen(type, m, v->at[m]) : md_vec_of(0, 0, 0);
    const int sweeps = type->kind == MD_GROUP_FREE ? 0 : v->size > 2 ? SWEEPS : 1;
    NO_UNROLL
    for (int sweep = 0; sweep < sweeps; sweep++) {
        FOR_EACH_MEMBER (m, v) {
            if (type->length2[m] == 0)
                continue;
            const int a = m ? 0 : 1, b = m ? m : 2;
            const double free_a = type->inverse_mass[a] > 0, free_b = type->inverse_mass[b] > 0;
            const md_vec bond =
                md_vec_sub(vec_load(&position[v->first + b]), vec_load(&position[v->first + a]));
            const md_vec way_a = unfrozen(type, a, bond), way_b = unfrozen(type, b, bond);
            const double ease = free_a * md_vec_dot(way_a, way_a) + free_b * md_vec_dot(way_b, way_b),
                         pull = ease > 0
                                    ? md_vec_dot(bond, md_vec_sub(v->at[b], v->at[a])) * double_inverse(ease)
                                    : 0;
            v->at[a] = md_vec_step(v->at[a], pull * free_a, way_a);
            v->at[b] = md_vec_step(v->at[b], -pull * free_b, way_b);
        }
    }
}

/* The wanted move or the force, before the constraints have had their share. Appraising also notes the move
 * that led here. */
MD_INLINE md_vec raw_vector(const md_atom_view *atoms, const md_descent_view *descent, bool tries, int atom)
{
    if (!tries) {
        const md_vec position = vec_load(&atoms->position[atom]);
        remember(remembered(atoms, descent, 2 * descent->newest, atom),
                 md_vec_sub(position, vec_load(&descent->base[atom])));
        vec_store(&descent->trial[atom], position);
        const md_vec force = force_read(atoms, atoms->slot[atom], atoms->control->wide_used);
        if (descent->trial_raw_force)
            vec_store(&descent->trial_raw_force[atom], force);
        return md_vec_dot(force, force) < INFINITY ? force : md_vec_of(0, 0, 0);
    }
    md_vec move = md_vec_scale(descent->force_weight, vec_load(&descent->force[atom]));
    real3 past[2 * MD_DESCENT_PAIRS]; /* all loads come first, so that they wait together */
    UNROLL
    for (int row = 0; row < 2 * MD_DESCENT_PAIRS; row++)
        past[row] = vec_narrow(recall(remembered(atoms, descent, row, atom)));
    UNROLL
    for (int row = 0; row < 2 * MD_DESCENT_PAIRS; row++)
        if (descent->weight[row] != 0)
            move = md_vec_step(move, descent->weight[row], md_vec_of(past[row].x, past[row].y, past[row].z));
    if (descent->jitter > 0)
        move = md_vec_step(move, descent->jitter, normal_vector(descent->key, 0, atom));
    return move;
}

/* A group that is thrown out of a clash moves mostly as a whole. Left behind, a hydrogen without
 * Lennard-Jones terms could fall onto an opposite charge. */
MD_INLINE void keep_together(const md_descent_view *descent, member_vectors *v)
{
    md_vec sum = md_vec_of(0, 0, 0);
    FOR_EACH_MEMBER (m, v)
        sum = md_vec_add(sum, v->at[m]);
    if (md_vec_dot(sum, sum) > descent->reach * descent->reach)
        FOR_EACH_MEMBER (m, v)
            v->at[m] = md_vec_step(v->at[m], 10, sum);
}

/* A group whose constraints cannot follow the move stays where it was. */
MD_INLINE void try_move(const md_atom_view *atoms, const md_descent_view *descent, const member_vectors *v)
{
    double longest2 = 0;
    FOR_EACH_MEMBER (m, v)
        longest2 = __builtin_fmax(longest2, md_vec_dot(v->at[m], v->at[m]));
    const double share =
        longest2 > descent->reach * descent->reach ? descent->reach * double_rsqrt(longest2) : 1;
    md_vec arm[MD_GROUP_ATOMS] = {{{0}}}, move[MD_GROUP_ATOMS] = {0};
    FOR_MEMBERS (m, v->size) {
        arm[m] = md_vec_sub(vec_load(&descent->base[v->first + m]), vec_load(&descent->base[v->first]));
        move[m] = md_vec_scale(share, v->at[m]);
    }
    constrain_moves(v->type, v->type->kind == MD_GROUP_WATER, arm, move);
    const bool moves = descent->reach > 0 && md_vec_dot(move[0], move[0]) + md_vec_dot(move[1], move[1]) < 4;
    FOR_MEMBERS (m, v->size) {
        const md_vec base = vec_load(&descent->base[v->first + m]);
        vec_store(&atoms->position[v->first + m], moves ? md_vec_add(base, move[m]) : base);
    }
}

MD_INLINE int32_t force_bits(md_vec force)
{
    const union {
        float value;
        int32_t bits;
    } square = {(float)md_vec_dot(force, force)};
    return square.bits;
}

MD_INLINE void note_forces(const md_atom_view *atoms, const md_descent_view *descent, const member_vectors *v,
                           tally sums)
{
    double product[MD_W_OVERLAPS + 2 * MD_DESCENT_PAIRS] = {0};
    int32_t largest = 0;
    FOR_EACH_MEMBER (m, v) {
        const int atom = v->first + m;
        const md_vec force = v->at[m];
        GLOBAL float *drop = remembered(atoms, descent, 2 * descent->newest + 1, atom);
        remember(drop, md_vec_sub(vec_load(&descent->force[atom]), force));
        vec_store(&descent->trial_force[atom], force);
        largest = md_max(largest, force_bits(force));
        product[MD_W_FORCE_SQUARED] += md_vec_dot(force, force);
        product[MD_W_DROP_SQUARED] += md_vec_dot(recall(drop), recall(drop));
        product[MD_W_CURVATURE] +=
            md_vec_dot(recall(drop), recall(remembered(atoms, descent, 2 * descent->newest, atom)));
        UNROLL
        for (int row = 0; row < 2 * MD_DESCENT_PAIRS; row++)
            product[MD_W_OVERLAPS + row] += md_vec_dot(force, recall(remembered(atoms, descent, row, atom)));
    }
    if (largest > atoms->control->largest_force)
        ATOMIC_MAX(&atoms->control->largest_force, largest);
    NO_UNROLL
    for (int word = MD_W_FORCE_SQUARED;
         word < (descent->rows ? MD_W_OVERLAPS + descent->rows : MD_W_DROP_SQUARED); word++)
        tally_add(sums, word, product[word]);
}

/* An atom's raw vector, with a move cut to the reach. */
MD_INLINE md_vec own_vector(const md_atom_view *atoms, const md_descent_view *descent, bool tries, int atom)
{
    const md_vec raw = raw_vector(atoms, descent, tries, atom);
    const double size2 = md_vec_dot(raw, raw);
    const double share = atoms->type[atom] & MD_TYPE_FIXED ? 0
                         : tries && size2 > descent->reach * descent->reach
                             ? descent->reach * double_rsqrt(size2)
                             : 1;
    return md_vec_scale(share, raw);
}

/* Takes the move, or notes the force. */
MD_INLINE void use_vector(const md_atom_view *atoms, const md_descent_view *descent, bool tries, int atom,
                          md_vec vector, bool moves, tally sums)
{
    const md_vec base = vec_load(&descent->base[atom]);
    if (tries)
        vec_store(&atoms->position[atom], moves && descent->reach > 0 ? md_vec_add(base, vector) : base);
    else
        note_forces(atoms, descent, &(member_vectors){.first = atom, .size = 1, .at = {vector}}, sums);
}

MD_INLINE md_vec unfrozen_in_network(const md_atom_view *atoms, int index, md_vec v)
{
    return unfrozen(&atoms->group_type[atoms->group[atoms->networks.first_group + index].y], 0, v);
}

/* For coupled constraints. Cutting moves to the reach first keeps their tangent part downhill. */
MD_INLINE void descend_batch(const md_atom_view *atoms, const md_descent_view *descent, bool tries,
                             const GLOBAL md_network_batch *batch, team t, tally sums)
{
    const md_network_view *networks = &atoms->networks;
    aim_links(atoms, batch, tries ? descent->base : atoms->position);
    FOR_BATCH_ATOMS (i, batch)
        vec_store(&networks->move[i],
                  unfrozen_in_network(atoms, i, own_vector(atoms, descent, tries, networks->first_atom + i)));
    int failed = -1;
    NO_UNROLL
    for (int pass = 0; pass <= tries; pass++)
        failed = solve_batch(networks, batch, t, pass == 0);
    FOR_BATCH_ATOMS (i, batch)
        use_vector(atoms, descent, tries, networks->first_atom + i,
                   tries ? vec_load(&networks->move[i])
                         : unfrozen_in_network(atoms, i, vec_load(&networks->move[i])),
                   failed < 0, sums);
}

/* Two phases. One `tries` a move from the base; the other appraises it, once its forces are known.
 */
APART void descend(const md_atom_view *atoms, const md_descent_view *descent, bool tries, team t, tally sums)
{
    GLOBAL md_control *control = atoms->control;
    if (tries && first_thread(t))
        control->largest_force = control->largest_force_atom = 0;
    if (descent->by_atom) {
        FOR_ITEMS (t, atom, atoms->count)
            use_vector(atoms, descent, tries, atom, own_vector(atoms, descent, tries, atom), true, sums);
        return;
    }
    FOR_ITEMS (t, index, atoms->groups) {
        const md_int2 record = atoms->group[index];
        member_vectors v = {.type = &atoms->group_type[record.y], .first = record.x};
        v.size = v.type->size;
        if (v.type->kind == MD_GROUP_NETWORKED)
            continue;
        FOR_EACH_MEMBER (m, &v)
            v.at[m] = raw_vector(atoms, descent, tries, v.first + m);
        if (tries && descent->clashes)
            keep_together(descent, &v);
        make_tangent(tries ? descent->base : atoms->position, &v);
        if (tries)
            try_move(atoms, descent, &v);
        else
            note_forces(atoms, descent, &v, sums);
    }
    FOR_TEAM_ITEMS (t, b, atoms->networks.batches)
        descend_batch(atoms, descent, tries, &atoms->networks.batch[b], t, sums);
}

/* Phase. */
APART void locate_force(const md_atom_view *atoms, const md_descent_view *descent, team t)
{
    FOR_ITEMS (t, atom, atoms->count)
        if (force_bits(vec_load(&descent->force[atom])) >= descent->sought_force)
            ATOMIC_MAX(&atoms->control->largest_force_atom, atom);
}

#endif
