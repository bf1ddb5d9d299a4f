#include "engine/molecular.h"

#include "engine/internal.h"
#include "model/connectivity.h"
#include "model/units.h"

typedef struct {
    double mass;
    md_vec moment, momentum;
} molecule_sums;

/* Takes the position restraints out of the forces and the virial. `force` has room for three sets. */
static md_status remove_restraints(md_simulation *sim, md_vec *force, md_tensor *virial, md_error *err)
{
    const size_t atoms = sim->system->atoms.count;
    md_kernel_result held = {
        .force = force + atoms, .plain_force = force + 2 * atoms, .on_fixed_atoms = true};
    MD_TRY(md_simulation_evaluate_kernel(sim, MD_KERNEL_POSITION_RESTRAINTS, &held, err));
    md_tensor_add(virial, -1, &held.virial);
    for (size_t i = 0; i < atoms; i++)
        force[i] = md_vec_sub(force[i], held.force[i]);
    return MD_OK;
}

static md_status measure(md_simulation *sim, const int32_t *molecule, md_state *state, md_vec *force,
                         molecule_sums *sums, md_molecular_pressure *pressure, md_error *err)
{
    md_measurement measurement;
    MD_TRY(md_simulation_measure(sim, &measurement, err));
    MD_TRY(md_simulation_get_state(sim, state, true, err));
    MD_TRY(md_simulation_all_forces(sim, force, err));
    *pressure = (md_molecular_pressure){.virial = measurement.force_virial};
    if (sim->system->position_restraints.count)
        MD_TRY(remove_restraints(sim, force, &pressure->virial, err));
    for (size_t i = 0; i < state->atoms; i++) {
        molecule_sums *sum = &sums[molecule[i]];
        const double mass = sim->system->atoms.at[i].mass;
        sum->mass += mass;
        sum->moment = md_vec_step(sum->moment, mass, state->position[i]);
        sum->momentum = md_vec_step(sum->momentum, mass, state->velocity[i]);
    }
    for (size_t i = 0; i < state->atoms; i++) {
        const molecule_sums *own = &sums[molecule[i]], *numbered = &sums[i];
        if (own->mass > 0)
            md_tensor_add_outer(&pressure->virial, -1, force[i],
                                md_vec_step(state->position[i], -1 / own->mass, own->moment));
        if (numbered->mass > 0)
            md_tensor_add_outer(&pressure->kinetic_tensor, 1 / (numbered->mass * MD_ACCELERATION),
                                numbered->momentum, numbered->momentum);
    }
    return MD_OK;
}

md_status md_measure_molecules(md_simulation *sim, const int32_t *molecule, md_state *state,
                               md_molecular_pressure *pressure, md_error *err)
{
    md_vec *force = malloc((sim->system->position_restraints.count ? 3 : 1) * state->atoms * sizeof *force);
    molecule_sums *sums = calloc(state->atoms, sizeof *sums);
    const md_status status =
        force && sums ? measure(sim, molecule, state, force, sums, pressure, err) : md_out_of_memory(err);
    free(force);
    free(sums);
    return status;
}

md_status md_molecular_push(md_simulation *sim, md_tensor *push, md_error *err)
{
    md_state state;
    md_molecular_pressure pressure = {0};
    MD_TRY(md_state_create(&state, sim->system->atoms.count, err));
    int32_t *molecule = calloc(state.atoms, sizeof *molecule);
    if (molecule)
        md_find_molecules(sim->system, molecule);
    const md_status status =
        molecule ? md_measure_molecules(sim, molecule, &state, &pressure, err) : md_out_of_memory(err);
    *push = pressure.virial;
    md_tensor_add(push, 1, &pressure.kinetic_tensor);
    free(molecule);
    md_state_free(&state);
    return status;
}
