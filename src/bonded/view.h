/* view.h: bonded terms and virtual sites as kernels see them.
 *
 * Terms come in blocks of one kind that touch few atoms. A wave loads a block's atoms once, sums their forces
 * in team memory, and adds each to its slot once. */
#ifndef ANYMD_BONDED_VIEW_H
#define ANYMD_BONDED_VIEW_H

#include "model/system.h"
#include "offload/types.h"

enum { MD_BLOCK_ATOMS = 64, MD_SERIES_ORDER = 6 };

/* Each kind's parameters, in rows of four reals. `energy` is an md_energy. */
typedef enum {
    MD_TERM_BOND,    /* k, length (squared if quartic), form, energy */
    MD_TERM_ANGLE,   /* k, angle (or its cosine), form, energy */
    MD_TERM_SERIES,  /* a torsion's constant, energy, 0, 0; then each order's cosine and sine factor */
    MD_TERM_TORSION, /* k, phase, n (0 if harmonic), energy; then the phase's cosine and sine */
    MD_TERM_PAIR,    /* 12 c12, 6 c6, the scaled Coulomb product, and the full one for a distant exclusion */
    MD_TERM_CMAP,    /* two records; size, 0, 0, 0, then sixteen coefficients for each patch */
    MD_TERM_RESTRAINT, /* the record points into `restraints` */
    MD_TERM_KINDS
} md_term_kind;

/* In a mask of kinds: the blocks that are `apart` are treated as such. */
enum { MD_TORSIONS_APART = 1 << 15 };

MD_INLINE bool md_is_rare_site(md_site_form form)
{
    return form > MD_SITE_NORMAL;
}

typedef struct __attribute__((aligned(16))) {
    int32_t first_atom, first_term;
    int16_t atoms;
    int8_t kind;
    bool apart; /* a boost acts on these torsions, so their energy and forces are also kept by themselves */
    int32_t terms;
} md_bonded_block;

typedef struct {
    int32_t blocks;
    GLOBAL md_bonded_block *block;
    GLOBAL int32_t *block_atom;
    GLOBAL md_int2 *term; /* a byte for each atom's place in the block; the first row of parameters */
    GLOBAL void *rows[MD_TERM_KINDS];
    GLOBAL md_position_restraint *restraints;
    GLOBAL md_vec *pivots; /* each reference lies this many cell edges from the one stored; may be NULL */
    double restraint_scale;
    GLOBAL int64_t *torsion_force; /* by atom, from the blocks that are apart; may be NULL */

    /* Sites that are built on each other form a family, in which parents come first. Most are alone. */
    int32_t sites, site_families;
    GLOBAL md_site *site;
    GLOBAL int32_t *family_start;

    bool needs_full_kernels; /* for rare sites, or restraints with a flat bottom */
} md_bonded_view;

#endif
