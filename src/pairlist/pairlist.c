#include "pairlist/pairlist.h"

#include "model/units.h"

#include <math.h>
#include <string.h>

#define BIN_HEIGHT 2.0   /* A at the density of water; one or two groups */
#define FREE_LEASH 3.0   /* A; where the list holds every pair anyway, it only keeps clusters compact */
#define COARSE_CELL 10.0 /* A; for measuring density */

void md_pair_list_set_exclusions(md_list_view *view, md_memory *memory, const md_graph *exclusions,
                                 size_t atoms, bool skip_fixed)
{
    view->first_exclusion = md_memory_copy(memory, exclusions->first, atoms + 1, sizeof(int32_t));
    view->exclusion = md_memory_copy(memory, exclusions->partner, exclusions->first[atoms], sizeof(int32_t));
    view->shift = md_memory_new(memory, 32, 4 * memory->real_size);
    view->skip_fixed = skip_fixed;
}

static void measure_extent(md_pair_list *list, const md_state *state)
{
    md_vec basis[3];
    md_cell_basis(&state->cell, basis);
    list->offset = md_vec_of(0, 0, 0);
    for (int d = md_cell_periodic_edges(&state->cell); d < 3; d++) {
        double low = INFINITY, high = -INFINITY;
        for (size_t a = 0; a < state->atoms; a++) {
            const double along = md_vec_dot(basis[d], md_vec_sub(state->position[a], state->cell.origin));
            low = fmin(low, along), high = fmax(high, along);
        }
        list->extent[d] = high - low + 2;
        list->offset = md_vec_step(list->offset, (low + high) / 2, basis[d]);
    }
}

/* The cell, closed off around the atoms where it is not periodic. */
static md_cell sorted_region(const md_pair_list *list, const md_cell *cell)
{
    md_cell region = {.origin = md_vec_add(cell->origin, list->offset)};
    md_cell_basis(cell, region.edge);
    for (int d = md_cell_periodic_edges(cell); d < 3; d++)
        region.edge[d] = md_vec_scale(list->extent[d], region.edge[d]);
    return region;
}

/* Counts of cells of about these sizes, made coarser if there would be more than `most`. */
static void divide_region(int32_t cells[3], const md_cell *region, const double size[3], double most)
{
    md_vec dual[3];
    md_cell_dual(region, dual);
    for (int round = 0;; round++) {
        double total = 1;
        for (int d = 0; d < 3; d++) {
            const double length = sqrt(md_vec_length(region->edge[d]) / md_vec_length(dual[d]));
            cells[d] = (int32_t)fmin(fmax(1, rint(length / size[d] / pow(1.2, round))), 1e6);
            total *= cells[d];
        }
        if (total <= most)
            return;
    }
}

static double measure_density(md_memory *memory, const md_cell *region, const md_state *state)
{
    int32_t cells[3];
    md_vec dual[3];
    divide_region(cells, region, (double[3]){COARSE_CELL, COARSE_CELL, COARSE_CELL}, (double)state->atoms);
    md_cell_dual(region, dual);
    const size_t total = (size_t)cells[0] * cells[1] * cells[2];
    int32_t *count = md_memory_scratch(memory, total, sizeof *count);
    double companions = 0;
    for (size_t a = 0; count && a < state->atoms; a++) {
        size_t cell = 0;
        for (int d = 0; d < 3; d++) {
            const double fraction = md_vec_dot(dual[d], md_vec_sub(state->position[a], region->origin)) + 0.5;
            cell = cell * cells[d] + md_min((int)((fraction - floor(fraction)) * cells[d]), cells[d] - 1);
        }
        companions += 2 * count[cell]++;
    }
    free(count);
    return (companions / (double)state->atoms + 1e-3) * (double)total / md_cell_volume(region);
}

