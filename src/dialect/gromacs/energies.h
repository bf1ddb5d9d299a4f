/* energies.h: the terms of a GROMACS job's .edr file and log, and their sums over the run. */
#ifndef ANYMD_DIALECT_GROMACS_ENERGIES_H
#define ANYMD_DIALECT_GROMACS_ENERGIES_H

#include "format/gromacs/edr.h"
#include "model/group_energy.h"
#include "model/system.h"

/* What the checkpoint keeps. */
typedef struct {
    int64_t samples_since_frame, samples, first_sampled_step;
    double constraint_error; /* relative root mean square, when it was last measured */
    md_edr_history sums[];
} gromacs_history;

typedef struct {
    bool has_part[MD_E_COUNT], reports_constraints;
    md_group_energy *of_groups; /* NULL unless there are several energy groups */
    int group_parts;            /* that are written for each two */
    md_edr_term *term;
    int count;
    /* Where groups of terms begin. The log has those before the box; the pressure follows the virial. */
    struct {
        int box, virial, groups, temperature;
    } first;
    int64_t filled_step; /* that the terms describe; -1 for none */

    MD_LIST(int) columns; /* the terms that the .edr file has */
    bool fits_file;       /* they are those of a file that is there */
    md_edr_term *row;     /* room for those */

    gromacs_history *history; /* NULL until the terms are listed */
} gromacs_energies;

void gromacs_free_energies(gromacs_energies *energies);

#endif
