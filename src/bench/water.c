#include "bench/water.h"

#include "model/long_range.h"
#include "model/replicate.h"
#include "model/units.h"
#include "model/velocities.h"

#include <math.h>
#include <string.h>

/* TIP3P: Jorgensen et al., J. Chem. Phys. 79, 926 (1983). */
#define OH_LENGTH 0.9572
#define HH_LENGTH 1.5139
#define HYDROGEN_CHARGE 0.417
#define SIGMA 3.15061
#define EPSILON 0.1521
#define LIQUID_POTENTIAL (-9.5) /* kcal/mol for each molecule */

#define EDGE 31.2 /* 0.985 g/cm^3, the model's density at 1 bar */
#define CUTOFF 9.0
#define TEMPERATURE 300.0

enum { PER_EDGE = 10, MOLECULES = MD_WATER_ATOMS / 3, MESH_POINTS = 28, SEED = 1 };
enum { LOOSENING_STEPS = 30, MELTING_STEPS = 1000 };

static md_status add_molecule(md_system *system, md_error *err)
{
    const int32_t o = (int32_t)system->atoms.count;
    const md_atom hydrogen = {.mass = 1.008, .charge = HYDROGEN_CHARGE, .lj_type = 1, .hydrogen = true};
    MD_TRY(md_list_push(&system->atoms, err, (md_atom){.mass = 15.9994, .charge = -2 * HYDROGEN_CHARGE}));
    for (int32_t h = o + 1; h <= o + 2; h++) {
        MD_TRY(md_list_push(&system->atoms, err, hydrogen));
        MD_TRY(md_list_push(&system->links, err, (md_atom_pair){{o, h}}));
        MD_TRY(md_list_push(&system->exclusions, err, (md_atom_pair){{o, h}}));
        MD_TRY(md_list_push(&system->constraints, err, (md_constraint){{o, h}, OH_LENGTH}));
    }
    MD_TRY(md_list_push(&system->exclusions, err, (md_atom_pair){{o + 1, o + 2}}));
    return md_list_push(&system->constraints, err, (md_constraint){{o + 1, o + 2}, HH_LENGTH});
}

static md_status create_cube(md_water *water, md_error *err)
{
    const md_lj oxygens = {.c12 = 4 * EPSILON * pow(SIGMA, 12), .c6 = 4 * EPSILON * pow(SIGMA, 6)};
    *water = (md_water){.system.lj_type_count = 2};
    for (int pair = 0; pair < 4; pair++)
        MD_TRY(md_list_push(&water->system.lj, err, pair ? (md_lj){0} : oxygens));
    for (int m = 0; m < MOLECULES; m++)
        MD_TRY(add_molecule(&water->system, err));
    MD_TRY(md_state_create(&water->state, MD_WATER_ATOMS, err));
    for (int d = 0; d < 3; d++)
        water->state.cell.edge[d].at[d] = EDGE;
    return MD_OK;
}

static void set_protocol(md_water *water, int copies)
{
    const int points = copies * MESH_POINTS;
    water->protocol = (md_protocol){
        .interactions = {.cutoff = CUTOFF,
                         .lj_form = MD_LJ_SHIFT,
                         .coulomb_cutoff = CUTOFF,
                         .coulomb_constant = MD_COULOMB,
                         .coulomb_form = MD_COULOMB_EWALD,
                         .ewald = {md_ewald_beta(CUTOFF, 1e-5), {points, points, points}, 4, .shift = true}},
        .timestep = MD_WATER_TIMESTEP,
        .pair_interval = 1,
        .mesh_interval = 1,
        .velocities_lag = true,
        .constrain_start = true,
        .boltzmann = MD_BOLTZMANN,
        .degrees_of_freedom = (double)md_degrees_of_freedom(&water->system),
        .thermostat = {MD_THERMOSTAT_STOCHASTIC_RESCALE, TEMPERATURE, .time = 1, .interval = 100},
        .seed = SEED};
}

static void draw_velocities(md_water *water, uint64_t draw)
{
    md_draw_velocities(&water->system, MD_BOLTZMANN * TEMPERATURE, SEED, draw, &water->state);
}

static md_vec of_length(double length, md_vec direction)
{
    return md_vec_scale(length / md_vec_length(direction), direction);
}

