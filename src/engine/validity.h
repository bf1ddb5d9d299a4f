/* validity.h: what a simulation has worked out for its present step, and what each change makes stale. */
#ifndef ANYMD_ENGINE_VALIDITY_H
#define ANYMD_ENGINE_VALIDITY_H

#include <stdbool.h>

typedef enum {
    MD_HAS_LIST = 1 << 0,
    MD_HAS_FORCES = 1 << 1, /* those of the kick, on the device */
    MD_HAS_MEASUREMENT = 1 << 2,
    MD_HAS_STEP_VELOCITIES = 1 << 3, /* in the view's `output`; also their kinetic energies */
    MD_HAS_CLASS_MOTION = 1 << 4,
    MD_HAS_SLOW_PAIRS = 1 << 5, /* the totals of a slow level, from its last step */
    MD_HAS_SLOW_MESH = 1 << 6,
    MD_HAS_ATOMS_APART = 1 << 7, /* no two atoms coincide */
    MD_HAS_PUSH = 1 << 8,        /* of the measurement, at least the groups' virial and kinetic tensor */
    MD_HAS_GAPS = 1 << 9         /* to some other blends */
} md_holding;

typedef enum {
    MD_CHANGED_STEP,      /* by dynamics, which keeps the list and leaves new forces */
    MD_CHANGED_POSITIONS, /* in any other way */
    MD_CHANGED_VELOCITIES,
    MD_CHANGED_POTENTIAL,  /* its parameters, the mesh plan or the cell */
    MD_CHANGED_SORT,       /* the grid that atoms are sorted on */
    MD_CHANGED_FORCES,     /* the accumulators were used for other forces than the kick's */
    MD_CHANGED_OUTPUT,     /* likewise the view's `output` */
    MD_CHANGED_MEASUREMENT /* it no longer describes the state, though nothing moved */
} md_change;

typedef struct {
    unsigned held; /* md_holding bits */
} md_validity;

static inline bool md_holds(md_validity validity, md_holding what)
{
    return validity.held & what;
}

static inline void md_validate(md_validity *validity, md_holding what)
{
    validity->held |= what;
}

static inline void md_invalidate(md_validity *validity, md_change change)
{
    enum {
        OF_MOTION = MD_HAS_MEASUREMENT | MD_HAS_PUSH | MD_HAS_STEP_VELOCITIES | MD_HAS_GAPS,
        OF_POTENTIAL = OF_MOTION | MD_HAS_FORCES | MD_HAS_SLOW_PAIRS | MD_HAS_SLOW_MESH
    };
    static const unsigned stale[] = {[MD_CHANGED_STEP] = OF_MOTION | MD_HAS_CLASS_MOTION,
                                     [MD_CHANGED_POSITIONS] = OF_POTENTIAL | MD_HAS_ATOMS_APART,
                                     [MD_CHANGED_VELOCITIES] = OF_MOTION | MD_HAS_CLASS_MOTION,
                                     [MD_CHANGED_POTENTIAL] = OF_POTENTIAL,
                                     [MD_CHANGED_SORT] = MD_HAS_LIST | MD_HAS_FORCES,
                                     [MD_CHANGED_FORCES] = MD_HAS_FORCES,
                                     [MD_CHANGED_OUTPUT] = MD_HAS_STEP_VELOCITIES,
                                     [MD_CHANGED_MEASUREMENT] = MD_HAS_MEASUREMENT | MD_HAS_PUSH};
    validity->held &= ~stale[change];
}

#endif
