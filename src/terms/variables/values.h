/* values.h: the variables of a state, for a reader that needs them before there is a simulation. */
#ifndef ANYMD_TERMS_VARIABLES_VALUES_H
#define ANYMD_TERMS_VARIABLES_VALUES_H

#include "model/ledger.h"
#include "model/state.h"

/* Creates a ledger from the system's history, and fills in the selections and variables but no bias. A
 * selection whose images follow its centre is settled there. Free ledger->word whatever the result. */
md_status md_find_variables(md_ledger *ledger, const md_system *system, const md_state *state, md_error *err);

#endif
