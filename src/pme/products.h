/* products.h: lays out the matrix products of the device's transform. */
#ifndef ANYMD_PME_PRODUCTS_H
#define ANYMD_PME_PRODUCTS_H

#include "offload/memory.h"
#include "pme/view.h"

/* The view's grids must be allocated. */
void md_mesh_plan_products(md_mesh_view *view, md_memory *memory);

#endif
