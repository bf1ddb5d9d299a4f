/* mesh_plan.c: chooses the mesh for a configuration, and says when a changed cell needs another. */
#include "engine/internal.h"

#include "model/sides.h"
#include "model/units.h"
#include "nonbonded/nonbonded.h"
#include "pme/checked_plan.h"
#include "pme/mesh.h"
#include "pme/polynomial.h"

#include <math.h>
#include <omp.h>

/* How far an edge may change before the device's work is planned again, for the sake of speed alone. */
#define LAYOUT_CHANGE 1.1

bool md_engine_outgrew_plan(const md_simulation *sim)
{
    const bool tuned = sim->has_mesh && !sim->options.exact_mesh;
    const double most = tuned ? 1 + MD_MESH_STRAIN : LAYOUT_CHANGE,
                 least = tuned && sim->mesh_ordered ? 1 - MD_MESH_STRAIN : 1 / LAYOUT_CHANGE;
    for (int e = 0; e < 3; e++) {
        const double ratio = md_vec_length(sim->cell.edge[e]) / md_vec_length(sim->planned_cell.edge[e]);
        if (ratio > most || ratio < least)
            return true;
    }
    return false;
}

static void note_plan(const md_simulation *sim, const md_mesh_plan *plan, const md_mesh_check *check)
{
    const md_ewald *job = &sim->protocol.interactions.ewald;
    if (plan->compact)
        md_engine_note(sim,
                       "Mesh: compact splitting at %.3g A, %d x %d x %d points, order %d, in place of Ewald "
                       "on %d x %d x %d, order %d",
                       plan->cutoff, plan->grid[0], plan->grid[1], plan->grid[2], plan->order, job->grid[0],
                       job->grid[1], job->grid[2], job->order);
    else
        md_engine_note(sim, "Mesh: Ewald coefficient %.6g /A, %d x %d x %d points, order %d, as written",
                       job->beta, plan->grid[0], plan->grid[1], plan->grid[2], plan->order);
    if (check->measured) {
        const double to_bar = MD_BAR / md_cell_volume(&sim->planned_cell);
        md_engine_note(sim,
                       "Mesh errors as measured, and the job's own: RMS force %.2g, %.2g kcal/mol/A; energy "
                       "%.2g, %.2g kcal/mol; pressure %.3g, %.3g bar",
                       check->tuned.force, check->own.force, check->tuned.energy, check->own.energy,
                       to_bar * check->tuned.virial, to_bar * check->own.virial);
    }
}

static md_status choose_plan(md_simulation *sim, const md_system *system, const md_state *state,
                             bool keep_cutoff, md_mesh_plan *plan, md_mesh_check *check, md_error *err)
{
    const md_interactions *job = &sim->protocol.interactions;
    const md_simulation *planner = sim->original ? sim->original : sim;
    md_mesh_tuning tuning = {md_mesh_device_costs(&planner->memory, sim->system->atoms.count),
                             .keep_cutoff = keep_cutoff};
    if (sim->options.exact_mesh)
        return md_mesh_plan_exact(plan, system, &state->cell, job, err);
    if (!state->position || sim->original) {
        tuning.tightening = planner->mesh_tightening;
        return md_mesh_plan_tuned(plan, system, &state->cell, job, &tuning, err);
    }
    MD_TRY(md_mesh_plan_checked(plan, check, system, state, job, &tuning,
                                md_host_threads(sim->options.device.threads), err));
    if (sim->memory.device.gpu) /* or the host's threads spin on, and delay the first trips to the device */
        omp_pause_resource(omp_pause_soft, omp_get_initial_device());
    sim->mesh_tightening = check->tightening, sim->mesh_ordered = check->ordered;
    return MD_OK;
}

static md_status build_for(md_simulation *sim, const md_system *system, const md_state *state,
                           bool skip_fixed, md_mesh_plan *plan, md_mesh_plan *written, md_error *err)
{
    const md_interactions *interactions = &sim->protocol.interactions;
    md_mesh_check check = {0};
    if (md_cell_periodic_edges(&state->cell) < 3)
        return md_fail(err, MD_BAD_INPUT, "Ewald sums need a cell that is periodic along all three edges");
    MD_TRY(choose_plan(sim, system, state, skip_fixed || sim->planned_slow_steps, plan, &check, err));
    if (skip_fixed && plan->compact)
        MD_TRY(md_mesh_plan_exact(written, system, &state->cell, interactions, err));
    note_plan(sim, plan, &check);

    double charge = 0;
    for (size_t a = 0; a < system->atoms.count; a++)
        charge += sim->system->atoms.at[a].charge;
    const double left_out =
        interactions->ewald.net_charge_term ? 0 : MD_PI / pow(interactions->ewald.beta, 2);
    sim->background =
        (md_background){charge, plan->short_range_integral,
                        -0.5 * interactions->coulomb_constant * (plan->short_range_integral - left_out)};
    sim->net_charge_energy = sim->background.factor * charge * charge;
    sim->coulomb_cutoff = plan->cutoff;
    return md_mesh_create(&sim->view.mesh, &sim->memory, plan, system, interactions->coulomb_constant, err);
}

