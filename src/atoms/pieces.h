/* pieces.h: lays out batches of coupled constraints for team memory. A batch that is too large is cut into
 * pieces. Each piece also solves a margin of its neighbours' bonds, so deep that what lies beyond it hardly
 * reaches the piece's own atoms. */
#ifndef ANYMD_ATOMS_PIECES_H
#define ANYMD_ATOMS_PIECES_H

#include "atoms/view.h"
#include "offload/memory.h"

/* Fills the view's pieces and seams, and each batch's range of seams. A piece owns up to `size` atoms. */
md_status md_pieces_create(md_network_view *view, md_memory *memory, md_network_batch *batches,
                           const md_network_link *links, int32_t size, md_error *err);

#endif
