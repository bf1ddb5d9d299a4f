/* replicate.h: tiling a periodic system, and copying molecules. */
#ifndef ANYMD_MODEL_REPLICATE_H
#define ANYMD_MODEL_REPLICATE_H

#include "model/state.h"
#include "model/system.h"

/* Copy 0 is the original, and the last edge counts fastest. A term that reaches across the cell's boundary
 * joins neighbouring copies. The origin stays. After a failure, both arguments are only fit to be freed. */
md_status md_replicate(md_system *system, md_state *state, const int copies[3], md_error *err);

/* Adds copies of a molecule whose Lennard-Jones types and CMAP grids are already the system's. */
md_status md_append_copies(md_system *system, const md_system *part, size_t copies, md_error *err);

/* Fills an empty system with the atoms whose new `number` is not negative, and the terms among them. The
 * numbers must ascend from zero. Collective variables and grids are left out. */
md_status md_copy_part(md_system *part, const md_system *system, const int32_t *number, md_error *err);

#endif
