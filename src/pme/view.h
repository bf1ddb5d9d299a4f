/* view.h: the mesh as kernels see it; plan.h explains the splitting and the window.
 *
 * Devices transform with dense matrices of cosines and sines, which suit any grid size and give only the
 * modes that are kept: along each axis, term 2m is the cosine of mode m and term 2m + 1 its sine. The host
 * uses FFTW. */
#ifndef ANYMD_PME_VIEW_H
#define ANYMD_PME_VIEW_H

#include "offload/types.h"
#include "pme/plan.h"

enum { MD_SHEET_HEADER = 10 }; /* reals: the wave vectors and the influence's scale */

typedef struct {
    int32_t grid[3], order, modes[3];
    md_number to_grid[3][3]; /* to_grid[d] . position is a grid coordinate */
    md_number stencil_start; /* from an atom's grid coordinate to just past its first point */
    md_number wave[3][3];    /* the wave vector of mode 1 along each axis */
    struct {
        double in_double[MD_MAX_MESH_ORDER + 1][MD_MAX_MESH_ORDER];
        float in_float[MD_MAX_MESH_ORDER + 1][MD_MAX_MESH_ORDER];
    } window; /* by power, then by point; zero past the order */

    /* A team spreads a block of the sort's cells onto a tile of the grid in its own memory. */
    int32_t cells[3], blocks[3], tile[3];
    int32_t tile_size;
    GLOBAL void *tiles; /* with FFTW, each block keeps its tile here, and each plane collects its share */
    double points_per_cell[3], tile_start[3];
    md_number charge_scale; /* the charge grid is in fixed point */

    int32_t padded[3], terms[3]; /* points and terms along each axis, rounded up to fours */
    int32_t potential_row;  /* its rows repeat their first points, so that a stencil never wraps along z */
    GLOBAL void *charge;    /* grid[0] x grid[1] x padded[2] */
    GLOBAL void *potential; /* grid[0] x padded[1] x potential_row */
    GLOBAL void *planes;    /* each x plane's transform */
    GLOBAL void *work;      /* work_size reals per team */
    int32_t work_size, plane_size; /* in reals */
    GLOBAL void *forward[3];       /* points x terms */
    GLOBAL void *backward[3];      /* terms x padded points */
    int32_t transform_teams;       /* that transform while the others compute pairs */

    GLOBAL void *deconvolution[3]; /* halved for mode 0 and for Nyquist's, which have no twin */
    GLOBAL void *spectrum;
    md_number inverse_spectrum_step, influence_scale;

    int32_t complex_row, kept_columns;
    void *factors; /* a sheet for each y: the cell that it is for, then what each mode is multiplied by */
    void *axis_forward[3], *axis_backward[3]; /* FFTW's plans */
} md_mesh_view;

#endif
