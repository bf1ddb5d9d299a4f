#include "dialect/namd/source.h"

#include "format/text.h"

#include <sys/stat.h>

enum { MAX_FILES = 10000, MAX_BRACKETS = 1000 };

/* Tcl's parser recurses without a limit of its own. */
static md_status check_nesting(md_text *text, md_error *err)
{
    int depth = 0;
    while (md_text_next(text))
        for (const char *c = text->line; *c; c++) {
            depth += (*c == '[' || *c == '(') - (depth > 0 && (*c == ']' || *c == ')'));
            if (depth > MAX_BRACKETS)
                return md_text_fail(text, err, "brackets are nested more than %d deep", MAX_BRACKETS);
        }
    return MD_OK;
}

/* A pipe can be read only once, and Tcl names a missing file itself. */
md_status namd_check_script(const char *path, md_error *err)
{
    struct stat about;
    md_text text;
    if (!path || stat(path, &about) != 0 || !S_ISREG(about.st_mode))
        return MD_OK;
    MD_TRY(md_text_open(&text, path, err));
    const md_status status = check_nesting(&text, err);
    md_text_close(&text);
    return status;
}

static md_status admit(namd_source_guard *guard, int count, Tcl_Obj *const words[], md_error *err)
{
    if (guard->counted_at != *guard->step)
        guard->counted_at = *guard->step, guard->files = 0;
    if (guard->depth == MD_MAX_INCLUDE_DEPTH)
        return md_fail(err, MD_BAD_INPUT, "source goes more than %d deep", MD_MAX_INCLUDE_DEPTH);
    if (guard->files == MAX_FILES)
        return md_fail(err, MD_BAD_INPUT, "source reads more than %d files without a step between",
                       MAX_FILES);
    guard->files++;
    /* With -encoding, the file may well be UTF-16. */
    return count == 2 ? namd_check_script(Tcl_FSGetNativePath(words[1]), err) : MD_OK;
}

static int on_source(void *context, Tcl_Interp *tcl, int count, Tcl_Obj *const words[])
{
    namd_source_guard *guard = context;
    md_error err;
    if (admit(guard, count, words, &err) != MD_OK) {
        Tcl_SetObjResult(tcl, Tcl_NewStringObj(err.message, -1));
        return TCL_ERROR;
    }
    guard->depth++;
    const int code = guard->original.objProc(guard->original.objClientData, tcl, count, words);
    guard->depth--;
    return code;
}

void namd_guard_source(namd_source_guard *guard, Tcl_Interp *tcl, const int64_t *step)
{
    *guard = (namd_source_guard){.step = step, .depth = 1};
    Tcl_GetCommandInfo(tcl, "::source", &guard->original);
    Tcl_CreateObjCommand(tcl, "::source", on_source, guard, NULL);
}
