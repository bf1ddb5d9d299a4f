/* state.h: what changes during a run. Atoms are in input order and are never wrapped into the cell. */
#ifndef ANYMD_MODEL_STATE_H
#define ANYMD_MODEL_STATE_H

#include "model/cell.h"
#include "model/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t atoms;
    md_vec *position; /* A */
    md_vec *velocity; /* A/ps; see md_protocol.velocities_lag */
    md_cell cell;
    md_vec strain_rate; /* the barostat's, along x, y and z; 1/ps */
    int64_t step;
} md_state;

/* Everything starts at zero. */
md_status md_state_create(md_state *state, size_t atoms, md_error *err);
void md_state_free(md_state *state);

#endif
