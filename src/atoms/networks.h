/* networks.h: constraints that are coupled beyond one group, as when all bonds are rigid. Each of their atoms
 * is a group of its own, and small networks share a batch. */
#ifndef ANYMD_ATOMS_NETWORKS_H
#define ANYMD_ATOMS_NETWORKS_H

#include "atoms/groups.h"
#include "offload/memory.h"

/* Sets batch[a] for each atom of a network, and -1 for the others. *count is the number of batches. */
md_status md_find_networks(const md_system *system, int32_t *batch, int32_t *count, md_error *err);

md_status md_networks_create(md_network_view *view, md_memory *memory, const md_system *system,
                             const md_groups *groups, md_error *err);
void md_networks_release(const md_network_view *view, md_memory *memory);

#endif
