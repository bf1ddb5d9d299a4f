/* dialect.h: how a dialect describes its job to the driver, which calls these functions in this order. Each
 * finds the dialect's own data in job->session. */
#ifndef ANYMD_RUN_DIALECT_H
#define ANYMD_RUN_DIALECT_H

#include "run/job.h"

struct md_dialect {
    const char *name, *usage;
    const char *log_prefix;          /* opens each line of md_job_note */
    const char *failure_label;       /* opens the message of a failure in the job's own log file */
    const char *overwrite_flag;      /* lets outputs be replaced without a back-up; for messages */
    const char *const *energy_names; /* one for each part of the energy; parts with one name add up */
    const char *const *synonyms;     /* pairs of its own flag and a common option, then NULL; may be NULL */
    size_t session_size;             /* the session starts zeroed */
    bool resumes_bare_state;         /* a checkpoint needs none of the dialect's own sections */
    bool has_scripts;                /* which may change the job between its stages */
    bool has_windows;                /* it obeys md_job.window, and sets md_job.lambda_states */

    /* Gets the arguments that are left after the common options, and fills in the job's system, state and
     * files. It may change the folder. */
    md_status (*read)(md_job *job, int argc, char **argv, md_error *err);
    /* The checkpoint, if there is one to resume from, has been read. Names what later ones must keep. */
    md_status (*keep)(md_job *job, md_error *err);
    /* Fills in the protocol and the start, and adds the streams. No output has been touched so far. */
    md_status (*prepare)(md_job *job, md_error *err);

    /* Describes the stage with this index, or leaves it zeroed if there are no more. The job's protocol is
     * that of the stage. */
    md_status (*describe_stage)(md_job *job, int64_t index, md_stage *stage, md_error *err);
    /* Once, when the streams are open: lets writers that count frames go on. May be NULL. */
    md_status (*continue_writers)(md_job *job, md_error *err);
    /* Around each stage that is carried out, for what its observers do not write. Either may be NULL. */
    md_status (*begin_stage)(md_job *job, md_error *err);
    md_status (*end_stage)(md_job *job, md_minimiser_end end, md_error *err);

    /* Brings the sections that the dialect keeps up to date. May be NULL. */
    md_status (*before_checkpoint)(md_job *job, md_error *err);
    /* See md_checkpoint.write_preface; the context is the job. May be NULL. */
    md_status (*write_preface)(void *job, const md_checkpoint *checkpoint, md_output *output, md_error *err);

    /* The last coordinates and averages. `early` means that the engine's own time limit stopped the job. */
    md_status (*write_results)(md_job *job, bool early, md_error *err);
    /* The last lines of the job's own log file, and then of the terminal. Either may be NULL. */
    void (*end_log_file)(md_job *job);
    void (*end_terminal)(md_job *job);

    /* For an alchemical job: the lambda that its files give, and its parameters at another, from 0 to 1. */
    double (*given_lambda)(const md_job *job);
    void (*move_to_lambda)(const md_job *job, double lambda, md_parameters *parameters);

    /* Whatever has happened, once the streams are closed. */
    void (*free_session)(md_job *job);
};

extern const md_dialect md_namd_dialect, md_amber_dialect, md_gromacs_dialect, md_mdrun_dialect;

#endif
