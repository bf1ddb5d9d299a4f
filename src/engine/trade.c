#include "engine/trade.h"

#include "engine/internal.h"
#include "model/barostat.h"
#include "model/velocities.h"
#include "offload/random.h"

#include <math.h>

int64_t md_simulation_slow_offset(const md_simulation *sim)
{
    return md_engine_slow_offset(sim);
}

md_status md_simulation_bid(md_simulation *sim, md_bid *bid, md_error *err)
{
    md_measurement m;
    MD_TRY(md_simulation_measure(sim, &m, err));
    const md_vec normal = normal_vector(sim->view.motion.key, sim->step, MD_STREAM_TRADE);
    *bid = (md_bid){m.potential + md_barostat_work(&sim->protocol.barostat, &m.cell),
                    0.5 * (normal.x * normal.x + normal.y * normal.y)};
    return MD_OK;
}

md_status md_simulation_give_state(md_simulation *sim, md_state *state, md_error *err)
{
    MD_TRY(md_engine_get_velocities(sim, MD_ON_STEP, state->velocity, err));
    return md_simulation_get_state(sim, state, false, err);
}

md_status md_simulation_take_state(md_simulation *sim, md_state *state, double warming, md_error *err)
{
    md_measurement before, after;
    MD_TRY(md_simulation_measure(sim, &before, err));
    md_scale_velocities(state, sqrt(warming));
    /* A piston's mass is proportional to the temperature, so its speed is the same at each. */
    if (sim->protocol.barostat.kind == MD_BAROSTAT_MTTK) /* its piston stays with its chain */
        state->strain_rate = sim->strain_rate;
    else if (sim->protocol.barostat.kind != MD_BAROSTAT_PISTON)
        state->strain_rate = md_vec_scale(sqrt(warming), state->strain_rate);
    MD_TRY(md_engine_set_state(sim, state, MD_ON_STEP, false, err));
    MD_TRY(md_simulation_measure(sim, &after, err));
    sim->bath_energy += before.potential + before.kinetic - after.potential - after.kinetic;
    return MD_OK;
}
