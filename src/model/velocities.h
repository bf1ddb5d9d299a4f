/* velocities.h: starting velocities, and the degrees of freedom that they have. Units: model/units.h. */
#ifndef ANYMD_MODEL_VELOCITIES_H
#define ANYMD_MODEL_VELOCITIES_H

#include "model/protocol.h"
#include "model/state.h"
#include "model/system.h"

/* Maxwell velocities at the thermal energy kT. They depend on the seed, the draw's number and the atom's. */
void md_draw_velocities(const md_system *system, double thermal_energy, uint64_t seed, uint64_t draw,
                        md_state *state);

/* A number for the first draw. Pieces of a run often share a seed and all begin at step 0, but never share
 * their positions. */
uint64_t md_first_draw(const md_state *state);

void md_scale_velocities(md_state *state, double factor);

/* Subtracts the velocity of the centre of mass of all atoms, fixed ones included. */
void md_remove_net_motion(const md_system *system, md_state *state);

/* The same for the free atoms of each momentum set that is not free to drift. */
void md_stop_momentum_sets(const md_system *system, bool keeps_z, md_state *state);

/* Subtracts the rigid rotation about the centre of mass that has the same angular momentum. */
void md_remove_net_rotation(const md_system *system, md_state *state);

/* Adds what the forces do in `time`, which may be negative. */
void md_kick_velocities(const md_system *system, const md_vec *force, double time, md_state *state);

/* Three for each atom that has mass and is free, less the constraints on such atoms. */
int64_t md_degrees_of_freedom(const md_system *system);

size_t md_count_fixed_atoms(const md_system *system);

/* Whether anything in the potential, or a fixed atom, may change the total momentum. */
bool md_has_outer_forces(const md_system *system, const md_protocol *protocol);

#endif
