/* terms_kernel.h: calls the force terms of parts.def. */
#ifndef ANYMD_ENGINE_TERMS_KERNEL_H
#define ANYMD_ENGINE_TERMS_KERNEL_H

#include "engine/kernels.h"
#include "term_kernels.inc"

/* Readies `w` for one term. False if the term has nothing to do. */
MD_INLINE bool begin_term(term_work *w, const md_launch *launch, int round, int term, unsigned stages)
{
    const md_weights weights = md_launch_weights(launch, round);
    const bool slow = stages & (MD_STAGE_PAIRS | MD_WITH_THE_PAIRS);
    w->weight = slow ? weights.pair : weights.bonded;
    w->wanted = launch->wanted_terms >> term & 1;
    w->term = term;
    if (!(stages & w->stage) || !RARELY(launch->acting_terms >> term & 1))
        return false;
    return w->stage == MD_STAGE_SORTED ||
           ((w->weight || !slow) && (w->wanted || (w->stage == MD_STAGE_PAIRS && w->with_pairs)));
}

/* `possible` is a constant, so that each term's code is compiled only where one of its stages can be. */
MD_INLINE void run_terms(const md_view *v, const md_launch *launch, unsigned possible, md_stage stage, team t,
                         team sharers, int round, tally sums)
{
    term_work w = {.stage = stage,
                   .possible = possible,
                   .atoms = &v->atoms,
                   .list = &v->list,
                   .pairs = &v->pairs,
                   .mesh = &v->mesh,
                   .bonded = &v->bonded,
                   .motion = &v->motion,
                   .own = t,
                   .sharers = sharers,
                   .step = launch->step + (launch->phases & MD_PHASE(ADVANCE) ? round + 1 : 0),
                   .stepped = launch->phases & MD_PHASE(ADVANCE),
                   .measure = md_launch_measures(launch, round),
                   .with_pairs = launch->with_pairs,
                   .sums = sums};
#define MD_FORCE_TERM(name, stages)                                                                          \
    if (possible & (stages) && begin_term(&w, launch, round, MD_TERM_NUMBER(name), stages))                  \
        name##_stage(&w, &v->name);
#include "engine/parts.def"
}

/* Goes with the bonded terms, on all threads of the teams that share them. */
APART void fast_terms(const md_view *v, const md_launch *launch, team t, team sharers, int round, tally sums)
{
    run_terms(v, launch, MD_STAGE_FAST, MD_STAGE_FAST, t, sharers, round, sums);
}

/* For a region that holds the search and none of the terms' own phases. */
APART void sorted_terms(const md_view *v, const md_launch *launch, team t, int round, tally sums)
{
    run_terms(v, launch, MD_STAGE_SORTED, MD_STAGE_SORTED, t, t, round, sums);
}

/* The other stages, each after the other work of its phase. */
APART void staged_terms(const md_view *v, const md_launch *launch, team t, md_cursor at, tally sums)
{
    const int stage = at.phase == MD_PHASE_SEARCH                                       ? MD_STAGE_SORTED
                      : at.phase == MD_PHASE_TERMS_FIRST                                ? MD_STAGE_FIRST
                      : at.phase == MD_PHASE_TERMS_SECOND                               ? MD_STAGE_SECOND
                      : at.phase == MD_PHASE_TERMS_PAIRS || at.phase == MD_PHASE_FORCES ? MD_STAGE_PAIRS
                      : at.phase == MD_PHASE_TERMS_LAST                                 ? MD_STAGE_LAST
                      : at.phase == MD_PHASE_TERMS_SUMMED                               ? MD_STAGE_SUMMED
                                                                                        : 0;
    if (stage)
        run_terms(v, launch, ~(unsigned)MD_STAGE_FAST, (md_stage)stage, t, t, at.round, sums);
}

#endif
