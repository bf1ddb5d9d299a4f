/* view.h: constant forces as kernels see them. Atoms have the device's numbers. */
#ifndef ANYMD_TERMS_PUSHES_VIEW_H
#define ANYMD_TERMS_PUSHES_VIEW_H

#include "model/outer_forces.h"
#include "offload/types.h"

typedef struct {
    int32_t count;
    double scale;
    GLOBAL md_push *push;
} md_pushes_view;

#endif
