/* What nmropt=1 switches on: the file names after the &wt lists. */
#include "dialect/amber/nmr.h"

#include "dialect/amber/session.h"
#include "dialect/amber/weights.h"
#include "dialect/spelling.h"

#include <string.h>

static const char redirections[] = "DISANG DUMPAVE LISTIN LISTOUT NOESY SHIFTS PCSHIFT DIPOLE CSA";
enum { DISANG, DUMPAVE, LISTIN, LISTOUT };

/* The place of NAME among the redirections, in a line "NAME = file"; else -1. */
static int redirection(const char *line, md_word *file)
{
    char name[16];
    const size_t length = strcspn(line, "= \t");
    const char *rest = line + length + strspn(line + length, " \t");
    if (*rest++ != '=' || !md_word_copy((md_word){line, length}, name, sizeof name))
        return -1;
    *file = md_word_next(&rest);
    return md_place_among(redirections, name);
}

bool amber_is_redirection(const char *line)
{
    md_word file;
    return redirection(line, &file) >= 0;
}

static md_status read_redirection(amber_session *session, md_loose_line loose, md_error *err)
{
    const md_namelist_file *file = &session->mdin.file;
    md_word name = {0};
    const int which = redirection(loose.text, &name);
    if (which < 0 || !session->mdin.value[AMBER_NMROPT]) {
        if (strchr(loose.text, '='))
            md_job_note(session->job, "Warning: line %zu of the input is ignored, as in Amber%s", loose.line,
                        which < 0 ? ": it is outside the namelists" : ", without nmropt=1");
        return MD_OK;
    }
    if (which >= LISTIN)
        md_job_note(session->job, "%s is not written", which == LISTIN ? "LISTIN" : "LISTOUT");
    else if (!name.length ||
             !md_word_copy(name, session->path[which == DISANG ? AMBER_DISANG : AMBER_DUMPAVE], PATH_MAX))
        return md_namelist_fail(file, loose.line, err, "expected a file name after =");
    return which < LISTIN && which != DISANG ? amber_place_output(session, AMBER_DUMPAVE, err) : MD_OK;
}

void amber_check_redirections(const amber_mdin *mdin, amber_refusals *refusals)
{
    const md_namelist_file *file = &mdin->file;
    md_error cause;
    for (size_t n = 0; n < file->loose.count && mdin->value[AMBER_NMROPT]; n++) {
        const md_loose_line loose = file->loose.at[n];
        md_word name;
        if (loose.line > mdin->cntrl_line && redirection(loose.text, &name) > LISTOUT)
            amber_gather(refusals,
                         md_namelist_fail(file, loose.line, &cause, "%.40s is not supported", loose.text),
                         &cause);
    }
}

md_status amber_read_nmr_options(amber_session *session, md_error *err)
{
    const amber_mdin *mdin = &session->mdin;
    MD_TRY(amber_read_weights(session, err));
    for (size_t n = 0; n < mdin->file.lists.count; n++) {
        const md_namelist *list = &mdin->file.lists.at[n];
        if (md_is_among("cntrl", list->name) && list->line != mdin->cntrl_line)
            md_job_note(session->job, "Warning: the &cntrl at line %zu of the input is ignored, as in Amber",
                        list->line);
    }
    for (size_t n = 0; n < mdin->file.loose.count; n++)
        if (mdin->file.loose.at[n].line > mdin->cntrl_line)
            MD_TRY(read_redirection(session, mdin->file.loose.at[n], err));
    return MD_OK;
}
