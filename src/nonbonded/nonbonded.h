/* nonbonded.h: turns a protocol's interactions into the constants and tables of the pair kernels. */
#ifndef ANYMD_NONBONDED_NONBONDED_H
#define ANYMD_NONBONDED_NONBONDED_H

#include "atoms/atoms.h"
#include "nonbonded/view.h"

/* `plan` is NULL without a mesh. `written` is the job's own plan if fixed atoms must give that plan's
 * energies under another one, and NULL otherwise. *self_energy is the constant that each charge
 * adds alone. */
md_status md_pairs_create(md_pair_view *view, double *self_energy, md_memory *memory, const md_system *system,
                          const md_atoms *atoms, const md_interactions *interactions,
                          const md_mesh_plan *plan, const md_mesh_plan *written, md_error *err);

/* For other charges, or other coefficients of the same types. */
void md_pairs_renew(md_pair_view *view, double *self_energy, md_memory *memory, const md_system *system,
                    const md_atoms *atoms);

/* Afterwards, for a plan of dispersion. */
void md_pairs_add_dispersion(md_pair_view *view, md_memory *memory, const md_mesh_plan *plan);

#endif
