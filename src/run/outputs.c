#include "run/outputs.h"

#include "run/dialect.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_NUMBERED_BACKUPS = 99 };

void md_job_add_stream(md_job *job, md_stream stream)
{
    md_outputs *outputs = &job->outputs;
    int s = 0;
    while (s < outputs->streams && strcmp(outputs->stream[s].role, stream.role) != 0)
        s++;
    assert(s < MD_CHECKPOINT_OUTPUTS && strlen(stream.role) < sizeof outputs->marks->role);
    outputs->streams += s == outputs->streams;
    outputs->stream[s] = stream;
}

static const md_output_mark *mark_of(const md_job *job, const char *role)
{
    const md_checkpoints *c = &job->checkpoints;
    for (int o = 0; c->resumed && o < MD_CHECKPOINT_OUTPUTS; o++)
        if (strcmp(c->read.output[o].role, role) == 0)
            return &c->read.output[o];
    return NULL;
}

bool md_job_continues_stream(const md_job *job, const char *role)
{
    return mark_of(job, role) != NULL;
}

void md_job_restart_streams(md_job *job)
{
    md_output_mark *marks = job->checkpoints.read.output;
    for (int o = 0; o < MD_CHECKPOINT_OUTPUTS; o++) {
        bool added = false;
        for (int s = 0; s < job->outputs.streams; s++)
            added |= strcmp(job->outputs.stream[s].role, marks[o].role) == 0;
        if (!added)
            marks[o].role[0] = '\0';
    }
}

md_status md_job_adopt_stream(md_job *job, const char *role, const char *path, int64_t size, md_error *err)
{
    md_output_mark *mark = job->checkpoints.read.output;
    while (*mark->role && mark + 1 < job->checkpoints.read.output + MD_CHECKPOINT_OUTPUTS)
        mark++;
    return md_file_mark(mark, role, path, size, 0)
               ? MD_OK
               : md_fail(err, MD_BAD_INPUT, "%s is missing, or shorter than %s says", path,
                         job->checkpoints.source);
}

const md_output_mark *md_job_mark_of(const md_job *job, const md_output *output)
{
    for (int s = 0; s < job->outputs.streams; s++)
        if (job->outputs.stream[s].output == output && *job->outputs.marks[s].role)
            return &job->outputs.marks[s];
    return NULL;
}

static bool is_in_the_way(const char *path)
{
    return md_path_exists(path) && md_names_a_file(path);
}

static md_status find_numbered_name(const md_job *job, const char *path, char backup[PATH_MAX], md_error *err)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *flag = job->dialect->overwrite_flag;
    struct stat found;
    for (int n = 1; n <= MOST_NUMBERED_BACKUPS; n++)
        if (snprintf(backup, PATH_MAX, "%.*s#%s.%d#", (int)(name - path), path, name, n) < PATH_MAX &&
            lstat(backup, &found) != 0)
            return MD_OK;
    return md_fail(err, MD_BAD_INPUT, "%s already has %d backups; remove some%s%s", path,
                   MOST_NUMBERED_BACKUPS, flag ? ", or give " : "", flag ? flag : "");
}

static md_status back_up_by_number(md_job *job, const char *path, md_error *err)
{
    char backup[PATH_MAX];
    MD_TRY(find_numbered_name(job, path, backup, err));
    if (rename(path, backup) != 0)
        return md_fail(err, MD_FAILED, "cannot back up %s: %s", path, strerror(errno));
    md_job_note(job, "Backed up %s to %s", basename(path), basename(backup));
    return MD_OK;
}

static bool has_bak(const char *path)
{
    char backup[PATH_MAX + 8];
    snprintf(backup, sizeof backup, "%s.BAK", path);
    return md_path_exists(backup);
}

static md_status make_way(md_job *job, const char *path, md_backup rule, md_error *err)
{
    md_claims *claims = &job->outputs.claims;
    if (rule == MD_BACKUP_BAK && md_claims_is_leftover(claims, path))
        rule = MD_BACKUP_NONE;
    /* Without a list, the file may be this job's own, and the older back-up the only other copy. */
    if (rule == MD_BACKUP_BAK && claims->incomplete && has_bak(path))
        rule = MD_BACKUP_NUMBERED;
    if (rule == MD_BACKUP_NUMBERED && is_in_the_way(path))
        MD_TRY(back_up_by_number(job, path, err));
    if (rule == MD_BACKUP_BAK && is_in_the_way(path))
        MD_TRY(md_output_back_up(path, ".BAK", err));
    return md_claims_add(claims, path, err);
}

md_status md_job_make_way(md_job *job, const char *path, md_error *err)
{
    return make_way(job, path, job->outputs.backup, err);
}

md_status md_job_open_stream(md_job *job, md_output *output, const char *path, md_error *err)
{
    MD_TRY(
        make_way(job, path, output == job->routes.replica.output ? MD_BACKUP_BAK : job->outputs.backup, err));
    return md_output_open(output, path, MD_OUTPUT_STREAM, err);
}

md_status md_job_put_in_place(md_job *job, md_output *replacement, md_error *err)
{
    md_status status = md_output_sync(replacement, err);
    if (status == MD_OK)
        status = md_job_make_way(job, replacement->path, err);
    if (status == MD_OK)
        return md_output_close(replacement, err);
    md_output_abandon(replacement);
    return status;
}

bool md_job_may_replace(const md_job *job)
{
    return job->outputs.backup != MD_BACKUP_REFUSED || job->checkpoints.interrupted;
}

