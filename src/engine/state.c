/* state.c: carries positions and velocities to the device and back. */
#include "engine/internal.h"

#include "model/barostat.h"
#include "model/units.h"
#include "model/velocities.h"
#include "pme/mesh.h"

#include <math.h>
#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15ULL;
    return hash ^ hash >> 29;
}

md_status md_engine_check_state(const md_system *system, const md_state *state, uint64_t *hash, md_error *err)
{
    if (state->atoms != system->atoms.count)
        return md_fail(err, MD_BAD_INPUT, "the state has %zu atoms and the system %zu", state->atoms,
                       system->atoms.count);
    if (!(md_cell_least_width(&state->cell) > 0))
        return md_fail(err, MD_BAD_INPUT, "the periodic cell has no volume");
    if (!isfinite(md_vec_dot(state->strain_rate, state->strain_rate)))
        return md_fail(err, MD_BAD_INPUT, "the cell's strain rate is not a number");
    *hash = 0;
    for (size_t a = 0; a < state->atoms; a++) {
        const md_vec both[2] = {state->position[a], state->velocity[a]};
        if (!(md_vec_dot(both[0], both[0]) + md_vec_dot(both[1], both[1]) < 1e12))
            return md_fail(err, MD_BAD_INPUT,
                           "the position or velocity of atom %zu is not a number below a million", a + 1);
        uint64_t words[6];
        memcpy(words, both, sizeof words);
        for (int w = 0; w < 6; w++)
            *hash = mix(*hash, words[w]);
    }
    return MD_OK;
}

void md_engine_describe_motion(md_simulation *sim)
{
    const md_protocol *protocol = &sim->protocol;
    const uint64_t key = mix(mix(0, protocol->seed), sim->state_hash);
    md_motion_view *motion = &sim->view.motion;
    *motion = (md_motion_view){.timestep = protocol->timestep,
                               .inverse_timestep = 1 / protocol->timestep,
                               .kick = protocol->timestep * MD_ACCELERATION,
                               .longest_move = protocol->speed_limit * protocol->timestep,
                               .limits_speed = protocol->speed_limit > 0,
                               .has_drudes = sim->system->drudes.count,
                               .drude_wall = protocol->drude.wall,
                               .rebound_speed =
                                   sqrt(protocol->boltzmann * protocol->drude.temperature * MD_ACCELERATION),
                               .longest_rebound = protocol->drude.longest_rebound,
                               .key = {(uint32_t)key, (uint32_t)(key >> 32)}};
    md_engine_scale_solute(sim);
    md_terms_set_parameters(sim);
    md_actions_plan(sim);
}

md_status md_engine_fit(md_simulation *sim, const md_state *state, md_error *err)
{
    const md_interactions *interactions = &sim->protocol.interactions;
    const md_list_request request = {interactions->cutoff, fmax(sim->coulomb_cutoff, sim->acting.reach),
                                     sim->protocol.timestep};
    md_engine_reset_forces(sim);
    sim->fitted_cell = state->cell;
    MD_TRY(
        md_pair_list_fit(&sim->list, &sim->view.list, &sim->view.atoms, &sim->memory, &request, state, err));
    md_terms_fit(sim);
    if (sim->has_mesh)
        md_mesh_fit(&sim->view.mesh, &sim->memory, &sim->view.list, &sim->view.atoms,
                    !sim->view.dispersion.layers);
    if (sim->view.dispersion.layers)
        md_mesh_fit(&sim->view.dispersion, &sim->memory, &sim->view.list, &sim->view.atoms, false);
    return MD_OK;
}

md_status md_engine_refit(md_simulation *sim, md_error *err)
{
    md_state state;
    MD_TRY(md_state_create(&state, sim->system->atoms.count, err));
    md_status status = md_simulation_get_state(sim, &state, false, err);
    if (status == MD_OK)
        status = md_engine_fit(sim, &state, err);
    md_state_free(&state);
    return status;
}

void md_engine_start_cycle(md_simulation *sim)
{
    sim->cycle_origin = sim->step;
    sim->drift.count = 0;
    sim->minimising = false;
    sim->staggered = sim->protocol.velocities_lag;
    md_invalidate(&sim->valid, MD_CHANGED_POSITIONS);
    md_invalidate(&sim->valid, MD_CHANGED_VELOCITIES);
}

