/* view.h: wells as kernels see them. Atoms have the device's numbers. */
#ifndef ANYMD_TERMS_WELLS_VIEW_H
#define ANYMD_TERMS_WELLS_VIEW_H

#include "model/system.h"
#include "offload/types.h"

typedef struct {
    int32_t count, weights;
    GLOBAL md_well *well;
    GLOBAL md_weight_point *weight;
} md_wells_view;

#endif
