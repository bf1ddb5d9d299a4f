/* view.h: the spatial sort and the pair list as kernels see them.
 *
 * Groups are sorted into columns along the third cell edge, and by height within each; every eight slots are
 * a cluster. A cluster's list holds single atoms, one for each lane of a wave, from half of its surroundings.
 * The list is built on anchors, placed where the atoms are heading. It holds every pair that can come inside
 * a cutoff while each atom stays within its leash of its anchor. */
#ifndef ANYMD_PAIRLIST_VIEW_H
#define ANYMD_PAIRLIST_VIEW_H

#include "offload/types.h"

enum {
    MD_CLUSTER = 8,
    /* An entry is a slot, with the number of its periodic image above it. */
    MD_IMAGE_SHIFT = 27,
    MD_SLOT_MASK = (1 << MD_IMAGE_SHIFT) - 1,
    MD_IMAGES = 27,
    MD_HOME_IMAGE = 13,
    /* A mask has a bit per cluster atom for pairs that count, and above them one for pairs not excluded.
     * A pair of fixed atoms that is left out has only the second. */
    MD_FULL_MASK = 0xFFFF
};

/* Padding lies this far out, in Angstrom: on one side for clusters, on the other for list entries. */
#define MD_FAR_AWAY 1e9

/* A cluster's entries start with those that need masks, go on with those that need both Lennard-Jones and
 * Coulomb, and then those that need only Coulomb. On a CPU, those that need only Lennard-Jones follow, in
 * waves of their own. All these are the core. Last comes the rim: atoms that are listed only in case they use
 * much of their leashes. Hardly any does, so a test of distances disposes of most of its waves. Counts are in
 * waves, from the start. */
typedef struct __attribute__((aligned(16))) {
    int32_t start;
    int16_t masked_waves, lj_waves, coulomb_waves, core_waves, waves;
    int16_t lj_atoms; /* the cluster's atoms with Lennard-Jones come first */
} md_list_head;

typedef struct {
    int32_t cells[3];      /* columns along the first two edges, and bins along the third */
    md_number leash, lead; /* the lightest atom's, in A; and the time by which anchors run ahead */
    md_number lj_cutoff, coulomb_cutoff;
    bool skip_fixed;
    bool sorts_far; /* entries that need only Lennard-Jones go apart */

    GLOBAL int32_t *column_atoms;
    GLOBAL int32_t *bin_atoms, *bin_head, *bin_start; /* cells[2] + 1 for each column */
    GLOBAL md_int4 *node; /* per group: 1 + the next in its bin, height, size, bin */
    /* By rank in height, which is what bin_start counts. Slots differ from ranks only within a cluster. */
    GLOBAL int32_t *order; /* twice the atom, plus 1 with Lennard-Jones */
    GLOBAL int32_t *slot_of_rank;

    GLOBAL int32_t *slot_atom, *slot_type;
    GLOBAL void *slot_anchor; /* the leash is negative without Lennard-Jones */
    GLOBAL void *bounds; /* per cluster: centre and radius; half widths and the radius of its Lennard-Jones
                            atoms. Radii include leashes. */
    GLOBAL int32_t *cluster_column; /* negative if the cluster's list is another rank's */
    GLOBAL void *shift;             /* per image */

    GLOBAL int32_t *first_exclusion, *exclusion;

    int32_t row_length, masked_room, outer_room;
    /* The pair kernel takes the first lists whole, and each of the rest in 2^part_shift parts. */
    int32_t whole_lists, part_shift;
    GLOBAL md_list_head *head;
    GLOBAL int32_t *entries, *masks;
} md_list_view;

#endif
