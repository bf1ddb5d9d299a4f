#include "replica/exchange.h"

#include "engine/trade.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* What a replica brings to an attempt; and how it went with the next one. */
typedef struct md_entry {
    int rank;
    md_traits traits;
    md_parameters parameters;
    md_bid bid;
    double foreign; /* the enthalpy that md_likeness asks for; see find_foreign */
    bool tried, accepted;
    double probability;
} entry;

_Static_assert(sizeof(entry) <= MD_MOST_GATHERED, "it is gathered");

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
    md_ranks *ranks = x->ranks;
    own->rank = ranks->rank, own->traits = x->traits, own->parameters = x->protocol->parameters;
    md_ranks_gather(ranks, own, x->entry, sizeof *own);
    for (int r = 1; r < ranks->count; r++) {
        const char *difference = md_traits_difference(&x->entry[0].traits, &x->entry[r].traits);
        if (difference)
            return md_fail(err, MD_BAD_INPUT,
                           "replicas that exchange may differ only in temperature and potential, but %s and "
                           "%s differ in the %s",
                           ranks->names[0], ranks->names[r], difference);
    }
    qsort(x->entry, (size_t)ranks->count, sizeof *x->entry, compare_temperatures);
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
    fprintf(out, "Replica exchange every %" PRId64 " steps; each folder keeps its temperature and potential",
            x->interval);
    for (const entry *e = x->entry; e < x->entry + x->ranks->count; e++) {
        const md_traits *before = e > x->entry ? &e[-1].traits : &e->traits;
        const char *other = md_traits_other_potential(before, &e->traits);
        fprintf(out, "\nRepl %3d %9.3f K  %s%s", (int)(e - x->entry), e->traits.temperature,
                x->ranks->names[e->rank], e->rank == x->ranks->rank ? " (this one)" : "");
        if (other || before->parameters != e->traits.parameters)
            fprintf(out, ", which differs in the %s", other ? other : "lambda or other parameters");
    }
}

static md_status prepare(md_exchange *x, const md_state *start, md_error *err)
{
    const size_t count = (size_t)x->ranks->count;
    x->entry = calloc(count, sizeof *x->entry), x->tally = calloc(count, sizeof *x->tally);
    if (!x->entry || !x->tally)
        return md_out_of_memory(err);
    MD_TRY(md_state_create(&x->state, start->atoms, err));
    MD_TRY(md_state_create(&x->other, start->atoms, err));
    MD_TRY(md_traits_check_system(x->system, err));
    md_traits_of_start(&x->traits, x->system, x->protocol, start);
    return describe_protocol(x, &start->cell, err);
}

md_status md_exchange_start(md_exchange *x, const md_state *start, md_error *err)
{
    MD_TRY(prepare(x, start, err));
    MD_TRY(md_ranks_meet(x->ranks, MD_MEET_TO_START, 0, MD_OK, err));
    MD_TRY(share(x, &(entry){0}, err));
    for (int i = 1; i < x->ranks->count; i++)
        if (x->entry[i].traits.temperature == x->entry[i - 1].traits.temperature &&
            md_traits_likeness(&x->entry[i - 1].traits, &x->entry[i].traits) == MD_SAME_POTENTIAL)
            return md_fail(
                err, MD_BAD_INPUT,
                "replicas %s and %s are both at %g K in one potential, so exchanging them gains nothing",
                name_at(x, i - 1), name_at(x, i), x->entry[i].traits.temperature);
    return log_lines(x, print_ladder, err);
}

md_observer md_exchange_schedule(const md_exchange *x, const md_simulation *simulation)
{
    return (md_observer){
        .interval = x->interval, .offset = md_simulation_slow_offset(simulation), .measures = true};
}

/* Even and odd pairs take turns. */
static int first_tried(const md_exchange *x, int64_t step)
{
    return x->ranks->count > 2 && step / x->interval % 2;
}

/* The enthalpy of b's state in a's potential. */
static double crossed_enthalpy(const entry *a, const entry *b)
{
    const md_likeness likeness = md_traits_likeness(&a->traits, &b->traits);
    return likeness == MD_SAME_POTENTIAL     ? b->bid.enthalpy
           : likeness == MD_OTHER_PARAMETERS ? b->foreign
                                             : a->foreign;
}

/* The kinetic energies drop out, since the velocities are scaled. */
static void decide(md_exchange *x, int64_t step)
{
    for (int i = first_tried(x, step); i + 1 < x->ranks->count; i += 2) {
        entry *cold = &x->entry[i];
        const entry *warm = cold + 1;
        const double cost = ((crossed_enthalpy(cold, warm) - cold->bid.enthalpy) / cold->traits.temperature +
                             (crossed_enthalpy(warm, cold) - warm->bid.enthalpy) / warm->traits.temperature) /
                            x->protocol->boltzmann;
        cold->tried = true, cold->accepted = cost <= cold->bid.allowance;
        cold->probability = fmin(1, exp(-cost));
        x->tally[i].attempts++, x->tally[i].accepted += cold->accepted;
        x->tally[i].probabilities += cold->probability;
    }
}

