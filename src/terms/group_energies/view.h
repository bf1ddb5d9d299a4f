/* view.h: the pass that divides the pairs' energies among groups of atoms. Atoms have the device's numbers.
 */
#ifndef ANYMD_TERMS_GROUP_ENERGIES_VIEW_H
#define ANYMD_TERMS_GROUP_ENERGIES_VIEW_H

#include "model/group_energy.h"
#include "model/system.h"
#include "offload/types.h"

typedef struct {
    int32_t groups;
    GLOBAL int32_t *group; /* of each atom; NULL if there is only one */
    int32_t pairs_14, pair_count;
    GLOBAL md_pair *pair; /* the 1-4 pairs, and then the bare ones */

    /* Each team's words: one that counts what does not fit, then the parts of each two groups. */
    GLOBAL md_sum *sums;
    int32_t sums_per_team;
    double scale; /* words per kcal/mol */
} md_group_energies_view;

MD_INLINE int md_group_energy_word(int a, int b, md_group_part part)
{
    return 1 + MD_GROUP_PARTS * md_group_pair(a, b) + (int)part;
}

#endif
