/* spread_kernel.h: charges onto the grid, and forces back from it. Each thread takes one atom. */
#ifndef ANYMD_PME_SPREAD_KERNEL_H
#define ANYMD_PME_SPREAD_KERNEL_H

#include "atoms/kernel.h"
#include "offload/quads.h"
#include "pairlist/view.h"
#include "pme/tile_kernel.h"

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
    int layer;
} stencil;

/* A slot's position, and what the layer carries for it. */
MD_INLINE real4 source_at(const md_atom_view *atoms, const md_mesh_view *mesh, int layer, int slot)
{
    real4 xq = REAL4S(atoms->slot_xq)[slot];
    if (carries_dispersion(mesh))
        xq.w = REALS(mesh->weight)[layer * mesh->types + mesh->slot_type[slot]];
    return xq;
}

/* See MD_VEIL. */
MD_INLINE real unveiled(const md_mesh_view *mesh, real charge)
{
    return FULL_KERNEL && real_abs(charge) < (real)MD_LEAST_CHARGE && !carries_dispersion(mesh)
               ? charge * (real)(1 / MD_VEIL)
               : charge;
}

MD_INLINE stencil place_stencil(const md_cell_view *cell, const md_mesh_view *mesh, real4 xq)
{
    stencil s = {.layer = 0};
    UNROLL
    for (int d = 0; d < 3; d++) {
        const real phase = NUMBER(cell->wave[d][0]) * xq.x + NUMBER(cell->wave[d][1]) * xq.y +
                           NUMBER(cell->wave[d][2]) * xq.z;
        const real u = phase * NUMBER(mesh->per_radian[d]) + NUMBER(mesh->stencil_start);
        const real first = real_floor(u);
        s.first[d] = (int)first;
        s.offset[d] = u - first - (real)0.5;
    }
    return s;
}

#if CPU_TUNED
typedef struct {
    int32_t first[3][LANES];
    real offset[3][LANES];
} lane_stencils;

/* A loop that compiles to vector code. Lanes that are not `wanted` are placed at the centre. */
MD_INLINE lane_stencils place_stencils(const md_cell_view *cell, const md_mesh_view *mesh, vreal4 xq,
                                       vint wanted)
{
    lane_stencils all;
    real at[3][LANES];
    const vreal kept[3] = {vreal_keep(wanted, xq.x), vreal_keep(wanted, xq.y), vreal_keep(wanted, xq.z)};
    memcpy(at, kept, sizeof at);
    FOR_LANES (l) {
        const stencil s = place_stencil(cell, mesh, (real4){at[0][l], at[1][l], at[2][l], 0});
        UNROLL
        for (int d = 0; d < 3; d++)
            all.first[d][l] = s.first[d], all.offset[d][l] = s.offset[d];
    }
    return all;
}

MD_INLINE vreal4 sources_at(const md_atom_view *atoms, const md_mesh_view *mesh, int layer, vint slot)
{
    vreal4 xq = vreal4_gather(REAL4S(atoms->slot_xq), slot);
    if (carries_dispersion(mesh))
        xq.w = vreal_gather(REALS(mesh->weight), layer * mesh->types + vint_gather(mesh->slot_type, slot));
    else if (FULL_KERNEL)
        xq.w = vreal_select(vreal_less(vreal_abs(xq.w), vreal_all((real)MD_LEAST_CHARGE)),
                            xq.w * (real)(1 / MD_VEIL), xq.w);
    return xq;
}

MD_INLINE stencil stencil_of_lane(const lane_stencils *all, int layer, int l)
{
    return (stencil){{all->first[0][l], all->first[1][l], all->first[2][l]},
                     {all->offset[0][l], all->offset[1][l], all->offset[2][l]},
                     layer};
}
#endif

enum { MOST_QUADS = MD_MAX_MESH_ORDER / 4 };

#define FOR_QUADS(q, order)                                                                                  \
    UNROLL                                                                                                   \
    for (int q = 0; q < ((order) + 3) / 4; q++)

typedef struct {
    quad weight[MOST_QUADS], slope[MOST_QUADS];
} window;

MD_INLINE window window_at(const md_mesh_view *mesh, int order, real offset)
{
    window w = {0};
    FOR_QUADS (q, order) {
        UNROLL
        for (int power = order; power >= 0; power--) {
            const real *c = NUMBER(mesh->window)[power] + (ptrdiff_t)4 * q;
            if (power < order)
                w.slope[q] = power == order - 1 ? w.weight[q] : w.slope[q] * offset + w.weight[q];
            w.weight[q] = power == order ? (quad){c[0], c[1], c[2], c[3]}
                                         : w.weight[q] * offset + (quad){c[0], c[1], c[2], c[3]};
        }
    }
    return w;
}

