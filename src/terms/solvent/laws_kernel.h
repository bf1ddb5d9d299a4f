/* laws_kernel.h: the formulas of generalized Born solvent on lanes. A sphere is a row of
 * md_solvent_view.sphere. */
#ifndef ANYMD_TERMS_SOLVENT_LAWS_KERNEL_H
#define ANYMD_TERMS_SOLVENT_LAWS_KERNEL_H

#include "offload/elementary.h"
#include "terms/solvent/neck.h"
#include "terms/solvent/view.h"

typedef struct {
    vreal r, r2, inverse, inverse2;
} pair_distance;

MD_INLINE pair_distance pair_distance_of(vreal3 d)
{
    /* Atoms on top of each other stay finite. */
    const vreal r2 = vreal_max(vreal3_dot(d, d), vreal_all((real)1e-3)), inverse = vreal_rsqrt(r2);
    return (pair_distance){r2 * inverse, r2, inverse, inverse * inverse};
}

/* The next three give a part of the integral I or, if the constant `slope` is set, its (dI/dr)/r. */

MD_INLINE vreal distant_sphere(bool slope, pair_distance p, vreal s)
{
    const vreal t = s * s * p.inverse2;
    vreal sum = vreal_all((real)(slope ? -60.0 / 11 : 5.0 / 11));
    UNROLL
    for (int n = 4; n >= 1; n--)
        sum = sum * t + (real)((slope ? -2.0 * (n + 1) : 1.0) * n / (2 * n + 1));
    return s * t * (slope ? p.inverse2 * p.inverse2 : p.inverse2) * sum;
}

/* Sums the shells around the atom, from `low` to `high`, that the sphere cuts or holds whole. A constant
 * `at_cutoff` promises that the sphere is far from the atom, and crosses the cutoff or lies beyond it. */
MD_INLINE vreal near_sphere(const md_solvent_view *solvent, bool slope, bool at_cutoff, pair_distance p,
                            vreal r0, vreal s, vreal cutoff)
{
    const vreal low = vreal_max(r0, vreal_abs(p.r - s)),
                high = at_cutoff ? cutoff : vreal_min(p.r + s, cutoff);
    const vreal per_both = vreal_inverse(low * high);
    const vreal per_low = at_cutoff ? vreal_inverse(low) : high * per_both,
                per_high = at_cutoff ? vreal_all(NUMBER(solvent->inverse_radius_cutoff)) : low * per_both;
    const vreal logarithm = vreal_log2(low * per_high) * (real)(LN_2 / 4);
    const vreal squares = (per_high - per_low) * (per_high + per_low) * (real)0.125;
    const vint any = vreal_less(low, high);
    if (slope)
        return vreal_keep(any, ((p.r2 + s * s) * squares - logarithm) * p.inverse2 * p.inverse);
    const vreal cut = (real)0.5 * (per_low - per_high) + ((p.r2 - s * s) * squares + logarithm) * p.inverse;
    return vreal_keep(
        any, at_cutoff ? cut : cut + vreal_keep(vreal_less(r0, s - p.r), vreal_inverse(r0) - per_low));
}

MD_INLINE vreal neck_between(bool slope, pair_distance p, vreal distance, vreal height)
{
    const vreal x = p.r - distance, x2 = x * x, x4 = x2 * x2;
    const vreal fall = vreal_inverse(1 + x2 + (real)0.3 * x4 * x2);
    return slope ? -height * fall * fall * x * (2 + (real)1.8 * x4) * p.inverse : height * fall;
}

MD_INLINE vint neck_row(vreal radius)
{
    vint row = {0};
    FOR_LANES (l)
        LANE(row, l) = md_max((int)((LANE(radius, l) - 1) * MD_NECK_RADII_PER_ANGSTROM + (real)0.5), 0);
    return row;
}

/* Where the pairs of a wave may lie. Each case covers those before it, and costs more. */
typedef enum { SCREENS_FROM_AFAR, SCREENS_AT_CUTOFF, SCREENS_ANYWHERE } screening;

/* Where the `other` atom's sphere is cut; see md_solvent.whole_reach. */
MD_INLINE vreal cutoff_of_sphere(const md_solvent_view *solvent, screening how, pair_distance p, vreal own,
                                 vreal other)
{
    const vreal cutoff = vreal_all(NUMBER(solvent->radius_cutoff));
    if (how != SCREENS_ANYWHERE || !RARELY(NUMBER(solvent->whole_reach) > 0))
        return cutoff;
    const vint near = vreal_less(p.r, vreal_min(4 * other, vreal_all(NUMBER(solvent->whole_reach))));
    return vreal_select(near & vreal_less(vreal_min(own, other), vreal_abs(p.r - cutoff)), p.r + other,
                        cutoff);
}

