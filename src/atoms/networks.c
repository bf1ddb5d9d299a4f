#include "atoms/networks.h"

#include "atoms/pieces.h"
#include "model/connectivity.h"
#include "model/map.h"

/* The atoms for one team. A small system then takes about a third of a large GPU's teams. It is the same on
 * every device, since a batch iterates as one. */
static int32_t team_share(int32_t networked_atoms)
{
    return md_min(md_max(networked_atoms / 40, 64), MD_PIECE_ITEMS);
}

typedef struct {
    int32_t degree; /* of this atom; the rest describe the set whose root it is */
    int32_t atoms, links, most_degree;
} tally;

/* One atom holds all others, of which at most two hold each other. */
static bool fits_group(const tally *set)
{
    return set->atoms <= MD_GROUP_ATOMS && set->most_degree == set->atoms - 1 && set->links <= set->atoms;
}

md_status md_find_networks(const md_system *system, int32_t *batch, int32_t *count, md_error *err)
{
    const int32_t atoms = (int32_t)system->atoms.count;
    tally *sets = calloc((size_t)atoms + 1, sizeof *sets);
    if (!sets)
        return md_out_of_memory(err);
    int32_t *root = batch;
    for (int32_t a = 0; a < atoms; a++)
        root[a] = a;
    for (size_t c = 0; c < system->constraints.count; c++) {
        const int32_t *ends = system->constraints.at[c].atom;
        if (md_constraint_holds(system, c))
            md_join_sets(root, ends[0], ends[1]), sets[ends[0]].degree++, sets[ends[1]].degree++;
    }
    for (int32_t a = 0; a < atoms; a++) {
        tally *set = &sets[root[a] = md_find_set(root, a)];
        set->atoms++, set->links += sets[a].degree;
        set->most_degree = md_max(set->most_degree, sets[a].degree);
    }
    int32_t networked = 0;
    for (int32_t a = 0; a < atoms; a++) {
        sets[a].links /= 2;
        networked += root[a] == a && !fits_group(&sets[a]) ? sets[a].atoms : 0;
    }
    const int32_t share = team_share(networked);
    /* A root is the first of its atoms, so it has its batch before they ask. */
    *count = 0;
    for (int32_t a = 0, filled = share; a < atoms; a++) {
        if (root[a] != a || fits_group(&sets[a])) {
            batch[a] = root[a] != a ? batch[root[a]] : -1;
            continue;
        }
        const int32_t size = md_max(sets[a].atoms, sets[a].links);
        if (filled + size > share)
            ++*count, filled = 0;
        filled += size;
        batch[a] = *count - 1;
    }
    free(sets);
    return MD_OK;
}

typedef struct {
    const md_system *system;
    const md_groups *groups;
    md_network_batch *batches;
    int8_t *colour;   /* of each constraint; -1 outside networks */
    uint32_t *in_use; /* for each atom, a bit for each colour at it */
    md_map seen;
    int32_t links;
} colouring;

/* Constraints of one colour share no atom, so they are corrected together. first_link first counts them. */
static md_status colour_links(colouring *work, md_error *err)
{
    for (size_t c = 0; c < work->system->constraints.count; c++) {
        const int32_t *ends = work->system->constraints.at[c].atom, batch = work->groups->batch[ends[0]];
        work->colour[c] = -1;
        if (batch < 0 || !md_constraint_holds(work->system, c))
            continue;
        const md_key key = {(uint64_t)md_min(ends[0], ends[1]), (uint64_t)md_max(ends[0], ends[1])};
        const int colour = __builtin_ctz(~(work->in_use[ends[0]] | work->in_use[ends[1]]));
        if (ends[0] == ends[1] || md_map_get(&work->seen, key) >= 0 || colour >= MD_NETWORK_COLOURS)
            return md_fail(err, MD_BAD_INPUT,
                           "the constraint between atoms %d and %d is repeated, or meets more than %d others",
                           ends[0] + 1, ends[1] + 1, MD_NETWORK_COLOURS - 1);
        MD_TRY(md_map_put(&work->seen, key, 0, err));
        work->in_use[ends[0]] |= 1U << colour, work->in_use[ends[1]] |= 1U << colour;
        work->colour[c] = (int8_t)colour;
        work->batches[batch].first_link[colour]++;
        work->batches[batch].colours = md_max(work->batches[batch].colours, colour + 1);
        work->links++;
    }
    return MD_OK;
}

