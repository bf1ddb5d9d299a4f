/* dcd.h: writing DCD trajectories as NAMD does. The file is complete after every frame.
 * Steps in the 32-bit header stop at 2^31 - 1; the frames go on. */
#ifndef ANYMD_FORMAT_NAMD_DCD_H
#define ANYMD_FORMAT_NAMD_DCD_H

#include "format/output.h"
#include "model/cell.h"

typedef struct {
    size_t atoms;
    int64_t first_step, interval;
    double timestep; /* ps */
    bool with_cell;
} md_dcd_layout;

/* A zeroed writer is closed. */
typedef struct {
    md_output output;
    md_dcd_layout layout;
    int64_t frames;
    float *frame;
} md_dcd;

enum { MD_DCD_COUNTER_BYTES = 24 }; /* at the file's start, which change with every frame */

/* The writer must be closed even after a failure. */
md_status md_dcd_open(md_dcd *dcd, const char *path, const md_dcd_layout *layout, md_error *err);
/* In place of opening, for a writer whose output is open and ends with a whole frame. The header keeps its
 * first step and interval. */
md_status md_dcd_continue(md_dcd *dcd, const md_dcd_layout *layout, md_error *err);
md_status md_dcd_write(md_dcd *dcd, int64_t step, const md_vec *values, double scale, const md_cell *cell,
                       md_error *err);
md_status md_dcd_close(md_dcd *dcd, md_error *err);

#endif
