#include "coupling/barostat/motion.h"

#include "model/barostat.h"
#include "model/units.h"

#include <math.h>

/* What the push exceeds its target by. Off the diagonal, only elements above it are of use. */
static md_tensor excess_push(const md_cell_coupling *c)
{
    const md_barostat *barostat = &c->protocol->barostat;
    const double volume = md_cell_volume(&c->cell),
                 tension = barostat->surface_tension * md_cell_area(&c->cell);
    md_tensor excess;
    for (int d = 0; d < 3; d++) {
        const double target = barostat->follows_z && d < 2
                                  ? c->push.at[2][2] * MD_BAR
                                  : barostat->pressure[md_barostat_lead_axis(barostat, d)] * volume;
        excess.at[d][d] = c->push.at[d][d] - (target - (d < 2 ? tension : 0)) / MD_BAR;
        for (int e = d + 1; e < 3; e++)
            excess.at[d][e] = excess.at[e][d] = 0.5 * (c->push.at[d][e] + c->push.at[e][d]) -
                                                barostat->shear_pressure[d + e - 1] * volume / MD_BAR;
    }
    return excess;
}

/* Gives the axes that move together their mean, and those that stay zero. */
static void share_diagonal(const md_barostat *barostat, md_tensor *t)
{
    md_vec sum = {0}, count = {0};
    for (int d = 0; d < 3; d++) {
        const int first = md_barostat_lead_axis(barostat, d);
        sum.at[first] += t->at[d][d], count.at[first]++;
    }
    for (int d = 0; d < 3; d++) {
        const int first = md_barostat_lead_axis(barostat, d);
        t->at[d][d] = md_barostat_moves(barostat, d) ? sum.at[first] / count.at[first] : 0;
    }
}

static double compressibility_of(const md_barostat *barostat, int d, int e)
{
    return d == e ? barostat->compressibility[md_barostat_lead_axis(barostat, d)]
                  : barostat->shear_compressibility[d + e - 1];
}

/* The rate of strain for each unit of push. */
static double mobility(const md_cell_coupling *c, int d, int e)
{
    const md_barostat *barostat = &c->protocol->barostat;
    return compressibility_of(barostat, d, e) * MD_BAR / (3 * barostat->time * md_cell_volume(&c->cell));
}

/* Berendsen et al. (1984), and with noise Bernetti and Bussi (2020). Each axis is driven as if it were alone;
 * the mean over those that move together then has the right noise too. */
static void drive_by_rescaling(md_cell_motion *motion, const md_cell_coupling *c, const md_tensor *excess)
{
    const bool noisy = c->protocol->barostat.kind == MD_BAROSTAT_STOCHASTIC_RESCALE;
    for (int d = 0; d < 3; d++) {
        motion->rate.at[d][d] = mobility(c, d, d) * excess->at[d][d];
        if (noisy)
            motion->rate.at[d][d] += sqrt(2 * c->heat * mobility(c, d, d) / c->elapsed) * c->normal.at[d];
        for (int e = d + 1; e < 3; e++) /* one element takes both shears, so that the cell does not turn */
            motion->rate.at[d][e] = 2 * mobility(c, d, e) * excess->at[d][e];
    }
}

/* For each axis. */
static double piston_mass(const md_cell_coupling *c)
{
    const md_barostat *barostat = &c->protocol->barostat;
    if (barostat->kind == MD_BAROSTAT_MTTK)
        return barostat->mass / 3;
    return (barostat->particles > 0 ? barostat->particles : c->groups) * c->protocol->boltzmann *
           barostat->temperature * barostat->period * barostat->period;
}

/* Feller, Zhang, Pastor and Brooks (1995). */
static void drive_piston(md_cell_motion *motion, const md_cell_coupling *c, const md_tensor *excess)
{
    const double mass = piston_mass(c), memory = exp(-c->elapsed / c->protocol->barostat.decay);
    for (int d = 0; d < 3; d++) {
        /* The extra kT makes the volume, not its logarithm, the measure of the ensemble. */
        const double kick = 0.5 * c->elapsed * (excess->at[d][d] + c->heat) / mass;
        motion->rate.at[d][d] = memory * (motion->rate.at[d][d] + kick) + kick +
                                sqrt((1 - memory * memory) * c->heat / mass) * c->normal.at[d];
    }
}

double md_cell_slowing(const md_barostat *barostat, int groups)
{
    return barostat->kind == MD_BAROSTAT_BERENDSEN ? 0
           : barostat->kind == MD_BAROSTAT_MTTK    ? 1 + 1.0 / groups
                                                   : 1;
}

