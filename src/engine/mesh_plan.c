/* mesh_plan.c: chooses the mesh for a configuration, and says when a changed cell needs another. */
#include "engine/internal.h"

#include "model/units.h"
#include "pme/checked_plan.h"
#include "pme/mesh.h"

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

static md_status choose_plan(md_simulation *sim, const md_state *state, bool keep_cutoff, md_mesh_plan *plan,
                             md_mesh_check *check, md_error *err)
{
    const md_interactions *job = &sim->protocol.interactions;
    md_mesh_tuning tuning = {md_mesh_device_costs(&sim->memory, sim->system->atoms.count),
                             .keep_cutoff = keep_cutoff};
    if (sim->options.exact_mesh)
        return md_mesh_plan_exact(plan, sim->system, &state->cell, job, err);
    if (!state->position) {
        tuning.tightening = sim->mesh_tightening;
        return md_mesh_plan_tuned(plan, sim->system, &state->cell, job, &tuning, err);
    }
    MD_TRY(md_mesh_plan_checked(plan, check, sim->system, state, job, &tuning,
                                md_host_threads(sim->options.device.threads), err));
    if (sim->memory.device.gpu) /* or the host's threads spin on, and delay the first trips to the device */
        omp_pause_resource(omp_pause_soft, omp_get_initial_device());
    sim->mesh_tightening = check->tightening, sim->mesh_ordered = check->ordered;
    return MD_OK;
}

md_status md_engine_build_mesh(md_simulation *sim, const md_state *state, bool skip_fixed, md_mesh_plan *plan,
                               md_mesh_plan *written, md_error *err)
{
    const md_system *system = sim->system;
    const md_interactions *interactions = &sim->protocol.interactions;
    md_mesh_check check = {0};
    if (md_cell_periodic_edges(&state->cell) < 3)
        return md_fail(err, MD_BAD_INPUT, "Ewald sums need a cell that is periodic along all three edges");
    MD_TRY(choose_plan(sim, state, skip_fixed || sim->planned_slow_steps, plan, &check, err));
    if (skip_fixed && plan->compact)
        MD_TRY(md_mesh_plan_exact(written, system, &state->cell, interactions, err));
    note_plan(sim, plan, &check);

    double charge = 0;
    for (size_t a = 0; a < system->atoms.count; a++)
        charge += system->atoms.at[a].charge;
    const double left_out =
        interactions->ewald.net_charge_term ? 0 : MD_PI / pow(interactions->ewald.beta, 2);
    sim->net_charge_energy =
        -0.5 * interactions->coulomb_constant * charge * charge * (plan->short_range_integral - left_out);
    sim->coulomb_cutoff = plan->cutoff;
    return md_mesh_create(&sim->view.mesh, &sim->memory, plan, system, err);
}
