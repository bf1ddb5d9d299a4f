/* view.h: the equations of motion as kernels see them. Velocities on the device are half a step behind. */
#ifndef ANYMD_INTEGRATE_VIEW_H
#define ANYMD_INTEGRATE_VIEW_H

#include "atoms/control.h"

typedef struct {
    double scale;
    md_vec drift;
} md_rescaling;

typedef struct {
    double timestep, inverse_timestep;
    double kick; /* a step's change of velocity for unit force and mass */

    double longest_move; /* along each axis, A; with `limits_speed`, a faster atom is slowed */
    bool limits_speed;
    bool sums_kinetic; /* each step adds its kinetic energy to MD_W_STEPS_KINETIC */
    bool groups_lag;   /* see md_barostat.feels_half_step */

    bool langevin, with_kick; /* see md_thermostat */
    double disturbed_time;    /* the part of the step that comes after friction and noise, ps */
    double second_half;       /* 1 if they act in the middle of the move, and otherwise 0 */
    /* For each coupling class's heavy atoms and then its hydrogens: the share of velocity lost in a step, and
     * the noise for unit mass. */
    double damping[2 * MD_MAX_CLASSES], noise[2 * MD_MAX_CLASSES];
    uint32_t key[2];
    GLOBAL int32_t *whole_number; /* of each atom, for its noise; NULL unless this is a part of a system */

    /* See md_drude_motion. The noise and the speed are for unit mass. */
    bool has_drudes;
    double drude_damping, drude_noise, drude_wall, rebound_speed, longest_rebound;
} md_motion_view;

/* What the phase OBSERVE sums. */
typedef struct {
    bool leverage; /* the internal and fixed virials of the forces at hand, which must not be weighted */
    /* For these two, the forces must be those of the kick. */
    bool centres;    /* the kinetic tensor of the free groups' centres of mass */
    bool trial_step; /* all else that comes from motion; on-step velocities are left in `output` */
} md_observation;

/* A change of the cell, about its origin. A place r moves by growth r, and a velocity v by speed_growth v. */
typedef struct {
    md_tensor growth, speed_growth;
} md_stretch;

typedef struct {
    md_stretch change;
    bool slows; /* it changes velocities too */
    md_number leash_factor, leash_gain;
} md_stretch_view;

/* The changes that a launch makes before its first step. */
typedef struct {
    md_stretch_view stretch;
    md_rescaling rescaling[MD_MAX_CLASSES];
    bool rescales_on_step; /* it acts on the velocities of the last trial step */
} md_lead_view;

enum { MD_DESCENT_PAIRS = 6 };

/* The dot products that appraising a trial sums, among the coupling sums. */
enum {
    MD_W_FORCE_SQUARED = 1,
    MD_W_DROP_SQUARED,
    MD_W_CURVATURE,
    MD_W_OVERLAPS /* of the force with each row */
};

_Static_assert(MD_W_OVERLAPS + 2 * MD_DESCENT_PAIRS <= MD_COUPLING_SUMS * MD_SUM_WORDS, "room for them all");

/* A minimisation. Each trial leaves a pair of rows: its move, and the drop of the forces over it. It is
 * appraised before its energy is known, and if it is kept, it becomes the base of the next. */
typedef struct {
    GLOBAL md_vec *base, *force; /* the force is less what constraints take up */
    GLOBAL md_vec *trial, *trial_force;
    GLOBAL md_vec *trial_raw_force; /* with what they take up; NULL if that is not wanted */
    GLOBAL float *history;          /* rows x atoms x 3 */

    double force_weight, weight[2 * MD_DESCENT_PAIRS]; /* in the move to try */
    double reach, jitter;                              /* A */
    uint32_t key[2];
    bool clashes;
    bool by_atom; /* nothing holds a group together, so a thread can take one atom */

    int32_t newest, rows; /* the pair to write, and the rows then in use */
    double sum_scale;
    int32_t sought_force; /* as md_control.largest_force */
} md_descent_view;

#endif
