/* checkpoints.h: what a job knows of its checkpoints. docs/checkpoint.md has the rules.
 *
 * A resumed job reads its inputs and creates its simulation as the first one did. It is `pending` until it
 * reaches the stage in which it was saved; the driver then restores the simulation and the kept sections. */
#ifndef ANYMD_RUN_CHECKPOINTS_H
#define ANYMD_RUN_CHECKPOINTS_H

#include "engine/simulation.h"
#include "run/sections.h"

enum { MD_START_FILES = 3, MD_REFERENCE_FILE = MD_START_FILES, MD_INPUT_FILES };

/* The names that resuming depends on. Any may be NULL, and all last as long as the session. */
typedef struct {
    const char *checkpoint;
    const char *resumes_from;          /* if not from `checkpoint` */
    const char *input[MD_INPUT_FILES]; /* those of the start, and then the restraints' references */
    const char *result;                /* the last coordinates, which may replace an input */
    const char *restart;               /* another output that may */
    bool extends;                      /* a finished job may be given its own output as its start */
} md_job_files;

/* The section "job". */
typedef struct {
    char dialect[16];
    uint64_t seed;
    int64_t finished;
    md_cell first_cell; /* from which the dialect derived its mesh and references */
} md_job_record;

/* The files that the job started from. */
typedef struct {
    char *path[MD_INPUT_FILES];
    uint64_t checksum[MD_INPUT_FILES]; /* of the file, or of its name once an output replaces it */
    md_vec *reference;                 /* of each atom, if that file is replaced; NaN if it is free */
    bool replaced;                     /* one of them will be, so the start is saved too */
} md_job_inputs;

/* Zero is the default of every field. */
typedef struct {
    /* For dialects to set. */
    double time_of_step_zero; /* ps */
    double own_hours;         /* its engine's own time limit, reaching which is no failure */
    bool keeps_each;          /* a copy of each stays, with its step in its name */

    /* For dialects to read. */
    bool resumed, pending;
    bool finished;    /* the checkpoint that was read is from the job's end */
    bool interrupted; /* asked to resume a run that had begun its outputs, even if it left no checkpoint */
    bool stopped;     /* by a signal or a time limit, with a checkpoint */
    md_checkpoint read;
    char *source; /* the name of what was read */

    char *path, *previous; /* no path means no checkpoints */
    bool source_is_own, source_is_previous;
    md_error passed_over; /* why the newest was not read */
    md_job_record record;
    md_job_inputs inputs;
    MD_LIST(md_kept) kept;
    bool stopped_in_time;       /* by `own_hours` */
    int64_t last_step;          /* at which the job began, or was saved */
    double last_written, spent; /* seconds */
} md_checkpoints;

/* The steps after `first_step` that a pending job has already taken; zero for any other job. */
int64_t md_job_steps_taken(const md_job *job, int64_t first_step);

/* Changes them between two steps. From then on, checkpoints hold them. */
md_status md_job_set_parameters(md_job *job, const md_parameters *parameters, md_error *err);

/* The rest is for the driver. Opening locks the job against a second run and, under --resume, reads the
 * newest whole checkpoint. */
md_status md_checkpoints_open(md_job *job, md_error *err);
/* Goes back to the previous checkpoint, which must be from this step. */
md_status md_checkpoints_rewind(md_job *job, int64_t step, md_error *err);
/* Makes the job pending, and gives its state the cell that the first run began with. */
md_status md_checkpoints_adopt(md_job *job, md_error *err);
/* Gives a pending job's simulation the saved state, and this protocol with any parameters that were saved. */
md_status md_checkpoints_restore(md_job *job, md_protocol protocol, bool *exact, md_error *err);
md_status md_checkpoints_write(md_job *job, md_error *err);
void md_checkpoints_close(md_job *job);

#endif
