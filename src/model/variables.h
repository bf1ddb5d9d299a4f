/* variables.h: collective variables and their biases, as plain data. model/system.h holds the lists.
 *
 * Atoms form selections. A variable is a function of selections, or of earlier variables. A bias is a
 * function of one or more variables. Units: model/units.h. */
#ifndef ANYMD_MODEL_VARIABLES_H
#define ANYMD_MODEL_VARIABLES_H

#include "model/vec.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int32_t atom;
    int32_t image[3]; /* cell edges that are added to its position */
    double weight;    /* in the centre; usually its mass */
    md_vec reference; /* for fits, deviations and orientations */
} md_member;

/* Which periodic image of each member counts. */
typedef enum {
    MD_IMAGES_FOLLOWED,    /* the one that the state gives, followed continuously */
    MD_IMAGES_NEAR_ATOM,   /* the nearest to the atom `anchor` */
    MD_IMAGES_NEAR_CENTRE, /* the nearest to the last step's centre, which moves along with that atom */
    /* None: along the axis `anchor`, the centre is the phase of the sum of weight exp(2 pi i x/length). Its
     * other components are zero. */
    MD_IMAGES_BY_PHASE
} md_imaging;

/* How a selection is moved before variables see it. A fit has no weights. */
typedef struct {
    int32_t frame;    /* the selection that is fitted to its references: this one, or an earlier one */
    bool shifts;      /* the frame's mean goes to that of its references */
    bool to_origin;   /* or to zero */
    bool turns;       /* by the frame's best rotation */
    bool moves_frame; /* the frame's atoms feel the forces that come from the fit's dependence on them */
} md_fit;

/* `count` atoms from members[first], or a fixed point if there are none. Selections may share members. */
typedef struct {
    size_t first, count;
    md_vec point;
    md_imaging imaging;
    int32_t anchor;
    md_fit fit;
} md_selection;

/* An arm goes from the centre of one selection to that of the next: d0 from operand 0 to 1, d1 from 2 to 3,
 * and d2 from 4 to 5. n is `axis`, or the direction of d1 if there are four operands. */
typedef enum {
    MD_VARIABLE_DISTANCE,   /* |d0| */
    MD_VARIABLE_PROJECTION, /* d0 . n; less |d1| times parameter 0 */
    MD_VARIABLE_LATERAL,    /* the length of d0 across n */
    MD_VARIABLE_ANGLE,      /* between d0 and n */
    MD_VARIABLE_TORSION,    /* of the chain d0, d1, d2 */
    MD_VARIABLE_VECTOR,     /* d0; three numbers */
    MD_VARIABLE_DIRECTION,  /* d0/|d0|; three numbers */

    /* Sums over the pairs of an atom from operand 0 and one from operand 1, at the distance r. If the two are
     * the same selection, each pair counts once. */
    MD_VARIABLE_CONTACTS, /* (1 - s^p0)/(1 - s^p1), where s is r with each component over that of `axis`. The
                             parameters are even. With p2 > 0, it is less p2, over 1 - p2, and never negative
                           */
    MD_VARIABLE_MEAN_DISTANCE, /* the mean of r^-p0, to the power -1/p0; p0 is even */
    /* How far the centre of operand 1 lies along `axis` from operand 0. There, an atom at s times the radius
     * p0 from the line through that centre has its weight times (1 - s^2)^2. */
    MD_VARIABLE_CYLINDER,

    /* Of operand 0 and its references, without weights. */
    MD_VARIABLE_DEVIATION, /* the root mean square distance; a radius of gyration if all references are zero
                            */
    /* The quaternion (w, v) that best turns the references to the atoms, with the sign that is nearer to the
     * parameters; four numbers. The rest are functions of it. */
    MD_VARIABLE_ORIENTATION,
    MD_VARIABLE_TURN,        /* the angle of that rotation */
    MD_VARIABLE_TURN_COSINE, /* its cosine */
    MD_VARIABLE_SPIN,        /* the angle of its part about `axis` */
    MD_VARIABLE_TILT,        /* the cosine of the rest */
    MD_VARIABLE_ROLL,        /* Tait and Bryan's angles, about x, y and z */
    MD_VARIABLE_PITCH,
    MD_VARIABLE_YAW,

    /* Of the earlier variables a and b, which are operands 0 and 1. */
    MD_VARIABLE_CLOCK, /* of neither: p0 + p1 step */
    MD_VARIABLE_SUM,   /* p0 a + p1 b */
    MD_VARIABLE_PRODUCT,
    MD_VARIABLE_POWER, /* a^b */
    MD_VARIABLE_LEAST,
    MD_VARIABLE_ARCTANGENT, /* of a/b, in the right quadrant */
    MD_VARIABLE_LOGARITHM,  /* this and the rest are of a alone */
    MD_VARIABLE_SINE,
    /* A particle of mass p1 (kcal/mol ps^2 per square unit) that is tied to a by the energy p0 (x - a)^2,
     * with the friction p2 (1/ps) at `kt`. It is reflected at `bound`. Its own kinetic energy counts as
     * potential.
     */
    MD_VARIABLE_EXTENDED,
    MD_VARIABLE_FORMS
} md_variable_form;

