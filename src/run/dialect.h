/* dialect.h: what the command line knows of a dialect. */
#ifndef ANYMD_RUN_DIALECT_H
#define ANYMD_RUN_DIALECT_H

#include "run/job.h"

struct md_dialect {
    const char *name, *usage;
    const char *log_prefix; /* opens each line of md_job_note */

    /* Gets the arguments that are left after the common options. It fills in the job's system, state and
     * protocol, calls md_job_start, and then md_job_run unless the job is finished. */
    md_status (*run)(md_job *job, int argc, char **argv, md_error *err);

    /* Writes the last lines of the log of a job that ran to its end. May be NULL. */
    void (*end_log)(md_job *job);

    /* The dialect's name for each part of the energy; parts with one name add up. */
    const char *const *energy_names;

    /* Whether a checkpoint that holds nothing of the dialect's own is enough to resume from. */
    bool resumes_bare_state;
};

extern const md_dialect md_namd_dialect, md_amber_dialect, md_gromacs_dialect;

#endif