static void lay_out(colouring *work, int32_t first_atom, md_network_link *links)
{
    const md_system *system = work->system;
    const md_groups *groups = work->groups;
    for (size_t a = 0; a < system->atoms.count; a++)
        if (groups->batch[a] >= 0)
            work->batches[groups->batch[a]].end_atom++;
    for (int32_t b = 0, atom = 0, link = 0; b < groups->batches; b++) {
        md_network_batch *batch = &work->batches[b];
        batch->first_atom = atom, batch->end_atom = atom += batch->end_atom;
        for (int colour = 0; colour <= MD_NETWORK_COLOURS; colour++)
            batch->first_link[colour] = link += batch->first_link[colour];
    }
    for (size_t c = system->constraints.count; c-- > 0;) {
        const md_constraint *given = &system->constraints.at[c];
        if (work->colour[c] < 0)
            continue;
        md_network_link *link =
            &links[--work->batches[groups->batch[given->atom[0]]].first_link[work->colour[c]]];
        link->length2 = given->length * given->length;
        for (int end = 0; end < 2; end++) {
            const md_atom *atom = &system->atoms.at[given->atom[end]];
            link->end[end] = groups->internal[given->atom[end]] - first_atom;
            link->inverse_mass[end] = atom->fixed || atom->mass == 0 ? 0 : 1 / atom->mass;
        }
    }
}

/* On a GPU, a few teams take the pieces while the others move the rest, if that needs no more turns. */
static void allot_teams(md_network_view *view, const md_memory *memory, const md_groups *groups)
{
    const int32_t all = memory->device.teams, threads = memory->shape.team_threads;
    const int32_t rest = (int32_t)groups->groups.count - (groups->first_water - groups->first_networked);
    view->teams = memory->shape.gpu ? md_min(view->pieces, all) : all;
    if (view->teams < all && 2 * view->teams <= all &&
        md_divide_up(rest, threads * (all - view->teams)) == md_divide_up(rest, threads * all))
        view->spared_teams = view->teams;
}

md_status md_networks_create(md_network_view *view, md_memory *memory, const md_system *system,
                             const md_groups *groups, md_error *err)
{
    *view = (md_network_view){.batches = groups->batches, .first_group = groups->first_networked};
    if (!view->batches)
        return MD_OK;
    view->first_atom = groups->groups.at[view->first_group].x;
    colouring work = {system, groups,
                      md_memory_scratch(memory, (size_t)view->batches, sizeof(md_network_batch)),
                      md_memory_scratch(memory, system->constraints.count, sizeof(int8_t)),
                      .in_use = md_memory_scratch(memory, system->atoms.count, sizeof(uint32_t))};
    md_network_link *links = md_memory_scratch(memory, system->constraints.count, sizeof *links);
    md_status status = md_memory_status(memory, err);
    if (status == MD_OK)
        status = colour_links(&work, err);
    const int32_t atoms = groups->first_water - view->first_group;
    if (status == MD_OK) {
        lay_out(&work, view->first_atom, links);
        status = md_pieces_create(view, memory, work.batches, links, team_share(atoms), err);
    }
    if (status == MD_OK) {
        allot_teams(view, memory, groups);
        view->batch = md_memory_copy(memory, work.batches, (size_t)view->batches, sizeof *work.batches);
        view->link = md_memory_copy(memory, links, (size_t)work.links, sizeof *links);
        view->move = md_memory_new(memory, (size_t)atoms, sizeof(md_vec));
        view->piece_move = md_memory_new(memory, (size_t)atoms, sizeof(md_vec));
        view->undisturbed = md_memory_new(memory, (size_t)atoms, sizeof(md_vec));
    }
    free(work.batches);
    free(work.colour);
    free(work.in_use);
    md_map_free(&work.seen);
    free(links);
    return status;
}

void md_networks_release(const md_network_view *view, md_memory *memory)
{
    const void *buffers[] = {view->batch, view->link, view->piece,      view->piece_atom, view->piece_link,
                             view->seam,  view->move, view->piece_move, view->undisturbed};
    for (size_t b = 0; b < sizeof buffers / sizeof *buffers; b++)
        md_memory_release(memory, buffers[b]);
}
