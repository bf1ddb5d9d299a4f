/* group_energy.h: the energies between groups of atoms, in kcal/mol. See md_atom.energy_group. */
#ifndef ANYMD_MODEL_GROUP_ENERGY_H
#define ANYMD_MODEL_GROUP_ENERGY_H

#include "model/vec.h"

enum { MD_MAX_ENERGY_GROUPS = 64 };

/* Each is a share of the md_energy of that name. The mesh and the tail belong to no group. */
typedef enum {
    MD_GROUP_COULOMB,
    MD_GROUP_LJ,
    MD_GROUP_COULOMB_14,
    MD_GROUP_LJ_14,
    MD_GROUP_PARTS
} md_group_part;

typedef struct {
    double part[MD_GROUP_PARTS];
} md_group_energy;

/* The place of two groups, in either order. The n groups take the first md_group_pair(0, n) places. */
MD_INLINE int md_group_pair(int a, int b)
{
    return a < b ? b * (b + 1) / 2 + a : a * (a + 1) / 2 + b;
}

#endif
