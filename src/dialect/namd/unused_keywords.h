/* unused_keywords.h: the NAMD keywords that have no effect here, and those whose physics is not supported. */
#ifndef ANYMD_DIALECT_NAMD_UNUSED_KEYWORDS_H
#define ANYMD_DIALECT_NAMD_UNUSED_KEYWORDS_H

#include "dialect/namd/keywords.h"

/* Whether the keyword is one of these. */
bool namd_is_unused(const char *name);

/* Whether the script has given one of them a value other than off or zero. */
bool namd_other_is_on(const namd_config *config, const char *name);

/* Fails if settings switch on what is not supported, and names them all with their lines. */
md_status namd_check_support(const namd_config *config, md_error *err);

/* Offers every keyword, the supported ones first. */
void namd_offer_keywords(md_spelling *spelling);

#endif
