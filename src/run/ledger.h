/* ledger.h: the job's copy of what its collective variables and biases have worked out. */
#ifndef ANYMD_RUN_LEDGER_H
#define ANYMD_RUN_LEDGER_H

#include "model/error.h"

#include <stdbool.h>

typedef struct md_job md_job;

/* Brings job->ledger to the present step; its grids only if they are asked for. */
md_status md_job_fetch_ledger(md_job *job, bool grids, md_error *err);
/* After the system's lists have changed at their ends: gives job->ledger their shape, and keeps what it can.
 */
md_status md_job_reshape_ledger(md_job *job, md_error *err);

#endif