/* The first lines are those of GROMACS, which scripts read to follow a state through the temperatures. */
static void print_attempt(const md_exchange *x, FILE *out)
{
    const int pairs = x->ranks->count - 1;
    fprintf(out, "Replica exchange at step %" PRId64 " time %.5f\nRepl ex  0", x->state.step,
            (double)x->state.step * x->protocol->timestep);
    for (int i = 0; i < pairs; i++)
        fprintf(out, " %c %2d", x->entry[i].accepted ? 'x' : ' ', i + 1);
    fprintf(out, "\nRepl pr  ");
    for (int i = 0; i < pairs; i++)
        fprintf(out, x->entry[i].tried ? " %4.2f" : "     ", x->entry[i].probability);
}

/* Fills `other` with the partner's state, once both have given theirs. */
static void trade(md_exchange *x, int partner)
{
    md_state *other = &x->other;
    const size_t bytes = other->atoms * sizeof(md_vec);
    other->step = x->state.step, other->cell = x->state.cell, other->strain_rate = x->state.strain_rate;
    md_ranks_swap(x->ranks, partner, memcpy(other->position, x->state.position, bytes), bytes);
    md_ranks_swap(x->ranks, partner, memcpy(other->velocity, x->state.velocity, bytes), bytes);
    md_ranks_swap(x->ranks, partner, &other->cell, sizeof other->cell);
    md_ranks_swap(x->ranks, partner, &other->strain_rate, sizeof other->strain_rate);
}

/* The rung that this replica is paired with at this step, or -1. */
static int find_partner(const md_exchange *x, int64_t step)
{
    int own = 0;
    while (x->entry[own].rank != x->ranks->rank)
        own++;
    const int first = first_tried(x, step), partner = own < first ? -1 : first + ((own - first) ^ 1);
    return partner < x->ranks->count ? partner : -1;
}

/* With a partner or -1. Nobody may wait for one that has just failed, so all meet first. */
static md_status fetch_state(md_exchange *x, md_simulation *simulation, int partner, md_error *err)
{
    MD_TRY(partner >= 0 ? md_simulation_give_state(simulation, &x->state, err) : MD_OK);
    MD_TRY(md_ranks_meet(x->ranks, MD_MEET_TO_EXCHANGE, x->state.step, MD_OK, err));
    if (partner >= 0)
        trade(x, x->entry[partner].rank);
    return MD_OK;
}

/* Parameters are quicker to try than a state. So a replica finds the enthalpy of its own state under its
 * partner's parameters if it can, and otherwise that of the partner's state in its own potential. */
static md_status find_foreign(md_exchange *x, md_simulation *simulation, int partner, entry *own,
                              md_error *err)
{
    const md_likeness likeness =
        partner < 0 ? MD_SAME_POTENTIAL : md_traits_likeness(&x->traits, &x->entry[partner].traits);
    MD_TRY(fetch_state(x, simulation, likeness == MD_OTHER_POTENTIAL ? partner : -1, err));
    if (likeness == MD_OTHER_PARAMETERS)
        MD_TRY(md_simulation_enthalpy_under(simulation, &x->entry[partner].parameters, &own->foreign, err));
    if (likeness == MD_OTHER_POTENTIAL)
        MD_TRY(md_simulation_enthalpy_of(simulation, &x->other, &x->state, &own->foreign, err));
    MD_TRY(md_ranks_meet(x->ranks, MD_MEET_TO_EXCHANGE, x->state.step, MD_OK, err));
    return share(x, own, err);
}

static bool potentials_differ(const md_exchange *x)
{
    bool differ = false;
    for (int i = 0; i < x->ranks->count; i++)
        differ |= md_traits_likeness(&x->traits, &x->entry[i].traits) != MD_SAME_POTENTIAL;
    return differ;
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
    const int partner = find_partner(x, step);
    MD_TRY(potentials_differ(x) ? find_foreign(x, simulation, partner, &own, err) : MD_OK);
    decide(x, step);
    MD_TRY(log_lines(x, print_attempt, err));
    const bool trades = partner >= 0 && x->entry[partner - (partner - first_tried(x, step)) % 2].accepted;
    MD_TRY(fetch_state(x, simulation, trades ? partner : -1, err));
    return trades
               ? md_simulation_take_state(simulation, &x->other,
                                          x->traits.temperature / x->entry[partner].traits.temperature, err)
               : MD_OK;
}

static void print_summary(const md_exchange *x, FILE *out)
{
    fprintf(out, "Replica exchange statistics\nRepl  pair     from K     to K   attempts   accepted   share  "
                 "mean probability");
    for (int i = 0; i + 1 < x->ranks->count; i++) {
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
    md_state_free(&x->other);
}
