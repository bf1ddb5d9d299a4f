/* exchange.h: replica exchange (Sugita and Okamoto, 1999; between potentials, Sugita, Kitao and Okamoto,
 * 2000; at constant pressure, Okabe et al., 2001). Each replica keeps its temperature and potential, and
 * neighbours trade states. All replicas start together, and make each attempt together. */
#ifndef ANYMD_REPLICA_EXCHANGE_H
#define ANYMD_REPLICA_EXCHANGE_H

#include "engine/simulation.h"
#include "replica/ranks.h"
#include "replica/traits.h"

/* Of one replica with the next. */
typedef struct {
    int64_t attempts, accepted;
    double probabilities; /* their sum */
} md_exchange_tally;

/* The caller sets the first six fields and zeroes the rest. The protocol may change between attempts. */
typedef struct {
    md_ranks *ranks;
    int64_t interval; /* steps */
    const md_system *system;
    const md_protocol *protocol;
    void (*note)(void *context, const char *line); /* as in md_options */
    void *note_context;

    md_traits traits;
    struct md_entry *entry;   /* for each replica, coldest first and then by rank */
    md_exchange_tally *tally; /* the same; every replica counts for all */
    md_state state, other;    /* its own, and that of its partner */
} md_exchange;

/* Refuses replicas that cannot trade states. Free the exchange whatever the result. */
md_status md_exchange_start(md_exchange *exchange, const md_state *start, md_error *err);

/* The steps of the attempts; the caller adds what is to be called. */
md_observer md_exchange_schedule(const md_exchange *exchange, const md_simulation *simulation);

md_status md_exchange_attempt(md_exchange *exchange, md_simulation *simulation, md_error *err);

md_status md_exchange_summarise(const md_exchange *exchange, md_error *err);
void md_exchange_free(md_exchange *exchange);

#endif
