#include "replica/transport.h"

#include <omp.h>
#include <stdlib.h>

/* How many processes a launcher says that it has started; 1 if there is none. */
static int launched(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE",
                                        "SLURM_STEP_NUM_TASKS"};
    for (size_t n = 0; n < sizeof names / sizeof *names; n++) {
        const char *value = getenv(names[n]);
        if (value)
            return (int)strtol(value, NULL, 10);
    }
    return 1;
}

#ifdef ANYMD_MPI_LIBRARY

#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>
#include <string.h>

enum { MOST_BYTES = 1 << 20 };

static void *library;

#define MPI(function) ((__typeof__(&(MPI_##function)))dlsym(library, "MPI_" #function))
/* Open MPI's constants, such as MPI_BYTE, are addresses in its library. */
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)dlsym(library, #global))

/* mpirun may have bound the processes to cores, to sockets or not at all. */
static void share_cores(md_process *place)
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

static md_status start_mpi(md_process *place, md_error *err)
{
    int provided, used;
    /* Its plug-ins look for its symbols among the global ones. */
    if (!(library = dlopen(ANYMD_MPI_LIBRARY, RTLD_NOW | RTLD_GLOBAL)))
        return md_fail(err, MD_FAILED, "several processes need Open MPI: %s", dlerror());
    MPI(Initialized)(&used);
    if (used || MPI(Init_thread)(NULL, NULL, MPI_THREAD_SERIALIZED, &provided) != MPI_SUCCESS)
        return md_fail(err, MD_FAILED, "cannot start MPI%s", used ? " twice in one process" : "");
    MPI(Comm_rank)(MPI_COMM_WORLD, &place->rank);
    MPI(Comm_size)(MPI_COMM_WORLD, &place->count);
    share_cores(place);
    return MD_OK;
}

void md_transport_stop(void)
{
    if (library)
        MPI(Finalize)();
}

static void await(MPI_Request *requests, int count, void (*pause)(void *context), void *context)
{
    for (int done;; pause(context)) {
        MPI(Testall)(count, requests, &done, MPI_STATUSES_IGNORE);
        if (done)
            return;
    }
}

void md_transport_gather(void *all, size_t size, void (*pause)(void *context), void *context)
{
    MPI_Request request;
    MPI(Iallgather)(MPI_IN_PLACE, 0, MPI_BYTE, all, (int)size, MPI_BYTE, MPI_COMM_WORLD, &request);
    await(&request, 1, pause, context);
}

void md_transport_swap(int partner, int tag, void *bytes, size_t size, void (*pause)(void *context),
                       void *context)
{
    char sent[MOST_BYTES];
    for (size_t done = 0; done < size; done += MOST_BYTES) {
        const int count = size - done < MOST_BYTES ? (int)(size - done) : MOST_BYTES;
        MPI_Request requests[2];
        memcpy(sent, (char *)bytes + done, (size_t)count);
        MPI(Irecv)((char *)bytes + done, count, MPI_BYTE, partner, tag, MPI_COMM_WORLD, &requests[0]);
        MPI(Isend)(sent, count, MPI_BYTE, partner, tag, MPI_COMM_WORLD, &requests[1]);
        await(requests, 2, pause, context);
    }
}

#else /* Nothing follows a start that fails. */

static md_status start_mpi(md_process *place, md_error *err)
{
    (void)place;
    return md_fail(err, MD_BAD_INPUT,
                   "several processes need a build with Open MPI; install it and build again");
}

void md_transport_stop(void)
{
}

void md_transport_gather(void *all, size_t size, void (*pause)(void *context), void *context)
{
    (void)all, (void)size, (void)pause, (void)context;
}

void md_transport_swap(int partner, int tag, void *bytes, size_t size, void (*pause)(void *context),
                       void *context)
{
    (void)partner, (void)tag, (void)bytes, (void)size, (void)pause, (void)context;
}

#endif

md_status md_transport_start(md_process *process, bool alone, md_error *err)
{
    const int expected = alone ? 1 : launched();
    *process = (md_process){.count = 1, .cores = omp_get_num_procs()};
    if (expected <= 1)
        return MD_OK;
    MD_TRY(start_mpi(process, err));
    if (process->count == expected) /* otherwise each would run every replica */
        return MD_OK;
    md_transport_stop();
    return md_fail(err, MD_BAD_INPUT,
                   "the launcher started %d processes, but Open MPI sees %d; use its own mpirun", expected,
                   process->count);
}
