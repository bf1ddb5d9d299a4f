#include "engine/frames.h"

#include "engine/internal.h"

#include <math.h>

#define REFIT_CHANGE 0.02 /* of the cell's least width, which bounds the list's leash */

/* In input order: the atom, and the first of its group. */
struct md_atom_source {
    int32_t atom, lead;
};

md_status md_atom_order_create(md_atom_order *order, const md_simulation *sim, md_error *err)
{
    const md_groups *groups = &sim->atoms.groups;
    order->atoms = sim->system->atoms.count;
    order->memory = &sim->memory;
    if (!(order->source = calloc(order->atoms, sizeof *order->source)))
        return md_out_of_memory(err);
    for (size_t g = 0; g < groups->groups.count; g++) {
        const int first = groups->groups.at[g].x;
        for (int a = first; a < first + md_groups_type(groups, g)->size; a++)
            order->source[a] = (struct md_atom_source){groups->input[a], groups->input[first]};
    }
    return MD_OK;
}

void md_atom_order_free(md_atom_order *order)
{
    free(order->source);
    order->source = NULL;
}

md_frame_buffer md_frame_buffer_new(const md_atom_order *order)
{
    md_vec *pinned =
        order->memory->device.gpu ? md_mail_new(order->memory, order->atoms * sizeof(md_vec)) : NULL;
    return (md_frame_buffer){pinned ? pinned : calloc(order->atoms, sizeof(md_vec)), pinned != NULL};
}

void md_frame_buffer_free(const md_atom_order *order, md_frame_buffer buffer)
{
    if (buffer.pinned)
        md_mail_free(order->memory, buffer.at);
    else
        free(buffer.at);
}

void md_atom_order_arrange(const md_atom_order *order, const md_cell *cell, const md_vec *position,
                           md_vec *arranged)
{
    const double near2 = pow(md_cell_least_width(cell) / 2, 2);
    md_vec dual[3];
    md_cell_dual(cell, dual);
    for (size_t a = 0; a < order->atoms; a++)
        arranged[a] = md_image_beside(position[order->source[a].atom], position[order->source[a].lead], cell,
                                      dual, near2);
}

static bool needs_new_sort(const md_simulation *sim)
{
    return md_cell_periodic_edges(&sim->cell) < 3 ||
           fabs(md_cell_least_width(&sim->cell) / md_cell_least_width(&sim->fitted_cell) - 1) > REFIT_CHANGE;
}

md_status md_simulation_set_positions(md_simulation *sim, const md_placement *placement, md_error *err)
{
    const bool staggered = sim->staggered;
    if (md_cell_periodic_edges(&placement->cell) != md_cell_periodic_edges(&sim->cell) ||
        !(md_cell_least_width(&placement->cell) > 0))
        return md_fail(err, MD_BAD_INPUT, "the cell must keep its periodic edges, and have a volume");
    sim->step = placement->step;
    md_engine_start_cycle(sim);
    sim->staggered = staggered;
    if (sim->protocol.switching.speed != 0)
        md_terms_set_parameters(sim);
    md_memory_write(&sim->memory, sim->view.atoms.position, placement->arranged,
                    sim->system->atoms.count * sizeof(md_vec));
    md_engine_reset_forces(sim);
    MD_TRY(md_engine_set_cell(sim, &placement->cell, err));
    if (sim->view.bonded.sites && !placement->keeps_sites)
        MD_TRY(md_engine_launch(sim, md_bare_launch(sim, MD_PHASE(PLACE_SITES)), NULL, err));
    if (md_engine_outgrew_plan(sim))
        return md_engine_rebuild(sim, err);
    return needs_new_sort(sim) ? md_engine_refit(sim, err) : MD_OK;
}

md_status md_simulation_measure_at_rest(md_simulation *sim, md_measurement *measurement, md_error *err)
{
    md_launch_sums sums;
    sim->descent_needs_leverage = true;
    MD_TRY(md_engine_measure_at_rest(sim, md_force_launch(sim, MD_PHASE(REFRESH), (md_weights){1, 1, 1}),
                                     &sums, err));
    *measurement = sim->measurement;
    return MD_OK;
}
