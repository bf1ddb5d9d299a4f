/* commands.h: the commands that NAMD adds to Tcl, apart from its keywords. */
#ifndef ANYMD_DIALECT_NAMD_COMMANDS_H
#define ANYMD_DIALECT_NAMD_COMMANDS_H

#include "dialect/namd/session.h"
#include "dialect/spelling.h"

/* One use of a command or keyword. Errors in its own words begin with `where`. */
typedef struct {
    namd_session *session;
    const char *where, *name;
    const char *text; /* the arguments, joined by blanks */
    md_word result;
    bool ends_script;
} namd_call;

bool namd_is_command(const char *name);
md_status namd_do_command(namd_call *call, md_error *err);
void namd_offer_commands(md_spelling *spelling);

#endif
