/* laws_kernel.h: the energy and its gradient for each md_special_form that stands alone. */
#ifndef ANYMD_TERMS_SPECIAL_LAWS_KERNEL_H
#define ANYMD_TERMS_SPECIAL_LAWS_KERNEL_H

#include "offload/elementary.h"
#include "terms/geometry_kernel.h"
#include "terms/special/view.h"

/* A function's value and slope at one point. */
typedef md_table_point law;

/* For a bond that has torn. No dynamics goes on under this force, and a minimiser steps back. */
#define TORN ((law){1e12, 1e15})

MD_INLINE void add_gradient(coordinate *to, double slope, const coordinate *of)
{
    UNROLL
    for (int k = 0; k < 4; k++)
        to->gradient[k] = md_vec_step(to->gradient[k], slope, of->gradient[k]);
}

MD_INLINE coordinate applied(law f, const coordinate *x)
{
    coordinate result = {.value = f.value};
    add_gradient(&result, f.slope, x);
    return result;
}

MD_INLINE double root_of(double square)
{
    return square > 0 ? square * double_rsqrt(square + NEGLIGIBLE) : 0;
}

MD_INLINE coordinate distance_between(const md_vec point[4], int from, int to)
{
    const md_vec d = md_vec_sub(point[to], point[from]);
    const double d2 = md_vec_dot(d, d), inverse = double_rsqrt(d2 + NEGLIGIBLE);
    coordinate r = {.value = d2 * inverse};
    r.gradient[to] = md_vec_scale(inverse, d), r.gradient[from] = md_vec_scale(-inverse, d);
    return r;
}

/* The first two gradients are by u and by v. */
MD_INLINE coordinate cosine_between(md_vec u, md_vec v)
{
    const double per_u = double_rsqrt(md_vec_dot(u, u) + NEGLIGIBLE),
                 per_v = double_rsqrt(md_vec_dot(v, v) + NEGLIGIBLE);
    const double cosine = md_vec_dot(u, v) * per_u * per_v;
    return (coordinate){cosine,
                        {md_vec_step(md_vec_scale(per_u * per_v, v), -cosine * per_u * per_u, u),
                         md_vec_step(md_vec_scale(per_u * per_v, u), -cosine * per_v * per_v, v)}};
}

MD_INLINE coordinate cosine_at(const md_vec point[4], int apex)
{
    const coordinate by_arms =
        cosine_between(md_vec_sub(point[apex - 1], point[apex]), md_vec_sub(point[apex + 1], point[apex]));
    coordinate c = {.value = by_arms.value};
    c.gradient[apex - 1] = by_arms.gradient[0], c.gradient[apex + 1] = by_arms.gradient[1];
    c.gradient[apex] = md_vec_scale(-1, md_vec_add(by_arms.gradient[0], by_arms.gradient[1]));
    return c;
}

MD_INLINE coordinate torsion_cosine(const md_vec point[4])
{
    const md_vec f = md_vec_sub(point[1], point[0]), g = md_vec_sub(point[2], point[1]),
                 h = md_vec_sub(point[3], point[2]);
    const coordinate c = cosine_between(md_vec_cross(f, g), md_vec_cross(g, h));
    const md_vec by_f = md_vec_cross(g, c.gradient[0]), by_h = md_vec_cross(c.gradient[1], g),
                 by_g = md_vec_add(md_vec_cross(c.gradient[0], f), md_vec_cross(h, c.gradient[1]));
    return (coordinate){c.value,
                        {md_vec_scale(-1, by_f), md_vec_sub(by_f, by_g), md_vec_sub(by_g, by_h), by_h}};
}

MD_INLINE law quartic_law(const GLOBAL double *factor, double x)
{
    law f = {0, 0};
    UNROLL
    for (int n = 4; n >= 0; n--)
        f = (law){f.value * x + factor[n], f.slope * x + f.value};
    return f;
}

