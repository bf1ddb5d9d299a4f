/* gaps.h: how much higher the energy of a simulation's present state would be under other parameters. It may
 * be asked from an observer, on a step at which every level of force acts. */
#ifndef ANYMD_ENGINE_GAPS_H
#define ANYMD_ENGINE_GAPS_H

#include "engine/simulation.h"

/* Whether the gap between these parameters can be found without an evaluation of all forces. */
bool md_can_probe(const md_system *system, const md_parameters *own, const md_parameters *other);

typedef struct {
    const md_parameters *first;
    size_t stride; /* bytes */
    int count;
    bool probes; /* md_can_probe allows it for all */
} md_gap_request;

md_status md_simulation_gaps(md_simulation *simulation, md_gap_request request, double *gap, md_error *err);

#endif
