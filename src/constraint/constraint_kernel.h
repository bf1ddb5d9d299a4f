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

/* One constraint while SHAKE works on it. Only the corrections are in the working precision. */
typedef struct {
    real3 old, now;
    real miss; /* the squared length wanted, less that of `now` */
} spoke;

/* Element 0 joins members 1 and 2. */
APART bool shake(const GLOBAL md_group_type *type, const md_vec arm[], md_vec move[])
{
    enum { MOST_ROUNDS = 1000 };
    spoke spokes[MD_GROUP_ATOMS];
    real3 shift[MD_GROUP_ATOMS];
    real w[MD_GROUP_ATOMS];
    unsigned present = 0;
    FOR_MEMBERS (m, MD_GROUP_ATOMS) {
        const int a = m ? 0 : 1, b = m ? m : 2;
        const md_vec old = md_vec_sub(arm[b], arm[a]), now = md_vec_add(old, md_vec_sub(move[b], move[a]));
        spokes[m] =
            (spoke){vec_narrow(old), vec_narrow(now), (real)(type->length2[m] - md_vec_dot(now, now))};
        shift[m] = real3_of(0, 0, 0);
        w[m] = (real)type->inverse_mass[m];
        present |= (unsigned)(type->length2[m] > 0) << m;
    }
    bool held = false;
    for (int round = 0; !held && round < MOST_ROUNDS; round++) {
        held = true;
        FOR_MEMBERS (m, MD_GROUP_ATOMS) {
            if (!(present >> m & 1))
                continue;
            const int a = m ? 0 : 1, b = m ? m : 2;
            const real3 change = real3_sub(shift[b], shift[a]), now = real3_add(spokes[m].now, change);
            const real miss = spokes[m].miss - real3_dot(change, real3_add(spokes[m].now, now));
            const real pull = miss * real_inverse(2 * (w[a] + w[b]) * real3_dot(spokes[m].old, now));
            shift[a] = real3_step(shift[a], -pull * w[a], spokes[m].old);
            shift[b] = real3_step(shift[b], pull * w[b], spokes[m].old);
            held &= real_abs(miss) < (real)(IS_DOUBLE ? 1e-12 : 1e-7) * (1 + 8 * real_abs(spokes[m].miss));
        }
    }
    FOR_MEMBERS (m, type->size)
        move[m] = md_vec_add(move[m], md_vec_of(shift[m].x, shift[m].y, shift[m].z));
    return held;
}

/* Changes each member's move by forces along the old bonds, so that the constraints hold after it. A failure
 * leaves the first move not a number. Absent members' elements must be initialised. */
MD_INLINE void constrain_moves(const GLOBAL md_group_type *type, bool water, const md_vec arm[],
                               md_vec move[])
{
    if (water)
        settle(type, arm, move);
    else if (type->kind == MD_GROUP_STAR && !shake(type, arm, move))
        move[0].x = __builtin_nan("");
}

#endif