MD_INLINE law morse_law(const GLOBAL double *p, double r)
{
    const double power = -LOG2_E * p[2] * (r - p[1]);
    const vreal lanes = vreal_exp2(vreal_all((real)(power < 60 ? power : 60)));
    const double decay = LANE(lanes, 0);
    return (law){p[0] * (1 - decay) * (1 - decay), 2 * p[0] * p[2] * decay * (1 - decay)};
}

MD_INLINE law fene_law(const GLOBAL double *p, double r)
{
    const double slack = 1 - r * r * double_inverse(p[1] * p[1]);
    if (!(slack > 0))
        return TORN;
    const vreal doublings = vreal_log2(vreal_all((real)slack));
    return (law){-p[0] * p[1] * p[1] * LN_2 * LANE(doublings, 0), 2 * p[0] * r * double_inverse(slack)};
}

MD_INLINE law table_law(const md_special_view *view, const GLOBAL md_special *term, double x)
{
    const double k = term->parameter[0], step = term->parameter[2], per_step = double_inverse(step);
    const double place = (x - term->parameter[1]) * per_step;
    if (term->atom[2] < 0 && !(place <= term->points - 1))
        return TORN;
    const int piece = place > 0 ? md_min((int)place, term->points - 2) : 0;
    const GLOBAL md_table_point *end = view->table_points + term->first_point + piece;
    const double t = place - piece, rise = end[1].value - end[0].value, first = step * end[0].slope,
                 last = step * end[1].slope;
    const double square = 3 * rise - 2 * first - last, cube = first + last - 2 * rise;
    return (law){k * (end[0].value + t * (first + t * (square + t * cube))),
                 k * per_step * (first + t * (2 * square + 3 * t * cube))};
}

/* These three are functions of a cosine. */
MD_INLINE law restricted_law(const GLOBAL double *p, double cosine)
{
    const double sine2 = 1 - cosine * cosine, off = cosine - p[1];
    const double per_sine2 = double_inverse(sine2 > NEGLIGIBLE ? sine2 : NEGLIGIBLE);
    return (law){p[0] * off * off * per_sine2, 2 * p[0] * off * (1 - cosine * p[1]) * per_sine2 * per_sine2};
}

MD_INLINE law capped_angle_law(const GLOBAL double *p, double cosine)
{
    const double held = cosine > p[2] ? p[2] : cosine < -p[2] ? -p[2] : cosine;
    const double sine2 = 1 - held * held, off = atan2(root_of(sine2), held) - p[1];
    return (law){p[0] * off * off, -2 * p[0] * off * double_rsqrt(sine2 + NEGLIGIBLE)};
}

MD_INLINE law alignment_law(const GLOBAL double *p, double cosine)
{
    const double sine = root_of(1 - cosine * cosine), multiple = __builtin_fabs(p[2]);
    const double off_cosine = cosine * p[1] + sine * p[3], off_sine = sine * p[1] - cosine * p[3];
    double c = 1, s = 0;
    NO_UNROLL
    for (int n = 0; n < (int)multiple; n++) {
        const double turned = c * off_cosine - s * off_sine;
        s = s * off_cosine + c * off_sine, c = turned;
    }
    return (law){p[0] * (1 - c), sine > 0 ? -p[0] * multiple * s * double_inverse(sine) : 0};
}

MD_INLINE coordinate alignment_energy(const GLOBAL double *p, const md_vec point[4], bool to_axis)
{
    const coordinate c = cosine_between(md_vec_sub(point[1], point[0]),
                                        to_axis ? md_vec_of(0, 0, 1) : md_vec_sub(point[3], point[2]));
    const coordinate by_atom = {
        c.value,
        {md_vec_scale(-1, c.gradient[0]), c.gradient[0], md_vec_scale(-1, c.gradient[1]), c.gradient[1]}};
    return applied(alignment_law(p, c.value), &by_atom);
}

