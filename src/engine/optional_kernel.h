/* optional_kernel.h: runs the force terms that most jobs lack, implicit solvent and biases, as a job asks. */
#ifndef ANYMD_ENGINE_OPTIONAL_KERNEL_H
#define ANYMD_ENGINE_OPTIONAL_KERNEL_H

#include "bias/bias_kernel.h"
#include "engine/kernels.h"
#include "solvent/solvent_kernel.h"

/* Goes with the bonded terms, on all threads of the teams that share them. */
APART void bias_parts(const md_view *v, const md_job *job, team t, team sharers, int round, tally sums)
{
    const bias_work work = {
        &v->atoms, &v->bias, t, md_job_weights(job, round).bonded, job->measure && round + 1 == job->rounds,
        sums};
    if (RARELY(v->bias.variables) && job->term_kinds & MD_KIND_VARIABLES)
        variable_forces(&work, sharers, job->step + (job->phases & MD_PHASE(ADVANCE) ? round + 1 : 0));
    if (RARELY(v->bias.wells) && job->term_kinds & MD_KIND_WELLS)
        well_forces(&work, sharers);
    if (RARELY(v->bias.has_field) && job->term_kinds & MD_KIND_FIELD)
        field_forces(&work, sharers);
}

/* Called after every phase's other work, in a system that has implicit solvent. */
APART void solvent_parts(const md_view *v, const md_job *job, team t, md_cursor at, tally sums)
{
    const born_work work = {.atoms = &v->atoms,
                            .list = &v->list,
                            .pairs = &v->pairs,
                            .solvent = &v->solvent,
                            .weight = md_job_weights(job, at.round).pair,
                            .direct = job->term_kinds & MD_KIND_PAIRS,
                            .solvated = job->phases & MD_PHASE(BORN_RADII),
                            .measure = job->measure && at.round + 1 == job->rounds,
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
             md_job_phases(job, at.round) & MD_PHASE(BORN_PAIRS))
        solvated_pairs(&work, t);
}

#endif
