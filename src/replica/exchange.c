/* An attempt usually needs one meeting. Each replica brings its energies and the addresses of its atoms, all
 * come to the same verdict, and each takes the buffers that fall to it. */
#include "replica/exchange.h"

#include "engine/gaps.h"
#include "model/map.h"
#include "replica/exchange_log.h"
#include "replica/moves.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

_Static_assert(sizeof(md_rung) <= MD_MOST_GATHERED, "it is gathered");
_Static_assert(sizeof(md_offer) <= MD_MOST_NEWS, "it comes to a meeting");

enum { MOST_SHUFFLED = MD_MOST_GATHERED / sizeof(double) };

static bool shuffles(const md_exchange *x)
{
    return x->rules.swaps > 1;
}

static int compare_temperatures(const void *left, const void *right)
{
    const md_rung *a = left, *b = right;
    const double warmer = a->traits.temperature - b->traits.temperature;
    return warmer != 0 ? (warmer > 0) - (warmer < 0) : a->rank - b->rank;
}

static md_status describe(md_exchange *x, const md_simulation *simulation, const md_cell *cell, md_error *err)
{
    if (x->rules.interval % x->protocol->mesh_interval)
        return md_fail(err, MD_BAD_INPUT,
                       "the steps between exchanges must be a multiple of the %d between slow forces",
                       x->protocol->mesh_interval);
    x->own.parameters = md_traits_parameters(x->system, x->protocol);
    if (x->builds != md_simulation_builds(simulation)) {
        MD_TRY(md_traits_of_system(&x->own.traits, x->system, x->protocol, err));
        x->own.layout = md_simulation_layout(simulation);
    }
    x->builds = md_simulation_builds(simulation);
    x->stale = false;
    return md_traits_of_protocol(&x->own.traits, x->system, x->protocol, cell, err);
}

static const char *name_at(const md_exchange *x, int rung)
{
    return x->ranks->names[x->rung[rung].rank];
}

static md_likeness likeness_of(const md_exchange *x, int a, int b)
{
    return md_traits_likeness(&x->rung[a].traits, &x->rung[b].traits);
}

static const char *find_difference(const md_rung *a, const md_rung *b)
{
    const md_exchange_rules *p = &a->rules, *q = &b->rules;
    return p->interval != q->interval ? "steps between exchanges"
           : p->swaps != q->swaps || p->ring != q->ring || p->as_given != q->as_given
               ? "kind of exchange"
               : md_traits_difference(&a->traits, &b->traits);
}

/* After a meeting. All replicas come to the same verdict. */
static md_status share_rungs(md_exchange *x, md_error *err)
{
    const int count = x->ranks->count;
    md_ranks_gather(x->ranks, &x->own, x->rung, sizeof x->own);
    x->needs_energies = x->report, x->probes = true;
    for (int r = 1; r < count; r++) {
        const md_rung *first = x->rung, *other = &x->rung[r];
        const char *difference = find_difference(first, other),
                   *potential = md_traits_other_potential(&first->traits, &other->traits);
        if (difference)
            return md_fail(err, MD_BAD_INPUT,
                           "replicas that exchange may differ only in temperature and potential, but %s and "
                           "%s differ in the %s",
                           name_at(x, 0), name_at(x, r), difference);
        if (potential && shuffles(x))
            return md_fail(err, MD_BAD_INPUT,
                           "swaps between any two replicas are for temperatures, lambdas and centres, but %s "
                           "and %s differ in the %s",
                           name_at(x, 0), name_at(x, r), potential);
        x->probes &= md_can_probe(x->system, &first->parameters, &other->parameters);
        x->needs_energies |=
            potential || !x->probes || first->traits.temperature != other->traits.temperature;
    }
    if (!x->rules.as_given)
        qsort(x->rung, (size_t)count, sizeof *x->rung, compare_temperatures);
    for (x->place = 0; x->rung[x->place].rank != x->ranks->rank;)
        x->place++;
    return MD_OK;
}

