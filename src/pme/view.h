/* view.h: the mesh as kernels see it; plan.h explains the splitting and the window.
 *
 * Devices transform with dense matrices of cosines and sines, which suit any grid size and give only the
 * modes that are kept: along each axis, term 2m is the cosine of mode m and term 2m + 1 its sine. The host
 * uses FFTW. */
#ifndef ANYMD_PME_VIEW_H
#define ANYMD_PME_VIEW_H

#include "offload/types.h"
#include "pme/plan.h"

enum { MD_SHEET_HEADER = 10 }; /* reals: the wave vectors and the inverse volume */

/* A matrix of the transform. Lengths count groups of four reals. */
typedef struct {
    GLOBAL void *at;
    int32_t width, stride;
    int32_t item_step, team_step; /* to the matrix of the next item, and of the next team */
    int32_t layer_step;
    int32_t home; /* where it stays in team memory; -1 if it does not */
    int32_t mark; /* see offload/handover.h; 1 from the transform, 0 from the solve, and -1 for none */
} md_mesh_matrix;

/* out[i][j] = sum over k < depth of left[k][i] right[k][j], where one factor is data and the other a table of
 * cosines and sines. Factors without a home pass through team memory, `room` rows at a time. */
typedef struct {
    md_mesh_matrix data, table, out;
    bool table_is_left;
    bool takes_charges; /* the data is the charge grid, which is fixed point, and cleared as it is read */
    float per_data_width;
    int32_t depth, room;
    int32_t tile_height; /* rows of the result for each thread */
    int32_t next_table;  /* the length of the next product's, if it comes along with this one's */
} md_mesh_product;

typedef struct {
    int32_t grid[3], order, modes[3];
    bool one_sided;          /* see md_ewald */
    md_number per_radian[3]; /* grid points for each radian of the phase of mode 1 */
    md_number stencil_start; /* from an atom's grid coordinate to just past its first point */
    struct {
        double in_double[MD_MAX_MESH_ORDER + 1][MD_MAX_MESH_ORDER];
        float in_float[MD_MAX_MESH_ORDER + 1][MD_MAX_MESH_ORDER];
    } window; /* by power, then by point; zero past the order */

    /* A mesh of dispersion has layers (pme/layers.h), each with its own grids. That of charges has one. */
    int32_t layers, types;
    uint32_t negative_layers;
    GLOBAL void *weight; /* NULL for charges */
    GLOBAL int32_t *slot_type;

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
    md_mesh_product product[3][2]; /* of each stage */
    int32_t spread_teams;          /* the first so many spread, while the others compute pairs */
    int32_t transform_teams;       /* the same for the transform; no more than spread */

    GLOBAL void *deconvolution[3]; /* halved for mode 0 and for Nyquist's, which have no twin */
    GLOBAL void *spectrum;
    md_number inverse_spectrum_step;
    md_number influence_scale; /* times the volume */

    int32_t complex_row, kept_columns;
    void *factors; /* a sheet for each y: the cell that it is for, then what each mode is multiplied by */
    void *axis_forward[3], *axis_backward[3]; /* FFTW's plans */

    /* A line is the kept modes with one place along y. A rank of a split system solves only some. */
    int32_t first_line, own_lines; /* the second is zero for all */
} md_mesh_view;

#endif
