/* pull.h: GROMACS's pull code, as variables and biases of the system. */
#ifndef ANYMD_DIALECT_GROMACS_PULL_H
#define ANYMD_DIALECT_GROMACS_PULL_H

#include "model/system.h"

/* Each in the order of its choices in pull.c. */
typedef enum {
    PULL_UMBRELLA,
    PULL_CONSTRAINT,
    PULL_CONSTANT_FORCE,
    PULL_FLAT_BOTTOM,
    PULL_FLAT_BOTTOM_HIGH
} pull_type;
typedef enum {
    PULL_DISTANCE,
    PULL_DIRECTION,
    PULL_CYLINDER,
    PULL_DIRECTION_PERIODIC,
    PULL_DIRECTION_RELATIVE,
    PULL_ANGLE,
    PULL_DIHEDRAL,
    PULL_ANGLE_AXIS,
    PULL_TRANSFORMATION
} pull_geometry;

/* Coordinate c has the system's bias c. */
typedef struct {
    pull_type type;
    pull_geometry geometry;
    int32_t variable, group[6];
    double unit, printed_unit; /* GROMACS's in one of the model's; the second has degrees for radians */
    double init, rate;         /* in the model's units, at time zero and per ps */
    bool from_start;
} pull_coordinate;

typedef struct {
    MD_LIST(pull_coordinate) coordinates;
    MD_LIST(double) starts; /* each coordinate's value in the first run's start; checkpoints keep them */
    /* For pullx and pullf, and kept too: the last row's step, and then the sums of its columns up to there.
     */
    MD_LIST(double) sums[2];
    int64_t last_step; /* that was looked at */
} gromacs_pulling;

#endif
