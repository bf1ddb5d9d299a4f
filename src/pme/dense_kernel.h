/* dense_kernel.h: the device's transform, as matrix products with the solve between them. Three phases: each
 * x plane along y and z; each pair of y terms along x, solved, and back; each x plane back. */
#ifndef ANYMD_PME_DENSE_KERNEL_H
#define ANYMD_PME_DENSE_KERNEL_H

#include "offload/handover.h"
#include "pme/influence_kernel.h"

/* An x plane, or a pair of y terms. */
typedef struct {
    int layer, place;
} mesh_item;

MD_INLINE GLOBAL real4 *matrix_of(const md_mesh_matrix *m, team t, mesh_item item)
{
    return REAL4S(m->at) +
           (uint32_t)(item.layer * m->layer_step + item.place * m->item_step + t.index * m->team_step);
}

MD_INLINE SHARED real4 *team_quads(team t)
{
    return (SHARED real4 *)(SHARED void *)t.memory;
}

/* Wherever it lies. */
MD_INLINE real4 *output_of(const md_mesh_product *p, team t, mesh_item item)
{
    return p->out.home < 0 ? (real4 *)matrix_of(&p->out, t, item) : (real4 *)(team_quads(t) + p->out.home);
}

typedef struct {
    GLOBAL four_words *data, *table;
    int data_count, count;
} staging;

/* Copies rows of the factors that have no home into team memory, the data first. A thread's loads come in a
 * constant `batch`, with no branch between them, so that they wait together. */
MD_INLINE void stage_rows(team t, const md_mesh_product *p, staging s, int batch, GLOBAL md_counter *flags)
{
    enum { LARGEST_BATCH = 4 };
    const int gap = p->data.stride - p->data.width, mark = p->data.mark;
    const int charges = p->takes_charges ? s.data_count : 0;
    const float per_width = p->per_data_width;
    NO_UNROLL
    for (int base = thread_in_team(); base < s.count; base += batch * TEAM_THREADS) {
        four_values value[LARGEST_BATCH];
        GLOBAL four_words *from[LARGEST_BATCH];
        bool is_data[LARGEST_BATCH];
        UNROLL
        for (int k = 0; k < batch; k++) {
            const int q = md_min(base + k * TEAM_THREADS, s.count - 1);
            is_data[k] = q < s.data_count;
            from[k] = (is_data[k] ? s.data : s.table) +
                      (uint32_t)(q + (int)(((float)q + 0.5F) * per_width) * (gap & -(int)is_data[k]));
        }
        if (mark >= 0) {
            load_marked(value, from, is_data, batch, mark, flags);
        } else {
            UNROLL
            for (int k = 0; k < batch; k++)
                value[k].words = *from[k];
        }
        UNROLL
        for (int k = 0; k < batch; k++) {
            const int q = base + k * TEAM_THREADS;
            const four_words words = value[k].words;
            if (q < charges) {
                *from[k] = (four_words){0, 0, 0, 0};
                value[k].reals = (real4){(real)words[0], (real)words[1], (real)words[2], (real)words[3]};
            }
            if (q < s.count)
                team_quads(t)[q] = value[k].reals;
        }
    }
}

MD_INLINE void add_scaled(real4 *sum, real scale, real4 value)
{
    sum->x += scale * value.x, sum->y += scale * value.y, sum->z += scale * value.z,
        sum->w += scale * value.w;
}

/* Some rows of a product's factors, in team memory. */
typedef struct {
    const SHARED real4 *left, *right;
    int left_width, rows;
    bool first, last;
} factor_rows;

/* Each thread keeps a constant `height` by four sums. */
MD_INLINE void multiply_rows(const md_mesh_product *p, factor_rows f, real4 *out, int height)
{
    const int width = p->out.width, stride = p->out.stride, mark = p->out.mark;
    FOR_IN_TEAM (tile, 4 / height * f.left_width * width) {
        const int i = small_quotient(tile, width), j = tile - i * width;
        real4 *corner = out + height * i * stride + j;
        real4 sum[4] = {0};
        if (RARELY(!f.first)) {
            UNROLL
            for (int r = 0; r < height; r++)
                sum[r] = corner[r * stride];
        }
        UNROLL_FOUR
        for (int k = 0; k < f.rows; k++) {
            const SHARED real4 *row = f.left + k * f.left_width;
            const real4 across = f.right[k * width + j];
            if (height == 4) {
                const real4 down = row[i];
                add_scaled(&sum[0], down.x, across), add_scaled(&sum[1], down.y, across);
                add_scaled(&sum[2], down.z, across), add_scaled(&sum[3], down.w, across);
            } else if (height == 2) {
                const real2 down = ((const SHARED real2 *)row)[i];
                add_scaled(&sum[0], down.x, across), add_scaled(&sum[1], down.y, across);
            } else {
                add_scaled(&sum[0], ((const SHARED real *)row)[i], across);
            }
        }
        UNROLL
        for (int r = 0; r < height; r++)
            if (mark < 0)
                corner[r * stride] = sum[r];
            else
                store_marked((GLOBAL four_words *)(corner + r * stride), sum[r], mark ^ !f.last);
    }
    team_barrier();
}

