/* simulation.h: the public simulation, which is a job that the caller drives in the dialect's place. */
#ifndef ANYMD_API_SIMULATION_H
#define ANYMD_API_SIMULATION_H

#include "api/call.h"

struct anymd_simulation {
    md_job job;
    char *log;
    size_t log_size;
    bool lost; /* a failure has left the state undefined */
};

/* Gives `start` a job with only its log, and keeps the simulation that it starts. */
md_status api_simulation_create(anymd_simulation **out,
                                md_status (*start)(md_job *job, const void *input, md_error *err),
                                const void *input, md_error *err);

/* Refuses NULL, and a simulation whose state is lost. */
md_status api_check_simulation(const anymd_simulation *simulation, md_error *err);

#endif
