/* long_range.h: constants for what lies beyond the cutoff. Units: model/units.h. */
#ifndef ANYMD_MODEL_LONG_RANGE_H
#define ANYMD_MODEL_LONG_RANGE_H

#include "model/protocol.h"
#include "model/system.h"

enum { MD_MAX_GRID = 4096 }; /* points along an edge of the mesh that a job asks for */

/* The Ewald coefficient at which erfc(beta cutoff) is `remainder`, which lies between 0 and 1. */
double md_ewald_beta(double cutoff, double remainder);

/* For choosing the sizes of a mesh: divides a positive *n by the factor as often as it can, and returns how
 * often. */
int md_divide_out(int *n, int factor);

/* The next even size with no prime factor above 7. FFTW takes about twice as long over odd ones. */
int md_smooth_size(int least);

/* Sets tail_energy and tail_virial to what a uniform fluid loses by the cutoff and the switching. */
md_status md_set_lj_tail(md_interactions *interactions, const md_system *system, md_error *err);

/* The same, for N^2 pairs with the mean coefficients of two different atoms. Atoms and pairs without
 * Lennard-Jones terms count neither in N nor in the mean. */
md_status md_set_distinct_pair_tail(md_interactions *interactions, const md_system *system, md_error *err);

/* The same, and tail_constant, from the mean coefficients of the pairs that are not excluded; without
 * `repulsion`, from c6 alone. Each exclusion must be listed once. */
md_status md_set_mean_pair_tail(md_interactions *interactions, const md_system *system, bool repulsion,
                                md_error *err);

#endif
