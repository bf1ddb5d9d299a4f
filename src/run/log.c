#include "run/log.h"

#include "run/dialect.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

static bool add_to_file(md_log_file *file, const char *text, size_t size)
{
    md_error ignored;
    return md_output_write_or_hold(file->output, &file->held, text, size, &ignored) == MD_OK;
}

static ssize_t route(void *context, const char *text, size_t size)
{
    md_log_routes *routes = context;
    if (routes->own.output && !add_to_file(&routes->own, text, size))
        return 0;
    if (routes->own.output && !routes->echoes)
        return (ssize_t)size;
    if (routes->replica.output)
        return add_to_file(&routes->replica, text, size) ? (ssize_t)size : 0;
    const size_t written = fwrite(text, 1, size, routes->terminal);
    /* A dialect that writes to its file directly would seldom flush the terminal. */
    return routes->own.output && fflush(routes->terminal) != 0 ? 0 : (ssize_t)written;
}

md_status md_log_open(md_job *job, md_error *err)
{
    FILE *log = fopencookie(&job->routes, "w", (cookie_io_functions_t){.write = route});
    if (!log)
        return md_out_of_memory(err);
    setvbuf(log, NULL, _IOLBF, 0); /* a dialect may also write to its file directly */
    job->routes.terminal = job->log;
    job->log = log;
    return MD_OK;
}

FILE *md_job_log(md_job *job)
{
    if (!job->progress.board) /* a replica logs to a file */
        md_progress_hide(&job->progress);
    return job->log;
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
    if (!job->warnings)
        return;
    md_progress_hide(&job->progress);
    if (job->replica_name)
        fprintf(job->warnings, "anymd warning: replica %s: %s\n", job->replica_name, text);
    else
        fprintf(job->warnings, "anymd warning: %s\n", text);
}

static bool is_open(const md_log_file *file)
{
    return file->output && file->output->file;
}

static md_status flush_file(md_log_file *file, md_error *err)
{
    if (!is_open(file))
        return MD_OK;
    MD_TRY(md_output_write_or_hold(file->output, &file->held, "", 0, err));
    return md_output_flush(file->output, err);
}

static bool flushes(FILE *file)
{
    return !file || (fflush(file) == 0 && !ferror(file));
}

md_status md_job_flush_log(md_job *job, md_error *err)
{
    errno = 0; /* the cause of an earlier failure is no longer known */
    if (!flushes(job->log) || !flushes(job->routes.terminal))
        return md_fail(err, MD_FAILED, "cannot write the log%s%s", errno ? ": " : "",
                       errno ? strerror(errno) : "");
    MD_TRY(flush_file(&job->routes.own, err));
    return flush_file(&job->routes.replica, err);
}

void md_job_divert_log(md_job *job, md_output *stream, bool echoes)
{
    job->routes.own.output = md_job_is_static(job) ? NULL : stream;
    job->routes.echoes = echoes;
}

void md_log_leave_file(md_job *job)
{
    fflush(job->log);
    job->routes.own.output = NULL;
    md_list_free(&job->routes.own.held);
}

void md_log_close(md_job *job, md_status status, const md_error *err)
{
    md_log_routes *routes = &job->routes;
    if (!routes->terminal)
        return;
    fflush(md_job_log(job));
    if (status != MD_OK && is_open(&routes->own))
        md_output_printf(routes->own.output, "\n%s%s %s\n", job->dialect->log_prefix,
                         job->checkpoints.stopped ? "The run was" : job->dialect->failure_label,
                         err->message);
    if (status != MD_OK && is_open(&routes->replica))
        md_output_printf(routes->replica.output, "anymd: %s\n", err->message);
    /* A replica that had nothing to write, such as one that was finished, reports to the terminal. */
    if (routes->replica.held.count && (status == MD_OK || md_job_is_static(job)))
        fwrite(routes->replica.held.at, 1, routes->replica.held.count, routes->terminal);
    fclose(job->log);
    job->log = routes->terminal;
    fflush(job->log);
    md_list_free(&routes->own.held);
    md_list_free(&routes->replica.held);
    *routes = (md_log_routes){0};
}
