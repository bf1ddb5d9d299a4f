/* mean_rescaling.c: scales velocities by their mean temperature over an interval; see md_mean_rescaling. */
#include "engine/internal.h"

#include "model/velocities.h"

#include <math.h>

/* Its data are the kinetic energy since the last scaling. */
static const md_schema schema = {.size = sizeof(md_kinetic_mean)};

static void plan(md_simulation *sim, void *own)
{
    if (sim->protocol.mean_rescaling.interval)
        sim->view.motion.sums_kinetic = true;
    else
        *(md_kinetic_mean *)own = (md_kinetic_mean){0};
}

static int64_t next_stop(const md_simulation *sim, const void *own, int64_t limit)
{
    const int64_t interval = sim->protocol.mean_rescaling.interval,
                  done = (int64_t)((const md_kinetic_mean *)own)->steps;
    const int64_t wait = !interval ? INT64_MAX : done < interval ? interval - done : 1;
    return wait < limit - sim->step ? sim->step + wait : limit;
}

static md_status check(const md_system *system, const md_protocol *protocol, const md_cell *cell,
                       md_error *err)
{
    (void)system, (void)cell;
    return protocol->mean_rescaling.temperature >= 0
               ? MD_OK
               : md_fail(err, MD_BAD_INPUT, "velocities cannot be rescaled to a negative temperature");
}

/* Scaling feeds any net motion, even one from rounding, until it holds all the heat. */
static void rescale(const md_simulation *sim, md_state *state, double factor)
{
    if (!sim->protocol.mean_rescaling.keeps_drift)
        md_stop_momentum_sets(sim->system, sim->protocol.keeps_z_momentum, state);
    md_scale_velocities(state, factor);
}

static md_status arrive(md_simulation *sim, void *own, bool stepped, md_error *err)
{
    md_kinetic_mean *since = own;
    const md_protocol *protocol = &sim->protocol;
    if (!stepped || !protocol->mean_rescaling.interval)
        return MD_OK;
    md_kinetic_mean_add(since, &sim->launch_kinetic);
    if (since->steps < (double)protocol->mean_rescaling.interval)
        return MD_OK;
    const double mean = since->sum / since->steps, wanted = 0.5 * protocol->degrees_of_freedom *
                                                            protocol->boltzmann *
                                                            protocol->mean_rescaling.temperature;
    *since = (md_kinetic_mean){0};
    return mean > 0 ? md_engine_edit_velocities(sim, MD_ON_STEP, rescale, sqrt(wanted / mean), err) : MD_OK;
}

const md_action md_mean_rescaling_action = {"mean_rescaling", &schema,         check, plan,
                                            next_stop,        .arrive = arrive};
