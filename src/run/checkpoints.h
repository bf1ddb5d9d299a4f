/* checkpoints.h: how a job of any dialect is saved, stopped and resumed. docs/checkpoint.md has the rules.
 *
 * A resumed job reads its inputs and creates its simulation as the first one did, and is `pending` until its
 * first run or minimisation, which restores the simulation and goes on from the saved step. A dialect calls:
 *
 *   md_job_open_checkpoint   once it has its system and state, before it derives anything from the cell
 *   md_job_keep_inputs       next
 *   md_job_keep              for each of its variables that changes during a run
 *   md_job_add_stream        for each output that grows
 *   md_job_begin             once all input is known to be good, before it touches any output
 *   md_job_finish            after its last output
 *
 * The first four touch no output. A job that only looks at its start needs none of them. */
#ifndef ANYMD_RUN_CHECKPOINTS_H
#define ANYMD_RUN_CHECKPOINTS_H

#include "engine/simulation.h"
#include "format/checkpoint.h"

#include <signal.h>

typedef struct md_job md_job;

typedef struct {
    char role[16];
    const char *path;
    md_output *output;
    int64_t counter_bytes; /* at its start, which change with every frame */
} md_stream;

/* The section "job". */
typedef struct {
    char dialect[16];
    uint64_t seed;
    int64_t finished;
    md_cell first_cell; /* from which the dialect derived its mesh and references */
} md_job_record;

enum { MD_START_FILES = 3, MD_REFERENCE_FILE = MD_START_FILES, MD_INPUT_FILES };

/* Any name may be NULL. */
typedef struct {
    const char *input[MD_INPUT_FILES]; /* those of the start, and then the restraints' references */
    const char *output[2];             /* those that may replace an input */
    bool extends;                      /* a finished job may be given its own output as its start */
} md_input_files;

enum { MD_STOP_SIGNALS = 3 };

/* Zero is the default of every field. */
typedef struct {
    /* The dialect's. */
    int64_t interval, offset; /* of its restart files, as in md_observer */
    double time_of_step_zero; /* ps */
    double own_hours;         /* its engine's own time limit, reaching which is no failure */

    /* For a caller that keeps several jobs in step, and sets these before the dialect runs. With `manual`,
     * the job saves at most its start on the way, and never stops of itself: the caller asks
     * md_job_wants_checkpoint and md_job_wants_stop at a step common to all, and then has every job
     * write, or write and stop. When resuming, `agree` gets the step of the newest good checkpoint, or -1,
     * and lowers it to one that all have: the previous checkpoint's, or -1 to start afresh. */
    bool manual;
    md_status (*agree)(void *context, int64_t *step, md_error *err);
    void *agree_context;

    /* For dialects to read. */
    bool resumed, pending;
    bool finished;    /* the checkpoint that was read is from the job's end */
    bool interrupted; /* asked to resume a run that had begun its outputs, if no checkpoint yet */
    bool stopped;     /* by a signal or a time limit, with a checkpoint */
    md_checkpoint read;

    char *path, *previous, *source; /* no path means no checkpoints */
    bool source_is_own, source_is_previous;
    md_error passed_over; /* why the newest was not read */
    md_output lock;
    md_job_record record;
    char *input[MD_INPUT_FILES];
    uint64_t input_checksum[MD_INPUT_FILES]; /* of the file, or of its name once an output replaces it */
    md_vec *reference;                       /* of each atom, if that file is replaced; NaN if it is free */
    bool replaces_an_input;                  /* so the start is saved too */
    MD_LIST(md_section) kept;
    md_stream stream[MD_CHECKPOINT_OUTPUTS];
    int streams;
    md_output_mark marks[MD_CHECKPOINT_OUTPUTS];
    bool begun, marks_are_final, stopped_in_time;
    int64_t last_step;          /* at which the job began, or was saved */
    double last_written, spent; /* seconds */
    struct sigaction old_actions[MD_STOP_SIGNALS + 1];
} md_checkpoints;

/* Locks the job against a second run. `path` may be NULL for a job that writes nothing. Under --resume this
 * reads `from`, or `path` if that is NULL, and gives the job's state the cell that the first run began with.
 */
md_status md_job_open_checkpoint(md_job *job, const char *path, const char *from, md_error *err);

/* Refuses a finished job's checkpoint if that job had another start. If an output has replaced the file of
 * the references, gives the restraints those that they first had. */
md_status md_job_keep_inputs(md_job *job, const md_input_files *files, md_error *err);
/* For an output that may replace an input, and whose name was not known then. */
md_status md_job_will_write(md_job *job, const char *path, md_error *err);

/* Makes the bytes a section of every checkpoint. They hold no pointer, and stay in place while the job runs.
 * The name has at most 15 characters; giving it again replaces the section. */
md_status md_job_keep(md_job *job, const char *name, void *data, size_t size, md_error *err);
#define MD_JOB_KEEP(job, name, variable, err) md_job_keep(job, name, &(variable), sizeof(variable), err)
/* Copies one section of the checkpoint that was read. False if it has none of that name and size. */
bool md_job_peek(const md_job *job, const char *name, void *data, size_t size);
/* The same, for a section that is not to be recalled. */
bool md_job_take(md_job *job, const char *name, void *data, size_t size);
/* While the job is pending, copies all kept sections back. */
void md_job_recall(md_job *job);

/* Checkpoints note the length of the output while it is open. The path must last. A role that is given again
 * is replaced. */
void md_job_add_stream(md_job *job, const char *role, const char *path, md_output *output,
                       int64_t counter_bytes);
/* Whether md_job_begin will open that stream. */
bool md_job_continues_stream(const md_job *job, const char *role);
/* Lets none of the dialect's streams go on, for a run that has outputs of its own. Call it before adding
 * them. */
void md_job_restart_streams(md_job *job);
/* Whether each stream that goes on is what the checkpoint says. md_job_begin checks this too. */
md_status md_job_check_streams(const md_job *job, md_error *err);

/* Moves another run's checkpoints aside; opens the streams that go on, cut back to the checkpoint; and from
 * now on catches signals. Later calls do nothing. */
md_status md_job_begin(md_job *job, md_error *err);

/* The steps after `first_step` that a pending job has already taken; zero for any other job. */
int64_t md_job_steps_taken(const md_job *job, int64_t first_step);
/* Gives a pending job's simulation the job's protocol and the saved state, and recalls the kept sections. */
md_status md_job_restore(md_job *job, md_error *err);

/* Whether the job is pending at its end with its last output in place, so that it must do nothing. Says so.
 */
bool md_job_is_complete(md_job *job, const char *last_output);

/* What is written to the streams from now on is cut off if the job is resumed for more steps. */
md_status md_job_mark_streams(md_job *job, md_error *err);
/* Writes the last checkpoint. */
md_status md_job_finish(md_job *job, md_error *err);

/* Turns the failure of a run that met its engine's own time limit into a note, and passes any other on. */
md_status md_job_excuse_stop(md_job *job, md_status status, const md_error *err);

/* The observer that every run gets, and its parts. Stopping writes a checkpoint, and fails with the cause. */
md_observer md_job_watcher(md_job *job);
bool md_job_wants_checkpoint(const md_job *job, int64_t step);
bool md_job_wants_stop(const md_job *job);
md_status md_job_write_checkpoint(md_job *job, md_error *err);
md_status md_job_stop(md_job *job, md_error *err);

/* For job.c. */
void md_job_catch_signals(md_job *job);
void md_job_release_signals(md_job *job);
void md_job_close_checkpoint(md_job *job);

#endif