static md_status allocate(md_exchange *x, md_error *err)
{
    const size_t count = (size_t)x->ranks->count, square = shuffles(x) ? count * count : 0;
    if (x->rules.ring && count % 2)
        return md_fail(err, MD_BAD_INPUT, "this kind of exchange needs an even number of replicas");
    if (shuffles(x) && count > MOST_SHUFFLED)
        return md_fail(err, MD_BAD_INPUT, "swaps between any two replicas allow at most %d", MOST_SHUFFLED);
    x->walks_bytes = sizeof *x->walks + (count + square) * sizeof(int64_t);
    if (!(x->rung = calloc(count, sizeof *x->rung)) || !(x->tally = calloc(count, sizeof *x->tally)) ||
        !(x->walks = calloc(1, x->walks_bytes)) || !(x->offer = calloc(count, sizeof *x->offer)) ||
        !(x->probability = calloc(count, sizeof *x->probability)) ||
        !(x->reduced = calloc(count + 2 * square, sizeof *x->reduced)) ||
        !(x->source = calloc(count, sizeof *x->source)) ||
        !(x->cargo = calloc(1, md_cargo_bytes(x->system->atoms.count))))
        return md_out_of_memory(err);
    x->walks->last_step = -1;
    for (size_t r = 0; r < count; r++)
        x->walks->word[r] = (int64_t)r;
    return MD_OK;
}

static md_status introduce(md_exchange *x, md_error *err)
{
    x->introduced = true;
    for (int r = 1; !x->rules.as_given && !x->walks->attempts && r < x->ranks->count; r++)
        if (x->rung[r].traits.temperature == x->rung[r - 1].traits.temperature &&
            likeness_of(x, r - 1, r) == MD_SAME_POTENTIAL)
            return md_fail(
                err, MD_BAD_INPUT,
                "replicas %s and %s are both at %g K in one potential, so exchanging them gains nothing",
                name_at(x, r - 1), name_at(x, r), x->rung[r].traits.temperature);
    return md_exchange_log_ladder(x, err);
}

md_status md_exchange_start(md_exchange *x, md_simulation *simulation, const md_state *start, md_error *err)
{
    MD_TRY(allocate(x, err));
    x->own.rank = x->ranks->rank, x->own.rules = x->rules;
    md_traits_of_start(&x->own.traits, x->system, x->protocol, start,
                       x->own_forces ? 1 + (uint64_t)x->ranks->rank : 0);
    MD_TRY(describe(x, simulation, &start->cell, err));
    MD_TRY(md_ranks_meet(x->ranks, MD_MEET_TO_EXCHANGE, 0, MD_OK, err));
    MD_TRY(share_rungs(x, err));
    return x->scripted ? MD_OK : introduce(x, err);
}

static int64_t offset_of(const md_exchange *x, const md_simulation *simulation)
{
    return x->rules.first_step ? x->rules.first_step % x->rules.interval
                               : md_simulation_slow_offset(simulation);
}

md_observer md_exchange_schedule(md_exchange *x, const md_simulation *simulation)
{
    x->stale = true;
    return (md_observer){.interval = x->rules.interval,
                         .offset = offset_of(x, simulation),
                         .at_start = x->rules.first_step,
                         .measures = x->needs_energies || md_simulation_books_trades(simulation),
                         .needs_velocities = true};
}

bool md_exchange_is_due(const md_exchange *x, const md_simulation *simulation, int64_t step, int64_t last)
{
    return md_is_due(step - offset_of(x, simulation), x->rules.interval) &&
           (!x->rules.first_step ||
            (step >= x->rules.first_step && step > x->walks->last_step && step < last));
}

double md_exchange_crossed(const md_exchange *x, int rung)
{
    const int partner = md_ladder_partner(x->ladder, rung);
    const md_offer *theirs = md_exchange_offer(x, partner);
    return likeness_of(x, rung, partner) == MD_OTHER_POTENTIAL ? md_exchange_offer(x, rung)->foreign
                                                               : theirs->bid.enthalpy + theirs->gap;
}

