#include "pme/layers.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

enum { POWER_STEPS = 40 };

/* Returns from . to. */
static double multiply(const double *table, size_t types, const double *from, double *to)
{
    double along = 0;
    for (size_t a = 0; a < types; a++) {
        to[a] = 0;
        for (size_t b = 0; b < types; b++)
            to[a] += table[a * types + b] * from[b];
        along += from[a] * to[a];
    }
    return along;
}

static size_t largest_element(const double *table, size_t count)
{
    size_t largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fabs(table[i]) > fabs(table[largest]) ? i : largest;
    return largest;
}

/* Takes (T v)(T v)'/(v' T v) from the table T. That lowers its rank by one for any v (Wedderburn), and leaves
 * least if v is the leading eigenvector. True if the product is negative. */
static bool peel(double *table, size_t types, size_t start, double *v, double *weight)
{
    for (size_t a = 0; a < types; a++)
        weight[a] = table[start * types + a];
    double along = 0;
    for (int step = 0; step < POWER_STEPS; step++) {
        const double size = weight[largest_element(weight, types)];
        for (size_t a = 0; a < types; a++)
            v[a] = weight[a] / size;
        along = multiply(table, types, v, weight);
    }
    for (size_t a = 0; a < types; a++)
        weight[a] /= sqrt(fabs(along));
    for (size_t i = 0; i < types * types; i++)
        table[i] -= copysign(1, along) * weight[i / types] * weight[i % types];
    return along < 0;
}

md_status md_layers_factor(md_layers *layers, double *table, int32_t types, double tolerance, md_error *err)
{
    const size_t n = (size_t)types;
    *layers = (md_layers){.types = types, .weight = calloc((MD_MOST_LAYERS + 2) * n, sizeof(double))};
    if (!layers->weight)
        return md_out_of_memory(err);
    double *scale = layers->weight + MD_MOST_LAYERS * n, *v = scale + n;
    for (size_t a = 0; a < n; a++)
        scale[a] = sqrt(table[a * n + a]);
    for (size_t i = 0; i < n * n; i++)
        table[i] = table[i] != 0 ? table[i] / (scale[i / n] * scale[i % n]) : 0;
    for (size_t worst; !(fabs(table[worst = largest_element(table, n * n)]) <= tolerance); layers->count++) {
        if (layers->count == MD_MOST_LAYERS)
            return md_fail(err, MD_BAD_INPUT, "the dispersion coefficients do not fit %d meshes",
                           MD_MOST_LAYERS);
        double *weight = layers->weight + (size_t)layers->count * n;
        layers->negative |= (uint32_t)peel(table, n, worst / n, v, weight) << layers->count;
        for (size_t a = 0; a < n; a++)
            weight[a] *= scale[a];
    }
    return MD_OK;
}

double md_layers_product(const md_layers *layers, int32_t a, int32_t b)
{
    double sum = 0;
    for (int layer = 0; layer < layers->count; layer++) {
        const double *weight = layers->weight + (size_t)layer * layers->types;
        sum += (layers->negative >> layer & 1 ? -1 : 1) * weight[a] * weight[b];
    }
    return sum;
}
