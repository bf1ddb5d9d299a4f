/* identity.h: whether the job that is asked for is the one that a finished checkpoint is from. Only then may
 * it be reported as done. The identity is a hash of the system, and of each stage's protocol and outputs. */
#ifndef ANYMD_RUN_IDENTITY_H
#define ANYMD_RUN_IDENTITY_H

#include "run/job.h"

/* For settings that results depend on, and that neither the system nor a stage holds. */
void md_job_identify(md_job *job, const double *settings, size_t count);
#define MD_JOB_IDENTIFY(job, ...)                                                                            \
    md_job_identify(job, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))

/* The same for a hash, such as a file's checksum. */
void md_job_identify_hash(md_job *job, uint64_t hash);

/* Before a change to the system between stages. */
void md_job_identify_system(md_job *job);
/* For an output that is written between stages. */
void md_job_identify_output(md_job *job, const char *name);

/* The rest is for the driver. Every stage counts, also one that a resumed job has behind it. */
void md_identity_add_stage(md_job *job, const md_stage *stage);
/* After the last stage: keeps the identity for the last checkpoint. For a pending job, it refuses a finished
 * checkpoint that has another, and tells whether the job's result is in place. */
md_status md_identity_conclude(md_job *job, bool *complete, md_error *err);

#endif
