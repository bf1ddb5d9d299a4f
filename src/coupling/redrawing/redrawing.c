/* redrawing.c: gives every atom a new velocity at intervals; see md_redrawing. */
#include "engine/internal.h"

#include "model/map.h"
#include "model/thermostat.h"
#include "model/velocities.h"

#include <math.h>

/* The last draw. A run that starts where another has just drawn draws again only if something has changed. */
typedef struct {
    bool made;
    int64_t step;
    uint64_t state_hash;
    double temperature;
} last_draw;

static const md_schema schema = MD_SCHEMA(last_draw, MD_PLAIN(last_draw, made), MD_PLAIN(last_draw, step),
                                          MD_PLAIN(last_draw, state_hash), MD_PLAIN(last_draw, temperature));

static int64_t next_stop(const md_simulation *sim, const void *own, int64_t limit)
{
    (void)own;
    return md_next_due(sim->step, sim->protocol.redrawing.interval, limit);
}

static double temperature_at(const md_redrawing *redrawing, int64_t step)
{
    const int64_t count = step / redrawing->interval;
    const double reached = redrawing->temperature + (double)count * redrawing->increment;
    if (redrawing->ramp.count)
        return md_bath_temperature(&(md_bath){.ramp = redrawing->ramp}, (double)step);
    if (redrawing->increment < 0)
        return fmax(reached, redrawing->limit);
    return redrawing->increment > 0 && redrawing->limit > 0 ? fmin(reached, redrawing->limit) : reached;
}

static md_status check(const md_system *system, const md_protocol *protocol, const md_cell *cell,
                       md_error *err)
{
    (void)system, (void)cell;
    const md_redrawing *redrawing = &protocol->redrawing;
    if (!(redrawing->temperature >= 0 && redrawing->limit >= 0 && isfinite(redrawing->increment)))
        return md_fail(err, MD_BAD_INPUT, "velocities cannot be drawn at a negative temperature");
    return md_check_ramp(&redrawing->ramp, err);
}

static void draw(const md_simulation *sim, md_state *state, double temperature)
{
    const md_protocol *protocol = &sim->protocol;
    md_draw_velocities(sim->system, protocol->boltzmann * temperature, protocol->seed,
                       md_hash(sim->state_hash, (uint64_t)sim->step), state);
    if (!protocol->redrawing.keeps_drift)
        md_stop_momentum_sets(sim->system, sim->protocol.keeps_z_momentum, state);
    if (protocol->rotation_interval)
        md_remove_net_rotation(sim->system, state);
}

static md_status arrive(md_simulation *sim, void *own, bool stepped, md_error *err)
{
    last_draw *last = own;
    if (!md_is_due(sim->step, sim->protocol.redrawing.interval))
        return MD_OK;
    const last_draw now = {true, sim->step, sim->state_hash,
                           temperature_at(&sim->protocol.redrawing, sim->step)};
    if (!stepped && md_fingerprint(&schema, last) == md_fingerprint(&schema, &now))
        return MD_OK;
    *last = now;
    return md_engine_edit_velocities(sim, MD_ON_STEP, draw, now.temperature, err);
}

const md_action md_redrawing_action = {"redrawing", &schema, check, .next_stop = next_stop, .arrive = arrive};
