#include "domain/deal.h"

#include "model/connectivity.h"
#include "model/solute.h"

#include <math.h>
#include <string.h>

/* How far atoms may drift between deals, in A. The time that takes grows as its square. A deal is the work of
 * one core, so it costs a GPU many more steps. */
#define HOST_MARGIN 3.0
#define GPU_MARGIN 8.0
#define HEADROOM 1.02 /* for a cell that shrinks */

enum { BONDS, ANGLES, TORSIONS, CMAPS, PAIRS, DISTANT, RESTRAINTS, CONSTRAINTS, SITES, TERM_KINDS };
enum { MOST_SCRATCH = 64 };

/* Every term begins with its atoms, of which unused ones are negative. It goes to the owner of the first. */
typedef struct {
    const char *items;
    size_t count, size;
    int atoms;
    void *portion_items; /* the address of the pointer of the portion's list */
    size_t *portion_count, *portion_capacity;
    int32_t *order, *first; /* by owner */
} term_list;

typedef struct {
    md_link *link;
    md_simulation *sim;
    const md_system *system; /* with the solute scaled */
    const md_groups *groups;
    md_deal *deal;
    md_portion *portion;
    int32_t atom_count, group_count;

    /* By atom. */
    md_vec *vectors[MD_VECTOR_KINDS];
    char *charges;
    int32_t *types, *group_of, *place; /* the last is its number with its owner */
    int32_t *local;                    /* 1 + its number in the portion at hand, or zero */
    md_graph exclusions;

    /* By group. */
    int32_t *column, *owner, *wanted; /* the last is 1 + the last rank that needs it */
    md_int2 *rows;
    bool *led; /* the leader must own it */
    int32_t *by_owner, *first_group;

    term_list terms[TERM_KINDS];
    md_vec *pivots;

    void *scratch[MOST_SCRATCH];
    int scratches;
} dealer;

static void *scratch(dealer *d, size_t count, size_t item_size)
{
    return d->scratch[d->scratches++] = md_link_scratch(d->link, count, item_size);
}

static void *fetch(dealer *d, const GLOBAL void *on_device, size_t count, size_t item_size)
{
    void *copy = scratch(d, count, item_size);
    md_memory_read(&d->sim->memory, copy, on_device, count * item_size);
    return copy;
}

static void grow(const dealer *d, void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    md_error err;
    md_link_insist(d->link, md_list_grow(items, capacity, wanted + 1, item_size, &err), &err);
}

#define RESIZE(d, list, wanted)                                                                              \
    ((list).count = (size_t)(wanted),                                                                        \
     grow(d, (void *)&(list).at, &(list).capacity, (list).count, sizeof *(list).at))
#define COPY(d, list, from)                                                                                  \
    (RESIZE(d, list, (from).count),                                                                          \
     (from).count ? (void)memcpy((list).at, (from).at, (from).count * sizeof *(from).at) : (void)0)

static int group_size(const dealer *d, int32_t group)
{
    return md_groups_type(d->groups, (size_t)group)->size;
}

static int32_t group_of_input(const dealer *d, int32_t atom)
{
    return d->group_of[d->groups->internal[atom]];
}

static int modulo(int value, int count)
{
    return (value % count + count) % count;
}

/* As the sort has it, but from positions and not from anchors. */
static double cell_coordinate(const md_view *view, int axis, md_vec position)
{
    const double cells = view->list.cells[axis],
                 at = md_vec_dot(view->atoms.cell.to_cell[axis],
                                 md_vec_sub(position, view->atoms.cell.center)) +
                      cells / 2;
    const double wrapped = at - cells * floor(at / cells);
    return wrapped >= 0 && wrapped < cells ? wrapped : 0;
}

/* Returns the longest distance within a group. */
static double locate_groups(dealer *d)
{
    const md_view *view = &d->sim->view;
    const md_vec *position = d->vectors[MD_POSITIONS];
    const double margin =
        fmax(d->sim->memory.device.gpu ? GPU_MARGIN : HOST_MARGIN, view->list.leash.in_double) *
        view->atoms.cell.cells_per_length[0].in_double;
    double longest2 = 0;
    for (int32_t g = 0; g < d->group_count; g++) {
        const int32_t first = d->groups->groups.at[g].x;
        const double row = cell_coordinate(view, 0, position[first]);
        const int32_t lowest = (int32_t)floor(row - margin);
        d->column[g] =
            (int32_t)row * view->list.cells[1] + (int32_t)cell_coordinate(view, 1, position[first]);
        d->rows[g] = (md_int2){modulo(lowest, view->list.cells[0]), (int32_t)(row + margin) - lowest};
        for (int32_t a = first; a < first + group_size(d, g); a++) {
            const md_vec arm = md_vec_sub(position[a], position[first]);
            longest2 = fmax(longest2, md_vec_dot(arm, arm));
            d->group_of[a] = g;
        }
    }
    return sqrt(longest2);
}

