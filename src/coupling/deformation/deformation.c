/* deformation.c: moves the cell's edges at steady velocities.
 *
 * The flow that goes with them carries each group along, and the stored velocities are those against the
 * flow. A group that moves into a faster layer falls behind it by as much. Together this is Newton's motion,
 * to the last term of the leap-frog step, and thermostats never see the flow. */
#include "engine/internal.h"

#include "model/barostat.h"

static md_status check(const md_system *system, const md_protocol *protocol, const md_cell *cell,
                       md_error *err)
{
    const md_vec *velocity = protocol->edge_velocity;
    if (!md_cell_deforms(velocity))
        return MD_OK;
    bool fixed = false;
    for (size_t a = 0; a < system->atoms.count; a++)
        fixed |= system->atoms.at[a].fixed;
    if (md_cell_periodic_edges(cell) < 3 || protocol->mesh_interval > 1 || fixed ||
        system->position_restraints.count)
        return md_fail(err, MD_BAD_INPUT,
                       "deforming needs a periodic cell, all forces at every step, and no fixed or "
                       "position-restrained atoms");
    for (int d = 0; d < 3; d++) {
        if (md_barostat_shears(&protocol->barostat) || (md_barostat_moves(&protocol->barostat, d) &&
                                                        (velocity[d].at[d] != 0 || md_cell_shears(velocity))))
            return md_fail(err, MD_BAD_INPUT,
                           "a barostat may only change the edges that do not deform, and only without shear");
        /* A sheared edge is shortened by earlier ones, which must leave its velocity as it is. */
        for (int e = d + 1; e < 3; e++)
            if (velocity[e].at[d] != 0 && md_vec_length(velocity[d]) != 0)
                return md_fail(err, MD_BAD_INPUT,
                               "the cell cannot be sheared along an edge that deforms too");
    }
    return MD_OK;
}

static int64_t next_stop(const md_simulation *sim, const void *own, int64_t limit)
{
    (void)own;
    return md_next_due(sim->step, md_cell_deforms(sim->protocol.edge_velocity), limit);
}

static md_status depart(md_simulation *sim, void *own, md_error *err)
{
    (void)own;
    if (!md_cell_deforms(sim->protocol.edge_velocity))
        return MD_OK;
    if (sim->view.atoms.networks.batches)
        return md_fail(err, MD_BAD_INPUT, "deforming is not supported with coupled constraints");
    return md_engine_follow_cell(sim, err);
}

static md_status lead(md_simulation *sim, void *own, md_lead *lead, md_error *err)
{
    (void)own, (void)err;
    if (!md_cell_deforms(sim->protocol.edge_velocity))
        return MD_OK;
    const md_tensor gradient = md_cell_flow(&sim->cell, sim->protocol.edge_velocity);
    md_tensor_add(&lead->stretch.growth, sim->protocol.timestep, &gradient);
    md_tensor_add(&lead->stretch.speed_growth, -sim->protocol.timestep, &gradient);
    lead->stretches = true;
    return MD_OK;
}

const md_action md_deformation_action = {"deformation", .check = check, .next_stop = next_stop,
                                         .depart = depart, .lead = lead};
