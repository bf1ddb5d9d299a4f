/* view.h: collective variables and their biases as kernels see them. Atoms have the device's numbers.
 *
 * Whatever shares a selection, a variable or a bias forms a set. One team takes a whole set through all its
 * steps, so no team waits for another. */
#ifndef ANYMD_TERMS_VARIABLES_VIEW_H
#define ANYMD_TERMS_VARIABLES_VIEW_H

#include "atoms/view.h"
#include "model/ledger.h"

typedef struct {
    int32_t atom, group;
    md_image image;
    double share; /* of the centre */
} md_member_view;

/* Its members are its own, and their references are measured from their mean. */
typedef struct {
    md_selection given;
    md_vec reference_mean;
    double reference2;   /* the sum of the references' squares */
    double inverse_mass; /* of the centre, as a force on it moves it */
    md_tensor overlap;   /* the sum of the frame's reference (x) its own, if both have the same atoms */
    bool has_shape;      /* more than its centre is needed */
    bool has_rotation;   /* so is the best rotation of its references */
    bool has_virial;
} md_selection_view;

typedef struct {
    md_bias given;
    size_t first_word; /* of its grid */
} md_bias_view;

/* Its selections, variables and biases are runs of `order`, each in the system's order. */
typedef struct {
    int32_t selections, variables, biases, end;
    bool large; /* the whole team takes each selection, and not one wave */
    bool has_pairs, has_hills, has_constraints, needs_forces;
} md_set_view;

typedef struct {
    int32_t sets, lambda_slope_word, weights;
    bool needs_forces;
    double lambda;
    size_t described_bytes;

    /* These lie in one buffer, from the first on. */
    md_set_view *set;
    int32_t *order;
    md_selection_view *selection;
    md_variable *variable;
    md_bias_view *bias;
    double *shares;
    md_weight_point *weight;

    md_member_view *member;
    md_vec *reference;
    md_ledger ledger;
} md_variables_view;

#endif
