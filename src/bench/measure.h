/* measure.h: checks one device, then times it. */
#ifndef ANYMD_BENCH_MEASURE_H
#define ANYMD_BENCH_MEASURE_H

#include "bench/results.h"
#include "run/job.h"

typedef struct {
    const md_water *cube;
    double seconds;  /* for each device; a size that would overrun this is left out */
    int least_sizes; /* unless it is among this many smallest */
    md_status (*verify)(md_job *job, md_error *err);
    FILE *log;
} md_bench_plan;

/* Logs each figure as it comes. A device that fails keeps its name and the reason, and no figures. */
void md_bench_measure(md_bench_device *result, const md_bench_plan *plan, const md_device_request *request);

#endif
