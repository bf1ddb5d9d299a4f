/* parameters.h: the numbers in the potential that may change between any two steps. Units: model/units.h. */
#ifndef ANYMD_MODEL_PARAMETERS_H
#define ANYMD_MODEL_PARAMETERS_H

#include "model/blend.h"

#include <stdbool.h>

/* A factor that changes with the step s: cos(2 pi frequency (s - peak)) exp(-(narrowness (s - peak))^2/2). It
 * is 1 if all three are zero. */
typedef struct {
    double frequency, narrowness; /* per step */
    double peak;
} md_pulse;

/* A uniform electric field E, in MD_E_EXTERNAL: -q E . (r - the cell's origin), with r never wrapped. */
typedef struct {
    double strength[3]; /* kcal/mol/A/e */
    /* `strength` is instead in kcal/mol/e, and component d of E is its product with the dual of edge d: in a
     * rectangular cell, the drop in potential along that edge. The field then adds nothing to the virial. */
    bool per_cell;
    bool without_virial; /* even if it is not given per cell */
    md_pulse pulse[3];   /* on each element of `strength` */
} md_field;

static inline bool md_field_acts(const md_field *field)
{
    return field->strength[0] != 0 || field->strength[1] != 0 || field->strength[2] != 0;
}

/* For a system with solute atoms. `bonded` multiplies each torsion and CMAP term that has any. A pair takes
 * the square root of `charge` or `lj` for each of its atoms that is one. */
typedef struct {
    double bonded, charge, lj;
} md_solute_scale;

enum { MD_LARGEST_SOLUTE_SCALE = 4 }; /* for which the mesh's sums have room */

enum { MD_MOVABLE_BIASES = 64, MD_MAX_MAPS = 64 };

/* If given, it takes the place of both centres of a bias. */
typedef struct {
    bool given;
    double value;
} md_bias_centre;

typedef struct {
    double lambda;          /* from 0 to 1: where a term with two states lies between them */
    double restraint_scale; /* multiplies every position restraint */
    md_field field;
    double push_scale, grid_scale[MD_MAX_MAPS][3]; /* see model/outer_forces.h */
    md_blend blend;                                /* of the system's alchemy */
    md_bias_centre bias_centre[MD_MOVABLE_BIASES]; /* of the system's first movable biases */
    md_solute_scale solute;
} md_parameters;

#endif
