/* Finding a job's checkpoint, and taking the job and its outputs back to it. */
#include "run/checkpoints.h"

#include "model/velocities.h"
#include "run/dialect.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static bool exists(const char *path)
{
    return path && access(path, F_OK) == 0;
}

/* The file stays behind a run that ends before its first checkpoint, and then shows whose the outputs are. */
static md_status lock(md_job *job, const char *path, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    char *name;
    if (asprintf(&name, "%s.lock", c->path) < 0)
        return md_out_of_memory(err);
    const md_status status = md_output_open(&c->lock, name, MD_OUTPUT_APPEND, err);
    free(name);
    if (status != MD_OK && c->lock.error == EWOULDBLOCK)
        return md_fail(err, MD_BAD_INPUT, "another run is using %s; wait for it, or name other outputs",
                       path);
    MD_TRY(status);
    c->interrupted = job->options.resume && md_output_size(&c->lock) > 0;
    return MD_OK;
}

static md_status read_file(md_job *job, const char *path, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    md_checkpoint_free(&c->read);
    free(c->source);
    if (!(c->source = strdup(path)))
        return md_out_of_memory(err);
    return md_checkpoint_read(&c->read, &job->system, path, err);
}

static md_status fall_back(md_job *job, const char *previous, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    md_error why;
    c->source_is_previous = true;
    if (exists(previous) && read_file(job, previous, &why) == MD_OK)
        return MD_OK;
    return md_fail(err, MD_BAD_INPUT, "%.500s%s%.500s", c->passed_over.message,
                   exists(previous) ? "; and " : "", exists(previous) ? why.message : "");
}

static md_status read_newest(md_job *job, const char *path, const char *previous, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    if (!exists(path) && !exists(previous))
        return MD_OK;
    const md_status status = read_file(job, path, err);
    if (status != MD_OK && !c->read.damaged)
        return status;
    if (status != MD_OK) {
        c->passed_over = *err;
        MD_TRY(fall_back(job, previous, err));
    }
    c->resumed = true;
    return MD_OK;
}

static md_status keep_in_step(md_job *job, const char *previous, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    const int64_t own = c->resumed ? c->read.state.step : -1;
    int64_t common = own;
    MD_TRY(c->agree(c->agree_context, &common, err));
    c->interrupted |= c->resumed;
    c->resumed &= common >= 0;
    if (!c->resumed || common == own)
        return MD_OK;
    md_error_set(&c->passed_over, "%s is ahead of the other jobs", c->source);
    MD_TRY(fall_back(job, previous, err));
    return c->read.state.step == common
               ? MD_OK
               : md_fail(err, MD_BAD_INPUT, "%s, and %s is not from their step, %" PRId64,
                         c->passed_over.message, previous, common);
}

/* A checkpoint may lack the section "job" if the dialect needs only the state. */
static md_status take_record(md_job *job, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    md_job_record saved = c->record;
    saved.first_cell = c->read.state.cell;
    if (!md_job_peek(job, "job", &saved, sizeof saved) && !job->dialect->resumes_bare_state)
        return md_fail(err, MD_BAD_INPUT, "%s is not from a job of this dialect", c->source);
    if (strncmp(saved.dialect, c->record.dialect, sizeof saved.dialect) != 0)
        return md_fail(err, MD_BAD_INPUT, "%s is from anymd %.15s", c->source, saved.dialect);
    if (md_cell_periodic_edges(&saved.first_cell) != md_cell_periodic_edges(&job->state.cell))
        return md_fail(err, MD_BAD_INPUT, "%s is from another system, with other periodic edges", c->source);
    job->state.cell = saved.first_cell;
    c->finished = saved.finished;
    c->pending = c->interrupted = true;
    return MD_OK;
}

static md_status find_source(md_job *job, const char *from, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    char *previous = md_checkpoint_previous_name(from), *absolute = md_absolute_path(from);
    md_status status = previous && absolute ? read_newest(job, from, previous, err) : md_out_of_memory(err);
    if (status == MD_OK && c->agree)
        status = keep_in_step(job, previous, err);
    if (status == MD_OK)
        c->source_is_own = c->resumed && c->path && md_same_file(absolute, c->path);
    free(previous);
    free(absolute);
    MD_TRY(status);
    if (c->resumed)
        return take_record(job, err);
    md_job_note(job, "Nothing to resume from %s; starting at the beginning", from);
    return MD_OK;
}

