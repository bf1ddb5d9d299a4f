/* nmr.h: the part of nmr.c that needs only mdin. session.h has the rest. */
#ifndef ANYMD_DIALECT_AMBER_NMR_H
#define ANYMD_DIALECT_AMBER_NMR_H

#include "dialect/amber/keywords.h"

/* Gathers the lines such as NOESY=file that ask for unsupported restraints. */
void amber_check_redirections(const amber_mdin *mdin, amber_refusals *refusals);

#endif
