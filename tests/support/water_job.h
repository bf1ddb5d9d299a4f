/* water_job.h: one small box of water as a whole job in each dialect, for what must hold in all three. */
#ifndef ANYMD_TESTS_WATER_JOB_H
#define ANYMD_TESTS_WATER_JOB_H

#include "model/state.h"
#include "support/namd_job.h"

typedef enum { NAMD, AMBER, GROMACS, DIALECTS } dialect;

/* If a job's settings ask for restraints, they hold the first oxygens with this many kcal/mol/A^2, without a
 * half. */
enum { HELD = 4, HOLD = 2 };

typedef struct {
    md_vec position[ATOMS], reference[ATOMS];
    md_cell cell;
    double hydrogen_mass; /* each molecule keeps its own */
    bool network;         /* springs join each oxygen to its six neighbours, also across the cell's faces */
} water_box;

/* The oxygens lie on a grid of this spacing, along x first. */
water_box water_on_grid(double spacing);
void water_write(const water_box *box);

/* Settings in the words of each dialect, in their order. They add to rigid water at rest, PME, a plain cutoff
 * of 5 A and 2 fs steps. */
typedef const char *water_settings[DIALECTS];
#define NAMD_HOLDS "constraints on; consref ref.pdb; conskfile ref.pdb; conskcol B\n"
#define AMBER_HOLDS "ntr=1, restraint_wt=2, restraintmask=':1-4 & !@H=',"
#define GROMACS_HOLDS "define = -DPOSRES\n"

/* Reports as `command` does, with the dialect's log in log_text, and names the dialect in later failures. */
#define water_run(which, settings, options) run_water(which, settings, options, &err)
md_status run_water(dialect which, const water_settings settings, const char *options, md_error *err);

/* The potential energy of the start, in double precision. */
double water_energy(dialect which, const water_settings settings);

/* What the last run left in its restart files. */
md_state water_end(dialect which);

#endif
