/* mesh_reference.h: what a mesh plan means, and the Ewald sum that it stands for, in plain double precision.
 * Results lack the Coulomb constant. The virial is the sum of r (x) f: minus the energy's derivative by
 * strain. */
#ifndef ANYMD_TESTS_MESH_REFERENCE_H
#define ANYMD_TESTS_MESH_REFERENCE_H

#include "pme/plan.h"

typedef struct {
    size_t count;
    const double *charge;
    const md_vec *position;
    md_cell cell;
} point_charges;

/* Each function below adds to these. */
typedef struct {
    double energy;
    md_tensor virial;
    md_vec *force;
} coulomb_sums;

/* Spread, transform, solve and gather. */
void reference_mesh(const md_mesh_plan *plan, const point_charges *charges, coulomb_sums *sums);

/* The rest of the plan's sum: 1/r - S over all pairs, the self term and the net-charge term. */
void reference_mesh_complement(const md_mesh_plan *plan, const point_charges *charges, coulomb_sums *sums);

/* The Ewald sum with a neutralising background, converged to about 1e-10. It owes nothing to a plan. */
void reference_ewald_sum(const point_charges *charges, coulomb_sums *sums);

#endif
