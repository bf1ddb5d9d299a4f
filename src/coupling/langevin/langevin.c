/* langevin.c: gives the step its friction and noise. Collisions are one step with infinite friction. */
#include "engine/internal.h"

#include "model/thermostat.h"
#include "model/units.h"
#include "offload/random.h"

#include <math.h>

typedef struct {
    double renewed; /* the share of the first class's velocities that the coming step replaces */
} langevin;

static const md_schema schema = MD_SCHEMA(langevin, MD_PLAIN(langevin, renewed));

/* Steps between changes of the temperature; zero if there are none. */
static int ramp_interval(const md_protocol *protocol)
{
    for (int b = 0; b < md_bath_count(protocol); b++)
        if (md_bath_at(protocol, b).ramp.count)
            return protocol->thermostat.interval;
    return 0;
}

static bool collides_in(const md_simulation *sim, int64_t step)
{
    const md_protocol *protocol = &sim->protocol;
    return md_uniform_of(normal_vector(sim->view.motion.key, step, MD_STREAM_COLLISIONS).x) <
           -expm1(-protocol->thermostat.friction * protocol->timestep);
}

static int64_t next_stop(const md_simulation *sim, const void *own, int64_t limit)
{
    (void)own;
    const md_thermostat_kind kind = sim->protocol.thermostat.kind;
    if (kind == MD_THERMOSTAT_LANGEVIN)
        return md_next_due(sim->step, ramp_interval(&sim->protocol), limit);
    if (kind != MD_THERMOSTAT_COLLISIONS)
        return limit;
    int64_t stop = sim->step + 1;
    if (!collides_in(sim, sim->step))
        while (stop < limit && !collides_in(sim, stop))
            stop++;
    return stop;
}

/* `rate` is the friction times the time step. */
static void set_constants(const md_motion_view *motion, double *damping, double *noise, double rate,
                          double heat)
{
    *damping = motion->with_kick ? rate / (1 + rate / 2) : -expm1(-rate);
    *noise = sqrt(*damping * (2 - *damping) * heat * MD_ACCELERATION);
}

static void plan(md_simulation *sim, void *own)
{
    const md_protocol *protocol = &sim->protocol;
    const md_thermostat *thermostat = &protocol->thermostat;
    md_motion_view *motion = &sim->view.motion;
    const bool collides = thermostat->kind == MD_THERMOSTAT_COLLISIONS && collides_in(sim, sim->step);
    motion->langevin = thermostat->kind == MD_THERMOSTAT_LANGEVIN || collides;
    motion->with_kick = thermostat->kind == MD_THERMOSTAT_LANGEVIN && thermostat->with_kick;
    motion->second_half = motion->langevin && !motion->with_kick;
    motion->disturbed_time = protocol->timestep / (1 + motion->second_half);
    const int interval = collides ? 1 : ramp_interval(protocol);
    /* On a ramp, each interval has the temperature of its middle. */
    const double middle =
        interval ? interval * floor((double)sim->step / interval) + 0.5 * (interval - 1) : 0;
    for (int c = 0; motion->langevin && c < sim->atoms.groups.class_count; c++) {
        const md_bath bath = md_bath_at(protocol, thermostat->bath_count ? md_engine_bath_of(sim, c) : 0);
        for (int light = 0; light < 2; light++) {
            const double friction = collides                           ? INFINITY
                                    : light && !thermostat->bath_count ? thermostat->hydrogen_friction
                                                                       : bath.friction;
            set_constants(motion, &motion->damping[2 * c + light], &motion->noise[2 * c + light],
                          friction * protocol->timestep,
                          protocol->boltzmann * md_bath_temperature(&bath, middle));
        }
    }
    set_constants(motion, &motion->drude_damping, &motion->drude_noise,
                  protocol->drude.friction * protocol->timestep,
                  protocol->boltzmann * protocol->drude.temperature);
    ((langevin *)own)->renewed = motion->langevin ? motion->damping[0] : 0;
}

static md_status arrive(md_simulation *sim, void *own, bool stepped, md_error *err)
{
    (void)stepped, (void)err;
    plan(sim, own);
    return MD_OK;
}

const md_action md_langevin_action = {"langevin", &schema, .plan = plan, .next_stop = next_stop,
                                      .arrive = arrive};
