/* modes.h: a mesh over several ranks, of which only the kept modes travel.
 *
 * A rank spreads the charges of its domain onto the planes that they touch, and transforms each along y and
 * z. Neighbours share some planes, but the transform is linear: the rank that solves a line adds up what all
 * have sent for it, and gives each back its planes. No grid points are exchanged. */
#ifndef ANYMD_DOMAIN_MODES_H
#define ANYMD_DOMAIN_MODES_H

#include "domain/portion.h"

/* The planes of one view of the mesh, taken as rows: a row is one plane's part of one line. */
typedef struct {
    void *planes;
    int32_t rows;
    int32_t *first_of_rank; /* in the box, and the end */
    md_box box;
    /* On the device: the row for each of the box's, and the reverse. */
    int32_t *row, *first_source, *source;
} md_mode_side;

typedef struct {
    md_link *link;
    md_memory *memory;
    md_mesh_view solver; /* has all planes; no layers if there is no mesh, or this rank has no line */
    md_mode_side near, solved;
    int32_t width, room, step; /* of a row, in reals: what is kept, what the kernels read, and to the next */
    md_traffic traffic;
} md_modes;

/* `mesh` comes in as the leader's, with this rank's tables, and becomes that of the planes near the domain.
 */
void md_modes_create(md_modes *modes, md_link *link, md_memory *memory, md_mesh_view *mesh,
                     const md_portion *portion);
void md_modes_free(md_modes *modes);

/* After the transform, or with `solved` after the solve. Other work may be done until the second call. */
void md_modes_send(md_modes *modes, bool solved);
void md_modes_receive(md_modes *modes, bool solved);

#endif
