/* whole.h: what passes between the parts and the leader's whole simulation, and the phases that run on that.
 */
#ifndef ANYMD_DOMAIN_WHOLE_H
#define ANYMD_DOMAIN_WHOLE_H

#include "domain/deal.h"
#include "domain/part.h"

typedef struct {
    md_simulation *sim;
    md_deal deal;
    int64_t deals;
    double deal_seconds;

    /* On the device, with the leader's part. */
    int32_t *term_atom, *term_place; /* as in the deal */
    int32_t *slot_atom;              /* the part's, by the numbers of the whole */
    int32_t *same;                   /* 0, 1, 2 and so on */

    md_status status; /* of the forces from the host, in the launch at hand */
    md_error error;
} md_whole;

typedef struct {
    md_part part;
    md_link link;
    md_whole *whole; /* NULL but on the leader */
} md_rank;

/* All ranks call each of these together. */
void md_rank_gather(md_rank *rank, md_vector_kind kind);
void md_rank_scatter(md_rank *rank, md_vector_kind kind);
/* From the vectors of the whole. For the reach, see md_deal_out. */
void md_rank_deal(md_rank *rank, double least_reach);
/* One of the minimiser's own phases. They are cheap, and the leader runs them for all atoms. */
void md_rank_descend(md_rank *rank, const md_launch *launch, md_phase phase);

/* The leader adds the forces of its terms in this phase to those of its part. On others it does nothing. */
void md_rank_run_terms(md_rank *rank, const md_launch *launch, md_phase phase, int round);
/* Runs MD_PHASE_SEARCH on the part, and readies the leader's terms for the new slots. */
void md_rank_search(md_rank *rank, const md_launch *launch, int round);

#endif
