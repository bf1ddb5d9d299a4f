/* thermostat.c: the heat baths that scale velocities. They decide from a few sums for each coupling class. */
#include "model/thermostat.h"
#include "coupling/thermostat/chain.h"
#include "coupling/thermostat/stochastic.h"
#include "engine/internal.h"
#include "model/units.h"

#include <math.h>

typedef struct {
    md_thermostat_kind kind;
    md_chain chain[MD_MAX_BATHS];
    md_kinetic_mean mean;       /* since the last coupling */
    double owed;                /* the kinetic energy that the next coupling will give for those steps */
    double scale[MD_MAX_BATHS]; /* of the last coupling, for logs; zero before the first */
} baths;

static const md_schema schema =
    MD_SCHEMA(baths, MD_PLAIN(baths, kind), MD_PLAIN(baths, chain), MD_PLAIN(baths, mean),
              MD_PLAIN(baths, owed), MD_PLAIN(baths, scale));

static md_status check(const md_system *system, const md_protocol *protocol, const md_cell *cell,
                       md_error *err)
{
    (void)cell;
    return md_thermostat_check(system, protocol, err);
}

static bool feels_mean(const md_thermostat *thermostat)
{
    return md_thermostat_scales(thermostat) && thermostat->feels == MD_FEELS_EVERY_STEP;
}

/* Friction on the half step before a kick would lag behind it, and Nose-Hoover's swing would then grow. */
static bool scales_on_step(const md_thermostat *thermostat)
{
    return thermostat->feels == MD_FEELS_STEP || thermostat->kind == MD_THERMOSTAT_NOSE_HOOVER;
}

static void plan(md_simulation *sim, void *own)
{
    baths *data = own;
    const md_thermostat *thermostat = &sim->protocol.thermostat;
    if (data->kind != thermostat->kind)
        *data = (baths){.kind = thermostat->kind};
    sim->view.motion.sums_kinetic |= feels_mean(thermostat);
}

/* Between the couplings around this step; zero if there are none. */
static int interval_at(const md_simulation *sim, int64_t step)
{
    const md_thermostat *thermostat = &sim->protocol.thermostat;
    if (feels_mean(thermostat) && step - sim->cycle_origin <= MD_EXACT_STEPS)
        return 1;
    return md_thermostat_scales(thermostat) ? thermostat->interval : 0;
}

static int64_t next_stop(const md_simulation *sim, const void *own, int64_t limit)
{
    (void)own;
    return md_next_due_past(sim->step, interval_at(sim, sim->step + 1), sim->protocol.thermostat.offset,
                            limit);
}

static unsigned needs(const md_simulation *sim, const void *own, int64_t step)
{
    (void)own;
    const md_thermostat *thermostat = &sim->protocol.thermostat;
    if (!md_is_due(step - thermostat->offset, interval_at(sim, step)))
        return 0;
    return MD_NEEDS_CLASS_MOTION | (scales_on_step(thermostat) ? MD_NEEDS_STEP_KINETIC : 0);
}

/* What the bath makes of the kinetic energy that it feels, in `steps` steps. */
static double coupled_kinetic(const md_simulation *sim, md_chain *chain, int index, double kinetic,
                              double steps)
{
    const md_protocol *protocol = &sim->protocol;
    const md_thermostat *thermostat = &protocol->thermostat;
    const md_bath bath = md_bath_at(protocol, index);
    const int64_t last_felt = sim->step - feels_mean(thermostat);
    const double heat = protocol->boltzmann * md_bath_temperature(&bath, (double)last_felt),
                 mean = 0.5 * bath.degrees_of_freedom * heat, elapsed = steps * protocol->timestep;
    if (isinf(bath.time) || (thermostat->kind == MD_THERMOSTAT_NOSE_HOOVER && heat == 0))
        return kinetic;
    if (thermostat->kind == MD_THERMOSTAT_WEAK)
        return kinetic + elapsed / bath.time * (mean - kinetic);
    if (thermostat->kind == MD_THERMOSTAT_STOCHASTIC_RESCALE) {
        const uint32_t key[2] = {sim->view.motion.key[0], sim->view.motion.key[1] + (uint32_t)index};
        return md_rescaled_kinetic(kinetic, mean, bath.degrees_of_freedom, exp(-elapsed / bath.time), key,
                                   sim->step);
    }
    if (thermostat->chain_length) {
        const md_chain_setting setting = {thermostat->chain_length, heat, bath.time, bath.degrees_of_freedom,
                                          bath.degrees_of_freedom};
        return kinetic * pow(md_chain_advance(chain, &setting, kinetic, elapsed), 2);
    }
    const double change = elapsed * pow(2 * MD_PI / bath.time, 2) * (kinetic / mean - 1);
    chain->position[0] += elapsed * (chain->friction[0] + change / 2);
    chain->friction[0] += change;
    return kinetic * exp(-2 * elapsed * chain->friction[0]);
}

