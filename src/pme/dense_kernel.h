/* dense_kernel.h: the device's transform, as matrix products with the solve between them. Three phases: each
 * x plane along y and z; each pair of y terms along x, solved, and back; each x plane back. */
#ifndef ANYMD_PME_DENSE_KERNEL_H
#define ANYMD_PME_DENSE_KERNEL_H

#include "pme/influence_kernel.h"

/* `width` and `stride` count reals and are multiples of four. */
typedef struct {
    GLOBAL void *at;
    int width, stride;
    bool is_fixed; /* the charge grid, which is cleared as it is read */
} matrix;

MD_INLINE matrix matrix_of(GLOBAL void *at, int width)
{
    return (matrix){.at = at, .width = width, .stride = width};
}

MD_INLINE void stage_rows(SHARED real4 *to, matrix from, int first, int rows)
{
    typedef struct __attribute__((aligned(16))) {
        fixed x, y, z, w;
    } fixed4;
    const int quads = from.width / 4, gap = (from.stride - from.width) / 4;
    const float per_quad = 1 / (float)quads;
    UNROLL_TWO
    FOR_IN_TEAM (q, rows * quads) {
        const int at = first * (from.stride / 4) + q + gap * (int)(((float)q + 0.5F) * per_quad);
        if (from.is_fixed) {
            const fixed4 value = ((GLOBAL fixed4 *)from.at)[at];
            ((GLOBAL fixed4 *)from.at)[at] = (fixed4){0, 0, 0, 0};
            to[q] = (real4){(real)value.x, (real)value.y, (real)value.z, (real)value.w};
        } else {
            to[q] = REAL4S(from.at)[at];
        }
    }
}

MD_INLINE void add_scaled(real4 *sum, real scale, real4 value)
{
    sum->x += scale * value.x, sum->y += scale * value.y, sum->z += scale * value.z,
        sum->w += scale * value.w;
}

/* out[i][j] = sum over k < depth of a[k][i] b[k][j]. The team stages rows of both in its memory, and each
 * thread keeps 4 x 4 sums. */
MD_INLINE void multiply(team t, matrix a, matrix b, int depth, matrix out)
{
    const int a_quads = a.width / 4, b_quads = b.width / 4;
    const int room = TEAM_BYTES / (int)sizeof(real4) / (a_quads + b_quads);
    for (int first = 0; first < depth; first += room) {
        const int rows = md_min(room, depth - first);
        SHARED real4 *left = (SHARED real4 *)(SHARED void *)t.memory, *right = left + rows * a_quads;
        stage_rows(left, a, first, rows);
        stage_rows(right, b, first, rows);
        team_barrier();
        FOR_IN_TEAM (tile, a_quads * b_quads) {
            const int i = tile / b_quads, j = tile - i * b_quads, stride = out.stride / 4;
            GLOBAL real4 *corner = REAL4S(out.at) + 4 * i * stride + j;
            real4 sum[4];
            UNROLL
            for (int r = 0; r < 4; r++)
                sum[r] = first ? corner[r * stride] : (real4){0, 0, 0, 0};
            UNROLL_FOUR
            for (int k = 0; k < rows; k++) {
                const real4 down = left[k * a_quads + i], across = right[k * b_quads + j];
                add_scaled(&sum[0], down.x, across);
                add_scaled(&sum[1], down.y, across);
                add_scaled(&sum[2], down.z, across);
                add_scaled(&sum[3], down.w, across);
            }
            UNROLL
            for (int r = 0; r < 4; r++)
                corner[r * stride] = sum[r];
        }
        team_barrier();
    }
}

MD_INLINE GLOBAL real *team_work(const md_mesh_view *mesh, team t)
{
    return REALS(mesh->work) + (size_t)t.index * mesh->work_size;
}

MD_INLINE GLOBAL real *plane_terms(const md_mesh_view *mesh, int x)
{
    return REALS(mesh->planes) + (size_t)x * mesh->plane_size;
}

/* Phase. */
MD_INLINE void transform_planes(const md_mesh_view *mesh, team t)
{
    const matrix half = matrix_of(team_work(mesh, t), mesh->terms[1]);
    FOR_TEAM_ITEMS (t, x, mesh->grid[0]) {
        matrix charge = matrix_of((GLOBAL fixed *)mesh->charge + (size_t)x * mesh->grid[1] * mesh->padded[2],
                                  mesh->padded[2]);
        charge.is_fixed = true;
        multiply(t, charge, matrix_of(mesh->forward[1], mesh->terms[1]), mesh->grid[1], half);
        multiply(t, half, matrix_of(mesh->forward[2], mesh->terms[2]), mesh->grid[2],
                 matrix_of(plane_terms(mesh, x), mesh->terms[2]));
    }
}