/* Gives each rank at least one column, and as nearly as can be the same number of atoms. Leaves each column's
 * rank in `rank_of`. */
static void place_walls(dealer *d, int32_t *rank_of, int columns)
{
    const int ranks = d->link->count;
    int32_t *atoms = rank_of;
    for (int32_t g = 0; g < d->group_count; g++)
        atoms[d->column[g]] += group_size(d, g);
    RESIZE(d, d->portion->first_column, ranks + 1);
    int32_t *first = d->portion->first_column.at;
    first[0] = 0, first[ranks] = columns;
    int64_t before = 0;
    for (int c = 0, rank = 0; c < columns; c++) {
        const bool is_full = (2 * before + atoms[c]) * ranks > 2 * (int64_t)(rank + 1) * d->atom_count;
        if (rank + 1 < ranks && c > first[rank] && (is_full || columns - c == ranks - rank - 1))
            first[++rank] = c;
        before += atoms[c];
        rank_of[c] = rank;
    }
}

/* Groups that constraints or virtual sites join have one owner. */
static void choose_owners(dealer *d)
{
    const md_system *system = d->system;
    const int columns = d->sim->view.list.cells[0] * d->sim->view.list.cells[1];
    int32_t *rank_of = scratch(d, (size_t)columns, sizeof *rank_of),
            *root = scratch(d, (size_t)d->group_count, sizeof *root);
    place_walls(d, rank_of, columns);
    for (int32_t g = 0; g < d->group_count; g++)
        root[g] = g;
    for (size_t c = 0; d->groups->batches && c < system->constraints.count; c++)
        if (md_constraint_holds(system, c))
            md_join_sets(root, group_of_input(d, system->constraints.at[c].atom[0]),
                         group_of_input(d, system->constraints.at[c].atom[1]));
    for (size_t s = 0; s < system->sites.count; s++)
        for (int p = 0; p < 4; p++)
            if (system->sites.at[s].parent[p] >= 0)
                md_join_sets(root, group_of_input(d, system->sites.at[s].atom),
                             group_of_input(d, system->sites.at[s].parent[p]));
    for (int32_t g = 0; g < d->group_count; g++)
        d->led[root[g] = md_find_set(root, g)] |= d->led[g];
    for (int32_t g = 0; g < d->group_count; g++)
        d->owner[g] = d->led[root[g]] ? 0 : rank_of[d->column[root[g]]];
}

/* Lists items by their owners, and keeps their order otherwise. */
static void sort_by_owner(dealer *d, const int32_t *owner, size_t count, int32_t **order, int32_t **first)
{
    *order = scratch(d, count, sizeof **order);
    int32_t *next = *first = scratch(d, (size_t)d->link->count + 2, sizeof **first);
    for (size_t i = 0; i < count; i++)
        next[owner[i] + 2]++;
    for (int r = 0; r < d->link->count; r++)
        next[r + 2] += next[r + 1];
    for (size_t i = 0; i < count; i++)
        (*order)[next[owner[i] + 1]++] = (int32_t)i;
}

static void number_atoms(dealer *d)
{
    md_deal *deal = d->deal;
    sort_by_owner(d, d->owner, (size_t)d->group_count, &d->by_owner, &d->first_group);
    deal->atom = md_link_scratch(d->link, (size_t)d->atom_count, sizeof *deal->atom);
    deal->first_atom = md_link_scratch(d->link, (size_t)d->link->count + 1, sizeof *deal->first_atom);
    for (int r = 0, next = 0; r < d->link->count; deal->first_atom[++r] = next)
        for (int32_t k = d->first_group[r]; k < d->first_group[r + 1]; k++)
            for (int m = 0, a = d->groups->groups.at[d->by_owner[k]].x; m < group_size(d, d->by_owner[k]);
                 m++)
                d->place[a + m] = next - deal->first_atom[r], deal->atom[next++] = a + m;
}

