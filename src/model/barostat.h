/* barostat.h: what a barostat may do to the cell, whatever its method. Units: model/units.h. */
#ifndef ANYMD_MODEL_BAROSTAT_H
#define ANYMD_MODEL_BAROSTAT_H

#include "model/error.h"
#include "model/protocol.h"

md_status md_barostat_check(const md_barostat *barostat, const md_cell *cell, md_error *err);

/* The first of the axes that move together with this one. */
int md_barostat_lead_axis(const md_barostat *barostat, int axis);

/* Of the cell's cross-section in the xy plane. */
double md_cell_area(const md_cell *cell);

bool md_barostat_shears(const md_barostat *barostat);

/* Whether the cell can change along the axis. */
bool md_barostat_moves(const md_barostat *barostat, int axis);

/* The energy whose slope is the barostat's target: pressure times volume, less tension times area. There is
 * none, and this is NaN, if the axes that move have different targets. */
double md_barostat_work(const md_barostat *barostat, const md_cell *cell);

#endif
