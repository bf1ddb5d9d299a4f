/* integrate_kernel.h: moves each group, one to a thread. Leap-frog with constrained half-step velocities
 * gives the positions of velocity Verlet with RATTLE, for one solve a step. */
#ifndef ANYMD_INTEGRATE_INTEGRATE_KERNEL_H
#define ANYMD_INTEGRATE_INTEGRATE_KERNEL_H

#include "constraint/constraint_kernel.h"
#include "integrate/view.h"
#include "offload/random.h"

#define LONGEST_MOVE 5.0 /* A in a step; more means that the system has blown up */

typedef struct {
    const GLOBAL md_group_type *type;
    int first, size;
    bool water;
    md_vec lead, arm[MD_GROUP_ATOMS]; /* the first member's position, and each member's from it */
} group;

/* A constant `water` fixes the size. */
MD_INLINE group load_group(const md_atom_view *atoms, md_int2 record, bool water)
{
    group g = {.type = &atoms->group_type[record.y], .first = record.x, .water = water};
    g.size = water ? 3 : g.type->size;
    g.lead = vec_load(&atoms->position[g.first]);
    FOR_MEMBERS (m, g.size)
        g.arm[m] = md_vec_sub(vec_load(&atoms->position[g.first + m]), g.lead);
    return g;
}

MD_INLINE bool is_water(const md_atom_view *atoms, md_int2 record)
{
    return atoms->group_type[record.y].kind == MD_GROUP_WATER;
}

/* The velocity after `steps` steps' worth of force. A fixed atom's stays zero whatever acts on it. */
MD_INLINE md_vec kicked(const md_motion_view *motion, const group *g, int m, md_vec velocity, md_vec force,
                        double steps)
{
    const double inverse_mass = g->type->inverse_mass[m];
    return inverse_mass > 0 ? md_vec_step(velocity, steps * motion->kick * inverse_mass, force) : velocity;
}

MD_INLINE bool is_sane(md_vec move)
{
    return md_vec_dot(move, move) < LONGEST_MOVE * LONGEST_MOVE;
}

/* Friction and noise act half way through the drift, as in BAOAB. Half of the change of velocity thus enters
 * the move, and the velocity follows from the constrained move. Leaves the first move's velocity stored. */
MD_INLINE void add_langevin(const md_atom_view *atoms, const md_motion_view *motion, const group *g,
                            md_vec move[], int64_t step)
{
    FOR_MEMBERS (m, g->size) {
        const int bath = 2 * g->type->coupling_class[m] + (g->type->hydrogens >> m & 1);
        const double inverse_mass = g->type->inverse_mass[m];
        const md_vec velocity = md_vec_scale(motion->inverse_timestep, move[m]);
        vec_store(&atoms->velocity[g->first + m], velocity);
        if (inverse_mass > 0 && motion->damping[bath] > 0) {
            const double noise = motion->noise[bath] * inverse_mass * double_rsqrt(inverse_mass);
            const md_vec change = md_vec_step(md_vec_scale(-motion->damping[bath], velocity), noise,
                                              normal_vector(motion->key, step, g->first + m));
            move[m] = md_vec_step(move[m], 0.5 * motion->timestep, change);
        }
    }
}

/* Latency decides this phase, so loads are grouped and none waits behind a branch: absent members repeat the
 * last. */
