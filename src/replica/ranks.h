/* ranks.h: replicas that run side by side. Each process has a run of them, and a replica's number among all
 * is its rank. They wait for each other only in meetings, and one that fails comes to the next meeting with
 * its message. So none hangs. */
#ifndef ANYMD_REPLICA_RANKS_H
#define ANYMD_REPLICA_RANKS_H

#include "replica/company.h"
#include "replica/transport.h"

#include <stdint.h>

enum { MD_MAX_REPLICAS = 4096 };

typedef enum {
    MD_MEET_TO_RESUME,
    MD_MEET_TO_SHARE,
    MD_MEET_TO_START,
    MD_MEET_TO_EXCHANGE,
    MD_MEET_TO_SAVE,
    MD_MEET_TO_END
} md_purpose;

/* One replica's view of all. */
typedef struct {
    int rank, count;
    int first, neighbours; /* in this process, itself included */
    md_process process;
    char *const *names; /* for messages: one for each rank */
    md_companion *member;
    struct md_hall *hall;
    md_status status; /* once it is not MD_OK, there are no more meetings */
    md_error failure;
} md_ranks;

/* Calls `work` for each of this process's replicas, side by side; see company.h. */
md_status md_ranks_run(const md_process *process, int count, char *const *names,
                       void (*work)(void *context, md_ranks *ranks), void *context, md_error *err);

/* `status`, with `err`, says how this replica has fared. The meeting fails for all if one has failed, or has
 * come for another purpose or step. If it does not, all may gather and swap together. */
md_status md_ranks_meet(md_ranks *ranks, md_purpose purpose, int64_t step, md_status status, md_error *err);

typedef struct {
    int64_t least;
    uint32_t flags;
} md_pool;

/* A meeting from which each gets the least of all numbers, and all flags that any has set. */
md_status md_ranks_pool(md_ranks *ranks, md_purpose purpose, int64_t step, md_pool *pool, md_error *err);

enum { MD_MOST_NEWS = 384, MD_MOST_GATHERED = 8192 }; /* bytes from each replica */

/* `all` gets `size` bytes from each replica, by rank. */
typedef struct {
    const void *own;
    void *all;
    size_t size;
} md_news;

/* The same, with news. */
md_status md_ranks_confer(md_ranks *ranks, md_purpose purpose, int64_t step, md_pool *pool, md_news news,
                          md_error *err);

/* Every replica calls this, and gets `size` bytes from each. */
void md_ranks_gather(md_ranks *ranks, const void *own, void *all, size_t size);
/* Two replicas call this with one round, 0 or 1, and each gets the other's bytes. Between two meetings, a
 * replica has at most one swap of each round. */
void md_ranks_swap(md_ranks *ranks, int partner, int round, void *bytes, size_t size);

/* Whether that replica is in this process. */
bool md_ranks_is_near(const md_ranks *ranks, int rank);

#endif
