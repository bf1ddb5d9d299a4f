/* cmap.h: bicubic patches for a periodic grid of energies. */
#ifndef ANYMD_BONDED_CMAP_H
#define ANYMD_BONDED_CMAP_H

#include "model/error.h"

/* Fills patch[i * size + j][a][b], the coefficient of u^a v^b for u and v in [0, 1] from node (i, j). */
md_status md_cmap_patches(double (*patch)[4][4], const double *energy, int size, md_error *err);

#endif