static const int32_t *atoms_of_term(const term_list *list, size_t term)
{
    return (const int32_t *)(const void *)(list->items + term * list->size);
}

#define TERM_LIST(items, count_, atoms, list)                                                                \
    (term_list)                                                                                              \
    {                                                                                                        \
        (const char *)(items), count_, sizeof *(items), atoms, (void *)&(list).at, &(list).count,            \
            .portion_capacity = &(list).capacity                                                             \
    }
#define SYSTEM_LIST(name, atoms)                                                                             \
    TERM_LIST(system->name.at, system->name.count, atoms, d->portion->system.name)

static void sort_terms(dealer *d)
{
    const md_system *system = d->system;
    const md_bonded_view *bonded = &d->sim->view.bonded;
    const size_t restrained = system->position_restraints.count;
    const md_position_restraint *restraints = fetch(d, bonded->restraints, restrained, sizeof *restraints);
    d->pivots = bonded->pivots ? fetch(d, bonded->pivots, restrained, sizeof *d->pivots) : NULL;
    term_list *terms = d->terms;
    terms[BONDS] = SYSTEM_LIST(bonds, 2);
    terms[ANGLES] = SYSTEM_LIST(angles, 3);
    terms[TORSIONS] = SYSTEM_LIST(torsions, 4);
    terms[CMAPS] = SYSTEM_LIST(cmaps, 8);
    terms[PAIRS] = SYSTEM_LIST(pairs, 2);
    terms[DISTANT] = TERM_LIST(d->sim->distant.at, d->sim->distant.count, 2, d->portion->distant);
    terms[RESTRAINTS] = TERM_LIST(restraints, restrained, 1, d->portion->system.position_restraints);
    terms[CONSTRAINTS] = SYSTEM_LIST(constraints, 2);
    terms[SITES] = SYSTEM_LIST(sites, 5);
    if (!d->groups->batches) /* those within groups come with the groups' types */
        terms[CONSTRAINTS].count = 0;
    for (term_list *list = terms; list < terms + TERM_KINDS; list++) {
        int32_t *owner = md_link_scratch(d->link, list->count, sizeof *owner);
        for (size_t t = 0; t < list->count; t++)
            owner[t] = d->owner[group_of_input(d, atoms_of_term(list, t)[0])];
        sort_by_owner(d, owner, list->count, &list->order, &list->first);
        free(owner);
    }
}

static void mark_atoms(const dealer *d, bool *marked, const int32_t *atom, int count)
{
    for (int a = 0; a < count; a++)
        if (atom[a] >= 0)
            marked[group_of_input(d, atom[a])] = true;
}

/* Lists the atoms of the terms that the leader computes alone, in whole groups. It must also own those whose
 * velocities or summed forces a term reads. */
static void list_term_atoms(dealer *d)
{
    const md_system *system = d->system;
    const md_acting_terms *acting = &d->sim->acting;
    const md_alchemy_view *alchemy = &d->sim->view.alchemy;
    bool *listed = scratch(d, (size_t)d->group_count, sizeof *listed);
    d->led = scratch(d, (size_t)d->group_count, sizeof *d->led);
    if (!(acting->terms & MD_LEADER_TERMS))
        return;
    for (size_t i = 0; i < system->members.count; i++)
        mark_atoms(d, acting->phases & MD_PHASE(TERMS_SUMMED) ? d->led : listed, &system->members.at[i].atom,
                   1);
    for (size_t i = 0; i < system->pushes.count; i++)
        mark_atoms(d, listed, &system->pushes.at[i].atom, 1);
    for (size_t i = 0; i < system->grid_atoms.count; i++)
        mark_atoms(d, listed, &system->grid_atoms.at[i].atom, 1);
    for (size_t i = 0; i < system->wells.count; i++)
        mark_atoms(d, listed, system->wells.at[i].atom, 4);
    for (size_t i = 0; i < system->specials.count; i++)
        mark_atoms(d, listed, system->specials.at[i].atom, 4);
    const int32_t *watched = fetch(d, alchemy->watched_atom, (size_t)alchemy->watched, sizeof *watched);
    for (int32_t i = 0; i < alchemy->watched; i++)
        d->led[d->group_of[watched[i]]] = true;
    const bool all = acting->terms & (MD_TERM_BIT(planes) | MD_TERM_BIT(slab) | MD_TERM_BIT(host_forces) |
                                      MD_TERM_BIT(alchemy));
    md_error err;
    for (int32_t a = 0; a < d->atom_count; a++)
        if (all || listed[d->group_of[a]] || d->led[d->group_of[a]])
            md_link_insist(d->link, md_list_push(&d->deal->term_atom, &err, a), &err);
}

