/* blend.h: one state of an alchemical transformation; model/alchemy.h says what it does to a system. */
#ifndef ANYMD_MODEL_BLEND_H
#define ANYMD_MODEL_BLEND_H

/* The parts of the Hamiltonian that have weights of their own. */
typedef enum {
    MD_ASPECT_COULOMB,
    MD_ASPECT_LJ,
    MD_ASPECT_BONDED, /* and the lengths of constraints */
    MD_ASPECT_RESTRAINT,
    MD_ASPECT_MASS,
    MD_ASPECTS
} md_aspect;

enum { MD_SIDES = 2, MD_SOFT_ASPECTS = MD_ASPECT_LJ + 1, MD_MAX_BLENDS = 1024 };

/* The same struct holds the Hamiltonian's slopes by each of these numbers, in kcal/mol. */
typedef struct {
    double weight[MD_ASPECTS][MD_SIDES];
    double softness[MD_SOFT_ASPECTS][MD_SIDES]; /* zero for a hard core */
} md_blend;

/* How much higher the Hamiltonian is in one blend than in another, in kcal/mol. */
typedef struct {
    double of[MD_ASPECTS];
} md_blend_gap;

/* Each aspect's place between side 0, at zero, and side 1, at one. */
typedef struct {
    double at[MD_ASPECTS];
} md_lambdas;

/* The sides have the weights w = 1 - lambda and lambda, and the softness (1 - w)^power. */
md_blend md_blend_between(const md_lambdas *lambdas, double power);
/* The Hamiltonian's slopes by those lambdas. */
md_lambdas md_slopes_between(const md_blend *slope, const md_lambdas *lambdas, double power);

double md_gap_total(const md_blend_gap *gap);

#endif
