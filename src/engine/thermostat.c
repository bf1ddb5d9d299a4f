/* thermostat.c: heat baths and the removal of drift. The host decides from a few sums for each class. */
#include "engine/thermostat.h"

#include "engine/internal.h"
#include "integrate/rescale.h"
#include "model/units.h"

#include <math.h>
#include <string.h>

int md_bath_count(const md_protocol *protocol)
{
    return protocol->thermostat.bath_count ? protocol->thermostat.bath_count : 1;
}

md_bath md_bath_at(const md_protocol *protocol, int index)
{
    const md_thermostat *t = &protocol->thermostat;
    return t->bath_count
               ? t->bath[index]
               : (md_bath){t->temperature, t->friction, t->time, protocol->degrees_of_freedom, t->ramp};
}

static int bath_of(const md_simulation *sim, int coupling_class)
{
    return sim->protocol.thermostat.bath_count ? sim->atoms.groups.classes[coupling_class].bath : 0;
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
    bool valid = bath->temperature >= 0;
    for (size_t p = 0; p < bath->ramp.count; p++) {
        valid &= bath->ramp.point[p].temperature >= 0;
        if (p && !(bath->ramp.point[p].step >= bath->ramp.point[p - 1].step))
            return md_fail(err, MD_BAD_INPUT, "the points of a temperature ramp must be in order of time");
    }
    if (!valid)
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

md_status md_engine_check_thermostat(const md_system *system, const md_protocol *protocol, md_error *err)
{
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

int md_engine_thermostat_interval(const md_simulation *sim)
{
    const md_thermostat *thermostat = &sim->protocol.thermostat;
    return rescales(thermostat) || (thermostat->kind == MD_THERMOSTAT_LANGEVIN && has_ramp(&sim->protocol))
               ? thermostat->interval
               : 0;
}

double md_engine_ramp_temperature(const md_simulation *sim, double otherwise)
{
    const md_bath bath = md_bath_at(&sim->protocol, 0);
    return sim->protocol.thermostat.kind && bath.ramp.count ? md_bath_temperature(&bath, (double)sim->step)
                                                            : otherwise;
}

void md_engine_set_friction(md_simulation *sim)
{
    const md_protocol *protocol = &sim->protocol;
    const md_thermostat *thermostat = &protocol->thermostat;
    md_motion_view *motion = &sim->view.motion;
    const int interval = md_engine_thermostat_interval(sim);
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
            sim->stamp = noise == motion->noise[2 * c + light] ? sim->stamp : 0;
            motion->damping[2 * c + light] = -expm1(-rate);
            motion->noise[2 * c + light] = noise;
        }
    }
}

static bool rescales_at(const md_simulation *sim, int64_t step)
{
    return rescales(&sim->protocol.thermostat) && step % sim->protocol.thermostat.interval == 0;
}

static bool stops_drift_at(const md_simulation *sim, int64_t step)
{
    return sim->protocol.momentum_interval > 0 && step % sim->protocol.momentum_interval == 0;
}

bool md_engine_couples_at(const md_simulation *sim, int64_t step)
{
    return rescales_at(sim, step) || stops_drift_at(sim, step);
}

bool md_engine_thermostat_measures_at(const md_simulation *sim, int64_t step)
{
    const md_thermostat *thermostat = &sim->protocol.thermostat;
    return thermostat->on_step && thermostat->kind == MD_THERMOSTAT_WEAK && !thermostat->bath_count &&
           rescales_at(sim, step);
}

static md_status know_kinetic(md_simulation *sim, md_error *err)
{
    md_launch_sums sums;
    if (sim->kinetic_known)
        return MD_OK;
    MD_TRY(md_engine_launch(sim, md_plain_launch(sim, MD_PHASE(KINETIC)), &sums, err));
    memcpy(sim->coupling_sums, sums.coupling, sizeof sim->coupling_sums);
    return MD_OK;
}

static double class_kinetic(const md_simulation *sim, int c)
{
    return sim->coupling_sums[MD_W_CLASSES + MD_CLASS_WORDS * c];
}

