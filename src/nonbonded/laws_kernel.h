/* laws_kernel.h: the pair potentials on lanes. A constant `form` leaves only its own arithmetic, and so does
 * an unused energy. */
#ifndef ANYMD_NONBONDED_LAWS_KERNEL_H
#define ANYMD_NONBONDED_LAWS_KERNEL_H

#include "nonbonded/view.h"
#include "offload/lanes.h"

#define CLOSEST2 ((real)1e-3) /* A^2; keeps the energy of atoms on top of each other finite */

/* Only the inverse is limited: the mesh's share of an excluded pair needs its true distance, however short.
 */
MD_INLINE vreal finite_inverse(vreal r2)
{
    return vreal_rsqrt(vreal_max(r2, vreal_all(CLOSEST2)));
}

typedef struct {
    vreal force; /* over r: times the vector from the partner, it is the force */
    vreal energy;
} pair_term;

MD_INLINE pair_term pair_term_keep(vint mask, pair_term term)
{
    return (pair_term){vreal_keep(mask, term.force), vreal_keep(mask, term.energy)};
}

typedef struct {
    vreal factor[2]; /* of the force */
    vreal energy;
} lj_term;

/* c12 and c6 come multiplied by 12 and 6. Not cut off. An `inverse` distance of zero gives a harmless value.
 * The force names every fused operation, so that it rounds alike with and without the energy. */
MD_INLINE lj_term lj_factors(const md_lj_law *law, md_lj_form form, vreal r2, vreal inverse, vreal c12,
                             vreal c6)
{
    const vreal inverse2 = inverse * inverse, inverse3 = inverse2 * inverse;
    const vreal inverse6 =
        form == MD_LJ_FORCE_SWITCH_R3 ? inverse3 * inverse3 : inverse2 * inverse2 * inverse2;
    const vreal push = vreal_fma(c12, inverse6, -c6);
    if (form == MD_LJ_SWITCH_R2 || form == MD_LJ_SWITCH_R) {
        const real per_span = NUMBER(law->inverse_span);
        const vreal left = vreal_saturate(
            vreal_line(form == MD_LJ_SWITCH_R2 ? r2 : r2 * inverse, -per_span, NUMBER(law->end)));
        const vreal bump = vreal_fma(-left, left, left);
        const vreal share =
            form == MD_LJ_SWITCH_R2
                ? left * (left + 2 * bump)
                : left * left * left * vreal_fma(vreal_line(left, 6, -15), left, vreal_all(10));
        const vreal fall = form == MD_LJ_SWITCH_R2 ? bump : (real)2.5 * bump * bump * inverse;
        return (lj_term){{vreal_fma(push * inverse2, share, (push - c6) * (fall * per_span)), inverse6},
                         (push - c6) * inverse6 * share * (real)(1.0 / 12)};
    }
    vreal repulsion = inverse6 * inverse6 - NUMBER(law->shift[0]),
          attraction = inverse6 - NUMBER(law->shift[1]);
    lj_term term = {.factor = {push, inverse6 * inverse2}};
    if (form == MD_LJ_FORCE_SWITCH_R3) {
        /* Each switched power crosses the plain one at the switching distance, and is less beyond it. */
        const vreal outer6 = vreal_line(inverse6, NUMBER(law->a[0]), -NUMBER(law->b[0]));
        const vreal outer3 = vreal_line(inverse3, NUMBER(law->a[1]), -NUMBER(law->b[1]));
        term.factor[0] =
            vreal_fma(c12 * inverse3, vreal_min(inverse6, outer6), -c6 * vreal_min(inverse3, outer3));
        term.factor[1] = inverse3 * inverse2;
        const vint outside = vreal_less(vreal_all(NUMBER(law->start2)), r2);
        repulsion = vreal_select(outside, outer6 * outer6 * (1 / NUMBER(law->a[0])), repulsion);
        attraction = vreal_select(outside, outer3 * outer3 * (1 / NUMBER(law->a[1])), attraction);
    } else if (form == MD_LJ_FORCE_SWITCH_R) {
        const vreal d = vreal_max(vreal_fma(r2, inverse, vreal_all(-NUMBER(law->start))), vreal_all(0));
        const vreal bend = vreal_fma(c12, vreal_line(d, NUMBER(law->b[0]), NUMBER(law->a[0])),
                                     -c6 * vreal_line(d, NUMBER(law->b[1]), NUMBER(law->a[1])));
        term.factor[0] = vreal_fma(push, inverse6 * inverse, bend * (d * d));
        term.factor[1] = inverse;
        repulsion -= (4 * NUMBER(law->a[0]) + 3 * NUMBER(law->b[0]) * d) * (d * d * d);
        attraction -= (2 * NUMBER(law->a[1]) + (real)1.5 * NUMBER(law->b[1]) * d) * (d * d * d);
    }
    term.energy = c12 * repulsion * (real)(1.0 / 12) - c6 * attraction * (real)(1.0 / 6);
    return term;
}

