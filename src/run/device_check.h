/* device_check.h: before a job trusts a device that is new to anymd, its forces are compared with the
 * host's. A compiler's fault would otherwise give wrong numbers and no sign of it. */
#ifndef ANYMD_RUN_DEVICE_CHECK_H
#define ANYMD_RUN_DEVICE_CHECK_H

#include "run/job.h"

/* Call it once the job's simulation exists, which it does not touch. A mismatch gives MD_FAILED. */
md_status md_check_device(md_job *job, md_error *err);

#endif