/* What all portions share. */
static void describe_whole(dealer *d, double reach)
{
    md_simulation *sim = d->sim;
    md_portion *portion = d->portion;
    portion->view = sim->view;
    portion->interactions = sim->protocol.interactions;
    portion->leader_has_all_planes = sim->view.alchemy.mode_batches; /* it probes the potential */
    portion->reach = md_row_reach_of(&sim->view, reach);
    portion->reach.atom *= HEADROOM;
    COPY(d, portion->system.cmap_grids, sim->system->cmap_grids);
    COPY(d, portion->system.cmap_values, sim->system->cmap_values);
    void **table[MD_TABLES];
    md_list_tables(&sim->view, table);
    for (int t = 0; t < MD_TABLES; t++) {
        const md_buffer *buffer = md_memory_find(&sim->memory, *table[t]);
        const size_t before = portion->tables.count,
                     bytes = portion->table_bytes[t] = buffer ? buffer->bytes : 0;
        RESIZE(d, portion->tables, before + bytes);
        md_memory_read(&sim->memory, portion->tables.at + before, *table[t], bytes);
    }
}

static void mark_halo(dealer *d, int rank)
{
    const int32_t *cells = d->sim->view.list.cells, *first_column = d->portion->first_column.at;
    const int first = first_column[rank] / cells[1],
              more = (first_column[rank + 1] - 1) / cells[1] + d->portion->reach.list - first;
    for (int32_t g = 0; g < d->group_count; g++) {
        const int ahead = d->rows[g].x - first + (d->rows[g].x < first ? cells[0] : 0);
        if (ahead <= more || cells[0] - ahead <= d->rows[g].y)
            d->wanted[g] = rank + 1;
    }
    for (const term_list *list = d->terms; list < d->terms + TERM_KINDS; list++)
        for (int32_t k = list->first[rank]; k < list->first[rank + 1]; k++) {
            const int32_t *atom = atoms_of_term(list, (size_t)list->order[k]);
            for (int a = 1; a < list->atoms; a++)
                if (atom[a] >= 0)
                    d->wanted[group_of_input(d, atom[a])] = rank + 1;
        }
    for (size_t k = 0; !rank && k < d->deal->term_atom.count; k++)
        d->wanted[d->group_of[d->deal->term_atom.at[k]]] = 1;
}

static void add_group(dealer *d, int32_t group)
{
    md_portion *portion = d->portion;
    const md_int2 record = d->groups->groups.at[group];
    portion->groups.at[portion->groups.count++] = (md_int2){(int32_t)portion->whole_number.count, record.y};
    for (int32_t a = record.x; a < record.x + group_size(d, group); a++) {
        portion->whole_number.at[portion->whole_number.count++] = a;
        d->local[a] = (int32_t)portion->whole_number.count;
    }
}

static void cut_groups(dealer *d, int rank)
{
    md_portion *portion = d->portion;
    RESIZE(d, portion->groups, d->group_count);
    RESIZE(d, portion->whole_number, d->atom_count);
    RESIZE(d, portion->first_halo, d->link->count + 1);
    RESIZE(d, portion->rows, portion->own_groups = d->first_group[rank + 1] - d->first_group[rank]);
    portion->groups.count = portion->whole_number.count = 0;
    portion->first_networked = portion->first_water = 0;
    for (int32_t k = 0; k < portion->own_groups; k++) {
        const int32_t group = d->by_owner[d->first_group[rank] + k];
        add_group(d, group);
        portion->rows.at[k] = d->rows[group];
        portion->first_networked += group < d->groups->first_networked;
        portion->first_water += group < d->groups->first_water;
    }
    portion->own_atoms = (int32_t)portion->whole_number.count;
    portion->first_halo.at[0] = 0;
    for (int r = 0; r < d->link->count; r++) {
        for (int32_t k = d->first_group[r]; r != rank && k < d->first_group[r + 1]; k++)
            if (d->wanted[d->by_owner[k]] == rank + 1)
                add_group(d, d->by_owner[k]);
        portion->first_halo.at[r + 1] = (int32_t)portion->whole_number.count - portion->own_atoms;
    }
}

