#include "replica/transport.h"

#include "model/list.h"
#include "replica/mpi_module.h"

#include <dlfcn.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

enum { MOST_SWAPPED = 1 << 20, MOST_POSTED = 1 << 30 }; /* bytes at a time */

static const md_mpi_module *const modules[] = {
#ifdef ANYMD_OPENMPI
    &md_openmpi_module,
#endif
#ifdef ANYMD_MPICH
    &md_mpich_module,
#endif
    NULL};

static const md_mpi_module *mpi; /* NULL unless it has been started */

/* How each launcher says how many processes it has started, and the family that it most likely serves. */
static const struct {
    const char *variable, *family;
} launchers[] = {{"OMPI_COMM_WORLD_SIZE", "openmpi"},
                 {"PMI_SIZE", "mpich"},
                 {"MV2_COMM_WORLD_SIZE", "mpich"},
                 {"SLURM_STEP_NUM_TASKS", NULL}};

/* 1 without a launcher. The family is NULL if any may do. */
static int launched(const char **family)
{
    const char *wish = getenv("ANYMD_MPI");
    for (size_t n = 0; n < sizeof launchers / sizeof *launchers; n++) {
        const char *value = getenv(launchers[n].variable);
        *family = wish && *wish ? wish : launchers[n].family;
        if (value)
            return *family && strcmp(*family, "none") == 0 ? 1 : (int)strtol(value, NULL, 10);
    }
    return 1;
}

