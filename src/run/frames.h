/* frames.h: copies of the current step, for trajectories and restart files. */
#ifndef ANYMD_RUN_FRAMES_H
#define ANYMD_RUN_FRAMES_H

#include "model/wrap.h"

typedef struct md_job md_job;

/* The point that molecules are wrapped around. */
typedef enum {
    MD_AROUND_CELL_ORIGIN,
    MD_AROUND_ZERO,
    MD_AROUND_BOX_MIDDLE /* of the box that has a corner at zero */
} md_wrap_centre;

typedef struct {
    bool velocities, forces;
    md_wrap_rule wrap;
    md_wrap_centre centre;
    bool on_fixed_atoms; /* their forces are given too */
} md_frame_request;

typedef struct {
    const int32_t *molecule; /* for the dialect to set: each atom's, from 0; NULL to go by the bonds */
    md_vec *force;
    md_wrapper wrapper;
} md_frame_data;

/* Fills job->state and, if they are asked for, job->frame.force. */
md_status md_job_fetch_frame(md_job *job, md_frame_request request, md_error *err);

void md_frame_data_free(md_frame_data *frame);

#endif
