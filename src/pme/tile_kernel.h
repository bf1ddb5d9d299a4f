/* tile_kernel.h: where each layer, each spreading block and its tile lie. */
#ifndef ANYMD_PME_TILE_KERNEL_H
#define ANYMD_PME_TILE_KERNEL_H

#include "offload/lanes.h"
#include "pme/view.h"

/* Host threads have no cheap atomics, so they leave their tiles for the transform to collect. */
#define KEEPS_TILES CPU_TUNED

MD_INLINE bool carries_dispersion(const md_mesh_view *mesh)
{
    return FULL_KERNEL && mesh->weight;
}

MD_INLINE int layer_count(const md_mesh_view *mesh)
{
    return FULL_KERNEL ? mesh->layers : 1;
}

MD_INLINE real layer_sign(const md_mesh_view *mesh, int layer)
{
    return FULL_KERNEL && mesh->negative_layers >> layer & 1 ? -1 : 1;
}

/* Of an item among those of all layers, when each has `items`. */
MD_INLINE int layer_of(const md_mesh_view *mesh, int item, int items)
{
    return RARELY(layer_count(mesh) > 1) ? small_quotient(item, items) : 0;
}

MD_INLINE int wrap_point(int point, int points)
{
    point += point < 0 ? points : point >= points ? -points : 0;
    return RARELY((unsigned)point >= (unsigned)points) ? (point % points + points) % points : point;
}

/* In the sort's cells, for the block at `place` along axis d. */
MD_INLINE int block_start(const md_mesh_view *mesh, int d, int place)
{
    return small_quotient(mesh->cells[d] * place, mesh->blocks[d]);
}

/* In grid points, not wrapped. */
MD_INLINE int tile_origin(const md_mesh_view *mesh, int d, int place)
{
    return (int)__builtin_floor(
        __builtin_fma(block_start(mesh, d, place), mesh->points_per_cell[d], mesh->tile_start[d]));
}

MD_INLINE GLOBAL fixed *kept_tile(const md_mesh_view *mesh, int block)
{
    return (GLOBAL fixed *)mesh->tiles + (size_t)block * mesh->tile_size;
}

#endif
