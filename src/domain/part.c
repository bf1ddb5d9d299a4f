#include "domain/part.h"

#include "atoms/networks.h"
#include "bonded/bonded.h"
#include "domain/moves.h"
#include "pme/mesh.h"

#include <omp.h>
#include <string.h>

#define PHASES_OF_ALL_ATOMS (MD_PHASE(STRETCH) | MD_PHASES(BIN, SEARCH))

md_conditions md_conditions_of(const md_view *view)
{
    return (md_conditions){view->atoms.cell, view->motion, view->lead,    view->bonded.restraint_scale,
                           view->field,      view->sphere, view->cylinder};
}

static void check_memory(const md_part *part, const md_memory *memory)
{
    md_error err;
    md_link_insist(part->link, md_memory_status(memory, &err), &err);
}

void md_part_open(md_part *part, md_link *link)
{
    md_memory *lasting = &part->lasting;
    part->link = link;
    *lasting = part->sim.memory;
    part->view.atoms.control = md_memory_new(lasting, 1, sizeof(md_control));
    part->view.atoms.team_sums =
        md_memory_new(lasting, (size_t)lasting->device.teams * MD_SUMS, sizeof(md_sum));
    part->view.atoms.zone_notes = md_memory_new(lasting, lasting->device.teams, MD_ZONE_NOTE_BYTES);
    check_memory(part, lasting);
}

void md_part_empty(md_part *part)
{
    md_halo_free(&part->halo);
    for (int m = 0; m < MD_MESHES; m++)
        md_modes_free(&part->modes[m]);
    md_mesh_destroy(&part->view.mesh, &part->sim.memory);
    md_mesh_destroy(&part->view.dispersion, &part->sim.memory);
    md_memory_release_all(&part->sim.memory);
    part->has_list = false;
}

void md_part_close(md_part *part)
{
    md_part_empty(part);
    md_memory_release_all(&part->lasting);
}

#define COPY_OF(memory, list) md_memory_copy(memory, (list).at, (list).count, sizeof *(list).at)

static void copy_tables(md_view *view, md_memory *memory, const md_portion *portion)
{
    void **table[MD_TABLES];
    md_list_tables(view, table);
    const char *bytes = portion->tables.at;
    for (int t = 0; t < MD_TABLES; bytes += portion->table_bytes[t++])
        *table[t] = *table[t] ? md_memory_copy(memory, bytes, portion->table_bytes[t], 1) : NULL;
}

/* No snapshot is taken from a part, so the sort may note its state in place. */
static void alias_sorted_state(md_atom_view *atoms)
{
    atoms->sorted_position = atoms->position, atoms->sorted_velocity = atoms->velocity;
}

static void fill_atoms(md_part *part, const md_portion *portion)
{
    md_memory *memory = &part->sim.memory;
    md_atom_view *atoms = &part->view.atoms;
    const size_t count = portion->whole_number.count;
    atoms->count = (int32_t)count, atoms->groups = (int32_t)portion->groups.count;
    atoms->first_water = portion->first_water;
    atoms->position = md_memory_new(memory, count, sizeof(md_vec));
    atoms->velocity = md_memory_new(memory, count, sizeof(md_vec));
    atoms->output = md_memory_new(memory, count, sizeof(md_vec));
    alias_sorted_state(atoms);
    for (int v = 0; v < MD_VECTOR_KINDS; v++)
        md_memory_write(memory, md_vectors_of(atoms, v), portion->vectors[v].at,
                        portion->vectors[v].count * sizeof(md_vec));
    atoms->group = COPY_OF(memory, portion->groups);
    atoms->charge = COPY_OF(memory, portion->charges);
    atoms->type = COPY_OF(memory, portion->types);
    atoms->slot = md_memory_new(memory, count, sizeof(int32_t));
    atoms->image = md_memory_new(memory, count, sizeof(md_image));
    atoms->anchor = md_memory_new(memory, count, 4 * memory->real_size);
    int32_t *numbers = md_memory_new(memory, count + 1, sizeof *numbers);
    check_memory(part, memory);
    md_memory_write(memory, numbers, &(int32_t){-1}, sizeof *numbers);
    md_memory_write(memory, part->whole_number = numbers + 1, portion->whole_number.at,
                    count * sizeof *numbers);
}

/* A portion's atoms are in the device's order already. */
static md_status fill_terms(md_part *part, const md_portion *portion, int32_t *same, md_error *err)
{
    md_memory *memory = &part->sim.memory;
    md_bonded_view *bonded = &part->view.bonded;
    for (size_t a = 0; a < portion->whole_number.count; a++)
        same[a] = (int32_t)a;
    const md_groups groups = {.internal = same,
                              .input = same,
                              .groups = {portion->groups.at, .count = (size_t)portion->own_groups},
                              .first_networked = portion->first_networked,
                              .first_water = portion->first_water,
                              .batch = portion->batch.at,
                              .batches = portion->batches};
    MD_TRY(md_networks_create(&part->view.atoms.networks, memory, &portion->system, &groups, err));
    const md_bonded_request request = {&portion->system, &groups, &portion->interactions, portion->distant.at,
                                       portion->distant.count};
    MD_TRY(md_bonded_create(bonded, memory, &request, err));
    bonded->restraints = COPY_OF(memory, portion->system.position_restraints);
    bonded->pivots = portion->pivots.count ? COPY_OF(memory, portion->pivots) : NULL;
    return MD_OK;
}

