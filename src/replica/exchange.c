#include "replica/exchange.h"

#include "engine/trade.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* What a replica brings to an attempt; and how it went with the next warmer one. */
typedef struct md_entry {
    int rank;
    md_traits traits;
    md_bid bid;
    bool tried, accepted;
    double probability;
} entry;

static int compare_temperatures(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    const double warmer = a->traits.temperature - b->traits.temperature;
    return warmer != 0 ? (warmer > 0) - (warmer < 0) : a->rank - b->rank;
}

static md_status describe_protocol(md_exchange *x, const md_cell *cell, md_error *err)
{
    if (x->interval % x->protocol->mesh_interval)
        return md_fail(err, MD_BAD_INPUT, "--exchange must be a multiple of the %d steps between slow forces",
                       x->protocol->mesh_interval);
    bool remembers = false;
    for (size_t b = 0; b < x->system->biases.count; b++)
        remembers |= x->system->biases.at[b].kind >= MD_BIAS_RATCHET &&
                     x->system->biases.at[b].kind != MD_BIAS_HISTOGRAM;
    for (size_t v = 0; v < x->system->variables.count; v++)
        remembers |= x->system->variables.at[v].form == MD_VARIABLE_EXTENDED;
    if (remembers)
        return md_fail(err, MD_BAD_INPUT,
                       "replica exchange needs biases that depend only on the positions; metadynamics, ABF, "
                       "extended variables, TMD and pull constraints do not");
    return md_traits_of_protocol(&x->traits, x->protocol, cell, err);
}

/* After a meeting. All replicas come to the same verdict. */
static md_status share(md_exchange *x, entry *own, md_error *err)
{
    const md_ranks *ranks = x->ranks;
    own->rank = ranks->place.rank, own->traits = x->traits;
    md_transport_gather(own, x->entry, sizeof *own);
    for (int r = 1; r < ranks->place.count; r++) {
        const char *difference = md_traits_difference(&x->entry[0].traits, &x->entry[r].traits);
        if (difference)
            return md_fail(
                err, MD_BAD_INPUT,
                "replicas that exchange may differ only in temperature, but %s and %s differ in the %s",
                ranks->names[0], ranks->names[r], difference);
    }
    qsort(x->entry, (size_t)ranks->place.count, sizeof *x->entry, compare_temperatures);
    return MD_OK;
}

static const char *name_at(const md_exchange *x, int rung)
{
    return x->ranks->names[x->entry[rung].rank];
}

/* Gives the log the lines that `print` writes. */
static md_status log_lines(const md_exchange *x, void (*print)(const md_exchange *x, FILE *out),
                           md_error *err)
{
    char *text = NULL, *rest;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (out)
        print(x, out);
    const bool written = out && fclose(out) == 0;
    for (rest = written ? text : NULL; rest;)
        x->note(x->note_context, strsep(&rest, "\n"));
    free(text);
    return written ? MD_OK : md_out_of_memory(err);
}

static void print_ladder(const md_exchange *x, FILE *out)
{
    fprintf(out, "Replica exchange every %" PRId64 " steps; each folder keeps its temperature", x->interval);
    for (int i = 0; i < x->ranks->place.count; i++)
        fprintf(out, "\nRepl %3d %9.3f K  %s%s", i, x->entry[i].traits.temperature, name_at(x, i),
                x->entry[i].rank == x->ranks->place.rank ? " (this one)" : "");
}

static md_status prepare(md_exchange *x, const md_state *start, md_error *err)
{
    const size_t count = (size_t)x->ranks->place.count;
    x->entry = calloc(count, sizeof *x->entry), x->tally = calloc(count, sizeof *x->tally);
    if (!x->entry || !x->tally)
        return md_out_of_memory(err);
    MD_TRY(md_state_create(&x->state, start->atoms, err));
    md_traits_of_start(&x->traits, x->system, x->protocol, start);
    return describe_protocol(x, &start->cell, err);
}

md_status md_exchange_start(md_exchange *x, const md_state *start, md_error *err)
{
    MD_TRY(prepare(x, start, err));
    MD_TRY(md_ranks_meet(x->ranks, MD_MEET_TO_START, 0, MD_OK, err));
    MD_TRY(share(x, &(entry){0}, err));
    for (int i = 1; i < x->ranks->place.count; i++)
        if (x->entry[i].traits.temperature == x->entry[i - 1].traits.temperature)
            return md_fail(err, MD_BAD_INPUT,
                           "replicas %s and %s are both at %g K, so exchanging them gains nothing",
                           name_at(x, i - 1), name_at(x, i), x->entry[i].traits.temperature);
    return log_lines(x, print_ladder, err);
}

