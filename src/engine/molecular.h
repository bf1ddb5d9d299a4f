/* molecular.h: the parts of the pressure for the centres of mass of whole molecules, as the host computes
 * them. It costs a few steps, so it is for steps that are printed. Units and signs: model/measurement.h. */
#ifndef ANYMD_ENGINE_MOLECULAR_H
#define ANYMD_ENGINE_MOLECULAR_H

#include "engine/simulation.h"

typedef struct {
    md_tensor virial;         /* without position restraints; constraints add nothing */
    md_tensor kinetic_tensor; /* of the state's velocities */
} md_molecular_pressure;

/* Atom i is in the molecule with the number molecule[i], which is less than the number of atoms. Molecules
 * must be whole. Fills `state`, which comes from md_state_create. */
md_status md_measure_molecules(md_simulation *simulation, const int32_t *molecule, md_state *state,
                               md_molecular_pressure *pressure, md_error *err);

/* Volume times that pressure, for the molecules that the bonds make. */
md_status md_molecular_push(md_simulation *simulation, md_tensor *push, md_error *err);

#endif
