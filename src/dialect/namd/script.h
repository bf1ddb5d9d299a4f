/* script.h: a NAMD script as a series of calls of NAMD's commands and keywords.
 *
 * Tcl cannot be left in the middle of a script, so it runs on a thread of its own. That thread and the caller
 * take turns, and never run together. */
#ifndef ANYMD_DIALECT_NAMD_SCRIPT_H
#define ANYMD_DIALECT_NAMD_SCRIPT_H

#include "format/text.h"
#include "run/job.h"

#include <tcl.h>

typedef struct namd_script namd_script;

/* Errors in a call's own words begin with `where`. */
typedef struct {
    const char *where, *name;
    const char *text; /* the arguments, joined by blanks */

    /* For whoever does what it asks. */
    struct namd_session *session;
    md_stage *stage;
    md_word result;
    bool ends_script;
} namd_call;

/* All of it lasts as long as the script. */
typedef struct {
    md_job *job;
    const char *path, *shown;        /* the second is for messages */
    const int64_t *step;             /* see source.h */
    bool (*knows)(const char *name); /* any other name may be a procedure of Tcl's own library */
} namd_script_request;

/* Nothing is evaluated yet. Free the script whatever the result. */
md_status namd_script_create(namd_script **out, const namd_script_request *request, md_error *err);

/* Gives the call that waits for its answer. If there is none, the script goes on until it makes one; or until
 * it ends, which gives NULL. */
md_status namd_script_wait(namd_script *script, namd_call **call, md_error *err);
void namd_script_answer(namd_script *script);

/* Has `work` done on the script's thread, while the script waits for an answer or after its end. `answer`
 * does the calls that it makes, and cancels the script if it fails. */
typedef md_status namd_errand(void *context, Tcl_Interp *tcl, md_error *err);
typedef md_status namd_answerer(struct namd_session *session, namd_call *call, md_error *err);
md_status namd_script_lend(namd_script *script, namd_errand *work, void *context, namd_answerer *answer,
                           struct namd_session *session, md_error *err);
/* The interpreter's error, after the innermost file and line, or else after `path`. */
md_status namd_script_error(Tcl_Interp *tcl, const char *path, md_error *err);

/* A script that has not ended is cancelled, which no `catch` can prevent. NULL is harmless. */
void namd_script_free(namd_script *script);

#endif