/* The gaps of a shuffle go to the start of `reduced`. */
static md_status make_offer(md_exchange *x, md_simulation *simulation, md_offer *offer, md_error *err)
{
    const int count = x->ranks->count, partner = shuffles(x) ? -1 : md_ladder_partner(x->ladder, x->place);
    bool others = false;
    for (int r = 0; shuffles(x) && r < count; r++)
        x->reduced[r] = 0, others |= likeness_of(x, x->place, r) != MD_SAME_POTENTIAL;
    *offer = (md_offer){0};
    MD_TRY(md_simulation_bid(simulation, x->needs_energies, &offer->bid, err));
    if (others)
        MD_TRY(md_simulation_gaps(simulation,
                                  (md_gap_request){&x->rung->parameters, sizeof *x->rung, count, x->probes},
                                  x->reduced, err));
    if (partner >= 0 && likeness_of(x, x->place, partner) == MD_OTHER_PARAMETERS)
        MD_TRY(md_simulation_gaps(simulation, (md_gap_request){&x->rung[partner].parameters, 0, 1, x->probes},
                                  &offer->gap, err));
    return partner >= 0 || shuffles(x) ? md_simulation_wrap(simulation, &offer->parcel, err) : MD_OK;
}

static md_status confer(md_exchange *x, const md_offer *own, md_pool *pool, md_error *err)
{
    return md_ranks_confer(x->ranks, MD_MEET_TO_EXCHANGE, x->step, pool,
                           (md_news){own, x->offer, sizeof *own}, err);
}

/* If a script has changed a replica since the last attempt, all learn of it and offer again. */
static md_status gather_offers(md_exchange *x, md_simulation *simulation, md_pool *pool, md_error *err)
{
    const md_rung *known = &x->rung[x->place];
    md_offer own = {0};
    md_state now;
    md_simulation_get_cell(simulation, &now);
    if (x->stale) {
        MD_TRY(describe(x, simulation, &now.cell, err));
        own.changed = x->own.layout != known->layout || !md_traits_equal(&x->own.traits, &known->traits);
    }
    MD_TRY(own.changed ? MD_OK : make_offer(x, simulation, &own, err));
    MD_TRY(confer(x, &own, pool, err));
    bool changed = false;
    for (int r = 0; r < x->ranks->count; r++)
        changed |= x->offer[r].changed;
    if (!changed)
        return MD_OK;
    MD_TRY(share_rungs(x, err));
    MD_TRY(make_offer(x, simulation, &own, err));
    return confer(x, &own, pool, err);
}

static bool tries_partners_state(const md_exchange *x, int rung)
{
    const int partner = shuffles(x) ? -1 : md_ladder_partner(x->ladder, rung);
    return partner >= 0 && likeness_of(x, rung, partner) == MD_OTHER_POTENTIAL;
}

/* Pairs that differ in more than parameters trade on trial, and measure what they have got. */
static md_status try_states(md_exchange *x, md_simulation *simulation, md_pool *pool, md_error *err)
{
    bool any = false;
    for (int r = 0; r < x->ranks->count; r++) {
        x->source[r] = tries_partners_state(x, r) ? md_ladder_partner(x->ladder, r) : r;
        any |= x->source[r] != r;
    }
    md_offer own = x->offer[x->ranks->rank];
    if (x->source[x->place] != x->place) {
        MD_TRY(md_move_states(x, simulation, err));
        MD_TRY(md_simulation_enthalpy(simulation, &own.foreign, err));
        MD_TRY(md_simulation_wrap(simulation, &own.parcel, err));
    }
    return any ? confer(x, &own, pool, err) : MD_OK;
}

