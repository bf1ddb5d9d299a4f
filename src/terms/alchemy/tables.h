/* tables.h: fills the alchemy term's view with the parameters of its pairs. */
#ifndef ANYMD_TERMS_ALCHEMY_TABLES_H
#define ANYMD_TERMS_ALCHEMY_TABLES_H

#include "terms/alchemy/view.h"
#include "terms/term.h"

/* The changing atoms with their classes, and the 1-4 and excluded pairs. */
md_status md_alchemy_tables(md_alchemy_view *view, const md_term_setting *setting, md_error *err);

#endif
