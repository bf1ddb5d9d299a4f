#include "run/watch.h"

#include "run/signals.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>

#define USUAL_MINUTES 15.0
#define SHARE_OF_LIMIT 0.99 /* leaves time for the checkpoint */

/* A short restart interval would have a fast device wait for the disk. Checkpoints on that interval take at
 * most this share of the time; and on the host, where runs are longer, some seconds more. */
#define SHARE_OF_TIME 0.005
#define HOST_ALLOWANCE 0.2

/* PLUMED may have been told to add to its files, so their first lengths must be known. */
static bool must_save_start(const md_job *job)
{
    const md_checkpoints *c = &job->checkpoints;
    return (c->inputs.replaced || job->plumed.input) && !c->resumed && c->last_written == 0;
}

bool md_job_wants_checkpoint(const md_job *job, int64_t step)
{
    const md_checkpoints *c = &job->checkpoints;
    const md_stage *stage = &job->course.stage;
    const double now = omp_get_wtime(), minutes = job->options.has_checkpoint_minutes
                                                      ? job->options.checkpoint_minutes
                                                      : USUAL_MINUTES;
    if (must_save_start(job))
        return true;
    if (minutes < 0 || step == c->last_step)
        return false;
    if (now - fmax(c->last_written, job->began) >= 60 * minutes)
        return true;
    if (!md_is_due(step - stage->restart_offset, stage->restart_interval))
        return false;
    md_statistics statistics;
    md_simulation_statistics(job->simulation, &statistics);
    return c->spent <= SHARE_OF_TIME * (now - job->began) + (statistics.gpu ? 0 : HOST_ALLOWANCE);
}

static bool is_past(const md_job *job, double hours)
{
    return hours > 0 && omp_get_wtime() - job->began > SHARE_OF_LIMIT * 3600 * hours;
}

bool md_job_wants_stop(const md_job *job)
{
    return md_signal_received() || is_past(job, job->options.max_hours) ||
           is_past(job, job->checkpoints.own_hours) || md_plumed_wants_stop(job);
}

md_status md_job_stop(md_job *job, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    const char *signal = md_signal_received();
    md_state now;
    md_simulation_get_cell(job->simulation, &now);
    MD_TRY(md_checkpoints_write(job, err));
    c->stopped = true;
    c->stopped_in_time = !signal && (is_past(job, c->own_hours) || md_plumed_wants_stop(job));
    const char *cause = signal                      ? signal
                        : md_plumed_wants_stop(job) ? "PLUMED"
                        : md_job_wants_stop(job)    ? "the time limit"
                                                    : "another job";
    return md_fail(err, MD_FAILED, "stopped by %s at step %" PRId64 "%s", cause, now.step,
                   c->path ? "; give the same command with --resume to go on" : "");
}

static md_status watch(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    md_job *job = context;
    const md_checkpoints *c = &job->checkpoints;
    (void)simulation;
    md_progress_show(&job->progress, step, job->protocol.timestep);
    if (!job->outputs.begun)
        return MD_OK;
    if (job->options.exchange.interval)
        return must_save_start(job) ? md_checkpoints_write(job, err) : MD_OK;
    /* A job whose start took all its time still takes a step, or resuming would never get it further. */
    if (md_job_wants_stop(job) && (md_signal_received() || step != c->last_step))
        return md_job_stop(job, err);
    return md_job_wants_checkpoint(job, step) ? md_checkpoints_write(job, err) : MD_OK;
}

md_observer md_job_watcher(md_job *job)
{
    const md_stage *stage = &job->course.stage;
    return (md_observer){stage->restart_interval, stage->restart_offset, .call = watch, .context = job,
                         .at_pauses = true};
}
