/* comparison.h: how builds of the kernels compare on one device. Devices of one name count as the same. */
#ifndef ANYMD_BENCH_COMPARISON_H
#define ANYMD_BENCH_COMPARISON_H

#include "bench/results.h"

#include <stdio.h>

/* A build's speed against the best known on its device, among the results and the project's records. */
typedef struct {
    const md_bench_size *size; /* the build's largest; NULL if it failed */
    double best;               /* microseconds per step */
    double percent;
} md_bench_standing;

md_bench_standing md_bench_standing_of(const md_bench_results *results, const md_bench_device *device);

typedef struct {
    const char *name;
    double time[2]; /* microseconds per step, both above zero */
} md_bench_row;

/* Two builds that differ only in their back end or only in their compiler, at the largest size that both have
 * timed. */
typedef struct {
    size_t next; /* zero at first */
    char title[400];
    md_bench_build build[2];
    int64_t atoms;
    int rows;
    md_bench_row row[MD_BENCH_PARTS + 1];
} md_bench_contest;

/* False when there are no more. */
bool md_bench_next_contest(const md_bench_results *results, md_bench_contest *contest);

/* All standings, and then all contests. */
void md_bench_log_comparisons(const md_bench_results *results, FILE *log);

#endif
