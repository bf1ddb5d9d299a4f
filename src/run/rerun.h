/* rerun.h: the stage that evaluates, or minimises, each frame of a stored trajectory. It takes no step of
 * dynamics, and a job that has one names no checkpoint. */
#ifndef ANYMD_RUN_RERUN_H
#define ANYMD_RUN_RERUN_H

#include "engine/simulation.h"
#include "format/trajectory.h"

typedef struct md_job md_job;

typedef struct {
    const md_trajectory_format *format;
    const char *path;
    bool keeps_sites; /* see md_placement */
    /* Each frame is then at the stage's first step, and is minimised with the stage's steps and observers.
     * Otherwise it is at its own step or, without one, at the step after the last frame's. */
    bool minimises;
    /* Writes the outputs, once the simulation describes the frame. `end` is that of its minimisation. */
    md_status (*write)(md_job *job, const md_stored_frame *frame, md_minimiser_end end, md_error *err);
} md_rerun_request;

typedef struct {
    md_rerun_request request;
    md_trajectory trajectory;
} md_rerun;

/* For a dialect's `prepare`, once the streams are added: opens the trajectory, and reads its first frame so
 * that a wrong file is refused before any output is touched. */
md_status md_job_prepare_rerun(md_job *job, const md_rerun_request *request, md_error *err);

/* For the driver. */
md_status md_rerun_frames(md_job *job, md_error *err);

#endif
