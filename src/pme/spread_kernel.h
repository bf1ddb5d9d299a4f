/* spread_kernel.h: charges onto the grid, and forces back from it. Each thread takes one atom. */
#ifndef ANYMD_PME_SPREAD_KERNEL_H
#define ANYMD_PME_SPREAD_KERNEL_H

#include "atoms/kernel.h"
#include "pairlist/view.h"
#include "pme/view.h"

/* Runs the statement with `constant` equal to the order, known at compile time. */
#define FOR_ONE_ORDER(value, constant, statement)                                                            \
    case value: {                                                                                            \
        const int constant = value;                                                                          \
        statement;                                                                                           \
        break;                                                                                               \
    }
#define FOR_THE_ORDER(order, constant, statement)                                                            \
    switch (order) {                                                                                         \
    default:                                                                                                 \
        FOR_ONE_ORDER(4, constant, statement)                                                                \
        FOR_ONE_ORDER(5, constant, statement)                                                                \
        FOR_ONE_ORDER(6, constant, statement)                                                                \
        FOR_ONE_ORDER(7, constant, statement)                                                                \
        FOR_ONE_ORDER(8, constant, statement)                                                                \
    }

typedef struct {
    int first[3]; /* not wrapped */
    real offset[3];
} stencil;

MD_INLINE stencil place_stencil(const md_mesh_view *mesh, real4 xq)
{
    stencil s;
    UNROLL
    for (int d = 0; d < 3; d++) {
        const real u = NUMBER(mesh->to_grid[d][0]) * xq.x + NUMBER(mesh->to_grid[d][1]) * xq.y +
                       NUMBER(mesh->to_grid[d][2]) * xq.z + NUMBER(mesh->stencil_start);
        const real first = real_floor(u);
        s.first[d] = (int)first;
        s.offset[d] = u - first - (real)0.5;
    }
    return s;
}

/* The weight (x) and its slope (y). */
MD_INLINE real2 window_at(const md_mesh_view *mesh, int order, int point, real offset)
{
    real2 w = {NUMBER(mesh->window[point][order]), 0};
    UNROLL
    for (int power = order - 1; power >= 0; power--) {
        w.y = power == order - 1 ? w.x : w.y * offset + w.x;
        w.x = w.x * offset + NUMBER(mesh->window[point][power]);
    }
    return w;
}

MD_INLINE int wrap_point(int point, int points)
{
    point += point < 0 ? points : point >= points ? -points : 0;
    return RARELY((unsigned)point >= (unsigned)points) ? (point % points + points) % points : point;
}

MD_INLINE GLOBAL fixed *charge_row(const md_mesh_view *mesh, int x, int y)
{
    return (GLOBAL fixed *)mesh->charge +
           (uint32_t)((wrap_point(x, mesh->grid[0]) * mesh->grid[1] + wrap_point(y, mesh->grid[1])) *
                      mesh->padded[2]);
}

/* For the odd atom that lies outside its block's tile. */
MD_INLINE void spread_outside(const md_mesh_view *mesh, stencil s, real charge)
{
    const int order = mesh->order;
    NO_UNROLL
    for (int point = 0; point < order * order * order; point++) {
        const int at[3] = {point / (order * order), point / order % order, point % order};
        real share = charge;
        UNROLL
        for (int d = 0; d < 3; d++) {
            real weight = 0;
            NO_UNROLL
            for (int power = order; power >= 0; power--)
                weight = weight * s.offset[d] + NUMBER(mesh->window[at[d]][power]);
            share *= weight;
        }
        DEVICE_ADD(charge_row(mesh, s.first[0] + at[0], s.first[1] + at[1]) +
                       wrap_point(s.first[2] + at[2], mesh->grid[2]),
                   round_to_fixed(share));
    }
}

MD_INLINE void spread_atom(const md_mesh_view *mesh, int order, SHARED fixed *corner, stencil s, real charge)
{
    real along_y[MD_MAX_MESH_ORDER], along_z[MD_MAX_MESH_ORDER];
    UNROLL
    for (int p = 0; p < order; p++) {
        along_y[p] = window_at(mesh, order, p, s.offset[1]).x;
        along_z[p] = window_at(mesh, order, p, s.offset[2]).x;
    }
    NO_UNROLL
    for (int x = 0; x < order; x++) {
        const real plane = charge * window_at(mesh, order, x, s.offset[0]).x;
        UNROLL
        for (int y = 0; y < order; y++)
            team_add_row(corner + (x * mesh->tile[1] + y) * mesh->tile[2], order, plane * along_y[y],
                         along_z);
    }
}