/* The eight cosine and sine terms of one mode hold the four wave vectors (x, +-y, +-z), whose influences
 * differ in a triclinic cell. term[i][j] has the z cosine and sine for x function i and y function j. */
MD_INLINE void solve_mode(const md_mesh_view *mesh, int x, int y, int z, real2 term[2][2], bool measure,
                          mode_sums *sums)
{
    const real weight = 2 * deconvolution_at(mesh, x, y, z);
    real2 solved[2][2] = {{{0, 0}, {0, 0}}, {{0, 0}, {0, 0}}};
    UNROLL
    for (int signs = 0; signs < 4; signs++) {
        const int sign_y = signs & 1 ? -1 : 1, sign_z = signs & 2 ? -1 : 1;
        const real sy = (real)sign_y, sz = (real)sign_z;
        real re = term[0][0].x - sy * term[1][1].x - sz * term[1][0].y - sy * sz * term[0][1].y;
        real im = term[1][0].x + sy * term[0][1].x + sz * term[0][0].y - sy * sz * term[1][1].y;
        const influence g = influence_at(mesh, x, sign_y * y, sign_z * z);
        if (measure)
            add_mode(sums, g, weight / (2 * NUMBER(mesh->charge_scale)) * (re * re + im * im));
        re *= weight * g.value, im *= weight * g.value;
        solved[0][0].x += re, solved[1][1].x -= sy * re, solved[1][0].y -= sz * re,
            solved[0][1].y -= sy * sz * re;
        solved[1][0].x += im, solved[0][1].x += sy * im, solved[0][0].y += sz * im,
            solved[1][1].y -= sy * sz * im;
    }
    UNROLL
    for (int i = 0; i < 4; i++)
        term[i / 2][i % 2] = solved[i / 2][i % 2];
}

/* Phase. */
MD_INLINE void solve_lines(const md_mesh_view *mesh, team t, bool measure, tally sums)
{
    const int pairs = mesh->terms[2] / 2, kept = mesh->modes[2] + 1;
    const matrix terms = matrix_of(team_work(mesh, t), 2 * mesh->terms[2]);
    FOR_TEAM_ITEMS (t, y, mesh->modes[1] + 1) {
        const matrix lines = {plane_terms(mesh, 0) + y * terms.width, terms.width, mesh->plane_size, false};
        multiply(t, matrix_of(mesh->forward[0], mesh->terms[0]), lines, mesh->grid[0], terms);
        mode_sums own = {0};
        FOR_IN_TEAM (mode, (mesh->modes[0] + 1) * kept) {
            const int x = mode / kept, z = mode - x * kept;
            GLOBAL real2 *first = (GLOBAL real2 *)terms.at + 4 * x * pairs + z;
            real2 term[2][2] = {{first[0], first[pairs]}, {first[2 * pairs], first[3 * pairs]}};
            solve_mode(mesh, x, y, z, term, measure, &own);
            UNROLL
            for (int i = 0; i < 4; i++)
                first[i * pairs] = term[i / 2][i % 2];
        }
        if (measure)
            tally_modes(sums, &own);
        team_barrier();
        multiply(t, matrix_of(mesh->backward[0], mesh->padded[0]), terms, 2 * (mesh->modes[0] + 1), lines);
    }
}

/* Phase. */
MD_INLINE void restore_planes(const md_mesh_view *mesh, team t)
{
    const matrix half = matrix_of(team_work(mesh, t), mesh->padded[1]);
    FOR_TEAM_ITEMS (t, x, mesh->grid[0]) {
        GLOBAL real *potential = REALS(mesh->potential) + (size_t)x * mesh->padded[1] * mesh->potential_row;
        multiply(t, matrix_of(plane_terms(mesh, x), mesh->terms[2]),
                 matrix_of(mesh->backward[1], mesh->padded[1]), 2 * (mesh->modes[1] + 1), half);
        multiply(t, half, matrix_of(mesh->backward[2], mesh->potential_row), 2 * (mesh->modes[2] + 1),
                 matrix_of(potential, mesh->potential_row));
    }
}

#endif
