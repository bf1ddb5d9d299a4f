/* motion.h: the cell's equations of motion. Units: model/units.h. */
#ifndef ANYMD_COUPLING_BAROSTAT_MOTION_H
#define ANYMD_COUPLING_BAROSTAT_MOTION_H

#include "coupling/thermostat/chain.h"

/* What a barostat carries from one coupling to the next. */
typedef struct {
    md_tensor rate;          /* of strain, 1/ps: a place r moves at rate r */
    md_tensor edge_velocity; /* Parrinello-Rahman: a row for each edge, A/ps */
    md_chain chain;          /* MTTK */
} md_cell_motion;

/* All else that one coupling depends on. */
typedef struct {
    const md_protocol *protocol;
    md_cell cell;
    double elapsed;          /* since the last */
    double heat;             /* kT */
    int groups;              /* that follow the cell */
    md_tensor push, kinetic; /* volume times pressure, and the part of it that comes from motion */
    md_vec normal;           /* three normal deviates */
} md_cell_coupling;

void md_cell_drive(md_cell_motion *motion, const md_cell_coupling *coupling);

/* How far one coupling goes in answer to a strain, in a system whose push falls by `stiffness` for each unit
 * of strain. With inertia it is the phase of the cell's swing; without, the share of the strain that is
 * undone. Above 2, the cell overshoots more each time. */
double md_cell_response(const md_cell_coupling *coupling, double stiffness);

static inline bool md_cell_has_inertia(md_barostat_kind kind)
{
    return kind != MD_BAROSTAT_STOCHASTIC_RESCALE && kind != MD_BAROSTAT_BERENDSEN;
}

/* How many times as fast as the strain the velocities shrink. */
double md_cell_slowing(const md_barostat *barostat, int groups);

#endif
