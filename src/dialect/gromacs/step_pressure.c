#include "dialect/gromacs/step_pressure.h"

#include "model/units.h"

#include <math.h>

#define TOLERANCE 1e-6 /* of a bond's rate of strain, 1/ps */
enum { MOST_PASSES = 1000 };

typedef struct {
    int32_t atom[2];
    md_vec bond;
    double per_length2, share[2]; /* of each end in a change of their relative velocity */
    double reduced_mass, stopped; /* the rate of strain that has been taken from it */
} rod;

static double inverse_mass(const md_atom *atom)
{
    return atom->fixed || atom->mass == 0 ? 0 : 1 / atom->mass;
}

static size_t list_rods(const md_system *system, const md_state *state, rod *rods)
{
    md_vec dual[3];
    size_t count = 0;
    md_cell_dual(&state->cell, dual);
    for (size_t c = 0; c < system->constraints.count; c++) {
        const int32_t a = system->constraints.at[c].atom[0], b = system->constraints.at[c].atom[1];
        const double weight_a = inverse_mass(&system->atoms.at[a]),
                     weight_b = inverse_mass(&system->atoms.at[b]);
        if (weight_a + weight_b == 0)
            continue;
        const double mass = 1 / (weight_a + weight_b);
        const md_vec bond =
            md_cell_reduce(&state->cell, dual, md_vec_sub(state->position[a], state->position[b]));
        rods[count++] =
            (rod){{a, b}, bond, 1 / md_vec_dot(bond, bond), {mass * weight_a, mass * weight_b}, mass, 0};
    }
    return count;
}

/* Stops each bond from stretching, in turn. Returns the largest rate. */
static double stop_stretching(rod *rods, size_t count, md_vec *velocity)
{
    double largest = 0;
    for (rod *r = rods; r < rods + count; r++) {
        md_vec *a = &velocity[r->atom[0]], *b = &velocity[r->atom[1]];
        const double rate = md_vec_dot(r->bond, md_vec_sub(*a, *b)) * r->per_length2;
        *a = md_vec_step(*a, -rate * r->share[0], r->bond);
        *b = md_vec_step(*b, rate * r->share[1], r->bond);
        r->stopped += rate;
        largest = fabs(rate) > largest ? fabs(rate) : largest;
    }
    return largest;
}

md_status gromacs_take_step_pressure(const md_system *system, md_state *state, double timestep,
                                     md_measurement *measurement, md_error *err)
{
    rod *rods = calloc(system->constraints.count + 1, sizeof *rods);
    if (!rods)
        return md_out_of_memory(err);
    const size_t count = list_rods(system, state, rods);
    for (int pass = 0; pass < MOST_PASSES; pass++)
        if (stop_stretching(rods, count, state->velocity) < TOLERANCE)
            break;
    /* What these impulses take from the mean velocity, the half step after has to give back. */
    for (const rod *r = rods; r < rods + count; r++)
        md_tensor_add_outer(&measurement->constraint_virial,
                            2 * r->reduced_mass * r->stopped / (timestep * MD_ACCELERATION), r->bond,
                            r->bond);
    free(rods);
    measurement->kinetic_tensor = (md_tensor){0};
    for (size_t a = 0; a < state->atoms; a++)
        md_tensor_add_outer(&measurement->kinetic_tensor, system->atoms.at[a].mass / MD_ACCELERATION,
                            state->velocity[a], state->velocity[a]);
    return MD_OK;
}

void gromacs_take_mean_step_pressure(md_measurement *measurement)
{
    const double change = (2 * measurement->kinetic - md_tensor_trace(&measurement->kinetic_tensor)) / 3;
    for (int d = 0; d < 3; d++)
        measurement->kinetic_tensor.at[d][d] += change;
}
