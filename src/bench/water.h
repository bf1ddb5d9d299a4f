/* water.h: the benchmark's problem: rigid TIP3P water at 300 K with a 9 A cutoff, PME and 2 fs steps.
 * Units: model/units.h. Stored results assume it, so a change needs a new MD_BENCH_VERSION. */
#ifndef ANYMD_BENCH_WATER_H
#define ANYMD_BENCH_WATER_H

#include "engine/simulation.h"

#define MD_WATER_TIMESTEP 0.002
enum { MD_WATER_ATOMS = 3000 }; /* in one cube */

typedef struct {
    md_system system;
    md_state state;
    md_protocol protocol;
} md_water;

/* One cube, melted from a lattice on the host. Free the water even after a failure. */
md_status md_water_settle(md_water *water, int threads, md_error *err);
/* `copies` cubes along each edge. Velocities are drawn afresh, since copies that moved as one would need new
 * pair lists less often than a real liquid. */
md_status md_water_tile(md_water *water, const md_water *cube, int copies, md_error *err);
void md_water_free(md_water *water);

typedef struct {
    double temperature;
    double potential; /* per molecule */
} md_water_condition;

/* Fails unless the simulation holds liquid water near 300 K. */
md_status md_water_inspect(const md_water *water, md_simulation *simulation, md_water_condition *condition,
                           md_error *err);

/* What a step cannot do without, given the cutoff and mesh in use; docs/benchmark.md has the count. */
typedef struct {
    double coulomb_pairs, lj_pairs, flops, bytes;
} md_work;

md_work md_water_work(const md_water *water, const md_statistics *statistics);

#endif
