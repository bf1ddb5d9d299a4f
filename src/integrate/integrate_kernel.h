/* integrate_kernel.h: moves each group, one to a thread. Leap-frog with constrained half-step velocities
 * gives the positions of velocity Verlet with RATTLE, for one solve a step. */
#ifndef ANYMD_INTEGRATE_INTEGRATE_KERNEL_H
#define ANYMD_INTEGRATE_INTEGRATE_KERNEL_H

#include "constraint/constraint_kernel.h"
#include "integrate/view.h"
#include "model/units.h"
#include "offload/random.h"

#define LONGEST_MOVE 5.0 /* A in a step; more means that the system has blown up */

typedef struct {
    const GLOBAL md_group_type *type;
    int first, size;
    bool water;
    md_vec lead, arm[MD_GROUP_ATOMS]; /* the first member's position, and each member's from it */
} group;

/* Absent members repeat the last, so that no load waits behind a branch. */
MD_INLINE void load_members(const GLOBAL md_vec *from, int first, int size, md_vec value[MD_GROUP_ATOMS])
{
    FOR_MEMBERS (m, MD_ON_GPU ? MD_GROUP_ATOMS : size)
        value[m] = vec_load(&from[first + md_min(m, size - 1)]);
}

/* A constant `water` fixes the size. */
MD_INLINE group load_group(const md_atom_view *atoms, md_int2 record, bool water)
{
    group g = {.type = &atoms->group_type[record.y], .first = record.x, .water = water};
    g.size = water ? 3 : g.type->size;
    load_members(atoms->position, g.first, g.size, g.arm);
    g.lead = g.arm[0];
    FOR_MEMBERS (m, MD_ON_GPU ? MD_GROUP_ATOMS : g.size)
        g.arm[m] = md_vec_sub(g.arm[m], g.lead);
    return g;
}

/* Waters fill waves of their own. */
MD_INLINE int group_waves(const md_atom_view *atoms)
{
    return md_divide_up(atoms->first_water, WAVE_THREADS) +
           md_divide_up(atoms->groups - atoms->first_water, WAVE_THREADS);
}

/* The thread's group, or -1. */
MD_INLINE int group_in_wave(const md_atom_view *atoms, int wave)
{
    const int others = md_round_up(atoms->first_water, WAVE_THREADS),
              item = wave * WAVE_THREADS + thread_in_wave(),
              index = item < others ? item : item - others + atoms->first_water;
    return index < (item < others ? atoms->first_water : atoms->groups) ? index : -1;
}

/* Without networks, a GPU's team gets the groups that advance_groups gives it, so no team has to wait for
 * another between such a phase and the step. */
#define FOR_GROUPS(t, index, atoms)                                                                          \
    FOR_WAVE_ITEMS (t, wave_, group_waves(atoms))                                                            \
        for (int index = group_in_wave(atoms, wave_); index >= 0; index = -1)

MD_INLINE bool is_water(const md_atom_view *atoms, md_int2 record)
{
    return atoms->group_type[record.y].kind == MD_GROUP_WATER;
}

/* The velocity after `steps` steps' worth of force. A fixed atom's stays zero whatever acts on it. */
MD_INLINE md_vec kicked(const md_motion_view *motion, const group *g, int m, md_vec velocity, md_vec force,
                        double steps)
{
    const double inverse_mass = g->type->inverse_mass[m];
    return inverse_mass > 0
               ? unfrozen(g->type, m, md_vec_step(velocity, steps * motion->kick * inverse_mass, force))
               : velocity;
}

MD_INLINE bool is_sane(md_vec move)
{
    return md_vec_dot(move, move) < LONGEST_MOVE * LONGEST_MOVE;
}

/* Adds friction and noise to a move. They act half way through the drift (BAOAB), so that half of the change
 * of velocity enters the move. Or they act with the kick, and the friction on the mean of the velocities
 * before and after it. Either way the new velocity follows from the constrained move; see velocity_after. */
APART void add_langevin(const md_motion_view *motion, const group *g, md_vec move[], const real3 felt[],
                        int64_t step)
{
    const int first = FULL_KERNEL && RARELY(motion->whole_number) ? motion->whole_number[g->first] : g->first;
    FOR_MEMBERS (m, g->size) {
        const int bath = 2 * g->type->coupling_class[m] + (g->type->hydrogens >> m & 1);
        const double inverse_mass = g->type->inverse_mass[m];
        const md_vec velocity =
            md_vec_scale(motion->inverse_timestep, md_vec_of(felt[m].x, felt[m].y, felt[m].z));
        if (inverse_mass > 0 && motion->damping[bath] > 0) {
            const double noise = motion->noise[bath] * inverse_mass * double_rsqrt(inverse_mass);
            const md_vec change = md_vec_step(md_vec_scale(-motion->damping[bath], velocity), noise,
                                              normal_vector(motion->key, step, first + m));
            move[m] = md_vec_step(move[m], motion->disturbed_time, change);
        }
    }
}