/* What the `other` atom's sphere adds to the integral of one with the radius r0 and the sphere `own`. */
MD_INLINE vreal screen_atom(const md_solvent_view *solvent, bool slope, screening how, pair_distance p,
                            vreal r0, vreal own, vreal other)
{
    const vreal distant = distant_sphere(slope, p, other);
    if (how == SCREENS_FROM_AFAR)
        return vreal_keep(vreal_less(p.r, vreal_all(NUMBER(solvent->radius_cutoff))), distant);
    const vint whole = vreal_less(p.r, NUMBER(solvent->radius_cutoff) - vreal_abs(other));
    return vreal_select(how == SCREENS_AT_CUTOFF ? whole : whole & vreal_less(4 * other, p.r), distant,
                        near_sphere(solvent, slope, how == SCREENS_AT_CUTOFF, p, r0, other,
                                    cutoff_of_sphere(solvent, how, p, own, other)));
}

/* What each of two atoms adds to the other's integral: x is the first's gain, and y the second's. */
MD_INLINE vreal2 screen_each_other(const md_solvent_view *solvent, bool slope, screening how, pair_distance p,
                                   vreal4 first, vreal4 second)
{
    vreal2 gain = {screen_atom(solvent, slope, how, p, first.x, first.y, second.y),
                   screen_atom(solvent, slope, how, p, second.x, second.y, first.y)};
    if (how == SCREENS_ANYWHERE && solvent->neck) {
        const real cutoff = NUMBER(solvent->radius_cutoff);
        const vreal4 neck = vreal4_gather((GLOBAL real4 *)solvent->neck,
                                          neck_row(first.z) * MD_NECK_RADII + neck_row(second.z));
        const vint joined = vreal_less(p.r, first.z + second.z + (real)MD_NECK_WIDEST_GAP);
        gain.x +=
            vreal_keep(joined & vreal_less(p.r, cutoff + second.y), neck_between(slope, p, neck.x, neck.y));
        gain.y +=
            vreal_keep(joined & vreal_less(p.r, cutoff + first.y), neck_between(slope, p, neck.z, neck.w));
    }
    return gain;
}

typedef struct {
    vreal radius, inverse;
    vreal growth; /* (dR/dI)/R */
} born_radius;

MD_INLINE born_radius radius_from(const md_solvent_view *solvent, vreal integral, vreal4 sphere,
                                  vreal4 tanh_law)
{
    vreal loss = integral, rate = vreal_all(1);
    if (solvent->form == MD_SOLVENT_BORN_TANH) {
        const vreal p = sphere.x * integral, argument = p * (tanh_law.x + p * (p * tanh_law.z - tanh_law.y));
        const vreal shortfall =
            2 * vreal_inverse(1 + vreal_exp2(vreal_min(argument * (real)(2 * LOG2_E), vreal_all(60))));
        const vreal per_radius = vreal_inverse(sphere.z);
        loss = (1 - shortfall) * per_radius;
        rate = shortfall * (2 - shortfall) * (tanh_law.x + p * (3 * p * tanh_law.z - 2 * tanh_law.y)) *
               sphere.x * per_radius;
    }
    const vreal unbounded = vreal_inverse(sphere.x) - loss,
                least = vreal_all(NUMBER(solvent->least_inverse_radius));
    const vreal inverse = vreal_max(
        vreal_select(vreal_less(vreal_all(0), unbounded), unbounded, vreal_all((real)(1.0 / 30))), least);
    const vreal radius = vreal_inverse(inverse);
    return (born_radius){radius, inverse, vreal_keep(vreal_less(least, unbounded), radius * rate)};
}

typedef struct {
    vreal energy;
    vreal force; /* over r, as in pair_term */
    vreal slope; /* R dE/dR, which is the same for both atoms */
} born_term;

/* `charges` has the Coulomb constant; `radii` is R R'. */
MD_INLINE born_term born_pair(const md_solvent_view *solvent, vreal r2, vreal charges, vreal radii,
                              vreal per_radii)
{
    const real kappa = NUMBER(solvent->kappa);
    const vreal x = r2 * per_radii, overlap = vreal_exp2(x * (real)(-LOG2_E / 4));
    const vreal f2 = r2 + radii * overlap, per_f = vreal_rsqrt(f2);
    const vreal screened =
        charges * NUMBER(solvent->dielectric_ratio) * vreal_exp2(f2 * per_f * (kappa * (real)-LOG2_E));
    const vreal energy = (screened - charges) * per_f, force = (energy + kappa * screened) * (per_f * per_f);
    return (born_term){energy, force * (1 - (real)0.25 * overlap),
                       force * overlap * ((real)-0.5 * radii - (real)0.125 * r2)};
}

#endif
