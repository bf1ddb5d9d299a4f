/* fold.h: fits any cloud of particles to the pair search, which is made for molecules in Angstrom.
 *
 * Positions are scaled, and wrapped into a periodic cell about as large as the part of space that most of
 * them fill. Near particles stay near, and the strangers that wrapping adds are dropped later by their true
 * distance. So strays and empty space cost neither time nor the digits of single precision. */
#ifndef ANYMD_PAIRLIST_FOLD_H
#define ANYMD_PAIRLIST_FOLD_H

#include "model/state.h"

/* In the folded cell, A: what `reach` becomes, and a cutoff that also covers rounding. */
#define MD_FOLDED_REACH 10.0
#define MD_FOLDED_CUTOFF 10.1

/* Sets the positions and the cell of `folded`, which is more than two cutoffs wide. */
md_status md_fold(md_state *folded, const md_vec *position, const md_cell *cell, double reach, md_error *err);

#endif
