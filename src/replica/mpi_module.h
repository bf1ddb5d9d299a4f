/* mpi_module.h: what transport.c needs of an MPI library. The families differ in their binary interfaces, so
 * mpi_module.c is compiled once for each that is found. */
#ifndef ANYMD_REPLICA_MPI_MODULE_H
#define ANYMD_REPLICA_MPI_MODULE_H

#include "replica/transport.h"

typedef struct {
    const char *name;         /* as ANYMD_MPI gives it */
    const char *title;        /* for messages */
    const char *libraries[3]; /* to try in turn, up to a NULL */

    /* False if the library is not of this family, or has been started before. */
    bool (*start)(void *library);
    void (*stop)(void);
    void (*abort)(int status);

    /* Makes a circle of the processes that give one colour. MD_CIRCLE_MACHINE needs none. */
    void (*form)(md_circle circle, int colour);
    void (*locate)(md_circle circle, int *rank, int *count);

    /* These two add a request, of `request_size` bytes. */
    void (*post)(void *request, md_circle circle, bool sends, int peer, int tag, void *bytes, int size);
    void (*post_gather)(void *request, md_circle circle, void *all, int size);
    bool (*are_done)(void *requests, int count);
    size_t request_size;
} md_mpi_module;

extern const md_mpi_module md_openmpi_module, md_mpich_module;

#endif
