#include "domain/domains.h"

#include "domain/orders.h"
#include "domain/refusals.h"

#include <omp.h>
#include <stdio.h>
#include <string.h>

enum { ALL_VECTORS = (1 << MD_VECTOR_KINDS) - 1 };

typedef struct {
    md_split split; /* first, so that it has this address */
    md_rank rank;
    md_whole whole;
    md_report *reports;
    bool busy; /* with an order, in which the whole is read and written knowingly */

    /* How the ranks differ from the whole. */
    int64_t build;                     /* of the whole, that they were dealt */
    const md_vec *velocity;            /* the whole's buffer that they take for the velocities */
    unsigned ranks_newer, whole_newer; /* a bit for each kind of vector */
    bool swapped, outdated, reset;
} leader;

static unsigned with_last_two_swapped(unsigned vectors)
{
    return (vectors & 1 << MD_POSITIONS) | (vectors >> MD_VELOCITIES & 1) << MD_OUTPUT |
           (vectors >> MD_OUTPUT & 1) << MD_VELOCITIES;
}

/* Notices that the whole has been built afresh, or that md_engine_leave_potential has swapped two buffers. */
static void follow_whole(leader *l)
{
    const md_simulation *sim = l->whole.sim;
    if (l->build != sim->builds) {
        l->ranks_newer = 0, l->outdated = true;
    } else if (l->velocity != sim->view.atoms.velocity) {
        l->velocity = sim->view.atoms.velocity, l->swapped ^= true;
        l->ranks_newer = with_last_two_swapped(l->ranks_newer);
        l->whole_newer = with_last_two_swapped(l->whole_newer);
    }
}

static md_launch_end give_order(leader *l, md_order *order)
{
    order->swaps = l->swapped, l->swapped = false;
    l->busy = true;
    const md_launch_end end = md_rank_obey(&l->rank, order, l->reports);
    l->busy = false;
    return end;
}

static void gather(leader *l, unsigned vectors)
{
    if (vectors & l->ranks_newer)
        give_order(l, &(md_order){MD_ORDER_GATHER, .vectors = vectors & l->ranks_newer});
    l->ranks_newer &= ~vectors;
}

static void keep(void *context, const void *on_device, bool writes, size_t bytes)
{
    leader *l = context;
    md_simulation *sim = l->whole.sim;
    const md_atom_view *atoms = &sim->view.atoms;
    const size_t all = (size_t)atoms->count * sizeof(md_vec);
    if (l->busy)
        return;
    follow_whole(l);
    for (int v = 0; v < MD_VECTOR_KINDS; v++) {
        if ((uintptr_t)on_device - (uintptr_t)md_vectors_of(atoms, v) >= all)
            continue;
        if (!writes || bytes < all)
            gather(l, 1U << v);
        l->ranks_newer &= ~(1U << v), l->whole_newer |= (unsigned)writes << v;
        return;
    }
    l->reset |= writes && on_device == atoms->control;
    if (writes && !l->outdated && md_deal_copies(sim, on_device)) {
        l->outdated = true;
        md_invalidate(&sim->valid, MD_CHANGED_SORT);
    }
}

static void adopt(md_split *split, md_simulation *sim)
{
    leader *l = (leader *)split;
    md_device *device = &sim->memory.device;
    l->whole.sim = sim;
    give_order(l, &(md_order){MD_ORDER_OPEN, .device = sim->options.device,
                              .double_precision = sim->options.double_precision, .gpu = device->gpu});
    sim->memory.keeper = keep, sim->memory.keeper_context = l;
    const size_t length = strlen(device->name);
    snprintf(device->name + length, sizeof device->name - length, ", on each of %d ranks", split->ranks);
    md_engine_note(sim, "The system is split over %d ranks", split->ranks);
}

static void add_costs(md_rank_costs *total, const md_rank_costs *more, bool steps)
{
    const md_rank_costs before = *total;
    *total = *more;
    total->compute_seconds = before.compute_seconds + (steps ? more->compute_seconds : 0);
    total->waiting_seconds = before.waiting_seconds + (steps ? more->waiting_seconds : 0);
    total->bytes = before.bytes + (steps ? more->bytes : 0);
    total->messages = before.messages + (steps ? more->messages : 0);
}

