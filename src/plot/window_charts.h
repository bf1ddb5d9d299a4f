/* window_charts.h: dH/dlambda along a set of windows, and how well neighbours overlap. */
#ifndef ANYMD_PLOT_WINDOW_CHARTS_H
#define ANYMD_PLOT_WINDOW_CHARTS_H

#include "format/log/windows.h"
#include "format/output.h"

/* From 0, if no sample of either could belong to the other, to 1/2 for equal ensembles. NaN unless each has
 * energies at the other's lambda. */
double md_window_overlap(const md_sampled_window *a, const md_sampled_window *b);

/* Sorts the windows along their path. */
void md_write_window_charts(md_output *page, md_windows *windows);

#endif