static md_status fill_list(md_part *part, const md_portion *portion, const md_list_view *last, md_error *err)
{
    md_memory *memory = &part->sim.memory;
    md_view *view = &part->view;
    md_list_view like = portion->view.list;
    if (last->row_length > like.row_length) /* it would only have to grow again */
        like.row_length = last->row_length, like.masked_room = last->masked_room,
        like.outer_room = last->outer_room;
    md_pair_list_set_exclusions(
        &view->list, memory,
        &(md_graph){.first = portion->first_exclusion.at, .partner = portion->exclusions.at},
        portion->whole_number.count, like.skip_fixed);
    MD_TRY(md_pair_list_create_like(&view->list, &view->atoms, memory, &like, err));
    part->domain_xq = md_memory_new(memory, view->atoms.slot_capacity, 4 * memory->real_size);
    part->domain_type = view->dispersion.slot_type =
        view->dispersion.layers ? md_memory_new(memory, view->atoms.slot_capacity, sizeof(int32_t)) : NULL;
    return md_pair_list_send_shifts(&view->list, &view->atoms, memory, err);
}

void md_part_fill(md_part *part, const md_portion *portion)
{
    md_memory *memory = &part->sim.memory;
    md_view *view = &part->view;
    const md_view *whole = &portion->view;
    const md_list_view last = view->list;
    const md_atom_view atoms = {.control = view->atoms.control,
                                .team_sums = view->atoms.team_sums,
                                .zone_notes = view->atoms.zone_notes,
                                .group_type = whole->atoms.group_type,
                                .periodic_edges = whole->atoms.periodic_edges,
                                .cell = whole->atoms.cell};
    *view = (md_view){atoms, .pairs = whole->pairs, .mesh = whole->mesh, .dispersion = whole->dispersion};
    copy_tables(view, memory, portion);
    part->own_atoms = portion->own_atoms, part->own_groups = portion->own_groups;
    part->first_column = portion->first_column.at[part->link->rank];
    part->end_column = portion->first_column.at[part->link->rank + 1];
    part->reach = portion->reach;
    fill_atoms(part, portion);

    md_error err;
    int32_t *same = md_link_scratch(part->link, portion->whole_number.count, sizeof *same);
    md_link_insist(part->link, fill_terms(part, portion, same, &err), &err);
    free(same);
    md_link_insist(part->link, fill_list(part, portion, &last, &err), &err);
    for (int m = 0; m < MD_MESHES; m++)
        md_modes_create(&part->modes[m], part->link, memory, m ? &view->dispersion : &view->mesh, portion);
    md_halo_create(&part->halo, part->link, memory, portion);
    check_memory(part, memory);
    const md_conditions conditions = md_conditions_of(whole);
    md_part_set_conditions(part, &conditions);
}

static bool same_edges(const md_vec a[3], const md_vec b[3])
{
    bool same = true;
    for (int w = 0; w < 9; w++)
        same &= a[w / 3].at[w % 3] == b[w / 3].at[w % 3];
    return same;
}

void md_part_set_conditions(md_part *part, const md_conditions *conditions)
{
    md_view *view = &part->view;
    const bool same_cell = same_edges(view->atoms.cell.edge, conditions->cell.edge);
    view->atoms.cell = conditions->cell;
    view->motion = conditions->motion, view->lead = conditions->lead;
    view->motion.whole_number = part->whole_number;
    view->bonded.restraint_scale = conditions->restraint_scale;
    view->field = conditions->field, view->sphere = conditions->sphere, view->cylinder = conditions->cylinder;
    md_error err;
    if (!same_cell)
        md_link_insist(part->link,
                       md_pair_list_send_shifts(&view->list, &view->atoms, &part->sim.memory, &err), &err);
}

void md_part_swap_velocities(md_part *part)
{
    md_atom_view *atoms = &part->view.atoms;
    md_vec *output = atoms->output;
    atoms->output = atoms->velocity, atoms->velocity = output;
    alias_sorted_state(atoms);
}

const md_control *md_part_look(md_part *part)
{
    md_simulation *sim = &part->sim;
    md_memory_read(&sim->memory, &sim->control, part->view.atoms.control, offsetof(md_control, spread_done));
    check_memory(part, &sim->memory);
    return &sim->control;
}

void md_part_reset(md_part *part)
{
    part->sim.view = part->view;
    md_engine_reset_forces(&part->sim);
    part->has_list = false;
}

static void run_view(md_part *part, md_launch launch, md_phase phase, int round)
{
    md_simulation *sim = &part->sim;
    const double began = omp_get_wtime();
    launch.start = (md_cursor){phase, round};
    launch.acting_terms &= MD_SHARED_TERMS;
    md_engine_run_region(sim, sim->kernels, &launch);
    launch.second_half = sim->view.atoms.networks.batches && md_launch_moves_networks(&launch, phase);
    if (launch.second_half)
        md_engine_run_region(sim, sim->kernels, &launch);
    sim->staged_seconds[phase] += omp_get_wtime() - began;
}

