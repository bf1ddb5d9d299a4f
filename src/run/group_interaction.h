/* group_interaction.h: the energy between two groups of atoms, mesh included, or that within one.
 *
 * Each comes from simulations of the same atoms with other parameters. Coulomb is half the difference that it
 * makes to reverse the second group's charges, and Lennard-Jones comes from a table that has only the pairs
 * across. They run in double precision on the job's own mesh, so that all else cancels. */
#ifndef ANYMD_RUN_GROUP_INTERACTION_H
#define ANYMD_RUN_GROUP_INTERACTION_H

#include "run/job.h"

typedef struct md_group_interaction md_group_interaction;

typedef enum { MD_IN_NO_GROUP, MD_IN_FIRST_GROUP, MD_IN_SECOND_GROUP } md_membership;

typedef struct {
    /* Between groups nothing moves, and there is no bonded term. Within one, its own atoms move, and a bonded
     * term counts if its first atom is a member. The long-range correction is the whole system's; restraints,
     * fields and biases are left out. */
    md_measurement measurement;
    md_vec lj_force, coulomb_force; /* on the first group from the second */
} md_interaction_result;

/* For the job's system and interactions, which have no fixed atoms or implicit solvent. `member` has an
 * md_membership for each atom, and is not kept. Free it whatever the result. */
md_status md_group_interaction_create(md_group_interaction **out, const md_job *job, const uint8_t *member,
                                      bool within_first, md_error *err);
/* At the present step of the job's simulation. */
md_status md_group_interaction_measure(md_group_interaction *interaction, md_job *job,
                                       md_interaction_result *result, md_error *err);
/* NULL is harmless. */
void md_group_interaction_free(md_group_interaction *interaction);

#endif
