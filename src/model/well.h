/* well.h: the coordinate that a well acts on, for output. */
#ifndef ANYMD_MODEL_WELL_H
#define ANYMD_MODEL_WELL_H

#include "model/state.h"
#include "model/system.h"

/* The distance, angle or torsion of the atoms that are not -1: in A or radians, between nearest images. */
double md_inner_coordinate(const int32_t atom[4], const md_state *state, const md_vec dual[3]);
/* A torsion lies within half a turn of the well's middle. */
double md_well_coordinate(const md_well *well, const md_state *state);

#endif
