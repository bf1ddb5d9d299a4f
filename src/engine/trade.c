#include "engine/trade.h"

#include "engine/internal.h"
#include "model/barostat.h"
#include "model/velocities.h"
#include "offload/random.h"

#include <math.h>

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

/* With no trial step, since the atoms may clash in a potential that they have not moved in. */
static md_status find_enthalpy(md_simulation *sim, double *enthalpy, md_error *err)
{
    md_launch_sums sums;
    md_launch launch = md_force_launch(sim, MD_PHASE(REFRESH), MD_ALL_LEVELS);
    launch.measure = true;
    MD_TRY(md_engine_evaluate(sim, launch, &sums, err));
    const md_force_totals totals = md_engine_totals(sim, &launch, &sums);
    *enthalpy = md_barostat_work(&sim->protocol.barostat, &sim->cell);
    for (int e = 0; e < MD_E_COUNT; e++)
        *enthalpy += totals.energy[e];
    if (sim->control.capped)
        md_engine_reset_forces(sim);
    return MD_OK;
}

md_status md_simulation_enthalpy_under(md_simulation *sim, const md_parameters *parameters, double *enthalpy,
                                       md_error *err)
{
    const md_parameters own = sim->protocol.parameters;
    sim->protocol.parameters = *parameters;
    MD_TRY(md_engine_enter_potential(sim, err));
    MD_TRY(find_enthalpy(sim, enthalpy, err));
    sim->protocol.parameters = own;
    return md_engine_enter_potential(sim, err);
}

md_status md_simulation_enthalpy_of(md_simulation *sim, const md_state *other, const md_state *own,
                                    double *enthalpy, md_error *err)
{
    MD_TRY(md_engine_set_state(sim, other, MD_ON_STEP, false, err));
    MD_TRY(find_enthalpy(sim, enthalpy, err));
    return md_engine_set_state(sim, own, MD_ON_STEP, false, err);
}