/* The move that friction acts on, from the undisturbed one and that of the kick alone. */
MD_INLINE real3 felt_move(const md_motion_view *motion, md_vec move, real3 kick)
{
    return real3_step(vec_narrow(move), motion->with_kick ? (real)-0.5 : 0, kick);
}

/* In the middle of the move, friction and noise have changed it by half as much as the velocity. */
MD_INLINE md_vec velocity_after(const md_motion_view *motion, md_vec move, real3 felt)
{
    const md_vec change = md_vec_sub(move, md_vec_of(felt.x, felt.y, felt.z));
    return md_vec_scale(motion->inverse_timestep, md_vec_step(move, motion->second_half, change));
}

MD_INLINE bool is_too_fast(const md_motion_view *motion, md_vec move)
{
    return (__builtin_fabs(move.x) > motion->longest_move) | (__builtin_fabs(move.y) > motion->longest_move) |
           (__builtin_fabs(move.z) > motion->longest_move);
}

MD_INLINE md_vec slowed(const md_motion_view *motion, md_vec move)
{
    UNROLL
    for (int d = 0; d < 3; d++)
        move.at[d] = move.at[d] > motion->longest_move    ? motion->longest_move
                     : move.at[d] < -motion->longest_move ? -motion->longest_move
                                                          : move.at[d];
    return move;
}

/* Of one atom on the step, before its new velocity is stored. */
MD_INLINE double step_kinetic(const md_atom_view *atoms, const group *g, int m, md_vec after)
{
    const md_vec sum = md_vec_add(after, vec_load(&atoms->velocity[g->first + m]));
    return g->type->mass[m] * md_vec_dot(sum, sum) * (MD_STEPS_KINETIC_SCALE / (8 * MD_ACCELERATION));
}

/* Stores each member's vector. A GPU's cache takes part of a sector three times as slowly as a whole one, so
 * the wave, whose groups are consecutive, first lines its vectors up in team memory. */
MD_INLINE void store_members(GLOBAL md_vec *to, team t, int first, int size, int most, const md_vec value[])
{
#if MD_ON_GPU
    enum { WINDOW = 3 * LANES };
    _Static_assert(WINDOW * sizeof(md_vec) <= WAVE_BYTES, "a wave's share of team memory");
    SHARED double *staged = wave_memory(t);
    const int end = wave_read(first + size, LANES - 1);
    NO_UNROLL
    for (int base = wave_read(first, 0); base < end; base += WINDOW) {
        FOR_MEMBERS (m, most) {
            const unsigned place = first + m - base;
            if (m < size && place < WINDOW)
                staged[3 * place] = value[m].x, staged[3 * place + 1] = value[m].y,
                           staged[3 * place + 2] = value[m].z;
        }
        wave_barrier();
        UNROLL
        for (int word = 0; word < 3 * WINDOW; word += LANES)
            if (word + thread_in_wave() < 3 * (end - base))
                ((GLOBAL double *)(to + base))[word + thread_in_wave()] = staged[word + thread_in_wave()];
        wave_barrier();
    }
#else
    (void)t, (void)most;
    FOR_MEMBERS (m, size)
        to[first + m] = value[m];
#endif
}

/* A group in the course of a step. */
typedef struct {
    group g;
    bool suspect;
    md_image image;
    int slot[MD_GROUP_ATOMS];
    md_vec move[MD_GROUP_ATOMS];
    real3 felt[MD_GROUP_ATOMS]; /* by friction, if there is any; until then, the part of the move from the
                                   kick */
} stepping;

MD_INLINE void limit_speeds(const md_atom_view *atoms, const md_motion_view *motion, stepping *s, int most,
                            int own)
{
    FOR_MEMBERS (m, most)
        if (RARELY(m < own && is_too_fast(motion, s->move[m]))) {
            s->move[m] = slowed(motion, s->move[m]);
            DEVICE_ADD(&atoms->control->speeds_limited, 1);
        }
}

/* Latency decides this phase, so loads are grouped and none waits behind a branch: absent members repeat the
 * last. A thread that is not `active` repeats the last group, and stores nothing. */