static md_status arrive(md_simulation *sim, void *own, bool stepped, md_error *err)
{
    (void)err;
    baths *data = own;
    if (!stepped || !feels_mean(&sim->protocol.thermostat))
        return MD_OK;
    md_kinetic_mean_add(&data->mean, &sim->launch_kinetic);
    const double felt = data->mean.sum / data->mean.steps;
    md_chain chain = data->chain[0];
    data->owed = coupled_kinetic(sim, &chain, 0, felt, data->mean.steps) - felt;
    return MD_OK;
}

static int bath_of(const md_simulation *sim, int coupling_class)
{
    return sim->protocol.thermostat.bath_count ? md_engine_bath_of(sim, coupling_class) : 0;
}

/* Each bath's kinetic energy on the step or half a step before, without any drift that the lead removes. */
static md_status find_kinetic(md_simulation *sim, const md_lead *lead, bool on_step,
                              double kinetic[MD_MAX_BATHS], md_error *err)
{
    const md_thermostat *thermostat = &sim->protocol.thermostat;
    MD_TRY(md_engine_class_motion(sim, err));
    MD_TRY(on_step ? md_engine_step_kinetic(sim, err) : MD_OK);
    for (int b = 0; on_step && b < MD_MAX_BATHS; b++)
        kinetic[thermostat->bath_count ? b : 0] += sim->step_kinetic[b];
    for (int c = 0; c < sim->atoms.groups.class_count; c++)
        kinetic[bath_of(sim, c)] +=
            md_engine_led_kinetic(sim, lead, c) - (on_step ? sim->class_motion[c].kinetic : 0);
    return MD_OK;
}

static md_status lead(md_simulation *sim, void *own, md_lead *lead, md_error *err)
{
    baths *data = own;
    const md_thermostat *thermostat = &sim->protocol.thermostat;
    const unsigned needed = needs(sim, own, sim->step);
    sim->view.lead.rescales_on_step = needed & MD_NEEDS_STEP_KINETIC;
    if (!needed)
        return MD_OK;
    double scaled[MD_MAX_BATHS] = {0}, kinetic[MD_MAX_BATHS] = {0}, *scale = data->scale;
    MD_TRY(find_kinetic(sim, lead, scales_on_step(thermostat), scaled, err));
    MD_TRY(find_kinetic(sim, lead, thermostat->feels == MD_FEELS_STEP, kinetic, err));
    const md_kinetic_mean mean = data->mean;
    data->mean = (md_kinetic_mean){0};
    const double most = thermostat->largest_scale > 0 ? thermostat->largest_scale : INFINITY,
                 steps = feels_mean(thermostat) ? mean.steps : thermostat->interval;
    for (int b = 0; b < MD_MAX_BATHS; b++) {
        scale[b] = 1;
        if (!(kinetic[b] > 0 && steps > 0))
            continue;
        const double felt = feels_mean(thermostat) ? mean.sum / steps : kinetic[b],
                     gain = coupled_kinetic(sim, &data->chain[b], b, felt, steps) - felt;
        if (!isfinite(gain))
            return md_fail(
                err, MD_FAILED,
                "the thermostat is unstable at step %lld; couple more often, or with a longer time",
                (long long)sim->step);
        scale[b] = fmin(most, fmax(1 / most, sqrt(fmax(0, 1 + gain / kinetic[b]))));
        sim->bath_energy += (1 - scale[b] * scale[b]) * scaled[b];
    }
    for (int c = 0; c < sim->atoms.groups.class_count; c++)
        lead->rescaling[c].scale *= scale[bath_of(sim, c)];
    lead->rescales = true;
    return MD_OK;
}

const md_action md_thermostat_action = {"thermostat", &schema, check,  plan,
                                        next_stop,    needs,   arrive, .lead = lead};
