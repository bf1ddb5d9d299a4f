/* view.h: spherical walls as kernels see them. */
#ifndef ANYMD_TERMS_SPHERE_VIEW_H
#define ANYMD_TERMS_SPHERE_VIEW_H

#include "model/protocol.h"

typedef md_sphere md_sphere_view;

#endif
