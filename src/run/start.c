#include "run/start.h"

#include "model/velocities.h"
#include "run/device_check.h"
#include "run/dialect.h"
#include "run/identity.h"
#include "run/json_files.h"
#include "run/replica.h"
#include "run/verify.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/random.h>

#define TRIAL_TIMESTEP 1e-4 /* ps */

md_status md_job_choose_seed(md_job *job, const uint64_t *own, md_error *err)
{
    uint32_t fresh = 0;
    md_job_record saved;
    own = job->options.has_seed ? &job->options.seed : own;
    const bool kept = md_job_peek(job, "job", &saved, sizeof saved);
    if (!own && !kept && getrandom(&fresh, sizeof fresh, 0) != sizeof fresh)
        return md_fail(err, MD_FAILED, "cannot get a random seed: %s", strerror(errno));
    job->protocol.seed = own ? md_replica_seed(job, *own) : kept ? saved.seed : fresh;
    job->start.draws = md_first_draw(&job->state);
    md_job_note(job, "Random seed %" PRIu64, job->protocol.seed);
    char name[sizeof((md_section){0}.name)];
    snprintf(name, sizeof name, "%s draws", job->dialect->name);
    return MD_JOB_KEEP(job, name, job->start.draws, err);
}

md_status md_job_change_velocities(md_job *job, md_velocity_change change, md_error *err)
{
    md_state *state = &job->state;
    MD_JOB_IDENTIFY(job, change.draws, change.temperature, change.scales, change.factor, change.stops_drift,
                    change.stops_rotation);
    if (job->checkpoints.pending)
        return MD_OK;
    MD_TRY(job->simulation ? md_simulation_get_state(job->simulation, state, true, err) : MD_OK);
    if (change.draws)
        md_draw_velocities(&job->system, job->protocol.boltzmann * change.temperature, job->protocol.seed,
                           job->start.draws++, state);
    if (change.scales)
        md_scale_velocities(state, change.factor);
    if (change.stops_drift)
        md_remove_net_motion(&job->system, state);
    if (change.stops_rotation)
        md_remove_net_rotation(&job->system, state);
    return job->simulation ? md_simulation_set_state(job->simulation, state, err) : MD_OK;
}

static md_status take_half_step_back(md_job *job, md_error *err)
{
    double kinetic[MD_MAX_BATHS];
    MD_TRY(md_simulation_bath_kinetic(job->simulation, kinetic, err));
    job->start.given_kinetic = kinetic[0];
    return md_simulation_kick_velocities(job->simulation, -0.5, &job->state, err);
}

/* The inputs' own positions may clash, or have been replaced by a restart file since. */
static void start_from_checkpoint(md_job *job)
{
    const md_state *saved = &job->checkpoints.read.state;
    memcpy(job->state.position, saved->position, saved->atoms * sizeof(md_vec));
    memcpy(job->state.velocity, saved->velocity, saved->atoms * sizeof(md_vec));
    job->state.cell = saved->cell;
    job->state.step = saved->step;
}

static void note_from_engine(void *job, const char *line)
{
    if (strncmp(line, MD_WARNING, strlen(MD_WARNING)) == 0)
        md_job_warn(job, "%s", line + strlen(MD_WARNING));
    else
        md_job_note(job, "%s", line);
}

md_status md_job_start(md_job *job, md_error *err)
{
    job->options.engine.note = note_from_engine;
    job->options.engine.note_context = job;
    MD_TRY(md_replica_choose_device(job, err));
    job->checkpoints.record.first_cell = job->state.cell;
    if (md_cell_periodic_edges(&job->protocol.reference_cell) == 0)
        job->protocol.reference_cell = job->state.cell;
    if (job->checkpoints.pending)
        start_from_checkpoint(job);
    /* A measurement tries a step, which a strained start must not fail where no step is asked for. */
    if (md_job_only_evaluates(job))
        job->protocol.timestep = fmin(job->protocol.timestep, TRIAL_TIMESTEP);
    if (job->options.verify)
        return md_verify(job, err);
    md_options options = job->options.engine;
    options.split = job->split;
    MD_TRY(md_simulation_create(&job->simulation, &job->system, &job->protocol, &job->state, &options, err));
    MD_TRY(md_check_device(job, err));
    MD_TRY(md_plumed_prepare(job, err));
    MD_TRY(md_replica_start(job, err));
    /* Walkers read each other's files. */
    MD_TRY(md_plumed_clear_way(job, err));
    MD_TRY(md_replica_wait(job, err));
    MD_TRY(md_plumed_start(job, err));
    MD_TRY(md_replica_wait(job, err));
    for (int f = 0; f < job->start.host_forces; f++)
        MD_TRY(md_simulation_set_host_force(job->simulation, &job->start.host_force[f], true, err));
    MD_TRY(md_job_flush_log(job, err));
    if (job->options.single_point)
        return md_write_single_point(job, err);
    return job->start.velocities_on_step && !job->checkpoints.pending ? take_half_step_back(job, err) : MD_OK;
}
