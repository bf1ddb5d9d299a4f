/* coupling.h: mdin's thermostat, barostat and removal of net motion. */
#ifndef ANYMD_DIALECT_AMBER_COUPLING_H
#define ANYMD_DIALECT_AMBER_COUPLING_H

#include "dialect/amber/session.h"

/* Gathers the settings that are unsupported or contradict each other. */
void amber_check_coupling(const amber_mdin *mdin, amber_refusals *refusals);

/* For dynamics. Needs the protocol's degrees of freedom, and takes those of the net motion from them. */
void amber_set_coupling(amber_session *session);

#endif
