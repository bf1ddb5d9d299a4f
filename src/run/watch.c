/* When a running job writes a checkpoint, and when it stops. Neither changes a bit of the run, so both may
 * follow the clock. */
#include "run/checkpoints.h"

#include "run/dialect.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <string.h>

#define USUAL_MINUTES 15.0
#define SHARE_OF_LIMIT 0.99 /* leaves time for the checkpoint */

/* A short restart interval would have a fast device wait for the disk. Checkpoints on that interval take at
 * most this share of the time; and on the host, where runs are longer, some seconds more. */
#define SHARE_OF_TIME 0.005
#define HOST_ALLOWANCE 0.2

static const int stop_signals[MD_STOP_SIGNALS] = {SIGTERM, SIGINT, SIGUSR1};
static volatile sig_atomic_t received;

static void note_signal(int number)
{
    received = number;
}

/* A second SIGINT ends the program at once. The others often come twice, to a process and to its group. */
void md_job_catch_signals(md_job *job)
{
    struct sigaction *old = job->checkpoints.old_actions;
    received = 0;
    for (int s = 0; s < MD_STOP_SIGNALS; s++) {
        const struct sigaction action = {.sa_handler = note_signal,
                                         .sa_flags =
                                             SA_RESTART | (stop_signals[s] == SIGINT ? SA_RESETHAND : 0)};
        sigaction(stop_signals[s], &action, &old[s]);
    }
    /* A limit on the size of files is then reported like a full disk. */
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &old[MD_STOP_SIGNALS]);
}

void md_job_release_signals(md_job *job)
{
    for (int s = 0; s <= MD_STOP_SIGNALS; s++)
        sigaction(s < MD_STOP_SIGNALS ? stop_signals[s] : SIGXFSZ, &job->checkpoints.old_actions[s], NULL);
}

static md_status mark_streams(md_job *job, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    MD_TRY(md_job_flush_log(job, err));
    memset(c->marks, 0, sizeof c->marks);
    for (int s = 0; s < c->streams; s++)
        if (c->stream[s].output->file)
            MD_TRY(md_output_mark_end(&c->marks[s], c->stream[s].role, c->stream[s].output,
                                      c->stream[s].counter_bytes, err));
    return MD_OK;
}

md_status md_job_mark_streams(md_job *job, md_error *err)
{
    job->checkpoints.marks_are_final = true;
    return mark_streams(job, err);
}

static md_status write_snapshot(md_job *job, const md_snapshot *snapshot, md_checkpoint *checkpoint,
                                md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    c->record.seed = job->protocol.seed;
    memcpy(checkpoint->output, c->marks, sizeof c->marks);
    MD_TRY(md_list_push(&checkpoint->extra, err, (md_section){"job", &c->record, sizeof c->record}));
    MD_TRY(md_list_push(&checkpoint->extra, err,
                        (md_section){"engine", snapshot->detail, snapshot->detail_size}));
    for (size_t k = 0; k < c->kept.count; k++)
        MD_TRY(md_list_push(&checkpoint->extra, err, c->kept.at[k]));
    return md_checkpoint_write(checkpoint, &job->system, c->path, c->previous, err);
}

md_status md_job_write_checkpoint(md_job *job, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    if (!c->path)
        return MD_OK;
    const double began = omp_get_wtime();
    MD_TRY(c->marks_are_final ? MD_OK : mark_streams(job, err));
    md_snapshot snapshot;
    md_status status = md_simulation_save(job->simulation, &snapshot, err);
    md_checkpoint checkpoint = {.state = snapshot.state,
                                .velocities_lag = job->protocol.velocities_lag,
                                .time = c->time_of_step_zero +
                                        (double)snapshot.state.step * job->protocol.timestep,
                                .bath_energy = snapshot.bath_energy};
    if (status == MD_OK)
        status = write_snapshot(job, &snapshot, &checkpoint, err);
    c->last_step = snapshot.state.step;
    md_list_free(&checkpoint.extra);
    md_snapshot_free(&snapshot);
    c->last_written = omp_get_wtime();
    c->spent += c->last_written - began;
    return status;
}

md_status md_job_finish(md_job *job, md_error *err)
{
    job->checkpoints.record.finished = true;
    return md_job_write_checkpoint(job, err);
}

static bool must_save_start(const md_checkpoints *c)
{
    return c->replaces_an_input && !c->resumed && c->last_written == 0;
}

bool md_job_wants_checkpoint(const md_job *job, int64_t step)
{
    const md_checkpoints *c = &job->checkpoints;
    const double now = omp_get_wtime(), minutes = job->options.has_checkpoint_minutes
                                                      ? job->options.checkpoint_minutes
                                                      : USUAL_MINUTES;
    if (must_save_start(c))
        return true;
    if (minutes < 0 || step == c->last_step)
        return false;
    if (now - fmax(c->last_written, job->began) >= 60 * minutes)
        return true;
    if (c->interval <= 0 || (step - c->offset) % c->interval != 0)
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
    return received || is_past(job, job->options.max_hours) || is_past(job, job->checkpoints.own_hours);
}

md_status md_job_stop(md_job *job, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    const int number = received;
    md_state now;
    md_simulation_get_cell(job->simulation, &now);
    MD_TRY(md_job_write_checkpoint(job, err));
    c->stopped = true;
    c->stopped_in_time = !number && is_past(job, c->own_hours);
    const char *cause = number == SIGTERM        ? "SIGTERM"
                        : number == SIGINT       ? "SIGINT"
                        : number == SIGUSR1      ? "SIGUSR1"
                        : md_job_wants_stop(job) ? "the time limit"
                                                 : "another job";
    return md_fail(err, MD_FAILED, "stopped by %s at step %" PRId64 "%s", cause, now.step,
                   c->path ? "; give the same command with --resume to go on" : "");
}

md_status md_job_excuse_stop(md_job *job, md_status status, const md_error *err)
{
    if (status == MD_OK || !job->checkpoints.stopped_in_time)
        return status;
    md_job_note(job, "The run was %s", err->message);
    return MD_OK;
}

/* A job whose start took all its time still takes some steps, or resuming it would never get it further. */
static md_status watch(void *context, md_simulation *simulation, int64_t step, md_error *err)
{
    md_job *job = context;
    const md_checkpoints *c = &job->checkpoints;
    (void)simulation;
    md_job_show_progress(job, step);
    if (!c->begun)
        return MD_OK;
    if (c->manual)
        return must_save_start(c) ? md_job_write_checkpoint(job, err) : MD_OK;
    if (md_job_wants_stop(job) && (received || step != c->last_step))
        return md_job_stop(job, err);
    return md_job_wants_checkpoint(job, step) ? md_job_write_checkpoint(job, err) : MD_OK;
}

md_observer md_job_watcher(md_job *job)
{
    const md_checkpoints *c = &job->checkpoints;
    return (md_observer){c->interval, c->offset, .call = watch, .context = job, .at_pauses = true};
}
