/* geometry_kernel.h: distances, angles and torsions of a few points with their gradients, and the rotation
 * that best fits one set of points to another. All are in double precision, one to a thread. */
#ifndef ANYMD_TERMS_GEOMETRY_KERNEL_H
#define ANYMD_TERMS_GEOMETRY_KERNEL_H

#include "offload/lanes.h"

#define NEGLIGIBLE 1e-30 /* keeps degenerate geometry finite */

typedef struct {
    double value;
    md_vec gradient[4];
} coordinate;

/* Indexing by a variable would move the array out of a GPU's registers. */
MD_INLINE md_vec one_of_four(const md_vec v[4], int which)
{
    md_vec chosen = v[0];
    UNROLL
    for (int k = 1; k < 4; k++)
        chosen = md_vec_of(k == which ? v[k].x : chosen.x, k == which ? v[k].y : chosen.y,
                           k == which ? v[k].z : chosen.z);
    return chosen;
}

/* The distance, angle or torsion of two, three or four points. */
MD_INLINE coordinate coordinate_of(const md_vec point[4], int points)
{
    const md_vec f = md_vec_sub(point[0], point[1]), g = md_vec_sub(point[2], point[1]),
                 a = md_vec_cross(f, g);
    const double f2 = md_vec_dot(f, f), per_f = double_rsqrt(f2 + NEGLIGIBLE);
    const double g2 = md_vec_dot(g, g), per_g = double_rsqrt(g2 + NEGLIGIBLE);
    const double a2 = md_vec_dot(a, a), per_a = double_rsqrt(a2 + NEGLIGIBLE);
    if (points == 2)
        return (coordinate){f2 * per_f, {md_vec_scale(per_f, f), md_vec_scale(-per_f, f)}};
    coordinate c = {0};
    double sine = a2 * per_a, cosine = md_vec_dot(f, g);
    if (points == 3) {
        c.gradient[0] = md_vec_scale(per_a * per_f * per_f, md_vec_cross(f, a));
        c.gradient[2] = md_vec_scale(per_a * per_g * per_g, md_vec_cross(a, g));
    } else {
        const md_vec h = md_vec_sub(point[3], point[2]), b = md_vec_cross(h, g);
        const double length = g2 * per_g;
        sine = -length * md_vec_dot(h, a), cosine = md_vec_dot(a, b);
        c.gradient[0] = md_vec_scale(length * per_a * per_a, a);
        c.gradient[3] = md_vec_scale(-length * double_inverse(md_vec_dot(b, b) + NEGLIGIBLE), b);
        c.gradient[2] = md_vec_step(md_vec_scale(-md_vec_dot(f, g) * per_g * per_g, c.gradient[0]),
                                    -1 - md_vec_dot(h, g) * per_g * per_g, c.gradient[3]);
    }
    c.gradient[1] = md_vec_scale(-1, md_vec_add(md_vec_add(c.gradient[0], c.gradient[2]), c.gradient[3]));
    c.value = atan2(sine, cosine);
    return c;
}

/* An eigenvector, of no particular length, of the largest eigenvalue of a symmetric matrix, which is used up.
 * Shifted to be positive and squared again and again, the matrix keeps only that direction. */
MD_INLINE void leading_direction(double m[4][4], double direction[4])
{
    double size2 = NEGLIGIBLE;
    UNROLL
    for (int k = 0; k < 16; k++)
        size2 += m[k / 4][k % 4] * m[k / 4][k % 4];
    const double size = size2 * double_rsqrt(size2);
    UNROLL
    for (int k = 0; k < 4; k++)
        m[k][k] += size;
    NO_UNROLL
    for (int round = 0; round < 48; round++) {
        const double scale = double_inverse(m[0][0] + m[1][1] + m[2][2] + m[3][3]);
        double square[4][4];
        UNROLL
        for (int k = 0; k < 16; k++) {
            const double *a = m[k / 4 < k % 4 ? k / 4 : k % 4], *b = m[k / 4 < k % 4 ? k % 4 : k / 4];
            square[k / 4][k % 4] = (a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]) * (scale * scale);
        }
        UNROLL
        for (int k = 0; k < 16; k++)
            m[k / 4][k % 4] = square[k / 4][k % 4];
        if (m[0][0] + m[1][1] + m[2][2] + m[3][3] > 1 - 1e-9)
            break;
    }
    double best = -1;
    UNROLL
    for (int k = 0; k < 4; k++) {
        const bool better = m[k][k] > best;
        best = better ? m[k][k] : best;
        UNROLL
        for (int i = 0; i < 4; i++)
            direction[i] = better || k == 0 ? m[k][i] : direction[i];
    }
}

/* Given the sum of x (x) y over pairs of centred points, the unit quaternion of the rotation that brings each
 * y nearest to its x (Horn, 1987). */
MD_INLINE void best_quaternion(const md_tensor *correlation, double q[4])
{
    const double(*c)[3] = correlation->at, trace = md_tensor_trace(correlation);
    const double about_x = c[2][1] - c[1][2], about_y = c[0][2] - c[2][0], about_z = c[1][0] - c[0][1];
    const double xy = c[0][1] + c[1][0], xz = c[0][2] + c[2][0], yz = c[1][2] + c[2][1];
    double m[4][4] = {{trace, about_x, about_y, about_z},
                      {about_x, 2 * c[0][0] - trace, xy, xz},
                      {about_y, xy, 2 * c[1][1] - trace, yz},
                      {about_z, xz, yz, 2 * c[2][2] - trace}};
    q[0] = q[1] = q[2] = q[3] = 0;
    leading_direction(m, q);
    const double scale = double_rsqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
    UNROLL
    for (int k = 0; k < 4; k++)
        q[k] *= scale;
}

MD_INLINE md_tensor quaternion_rotation(const double q[4])
{
    const double w = q[0], x = q[1], y = q[2], z = q[3], s = 2;
    return (md_tensor){{{1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)},
                        {s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x)},
                        {s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y)}}};
}

#endif