MD_INLINE coordinate linear_angle_energy(const GLOBAL double *p, const md_vec point[4])
{
    const md_vec off = md_vec_sub(md_vec_step(md_vec_scale(p[1], point[0]), 1 - p[1], point[2]), point[1]);
    const md_vec pull = md_vec_scale(2 * p[0], off);
    return (coordinate){p[0] * md_vec_dot(off, off),
                        {md_vec_scale(p[1], pull), md_vec_scale(-1, pull), md_vec_scale(1 - p[1], pull)}};
}

MD_INLINE coordinate cross_energy(const GLOBAL double *p, const md_vec point[4], bool with_span)
{
    const coordinate first = distance_between(point, 1, 0), second = distance_between(point, 1, 2),
                     span = distance_between(point, 0, 2);
    const double s = first.value - p[1], t = second.value - p[2], u = span.value - p[3];
    coordinate energy = {.value = p[0] * (with_span ? (s + t) * u : s * t)};
    add_gradient(&energy, p[0] * (with_span ? u : t), &first);
    add_gradient(&energy, p[0] * (with_span ? u : s), &second);
    add_gradient(&energy, with_span ? p[0] * (s + t) : 0, &span);
    return energy;
}

MD_INLINE law cubed_sine(double cosine)
{
    const double sine = root_of(1 - cosine * cosine);
    return (law){sine * sine * sine, -3 * cosine * sine};
}

MD_INLINE coordinate bending_torsion_energy(const GLOBAL double *p, const md_vec point[4])
{
    const coordinate first = cosine_at(point, 1), second = cosine_at(point, 2), turn = torsion_cosine(point);
    const law f = cubed_sine(first.value), g = cubed_sine(second.value), series = quartic_law(p, turn.value);
    coordinate energy = {.value = f.value * g.value * series.value};
    add_gradient(&energy, f.slope * g.value * series.value, &first);
    add_gradient(&energy, f.value * g.slope * series.value, &second);
    add_gradient(&energy, f.value * g.value * series.slope, &turn);
    return energy;
}

/* The value lacks Coulomb's part, which is reported apart; the slope has it. */
MD_INLINE law bare_pair_law(const GLOBAL double *p, double r)
{
    const double inverse = double_inverse(r + NEGLIGIBLE), inverse3 = inverse * inverse * inverse,
                 inverse6 = inverse3 * inverse3;
    return (law){(p[1] * inverse6 - p[2]) * inverse6,
                 -inverse * (p[0] * inverse + (12 * p[1] * inverse6 - 6 * p[2]) * inverse6)};
}

MD_INLINE coordinate special_energy(const md_special_view *view, const GLOBAL md_special *term,
                                    const md_vec point[4], int points)
{
    const GLOBAL double *p = term->parameter;
    const md_special_form form = term->form;
    if (form == MD_SPECIAL_RESTRICTED || form == MD_SPECIAL_CAPPED_ANGLE) {
        const coordinate cosine = points == 3 ? cosine_at(point, 1) : torsion_cosine(point);
        return applied(form == MD_SPECIAL_RESTRICTED ? restricted_law(p, cosine.value)
                                                     : capped_angle_law(p, cosine.value),
                       &cosine);
    }
    if (form == MD_SPECIAL_LINEAR_ANGLE)
        return linear_angle_energy(p, point);
    if (form == MD_SPECIAL_BOND_BOND || form == MD_SPECIAL_BOND_ANGLE)
        return cross_energy(p, point, form == MD_SPECIAL_BOND_ANGLE);
    if (form == MD_SPECIAL_BENDING_TORSION)
        return bending_torsion_energy(p, point);
    if (form == MD_SPECIAL_ALIGNMENT)
        return alignment_energy(p, point, points == 2);
    const coordinate x = coordinate_of(point, points);
    return applied(form == MD_SPECIAL_POLYNOMIAL ? quartic_law(p + 1, x.value - p[0])
                   : form == MD_SPECIAL_MORSE    ? morse_law(p, x.value)
                   : form == MD_SPECIAL_FENE     ? fene_law(p, x.value)
                   : form == MD_SPECIAL_TABLE    ? table_law(view, term, x.value)
                                                 : bare_pair_law(p, x.value),
                   &x);
}

#endif
