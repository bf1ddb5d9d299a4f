/* kernel.h: collective variables and their biases, in three steps: values, biases and forces. A team takes a
 * whole set through them while the others are at work on pairs. */
#ifndef ANYMD_TERMS_VARIABLES_KERNEL_H
#define ANYMD_TERMS_VARIABLES_KERNEL_H

#include "terms/variables/summed_kernel.h"

/* One thread follows long chains of these numbers, and would wait for each in turn. */
MD_INLINE void fetch_ahead(const void *first, size_t bytes)
{
    const size_t at = (size_t)thread_in_team() * 32;
    if (at < bytes && MD_ON_GPU)
        prefetch((const GLOBAL char *)first + at);
}

MD_INLINE void find_biases(const term_work *w, const md_variables_view *view, const md_set_view *set)
{
    if (thread_in_team() == 0)
        FOR_RUN (view, b, set->biases, set->end)
            if (view->bias[b].given.kind >= MD_BIAS_HISTOGRAM)
                update_grid(w, view, &view->bias[b], &view->ledger.bias[b]);
    if (set->has_hills)
        lay_hills(w, view, set);
    if (thread_in_team() == 0)
        FOR_RUN (view, b, set->biases, set->end)
            apply_bias(w, view, b);
}

MD_INLINE void find_forces(const term_work *w, const md_variables_view *view, const md_set_view *set)
{
    if (thread_in_team() == 0) {
        FOR_RUN_BACKWARD (view, v, set->variables, set->biases)
            push_variable(w, view, v);
        FOR_RUN (view, s, set->selections, set->variables)
            if (view->selection[s].given.fit.moves_frame)
                push_frame(view, s);
    }
    team_barrier();
    if (RARELY(set->has_pairs))
        sweep_pairs(w, view, set, true);
    push_selections(w, view, set);
}

/* Uses the team's memory. */
APART void variables_stage(const term_work *w, const md_variables_view *view)
{
    if (w->possible & MD_STAGE_SUMMED) {
        variables_after_forces(w, view);
        return;
    }
    const team sharers = from_the_last(w->sharers);
    if (sharers.index >= view->sets)
        return;
    fetch_ahead(view->set, view->described_bytes);
    fetch_ahead(view->ledger.word, view->ledger.record_words * sizeof(double));
    NO_UNROLL
    FOR_TEAM_ITEMS (sharers, index, view->sets) {
        team_barrier();
        find_values(w, view, &view->set[index]);
        find_biases(w, view, &view->set[index]);
        find_forces(w, view, &view->set[index]);
    }
}

#endif
