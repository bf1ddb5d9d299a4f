/* layout.h: checks a system's variables and biases, and arranges them for kernels, in the host's memory. */
#ifndef ANYMD_TERMS_VARIABLES_LAYOUT_H
#define ANYMD_TERMS_VARIABLES_LAYOUT_H

#include "atoms/groups.h"
#include "terms/variables/view.h"

md_status md_check_variables(const md_system *system, md_error *err);

/* The view owns three buffers: `set`, `member` and `reference`. It has no ledger yet. Without `groups`, atoms
 * keep their numbers. Free it whatever the result. */
md_status md_lay_out_variables(md_variables_view *view, size_t *members, const md_system *system,
                               const md_groups *groups, md_error *err);
void md_free_variables_layout(md_variables_view *view);

#endif
