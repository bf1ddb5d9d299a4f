/* layers.h: writes a table of coefficients for pairs of types as a short sum of products, each of which a
 * mesh can carry as it does charges. */
#ifndef ANYMD_PME_LAYERS_H
#define ANYMD_PME_LAYERS_H

#include "model/error.h"

#include <stdint.h>

enum { MD_MOST_LAYERS = 7 };

typedef struct {
    int32_t count, types;
    uint32_t negative; /* a bit for each layer whose products are subtracted */
    double *weight;    /* by layer, then by type */
} md_layers;

/* `table` is symmetric, and is used up. No element errs by more than `tolerance` times the geometric mean of
 * its two diagonal ones, which must not be negative. Free `weight` whatever the result. */
md_status md_layers_factor(md_layers *layers, double *table, int32_t types, double tolerance, md_error *err);

/* The table's element as the layers give it. */
double md_layers_product(const md_layers *layers, int32_t a, int32_t b);

#endif
