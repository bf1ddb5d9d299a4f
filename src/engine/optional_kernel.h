/* optional_kernel.h: runs the force terms that most launches lack, implicit solvent and biases, as a launch
 * asks. */
#ifndef ANYMD_ENGINE_OPTIONAL_KERNEL_H
#define ANYMD_ENGINE_OPTIONAL_KERNEL_H

#include "bias/bias_kernel.h"
#include "engine/kernels.h"
#include "solvent/solvent_kernel.h"

/* Goes with the bonded terms, on all threads of the teams that share them. */
APART void bias_parts(const md_view *v, const md_launch *launch, team t, team sharers, int round, tally sums)
{
    const bias_work work = {&v->atoms,
                            &v->bias,
                            t,
                            md_launch_weights(launch, round).bonded,
                            launch->measure && round + 1 == launch->rounds,
                            sums};
    if (RARELY(v->bias.variables) && launch->term_kinds & MD_KIND_VARIABLES)
        variable_forces(&work, sharers, launch->step + (launch->phases & MD_PHASE(ADVANCE) ? round + 1 : 0));
    if (RARELY(v->bias.wells) && launch->term_kinds & MD_KIND_WELLS)
        well_forces(&work, sharers);
    if (RARELY(v->bias.has_field) && launch->term_kinds & MD_KIND_FIELD)
        field_forces(&work, sharers);
}

/* Called after every phase's other work, in a system that has implicit solvent. */
APART void solvent_parts(const md_view *v, const md_launch *launch, team t, md_cursor at, tally sums)
{
    const born_work work = {.atoms = &v->atoms,
                            .list = &v->list,
                            .pairs = &v->pairs,
                            .solvent = &v->solvent,
                            .weight = md_launch_weights(launch, at.round).pair,
                            .direct = launch->term_kinds & MD_KIND_PAIRS,
                            .solvated = launch->phases & MD_PHASE(BORN_RADII),
                            .measure = launch->measure && at.round + 1 == launch->rounds,
                            .sums = sums};
    if (at.phase == MD_PHASE_SEARCH)
        sort_spheres(&v->atoms, &v->list, &v->solvent, t);
    else if (at.phase == MD_PHASE_BORN_INTEGRALS)
        solvent_pass(&work, BORN_INTEGRALS, t);
    else if (at.phase == MD_PHASE_BORN_RADII)
        born_radii(&work, t);
    else if (at.phase == MD_PHASE_BORN_CHAIN)
        solvent_pass(&work, BORN_CHAIN, t);
    else if ((at.phase == MD_PHASE_BORN_PAIRS || at.phase == MD_PHASE_FORCES) &&
             md_launch_phases(launch, at.round) & MD_PHASE(BORN_PAIRS))
        solvated_pairs(&work, t);
}

#endif
