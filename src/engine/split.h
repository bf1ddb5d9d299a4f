/* split.h: how a simulation hands its work to several ranks. It stays whole, and decides all as ever. Only
 * its launches run elsewhere, and its memory has a keeper. */
#ifndef ANYMD_ENGINE_SPLIT_H
#define ANYMD_ENGINE_SPLIT_H

#include "engine/phases.h"
#include "engine/simulation.h"

struct md_split {
    /* Once the device is open. */
    void (*adopt)(md_split *split, md_simulation *sim);
    /* Runs it to its end, and leaves in sim->control what one device would have. */
    md_status (*launch)(md_split *split, const md_launch *launch, md_error *err);

    int ranks;
    md_rank_costs *costs;
    int64_t deals;
    double deal_seconds;
};

#endif
