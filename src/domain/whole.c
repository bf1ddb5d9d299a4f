#include "domain/whole.h"

#include "domain/moves.h"

#include <omp.h>
#include <string.h>

/* Carries an item of `size` bytes for each atom between its owner's array and the leader's for all. */
static void carry(md_rank *rank, bool to_leader, void *own_on_device, void *all_on_device, size_t size)
{
    md_link *link = &rank->link;
    md_memory *memory = &rank->part.sim.memory;
    const size_t own_bytes = rank->part.own_atoms * size;
    const md_deal *deal = rank->whole ? &rank->whole->deal : NULL;
    const size_t atoms = deal ? (size_t)deal->first_atom[link->count] : 0;
    char *by_rank = md_link_scratch(link, deal ? atoms * size : own_bytes, 1),
         *in_order = md_link_scratch(link, atoms, size);
    if (to_leader)
        md_memory_read(memory, by_rank, own_on_device, own_bytes);
    else
        md_memory_read(memory, in_order, all_on_device, atoms * size);
    for (size_t k = 0; !to_leader && k < atoms; k++)
        memcpy(by_rank + k * size, in_order + deal->atom[k] * size, size);

    md_traffic traffic = {0};
    for (int peer = deal ? 1 : 0; peer < (deal ? link->count : 1); peer++) {
        char *run = deal ? by_rank + deal->first_atom[peer] * size : by_rank;
        const size_t bytes = deal ? (deal->first_atom[peer + 1] - deal->first_atom[peer]) * size : own_bytes;
        if (to_leader == !deal)
            md_link_send(link, &traffic, peer, MD_TAG_LEADER, run, bytes);
        else
            md_link_receive(&traffic, peer, MD_TAG_LEADER, run, bytes);
    }
    md_link_await(link, &traffic);

    for (size_t k = 0; to_leader && k < atoms; k++)
        memcpy(in_order + deal->atom[k] * size, by_rank + k * size, size);
    if (to_leader)
        md_memory_write(memory, all_on_device, in_order, atoms * size);
    else
        md_memory_write(memory, own_on_device, by_rank, own_bytes);
    free(by_rank);
    free(in_order);
}

static void carry_vectors(md_rank *rank, bool to_leader, md_vector_kind kind)
{
    carry(rank, to_leader, md_vectors_of(&rank->part.view.atoms, kind),
          rank->whole ? md_vectors_of(&rank->whole->sim->view.atoms, kind) : NULL, sizeof(md_vec));
}

void md_rank_gather(md_rank *rank, md_vector_kind kind)
{
    carry_vectors(rank, true, kind);
}

void md_rank_scatter(md_rank *rank, md_vector_kind kind)
{
    carry_vectors(rank, false, kind);
}

/* Copies the items of the terms' atoms from an array of the leader's part to one of the whole. */
static void mirror(md_rank *rank, void *to, void *from, size_t size)
{
    const md_whole *whole = rank->whole;
    const int words = (int)(size / sizeof(uint32_t));
    md_run_move(&rank->part.sim.memory,
                (md_move){MD_MOVE_COPY, (int32_t)whole->deal.term_atom.count, words, to, from, words, words,
                          whole->term_atom, .from_row = whole->term_place});
}

static void mirror_vectors(md_rank *rank, md_vector_kind kind)
{
    mirror(rank, md_vectors_of(&rank->whole->sim->view.atoms, kind),
           md_vectors_of(&rank->part.view.atoms, kind), sizeof(md_vec));
}

static void mirror_slots(md_rank *rank)
{
    mirror(rank, rank->whole->sim->view.atoms.slot, rank->part.view.atoms.slot, sizeof(int32_t));
}

void md_rank_deal(md_rank *rank, double least_reach)
{
    md_whole *whole = rank->whole;
    md_portion portion;
    const double began = omp_get_wtime();
    md_part_empty(&rank->part);
    if (whole)
        md_deal_out(&whole->deal, &rank->link, whole->sim, least_reach, &portion);
    else
        md_portion_receive(&rank->link, &portion);
    md_part_fill(&rank->part, &portion);
    md_portion_free(&portion);
    if (!whole)
        return;
    md_memory *memory = &rank->part.sim.memory;
    const md_deal *deal = &whole->deal;
    whole->deals++, whole->deal_seconds += omp_get_wtime() - began;
    whole->term_atom = md_memory_copy(memory, deal->term_atom.at, deal->term_atom.count, sizeof(int32_t));
    whole->term_place = md_memory_copy(memory, deal->term_place.at, deal->term_place.count, sizeof(int32_t));
    whole->slot_atom = whole->same = NULL;
    mirror_slots(rank);
}

/* Runs a phase with another view of the whole. It reports and sums through the leader's part. */
static void run_on_whole(md_rank *rank, md_view *view, md_launch launch, md_cursor at)
{
    md_whole *whole = rank->whole;
    md_simulation *sim = whole->sim;
    const md_atom_view *own = &rank->part.view.atoms;
    const md_view kept = sim->view;
    const double began = omp_get_wtime();
    view->atoms.control = own->control, view->atoms.team_sums = own->team_sums;
    view->atoms.zone_notes = own->zone_notes;
    launch.start = at;
    launch.acting_terms &= MD_LEADER_TERMS;
    sim->view = *view;
    if (whole->status == MD_OK)
        whole->status = md_host_forces_run(sim, sim->kernels, &launch, &whole->error);
    memcpy(&sim->view, &kept, sizeof kept);
    rank->part.sim.staged_seconds[at.phase] += omp_get_wtime() - began;
}