/* The weight (x) and slope (y) of one point. Only the lowest order is worth unrolling along x; for the
 * others, whose `point` is no constant, it is worked out afresh. */
MD_INLINE real2 window_point(const md_mesh_view *mesh, int order, int point, real offset)
{
    if (order == 4) {
        const window w = window_at(mesh, order, offset);
        return (real2){w.weight[0][point], w.slope[0][point]};
    }
    real2 w = {0, 0};
    UNROLL
    for (int power = order; power >= 0; power--)
        w = (real2){w.x * offset + NUMBER(mesh->window)[power][point], w.y * offset + w.x};
    return w;
}

#define FOR_EACH_PLANE(x, order, statement)                                                                  \
    if ((order) == 4) {                                                                                      \
        UNROLL                                                                                               \
        for (int x = 0; x < 4; x++)                                                                          \
            statement;                                                                                       \
    } else {                                                                                                 \
        NO_UNROLL                                                                                            \
        for (int x = 0; x < (order); x++)                                                                    \
            statement;                                                                                       \
    }

MD_INLINE GLOBAL fixed *charge_row(const md_mesh_view *mesh, int layer, int x, int y)
{
    return (GLOBAL fixed *)mesh->charge +
           (uint32_t)(((layer * mesh->grid[0] + wrap_point(x, mesh->grid[0])) * mesh->grid[1] +
                       wrap_point(y, mesh->grid[1])) *
                      mesh->padded[2]);
}

MD_INLINE real share_of_point(const md_mesh_view *mesh, stencil s, const int at[3], real share)
{
    UNROLL
    for (int d = 0; d < 3; d++) {
        real weight = 0;
        NO_UNROLL
        for (int power = mesh->order; power >= 0; power--)
            weight = weight * s.offset[d] + NUMBER(mesh->window)[power][at[d]];
        share *= weight;
    }
    return share;
}

/* For the odd atom that lies outside its block's tile. */
APART void spread_outside(const md_mesh_view *mesh, stencil s, real charge)
{
    const int order = mesh->order;
    NO_UNROLL
    for (int point = 0; point < order * order * order; point++) {
        const int at[3] = {point / (order * order), point / order % order, point % order};
        const real share = share_of_point(mesh, s, at, charge);
        DEVICE_ADD(charge_row(mesh, s.layer, s.first[0] + at[0], s.first[1] + at[1]) +
                       wrap_point(s.first[2] + at[2], mesh->grid[2]),
                   round_to_fixed(share));
    }
}

MD_INLINE void spread_plane(int order, SHARED fixed *corner, int row, real charge, const window *y,
                            const window *z)
{
    UNROLL
    for (int j = 0; j < order; j++)
        FOR_QUADS (q, order)
            quad_add_fixed(corner + j * row + 4 * q, order - 4 * q,
                           CPU_TUNED ? charge * (y->weight[j / 4][j % 4] * z->weight[q])
                                     : charge * y->weight[j / 4][j % 4] * z->weight[q]);
}

MD_INLINE void spread_atom(const md_mesh_view *mesh, int order, SHARED fixed *corner, stencil s, real charge)
{
    const window y = window_at(mesh, order, s.offset[1]), z = window_at(mesh, order, s.offset[2]);
    const int row = mesh->tile[2], plane = mesh->tile[1] * row;
    real weight[4] = {0};
    FOR_EACH_PLANE(x, 4, weight[x] = order == 4 ? window_point(mesh, 4, x, s.offset[0]).x : 0)
    FOR_EACH_PLANE(
        x, order,
        spread_plane(order, corner + x * plane, row,
                     charge * (order == 4 ? weight[x] : window_point(mesh, order, x, s.offset[0]).x), &y, &z))
}

/* Adds the tile to the grid and leaves it zero. Each thread follows one line along x. */
MD_INLINE void flush_tile(const md_mesh_view *mesh, int layer, SHARED fixed *tile, const int origin[3])
{
    const int plane = mesh->tile[1] * mesh->tile[2], first_x = wrap_point(origin[0], mesh->grid[0]);
    const uint32_t stride = mesh->grid[1] * mesh->padded[2], end = stride * mesh->grid[0];
    FOR_IN_TEAM (line, plane) {
        const int y = small_quotient(line, mesh->tile[2]), z = line - y * mesh->tile[2];
        GLOBAL fixed *to =
            charge_row(mesh, layer, 0, origin[1] + y) + wrap_point(origin[2] + z, mesh->grid[2]);
        uint32_t at = first_x * stride;
        UNROLL_DEVICE_ADDS
        for (int x = 0; x < mesh->tile[0]; x++) {
            const fixed value = tile[x * plane + line];
            tile[x * plane + line] = 0;
            if (value)
                DEVICE_ADD(to + at, value);
            at = at + stride == end ? 0 : at + stride;
        }
    }
}

