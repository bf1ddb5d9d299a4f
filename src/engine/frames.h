/* frames.h: evaluating positions that come from elsewhere, such as the frames of a trajectory. */
#ifndef ANYMD_ENGINE_FRAMES_H
#define ANYMD_ENGINE_FRAMES_H

#include "engine/simulation.h"
#include "offload/memory.h"

/* The order of the atoms on the device. It is a copy, so other threads can prepare frames while the
 * simulation works. It holds until md_simulation_reload. */
typedef struct {
    size_t atoms;
    struct md_atom_source *source;
    const md_memory *memory;
} md_atom_order;

md_status md_atom_order_create(md_atom_order *order, const md_simulation *simulation, md_error *err);
void md_atom_order_free(md_atom_order *order);
/* Room for a frame in that order, which the device fetches without a further copy if it can. */
typedef struct {
    md_vec *at; /* NULL if there is no memory */
    bool pinned;
} md_frame_buffer;

md_frame_buffer md_frame_buffer_new(const md_atom_order *order);
void md_frame_buffer_free(const md_atom_order *order, md_frame_buffer buffer);

/* Puts positions into that order, with each hydrogen at the image nearest its heavy atom. */
void md_atom_order_arrange(const md_atom_order *order, const md_cell *cell, const md_vec *position,
                           md_vec *arranged);

typedef struct {
    const md_vec *arranged; /* finite, from md_atom_order_arrange */
    md_cell cell;           /* with the simulation's periodic edges */
    int64_t step;
    bool keeps_sites; /* virtual sites stay where they are given, and are not built from their parents */
} md_placement;

/* Imposes no constraint, and keeps the velocities. It costs one copy to the device, unless the cell is not
 * periodic or has outgrown what was planned for it. */
md_status md_simulation_set_positions(md_simulation *simulation, const md_placement *placement,
                                      md_error *err);

/* Measures the forces alone, with no trial step that strained constraints could fail. Until anything changes,
 * md_simulation_measure gives the same. */
md_status md_simulation_measure_at_rest(md_simulation *simulation, md_measurement *measurement,
                                        md_error *err);

#endif
