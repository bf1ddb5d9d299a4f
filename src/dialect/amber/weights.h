/* weights.h: the &wt lists, which change the temperature and the weight of the restraints from step to step.
 */
#ifndef ANYMD_DIALECT_AMBER_WEIGHTS_H
#define ANYMD_DIALECT_AMBER_WEIGHTS_H

#include "dialect/amber/session.h"

/* Gathers the lists that are faulty or unsupported. */
void amber_check_weights(const amber_mdin *mdin, amber_refusals *refusals);

/* Sets the session's ramp and its interval for DUMPAVE. */
md_status amber_read_weights(amber_session *session, md_error *err);

/* Applies the lists of type REST to the system's wells. */
md_status amber_weigh_wells(amber_session *session, md_error *err);

#endif