MD_INLINE bool advance_group(const md_atom_view *atoms, const md_motion_view *motion, md_int2 record,
                             bool water, int64_t step, bool wide_used)
{
    const int most = water ? 3 : MD_GROUP_ATOMS;
    group g = {.type = &atoms->group_type[record.y], .first = record.x, .water = water};
    g.size = water ? 3 : g.type->size;
    int slot[MD_GROUP_ATOMS];
    narrow_force force[MD_GROUP_ATOMS];
    md_vec move[MD_GROUP_ATOMS];
    FOR_MEMBERS (m, most)
        slot[m] = atoms->slot[g.first + md_min(m, g.size - 1)];
    FOR_MEMBERS (m, most) {
        move[m] = vec_load(&atoms->velocity[g.first + md_min(m, g.size - 1)]);
        g.arm[m] = vec_load(&atoms->position[g.first + md_min(m, g.size - 1)]);
    }
    FOR_MEMBERS (m, most)
        force[m] = force_load(atoms, slot[m]);
    g.lead = g.arm[0];
    bool suspect = false;
    FOR_MEMBERS (m, most) {
        const double kick = motion->kick * g.type->inverse_mass[m];
        suspect |= (kick > 0) & force_is_suspect(force[m]);
        g.arm[m] = md_vec_sub(g.arm[m], g.lead);
        move[m] = md_vec_scale(motion->timestep, md_vec_step(move[m], kick, force_value(force[m])));
    }
    if (RARELY(wide_used)) {
        FOR_MEMBERS (m, g.size) {
            move[m] = md_vec_step(move[m], motion->timestep * motion->kick * g.type->inverse_mass[m],
                                  wide_force_value(atoms, slot[m]));
            force_clear(atoms, slot[m], true);
        }
    }
    const md_image image = atoms->image[g.first];
    FOR_MEMBERS (m, g.size) {
        force_clear(atoms, slot[m], false);
        prefetch(REAL4S(atoms->anchor) + g.first + m);
    }
    prefetch(REALS(atoms->charge) + g.first);
    NO_UNROLL
    for (int pass = 0; pass <= motion->langevin; pass++) {
        if (pass)
            add_langevin(atoms, motion, &g, move, step);
        constrain_moves(g.type, water, g.arm, move);
    }
    /* All loads come before the first store, which the compiler could not move them past. */
    real4 anchor[MD_GROUP_ATOMS];
    real charge[MD_GROUP_ATOMS];
    FOR_MEMBERS (m, most) {
        anchor[m] = REAL4S(atoms->anchor)[g.first + md_min(m, g.size - 1)];
        charge[m] = REALS(atoms->charge)[g.first + md_min(m, g.size - 1)];
    }
    const md_vec center = image_center(atoms, image);
    bool moved = false;
    FOR_MEMBERS (m, g.size) {
        const int atom = g.first + m;
        suspect |= !is_sane(move[m]);
        if (!water && g.type->inverse_mass[m] == 0)
            continue;
        const md_vec position = md_vec_add(g.lead, md_vec_add(g.arm[m], move[m]));
        md_vec velocity = md_vec_scale(motion->inverse_timestep, move[m]);
        if (motion->langevin)
            velocity = md_vec_sub(md_vec_scale(2, velocity), vec_load(&atoms->velocity[atom]));
        vec_store(&atoms->position[atom], position);
        vec_store(&atoms->velocity[atom], velocity);
        moved |= publish_position(atoms, slot[m], anchor[m], charge[m], md_vec_sub(position, center));
    }
    if (RARELY(suspect))
        report_blow_up(atoms, g.first);
    return moved;
}

/* Phase: one step, which uses up the forces. */
MD_INLINE void advance_groups(const md_atom_view *atoms, const md_motion_view *motion, team t, int64_t step)
{
    const bool wide_used = atoms->control->wide_used;
    vint moved = {0};
    /* Waters begin at a whole wave, so that no wave takes both paths. */
    const int others = md_round_up(atoms->first_water, WAVE_THREADS),
              waters = atoms->groups - atoms->first_water;
    FOR_ITEMS (t, item, others + waters) {
        if (item >= others) {
            const md_int2 record = {atoms->count - 3 * (others + waters - item),
                                    atoms->group[atoms->first_water + item - others].y};
            LANE(moved, 0) |= advance_group(atoms, motion, record, true, step, wide_used);
        } else if (item < atoms->first_water) {
            LANE(moved, 0) |= advance_group(atoms, motion, atoms->group[item], false, step, wide_used);
        }
    }
    if (wave_any(moved) && thread_in_wave() == 0)
        flag_raise(&atoms->control->barrier, MD_FLAG_MOVED);
}

/* Phase: imposes the constraints on positions that may not obey them. */
MD_INLINE void constrain_positions(const md_atom_view *atoms, team t)
{
    FOR_ITEMS (t, index, atoms->groups) {
        const md_int2 record = atoms->group[index];
        const group g = load_group(atoms, record, false);
        md_vec move[MD_GROUP_ATOMS] = {{{0}}};
        constrain_moves(g.type, is_water(atoms, record), g.arm, move);
        FOR_MEMBERS (m, g.size) {
            if (!is_sane(move[m]))
                report_blow_up(atoms, g.first + m);
            else
                vec_store(&atoms->position[g.first + m],
                          md_vec_add(vec_load(&atoms->position[g.first + m]), move[m]));
        }
    }
}

/* Phase: turns on-step velocities into those of half a step before. */
MD_INLINE void stagger_velocities(const md_atom_view *atoms, const md_motion_view *motion, team t)
{
    const bool wide_used = atoms->control->wide_used;
    FOR_ITEMS (t, index, atoms->groups) {
        const md_int2 record = atoms->group[index];
        const group g = load_group(atoms, record, false);
        md_vec move[MD_GROUP_ATOMS] = {{{0}}};
        FOR_MEMBERS (m, g.size) {
            const md_vec force = force_read(atoms, atoms->slot[g.first + m], wide_used);
            move[m] =
                md_vec_scale(-motion->timestep,
                             kicked(motion, &g, m, vec_load(&atoms->velocity[g.first + m]), force, -0.5));
        }
        constrain_moves(g.type, is_water(atoms, record), g.arm, move);
        FOR_MEMBERS (m, g.size)
            vec_store(&atoms->velocity[g.first + m], md_vec_scale(-motion->inverse_timestep, move[m]));
    }
}

#endif
