#include "coupling/barostat/motion.h"

#include "model/barostat.h"
#include "model/units.h"

#include <math.h>

/* A coupling costs about two steps more than a plain one. A liquid resists a sudden stretch ten times more
 * than a slow one, which is why so many couplings must fit into the barostat's own time. */
enum { USUAL_INTERVAL = 20, COUPLINGS_PER_PERIOD = 40, COUPLINGS_PER_RELAXATION = 25 };

#define ROOM_TEMPERATURE 300.0 /* a colder piston is lighter, and swings faster than its period says */
#define MOST_HALF_STRAIN 0.02  /* reached only far from equilibrium */

/* Gives the axes that move together their mean, and those that stay zero. */
static md_vec shared(const md_barostat *barostat, md_vec value)
{
    md_vec sum = {0}, count = {0}, mean = {0};
    for (int d = 0; d < 3; d++)
        sum.at[md_barostat_lead_axis(barostat, d)] += value.at[d],
            count.at[md_barostat_lead_axis(barostat, d)]++;
    for (int d = 0; d < 3; d++)
        if (md_barostat_moves(barostat, d))
            mean.at[d] =
                sum.at[md_barostat_lead_axis(barostat, d)] / count.at[md_barostat_lead_axis(barostat, d)];
    return mean;
}

md_barostat_plan md_barostat_plan_of(const md_protocol *protocol, int groups)
{
    const md_barostat *barostat = &protocol->barostat;
    md_barostat_plan plan = {*barostat, .heat = protocol->boltzmann * barostat->temperature};
    if (barostat->kind == MD_BAROSTAT_NONE)
        return plan;
    double wanted = barostat->interval > 0 ? barostat->interval : USUAL_INTERVAL;
    if (barostat->kind != MD_BAROSTAT_PISTON)
        wanted = fmin(wanted, barostat->time / (COUPLINGS_PER_RELAXATION * protocol->timestep) + 1e-6);
    plan.interval = protocol->mesh_interval * (int)fmax(1, wanted / protocol->mesh_interval);
    plan.elapsed = plan.interval * protocol->timestep;
    if (barostat->kind == MD_BAROSTAT_PISTON) {
        const double swing = barostat->period * sqrt(fmin(1, barostat->temperature / ROOM_TEMPERATURE));
        plan.elapsed = fmin(plan.elapsed, swing / COUPLINGS_PER_PERIOD);
        plan.mass = groups * plan.heat * barostat->period * barostat->period;
    }
    return plan;
}

/* Keeps the rate itself within what the cell may follow. */
static md_vec limited(const md_barostat_plan *plan, md_vec rate)
{
    const double most = 2 * MOST_HALF_STRAIN / plan->elapsed;
    rate = shared(&plan->request, rate);
    for (int d = 0; d < 3; d++)
        rate.at[d] = fmax(-most, fmin(most, rate.at[d]));
    return rate;
}

/* Each axis is driven as if it were alone. The mean over those that move together has the right noise too. */
md_vec md_barostat_drive(const md_barostat_plan *plan, md_vec rate, const md_cell *cell, md_vec push,
                         md_vec normal)
{
    const md_barostat *barostat = &plan->request;
    const double volume = md_cell_volume(cell), area = md_cell_area(cell);
    for (int d = 0; d < 3; d++) {
        const int first = md_barostat_lead_axis(barostat, d);
        const double target =
            barostat->follows_z && d < 2 ? push.z * MD_BAR : barostat->pressure[first] * volume;
        const double force = push.at[d] - (target - (d < 2 ? barostat->surface_tension * area : 0)) / MD_BAR;
        if (barostat->kind == MD_BAROSTAT_PISTON) {
            /* The extra kT makes the volume, not its logarithm, the measure of the ensemble. */
            const double kick = 0.5 * plan->elapsed * (force + plan->heat) / plan->mass;
            const double memory = exp(-plan->elapsed / barostat->decay);
            rate.at[d] = memory * (rate.at[d] + kick) + kick +
                         sqrt((1 - memory * memory) * plan->heat / plan->mass) * normal.at[d];
        } else {
            const double mobility = barostat->compressibility[first] * MD_BAR / (3 * barostat->time * volume);
            rate.at[d] = mobility * force;
            if (barostat->kind == MD_BAROSTAT_STOCHASTIC_RESCALE)
                rate.at[d] += sqrt(2 * plan->heat * mobility / plan->elapsed) * normal.at[d];
        }
    }
    return limited(plan, rate);
}

md_vec md_barostat_half_strain(const md_barostat_plan *plan, md_vec rate)
{
    return md_vec_scale(0.5 * plan->elapsed, limited(plan, rate));
}
