/* measure.c: a public simulation's energies, virial and forces. */
#include "api/simulation.h"
#include "model/units.h"

#include <string.h>

/* Parts with one name add up. */
static const char *const energy_names[] = {[MD_E_BOND] = "bond",
                                           [MD_E_ANGLE] = "angle",
                                           [MD_E_UREY_BRADLEY] = "urey_bradley",
                                           [MD_E_TORSION] = "torsion",
                                           [MD_E_TORSION_SERIES] = "torsion_series",
                                           [MD_E_IMPROPER] = "improper",
                                           [MD_E_IMPROPER_PERIODIC] = "improper_periodic",
                                           [MD_E_CMAP] = "cmap",
                                           [MD_E_LJ_14] = "lj_14",
                                           [MD_E_COULOMB_14] = "coulomb_14",
                                           [MD_E_LJ] = "lj",
                                           [MD_E_LJ_TAIL] = "lj_tail",
                                           [MD_E_COULOMB] = "coulomb",
                                           [MD_E_MESH] = "mesh",
                                           [MD_E_SOLVATION] = "solvation",
                                           [MD_E_POSITION_RESTRAINT] = "position_restraint",
                                           [MD_E_RESTRAINT] = "restraint",
                                           [MD_E_EXTERNAL] = "external",
                                           [MD_E_BOND_QUARTIC] = "bond",
                                           [MD_E_ANGLE_COSINE] = "angle",
                                           [MD_E_TORSION_FOURIER] = "torsion_series",
                                           [MD_E_BOUNDARY] = "boundary",
                                           [MD_E_BOND_MORSE] = "bond",
                                           [MD_E_BOND_CUBIC] = "bond",
                                           [MD_E_BOND_FENE] = "bond",
                                           [MD_E_BOND_TABLE] = "bond",
                                           [MD_E_SPRING] = "bond",
                                           [MD_E_SPRING_TABLE] = "bond",
                                           [MD_E_SPRING_FLAT] = "bond",
                                           [MD_E_ANGLE_RESTRICTED] = "angle",
                                           [MD_E_ANGLE_LINEAR] = "angle",
                                           [MD_E_ANGLE_QUARTIC] = "angle",
                                           [MD_E_ANGLE_TABLE] = "angle",
                                           [MD_E_BOND_BOND] = "angle",
                                           [MD_E_BOND_ANGLE] = "angle",
                                           [MD_E_TORSION_RESTRICTED] = "torsion",
                                           [MD_E_TORSION_BENDING] = "torsion",
                                           [MD_E_TORSION_TABLE] = "torsion",
                                           [MD_E_POSITION_FLAT] = "position_restraint",
                                           [MD_E_DISTANCE_RESTRAINT] = "restraint",
                                           [MD_E_ANGLE_RESTRAINT] = "restraint",
                                           [MD_E_TILT_RESTRAINT] = "restraint",
                                           [MD_E_SURFACE] = "surface",
                                           [MD_E_PLUGIN] = "plumed",
                                           [MD_E_BOOST] = "boost",
                                           [MD_E_LJ_MESH] = "lj_mesh",
                                           [MD_E_PULL] = "external"};
_Static_assert(sizeof energy_names / sizeof *energy_names == MD_E_COUNT, "a name for each part");

static bool repeats_a_name(int part)
{
    for (int earlier = 0; earlier < part; earlier++)
        if (strcmp(energy_names[earlier], energy_names[part]) == 0)
            return true;
    return false;
}

const char *anymd_energy_name(int index)
{
    for (int part = 0; index >= 0 && part < MD_E_COUNT; part++)
        if (!repeats_a_name(part) && index-- == 0)
            return energy_names[part];
    return NULL;
}

static md_status measure(anymd_simulation *simulation, anymd_measurement *measurement, md_error *err)
{
    MD_TRY(api_check_simulation(simulation, err));
    API_NEED(measurement, err);
    const md_protocol *protocol = &simulation->job.protocol;
    md_measurement m;
    MD_TRY(md_simulation_measure(simulation->job.simulation, &m, err));
    const double volume = md_cell_volume(&m.cell), freedom = protocol->degrees_of_freedom;
    *measurement = (anymd_measurement){.potential = m.potential, .kinetic = m.kinetic};
    measurement->temperature = freedom > 0 ? 2 * m.kinetic / (freedom * protocol->boltzmann) : 0;
    memcpy(measurement->virial, &m.force_virial, sizeof measurement->virial);
    for (int i = 0; i < 3 && volume > 0; i++)
        for (int j = 0; j < 3; j++)
            measurement->pressure[i][j] = (m.kinetic_tensor.at[i][j] + m.virial.at[i][j]) * MD_BAR / volume;
    return MD_OK;
}

anymd_status anymd_measure(anymd_simulation *simulation, anymd_measurement *measurement)
{
    return api_result(measure(simulation, measurement, api_error()));
}

static md_status get_energy(anymd_simulation *simulation, const char *name, double *energy, md_error *err)
{
    MD_TRY(api_check_simulation(simulation, err));
    API_NEED(name, err);
    API_NEED(energy, err);
    for (int part = 0; part < MD_E_COUNT; part++)
        if (strcmp(name, energy_names[part]) == 0) {
            md_measurement m;
            MD_TRY(md_simulation_measure(simulation->job.simulation, &m, err));
            *energy = md_sum_named_energy(energy_names, &m, name);
            return MD_OK;
        }
    return md_fail(err, MD_BAD_INPUT, "no energy is called \"%.80s\"; anymd_energy_name lists them", name);
}

anymd_status anymd_get_energy(anymd_simulation *simulation, const char *name, double *energy)
{
    return api_result(get_energy(simulation, name, energy, api_error()));
}

static md_status get_forces(anymd_simulation *simulation, double *force, md_error *err)
{
    MD_TRY(api_check_simulation(simulation, err));
    API_NEED(force, err);
    return md_simulation_forces(simulation->job.simulation, (md_vec *)force, err);
}

anymd_status anymd_get_forces(anymd_simulation *simulation, double *force)
{
    return api_result(get_forces(simulation, force, api_error()));
}