md_status md_job_check_output(const md_job *job, const char *path, md_error *err)
{
    char backup[PATH_MAX];
    if (md_output_check(path, err) != MD_OK)
        return MD_BAD_INPUT;
    if (!is_in_the_way(path))
        return MD_OK;
    if (!md_job_may_replace(job))
        return md_fail(err, MD_BAD_INPUT, "%s exists; give %s to overwrite it", path,
                       job->dialect->overwrite_flag);
    return job->outputs.backup == MD_BACKUP_NUMBERED ? find_numbered_name(job, path, backup, err) : MD_OK;
}

md_status md_outputs_check(const md_job *job, md_error *err)
{
    const md_outputs *outputs = &job->outputs;
    for (const md_stream *s = outputs->stream; s < outputs->stream + outputs->streams; s++) {
        const md_output_mark *mark = mark_of(job, s->role);
        if (mark)
            MD_TRY(md_output_check_mark(mark, s->path, s->counter_bytes, err));
        if (mark || s->output == job->routes.replica.output)
            MD_TRY(md_output_check(s->path, err));
        else if (!s->opens_late)
            MD_TRY(md_job_check_output(job, s->path, err));
    }
    if (job->outputs.backup == MD_BACKUP_NUMBERED && job->checkpoints.path && !job->checkpoints.source_is_own)
        MD_TRY(md_job_check_output(job, job->files.checkpoint, err));
    return job->files.result ? md_job_check_output(job, job->files.result, err) : MD_OK;
}

/* A checkpoint is kept whatever the rule for outputs, and resuming replaces no older one. */
static md_status move_checkpoint_aside(md_job *job, const char *path, md_error *err)
{
    if (!path || !is_in_the_way(path))
        return MD_OK;
    if (job->outputs.backup == MD_BACKUP_NUMBERED || (job->checkpoints.interrupted && has_bak(path)))
        return back_up_by_number(job, path, err);
    MD_TRY(md_output_back_up(path, ".BAK", err));
    md_job_note(job, "Backed up %s to %s.BAK", basename(path), basename(path));
    return MD_OK;
}

static md_status continue_stream(md_job *job, const md_stream *stream, int64_t size, md_error *err)
{
    MD_TRY(md_claims_add(&job->outputs.claims, stream->path, err));
    MD_TRY(md_output_open(stream->output, stream->path, MD_OUTPUT_APPEND, err));
    return md_output_trim(stream->output, size, err);
}

md_status md_outputs_begin(md_job *job, md_error *err)
{
    md_outputs *outputs = &job->outputs;
    const md_checkpoints *c = &job->checkpoints;
    md_log_routes *routes = &job->routes;
    MD_TRY(md_outputs_check(job, err));
    MD_TRY(md_job_flush_log(job, err));
    /* A log file that goes on has its opening already. */
    for (const md_stream *s = outputs->stream; s < outputs->stream + outputs->streams; s++)
        if (s->output == routes->own.output && !routes->echoes && mark_of(job, s->role))
            routes->own.held.count = 0;
    /* At every moment, a checkpoint or the lock file must show that an interrupted run had begun. */
    MD_TRY(c->interrupted ? md_claims_begin(&outputs->claims, err) : MD_OK);
    /* Left in place, they would be resumed from if this run ended before it wrote its own. */
    MD_TRY(c->source_is_own ? MD_OK : move_checkpoint_aside(job, c->previous, err));
    MD_TRY(c->source_is_own && !c->source_is_previous ? MD_OK : move_checkpoint_aside(job, c->path, err));
    MD_TRY(c->interrupted ? MD_OK : md_claims_begin(&outputs->claims, err));
    for (const md_stream *s = outputs->stream; s < outputs->stream + outputs->streams; s++) {
        const md_output_mark *mark = mark_of(job, s->role);
        if (mark)
            MD_TRY(continue_stream(job, s, mark->size, err));
        else if (!s->opens_late)
            MD_TRY(md_job_open_stream(job, s->output, s->path, err));
    }
    outputs->begun = true;
    return md_job_flush_log(job, err);
}

md_status md_outputs_mark(md_job *job, bool final, md_error *err)
{
    md_outputs *outputs = &job->outputs;
    MD_TRY(md_job_flush_log(job, err));
    if (outputs->marks_are_final)
        return MD_OK;
    outputs->marks_are_final = final;
    memset(outputs->marks, 0, sizeof outputs->marks);
    for (int s = 0; s < outputs->streams; s++) {
        const md_stream *stream = &outputs->stream[s];
        if (stream->output->file)
            MD_TRY(md_output_mark_end(&outputs->marks[s], stream->role, stream->output, stream->counter_bytes,
                                      err));
    }
    return MD_OK;
}

md_status md_outputs_close(md_job *job, md_status status, md_error *err)
{
    md_outputs *outputs = &job->outputs;
    for (int s = 0; s < outputs->streams; s++) {
        md_error later;
        const md_status closed = md_output_close(outputs->stream[s].output, status == MD_OK ? err : &later);
        status = status == MD_OK ? closed : status;
    }
    outputs->streams = 0;
    outputs->begun = false;
    return status;
}

md_status md_job_place_output(const md_job *job, const char *name, char **path, md_error *err)
{
    const char *folder = strcmp(name, "/dev/null") != 0 ? job->window.folder : NULL;
    if (folder && strchr(name, '/'))
        return md_fail(err, MD_BAD_INPUT,
                       "each window has a folder of its own for outputs, so %s must name none", name);
    return asprintf(path, "%s%s%s", folder ? folder : "", folder ? "/" : "", name) < 0 ? md_out_of_memory(err)
                                                                                       : MD_OK;
}