/* Puts the ranks' reports into the control of the whole. */
static void join_reports(leader *l, md_launch_end end, bool steps)
{
    md_simulation *sim = l->whole.sim, *own = &l->rank.part.sim;
    md_control *control = &sim->control;
    control->barrier.word = end.flags, control->last = end.last;
    control->list_builds = own->control.list_builds;
    control->largest_force = own->control.largest_force;
    control->largest_force_atom = own->control.largest_force_atom;
    memcpy(sim->staged_seconds, own->staged_seconds, sizeof sim->staged_seconds);
    l->split.deals = l->whole.deals, l->split.deal_seconds = l->whole.deal_seconds;
    for (int r = 0; r < l->split.ranks; r++) {
        const md_report *report = &l->reports[r];
        for (int s = 0; s < MD_SUMS; s++)
            for (int w = 0; w < MD_SUM_WORDS; w++)
                control->sums[s].at[w] += report->sums[s].at[w];
        control->speeds_limited += report->speeds_limited;
        control->culprit = md_max(control->culprit, report->culprit);
        add_costs(&l->split.costs[r], &report->costs, steps);
        if (!report->capped || control->capped)
            continue;
        /* The whole is never sorted, so its first slot can stand for that atom's. */
        control->capped = 1, control->objector = report->objector;
        md_memory_write(&sim->memory, sim->view.list.slot_atom, &report->capped_atom, sizeof(int32_t));
    }
}

static bool uses_old_forces(const md_launch *launch)
{
    return !(launch->phases & MD_PHASE(REFRESH)) &&
           launch->phases & (MD_PHASE(ADVANCE) | MD_PHASE(STAGGER) | MD_PHASE(OBSERVE) | MD_PHASE(APPRAISE));
}

static md_status launch(md_split *split, const md_launch *launch, md_error *err)
{
    leader *l = (leader *)split;
    md_simulation *sim = l->whole.sim;
    MD_TRY(md_memory_status(&sim->memory, err));
    MD_TRY(md_check_splittable(sim, split->ranks, err));
    if (!launch->phases)
        return MD_OK;
    follow_whole(l);
    const bool deals = l->outdated || !md_deal_is_current(&l->whole.deal, sim);
    if (deals && uses_old_forces(launch))
        return md_fail(err, MD_FAILED,
                       "at step %lld, the job changes in a way that needs it to run on 1 rank",
                       (long long)sim->step);
    gather(l, deals ? ALL_VECTORS : 0);
    if (l->reset) {
        md_control *own = &l->rank.part.sim.control;
        own->largest_force = sim->control.largest_force;
        own->largest_force_atom = sim->control.largest_force_atom;
    }
    l->whole.status = MD_OK;
    const md_launch_end end = give_order(
        l, &(md_order){MD_ORDER_LAUNCH, .vectors = l->whole_newer, .deals = deals, .resets = l->reset,
                       .conditions = md_conditions_of(&sim->view), .launch = *launch});
    l->build = sim->builds, l->velocity = sim->view.atoms.velocity;
    l->ranks_newer = ALL_VECTORS, l->whole_newer = 0, l->outdated = l->reset = false;
    join_reports(l, end, launch->phases & MD_PHASE(ADVANCE));
    if (l->whole.status != MD_OK) {
        md_engine_reset_forces(sim);
        *err = l->whole.error;
        return l->whole.status;
    }
    if (end.flags & MD_FLAG_STALLED)
        return md_fail(err, MD_FAILED, "a rank's kernel lacks teams or threads; unset any limit on them");
    return end.flags & MD_FLAG_BLOWN_UP ? md_engine_report_blow_up(sim, launch, err) : MD_OK;
}

md_split *md_domains_join(const md_process *process)
{
    const char *pointers = getenv("ANYMD_MPI_DEVICE_POINTERS");
    const md_link link = {process->rank, process->count,
                          .takes_device_pointers = pointers && strcmp(pointers, "1") == 0};
    leader *l = aligned_alloc(_Alignof(leader), sizeof *l);
    md_error err;
    if (!l) {
        md_link_insist(&link, md_out_of_memory(&err), &err);
        return NULL;
    }
    memset(l, 0, sizeof *l);
    l->rank.link = link;
    if (process->cores < omp_get_max_threads())
        omp_set_num_threads(process->cores);
    if (!link.rank) {
        l->split = (md_split){adopt, launch, link.count,
                              .costs = md_link_scratch(&link, (size_t)link.count, sizeof(md_rank_costs))};
        l->reports = md_link_scratch(&link, (size_t)link.count, sizeof *l->reports);
        l->rank.whole = &l->whole;
        return &l->split;
    }
    l->rank.part.sim.options.device.turn = process->node_rank;
    md_order order;
    do
        md_rank_obey(&l->rank, &order, NULL);
    while (order.kind != MD_ORDER_LEAVE);
    free(l);
    return NULL;
}

void md_domains_dismiss(md_split *split)
{
    leader *l = (leader *)split;
    if (!l)
        return;
    give_order(l, &(md_order){.kind = MD_ORDER_LEAVE});
    md_deal_free(&l->whole.deal);
    free(l->reports);
    free(split->costs);
    free(l);
}
