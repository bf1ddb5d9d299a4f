#include "coupling/barostat/interval.h"

#include "model/barostat.h"

#include <math.h>

#define TRIAL_STRAIN 5e-4
#define VOLUME_CHANGE 0.02 /* after which the stiffness is measured again */
enum { STEPS_TO_MEASURE = 2000, STEPS_WHILE_UNSTABLE = 100, UNSTABLE_MEASUREMENTS = 4 };

/* Limits of md_cell_response. At the first two, frequencies and relaxation times are right to about 2%. */
#define CLOSE_PHASE 0.75
#define CLOSE_SHARE 0.25
#define SAFE_RESPONSE 1.8
#define UNSTABLE_RESPONSE 2.0

#define LONGEST_TIME 0.04   /* ps; the pressure of a liquid forgets its past in little more */
#define LARGEST_STRAIN 0.01 /* in one coupling; reached only far from equilibrium */

md_tensor md_measured_push(const md_simulation *sim)
{
    md_tensor push = sim->measurement.group_virial;
    md_tensor_add(&push, 1, &sim->measurement.group_kinetic_tensor);
    if (sim->protocol.barostat.counts_fixed_atoms)
        md_tensor_add(&push, -1, &sim->measurement.fixed_virial);
    else
        for (int d = 0; d < 3; d++)
            push.at[d][d] -= sim->fixed_push.at[d];
    return push;
}

/* Stretches all axes that move, and lets go again. */
static md_status measure_stiffness(md_simulation *sim, md_stiffness *stiffness, md_error *err)
{
    const md_barostat *barostat = &sim->protocol.barostat;
    md_stretch there = {0}, back = {0};
    for (int d = 0; d < 3; d++)
        if (md_barostat_moves(barostat, d))
            there.growth.at[d][d] = expm1(TRIAL_STRAIN), back.growth.at[d][d] = expm1(-TRIAL_STRAIN);
    const md_cell cell = sim->cell;
    MD_TRY(md_engine_stretch_now(sim, &there, NULL, true, err));
    const md_tensor strained = md_measured_push(sim);
    MD_TRY(md_engine_stretch_now(sim, &back, &cell, true, err));
    const md_tensor relaxed = md_measured_push(sim);
    double sum = 0, axes = 0;
    stiffness->value = 0;
    for (int d = 0; d < 3; d++)
        if (md_barostat_moves(barostat, d)) {
            const double fall = (relaxed.at[d][d] - strained.at[d][d]) / TRIAL_STRAIN;
            stiffness->value = fmax(stiffness->value, fall);
            sum += fall, axes++;
        }
    stiffness->bulk = axes ? sum / (axes * axes) : 0;
    return MD_OK;
}

md_status md_stiffness_update(md_stiffness *stiffness, md_simulation *sim, md_cell_coupling coupling,
                              md_error *err)
{
    const double volume = md_cell_volume(&sim->cell);
    if (fabs(stiffness->volume / volume - 1) < VOLUME_CHANGE &&
        llabs(sim->step - stiffness->step) < (stiffness->unstable ? STEPS_WHILE_UNSTABLE : STEPS_TO_MEASURE))
        return MD_OK;
    MD_TRY(measure_stiffness(sim, stiffness, err));
    stiffness->volume = volume, stiffness->step = sim->step;
    coupling.elapsed = sim->protocol.mesh_interval * sim->protocol.timestep;
    /* Atoms that clash at the start are stiff only for a moment. */
    const bool unstable = md_cell_response(&coupling, stiffness->value) > UNSTABLE_RESPONSE;
    stiffness->unstable = unstable ? stiffness->unstable + 1 : 0;
    if (stiffness->unstable < UNSTABLE_MEASUREMENTS)
        return MD_OK;
    return md_fail(err, MD_FAILED,
                   "pressure control is unstable at step %lld: the system is too stiff for it, even at the "
                   "shortest interval; give the barostat a longer period or time",
                   (long long)sim->step);
}

static bool follows_closely(md_cell_motion motion, const md_cell_coupling *coupling, double stiffness)
{
    const md_barostat *barostat = &coupling->protocol->barostat;
    if (md_cell_response(coupling, stiffness) >
        (md_cell_has_inertia(barostat->kind) ? CLOSE_PHASE : CLOSE_SHARE))
        return false;
    if (barostat->kind == MD_BAROSTAT_PISTON && coupling->elapsed > barostat->decay / 2)
        return false;
    md_cell_drive(&motion, coupling);
    for (int d = 0; d < 3; d++)
        if (fabs(motion.rate.at[d][d]) * coupling->elapsed > LARGEST_STRAIN)
            return false;
    return true;
}

int md_barostat_interval(const md_cell_motion *motion, md_cell_coupling coupling, double stiffness)
{
    /* Round numbers fall on the steps at which other things stop the device anyway. */
    static const int slow_steps[] = {100, 50, 25, 20, 10, 5, 4, 2};
    const md_protocol *protocol = coupling.protocol;
    const int slow = protocol->mesh_interval,
              given = protocol->barostat.interval ? slow * md_max(1, protocol->barostat.interval / slow) : 0;
    coupling.elapsed = given * protocol->timestep;
    if (given && md_cell_response(&coupling, stiffness) < SAFE_RESPONSE)
        return given;
    const double longest = given ? given : fmin(20, LONGEST_TIME / protocol->timestep + 1e-6);
    coupling.normal = md_vec_of(0, 0, 0); /* or the interval would depend on the noise that it then scales */
    for (size_t n = 0; n < sizeof slow_steps / sizeof *slow_steps; n++) {
        const double steps = (double)slow_steps[n] * slow;
        coupling.elapsed = steps * protocol->timestep;
        if (steps <= longest && follows_closely(*motion, &coupling, stiffness))
            return (int)steps;
    }
    return slow;
}
