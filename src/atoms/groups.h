/* groups.h: divides the atoms into the groups that are sorted, constrained and moved as one. */
#ifndef ANYMD_ATOMS_GROUPS_H
#define ANYMD_ATOMS_GROUPS_H

#include "atoms/view.h"
#include "model/table.h"

typedef struct {
    int bath, momentum_set;
    double free_mass;
} md_coupling_class;

typedef struct {
    int32_t *internal; /* an input atom's number on the device */
    int32_t *input;    /* and the reverse */
    MD_LIST(md_int2) groups;
    int32_t first_networked, first_water;
    int32_t *batch, batches; /* see networks.h */
    md_table types;          /* of md_group_type */
    bool any_fixed, any_frozen_axes;
    int class_count;
    md_coupling_class classes[MD_MAX_CLASSES];
} md_groups;

/* Free the groups whatever the result. */
md_status md_groups_create(md_groups *groups, const md_system *system, md_error *err);
void md_groups_free(md_groups *groups);

/* A constraint between fixed atoms has nothing to do. */
static inline bool md_constraint_holds(const md_system *system, size_t constraint)
{
    const int32_t *ends = system->constraints.at[constraint].atom;
    return !system->atoms.at[ends[0]].fixed || !system->atoms.at[ends[1]].fixed;
}

/* The group of an atom, by its number on the device. */
size_t md_groups_find(const md_groups *groups, int32_t atom);

static inline const md_group_type *md_groups_type(const md_groups *groups, size_t group)
{
    return (const md_group_type *)(const void *)groups->types.bytes.at + groups->groups.at[group].y;
}

#endif