/* Copies the domain's slots of an array that has so many words for each. */
static void copy_domain(md_part *part, void *to, void *from, int words)
{
    const size_t skipped = (size_t)part->first_slot * words;
    words *= MD_CLUSTER;
    md_run_move(&part->sim.memory,
                (md_move){MD_MOVE_COPY, (part->end_slot - part->first_slot) / MD_CLUSTER, words,
                          (uint32_t *)to + skipped, (uint32_t *)from + skipped, words, .from_step = words});
}

static int words_of_xq(const md_part *part)
{
    return (int)(4 * part->sim.memory.real_size / sizeof(uint32_t));
}

static size_t first_bin(const md_list_view *list, int column)
{
    return (size_t)column * (list->cells[2] + 1);
}

void md_part_run(md_part *part, const md_launch *launch, md_phase phase, int round)
{
    md_view *view = &part->sim.view;
    *view = part->view;
    if (!(md_phase_bit(phase) & PHASES_OF_ALL_ATOMS))
        view->atoms.count = part->own_atoms, view->atoms.groups = part->own_groups;
    if (phase == MD_PHASE_SPREAD) /* the mesh's blocks begin at the domain's first row */
        view->list.bin_start +=
            first_bin(&view->list, part->first_column - part->first_column % view->list.cells[1]);
    if (phase == MD_PHASE_SOLVE)
        view->mesh = part->modes[0].solver, view->dispersion = part->modes[1].solver;
    if (phase == MD_PHASE_GATHER) {
        copy_domain(part, part->domain_xq, view->atoms.slot_xq, words_of_xq(part));
        view->atoms.slot_xq = part->domain_xq;
    }
    run_view(part, *launch, phase, round);
}

void md_part_publish_halo(md_part *part, const md_launch *launch)
{
    md_atom_view *atoms = &part->sim.view.atoms;
    const size_t own = (size_t)part->own_atoms, real_size = part->sim.memory.real_size;
    part->sim.view = part->view;
    atoms->count -= part->own_atoms;
    atoms->position += own, atoms->slot += own, atoms->image += own;
    atoms->anchor = (char *)atoms->anchor + own * 4 * real_size;
    atoms->charge = (char *)atoms->charge + own * real_size;
    run_view(part, *launch, MD_PHASE_REFRESH, 0);
}

/* Fills all items of an array but those from `first` up to `end`. */
static void fill_outside(md_part *part, void *array, int words, int count, int first, int end, uint32_t fill)
{
    md_move move = {MD_MOVE_FILL, first, words, array, .to_step = words, .fill = fill};
    md_run_move(&part->sim.memory, move);
    move.items = count - end, move.to = (uint32_t *)array + (size_t)end * words;
    md_run_move(&part->sim.memory, move);
}

void md_part_keep_to_domain(md_part *part)
{
    const md_list_view *list = &part->view.list;
    const int across = list->cells[1], slots = md_part_look(part)->slots;
    md_memory *memory = &part->sim.memory;
    md_memory_read(memory, &part->first_slot, list->bin_start + first_bin(list, part->first_column),
                   sizeof(int32_t));
    part->end_slot = slots;
    if (part->end_column < list->cells[0] * across)
        md_memory_read(memory, &part->end_slot, list->bin_start + first_bin(list, part->end_column),
                       sizeof(int32_t));
    const int first = part->first_slot / MD_CLUSTER, end = part->end_slot / MD_CLUSTER,
              clusters = slots / MD_CLUSTER;
    fill_outside(part, list->cluster_column, 1, clusters, first, end, UINT32_MAX);
    fill_outside(part, part->domain_xq, MD_CLUSTER * words_of_xq(part), clusters, first, end, 0);
    if (part->domain_type) {
        fill_outside(part, part->domain_type, MD_CLUSTER, clusters, first, end, 0);
        copy_domain(part, part->domain_type, list->slot_type, 1);
    }
}

void md_part_finish_list(md_part *part)
{
    const md_list_view *list = &part->view.list;
    const int across = list->cells[1], before = part->first_column % across,
              columns = part->end_column - part->first_column;
    fill_outside(part, list->bin_start + first_bin(list, part->first_column - before), list->cells[2] + 1,
                 md_round_up(before + columns, across), before, before + columns, 0);
    memcpy(part->sorted_edge, part->view.atoms.cell.edge, sizeof part->sorted_edge);
    part->has_list = true;
}

void md_part_grow_list(md_part *part)
{
    md_simulation *sim = &part->sim;
    md_error err;
    md_link_insist(
        part->link,
        md_pair_list_grow(&part->view.list, &part->view.atoms, &sim->memory, sim->control.needed, &err),
        &err);
    sim->control.barrier.word &= ~(uint64_t)MD_FLAG_LIST_FULL;
    md_engine_write_control(sim);
}
