/* host_sum.h: the two halves of a plan's Coulomb sum, on the host. Each adds to the totals, and to a force
 * for each of the sorted charges. */
#ifndef ANYMD_PME_HOST_SUM_H
#define ANYMD_PME_HOST_SUM_H

#include "pme/charges.h"
#include "pme/plan.h"

/* The mesh, with the term of a net charge. */
md_status md_host_mesh_sum(const md_mesh_plan *plan, const md_charges *charges, md_coulomb_totals *totals,
                           md_vec *force, md_error *err);

/* The pair and self terms of `plan` less those of `other`, whose cutoff is the charges' reach and no shorter.
 * The 1/r of close pairs cancels, so exclusions do not matter. */
md_status md_host_pair_difference(const md_mesh_plan *plan, const md_mesh_plan *other,
                                  const md_charges *charges, md_coulomb_totals *totals, md_vec *force,
                                  md_error *err);

#endif
