/* post_kernel.h: the device's side of post.h. Whole teams call these functions. */
#ifndef ANYMD_OFFLOAD_POST_KERNEL_H
#define ANYMD_OFFLOAD_POST_KERNEL_H

#include "offload/barrier.h"
#include "offload/mail.h"
#include "offload/post.h"

#define POST_PATIENCE 1000000 /* ns */

/* For the first team, after a barrier across all. */
MD_INLINE void post_reply(GLOBAL md_post_box *box, const GLOBAL uint64_t *reply, int words)
{
    FOR_IN_TEAM (w, words)
        box->reply[w] = reply[w];
    if (thread_in_team() == 0)
        box->posted = MD_POSTED_NOTHING;
    team_barrier();
    if (thread_in_team() == 0)
        mail_release(&box->replied, 1);
}

/* For the first team. */
MD_INLINE void post_pass_on(md_post post, int words)
{
    if (thread_in_team() == 0) {
        const int64_t since = clock_nanoseconds();
        uint32_t posted = MD_POSTED_NOTHING;
        while (!(posted = mail_acquire(&post.box->posted)) && clock_nanoseconds() - since < POST_PATIENCE)
            continue;
        post.relay->posted = posted;
    }
    team_barrier();
    FOR_IN_TEAM (w, words)
        post.relay->order[w] = MAIL_READ(&post.box->order[w]);
    team_arrive(&post.relay->letters, 0, NULL);
}

/* Whether there is an order in the relay. `letters` is how many it has had before. */
MD_INLINE bool post_await(GLOBAL md_relay *relay, uint32_t letters)
{
    if (thread_in_team() == 0 &&
        thread_wait(&relay->letters, letters + 1, &relay->letters, false) & MD_FLAG_STALLED)
        relay->posted = MD_POSTED_LEAVE;
    team_barrier();
    return relay->posted == MD_POSTED_ORDER;
}

#endif
