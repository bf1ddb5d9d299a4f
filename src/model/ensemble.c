#include "model/ensemble.h"

#include <math.h>

typedef struct {
    double at[MD_MAX_ENSEMBLE_STATES];
} by_state;

void md_walk_begin(md_ensemble_walk *walk, const md_ensemble *ensemble, const md_ensemble_state *state,
                   int states)
{
    *walk = (md_ensemble_walk){
        .states = states, .state = ensemble->first_state, .change = ensemble->first_change};
    for (int s = 0; s < states; s++)
        walk->weight[s] = state[s].weight, walk->visits[s] = state[s].visits, walk->count[s] = state[s].count;
}

/* In proportion to exp(exponent) from `first` to `last`, and zero elsewhere. */
static by_state probabilities(const by_state *exponent, int first, int last)
{
    by_state p = {{0}};
    double largest = -INFINITY, sum = 0;
    for (int s = first; s <= last; s++)
        largest = fmax(largest, exponent->at[s]);
    for (int s = first; s <= last; s++)
        sum += p.at[s] = exp(exponent->at[s] - largest);
    for (int s = first; s <= last; s++)
        p.at[s] /= sum;
    return p;
}

static double sum_of(const double *value, int states)
{
    double sum = 0;
    for (int s = 0; s < states; s++)
        sum += value[s];
    return sum;
}

static bool is_flat(const double *count, int states, double flatness)
{
    const double mean = sum_of(count, states) / states;
    bool flat = mean > 0;
    for (int s = 0; s < states; s++)
        flat &= count[s] > flatness * mean && count[s] * flatness < mean;
    return flat;
}

static bool counts_visits(const md_ensemble *e)
{
    return e->learning >= MD_LEARN_WANG_LANDAU;
}

static bool has_settled(const md_ensemble_walk *walk, const md_ensemble *e, int64_t step)
{
    double least = INFINITY;
    for (int s = 0; s < walk->states; s++)
        least = fmin(least, walk->visits[s]);
    if (e->forced_visits > 0)
        return least >= e->forced_visits;
    switch (e->settling) {
    case MD_SETTLE_NEVER:
        return false;
    case MD_SETTLE_BY_CHANGE:
        return !counts_visits(e) || walk->change <= e->threshold;
    case MD_SETTLE_BY_LEAST_VISITS:
        return least >= e->threshold;
    case MD_SETTLE_BY_STEP:
        return (double)step >= e->threshold;
    case MD_SETTLE_BY_VISITS:
        return sum_of(walk->visits, walk->states) >= e->threshold;
    case MD_SETTLE_BY_FLATNESS:
        return counts_visits(e) || is_flat(walk->visits, walk->states, e->threshold);
    default:
        return true;
    }
}

static double acceptance(bool barker, double rise)
{
    return barker ? 1 / (1 + exp(rise)) : fmin(1, exp(-rise));
}

/* Two neighbours' weights differ by the logarithm of the ratio of the mean acceptances between them. */
static void learn_from_moves(md_ensemble_walk *walk, bool barker, const double *energy)
{
    const int own = walk->state;
    walk->samples[own]++;
    walk->downward[own] += own > 0 ? acceptance(barker, energy[own - 1] - energy[own]) : 0;
    walk->upward[own] += own + 1 < walk->states ? acceptance(barker, energy[own + 1] - energy[own]) : 0;
    for (int low = own > 0 ? own - 1 : 0; low <= own && low + 1 < walk->states; low++) {
        if (walk->samples[low] == 0 || walk->samples[low + 1] == 0)
            continue;
        const double up = walk->upward[low] / walk->samples[low],
                     down = walk->downward[low + 1] / walk->samples[low + 1];
        const double gap = up > 0 && down > 0 ? log(down) - log(up) : energy[low + 1] - energy[low],
                     shift = gap - (walk->weight[low + 1] - walk->weight[low]);
        for (int s = low + 1; s < walk->states; s++)
            walk->weight[s] += shift;
    }
}

