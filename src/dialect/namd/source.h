/* source.h: holds the files of a Tcl script to the limits of every other text file. */
#ifndef ANYMD_DIALECT_NAMD_SOURCE_H
#define ANYMD_DIALECT_NAMD_SOURCE_H

#include "model/error.h"

#include <stdint.h>
#include <tcl.h>

typedef struct {
    Tcl_CmdInfo original;
    const int64_t *step;
    int64_t counted_at; /* the step at which `files` were read */
    int depth, files;
} namd_source_guard;

/* Puts the limits on `source`. The guard, and the job's current step, must outlast the script. */
void namd_guard_source(namd_source_guard *guard, Tcl_Interp *tcl, const int64_t *step);

/* Refuses binary data, overlong lines and deeply nested brackets. */
md_status namd_check_script(const char *path, md_error *err);

#endif
