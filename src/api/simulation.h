/* simulation.h: the public simulation, which is a job that the caller drives in the command line's place. */
#ifndef ANYMD_API_SIMULATION_H
#define ANYMD_API_SIMULATION_H

#include "api/call.h"
#include "run/folder.h"

/* The caller's own force. */
typedef struct {
    anymd_force given;
    int32_t *atoms;
    md_vec *force;
    bool computing;
} api_force;

struct anymd_simulation {
    md_job job;
    char *log;
    size_t log_size;
    bool lost;        /* a failure has left the state undefined */
    bool closed;      /* the job had outputs, and has finished or failed */
    md_folder folder; /* that it works in */
    api_force force;
    bool has_lambda; /* the caller has set that of an alchemical job */
    double lambda;
};

typedef md_status api_work(anymd_simulation *simulation, void *argument, md_error *err);

/* Gives `start` a job with only its log, and keeps the simulation that it starts. */
md_status api_simulation_create(anymd_simulation **out, api_work *start, void *input, md_error *err);

/* Refuses NULL, and a simulation whose state is lost. */
md_status api_check_simulation(const anymd_simulation *simulation, md_error *err);

/* For work that reads or writes files: does it in the job's folder and in the C locale, and leaves the
 * process as it was. A failure closes the job. */
md_status api_work_as_guest(anymd_simulation *simulation, api_work *work, void *argument, md_error *err);

#endif
