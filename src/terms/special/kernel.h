/* kernel.h: special bonded terms, one to a thread. */
#ifndef ANYMD_TERMS_SPECIAL_KERNEL_H
#define ANYMD_TERMS_SPECIAL_KERNEL_H

#include "terms/special/laws_kernel.h"
#include "terms/term_kernel.h"

MD_INLINE void special_force(const term_work *w, const md_special_view *view, const GLOBAL md_special *term)
{
    const int points = md_special_atoms((const int32_t *)term->atom);
    md_vec point[4];
    gather_chain(w, term->atom, points, point);
    const coordinate energy = special_energy(view, term, point, points);
    if (w->measure)
        tally_add(w->sums, MD_W_ENERGY + (int)term->energy, energy.value);
    if (w->measure && term->form == MD_SPECIAL_BARE_PAIR)
        tally_add(w->sums, MD_W_ENERGY + MD_E_COULOMB,
                  term->parameter[0] * double_rsqrt(md_vec_dot(point[1], point[1]) + NEGLIGIBLE));
    NO_UNROLL
    for (int k = 0; k < points; k++)
        push_atom(w, term->atom[k], md_vec_scale(-1, one_of_four(energy.gradient, k)), one_of_four(point, k));
}

MD_INLINE md_vec pair_arm(const term_work *w, const GLOBAL md_special *pair)
{
    md_vec point[4];
    gather_chain(w, pair->atom, 2, point);
    return point[1];
}

/* For x > 0. Newton's steps take the first guess to double precision. */
MD_INLINE double inverse_sixth_root(double x)
{
    const vreal guess = vreal_exp2(vreal_log2(vreal_all((real)x)) * (real)(-1.0 / 6));
    double root = LANE(guess, 0);
    UNROLL
    for (int round = 0; round < 2; round++)
        root *= (7 - x * (root * root * root) * (root * root * root)) * (1.0 / 6);
    return root;
}

MD_INLINE void pair_set_force(const term_work *w, const md_special_view *view, int first)
{
    const GLOBAL md_special *set = &view->term[first];
    const GLOBAL double *p = set->parameter;
    int pairs = 0;
    double sum = 0;
    do {
        const md_vec d = pair_arm(w, &set[pairs]);
        const double inverse2 = double_inverse(md_vec_dot(d, d) + 1e-12);
        sum += inverse2 * inverse2 * inverse2;
    } while (first + ++pairs < view->count && set[pairs].form == MD_SPECIAL_FURTHER_PAIR);
    const double r = inverse_sixth_root(sum), off = r > p[2] ? r - p[2] : r < p[1] ? r - p[1] : 0;
    const double most = p[3] - p[2], bent = off > most ? most : off, even = off * double_inverse(pairs);
    if (off == 0)
        return;
    if (w->measure) {
        tally_add(w->sums, MD_W_ENERGY + (int)set->energy, p[0] * bent * (2 * off - bent));
        tally_add(w->sums, view->violation_word, __builtin_fabs(off));
    }
    NO_UNROLL
    for (int k = 0; k < pairs; k++) {
        const md_vec d = pair_arm(w, &set[k]);
        const double inverse = double_rsqrt(md_vec_dot(d, d) + 1e-12), ratio = r * inverse,
                     ratio3 = ratio * ratio * ratio;
        const double stretch = set->form == MD_SPECIAL_PAIR_SET ? bent * ratio3 * ratio3 * ratio
                               : even > most                    ? most
                                                                : even;
        const md_vec force = md_vec_scale(-2 * p[0] * stretch * inverse, d);
        push_atom(w, set[k].atom[1], force, d);
        push_atom(w, set[k].atom[0], md_vec_scale(-1, force), md_vec_of(0, 0, 0));
    }
}

APART void special_stage(const term_work *w, const md_special_view *view)
{
    const team sharers = from_the_last(w->sharers);
    FOR_ITEMS (sharers, i, view->count) {
        if (md_is_pair_set(view->term[i].form))
            pair_set_force(w, view, i);
        else if (view->term[i].form != MD_SPECIAL_FURTHER_PAIR)
            special_force(w, view, &view->term[i]);
    }
}

#endif
