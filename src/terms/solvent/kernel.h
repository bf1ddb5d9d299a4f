/* kernel.h: which pass of implicit solvent belongs to which stage. */
#ifndef ANYMD_TERMS_SOLVENT_KERNEL_H
#define ANYMD_TERMS_SOLVENT_KERNEL_H

#include "terms/solvent/passes_kernel.h"
#include "terms/term_kernel.h"

APART void solvent_stage(const term_work *w, const md_solvent_view *view)
{
    const born_work work = {.atoms = w->atoms,
                            .list = w->list,
                            .pairs = w->pairs,
                            .solvent = view,
                            .weight = w->weight,
                            .direct = w->with_pairs,
                            .solvated = w->wanted,
                            .measure = w->measure,
                            .sums = w->sums};
    if (w->stage == MD_STAGE_SORTED)
        sort_spheres(w->atoms, w->list, view, w->own);
    else if (w->stage == MD_STAGE_FIRST)
        solvent_pass(&work, BORN_INTEGRALS, w->own);
    else if (w->stage == MD_STAGE_SECOND)
        born_radii(&work, w->own);
    else if (w->stage == MD_STAGE_PAIRS)
        solvated_pairs(&work, w->own);
    else if (w->stage == MD_STAGE_LAST)
        solvent_pass(&work, BORN_CHAIN, w->own);
}

#endif