md_status md_job_open_checkpoint(md_job *job, const char *path, const char *from, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    snprintf(c->record.dialect, sizeof c->record.dialect, "%s", job->dialect->name);
    if (path && !md_job_is_static(job)) {
        MD_TRY(md_output_check(path, err));
        /* A script may change the folder. */
        if (!(c->path = md_absolute_path(path)) || !(c->previous = md_checkpoint_previous_name(c->path)))
            return md_out_of_memory(err);
        MD_TRY(md_names_a_file(path) ? lock(job, path, err) : MD_OK);
    }
    from = from ? from : path;
    return job->options.resume && from && md_names_a_file(from) ? find_source(job, from, err) : MD_OK;
}

md_status md_job_keep(md_job *job, const char *name, void *data, size_t size, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    md_section section = {.data = data, .size = size};
    assert(strlen(name) < sizeof section.name);
    snprintf(section.name, sizeof section.name, "%s", name);
    for (size_t k = 0; k < c->kept.count; k++)
        if (strcmp(c->kept.at[k].name, name) == 0) {
            c->kept.at[k] = section;
            return MD_OK;
        }
    return md_list_push(&c->kept, err, section);
}

bool md_job_peek(const md_job *job, const char *name, void *data, size_t size)
{
    const md_section *section = md_checkpoint_section(&job->checkpoints.read, name);
    if (!job->checkpoints.resumed || !section || section->size != size)
        return false;
    memcpy(data, section->data, size);
    return true;
}

static void forget(md_checkpoint *read, const char *name)
{
    const md_section *section = md_checkpoint_section(read, name);
    if (section)
        read->extra.at[section - read->extra.at].name[0] = '\0';
}

bool md_job_take(md_job *job, const char *name, void *data, size_t size)
{
    if (!md_job_peek(job, name, data, size))
        return false;
    forget(&job->checkpoints.read, name);
    return true;
}

void md_job_recall(md_job *job)
{
    const md_checkpoints *c = &job->checkpoints;
    for (size_t k = 0; c->pending && k < c->kept.count; k++)
        (void)md_job_peek(job, c->kept.at[k].name, c->kept.at[k].data, c->kept.at[k].size);
}

static md_status keep_references(md_job *job, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    const size_t size = job->state.atoms * sizeof *c->reference;
    if (!(c->reference = malloc(size)))
        return md_out_of_memory(err);
    for (size_t a = 0; a < job->state.atoms; a++)
        c->reference[a] = md_vec_of(NAN, NAN, NAN);
    for (size_t r = 0; r < job->system.position_restraints.count; r++) {
        const md_position_restraint *restraint = &job->system.position_restraints.at[r];
        c->reference[restraint->atom] = restraint->reference;
    }
    MD_TRY(MD_JOB_KEEP(job, "reference cell", job->protocol.reference_cell, err));
    return md_job_keep(job, "references", c->reference, size, err);
}

static md_status recall_references(md_job *job, const char *path, md_error *err)
{
    const md_checkpoints *c = &job->checkpoints;
    const size_t size = job->state.atoms * sizeof *c->reference;
    (void)md_job_take(job, "reference cell", &job->protocol.reference_cell, sizeof(md_cell));
    /* Some Amber jobs' checkpoints have the second name. */
    if (!md_job_take(job, "references", c->reference, size) &&
        !md_job_take(job, "amber reference", c->reference, size))
        return MD_OK;
    for (size_t r = 0; r < job->system.position_restraints.count; r++) {
        md_position_restraint *restraint = &job->system.position_restraints.at[r];
        restraint->reference = c->reference[restraint->atom];
        if (isnan(restraint->reference.x))
            return md_fail(err, MD_BAD_INPUT,
                           "%s has been replaced by this job's output, and %s has no reference for atom %d; "
                           "give the references under another name",
                           path, c->source, restraint->atom + 1);
    }
    md_job_note(job, "%s is also an output, so the restraints' references come from %s", path, c->source);
    return MD_OK;
}

