/* gas.h: systems whose response to a thermostat or barostat is known exactly. */
#ifndef ANYMD_TESTS_GAS_H
#define ANYMD_TESTS_GAS_H

#include "support/trial.h"

/* Atoms that do not interact, at 300 K in a cell 70 A wide, under Langevin friction with 20 fs steps. */
void build_gas(random_system *s, int atoms);

/* 108 atoms of gold on their lattice, which settle at 300 K, with 2 fs steps and no coupling. */
void build_gold(random_system *s);

md_measurement measure_after(md_simulation *simulation, int64_t steps);

/* A mean and a standard deviation, one value at a time. */
typedef struct {
    double count, mean, squares;
} moments;

void moments_add(moments *m, double value);
double moments_spread(const moments *m);

#endif
