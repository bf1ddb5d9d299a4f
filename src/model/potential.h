/* potential.h: the function whose gradient comes nearest to one that is given on a grid. */
#ifndef ANYMD_MODEL_POTENTIAL_H
#define ANYMD_MODEL_POTENTIAL_H

#include "model/error.h"
#include "model/variables.h"

/* The last axis varies fastest. Unused axes have one bin, and wrap. */
typedef struct {
    int dimensions;
    int bins[MD_GRID_AXES];
    bool wraps[MD_GRID_AXES];
    double width[MD_GRID_AXES];
} md_lattice;

/* The corners of the bins along an axis. */
static inline int md_lattice_corners(const md_lattice *lattice, int axis)
{
    return lattice->bins[axis] + !lattice->wraps[axis];
}

/* From each bin's gradient to the values at the corners, by least squares. The least of them is zero. */
md_status md_integrate_gradient(const md_lattice *lattice, const double *gradient, double *potential,
                                md_error *err);

#endif
