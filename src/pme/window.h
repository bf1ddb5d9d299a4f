/* window.h: the windows that spread a charge on the grid. Lengths are in grid cells. */
#ifndef ANYMD_PME_WINDOW_H
#define ANYMD_PME_WINDOW_H

#include "pme/plan.h"

typedef struct {
    int order;
    double piece[MD_MAX_MESH_ORDER][MD_MAX_MESH_ORDER + 1]; /* as md_mesh_plan.window */
} md_window;

md_window md_window_bspline(int order);

/* Smooth PME's |b(m)|^2 for a B-spline window. */
double md_bspline_deconvolution(const md_window *spline, int m, int grid);

#endif
