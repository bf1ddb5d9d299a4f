/* job.h: the job that a user gives, in any dialect. run/driver.h runs it, and run/dialect.h says what a
 * dialect fills in. The headers included here hold what a dialect may ask of it. */
#ifndef ANYMD_RUN_JOB_H
#define ANYMD_RUN_JOB_H

#include "replica/exchange.h"
#include "run/checkpoints.h"
#include "run/frames.h"
#include "run/ledger.h"
#include "run/log.h"
#include "run/outputs.h"
#include "run/plumed.h"
#include "run/progress.h"
#include "run/rerun.h"
#include "run/sections.h"
#include "run/stage.h"
#include "run/start.h"

typedef struct md_dialect md_dialect;
typedef struct md_replica md_replica;

/* When run/device_check.h does its work. */
typedef enum { MD_CHECK_UNTRIED, MD_CHECK_ALWAYS, MD_CHECK_NEVER } md_device_checking;

typedef struct {
    md_options engine;
    md_device_checking check_device;
    bool has_steps, has_seed, verify;
    bool guest;      /* inside another program, whose signals and standard output are left alone */
    bool no_outputs; /* the caller takes any number of steps from the job's start, and no file is written */
    int64_t steps;
    uint64_t seed;
    bool resume, has_checkpoint_minutes;
    double checkpoint_minutes; /* negative for no checkpoints on the way */
    double max_hours;          /* zero for no limit */
    md_exchange_rules exchange;
    int replicate[3];
    const char *single_point, *report; /* absolute, since a dialect may change the folder; NULL for none */
} md_job_options;

/* One lambda state of a job, in place of the state that the job names. */
typedef struct {
    int state;
    const char *folder; /* for every output; NULL for a job that runs as it is written */
} md_job_window;

/* The caller sets the first four fields, `progress.terminal` and `warnings` if it wants them, and zeroes the
 * rest. */
struct md_job {
    const md_dialect *dialect;
    md_job_options options;
    FILE *log;
    double began; /* omp_get_wtime() when the program started */
    md_progress progress;
    FILE *warnings;      /* gets them as well as the log; may be NULL */
    md_replica *replica; /* NULL for a job that runs alone */
    const char *replica_name;
    md_job_window window;
    md_split *split; /* the ranks that share its system; NULL for none */

    /* The dialect's description of the job. */
    void *session; /* its own data */
    md_system system;
    md_state state; /* the start; later, a copy for output */
    md_protocol protocol;
    md_job_files files;
    md_start start;
    md_plumed plumed;
    void (*report_exchange)(void *job, const md_exchange *exchange); /* see md_exchange.report */
    int lambda_states;                                               /* that could be run as windows */
    bool empty; /* there is nothing to simulate, as in a script that exits first */

    /* The driver's. */
    md_simulation *simulation;
    md_course course;
    md_log_routes routes;
    md_outputs outputs;
    md_frame_data frame;
    md_ledger ledger; /* a copy for output; see run/ledger.h */
    md_checkpoints checkpoints;
    md_rerun rerun;
};

/* Whether no step will ever be taken: the job is a single point or a verification. */
static inline bool md_job_only_evaluates(const md_job *job)
{
    return job->options.verify || job->options.single_point;
}

/* Whether only the job's start is wanted, so that none of its outputs may be written. */
static inline bool md_job_is_static(const md_job *job)
{
    return md_job_only_evaluates(job) || job->options.no_outputs;
}

static inline bool md_job_replicates(const md_job *job)
{
    const int *copies = job->options.replicate;
    return copies[0] > 1 || copies[1] > 1 || copies[2] > 1;
}

/* With the dialect's own constant; zero without any freedom. */
static inline double md_temperature_of(double kinetic, double freedom, double boltzmann)
{
    return freedom > 0 ? 2 * kinetic / (freedom * boltzmann) : 0;
}

/* Steps between the samples behind a log's averages, since a measured step costs about two plain ones. They
 * fall on slow steps and, where a divisor is near, on the steps that are printed anyway. */
int64_t md_sample_interval(int64_t output, int64_t slow);

/* The sum of the parts that have this name, in a table or in the dialect. */
double md_sum_named_energy(const char *const names[MD_E_COUNT], const md_measurement *measurement,
                           const char *name);
double md_job_energy(const md_job *job, const md_measurement *measurement, const char *name);

#endif
