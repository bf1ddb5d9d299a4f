/* amber_netcdf.h: Amber's NetCDF restarts and trajectories. */
#ifndef ANYMD_FORMAT_AMBER_NETCDF_H
#define ANYMD_FORMAT_AMBER_NETCDF_H

#include "format/amber/rst7.h"
#include "format/output.h"

/* By the file's first bytes. */
bool md_is_netcdf(const char *path);

/* These behave as md_rst7_read and md_rst7_write do. */
md_status md_ncrst_read(const char *path, size_t atoms, md_state *state, md_rst7 *rst7, md_error *err);
md_status md_ncrst_write(const char *path, const md_state *state, const md_rst7 *rst7, md_error *err);

typedef enum { MD_FRAME_POSITIONS, MD_FRAME_VELOCITIES, MD_FRAME_FORCES, MD_FRAME_PARTS } md_frame_part;

/* In the model's units. The first frame of a file says which parts all of them have. */
typedef struct {
    size_t atoms;
    double time;
    const md_vec *part[MD_FRAME_PARTS]; /* NULL where absent */
    md_cell cell;                       /* not periodic for none */
    double temperature; /* of a replica's thermostat, by which cpptraj sorts frames; zero for none */
} md_amber_frame;

/* Set `path`, which names a regular file or nothing yet, and `title`; zero the rest. */
typedef struct {
    const char *path, *title;
    bool open;
    int id;
    size_t frames;
    md_output file; /* locks, syncs and measures what the library writes */
} md_netcdf_trajectory;

enum { MD_NETCDF_COUNTER_BYTES = 8 }; /* at the file's start, which change with every frame */

/* Goes on with a trajectory whose `file` is open, and has been cut back to `frames`. */
md_status md_netcdf_trajectory_continue(md_netcdf_trajectory *trajectory, md_error *err);

/* The first frame empties the file, which is complete after each. Close it even after a failure. */
md_status md_netcdf_trajectory_write(md_netcdf_trajectory *trajectory, const md_amber_frame *frame,
                                     md_error *err);
md_status md_netcdf_trajectory_close(md_netcdf_trajectory *trajectory, md_error *err);

/* The functions above do this themselves; a job that will write NetCDF later calls it first. */
md_status md_netcdf_load(md_error *err);

#endif
