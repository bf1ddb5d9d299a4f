/* colvars.h: the files of the Colvars module. docs/colvars.md lists what is supported; any other keyword is
 * an error. Steps are the system's unless they are called the module's. */
#ifndef ANYMD_FORMAT_COLVARS_H
#define ANYMD_FORMAT_COLVARS_H

#include "format/gromacs/ndx.h"
#include "format/output.h"
#include "model/ledger.h"
#include "model/map.h"

enum { MD_COLVARS_NAME = 128, MD_COLVARS_MOST = 10000 /* variables, and biases */ };

/* What the module learns from the engine that it is part of. */
typedef struct {
    double length, energy;         /* the files' units in one of the model's */
    double boltzmann, temperature; /* the second is zero without a thermostat */
    md_energy reported_in;
    /* May be NULL. Gives the path at which a file that the configuration names can be opened. */
    const char *(*locate)(void *context, const char *name);
    void *context;
} md_colvars_host;

/* Numbers are in the model's units. */
typedef struct {
    char name[MD_COLVARS_NAME];
    int32_t actual, biased; /* the system's variables; they differ if it is extended */
    size_t atoms;
    double unit; /* the files' units in one of the model's */
    double width, bound[2];
    bool has_bound[2], hard[2], expands;
    bool has_total_force; /* it could be measured */
    bool writes_value, writes_velocity, writes_energy, writes_total_force, writes_force;
} md_colvar;

/* In the order in which Colvars reads them. */
typedef enum {
    MD_COLVARS_ABF,
    MD_COLVARS_HARMONIC,
    MD_COLVARS_WALLS,
    MD_COLVARS_HISTOGRAM,
    MD_COLVARS_LINEAR,
    MD_COLVARS_METADYNAMICS,
    MD_COLVARS_KINDS
} md_colvars_kind;

/* A restraint is one of the system's biases for each variable; any other is one in all. */
typedef struct {
    char name[MD_COLVARS_NAME];
    md_colvars_kind kind;
    size_t first;               /* of the system's biases */
    size_t first_colvar, count; /* in md_colvars.acted_on */
    bool writes_energy, writes_centres, writes_work;

    bool moves_centres, moves_k;
    bool spent;     /* a state file has used up its steps on the way to other targets */
    double k_ratio; /* of a wall's lower constant to the one that files name */

    int64_t output_interval, history_interval; /* the first is negative if it is that of the restart files */
    int32_t margin[MD_GRID_AXES][2];           /* bins beyond the boundaries, which keep hills */
    double bias_temperature;
    bool writes_pmf, numbers_pmf, writes_hills, writes_window;
    char file[MD_COLVARS_NAME]; /* of a histogram; empty for the default */
} md_colvars_bias;

/* What the files hold beyond the system. The module's items come last in each of the system's lists. */
typedef struct {
    md_colvars_host host;
    MD_LIST(md_colvar) variables;
    MD_LIST(md_colvars_bias) biases;
    MD_LIST(int32_t) acted_on;
    MD_LIST(int32_t) not_scalable; /* the system's variables for which the files say so */
    md_map variable_by_name, bias_by_name;
    size_t of_kind[MD_COLVARS_KINDS];
    md_ndx index;
    struct {
        size_t members, selections, variables, biases, shares;
    } before;
    int64_t trajectory_interval, restart_interval; /* the second is negative if it is not given */
    int64_t steps_ahead;                           /* the module's step less the system's */
} md_colvars;

static inline bool md_colvars_has_grid(const md_colvars_bias *bias)
{
    return bias->kind == MD_COLVARS_ABF || bias->kind == MD_COLVARS_HISTOGRAM ||
           bias->kind == MD_COLVARS_METADYNAMICS;
}

static inline const md_colvar *md_colvars_acted_on(const md_colvars *colvars, const md_colvars_bias *bias,
                                                   size_t i)
{
    return &colvars->variables.at[colvars->acted_on.at[bias->first_colvar + i]];
}

/* colvars.c */
void md_colvars_init(md_colvars *colvars, const md_system *system, md_colvars_host host);
/* Adds the variables and biases of a file, or of `contents` if that is not NULL. Moving biases start at
 * `step`. */
md_status md_colvars_read(md_colvars *colvars, md_system *system, const char *path, const char *contents,
                          int64_t step, md_error *err);
/* Removes all variables, biases and index groups. The clock and the intervals stay. */
void md_colvars_reset(md_colvars *colvars, md_system *system);
void md_colvars_free(md_colvars *colvars);
/* Changes steps_ahead, and keeps each bias's timetable the same in the module's steps. */
void md_colvars_set_clock(md_colvars *colvars, md_system *system, int64_t steps_ahead);

/* state.c. For a job that begins at `step` without a state file. A bias whose last step is past never moves.
 */
void md_colvars_start_afresh(md_colvars *colvars, md_system *system, int64_t step);
/* Has the module's steps, and the variables and biases that the state file names, go on from there at `step`.
 * Other biases begin to move then. With `keeps_step`, that is the module's step too, whatever the file says.
 */
md_status md_colvars_read_state(md_colvars *colvars, md_system *system, md_ledger *ledger, const char *path,
                                int64_t step, bool keeps_step, md_error *err);

/* All that an output shows. */
typedef struct {
    const md_colvars *colvars;
    const md_system *system;
    const md_ledger *ledger;
    int64_t step;
    double timestep;
} md_colvars_moment;

/* state_output.c. The state needs the ledger's grids. */
void md_colvars_write_state(md_output *output, const md_colvars_moment *now);

/* trajectory.c. Only the energy of an adaptive bias needs the ledger's grids. */
void md_colvars_write_titles(md_output *output, const md_colvars *colvars);
void md_colvars_write_row(md_output *output, const md_colvars_moment *now);
void md_colvars_write_hill(md_output *output, const md_colvars_moment *now, const md_colvars_bias *bias);
/* The `size` numbers of a value, times the scale, as Colvars prints them. */
void md_colvars_write_value(md_output *output, const double *value, int size, double scale);
void md_colvars_write_centres(md_output *output, const md_colvars_moment *now, const md_colvars_bias *bias);
double md_colvars_energy(const md_colvars_moment *now, const md_colvars_bias *bias);
double md_colvars_work(const md_colvars_moment *now, const md_colvars_bias *bias);

/* grid_files.c: tables with a row for each bin. */
typedef enum {
    MD_COLVARS_COUNT,
    MD_COLVARS_GRADIENT,
    MD_COLVARS_PMF,
    MD_COLVARS_Z_COUNT, /* these are of extended-system ABF */
    MD_COLVARS_Z_GRADIENT,
    MD_COLVARS_CZAR_GRADIENT,
    MD_COLVARS_CZAR_PMF,
    MD_COLVARS_TABLES
} md_colvars_table;

/* The ending of the table's file, or NULL if the bias does not write it. */
const char *md_colvars_table_ending(const md_system *system, const md_colvars_bias *bias,
                                    md_colvars_table table);
md_status md_colvars_write_table(md_output *output, const md_colvars_moment *now, const md_colvars_bias *bias,
                                 md_colvars_table table, md_error *err);

#endif
