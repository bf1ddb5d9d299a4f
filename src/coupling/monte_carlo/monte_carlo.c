/* monte_carlo.c: a barostat that tries another volume, and keeps it by Metropolis's rule. The trial and its
 * undoing are both stretches on the same list and mesh plan, so neither moves any atom's data to the host. */
#include "coupling/monte_carlo/molecules.h"
#include "engine/internal.h"
#include "model/barostat.h"
#include "model/thermostat.h"
#include "offload/random.h"

#include <math.h>

#define LARGEST_MOVE 0.3   /* of the volume */
#define SMALLEST_MOVE 1e-3 /* A^3 */

/* The moves of the axes that a first axis leads. */
typedef struct {
    double size;        /* see md_volume_moves */
    double tried, kept; /* since it last changed */
} move;

typedef struct {
    move moves[3];
    int64_t tried, kept; /* in all */
    md_molecules molecules;
} monte_carlo;

static const md_schema schema = MD_SCHEMA(monte_carlo, MD_PLAIN(monte_carlo, moves),
                                          MD_PLAIN(monte_carlo, tried), MD_PLAIN(monte_carlo, kept));

static int interval_of(const md_simulation *sim)
{
    const md_protocol *protocol = &sim->protocol;
    const int slow = protocol->mesh_interval;
    return protocol->barostat.kind == MD_BAROSTAT_MONTE_CARLO
               ? slow * md_max(1, protocol->barostat.interval / slow)
               : 0;
}

static int64_t next_stop(const md_simulation *sim, const void *own, int64_t limit)
{
    (void)own;
    return md_next_due_past(sim->step, interval_of(sim), md_simulation_slow_offset(sim), limit);
}

static unsigned needs(const md_simulation *sim, const void *own, int64_t step)
{
    (void)own;
    return md_is_due(step - md_simulation_slow_offset(sim), interval_of(sim)) ? MD_NEEDS_MEASUREMENT : 0;
}

/* One of the first axes of the sets that move, or -1 if none does. */
static int pick_axis(const md_barostat *barostat, double uniform)
{
    int axes[3], count = 0;
    for (int d = 0; d < 3; d++)
        if (md_barostat_moves(barostat, d) && md_barostat_lead_axis(barostat, d) == d)
            axes[count++] = d;
    return count ? axes[md_min((int)(uniform * count), count - 1)] : -1;
}

static void adapt(move *m, const md_volume_moves *rule, double volume)
{
    if (fmod(m->tried, rule->tries_to_adapt) != 0)
        return;
    const double share = m->kept / m->tried;
    if (rule->acceptance > 0)
        m->size = fmin(LARGEST_MOVE * volume,
                       fmax(SMALLEST_MOVE, m->size * (share > 0 ? share / rule->acceptance : 0.5)));
    else if (share >= 0.75 || share <= 0.25)
        m->size = fmin(LARGEST_MOVE, share >= 0.75 ? m->size * 1.1 : m->size / 1.1);
    else
        return;
    m->tried = m->kept = 0;
}

static md_status stretch_molecules(md_simulation *sim, monte_carlo *mc, md_vec strain, const md_cell *back_to,
                                   md_error *err)
{
    md_stretch stretch = {0};
    md_vec growth;
    for (int d = 0; d < 3; d++)
        stretch.growth.at[d][d] = growth.at[d] = expm1(strain.at[d]);
    md_molecules_anticipate(&mc->molecules, &sim->memory, &sim->view.atoms, growth);
    return md_engine_stretch_now(sim, &stretch, back_to, !back_to, err);
}

/* `draw` has three numbers from 0 to 1. */
static md_status try_move(md_simulation *sim, monte_carlo *mc, md_vec draw, md_error *err)
{
    const md_protocol *protocol = &sim->protocol;
    const md_barostat *barostat = &protocol->barostat;
    const int axis = pick_axis(barostat, draw.x);
    if (axis < 0)
        return MD_OK;
    const bool in_volume = barostat->moves.acceptance > 0;
    move *m = &mc->moves[in_volume ? axis : 0];
    const double volume = md_cell_volume(&sim->cell), given = barostat->moves.first_size[axis];
    if (!(m->size > 0))
        m->size = given > 0 ? given : 0.01 * (in_volume ? volume : 1);
    int axes = 0;
    for (int d = 0; d < 3; d++)
        axes += md_barostat_lead_axis(barostat, d) == axis;
    const double change = (2 * draw.y - 1) * m->size,
                 log_ratio = in_volume ? log1p(fmax(change / volume, -0.9)) : log1p(change) * axes / 3;
    md_vec strain = {0};
    for (int d = 0; d < 3; d++)
        strain.at[d] = md_barostat_lead_axis(barostat, d) == axis ? log_ratio / axes : 0;

    md_measurement before, after;
    MD_TRY(md_simulation_measure(sim, &before, err));
    MD_TRY(stretch_molecules(sim, mc, strain, NULL, err));
    MD_TRY(md_simulation_measure(sim, &after, err));
    const double heat = protocol->boltzmann * md_ramp_temperature(protocol, sim->step, barostat->temperature),
                 cost = after.potential - before.potential + md_barostat_work(barostat, &after.cell) -
                        md_barostat_work(barostat, &before.cell) -
                        (double)mc->molecules.bodies * heat * log_ratio;
    const bool kept = cost <= -heat * log(draw.z) && !sim->control.capped;
    m->tried++, m->kept += kept, mc->tried++, mc->kept += kept;
    sim->bath_energy -= kept ? after.potential - before.potential : 0;
    MD_TRY(kept ? MD_OK : stretch_molecules(sim, mc, md_vec_scale(-1, strain), &before.cell, err));
    adapt(m, &barostat->moves, md_cell_volume(&sim->cell));
    return MD_OK;
}

static md_status depart(md_simulation *sim, void *own, md_error *err)
{
    monte_carlo *mc = own;
    if (!needs(sim, own, sim->step))
        return MD_OK;
    MD_TRY(md_engine_follow_cell(sim, err));
    md_molecules_prepare(&mc->molecules, &sim->memory, sim->system, &sim->atoms.groups, sim->builds);
    if (!mc->tried)
        md_engine_note(sim, "Pressure control: Monte Carlo moves of %lld molecules every %d steps",
                       (long long)mc->molecules.bodies, interval_of(sim));
    const md_vec normal = normal_vector(sim->view.motion.key, sim->step, MD_STREAM_CELL);
    return try_move(
        sim, mc, md_vec_of(md_uniform_of(normal.x), md_uniform_of(normal.y), md_uniform_of(normal.z)), err);
}

const md_action md_monte_carlo_action = {"monte_carlo", &schema, .next_stop = next_stop, .needs = needs,
                                         .depart = depart};