/* The kinetic energies drop out, since the velocities are scaled. */
static void decide_pairs(md_exchange *x)
{
    for (int r = 0; r < x->ranks->count; r++)
        x->source[r] = r;
    for (int r = 0; r < x->ranks->count; r++) {
        if (!md_ladder_leads(x->ladder, r))
            continue;
        const int next = md_ladder_partner(x->ladder, r);
        double cost = 0;
        for (int side = 0, at = r; side < 2; side++, at = next)
            cost += (md_exchange_crossed(x, at) - md_exchange_offer(x, at)->bid.enthalpy) /
                    (x->protocol->boltzmann * x->rung[at].traits.temperature);
        const bool accepted = cost <= md_exchange_offer(x, r)->bid.allowance;
        if (accepted)
            x->source[r] = next, x->source[next] = r;
        x->probability[r] = cost <= 0 ? 1 : cost > 0 ? exp(-cost) : 0;
        x->tally[r].attempts++, x->tally[r].accepted += accepted;
        x->tally[r].probabilities += x->probability[r];
    }
}

/* Every replica works this out for itself, which they can do side by side. */
static void decide_shuffle(md_exchange *x)
{
    const size_t count = (size_t)x->ranks->count;
    double *gaps = x->reduced + count, *reduced = gaps + count * count;
    md_ranks_gather(x->ranks, x->reduced, gaps, count * sizeof *gaps);
    md_companion_step_aside(x->ranks->member, true);
    for (size_t s = 0; s < count; s++)
        for (size_t r = 0; r < count; r++)
            reduced[s * count + r] =
                (md_exchange_offer(x, (int)s)->bid.enthalpy + gaps[x->rung[s].rank * count + r]) /
                (x->protocol->boltzmann * x->rung[r].traits.temperature);
    uint64_t noise;
    memcpy(&noise, &md_exchange_offer(x, 0)->bid.allowance, sizeof noise);
    md_ladder_shuffle((int)count, reduced, x->rules.swaps, md_hash(noise, (uint64_t)x->step), x->source);
    md_companion_step_aside(x->ranks->member, false);
}

/* Those that traded on trial have nothing to move if they were accepted, and otherwise trade back. */
static void turn_trials_round(md_exchange *x)
{
    for (int r = 0; r < x->ranks->count; r++)
        if (tries_partners_state(x, r))
            x->source[r] = x->source[r] == r ? md_ladder_partner(x->ladder, r) : r;
}

static void move_walkers(md_exchange *x)
{
    const int count = x->ranks->count;
    int64_t *walker = x->walks->word, *moves = walker + count;
    for (int r = 0; r < count; r++)
        x->reduced[r] = (double)walker[x->source[r]];
    for (int r = 0; r < count; r++) {
        walker[r] = (int64_t)x->reduced[r];
        if (shuffles(x))
            moves[r * count + x->source[r]]++;
    }
}

md_status md_exchange_attempt(md_exchange *x, md_simulation *simulation, md_pool *pool, md_error *err)
{
    md_state now;
    md_simulation_get_cell(simulation, &now);
    x->step = now.step;
    x->ladder = (md_ladder){x->ranks->count, x->rules.ring,
                            (now.step - x->rules.first_step) / x->rules.interval + (x->rules.first_step > 0)};
    MD_TRY(gather_offers(x, simulation, pool, err));
    MD_TRY(try_states(x, simulation, pool, err));
    /* Nothing may fail from the meeting to the move, or two replicas would own one buffer. */
    (shuffles(x) ? decide_shuffle : decide_pairs)(x);
    turn_trials_round(x);
    MD_TRY(md_move_states(x, simulation, err));
    turn_trials_round(x);
    const int source = x->source[x->place];
    if (source != x->place || tries_partners_state(x, x->place))
        MD_TRY(md_simulation_settle(simulation, &x->offer[x->ranks->rank].bid,
                                    x->own.traits.temperature / x->rung[source].traits.temperature, err));
    MD_TRY(x->introduced ? MD_OK : introduce(x, err));
    x->walks->attempts++, x->walks->last_step = x->step;
    if (x->report)
        x->report(x->context, x);
    move_walkers(x);
    return x->report ? MD_OK : md_exchange_log_attempt(x, err);
}

void md_exchange_free(md_exchange *x)
{
    void *const arrays[] = {x->rung,        x->tally,   x->walks,  x->offer,
                            x->probability, x->reduced, x->source, x->cargo};
    for (size_t a = 0; a < sizeof arrays / sizeof *arrays; a++)
        free(arrays[a]);
}
