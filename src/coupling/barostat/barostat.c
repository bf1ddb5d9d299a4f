/* barostat.c: turns a measurement into a stretch of the cell, which the device applies as part of the next
 * step; so no force is evaluated for the barostat alone.
 *
 * Unless the protocol asks for each stretch at once, half of it comes in the step after its measurement, and
 * half in the step before the next. Each measurement then lies in the middle of a move, as it does when the
 * cell moves at every step, and the noise in the pressure neither heats nor cools the volume. */
#include "model/barostat.h"
#include "coupling/barostat/interval.h"
#include "coupling/monte_carlo/molecules.h"
#include "engine/molecular.h"
#include "model/thermostat.h"
#include "offload/random.h"

#include <math.h>

#define WILDEST_STRAIN 0.25 /* in one coupling */

typedef struct {
    md_barostat_kind kind;
    md_cell_motion motion; /* of which md_state has the diagonal rates, unless stretches come at once */
    md_stiffness stiffness;
    int64_t first_step;
    int32_t interval; /* steps; zero until it is chosen */
    uint64_t noted;   /* a bit for each interval, modulo 64, that the log has named */
    md_molecules molecules;
} barostat;

static const md_schema schema = MD_SCHEMA(
    barostat, MD_PLAIN(barostat, kind), MD_PLAIN(barostat, motion.rate),
    MD_PLAIN(barostat, motion.edge_velocity), MD_PLAIN(barostat, motion.chain), MD_PLAIN(barostat, stiffness),
    MD_PLAIN(barostat, first_step), MD_PLAIN(barostat, interval), MD_PLAIN(barostat, noted));

static md_status check(const md_system *system, const md_protocol *protocol, const md_cell *cell,
                       md_error *err)
{
    (void)system;
    return md_barostat_check(&protocol->barostat, cell, err);
}

static bool acts(const md_simulation *sim)
{
    return sim->protocol.barostat.kind != MD_BAROSTAT_NONE &&
           sim->protocol.barostat.kind != MD_BAROSTAT_MONTE_CARLO;
}

static void plan(md_simulation *sim, void *own)
{
    barostat *b = own;
    const md_barostat *request = &sim->protocol.barostat;
    sim->view.motion.groups_lag = request->feels_half_step;
    if (b->kind != request->kind) {
        sim->strain_rate = md_vec_scale(b->kind == MD_BAROSTAT_NONE, sim->strain_rate);
        *b = (barostat){.kind = request->kind};
    }
    if (b->interval % sim->protocol.mesh_interval)
        b->interval = 0;
}

static bool couples_at(const md_simulation *sim, const barostat *b, int64_t step)
{
    return md_is_due(step - md_simulation_slow_offset(sim), b->interval);
}

static bool is_starting(const md_simulation *sim, const barostat *b)
{
    return !sim->protocol.barostat.interval && llabs(sim->step - b->first_step) < MD_EXACT_STEPS;
}

/* Their pressure needs the host, so later steps make do with that of the groups, which has the same mean. */
static bool moves_molecules(const md_simulation *sim, const barostat *b)
{
    return sim->protocol.barostat.begins_with_molecules && is_starting(sim, b);
}

static unsigned needs(const md_simulation *sim, const void *own, int64_t step)
{
    return couples_at(sim, own, step) ? MD_NEEDS_PUSH : 0;
}

static int64_t next_stop(const md_simulation *sim, const void *own, int64_t limit)
{
    const barostat *b = own;
    const int64_t next = md_next_due_past(sim->step, b->interval, md_simulation_slow_offset(sim), limit + 2),
                  stop = sim->protocol.barostat.at_once || next == sim->step + 1 ? next : next - 1;
    return stop < limit ? stop : limit;
}

/* The stretch of `halves` half intervals. */
static md_stretch stretch_of(const md_simulation *sim, const barostat *b, int halves)
{
    const md_barostat *request = &sim->protocol.barostat;
    const double time = 0.5 * halves * b->interval * sim->protocol.timestep,
                 slowing = md_cell_slowing(request, sim->view.atoms.groups);
    md_stretch stretch = {0};
    for (int d = 0; d < 3; d++) {
        const bool moves = md_barostat_moves(request, d);
        const double strain =
            moves ? time * (request->at_once ? b->motion.rate.at[d][d] : sim->strain_rate.at[d]) : 0;
        /* Parrinello and Rahman's edges move at a steady speed, not at a steady rate of strain. */
        stretch.growth.at[d][d] = request->kind == MD_BAROSTAT_PARRINELLO_RAHMAN ? strain : expm1(strain);
        stretch.speed_growth.at[d][d] = expm1(-slowing * log1p(stretch.growth.at[d][d]));
        for (int e = d + 1; e < 3; e++) {
            stretch.growth.at[d][e] = time * b->motion.rate.at[d][e];
            stretch.speed_growth.at[e][d] = -slowing * stretch.growth.at[d][e];
        }
    }
    return stretch;
}

/* Gives the bath the work of the stretch next to the measurement at hand. */
static void book_stretch(md_simulation *sim, const barostat *b)
{
    const md_stretch stretch = stretch_of(sim, b, sim->protocol.barostat.at_once ? 2 : 1);
    const md_tensor push = md_measured_push(sim), *kinetic = &sim->measurement.group_kinetic_tensor;
    for (int d = 0; d < 3; d++)
        for (int e = 0; e < 3; e++)
            sim->bath_energy += (push.at[d][e] - kinetic->at[d][e]) * log1p(stretch.growth.at[d][e]) -
                                kinetic->at[d][e] * log1p(stretch.speed_growth.at[d][e]);
    /* The push falls in the course of a stretch. Halves on both sides of the measurement make up for that. */
    if (sim->protocol.barostat.at_once)
        sim->bath_energy -= 0.5 * b->stiffness.bulk * pow(md_tensor_trace(&stretch.growth), 2);
}