static void cut_atoms(dealer *d)
{
    md_portion *portion = d->portion;
    const size_t count = portion->whole_number.count, own = (size_t)portion->own_atoms,
                 real_size = d->sim->memory.real_size;
    RESIZE(d, portion->system.atoms, count);
    RESIZE(d, portion->charges, count * real_size);
    RESIZE(d, portion->types, count);
    RESIZE(d, portion->batch, count);
    RESIZE(d, portion->places, count - own);
    portion->batches = 0;
    for (int32_t k = 0, last_batch = -1; k < (int32_t)count; k++) {
        const int32_t a = portion->whole_number.at[k], input = d->groups->input[a],
                      batch = k < (int32_t)own ? d->groups->batch[input] : -1;
        portion->system.atoms.at[k] = d->system->atoms.at[input];
        memcpy(portion->charges.at + k * real_size, d->charges + a * real_size, real_size);
        portion->types.at[k] = d->types[a];
        if (batch >= 0 && batch != last_batch)
            portion->batches++, last_batch = batch;
        portion->batch.at[k] = batch < 0 ? -1 : portion->batches - 1;
        if (k >= (int32_t)own)
            portion->places.at[k - own] = d->place[a];
    }
    for (int v = 0; v < MD_VECTOR_KINDS; v++) {
        RESIZE(d, portion->vectors[v], own);
        for (size_t k = 0; k < own; k++)
            portion->vectors[v].at[k] = d->vectors[v][portion->whole_number.at[k]];
    }
}

static void cut_exclusions(dealer *d)
{
    md_portion *portion = d->portion;
    const int32_t *first = d->exclusions.first, *atom = portion->whole_number.at;
    size_t most = 0, count = 0;
    for (size_t k = 0; k < portion->whole_number.count; k++)
        most += (size_t)(first[atom[k] + 1] - first[atom[k]]);
    RESIZE(d, portion->exclusions, most);
    RESIZE(d, portion->first_exclusion, portion->whole_number.count + 1);
    portion->first_exclusion.at[0] = 0;
    for (size_t k = 0; k < portion->whole_number.count; portion->first_exclusion.at[++k] = (int32_t)count)
        for (int32_t e = first[atom[k]]; e < first[atom[k] + 1]; e++)
            if (d->local[d->exclusions.partner[e]])
                portion->exclusions.at[count++] = d->local[d->exclusions.partner[e]] - 1;
    portion->exclusions.count = count;
}

static void cut_terms(dealer *d, int rank)
{
    for (const term_list *list = d->terms; list < d->terms + TERM_KINDS; list++) {
        const int32_t *order = list->order + list->first[rank];
        const size_t count = *list->portion_count = (size_t)(list->first[rank + 1] - list->first[rank]);
        grow(d, list->portion_items, list->portion_capacity, count, list->size);
        char *items;
        memcpy((void *)&items, list->portion_items, sizeof items);
        for (size_t t = 0; t < count; t++) {
            int32_t *atom = memcpy(items + t * list->size, atoms_of_term(list, (size_t)order[t]), list->size);
            for (int a = 0; a < list->atoms; a++)
                atom[a] = atom[a] < 0 ? -1 : d->local[d->groups->internal[atom[a]]] - 1;
        }
        if (list != &d->terms[RESTRAINTS] || !d->pivots)
            continue;
        RESIZE(d, d->portion->pivots, count);
        for (size_t t = 0; t < count; t++)
            d->portion->pivots.at[t] = d->pivots[order[t]];
    }
}

static void fetch_whole(dealer *d)
{
    const md_view *view = &d->sim->view;
    const size_t atoms = (size_t)d->atom_count, groups = (size_t)d->group_count, word = sizeof(int32_t);
    for (int v = 0; v < MD_VECTOR_KINDS; v++)
        d->vectors[v] = fetch(d, md_vectors_of(&view->atoms, v), atoms, sizeof(md_vec));
    d->charges = fetch(d, view->atoms.charge, atoms, d->sim->memory.real_size);
    d->types = fetch(d, view->atoms.type, atoms, word);
    d->exclusions.first = fetch(d, view->list.first_exclusion, atoms + 1, word);
    d->exclusions.partner = fetch(d, view->list.exclusion, (size_t)d->exclusions.first[atoms], word);
    d->group_of = scratch(d, atoms, word), d->place = scratch(d, atoms, word);
    d->local = scratch(d, atoms, word);
    d->column = scratch(d, groups, word), d->owner = scratch(d, groups, word);
    d->wanted = scratch(d, groups, word), d->rows = scratch(d, groups, sizeof(md_int2));
}

