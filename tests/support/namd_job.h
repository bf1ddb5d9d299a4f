/* namd_job.h: whole NAMD jobs through the command line, on a small box of made-up water. */
#ifndef ANYMD_TESTS_NAMD_JOB_H
#define ANYMD_TESTS_NAMD_JOB_H

#include "support/program.h"

#include <stdio.h>

/* The oxygens lie on a grid of 3.2 A, along x first. */
enum { SIDE = 4, WATERS = SIDE * SIDE * SIDE, ATOMS = 3 * WATERS };

/* Five lines, so a script's own begin at line 6. */
#define FILES                                                                                                \
    "structure w.psf\ncoordinates w.pdb\nparaTypeCharmm on; parameters w.prm\nexclude scaled1-4; "           \
    "outputName out\ncutoff 6; switchdist 5\n"
#define BOX                                                                                                  \
    FILES "cellBasisVector1 12.8 0 0; cellBasisVector2 0 12.8 0; cellBasisVector3 0 0 12.8\nPME yes; "       \
          "PMEGridSpacing 0.8; rigidBonds all\n"

/* A group's set-up. Tests then work in the scratch folder, which has the water and `inputs`. In its PDB
 * files, the first water has occupancy 1, and the oxygen of the second has beta 2. */
int write_inputs(void **unused);

FILE *create(const char *name);

/* Reports as `command` does. */
#define namd(script, options) run_namd(script, options, &err)
md_status run_namd(const char *script, const char *options, md_error *err);

/* From the last ENERGY line of that step. */
double logged(int step, const char *title);

#endif