/* The last cluster is never used for atoms: it is what padding entries point to. */
static void allocate_slots(md_list_view *view, md_atom_view *atoms, md_memory *memory)
{
    const size_t columns = (size_t)view->cells[0] * view->cells[1], bins = columns * (view->cells[2] + 1);
    const size_t slots = md_round_up((int)(atoms->count + (MD_CLUSTER - 1) * columns + MD_CLUSTER), 32);
    const size_t real4 = 4 * memory->real_size, word = sizeof(int32_t);
    view->column_atoms = md_memory_renew(memory, view->column_atoms, columns + memory->shape.lanes, word);
    view->bin_atoms = md_memory_renew(memory, view->bin_atoms, bins, word);
    view->bin_head = md_memory_renew(memory, view->bin_head, bins, word);
    view->bin_start = md_memory_renew(memory, view->bin_start, bins, word);
    view->node = md_memory_renew(memory, view->node, atoms->groups, sizeof(md_int4));
    view->order = md_memory_renew(memory, view->order, slots, word);
    view->slot_of_rank = md_memory_renew(memory, view->slot_of_rank, slots, word);
    view->slot_atom = md_memory_renew(memory, view->slot_atom, slots, word);
    view->slot_type = md_memory_renew(memory, view->slot_type, slots, word);
    view->slot_anchor = md_memory_renew(memory, view->slot_anchor, slots, real4);
    view->bounds = md_memory_renew(memory, view->bounds, 2 * slots / MD_CLUSTER, real4);
    view->cluster_column = md_memory_renew(memory, view->cluster_column, slots / MD_CLUSTER, word);
    view->head = md_memory_renew(memory, view->head, slots / MD_CLUSTER + MD_QUEUES, sizeof(md_list_head));

    atoms->slot_capacity = (int32_t)slots;
    atoms->slot_xq = md_memory_renew(memory, atoms->slot_xq, slots, real4);
    atoms->force = md_memory_renew(
        memory, atoms->force, slots * (memory->shape.gpu ? 3 : 4 * memory->device.teams), memory->real_size);
    atoms->wide_force = md_memory_renew(memory, atoms->wide_force, 3 * slots, sizeof(int64_t));
    md_memory_clear(memory, atoms->slot, atoms->count * word);
    if (!memory->failure)
        md_memory_write_reals(memory, (char *)atoms->slot_xq + (slots - 1) * real4,
                              (double[4]){MD_FAR_AWAY, MD_FAR_AWAY, MD_FAR_AWAY, 0}, 4);
}

md_status md_pair_list_grow(md_list_view *view, const md_atom_view *atoms, md_memory *memory,
                            md_row_rooms needed, md_error *err)
{
    const int lanes = memory->shape.lanes, unit = md_max(lanes, 32);
    const int inner_room = md_max(view->row_length - view->masked_room - view->outer_room,
                                  md_round_up(needed.inner + needed.inner / 8, unit));
    view->masked_room = md_max(view->masked_room, md_round_up(needed.masked + needed.masked / 4, unit));
    view->outer_room = md_max(view->outer_room, md_round_up(needed.outer + needed.outer / 8, unit));
    view->row_length = view->masked_room + inner_room + view->outer_room;
    if (view->row_length / lanes > INT16_MAX)
        return md_fail(err, MD_BAD_INPUT, "an atom has over %d neighbours; use a shorter cutoff",
                       INT16_MAX * lanes);
    if (memory->keeper) /* the ranks have lists of their own */
        return MD_OK;
    /* The pair kernel reads ahead. */
    const size_t clusters = atoms->slot_capacity / MD_CLUSTER + MD_QUEUES + 1;
    view->entries = md_memory_renew(memory, view->entries, clusters * view->row_length, sizeof(int32_t));
    view->masks = md_memory_renew(memory, view->masks, clusters * view->masked_room, sizeof(int32_t));
    return md_memory_status(memory, err);
}

md_status md_pair_list_set_cell(const md_pair_list *list, md_list_view *view, md_atom_view *atoms,
                                const md_cell *cell, md_error *err)
{
    const double cutoff = fmax(list->request.lj_cutoff, list->request.coulomb_cutoff);
    const double width = md_cell_least_width(cell), longest = md_cell_longest_cutoff(cell);
    if (!(longest >= cutoff * (1 - 1e-12)))
        return md_fail(err, MD_BAD_INPUT,
                       "a cutoff of %g A is too long for a cell %g A wide; use %g A or less", cutoff, width,
                       longest);
    const md_cell region = sorted_region(list, cell);
    md_vec dual[3];
    md_cell_dual(&region, dual);
    atoms->cell.center = region.origin;
    for (int d = 0; d < 3; d++) {
        atoms->cell.to_cell[d] = md_vec_scale(view->cells[d], dual[d]);
        atoms->cell.cells_per_length[d] = md_number_of(md_vec_length(atoms->cell.to_cell[d]));
    }
    atoms->cell.longest_reach = md_number_of(fmin((width - cutoff) / 2 - view->leash.in_double, MD_FAR_AWAY));
    return MD_OK;
}

md_status md_pair_list_send_shifts(const md_list_view *view, const md_atom_view *atoms, md_memory *memory,
                                   md_error *err)
{
    double shift[MD_IMAGES][4] = {{0}};
    for (int image = 0; image < MD_IMAGES; image++)
        memcpy(shift[image], md_image_shift(atoms->cell.edge, image).at, sizeof(md_vec));
    md_memory_write_reals(memory, view->shift, &shift[0][0], sizeof shift / sizeof(double));
    return md_memory_status(memory, err);
}

/* Lists are cut into parts until every wave has one. Long lists can afford more parts, and need them for the
 * waves to end together; in a larger system, it is enough to halve each wave's last. */
