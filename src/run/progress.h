/* progress.h: the line on a terminal that shows how far a stage has come. */
#ifndef ANYMD_RUN_PROGRESS_H
#define ANYMD_RUN_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define MD_NS_PER_DAY (86400 / 1000.0) /* from ps per second */

/* How far a job has come in its stage. */
typedef struct {
    double share, ns_per_day, seconds_left;
    bool ended;
} md_pace;

/* The jobs of a batch share one line. */
typedef struct {
    int jobs;
    md_pace *pace;
    double shown;
    bool visible;
} md_progress_board;

typedef struct {
    FILE *terminal;           /* NULL for no progress line */
    md_progress_board *board; /* NULL for a job that runs alone */
    int place;                /* on it */
    int64_t first_step, last_step;
    double began, shown; /* seconds */
    bool visible;
} md_progress;

void md_progress_expect(md_progress *progress, int64_t first_step, int64_t steps);
/* The time step is in ps. */
void md_progress_show(md_progress *progress, int64_t step, double timestep);
void md_progress_hide(md_progress *progress);
/* For a job on a board, however it has ended. */
void md_progress_end(md_progress *progress);

#endif
