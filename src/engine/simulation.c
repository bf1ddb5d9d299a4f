/* simulation.c: a simulation's life, and changes to its protocol. */
#include "engine/internal.h"

#include "model/fields.h"

#include <math.h>

static md_status check_parameters(const md_parameters *parameters, md_error *err)
{
    const double *field = parameters->field.strength;
    double sum = parameters->restraint_scale + field[0] + field[1] + field[2];
    for (int b = 0; b < MD_MOVABLE_BIASES; b++)
        sum += parameters->bias_centre[b].value;
    for (int s = 0; s < MD_SIDES; s++)
        for (int a = 0; a < MD_ASPECTS; a++)
            if (!(fabs(parameters->blend.weight[a][s]) <= 100) ||
                (a < MD_SOFT_ASPECTS && !(parameters->blend.softness[a][s] >= 0)))
                return md_fail(err, MD_BAD_INPUT, "the weights of an alchemical state are out of range");
    if (!(parameters->lambda >= 0 && parameters->lambda <= 1))
        return md_fail(err, MD_BAD_INPUT, "lambda must be from 0 to 1");
    const double solute[] = {parameters->solute.bonded, parameters->solute.charge, parameters->solute.lj};
    for (int s = 0; s < 3; s++)
        if (!(solute[s] >= 0 && solute[s] <= MD_LARGEST_SOLUTE_SCALE))
            return md_fail(err, MD_BAD_INPUT, "the solute's scale must be from 0 to %d",
                           MD_LARGEST_SOLUTE_SCALE);
    if (!isfinite(sum))
        return md_fail(err, MD_BAD_INPUT,
                       "the field, the scale of the restraints and the centres of biases must be finite");
    return MD_OK;
}

static md_status check_protocol(const md_system *system, const md_protocol *protocol, const md_cell *cell,
                                md_error *err)
{
    if (!(protocol->timestep > 0))
        return md_fail(err, MD_BAD_INPUT, "the time step must be positive");
    if (protocol->pair_interval < 1 || protocol->mesh_interval < 1 ||
        protocol->mesh_interval % protocol->pair_interval)
        return md_fail(err, MD_BAD_INPUT,
                       "the mesh interval must be a multiple of the pair interval, which is 1 or more");
    if (protocol->mesh_interval > 1 && protocol->interactions.dispersion.rule)
        return md_fail(err, MD_BAD_INPUT, "LJ-PME with multiple time steps is not supported");
    MD_TRY(check_parameters(&protocol->parameters, err));
    MD_TRY(md_boost_check(system, protocol, err));
    return md_actions_check(system, protocol, cell, err);
}

/* Velocities on the step owe half a kick to the old forces, so they take the place of the stored ones. */
md_status md_engine_leave_potential(md_simulation *sim, md_error *err)
{
    if (!sim->staggered || md_engine_velocity_time(sim) != MD_ON_STEP)
        return MD_OK;
    md_atom_view *atoms = &sim->view.atoms;
    MD_TRY(md_engine_step_kinetic(sim, err));
    GLOBAL md_vec *on_step = atoms->output;
    atoms->output = atoms->velocity, atoms->velocity = on_step;
    sim->staggered = false;
    md_invalidate(&sim->valid, MD_CHANGED_VELOCITIES);
    return MD_OK;
}

md_status md_engine_enter_potential(md_simulation *sim, md_error *err)
{
    sim->drift.count = 0;
    md_engine_describe_motion(sim);
    md_invalidate(&sim->valid, MD_CHANGED_POTENTIAL);
    return md_memory_status(&sim->memory, err);
}

md_status md_simulation_set_parameters(md_simulation *sim, const md_parameters *parameters, md_error *err)
{
    MD_TRY(check_parameters(parameters, err));
    if (md_fingerprint(&md_parameters_schema, parameters) ==
        md_fingerprint(&md_parameters_schema, &sim->protocol.parameters))
        return MD_OK;
    MD_TRY(md_engine_leave_potential(sim, err));
    sim->protocol.parameters = *parameters;
    return md_engine_enter_potential(sim, err);
}

