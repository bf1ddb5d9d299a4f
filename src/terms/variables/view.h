/* view.h: collective variables and their biases as kernels see them. Atoms have the device's numbers. */
#ifndef ANYMD_TERMS_VARIABLES_VIEW_H
#define ANYMD_TERMS_VARIABLES_VIEW_H

#include "model/system.h"
#include "offload/types.h"

typedef struct {
    md_member member; /* for an RMSD, its reference is measured from the mean of them all */
    double share;     /* of its centre */
} md_weighted_member;

typedef struct {
    md_variable variable;
    double reference2; /* for an RMSD, the sum of the references' squares */
    int32_t first_bias, biases;
} md_biased_variable;

typedef struct {
    int32_t count, lambda_slope_word;
    double lambda;
    GLOBAL md_biased_variable *variable;
    GLOBAL md_weighted_member *member;
    GLOBAL md_bias *bias; /* in the order of their variables */
    GLOBAL double *value; /* of each variable, at the last evaluation */
} md_variables_view;

#endif
