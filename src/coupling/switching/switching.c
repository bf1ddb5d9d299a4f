/* switching.c: moves lambda at every step, and checks what no alchemical job may have. */
#include "engine/internal.h"

#include <math.h>

static md_status check(const md_system *system, const md_protocol *protocol, const md_cell *cell,
                       md_error *err)
{
    const md_alchemy *alchemy = &system->alchemy;
    bool changes_charges = false;
    (void)cell;
    for (size_t a = 0; a < alchemy->atoms.count; a++)
        changes_charges |= alchemy->atoms.at[a].charge[0] != 0 || alchemy->atoms.at[a].charge[1] != 0;
    if (changes_charges && md_field_acts(&protocol->parameters.field))
        return md_fail(err, MD_BAD_INPUT,
                       "charged atoms that change with lambda cannot be in an electric field");
    if (alchemy->lengths.count && protocol->mesh_interval > 1)
        return md_fail(err, MD_BAD_INPUT, "constraints that change with lambda need a single time step");
    if (protocol->switching.speed != 0 &&
        (!alchemy->path.count || !isfinite(protocol->switching.start + protocol->switching.speed)))
        return md_fail(err, MD_BAD_INPUT, "lambda has no path to move along");
    return MD_OK;
}

static int64_t next_stop(const md_simulation *sim, const void *own, int64_t limit)
{
    (void)own;
    return md_next_due(sim->step, sim->protocol.switching.speed != 0, limit);
}

/* The kick takes the forces that are there; the next are found at the next step's lambda. */
static md_status lead(md_simulation *sim, void *own, md_lead *changes, md_error *err)
{
    (void)own, (void)changes;
    if (sim->protocol.switching.speed == 0)
        return MD_OK;
    md_terms_set_step(sim, sim->step + 1);
    sim->drift.count = 0;
    return md_memory_status(&sim->memory, err);
}

const md_action md_switching_action = {"switching", .check = check, .next_stop = next_stop, .lead = lead};