/* Atoms have the numbers of the whole, and the slots of the part. */
static md_view view_for_terms(const md_rank *rank)
{
    const md_view *own = &rank->part.view, *all = &rank->whole->sim->view;
    md_view view = *all;
    view.atoms.slot_capacity = own->atoms.slot_capacity, view.atoms.slot_xq = own->atoms.slot_xq;
    view.atoms.force = own->atoms.force, view.atoms.wide_force = own->atoms.wide_force;
    view.list = own->list, view.mesh = own->mesh;
    view.list.slot_atom = rank->whole->slot_atom;
    view.list.first_exclusion = all->list.first_exclusion, view.list.exclusion = all->list.exclusion;
    view.bonded.blocks = 0;
    return view;
}

void md_rank_run_terms(md_rank *rank, const md_launch *launch, md_phase phase, int round)
{
    if (!rank->whole || !(launch->acting_terms & launch->wanted_terms & MD_LEADER_TERMS))
        return;
    const bool probes = !launch->last_weights.bonded;
    if (phase <= MD_PHASE_BONDED)
        mirror_vectors(rank, MD_POSITIONS);
    if (phase == MD_PHASE_TERMS_SUMMED || probes)
        mirror_vectors(rank, MD_VELOCITIES);
    if (probes)
        mirror_vectors(rank, MD_OUTPUT);
    md_view view = view_for_terms(rank);
    run_on_whole(rank, &view, *launch, (md_cursor){phase, round});
}

void md_rank_search(md_rank *rank, const md_launch *launch, int round)
{
    md_whole *whole = rank->whole;
    md_part *part = &rank->part;
    if (whole)
        mirror_slots(rank);
    if (!whole || !(launch->acting_terms & MD_TERM_BIT(alchemy))) {
        md_part_run(part, launch, MD_PHASE_SEARCH, round);
        return;
    }
    /* That term searches in the same phase. The leader then holds all atoms, so either numbering will do. */
    md_memory *memory = &part->sim.memory;
    if (!whole->slot_atom)
        whole->slot_atom = md_memory_new(memory, part->view.atoms.slot_capacity, sizeof(int32_t));
    md_run_move(memory, (md_move){MD_MOVE_COPY, part->sim.control.slots, 1, whole->slot_atom,
                                  part->whole_number, 1, 1, .from_row = part->view.list.slot_atom});
    mirror(rank, whole->sim->view.atoms.anchor, part->view.atoms.anchor, 4 * memory->real_size);
    md_view view = view_for_terms(rank);
    run_on_whole(rank, &view, *launch, (md_cursor){MD_PHASE_SEARCH, round});
}

/* Gives the accumulators of the whole, in which each atom's slot is its number, those of the parts. */
static void gather_forces(md_rank *rank, bool wide)
{
    md_memory *memory = &rank->part.sim.memory;
    const md_atom_view *own = &rank->part.view.atoms,
                       *all = rank->whole ? &rank->whole->sim->view.atoms : NULL;
    const size_t size = 3 * (wide ? sizeof(int64_t) : memory->real_size);
    void *own_words = md_memory_new(memory, rank->part.own_atoms, size),
         *all_words = all ? md_memory_new(memory, all->count, size) : NULL;
    void *force = wide ? (void *)own->wide_force : own->force;
    md_move take = {MD_MOVE_TAKE_FORCES, rank->part.own_atoms, 3, own_words, force,
                    .slot = own->slot,   .wide = wide},
            add = {MD_MOVE_ADD_FORCES, take.items, 3, force, own_words, .slot = own->slot, .wide = wide};
    md_run_move(memory, take);
    md_run_move(memory, add);
    if (all) {
        take.items = add.items = all->count, take.slot = add.slot = rank->whole->same;
        take.to = add.from = all_words, take.from = add.to = wide ? (void *)all->wide_force : all->force;
        md_run_move(memory, take);
    }
    carry(rank, true, own_words, all_words, size);
    if (all)
        md_run_move(memory, add);
    md_memory_release(memory, own_words);
    md_memory_release(memory, all_words);
}

static void count_up(md_rank *rank)
{
    const int32_t atoms = rank->whole->sim->view.atoms.count;
    int32_t *same = md_link_scratch(&rank->link, (size_t)atoms, sizeof *same);
    for (int32_t a = 0; a < atoms; a++)
        same[a] = a;
    rank->whole->same = md_memory_copy(&rank->part.sim.memory, same, (size_t)atoms, sizeof *same);
    free(same);
}

void md_rank_descend(md_rank *rank, const md_launch *launch, md_phase phase)
{
    if (rank->whole && !rank->whole->same)
        count_up(rank);
    if (phase == MD_PHASE_APPRAISE) {
        md_rank_gather(rank, MD_POSITIONS);
        for (int wide = 0; wide <= (rank->part.sim.control.wide_used != 0); wide++)
            gather_forces(rank, wide);
    }
    if (rank->whole) {
        md_view view = rank->whole->sim->view;
        view.atoms.slot = rank->whole->same;
        run_on_whole(rank, &view, *launch, (md_cursor){phase, 0});
    }
    if (phase == MD_PHASE_DESCEND)
        md_rank_scatter(rank, MD_POSITIONS);
}
