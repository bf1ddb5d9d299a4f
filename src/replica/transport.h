/* transport.h: messages between the processes that mpirun started. Open MPI is loaded only under a launcher,
 * so no other job pays for it or needs it. After that, a fault in MPI ends all processes, as is its default.
 * Any thread may call these functions, but only one at a time. */
#ifndef ANYMD_REPLICA_TRANSPORT_H
#define ANYMD_REPLICA_TRANSPORT_H

#include "model/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    int rank, count;
    int node_rank; /* among the processes on this machine */
    int cores;     /* its share of those that it may use; at least one */
} md_process;

/* Under a launcher, once in the life of a process. Without one, or if it is to stay `alone`, only the next
 * function may be called. */
md_status md_transport_start(md_process *process, bool alone, md_error *err);
void md_transport_stop(void);

/* Every process calls this with `size` bytes at its own place in `all`, and gets those of the others. */
void md_transport_gather(void *all, size_t size, void (*pause)(void *context), void *context);
/* Two processes call this with one tag, which is below 32,768, and each gets the other's bytes. */
void md_transport_swap(int partner, int tag, void *bytes, size_t size, void (*pause)(void *context),
                       void *context);

#endif
