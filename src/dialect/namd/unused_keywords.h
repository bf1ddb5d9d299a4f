/* unused_keywords.h: the NAMD keywords that have no effect here, and those whose physics is not supported. */
#ifndef ANYMD_DIALECT_NAMD_UNUSED_KEYWORDS_H
#define ANYMD_DIALECT_NAMD_UNUSED_KEYWORDS_H

#include "dialect/spelling.h"

/* Whether the keyword is one of these. */
bool namd_is_unused(const char *name);

/* Fails if the setting would switch on something that is not supported. */
md_status namd_check_unused(const char *name, const char *value, md_error *err);

/* Offers every keyword, the supported ones first. */
void namd_offer_keywords(md_spelling *spelling);

#endif
