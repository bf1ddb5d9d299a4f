/* cores_kernel.h: the pair potentials with a soft core, on lanes; see md_soft_core. */
#ifndef ANYMD_TERMS_ALCHEMY_CORES_KERNEL_H
#define ANYMD_TERMS_ALCHEMY_CORES_KERNEL_H

#include "nonbonded/laws_kernel.h"
#include "offload/elementary.h"
#include "terms/alchemy/view.h"

typedef enum { NEAR_PAIRS, LISTED_PAIRS, EXCLUDED_PAIRS } pair_source;

typedef struct {
    vreal energy, force; /* as in pair_term */
    vreal by_size;       /* the energy's slope by the core's */
} soft_term;

/* The squared distance that the potential is taken at, and its slopes by the true one and by the size. */
typedef struct {
    vreal r2, inverse, by_r2, by_size;
} softened;

MD_INLINE vint lanes_less(vreal a, real b)
{
    return vreal_less(a, vreal_all(b));
}

MD_INLINE soft_term soft_term_keep(vint mask, soft_term t)
{
    return (soft_term){vreal_keep(mask, t.energy), vreal_keep(mask, t.force), vreal_keep(mask, t.by_size)};
}

MD_INLINE softened soften(const md_alchemy_view *view, md_aspect aspect, vreal r2, vreal size)
{
    const int power = view->half_power[aspect];
    softened s = {r2 + size, r2, vreal_all(1), vreal_all(1)};
    if (view->straightens) {
        s.r2 = vreal_max(r2, size * size);
    } else if (power > 1) {
        const real root = power == 3 ? (real)(1.0 / 3) : (real)0.5;
        const vreal lower = power == 3 ? r2 * r2 : r2,
                    sum = vreal_max(lower * r2 + size, vreal_all((real)1e-9));
        const vreal per_sum = vreal_inverse(sum);
        const vint soft = vreal_less(vreal_all(0), size);
        s.r2 = r2;
        if (wave_any(soft)) {
            vreal guess = vreal_exp2(vreal_log2(sum) * root);
            guess += guess * root * (1 - (power == 3 ? guess * guess : guess) * guess * per_sum);
            s.r2 = vreal_select(soft, guess, r2);
        }
        s.by_r2 = lower * s.r2 * per_sum, s.by_size = root * s.r2 * per_sum;
    }
    s.r2 = vreal_max(s.r2, vreal_all(CLOSEST2));
    s.inverse = vreal_rsqrt(s.r2);
    return s;
}

MD_INLINE soft_term at_true_distance(pair_term t, const softened *s)
{
    return (soft_term){t.energy, t.force * s->by_r2, (real)-0.5 * t.force * s->by_size};
}

/* Goes on from the core's radius as a parabola. The second and third derivatives there come times its square
 * and its cube. */
MD_INLINE soft_term straightened(pair_term t, const softened *s, vreal r2, vreal size, vreal second,
                                 vreal third)
{
    const vint inside = vreal_less(r2, size * size);
    const vreal per_r = vreal_rsqrt(r2), gone = vreal_keep(inside, r2 * per_r * s->inverse - 1),
                first = -t.force * s->r2;
    return (soft_term){t.energy + gone * (first + (real)0.5 * gone * second),
                       vreal_select(inside, -(first + gone * second) * s->inverse * per_r, t.force),
                       (real)0.5 * gone * gone * third * s->inverse};
}

/* The switching distance's square grows with the core, but the slope by the size leaves that out. */
MD_INLINE pair_term force_switched(const md_lj_law *law, pair_term plain, vreal r2, const softened *s,
                                   vreal4 p, vreal size)
{
    const vreal start2 = NUMBER(law->start2) + size, per_start = vreal_rsqrt(start2);
    const real per_end = real_rsqrt(NUMBER(law->cutoff2)), end3 = per_end * per_end * per_end;
    const vreal start3 = per_start * per_start * per_start, own3 = s->inverse * s->inverse * s->inverse;
    const vreal gap3 = own3 - end3, gap6 = own3 * own3 - end3 * end3;
    const vreal repulsion = p.x * gap6 * start3 * start3 * vreal_inverse(start3 * start3 - end3 * end3),
                attraction = p.y * gap3 * start3 * vreal_inverse(start3 - end3);
    const vreal shift = end3 * start3 * (p.x * end3 * start3 * (real)(1.0 / 12) - p.y * (real)(1.0 / 6));
    const vint outer = vreal_less(vreal_all(NUMBER(law->start2)), r2);
    return (pair_term){
        vreal_select(outer, (repulsion * own3 - attraction) * own3 * s->inverse * s->inverse, plain.force),
        vreal_select(outer, repulsion * gap6 * (real)(1.0 / 12) - attraction * gap3 * (real)(1.0 / 6),
                     plain.energy - shift)};
}

MD_INLINE soft_term potential_switched(const md_lj_law *law, soft_term t, vreal r2)
{
    const real per_span = NUMBER(law->inverse_span);
    const vreal left = vreal_saturate(vreal_line(r2, -per_span, NUMBER(law->end)));
    const vreal share = left * left * (3 - 2 * left);
    return (soft_term){t.energy * share, t.force * share + t.energy * (12 * per_span) * left * (1 - left),
                       t.by_size * share};
}

