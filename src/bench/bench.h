/* bench.h: the portability benchmark, from a request to its files. */
#ifndef ANYMD_BENCH_BENCH_H
#define ANYMD_BENCH_BENCH_H

#include "offload/device.h"

#include <stdio.h>

/* Zero is the default of every field. */
typedef struct {
    char *const *inputs; /* earlier results; if there are any, nothing is measured */
    int input_count;
    bool one_device;   /* the one that `device` chooses; otherwise all */
    bool one_back_end; /* likewise; otherwise a GPU takes all that the program has */
    md_device_request device;
    double seconds; /* for each device */
    const char *json, *page, *picture;
    bool force; /* replace files that are not our pages */
} md_bench_request;

/* If a device fails its checks, the files are still written, and the status is MD_FAILED. */
md_status md_bench(const md_bench_request *request, FILE *log, md_error *err);

#endif