static md_status note_replacement(md_job *job, int input, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    c->replaces_an_input = true;
    c->input_checksum[input] = md_name_checksum(c->input[input]);
    return input == MD_REFERENCE_FILE && !c->reference ? keep_references(job, err) : MD_OK;
}

md_status md_job_will_write(md_job *job, const char *path, md_error *err)
{
    const md_checkpoints *c = &job->checkpoints;
    for (int i = 0; i < MD_INPUT_FILES; i++)
        if (path && c->input[i] && md_same_file(path, c->input[i]))
            MD_TRY(note_replacement(job, i, err));
    return MD_OK;
}

static bool is_replaced(const md_checkpoints *c, int input)
{
    return c->input[input] && c->input_checksum[input] == md_name_checksum(c->input[input]);
}

/* The first file that differs from the start of the checkpoint's job, or NULL. Without the section
 * "inputs", only an Amber job's checkpoint tells. */
static const char *other_start(const md_job *job, const md_input_files *files, const uint64_t *saved)
{
    const md_checkpoints *c = &job->checkpoints;
    uint64_t hash;
    if (md_job_peek(job, "amber start", &hash, sizeof hash))
        return hash == (is_replaced(c, 0) ? 0 : md_first_draw(&job->state)) ? NULL : files->input[0];
    for (int i = 0; saved && i < MD_START_FILES; i++)
        if (c->input_checksum[i] && c->input_checksum[i] != saved[i] &&
            !(files->extends && is_replaced(c, i)))
            return files->input[i];
    return NULL;
}

md_status md_job_keep_inputs(md_job *job, const md_input_files *files, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    uint64_t saved[MD_INPUT_FILES] = {0};
    if (md_job_is_static(job) && !c->resumed)
        return MD_OK;
    const bool known = md_job_take(job, "inputs", saved, sizeof saved);
    for (int i = 0; i < MD_INPUT_FILES; i++) {
        const char *path = files->input[i];
        if (!path || (i == MD_REFERENCE_FILE && !job->system.position_restraints.count))
            continue;
        if (!(c->input[i] = md_absolute_path(path))) /* a script may change the folder */
            return md_out_of_memory(err);
        c->input_checksum[i] = md_file_checksum(path);
        MD_TRY(saved[i] == md_name_checksum(path) ? note_replacement(job, i, err) : MD_OK);
    }
    if (known && !is_replaced(c, MD_REFERENCE_FILE)) /* they may be from a file of another name */
        forget(&c->read, "references"), forget(&c->read, "reference cell");
    for (int o = 0; o < 2; o++)
        MD_TRY(md_job_will_write(job, files->output[o], err));
    const bool checks = c->finished && !md_job_is_static(job); /* one may look at any checkpoint */
    const char *other = checks ? other_start(job, files, known ? saved : NULL) : NULL;
    if (other)
        return md_fail(
            err, MD_BAD_INPUT,
            "%s is from a finished job that did not start from %s as it is now; give each stage its "
            "own outputs, or do not ask to resume",
            c->source, other);
    MD_TRY(c->reference ? recall_references(job, files->input[MD_REFERENCE_FILE], err) : MD_OK);
    return MD_JOB_KEEP(job, "inputs", c->input_checksum, err);
}

void md_job_add_stream(md_job *job, const char *role, const char *path, md_output *output,
                       int64_t counter_bytes)
{
    md_checkpoints *c = &job->checkpoints;
    int s = 0;
    while (s < c->streams && strcmp(c->stream[s].role, role) != 0)
        s++;
    assert(s < MD_CHECKPOINT_OUTPUTS);
    c->streams += s == c->streams;
    c->stream[s] = (md_stream){.path = path, .output = output, .counter_bytes = counter_bytes};
    snprintf(c->stream[s].role, sizeof c->stream[s].role, "%s", role);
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
    md_checkpoints *c = &job->checkpoints;
    for (md_output_mark *mark = c->read.output; mark < c->read.output + MD_CHECKPOINT_OUTPUTS; mark++) {
        bool added = false;
        for (const md_stream *s = c->stream; s < c->stream + c->streams; s++)
            added |= strcmp(s->role, mark->role) == 0;
        if (!added)
            mark->role[0] = '\0';
    }
}

