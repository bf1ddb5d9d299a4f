/* view.h: generalized Born solvent as kernels see it. */
#ifndef ANYMD_TERMS_SOLVENT_VIEW_H
#define ANYMD_TERMS_SOLVENT_VIEW_H

#include "model/protocol.h"
#include "offload/types.h"

typedef struct {
    md_solvent_form form;
    int32_t parts; /* into which each cluster's list is cut, so that a small system fills a GPU */
    md_number dielectric_ratio, kappa, radius_cutoff, inverse_radius_cutoff, least_inverse_radius;
    md_number reach;       /* the radius cutoff plus the largest sphere */
    md_number whole_reach; /* zero where it would change nothing */
    md_number neck_reach;  /* zero without necks */

    /* Rows of four reals. */
    GLOBAL void *atom; /* two for each: its sphere; then alpha, beta, gamma */
    GLOBAL void
        *neck; /* per pair of radii: distance and scaled height for the first atom, then for the second */

    /* By slot. */
    int32_t slot_capacity;
    GLOBAL void *sphere;              /* r0, the screening radius, the full radius, and (dR/dI)/R */
    GLOBAL void *born;                /* R and 1/R, in pairs of reals */
    GLOBAL int64_t *integral, *slope; /* I and R dE/dR, in fixed point */
    GLOBAL int64_t *own_sums;         /* on the host, an array per thread */
} md_solvent_view;

#endif
