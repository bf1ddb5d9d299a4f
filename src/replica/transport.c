#include "replica/transport.h"

#ifdef ANYMD_MPI_LIBRARY

#include <dlfcn.h>
#include <mpi.h>
#include <omp.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

enum { SWAP_TAG, ALERT_TAG, MOST_BYTES = 1 << 30, NAP_MICROSECONDS = 200 };

#define EAGER_SECONDS 0.005 /* of waiting without a nap */

static void *library;

#define MPI(function) ((__typeof__(&(MPI_##function)))dlsym(library, "MPI_" #function))
/* Open MPI's constants, such as MPI_BYTE, are addresses in its library. */
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)dlsym(library, #global))

/* mpirun may have bound the processes to cores, to sockets or not at all. */
static void share_cores(md_place *place)
{
    MPI_Comm node;
    cpu_set_t own, other;
    int neighbours, sharing = 0;
    if (sched_getaffinity(0, sizeof own, &own) != 0)
        memset(&own, 0xFF, sizeof own);
    MPI(Comm_split_type)(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI(Comm_rank)(node, &place->node_rank);
    MPI(Comm_size)(node, &neighbours);
    for (int n = 0; n < neighbours; n++) {
        other = own;
        MPI(Bcast)(&other, sizeof other, MPI_BYTE, n, node);
        CPU_AND(&other, &other, &own);
        sharing += CPU_COUNT(&other) > 0;
    }
    MPI(Comm_free)(&node);
    place->cores = sharing > 0 && omp_get_num_procs() > sharing ? omp_get_num_procs() / sharing : 1;
}

md_status md_transport_start(md_place *place, md_error *err)
{
    int provided, used;
    /* Its plug-ins look for its symbols among the global ones. */
    if (!(library = dlopen(ANYMD_MPI_LIBRARY, RTLD_NOW | RTLD_GLOBAL)))
        return md_fail(err, MD_FAILED, "--multidir needs Open MPI: %s", dlerror());
    MPI(Initialized)(&used);
    if (used || MPI(Init_thread)(NULL, NULL, MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS)
        return md_fail(err, MD_FAILED, "cannot start MPI%s", used ? " twice in one process" : "");
    MPI(Comm_rank)(MPI_COMM_WORLD, &place->rank);
    MPI(Comm_size)(MPI_COMM_WORLD, &place->count);
    share_cores(place);
    return MD_OK;
}

void md_transport_stop(void)
{
    MPI(Finalize)();
}

void md_transport_gather(const void *own, void *all, size_t size)
{
    MPI_Request request;
    MPI(Iallgather)(own, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE, MPI_COMM_WORLD, &request);
    const double began = omp_get_wtime();
    for (int done;;) {
        MPI(Test)(&request, &done, MPI_STATUS_IGNORE);
        if (done)
            return;
        if (omp_get_wtime() - began < EAGER_SECONDS)
            sched_yield();
        else
            usleep(NAP_MICROSECONDS);
    }
}

void md_transport_swap(int partner, void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += MOST_BYTES) {
        const int count = size - done < MOST_BYTES ? (int)(size - done) : MOST_BYTES;
        MPI(Sendrecv_replace)((char *)bytes + done, count, MPI_BYTE, partner, SWAP_TAG, partner, SWAP_TAG,
                              MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

void md_transport_alert(int rank)
{
    MPI_Request request;
    MPI(Isend)(NULL, 0, MPI_BYTE, rank, ALERT_TAG, MPI_COMM_WORLD, &request);
    MPI(Request_free)(&request);
}

bool md_transport_is_alerted(void)
{
    int found;
    MPI(Iprobe)(MPI_ANY_SOURCE, ALERT_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return found;
}

void md_transport_take_alert(int from)
{
    MPI(Recv)(NULL, 0, MPI_BYTE, from, ALERT_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

#else /* Nothing follows a start that fails. */

md_status md_transport_start(md_place *place, md_error *err)
{
    (void)place;
    return md_fail(err, MD_BAD_INPUT, "--multidir needs a build with Open MPI; install it and build again");
}

void md_transport_stop(void)
{
}

void md_transport_gather(const void *own, void *all, size_t size)
{
    (void)own, (void)all, (void)size;
}

void md_transport_swap(int partner, void *bytes, size_t size)
{
    (void)partner, (void)bytes, (void)size;
}

void md_transport_alert(int rank)
{
    (void)rank;
}

bool md_transport_is_alerted(void)
{
    return false;
}

void md_transport_take_alert(int from)
{
    (void)from;
}

#endif
