/* simulation.c: a simulation's life, and its state and protocol. */
#include "engine/internal.h"

#include "model/units.h"
#include "pme/mesh.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void md_engine_note(const md_simulation *sim, const char *format, ...)
{
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (sim->options.note)
        sim->options.note(sim->options.note_context, line);
}

static md_status check_protocol(const md_system *system, const md_protocol *protocol, md_error *err)
{
    if (!(protocol->timestep > 0))
        return md_fail(err, MD_BAD_INPUT, "the time step must be positive");
    if (protocol->pair_interval < 1 || protocol->mesh_interval < 1 ||
        protocol->mesh_interval % protocol->pair_interval)
        return md_fail(err, MD_BAD_INPUT,
                       "the mesh interval must be a multiple of the pair interval, which is 1 or more");
    return md_engine_check_thermostat(system, protocol, err);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15ULL;
    return hash ^ hash >> 29;
}

void md_engine_describe_motion(md_simulation *sim)
{
    const md_protocol *protocol = &sim->protocol;
    const uint64_t key = mix(mix(0, protocol->seed), sim->state_hash);
    md_motion_view *motion = &sim->view.motion;
    *motion = (md_motion_view){.timestep = protocol->timestep,
                               .inverse_timestep = 1 / protocol->timestep,
                               .kick = protocol->timestep * MD_ACCELERATION,
                               .langevin = protocol->thermostat.kind == MD_THERMOSTAT_LANGEVIN,
                               .key = {(uint32_t)key, (uint32_t)(key >> 32)},

                               .rescaling = motion->rescaling};
    md_engine_set_friction(sim);
    md_engine_plan_barostat(sim);
    sim->view.bonded.restraint_scale = protocol->restraint_scale;
    md_bias_set_field(&sim->view.bias, &protocol->field);
    sim->stamp = 0;
}