MD_INLINE void multiply(team t, const md_mesh_product *p, mesh_item item, GLOBAL md_counter *flags)
{
    NO_UNROLL
    for (int first = 0; first < p->depth; first += p->room) {
        const int rows = md_min(p->room, p->depth - first);
        const int data_count = p->data.home < 0 ? rows * p->data.width : 0;
        if (p->table.home < 0) {
            const staging s = {(GLOBAL four_words *)matrix_of(&p->data, t, item) + first * p->data.stride,
                               (GLOBAL four_words *)p->table.at + first * p->table.width - data_count,
                               data_count, data_count + rows * p->table.width + p->next_table};
            if (s.count <= TEAM_THREADS)
                stage_rows(t, p, s, 1, flags);
            else
                stage_rows(t, p, s, 4, flags);
            team_barrier();
        }
        const int data = p->data.home < 0 ? 0 : p->data.home + first * p->data.width,
                  table = p->table.home < 0 ? data_count : p->table.home;
        const factor_rows f = {team_quads(t) + (p->table_is_left ? table : data),
                               team_quads(t) + (p->table_is_left ? data : table),
                               p->table_is_left ? p->table.width : p->data.width,
                               rows,
                               first == 0,
                               first + rows == p->depth};
        real4 *out = output_of(p, t, item);
        if (p->tile_height == 1)
            multiply_rows(p, f, out, 1);
        else if (p->tile_height == 2)
            multiply_rows(p, f, out, 2);
        else
            multiply_rows(p, f, out, 4);
    }
}

/* The eight cosine and sine terms of one mode hold the four wave vectors (x, +-y, +-z), whose influences
 * differ in a triclinic cell. term[i][j] has the z cosine and sine for x function i and y function j. */
MD_INLINE void solve_mode(const md_cell_view *cell, const md_mesh_view *mesh, int x, int y, int z,
                          real2 term[2][2], bool measure, mode_sums *sums)
{
    const real weight = 2 * deconvolution_at(mesh, x, y, z);
    real2 solved[2][2] = {{{0, 0}, {0, 0}}, {{0, 0}, {0, 0}}};
    UNROLL
    for (int signs = 0; signs < 4; signs++) {
        const int sign_y = signs & 1 ? -1 : 1, sign_z = signs & 2 ? -1 : 1;
        const real sy = (real)sign_y, sz = (real)sign_z;
        real re = term[0][0].x - sy * term[1][1].x - sz * term[1][0].y - sy * sz * term[0][1].y;
        real im = term[1][0].x + sy * term[0][1].x + sz * term[0][0].y - sy * sz * term[1][1].y;
        const influence g = influence_at_any(cell, mesh, x, sign_y * y, sign_z * z);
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

MD_INLINE void solve_terms(const md_cell_view *cell, const md_mesh_view *mesh, real2 *terms, mesh_item item,
                           bool measure, tally sums)
{
    const int pairs = mesh->terms[2] / 2, kept = mesh->modes[2] + 1;
    mode_sums own = {0};
    FOR_IN_TEAM (mode, (mesh->modes[0] + 1) * kept) {
        const int x = small_quotient(mode, kept), z = mode - x * kept;
        real2 *first = terms + 4 * x * pairs + z;
        real2 term[2][2] = {{first[0], first[pairs]}, {first[2 * pairs], first[3 * pairs]}};
        solve_mode(cell, mesh, x, item.place, z, term, measure, &own);
        UNROLL
        for (int i = 0; i < 4; i++)
            first[i * pairs] = term[i / 2][i % 2];
    }
    if (measure)
        tally_modes(mesh, item.layer, sums, &own);
    team_barrier();
}

/* The solve's look-ups would each wait for memory in turn. */
MD_INLINE void prefetch_influence(const md_mesh_view *mesh)
{
    FOR_IN_TEAM (pair, MD_SPECTRUM_INTERVALS / 2)
        prefetch(REAL4S(mesh->spectrum) + 2 * pair);
    UNROLL
    for (int d = 0; d < 3; d++)
        FOR_IN_TEAM (eight, mesh->modes[d] / 8 + 1)
            prefetch(REALS(mesh->deconvolution[d]) + 8 * eight);
}

/* Three phases, each of two products for every item. All six share one copy
 * of the code, which then stays in the instruction cache. They need no barrier between them. */
APART void transform_mesh(const md_cell_view *cell, const md_mesh_view *mesh, team t, mesh_stage stage,
                          bool measure, tally sums, GLOBAL md_counter *flags)
{
    if (stage == MESH_SOLVE && t.index <= mesh->modes[1])
        prefetch_influence(mesh);
    const bool some = FULL_KERNEL && stage == MESH_SOLVE && mesh->own_lines;
    const int places = some ? mesh->own_lines : stage == MESH_SOLVE ? mesh->modes[1] + 1 : mesh->grid[0];
    FOR_TEAM_ITEMS (t, number, layer_count(mesh) * places) {
        const int layer = layer_of(mesh, number, places);
        const mesh_item item = {layer, number - layer * places + (some ? mesh->first_line : 0)};
        NO_UNROLL
        for (int second = 0; second < 2; second++) {
            if (second && stage == MESH_SOLVE)
                solve_terms(cell, mesh, (real2 *)output_of(&mesh->product[MESH_SOLVE][0], t, item), item,
                            measure, sums);
            multiply(t, &mesh->product[stage][second], item, flags);
        }
    }
}

#endif
