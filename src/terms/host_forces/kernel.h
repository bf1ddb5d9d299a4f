/* kernel.h: forces that the host computes. One team posts the positions before the other forces are computed,
 * and takes the answer after them. */
#ifndef ANYMD_TERMS_HOST_FORCES_KERNEL_H
#define ANYMD_TERMS_HOST_FORCES_KERNEL_H

#include "offload/mail.h"
#include "terms/host_forces/view.h"
#include "terms/term_kernel.h"

MD_INLINE void ask_host(const term_work *w, const md_host_forces_view *view)
{
    GLOBAL md_mail *mail = view->mail;
    const int wanted = MAIL_READ(&mail->wanted);
    FOR_IN_TEAM (i, wanted)
        vec_store(&view->position[i], vec_load(&w->atoms->position[MAIL_READ(&view->atom[i])]));
    team_barrier();
    if (thread_in_team() != 0)
        return;
    mail->step = w->step;
    UNROLL
    for (int e = 0; e < 3; e++)
        vec_store(&mail->edge[e], cell_of(w->atoms)->edge[e]);
    mail->answered = 0;
    mail_release(&mail->asked, 1);
}

/* The other teams wait at the barrier, and raise MD_FLAG_STALLED if the host takes too long. */
MD_INLINE void take_host_answer(const term_work *w, const md_host_forces_view *view)
{
    GLOBAL md_mail *mail = view->mail;
    GLOBAL md_counter *flags = &w->atoms->control->barrier;
    uint32_t answered;
    while (!(answered = mail_acquire(&mail->answered)))
        if (counter_read(flags) & MD_FLAG_STALLED)
            return;
    if (answered == MD_MAIL_FAILED) { /* the next step then ends the launch */
        flag_raise(flags, MD_FLAG_BLOWN_UP);
        return;
    }
    FOR_IN_TEAM (i, (int)answered - 1) {
        const GLOBAL md_mailed_push *push = &view->push[i];
        const md_vec force =
            md_vec_of(MAIL_READ(&push->force.x), MAIL_READ(&push->force.y), MAIL_READ(&push->force.z));
        const int atom = MAIL_READ(&push->atom);
        md_vec lever = md_vec_of(0, 0, 0);
        if (w->measure && MAIL_READ(&push->has_lever))
            lever = md_vec_sub(vec_load(&w->atoms->position[atom]), cell_of(w->atoms)->origin);
        push_atom(w, atom, force, lever);
    }
    FOR_IN_TEAM (i, w->measure ? MD_HOST_FORCES : 0)
        tally_add(w->sums, MAIL_READ(&mail->energy_word[i]), MAIL_READ(&mail->energy[i]));
    FOR_IN_TEAM (i, w->measure ? 9 : 0)
        tally_add(w->sums, MD_W_VIRIAL + i, MAIL_READ(&mail->virial[i]));
}

APART void host_forces_stage(const term_work *w, const md_host_forces_view *view)
{
    if (from_the_last(w->sharers).index != 0)
        return;
    if (w->stage == MD_STAGE_FAST)
        ask_host(w, view);
    else
        take_host_answer(w, view);
}

#endif
