/* plumed.h: PLUMED as a source of forces, for a job of any dialect. */
#ifndef ANYMD_RUN_PLUMED_H
#define ANYMD_RUN_PLUMED_H

#include "engine/simulation.h"

#include <limits.h>

typedef struct md_job md_job;

typedef struct {
    /* For the dialect to set. */
    const char *input;      /* NULL for no PLUMED; lasts as long as the session */
    int64_t step_zero;      /* the engine's step that PLUMED counts as its 0 */
    bool skips_last_step;   /* at which it then neither prints nor adds a hill */
    const int32_t *carrier; /* the atom that has each one's mass, if some move as one; or NULL */

    struct md_plumed_run *run;
    char runtime[PATH_MAX]; /* a library that must be preloaded, if that is why PLUMED did not load */
} md_plumed;

/* The rest is for the driver, and does nothing for a job without PLUMED. The first of the three steps of its
 * start touches no file, the second only this job's own, and the third needs the simulation. */
md_status md_plumed_prepare(md_job *job, md_error *err);
md_status md_plumed_clear_way(md_job *job, md_error *err);
md_status md_plumed_start(md_job *job, md_error *err);
/* Before each checkpoint. */
md_status md_plumed_save(md_job *job, md_error *err);
/* After the job's last step. */
md_status md_plumed_finish(md_job *job, md_error *err);
/* Before a trade: PLUMED prints and adds hills for the state that the step's other outputs show. */
md_status md_plumed_close_step(md_job *job, md_error *err);
void md_plumed_free(md_job *job);

/* Whether its input has asked for the run to end; and an observer that makes the run pause to find out. */
bool md_plumed_wants_stop(const md_job *job);
md_observer md_plumed_observer(const md_job *job);

#endif
