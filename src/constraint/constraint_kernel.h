/* constraint_kernel.h: keeps one group rigid. Everything is relative to the first member's old position, in
 * double precision. */
#ifndef ANYMD_CONSTRAINT_CONSTRAINT_KERNEL_H
#define ANYMD_CONSTRAINT_CONSTRAINT_KERNEL_H

#include "atoms/kernel.h"

/* Unrolled, so that arrays over members stay in registers. */
#define FOR_MEMBERS(m, size)                                                                                 \
    UNROLL                                                                                                   \
    for (int m = 0; m < MD_GROUP_ATOMS; m++)                                                                 \
        if (m < (size))

/* What is left of a member's move, velocity or force along the axes that are not frozen. */
MD_INLINE md_vec unfrozen(const GLOBAL md_group_type *type, int m, md_vec v)
{
    return FULL_KERNEL && RARELY(type->frozen_axes) ? md_without_axes(type->frozen_axes >> 3 * m, v) : v;
}

MD_INLINE md_vec unit_vector(md_vec v)
{
    return md_vec_scale(double_rsqrt(md_vec_dot(v, v)), v);
}

/* SETTLE (Miyamoto and Kollman, 1992). A move that no rotation can follow gives not a number. */
MD_INLINE void settle(const GLOBAL md_group_type *type, const md_vec arm[], md_vec move[])
{
    const md_vec b = md_vec_sub(md_vec_add(arm[1], move[1]), move[0]),
                 c = md_vec_sub(md_vec_add(arm[2], move[2]), move[0]);
    const md_vec to_center = md_vec_scale(type->hydrogen_share, md_vec_add(b, c));
    const md_vec b1 = md_vec_sub(b, to_center), c1 = md_vec_sub(c, to_center);
    const md_vec normal = md_vec_cross(arm[1], arm[2]);
    const md_vec z = unit_vector(normal), x = unit_vector(md_vec_cross(normal, to_center)),
                 y = md_vec_cross(z, x);

    const double xb0 = md_vec_dot(x, arm[1]), yb0 = md_vec_dot(y, arm[1]), xc0 = md_vec_dot(x, arm[2]),
                 yc0 = md_vec_dot(y, arm[2]);
    const double za = -md_vec_dot(z, to_center), zb = md_vec_dot(z, b1), zc = md_vec_dot(z, c1);
    const double sin_phi = za * type->inverse_apex, cos2_phi = 1 - sin_phi * sin_phi;
    const double per_cos_phi = double_rsqrt(cos2_phi), cos_phi = cos2_phi * per_cos_phi;
    const double sin_psi = (zb - zc) * type->inverse_base_length * per_cos_phi,
                 cos2_psi = 1 - sin_psi * sin_psi;

    const double ya = type->apex * cos_phi, xb = -type->half_base * cos2_psi * double_rsqrt(cos2_psi);
    const double tilt = type->half_base * sin_psi * sin_phi, yb = -type->base * cos_phi - tilt,
                 yc = yb + 2 * tilt;
    const double alpha = xb * (xb0 - xc0) + yb0 * yb + yc0 * yc,
                 beta = xb * (yc0 - yb0) + xb0 * yb + xc0 * yc;
    const double gamma =
        xb0 * md_vec_dot(y, b1) - md_vec_dot(x, b1) * yb0 + xc0 * md_vec_dot(y, c1) - md_vec_dot(x, c1) * yc0;
    const double norm2 = alpha * alpha + beta * beta, rest2 = norm2 - gamma * gamma;
    const double per_norm2 = double_inverse(norm2), rest = rest2 * double_rsqrt(rest2);
    const double sine = (alpha * gamma - beta * rest) * per_norm2,
                 cosine = (alpha * rest + beta * gamma) * per_norm2;

    const md_vec u = md_vec_step(md_vec_scale(cosine, x), sine, y),
                 v = md_vec_step(md_vec_scale(cosine, y), -sine, x);
    const md_vec center = md_vec_add(move[0], to_center);
    move[0] = md_vec_step(md_vec_step(center, ya, v), za, z);
    move[1] = md_vec_step(md_vec_step(md_vec_step(md_vec_sub(center, arm[1]), xb, u), yb, v), zb, z);
    move[2] = md_vec_step(md_vec_step(md_vec_step(md_vec_sub(center, arm[2]), -xb, u), yc, v), zc, z);
}

#define CONSTRAINT_TOLERANCE ((real)(IS_DOUBLE ? 1e-12 : 1e-7)) /* of a squared length, in A^2 */

/* One constraint while SHAKE works on it; all zero if absent. Only the corrections are in the working
 * precision. */
typedef struct {
    real3 old, now;
    real miss; /* the squared length wanted, less that of `now` */
} spoke;

typedef struct {
    spoke spokes[MD_GROUP_ATOMS]; /* element 0 joins members 1 and 2 */
    real3 shift[MD_GROUP_ATOMS];
    real w[MD_GROUP_ATOMS];
    unsigned present;
} star;

#define FOR_SPOKES(m, first, size)                                                                           \
    FOR_MEMBERS (m, size)                                                                                    \
        if (m >= (first))