MD_INLINE void spread_stencil(const md_mesh_view *mesh, SHARED fixed *tile, const int origin[3], stencil s,
                              real charge)
{
    if (carries_dispersion(mesh) && charge == 0)
        return;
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

#if CPU_TUNED
MD_INLINE void spread_ranks(const md_atom_view *atoms, const md_list_view *list, const md_mesh_view *mesh,
                            fixed *tile, const int origin[3], int layer, int rank, int end)
{
    for (; rank < end; rank += LANES) {
        const vint present = rank + lane_numbers() < end;
        const vint slot =
            vint_gather(list->slot_of_rank, vint_select(present, rank + lane_numbers(), vint_all(rank)));
        const vreal4 xq = sources_at(atoms, mesh, layer, slot);
        const lane_stencils stencils = place_stencils(cell_of(atoms), mesh, xq, present);
        const vreal scaled = xq.w * NUMBER(mesh->charge_scale);
        real charge[LANES];
        memcpy(charge, &scaled, sizeof charge);
        for (int l = 0; l < md_min(end - rank, LANES); l++)
            spread_stencil(mesh, tile, origin, stencil_of_lane(&stencils, layer, l), charge[l]);
    }
}
#endif

MD_INLINE void spread_block(const md_atom_view *atoms, const md_list_view *list, const md_mesh_view *mesh,
                            SHARED fixed *tile, int layer, int block)
{
    const int row = small_quotient(block, mesh->blocks[2]), slab = small_quotient(row, mesh->blocks[1]);
    const int place[3] = {slab, row - slab * mesh->blocks[1], block - row * mesh->blocks[2]};
    int first[3], count[3], origin[3];
    UNROLL
    for (int d = 0; d < 3; d++) {
        first[d] = block_start(mesh, d, place[d]);
        count[d] = block_start(mesh, d, place[d] + 1) - first[d];
        origin[d] = tile_origin(mesh, d, place[d]);
    }
    const int columns = count[0] * count[1], threads = md_max(small_quotient(TEAM_THREADS, columns), 1);
    FOR_IN_TEAM (thread, columns * threads) {
        const int c = small_quotient(thread, threads), x = small_quotient(c, count[1]);
        const int column = (first[0] + x) * list->cells[1] + first[1] + c - x * count[1];
        const GLOBAL int32_t *start = list->bin_start + column * (list->cells[2] + 1) + first[2];
#if CPU_TUNED
        const int ahead = column + (c + 1 - x * count[1] < count[1] ? 1 : list->cells[1] - count[1] + 1);
        if (c + 1 < columns) {
            const int32_t *later = start + (ahead - column) * (list->cells[2] + 1);
            prefetch_bytes(REAL4S(atoms->slot_xq) + later[0],
                           (later[count[2]] - later[0]) * (int)sizeof(real4));
        }
        spread_ranks(atoms, list, mesh, tile, origin, layer, start[0], start[count[2]]);
#else
        /* Each atom's loads are under way while the one before it is spread. */
        const int end = start[count[2]];
        int rank = start[0] + thread - c * threads;
        prefetch(REAL4S(atoms->slot_xq) + rank); /* its slot is in the same cluster */
        real4 next = source_at(atoms, mesh, layer, rank < end ? list->slot_of_rank[rank] : 0);
        int later = rank + threads < end ? list->slot_of_rank[rank + threads] : 0;
        for (; rank < end; rank += threads) {
            const real4 xq = next;
            next = source_at(atoms, mesh, layer, later);
            later = rank + 2 * threads < end ? list->slot_of_rank[rank + 2 * threads] : 0;
            stencil s = place_stencil(cell_of(atoms), mesh, xq);
            s.layer = layer;
            const real charge = unveiled(mesh, xq.w) * NUMBER(mesh->charge_scale);
            spread_stencil(mesh, tile, origin, s, charge);
        }
#endif
    }
    if (KEEPS_TILES)
        return;
    team_barrier();
    flush_tile(mesh, layer, tile, origin);
    team_barrier();
}

MD_INLINE int transforming_teams(const md_mesh_view *charges, const md_mesh_view *dispersion)
{
    return charges->transform_teams + (FULL_KERNEL ? dispersion->transform_teams : 0);
}

/* A team's place among those that work on one of two meshes at once; past the last if it does not. First come
 * the teams that transform either mesh, and then those that only spread. */
MD_INLINE int mesh_rank(const md_mesh_view *charges, const md_mesh_view *dispersion, team t,
                        bool for_dispersion)
{
    const int first = charges->transform_teams, second = FULL_KERNEL ? dispersion->transform_teams : 0;
    if (t.index < first)
        return for_dispersion ? t.count : t.index;
    if (t.index < first + second)
        return for_dispersion ? t.index - first : t.count;
    if (!for_dispersion)
        return t.index - second;
    return t.index < second + charges->spread_teams ? t.count : t.index - charges->spread_teams;
}

/* Phase. The charge grid is zero beforehand. */
APART void spread_charges(const md_atom_view *atoms, const md_list_view *list, const md_mesh_view *mesh,
                          team t)
{
    const int blocks = mesh->blocks[0] * mesh->blocks[1] * mesh->blocks[2];
    for (int first = t.count - 1 - t.index, block = first; block < layer_count(mesh) * blocks;
         block += t.count) {
#if KEEPS_TILES
        fixed *tile = kept_tile(mesh, block);
#else
        SHARED fixed *tile = (SHARED fixed *)(SHARED void *)t.memory;
#endif
        if (KEEPS_TILES || block == first) {
            const int fours = mesh->tile_size / 4;
            FOR_IN_TEAM (four, fours)
                ((SHARED real4 *)tile)[four] = (real4){0, 0, 0, 0};
            team_barrier();
        }
        const int layer = layer_of(mesh, block, blocks);
        spread_block(atoms, list, mesh, tile, layer, block - layer * blocks);
    }
}

typedef struct {
    int x;
    uint32_t row[MD_MAX_MESH_ORDER];
    window y;
    quad value[MOST_QUADS], by_x[MOST_QUADS], by_y[MOST_QUADS]; /* summed over x and y, for each z */
} gathering;

MD_INLINE void gather_plane(const md_mesh_view *mesh, int order, gathering *g, real2 x)
{
    const uint32_t plane = g->x * mesh->padded[1] * mesh->potential_row;
    FOR_QUADS (q, order) {
        quad sum = {0}, slope = {0};
        UNROLL
        for (int j = 0; j < order; j++) {
            const quad potential =
                quad_load(REALS(mesh->potential) + (plane + g->row[j]) + (ptrdiff_t)4 * q, order - 4 * q);
            sum += g->y.weight[j / 4][j % 4] * potential, slope += g->y.slope[j / 4][j % 4] * potential;
        }
        g->value[q] += x.x * sum, g->by_x[q] += x.y * sum, g->by_y[q] += x.x * slope;
    }
    g->x = g->x + 1 == mesh->grid[0] ? 0 : g->x + 1;
}

MD_INLINE gathering gather_planes(const md_mesh_view *mesh, int order, stencil s)
{
    gathering g = {.x = wrap_point(s.first[0], mesh->grid[0]), .y = window_at(mesh, order, s.offset[1])};
    const int z = wrap_point(s.first[2], mesh->grid[2]);
    int y = wrap_point(s.first[1], mesh->grid[1]);
    UNROLL
    for (int j = 0; j < order; j++) {
        g.row[j] = (s.layer * mesh->grid[0] * mesh->padded[1] + y) * mesh->potential_row + z;
        y = y + 1 == mesh->grid[1] ? 0 : y + 1;
    }
    FOR_EACH_PLANE(x, order, gather_plane(mesh, order, &g, window_point(mesh, order, x, s.offset[0])))
    return g;
}

/* The potential's gradient in grid coordinates. */
MD_INLINE real3 gather_atom(const md_mesh_view *mesh, int order, stencil s)
{
    const gathering g = gather_planes(mesh, order, s);
    const window along = window_at(mesh, order, s.offset[2]);
    real3 gradient = {0, 0, 0};
    FOR_QUADS (q, order) {
        const quad by_x = along.weight[q] * g.by_x[q], by_y = along.weight[q] * g.by_y[q],
                   by_z = along.slope[q] * g.value[q];
        UNROLL
        for (int k = 0; k < md_min(4, order - 4 * q); k++)
            gradient = real3_add(gradient, real3_of(by_x[k], by_y[k], by_z[k]));
    }
    return gradient;
}

enum { GATHER_SLOTS = MD_ON_GPU ? LANES : 256 };

#if CPU_TUNED
/* Only the sums over x and y are taken atom by atom; the rest has an atom to a lane. */
MD_INLINE void gather_lanes(const md_atom_view *atoms, const md_mesh_view *mesh, int order, team t, int layer,
                            int first, int slots, real scale)
{
    const vint slot = vint_select(first + lane_numbers() < slots, first + lane_numbers(),
                                  vint_all(atoms->slot_capacity - 1));
    const vreal4 xq = sources_at(atoms, mesh, layer, slot);
    const vint charged = vreal_less(vreal_all(0), vreal_abs(xq.w));
    if (!wave_any(charged))
        return;
    const lane_stencils stencils = place_stencils(cell_of(atoms), mesh, xq, charged);
    real4 sums[3][MOST_QUADS][LANES];
    NO_UNROLL
    FOR_LANES (l) {
        const gathering g = gather_planes(mesh, order, stencil_of_lane(&stencils, layer, l));
        FOR_QUADS (q, order)
            *(quad *)&sums[0][q][l] = g.by_x[q], *(quad *)&sums[1][q][l] = g.by_y[q],
                   *(quad *)&sums[2][q][l] = g.value[q];
    }
    vreal gradient[3] = {{0}}, offset;
    memcpy(&offset, stencils.offset[2], sizeof offset);
    FOR_QUADS (q, order) {
        const vreal4 sum[3] = {vreal4_load(sums[0][q]), vreal4_load(sums[1][q]), vreal4_load(sums[2][q])};
        UNROLL
        for (int k = 0; k < md_min(4, order - 4 * q); k++) {
            vreal weight = vreal_all(NUMBER(mesh->window)[order][4 * q + k]), slope = vreal_all(0);
            UNROLL
            for (int power = order - 1; power >= 0; power--)
                slope = slope * offset + weight,
                weight = weight * offset + NUMBER(mesh->window)[power][4 * q + k];
            UNROLL
            for (int d = 0; d < 3; d++)
                gradient[d] += (d < 2 ? weight : slope) * (k == 0   ? sum[d].x
                                                           : k == 1 ? sum[d].y
                                                           : k == 2 ? sum[d].z
                                                                    : sum[d].w);
        }
    }
    vreal force[3];
    UNROLL
    for (int axis = 0; axis < 3; axis++)
        force[axis] = scale * xq.w *
                      (gradient[0] * NUMBER(mesh->per_radian[0]) * NUMBER(cell_of(atoms)->wave[0][axis]) +
                       gradient[1] * NUMBER(mesh->per_radian[1]) * NUMBER(cell_of(atoms)->wave[1][axis]) +
                       gradient[2] * NUMBER(mesh->per_radian[2]) * NUMBER(cell_of(atoms)->wave[2][axis]));
    force_add_lanes(atoms, t, slot, vreal3_of(force[0], force[1], force[2]));
}
#endif

/* Phase, for one wave's GATHER_SLOTS. The potential is there once `ready` opens. */
APART void gather_forces(const md_atom_view *atoms, const md_mesh_view *mesh, team t, int layer, int first,
                         int slots, int weight, gate ready)
{
    const real scale = -FORCE_SCALE * (real)weight * layer_sign(mesh, layer);
#if CPU_TUNED
    (void)ready;
    for (int base = first; base < md_min(first + GATHER_SLOTS, slots); base += LANES)
        FOR_THE_ORDER(mesh->order, order, gather_lanes(atoms, mesh, order, t, layer, base, slots, scale))
#else
    FOR_IN_WAVE (i, GATHER_SLOTS) {
        const real4 xq = source_at(atoms, mesh, layer, md_min(first + i, slots - 1));
        wave_wait(ready);
        if (first + i >= slots || xq.w == 0)
            continue;
        stencil s = place_stencil(cell_of(atoms), mesh, xq);
        s.layer = layer;
        real3 g = {0, 0, 0};
        FOR_THE_ORDER(mesh->order, order, g = gather_atom(mesh, order, s))
        real force[3];
        UNROLL
        for (int axis = 0; axis < 3; axis++)
            force[axis] = scale * unveiled(mesh, xq.w) *
                          (g.x * NUMBER(mesh->per_radian[0]) * NUMBER(cell_of(atoms)->wave[0][axis]) +
                           g.y * NUMBER(mesh->per_radian[1]) * NUMBER(cell_of(atoms)->wave[1][axis]) +
                           g.z * NUMBER(mesh->per_radian[2]) * NUMBER(cell_of(atoms)->wave[2][axis]));
        force_add(atoms, t, first + i, real3_of(force[0], force[1], force[2]));
    }
#endif
}

#endif
