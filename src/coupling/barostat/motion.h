/* motion.h: the cell's equations of motion: a Langevin piston (Feller, Zhang, Pastor and Brooks, 1995) and
 * stochastic cell rescaling (Bernetti and Bussi, 2020). Units: model/units.h.
 *
 * At each coupling the cell takes half a stretch at the old strain rate, the pressure is measured, and it
 * takes half a stretch at the new rate. The measurement thus lies in the middle of the move. Were it at
 * either end, the noise in the pressure would heat or cool the volume. */
#ifndef ANYMD_COUPLING_BAROSTAT_MOTION_H
#define ANYMD_COUPLING_BAROSTAT_MOTION_H

#include "model/error.h"
#include "model/protocol.h"

typedef struct {
    md_barostat request;
    int interval;   /* steps between couplings; zero without a barostat */
    double elapsed; /* on the barostat's clock between them; a quick piston's clock is slowed to keep it
                       stable */
    double heat;    /* kT */
    double mass;    /* the piston's, for each axis */
} md_barostat_plan;

md_barostat_plan md_barostat_plan_of(const md_protocol *protocol, int groups);

/* The new strain rate. `push` is volume times pressure along each axis, in kcal/mol, and `normal` holds three
 * normal deviates. */
md_vec md_barostat_drive(const md_barostat_plan *plan, md_vec rate, const md_cell *cell, md_vec push,
                         md_vec normal);

/* The logarithm of half a stretch along each axis. */
md_vec md_barostat_half_strain(const md_barostat_plan *plan, md_vec rate);

#endif
