/* split.h: gives each job its share of the processes that a launcher has started. */
#ifndef ANYMD_CLI_SPLIT_H
#define ANYMD_CLI_SPLIT_H

#include "replica/transport.h"
#include "run/job.h"

/* Runs the job, over all processes if each has been given the same. */
md_status md_run_single(md_job *job, int argc, char **argv, md_error *err);

/* Every process calls this, with fewer jobs than there are processes. True for the first of each job's, whose
 * `process` is then its place among those, and which must dismiss job->split in the end. The others return
 * when it has. */
bool md_share_processes(md_process *process, int jobs, md_job *job);

#endif
