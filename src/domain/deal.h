/* deal.h: the leader cuts the system into portions, from the positions that it holds. */
#ifndef ANYMD_DOMAIN_DEAL_H
#define ANYMD_DOMAIN_DEAL_H

#include "domain/portion.h"

/* The force terms that the leader computes alone. Their atoms are in its halo. */
#define MD_LEADER_TERMS                                                                                      \
    (MD_TERM_BIT(variables) | MD_TERM_BIT(wells) | MD_TERM_BIT(special) | MD_TERM_BIT(pushes) |              \
     MD_TERM_BIT(grids) | MD_TERM_BIT(planes) | MD_TERM_BIT(slab) | MD_TERM_BIT(host_forces) |               \
     MD_TERM_BIT(alchemy))

/* What the leader keeps of a deal. Atoms have the numbers of its whole simulation. */
typedef struct {
    int32_t *atom;       /* those of each rank in turn */
    int32_t *first_atom; /* for each rank, and the end */
    md_view view;        /* as it was */
    md_acting_terms acting;
    MD_LIST(int32_t) term_atom, term_place; /* the second is the number in the leader's own portion */
} md_deal;

/* Sends every other rank its portion, and gives the leader's. Groups are taken to reach at least so far, in
 * A. A failure ends all ranks. */
void md_deal_out(md_deal *deal, md_link *link, md_simulation *whole, double least_reach, md_portion *own);
void md_deal_free(md_deal *deal);

/* Whether the portions hold a copy of anything in the buffer at this address, besides the vectors. */
bool md_deal_copies(md_simulation *whole, const void *on_device);
/* Whether the simulation's plans and terms are still those that were dealt. */
bool md_deal_is_current(const md_deal *deal, const md_simulation *whole);

#endif
