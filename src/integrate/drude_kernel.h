/* drude_kernel.h: the step of a system with Drude particles, one group to a thread. A particle is the last
 * member of its group, and its parent the first. */
#ifndef ANYMD_INTEGRATE_DRUDE_KERNEL_H
#define ANYMD_INTEGRATE_DRUDE_KERNEL_H

#include "integrate/integrate_kernel.h"

/* The particle's vector less its parent's. Indexing by a variable would move the array out of registers. */
MD_INLINE md_vec within_pair(const md_vec value[], int particle)
{
    md_vec own = value[0];
    FOR_MEMBERS (m, MD_GROUP_ATOMS)
        own = md_vec_of(m == particle ? value[m].x : own.x, m == particle ? value[m].y : own.y,
                        m == particle ? value[m].z : own.z);
    return md_vec_sub(own, value[0]);
}

/* What a member takes of a change within the pair that leaves the centre of mass alone. */
MD_INLINE double share_of_pair(const GLOBAL md_group_type *type, int m)
{
    const double both = type->inverse_mass[0] + type->inverse_mass[type->drude];
    return (m == 0 ? -1 : m == type->drude) * type->inverse_mass[m] * double_inverse(both);
}

/* Friction and noise on each atom are right for the pair's centre of mass. What they do within the pair is
 * then replaced by the cold bath's. */
MD_INLINE void disturb_polar_step(const md_atom_view *atoms, const md_motion_view *motion, stepping *s,
                                  bool polar, int64_t step)
{
    const GLOBAL md_group_type *type = s->g.type;
    const md_vec undisturbed = within_pair(s->move, type->drude);
    disturb_step(motion, s, false, step);
    if (!polar)
        return;
    md_vec felt[MD_GROUP_ATOMS];
    FOR_MEMBERS (m, MD_GROUP_ATOMS)
        felt[m] = md_vec_of(s->felt[m].x, s->felt[m].y, s->felt[m].z);
    const double per_mass = type->inverse_mass[0] + type->inverse_mass[type->drude];
    const md_vec change = md_vec_step(
        md_vec_scale(-motion->drude_damping * motion->inverse_timestep, within_pair(felt, type->drude)),
        motion->drude_noise * per_mass * double_rsqrt(per_mass),
        normal_vector(motion->key, step, atoms->count + s->g.first));
    const md_vec wanted = md_vec_step(undisturbed, motion->disturbed_time, change),
                 correction = md_vec_sub(wanted, within_pair(s->move, type->drude));
    FOR_MEMBERS (m, MD_GROUP_ATOMS)
        s->move[m] = md_vec_step(s->move[m], share_of_pair(type, m), correction);
}

/* See md_drude_motion. The step takes both the velocity and the position from the move, so the stored
 * position makes up their difference. */
MD_INLINE void rebound(const md_atom_view *atoms, const md_motion_view *motion, stepping *s)
{
    const GLOBAL md_group_type *type = s->g.type;
    const md_vec d = md_vec_add(within_pair(s->g.arm, type->drude), within_pair(s->move, type->drude));
    const double wall = motion->drude_wall, d2 = md_vec_dot(d, d);
    if (!RARELY(d2 > wall * wall))
        return;
    if (d2 > 4 * wall * wall)
        report_blow_up(atoms, s->g.first + type->drude);
    md_vec velocity[MD_GROUP_ATOMS];
    FOR_MEMBERS (m, MD_GROUP_ATOMS)
        velocity[m] = velocity_after(motion, s->move[m], s->felt[m]);
    const md_vec along = unit_vector(d);
    const double depth = md_vec_dot(d, along) - wall,
                 old_speed = md_vec_dot(within_pair(velocity, type->drude), along);
    const double per_mass = type->inverse_mass[type->drude], old_size = __builtin_fabs(old_speed),
                 speed = (old_speed < 0 ? 1 : -1) * motion->rebound_speed * per_mass * double_rsqrt(per_mass);
    const double time = depth < old_size * motion->longest_rebound ? depth * double_inverse(old_size)
                                                                   : motion->longest_rebound;
    const double longer = (speed - old_speed) * motion->timestep, further = time * speed - depth - longer;
    FOR_MEMBERS (m, type->size) {
        const md_vec own = md_vec_scale(share_of_pair(type, m), along);
        GLOBAL md_vec *position = &atoms->position[s->g.first + m];
        s->move[m] = md_vec_step(s->move[m], longer, own);
        s->felt[m] = real3_step(s->felt[m], (real)longer, vec_narrow(own));
        vec_store(position, md_vec_step(vec_load(position), further, own));
    }
}

/* Phase, in place of advance_groups. */
APART void advance_polar_groups(const md_atom_view *atoms, const md_motion_view *motion, team t, int64_t step,
                                tally sums)
{
    const bool wide_used = begin_advance(atoms, t);
    bool moved = false;
    FOR_WAVE_ITEMS (t, wave, md_divide_up(atoms->groups, WAVE_THREADS)) {
        const int item = wave * WAVE_THREADS + thread_in_wave();
        const bool active = item < atoms->groups;
        stepping s;
        begin_step(atoms, motion, &s, atoms->group[md_min(item, atoms->groups - 1)], false, active,
                   wide_used);
        const GLOBAL md_group_type *type = s.g.type;
        const bool polar = type->drude && type->inverse_mass[type->drude] > 0;
        if (motion->limits_speed)
            limit_speeds(atoms, motion, &s, MD_GROUP_ATOMS, active ? s.g.size : 0);
        NO_UNROLL
        for (int pass = 0; pass <= motion->langevin; pass++) {
            if (pass)
                disturb_polar_step(atoms, motion, &s, polar, step);
            constrain_moves(type, type->kind == MD_GROUP_WATER, s.g.arm, s.move);
        }
        if (active && polar && motion->drude_wall > 0)
            rebound(atoms, motion, &s);
        moved |= finish_step(atoms, motion, t, &s, false, active, sums);
    }
    end_advance(atoms, moved);
}

/* After a trial step: the kinetic energy within a group's pair. */
APART void tally_drude(const md_atom_view *atoms, const group *g, tally sums)
{
    const GLOBAL md_group_type *type = g->type;
    const md_vec within =
        md_vec_sub(vec_load(&atoms->output[g->first + type->drude]), vec_load(&atoms->output[g->first]));
    const double per_mass = type->inverse_mass[0] + type->inverse_mass[type->drude];
    if (per_mass > 0)
        tally_add(sums, MD_W_DRUDE_KINETIC,
                  md_vec_dot(within, within) * double_inverse(per_mass) * (0.5 / MD_ACCELERATION));
}

#endif
