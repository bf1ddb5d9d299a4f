/* outer_forces.h: what acts on single atoms from outside: constant forces, potentials on grids, and walls.
 * Units: model/units.h. */
#ifndef ANYMD_MODEL_OUTER_FORCES_H
#define ANYMD_MODEL_OUTER_FORCES_H

#include "model/vec.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A constant force, times md_parameters.push_scale. It has no energy. Its virial is about the cell's origin,
 * with the atom never wrapped. */
typedef struct {
    int32_t atom;
    bool without_virial;
    md_vec force;
} md_push;

/* A potential V that is given at the points origin + i step[0] + j step[1] + k step[2], with k varying
 * fastest, from grid_values[first_value]. It is tricubic, and its slope at a point is the difference of the
 * two neighbours over their distance. On the outer faces that slope is zero, and beyond them V is zero. An
 * atom counts at its image nearest to the grid's middle. */
typedef struct {
    int32_t points[3];
    bool linear; /* V is trilinear instead */
    /* Along such an axis, the first point comes again `gap` steps after the last, higher by `offset`. */
    bool periodic[3];
    double gap[3], offset[3];
    md_vec origin, step[3];
    size_t first_value;
} md_grid;

/* The force is -weight grad V, with each component times that of md_parameters.grid_scale. Only if those
 * three are equal is there an energy, in MD_E_EXTERNAL. The virial is as for md_push. */
typedef struct {
    int32_t atom, grid;
    double weight;
} md_grid_atom;

/* With r an atom's distance from a plane, and c12 and c6 its constants with the plane's type: */
typedef enum {
    MD_PLANES_NONE,
    MD_PLANES_9_3,  /* pi density (c12/(45 r^9) - c6/(6 r^3)), of a filled half space */
    MD_PLANES_10_4, /* pi density (c12/(5 r^10) - c6/(2 r^4)), of a sheet */
    MD_PLANES_12_6  /* c12/r^12 - c6/r^6 */
} md_plane_form;

/* The name of the sum of the upper plane's energy. */
#define MD_SUM_UPPER_PLANE "upper plane"

/* Two flat walls, in MD_E_BOUNDARY, without a cutoff. One lies at z = 0, and the other at `height` times the
 * cell's. The virial is the sum of r times the force, along z only. */
typedef struct {
    md_plane_form form;
    int32_t lj_type[2];
    double density[2];
    double height;
    /* Nearer than this, the force stays as it is there, and so does r in the virial. Unless it is positive,
     * an atom beyond a plane stops the run. */
    double linear_below;
} md_planes;

/* The names of the sums of q x, q y and q z, which md_slab adds up. */
#define MD_SUMS_OF_DIPOLE ((const char *const[]){"dipole x", "dipole y", "dipole z"})

/* Takes from an Ewald sum what a slab's copies along z add to it (Yeh and Berkowitz, 1999; Ballenegger,
 * Arnold and Cerda, 2009). With M the sum of q z, never wrapped, Q the net charge and L `height` times the
 * cell's, MD_E_MESH gains 2 pi coulomb_constant (M^2 - Q (sum of q z^2) - Q^2 L^2/12)/V. The virial gains
 * nothing. */
typedef struct {
    double height; /* zero for no correction */
} md_slab;

#endif