MD_INLINE pair_term lj_pair(const md_lj_law *law, md_lj_form form, vreal r2, vreal inverse, vreal c12,
                            vreal c6)
{
    const lj_term term = lj_factors(law, form, r2, inverse, c12, c6);
    return (pair_term){term.factor[0] * term.factor[1], term.energy};
}

/* The part of 1/r that multiple time steps leave to the slow level, (3 - r^2/c^2)/(2c), within the cutoff. */
MD_INLINE pair_term coulomb_slow_part(const md_coulomb_law *law, vreal r2)
{
    const real inverse = NUMBER(law->inverse_cutoff), inverse2 = NUMBER(law->inverse_cutoff2);
    return (pair_term){vreal_all(inverse * inverse2), (real)0.5 * inverse * (3 - r2 * inverse2)};
}

/* 1/r, with the shifting function if the form has one. Not cut off. */
MD_INLINE pair_term coulomb_direct(const md_coulomb_law *law, vreal r2, vreal inverse)
{
    const vreal x = law->form == MD_COULOMB_SHIFT ? r2 * NUMBER(law->inverse_cutoff2) : vreal_all(0);
    return (pair_term){inverse * inverse * inverse * ((1 - x) * (1 + 3 * x)), inverse * ((1 - x) * (1 - x))};
}

/* Eight at once, so that the loop over a degree that is not a constant costs little. */
MD_INLINE void smooth_pairs(real inverse_cutoff2, const md_smooth *smooth, const vreal r2[8],
                            pair_term term[8])
{
    vreal t[8];
    UNROLL
    for (int i = 0; i < 8; i++) {
        t[i] = vreal_min(r2[i] * (2 * inverse_cutoff2) - 1, vreal_all(1));
        term[i] = (pair_term){vreal_all(0), vreal_all(NUMBER(smooth->at[smooth->degree]))};
    }
    NO_UNROLL
    for (int power = smooth->degree - 1; power >= 0; power--) {
        const real coefficient = NUMBER(smooth->at[power]);
        UNROLL
        for (int i = 0; i < 8; i++) {
            term[i].force = term[i].force * t[i] + term[i].energy;
            term[i].energy = term[i].energy * t[i] + coefficient;
        }
    }
    UNROLL
    for (int i = 0; i < 8; i++)
        term[i].force *= -4 * inverse_cutoff2;
}

/* For the fast kernels, and a coefficient of one. Not cut off. */
MD_INLINE pair_term smooth_dispersion(const md_dispersion_law *law, vreal r2)
{
    enum { DEGREE = MD_DISPERSION_FORCE_DEGREE };
    const vreal t = vreal_line(r2, 2 * NUMBER(law->inverse_cutoff2), -1);
    pair_term term = {vreal_all(NUMBER(law->slope[DEGREE])),
                      vreal_line(t, NUMBER(law->smooth.at[DEGREE + 1]), NUMBER(law->smooth.at[DEGREE]))};
    UNROLL
    for (int power = DEGREE - 1; power >= 0; power--) {
        term.force = vreal_fma(term.force, t, vreal_all(NUMBER(law->slope[power])));
        term.energy = term.energy * t + NUMBER(law->smooth.at[power]);
    }
    return term;
}

#endif
