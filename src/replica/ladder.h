/* ladder.h: which replicas try to trade, and who gets whose state. Replicas are rungs, counted from zero. */
#ifndef ANYMD_REPLICA_LADDER_H
#define ANYMD_REPLICA_LADDER_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int rungs;
    bool ring;    /* the last rung and the first are neighbours too; there is an even number */
    int64_t turn; /* even and odd pairs take turns */
} md_ladder;

/* Whether the rung tries with the next one; and with whom it tries at all, or -1. */
bool md_ladder_leads(md_ladder ladder, int rung);
int md_ladder_partner(md_ladder ladder, int rung);

/* Tries so many swaps between any two rungs (Chodera and Shirts, 2011). State s has the energy
 * reduced[s * rungs + r], in units of kT, on rung r. Rung r then gets the state source[r]. */
void md_ladder_shuffle(int rungs, const double *reduced, int64_t swaps, uint64_t seed, int *source);

/* Any permutation is two rounds of swaps. The rung's partner in round 0 or 1, which is itself if it rests. */
int md_ladder_swap(const int *source, int rung, int round);

#endif
