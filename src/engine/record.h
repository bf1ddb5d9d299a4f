/* record.h: the head of a snapshot's detail. It stores each number under its name, so later releases can read
 * it whatever they add. */
#ifndef ANYMD_ENGINE_RECORD_H
#define ANYMD_ENGINE_RECORD_H

#include "engine/internal.h"

typedef struct {
    char version[16], device[sizeof((md_device){0}.name)];
    int64_t double_precision, exact_mesh, lanes;
    uint64_t system, protocol, list_shape; /* fingerprints; zero if they were taken in another way */

    double timestep;
    int64_t pair_interval, mesh_interval, cycle_origin;
    int64_t staggered, has_velocities; /* the second is false if the state's are the stored ones */
    uint64_t state_hash;

    /* Only the same program needs the rest. */
    md_cell planned_cell, fitted_cell, sorted_cell;
    int64_t planned_slow_steps, mesh_ordered, mesh_tightening;
    uint64_t distant;
    md_pair_list list;
    int64_t list_ready, list_ran_out;
    int32_t reach, largest_force, largest_force_atom;

    int64_t held, at_rest, minimising;
    md_measurement measurement;
    md_vec fixed_push;
    md_slow_level slow[2];
    md_descent descent;
} md_record;

/* `detail` starts empty. Between the two calls, md_pack may add other entries. */
md_status md_record_begin(md_packed *detail, const md_record *record, md_error *err);
md_status md_record_end(md_packed *detail, md_error *err);

/* Returns the size of the head, or zero if it cannot be read. `entries` are for md_unpack. */
size_t md_record_read(const char *detail, size_t size, md_record *record, const char **entries,
                      size_t *entry_bytes);

#endif
