/* mesh_error.h: the model of a mesh's RMS force error, and the shapes that minimise it.
 * docs/internals/mesh.md derives it. A variance is a squared error in units of
 * md_medium.error_scale squared. */
#ifndef ANYMD_PME_MESH_ERROR_H
#define ANYMD_PME_MESH_ERROR_H

#include "pme/splitting.h"
#include "pme/window.h"

/* Shells of wave numbers: the inner ones reach the corners of the box of kept modes. */
enum { MD_INNER_SHELLS = 42, MD_SHELLS = MD_INNER_SHELLS + 40 };

/* What the model knows of a system. */
typedef struct {
    double error_scale; /* kcal/mol/A^(1/2) */
    double ionic_share; /* of the sum of squared charges, the part that molecules carry as net charge */
    double dipole_area; /* the structure factor of long waves over k^2 */
    double skew;        /* the mean square of an edge's length over the cell's width across it */
    /* The share of each shell that lies inside the box of kept modes, by its wave number along one axis. */
    double inside[MD_INNER_SHELLS][MD_WAVES];
    double dropped[MD_SHELLS]; /* the share outside it */
} md_medium;

/* A compact splitting and its window, on a grid whose axes are all alike. */
typedef struct {
    double cutoff, spacing;
    double band; /* the largest wave number kept along an axis, rad/A; at most pi/spacing */
    md_ball_mix mix;
    md_window window;
} md_mesh_design;

md_status md_medium_describe(md_medium *medium, const md_system *system, const md_cell *cell,
                             double coulomb_constant, md_error *err);

/* The job's own settings err by the sum of these. */
typedef struct {
    double mesh, truncation;
} md_ewald_variance;

md_ewald_variance md_ewald_variance_of(const md_medium *medium, const md_cell *cell,
                                       const md_interactions *job);

double md_design_variance(const md_medium *medium, const md_mesh_design *design);

/* Fits the mix, the window and the mix again to the design's lengths, and returns the new variance. */
double md_design_improve(const md_medium *medium, md_mesh_design *design, md_window_workspace *workspace);

#endif
