/* pairlist.h: sizes the spatial sort and the pair list, and gives them memory. Kernels fill them. */
#ifndef ANYMD_PAIRLIST_PAIRLIST_H
#define ANYMD_PAIRLIST_PAIRLIST_H

#include "atoms/view.h"
#include "model/graph.h"
#include "model/state.h"
#include "offload/memory.h"
#include "pairlist/view.h"

typedef struct {
    double lj_cutoff, coulomb_cutoff;
    double timestep;
} md_list_request;

typedef struct {
    md_list_request request;
    double density;   /* atoms per cubic Angstrom, around the average atom */
    double extent[3]; /* of the sorted region along edges that are not periodic */
    md_vec offset;    /* of its centre from the cell's origin */
} md_pair_list;

/* `exclusions` are in the device's atom order. */
void md_pair_list_set_exclusions(md_list_view *view, md_memory *memory, const md_graph *exclusions,
                                 size_t atoms, bool skip_fixed);

/* Fits the sorting grid to these positions; buffers are kept if it comes out the same. The list must be built
 * afterwards. `atoms` already has the cell. A state without positions repeats the fit that `list` is from. */
md_status md_pair_list_fit(md_pair_list *list, md_list_view *view, md_atom_view *atoms, md_memory *memory,
                           const md_list_request *request, const md_state *state, md_error *err);

/* Follows a change of cell on the same grid. Fails if the cell is narrower than twice the cutoff. */
md_status md_pair_list_set_cell(const md_pair_list *list, md_list_view *view, md_atom_view *atoms,
                                const md_cell *cell, md_error *err);
/* Must follow, unless the next launch begins with a stretch, which does the same without a transfer. */
md_status md_pair_list_send_shifts(const md_list_view *view, const md_atom_view *atoms, md_memory *memory,
                                   md_error *err);

/* Makes room for lists of these lengths, with some to spare. */
md_status md_pair_list_grow(md_list_view *view, const md_atom_view *atoms, md_memory *memory,
                            md_row_rooms needed, md_error *err);

/* For some of a system's atoms: a list on the grid of another, with the same lengths. It has no shifts yet.
 */
md_status md_pair_list_create_like(md_list_view *view, md_atom_view *atoms, md_memory *memory,
                                   const md_list_view *like, md_error *err);

#endif
