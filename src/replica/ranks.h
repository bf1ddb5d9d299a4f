/* ranks.h: replicas that run side by side, one in each process. They wait for each other only in meetings,
 * and one that fails comes to the next meeting with its message. So all stop with that message, and none
 * hangs. */
#ifndef ANYMD_REPLICA_RANKS_H
#define ANYMD_REPLICA_RANKS_H

#include "replica/transport.h"

#include <stdint.h>

typedef enum {
    MD_MEET_TO_RESUME,
    MD_MEET_TO_START,
    MD_MEET_TO_EXCHANGE,
    MD_MEET_TO_SAVE,
    MD_MEET_TO_END
} md_purpose;

typedef struct {
    md_place place;
    char *const *names; /* for messages: one for each rank, by the first meeting */
    struct md_attendance *present;
    md_status status; /* once it is not MD_OK, there are no more meetings */
    md_error failure;
} md_ranks;

/* On failure nothing needs stopping. */
md_status md_ranks_start(md_ranks *ranks, char *const *names, md_error *err);
void md_ranks_stop(md_ranks *ranks);

/* `status`, with `err`, says how this replica has fared. The meeting fails for all if one has failed, or has
 * come for another purpose or step. If it does not, all may use the transport together. */
md_status md_ranks_meet(md_ranks *ranks, md_purpose purpose, int64_t step, md_status status, md_error *err);

typedef struct {
    int64_t least;
    uint32_t flags;
} md_pool;

/* A meeting from which each gets the least of all numbers, and all flags that any has set. */
md_status md_ranks_pool(md_ranks *ranks, md_purpose purpose, int64_t step, md_pool *pool, md_error *err);

#endif
