/* view.h: the equations of motion as kernels see them. Velocities on the device are half a step behind. */
#ifndef ANYMD_INTEGRATE_VIEW_H
#define ANYMD_INTEGRATE_VIEW_H

#include "offload/types.h"

typedef struct {
    double timestep, inverse_timestep;
    double kick; /* a step's change of velocity for unit force and mass */

    bool langevin;
    /* For heavy atoms and for hydrogens: the share of velocity lost in a step, and the noise for unit mass.
     */
    double damping[2], noise[2];
    uint32_t key[2];
} md_motion_view;

#endif
