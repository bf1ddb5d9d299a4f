/* alchemy.h: what changes between the two sides of an alchemical transformation. Units: model/units.h.
 *
 * A changing atom has no charge and no Lennard-Jones terms in md_system.atoms. It has a set of them here for
 * each side, which may be nothing too. With E0 the nonbonded energy without those atoms, and E_s that with
 * their parameters of side s, the energy is E0 plus the sum of w_s (E_s - E0), where Coulomb and
 * Lennard-Jones each have their own weights w_s (model/blend.h). Atoms that exist on different sides
 * therefore never meet. */
#ifndef ANYMD_MODEL_ALCHEMY_H
#define ANYMD_MODEL_ALCHEMY_H

#include "model/blend.h"
#include "model/ensemble.h"
#include "model/list.h"

#include <stdbool.h>
#include <stdint.h>

enum { MD_MAX_CHANGING_ATOMS = 30000 };

typedef struct {
    int32_t atom;
    int32_t lj_type[MD_SIDES];
    bool soft; /* its pairs have a soft core */
    double charge[MD_SIDES];
} md_changing_atom;

/* Takes the place of an md_pair. */
typedef struct {
    int32_t atom[2];
    bool soft;
    double charge_product[MD_SIDES], c12[MD_SIDES], c6[MD_SIDES];
} md_changing_pair;

/* With (k, a, b, c) the parameters, and x the distance, angle or torsion of the term's atoms: */
typedef enum {
    /* k (x - a)^2 below a, and k (x - b)^2 above b, which goes on as a straight line beyond c. A torsion is
     * taken within half a turn of the mean of a and b. */
    MD_CHANGING_WELL,
    MD_CHANGING_PERIODIC, /* k (1 + cos(b x - a)) */
    /* The same, with x the angle between the vector from atom 0 to 1 and that from 2 to 3, or else the z
       axis. */
    MD_CHANGING_ALIGNMENT,
    MD_CHANGING_SQUARE, /* k (x^2 - a)^2 */
    MD_CHANGING_COSINE, /* k (cos x - a)^2 */
    MD_CHANGING_MORSE   /* k (1 - exp(-b (x - a)))^2 */
} md_changing_form;

#define MD_NEVER_STRAIGHT 1e9 /* for a well's c */

/* A bonded term or restraint. Its parameters are linear in the weight of one aspect and side. */
typedef struct {
    int32_t atom[4]; /* -1 where unused */
    md_changing_form form;
    int32_t energy; /* an md_energy */
    md_aspect aspect;
    int32_t side;
    double parameter[2][4]; /* at the weights zero and one */
} md_changing_term;

/* A number in the system that is linear in a weight of side 1. */
typedef struct {
    int32_t item;
    double value[2]; /* at the weights zero and one */
} md_changing_value;

/* A pair's core has the size alpha sigma^power times the softness, where sigma^6 is c12/c6. The arrays are by
 * aspect. */
typedef struct {
    /* Normally r^power grows by that size. With `straightens`, the force instead goes on as a straight line
     * below a radius of that size, which for Coulomb is multiplied by 1 + |q q'| (Gapsys et al.). */
    bool straightens;
    bool spares_repulsive;   /* a pair that has a positive c12 on both sides stays hard */
    bool cuts_true_distance; /* otherwise cutoffs, switches and reaction fields take the softened one */
    bool softens_screened;   /* erfc(beta r) of the job's Ewald sum multiplies what softening changes */
    bool by_sigma[MD_SOFT_ASPECTS]; /* otherwise sigma is 1 A */
    int32_t power[MD_SOFT_ASPECTS]; /* 2, 4 or 6; 1 if it straightens */
    double alpha[MD_SOFT_ASPECTS];
    double least_sigma, default_sigma; /* the second serves where c12 or c6 is not positive */
} md_soft_core;

/* As in md_interactions. Each side's is added times its Lennard-Jones weight. */
typedef struct {
    double energy, constant, virial;
} md_tail;

typedef struct {
    MD_LIST(md_changing_atom) atoms; /* in rising order */
    MD_LIST(md_changing_pair) pairs;
    MD_LIST(md_changing_term) terms;
    MD_LIST(md_changing_value) masses;    /* of atoms */
    MD_LIST(md_changing_value) lengths;   /* of constraints; see md_alchemy_finish */
    MD_LIST(md_changing_value) stiffness; /* k of position restraints, by MD_ASPECT_RESTRAINT */
    md_soft_core core;
    md_tail tail[MD_SIDES];
    bool keeps_inner_pairs; /* pairs of changing atoms stay hard, and keep the weight one */

    /* States that a run moves along or jumps between; see md_switching. */
    MD_LIST(md_lambdas) path;
    double softness_power; /* for md_blend_between */
    md_ensemble ensemble;
    MD_LIST(md_ensemble_state) states; /* of the ensemble, one for each on the path */
} md_alchemy;

static inline bool md_alchemy_acts(const md_alchemy *a)
{
    return a->atoms.count || a->pairs.count || a->terms.count || a->masses.count || a->lengths.count ||
           a->stiffness.count;
}

static inline double md_changing_at(const md_changing_value *changing, double weight)
{
    return changing->value[0] + weight * (changing->value[1] - changing->value[0]);
}

/* Between the path's states, which lie at 0, 1, 2 and so on. Level beyond its ends. */
md_lambdas md_lambdas_on_path(const md_alchemy *alchemy, double place);

void md_alchemy_free(md_alchemy *alchemy);

#endif
