/* plan.h: how Coulomb's 1/r is split between pairs and a mesh. Lengths are in Angstrom.
 *
 * Inside `cutoff` a pair gets 1/r - S(r), and an excluded pair -S(r). The mesh supplies S, which is 1/r
 * further out. Splitting and spreading window are both polynomials, so B-spline Ewald and the tuned compact
 * splitting are two sets of coefficients for the same kernels. */
#ifndef ANYMD_PME_PLAN_H
#define ANYMD_PME_PLAN_H

#include "model/protocol.h"
#include "model/state.h"
#include "model/system.h"
#include "pme/layers.h"

enum {
    MD_MAX_MESH_ORDER = 8,
    MD_MAX_SMOOTH_DEGREE = 24,
    /* Degrees of dS/d(r^2); S is one higher. The fast pair kernels hold the short one. */
    MD_SHORT_FORCE_DEGREE = 5,
    MD_LONG_FORCE_DEGREE = 8,
    MD_EXACT_FORCE_DEGREE = 13,      /* enough for a usual erf(beta r)/r in single precision */
    MD_DISPERSION_FORCE_DEGREE = 11, /* for the smooth part of r^-6 */
    MD_SPECTRUM_INTERVALS = 1024
};

typedef struct {
    double cutoff;
    bool compact; /* S and its slope meet 1/r at the cutoff, so the pair force falls to zero there */

    /* S = sum of smooth[i] t^i, t = 2 r^2/cutoff^2 - 1. */
    int smooth_degree;
    double smooth[MD_MAX_SMOOTH_DEGREE + 1];
    double short_range_integral; /* of 1/r - S over all space; a net charge Q adds -Q^2/(2V) times this */

    /* A charge at grid coordinate u touches `order` points along each axis, from first = floor(u + 1 -
     * order/2.0). Point first + p has weight sum of window[p][i] t^i, where t = u + 1 - order/2.0 - first -
     * 1/2 lies in
     * [-1/2, 1/2). Weights stay within [-1, 1] and add up to about 1. The degree is at most `order`. */
    int grid[3];
    int order;
    double grid_shift; /* u = grid * fractional coordinate + this: 1/2 for a job's own odd order, else 0 */
    bool one_sided;    /* see md_ewald */
    double window[MD_MAX_MESH_ORDER][MD_MAX_MESH_ORDER + 1];

    /* The energy is 1/(2V) times the sum of G |grid transform|^2 over wave numbers m other than zero with
     * |m[d]| <= modes[d] <= grid[d]/2, where a grid's +Nyquist and -Nyquist terms count half each, and
     * G = 4 pi F(k^2)/k^2 times deconvolution[d][|m[d]|] for each axis. k is in rad/A. */
    int modes[3];
    double *deconvolution[3];

    /* F = sum of spectrum[n][i] t^i, with n + t = k^2/spectrum_step and t in [0, 1); zero past the table,
     * which leaves room for the cell to shrink. */
    double spectrum_step;
    double spectrum[MD_SPECTRUM_INTERVALS][4];

    /* Estimated RMS force errors of this plan and of the job's own, kcal/mol/A. */
    double error, requested_error;

    /* With these, the mesh carries dispersion instead. Two atoms attract each other by S times the product of
     * their kernel types. G is then -F, also for m = 0, and n + t = k/spectrum_step. */
    md_layers layers;
} md_mesh_plan;

/* What each piece of work costs on the chosen device, in any one unit. */
typedef struct {
    double pair;          /* per pair in the list, at MD_SHORT_FORCE_DEGREE */
    double pair_degree;   /* more, per pair and further degree */
    double list_margin;   /* A; the list reaches this far past a cutoff */
    double stencil_point; /* per atom and point of its order^3, spread and gather together */
    double grid_point;    /* per grid point */
    double
        transform_term; /* per multiply-add of a dense transform, axis by axis, to the kept modes and back */
    bool smooth_sizes;  /* grid sizes must factor into 2, 3, 5 and 7 */
} md_mesh_costs;

/* The job's own Ewald coefficient, grid and B-splines. Free the plan with md_mesh_plan_free. */
md_status md_mesh_plan_exact(md_mesh_plan *plan, const md_system *system, const md_cell *cell,
                             const md_interactions *interactions, md_error *err);

typedef struct {
    const int32_t *kernel_type; /* of each of the system's Lennard-Jones types */
    int32_t types;
    bool all_layers; /* even those that change no coefficient by a ten-thousandth */
    bool in_double;
} md_dispersion_request;

/* The job's own mesh for md_dispersion. It has no layers if no atom attracts another. */
md_status md_mesh_plan_dispersion(md_mesh_plan *plan, const md_system *system, const md_cell *cell,
                                  const md_interactions *interactions, const md_dispersion_request *request,
                                  md_error *err);

typedef struct {
    md_mesh_costs costs;
    bool keep_cutoff; /* the job's Coulomb cutoff stays */
    int tightening;   /* each step takes a factor MD_TIGHTENING_STEP off the force error to meet */
} md_mesh_tuning;

#define MD_TIGHTENING_STEP 1.1
enum { MD_MOST_TIGHTENING = 100 }; /* stands for the exact plan */

/* The cheapest plan whose estimated force error is no larger than the job's own; the exact plan if none is.
 * The choice depends on the arguments alone. */
md_status md_mesh_plan_tuned(md_mesh_plan *plan, const md_system *system, const md_cell *cell,
                             const md_interactions *interactions, const md_mesh_tuning *tuning,
                             md_error *err);

void md_mesh_plan_free(md_mesh_plan *plan);

#endif