md_status md_engine_fit(md_simulation *sim, const md_state *state, md_error *err)
{
    const md_interactions *interactions = &sim->protocol.interactions;
    const md_list_request request = {interactions->cutoff,
                                     fmax(sim->coulomb_cutoff, sim->view.solvent.reach.in_double),
                                     sim->protocol.timestep};
    md_engine_reset_forces(sim);
    sim->stamp = 0;
    sim->fitted_cell = state->cell;
    MD_TRY(
        md_pair_list_fit(&sim->list, &sim->view.list, &sim->view.atoms, &sim->memory, &request, state, err));
    md_solvent_fit(&sim->view.solvent, &sim->memory, sim->view.atoms.slot_capacity);
    if (sim->has_mesh) {
        md_mesh_set_cell(&sim->view.mesh, &state->cell, interactions->coulomb_constant);
        md_mesh_fit(&sim->view.mesh, &sim->memory, &sim->view.list, state->atoms);
    }
    return MD_OK;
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

void md_engine_start_cycle(md_simulation *sim)
{
    sim->cycle_origin = sim->step;
    sim->drift.count = 0;
    sim->minimising = sim->known_apart = false;
    sim->staggered = sim->protocol.velocities_lag;
    sim->forces_ready = sim->measured = sim->output_has_velocities = sim->kinetic_known = false;
    sim->slow[0].valid = sim->slow[1].valid = false;
}

static md_status load_state(md_simulation *sim, const md_state *state, md_error *err)
{
    md_engine_describe_motion(sim);
    md_atoms_set_cell(&sim->view.atoms, &state->cell);
    md_atoms_write_state(&sim->atoms, &sim->view.atoms, &sim->memory, state);
    return md_engine_fit(sim, state, err);
}

static void release_device_data(md_simulation *sim)
{
    md_mesh_destroy(&sim->view.mesh, &sim->memory);
    md_memory_release_all(&sim->memory);
    md_atoms_free(&sim->atoms);
    sim->atoms = (md_atoms){0};
    sim->view = (md_view){0};
}

static md_status build_afresh(md_simulation *sim, const md_state *state, md_error *err)
{
    release_device_data(sim);
    sim->control.wide_used = 0;
    memset(sim->control.sums, 0, sizeof sim->control.sums);
    sim->measured = sim->output_has_velocities = sim->slow[0].valid = sim->slow[1].valid = false;
    return md_engine_build(sim, state, err);
}

static md_status rebuild(md_simulation *sim, const md_state *state, md_error *err)
{
    MD_TRY(build_afresh(sim, state, err));
    return load_state(sim, state, err);
}

md_status md_engine_repeat_plan(md_simulation *sim, md_error *err)
{
    return build_afresh(sim, &(md_state){.cell = sim->planned_cell}, err);
}

md_status md_engine_rebuild(md_simulation *sim, md_error *err)
{
    md_state state;
    MD_TRY(md_state_create(&state, sim->system->atoms.count, err));
    md_atoms_read(&sim->atoms, &sim->view.atoms, &sim->memory, state.velocity, sim->view.atoms.velocity);
    md_status status = md_simulation_get_state(sim, &state, false, err);
    if (status == MD_OK)
        status = rebuild(sim, &state, err);
    md_state_free(&state);
    return status;
}

/* Without forces, staggering only makes the half step before obey the constraints. */
static md_status constrain_velocities(md_simulation *sim, md_error *err)
{
    sim->view.motion.kick = 0;
    sim->stamp = 0;
    const md_status status =
        md_engine_launch(sim, md_plain_launch(sim, MD_PHASE(REFRESH) | MD_PHASE(STAGGER)), NULL, err);
    md_engine_describe_motion(sim);
    return status;
}

md_status md_simulation_set_state(md_simulation *sim, const md_state *state, md_error *err)
{
    MD_TRY(md_engine_check_state(sim->system, state, &sim->state_hash, err));
    if (sim->has_mesh && md_cell_periodic_edges(&state->cell) < 3)
        return md_fail(err, MD_BAD_INPUT, "the cell must stay periodic");
    MD_TRY(md_barostat_check(&sim->protocol.barostat, &state->cell, err));
    sim->cell = state->cell;
    sim->strain_rate = state->strain_rate;
    sim->step = state->step;
    md_engine_start_cycle(sim);
    MD_TRY(md_engine_outgrew_plan(sim) ? rebuild(sim, state, err) : load_state(sim, state, err));
    const bool constrain = sim->protocol.constrain_start && sim->system->constraints.count;
    const md_phases phases =
        (constrain ? MD_PHASE(CONSTRAIN) : 0) | (sim->view.bonded.sites ? MD_PHASE(PLACE_SITES) : 0);
    MD_TRY(md_engine_launch(sim, md_plain_launch(sim, phases), NULL, err));
    return constrain && sim->protocol.velocities_lag ? constrain_velocities(sim, err) : MD_OK;
}

md_status md_simulation_reload(md_simulation *sim, const md_state *state, md_error *err)
{
    sim->system_hash = 0;
    MD_TRY(md_engine_check(sim->system, &sim->protocol, err));
    MD_TRY(build_afresh(sim, state, err));
    return md_simulation_set_state(sim, state, err);
}

void md_simulation_get_cell(const md_simulation *sim, md_state *state)
{
    state->cell = sim->cell;
    state->strain_rate = sim->strain_rate;
    state->step = sim->step;
}

md_status md_simulation_get_state(md_simulation *sim, md_state *state, bool velocities, md_error *err)
{
    const md_atom_view *view = &sim->view.atoms;
    const bool stored = sim->staggered == sim->protocol.velocities_lag;
    if (velocities && !stored && !sim->output_has_velocities) {
        MD_TRY(md_engine_ready(sim, err));
        md_launch launch = md_plain_launch(sim, MD_PHASE(OBSERVE));
        launch.trial_step = true;
        MD_TRY(md_engine_launch(sim, launch, NULL, err));
        sim->output_has_velocities = true;
    }
    md_simulation_get_cell(sim, state);
    md_atoms_read(&sim->atoms, view, &sim->memory, state->position, view->position);
    if (velocities)
        md_atoms_read(&sim->atoms, view, &sim->memory, state->velocity,
                      stored ? view->velocity : view->output);
    return md_memory_status(&sim->memory, err);
}

/* The velocities that the user sees carry over; those of the half step follow the new protocol. */
static md_status change_steps(md_simulation *sim, const md_protocol *protocol, md_error *err)
{
    md_state state;
    MD_TRY(md_state_create(&state, sim->system->atoms.count, err));
    md_status status = md_simulation_get_state(sim, &state, true, err);
    sim->protocol = *protocol;
    if (status == MD_OK)
        status = md_simulation_set_state(sim, &state, err);
    md_state_free(&state);
    return status;
}

md_status md_engine_admit_protocol(const md_simulation *sim, md_protocol *protocol, md_error *err)
{
    protocol->interactions = sim->protocol.interactions;
    protocol->reference_rule = sim->protocol.reference_rule;
    protocol->reference_cell = sim->protocol.reference_cell;
    MD_TRY(md_barostat_check(&protocol->barostat, &sim->cell, err));
    return check_protocol(sim->system, protocol, err);
}

md_status md_simulation_set_protocol(md_simulation *sim, const md_protocol *protocol, md_error *err)
{
    const md_protocol *old = &sim->protocol;
    md_protocol changed = *protocol;
    MD_TRY(md_engine_admit_protocol(sim, &changed, err));
    if (protocol->mesh_interval > 1 && sim->coulomb_cutoff != old->interactions.coulomb_cutoff)
        return md_fail(err, MD_BAD_INPUT, "multiple time steps cannot be switched on after the first run");
    if (protocol->timestep != old->timestep || protocol->pair_interval != old->pair_interval ||
        protocol->mesh_interval != old->mesh_interval || protocol->restraint_scale != old->restraint_scale ||
        protocol->velocities_lag != old->velocities_lag || !md_same_field(&protocol->field, &old->field))
        return change_steps(sim, &changed, err);
    sim->protocol = changed;
    md_engine_describe_motion(sim);
    return MD_OK;
}

void md_simulation_set_schedule(md_simulation *sim, md_schedule schedule)
{
    sim->options.schedule = schedule;
}

static md_status set_up(md_simulation *sim, const md_state *state, md_error *err)
{
    MD_TRY(md_engine_check(sim->system, &sim->protocol, err));
    MD_TRY(check_protocol(sim->system, &sim->protocol, err));
    MD_TRY(md_engine_check_state(sim->system, state, &sim->state_hash, err));
    if (md_cell_periodic_edges(&sim->protocol.reference_cell) == 0)
        sim->protocol.reference_cell = state->cell;
    MD_TRY(md_engine_open_device(sim, err));
    MD_TRY(md_engine_build(sim, state, err));
    return md_simulation_set_state(sim, state, err);
}

md_status md_simulation_create(md_simulation **out, const md_system *system, const md_protocol *protocol,
                               const md_state *state, const md_options *options, md_error *err)
{
    md_simulation *sim = aligned_alloc(_Alignof(md_simulation), sizeof *sim);
    *out = NULL;
    if (!sim)
        return md_out_of_memory(err);
    *sim = (md_simulation){.system = system, .protocol = *protocol, .options = *options};
    const md_status status = set_up(sim, state, err);
    if (status == MD_OK)
        *out = sim;
    else
        md_simulation_destroy(sim);
    return status;
}

void md_simulation_destroy(md_simulation *sim)
{
    if (!sim)
        return;
    release_device_data(sim);
    md_list_free(&sim->distant);
    free(sim);
}

void md_simulation_statistics(md_simulation *sim, md_statistics *statistics)
{
    static const char *const names[MD_PHASE_END] = {
        "rescale",    "stretch",   "descend",    "constrain", "advance",      "place_sites",    "refresh",
        "sort_bin",   "sort_scan", "sort_rank",  "sort_pack", "search",       "born_integrals", "born_radii",
        "forces",     "spread",    "transform",  "solve",     "restore",      "bonded",         "pairs",
        "born_pairs", "gather",    "born_chain", "collect",   "spread_sites", "stagger",        "observe",
        "kinetic",    "appraise",  "locate",     "reduce",    "export"};
    _Static_assert((int)MD_PHASE_END <= (int)MD_MAX_PHASES && (int)MD_PHASE_END <= (int)MD_CLOCKS,
                   "room for every phase");
    const md_drift_fit *fit = &sim->drift;
    *statistics = sim->statistics;
    statistics->device = sim->memory.device.name;
    statistics->gpu = sim->memory.device.gpu;
    statistics->device_bytes = sim->memory.peak_bytes;
    statistics->list_builds = sim->control.list_builds;
    statistics->drift = fit->spread > 0 ? fit->covariance / fit->spread : NAN;
    statistics->coulomb_cutoff = sim->coulomb_cutoff;
    statistics->mesh_order = sim->view.mesh.order;
    for (int d = 0; d < 3; d++)
        statistics->mesh_grid[d] = sim->view.mesh.grid[d];
    for (int phase = 0; phase < MD_PHASE_END; phase++) {
        const double seconds = sim->run_seconds[phase];
        if (seconds > 0) {
            statistics->phase[statistics->phase_count].name = names[phase];
            statistics->phase[statistics->phase_count++].seconds = seconds;
        }
    }
}
