/* inputs.h: whether a checkpoint belongs to the job's starting files, some of which its outputs may replace.
 */
#ifndef ANYMD_RUN_INPUTS_H
#define ANYMD_RUN_INPUTS_H

#include "run/job.h"

/* For an output that may replace an input, and is not among job->files. */
md_status md_job_will_write(md_job *job, const char *path, md_error *err);

/* The rest is for the driver. Refuses the checkpoint of a job that had another start. If an output has
 * replaced the file of the references, gives the restraints those that they first had. */
md_status md_inputs_keep(md_job *job, md_error *err);
void md_inputs_free(md_job_inputs *inputs);

#endif
