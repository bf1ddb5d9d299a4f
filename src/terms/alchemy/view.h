/* view.h: the alchemy term as kernels see it. Atoms have the device's numbers.
 *
 * The pair kernel sees changing atoms without charge or Lennard-Jones terms, and this term computes their
 * pairs from lists of its own. The mesh sees their blended charges q = sum of w_s d_s, veiled (atoms/view.h).
 * Its energy is quadratic in the charges, so it is off only in the terms among changing atoms: with B(a, b)
 * the mesh's energy as a bilinear form, by the sum of (w_s if s = t, less w_s w_t) B(d_s, d_t). The term adds
 * that by a small Ewald sum of its own, whose splitting is as wide as the cell.
 *
 * A launch whose weights are zero is a probe. It adds no force, and fills `probe` for the blends listed
 * there. */
#ifndef ANYMD_TERMS_ALCHEMY_VIEW_H
#define ANYMD_TERMS_ALCHEMY_VIEW_H

#include "model/alchemy.h"
#include "nonbonded/view.h"

/* The small sum's coefficient, times half the cell's least width. It errs by erfc of this. */
#define MD_WIDE_SPLITTING 3.2

enum { MD_MODE_BATCH = 4, MD_CLASS_BITS = 16, MD_CLASS_MASK = (1 << MD_CLASS_BITS) - 1 };

/* A fixed-point sum in three units, which holds both a small difference and the energy of an overlap. */
typedef struct {
    int64_t limb[3];
} md_wide_sum;

#define MD_LIMB_UNIT(limb) ((limb) == 0 ? 0x1p60 : (limb) == 1 ? 0x1p15 : 0x1p-30)

typedef struct {
    double softness[MD_SOFT_ASPECTS][MD_SIDES];
    md_wide_sum pairs[MD_SOFT_ASPECTS][MD_SIDES]; /* their energy at the weight one */
} md_probed_blend;

typedef struct {
    md_vec position, velocity, step_velocity, force;
} md_watched_atom;

/* It is followed by a double for each term's coordinate, the watched atoms, and the blends. */
typedef struct {
    int64_t blends;
    md_wide_sum by_softness[MD_SOFT_ASPECTS][MD_SIDES]; /* the pairs' slope in the first blend */
    md_wide_sum in_mesh[MD_SIDES];                      /* the side's charges times the mesh's potential */
    md_wide_sum among[3];                               /* B(d_s, d_t) at s + t */
} md_probe;

typedef struct {
    int32_t atom;
    int16_t lj_class;
    uint8_t has[MD_SIDES]; /* a bit for each aspect that the side gives it */
} md_alchemy_atom;

typedef struct {
    int32_t atoms, classes;
    GLOBAL md_alchemy_atom *atom;
    GLOBAL void *charges; /* four reals, of which the first two are the sides'; from 1, and zeros at 0 */
    /* For every atom: its class, and above that 1 + its place among the changing atoms, or zero. */
    GLOBAL int32_t *kind;
    /* By the changing atom's class, the side and the partner's class: 12 c12, 6 c6, and the size of the
     * Coulomb and of the Lennard-Jones core at full softness. */
    GLOBAL void *table;

    /* Each changing atom has `parts` rows. Partners with Lennard-Jones terms fill a row from its start, and
     * the others from its end. An entry is as in the pair list, with the partner's kind. */
    int32_t parts, row_length;
    GLOBAL md_int2 *row_counts, *rows;
    double longest_cutoff;
    double lj_reach, coulomb_reach; /* A; the second is zero if no Coulomb core is soft */

    /* The 1-4 pairs, and then the excluded pairs; each kind is padded to whole waves with atom -1. For each
     * side they have four reals as in `table`, and four that begin with the charge product. */
    int32_t pair_waves, excluded_waves;
    GLOBAL md_int2 *pair;
    GLOBAL void *pair_rows;

    int32_t mode_batches; /* zero without a mesh */
    GLOBAL void *modes;   /* three whole numbers, and 1 if it is not padding */
    md_smooth wide;       /* the small sum's erf(beta r)/r, for a cutoff of 1 */
    md_smooth screen;     /* the job's, if the core softens only the screened part */

    int32_t terms, watched;
    GLOBAL md_changing_term *term;
    /* The last so many belong to position restraints, whose numbers follow them, and give their stretch in
     * place of their position. */
    int32_t restraints;
    GLOBAL int32_t *watched_atom;
    GLOBAL md_probe *probe;

    bool acts, straightens, cuts_true_distance, keeps_inner_pairs;
    int32_t half_power[MD_SOFT_ASPECTS];
    md_lj_law bare; /* without a shift or switch */

    md_blend blend;
    double among[3]; /* the factors of B(d_s, d_t) at s + t */
    bool corrects_mesh;
} md_alchemy_view;

MD_INLINE size_t md_probe_watched_offset(const md_alchemy_view *view)
{
    return sizeof(md_probe) + (size_t)view->terms * sizeof(double);
}

MD_INLINE size_t md_probe_blend_offset(const md_alchemy_view *view, int blend)
{
    return md_probe_watched_offset(view) + (size_t)view->watched * sizeof(md_watched_atom) +
           (size_t)blend * sizeof(md_probed_blend);
}

#endif
