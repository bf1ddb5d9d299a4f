/* lambdas.h: a GROMACS job's states of lambda, and what the last sample found at them. */
#ifndef ANYMD_DIALECT_GROMACS_LAMBDAS_H
#define ANYMD_DIALECT_GROMACS_LAMBDAS_H

#include "dialect/gromacs/mdp.h"
#include "model/alchemy.h"

typedef struct {
    bool on;                    /* there are states of lambda or of temperature */
    int states;                 /* that the arrays list; may be zero */
    bool separate[MDP_LAMBDAS]; /* the components that have a derivative of their own */
    int first_other, others;    /* the states whose energies are written */
    md_blend *blend;            /* of each state */

    int state; /* the present one, or -1 */
    md_lambdas now;
    double slope[MDP_LAMBDAS];       /* kcal/mol */
    md_blend_gap *gap;               /* to each of the others */
    double potential, kinetic, work; /* kcal/mol; the last is pV */
} gromacs_lambdas;

/* The component that sets an aspect. */
static inline int gromacs_component(md_aspect aspect)
{
    static const int components[MD_ASPECTS] = {MDP_COUL, MDP_VDW, MDP_BONDED, MDP_RESTRAINT, MDP_MASS};
    return components[aspect];
}

#endif
