/* expanded.c: the jumps of an expanded ensemble; see model/ensemble.h. */
#include "engine/internal.h"

#include "model/units.h"
#include "model/velocities.h"
#include "offload/random.h"

#include <math.h>

enum { MOST_REPEATS = 1000 };

typedef struct {
    md_ensemble_walk walk;
    double temperature; /* of the baths, once it has jumped; else zero */
    int64_t last_step;  /* of a move */
} wanderer;

static const md_schema schema = MD_SCHEMA(
    wanderer, MD_PLAIN(wanderer, walk.states), MD_PLAIN(wanderer, walk.state),
    MD_PLAIN(wanderer, walk.settled), MD_PLAIN(wanderer, walk.change), MD_PLAIN(wanderer, walk.weight),
    MD_PLAIN(wanderer, walk.visits), MD_PLAIN(wanderer, walk.count), MD_PLAIN(wanderer, walk.samples),
    MD_PLAIN(wanderer, walk.upward), MD_PLAIN(wanderer, walk.downward), MD_PLAIN(wanderer, temperature),
    MD_PLAIN(wanderer, last_step));

static bool stays_along_path(const md_alchemy *alchemy, md_aspect aspect)
{
    bool same = true;
    for (size_t s = 0; s < alchemy->path.count; s++)
        same &= alchemy->path.at[s].at[aspect] == alchemy->path.at[0].at[aspect];
    return same;
}

static md_status check(const md_system *system, const md_protocol *protocol, const md_cell *cell,
                       md_error *err)
{
    const md_alchemy *a = &system->alchemy;
    const md_ensemble *e = &a->ensemble;
    (void)cell;
    if (!e->interval)
        return MD_OK;
    if (a->states.count != a->path.count || a->states.count > MD_MAX_ENSEMBLE_STATES ||
        (size_t)e->first_state >= a->states.count || e->repeats > MOST_REPEATS)
        return md_fail(err, MD_BAD_INPUT,
                       "an expanded ensemble has 1 to %d states, and repeats a move at most %d times",
                       MD_MAX_ENSEMBLE_STATES, MOST_REPEATS);
    if ((a->masses.count && !stays_along_path(a, MD_ASPECT_MASS)) ||
        (a->lengths.count && !stays_along_path(a, MD_ASPECT_BONDED)))
        return md_fail(err, MD_BAD_INPUT,
                       "masses and constraint lengths cannot change in an expanded ensemble");
    bool ramps = false;
    for (int b = 0; b < protocol->thermostat.bath_count; b++)
        ramps |= protocol->thermostat.bath[b].ramp.count > 0;
    if (!protocol->thermostat.kind || !protocol->thermostat.bath_count || ramps ||
        protocol->switching.speed != 0)
        return md_fail(err, MD_BAD_INPUT,
                       "an expanded ensemble needs a thermostat, and no other change of "
                       "temperature or lambda with time");
    return MD_OK;
}

static void plan(md_simulation *sim, void *own)
{
    wanderer *w = own;
    const md_alchemy *a = &sim->system->alchemy;
    if (!a->ensemble.interval)
        return;
    if ((size_t)w->walk.states != a->states.count || (size_t)w->walk.state >= a->states.count) {
        *w = (wanderer){.last_step = sim->step};
        md_walk_begin(&w->walk, &a->ensemble, a->states.at, (int)a->states.count);
    }
    if (w->temperature > 0)
        md_engine_temper(&sim->protocol, w->temperature);
    sim->ensemble_state = w->walk.state;
    md_terms_set_parameters(sim);
}

static int64_t next_stop(const md_simulation *sim, const void *own, int64_t limit)
{
    (void)own;
    return md_next_due(sim->step, sim->system->alchemy.ensemble.interval, limit);
}

/* Each state's energy over its kT, less that of the present one. */
static md_status reduce_energies(md_simulation *sim, int own, double *energy, md_error *err)
{
    const md_alchemy *a = &sim->system->alchemy;
    const md_barostat *barostat = &sim->protocol.barostat;
    const int states = (int)a->states.count;
    const bool tempers = a->states.at[0].temperature > 0;
    md_blend blend[MD_MAX_ENSEMBLE_STATES], slope;
    md_blend_gap gap[MD_MAX_ENSEMBLE_STATES];
    md_measurement m = {0};
    for (int s = 0; s < states; s++)
        blend[s] = md_blend_between(&a->path.at[s], a->softness_power);
    MD_TRY(tempers || sim->term_sums.count ? md_simulation_measure(sim, &m, err) : MD_OK);
    MD_TRY(md_simulation_alchemy(sim, &(md_alchemy_request){&slope, states, blend, gap, false}, err));
    const double pressure = barostat->kind
                                ? (barostat->pressure[0] + barostat->pressure[1] + barostat->pressure[2]) / 3
                                : 0,
                 enthalpy = m.potential + pressure * md_cell_volume(&sim->cell) / MD_BAR;
    for (int s = 0; s < states; s++) {
        const double kt =
            sim->protocol.boltzmann * (tempers ? a->states.at[s].temperature : a->ensemble.temperature);
        const double biases =
            md_simulation_sum(sim, &m, "dH/dlambda") *
            (a->path.at[s].at[MD_ASPECT_RESTRAINT] - a->path.at[own].at[MD_ASPECT_RESTRAINT]);
        energy[s] = (md_gap_total(&gap[s]) + biases) / kt;
        if (tempers)
            energy[s] += enthalpy * (1 / kt - 1 / (sim->protocol.boltzmann * a->states.at[own].temperature));
    }
    return MD_OK;
}

static void heat(const md_simulation *sim, md_state *state, double temperature)
{
    for (size_t a = 0; a < state->atoms; a++) {
        const double before = sim->protocol.thermostat.bath[sim->system->atoms.at[a].bath].temperature;
        state->velocity[a] = md_vec_scale(before > 0 ? sqrt(temperature / before) : 1, state->velocity[a]);
    }
}

static md_status depart(md_simulation *sim, void *own, md_error *err)
{
    wanderer *w = own;
    const md_alchemy *a = &sim->system->alchemy;
    double energy[MD_MAX_ENSEMBLE_STATES], chance[2 * MOST_REPEATS];
    if (!md_is_due(sim->step, a->ensemble.interval) || sim->step == w->last_step)
        return MD_OK;
    const int before = w->walk.state;
    MD_TRY(reduce_energies(sim, before, energy, err));
    for (int r = 0; r < a->ensemble.repeats; r++) {
        const md_vec normal = normal_vector(sim->view.motion.key, sim->step, MD_STREAM_JUMPS + r);
        chance[(ptrdiff_t)2 * r] = md_uniform_of(normal.x), chance[2 * r + 1] = md_uniform_of(normal.y);
    }
    md_walk_move(&w->walk, &a->ensemble, sim->step, energy, chance);
    w->last_step = sim->step;
    if (w->walk.state == before)
        return MD_OK;
    MD_TRY(md_engine_leave_potential(sim, err));
    w->temperature = a->states.at[w->walk.state].temperature;
    MD_TRY(w->temperature > 0 ? md_engine_edit_velocities(sim, MD_ON_STEP, heat, w->temperature, err)
                              : MD_OK);
    return md_engine_enter_potential(sim, err);
}

const md_action md_expanded_action = {"expanded",      &schema, check, plan, .next_stop = next_stop,
                                      .depart = depart};