MD_INLINE void begin_step(const md_atom_view *atoms, const md_motion_view *motion, stepping *s,
                          md_int2 record, bool water, bool active, bool wide_used)
{
    const int most = water ? 3 : MD_GROUP_ATOMS;
    group *g = &s->g;
    g->type = &atoms->group_type[record.y], g->first = record.x, g->water = water;
    g->size = water ? 3 : g->type->size;
    const int own = active ? g->size : 0;
    narrow_force force[MD_GROUP_ATOMS] = {0};
    FOR_MEMBERS (m, most)
        s->slot[m] = atoms->slot[g->first + md_min(m, g->size - 1)];
    FOR_MEMBERS (m, most) {
        s->move[m] = vec_load(&atoms->velocity[g->first + md_min(m, g->size - 1)]);
        g->arm[m] = vec_load(&atoms->position[g->first + md_min(m, g->size - 1)]);
    }
    s->image = atoms->image[g->first];
    FOR_MEMBERS (m, most)
        if (m < own)
            force[m] = force_take(atoms, s->slot[m]);
    prefetch(REAL4S(atoms->anchor) + g->first);
    prefetch(REALS(atoms->charge) + g->first);
    g->lead = g->arm[0];
    s->suspect = false;
    FOR_MEMBERS (m, most) {
        const double kick = motion->kick * g->type->inverse_mass[m];
        s->suspect |= (kick > 0) & force_is_suspect(force[m]);
        g->arm[m] = md_vec_sub(g->arm[m], g->lead);
        s->move[m] = md_vec_scale(motion->timestep, md_vec_step(s->move[m], kick, force_value(force[m])));
        s->felt[m] = vec_narrow(md_vec_scale(motion->timestep * kick, force_value(force[m])));
    }
    if (RARELY(wide_used)) {
        FOR_MEMBERS (m, own) {
            s->move[m] = md_vec_step(s->move[m], motion->timestep * motion->kick * g->type->inverse_mass[m],
                                     wide_force_value(atoms, s->slot[m]));
            force_clear(atoms, s->slot[m], true);
        }
    }
}

MD_INLINE void disturb_step(const md_motion_view *motion, stepping *s, bool water, int64_t step)
{
    FOR_MEMBERS (m, water ? 3 : MD_GROUP_ATOMS)
        s->felt[m] = felt_move(motion, s->move[m], s->felt[m]);
    add_langevin(motion, &s->g, s->move, s->felt, step);
}

/* True if a member has outrun its leash. */
MD_INLINE bool finish_step(const md_atom_view *atoms, const md_motion_view *motion, team t, const stepping *s,
                           bool water, bool active, tally sums)
{
    const group *g = &s->g;
    const int most = water ? 3 : MD_GROUP_ATOMS, size = water ? 3 : g->size, own = active ? size : 0;
    bool suspect = s->suspect;
    md_vec result[MD_GROUP_ATOMS];
    FOR_MEMBERS (m, most) {
        suspect |= m < own && !is_sane(s->move[m]);
        result[m] = velocity_after(motion, s->move[m], s->felt[m]);
    }
    if (FULL_KERNEL && RARELY(motion->sums_kinetic)) {
        double kinetic = 0;
        FOR_MEMBERS (m, own)
            kinetic += step_kinetic(atoms, g, m, result[m]);
        tally_add(sums, MD_W_STEPS_KINETIC, kinetic);
    }
    const int first = active ? g->first : g->first + size;
    store_members(atoms->velocity, t, first, own, most, result);

    real4 anchor[MD_GROUP_ATOMS];
    real charge[MD_GROUP_ATOMS];
    FOR_MEMBERS (m, most) {
        const int atom = g->first + md_min(m, size - 1);
        result[m] = md_vec_add(vec_load(&atoms->position[atom]), s->move[m]);
        anchor[m] = REAL4S(atoms->anchor)[atom], charge[m] = REALS(atoms->charge)[atom];
    }
    const md_vec center = image_center(atoms, s->image);
    bool moved = false;
    FOR_MEMBERS (m, most)
        if (m < own && (water || g->type->kind != MD_GROUP_SITE))
            moved |= publish_position(atoms, s->slot[m], anchor[m], charge[m], md_vec_sub(result[m], center));
    store_members(atoms->position, t, first, own, most, result);
    if (RARELY(suspect))
        report_blow_up(atoms, g->first);
    return moved;
}

