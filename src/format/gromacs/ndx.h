/* ndx.h: GROMACS index files: named groups of atoms. */
#ifndef ANYMD_FORMAT_GROMACS_NDX_H
#define ANYMD_FORMAT_GROMACS_NDX_H

#include "model/list.h"

#include <stdint.h>

typedef struct {
    char *name;
    size_t first, count; /* in md_ndx.atoms */
} md_ndx_group;

typedef struct {
    MD_LIST(md_ndx_group) groups;
    MD_LIST(int32_t) atoms; /* from zero */
} md_ndx;

/* Fills an empty index, which must be freed whatever the result. */
md_status md_ndx_read(md_ndx *index, const char *path, size_t atoms, md_error *err);
void md_ndx_free(md_ndx *index);

#endif
