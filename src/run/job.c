#include "run/job.h"

#include "format/output.h"
#include "run/dialect.h"
#include "run/json_files.h"
#include "run/replica.h"
#include "run/verify.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/random.h>

FILE *md_job_log(md_job *job)
{
    if (job->progress.visible)
        fputs("\r\033[K", job->progress.terminal);
    job->progress.visible = false;
    return job->log;
}

md_status md_job_flush_log(md_job *job, md_error *err)
{
    if (fflush(job->log) != 0 || ferror(job->log))
        return md_fail(err, MD_FAILED, "cannot write the log: %s", strerror(errno));
    return MD_OK;
}

void md_job_note(md_job *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs(job->dialect->log_prefix, md_job_log(job));
    vfprintf(job->log, format, arguments);
    fputc('\n', job->log);
    va_end(arguments);
}

void md_job_warn(md_job *job, const char *format, ...)
{
    char text[sizeof(md_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    md_job_note(job, "Warning: %s", text);
    if (job->warnings)
        fprintf(job->warnings, "anymd warning: %s\n", text);
}

static void note_from_engine(void *job, const char *line)
{
    md_job_note(job, "%s", line);
}

md_status md_job_choose_seed(md_job *job, const uint64_t *own, md_error *err)
{
    uint32_t fresh = 0;
    md_job_record saved;
    own = job->options.has_seed ? &job->options.seed : own;
    const bool kept = md_job_peek(job, "job", &saved, sizeof saved);
    if (!own && !kept && getrandom(&fresh, sizeof fresh, 0) != sizeof fresh)
        return md_fail(err, MD_FAILED, "cannot get a random seed: %s", strerror(errno));
    job->protocol.seed = own ? md_replica_seed(job, *own) : kept ? saved.seed : fresh;
    md_job_note(job, "Random seed %" PRIu64, job->protocol.seed);
    return MD_OK;
}

bool md_job_only_evaluates(const md_job *job)
{
    return job->options.verify || job->options.single_point;
}

bool md_job_is_static(const md_job *job)
{
    return md_job_only_evaluates(job) || job->options.load;
}

static md_status keep_ramps(md_job *job, md_error *err)
{
    md_thermostat *thermostat = &job->protocol.thermostat;
    size_t points = thermostat->ramp.count;
    for (int b = 0; b < thermostat->bath_count; b++)
        points += thermostat->bath[b].ramp.count;
    MD_TRY(md_list_reserve(&job->loaded.ramp_points, points, err));
    md_ramp_point *next = job->loaded.ramp_points.at;
    for (int b = -1; b < thermostat->bath_count; b++) {
        md_ramp *ramp = b < 0 ? &thermostat->ramp : &thermostat->bath[b].ramp;
        if (ramp->count) {
            ramp->point = memcpy(next, ramp->point, ramp->count * sizeof *next);
            next += ramp->count;
        }
    }
    return MD_OK;
}

/* The inputs' own positions may clash, or have been replaced by a restart file since. */
static md_status start_from_checkpoint(md_job *job, md_error *err)
{
    const md_state *saved = &job->checkpoints.read.state;
    if (saved->step < 0 || saved->step > INT64_MAX / 4)
        return md_fail(err, MD_BAD_INPUT, "%s has no valid step", job->checkpoints.source);
    if (md_cell_periodic_edges(&job->protocol.reference_cell) == 0)
        job->protocol.reference_cell = job->state.cell;
    memcpy(job->state.position, saved->position, saved->atoms * sizeof(md_vec));
    memcpy(job->state.velocity, saved->velocity, saved->atoms * sizeof(md_vec));
    job->state.cell = saved->cell;
    job->state.step = saved->step;
    return MD_OK;
}

md_status md_job_start(md_job *job, md_error *err)
{
    job->options.engine.note = note_from_engine;
    job->options.engine.note_context = job;
    job->finished = md_job_is_static(job);
    md_replica_choose_device(job);
    job->checkpoints.record.first_cell = job->state.cell;
    if (job->checkpoints.pending)
        MD_TRY(start_from_checkpoint(job, err));
    /* A measurement tries a step, which a strained start must not fail where no step is asked for. */
    if (md_job_only_evaluates(job))
        job->protocol.timestep = fmin(job->protocol.timestep, 1e-4);
    if (job->options.verify)
        return md_verify(job, err);
    MD_TRY(job->options.load ? keep_ramps(job, err) : MD_OK);
    MD_TRY(md_simulation_create(&job->simulation, &job->system, &job->protocol, &job->state,
                                &job->options.engine, err));
    MD_TRY(md_replica_start(job, err));
    MD_TRY(md_job_flush_log(job, err));
    return job->options.single_point ? md_write_single_point(job, err) : MD_OK;
}

enum { MOST_OBSERVERS = 24 };

typedef struct {
    md_observer at[MOST_OBSERVERS + MD_REPLICA_OBSERVERS + 1];
    int count;
} observer_list;

/* Checkpoints come last, so that one holds all of its step's output. */
static md_status prepare(md_job *job, const md_observer *given, int count, bool dynamics, observer_list *all,
                         md_error *err)
{
    assert(count <= MOST_OBSERVERS);
    for (int i = 0; i < count; i++) {
        all->at[i] = given[i];
        all->at[i].at_start &= !job->checkpoints.pending;
    }
    MD_TRY(job->checkpoints.pending ? md_job_restore(job, err)
                                    : md_simulation_set_protocol(job->simulation, &job->protocol, err));
    all->count = count + md_replica_observers(job, dynamics, all->at + count);
    all->at[all->count++] = md_job_watcher(job);
    return MD_OK;
}

md_status md_job_run(md_job *job, int64_t steps, const md_observer *observers, int observer_count,
                     md_error *err)
{
    const bool done = job->checkpoints.pending && steps == 0;
    observer_list all;
    md_state before, after;
    MD_TRY(prepare(job, observers, observer_count, true, &all, err));
    md_simulation_get_cell(job->simulation, &before);
    const md_status status = done ? MD_OK : md_simulation_run(job->simulation, steps, all.at, all.count, err);
    md_simulation_get_cell(job->simulation, &after);
    job->simulated_time += (double)(after.step - before.step) * job->protocol.timestep;
    return status;
}

md_status md_job_minimise(md_job *job, const md_minimiser *request, const md_observer *observers,
                          int observer_count, md_minimiser_end *end, md_error *err)
{
    observer_list all;
    MD_TRY(prepare(job, observers, observer_count, false, &all, err));
    return md_simulation_minimise(job->simulation, request, all.at, all.count, end, err);
}

void md_job_expect_steps(md_job *job, int64_t first_step, int64_t steps)
{
    job->progress.first_step = first_step;
    job->progress.last_step = first_step + steps;
    job->progress.began = job->progress.shown = omp_get_wtime();
}

void md_job_show_progress(md_job *job, int64_t step)
{
    md_progress *progress = &job->progress;
    if (!progress->terminal || step <= progress->first_step)
        return;
    const double now = omp_get_wtime(), done = (double)(step - progress->first_step);
    if (now - progress->shown < 0.25)
        return;
    const double rate = done / (now - progress->began);
    const int64_t left = (int64_t)((double)(progress->last_step - step) / rate);
    fprintf(progress->terminal,
            "\r\033[Kstep %" PRId64 " of %" PRId64 " (%.0f%%), %.1f ns/day, %" PRId64 ":%02d:%02d left", step,
            progress->last_step, 100 * done / (double)(progress->last_step - progress->first_step),
            rate * job->protocol.timestep * MD_NS_PER_DAY, left / 3600, (int)(left / 60 % 60),
            (int)(left % 60));
    progress->shown = now;
    progress->visible = true;
}

int64_t md_sample_interval(int64_t output, int64_t slow)
{
    enum { EVERY_STEP_UP_TO = 20, SAMPLES_PER_OUTPUT = 10, WIDEST_SAMPLING = 100 };
    if (output <= EVERY_STEP_UP_TO)
        return 1;
    const int64_t widest =
        output / SAMPLES_PER_OUTPUT < WIDEST_SAMPLING ? output / SAMPLES_PER_OUTPUT : WIDEST_SAMPLING;
    const int64_t usual = widest < slow ? slow : widest / slow * slow;
    for (int64_t interval = usual; interval > 0 && interval > usual / 2; interval -= slow)
        if (output % interval == 0)
            return interval;
    return usual;
}

double md_job_energy(const md_job *job, const md_measurement *measurement, const char *name)
{
    double sum = 0;
    for (int part = 0; part < MD_E_COUNT; part++)
        if (strcmp(job->energy_names[part], name) == 0)
            sum += measurement->energy[part];
    return sum;
}

static md_status summarise(md_job *job, md_error *err)
{
    md_statistics statistics;
    md_simulation_statistics(job->simulation, &statistics);
    md_speed speed = {0};
    if (statistics.steps > 0) {
        speed = (md_speed){1e6 * statistics.seconds / (double)statistics.steps,
                           job->simulated_time / statistics.seconds * MD_NS_PER_DAY};
        md_job_note(job, "%" PRId64 " steps on %s: %.1f us/step, %.2f ns/day", statistics.steps,
                    statistics.device, speed.us_per_step, speed.ns_per_day);
    }
    return job->options.report ? md_write_report(job, &statistics, speed, err) : MD_OK;
}

md_status md_job_load(md_job *job, int argc, char **argv, md_error *err)
{
    const char *const outputs[] = {job->options.single_point, job->options.report};
    for (int i = 0; i < 2; i++)
        if (outputs[i] && md_output_check(outputs[i], err) != MD_OK)
            return MD_BAD_INPUT;
    if (job->options.exchange && !job->replica)
        return md_fail(err, MD_BAD_INPUT, "--exchange needs --multidir, under mpirun");
    job->energy_names = job->dialect->energy_names;
    MD_TRY(job->dialect->run(job, argc, argv, err));
    if (job->simulation && !job->checkpoints.pending)
        MD_TRY(summarise(job, err));
    if (!job->finished && job->dialect->end_log)
        job->dialect->end_log(job);
    return md_job_flush_log(job, err);
}

void md_job_free(md_job *job)
{
    md_job_close_checkpoint(job);
    md_simulation_destroy(job->simulation);
    job->simulation = NULL;
    md_state_free(&job->state);
    md_system_free(&job->system);
    md_list_free(&job->loaded.ramp_points);
}

md_status md_job_execute(md_job *job, int argc, char **argv, md_error *err)
{
    const md_status status = md_job_load(job, argc, argv, err);
    fflush(md_job_log(job));
    md_job_free(job);
    return status;
}
