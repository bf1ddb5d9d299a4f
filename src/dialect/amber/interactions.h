/* interactions.h: from mdin's settings to the protocol's cutoffs, mesh, field and rule for restraints. */
#ifndef ANYMD_DIALECT_AMBER_INTERACTIONS_H
#define ANYMD_DIALECT_AMBER_INTERACTIONS_H

#include "dialect/amber/session.h"

/* Needs the system and the starting cell. Writes the grid that it chooses into mdin's nfft1 to nfft3. */
md_status amber_set_interactions(amber_session *session, md_error *err);

#endif
