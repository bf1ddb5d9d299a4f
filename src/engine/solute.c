/* solute.c: gives the device the charges, Lennard-Jones table and bonded terms of a scaled solute. The
 * kernels know nothing of it, so its steps cost what any others do. The list and the mesh plan are those of
 * the system as given, and serve every scale. */
#include "engine/internal.h"

#include "bonded/bonded.h"
#include "model/solute.h"
#include "nonbonded/nonbonded.h"

static md_status send(md_simulation *sim, const md_system *scaled, md_error *err)
{
    const md_interactions *interactions = &sim->protocol.interactions;
    const size_t count = scaled->atoms.count;
    double *charge = md_memory_scratch(&sim->memory, count, sizeof *charge), net = 0;
    for (size_t a = 0; charge && a < count; a++)
        net += charge[a] = scaled->atoms.at[sim->atoms.groups.input[a]].charge;
    if (charge)
        md_memory_write_reals(&sim->memory, sim->view.atoms.charge, charge, count);
    free(charge);
    sim->net_charge_energy = sim->background.factor * net * net;
    md_pairs_renew(&sim->view.pairs, &sim->self_energy, &sim->memory, scaled, &sim->atoms);
    const md_bonded_request request = {scaled, &sim->atoms.groups, interactions, sim->distant.at,
                                       sim->distant.count};
    return md_bonded_renew(&sim->view.bonded, &sim->memory, &request, err);
}

void md_engine_scale_solute(md_simulation *sim)
{
    const md_solute_scale *wanted = &sim->protocol.parameters.solute, *sent = &sim->solute_scale;
    if (sim->solute_build == sim->builds && wanted->bonded == sent->bonded &&
        wanted->charge == sent->charge && wanted->lj == sent->lj)
        return;
    sim->solute_build = sim->builds, sim->solute_scale = *wanted;
    if (!md_count_solute(sim->system))
        return;
    md_system scaled;
    md_error err;
    if ((md_scale_solute(&scaled, sim->system, wanted, sim->protocol.interactions.scales_solute_bonds,
                         &err) ||
         send(sim, &scaled, &err)) &&
        !sim->memory.failure)
        sim->memory.failure = "out of memory";
    md_scaled_system_free(&scaled);
}
