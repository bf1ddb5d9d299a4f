/* view.h: the LCPO surface as kernels see it. */
#ifndef ANYMD_TERMS_SURFACE_VIEW_H
#define ANYMD_TERMS_SURFACE_VIEW_H

#include "offload/types.h"

/* A protein's atoms overlap up to about 70 others. */
#define MD_MOST_OVERLAPS 112

/* The atoms that have a surface keep their input order, in which neighbours lie close. A wave of them is a
 * block. */
typedef struct {
    int32_t count;
    bool lone_atoms_count;
    md_number tension;
    GLOBAL int32_t *atom;
    GLOBAL void *radius, *weight; /* a real, and four */

    /* Renewed at each step. */
    GLOBAL int32_t *slot;
    GLOBAL void *sphere, *bound; /* centre and radius, of each atom and around each block */
} md_surface_view;

#endif
