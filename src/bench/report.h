/* report.h: the benchmark's results as a page, and its main chart as a picture. */
#ifndef ANYMD_BENCH_REPORT_H
#define ANYMD_BENCH_REPORT_H

#include "bench/results.h"

/* Either path may be NULL. */
md_status md_bench_report(const md_bench_results *results, const char *page, const char *picture,
                          md_error *err);

#endif
