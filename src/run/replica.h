/* replica.h: a job of any dialect as one of a ranks of replicas. docs/replicas.md has the rules. */
#ifndef ANYMD_RUN_REPLICA_H
#define ANYMD_RUN_REPLICA_H

#include "replica/exchange.h"
#include "run/job.h"

enum { MD_REPLICA_OBSERVERS = 3 };

/* The caller starts the ranks, and zeroes the rest. */
struct md_replica {
    md_ranks ranks;
    md_exchange exchange; /* with no interval, the replicas run on their own */
    bool started;
    double listened; /* omp_get_wtime() */
};

/* Before the job runs, and after. The second waits for all replicas, and gives each the first failure. */
void md_replica_join(md_replica *replica, md_job *job);
md_status md_replica_leave(md_replica *replica, md_status status, md_error *err);

/* The rest may be called for any job, and does nothing for one that runs alone. */

/* Replicas that were given one seed must not share noise. */
uint64_t md_replica_seed(const md_job *job, uint64_t given);
void md_replica_choose_device(md_job *job);
/* Once the simulation exists, and before any output is touched: waits until all have come so far. */
md_status md_replica_start(md_job *job, md_error *err);
/* For a simulation that is ready to run. They follow the dialect's own. Returns their number. */
int md_replica_observers(md_job *job, bool dynamics, md_observer observers[MD_REPLICA_OBSERVERS]);
md_status md_replica_summarise(md_job *job, md_error *err);

#endif
