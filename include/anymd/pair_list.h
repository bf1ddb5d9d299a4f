/* pair_list.h: the engine's neighbour search, for pair kernels of your own on any device.
 *
 * Particles need only positions, in any unit of length. Each gets a row of its partners in ascending order,
 * and every pair is in both rows. So a kernel in which each particle sums its own row needs no atomics, and
 * gives the same bits whatever the threads do and however old the list is. See anymd.h for conventions. */
#ifndef ANYMD_PAIR_LIST_H
#define ANYMD_PAIR_LIST_H

#include "anymd.h"
#include "rows.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct anymd_pair_list anymd_pair_list;

/* Rows hold every pair within `cutoff`, and some beyond it, which the kernel must leave out. They are built
 * for cutoff + skin, and again once a particle has moved by half the skin. On failure *out is NULL. */
anymd_status anymd_pair_list_create(anymd_pair_list **out, size_t particles, double cutoff, double skin,
                                    const char *const *options);

/* Takes positions from the host, inside the cell or not, and fills `rows`, which hold until the next update.
 * `cell` may be NULL for none; cutoff + skin is at most 0.49 of its width. On failure the rows are empty. */
anymd_status anymd_pair_list_update(anymd_pair_list *list, const double *position, const double *cell,
                                    anymd_rows *rows);

/* The device's name, as in the log of a job. */
const char *anymd_pair_list_device(const anymd_pair_list *list);

/* NULL is harmless. */
void anymd_pair_list_destroy(anymd_pair_list *list);

#ifdef __cplusplus
}
#endif

#endif