static void share_out_lists(md_list_view *view, const md_memory *memory, int clusters, double cutoff)
{
    const int waves =
        memory->shape.gpu ? memory->device.teams * memory->shape.team_threads / memory->shape.lanes : 0;
    const bool long_lists = cutoff > 10;
    const int most_parts = long_lists ? 5 * waves / 2 : waves;
    view->part_shift = view->whole_lists = 0;
    while (view->part_shift < 3 && (clusters + 1) << (view->part_shift + 1) <= most_parts)
        view->part_shift++;
    if (long_lists && waves && !view->part_shift)
        view->part_shift = 1, view->whole_lists = clusters - waves;
}

md_status md_pair_list_create_like(md_list_view *view, md_atom_view *atoms, md_memory *memory,
                                   const md_list_view *like, md_error *err)
{
    memcpy(view->cells, like->cells, sizeof view->cells);
    view->leash = like->leash, view->lead = like->lead, view->sorts_far = like->sorts_far;
    view->lj_cutoff = like->lj_cutoff, view->coulomb_cutoff = like->coulomb_cutoff;
    view->row_length = like->row_length;
    view->masked_room = like->masked_room, view->outer_room = like->outer_room;
    share_out_lists(view, memory, atoms->count / MD_CLUSTER, view->coulomb_cutoff.in_double);
    allocate_slots(view, atoms, memory);
    return md_pair_list_grow(view, atoms, memory, (md_row_rooms){0}, err);
}

/* A longer leash makes every step dearer and builds rarer. A build costs a GPU as much for few atoms as for
 * more. The fastest hydrogens cover 65 A/ps, and a narrow cell leaves little room around the cutoff. */
static double choose_leash(const md_pair_list *list, const md_memory *memory, int atoms, const md_cell *cell,
                           double cutoff)
{
    if (md_cell_periodic_edges(cell) == 0 &&
        cutoff > md_vec_length(md_vec_of(list->extent[0], list->extent[1], list->extent[2])))
        return FREE_LEASH;
    const double at_2_fs = memory->shape.gpu && atoms < 300 * memory->device.teams ? 1.3 : 1.0;
    const double longest = fmin(cutoff / 6, fabs(md_cell_least_width(cell) - cutoff) / 8);
    return fmin(at_2_fs * sqrt(fmax(fabs(list->request.timestep), 2.5e-4) / 0.002), longest);
}

/* In half a sphere, and some more. */
static int expected_entries(const md_pair_list *list, const md_atom_view *atoms, double radius)
{
    return (int)fmin(0.65 * 4 * MD_PI / 3 * pow(radius, 3) * list->density, fmin(atoms->count, 4096));
}

md_status md_pair_list_fit(md_pair_list *list, md_list_view *view, md_atom_view *atoms, md_memory *memory,
                           const md_list_request *request, const md_state *state, md_error *err)
{
    list->request = *request;
    if (state->position)
        measure_extent(list, state);
    const md_cell region = sorted_region(list, &state->cell);
    if (state->position)
        list->density = measure_density(memory, &region, state);

    const double cutoff = fmax(request->lj_cutoff, request->coulomb_cutoff),
                 leash = choose_leash(list, memory, atoms->count, &state->cell, cutoff);
    view->leash = md_number_of(leash);
    view->lead = md_number_of(fmin(leash / 80, 0.008));
    view->sorts_far = memory->shape.cpu_tuned && request->coulomb_cutoff < request->lj_cutoff;
    view->lj_cutoff = md_number_of(request->lj_cutoff);
    view->coulomb_cutoff = md_number_of(request->coulomb_cutoff);

    share_out_lists(view, memory, atoms->count / MD_CLUSTER, request->coulomb_cutoff);

    const double side = cbrt(MD_CLUSTER / list->density);
    int32_t cells[3];
    divide_region(cells, &region, (double[3]){side, side, BIN_HEIGHT * cbrt(0.1 / list->density)},
                  4.0 * atoms->count + 64);
    if (atoms->count + (MD_CLUSTER - 1.0) * cells[0] * cells[1] > MD_SLOT_MASK - 64)
        return md_fail(err, MD_BAD_INPUT, "the system is too large for the pair list");
    if (memcmp(cells, view->cells, sizeof cells) != 0) {
        memcpy(view->cells, cells, sizeof cells);
        allocate_slots(view, atoms, memory);
        const int core = expected_entries(list, atoms, cutoff + side / 2),
                  all = expected_entries(list, atoms, cutoff + side / 2 + 2 * leash),
                  spare = memory->shape.lanes;
        MD_TRY(md_pair_list_grow(view, atoms, memory, (md_row_rooms){64, core + spare, all - core + spare},
                                 err));
    }
    MD_TRY(md_pair_list_set_cell(list, view, atoms, &state->cell, err));
    return md_pair_list_send_shifts(view, atoms, memory, err);
}
