#include "run/sections.h"

#include "run/job.h"

#include <assert.h>
#include <string.h>

static md_status keep(md_job *job, const char *name, md_kept kept, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    assert(strlen(name) < sizeof kept.section.name);
    snprintf(kept.section.name, sizeof kept.section.name, "%s", name);
    for (size_t k = 0; k < c->kept.count; k++)
        if (strcmp(c->kept.at[k].section.name, name) == 0) {
            kept.packed = c->kept.at[k].packed;
            c->kept.at[k] = kept;
            return MD_OK;
        }
    return md_list_push(&c->kept, err, kept);
}

md_status md_job_keep(md_job *job, const char *name, void *data, size_t size, md_error *err)
{
    return keep(job, name, (md_kept){.section = {.data = data, .size = size}}, err);
}

md_status md_job_keep_members(md_job *job, const char *name, const md_schema *schema, void *data,
                              md_error *err)
{
    return keep(job, name, (md_kept){.section.data = data, .schema = schema}, err);
}

const md_section *md_job_saved(const md_job *job, const char *name)
{
    return job->checkpoints.resumed ? md_checkpoint_section(&job->checkpoints.read, name) : NULL;
}

bool md_job_peek(const md_job *job, const char *name, void *data, size_t size)
{
    const md_section *section = md_job_saved(job, name);
    if (!section || section->size != size)
        return false;
    memcpy(data, section->data, size);
    return true;
}

void md_job_forget(md_job *job, const char *name)
{
    md_checkpoint *read = &job->checkpoints.read;
    const md_section *section = md_job_saved(job, name);
    if (section)
        read->extra.at[section - read->extra.at].name[0] = '\0';
}

bool md_job_take(md_job *job, const char *name, void *data, size_t size)
{
    if (!md_job_peek(job, name, data, size))
        return false;
    md_job_forget(job, name);
    return true;
}

md_status md_kept_add(md_job *job, md_checkpoint *checkpoint, md_error *err)
{
    md_checkpoints *c = &job->checkpoints;
    for (size_t k = 0; k < c->kept.count; k++) {
        md_kept *kept = &c->kept.at[k];
        md_section section = kept->section;
        if (kept->schema) {
            kept->packed.count = 0;
            MD_TRY(md_pack(&kept->packed, "", kept->schema, section.data, err));
            section.data = kept->packed.at, section.size = kept->packed.count;
        }
        MD_TRY(md_list_push(&checkpoint->extra, err, section));
    }
    return MD_OK;
}

void md_kept_recall(md_job *job)
{
    const md_checkpoints *c = &job->checkpoints;
    for (size_t k = 0; k < c->kept.count; k++) {
        const md_schema *schema = c->kept.at[k].schema;
        const md_section *kept = &c->kept.at[k].section, *saved = md_job_saved(job, kept->name);
        if (saved && !(schema ? md_unpack(saved->data, saved->size, "", schema, kept->data)
                              : md_job_peek(job, kept->name, kept->data, kept->size)))
            md_job_note(job,
                        "Warning: another version of anymd wrote the section \"%s\", which starts afresh",
                        kept->name);
    }
}

void md_kept_free(md_job *job)
{
    md_checkpoints *c = &job->checkpoints;
    for (size_t k = 0; k < c->kept.count; k++)
        md_list_free(&c->kept.at[k].packed);
    md_list_free(&c->kept);
}
