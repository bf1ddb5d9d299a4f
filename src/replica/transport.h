/* transport.h: messages between the processes that mpirun started. Open MPI is loaded by md_transport_start,
 * so no other job pays for it or needs it. After that, a fault in MPI ends all processes, as is its default.
 */
#ifndef ANYMD_REPLICA_TRANSPORT_H
#define ANYMD_REPLICA_TRANSPORT_H

#include "model/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    int rank, count;
    int node_rank; /* among the processes on this machine */
    int cores;     /* its share of those that it may use; at least one */
} md_place;

/* Once in the life of a process. */
md_status md_transport_start(md_place *place, md_error *err);
void md_transport_stop(void);

/* Every process calls this, and gets `size` bytes from each. A long wait leaves the core to others. */
void md_transport_gather(const void *own, void *all, size_t size);
/* Two processes call this, and each gets the other's bytes. */
void md_transport_swap(int partner, void *bytes, size_t size);

/* An alert reaches a process that is not waiting for anything. Each must be taken before the end. */
void md_transport_alert(int rank);
bool md_transport_is_alerted(void);
void md_transport_take_alert(int from);

#endif
