#include "domain/portion.h"

#include <math.h>
#include <string.h>

md_row_reach md_row_reach_of(const md_view *view, double reach)
{
    /* The slack covers rounding, and the growth of leashes while the cell swells by a hundredth. */
    const double cutoff = fmax(view->list.lj_cutoff.in_double, view->list.coulomb_cutoff.in_double),
                 stray = reach + 1.02 * view->list.leash.in_double + 0.01 * cutoff,
                 rows_per_length = view->atoms.cell.cells_per_length[0].in_double, rows = view->list.cells[0];
    return (md_row_reach){(int32_t)fmin(ceil((cutoff + 2 * stray) * rows_per_length), rows),
                          fmin(stray * rows_per_length, rows)};
}

void md_list_tables(md_view *view, void **table[MD_TABLES])
{
    int count = 0;
    table[count++] = (void **)&view->atoms.group_type;
    table[count++] = &view->pairs.table;
    table[count++] = &view->pairs.c4;
    table[count++] = &view->pairs.dispersion.c6;
    for (int m = 0; m < 2; m++) {
        md_mesh_view *mesh = m ? &view->dispersion : &view->mesh;
        table[count++] = &mesh->weight;
        table[count++] = &mesh->spectrum;
        for (int d = 0; d < 3; d++)
            table[count++] = &mesh->deconvolution[d];
    }
}

/* clang-format off */
#define LISTS(X) \
    X(system.atoms) X(system.bonds) X(system.angles) X(system.torsions) X(system.cmaps) X(system.cmap_grids) \
    X(system.cmap_values) X(system.pairs) X(system.position_restraints) X(system.constraints) X(system.sites) \
    X(distant) X(pivots) X(vectors[MD_POSITIONS]) X(vectors[MD_VELOCITIES]) X(vectors[MD_OUTPUT]) X(tables) \
    X(charges) X(groups) X(rows) X(first_column) X(first_halo) X(places) X(whole_number) X(types) X(batch) \
    X(first_exclusion) X(exclusions)
/* clang-format on */

#define BYTES(list) (portion->list.count * sizeof *portion->list.at)

void md_portion_send(md_link *link, int peer, const md_portion *portion)
{
    md_traffic traffic = {0};
    md_link_send(link, &traffic, peer, MD_TAG_LEADER, portion, sizeof *portion);
#define SEND(list) md_link_send(link, &traffic, peer, MD_TAG_LEADER, portion->list.at, BYTES(list));
    LISTS(SEND)
    md_link_await(link, &traffic);
}

void md_portion_receive(md_link *link, md_portion *portion)
{
    md_traffic traffic = {0};
    md_link_receive(&traffic, 0, MD_TAG_LEADER, portion, sizeof *portion);
    md_link_await(link, &traffic);
#define RECEIVE(list)                                                                                        \
    portion->list.at = md_link_scratch(link, BYTES(list), 1), portion->list.capacity = portion->list.count;  \
    md_link_receive(&traffic, 0, MD_TAG_LEADER, portion->list.at, BYTES(list));
    LISTS(RECEIVE)
    md_link_await(link, &traffic);
}

void md_portion_free(md_portion *portion)
{
#define FREE(list) md_list_free(&portion->list);
    LISTS(FREE)
}
