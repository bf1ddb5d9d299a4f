/* colvars.h: the Colvars module in a job of any dialect: its inputs, its outputs and what checkpoints keep.
 */
#ifndef ANYMD_RUN_COLVARS_H
#define ANYMD_RUN_COLVARS_H

#include "format/colvars/colvars.h"
#include "run/job.h"

#include <limits.h>

enum { MD_COLVARS_OBSERVERS = 2, MD_COLVARS_GROWING_FILES = 64 };

typedef struct {
    md_job *job; /* NULL while the module is off */
    md_colvars files;
    bool writes_states; /* with its tables, since the dialect has no restart files to go with */

    char prefix[PATH_MAX], path[PATH_MAX + 16]; /* the second is the trajectory's */
    int64_t restart_interval;
    md_output trajectory;
    int64_t last_step; /* in it */
    bool needs_titles; /* in it, since the variables have changed */
    struct {
        int64_t has_tables;
        int64_t size[MD_COLVARS_GROWING_FILES]; /* of each list of hills and each history */
    } written;
    void *kept_groups;
} md_job_colvars;

/* The module's variables come after all others of the system. */
void md_job_colvars_begin(md_job *job, md_job_colvars *module, md_colvars_host host);
/* As md_colvars_read and md_colvars_read_state. Both leave the history in job->ledger and in the system. The
 * state file's name may lack its ending. */
md_status md_job_colvars_read(md_job_colvars *module, const char *path, const char *contents, int64_t step,
                              md_error *err);
md_status md_job_colvars_read_state(md_job_colvars *module, const char *name, int64_t step, bool keeps_step,
                                    md_error *err);
/* In place of a state file, for a job whose first step the engine's `setting` gives. */
void md_job_colvars_start_afresh(md_job_colvars *module, int64_t step, const char *engine,
                                 const char *setting);
md_status md_job_colvars_reset(md_job_colvars *module, md_error *err);
void md_job_colvars_free(md_job_colvars *module);

/* The rest do nothing while the module is off. The first is for md_dialect.keep, and the second comes again
 * whenever groups have been added. */
md_status md_job_colvars_keep(md_job *job, md_job_colvars *module, md_error *err);
md_status md_job_colvars_keep_groups(md_job_colvars *module, md_error *err);
/* Before each stage. `restart_interval` is the engine's own. */
md_status md_job_colvars_name_outputs(md_job_colvars *module, const char *prefix, int64_t restart_interval,
                                      md_error *err);
/* The first writes the trajectory. */
int md_job_colvars_observers(md_job_colvars *module, md_observer *observers);

md_status md_job_colvars_write_state(md_job_colvars *module, md_output *file, md_error *err);
/* The same, to PREFIX.colvars.state. The prefix may have that ending already. */
md_status md_job_colvars_save(md_job_colvars *module, const char *prefix, md_error *err);

#endif
