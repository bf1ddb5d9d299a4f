/* bias.h: puts wells, collective variables and the electric field on the device. */
#ifndef ANYMD_BIAS_BIAS_H
#define ANYMD_BIAS_BIAS_H

#include "atoms/groups.h"
#include "bias/view.h"
#include "offload/memory.h"

md_status md_bias_create(md_bias_view *view, md_memory *memory, const md_system *system,
                         const md_groups *groups, const md_interactions *interactions, md_error *err);

void md_bias_set_field(md_bias_view *view, const md_field *field);
bool md_same_field(const md_field *a, const md_field *b);

bool md_bias_acts(const md_bias_view *view);

#endif
