#include "model/replicate.h"

#include <math.h>
#include <string.h>

/* The lists that grow with the atoms. Each item begins with so many atom numbers, of which the unused are
 * negative. */
#define EACH_LIST(DO)                                                                                        \
    DO(atoms, 0);                                                                                            \
    DO(labels, 0);                                                                                           \
    DO(born, 0);                                                                                             \
    DO(surface, 0);                                                                                          \
    DO(pushes, 1);                                                                                           \
    DO(links, 2);                                                                                            \
    DO(exclusions, 2);                                                                                       \
    DO(bonds, 2);                                                                                            \
    DO(angles, 3);                                                                                           \
    DO(torsions, 4);                                                                                         \
    DO(cmaps, 8);                                                                                            \
    DO(specials, 4);                                                                                         \
    DO(pairs, 2);                                                                                            \
    DO(position_restraints, 1);                                                                              \
    DO(constraints, 2);                                                                                      \
    DO(sites, 5);                                                                                            \
    DO(drudes, 2);                                                                                           \
    DO(anisotropies, 5);                                                                                     \
    DO(tholes, 4);                                                                                           \
    DO(wells, 4)

static void copy_items(char *to, const void *items, size_t count, size_t size, int atoms, int32_t offset)
{
    memcpy(to, items, count * size);
    for (size_t i = 0; i < count; i++)
        for (int32_t *atom = (int32_t *)(void *)(to + i * size), *end = atom + atoms; atom < end; atom++)
            *atom += *atom < 0 ? 0 : offset;
}

#define COPY(list, numbered)                                                                                 \
    MD_TRY(md_list_reserve(&system->list, system->list.count + copies * part->list.count, err));             \
    for (size_t c = 0; c < copies && part->list.count; c++, system->list.count += part->list.count)          \
    copy_items((char *)(system->list.at + system->list.count), part->list.at, part->list.count,              \
               sizeof *part->list.at, numbered, (int32_t)(first + c * part->atoms.count))

/* Each copy's residues count on from those before it. */
static void number_residues(md_system *system, size_t first, size_t atoms)
{
    for (size_t start = first; start < system->labels.count; start += atoms)
        for (size_t a = start; start && a < start + atoms; a++)
            system->labels.at[a].residue += system->labels.at[start - 1].residue + 1;
}

/* Each changing value names an item of the list, which has yet to be copied. */
#define COPY_VALUES(values, list)                                                                            \
    for (size_t c = 0; c < copies; c++)                                                                      \
        for (size_t v = 0; v < part->alchemy.values.count; v++) {                                            \
            md_changing_value value = part->alchemy.values.at[v];                                            \
            value.item += (int32_t)(system->list.count + c * part->list.count);                              \
            MD_TRY(md_list_push(&system->alchemy.values, err, value));                                       \
        }

static md_status append_alchemy(md_system *system, const md_system *part, size_t copies, md_error *err)
{
    const size_t first = system->atoms.count;
    COPY(alchemy.atoms, 1);
    COPY(alchemy.pairs, 2);
    COPY(alchemy.terms, 4);
    COPY_VALUES(masses, atoms)
    COPY_VALUES(lengths, constraints)
    COPY_VALUES(stiffness, position_restraints)
    return MD_OK;
}

md_status md_append_copies(md_system *system, const md_system *part, size_t copies, md_error *err)
{
    const size_t first = system->atoms.count;
    MD_TRY(append_alchemy(system, part, copies, err));
    EACH_LIST(COPY);
    number_residues(system, first, part->atoms.count);
    return MD_OK;
}

/* False if one of the item's atoms has no new number. */
static bool renumber(void *item, int atoms, const int32_t *number)
{
    for (int32_t *atom = item, *end = atom + atoms; atom < end; atom++)
        if (*atom >= 0 && (*atom = number[*atom]) < 0)
            return false;
    return true;
}

/* A list that names no atoms has an item for each. */
#define KEEP(list, numbered)                                                                                 \
    for (size_t i = 0; i < system->list.count; i++) {                                                        \
        __typeof__(*system->list.at) item = system->list.at[i];                                              \
        if ((numbered) ? renumber(&item, numbered, number) : number[i] >= 0)                                 \
            MD_TRY(md_list_push(&part->list, err, item));                                                    \
    }

#define KEEP_ALL(list)                                                                                       \
    for (size_t i = 0; i < system->list.count; i++)                                                          \
    MD_TRY(md_list_push(&part->list, err, system->list.at[i]))

/* Only what gives forces. */
static md_status keep_alchemy(md_system *part, const md_system *system, const int32_t *number, md_error *err)
{
    KEEP(alchemy.atoms, 1);
    KEEP(alchemy.pairs, 2);
    KEEP(alchemy.terms, 4);
    part->alchemy.core = system->alchemy.core;
    part->alchemy.keeps_inner_pairs = system->alchemy.keeps_inner_pairs;
    return MD_OK;
}

md_status md_copy_part(md_system *part, const md_system *system, const int32_t *number, md_error *err)
{
    EACH_LIST(KEEP);
    part->lj_type_count = system->lj_type_count;
    KEEP_ALL(lj);
    KEEP_ALL(cmap_grids);
    KEEP_ALL(cmap_values);
    KEEP_ALL(table_points);
    KEEP_ALL(well_weights);
    return keep_alchemy(part, system, number, err);
}

typedef struct {
    const md_state *state; /* of one copy */
    md_vec dual[3];
    const int *copies;
    size_t total;
} tiling;

