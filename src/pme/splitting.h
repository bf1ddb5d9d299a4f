/* splitting.h: the smooth part S of 1/r, and its transform F, in the form that a mesh plan holds them. */
#ifndef ANYMD_PME_SPLITTING_H
#define ANYMD_PME_SPLITTING_H

#include "pme/plan.h"

enum { MD_MAX_BALLS = MD_LONG_FORCE_DEGREE + 1 };

/* A compact S is the potential of a unit charge that is smeared over the cutoff sphere. Ball j has a density
 * proportional to (1 - r^2/cutoff^2)^j; the shares add up to one, and S has degree `count` in r^2. */
typedef struct {
    int count;
    double share[MD_MAX_BALLS];
} md_ball_mix;

/* The transforms of the first `count` balls, where kc is wave number times cutoff. */
void md_ball_transforms(double kc, int count, double *transform);

/* The table of F reaches to the wave number `reach`. */
void md_split_compact(md_mesh_plan *plan, double cutoff, const md_ball_mix *mix, double reach);

/* S = erf(beta r)/r. Fails if no polynomial that a plan can hold follows it. */
md_status md_split_gaussian(md_mesh_plan *plan, double cutoff, double beta, md_error *err);

/* S is the g of md_dispersion, and F its transform. Fails as the last does. */
md_status md_split_dispersion(md_mesh_plan *plan, double cutoff, double beta, bool in_double, md_error *err);

#endif
