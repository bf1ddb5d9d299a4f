/* watch.h: when a running job writes a checkpoint, and when it stops. Neither changes a bit of the run, so
 * both may follow the clock. */
#ifndef ANYMD_RUN_WATCH_H
#define ANYMD_RUN_WATCH_H

#include "run/job.h"

/* The observer that every stage gets. Replicas that exchange must be saved and stopped at one step, so for
 * them it saves only the start, and leaves the rest to run/replica.c. */
md_observer md_job_watcher(md_job *job);

bool md_job_wants_checkpoint(const md_job *job, int64_t step);
bool md_job_wants_stop(const md_job *job);
/* Writes a checkpoint, and fails with the cause. */
md_status md_job_stop(md_job *job, md_error *err);

#endif
