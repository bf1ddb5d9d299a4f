/* gauge.h: how far a plan's Coulomb sum is from a converged one, on an actual configuration. */
#ifndef ANYMD_PME_GAUGE_H
#define ANYMD_PME_GAUGE_H

#include "pme/charges.h"
#include "pme/plan.h"

/* In kcal/mol and Angstrom. */
typedef struct {
    double force;  /* root mean square over all atoms */
    double energy; /* in size */
    double virial; /* the size of its worst element */
} md_mesh_errors;

typedef struct {
    md_charges charges;
    double atoms, coulomb_constant;
    md_mesh_plan converged;
    md_coulomb_totals mesh_totals; /* of that plan, as is the next */
    md_vec *mesh_force;
} md_mesh_gauge;

/* The gauge errs about a hundred times less than the job's own mesh. *out is NULL if there is nothing to
 * measure, or if the charges are heaped. */
md_status md_mesh_gauge_create(md_mesh_gauge **out, const md_system *system, const md_state *state,
                               const md_interactions *job, int threads, md_error *err);
void md_mesh_gauge_destroy(md_mesh_gauge *gauge);

/* The plan's cutoff is at most the job's. */
md_status md_mesh_gauge_read(const md_mesh_gauge *gauge, const md_mesh_plan *plan, md_mesh_errors *errors,
                             md_error *err);

#endif
