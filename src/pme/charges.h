/* charges.h: a configuration's charges in spatial order, for sums on the host in double precision.
 * No such sum depends on the number of threads, not even in its last bit. */
#ifndef ANYMD_PME_CHARGES_H
#define ANYMD_PME_CHARGES_H

#include "model/state.h"
#include "model/system.h"

typedef struct {
    md_vec position; /* from the origin, inside the cell */
    double charge;
} md_point_charge;

typedef struct {
    md_cell cell;
    md_vec dual[3];
    int threads;
    double reach; /* A; of the pair sums that the bins suit */
    int bins[3];
    int32_t count, *first; /* of each bin, z fastest, and one more */
    md_point_charge *at;   /* atoms without charge are left out */
} md_charges;

/* Lacks the Coulomb constant. The virial is minus the energy's derivative by strain. */
typedef struct {
    double energy;
    md_tensor virial;
} md_coulomb_totals;

/* Free the charges whatever the result. */
md_status md_charges_sort(md_charges *charges, const md_system *system, const md_state *state, double reach,
                          int threads, md_error *err);
void md_charges_free(md_charges *charges);

/* Whether so many lie together, as no matter does, that their pairs would take very long. */
bool md_charges_are_heaped(const md_charges *charges);

/* The first charge in the bins (x, y, any z). `y` may be past its range, and goes on in the next x. */
static inline int32_t md_charges_column(const md_charges *charges, int x, int y)
{
    return charges->first[((size_t)x * charges->bins[1] + y) * charges->bins[2]];
}

static inline void md_coulomb_totals_add(md_coulomb_totals *sum, double scale, const md_coulomb_totals *part)
{
    sum->energy += scale * part->energy;
    md_tensor_add(&sum->virial, scale, &part->virial);
}

#endif
