/* comparison.h: two results of one force kernel, side by side. Units: model/units.h. */
#ifndef ANYMD_RUN_COMPARISON_H
#define ANYMD_RUN_COMPARISON_H

#include "engine/simulation.h"

#include <stdio.h>

/* `force` is a root mean square over atoms, and `virial` is for the worst component. */
typedef struct {
    double energy, force, virial;
} md_deviation;

md_deviation md_deviation_between(const md_kernel_result *a, const md_kernel_result *b, size_t atoms);

/* What rounding at this relative precision may do to a result of the reference's size. */
md_deviation md_rounding_allowance(const md_kernel_result *reference, size_t atoms, double precision);

void md_print_comparison_title(FILE *log, const char *title);

/* Prints a row, and returns 1 if the difference is too large or not finite. */
int md_compare_values(FILE *log, const char *name, double tested, double reference, double difference,
                      double allowed);

/* Prints a row for each quantity, and returns how many are out of tolerance or not finite. */
int md_compare_results(FILE *log, const md_kernel_result *tested, const md_kernel_result *reference,
                       size_t atoms, md_deviation allowed);

#endif
