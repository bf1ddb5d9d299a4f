/* sites.h: puts virtual sites on the device. */
#ifndef ANYMD_BONDED_SITES_H
#define ANYMD_BONDED_SITES_H

#include "atoms/groups.h"
#include "bonded/view.h"
#include "offload/memory.h"

md_status md_sites_create(md_bonded_view *view, md_memory *memory, const md_system *system,
                          const md_groups *groups, md_error *err);

#endif
