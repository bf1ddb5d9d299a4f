/* tables.h: charts of collective variables over time, and of free energies along one. */
#ifndef ANYMD_PLOT_TABLES_H
#define ANYMD_PLOT_TABLES_H

#include "plot/plot.h"

/* By its ending: .colvars.traj, .pmf or .xvg. */
bool md_is_table(const char *path);

md_status md_plot_tables(const md_plot_request *request, const char *page, FILE *out, md_error *err);

#endif
