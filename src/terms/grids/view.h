/* view.h: potentials on grids as kernels see them. Atoms have the device's numbers. */
#ifndef ANYMD_TERMS_GRIDS_VIEW_H
#define ANYMD_TERMS_GRIDS_VIEW_H

#include "model/outer_forces.h"
#include "offload/types.h"

typedef struct {
    md_grid given;
    md_vec middle, to_index[3]; /* to_index[d] . (r - middle) counts steps along axis d */
    double per_gap[3];
    double edge_slope[3]; /* one over the distance in steps between the neighbours of an outer point */
    md_vec scale;
    double energy_scale;
} md_placed_grid;

typedef struct {
    int32_t count;
    GLOBAL md_grid_atom *atom;
    GLOBAL md_placed_grid *grid;
    GLOBAL float *value;
} md_grids_view;

#endif
