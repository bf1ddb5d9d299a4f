/* cpt_tree.h: the end of a checkpoint from GROMACS's modular simulator, which runs md-vv. */
#ifndef ANYMD_FORMAT_GROMACS_CPT_TREE_H
#define ANYMD_FORMAT_GROMACS_CPT_TREE_H

#include "format/gromacs/binary.h"
#include "format/gromacs/cpt.h"

/* Reads the trees of named values that follow the list of files. They replace the state and the couplings'
 * variables that came before. Damage is left in `in`. */
void md_cpt_read_trees(md_binary *in, md_cpt *cpt, md_state *state);

#endif
