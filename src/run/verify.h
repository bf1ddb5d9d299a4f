/* verify.h: each force kernel on the chosen device against the host in double precision. */
#ifndef ANYMD_RUN_VERIFY_H
#define ANYMD_RUN_VERIFY_H

#include "run/job.h"

/* Prints the comparison to the job's log. A mismatch gives MD_FAILED. */
md_status md_verify(md_job *job, md_error *err);

#endif
