/* solute.h: solute tempering (REST2), which weakens the interactions of the atoms that are marked as solute.
 */
#ifndef ANYMD_MODEL_SOLUTE_H
#define ANYMD_MODEL_SOLUTE_H

#include "model/protocol.h"
#include "model/system.h"

size_t md_count_solute(const md_system *system);

/* Once the atoms are marked: gives the solute Lennard-Jones types that no other atom has. */
md_status md_set_solute_types_apart(md_system *system, md_error *err);

/* The system at this scale. It shares all lists that do not change, so free it with md_scaled_system_free,
 * whatever the result. */
md_status md_scale_solute(md_system *scaled, const md_system *system, const md_solute_scale *scale,
                          bool scales_bonds, md_error *err);
void md_scaled_system_free(md_system *scaled);

#endif
