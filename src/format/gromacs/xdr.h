/* xdr.h: GROMACS's trajectories, .trr and .xtc, in single precision.
 * Frames come in the model's units. Each call appends to a stream. */
#ifndef ANYMD_FORMAT_GROMACS_XDR_H
#define ANYMD_FORMAT_GROMACS_XDR_H

#include "format/output.h"
#include "model/cell.h"

/* Trajectories keep the low 31 bits of the step. */
typedef struct {
    int64_t step;
    double time;
    const md_cell *cell;
    size_t atoms;
    const md_vec *position, *velocity, *force; /* each may be NULL in a .trr */
} md_xdr_frame;

md_status md_trr_write(md_output *output, const md_xdr_frame *frame, md_error *err);
/* Positions are rounded to 1/precision nm. */
md_status md_xtc_write(md_output *output, const md_xdr_frame *frame, double precision, md_error *err);

#endif
