/* exchange.h: replica exchange (Sugita and Okamoto, 1999; between potentials, Sugita, Kitao and Okamoto,
 * 2000; at constant pressure, Okabe et al., 2001). Each replica keeps its temperature and potential, and
 * they trade states. All replicas start together, and make each attempt together. */
#ifndef ANYMD_REPLICA_EXCHANGE_H
#define ANYMD_REPLICA_EXCHANGE_H

#include "engine/trade.h"
#include "replica/ladder.h"
#include "replica/ranks.h"
#include "replica/traits.h"

typedef struct md_exchange md_exchange;

/* All replicas must have the same. */
typedef struct {
    int64_t interval; /* steps; zero for no exchange */
    int64_t swaps;    /* if over one, so many are tried between any two replicas, and not just neighbours */
    bool ring;        /* see md_ladder */
    bool as_given;    /* the rungs are in the order of the ranks, whatever their temperatures */
    /* If not zero, attempts open the intervals from this step on, so that none is made at a run's end. */
    int64_t first_step;
} md_exchange_rules;

typedef struct {
    int rank;
    md_exchange_rules rules;
    md_traits traits;
    md_parameters parameters; /* as md_traits_parameters gives them */
    uint64_t layout;
} md_rung;

/* What a replica brings to an attempt. */
typedef struct {
    md_bid bid;
    double gap;     /* of its own state under its partner's parameters */
    double foreign; /* the enthalpy of its partner's state, if their potentials differ in more */
    md_parcel parcel;
    bool changed; /* it is no longer what its rung says */
} md_offer;

/* Of one rung with the next. */
typedef struct {
    int64_t attempts, accepted;
    double probabilities; /* their sum */
} md_exchange_tally;

/* A walker is a state on its way over the rungs, and has the number of the rung that it began on. */
typedef struct {
    int64_t attempts, last_step;
    int64_t word[]; /* each rung's walker; then, with swaps, how often each rung got each other's state */
} md_exchange_walks;

/* The caller sets the fields above the gap, and zeroes the rest. A script may change the system and the
 * protocol between runs. */
struct md_exchange {
    md_ranks *ranks;
    md_exchange_rules rules;
    const md_system *system;
    const md_protocol *protocol;
    bool own_forces; /* from the host, which may differ from the others' in any way */
    bool scripted;   /* the replicas may not differ yet at their start */
    void (*note)(void *context, const char *line); /* as in md_options */
    /* If not NULL, this hears of each attempt in place of the log, before the walkers move. */
    void (*report)(void *context, const md_exchange *exchange);
    void *context;

    /* Arrays go by rung, and every replica has them all. */
    md_rung *rung;
    md_exchange_tally *tally;
    md_exchange_walks *walks;
    size_t walks_bytes;

    /* Of the present attempt. */
    int64_t step;
    md_ladder ladder;
    md_offer *offer; /* by rank */
    double *probability, *reduced;
    int *source; /* the rung whose state each one gets */

    md_rung own;
    int64_t builds; /* of the simulation, when its system was last looked at */
    int place;      /* its rung */
    bool introduced, stale, needs_energies, probes;
    void *cargo; /* a state on its way through the host */
};

static inline const md_offer *md_exchange_offer(const md_exchange *exchange, int rung)
{
    return &exchange->offer[exchange->rung[rung].rank];
}

/* The enthalpy that the state of the rung's partner has in the rung's potential. */
double md_exchange_crossed(const md_exchange *exchange, int rung);

/* Refuses replicas that cannot trade states. Free the exchange whatever the result. */
md_status md_exchange_start(md_exchange *exchange, md_simulation *simulation, const md_state *start,
                            md_error *err);

/* Before each run: the steps of the attempts. The caller adds what is to be called. */
md_observer md_exchange_schedule(md_exchange *exchange, const md_simulation *simulation);
/* Whether one of those steps needs an attempt; `last` is the step at which the stage ends. */
bool md_exchange_is_due(const md_exchange *exchange, const md_simulation *simulation, int64_t step,
                        int64_t last);

/* The pool goes round as in md_ranks_pool, which saves a meeting. */
md_status md_exchange_attempt(md_exchange *exchange, md_simulation *simulation, md_pool *pool, md_error *err);

void md_exchange_free(md_exchange *exchange);

#endif
