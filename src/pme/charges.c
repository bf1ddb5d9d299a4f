#include "pme/charges.h"

#include <math.h>

static const double most_density = 2; /* per A^3; ten times that of diamond */

static size_t count_bins(const md_charges *charges)
{
    return (size_t)charges->bins[0] * charges->bins[1] * charges->bins[2];
}

/* Bins are thin along z, where a search takes whole runs of them. */
static void choose_bins(md_charges *charges, size_t atoms)
{
    const double least = cbrt(md_cell_volume(&charges->cell) / (double)(atoms + 1));
    for (int d = 0; d < 3; d++) {
        const double width = 1 / md_vec_length(charges->dual[d]),
                     bin = fmax(least, charges->reach / (d == 2 ? 4 : 2));
        charges->bins[d] = (int)fmin(fmax(width / bin, 1), 1000);
    }
}

/* Returns the bin. */
static size_t bring_inside(const md_charges *charges, md_vec given, md_vec *inside)
{
    size_t bin = 0;
    *inside = given = md_vec_sub(given, charges->cell.origin);
    for (int d = 0; d < 3; d++) {
        const double share = md_vec_dot(charges->dual[d], given), turns = floor(share);
        const int place = (int)((share - turns) * charges->bins[d]);
        *inside = md_vec_step(*inside, -turns, charges->cell.edge[d]);
        bin = bin * charges->bins[d] + (place < charges->bins[d] ? place : place - 1);
    }
    return bin;
}

md_status md_charges_sort(md_charges *charges, const md_system *system, const md_state *state, double reach,
                          int threads, md_error *err)
{
    const size_t atoms = system->atoms.count;
    *charges = (md_charges){.cell = state->cell, .threads = threads, .reach = reach};
    md_cell_dual(&state->cell, charges->dual);
    choose_bins(charges, atoms);
    int32_t *first = charges->first = calloc(count_bins(charges) + 2, sizeof *first);
    charges->at = malloc((atoms + 1) * sizeof *charges->at);
    if (!first || !charges->at)
        return md_out_of_memory(err);
    md_vec inside;
    for (size_t a = 0; a < atoms; a++)
        if (system->atoms.at[a].charge != 0)
            first[bring_inside(charges, state->position[a], &inside) + 2]++, charges->count++;
    for (size_t bin = 2; bin <= count_bins(charges); bin++)
        first[bin] += first[bin - 1];
    for (size_t a = 0; a < atoms; a++)
        if (system->atoms.at[a].charge != 0) {
            const size_t bin = bring_inside(charges, state->position[a], &inside);
            charges->at[first[bin + 1]++] = (md_point_charge){inside, system->atoms.at[a].charge};
        }
    return MD_OK;
}

void md_charges_free(md_charges *charges)
{
    free(charges->first);
    free(charges->at);
    *charges = (md_charges){0};
}

bool md_charges_are_heaped(const md_charges *charges)
{
    const size_t bins = count_bins(charges);
    double pairs = 0;
    for (size_t bin = 0; bin < bins; bin++) {
        const double inside = charges->first[bin + 1] - charges->first[bin];
        pairs += inside * (inside - 1);
    }
    return pairs > charges->count * most_density * md_cell_volume(&charges->cell) / (double)bins;
}
