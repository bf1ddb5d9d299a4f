/* view.h: cylindrical walls as kernels see them. */
#ifndef ANYMD_TERMS_CYLINDER_VIEW_H
#define ANYMD_TERMS_CYLINDER_VIEW_H

#include "model/protocol.h"

typedef md_cylinder md_cylinder_view;

#endif
