/* read_ahead.h: threads that read and decode a trajectory's next frames while the caller works on one. */
#ifndef ANYMD_RUN_READ_AHEAD_H
#define ANYMD_RUN_READ_AHEAD_H

#include "engine/frames.h"
#include "format/trajectory.h"

typedef struct md_read_ahead md_read_ahead;

typedef struct {
    md_stored_frame stored;
    md_cell cell;             /* as the simulation is to have it */
    md_frame_buffer arranged; /* only if an order was given */
} md_ready_frame;

typedef struct {
    md_trajectory *trajectory; /* the threads have it until they are stopped */
    int threads;
    /* Frames take its origin, its periodic edges and, if they lack them, its angles. */
    md_cell cell;
    bool cell_is_optional;      /* a frame without one is no error, and gets this */
    const md_atom_order *order; /* may be NULL */
} md_read_ahead_request;

/* Stop it whatever the result. */
md_status md_read_ahead_start(md_read_ahead **out, const md_read_ahead_request *request, md_error *err);
/* Frames and failures come in the file's order, and NULL after the last. A frame lasts until the next call.
 */
md_status md_read_ahead_next(md_read_ahead *ahead, const md_ready_frame **frame, md_error *err);
/* NULL is harmless. */
void md_read_ahead_stop(md_read_ahead *ahead);

#endif
