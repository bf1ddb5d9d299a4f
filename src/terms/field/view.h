/* view.h: the electric field as kernels see it. */
#ifndef ANYMD_TERMS_FIELD_VIEW_H
#define ANYMD_TERMS_FIELD_VIEW_H

#include "model/parameters.h"

typedef md_field md_field_view;

#endif
