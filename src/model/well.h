/* well.h: the coordinate that a well acts on, for output. */
#ifndef ANYMD_MODEL_WELL_H
#define ANYMD_MODEL_WELL_H

#include "model/state.h"
#include "model/system.h"

/* In A or radians, between nearest images. */
double md_well_coordinate(const md_well *well, const md_state *state);

#endif
