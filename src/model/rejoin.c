#include "model/rejoin.h"

#include "model/connectivity.h"

#include <math.h>

/* Sums over one molecule's members in a group. */
typedef struct {
    md_vec now, then;
    double count;
} piece;

static md_vec offset_between(md_vec sum, double count, md_vec first_sum, double first_count)
{
    return md_vec_step(md_vec_scale(1 / count, sum), -1 / first_count, first_sum);
}

/* `pieces`, by a molecule's root, are zero before and after. */
static size_t rejoin_group(md_member *members, size_t count, const md_state *state, const md_vec *whole,
                           const int32_t *root, piece *pieces)
{
    for (size_t m = 0; m < count; m++) {
        piece *p = &pieces[root[members[m].atom]];
        *p = (piece){md_vec_add(p->now, state->position[members[m].atom]),
                     md_vec_add(p->then, whole[members[m].atom]), p->count + 1};
    }
    const piece first = pieces[root[members[0].atom]];
    const double half_width = md_cell_least_width(&state->cell) / 2;
    bool compact = true;
    for (size_t m = 0; m < count; m++) {
        const piece *p = &pieces[root[members[m].atom]];
        compact &= md_vec_length(offset_between(p->then, p->count, first.then, first.count)) < half_width;
    }
    md_vec dual[3];
    md_cell_dual(&state->cell, dual);
    size_t moved = 0;
    for (size_t m = 0; m < count; m++) {
        const piece *p = &pieces[root[members[m].atom]];
        const md_vec astray =
            md_vec_step(offset_between(p->now, p->count, first.now, first.count), compact ? 0 : -1,
                        offset_between(p->then, p->count, first.then, first.count));
        int32_t *image = members[m].image;
        for (int e = 0; e < md_cell_periodic_edges(&state->cell); e++)
            image[e] = (int32_t)lrint(-md_vec_dot(dual[e], astray));
        moved += image[0] || image[1] || image[2];
    }
    for (size_t m = 0; m < count; m++)
        pieces[root[members[m].atom]] = (piece){0};
    return moved;
}

md_status md_rejoin_groups(md_system *system, size_t first, const md_state *state, const md_vec *whole,
                           size_t *moved, md_error *err)
{
    int32_t *root = calloc(system->atoms.count, sizeof *root);
    piece *pieces = calloc(system->atoms.count, sizeof *pieces);
    const md_status status = root && pieces ? MD_OK : md_out_of_memory(err);
    *moved = 0;
    if (root && pieces) {
        md_find_molecules(system, root);
        for (size_t s = first; s < system->selections.count; s++) {
            const md_selection *selection = &system->selections.at[s];
            if (selection->count)
                *moved += rejoin_group(system->members.at + selection->first, selection->count, state, whole,
                                       root, pieces);
        }
    }
    free(root);
    free(pieces);
    return status;
}