static md_status load_state(md_simulation *sim, const md_state *state, md_error *err)
{
    md_engine_describe_motion(sim);
    md_atoms_set_cell(&sim->view.atoms, &state->cell);
    md_atoms_write_state(&sim->atoms, &sim->view.atoms, &sim->memory, state);
    return md_engine_fit(sim, state, err);
}

md_status md_engine_rebuild(md_simulation *sim, md_error *err)
{
    md_state state;
    MD_TRY(md_state_create(&state, sim->system->atoms.count, err));
    md_atoms_read(&sim->atoms, &sim->view.atoms, &sim->memory, state.velocity, sim->view.atoms.velocity);
    md_status status = md_simulation_get_state(sim, &state, false, err);
    if (status == MD_OK)
        status = md_engine_build(sim, &state, err);
    if (status == MD_OK)
        status = load_state(sim, &state, err);
    md_state_free(&state);
    return status;
}

/* Subtracts from each edge the whole multiples of earlier ones that make it shorter. True if there were any.
 */
static bool unskew(md_cell *cell)
{
    bool changed = false;
    for (int e = 1; e < 3; e++)
        for (int d = e - 1; d >= 0; d--) {
            const double multiple = cell->edge[e].at[d] / cell->edge[d].at[d];
            if (fabs(multiple) < 0.55) /* well above the half that many cells are built with */
                continue;
            cell->edge[e] = md_vec_step(cell->edge[e], -rint(multiple), cell->edge[d]);
            changed = true;
        }
    return changed;
}

md_status md_engine_follow_cell(md_simulation *sim, md_error *err)
{
    /* Restraints and variables name images by the edges. */
    const bool may_unskew =
        (md_barostat_shears(&sim->protocol.barostat) || md_cell_shears(sim->protocol.edge_velocity)) &&
        !sim->system->position_restraints.count && !sim->system->variables.count;
    md_cell cell = sim->cell;
    if (!(may_unskew && unskew(&cell)) && !md_engine_outgrew_plan(sim))
        return MD_OK;
    md_measurement before, after;
    MD_TRY(md_simulation_measure(sim, &before, err));
    sim->cell = cell;
    MD_TRY(md_engine_rebuild(sim, err));
    MD_TRY(md_simulation_measure(sim, &after, err));
    sim->bath_energy += before.potential - after.potential;
    return MD_OK;
}

/* Staggering with no kick only makes the velocities obey the constraints. */
static md_status constrain_velocities(md_simulation *sim, md_error *err)
{
    const double kick = sim->view.motion.kick;
    sim->view.motion.kick = 0;
    const md_status status =
        md_engine_launch(sim, md_bare_launch(sim, MD_PHASE(REFRESH) | MD_PHASE(STAGGER)), NULL, err);
    sim->view.motion.kick = kick;
    return status;
}

md_status md_engine_set_state(md_simulation *sim, const md_state *state, md_velocity_time time,
                              bool constrain, md_error *err)
{
    MD_TRY(md_engine_check_state(sim->system, state, &sim->state_hash, err));
    if ((sim->has_mesh || sim->view.dispersion.layers) && md_cell_periodic_edges(&state->cell) < 3)
        return md_fail(err, MD_BAD_INPUT, "the cell must stay periodic");
    if (sim->protocol.interactions.surface.tension != 0 && md_cell_periodic_edges(&state->cell))
        return md_fail(err, MD_BAD_INPUT, "the surface term cannot be used in a periodic cell");
    MD_TRY(md_actions_check(sim->system, &sim->protocol, &state->cell, err));
    sim->cell = state->cell;
    sim->strain_rate = state->strain_rate;
    sim->step = state->step;
    md_engine_start_cycle(sim);
    sim->staggered = time == MD_HALF_STEP_BEHIND;
    MD_TRY(md_engine_outgrew_plan(sim) ? md_engine_build(sim, state, err) : MD_OK);
    MD_TRY(load_state(sim, state, err));
    constrain &= sim->system->constraints.count > 0;
    const md_phases phases =
        (constrain ? MD_PHASE(CONSTRAIN) : 0) | (sim->view.bonded.sites ? MD_PHASE(PLACE_SITES) : 0);
    MD_TRY(md_engine_launch(sim, md_bare_launch(sim, phases), NULL, err));
    return constrain && sim->staggered ? constrain_velocities(sim, err) : MD_OK;
}