typedef enum {
    MD_VIRIAL_OF_ATOMS, /* at the images that were measured; a fixed point takes no share */
    MD_VIRIAL_OF_ARMS,  /* each arm times the force on its end */
    MD_VIRIAL_NONE
} md_virial_rule;

/* The total force is that of all terms and constraints, projected on the variable, plus `kt` times the slope
 * of the logarithm of its Jacobian. It is known one step late. */
typedef struct {
    bool wanted;
    bool one_site;       /* it is measured at one selection, and not at both ends */
    bool without_biases; /* the force of the variable's own biases is taken off */
    bool hides_jacobian; /* a force that cancels that part is applied */
} md_total_force;

typedef struct {
    md_variable_form form;
    int32_t operands, operand[6];
    double parameter[4];
    md_vec axis;           /* a unit vector */
    bool nearest_image;    /* of each arm and pair */
    bool blind[3];         /* these components of the arms are left out */
    bool as_centre[2];     /* in a sum over pairs, this operand counts as one atom at its centre */
    double expected[2];    /* d0's image is the nearest to `axis` times ([0] + [1] step) */
    double period, middle; /* if the first is not zero, values lie within half of it from the second */
    double bound[2], kt;
    md_virial_rule virial;
    md_total_force total;
    int32_t energy; /* of an extended one; an md_energy */
    bool sums_up;   /* its record keeps sums over all steps */
} md_variable;

/* With x the variable, and k and the places taken at the share that the timetable gives: */
typedef enum {
    /* k[0] (x - place)^2. The difference is taken within half a period; between directions or quaternions it
     * is their angle. */
    MD_BIAS_HARMONIC,
    /* As md_well, with the places as edges. A periodic x is taken within half a period of the well's middle.
     */
    MD_BIAS_WELL,
    MD_BIAS_LINEAR,  /* k[0] (x - place) */
    MD_BIAS_RATCHET, /* harmonic, but only while x lags behind the place on its way; it reports no energy */
    /* Whatever force brings x to its place at the next step. x is a distance or a projection on a fixed axis.
     */
    MD_BIAS_CONSTRAINT,

    /* These have a grid. */
    MD_BIAS_HISTOGRAM, /* counts steps, and exerts no force */
    MD_BIAS_HILLS,     /* metadynamics; energy and force are those of the middle of the bin */
    MD_BIAS_ADAPTIVE   /* cancels the mean total force of each bin (Darve and Pohorille, 2001) */
} md_bias_kind;

/* The share of the way from a bias's first constants to its second. With no steps it is lambda. */
typedef struct {
    int64_t first_step, steps;
    int64_t stride;  /* if not zero, the share moves only once in this many steps */
    int64_t resting; /* steps at the start of each stride that stay out of the mean slope */
    /* If there are any, the share in each stride, from md_system.bias_shares[first_share]. */
    int32_t first_share, shares;
    double k_exponent; /* k follows this power of the share; zero stands for 1 */
    bool reversed;     /* the share is one less all that */
    bool geometric;    /* the logarithm of k is what moves */
    bool from_value;   /* the first place is the variable's value at the first step */
    bool bounded;      /* it acts only from acts[0] to acts[1], both included */
    int64_t acts[2];
    double drift; /* is added to the places at each step after the first, without end */
} md_timetable;

enum { MD_GRID_AXES = 3 };
#define MD_MOST_GRID_WORDS ((size_t)1 << 26)

/* Bins of one variable. They wrap if they span its period. */
typedef struct {
    double lower, width;
    int32_t bins;
    double sigma;      /* of a hill */
    double most_force; /* of an adaptive bias; zero for no limit */
} md_grid_axis;

typedef struct {
    md_bias_kind kind;
    int32_t dimensions, variable[MD_GRID_AXES]; /* only a grid has more than one */
    int32_t energy;                             /* an md_energy */

    double k[2][2], place[2][4]; /* the first index is the share, 0 or 1 */
    md_timetable time;
    bool weighted;       /* by md_system.well_weights */
    bool trapezoid_work; /* each step's work takes the mean of two forces, and not the later */

    md_grid_axis axis[MD_GRID_AXES];
    /* A hill comes at each step that, less time.first_step, is a multiple of the interval. With `tempering`,
     * its height is times exp(-V/tempering). */
    int64_t interval;
    double height, tempering;
    /* An adaptive bias grows from nothing to its full strength between these numbers of samples in a bin. */
    double samples[2];
    bool frozen, idle; /* it takes no samples; it exerts no force */
    bool two_grids;    /* of extended variables: the second grid sorts samples by what those are tied to */
} md_bias;

#endif
