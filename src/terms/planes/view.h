/* view.h: flat walls as kernels see them. */
#ifndef ANYMD_TERMS_PLANES_VIEW_H
#define ANYMD_TERMS_PLANES_VIEW_H

#include "offload/types.h"

/* An atom that feels either wall, by the device's number. Its energy at a distance r from wall k is
 * repulsion[k]/r^(power + 6) - attraction[k]/r^power. */
typedef struct {
    int32_t atom;
    double repulsion[2], attraction[2];
} md_plane_atom;

typedef struct {
    int32_t count, power;
    int32_t upper_word; /* of MD_SUM_UPPER_PLANE */
    double height, linear_below;
    GLOBAL md_plane_atom *atom;
} md_planes_view;

#endif
