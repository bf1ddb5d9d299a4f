/* replica.h: a job of any dialect as one of several replicas. docs/replicas.md has the rules. */
#ifndef ANYMD_RUN_REPLICA_H
#define ANYMD_RUN_REPLICA_H

#include "replica/exchange.h"
#include "run/job.h"

enum { MD_REPLICA_OBSERVERS = 2, MD_REPLICA_WAITS = 2 };

/* The caller sets the first two fields, and zeroes the rest. */
struct md_replica {
    md_ranks *ranks;
    const char *first_folder; /* absolute; NULL unless each replica works in a folder of its own */
    md_exchange exchange;     /* with no interval, the replicas run on their own */
    char *log_path;
    md_output log;  /* what would go to the terminal */
    int64_t *atoms; /* of each replica, once they have met to share the device */
    int starts;     /* the meetings before the first step that it has been to */
    int64_t saved;  /* the last step at which all agreed whether to save */
};

/* Before the job runs, and after. The second waits for all replicas, and gives each the first failure. Each
 * message is printed once, unless `messages` is NULL. */
md_status md_replica_join(md_replica *replica, md_job *job, const char *log, md_error *err);
md_status md_replica_leave(md_replica *replica, md_status status, FILE *messages, md_error *err);

/* The rest may be called for any job, and does nothing for one that runs alone. */

/* Once the dialect has read the job, which may ask for exchange by itself. */
md_status md_replica_check(const md_job *job, md_error *err);
/* Once the checkpoints are open: takes the job to one from the step that all have, or to its beginning. */
md_status md_replica_agree_on_checkpoint(md_job *job, md_error *err);
/* Replicas that were given one seed must not share noise. */
uint64_t md_replica_seed(const md_job *job, uint64_t given);
/* Waits until all have read their systems, whose sizes decide how a GPU is shared. */
md_status md_replica_choose_device(md_job *job, md_error *err);
/* Once the simulation exists, and before any output is touched: waits until all have come so far. */
md_status md_replica_start(md_job *job, md_error *err);
/* The same again, which every job does MD_REPLICA_WAITS times. */
md_status md_replica_wait(md_job *job, md_error *err);
/* For a simulation that is ready to run. They follow the dialect's own. Returns their number. */
int md_replica_observers(md_job *job, bool dynamics, md_observer observers[MD_REPLICA_OBSERVERS]);
md_status md_replica_summarise(md_job *job, md_error *err);

#endif
