/* ledger.h: all that collective variables and biases work out and remember, as one block of numbers.
 *
 * Kernels fill it, snapshots hold it, and outputs are written from a copy. Any evaluation of the forces
 * renews the present values. Only the one that follows a step of dynamics adds to the history, so looking at
 * a step changes nothing. A ledger of zeros is that of a fresh start. */
#ifndef ANYMD_MODEL_LEDGER_H
#define ANYMD_MODEL_LEDGER_H

#include "model/system.h"

/* Vectors are in the frame of the cell unless they are called seen, which is after the fit. With u a member's
 * place from the mean and r its reference from theirs: */
typedef struct {
    md_vec centre, mean;
    md_tensor correlation;  /* the sum of u (x) r */
    double spread;          /* the sum of u^2 */
    double phase[2];        /* the real and imaginary parts of MD_IMAGES_BY_PHASE's sum */
    md_vec lead, next_lead; /* from the anchor to the point that images are nearest to */

    md_tensor fit; /* turns seen vectors into the cell's frame */
    md_vec seen_centre, seen_mean;
    double quaternion[4]; /* turns the references to the seen atoms; if it is its own frame, to the atoms */
    md_tensor rotation, yield; /* the same; and the inverse of the stiffness of that fit against turning */

    /* A member's force is its share of the first, 1/count of the second, and the others times r and u. */
    md_vec centre_force, mean_force;
    md_tensor reference_force;
    double spread_force;

    md_vec next_move; /* of the centre, in the coming step */
    md_vec centre_sum;
} md_selection_record;

typedef struct {
    double value[4], force[4]; /* the force is that of its biases */
    md_vec arm[3], shift[3];   /* and what finding its image added to each arm */
    md_vec gradient[3];        /* by each arm; or by a small rotation; or, in the first, by each operand */
    double pair_sum[2];

    double stepped;    /* 1 once it has been through a step */
    double last_value; /* a step ago */
    double total, next_total, jacobian_force;
    double placed, velocity, energy[2]; /* extended: 1 once it moves by itself; its spring's and its own */

    double value_sum, force_sum; /* these and `centre_sum` are over the steps before this one */
    md_vec arm_sum[3];
} md_variable_record;

typedef struct {
    double energy, force[4];
    double share, k[2], place[4];
    double work;
    double slope_sum,
        stride_slope;        /* of the energy by the share: so far in this stride; the last one's mean */
    double start, has_start; /* see md_timetable.from_value */
    double lead;             /* steps that its timetable is ahead; the host sets it */

    double bin;                    /* 1 + the present one; zero off the grid */
    double strays;                 /* steps off the grid */
    double hill[1 + MD_GRID_AXES]; /* the last one's height and centre */
    double mean_sum;               /* adaptive, in one dimension: the sum of the bins' mean gradients */
} md_bias_record;

typedef struct {
    double *word;               /* the first tells ledgers of different systems apart */
    size_t words, record_words; /* the grids come last */
    md_selection_record *selection;
    md_variable_record *variable;
    md_bias_record *bias;
    double *grids;
} md_ledger;

/* A bin's words are its count; a hill's energy and then its gradient; or the number of samples and then the
 * sum of their gradients. The last axis varies fastest. */
MD_INLINE int md_bin_words(const md_bias *bias)
{
    return bias->kind == MD_BIAS_HISTOGRAM ? 1 : 1 + bias->dimensions;
}

MD_INLINE int md_grid_bins(const md_bias *bias)
{
    int bins = bias->kind >= MD_BIAS_HISTOGRAM;
    for (int d = 0; d < bias->dimensions; d++)
        bins *= bias->axis[d].bins;
    return bins;
}

/* Of both grids, if there are two. */
size_t md_grid_words(const md_bias *bias);
double *md_ledger_grid(const md_ledger *ledger, const md_system *system, size_t bias);

/* Where the parts lie in a block that begins at `word`, which may be on a device or NULL. */
md_ledger md_ledger_at(const md_system *system, double *word);

/* A copy of the system's history, or a fresh ledger if it has none. Free it with free(ledger->word). */
md_status md_ledger_create(md_ledger *ledger, const md_system *system, md_error *err);
/* Makes a copy of the ledger the system's history. */
md_status md_ledger_bequeath(const md_ledger *ledger, md_system *system, md_error *err);
/* For a system whose lists have grown or shrunk at their ends: copies what the older ledger has too. */
void md_ledger_take_over(md_ledger *ledger, const md_ledger *older);

#endif
