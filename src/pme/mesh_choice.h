/* mesh_choice.h: chooses the cheapest compact splitting, window and grid of a given accuracy. */
#ifndef ANYMD_PME_MESH_CHOICE_H
#define ANYMD_PME_MESH_CHOICE_H

#include "model/long_range.h"
#include "pme/mesh_error.h"

enum { MD_LEAST_MESH_ORDER = 4 };

typedef struct {
    const md_medium *medium;
    const md_cell *cell;
    const md_mesh_costs *costs;
    double atoms, lj_share; /* lj_share of the atoms have Lennard-Jones terms */
    double lj_cutoff, least_cutoff, most_cutoff;
    double variance; /* the most that is allowed */
    md_window_workspace *workspace;
} md_mesh_demand;

typedef struct {
    md_mesh_design design;
    int grid[3], modes[3];
    double variance;
} md_mesh_choice;

/* False if nothing that is accurate enough costs less than the rival. */
bool md_mesh_choose(const md_mesh_demand *demand, const md_mesh_plan *rival, md_mesh_choice *choice);

#endif
