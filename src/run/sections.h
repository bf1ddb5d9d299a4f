/* sections.h: the variables that a job keeps in its checkpoints. A section's name has at most 15 characters.
 */
#ifndef ANYMD_RUN_SECTIONS_H
#define ANYMD_RUN_SECTIONS_H

#include "format/checkpoint.h"
#include "model/schema.h"

typedef struct md_job md_job;

typedef struct {
    md_section section;
    const md_schema *schema; /* NULL for plain bytes */
    md_packed packed;
} md_kept;

/* Makes the bytes a section of every checkpoint, from which resuming copies them back. They hold no pointer,
 * and stay in place while the job runs. Giving a name again replaces the section. */
md_status md_job_keep(md_job *job, const char *name, void *data, size_t size, md_error *err);
#define MD_JOB_KEEP(job, name, variable, err) md_job_keep(job, name, &(variable), sizeof(variable), err)
/* The same for a struct, whose members are stored by name so that later releases may change it. */
md_status md_job_keep_members(md_job *job, const char *name, const md_schema *schema, void *data,
                              md_error *err);

/* A section of the checkpoint that the job resumes from, until the job is restored; else NULL. */
const md_section *md_job_saved(const md_job *job, const char *name);
/* Copies one. False if there is none of that name and size. */
bool md_job_peek(const md_job *job, const char *name, void *data, size_t size);
/* The same, for one that is not to be copied back later. */
bool md_job_take(md_job *job, const char *name, void *data, size_t size);
void md_job_forget(md_job *job, const char *name);

/* The rest is for the driver: the kept sections go into a checkpoint, and come back from the one that was
 * read. */
md_status md_kept_add(md_job *job, md_checkpoint *checkpoint, md_error *err);
void md_kept_recall(md_job *job);
void md_kept_free(md_job *job);

#endif
