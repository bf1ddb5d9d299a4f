/* view.h: the springs and screening of polarisable atoms as kernels see them. Atoms have the device's
 * numbers. */
#ifndef ANYMD_TERMS_DRUDES_VIEW_H
#define ANYMD_TERMS_DRUDES_VIEW_H

#include "model/drude.h"
#include "offload/types.h"

/* A polarisable atom whose type is screened from some other. */
typedef struct {
    int32_t atom[2];
    int32_t type;
    double per_size; /* the polarisability to the power -1/6 */
} md_screened_atom;

/* Of two screened types, the rarer one's atoms own the pairs. Each owner has a row of the partners that can
 * come within the cutoff before the next sort. */
typedef struct {
    int32_t owners, partners, types, row_length;
    double cutoff;
    GLOBAL md_screened_atom *owner, *partner;
    GLOBAL double *factor; /* by the owner's type and the partner's */
    GLOBAL int32_t *row, *listed;
} md_screening_view;

typedef struct {
    bool acts;
    int32_t springs, anisotropies, tholes;
    double coulomb_constant, wall, wall_k;
    GLOBAL md_drude *spring;
    GLOBAL md_anisotropy *anisotropy;
    GLOBAL md_thole *thole;
    md_screening_view screening;
} md_drudes_view;

#endif
