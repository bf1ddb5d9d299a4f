/* Finding a job's checkpoint, taking the job back to it, and writing the next. */
#include "run/checkpoints.h"

#include "model/fields.h"
#include "run/dialect.h"

#include <inttypes.h>
#include <omp.h>
#include <string.h>

static const char *wanted_source(const md_job *job)
{
    const char *from = job->files.resumes_from ? job->files.resumes_from : job->files.checkpoint;
    return job->options.resume && from && md_names_a_file(from) ? from : NULL;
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

/* `passed_over` says what is wrong with the newest. Having neither file is no failure if `may_lack`. */
static md_status read_previous(md_job *job, bool may_lack, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    char *previous = md_checkpoint_previous_name(wanted_source(job));
    if (!previous)
        return md_out_of_memory(err);
    md_error why;
    const bool exists = md_path_exists(previous);
    c->resumed = c->source_is_previous = exists && read_file(job, previous, &why) == MD_OK;
    free(previous);
    if (c->resumed || (may_lack && !exists))
        return MD_OK;
    return md_fail(err, MD_BAD_INPUT, "%.500s%s%.500s", c->passed_over.message, exists ? "; and " : "",
                   exists ? why.message : "");
}

static md_status read_newest(md_job *job, const char *path, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    const md_status status = read_file(job, path, err);
    c->resumed = status == MD_OK;
    if (c->resumed || !c->read.damaged)
        return status;
    c->passed_over = *err;
    return read_previous(job, !md_path_exists(path), err);
}

md_status md_checkpoints_open(md_job *job, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    const char *path = job->files.checkpoint, *from = wanted_source(job);
    if (path && !md_job_is_static(job)) {
        MD_TRY(md_output_check(path, err));
        /* A script may change the folder. */
        if (!(c->path = md_absolute_path(path)) || !(c->previous = md_checkpoint_previous_name(c->path)))
            return md_out_of_memory(err);
        MD_TRY(md_names_a_file(path) ? md_claims_lock(&job->outputs.claims, c->path, path, err) : MD_OK);
    }
    MD_TRY(from ? read_newest(job, from, err) : MD_OK);
    c->source_is_own = c->resumed && c->path && md_same_file(from, c->path);
    c->interrupted = c->resumed || (job->options.resume && md_claims_were_begun(&job->outputs.claims));
    return MD_OK;
}

md_status md_checkpoints_rewind(md_job *job, int64_t step, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    md_error_set(&c->passed_over, "%s is ahead of the other jobs", c->source);
    MD_TRY(read_previous(job, false, err));
    if (c->read.state.step != step)
        return md_fail(err, MD_BAD_INPUT, "%s, and %s is not from their step, %" PRId64,
                       c->passed_over.message, c->source, step);
    return MD_OK;
}

md_status md_checkpoints_adopt(md_job *job, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    snprintf(c->record.dialect, sizeof c->record.dialect, "%s", job->dialect->name);
    c->source_is_own &= c->resumed;
    if (c->interrupted)
        MD_TRY(md_claims_inherit(&job->outputs.claims, md_job_saved(job, "own files"), err));
    if (!c->resumed && wanted_source(job))
        md_job_note(job, "Nothing to resume from %s; starting at the beginning", wanted_source(job));
    if (!c->resumed)
        return MD_OK;
    md_job_record saved = c->record;
    saved.first_cell = c->read.state.cell;
    if (!md_job_peek(job, "job", &saved, sizeof saved) && !job->dialect->resumes_bare_state)
        return md_fail(err, MD_BAD_INPUT, "%s is not from a job of this dialect", c->source);
    if (strncmp(saved.dialect, c->record.dialect, sizeof saved.dialect) != 0)
        return md_fail(err, MD_BAD_INPUT, "%s is from anymd %.15s", c->source, saved.dialect);
    if (md_cell_periodic_edges(&saved.first_cell) != md_cell_periodic_edges(&job->state.cell))
        return md_fail(err, MD_BAD_INPUT, "%s is from another system, with other periodic edges", c->source);
    if (c->read.state.step < 0 || c->read.state.step > INT64_MAX / 4)
        return md_fail(err, MD_BAD_INPUT, "%s has no valid step", c->source);
    job->state.cell = saved.first_cell;
    c->finished = saved.finished;
    c->pending = true;
    return MD_OK;
}

int64_t md_job_steps_taken(const md_job *job, int64_t first_step)
{
    return job->checkpoints.pending ? job->checkpoints.read.state.step - first_step : 0;
}

static md_status keep_parameters(md_job *job, md_error *err)
{
    return md_job_keep_members(job, "parameters", &md_parameters_schema, &job->protocol.parameters, err);
}

md_status md_job_set_parameters(md_job *job, const md_parameters *parameters, md_error *err)
{
    MD_TRY(md_simulation_set_parameters(job->simulation, parameters, err));
    job->protocol.parameters = *parameters;
    return keep_parameters(job, err);
}

md_status md_checkpoints_restore(md_job *job, md_protocol protocol, bool *exact, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    if (c->source_is_previous)
        md_job_note(job, "Warning: %s; the previous checkpoint takes its place", c->passed_over.message);
    md_job_note(job, "Resuming from %s at step %" PRId64, c->source, c->read.state.step);
    if (md_job_saved(job, "parameters")) {
        md_job_note(job, "The parameters that a program had set come from the checkpoint");
        MD_TRY(keep_parameters(job, err));
    }
    md_kept_recall(job);
    protocol.parameters = job->protocol.parameters;
    const md_section *detail = md_job_saved(job, "engine");
    const md_snapshot snapshot = {c->read.state, c->read.bath_energy, detail ? detail->data : NULL,
                                  detail ? detail->size : 0};
    MD_TRY(md_simulation_restore(job->simulation, &protocol, &snapshot, exact, err));
    c->pending = false;
    md_checkpoint_free(&c->read);
    return md_job_flush_log(job, err);
}

static md_status write_numbered_copy(const md_job *job, const md_checkpoint *checkpoint, md_error *err)
{
    char *path = md_checkpoint_numbered_name(job->checkpoints.path, checkpoint->state.step);
    const md_status status =
        path ? md_checkpoint_write(checkpoint, &job->system, path, NULL, err) : md_out_of_memory(err);
    free(path);
    return status;
}

static md_status write_snapshot(md_job *job, const md_snapshot *snapshot, md_checkpoint *checkpoint,
                                md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    md_claims *claims = &job->outputs.claims;
    c->record.seed = job->protocol.seed;
    memcpy(checkpoint->output, job->outputs.marks, sizeof job->outputs.marks);
    const md_section own[] = {{"job", &c->record, sizeof c->record},
                              {"engine", snapshot->detail, snapshot->detail_size},
                              {"own files", claims->names.at, claims->names.count}};
    for (size_t k = 0; k < sizeof own / sizeof *own; k++)
        MD_TRY(md_list_push(&checkpoint->extra, err, own[k]));
    MD_TRY(md_kept_add(job, checkpoint, err));
    MD_TRY(md_checkpoint_write(checkpoint, &job->system, c->path, c->previous, err));
    claims->saved = true;
    return c->keeps_each && md_names_a_file(c->path) ? write_numbered_copy(job, checkpoint, err) : MD_OK;
}

md_status md_checkpoints_write(md_job *job, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    if (!c->path)
        return MD_OK;
    const double began = omp_get_wtime();
    MD_TRY(md_outputs_mark(job, false, err));
    MD_TRY(md_plumed_save(job, err));
    MD_TRY(job->dialect->before_checkpoint ? job->dialect->before_checkpoint(job, err) : MD_OK);
    md_snapshot snapshot;
    md_status status = md_simulation_save(job->simulation, &snapshot, err);
    md_checkpoint checkpoint = {.state = snapshot.state,
                                .velocities_lag = job->protocol.velocities_lag,
                                .time = c->time_of_step_zero +
                                        (double)snapshot.state.step * job->protocol.timestep,
                                .bath_energy = snapshot.bath_energy,
                                .write_preface = job->dialect->write_preface,
                                .context = job};
    if (status == MD_OK)
        status = write_snapshot(job, &snapshot, &checkpoint, err);
    c->last_step = snapshot.state.step;
    md_list_free(&checkpoint.extra);
    md_snapshot_free(&snapshot);
    c->last_written = omp_get_wtime();
    c->spent += c->last_written - began;
    return status;
}

void md_checkpoints_close(md_job *job)
{
    md_checkpoints *c = &job->checkpoints;
    md_claims_unlock(&job->outputs.claims);
    md_checkpoint_free(&c->read);
    md_kept_free(job);
    free(c->path);
    free(c->previous);
    free(c->source);
    c->path = c->previous = c->source = NULL;
}
