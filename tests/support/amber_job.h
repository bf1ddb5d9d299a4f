/* amber_job.h: Amber jobs on the example inputs, and the numbers in their logs. */
#ifndef ANYMD_TESTS_AMBER_JOB_H
#define ANYMD_TESTS_AMBER_JOB_H

#include "support/program.h"

#include <stdio.h>

enum { PEPTIDE_ATOMS = 42, PROTEIN_ATOMS = 5636, SOLUTE_ATOMS = 305 };

#define PEPTIDE "-p inputs/peptide/ala3.prmtop -c inputs/peptide/ala3.rst7 -ref inputs/peptide/ala3.rst7 "
#define PROTEIN                                                                                              \
    "-p inputs/protein/trpcage.prmtop -c inputs/protein/trpcage.rst7 -ref inputs/protein/trpcage.rst7 "
#define RIGID "ntb=0, cut=99, ntc=2, ntf=2, dt=0.002, "

/* The settings are on line 3. The log is in log_text unless the options name an mdout. */
#define amber(settings, rest, options) run_amber(settings, rest, options, &err)
md_status run_amber(const char *settings, const char *rest, const char *options, md_error *err);

/* The number after the next = that follows the name. */
double number_after(const char *text, const char *name);
/* The log from this heading on. */
const char *section(const char *heading);

static inline double logged(int step, const char *name)
{
    char heading[32];
    snprintf(heading, sizeof heading, "NSTEP = %8d", step);
    return number_after(section(heading), name);
}

#endif
