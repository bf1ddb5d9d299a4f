#include "domain/rounds.h"

#include <math.h>
#include <string.h>

#define FATAL_FLAGS (MD_FLAG_BLOWN_UP | MD_FLAG_STALLED)
#define MOST_SWELLING 0.005 /* of an edge between two sorts; md_row_reach_of allows for it */

/* What all ranks must agree on before they go on. */
typedef struct {
    uint32_t flags;
    int32_t wide_used, reach; /* as in md_control */
    int32_t strayed;
    uint64_t checksum;
} news;

typedef struct {
    md_rank *rank;
    md_part *part;
    const md_launch *launch;
    int round;
    md_phases wanted; /* in this round */
    md_traffic traffic;
    news *by_rank, all;
    md_cursor last;
} course;

static bool has(const course *c, md_phases phases)
{
    return c->wanted & phases;
}

/* Those that are wanted, in their order. */
static void run(course *c, md_phases phases)
{
    for (md_phases left = c->wanted & phases; left; left &= left - 1)
        md_part_run(c->part, c->launch, (md_phase)__builtin_ctzll(left), c->round);
}

static void run_terms(course *c, md_phase phase)
{
    if (has(c, md_phase_bit(phase)))
        md_rank_run_terms(c->rank, c->launch, phase, c->round);
}

/* The news travels with whatever else is posted until it is read. */
static void post_news(course *c, md_sort_check check)
{
    const md_control *control = md_part_look(c->part);
    const bool failed = c->rank->whole && c->rank->whole->status != MD_OK;
    c->by_rank[c->rank->link.rank] =
        (news){(uint32_t)control->barrier.word | (failed ? MD_FLAG_BLOWN_UP : 0), control->wide_used,
               control->reach, check.strayed, check.checksum};
    md_link_share(&c->rank->link, &c->traffic, c->by_rank, sizeof(news));
}

/* False if the launch cannot go on after that phase. */
static bool read_news(course *c, md_phase done)
{
    news *all = &c->all;
    md_link_await(&c->rank->link, &c->traffic);
    *all = (news){0};
    for (const news *n = c->by_rank; n < c->by_rank + c->rank->link.count; n++)
        *all = (news){all->flags | n->flags, all->wide_used | n->wide_used, md_max(all->reach, n->reach),
                      all->strayed | n->strayed, all->checksum + n->checksum};
    c->last = (md_cursor){done, c->round};
    return !(all->flags & FATAL_FLAGS);
}

static bool confer(course *c, md_phase done)
{
    post_news(c, (md_sort_check){0});
    return read_news(c, done);
}

static void copy_to_halo(course *c, md_vector_kind kind)
{
    md_halo_copy(&c->part->halo, md_vectors_of(&c->part->view.atoms, kind), &c->traffic);
}

static double reach_of(const news *all)
{
    float square;
    memcpy(&square, &all->reach, sizeof square);
    return sqrt((double)square);
}

/* Runs the first phase of the sort. False if some rank then lacks atoms or planes that its work needs. */
static bool bin_atoms(course *c)
{
    md_part *part = c->part;
    copy_to_halo(c, MD_VELOCITIES);
    run(c, MD_PHASE(BIN));
    post_news(c, md_halo_check(&part->halo, &part->view.list));
    (void)read_news(c, MD_PHASE_BIN);
    md_error err;
    if (c->all.checksum)
        md_link_insist(&c->rank->link,
                       md_fail(&err, MD_FAILED, "the ranks round differently; give all one kind of device"),
                       &err);
    const md_row_reach needed = md_row_reach_of(&part->view, reach_of(&c->all));
    return !c->all.strayed && needed.list <= part->reach.list && needed.atom <= part->reach.atom;
}

static bool sort(course *c)
{
    md_part *part = c->part;
    if (!bin_atoms(c)) {
        for (int v = 0; v < MD_VECTOR_KINDS; v++)
            md_rank_gather(c->rank, v);
        md_rank_deal(c->rank, reach_of(&c->all));
        copy_to_halo(c, MD_POSITIONS);
        if (!bin_atoms(c)) { /* only positions that are no numbers can miss a fresh deal */
            c->all.flags |= MD_FLAG_BLOWN_UP;
            return false;
        }
    }
    run(c, MD_PHASES(SCAN, PACK));
    md_part_keep_to_domain(part);
    for (md_rank_search(c->rank, c->launch, c->round);
         md_part_look(part)->barrier.word & MD_FLAG_LIST_FULL;) {
        md_part_grow_list(part);
        run(c, MD_PHASE(PACK));
        md_rank_search(c->rank, c->launch, c->round);
    }
    md_part_finish_list(part);
    return confer(c, MD_PHASE_SEARCH);
}

