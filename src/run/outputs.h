/* outputs.h: the files that a job writes, and what becomes of those that are in their way.
 * A stream is an output that grows during the run. A checkpoint notes its length, and resuming cuts it back.
 */
#ifndef ANYMD_RUN_OUTPUTS_H
#define ANYMD_RUN_OUTPUTS_H

#include "run/claims.h"

typedef struct md_job md_job;

/* What happens to a file that an output would replace. */
typedef enum {
    MD_BACKUP_NONE,
    MD_BACKUP_REFUSED, /* the job does not start, unless it resumes */
    MD_BACKUP_BAK,     /* it becomes NAME.BAK, in place of any older one */
    MD_BACKUP_NUMBERED /* it becomes #NAME.1#, or takes the next number that is free */
} md_backup;

typedef struct {
    const char *role;      /* at most 15 characters; a checkpoint's stream of that role is continued */
    const char *path;      /* this and the role last as long as the session */
    md_output *output;     /* which the driver closes */
    int64_t counter_bytes; /* at its start, which change with every frame */
    bool opens_late;       /* its writer opens it, with the first frame; else it is open from the start */
} md_stream;

typedef struct {
    md_backup backup; /* for the dialect to set */

    md_stream stream[MD_CHECKPOINT_OUTPUTS];
    int streams;
    md_output_mark marks[MD_CHECKPOINT_OUTPUTS];
    bool begun, marks_are_final;
    md_claims claims;
} md_outputs;

/* A role that is given again is replaced. */
void md_job_add_stream(md_job *job, md_stream stream);
/* Whether the checkpoint that the job resumes from has a stream of that role. */
bool md_job_continues_stream(const md_job *job, const char *role);
/* Lets none of the dialect's streams go on, for a run that has outputs of its own. Call it before adding
 * them. */
void md_job_restart_streams(md_job *job);

/* Lets a stream go on that another program wrote, from this length. */
md_status md_job_adopt_stream(md_job *job, const char *role, const char *path, int64_t size, md_error *err);
/* How far a stream had come at the last checkpoint; NULL if it is no file. */
const md_output_mark *md_job_mark_of(const md_job *job, const md_output *output);

/* Whether the job may write the file. It is not touched. */
md_status md_job_check_output(const md_job *job, const char *path, md_error *err);
/* Whether the job may replace files at all. */
bool md_job_may_replace(const md_job *job);

/* Backs up the file that is in the way of a new output. One that an earlier run of this job left never
 * becomes a .BAK, which holds what that run replaced. */
md_status md_job_make_way(md_job *job, const char *path, md_error *err);
/* The same, and then opens a stream. */
md_status md_job_open_stream(md_job *job, md_output *output, const char *path, md_error *err);
/* The same for a replacement that has been written aside, and then closes it. */
md_status md_job_put_in_place(md_job *job, md_output *replacement, md_error *err);

/* The rest is for the driver. Checking touches no file, and fails if a stream that is to be continued is not
 * what the checkpoint says. */
md_status md_outputs_check(const md_job *job, md_error *err);
/* Moves another run's checkpoints aside, and opens the streams or cuts them back. */
md_status md_outputs_begin(md_job *job, md_error *err);
/* Syncs the streams and notes their lengths. After the `final` call, what is written to them is cut off if
 * the job is resumed for more steps. */
md_status md_outputs_mark(md_job *job, bool final, md_error *err);
/* A failed `status` comes back, with its message. */
md_status md_outputs_close(md_job *job, md_status status, md_error *err);

/* Puts an output's name into the folder of the job's window, if it has one. The caller frees the result. */
md_status md_job_place_output(const md_job *job, const char *name, char **path, md_error *err);

#endif