static md_status check_dispersion(const md_simulation *sim, md_error *err)
{
    const md_interactions *job = &sim->protocol.interactions;
    const md_system *system = sim->system;
    if (job->lj_form > MD_LJ_SHIFT || sim->view.pairs.c4 || job->solvent.form || job->planes.form)
        return md_fail(err, MD_BAD_INPUT,
                       "LJ-PME does not go with a switch, a 12-6-4 potential, walls or implicit solvent");
    for (size_t a = 0; a < system->atoms.count; a++) {
        const md_lj *own = &system->lj.at[system->atoms.at[a].lj_type * ((size_t)system->lj_type_count + 1)];
        if (job->skip_fixed_terms && system->atoms.at[a].fixed)
            return md_fail(err, MD_BAD_INPUT, "LJ-PME cannot leave out the terms among fixed atoms");
        if (own->c6 < 0 ||
            (job->dispersion.rule == MD_MIXING_LORENTZ_BERTHELOT && own->c6 > 0 && !(own->c12 > 0)))
            return md_fail(
                err, MD_BAD_INPUT,
                "LJ-PME cannot mix the coefficients of atom %zu, whose C6 is negative or has no C12", a + 1);
    }
    return MD_OK;
}

static md_status use_dispersion_plan(md_simulation *sim, const md_mesh_plan *plan, md_error *err)
{
    const md_system *system = sim->system;
    double own = 0;
    for (size_t a = 0; a < system->atoms.count; a++) {
        const int32_t type = sim->atoms.kernel_type[system->atoms.at[a].lj_type];
        own += md_layers_product(&plan->layers, type, type);
    }
    sim->self_dispersion = 0.5 * own * md_polynomial_value(plan->smooth, plan->smooth_degree, -1);
    if (!plan->layers.count)
        return MD_OK;
    md_engine_note(sim, "Dispersion: Ewald coefficient %.6g /A, %d x %d x %d points, order %d, %d layer%s",
                   sim->protocol.interactions.dispersion.mesh.beta, plan->grid[0], plan->grid[1],
                   plan->grid[2], plan->order, plan->layers.count, plan->layers.count > 1 ? "s" : "");
    md_pairs_add_dispersion(&sim->view.pairs, &sim->memory, plan);
    return md_mesh_create(&sim->view.dispersion, &sim->memory, plan, system, MD_DISPERSION_CONSTANT, err);
}

md_status md_engine_build_dispersion(md_simulation *sim, const md_cell *cell, md_error *err)
{
    const md_options *options = sim->original ? &sim->original->options : &sim->options;
    const md_dispersion_request request = {sim->atoms.kernel_type, sim->atoms.lj_types, options->exact_mesh,
                                           options->double_precision};
    MD_TRY(check_dispersion(sim, err));
    md_mesh_plan *plan = malloc(sizeof *plan);
    if (!plan)
        return md_out_of_memory(err);
    md_status status =
        md_mesh_plan_dispersion(plan, sim->system, cell, &sim->protocol.interactions, &request, err);
    if (status == MD_OK)
        status = use_dispersion_plan(sim, plan, err);
    md_mesh_plan_free(plan);
    free(plan);
    return status;
}

/* The plan is made for charges that do not depend on lambda, so that all windows of a job share it. */
md_status md_engine_build_mesh(md_simulation *sim, const md_state *state, bool skip_fixed, md_mesh_plan *plan,
                               md_mesh_plan *written, md_error *err)
{
    md_system charged;
    MD_TRY(md_system_of_side(&charged, sim->system, MD_LARGER_SIDE, err));
    const md_status status = build_for(sim, &charged, state, skip_fixed, plan, written, err);
    md_list_free(&charged.atoms);
    return status;
}