static md_status arrive(md_simulation *sim, void *own, bool stepped, md_error *err)
{
    if (!stepped || sim->protocol.barostat.at_once || !couples_at(sim, own, sim->step))
        return MD_OK;
    MD_TRY(md_engine_push(sim, err));
    book_stretch(sim, own);
    return MD_OK;
}

static void note_interval(const md_simulation *sim, barostat *b)
{
    static const char *const names[] = {[MD_BAROSTAT_PISTON] = "Langevin piston",
                                        [MD_BAROSTAT_STOCHASTIC_RESCALE] = "stochastic cell rescaling",
                                        [MD_BAROSTAT_BERENDSEN] = "Berendsen",
                                        [MD_BAROSTAT_PARRINELLO_RAHMAN] = "Parrinello-Rahman",
                                        [MD_BAROSTAT_MTTK] = "MTTK"};
    const uint64_t bit = (uint64_t)1 << b->interval % 64;
    const int given = sim->protocol.barostat.interval;
    if (!(b->noted & bit))
        md_engine_note(sim, "Pressure control: %s, from the pressure of hydrogen groups every %d steps%s",
                       names[b->kind], b->interval,
                       b->interval + sim->protocol.mesh_interval <= given
                           ? ", since the system is too stiff for the job's own interval"
                           : "");
    b->noted |= bit;
}

static md_status depart(md_simulation *sim, void *own, md_error *err)
{
    barostat *b = own;
    const md_protocol *protocol = &sim->protocol;
    const bool first = !b->interval;
    if (!acts(sim) || (!first && !couples_at(sim, b, sim->step)))
        return MD_OK;
    MD_TRY(md_engine_follow_cell(sim, err));
    md_cell_coupling coupling = {protocol, sim->cell,
                                 .heat =
                                     protocol->boltzmann *
                                     md_ramp_temperature(protocol, sim->step, protocol->barostat.temperature),
                                 .groups = sim->view.atoms.groups,
                                 .normal = normal_vector(sim->view.motion.key, sim->step, MD_STREAM_CELL)};
    MD_TRY(md_stiffness_update(&b->stiffness, sim, coupling, err));
    MD_TRY(md_engine_push(sim, err));
    coupling.push = md_measured_push(sim), coupling.kinetic = sim->measurement.group_kinetic_tensor;
    for (int d = 0; d < 3 && !protocol->barostat.at_once; d++)
        b->motion.rate.at[d][d] = sim->strain_rate.at[d];

    /* A new interval takes over at one of its own steps. Until then, one that was too long gives way to the
     * shortest. */
    const int interval = md_barostat_interval(&b->motion, coupling, b->stiffness.value);
    if (first) /* a cell that is already moving goes on from an earlier job */
        b->first_step = sim->step - (md_vec_length(sim->strain_rate) > 0 ? MD_EXACT_STEPS : 0);
    const bool starting = is_starting(sim, b);
    if (!starting && (first || md_is_due(sim->step - md_simulation_slow_offset(sim), interval)))
        b->interval = interval;
    else if (starting || interval < b->interval)
        b->interval = protocol->mesh_interval;
    if (b->interval == interval)
        note_interval(sim, b);
    if (!couples_at(sim, b, sim->step))
        return MD_OK;

    coupling.elapsed = b->interval * protocol->timestep;
    MD_TRY(moves_molecules(sim, b) ? md_molecular_push(sim, &coupling.push, err) : MD_OK);
    md_cell_drive(&b->motion, &coupling);
    for (int k = 0; k < 9; k++)
        if (!(fabs(b->motion.rate.at[k / 3][k % 3]) * coupling.elapsed < WILDEST_STRAIN))
            return md_fail(
                err, MD_FAILED,
                "pressure control is unstable at step %lld: it would change the cell by over %.0f%% at "
                "once; equilibrate first, or give the barostat a longer period or time",
                (long long)sim->step, 100 * WILDEST_STRAIN);
    for (int d = 0; d < 3; d++)
        sim->strain_rate.at[d] = protocol->barostat.at_once ? 0 : b->motion.rate.at[d][d];
    book_stretch(sim, b);
    return MD_OK;
}

static md_status lead(md_simulation *sim, void *own, md_lead *lead, md_error *err)
{
    (void)err;
    barostat *b = own;
    const bool now = couples_at(sim, own, sim->step);
    const int halves = now + (sim->protocol.barostat.at_once ? now : couples_at(sim, own, sim->step + 1));
    lead->stretches = halves > 0;
    if (halves)
        lead->stretch = stretch_of(sim, own, halves);
    const md_tensor *growth = &lead->stretch.growth;
    if (halves && moves_molecules(sim, b)) {
        md_molecules_prepare(&b->molecules, &sim->memory, sim->system, &sim->atoms.groups, sim->builds);
        md_molecules_anticipate(&b->molecules, &sim->memory, &sim->view.atoms,
                                md_vec_of(growth->at[0][0], growth->at[1][1], growth->at[2][2]));
    }
    return MD_OK;
}

const md_action md_barostat_action = {"barostat", &schema, check,  plan, next_stop,
                                      needs,      arrive,  depart, lead};
