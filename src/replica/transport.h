/* transport.h: messages between the processes that mpirun started. MPI is loaded only under a launcher,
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

/* Ends every process, with this exit status. */
_Noreturn void md_transport_abort(md_status status);

/* Processes that talk among themselves, each with a number there. */
typedef enum {
    MD_CIRCLE_MACHINE,
    MD_CIRCLE_JOBS,   /* those that run jobs; at first all */
    MD_CIRCLE_SYSTEM, /* those that share one system; at first all */
    MD_CIRCLES
} md_circle;

/* Every process calls this, to give each of so many jobs a run of processes. `system` gets its place in its
 * run. Only the first of each stays in MD_CIRCLE_JOBS, and `process` gets its place there. */
void md_transport_divide(md_process *process, int jobs, md_process *system);

/* Messages that are under way. Their bytes must be left alone until they have arrived. Zero is none. */
typedef struct {
    char *requests;
    size_t count, capacity;
} md_traffic;

/* Messages between two processes with one tag arrive in order. An empty one is not sent. */
void md_transport_send(md_traffic *traffic, md_circle circle, int peer, int tag, const void *bytes,
                       size_t size);
void md_transport_receive(md_traffic *traffic, md_circle circle, int peer, int tag, void *bytes, size_t size);
/* Every process of the circle calls this with `size` bytes at its own place in `all`. */
void md_transport_share(md_traffic *traffic, md_circle circle, void *all, size_t size);
/* Calls `pause` until all have arrived, and leaves the traffic empty. */
void md_transport_await(md_traffic *traffic, void (*pause)(void *context), void *context);

/* The next two are for MD_CIRCLE_JOBS. Every process calls the first with `size` bytes at its own place in
 * `all`, and gets those of the others. */
void md_transport_gather(void *all, size_t size, void (*pause)(void *context), void *context);
/* Two processes call this with one tag, which is below 32,768, and each gets the other's bytes. */
void md_transport_swap(int partner, int tag, void *bytes, size_t size, void (*pause)(void *context),
                       void *context);

#endif