static md_status start_mpi(const char *family, md_error *err)
{
    const md_mpi_module *const *module = modules;
    while (*module && family && strcmp((*module)->name, family) != 0)
        module++;
    if (!*module && family && strcmp(family, "openmpi") != 0 && strcmp(family, "mpich") != 0)
        return md_fail(err, MD_BAD_INPUT, "ANYMD_MPI must be openmpi, mpich or none, not \"%s\"", family);
    if (!*module)
        return md_fail(err, MD_BAD_INPUT,
                       "several processes need a build with %s; install it and build again, or set "
                       "ANYMD_MPI=none to run each on its own",
                       !family                        ? "MPI"
                       : strcmp(family, "mpich") == 0 ? "MPICH"
                                                      : "Open MPI");
    void *library = NULL;
    /* Its plug-ins look for its symbols among the global ones. */
    for (const char *const *name = (*module)->libraries; *name && !library; name++)
        library = dlopen(*name, RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return md_fail(err, MD_FAILED, "several processes need %s: %s", (*module)->title, dlerror());
    if (!(*module)->start(library))
        return md_fail(err, MD_FAILED, "cannot start %s, which a process can do only once", (*module)->title);
    mpi = *module;
    return MD_OK;
}

void md_transport_stop(void)
{
    if (mpi)
        mpi->stop();
    mpi = NULL;
}

void md_transport_abort(md_status status)
{
    fflush(NULL);
    mpi->abort((int)status);
    abort();
}

/* The others would wait for ever for a message that cannot be posted. */
static void *new_request(md_traffic *traffic)
{
    md_error err;
    if (md_list_grow((void *)&traffic->requests, &traffic->capacity, traffic->count + 1, mpi->request_size,
                     &err))
        md_transport_abort(MD_FAILED);
    return traffic->requests + traffic->count++ * mpi->request_size;
}

static void post(md_traffic *traffic, md_circle circle, bool sends, int peer, int tag, char *bytes,
                 size_t size)
{
    for (size_t done = 0; done < size; done += MOST_POSTED)
        mpi->post(new_request(traffic), circle, sends, peer, tag, bytes + done,
                  size - done < MOST_POSTED ? (int)(size - done) : MOST_POSTED);
}

void md_transport_send(md_traffic *traffic, md_circle circle, int peer, int tag, const void *bytes,
                       size_t size)
{
    post(traffic, circle, true, peer, tag, (char *)bytes, size);
}

void md_transport_receive(md_traffic *traffic, md_circle circle, int peer, int tag, void *bytes, size_t size)
{
    post(traffic, circle, false, peer, tag, bytes, size);
}

void md_transport_share(md_traffic *traffic, md_circle circle, void *all, size_t size)
{
    mpi->post_gather(new_request(traffic), circle, all, (int)size);
}

void md_transport_await(md_traffic *traffic, void (*pause)(void *context), void *context)
{
    while (traffic->count && !mpi->are_done(traffic->requests, (int)traffic->count))
        pause(context);
    free(traffic->requests);
    *traffic = (md_traffic){0};
}

void md_transport_gather(void *all, size_t size, void (*pause)(void *context), void *context)
{
    md_traffic traffic = {0};
    md_transport_share(&traffic, MD_CIRCLE_JOBS, all, size);
    md_transport_await(&traffic, pause, context);
}

void md_transport_swap(int partner, int tag, void *bytes, size_t size, void (*pause)(void *context),
                       void *context)
{
    char sent[MOST_SWAPPED];
    for (size_t done = 0; done < size; done += MOST_SWAPPED) {
        const size_t count = size - done < MOST_SWAPPED ? size - done : MOST_SWAPPED;
        md_traffic traffic = {0};
        memcpy(sent, (char *)bytes + done, count);
        md_transport_receive(&traffic, MD_CIRCLE_JOBS, partner, tag, (char *)bytes + done, count);
        md_transport_send(&traffic, MD_CIRCLE_JOBS, partner, tag, sent, count);
        md_transport_await(&traffic, pause, context);
    }
}

static void yield(void *unused)
{
    (void)unused;
    sched_yield();
}

/* mpirun may have bound the processes to cores, to sockets or not at all. */
static void share_cores(md_process *place)
{
    int neighbours, sharing = 0;
    mpi->form(MD_CIRCLE_MACHINE, 0);
    mpi->locate(MD_CIRCLE_MACHINE, &place->node_rank, &neighbours);
    cpu_set_t *all = calloc((size_t)neighbours, sizeof *all), common;
    if (!all)
        md_transport_abort(MD_FAILED);
    cpu_set_t *own = &all[place->node_rank];
    if (sched_getaffinity(0, sizeof *own, own) != 0)
        memset(own, 0xFF, sizeof *own);
    md_traffic traffic = {0};
    md_transport_share(&traffic, MD_CIRCLE_MACHINE, all, sizeof *all);
    md_transport_await(&traffic, yield, NULL);
    for (int n = 0; n < neighbours; n++) {
        CPU_AND(&common, &all[n], own);
        sharing += CPU_COUNT(&common) > 0;
    }
    free(all);
    place->cores = sharing > 0 && omp_get_num_procs() > sharing ? omp_get_num_procs() / sharing : 1;
}

md_status md_transport_start(md_process *process, bool alone, md_error *err)
{
    const char *family = NULL;
    const int expected = alone ? 1 : launched(&family);
    *process = (md_process){.count = 1, .cores = omp_get_num_procs()};
    if (expected <= 1)
        return MD_OK;
    MD_TRY(start_mpi(family, err));
    mpi->locate(MD_CIRCLE_JOBS, &process->rank, &process->count);
    share_cores(process);
    if (process->count == expected) /* otherwise each would do all the work */
        return MD_OK;
    md_error_set(err,
                 "the launcher started %d processes, but %s sees %d; use that library's own mpirun, or set "
                 "ANYMD_MPI to openmpi or mpich, or to none to run each process on its own",
                 expected, mpi->title, process->count);
    md_transport_stop();
    return MD_BAD_INPUT;
}

void md_transport_divide(md_process *process, int jobs, md_process *system)
{
    *system = *process;
    mpi->form(MD_CIRCLE_SYSTEM, (int)((long long)process->rank * jobs / process->count));
    mpi->locate(MD_CIRCLE_SYSTEM, &system->rank, &system->count);
    mpi->form(MD_CIRCLE_JOBS, system->rank > 0);
    mpi->locate(MD_CIRCLE_JOBS, &process->rank, &process->count);
}
