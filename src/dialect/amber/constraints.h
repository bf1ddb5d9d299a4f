/* constraints.h: the bonds that ntc makes rigid, and those that ntf leaves out. */
#ifndef ANYMD_DIALECT_AMBER_CONSTRAINTS_H
#define ANYMD_DIALECT_AMBER_CONSTRAINTS_H

#include "dialect/amber/session.h"

/* Amber constrains bonds as the topology lists them, and keeps every angle. */
md_status amber_constrain_bonds(amber_session *session, md_error *err);

/* What sander divides the squared gradient by for its RMS. */
double amber_gradient_freedom(const amber_session *session);

#endif
