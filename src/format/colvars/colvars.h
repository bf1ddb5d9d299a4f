/* colvars.h: the files of the Colvars module, as far as harmonic biases on distance, distanceZ, dihedral and
 * rmsd go. Any other keyword is an error. Steps are the system's unless they are called the module's. */
#ifndef ANYMD_FORMAT_COLVARS_H
#define ANYMD_FORMAT_COLVARS_H

#include "format/output.h"
#include "model/map.h"
#include "model/system.h"

enum { MD_COLVARS_NAME = 128, MD_COLVARS_MOST = 10000 /* variables, and biases */ };

typedef struct {
    char name[MD_COLVARS_NAME];
    double width;
    double unit; /* the file's units in one of the model's */
    bool writes_value, writes_force;
    MD_LIST(size_t) biases; /* of the system's, those that act on it */
} md_colvar;

/* From a file's force constant to the model's. */
static inline double md_colvar_k_scale(const md_colvar *colvar)
{
    return 0.5 * (colvar->unit / colvar->width) * (colvar->unit / colvar->width);
}

/* One or more consecutive biases of the system. */
typedef struct {
    char name[MD_COLVARS_NAME];
    size_t first, count;
    bool writes_energy, writes_centres;
    bool has_target_centres, has_target_k;
    bool spent; /* a state file has used up its steps on the way to other targets */
} md_harmonic;

/* What the files hold beyond the system. */
typedef struct {
    MD_LIST(md_colvar) variables; /* as the system's */
    MD_LIST(md_harmonic) harmonics;
    md_map variable_by_name, harmonic_by_name;
    int64_t trajectory_interval;
    int64_t steps_ahead; /* the module's step less the system's */
} md_colvars;

void md_colvars_init(md_colvars *colvars);
/* Adds a file's variables and biases to those of `colvars` and the system; moving biases start at step 0. */
md_status md_colvars_read(md_colvars *colvars, md_system *system, const char *path, md_error *err);
/* Removes all variables and biases. The clock and the trajectory's interval stay. */
void md_colvars_reset(md_colvars *colvars, md_system *system);
void md_colvars_free(md_colvars *colvars);

/* For a job that begins at `step` without a state file. A bias whose last step is past never moves. */
void md_colvars_start_afresh(md_colvars *colvars, md_system *system, int64_t step);

/* Has the module's steps, and the moving biases that the state file names, go on from there at `step`.
 * Other biases begin to move then. A `step` other than 0 is the module's too, whatever the file says. */
md_status md_colvars_read_state(md_colvars *colvars, md_system *system, const char *path, int64_t step,
                                md_error *err);

/* `value` has one for each variable. */
void md_colvars_write_state(md_output *output, const md_colvars *colvars, const md_system *system,
                            const double *value, int64_t step);
void md_colvars_write_titles(md_output *output, const md_colvars *colvars, const md_system *system);
void md_colvars_write_row(md_output *output, const md_colvars *colvars, const md_system *system,
                          const double *value, int64_t step);

#endif
