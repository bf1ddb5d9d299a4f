/* driver.h: the life of a job, for the command line and the library alike.
 *
 *   load    reads the inputs and the checkpoint, and creates the simulation; no output is touched
 *   step    takes steps of the stages that the dialect describes, with their outputs and checkpoints
 *   finish  takes the rest, and writes the results and the last checkpoint
 *   close   closes the files, whatever has happened
 *   free
 *
 * A dialect may change the working folder, and later calls expect to find it so. */
#ifndef ANYMD_RUN_DRIVER_H
#define ANYMD_RUN_DRIVER_H

#include "run/dialect.h"

/* All five, and then back to the first folder. The arguments are those of the dialect. */
md_status md_job_execute(md_job *job, int argc, char **argv, md_error *err);

md_status md_job_load(md_job *job, int argc, char **argv, md_error *err);

/* Brings the job to its first stage, and so a resumed one to its checkpoint. No step is taken. */
md_status md_job_ready(md_job *job, md_error *err);
/* Does all that comes before the job's next step of dynamics, and gives the steps that its stage has left.
 * Zero means that there are no more. */
md_status md_job_steps_ahead(md_job *job, int64_t *steps, md_error *err);
/* Takes steps of dynamics, and counts `steps` down. Some remain if the job has no more. */
md_status md_job_step(md_job *job, int64_t *steps, md_error *err);
md_status md_job_save(md_job *job, md_error *err);

md_status md_job_finish(md_job *job, md_error *err);

/* A failed `status` comes back, with its message. The simulation stays, and a second call does nothing. */
md_status md_job_close(md_job *job, md_status status, md_error *err);
void md_job_free(md_job *job);

/* Reads a job only to find its lambda states, and fails if it has none. */
md_status md_job_count_windows(md_job *job, int argc, char **argv, int *count, md_error *err);

#endif
