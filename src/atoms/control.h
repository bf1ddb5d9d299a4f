/* control.h: the small block through which kernels coordinate and report to the host. */
#ifndef ANYMD_ATOMS_CONTROL_H
#define ANYMD_ATOMS_CONTROL_H

#include "model/measurement.h"
#include "offload/types.h"

/* Where each quantity lies among the words that a phase sums. Symmetric tensors keep six elements. */
enum {
    MD_W_TOO_LARGE = 0,

    MD_W_VIRIAL = 1,
    MD_W_ENERGY = MD_W_VIRIAL + 9,
    MD_W_TERM_SUM = MD_W_ENERGY + MD_E_COUNT,          /* terms/term.h allots these by name */
    MD_W_STEPS_KINETIC = MD_W_TERM_SUM + MD_TERM_SUMS, /* of all steps, times MD_STEPS_KINETIC_SCALE */
    MD_FORCE_SUMS = (MD_W_STEPS_KINETIC + 1 + MD_SUM_WORDS - 1) / MD_SUM_WORDS,

    /* A boost has words of its own, in which these are followed by the virial of the torsions that it acts
       on. */
    MD_W_TORSION_VIRIAL = MD_FORCE_SUMS * MD_SUM_WORDS,
    MD_BOOST_WORDS = MD_W_TORSION_VIRIAL + 9,

    MD_W_KINETIC_BEFORE = 1,
    MD_W_KINETIC_AFTER,
    MD_W_KINETIC,
    MD_W_MOMENTUM, /* on the step, over MD_ACCELERATION */
    MD_W_KINETIC_TENSOR = MD_W_MOMENTUM + 3,
    MD_W_RIGID_VIRIAL = MD_W_KINETIC_TENSOR + 6, /* of constraints within free groups */
    MD_W_GROUP_KINETIC_TENSOR = MD_W_RIGID_VIRIAL + 6,
    MD_W_CONSTRAINT_VIRIAL = MD_W_GROUP_KINETIC_TENSOR + 6, /* of all other constraints */
    MD_W_INTERNAL_VIRIAL = MD_W_CONSTRAINT_VIRIAL + 6,      /* about each group's centre of mass */
    MD_W_FIXED_VIRIAL = MD_W_INTERNAL_VIRIAL + 9,
    MD_W_FIXED_PUSH =
        MD_W_FIXED_VIRIAL + 9, /* in the group pressure's diagonal, of groups with fixed atoms */

    /* A coupling class shares a heat bath and a momentum set. Each sums its energy and momentum. */
    MD_W_CLASSES = 1,
    MD_CLASS_WORDS = 4,
    MD_COUPLING_SUMS = 48 / MD_SUM_WORDS,
    MD_MAX_CLASSES = (MD_COUPLING_SUMS * MD_SUM_WORDS - MD_W_CLASSES) / MD_CLASS_WORDS,

    /* Among the sums of motion, for each class but the first: on the step, and the mean of the half steps. */
    MD_W_CLASS_KINETIC = MD_W_FIXED_PUSH + 3 - 2,
    MD_W_DRUDE_KINETIC = MD_W_CLASS_KINETIC + 2 * MD_MAX_CLASSES,
    MD_MOTION_SUMS = (MD_W_DRUDE_KINETIC + 1 + MD_SUM_WORDS - 1) / MD_SUM_WORDS,

    /* The sums of forces come first. A team's fill whole cache lines. */
    MD_FIRST_MOTION_SUM = MD_FORCE_SUMS,
    MD_FIRST_COUPLING_SUM = MD_FIRST_MOTION_SUM + MD_MOTION_SUMS,
    MD_SUMS = (MD_FIRST_COUPLING_SUM + MD_COUPLING_SUMS + 3) / 4 * 4
};

/* Coarse enough that a double holds the sum over many steps exactly. */
#define MD_STEPS_KINETIC_SCALE 0x1p-12

enum { MD_CLOCKS = 40 };

/* A place in a launch; engine/phases.h numbers the phases. */
typedef struct {
    int32_t phase, round;
} md_cursor;

/* The three parts of the row in which a cluster's list is built, in entries. */
typedef struct {
    int32_t masked, inner, outer;
} md_row_rooms;

typedef struct {
    md_counter barrier;

    int32_t slots;       /* in use since the last sort */
    int32_t reach;       /* the bits of a float: the largest squared distance within a group */
    int32_t wide_used;   /* some force is in the wide accumulators */
    int32_t capped;      /* 1 + the slot of a force too large even for those */
    int32_t objector;    /* 1 + a force term that has given up on that slot */
    int32_t culprit;     /* 1 + an atom that raised MD_FLAG_BLOWN_UP */
    md_row_rooms needed; /* by lists that did not fit */
    int32_t largest_force,
        largest_force_atom; /* in a minimisation; the first has the bits of a squared float */

    md_cursor last; /* the last phase that a region ran */

    /* These only grow, and may wrap; the host takes differences. */
    int32_t speeds_limited;
    md_sum sums[MD_SUMS];
    int64_t list_builds, nanoseconds[MD_CLOCKS];

    /* The host does not read these. */
    md_counter spread_done, dispersion_spread_done, mesh_done, pieces_done;
    md_counter search_queues[MD_QUEUES], pair_queues[MD_QUEUES], gather_queues[MD_QUEUES];
} md_control;

/* How many times over each level of force counts in an evaluation. The mesh's is zero if the pairs' is. */
typedef struct {
    int32_t bonded, pair, mesh;
} md_weights;

#endif