/* Adds the tile to the grid and leaves it zero. Each thread follows one line along x. */
MD_INLINE void flush_tile(const md_mesh_view *mesh, SHARED fixed *tile, const int origin[3])
{
    const int plane = mesh->tile[1] * mesh->tile[2], first_x = wrap_point(origin[0], mesh->grid[0]);
    const uint32_t stride = mesh->grid[1] * mesh->padded[2], end = stride * mesh->grid[0];
    FOR_IN_TEAM (line, plane) {
        const int y = small_quotient(line, mesh->tile[2]), z = line - y * mesh->tile[2];
        GLOBAL fixed *to = charge_row(mesh, 0, origin[1] + y) + wrap_point(origin[2] + z, mesh->grid[2]);
        uint32_t at = first_x * stride;
        UNROLL_FOUR
        for (int x = 0; x < mesh->tile[0]; x++) {
            const fixed value = tile[x * plane + line];
            tile[x * plane + line] = 0;
            if (value)
                DEVICE_ADD(to + at, value);
            at = at + stride == end ? 0 : at + stride;
        }
    }
}

MD_INLINE void spread_block(const md_atom_view *atoms, const md_list_view *list, const md_mesh_view *mesh,
                            SHARED fixed *tile, int block)
{
    const int row = small_quotient(block, mesh->blocks[2]), slab = small_quotient(row, mesh->blocks[1]);
    const int place[3] = {slab, row - slab * mesh->blocks[1], block - row * mesh->blocks[2]};
    int first[3], count[3], origin[3];
    UNROLL
    for (int d = 0; d < 3; d++) {
        first[d] = small_quotient(list->cells[d] * place[d], mesh->blocks[d]);
        count[d] = small_quotient(list->cells[d] * (place[d] + 1), mesh->blocks[d]) - first[d];
        origin[d] =
            (int)real_floor((real)first[d] * NUMBER(mesh->points_per_cell[d]) + NUMBER(mesh->tile_start[d]));
    }
    const int columns = count[0] * count[1], threads = md_max(small_quotient(TEAM_THREADS, columns), 1);
    FOR_IN_TEAM (thread, columns * threads) {
        const int c = small_quotient(thread, threads), x = small_quotient(c, count[1]);
        const int column = (first[0] + x) * list->cells[1] + first[1] + c - x * count[1];
        const GLOBAL int32_t *start = list->bin_start + column * (list->cells[2] + 1) + first[2];
        /* Each atom's loads are under way while the one before it is spread. */
        const int end = start[count[2]];
        int rank = start[0] + thread - c * threads;
        real4 next = REAL4S(atoms->slot_xq)[rank < end ? list->slot_of_rank[rank] : 0];
        int later = rank + threads < end ? list->slot_of_rank[rank + threads] : 0;
        for (; rank < end; rank += threads) {
            const real4 xq = next;
            next = REAL4S(atoms->slot_xq)[later];
            later = rank + 2 * threads < end ? list->slot_of_rank[rank + 2 * threads] : 0;
            const stencil s = place_stencil(mesh, xq);
            const real charge = xq.w * NUMBER(mesh->charge_scale);
            bool inside = true;
            int corner = 0;
            UNROLL
            for (int d = 0; d < 3; d++) {
                inside &= (unsigned)(s.first[d] - origin[d]) <= (unsigned)(mesh->tile[d] - mesh->order);
                corner = corner * mesh->tile[d] + (inside ? s.first[d] - origin[d] : 0);
            }
            if (RARELY(!inside))
                spread_outside(mesh, s, charge);
            else
                FOR_THE_ORDER(mesh->order, order, spread_atom(mesh, order, tile + corner, s, charge))
        }
    }
    team_barrier();
    flush_tile(mesh, tile, origin);
    team_barrier();
}

