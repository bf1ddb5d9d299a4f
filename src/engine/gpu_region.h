/* gpu_region.h: the fused region of a GPU, and the orders that it takes by post. Part of kernels.c. */
#ifndef ANYMD_ENGINE_GPU_REGION_H
#define ANYMD_ENGINE_GPU_REGION_H

#include "offload/copies.h"
#include "offload/post.h"

#if TAKES_POST
#include "offload/post_kernel.h"
#endif

/* All that may differ between the launches of one region. */
typedef struct {
    packed_launch packed;
    md_lead_view lead;
    md_cell_view cell;
} order;

enum { ORDER_WORDS = sizeof(order) / 8, REPLY_WORDS = offsetof(md_control, spread_done) / 8 };

_Static_assert((int)ORDER_WORDS <= MD_ORDER_WORDS && (int)REPLY_WORDS <= MD_REPLY_WORDS, "room in the box");

#define STORE_WORD(n) shared.packed.word[n] = word##n;
#define USE_WORD(n) (void)word##n;

#if MD_ON_GPU
#pragma omp begin declare target
TEAM_VARIABLE struct {
    packed_launch packed;
    md_post post;
    uint32_t letters; /* that the relay has had */
    bool posted;      /* the launch at hand came by post */
} shared;

#if TAKES_POST
MD_INLINE void keep_words(SHARED void *to, const void *from, int bytes)
{
    FOR_IN_TEAM (w, bytes / 8)
        ((SHARED uint64_t *)to)[w] = ((const uint64_t *)from)[w];
}

/* The first launch finds the rest of its order in the view. */
MD_INLINE void take_first_order(const md_view *view)
{
    keep_words(team_lead(), &view->lead, sizeof view->lead);
    keep_words(team_cell(), &view->atoms.cell, sizeof view->atoms.cell);
    if (thread_in_team() == 0 && shared.post.box)
        shared.letters = counter_arrivals(counter_read(&shared.post.relay->letters));
}

/* From the reply on, the host may change any memory, so the teams touch only the post's. */
MD_INLINE bool take_next_order(const md_view *view, team t, bool together)
{
    const md_post post = {shared.post.box, shared.post.relay};
    if (!post.box)
        return false;
    if (t.index == 0)
        post_reply(post.box, (const GLOBAL uint64_t *)view->atoms.control, REPLY_WORDS);
    if (!together)
        return false;
    if (t.index == 0)
        post_pass_on(post, ORDER_WORDS);
    if (!post_await(post.relay, shared.letters))
        return false;
    const order *next = (const order *)post.relay->order;
    keep_words(&shared.packed, &next->packed, sizeof next->packed);
    keep_words(team_lead(), &next->lead, sizeof next->lead);
    keep_words(team_cell(), &next->cell, sizeof next->cell);
    if (thread_in_team() == 0)
        shared.letters++, shared.posted = true;
    return true;
}
#endif

/* Left for the linker to inline: until then, the OpenMP runtime's entry code calls it from several places. */
static void run_shared_launches(void)
{
    TEAM_VARIABLE __attribute__((aligned(128))) char memory[TEAM_BYTES];
    const team whole = {omp_get_team_num(), omp_get_num_teams(), memory};
    const md_launch *launch = (const md_launch *)&shared.packed.launch;
#if TAKES_POST
    take_first_order(&OWN(view));
    for (bool goes_on = true; goes_on;) {
        team_barrier();
        const bool together = run_launch(&OWN(view), launch, whole, shared.posted);
        goes_on = take_next_order(&OWN(view), team_afresh(whole), together);
    }
#else
    team_barrier();
    run_launch(&OWN(view), launch, whole, false);
#endif
}
#pragma omp end declare target
#endif

static void OWN(on_gpu)(const md_device *device, md_post post, const void *first)
{
    packed_launch packed;
    memcpy(&packed, first, sizeof packed);
    const int teams = device->teams;
    const uintptr_t box = (uintptr_t)post.box, relay = (uintptr_t)post.relay;
    LAUNCH_WORDS(DECLARE_WORD)
#pragma omp target teams num_teams(teams) thread_limit(GPU_TEAM_THREADS) device(device -> number)
#pragma omp parallel
    {
#if MD_ON_GPU
        if (thread_in_team() == 0) {
            LAUNCH_WORDS(STORE_WORD)
            shared.post.box = (GLOBAL md_post_box *)box, shared.post.relay = (GLOBAL md_relay *)relay;
            shared.posted = false;
        }
        run_shared_launches();
#else
        LAUNCH_WORDS(USE_WORD)
        (void)box, (void)relay;
#endif
    }
}

/* Whether an order can tell all that is new in this view. */
static bool differs_only_in_order(const md_view *view)
{
    md_view patched;
    memcpy(&patched, view, sizeof patched);
    memcpy(&patched.lead, &OWN(view).lead, sizeof patched.lead);
    memcpy(&patched.atoms.cell, &OWN(view).atoms.cell, sizeof patched.atoms.cell);
    return memcmp((const char *)&patched, (const char *)&OWN(view), sizeof patched) == 0;
}

/* Beside other jobs' regions. Without a copy, this one takes turns with any that lack one too. */
static bool run_in_copy(const md_device *device, const md_view *view, const order *next, md_control *control,
                        bool *has_read)
{
    md_device copy = *device;
    if (!device->copy || (copy.number = md_copy_enter(device, &OWN(view), view)) < 0)
        return false;
    OWN(on_gpu)(&copy, (md_post){0}, next);
    *has_read = control &&
                omp_target_memcpy(control, (const void *)view->atoms.control, REPLY_WORDS * sizeof(uint64_t),
                                  0, 0, omp_get_initial_device(), device->number) == 0;
    md_copy_leave(device);
    return true;
}

static bool run_on_gpu(const md_device *device, const md_view *view, const md_launch *launch,
                       md_control *control)
{
    const order next = {{*launch}, view->lead, view->atoms.cell};
    const void *reply = NULL;
    bool has_read = false;
    if (run_in_copy(device, view, &next, control, &has_read))
        return has_read;
#pragma omp critical(constant_view)
    {
        if (control && differs_only_in_order(view))
            reply = md_post_send(device, OWN(on_gpu), &next, sizeof next);
        if (!reply) {
            md_post_end();
            send_view(device, view);
            if (control && launch->stays)
                reply = md_post_start(device, OWN(on_gpu), &next, sizeof next);
        }
        if (reply)
            memcpy(control, reply, REPLY_WORDS * sizeof(uint64_t));
        else
            OWN(on_gpu)(device, (md_post){0}, &next);
        if (reply && control->barrier.word & MD_FLAG_STALLED) { /* late teams may still be arriving */
            md_post_end();
            reply = NULL;
        }
    }
    return reply;
}

#endif
