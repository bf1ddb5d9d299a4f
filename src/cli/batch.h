/* batch.h: several jobs from one command line, as replicas. */
#ifndef ANYMD_CLI_BATCH_H
#define ANYMD_CLI_BATCH_H

#include "cli/batch_list.h"

/* Runs this process's share of the jobs, each of which starts as a copy of `pattern`. All processes end with
 * one status. Messages have then been printed, since mpirun kills the rest once one has exited; so `err` is
 * empty, unless no job could be started. */
md_status md_run_batch(md_job *pattern, int argc, char **argv, FILE *messages, md_error *err);

#endif
