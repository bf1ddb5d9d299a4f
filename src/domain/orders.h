/* orders.h: what the leader asks of all ranks, itself included, and what they report. */
#ifndef ANYMD_DOMAIN_ORDERS_H
#define ANYMD_DOMAIN_ORDERS_H

#include "domain/rounds.h"

typedef enum { MD_ORDER_LEAVE, MD_ORDER_OPEN, MD_ORDER_GATHER, MD_ORDER_LAUNCH } md_order_kind;

typedef struct {
    md_order_kind kind;
    bool swaps;       /* first of all: the velocities and the output have changed places */
    unsigned vectors; /* a bit for each kind: to gather, or to scatter before the launch */

    /* To open a device like the leader's. */
    md_device_request device;
    bool double_precision, gpu;

    bool deals, resets; /* before the launch */
    md_conditions conditions;
    md_launch launch;
} md_order;

/* Of one launch. Atoms have the numbers of the whole. */
typedef struct {
    md_sum sums[MD_SUMS];
    int32_t speeds_limited, culprit, objector; /* as in md_control */
    bool capped;
    int32_t capped_atom;
    md_rank_costs costs;
} md_report;

/* The leader gives the order and the others get it; all then carry it out. After a launch, the leader has
 * every rank's report. */
md_launch_end md_rank_obey(md_rank *rank, md_order *order, md_report *reports);

#endif