static md_vec class_momentum(const md_simulation *sim, int c)
{
    const double *words = sim->coupling_sums + MD_W_CLASSES + MD_CLASS_WORDS * c;
    return md_vec_of(words[1], words[2], words[3]);
}

/* The velocity of the centre of mass of the momentum set that holds this class. */
static md_vec drift_of(const md_simulation *sim, int own)
{
    const md_groups *groups = &sim->atoms.groups;
    md_vec momentum = {0};
    double mass = 0;
    for (int c = 0; c < groups->class_count; c++)
        if (groups->classes[c].momentum_set == groups->classes[own].momentum_set) {
            momentum = md_vec_add(momentum, class_momentum(sim, c));
            mass += groups->classes[c].free_mass;
        }
    const bool stopped = mass > 0 && groups->classes[own].momentum_set != MD_FREE_TO_DRIFT;
    return md_vec_scale(stopped ? 1 / mass : 0, momentum);
}

static double coupled_kinetic(const md_simulation *sim, int index, double kinetic)
{
    const md_protocol *protocol = &sim->protocol;
    const md_bath bath = md_bath_at(protocol, index);
    if (isinf(bath.time))
        return kinetic;
    const double mean =
        0.5 * bath.degrees_of_freedom * protocol->boltzmann * md_bath_temperature(&bath, (double)sim->step);
    const double elapsed = protocol->thermostat.interval * protocol->timestep / bath.time;
    const double felt = md_engine_thermostat_measures_at(sim, sim->step) ? sim->measurement.kinetic : kinetic;
    if (protocol->thermostat.kind == MD_THERMOSTAT_WEAK)
        return fmax(0, kinetic + fmin(elapsed, 1) * (mean - felt));
    const uint32_t key[2] = {sim->view.motion.key[0], sim->view.motion.key[1] + (uint32_t)index};
    return md_rescaled_kinetic(kinetic, mean, bath.degrees_of_freedom, exp(-elapsed), key, sim->step);
}

md_status md_engine_couple(md_simulation *sim, md_launch *launch, md_error *err)
{
    md_engine_set_friction(sim);
    if (!md_engine_couples_at(sim, sim->step))
        return MD_OK;
    MD_TRY(know_kinetic(sim, err));
    const md_groups *groups = &sim->atoms.groups;
    md_rescaling change[MD_MAX_CLASSES] = {0};
    double kinetic[MD_MAX_BATHS] = {0}, scale[MD_MAX_BATHS];
    for (int c = 0; c < groups->class_count; c++) {
        const md_vec drift = stops_drift_at(sim, sim->step) ? drift_of(sim, c) : md_vec_of(0, 0, 0);
        const md_vec mean = md_vec_step(class_momentum(sim, c), -0.5 * groups->classes[c].free_mass, drift);
        const double lost = md_vec_dot(mean, drift) / MD_ACCELERATION;
        change[c].drift = drift;
        kinetic[bath_of(sim, c)] += class_kinetic(sim, c) - lost;
        sim->bath_energy += lost;
    }
    for (int b = 0; b < MD_MAX_BATHS; b++) {
        scale[b] = 1;
        if (rescales_at(sim, sim->step) && kinetic[b] > 0) {
            const double coupled = coupled_kinetic(sim, b, kinetic[b]);
            scale[b] = sqrt(coupled / kinetic[b]);
            sim->bath_energy += kinetic[b] - coupled;
        }
    }
    for (int c = 0; c < groups->class_count; c++)
        change[c].scale = scale[bath_of(sim, c)];
    launch->phases |= MD_PHASE(RESCALE);
    launch->velocity_scale = change[0].scale;
    launch->velocity_drift = change[0].drift;
    if (groups->class_count > 1)
        md_memory_write(&sim->memory, sim->view.motion.rescaling, change, sizeof change);
    return MD_OK;
}

md_status md_simulation_bath_kinetic(md_simulation *sim, double kinetic[MD_MAX_BATHS], md_error *err)
{
    MD_TRY(know_kinetic(sim, err));
    memset(kinetic, 0, sizeof(double[MD_MAX_BATHS]));
    for (int c = 0; c < sim->atoms.groups.class_count; c++)
        kinetic[bath_of(sim, c)] += class_kinetic(sim, c);
    return MD_OK;
}
