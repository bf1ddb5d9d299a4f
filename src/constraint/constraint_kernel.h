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

/* One SHAKE correction; true if the constraint already held. */
MD_INLINE bool shake_pair(const GLOBAL md_group_type *type, double length2, int a, int b, md_vec old,
                          md_vec move[])
{
    const md_vec now = md_vec_add(old, md_vec_sub(move[b], move[a]));
    const double miss = length2 - md_vec_dot(now, now), wa = type->inverse_mass[a],
                 wb = type->inverse_mass[b];
    const double pull = miss * double_inverse(2 * (wa + wb) * md_vec_dot(old, now));
    move[a] = md_vec_step(move[a], -pull * wa, old);
    move[b] = md_vec_step(move[b], pull * wb, old);
    return __builtin_fabs(miss) < (IS_DOUBLE ? 1e-12 : 1e-7) * length2;
}

/* Changes each member's move by forces along the old bonds, so that the constraints hold after it. A failure
 * leaves the first move not a number. */
MD_INLINE void constrain_moves(const GLOBAL md_group_type *type, bool water, const md_vec arm[],
                               md_vec move[])
{
    enum { MOST_ROUNDS = 1000 };
    if (water) {
        settle(type, arm, move);
        return;
    }
    bool held = type->kind != MD_GROUP_STAR;
    for (int round = 0; !held && round < MOST_ROUNDS; round++) {
        held = true;
        FOR_MEMBERS (m, type->size) {
            const double length2 = type->length2[m];
            if (length2 > 0)
                held &= m ? shake_pair(type, length2, 0, m, arm[m], move)
                          : shake_pair(type, length2, 1, 2, md_vec_sub(arm[2], arm[1]), move);
        }
    }
    if (!held)
        move[0].x = __builtin_nan("");
}

#endif
