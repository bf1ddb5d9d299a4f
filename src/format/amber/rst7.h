/* rst7.h: Amber's text coordinates, restarts and trajectories (inpcrd, rst7, mdcrd). */
#ifndef ANYMD_FORMAT_AMBER_RST7_H
#define ANYMD_FORMAT_AMBER_RST7_H

#include "format/output.h"
#include "model/state.h"

#define MD_AMBER_VELOCITY 20.455 /* A/ps from stored velocities */

typedef struct {
    char title[81];
    double time; /* ps */
    bool has_velocities;
    bool box_lacks_angles; /* the oldest files give only lengths, which are read as a rectangular cell */
} md_rst7;

/* Creates the state, whose cell is not periodic if the file has no box. The file must hold `atoms` atoms.
 * On failure nothing needs freeing. */
md_status md_rst7_read(const char *path, size_t atoms, md_state *state, md_rst7 *rst7, md_error *err);

/* Replaces the file safely. A number too large for its columns loses decimals. A periodic cell must be
 * oriented as md_cell_from_lengths makes it. */
md_status md_rst7_write(const char *path, const md_state *state, const md_rst7 *rst7, md_error *err);

/* Appends a frame, in multiples of `unit`, to a trajectory that has its title line. A periodic cell adds its
 * lengths. */
md_status md_mdcrd_write(md_output *output, const md_vec *values, size_t atoms, double unit,
                         const md_cell *cell, md_error *err);

#endif
