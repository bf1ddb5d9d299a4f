#include "run/inputs.h"

#include <math.h>

static md_status keep_references(md_job *job, md_error *err)
{
    md_job_inputs *inputs = &job->checkpoints.inputs;
    const size_t size = job->state.atoms * sizeof *inputs->reference;
    if (!(inputs->reference = malloc(size)))
        return md_out_of_memory(err);
    for (size_t a = 0; a < job->state.atoms; a++)
        inputs->reference[a] = md_vec_of(NAN, NAN, NAN);
    for (size_t r = 0; r < job->system.position_restraints.count; r++) {
        const md_position_restraint *restraint = &job->system.position_restraints.at[r];
        inputs->reference[restraint->atom] = restraint->reference;
    }
    MD_TRY(MD_JOB_KEEP(job, "reference cell", job->protocol.reference_cell, err));
    return md_job_keep(job, "references", inputs->reference, size, err);
}

static md_status recall_references(md_job *job, md_error *err)
{
    const char *path = job->files.input[MD_REFERENCE_FILE], *source = job->checkpoints.source;
    md_vec *reference = job->checkpoints.inputs.reference;
    (void)md_job_take(job, "reference cell", &job->protocol.reference_cell, sizeof(md_cell));
    if (!md_job_take(job, "references", reference, job->state.atoms * sizeof *reference))
        return MD_OK;
    for (size_t r = 0; r < job->system.position_restraints.count; r++) {
        md_position_restraint *restraint = &job->system.position_restraints.at[r];
        restraint->reference = reference[restraint->atom];
        if (isnan(restraint->reference.x))
            return md_fail(err, MD_BAD_INPUT,
                           "%s has been replaced by this job's output, and %s has no reference for atom %d; "
                           "give the references under another name",
                           path, source, restraint->atom + 1);
    }
    md_job_note(job, "%s is also an output, so the restraints' references come from %s", path, source);
    return MD_OK;
}

static md_status note_replacement(md_job *job, int input, md_error *err)
{
    md_job_inputs *inputs = &job->checkpoints.inputs;
    inputs->replaced = true;
    inputs->checksum[input] = md_name_checksum(inputs->path[input]);
    return input == MD_REFERENCE_FILE && !inputs->reference ? keep_references(job, err) : MD_OK;
}

md_status md_job_will_write(md_job *job, const char *path, md_error *err)
{
    const md_job_inputs *inputs = &job->checkpoints.inputs;
    for (int i = 0; i < MD_INPUT_FILES; i++)
        if (path && inputs->path[i] && md_same_file(path, inputs->path[i]))
            MD_TRY(note_replacement(job, i, err));
    return MD_OK;
}

static bool is_replaced(const md_job_inputs *inputs, int input)
{
    return inputs->path[input] && inputs->checksum[input] == md_name_checksum(inputs->path[input]);
}

/* A job that is half done may be given its own restart files, and may go on from any checkpoint that it
 * names. Any checkpoint may be looked at. */
static md_status check_start(const md_job *job, const uint64_t saved[MD_INPUT_FILES], md_error *err)
{
    const md_checkpoints *c = &job->checkpoints;
    if (md_job_is_static(job) || !(c->finished || (c->source_is_own && !job->outputs.claims.incomplete)))
        return MD_OK;
    for (int i = 0; i < MD_START_FILES; i++) {
        const bool own =
            is_replaced(&c->inputs, i) ||
            (c->inputs.path[i] && md_claims_is_leftover(&job->outputs.claims, c->inputs.path[i]));
        if (c->inputs.checksum[i] && c->inputs.checksum[i] != saved[i] &&
            !(own && (job->files.extends || !c->finished)))
            return md_fail(err, MD_BAD_INPUT,
                           "%s is from a%s job that did not start from %s as it is now; give each stage its "
                           "own outputs, or do not ask to resume",
                           c->source, c->finished ? " finished" : "", job->files.input[i]);
    }
    return MD_OK;
}

md_status md_inputs_keep(md_job *job, md_error *err)
{
    md_job_inputs *inputs = &job->checkpoints.inputs;
    uint64_t saved[MD_INPUT_FILES] = {0};
    if (md_job_is_static(job) && !job->checkpoints.resumed)
        return MD_OK;
    const bool known = md_job_take(job, "inputs", saved, sizeof saved);
    for (int i = 0; i < MD_INPUT_FILES; i++) {
        const char *path = job->files.input[i];
        if (!path || (i == MD_REFERENCE_FILE && !job->system.position_restraints.count))
            continue;
        if (!(inputs->path[i] = md_absolute_path(path))) /* a script may change the folder */
            return md_out_of_memory(err);
        inputs->checksum[i] = md_file_checksum(path);
        MD_TRY(saved[i] == md_name_checksum(path) ? note_replacement(job, i, err) : MD_OK);
    }
    if (!is_replaced(inputs, MD_REFERENCE_FILE)) { /* those saved may be from a file of another name */
        md_job_forget(job, "references");
        md_job_forget(job, "reference cell");
    }
    const char *const outputs[] = {job->files.result, job->files.restart, job->files.checkpoint};
    for (size_t o = 0; o < sizeof outputs / sizeof *outputs; o++)
        MD_TRY(md_job_will_write(job, outputs[o], err));
    MD_TRY(known ? check_start(job, saved, err) : MD_OK);
    MD_TRY(inputs->reference ? recall_references(job, err) : MD_OK);
    return MD_JOB_KEEP(job, "inputs", inputs->checksum, err);
}

void md_inputs_free(md_job_inputs *inputs)
{
    for (int i = 0; i < MD_INPUT_FILES; i++)
        free(inputs->path[i]);
    free(inputs->reference);
    *inputs = (md_job_inputs){0};
}
