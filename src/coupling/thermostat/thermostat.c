/* thermostat.c: heat baths. Rescaling decides from a few sums for each coupling class; Langevin's friction
 * and noise are part of the step, and get their constants here. */
#include "model/thermostat.h"
#include "coupling/thermostat/stochastic.h"
#include "engine/internal.h"
#include "model/units.h"

#include <math.h>

static int bath_of(const md_simulation *sim, int coupling_class)
{
    return sim->protocol.thermostat.bath_count ? md_engine_bath_of(sim, coupling_class) : 0;
}

static bool rescales(const md_thermostat *thermostat)
{
    return thermostat->kind == MD_THERMOSTAT_STOCHASTIC_RESCALE || thermostat->kind == MD_THERMOSTAT_WEAK;
}

static bool has_ramp(const md_protocol *protocol)
{
    for (int b = 0; b < md_bath_count(protocol); b++)
        if (md_bath_at(protocol, b).ramp.count)
            return true;
    return false;
}

static md_status check_bath(const md_thermostat *thermostat, const md_bath *bath, md_error *err)
{
    MD_TRY(md_check_ramp(&bath->ramp, err));
    if (!(bath->temperature >= 0))
        return md_fail(err, MD_BAD_INPUT, "the thermostat's temperature must not be negative");
    if (thermostat->kind == MD_THERMOSTAT_LANGEVIN &&
        !(bath->friction >= 0 && thermostat->hydrogen_friction >= 0))
        return md_fail(err, MD_BAD_INPUT, "friction must not be negative");
    if (rescales(thermostat) &&
        !(thermostat->interval > 0 && bath->time > 0 && (bath->degrees_of_freedom >= 1 || isinf(bath->time))))
        return md_fail(err, MD_BAD_INPUT,
                       "velocity rescaling needs a positive interval, time and number of degrees of freedom");
    if (bath->ramp.count && thermostat->interval < 1)
        return md_fail(err, MD_BAD_INPUT, "a temperature ramp needs a positive interval");
    return MD_OK;
}

static md_status check(const md_system *system, const md_protocol *protocol, const md_cell *cell,
                       md_error *err)
{
    (void)cell;
    const md_thermostat *thermostat = &protocol->thermostat;
    if (thermostat->bath_count < 0 || thermostat->bath_count > MD_MAX_BATHS)
        return md_fail(err, MD_BAD_INPUT, "a thermostat has at most %d baths", MD_MAX_BATHS);
    for (size_t a = 0; thermostat->bath_count && a < system->atoms.count; a++)
        if (system->atoms.at[a].bath >= thermostat->bath_count)
            return md_fail(err, MD_BAD_INPUT, "atom %zu belongs to a heat bath that does not exist", a + 1);
    for (int b = 0; thermostat->kind != MD_THERMOSTAT_NONE && b < md_bath_count(protocol); b++) {
        const md_bath bath = md_bath_at(protocol, b);
        MD_TRY(check_bath(thermostat, &bath, err));
    }
    return MD_OK;
}

/* Steps between the times when the host has work; zero if it has none. */
static int host_interval(const md_simulation *sim)
{
    const md_thermostat *thermostat = &sim->protocol.thermostat;
    return rescales(thermostat) || (thermostat->kind == MD_THERMOSTAT_LANGEVIN && has_ramp(&sim->protocol))
               ? thermostat->interval
               : 0;
}

static void set_friction(md_simulation *sim, void *own)
{
    (void)own;
    const md_protocol *protocol = &sim->protocol;
    const md_thermostat *thermostat = &protocol->thermostat;
    md_motion_view *motion = &sim->view.motion;
    motion->langevin = thermostat->kind == MD_THERMOSTAT_LANGEVIN;
    const int interval = host_interval(sim);
    /* On a ramp, each interval has the temperature of its middle. */
    const double middle =
        interval ? interval * floor((double)sim->step / interval) + 0.5 * (interval - 1) : 0;
    for (int c = 0; motion->langevin && c < sim->atoms.groups.class_count; c++) {
        const md_bath bath = md_bath_at(protocol, bath_of(sim, c));
        for (int light = 0; light < 2; light++) {
            const double rate =
                (light && !thermostat->bath_count ? thermostat->hydrogen_friction : bath.friction) *
                protocol->timestep;
            const double noise = sqrt(-expm1(-2 * rate) * protocol->boltzmann *
                                      md_bath_temperature(&bath, middle) * MD_ACCELERATION);
            motion->damping[2 * c + light] = -expm1(-rate);
            motion->noise[2 * c + light] = noise;
        }
    }
}

static int64_t next_stop(const md_simulation *sim, const void *own, int64_t limit)
{
    (void)own;
    return md_next_due(sim->step, host_interval(sim), limit);
}

static unsigned needs(const md_simulation *sim, const void *own, int64_t step)
{
    const md_thermostat *thermostat = &sim->protocol.thermostat;
    (void)own;
    if (!rescales(thermostat) || !md_is_due(step, thermostat->interval))
        return 0;
    return MD_NEEDS_CLASS_MOTION |
           (thermostat->on_step && thermostat->kind == MD_THERMOSTAT_WEAK ? MD_NEEDS_STEP_KINETIC : 0);
}

static double coupled_kinetic(const md_simulation *sim, int index, double kinetic, double felt)
{
    const md_protocol *protocol = &sim->protocol;
    const md_bath bath = md_bath_at(protocol, index);
    if (isinf(bath.time))
        return kinetic;
    const double mean =
        0.5 * bath.degrees_of_freedom * protocol->boltzmann * md_bath_temperature(&bath, (double)sim->step);
    const double elapsed = protocol->thermostat.interval * protocol->timestep / bath.time;
    if (protocol->thermostat.kind == MD_THERMOSTAT_WEAK)
        return fmax(0, kinetic + fmin(elapsed, 1) * (mean - felt));
    const uint32_t key[2] = {sim->view.motion.key[0], sim->view.motion.key[1] + (uint32_t)index};
    return md_rescaled_kinetic(kinetic, mean, bath.degrees_of_freedom, exp(-elapsed), key, sim->step);
}

static md_status lead(md_simulation *sim, void *own, md_lead *lead, md_error *err)
{
    const unsigned needed = needs(sim, own, sim->step);
    set_friction(sim, own);
    if (!needed)
        return MD_OK;
    MD_TRY(md_engine_class_motion(sim, err));
    MD_TRY(needed & MD_NEEDS_STEP_KINETIC ? md_engine_step_kinetic(sim, err) : MD_OK);
    const int classes = sim->atoms.groups.class_count;
    double kinetic[MD_MAX_BATHS] = {0}, scale[MD_MAX_BATHS];
    for (int c = 0; c < classes; c++)
        kinetic[bath_of(sim, c)] += md_engine_led_kinetic(sim, lead, c);
    for (int b = 0; b < MD_MAX_BATHS; b++) {
        scale[b] = 1;
        if (kinetic[b] > 0) {
            const double felt = needed & MD_NEEDS_STEP_KINETIC ? sim->step_kinetic[b] : kinetic[b],
                         coupled = coupled_kinetic(sim, b, kinetic[b], felt);
            scale[b] = sqrt(coupled / kinetic[b]);
            sim->bath_energy += kinetic[b] - coupled;
        }
    }
    for (int c = 0; c < classes; c++)
        lead->rescaling[c].scale *= scale[bath_of(sim, c)];
    lead->rescales = true;
    return MD_OK;
}

const md_action md_thermostat_action = {"thermostat",           .check = check, .plan = set_friction,
                                        .next_stop = next_stop, .needs = needs, .lead = lead};