/* Phase. The charge grid is zero beforehand. */
MD_INLINE void spread_charges(const md_atom_view *atoms, const md_list_view *list, const md_mesh_view *mesh,
                              team t)
{
    SHARED fixed *tile = (SHARED fixed *)(SHARED void *)t.memory;
    const int blocks = mesh->blocks[0] * mesh->blocks[1] * mesh->blocks[2];
    if (t.count - 1 - t.index >= blocks)
        return;
    FOR_IN_TEAM (quad, md_divide_up(mesh->tile[0] * mesh->tile[1] * mesh->tile[2], 4))
        ((SHARED real4 *)tile)[quad] = (real4){0, 0, 0, 0};
    team_barrier();
    for (int block = t.count - 1 - t.index; block < blocks; block += t.count)
        spread_block(atoms, list, mesh, tile, block);
}

/* The potential's gradient in grid coordinates. */
MD_INLINE real3 gather_atom(const md_mesh_view *mesh, int order, stencil s)
{
    real2 along_y[MD_MAX_MESH_ORDER];
    real weight_z[MD_MAX_MESH_ORDER], slope_z[MD_MAX_MESH_ORDER];
    uint32_t row[MD_MAX_MESH_ORDER];
    int x = wrap_point(s.first[0], mesh->grid[0]), y = wrap_point(s.first[1], mesh->grid[1]);
    const int z = wrap_point(s.first[2], mesh->grid[2]);
    UNROLL
    for (int p = 0; p < order; p++) {
        const real2 w = window_at(mesh, order, p, s.offset[2]);
        weight_z[p] = w.x, slope_z[p] = w.y;
        along_y[p] = window_at(mesh, order, p, s.offset[1]);
        row[p] = y * mesh->potential_row + z;
        y = y + 1 == mesh->grid[1] ? 0 : y + 1;
    }
    /* Summing over x and y first leaves whole rows, which the host treats as vectors. */
    real value[MD_MAX_MESH_ORDER] = {0}, by_x[MD_MAX_MESH_ORDER] = {0}, by_y[MD_MAX_MESH_ORDER] = {0};
    UNROLL_TWO
    for (int i = 0; i < order; i++) {
        const uint32_t plane = x * mesh->padded[1] * mesh->potential_row;
        const real2 along_x = window_at(mesh, order, i, s.offset[0]);
        real sum[MD_MAX_MESH_ORDER] = {0}, slope[MD_MAX_MESH_ORDER] = {0};
        UNROLL
        for (int j = 0; j < order; j++) {
            const GLOBAL real *potential = REALS(mesh->potential) + (plane + row[j]);
            UNROLL
            for (int k = 0; k < order; k++)
                sum[k] += along_y[j].x * potential[k], slope[k] += along_y[j].y * potential[k];
        }
        UNROLL
        for (int k = 0; k < order; k++)
            value[k] += along_x.x * sum[k], by_x[k] += along_x.y * sum[k], by_y[k] += along_x.x * slope[k];
        x = x + 1 == mesh->grid[0] ? 0 : x + 1;
    }
    real3 gradient = {0, 0, 0};
    UNROLL
    for (int k = 0; k < order; k++)
        gradient = real3_add(gradient,
                             real3_of(weight_z[k] * by_x[k], weight_z[k] * by_y[k], slope_z[k] * value[k]));
    return gradient;
}

enum { GATHER_SLOTS = MD_ON_GPU ? LANES : 256 };

/* Phase, for one wave's GATHER_SLOTS. */
MD_INLINE void gather_forces(const md_atom_view *atoms, const md_mesh_view *mesh, team t, int first,
                             int slots, int weight)
{
    FOR_IN_WAVE (i, md_min(GATHER_SLOTS, slots - first)) {
        const real4 xq = REAL4S(atoms->slot_xq)[first + i];
        if (xq.w == 0)
            continue;
        const stencil s = place_stencil(mesh, xq);
        real3 g = {0, 0, 0};
        FOR_THE_ORDER(mesh->order, order, g = gather_atom(mesh, order, s))
        real force[3];
        UNROLL
        for (int axis = 0; axis < 3; axis++)
            force[axis] = -FORCE_SCALE * (real)weight * xq.w *
                          (g.x * NUMBER(mesh->to_grid[0][axis]) + g.y * NUMBER(mesh->to_grid[1][axis]) +
                           g.z * NUMBER(mesh->to_grid[2][axis]));
        force_add(atoms, t, first + i, real3_of(force[0], force[1], force[2]));
    }
}

#endif
