#include "replica/exchange_log.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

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
        x->note(x->context, strsep(&rest, "\n"));
    free(text);
    return written ? MD_OK : md_out_of_memory(err);
}

static void print_ladder(const md_exchange *x, FILE *out)
{
    fprintf(out, "Replica exchange every %" PRId64 " steps; each replica keeps its temperature and potential",
            x->rules.interval);
    for (const md_rung *r = x->rung; r < x->rung + x->ranks->count; r++) {
        const md_traits *before = r > x->rung ? &r[-1].traits : &r->traits;
        const char *other = md_traits_other_potential(before, &r->traits);
        fprintf(out, "\nRepl %3d %9.3f K  %s%s", (int)(r - x->rung), r->traits.temperature,
                x->ranks->names[r->rank], r->rank == x->ranks->rank ? " (this one)" : "");
        if (other || before->parameters != r->traits.parameters)
            fprintf(out, ", which differs in the %s", other ? other : "lambda, centres or other parameters");
    }
}

md_status md_exchange_log_ladder(const md_exchange *x, md_error *err)
{
    return log_lines(x, print_ladder, err);
}

static void print_pairs(const md_exchange *x, FILE *out)
{
    const int pairs = x->ranks->count - 1;
    fprintf(out, "Repl ex  0");
    for (int r = 0; r < pairs; r++)
        fprintf(out, " %c %2d", x->source[r] == r + 1 ? 'x' : ' ', r + 1);
    fprintf(out, "\nRepl pr  ");
    for (int r = 0; r < pairs; r++)
        fprintf(out, md_ladder_leads(x->ladder, r) ? " %4.2f" : "     ", x->probability[r]);
}

static void print_shuffle(const md_exchange *x, FILE *out)
{
    fprintf(out, "\nAccepted Exchanges:   ");
    for (int r = 0; r < x->ranks->count; r++)
        fprintf(out, "%d ", x->source[r]);
    fprintf(out, "\nOrder After Exchange: ");
    for (int r = 0; r < x->ranks->count; r++)
        fprintf(out, "%" PRId64 " ", x->walks->word[r]);
}

/* These lines are those of GROMACS, which scripts read to follow a state over the rungs. */
static void print_attempt(const md_exchange *x, FILE *out)
{
    fprintf(out, "Replica exchange at step %" PRId64 " time %.5f\n", x->step,
            (double)x->step * x->protocol->timestep);
    (x->rules.swaps > 1 ? print_shuffle : print_pairs)(x, out);
}

md_status md_exchange_log_attempt(const md_exchange *x, md_error *err)
{
    return log_lines(x, print_attempt, err);
}

static void print_tallies(const md_exchange *x, FILE *out)
{
    const int count = x->ranks->count;
    fprintf(out, "Replica exchange statistics\nRepl  pair     from K     to K   attempts   accepted   share  "
                 "mean probability");
    for (int r = 0; r < count - !x->rules.ring; r++) {
        const md_exchange_tally *t = &x->tally[r];
        const int next = (r + 1) % count;
        const double attempts = fmax(1, (double)t->attempts);
        fprintf(out, "\nRepl %3d %-3d %8.2f %8.2f %10" PRId64 " %10" PRId64 " %7.3f %17.3f", r, next,
                x->rung[r].traits.temperature, x->rung[next].traits.temperature, t->attempts, t->accepted,
                (double)t->accepted / attempts, t->probabilities / attempts);
    }
}

static void print_transitions(const md_exchange *x, FILE *out)
{
    const int count = x->ranks->count;
    const int64_t *moves = x->walks->word + count;
    fprintf(out, "Replica exchange statistics\nRepl    Empirical Transition Matrix\nRepl");
    for (int r = 0; r < count; r++)
        fprintf(out, "%8d", r + 1);
    for (int r = 0; r < count; r++) {
        fprintf(out, "\nRepl");
        for (int s = 0; s < count; s++)
            fprintf(out, "%8.4f",
                    0.5 * (double)(moves[r * count + s] + moves[s * count + r]) /
                        fmax(1, (double)x->walks->attempts));
        fprintf(out, "%3d", r);
    }
}

md_status md_exchange_log_summary(const md_exchange *x, md_error *err)
{
    return log_lines(x, x->rules.swaps > 1 ? print_transitions : print_tallies, err);
}