/* `p` is a row of the view's table. */
MD_INLINE soft_term soft_lj(const md_alchemy_view *view, const md_lj_law *law, bool cut, vreal r2, vreal4 p,
                            vreal size)
{
    const softened s = soften(view, MD_ASPECT_LJ, r2, size);
    const bool cut_later = cut && view->cuts_true_distance;
    const md_lj_law *first = cut && !cut_later ? law : &view->bare;
    pair_term plain = lj_pair(first, first->form, s.r2, s.inverse, p.x, p.y);
    if (cut_later && law->form == MD_LJ_FORCE_SWITCH_R3)
        plain = force_switched(law, plain, r2, &s, p, size);
    soft_term t = at_true_distance(plain, &s);
    if (view->straightens) {
        const vreal inverse2 = s.inverse * s.inverse, inverse6 = inverse2 * inverse2 * inverse2;
        t = straightened(plain, &s, r2, size, (13 * p.x * inverse6 - 7 * p.y) * inverse6,
                         (56 * p.y - 182 * p.x * inverse6) * inverse6);
    }
    if (cut_later && law->form == MD_LJ_SWITCH_R2)
        t = potential_switched(law, t, r2);
    return cut ? soft_term_keep(lanes_less(cut_later ? r2 : s.r2, NUMBER(law->cutoff2)), t) : t;
}

/* A polynomial in 2 r^2 per_cutoff2 - 1, which is level beyond the cutoff unless it is a straight line. */
MD_INLINE pair_term smooth_at(const md_smooth *smooth, vreal r2, real per_cutoff2)
{
    const vreal t =
        vreal_min(vreal_line(r2, 2 * per_cutoff2, -1), vreal_all(smooth->degree > 1 ? 1 : (real)1e6));
    pair_term term = {vreal_all(0), vreal_all(NUMBER(smooth->at[smooth->degree]))};
    NO_UNROLL
    for (int power = smooth->degree - 1; power >= 0; power--)
        term = (pair_term){term.force * t + term.energy, term.energy * t + NUMBER(smooth->at[power])};
    return (pair_term){term.force * (-4 * per_cutoff2), term.energy};
}

/* A smooth part that is 1/r beyond its cutoff. */
MD_INLINE pair_term continued(pair_term inner, vreal r2, real cutoff2)
{
    const vint inside = lanes_less(r2, cutoff2);
    const vreal inverse = vreal_rsqrt(r2);
    return (pair_term){vreal_select(inside, inner.force, inverse * inverse * inverse),
                       vreal_select(inside, inner.energy, inverse)};
}

/* Makes 1/r' into 1/r' + (1 - r/r') erf(beta r)/r. */
MD_INLINE soft_term screened(const md_alchemy_view *view, soft_term t, vreal r2)
{
    const pair_term g =
        smooth_at(&view->screen, r2, real_inverse((real)(view->coulomb_reach * view->coulomb_reach)));
    const vreal per_r = vreal_rsqrt(r2), r = r2 * per_r, left = 1 - r * g.energy;
    return (soft_term){g.energy + left * t.energy,
                       g.force + left * t.force + t.energy * (g.energy * per_r - r * g.force),
                       left * t.by_size};
}

/* For a unit product of charges, without Coulomb's constant. */
MD_INLINE soft_term soft_coulomb(const md_alchemy_view *view, const md_pair_view *pairs, pair_source source,
                                 vreal r2, vreal size)
{
    const md_coulomb_law *law = &pairs->coulomb;
    const bool ewald = law->form == MD_COULOMB_EWALD;
    const softened s = soften(view, MD_ASPECT_COULOMB, r2, size);
    const bool cut = source == NEAR_PAIRS || (pairs->pairs_follow_cutoff && !ewald);
    const pair_term direct = cut ? coulomb_direct(law, s.r2, s.inverse)
                                 : (pair_term){s.inverse * s.inverse * s.inverse, s.inverse};
    soft_term t = view->straightens ? straightened(direct, &s, r2, size, 2 * s.inverse, -6 * s.inverse)
                                    : at_true_distance(direct, &s);
    const bool moves_smooth =
        !ewald && source == NEAR_PAIRS && !view->straightens && !view->cuts_true_distance;
    const vreal at = moves_smooth ? s.r2 : r2;
    if (source != LISTED_PAIRS) {
        pair_term smooth = smooth_at(&law->smooth, at, NUMBER(law->inverse_cutoff2));
        if (ewald)
            smooth = continued(smooth, r2, NUMBER(law->cutoff2));
        const soft_term less = moves_smooth ? at_true_distance(smooth, &s)
                                            : (soft_term){smooth.energy, smooth.force, vreal_all(0)};
        if (source == EXCLUDED_PAIRS)
            return (soft_term){-less.energy, -less.force, vreal_all(0)};
        if (view->screen.degree)
            t = screened(view, t, r2);
        t = (soft_term){t.energy - less.energy - NUMBER(law->shift), t.force - less.force,
                        t.by_size - less.by_size};
    }
    const real reach2 = real_max(NUMBER(law->cutoff2), (real)(view->coulomb_reach * view->coulomb_reach));
    return cut ? soft_term_keep(lanes_less(at, reach2), t) : t;
}

#endif