static void tile_place(const tiling *tiles, size_t tile, int place[3])
{
    for (int d = 2; d >= 0; d--) {
        place[d] = (int)(tile % (size_t)tiles->copies[d]);
        tile /= (size_t)tiles->copies[d];
    }
}

static md_vec tile_offset(const tiling *tiles, size_t tile)
{
    int place[3];
    tile_place(tiles, tile, place);
    md_vec offset = {0};
    for (int d = 0; d < 3; d++)
        offset = md_vec_step(offset, place[d], tiles->state->cell.edge[d]);
    return offset;
}

/* The copy of `atom` that is nearest to the copy of `anchor` at `place`. */
static int32_t nearest_copy(const tiling *tiles, const int place[3], int32_t anchor, int32_t atom)
{
    const md_vec apart = md_vec_sub(tiles->state->position[anchor], tiles->state->position[atom]);
    int64_t tile = 0;
    for (int d = 0; d < 3; d++) {
        const double cells = md_vec_dot(tiles->dual[d], apart);
        const int64_t n = tiles->copies[d];
        tile = tile * n + (fabs(cells) <= 0.5 ? place[d] : ((place[d] + llrint(cells)) % n + n) % n);
    }
    return (int32_t)(tile * (int64_t)tiles->state->atoms + atom);
}

/* Copy 0 is rewritten last. */
static void tile_items(const tiling *tiles, void *items, size_t count, size_t size, int atoms)
{
    for (size_t tile = tiles->total; count && tile-- > 0;) {
        char *copy = (char *)items + tile * count * size;
        int place[3];
        tile_place(tiles, tile, place);
        memmove(copy, items, count * size);
        for (size_t i = 0; atoms && i < count; i++) {
            int32_t atom[8];
            memcpy(atom, copy + i * size, (size_t)atoms * sizeof *atom);
            for (int k = atoms - 1; k >= 0; k--)
                if (atom[k] >= 0)
                    atom[k] = nearest_copy(tiles, place, atom[0], atom[k]);
            memcpy(copy + i * size, atom, (size_t)atoms * sizeof *atom);
        }
    }
}

static md_status tile_list(const tiling *tiles, void *at, size_t *count, size_t *capacity, size_t size,
                           int atoms, md_error *err)
{
    MD_TRY(md_list_grow(at, capacity, *count * tiles->total, size, err));
    void *items;
    memcpy((void *)&items, at, sizeof items);
    tile_items(tiles, items, *count, size, atoms);
    *count *= tiles->total;
    return MD_OK;
}

#define TILE(list, atoms)                                                                                    \
    MD_TRY(tile_list(tiles, (void *)&system->list.at, &system->list.count, &system->list.capacity,           \
                     sizeof *system->list.at, atoms, err))

static md_status tile_lists(const tiling *tiles, md_system *system, md_error *err)
{
    EACH_LIST(TILE);
    return MD_OK;
}

static void move_references(const tiling *tiles, md_system *system)
{
    const md_state *state = tiles->state;
    for (size_t r = 0; r < system->position_restraints.count; r++) {
        md_position_restraint *restraint = &system->position_restraints.at[r];
        const md_vec position = state->position[(size_t)restraint->atom % state->atoms];
        const md_vec apart =
            md_cell_reduce(&state->cell, tiles->dual, md_vec_sub(restraint->reference, position));
        restraint->reference = md_vec_add(md_vec_add(position, apart),
                                          tile_offset(tiles, (size_t)restraint->atom / state->atoms));
    }
}

md_status md_replicate(md_system *system, md_state *state, const int copies[3], md_error *err)
{
    const size_t atoms = state->atoms;
    const double total = (double)copies[0] * copies[1] * copies[2];
    if (total == 1)
        return MD_OK;
    if (md_alchemy_acts(&system->alchemy))
        return md_fail(err, MD_BAD_INPUT, "cannot replicate a system that changes with lambda");
    if (system->variables.count)
        return md_fail(err, MD_BAD_INPUT, "cannot replicate a system that has collective variables");
    if (system->grids.count)
        return md_fail(err, MD_BAD_INPUT, "cannot replicate a system that has grid forces");
    for (int d = md_cell_periodic_edges(&state->cell); d < 3; d++)
        if (copies[d] > 1)
            return md_fail(err, MD_BAD_INPUT, "cannot replicate along edge %d, which is not periodic", d + 1);
    if (total * (double)atoms > MD_MAX_ATOMS)
        return md_fail(err, MD_BAD_INPUT, "replication would give %.0f atoms; the limit is %d",
                       total * (double)atoms, MD_MAX_ATOMS);

    tiling tiles = {.state = state, .copies = copies, .total = (size_t)total};
    md_cell_dual(&state->cell, tiles.dual);
    MD_TRY(tile_lists(&tiles, system, err));
    move_references(&tiles, system);
    number_residues(system, atoms, atoms);

    md_state tiled;
    MD_TRY(md_state_create(&tiled, atoms * tiles.total, err));
    for (size_t tile = 0; tile < tiles.total; tile++) {
        const md_vec offset = tile_offset(&tiles, tile);
        for (size_t i = 0; i < atoms; i++)
            tiled.position[tile * atoms + i] = md_vec_add(state->position[i], offset);
        memcpy(tiled.velocity + tile * atoms, state->velocity, atoms * sizeof(md_vec));
    }
    tiled.step = state->step;
    tiled.cell = state->cell;
    tiled.strain_rate = state->strain_rate;
    for (int d = 0; d < 3; d++)
        tiled.cell.edge[d] = md_vec_scale(copies[d], state->cell.edge[d]);
    md_state_free(state);
    *state = tiled;
    return MD_OK;
}