md_observer md_exchange_schedule(const md_exchange *x, const md_simulation *simulation)
{
    return (md_observer){
        .interval = x->interval, .offset = md_simulation_slow_offset(simulation), .measures = true};
}

/* Even and odd pairs take turns. The kinetic energies drop out, since the velocities are scaled. */
static void decide(md_exchange *x, int64_t step)
{
    const int count = x->ranks->place.count;
    for (int i = count > 2 && step / x->interval % 2; i + 1 < count; i += 2) {
        entry *cold = &x->entry[i];
        const entry *warm = cold + 1;
        const double cost = (1 / cold->traits.temperature - 1 / warm->traits.temperature) *
                            (warm->bid.enthalpy - cold->bid.enthalpy) / x->protocol->boltzmann;
        cold->tried = true, cold->accepted = cost <= cold->bid.allowance;
        cold->probability = fmin(1, exp(-cost));
        x->tally[i].attempts++, x->tally[i].accepted += cold->accepted;
        x->tally[i].probabilities += cold->probability;
    }
}

/* The first lines are those of GROMACS, which scripts read to follow a state through the temperatures. */
static void print_attempt(const md_exchange *x, FILE *out)
{
    const int pairs = x->ranks->place.count - 1;
    fprintf(out, "Replica exchange at step %" PRId64 " time %.5f\nRepl ex  0", x->state.step,
            (double)x->state.step * x->protocol->timestep);
    for (int i = 0; i < pairs; i++)
        fprintf(out, " %c %2d", x->entry[i].accepted ? 'x' : ' ', i + 1);
    fprintf(out, "\nRepl pr  ");
    for (int i = 0; i < pairs; i++)
        fprintf(out, x->entry[i].tried ? " %4.2f" : "     ", x->entry[i].probability);
}

static void trade(md_state *state, int partner)
{
    md_transport_swap(partner, state->position, state->atoms * sizeof *state->position);
    md_transport_swap(partner, state->velocity, state->atoms * sizeof *state->velocity);
    md_transport_swap(partner, &state->cell, sizeof state->cell);
    md_transport_swap(partner, &state->strain_rate, sizeof state->strain_rate);
}

static const entry *find_partner(const md_exchange *x)
{
    const entry *own = x->entry;
    while (own->rank != x->ranks->place.rank)
        own++;
    return own->accepted ? own + 1 : own > x->entry && own[-1].accepted ? own - 1 : NULL;
}

md_status md_exchange_attempt(md_exchange *x, md_simulation *simulation, md_error *err)
{
    entry own = {0};
    md_simulation_get_cell(simulation, &x->state);
    const int64_t step = x->state.step;
    MD_TRY(describe_protocol(x, &x->state.cell, err));
    MD_TRY(md_simulation_bid(simulation, &own.bid, err));
    MD_TRY(md_ranks_meet(x->ranks, MD_MEET_TO_EXCHANGE, step, MD_OK, err));
    MD_TRY(share(x, &own, err));
    decide(x, step);
    MD_TRY(log_lines(x, print_attempt, err));
    const entry *partner = find_partner(x);
    MD_TRY(partner ? md_simulation_give_state(simulation, &x->state, err) : MD_OK);
    /* Nobody may wait for a partner that has just failed. */
    MD_TRY(md_ranks_meet(x->ranks, MD_MEET_TO_EXCHANGE, step, MD_OK, err));
    if (!partner)
        return MD_OK;
    trade(&x->state, partner->rank);
    return md_simulation_take_state(simulation, &x->state,
                                    x->traits.temperature / partner->traits.temperature, err);
}

static void print_summary(const md_exchange *x, FILE *out)
{
    fprintf(out, "Replica exchange statistics\nRepl  pair     from K     to K   attempts   accepted   share  "
                 "mean probability");
    for (int i = 0; i + 1 < x->ranks->place.count; i++) {
        const md_exchange_tally *t = &x->tally[i];
        const double attempts = fmax(1, (double)t->attempts);
        fprintf(out, "\nRepl %3d %-3d %8.2f %8.2f %10" PRId64 " %10" PRId64 " %7.3f %17.3f", i, i + 1,
                x->entry[i].traits.temperature, x->entry[i + 1].traits.temperature, t->attempts, t->accepted,
                (double)t->accepted / attempts, t->probabilities / attempts);
    }
}

md_status md_exchange_summarise(const md_exchange *x, md_error *err)
{
    return log_lines(x, print_summary, err);
}

void md_exchange_free(md_exchange *x)
{
    free(x->entry);
    free(x->tally);
    md_state_free(&x->state);
}
