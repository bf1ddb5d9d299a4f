/* view.h: the correction of an Ewald sum for a slab, as kernels see it. */
#ifndef ANYMD_TERMS_SLAB_VIEW_H
#define ANYMD_TERMS_SLAB_VIEW_H

#include "offload/types.h"

typedef struct {
    double constant; /* 2 pi times Coulomb's */
    double net_charge, height;
    GLOBAL double *dipole; /* each team's share of the sum of q z */
    int32_t dipole_word[3];
} md_slab_view;

#endif
