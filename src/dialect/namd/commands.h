/* commands.h: what the commands and keywords that NAMD adds to Tcl do. */
#ifndef ANYMD_DIALECT_NAMD_COMMANDS_H
#define ANYMD_DIALECT_NAMD_COMMANDS_H

#include "dialect/namd/script.h"
#include "dialect/namd/session.h"

/* Whether the name is a command or keyword; and whether it is a command that needs the system to be built. */
bool namd_knows(const char *name);
bool namd_needs_system(const namd_call *call);

/* `run` and `minimize` describe the stage. It may be NULL for a call that does not need the system. */
md_status namd_do_call(namd_session *session, namd_call *call, md_stage *stage, md_error *err);

/* Has `work` done in the script's interpreter, where it may print and ask about settings, and change nothing.
 */
md_status namd_send_errand(namd_session *session, namd_errand *work, void *context, md_error *err);

/* coorfile.c. Its messages do not say where the call is. */
md_status namd_do_coorfile(namd_call *call, md_error *err);

#endif
