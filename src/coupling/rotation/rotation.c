/* rotation.c: stops a system without a cell from turning. */
#include "engine/internal.h"

#include "model/velocities.h"

static int64_t next_stop(const md_simulation *sim, const void *own, int64_t limit)
{
    (void)own;
    return md_next_due(sim->step, sim->protocol.rotation_interval, limit);
}

static void stop_rotation(const md_simulation *sim, md_state *state, double unused)
{
    (void)unused;
    md_remove_net_rotation(sim->system, state);
}

static md_status depart(md_simulation *sim, void *own, md_error *err)
{
    (void)own;
    if (!md_is_due(sim->step, sim->protocol.rotation_interval))
        return MD_OK;
    return md_engine_edit_velocities(sim, MD_HALF_STEP_BEHIND, stop_rotation, 0, err);
}

const md_action md_rotation_action = {"rotation", .next_stop = next_stop, .depart = depart};