static bool needs_sort(const course *c)
{
    const md_part *part = c->part;
    bool due = c->all.flags & MD_FLAG_MOVED || (c->launch->rebuild && !c->round) || !part->has_list;
    for (int e = 0; e < 3; e++)
        due |= md_vec_length(md_vec_sub(part->view.atoms.cell.edge[e], part->sorted_edge[e])) >
               MOST_SWELLING * md_vec_length(part->sorted_edge[e]);
    return due && has(c, MD_PHASE(SEARCH));
}

static void send_modes(course *c, bool solved)
{
    for (int m = 0; has(c, MD_PHASE(SOLVE)) && m < MD_MESHES; m++)
        md_modes_send(&c->part->modes[m], solved);
}

static void receive_modes(course *c, bool solved)
{
    for (int m = 0; has(c, MD_PHASE(SOLVE)) && m < MD_MESHES; m++)
        md_modes_receive(&c->part->modes[m], solved);
}

/* No wait lies between the bonded terms and the pairs, so that only their sum needs to be balanced. */
static void add_forces(course *c)
{
    run_terms(c, MD_PHASE_TERMS_FIRST);
    run(c, MD_PHASES(SPREAD, TRANSFORM));
    send_modes(c, false);
    receive_modes(c, false);
    run(c, MD_PHASE(SOLVE));
    send_modes(c, true);
    run(c, MD_PHASES(BONDED, PAIRS));
    run_terms(c, MD_PHASE_BONDED);
    run_terms(c, MD_PHASE_TERMS_LAST);
    receive_modes(c, true);
    run(c, MD_PHASE(RESTORE) | MD_PHASE(GATHER));
    const md_memory *memory = &c->part->sim.memory;
    if (!memory->shape.gpu && memory->device.teams > 1 && c->part->has_list)
        md_part_run(c->part, c->launch, MD_PHASE_COLLECT, c->round);
}

static bool return_forces(course *c)
{
    md_part *part = c->part;
    post_news(c, (md_sort_check){0});
    md_halo_return(&part->halo, &part->view.atoms, false, &c->traffic);
    const bool goes_on = read_news(c, MD_PHASE_COLLECT);
    if (!c->all.wide_used)
        return goes_on;
    md_halo_return(&part->halo, &part->view.atoms, true, &c->traffic);
    part->sim.control.wide_used = 1;
    md_memory_write(&part->sim.memory, &part->view.atoms.control->wide_used, &part->sim.control.wide_used,
                    sizeof(int32_t));
    return goes_on;
}

static bool take_round(course *c)
{
    const bool afresh = has(c, MD_PHASE(ADVANCE) | MD_PHASE(REFRESH));
    run(c, MD_PHASES(ADVANCE, REFRESH));
    if (!has(c, MD_PHASES(BIN, TERMS_LAST)))
        return true;
    post_news(c, (md_sort_check){0});
    copy_to_halo(c, MD_POSITIONS);
    if (!read_news(c, has(c, MD_PHASE(ADVANCE)) ? MD_PHASE_ADVANCE : MD_PHASE_REFRESH))
        return false;
    if (needs_sort(c)) {
        if (!sort(c))
            return false;
    } else if (afresh) {
        md_part_publish_halo(c->part, c->launch);
    }
    add_forces(c);
    if (afresh && !return_forces(c))
        return false;
    run(c, MD_PHASE(SPREAD_SITES));
    run_terms(c, MD_PHASE_TERMS_SUMMED);
    return true;
}

static void descend(course *c, md_phase phase)
{
    if (has(c, md_phase_bit(phase)))
        md_rank_descend(c->rank, c->launch, phase);
}

static void take_launch(course *c)
{
    run(c, MD_PHASES(RESCALE, STRETCH));
    descend(c, MD_PHASE_DESCEND);
    run(c, MD_PHASE(CONSTRAIN));
    for (int round = 0; round < c->launch->rounds; round++) {
        c->round = round, c->wanted = md_launch_phases(c->launch, round);
        if (!take_round(c))
            return;
    }
    run(c, MD_PHASES(STAGGER, KINETIC));
    if (has(c, MD_PHASE(APPRAISE)) && !confer(c, MD_PHASE_KINETIC))
        return;
    descend(c, MD_PHASE_APPRAISE);
    descend(c, MD_PHASE_LOCATE);
    run(c, MD_PHASES(REDUCE, EXPORT));
    (void)confer(c, MD_PHASE_EXPORT);
}

md_launch_end md_rank_launch(md_rank *rank, md_launch launch)
{
    launch.one_phase = true, launch.overlap = false;
    course c = {rank, &rank->part, &launch, .wanted = launch.phases,
                .by_rank = md_link_scratch(&rank->link, (size_t)rank->link.count, sizeof(news))};
    take_launch(&c);
    free(c.by_rank);
    return (md_launch_end){c.all.flags, c.last};
}