md_status md_simulation_write_ledger(md_simulation *sim, const md_ledger *ledger, md_error *err)
{
    const md_ledger *own = &sim->view.variables.ledger;
    if (!own->word)
        return MD_OK;
    MD_TRY(md_engine_leave_potential(sim, err));
    md_memory_write(&sim->memory, own->word, ledger->word, own->words * sizeof(double));
    return md_engine_enter_potential(sim, err);
}

md_status md_simulation_set_host_force(md_simulation *sim, const md_host_force *source, bool acted_before,
                                       md_error *err)
{
    MD_TRY(acted_before ? MD_OK : md_engine_leave_potential(sim, err));
    MD_TRY(md_host_forces_set(sim, source, err));
    return md_engine_enter_potential(sim, err);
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
    return check_protocol(sim->system, protocol, &sim->cell, err);
}

md_status md_simulation_set_protocol(md_simulation *sim, const md_protocol *protocol, md_error *err)
{
    const md_protocol *old = &sim->protocol;
    md_protocol changed = *protocol;
    MD_TRY(md_engine_admit_protocol(sim, &changed, err));
    if (protocol->mesh_interval > 1 && sim->coulomb_cutoff != old->interactions.coulomb_cutoff)
        return md_fail(err, MD_BAD_INPUT, "multiple time steps cannot be switched on after the first run");
    if (protocol->timestep != old->timestep || protocol->pair_interval != old->pair_interval ||
        protocol->mesh_interval != old->mesh_interval || protocol->velocities_lag != old->velocities_lag)
        return change_steps(sim, &changed, err);
    MD_TRY(md_simulation_set_parameters(sim, &changed.parameters, err));
    sim->protocol = changed;
    md_engine_describe_motion(sim);
    return MD_OK;
}

void md_simulation_set_schedule(md_simulation *sim, md_schedule schedule)
{
    sim->options.schedule = schedule;
}

md_status md_simulation_reload(md_simulation *sim, const md_state *state, md_error *err)
{
    sim->system_hash = 0;
    MD_TRY(md_engine_check(sim->system, &sim->protocol, err));
    MD_TRY(md_engine_build(sim, state, err));
    return md_simulation_set_state(sim, state, err);
}

static md_status set_up(md_simulation *sim, const md_state *state, md_error *err)
{
    MD_TRY(md_engine_check(sim->system, &sim->protocol, err));
    MD_TRY(check_protocol(sim->system, &sim->protocol, &state->cell, err));
    MD_TRY(md_engine_check_state(sim->system, state, &sim->state_hash, err));
    if (md_cell_periodic_edges(&sim->protocol.reference_cell) == 0)
        sim->protocol.reference_cell = state->cell;
    MD_TRY(md_actions_create(sim, err));
    MD_TRY(md_engine_open_device(sim, err));
    if (sim->options.split)
        sim->options.split->adopt(sim->options.split, sim);
    MD_TRY(md_engine_build(sim, state, err));
    return md_simulation_set_state(sim, state, err);
}

static md_status create(md_simulation **out, const md_system *system, const md_protocol *protocol,
                        const md_state *state, const md_options *options, const md_simulation *original,
                        md_error *err)
{
    md_simulation *sim = aligned_alloc(_Alignof(md_simulation), sizeof *sim);
    *out = NULL;
    if (!sim)
        return md_out_of_memory(err);
    *sim =
        (md_simulation){.system = system, .protocol = *protocol, .options = *options, .original = original};
    const md_status status = set_up(sim, state, err);
    if (status == MD_OK)
        *out = sim;
    else
        md_simulation_destroy(sim);
    return status;
}

md_status md_simulation_create(md_simulation **out, const md_system *system, const md_protocol *protocol,
                               const md_state *state, const md_options *options, md_error *err)
{
    return create(out, system, protocol, state, options, NULL, err);
}

md_status md_simulation_create_twin(md_simulation **out, const md_simulation *original, const md_state *state,
                                    const md_options *options, md_error *err)
{
    MD_TRY(create(out, original->system, &original->protocol, state, options, original, err));
    (*out)->plain_kernels = NULL;
    return MD_OK;
}

void md_simulation_destroy(md_simulation *sim)
{
    if (!sim)
        return;
    md_engine_release(sim);
    md_host_forces_free(sim);
    md_actions_free(sim);
    md_list_free(&sim->distant);
    md_list_free(&sim->gaps);
    free(sim);
}
