/* start_pressure.h: the pressure at the start of an md-vv run, as GROMACS defines it. */
#ifndef ANYMD_DIALECT_GROMACS_START_PRESSURE_H
#define ANYMD_DIALECT_GROMACS_START_PRESSURE_H

#include "model/measurement.h"
#include "model/state.h"
#include "model/system.h"

/* The engine's kinetic tensor and constraint virial are means over the half steps before and after. This puts
 * in their place the kinetic tensor on the step, and the virial of the half step after. It takes many passes
 * over the constraints, and leaves the state's velocities at right angles to them. */
void gromacs_take_start_pressure(const md_system *system, md_state *state, double timestep,
                                 md_measurement *measurement);

#endif
