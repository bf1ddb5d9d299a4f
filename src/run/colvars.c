/* colvars.c: the Colvars module's inputs, and what a resumed job needs in their place. */
#include "run/colvars.h"

#include <string.h>

void md_job_colvars_begin(md_job *job, md_job_colvars *module, md_colvars_host host)
{
    module->job = job;
    md_colvars_init(&module->files, &job->system, host);
}

static md_status pass_on_history(md_job_colvars *module, md_error *err)
{
    md_job *job = module->job;
    module->needs_titles = true;
    MD_TRY(md_job_reshape_ledger(job, err));
    return md_ledger_bequeath(&job->ledger, &job->system, err);
}

md_status md_job_colvars_read(md_job_colvars *module, const char *path, const char *contents, int64_t step,
                              md_error *err)
{
    md_job *job = module->job;
    md_colvars *files = &module->files;
    size_t v = files->variables.count;
    MD_TRY(job->ledger.word ? MD_OK : md_job_reshape_ledger(job, err));
    MD_TRY(md_colvars_read(files, &job->system, path, contents, step, err));
    for (; v < files->variables.count; v++)
        md_job_note(job, "Colvars: %s has %zu atoms", files->variables.at[v].name,
                    files->variables.at[v].atoms);
    return pass_on_history(module, err);
}

md_status md_job_colvars_read_state(md_job_colvars *module, const char *name, int64_t step, bool keeps_step,
                                    md_error *err)
{
    md_job *job = module->job;
    md_colvars *files = &module->files;
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%.*s.colvars.state", PATH_MAX, name);
    MD_TRY(job->ledger.word ? MD_OK : md_job_reshape_ledger(job, err));
    MD_TRY(md_colvars_read_state(files, &job->system, &job->ledger, md_path_exists(path) ? path : name, step,
                                 keeps_step, err));
    for (size_t b = 0; b < files->biases.count; b++)
        if (files->biases.at[b].spent)
            md_job_note(job,
                        "Warning: colvarsInput has used up the targetNumSteps of %s, which as in "
                        "Colvars is not pulled to its new targets; give it another name for that",
                        files->biases.at[b].name);
    return pass_on_history(module, err);
}

void md_job_colvars_start_afresh(md_job_colvars *module, int64_t step, const char *engine,
                                 const char *setting)
{
    md_job *job = module->job;
    md_colvars *files = &module->files;
    md_colvars_start_afresh(files, &job->system, step);
    for (size_t b = 0; b < files->biases.count && step; b++) {
        const int64_t steps = job->system.biases.at[files->biases.at[b].first].time.steps;
        if (steps)
            md_job_note(
                job, "Warning: as in %s, the targetNumSteps of %s count from step 0, not from %s, so it %s",
                engine, files->biases.at[b].name, setting,
                step > steps ? "never moves" : "starts part of the way to its targets");
    }
}

md_status md_job_colvars_reset(md_job_colvars *module, md_error *err)
{
    md_colvars_reset(&module->files, &module->job->system);
    return pass_on_history(module, err);
}

/* As release 0.1.0 stored it. */
typedef struct {
    int32_t atom, image[3];
    md_vec unused;
} kept_member;

/* Groups that are those of the checkpoint take its images. */
md_status md_job_colvars_keep_groups(md_job_colvars *module, md_error *err)
{
    md_job *job = module->job;
    const size_t first = module->files.before.members, count = job->system.members.count - first,
                 size = count * sizeof(kept_member);
    kept_member *kept = calloc(count + 1, sizeof *kept);
    if (!kept)
        return md_out_of_memory(err);
    free(module->kept_groups);
    module->kept_groups = kept;
    bool same = md_job_peek(job, "colvars groups", kept, size);
    for (size_t m = 0; m < count; m++)
        same &= kept[m].atom == job->system.members.at[first + m].atom;
    for (size_t m = 0; m < count; m++) {
        md_member *member = &job->system.members.at[first + m];
        if (same)
            memcpy(member->image, kept[m].image, sizeof member->image);
        kept[m] =
            (kept_member){member->atom, .image = {member->image[0], member->image[1], member->image[2]}};
    }
    return md_job_keep(job, "colvars groups", kept, size, err);
}

/* The images follow from the first coordinates and the clock from a state file, which outputs may have
 * replaced. */
md_status md_job_colvars_keep(md_job *job, md_job_colvars *module, md_error *err)
{
    int64_t ahead = module->files.steps_ahead;
    if (!module->job)
        return MD_OK;
    (void)md_job_take(job, "colvars ahead", &ahead, sizeof ahead);
    md_colvars_set_clock(&module->files, &job->system, ahead);
    MD_TRY(MD_JOB_KEEP(job, "colvars step", module->last_step, err));
    MD_TRY(MD_JOB_KEEP(job, "colvars ahead", module->files.steps_ahead, err));
    MD_TRY(MD_JOB_KEEP(job, "colvars titles", module->needs_titles, err));
    MD_TRY(MD_JOB_KEEP(job, "colvars files", module->written, err));
    return md_job_colvars_keep_groups(module, err);
}

void md_job_colvars_free(md_job_colvars *module)
{
    md_colvars_free(&module->files);
    free(module->kept_groups);
}
