/* checked_plan.h: a tuned plan that is measured on the actual configuration, and tightened until it errs no
 * more than the job's own. The error model knows only liquids; a crystal's Bragg peaks can upset it. */
#ifndef ANYMD_PME_CHECKED_PLAN_H
#define ANYMD_PME_CHECKED_PLAN_H

#include "pme/gauge.h"

/* How far the cell's edges may lengthen under one tuned plan; in an ordered system, shorten too. */
#define MD_MESH_STRAIN 0.02

typedef struct {
    int tightening; /* with which md_mesh_plan_tuned gives the plan again */
    bool ordered;   /* a plan erred more in energy or virial than it would in a liquid */
    bool measured;  /* the next two are known */
    md_mesh_errors own, tuned;
} md_mesh_check;

/* Starts from the tuning's tightening. The result does not depend on the number of threads. */
md_status md_mesh_plan_checked(md_mesh_plan *plan, md_mesh_check *check, const md_system *system,
                               const md_state *state, const md_interactions *job,
                               const md_mesh_tuning *tuning, int threads, md_error *err);

#endif
