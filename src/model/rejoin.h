/* rejoin.h: undoes, for collective variables, what wrapping did to groups that span several molecules. */
#ifndef ANYMD_MODEL_REJOIN_H
#define ANYMD_MODEL_REJOIN_H

#include "model/state.h"
#include "model/system.h"

/* Sets the members' images in the selections from `first` on, given earlier positions at which every group
 * was whole. If a group's molecules then lay within half the cell's width of its first, each takes the image
 * nearest to that one, however the group has turned. In a wider group, such as a leaflet, each takes the
 * image nearest to its earlier place beside the first. Counts the members that get another image than their
 * own. */
md_status md_rejoin_groups(md_system *system, size_t first, const md_state *state, const md_vec *whole,
                           size_t *moved, md_error *err);

#endif