MD_INLINE void hold_frozen_axes(stepping *s, bool water)
{
    FOR_MEMBERS (m, FULL_KERNEL && !water && RARELY(s->g.type->frozen_axes) ? s->g.size : 0)
        s->move[m] = unfrozen(s->g.type, m, s->move[m]);
}

MD_INLINE bool advance_group(const md_atom_view *atoms, const md_motion_view *motion, team t, md_int2 record,
                             bool water, bool active, int64_t step, bool wide_used, bool limits_speed,
                             tally sums)
{
    stepping s;
    begin_step(atoms, motion, &s, record, water, active, wide_used);
    if (limits_speed)
        limit_speeds(atoms, motion, &s, water ? 3 : MD_GROUP_ATOMS, active ? s.g.size : 0);
    NO_UNROLL
    for (int pass = 0; pass <= motion->langevin; pass++) {
        if (pass)
            disturb_step(motion, &s, water, step);
        hold_frozen_axes(&s, water);
        constrain_moves(s.g.type, water, s.g.arm, s.move);
        hold_frozen_axes(&s, water);
    }
    return finish_step(atoms, motion, t, &s, water, active, sums);
}

MD_INLINE md_int2 water_record(const md_atom_view *atoms, int water)
{
    return (md_int2){atoms->count - 3 * (atoms->groups - atoms->first_water - water),
                     atoms->group[atoms->first_water + water].y};
}

/* For a CPU. Slots lie scattered in this table of fours, and were last used by other threads. */
MD_INLINE void claim_slots(const md_atom_view *atoms, const GLOBAL void *table, int first, int count)
{
    for (int atom = first; CPU_TUNED && atom < md_min(first + count, atoms->count); atom++)
        prefetch_to_write((const GLOBAL real4 *)table + atoms->slot[atom]);
}

#if CPU_TUNED
enum { WATER_BATCH = 16 };

/* Waters of one type, side by side, so that the compiler settles a vector of them at once. */
APART void settle_batch(const md_group_type *shared, stepping s[WATER_BATCH], int count)
{
    const md_group_type type = *shared;
    double arms[3][3][WATER_BATCH], moves[3][3][WATER_BATCH];
    for (int k = 0; k < WATER_BATCH; k++)
        FOR_MEMBERS (m, 3)
            for (int d = 0; d < 3; d++) {
                const stepping *from = &s[md_min(k, count - 1)];
                arms[m][d][k] = from->g.arm[m].at[d], moves[m][d][k] = from->move[m].at[d];
            }
    for (int k = 0; k < WATER_BATCH; k++) {
        md_vec arm[MD_GROUP_ATOMS], move[MD_GROUP_ATOMS];
        FOR_MEMBERS (m, 3) {
            arm[m] = md_vec_of(arms[m][0][k], arms[m][1][k], arms[m][2][k]);
            move[m] = md_vec_of(moves[m][0][k], moves[m][1][k], moves[m][2][k]);
        }
        settle(&type, arm, move);
        FOR_MEMBERS (m, 3)
            moves[m][0][k] = move[m].x, moves[m][1][k] = move[m].y, moves[m][2][k] = move[m].z;
    }
    for (int k = 0; k < count; k++)
        FOR_MEMBERS (m, 3)
            s[k].move[m] = md_vec_of(moves[m][0][k], moves[m][1][k], moves[m][2][k]);
}

APART bool advance_waters(const md_atom_view *atoms, const md_motion_view *motion, team t, int64_t step,
                          bool wide_used, tally sums)
{
    const int waters = atoms->groups - atoms->first_water, end = share_start(waters, t.index + 1, t.count);
    bool moved = false;
    for (int first = share_start(waters, t.index, t.count), count; first < end; first += count) {
        stepping s[WATER_BATCH];
        const int type = water_record(atoms, first).y;
        for (count = 0; count < md_min(WATER_BATCH, end - first); count++) {
            const md_int2 record = water_record(atoms, first + count);
            if (record.y != type)
                break;
            claim_slots(atoms, atoms->force, record.x + 3 * WATER_BATCH, 3);
            begin_step(atoms, motion, &s[count], record, true, true, wide_used);
            if (motion->limits_speed)
                limit_speeds(atoms, motion, &s[count], 3, 3);
        }
        for (int pass = 0; pass <= motion->langevin; pass++) {
            for (int k = 0; pass && k < count; k++)
                disturb_step(motion, &s[k], true, step);
            settle_batch(&atoms->group_type[type], s, count);
        }
        for (int k = 0; k < count; k++) {
            claim_slots(atoms, atoms->slot_xq, s[k].g.first + 3 * WATER_BATCH, 3);
            moved |= finish_step(atoms, motion, t, &s[k], true, true, sums);
        }
    }
    return moved;
}
#endif

