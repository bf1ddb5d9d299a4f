/* refusals.h: the jobs that cannot be split. */
#ifndef ANYMD_DOMAIN_REFUSALS_H
#define ANYMD_DOMAIN_REFUSALS_H

#include "engine/simulation.h"

/* Fails with the feature's name, or with the number of ranks that would work. */
md_status md_check_splittable(const md_simulation *sim, int ranks, md_error *err);

#endif