static void learn_from_visits(md_ensemble_walk *walk, bool weighted, const by_state *exponent)
{
    by_state share = {{0}}, penalty = share, raised = *exponent;
    share.at[walk->state] = penalty.at[walk->state] = 1;
    if (weighted)
        share = probabilities(exponent, 0, walk->states - 1);
    for (int s = 0; s < walk->states; s++) {
        walk->count[s] += share.at[s];
        raised.at[s] += log(walk->count[s] > 0 ? walk->count[s] : walk->change);
    }
    if (weighted)
        penalty = probabilities(&raised, 0, walk->states - 1);
    const double first = walk->weight[0] - walk->change * penalty.at[0];
    for (int s = 0; s < walk->states; s++)
        walk->weight[s] -= walk->change * penalty.at[s] + first;
}

static void scale_change(md_ensemble_walk *walk, const md_ensemble *e)
{
    const double moves = sum_of(walk->visits, walk->states);
    if (e->one_over_time && moves > 1 && walk->change <= walk->states / (moves - 1.00001) &&
        walk->change < e->first_change) {
        walk->change = walk->states / moves;
    } else if (is_flat(walk->count, walk->states, e->flatness)) {
        for (int s = 0; s < walk->states; s++)
            walk->count[s] = 0;
        walk->change *= e->change_scale;
    }
}

/* The probabilities of the states within reach of one. */
static by_state around(const md_ensemble_walk *walk, const md_ensemble *e, const by_state *exponent,
                       int state)
{
    const int reach = e->reach < 0 || e->reach > walk->states ? walk->states : e->reach;
    return probabilities(exponent, state > reach ? state - reach : 0,
                         state + reach < walk->states ? state + reach : walk->states - 1);
}

/* Of drawing `to` from `p`, in which `from` may be left out. */
static double proposal(const by_state *p, int states, int from, int to, bool leaves)
{
    double total = 0;
    for (int s = 0; s < states; s++)
        total += leaves && s == from ? 0 : p->at[s];
    return total > 0 && !(leaves && to == from) ? p->at[to] / total : 0;
}

/* The states within reach differ from one state to the next, so even Gibbs's draw needs a test then. */
static int next_state(const md_ensemble_walk *walk, const md_ensemble *e, const by_state *exponent,
                      const double chance[2])
{
    const int own = walk->state, states = walk->states;
    if (e->move <= MD_MOVE_BARKER) {
        const int other = own + (chance[0] < 0.5 ? -1 : 1);
        return e->move && other >= 0 && other < states &&
                       chance[1] <
                           acceptance(e->move == MD_MOVE_BARKER, exponent->at[own] - exponent->at[other])
                   ? other
                   : own;
    }
    const bool leaves = e->move == MD_MOVE_METROPOLISED_GIBBS;
    const by_state here = around(walk, e, exponent, own);
    double left = chance[0], forth = 0;
    int other = -1;
    while (left >= 0 && ++other < states)
        left -= forth = proposal(&here, states, own, other, leaves);
    if (other == states)
        return own;
    const by_state there = around(walk, e, exponent, other);
    const double back = proposal(&there, states, other, own, leaves);
    /* Where the way back is too unlikely to be represented, the move is all gain. */
    return back == 0 || log(chance[1]) < exponent->at[other] - exponent->at[own] + log(back) - log(forth)
               ? other
               : own;
}

void md_walk_move(md_ensemble_walk *walk, const md_ensemble *e, int64_t step, const double *energy,
                  const double *chance)
{
    by_state exponent = {{0}};
    for (int s = 0; s < walk->states; s++)
        exponent.at[s] = walk->weight[s] - energy[s];
    walk->visits[walk->state]++;
    if (!walk->settled && has_settled(walk, e, step)) {
        walk->settled = true;
        for (int s = 0; s < walk->states; s++)
            walk->visits[s] = 0;
    }
    if (!walk->settled && counts_visits(e)) {
        learn_from_visits(walk, e->learning == MD_LEARN_WEIGHTED_WANG_LANDAU, &exponent);
        scale_change(walk, e);
    } else if (!walk->settled && e->learning) {
        learn_from_moves(walk, e->learning == MD_LEARN_BARKER, energy);
    }
    if (!walk->settled && !counts_visits(e) && e->forced_visits > 0) {
        walk->state += walk->visits[walk->state] >= e->forced_visits && walk->state + 1 < walk->states;
        return;
    }
    for (int64_t r = 0; r < e->repeats; r++)
        walk->state = next_state(walk, e, &exponent, chance + 2 * r);
}
