/* progress.h: the line on a terminal that shows how far a stage has come. */
#ifndef ANYMD_RUN_PROGRESS_H
#define ANYMD_RUN_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define MD_NS_PER_DAY (86400 / 1000.0) /* from ps per second */

typedef struct {
    FILE *terminal; /* NULL for no progress line */
    int64_t first_step, last_step;
    double began, shown; /* seconds */
    bool visible;
} md_progress;

void md_progress_expect(md_progress *progress, int64_t first_step, int64_t steps);
/* The time step is in ps. */
void md_progress_show(md_progress *progress, int64_t step, double timestep);
void md_progress_hide(md_progress *progress);

#endif