MD_INLINE spoke shifted_spoke(const star *s, int m)
{
    const spoke *at = &s->spokes[m];
    const real3 change = real3_sub(s->shift[m ? m : 2], s->shift[m ? 0 : 1]),
                now = real3_add(at->now, change);
    return (spoke){at->old, now, at->miss - real3_dot(change, real3_add(at->now, now))};
}

/* A Newton step for all constraints to member 0 at once. It leaves each too long by the square of its change,
 * so it can tell whether they now hold. */
MD_INLINE bool pull_spokes(star *s, int size)
{
    real slope[MD_GROUP_ATOMS][MD_GROUP_ATOMS], pull[MD_GROUP_ATOMS];
    FOR_SPOKES(k, 1, size)
    {
        const spoke own = shifted_spoke(s, k);
        const bool present = s->present >> k & 1;
        pull[k] = present ? own.miss / 2 : 0;
        FOR_SPOKES(l, 1, size)
        slope[k][l] =
            present ? (l == k ? s->w[0] + s->w[k] : s->w[0]) * real3_dot(own.now, s->spokes[l].old) : l == k;
    }
    FOR_SPOKES(k, 1, size)
    {
        const real per_pivot = real_inverse(slope[k][k]);
        pull[k] *= per_pivot;
        FOR_SPOKES(l, k + 1, size)
        slope[k][l] *= per_pivot;
        FOR_SPOKES(row, 1, size)
        if (row != k) {
            pull[row] -= slope[row][k] * pull[k];
            FOR_SPOKES(l, k + 1, size)
            slope[row][l] -= slope[row][k] * slope[k][l];
        }
    }
    real3 recoil = {0, 0, 0};
    FOR_SPOKES(k, 1, size)
    recoil = real3_step(recoil, pull[k] * s->w[0], s->spokes[k].old);
    s->shift[0] = real3_sub(s->shift[0], recoil);
    bool held = true;
    FOR_SPOKES(k, 1, size)
    {
        const real3 own = real3_scale(pull[k] * s->w[k], s->spokes[k].old), change = real3_add(own, recoil);
        s->shift[k] = real3_add(s->shift[k], own);
        held &= !(s->present >> k & 1) | (real3_dot(change, change) < CONSTRAINT_TOLERANCE);
    }
    return held;
}

/* The constraint between members 1 and 2. True if it held already. */
MD_INLINE bool pull_rim(star *s)
{
    const spoke rim = shifted_spoke(s, 0);
    const real pull = rim.miss * real_inverse(2 * (s->w[1] + s->w[2]) * real3_dot(rim.old, rim.now));
    s->shift[1] = real3_step(s->shift[1], -pull * s->w[1], rim.old);
    s->shift[2] = real3_step(s->shift[2], pull * s->w[2], rim.old);
    return real_abs(rim.miss) < CONSTRAINT_TOLERANCE * (1 + 8 * real_abs(s->spokes[0].miss));
}

/* A constant `size`, no less than the group's, leaves no branches in a round. */
MD_INLINE bool shake(const GLOBAL md_group_type *type, int size, const md_vec arm[], md_vec move[])
{
    enum { MOST_ROUNDS = 1000 };
    star s = {0};
    FOR_MEMBERS (m, size) {
        const int a = m ? 0 : 1, b = m ? m : 2;
        const md_vec old = md_vec_sub(arm[b], arm[a]), now = md_vec_add(old, md_vec_sub(move[b], move[a]));
        const bool present = type->length2[m] > 0;
        s.spokes[m] = (spoke){present ? vec_narrow(old) : real3_of(0, 0, 0), vec_narrow(now),
                              (real)(type->length2[m] - md_vec_dot(now, now))};
        s.w[m] = (real)type->inverse_mass[m];
        s.present |= (unsigned)present << m;
    }
    bool held = false;
    NO_UNROLL
    for (int round = 0; !held && round < MOST_ROUNDS; round++) {
        held = pull_spokes(&s, size);
        if (RARELY(s.present & 1))
            held &= pull_rim(&s);
    }
    FOR_MEMBERS (m, md_min(size, type->size))
        move[m] = md_vec_add(move[m], md_vec_of(s.shift[m].x, s.shift[m].y, s.shift[m].z));
    return held;
}

/* A GPU's wave holds groups of all sizes, and so takes the longest way. */
APART bool shake_star(const GLOBAL md_group_type *type, const md_vec arm[], md_vec move[])
{
    return CPU_TUNED && type->size == 2   ? shake(type, 2, arm, move)
           : CPU_TUNED && type->size == 3 ? shake(type, 3, arm, move)
                                          : shake(type, MD_GROUP_ATOMS, arm, move);
}

/* Changes each member's move by forces along the old bonds, so that the constraints hold after it. A failure
 * leaves the first move not a number. Absent members' elements must be initialised. */
MD_INLINE void constrain_moves(const GLOBAL md_group_type *type, bool water, const md_vec arm[],
                               md_vec move[])
{
    if (water)
        settle(type, arm, move);
    else if (type->kind == MD_GROUP_STAR && !shake_star(type, arm, move))
        move[0].x = __builtin_nan("");
}

#endif
