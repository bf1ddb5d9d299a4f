/* rows.h: turns the search's half lists by cluster into a full, sorted row for each particle. Beyond the
 * engine's own kernels, only rows.c knows the list's layout. It is compiled once, for all devices. */
#ifndef ANYMD_PAIRLIST_ROWS_H
#define ANYMD_PAIRLIST_ROWS_H

#include "anymd/rows.h"
#include "atoms/view.h"
#include "offload/memory.h"
#include "pairlist/view.h"

/* A list that was built in mixed precision, without exclusions, on positions from md_fold. */
typedef struct {
    const md_atom_view *atoms;
    const md_list_view *list;
    int32_t slots;        /* in use */
    const int32_t *input; /* on the host: the particle of each atom */
} md_row_source;

/* Lists the pairs within `reach`. `rows` has its particles, cell and true positions; its other two arrays are
 * replaced. */
md_status md_rows_build(anymd_rows *rows, md_memory *memory, const md_row_source *source, double reach,
                        md_error *err);

#endif
