/* start.h: a job's seed and first velocities, and the creation of its simulation. */
#ifndef ANYMD_RUN_START_H
#define ANYMD_RUN_START_H

#include "engine/host_force.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct md_job md_job;

typedef struct {
    /* For the dialect to set. */
    bool velocities_on_step; /* though the protocol's lag, so they are taken half a step back */
    int64_t first_slow_step; /* until this step, every force acts at every step */
    md_host_force host_force[MD_HOST_FORCES - 2]; /* PLUMED and a caller of the library have the others */
    int host_forces;

    double given_kinetic; /* kcal/mol; of those velocities before they were taken back */
    uint64_t draws;       /* numbers the next set of random velocities */
} md_start;

/* Sets protocol.seed from --seed, else from the job's own (NULL for none), else from its checkpoint, else
 * afresh; and logs it. */
md_status md_job_choose_seed(md_job *job, const uint64_t *own, md_error *err);

/* What is done to velocities, in this order. */
typedef struct {
    bool draws;
    double temperature; /* K; of the Maxwell velocities that are drawn */
    bool scales;
    double factor;
    bool stops_drift, stops_rotation;
} md_velocity_change;

/* Changes the starting state, once the seed is chosen; or the simulation, once there is one. A pending job
 * only takes note of it, since its checkpoint has the result. */
md_status md_job_change_velocities(md_job *job, md_velocity_change change, md_error *err);

/* For the driver: creates the simulation, and does the single point or the verification if one is asked for.
 */
md_status md_job_start(md_job *job, md_error *err);

#endif