md_status md_simulation_set_state(md_simulation *sim, const md_state *state, md_error *err)
{
    return md_engine_set_state(sim, state, md_engine_velocity_time(sim), sim->protocol.constrain_start, err);
}

md_status md_engine_get_velocities(md_simulation *sim, md_velocity_time time, md_vec *velocity, md_error *err)
{
    const bool from_trial_step = time == MD_ON_STEP && sim->staggered;
    if (from_trial_step)
        MD_TRY(md_engine_step_kinetic(sim, err));
    else if (time == MD_HALF_STEP_BEHIND && !sim->staggered)
        MD_TRY(md_engine_ready(sim, err));
    const md_atom_view *view = &sim->view.atoms;
    md_atoms_read(&sim->atoms, view, &sim->memory, velocity, from_trial_step ? view->output : view->velocity);
    return md_memory_status(&sim->memory, err);
}

void md_engine_set_velocities(md_simulation *sim, md_velocity_time time, const md_vec *velocity)
{
    md_atoms_write(&sim->atoms, &sim->view.atoms, &sim->memory, sim->view.atoms.velocity, velocity);
    sim->staggered = time == MD_HALF_STEP_BEHIND;
    md_invalidate(&sim->valid, MD_CHANGED_VELOCITIES);
    if (sim->acting.phases & MD_PHASE(TERMS_SUMMED))
        md_invalidate(&sim->valid, MD_CHANGED_FORCES);
}

/* Adds the kinetic energy, times the sign, to what the bath has taken. */
static md_status pay_bath(md_simulation *sim, double sign, md_error *err)
{
    MD_TRY(md_engine_step_kinetic(sim, err));
    for (int b = 0; b < MD_MAX_BATHS; b++)
        sim->bath_energy += sign * sim->step_kinetic[b];
    return MD_OK;
}

static md_status edit_copy(md_simulation *sim, md_state *state, md_velocity_time time,
                           void (*edit)(const md_simulation *, md_state *, double), double amount,
                           md_error *err)
{
    MD_TRY(pay_bath(sim, 1, err));
    MD_TRY(md_simulation_get_state(sim, state, false, err));
    MD_TRY(md_engine_get_velocities(sim, time, state->velocity, err));
    edit(sim, state, amount);
    for (size_t a = 0; a < state->atoms; a++)
        if (sim->system->atoms.at[a].fixed)
            state->velocity[a] = md_vec_of(0, 0, 0);
    md_engine_set_velocities(sim, time, state->velocity);
    return pay_bath(sim, -1, err);
}

md_status md_engine_edit_velocities(md_simulation *sim, md_velocity_time time,
                                    void (*edit)(const md_simulation *, md_state *, double), double amount,
                                    md_error *err)
{
    md_state state;
    MD_TRY(md_state_create(&state, sim->system->atoms.count, err));
    const md_status status = edit_copy(sim, &state, time, edit, amount, err);
    md_state_free(&state);
    return status;
}

void md_simulation_get_cell(const md_simulation *sim, md_state *state)
{
    state->cell = sim->cell;
    state->strain_rate = sim->strain_rate;
    state->step = sim->step;
}

md_status md_simulation_get_state(md_simulation *sim, md_state *state, bool velocities, md_error *err)
{
    if (velocities)
        MD_TRY(md_engine_get_velocities(sim, md_engine_velocity_time(sim), state->velocity, err));
    md_simulation_get_cell(sim, state);
    md_atoms_read(&sim->atoms, &sim->view.atoms, &sim->memory, state->position, sim->view.atoms.position);
    return md_memory_status(&sim->memory, err);
}

md_status md_simulation_kick_velocities(md_simulation *sim, double steps, md_state *state, md_error *err)
{
    md_vec *force = calloc(state->atoms, sizeof *force);
    md_status status = force ? md_simulation_forces(sim, force, err) : md_out_of_memory(err);
    if (status == MD_OK)
        status = md_simulation_get_state(sim, state, true, err);
    if (status == MD_OK) {
        md_kick_velocities(sim->system, force, steps * sim->protocol.timestep, state);
        status = md_simulation_set_state(sim, state, err);
    }
    free(force);
    return status;
}
