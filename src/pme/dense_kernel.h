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

/* Rows of both matrices, one after the other. Loads come in fours, so that they wait together. */
MD_INLINE void stage_rows(SHARED real4 *to, matrix a, matrix b, int first, int rows)
{
    enum { BATCH = 4 };
    typedef union {
        real4 reals;
        struct {
            fixed x, y, z, w;
        };
    } quad;
    const int a_count = rows * (a.width / 4), count = a_count + rows * (b.width / 4);
    GLOBAL quad *a_first = (GLOBAL quad *)a.at + first * (a.width / 4),
                *b_first = (GLOBAL quad *)b.at + first * (b.stride / 4);
    for (int base = thread_in_team(); base < count; base += BATCH * TEAM_THREADS) {
        quad value[BATCH];
        UNROLL
        for (int k = 0; k < BATCH; k++) {
            const int q = md_min(base + k * TEAM_THREADS, count - 1), in_b = q - a_count;
            value[k].reals =
                (in_b < 0 ? a_first + q
                          : b_first + in_b + small_quotient(in_b, b.width / 4) * ((b.stride - b.width) / 4))
                    ->reals;
        }
        UNROLL
        for (int k = 0; k < BATCH; k++) {
            const int q = base + k * TEAM_THREADS;
            if (a.is_fixed && q < a_count) {
                a_first[q].reals = (real4){0, 0, 0, 0};
                value[k].reals =
                    (real4){(real)value[k].x, (real)value[k].y, (real)value[k].z, (real)value[k].w};
            }
            if (q < count)
                to[q] = value[k].reals;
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
    const int room = small_quotient(TEAM_BYTES / (int)sizeof(real4), a_quads + b_quads);
    for (int first = 0; first < depth; first += room) {
        const int rows = md_min(room, depth - first);
        SHARED real4 *left = (SHARED real4 *)(SHARED void *)t.memory, *right = left + rows * a_quads;
        stage_rows(left, a, b, first, rows);
        team_barrier();
        FOR_IN_TEAM (tile, a_quads * b_quads) {
            const int i = small_quotient(tile, b_quads), j = tile - i * b_quads, stride = out.stride / 4;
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

MD_INLINE void solve_terms(const md_mesh_view *mesh, GLOBAL real2 *terms, int y, bool measure, tally sums)
{
    const int pairs = mesh->terms[2] / 2, kept = mesh->modes[2] + 1;
    mode_sums own = {0};
    FOR_IN_TEAM (mode, (mesh->modes[0] + 1) * kept) {
        const int x = small_quotient(mode, kept), z = mode - x * kept;
        GLOBAL real2 *first = terms + 4 * x * pairs + z;
        real2 term[2][2] = {{first[0], first[pairs]}, {first[2 * pairs], first[3 * pairs]}};
        solve_mode(mesh, x, y, z, term, measure, &own);
        UNROLL
        for (int i = 0; i < 4; i++)
            first[i * pairs] = term[i / 2][i % 2];
    }
    if (measure)
        tally_modes(sums, &own);
    team_barrier();
}

typedef struct {
    matrix a, b, out;
    int depth;
} product;

/* Each stage takes two products for each of its items: an x plane, or a pair of y terms. */
MD_INLINE product product_of(const md_mesh_view *mesh, GLOBAL real *work, mesh_stage stage, bool second,
                             int item)
{
    const int32_t *terms = mesh->terms, *padded = mesh->padded;
    const matrix plane = matrix_of(plane_terms(mesh, item), terms[2]);
    if (stage == MESH_TRANSFORM) {
        const matrix charge = {(GLOBAL fixed *)mesh->charge + (size_t)item * mesh->grid[1] * padded[2],
                               padded[2], padded[2], true};
        const matrix half = matrix_of(work, terms[1]);
        return second ? (product){half, matrix_of(mesh->forward[2], terms[2]), plane, mesh->grid[2]}
                      : (product){charge, matrix_of(mesh->forward[1], terms[1]), half, mesh->grid[1]};
    }
    if (stage == MESH_SOLVE) {
        const matrix modes = matrix_of(work, 2 * terms[2]);
        const matrix lines = {plane_terms(mesh, 0) + item * modes.width, modes.width, mesh->plane_size,
                              false};
        return second ? (product){matrix_of(mesh->backward[0], padded[0]), modes, lines,
                                  2 * (mesh->modes[0] + 1)}
                      : (product){matrix_of(mesh->forward[0], terms[0]), lines, modes, mesh->grid[0]};
    }
    const matrix half = matrix_of(work, padded[1]);
    const matrix potential = matrix_of(
        REALS(mesh->potential) + (size_t)item * padded[1] * mesh->potential_row, mesh->potential_row);
    return second ? (product){half, matrix_of(mesh->backward[2], mesh->potential_row), potential,
                              2 * (mesh->modes[2] + 1)}
                  : (product){plane, matrix_of(mesh->backward[1], padded[1]), half, 2 * (mesh->modes[1] + 1)};
}

/* Three phases. All six products share one copy of the code, which then stays in the instruction cache. */
APART void transform_mesh(const md_mesh_view *mesh, team t, mesh_stage stage, bool measure, tally sums)
{
    GLOBAL real *work = team_work(mesh, t);
    FOR_TEAM_ITEMS (t, item, stage == MESH_SOLVE ? mesh->modes[1] + 1 : mesh->grid[0]) {
        NO_UNROLL
        for (int second = 0; second < 2; second++) {
            if (second && stage == MESH_SOLVE)
                solve_terms(mesh, (GLOBAL real2 *)work, item, measure, sums);
            const product p = product_of(mesh, work, stage, second, item);
            multiply(t, p.a, p.b, p.depth, p.out);
        }
    }
}

#endif
