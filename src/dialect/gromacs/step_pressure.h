/* step_pressure.h: the pressure of md-vv, as GROMACS defines it. */
#ifndef ANYMD_DIALECT_GROMACS_STEP_PRESSURE_H
#define ANYMD_DIALECT_GROMACS_STEP_PRESSURE_H

#include "model/measurement.h"
#include "model/state.h"
#include "model/system.h"

/* The engine's kinetic tensor and constraint virial are means over the half steps before and after. This puts
 * in their place the kinetic tensor on the step, and the virial of the half step after. It takes many passes
 * over the constraints, and leaves the state's velocities at right angles to them. */
md_status gromacs_take_step_pressure(const md_system *system, md_state *state, double timestep,
                                     md_measurement *measurement, md_error *err);

/* The part of that change which does not vanish in the mean. It needs no state. */
void gromacs_take_mean_step_pressure(md_measurement *measurement);

#endif
