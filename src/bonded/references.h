/* references.h: puts position restraints on the device, with references that may follow the cell. */
#ifndef ANYMD_BONDED_REFERENCES_H
#define ANYMD_BONDED_REFERENCES_H

#include "bonded/view.h"
#include "model/protocol.h"
#include "offload/memory.h"

/* The references belong to `cell`. A failure is left in `memory`. */
void md_references_create(md_bonded_view *view, md_memory *memory, const md_system *system,
                          md_reference_rule rule, const md_cell *cell);

#endif
