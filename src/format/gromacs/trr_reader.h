/* trr_reader.h: one frame of a .trr file as the start of a run. format/trajectory.h reads them all. */
#ifndef ANYMD_FORMAT_GROMACS_TRR_READER_H
#define ANYMD_FORMAT_GROMACS_TRR_READER_H

#include "model/state.h"

/* Says what is wanted, and then what was found. */
typedef struct {
    double time;         /* ps; the first frame from then on, or the last if it is negative */
    bool has_velocities; /* frames without any then count only if there are no others */
} md_trr_start;

/* Sets the cell, the positions and the velocities of a state that has room for the atoms. */
md_status md_trr_read_start(md_trr_start *start, md_state *state, const char *path, md_error *err);

#endif
