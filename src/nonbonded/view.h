/* view.h: the pair potentials as kernels see them. */
#ifndef ANYMD_NONBONDED_VIEW_H
#define ANYMD_NONBONDED_VIEW_H

#include "model/protocol.h"
#include "offload/types.h"
#include "pme/plan.h"

/* Constants for the repulsion (index 0) and the attraction (1); their meaning depends on the form. */
typedef struct {
    md_lj_form form;
    md_number cutoff2, start, start2;
    md_number inverse_span, end; /* of a potential switch, in r or r^2; `end` is the cutoff in spans */
    md_number shift[2], a[2], b[2];
} md_lj_law;

/* A polynomial in t = 2 r^2/cutoff^2 - 1. */
typedef struct {
    int32_t degree;
    md_number at[MD_MAX_SMOOTH_DEGREE + 1];
} md_smooth;

/* A pair's energy is 1/r - S(r) - shift, and an excluded pair's -S(r). */
typedef struct {
    md_coulomb_form form;
    md_number constant, cutoff2, inverse_cutoff, inverse_cutoff2, shift;
    md_smooth smooth;
    md_smooth frozen; /* the energy of two fixed atoms whose pair is left out */
    bool fast;        /* the fast kernels can serve, with (dS/dr)/r in powers of r^2 */
    md_number slope[MD_SHORT_FORCE_DEGREE + 1];
    /* Otherwise, whether they can give the forces alone from this longer polynomial in t. */
    bool fast_forces;
    md_number long_slope[MD_EXACT_FORCE_DEGREE + 1];
} md_coulomb_law;

/* What pairs give back of a mesh's dispersion: c6 (S - shift), and c6 S if they are excluded. */
typedef struct {
    GLOBAL void *c6; /* for each pair of types; NULL without such a mesh */
    md_number inverse_cutoff2, shift;
    md_smooth smooth;
    md_number slope[MD_DISPERSION_FORCE_DEGREE + 1]; /* for the fast kernels: -(dS/dr)/r, in powers of t */
} md_dispersion_law;

typedef struct {
    md_lj_law lj;
    md_coulomb_law coulomb;
    bool pairs_follow_cutoff;
    int32_t types;
    GLOBAL void *table; /* 12 c12 and 6 c6 for each pair of types */
    GLOBAL void *c4;    /* 4 c4, or NULL */
    md_dispersion_law dispersion;
} md_pair_view;

#endif
