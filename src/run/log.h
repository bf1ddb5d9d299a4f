/* log.h: where a job's log goes. Like its other outputs, a log file is not touched until the input is known
 * to be good, so its first lines are held back. */
#ifndef ANYMD_RUN_LOG_H
#define ANYMD_RUN_LOG_H

#include "format/output.h"

typedef struct md_job md_job;

typedef struct {
    md_output *output; /* one of the job's streams; NULL if it has no such file */
    md_held_text held;
} md_log_file;

typedef struct {
    FILE *terminal;      /* what the caller gave as the job's log */
    md_log_file own;     /* the dialect's */
    bool echoes;         /* the terminal gets what that file does */
    md_log_file replica; /* takes the place of the terminal */
} md_log_routes;

/* One line of the log, after the dialect's prefix. */
__attribute__((format(printf, 2, 3))) void md_job_note(md_job *job, const char *format, ...);
/* The same for what the user must not miss. */
__attribute__((format(printf, 2, 3))) void md_job_warn(md_job *job, const char *format, ...);
/* The log, with the progress line out of its way. */
FILE *md_job_log(md_job *job);
md_status md_job_flush_log(md_job *job, md_error *err);

/* Sends the log to a stream that is yet to be added. A job that writes no outputs keeps the terminal. */
void md_job_divert_log(md_job *job, md_output *stream, bool echoes);

/* The rest is for the driver. Opening puts the routes behind job->log, and closing takes them away. */
md_status md_log_open(md_job *job, md_error *err);
/* Goes back to the terminal, and forgets what is held for the dialect's file. */
void md_log_leave_file(md_job *job);
/* Writes a failure's message to the files that are open. */
void md_log_close(md_job *job, md_status status, const md_error *err);

#endif
