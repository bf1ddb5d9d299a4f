/* solvent.h: puts generalized Born solvent on the device. */
#ifndef ANYMD_SOLVENT_SOLVENT_H
#define ANYMD_SOLVENT_SOLVENT_H

#include "atoms/groups.h"
#include "offload/memory.h"
#include "solvent/view.h"

/* Leaves the view zero if there is no solvent. */
md_status md_solvent_create(md_solvent_view *view, md_memory *memory, const md_system *system,
                            const md_groups *groups, const md_interactions *interactions, md_error *err);

/* Follows the pair list to a new number of slots. */
void md_solvent_fit(md_solvent_view *view, md_memory *memory, int32_t slot_capacity);

#endif