/* True if some force is in the wide accumulators. */
MD_INLINE bool begin_advance(const md_atom_view *atoms, team t)
{
    const bool wide_used = atoms->control->wide_used;
    /* A force without a direction was left out, and would throw no atom far enough to be noticed. */
    if (RARELY(wide_used) && first_thread(t) && atoms->control->capped)
        flag_raise(&atoms->control->barrier, MD_FLAG_BLOWN_UP);
    return wide_used;
}

MD_INLINE void end_advance(const md_atom_view *atoms, bool moved)
{
    if (wave_any(vint_all(moved)) && thread_in_wave() == 0)
        flag_raise(&atoms->control->barrier, MD_FLAG_MOVED);
}

/* Phase: one step, which uses up the forces. Waters fill waves of their own. */
APART void advance_groups(const md_atom_view *atoms, const md_motion_view *motion, team t, int64_t step,
                          bool limits_speed, tally sums)
{
    const bool wide_used = begin_advance(atoms, t);
    const int others = atoms->networks.first_group,
              waters = CPU_TUNED ? 0 : atoms->groups - atoms->first_water;
    const int other_waves = md_divide_up(others, WAVE_THREADS);
    bool moved = false;
#if CPU_TUNED
    moved = advance_waters(atoms, motion, t, step, wide_used, sums);
#endif
    FOR_WAVE_ITEMS (t, wave, other_waves + md_divide_up(waters, WAVE_THREADS)) {
        if (wave >= other_waves) {
            const int item = (wave - other_waves) * WAVE_THREADS + thread_in_wave();
            moved |= advance_group(atoms, motion, t, water_record(atoms, md_min(item, waters - 1)), true,
                                   item < waters, step, wide_used, limits_speed, sums);
        } else {
            const int item = wave * WAVE_THREADS + thread_in_wave();
            const md_int2 record = atoms->group[md_min(item, others - 1)];
            if (CPU_TUNED) {
                const int later = md_min(record.x + 16, atoms->count - 1),
                          size = atoms->group_type[record.y].size;
                claim_slots(atoms, atoms->force, later, size);
                claim_slots(atoms, atoms->slot_xq, later, size);
                prefetch_to_write(&atoms->position[later]); /* the bonded terms shared it */
            }
            moved |= advance_group(atoms, motion, t, record, false, item < others, step, wide_used,
                                   limits_speed, sums);
        }
    }
    end_advance(atoms, moved);
}

/* Two phases that prepare a start. One imposes the constraints on positions that may not obey them. The
 * other, with `stagger`, turns on-step velocities into those of half a step before. */
MD_INLINE void constrain_groups(const md_atom_view *atoms, const md_motion_view *motion, team t, bool stagger)
{
    const bool wide_used = stagger && atoms->control->wide_used;
    FOR_ITEMS (t, index, atoms->groups) {
        const md_int2 record = atoms->group[index];
        const group g = load_group(atoms, record, false);
        if (g.type->kind == MD_GROUP_NETWORKED)
            continue;
        md_vec move[MD_GROUP_ATOMS] = {{{0}}};
        FOR_MEMBERS (m, stagger ? g.size : 0) {
            const md_vec force = force_read(atoms, atoms->slot[g.first + m], wide_used);
            move[m] =
                md_vec_scale(-motion->timestep,
                             kicked(motion, &g, m, vec_load(&atoms->velocity[g.first + m]), force, -0.5));
        }
        constrain_moves(g.type, is_water(atoms, record), g.arm, move);
        FOR_MEMBERS (m, g.size) {
            const int atom = g.first + m;
            if (stagger)
                vec_store(&atoms->velocity[atom],
                          md_vec_scale(-motion->inverse_timestep, unfrozen(g.type, m, move[m])));
            else if (is_sane(move[m]))
                vec_store(&atoms->position[atom], md_vec_add(vec_load(&atoms->position[atom]), move[m]));
            else
                report_blow_up(atoms, atom);
        }
    }
}

APART void constrain_positions(const md_atom_view *atoms, team t)
{
    constrain_groups(atoms, NULL, t, false);
}

APART void stagger_velocities(const md_atom_view *atoms, const md_motion_view *motion, team t)
{
    constrain_groups(atoms, motion, t, true);
}

#endif
