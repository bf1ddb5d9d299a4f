/* mean_rescaling.c: scales velocities by their mean temperature over an interval; see md_mean_rescaling. */
#include "engine/internal.h"

#include "model/velocities.h"

#include <math.h>

/* More samples in one interval would be too alike to change their mean. */
enum { ENOUGH_SAMPLES = 200 };

/* Since the last scaling. */
typedef struct {
    int64_t steps, samples;
    double kinetic;    /* the sum of the samples */
    int64_t last_step; /* up to which they are counted */
} tally;

static const md_schema schema = MD_SCHEMA(tally, MD_PLAIN(tally, steps), MD_PLAIN(tally, samples),
                                          MD_PLAIN(tally, kinetic), MD_PLAIN(tally, last_step));

static int64_t steps_to_sample(const md_simulation *sim, const tally *sum)
{
    const int64_t interval = sim->protocol.mean_rescaling.interval,
                  stride = 1 + (interval - 1) / ENOUGH_SAMPLES;
    return sum->steps < interval ? md_next_due(sum->steps, stride, interval) - sum->steps : 1;
}

static int64_t next_stop(const md_simulation *sim, const void *own, int64_t limit)
{
    const int64_t wait = sim->protocol.mean_rescaling.interval ? steps_to_sample(sim, own) : INT64_MAX;
    return wait < limit - sim->step ? sim->step + wait : limit;
}

static unsigned needs(const md_simulation *sim, const void *own, int64_t step)
{
    return next_stop(sim, own, step + 1) == step ? MD_NEEDS_STEP_KINETIC : 0;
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
        md_stop_momentum_sets(sim->system, state);
    md_scale_velocities(state, factor);
}

static md_status arrive(md_simulation *sim, void *own, bool stepped, md_error *err)
{
    tally *sum = own;
    const md_protocol *protocol = &sim->protocol;
    const int64_t steps = stepped ? sim->step - sum->last_step : 0;
    if (!protocol->mean_rescaling.interval) {
        *sum = (tally){0};
        return MD_OK;
    }
    const bool samples = steps == steps_to_sample(sim, sum);
    sum->steps += steps, sum->last_step = sim->step;
    if (!samples)
        return MD_OK;
    MD_TRY(md_engine_step_kinetic(sim, err));
    for (int b = 0; b < MD_MAX_BATHS; b++)
        sum->kinetic += sim->step_kinetic[b];
    sum->samples++;
    if (sum->steps < protocol->mean_rescaling.interval)
        return MD_OK;
    const double mean = sum->kinetic / (double)sum->samples, wanted = 0.5 * protocol->degrees_of_freedom *
                                                                      protocol->boltzmann *
                                                                      protocol->mean_rescaling.temperature;
    *sum = (tally){.last_step = sim->step};
    return mean > 0 ? md_engine_edit_velocities(sim, MD_ON_STEP, rescale, sqrt(wanted / mean), err) : MD_OK;
}

const md_action md_mean_rescaling_action = {"mean_rescaling",       &schema,        check,
                                            .next_stop = next_stop, .needs = needs, .arrive = arrive};