md_status md_job_check_streams(const md_job *job, md_error *err)
{
    const md_checkpoints *c = &job->checkpoints;
    for (const md_stream *s = c->stream; s < c->stream + c->streams; s++)
        if (mark_of(job, s->role))
            MD_TRY(md_output_check_mark(mark_of(job, s->role), s->path, s->counter_bytes, err));
    return MD_OK;
}

static md_status move_aside(md_job *job, const char *path, md_error *err)
{
    if (!exists(path) || !md_names_a_file(path))
        return MD_OK;
    MD_TRY(md_output_back_up(path, ".BAK", err));
    md_job_note(job, "Backed up %s to %s.BAK", basename(path), basename(path));
    return MD_OK;
}

md_status md_job_begin(md_job *job, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    if (c->begun)
        return MD_OK;
    MD_TRY(md_job_check_streams(job, err));
    /* Left in place, they would be resumed from if this run ended before it wrote its own. */
    MD_TRY(c->source_is_own ? MD_OK : move_aside(job, c->previous, err));
    MD_TRY(c->source_is_own && !c->source_is_previous ? MD_OK : move_aside(job, c->path, err));
    if (c->lock.file && md_output_size(&c->lock) == 0) {
        md_output_printf(&c->lock, "A run of this job has begun its outputs.\n");
        MD_TRY(md_output_flush(&c->lock, err));
    }
    for (const md_stream *s = c->stream; s < c->stream + c->streams; s++) {
        const md_output_mark *mark = mark_of(job, s->role);
        MD_TRY(mark ? md_output_open(s->output, s->path, MD_OUTPUT_APPEND, err) : MD_OK);
        MD_TRY(mark ? md_output_trim(s->output, mark->size, err) : MD_OK);
    }
    c->begun = true;
    c->last_step = c->resumed ? c->read.state.step : job->state.step;
    md_job_catch_signals(job);
    return MD_OK;
}

int64_t md_job_steps_taken(const md_job *job, int64_t first_step)
{
    return job->checkpoints.pending ? job->checkpoints.read.state.step - first_step : 0;
}

static void note_source(md_job *job)
{
    const md_checkpoints *c = &job->checkpoints;
    if (c->source_is_previous)
        md_job_note(job, "Warning: %s; the previous checkpoint takes its place", c->passed_over.message);
    md_job_note(job, "Resuming from %s at step %" PRId64, c->source, c->read.state.step);
}

md_status md_job_restore(md_job *job, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    if (!c->pending)
        return MD_OK;
    note_source(job);
    for (size_t k = 0; k < c->kept.count; k++) {
        const md_section *kept = &c->kept.at[k];
        const md_section *saved = md_checkpoint_section(&c->read, kept->name);
        if (saved && saved->size != kept->size)
            md_job_note(job,
                        "Warning: another version of anymd wrote the section \"%s\", which starts afresh",
                        kept->name);
    }
    md_job_recall(job);
    const md_section *detail = md_checkpoint_section(&c->read, "engine");
    const md_snapshot snapshot = {c->read.state, c->read.bath_energy, detail ? detail->data : NULL,
                                  detail ? detail->size : 0};
    MD_TRY(md_simulation_restore(job->simulation, &job->protocol, &snapshot, NULL, err));
    c->pending = false;
    md_checkpoint_free(&c->read);
    return md_job_flush_log(job, err);
}

bool md_job_is_complete(md_job *job, const char *last_output)
{
    const md_checkpoints *c = &job->checkpoints;
    if (!c->pending || !c->finished || (last_output && !exists(last_output)))
        return false;
    md_job_note(job, "%s is from this job's end, so nothing is left to do", c->source);
    return true;
}

void md_job_close_checkpoint(md_job *job)
{
    md_checkpoints *c = &job->checkpoints;
    if (c->begun)
        md_job_release_signals(job);
    if (c->lock.file && (md_output_size(&c->lock) == 0 || exists(c->path)))
        unlink(c->lock.path);
    md_output_abandon(&c->lock);
    md_checkpoint_free(&c->read);
    md_list_free(&c->kept);
    free(c->path);
    free(c->previous);
    free(c->source);
    for (int i = 0; i < MD_INPUT_FILES; i++)
        free(c->input[i]);
    free(c->reference);
    *c = (md_checkpoints){0};
}
