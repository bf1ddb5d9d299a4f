/* Replica exchange as -rem asks for it, and its log. */
#include "dialect/amber/session.h"

#include "run/replica.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Readers count columns, so a number that does not fit loses digits instead. */
static void print_fixed(md_output *log, int width, double value)
{
    md_output_printf(log, fabs(value) < pow(10, width - 4) - 1 ? "%*.2f" : "%*.2e", width, value);
}

/* Each pair tries at every other exchange. */
static double success_rate(const md_exchange *x, int rung)
{
    return 2 * (double)x->tally[rung].accepted / (double)x->walks->attempts;
}

/* Amber's replicas keep their atoms and trade temperatures, so its rows are what are walkers here. */
static void print_temperatures(amber_session *session, const md_exchange *x)
{
    md_output *log = &session->exchange.log;
    const md_protocol *protocol = x->protocol;
    for (int rank = 0; rank < x->ranks->count; rank++)
        for (int r = 0; r < x->ranks->count; r++) {
            const uint64_t began_on = (uint64_t)x->walks->word[r] % (uint64_t)x->ranks->count;
            if (x->rung[began_on].rank != rank)
                continue;
            const md_bid *bid = &md_exchange_offer(x, r)->bid;
            const double now = x->rung[r].traits.temperature, next = x->rung[x->source[r]].traits.temperature;
            md_output_printf(log, "%2d%12.4f%10.2f", rank + 1, x->source[r] == r ? -1 : sqrt(next / now),
                             2 * bid->kinetic / (protocol->degrees_of_freedom * protocol->boltzmann));
            print_fixed(log, 15, bid->potential);
            md_output_printf(log, "%10.2f%10.2f%10.2f%8d\n", now, next, success_rate(x, r), -1);
        }
}

/* The potential energy that the state of the rung's partner has on the rung. */
static double crossed_potential(const md_exchange *x, int rung)
{
    const md_bid *theirs = &md_exchange_offer(x, md_ladder_partner(x->ladder, rung))->bid;
    return md_exchange_crossed(x, rung) - (theirs->enthalpy - theirs->potential);
}

static void perturb(amber_perturbation *mean, double exponent)
{
    mean->log_sum = mean->count++ > 0
                        ? fmax(mean->log_sum, exponent) + log1p(exp(-fabs(mean->log_sum - exponent)))
                        : exponent;
}

static void print_hamiltonians(amber_session *session, const md_exchange *x)
{
    md_output *out = &session->exchange.log;
    for (int r = 0; r < x->ranks->count; r++) {
        const int partner = md_ladder_partner(x->ladder, r);
        const double temperature = x->rung[r].traits.temperature, heat = x->protocol->boltzmann * temperature,
                     own = md_exchange_offer(x, r)->bid.potential;
        amber_perturbation *toward = session->exchange.toward[r];
        perturb(&toward[md_ladder_leads(x->ladder, r)], (own - crossed_potential(x, partner)) / heat);
        md_output_printf(out, "%6d%6d%10.2f", r + 1, partner + 1, temperature);
        print_fixed(out, 10, own);
        print_fixed(out, 10, crossed_potential(x, r));
        for (const amber_perturbation *mean = toward; mean < toward + 2; mean++)
            print_fixed(out, 10, mean->count > 0 ? heat * (mean->log_sum - log(mean->count)) : 0);
        md_output_printf(out, "    %c  %10.2f\n", x->source[r] == r ? 'F' : 'T', success_rate(x, r));
    }
}

static void report(void *context, const md_exchange *x)
{
    amber_session *session = ((md_job *)context)->session;
    md_output *log = &session->exchange.log;
    const bool by_temperature = session->exchange.kind == AMBER_TEMPERATURE_EXCHANGE;
    if (!log->file)
        return;
    if (md_output_size(log) == 0)
        md_output_printf(
            log,
            "# Replica Exchange log file\n# numexchg is %10" PRId64
            "\n# REMD filenames:\n#   remlog= %s\n#   remtype= rem.type\n# Rep#, %s\n",
            (session->steps + x->rules.interval - 1) / x->rules.interval, session->path[AMBER_REMLOG],
            by_temperature
                ? "Velocity Scaling, T, Eptot, Temp0, NewTemp0, Success rate (i,i+1), ResStruct#"
                : "Neibr#, Temp0, PotE(x_1), PotE(x_2), left_fe, right_fe, Success, Success rate (i,i+1)");
    md_output_printf(log, "# exchange %8" PRId64 "\n", x->walks->attempts);
    (by_temperature ? print_temperatures : print_hamiltonians)(session, x);
}

/* With slow forces, each attempt waits for the first step that has them. */
md_status amber_ask_for_exchange(amber_session *session, md_error *err)
{
    md_job *job = session->job;
    const amber_mdin *mdin = &session->mdin;
    const double *value = mdin->value;
    if (!session->exchange.kind)
        return value[AMBER_NUMEXCHG] ? amber_fail(mdin, AMBER_NUMEXCHG, err, "needs -rem 1 or -rem 3")
                                     : MD_OK;
    if (job->options.exchange.interval || job->options.exchange.swaps)
        return md_fail(err, MD_BAD_INPUT, "-rem goes with neither --exchange nor --swaps");
    if (value[AMBER_IMIN])
        return amber_fail(mdin, AMBER_IMIN, err, "does not go with -rem");
    if (!value[AMBER_NUMEXCHG] || !value[AMBER_NSTLIM])
        return amber_fail(mdin, value[AMBER_NSTLIM] ? AMBER_NUMEXCHG : AMBER_NSTLIM, err,
                          "must be positive under -rem");
    if (value[AMBER_NUMEXCHG] * value[AMBER_NSTLIM] > AMBER_MANY)
        return amber_fail(mdin, AMBER_NUMEXCHG, err, "gives too many steps");
    if (!job->options.has_steps)
        session->steps *= amber_integer(mdin, AMBER_NUMEXCHG);
    job->options.exchange =
        (md_exchange_rules){amber_integer(mdin, AMBER_NSTLIM), .ring = true,
                            .as_given = session->exchange.kind == AMBER_HAMILTONIAN_EXCHANGE,
                            .first_step = amber_integer(mdin, AMBER_NRESPA)};
    job->report_exchange = report;
    if (job->replica && job->replica->ranks->rank)
        *session->path[AMBER_REMLOG] = '\0';
    return MD_OK;
}

md_status amber_add_exchange_log(amber_session *session, md_error *err)
{
    md_job *job = session->job;
    amber_exchange *exchange = &session->exchange;
    if (exchange->kind == AMBER_TEMPERATURE_EXCHANGE)
        md_job_note(job, "Unlike Amber's, the outputs of this replica all stay at its own temp0");
    if (!exchange->kind || !*session->path[AMBER_REMLOG])
        return MD_OK;
    const size_t bytes = (size_t)job->replica->ranks->count * sizeof *exchange->toward;
    if (!(exchange->toward = calloc(1, bytes)))
        return md_out_of_memory(err);
    md_job_add_stream(job, (md_stream){"remlog", session->path[AMBER_REMLOG], .output = &exchange->log});
    return md_job_keep(job, "amber remlog", exchange->toward, bytes, err);
}