/* Martyna, Tuckerman, Tobias and Klein (1996), for a cell that keeps its shape. */
static void drive_mttk(md_cell_motion *motion, const md_cell_coupling *c, const md_tensor *excess)
{
    const md_protocol *protocol = c->protocol;
    const double mass = protocol->barostat.mass,
                 force = md_tensor_trace(excess) +
                         (md_cell_slowing(&protocol->barostat, c->groups) - 1) * md_tensor_trace(&c->kinetic),
                 kick = 0.5 * c->elapsed * force / mass;
    const md_chain_setting setting = {(int)fmax(protocol->thermostat.chain_length, 1), c->heat,
                                      protocol->barostat.decay, .degrees = 1, .first_mass = 9};
    double rate = motion->rate.at[0][0] + kick;
    rate = rate * md_chain_advance(&motion->chain, &setting, 0.5 * mass * rate * rate, c->elapsed) + kick;
    for (int d = 0; d < 3; d++)
        motion->rate.at[d][d] = rate;
}

/* Of component e of edge d: its acceleration for each unit of force. */
static double inverse_edge_mass(const md_cell_coupling *c, int d, int e)
{
    const md_barostat *barostat = &c->protocol->barostat;
    const double longest = fmax(c->cell.edge[0].x, fmax(c->cell.edge[1].y, c->cell.edge[2].z));
    return pow(2 * MD_PI / barostat->time, 2) * compressibility_of(barostat, d, e) * MD_BAR / (3 * longest);
}

/* Parrinello and Rahman (1981). Edge d has components up to d only, so the force on each missing one goes to
 * its mirror image. Edges that move together keep their proportions. */
static void drive_edges(md_cell_motion *motion, const md_cell_coupling *c, const md_tensor *excess)
{
    const md_barostat *barostat = &c->protocol->barostat;
    md_tensor *velocity = &motion->edge_velocity;
    md_vec dual[3], force[3];
    md_cell_dual(&c->cell, dual);
    for (int d = 0; d < 3; d++)
        force[d] = md_tensor_times(excess, dual[d]);
    for (int d = 0; d < 3; d++)
        for (int e = 0; e <= d; e++)
            velocity->at[d][e] +=
                c->elapsed * inverse_edge_mass(c, d, e) * (force[d].at[e] + (e < d ? force[e].at[d] : 0));
    motion->rate = (md_tensor){0};
    if (barostat->geometry == MD_CELL_FLEXIBLE) {
        for (int d = 0; d < 3; d++)
            md_tensor_add_outer(&motion->rate, 1,
                                md_vec_of(velocity->at[d][0], velocity->at[d][1], velocity->at[d][2]),
                                dual[d]);
        return;
    }
    for (int d = 0; d < 3; d++)
        motion->rate.at[d][d] = velocity->at[d][d] / c->cell.edge[d].at[d];
    share_diagonal(barostat, &motion->rate);
    for (int d = 0; d < 3; d++)
        for (int e = 0; e < 3; e++)
            velocity->at[d][e] = motion->rate.at[e][e] * c->cell.edge[d].at[e];
}

void md_cell_drive(md_cell_motion *motion, const md_cell_coupling *coupling)
{
    const md_barostat *barostat = &coupling->protocol->barostat;
    const md_tensor excess = excess_push(coupling);
    if (barostat->kind == MD_BAROSTAT_PISTON)
        drive_piston(motion, coupling, &excess);
    else if (barostat->kind == MD_BAROSTAT_MTTK)
        drive_mttk(motion, coupling, &excess);
    else if (barostat->kind == MD_BAROSTAT_PARRINELLO_RAHMAN)
        drive_edges(motion, coupling, &excess);
    else
        drive_by_rescaling(motion, coupling, &excess);
    share_diagonal(barostat, &motion->rate);
}

double md_cell_response(const md_cell_coupling *c, double stiffness)
{
    const md_barostat *barostat = &c->protocol->barostat;
    const bool inertial = md_cell_has_inertia(barostat->kind);
    md_tensor ease = {0}; /* the rate of strain, or its change in unit time, for each unit of push */
    for (int d = 0; d < 3; d++)
        ease.at[d][d] = barostat->kind == MD_BAROSTAT_PARRINELLO_RAHMAN
                            ? inverse_edge_mass(c, d, d) / pow(c->cell.edge[d].at[d], 2)
                        : inertial ? 1 / piston_mass(c)
                                   : mobility(c, d, d);
    share_diagonal(barostat, &ease);
    const double speed = stiffness * fmax(ease.at[0][0], fmax(ease.at[1][1], ease.at[2][2]));
    return c->elapsed * (inertial ? sqrt(speed) : speed);
}
