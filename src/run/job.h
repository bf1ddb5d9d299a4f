/* job.h: the job that a user gives, in any dialect: its options, its log and its simulation's life. */
#ifndef ANYMD_RUN_JOB_H
#define ANYMD_RUN_JOB_H

#include "engine/simulation.h"
#include "run/checkpoints.h"

#include <stdio.h>

#define MD_NS_PER_DAY (86400 / 1000.0) /* from ps per second */

typedef struct md_dialect md_dialect;
typedef struct md_replica md_replica;

typedef struct {
    md_options engine;
    bool has_steps, has_seed, verify;
    bool load; /* stop at the start, and leave the steps to the caller of md_job_load */
    int64_t steps;
    uint64_t seed;
    bool resume, has_checkpoint_minutes;
    double checkpoint_minutes; /* negative for no checkpoints on the way */
    double max_hours;          /* zero for no limit */
    int64_t exchange;          /* steps between replica exchanges; zero for none */
    int replicate[3];
    const char *single_point, *report; /* absolute, since a dialect may change the folder; NULL for none */
} md_job_options;

typedef struct {
    FILE *terminal; /* NULL for no progress line */
    int64_t first_step, last_step;
    double began, shown; /* seconds */
    bool visible;
} md_progress;

/* What the caller of md_job_load needs in order to step as the dialect would. */
typedef struct {
    int64_t rotation_interval; /* steps between removals of the net rotation; zero for never */
    const char *obstacle;      /* names a setting that only the dialect's own run carries out; or NULL */
    MD_LIST(md_ramp_point) ramp_points; /* the protocol's, which must outlive the dialect's session */
} md_loaded_job;

/* The caller sets the first four fields, `progress.terminal` and `warnings` if it wants them, and zeroes the
 * rest. */
struct md_job {
    const md_dialect *dialect;
    md_job_options options;
    FILE *log;
    double began; /* omp_get_wtime() when the program started */
    md_progress progress;
    FILE *warnings; /* gets them as well as the log; may be NULL */

    const char *const *energy_names; /* the dialect's, unless it has others for this job */
    md_system system;
    md_state state; /* the start; later, the dialect's copy for output */
    md_protocol protocol;
    md_simulation *simulation;
    double simulated_time; /* ps */
    bool finished;         /* a single point or a verification has taken the place of the run */
    md_loaded_job loaded;
    md_checkpoints checkpoints;
    md_replica *replica; /* NULL for a job that runs alone */
};

/* Runs the dialect, writes the report and frees everything. */
md_status md_job_execute(md_job *job, int argc, char **argv, md_error *err);

/* The same in two parts, between which a job with options.load has its simulation. */
md_status md_job_load(md_job *job, int argc, char **argv, md_error *err);
void md_job_free(md_job *job);

/* One line of the log, after the dialect's prefix. */
__attribute__((format(printf, 2, 3))) void md_job_note(md_job *job, const char *format, ...);
/* The same for what the user must not miss. */
__attribute__((format(printf, 2, 3))) void md_job_warn(md_job *job, const char *format, ...);
/* The log, with the progress line out of its way. */
FILE *md_job_log(md_job *job);
md_status md_job_flush_log(md_job *job, md_error *err);

/* Sets protocol.seed from --seed, else from the job's own (NULL for none), else from its checkpoint, else
 * afresh; and logs it. */
md_status md_job_choose_seed(md_job *job, const uint64_t *own, md_error *err);

/* Whether the dialect stops at the start, so that it must write none of its own outputs. */
bool md_job_is_static(const md_job *job);
/* Whether, besides, no step will ever be taken. */
bool md_job_only_evaluates(const md_job *job);

/* Creates the simulation, or does the single point or the verification and sets `finished`. */
md_status md_job_start(md_job *job, md_error *err);

/* These give the simulation the job's protocol and run it, with checkpoints on the way. A pending job goes on
 * from its checkpoint, whose step has been observed already; the steps are then those that remain. */
md_status md_job_run(md_job *job, int64_t steps, const md_observer *observers, int observer_count,
                     md_error *err);
md_status md_job_minimise(md_job *job, const md_minimiser *request, const md_observer *observers,
                          int observer_count, md_minimiser_end *end, md_error *err);

/* A dialect announces the steps ahead, for the progress line. */
void md_job_expect_steps(md_job *job, int64_t first_step, int64_t steps);
void md_job_show_progress(md_job *job, int64_t step);

/* Steps between the samples behind a log's averages, since a measured step costs about two plain ones. They
 * fall on slow steps and, where a divisor is near, on the steps that are printed anyway. */
int64_t md_sample_interval(int64_t output, int64_t slow);

/* The sum of the parts that the dialect calls `name`. */
double md_job_energy(const md_job *job, const md_measurement *measurement, const char *name);

#endif
