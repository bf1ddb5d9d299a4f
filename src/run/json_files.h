/* json_files.h: the files of --single-point and --report, in kcal/mol and Angstrom for every dialect. */
#ifndef ANYMD_RUN_JSON_FILES_H
#define ANYMD_RUN_JSON_FILES_H

#include "run/job.h"

typedef struct {
    double us_per_step, ns_per_day;
} md_speed;

md_status md_write_single_point(md_job *job, md_error *err);
md_status md_write_report(const md_job *job, const md_statistics *statistics, md_speed speed, md_error *err);

#endif
