/* measurement.h: energies and the parts of the pressure at one step, all in kcal/mol.
 * Volume times pressure is kinetic_tensor + virial. A virial is the sum of f (x) r, force index first. */
#ifndef ANYMD_MODEL_MEASUREMENT_H
#define ANYMD_MODEL_MEASUREMENT_H

#include "model/bath.h"
#include "model/cell.h"
#include "model/system.h"

enum { MD_TERM_SUMS = 8 };

typedef struct {
    int64_t step;
    md_cell cell;

    /* Between slow steps, energies and virials hold the last slow values. */
    double energy[MD_E_COUNT];
    double potential;
    double term_sum[MD_TERM_SUMS]; /* what force terms add up besides; see md_simulation_sum */

    double kinetic;                       /* of the mean of the two half-step velocities */
    double kinetic_before, kinetic_after; /* half a step either side */
    double drude_kinetic;                 /* the part of `kinetic` within polarisable atoms */
    /* By heat bath, also without a thermostat: `kinetic`, and the mean of those two. */
    double bath_kinetic[MD_MAX_BATHS], bath_half_step_kinetic[MD_MAX_BATHS];
    /* What rescaling, momentum removal, the barostat and exchanges have taken out so far. With it the total
     * is conserved, except under Langevin dynamics, whose heat is not counted. */
    double bath_energy;

    md_tensor force_virial;      /* of the potential alone */
    md_tensor constraint_virial; /* of the constraint forces */
    md_tensor fixed_virial;      /* of the forces that hold fixed atoms, about the cell's origin */
    md_tensor virial;            /* the sum of those three */
    md_tensor kinetic_tensor;    /* the sum of m v (x) v, averaged over the two half steps */

    /* The same for the centres of mass of hydrogen groups. */
    md_tensor group_virial, group_kinetic_tensor;

    /* Only in a minimisation, where nothing moves and the constraint virial is left out. Forces are in
     * kcal/mol/A, less the parts that constraints take up, unless md_minimiser asks for raw ones. */
    double largest_force, rms_force; /* on an atom; over the components */
    int32_t largest_force_atom;
} md_measurement;

#endif
