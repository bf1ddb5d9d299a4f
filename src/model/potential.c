#include "model/potential.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each edge of each bin asks that its two corners differ by the bin's gradient times its width. This adds, at
 * each corner, what its edges lack: of the gradients that are `given`, or else of the differences of those
 * values. */
static void add_edges(const md_lattice *lattice, const double *given, bool gradients, double *sum)
{
    const int *bins = lattice->bins, dimensions = lattice->dimensions;
    for (int bin = 0; bin < bins[0] * bins[1] * bins[2]; bin++) {
        const int place[MD_GRID_AXES] = {bin / (bins[1] * bins[2]), bin / bins[2] % bins[1], bin % bins[2]};
        int corner[1 << MD_GRID_AXES] = {0};
        for (int c = 0; c < 1 << dimensions; c++)
            for (int d = 0; d < dimensions; d++) {
                const int corners = md_lattice_corners(lattice, d);
                corner[c] = corner[c] * corners + (place[d] + (c >> d & 1)) % corners;
            }
        for (int d = 0; d < dimensions; d++)
            for (int c = 0; c < 1 << dimensions; c++) {
                if (c >> d & 1)
                    continue;
                const int from = corner[c], to = corner[c | 1 << d];
                const double width = lattice->width[d], slope = gradients
                                                                    ? given[(size_t)bin * dimensions + d]
                                                                    : (given[to] - given[from]) / width;
                sum[to] += slope / width, sum[from] -= slope / width;
            }
    }
}

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* By conjugate gradients. */
md_status md_integrate_gradient(const md_lattice *lattice, const double *gradient, double *potential,
                                md_error *err)
{
    size_t count = 1, rounds = 100;
    for (int d = 0; d < lattice->dimensions; d++)
        count *= (size_t)md_lattice_corners(lattice, d), rounds += 20 * (size_t)lattice->bins[d];
    double *residual = calloc(3 * count, sizeof *residual);
    if (!residual)
        return md_out_of_memory(err);
    double *direction = residual + count, *image = direction + count;
    memset(potential, 0, count * sizeof *potential);
    add_edges(lattice, gradient, true, residual);
    memcpy(direction, residual, count * sizeof *direction);
    const double first_size = dot(residual, residual, count);
    for (double size = first_size; rounds > 0 && size > 1e-22 * first_size; rounds--) {
        memset(image, 0, count * sizeof *image);
        add_edges(lattice, direction, false, image);
        const double step = size / dot(direction, image, count), last_size = size;
        if (!(step > 0 && step < INFINITY))
            break;
        for (size_t i = 0; i < count; i++)
            potential[i] += step * direction[i], residual[i] -= step * image[i];
        size = dot(residual, residual, count);
        for (size_t i = 0; i < count; i++)
            direction[i] = residual[i] + size / last_size * direction[i];
    }
    double least = INFINITY;
    for (size_t i = 0; i < count; i++)
        least = fmin(least, potential[i]);
    for (size_t i = 0; i < count; i++)
        potential[i] -= least;
    free(residual);
    return MD_OK;
}