/* Drawn velocities point every way, so they also serve to turn the molecules. */
static void place_on_lattice(md_water *water)
{
    draw_velocities(water, 0);
    for (int m = 0; m < MOLECULES; m++) {
        const int node[3] = {m % PER_EDGE, m / PER_EDGE % PER_EDGE, m / PER_EDGE / PER_EDGE};
        const md_vec *random = water->state.velocity + 3 * m;
        const md_vec along = of_length(sqrt(OH_LENGTH * OH_LENGTH - HH_LENGTH * HH_LENGTH / 4), random[1]),
                     across = of_length(HH_LENGTH / 2, md_vec_cross(random[1], random[2]));
        md_vec *position = water->state.position + 3 * m;
        position[0] = md_vec_scale(EDGE / PER_EDGE, md_vec_of(node[0], node[1], node[2]));
        position[1] = md_vec_add(position[0], md_vec_add(along, across));
        position[2] = md_vec_add(position[0], md_vec_sub(along, across));
    }
}

static md_status melt(md_water *water, md_simulation *simulation, md_error *err)
{
    MD_TRY(md_simulation_minimise(simulation, &(md_minimiser){.steps = LOOSENING_STEPS}, NULL, 0, NULL, err));
    MD_TRY(md_simulation_run(simulation, MELTING_STEPS, NULL, 0, err));
    MD_TRY(md_water_inspect(water, simulation, &(md_water_condition){0}, err));
    return md_simulation_get_state(simulation, &water->state, true, err);
}

md_status md_water_settle(md_water *water, int threads, md_error *err)
{
    MD_TRY(create_cube(water, err));
    place_on_lattice(water);
    set_protocol(water, 1);
    md_protocol melting = water->protocol;
    melting.thermostat.time = 0.02;
    melting.thermostat.interval = 5;
    md_simulation *simulation;
    MD_TRY(md_simulation_create(&simulation, &water->system, &melting, &water->state,
                                &(md_options){.device = {MD_DEVICE_HOST, .threads = threads}}, err));
    const md_status status = melt(water, simulation, err);
    md_simulation_destroy(simulation);
    return status;
}

md_status md_water_tile(md_water *water, const md_water *cube, int copies, md_error *err)
{
    MD_TRY(create_cube(water, err));
    memcpy(water->state.position, cube->state.position, MD_WATER_ATOMS * sizeof(md_vec));
    MD_TRY(md_replicate(&water->system, &water->state, (int[]){copies, copies, copies}, err));
    draw_velocities(water, 1);
    set_protocol(water, copies);
    return MD_OK;
}

void md_water_free(md_water *water)
{
    md_system_free(&water->system);
    md_state_free(&water->state);
}

/* The limits are six standard deviations or more for one cube. */
md_status md_water_inspect(const md_water *water, md_simulation *simulation, md_water_condition *condition,
                           md_error *err)
{
    md_measurement m;
    MD_TRY(md_simulation_measure(simulation, &m, err));
    condition->temperature =
        (m.kinetic_before + m.kinetic_after) / (MD_BOLTZMANN * water->protocol.degrees_of_freedom);
    condition->potential = 3 * m.potential / (double)water->state.atoms;
    if (fabs(condition->temperature - TEMPERATURE) < 35 &&
        fabs(condition->potential - LIQUID_POTENTIAL) < 0.35)
        return MD_OK;
    return md_fail(err, MD_FAILED,
                   "the water is at %.0f K and %.2f kcal/mol a molecule, but should be near %.0f and %.2f",
                   condition->temperature, condition->potential, TEMPERATURE, LIQUID_POTENTIAL);
}

/* In a liquid, a sphere about one molecule holds as many others as its volume would, less one. */
static double molecule_pairs(double molecules, double cutoff)
{
    return molecules / 2 * (MOLECULES * 4 * MD_PI / 3 * pow(cutoff / EDGE, 3) - 1);
}

md_work md_water_work(const md_water *water, const md_statistics *statistics)
{
    enum { DISTANCE_AND_FORCE = 18, COULOMB = 15, LENNARD_JONES = 7, STENCIL_POINT = 6 };
    enum { ATOM_BYTES = 2 * (24 + 24 + 12), POINT_BYTES = 2 * (4 + 4) };
    const double atoms = (double)water->state.atoms,
                 near = molecule_pairs(atoms / 3, fmin(statistics->coulomb_cutoff, CUTOFF)),
                 points =
                     (double)statistics->mesh_grid[0] * statistics->mesh_grid[1] * statistics->mesh_grid[2];
    md_work work = {.coulomb_pairs = 9 * near, .lj_pairs = molecule_pairs(atoms / 3, CUTOFF)};
    work.flops = DISTANCE_AND_FORCE * (work.coulomb_pairs + work.lj_pairs - near) +
                 COULOMB * work.coulomb_pairs + LENNARD_JONES * work.lj_pairs +
                 STENCIL_POINT * atoms * pow(statistics->mesh_order, 3) + 5 * points * log2(points);
    work.bytes = ATOM_BYTES * atoms + POINT_BYTES * points;
    return work;
}
