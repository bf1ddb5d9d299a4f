#include "dialect/gromacs/start_pressure.h"

#include "model/units.h"

#include <math.h>

#define TOLERANCE 1e-8 /* of a bond's rate of strain, 1/ps */
enum { MOST_PASSES = 1000 };

static double inverse_mass(const md_atom *atom)
{
    return atom->fixed || atom->mass == 0 ? 0 : 1 / atom->mass;
}

/* Stops each bond from stretching, in turn, and adds up the impulses' virial. Returns the largest rate. */
static double stop_stretching(const md_system *system, md_state *state, md_tensor *virial)
{
    md_vec dual[3], *velocity = state->velocity;
    double largest = 0;
    md_cell_dual(&state->cell, dual);
    for (size_t c = 0; c < system->constraints.count; c++) {
        const int a = system->constraints.at[c].atom[0], b = system->constraints.at[c].atom[1];
        const double weight_a = inverse_mass(&system->atoms.at[a]),
                     weight_b = inverse_mass(&system->atoms.at[b]);
        if (weight_a + weight_b == 0)
            continue;
        const md_vec bond =
            md_cell_reduce(&state->cell, dual, md_vec_sub(state->position[a], state->position[b]));
        const double rate = md_vec_dot(bond, md_vec_sub(velocity[a], velocity[b])) / md_vec_dot(bond, bond),
                     impulse = -rate / (weight_a + weight_b);
        velocity[a] = md_vec_step(velocity[a], impulse * weight_a, bond);
        velocity[b] = md_vec_step(velocity[b], -impulse * weight_b, bond);
        md_tensor_add_outer(virial, impulse / MD_ACCELERATION, bond, bond);
        largest = fmax(largest, fabs(rate));
    }
    return largest;
}

void gromacs_take_start_pressure(const md_system *system, md_state *state, double timestep,
                                 md_measurement *measurement)
{
    md_tensor impulses = {0};
    for (int pass = 0; pass < MOST_PASSES; pass++)
        if (stop_stretching(system, state, &impulses) < TOLERANCE)
            break;
    /* What these impulses take from the mean velocity, the half step after has to give back. */
    md_tensor_add(&measurement->constraint_virial, -2 / timestep, &impulses);
    measurement->kinetic_tensor = (md_tensor){0};
    for (size_t a = 0; a < state->atoms; a++)
        md_tensor_add_outer(&measurement->kinetic_tensor, system->atoms.at[a].mass / MD_ACCELERATION,
                            state->velocity[a], state->velocity[a]);
}
