/* company.h: the replicas of one process, a thread each. They take turns, and one gives up its turn only
 * while its kernels run or it waits for others. So each can have a working folder of its own, and libraries
 * such as NetCDF and Tcl never serve two at once. */
#ifndef ANYMD_REPLICA_COMPANY_H
#define ANYMD_REPLICA_COMPANY_H

#include "model/error.h"

#include <stdbool.h>

typedef struct md_companion md_companion;

/* Calls `work` for each of `count` members, in its turn, and comes back to the present folder. If it fails,
 * none has been called. */
md_status md_company_run(int count, void (*work)(void *context, md_companion *member, int index),
                         void *context, md_error *err);

/* For md_options.waiting. */
void md_companion_step_aside(void *member, bool aside);

/* Gives up the turn until some member calls md_companion_wake_all, or for no reason. */
void md_companion_sleep(md_companion *member);
void md_companion_wake_all(md_companion *member);

#endif
