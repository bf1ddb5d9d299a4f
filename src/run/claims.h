/* claims.h: a job's lock against a second run, and the list of the files that the job has made.
 *
 * Whatever a claimed file replaced has been backed up, so a resumed job must not back it up again. Each claim
 * is a line of the lock file, which outlives a killed run, and all are a section of each checkpoint. */
#ifndef ANYMD_RUN_CLAIMS_H
#define ANYMD_RUN_CLAIMS_H

#include "format/checkpoint.h"
#include "model/map.h"

/* Zeroed, it has no lock and records nothing. */
typedef struct {
    md_output lock;
    md_held_text names; /* a line each */
    md_map inherited;   /* for each name: 1 until this run has claimed it too */
    bool incomplete;    /* an earlier run kept no list */
    bool has_heading;   /* the lock file has it from an earlier run of this job */
    bool saved;         /* the lock file holds nothing that the checkpoint lacks */
} md_claims;

/* Locks CHECKPOINT.lock. The path is absolute, and `shown` is the checkpoint's name in messages. */
md_status md_claims_lock(md_claims *claims, const char *checkpoint, const char *shown, md_error *err);
/* Whether a run that had begun its outputs left the lock file. */
bool md_claims_were_begun(md_claims *claims);
/* Takes over the claims of the lock file, and of a checkpoint's section, which may be NULL. */
md_status md_claims_inherit(md_claims *claims, const md_section *saved, md_error *err);
/* Before the first output is touched: the lock file then holds this job's claims and no others. */
md_status md_claims_begin(md_claims *claims, md_error *err);

/* Whether an earlier run of this job made the file, and this one has not claimed it yet. */
bool md_claims_is_leftover(const md_claims *claims, const char *path);
md_status md_claims_add(md_claims *claims, const char *path, md_error *err);

/* Removes the lock file, unless a resumed run would need it. */
void md_claims_unlock(md_claims *claims);

#endif
