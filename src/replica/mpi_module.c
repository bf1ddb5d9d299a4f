#include "replica/mpi_module.h"

#if defined(ANYMD_MPI_LIBRARY) /* without it, there is no header to compile against */

#include <dlfcn.h>
#include <mpi.h>

/* clang-format off */
#define FUNCTIONS(X) \
    X(Initialized) X(Init_thread) X(Finalize) X(Abort) X(Comm_split) X(Comm_split_type) X(Comm_rank) \
    X(Comm_size) X(Isend) X(Irecv) X(Iallgather) X(Testall)
/* clang-format on */

static struct {
#define DECLARE(name) __typeof__(&(MPI_##name)) name; // NOLINT(bugprone-macro-parentheses)
    FUNCTIONS(DECLARE)
    void *library;
    MPI_Datatype byte;
    MPI_Comm circle[MD_CIRCLES];
} mpi;

#ifdef OPEN_MPI /* whose constants, such as MPI_BYTE, are addresses in its library */
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)dlsym(mpi.library, #global))
#define IS_OPEN_MPI true
#else
#define IS_OPEN_MPI false
#endif

static bool start(void *library)
{
    bool found = (dlsym(library, "ompi_mpi_comm_world") != NULL) == IS_OPEN_MPI;
#define FIND(name) found &= (mpi.name = (__typeof__(mpi.name))dlsym(library, "MPI_" #name)) != NULL;
    FUNCTIONS(FIND)
    int used = 1, provided;
    if (found)
        mpi.Initialized(&used);
    if (used || mpi.Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided) != MPI_SUCCESS)
        return false;
    mpi.library = library;
    mpi.byte = MPI_BYTE;
    for (int c = 0; c < MD_CIRCLES; c++)
        mpi.circle[c] = MPI_COMM_WORLD;
    return true;
}

static void stop(void)
{
    mpi.Finalize();
}

static void abort_all(int status)
{
    mpi.Abort(MPI_COMM_WORLD, status);
}

static void form(md_circle circle, int colour)
{
    if (circle == MD_CIRCLE_MACHINE)
        mpi.Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &mpi.circle[circle]);
    else
        mpi.Comm_split(MPI_COMM_WORLD, colour, 0, &mpi.circle[circle]);
}

static void locate(md_circle circle, int *rank, int *count)
{
    mpi.Comm_rank(mpi.circle[circle], rank);
    mpi.Comm_size(mpi.circle[circle], count);
}

static void post(void *request, md_circle circle, bool sends, int peer, int tag, void *bytes, int size)
{
    if (sends)
        mpi.Isend(bytes, size, mpi.byte, peer, tag, mpi.circle[circle], (MPI_Request *)request);
    else
        mpi.Irecv(bytes, size, mpi.byte, peer, tag, mpi.circle[circle], (MPI_Request *)request);
}

static void post_gather(void *request, md_circle circle, void *all, int size)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    mpi.Iallgather(MPI_IN_PLACE, 0, mpi.byte, all, size, mpi.byte, mpi.circle[circle],
                   (MPI_Request *)request);
}

static bool are_done(void *requests, int count)
{
    /* GCC takes MPICH's constant for an array without room. */
    MPI_Status *volatile ignored = MPI_STATUSES_IGNORE; // NOLINT(performance-no-int-to-ptr)
    int done;
    mpi.Testall(count, (MPI_Request *)requests, &done, ignored);
    return done;
}

#ifdef OPEN_MPI
const md_mpi_module md_openmpi_module = {"openmpi",   "Open MPI", {ANYMD_MPI_LIBRARY},
#else /* Intel's and Cray's libraries, and MVAPICH, offer MPICH's interface under the first name. */
const md_mpi_module md_mpich_module = {"mpich",     "MPICH",  {"libmpi.so.12", ANYMD_MPI_LIBRARY},
#endif
                                         start,       stop,       abort_all,           form, locate, post,
                                         post_gather, are_done,   sizeof(MPI_Request)};

#endif
