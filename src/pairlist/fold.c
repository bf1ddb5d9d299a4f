#include "pairlist/fold.h"

#include <math.h>
#include <stdlib.h>

/* Lengths are in reaches. */
#define LARGEST_SHARE 0.49 /* of the cell's width that a reach may be */
#define LEAST_WIDTH 2.5
#define MOST_WIDTH 3000.0
#define LONGEST_EDGE 2e4 /* single precision then errs by less than the margin of MD_FOLDED_CUTOFF */
#define FARTHEST 1e11    /* and so does double precision */

enum { SLABS = 1 << 16, MOST_CROWDED = 20000 };

static double fraction(double x)
{
    return x - floor(x);
}

/* The width that the particles would take up across one axis if they were spread evenly, at the density that
 * the average one sees. `across` . position counts reaches, and `period` is infinite if it does not repeat.
 */
static double filled_width(int32_t *count, const md_vec *position, size_t particles, md_vec across,
                           double period)
{
    double companions = 0;
    for (size_t p = 0; p < particles; p++) {
        const double at = md_vec_dot(across, position[p]);
        const int64_t slab = (int64_t)floor(isinf(period) ? at : period * fraction(at / period));
        companions += 2.0 * count[slab & (SLABS - 1)]++ + 1;
    }
    return (double)particles * (double)particles / companions;
}

static md_status choose_widths(double width[3], const md_vec *position, size_t particles,
                               const md_vec across[3], const double period[3], md_error *err)
{
    int32_t *count = calloc(3, sizeof(int32_t[SLABS]));
    if (!count)
        return md_out_of_memory(err);
    for (size_t d = 0; d < 3; d++) {
        const double filled = filled_width(count + d * SLABS, position, particles, across[d], period[d]);
        /* Unequal widths keep a diagonal line from being wrapped onto itself. */
        width[d] = fmin(1.2 * filled + 1.5, MOST_WIDTH) * (1 + 0.03 * (double)d);
    }
    free(count);
    while (width[0] * width[1] * width[2] > (double)particles / 2 + 30)
        for (int d = 0; d < 3; d++)
            width[d] = fmax(0.9 * width[d], LEAST_WIDTH);
    for (int d = 0; d < 3; d++)
        width[d] = isinf(period[d]) ? width[d] : period[d] / fmax(1, floor(period[d] / width[d]));
    return MD_OK;
}

/* The sort takes time with the square of a crowd, so one that no list could hold is refused first. */
static md_status place_particles(md_state *folded, const md_vec *position, const md_vec across[3],
                                 const double width[3], md_error *err)
{
    int32_t *count = calloc((size_t)width[0] * (size_t)width[1] * (size_t)width[2], sizeof *count);
    if (!count)
        return md_out_of_memory(err);
    size_t p = 0;
    for (; p < folded->atoms; p++) {
        size_t box = 0;
        folded->position[p] = md_vec_of(0, 0, 0);
        for (int d = 0; d < 3; d++) {
            const double part = fraction(md_vec_dot(across[d], position[p]) / width[d]);
            const size_t boxes = (size_t)width[d];
            folded->position[p] = md_vec_step(folded->position[p], part - 0.5, folded->cell.edge[d]);
            box = box * boxes + (size_t)(part * (double)boxes) % boxes;
        }
        if (++count[box] > MOST_CROWDED)
            break;
    }
    free(count);
    if (p < folded->atoms)
        return md_fail(err, MD_BAD_INPUT,
                       "over %d particles lie within about a cutoff of particle %zu; use a shorter cutoff",
                       MOST_CROWDED, p);
    return MD_OK;
}

md_status md_fold(md_state *folded, const md_vec *position, const md_cell *cell, double reach, md_error *err)
{
    const double least_width = md_cell_least_width(cell);
    if (!(reach <= LARGEST_SHARE * least_width))
        return md_fail(err, MD_BAD_INPUT, "cutoff + skin is %g, too long for a cell %g wide; use %g or less",
                       reach, least_width, LARGEST_SHARE * least_width);
    for (size_t p = 0; p < folded->atoms; p++)
        if (!(md_vec_length(position[p]) < FARTHEST * reach))
            return md_fail(err, MD_BAD_INPUT, "the position of particle %zu is not a number below %g cutoffs",
                           p, FARTHEST);
    md_vec basis[3], dual[3], across[3];
    double period[3], width[3];
    md_cell_basis(cell, basis);
    md_cell_dual(cell, dual);
    for (int d = 0; d < 3; d++) {
        const double thickness = 1 / md_vec_length(dual[d]);
        across[d] = md_vec_scale(thickness / reach, dual[d]);
        period[d] = d < md_cell_periodic_edges(cell) ? thickness / reach : INFINITY;
        if (isfinite(period[d]) && period[d] > FARTHEST)
            return md_fail(err, MD_BAD_INPUT, "the cell is over %g cutoffs wide", FARTHEST);
    }
    MD_TRY(choose_widths(width, position, folded->atoms, across, period, err));
    for (int d = 0; d < 3; d++) {
        folded->cell.edge[d] = md_vec_scale(MD_FOLDED_REACH * width[d] * md_vec_length(dual[d]), basis[d]);
        if (!(md_vec_length(folded->cell.edge[d]) < LONGEST_EDGE * MD_FOLDED_REACH))
            return md_fail(err, MD_BAD_INPUT, "the cell is too oblique; give it shorter edges");
    }
    return place_particles(folded, position, across, width, err);
}
