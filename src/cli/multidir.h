/* multidir.h: --multidir, which runs one job in each of several folders under mpirun. */
#ifndef ANYMD_CLI_MULTIDIR_H
#define ANYMD_CLI_MULTIDIR_H

#include "run/job.h"

bool md_wants_multidir(int argc, char **argv);

/* Takes the options and runs this process's job, in its folder, where it stays. All processes end with one
 * status. The first has then printed the message, since mpirun kills the rest once one has exited; so `err`
 * is empty, unless MPI could not be started. */
md_status md_run_multidir(md_job *job, int argc, char **argv, FILE *messages, md_error *err);

#endif