void md_deal_out(md_deal *deal, md_link *link, md_simulation *whole, double least_reach, md_portion *own)
{
    md_error err;
    md_system scaled = {0};
    const bool scales = md_count_solute(whole->system);
    if (scales)
        md_link_insist(link,
                       md_scale_solute(&scaled, whole->system, &whole->solute_scale,
                                       whole->protocol.interactions.scales_solute_bonds, &err),
                       &err);
    dealer d = {link, whole, scales ? &scaled : whole->system, &whole->atoms.groups,
                deal, own,   whole->view.atoms.count,          .group_count = whole->view.atoms.groups};
    md_deal_free(deal);
    memcpy(&deal->view, &whole->view, sizeof deal->view);
    deal->acting = whole->acting;
    memset(own, 0, sizeof *own);
    fetch_whole(&d);
    /* Anchors run ahead of their atoms, each by less than its leash. */
    const double reach = locate_groups(&d) + 1.2 * whole->view.list.leash.in_double;
    describe_whole(&d, fmax(reach, least_reach));
    list_term_atoms(&d);
    choose_owners(&d);
    number_atoms(&d);
    sort_terms(&d);
    md_link_insist(link, md_memory_status(&whole->memory, &err), &err);
    for (int rank = link->count - 1; rank >= 0; rank--) {
        mark_halo(&d, rank);
        cut_groups(&d, rank);
        cut_atoms(&d);
        cut_exclusions(&d);
        cut_terms(&d, rank);
        if (!rank)
            break;
        md_portion_send(link, rank, own);
        for (size_t k = 0; k < own->whole_number.count; k++)
            d.local[own->whole_number.at[k]] = 0;
    }
    RESIZE(&d, deal->term_place, deal->term_atom.count);
    for (size_t k = 0; k < deal->term_atom.count; k++)
        deal->term_place.at[k] = d.local[deal->term_atom.at[k]] - 1;
    while (d.scratches)
        free(d.scratch[--d.scratches]);
    if (scales)
        md_scaled_system_free(&scaled);
}

void md_deal_free(md_deal *deal)
{
    free(deal->atom);
    free(deal->first_atom);
    md_list_free(&deal->term_atom);
    md_list_free(&deal->term_place);
    *deal = (md_deal){0};
}

bool md_deal_copies(md_simulation *whole, const void *on_device)
{
    const md_buffer *buffer = md_memory_find(&whole->memory, on_device);
    const md_view *view = &whole->view;
    const void *cut[] = {view->atoms.charge,   view->atoms.type,   view->atoms.group,
                         view->list.exclusion, view->bonded.block, view->bonded.restraints,
                         view->bonded.pivots};
    void **table[MD_TABLES];
    md_list_tables(&whole->view, table);
    bool copied = false;
    for (size_t c = 0; buffer && c < sizeof cut / sizeof *cut; c++)
        copied |= cut[c] == buffer->aligned;
    for (int t = 0; buffer && t < MD_TABLES; t++)
        copied |= *table[t] == buffer->aligned;
    return copied;
}

static bool same_bytes(const void *a, const void *b, size_t size)
{
    return memcmp(a, b, size) == 0;
}

bool md_deal_is_current(const md_deal *deal, const md_simulation *whole)
{
    const md_view *then = &deal->view, *now = &whole->view;
#define SAME(member) same_bytes(&then->member, &now->member, sizeof now->member)
    return deal->atom && SAME(list) && SAME(pairs) && SAME(mesh) && SAME(dispersion) &&
           then->atoms.group_type == now->atoms.group_type && then->bonded.block == now->bonded.block &&
           !(whole->acting.terms & MD_LEADER_TERMS & ~deal->acting.terms) &&
           !(whole->acting.phases & MD_PHASE(TERMS_SUMMED) & ~deal->acting.phases);
}
