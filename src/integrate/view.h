/* view.h: the equations of motion as kernels see them. Velocities on the device are half a step behind. */
#ifndef ANYMD_INTEGRATE_VIEW_H
#define ANYMD_INTEGRATE_VIEW_H

#include "atoms/control.h"

typedef struct {
    double scale;
    md_vec drift;
} md_rescaling;

typedef struct {
    double timestep, inverse_timestep;
    double kick; /* a step's change of velocity for unit force and mass */

    bool langevin;
    /* For each coupling class's heavy atoms and then its hydrogens: the share of velocity lost in a step, and
     * the noise for unit mass. */
    double damping[2 * MD_MAX_CLASSES], noise[2 * MD_MAX_CLASSES];
    uint32_t key[2];

    GLOBAL md_rescaling *rescaling; /* by class */
} md_motion_view;

#endif
