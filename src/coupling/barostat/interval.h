/* interval.h: how many steps a barostat may take between couplings.
 *
 * A job that names an interval gets it, unless the cell would then swing ever wider. A method that couples at
 * every step gets the longest interval that still follows the cell's motion closely. Both depend on how
 * stiffly the system resists a sudden strain, which is measured now and then. */
#ifndef ANYMD_COUPLING_BAROSTAT_INTERVAL_H
#define ANYMD_COUPLING_BAROSTAT_INTERVAL_H

#include "coupling/barostat/motion.h"
#include "engine/internal.h"

typedef struct {
    double value;  /* the fall of the push for each unit of strain, kcal/mol; see md_cell_response */
    double bulk;   /* the same of its mean over the axes that move, for each unit of their strains' sum */
    double volume; /* at which it was measured; zero if it never was */
    int64_t step;
    int64_t unstable; /* measurements in a row that found even the shortest interval too long */
} md_stiffness;

/* Volume times pressure, from the present measurement: minus the slope of the energy under a stretch. */
md_tensor md_measured_push(const md_simulation *sim);

/* Measures again if the last measurement is old. Fails if the barostat cannot be kept stable. */
md_status md_stiffness_update(md_stiffness *stiffness, md_simulation *sim, md_cell_coupling coupling,
                              md_error *err);

/* In steps. `coupling` needs no elapsed time. */
int md_barostat_interval(const md_cell_motion *motion, md_cell_coupling coupling, double stiffness);

#endif
