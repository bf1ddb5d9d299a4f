/* kernel.h: constant forces, one to a thread. */
#ifndef ANYMD_TERMS_PUSHES_KERNEL_H
#define ANYMD_TERMS_PUSHES_KERNEL_H

#include "terms/pushes/view.h"
#include "terms/term_kernel.h"

APART void pushes_stage(const term_work *w, const md_pushes_view *view)
{
    FOR_ITEMS (w->sharers, i, view->count) {
        const GLOBAL md_push *push = &view->push[i];
        md_vec lever = md_vec_of(0, 0, 0);
        if (w->measure && !push->without_virial)
            lever = md_vec_sub(vec_load(&w->atoms->position[push->atom]), cell_of(w->atoms)->origin);
        push_atom(w, push->atom, md_vec_scale(view->scale, vec_load(&push->force)), lever);
    }
}

#endif
