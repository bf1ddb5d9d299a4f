/* Special bonded terms. Only energies are written out; forces are their numerical gradients. */
#include "support/reference.h"

#include <math.h>

enum { MOST_PAIRS = 8 };

typedef struct {
    const reference *r;
    const md_special *term;
    int atoms;
} subject;

static double apart(const md_vec *x, int i, int j)
{
    return md_vec_length(md_vec_sub(x[i], x[j]));
}

/* In Hermite's basis. */
static double from_table(const subject *s, double x)
{
    const double step = s->term->parameter[2], place = (x - s->term->parameter[1]) / step,
                 t = place - floor(place);
    const md_table_point *end = s->r->system->table_points.at + s->term->first_point + (int)place;
    return (1 + 2 * t) * pow(1 - t, 2) * end[0].value + t * pow(1 - t, 2) * step * end[0].slope +
           t * t * (3 - 2 * t) * end[1].value + t * t * (t - 1) * step * end[1].slope;
}

static double power_series(const double *factor, double x)
{
    return factor[0] + factor[1] * x + factor[2] * pow(x, 2) + factor[3] * pow(x, 3) + factor[4] * pow(x, 4);
}

static double capped(const double *p, double angle)
{
    return fmin(fmax(angle, acos(p[2])), acos(-p[2]));
}

static double energy_of(const void *context, const md_vec *x)
{
    const subject *s = context;
    const double *p = s->term->parameter;
    const double value = s->atoms == 2   ? apart(x, 0, 1)
                         : s->atoms == 3 ? reference_angle(x[0], x[1], x[2])
                                         : reference_torsion(x[0], x[1], x[2], x[3]);
    switch (s->term->form) {
    case MD_SPECIAL_POLYNOMIAL:
        return power_series(p + 1, value - p[0]);
    case MD_SPECIAL_MORSE:
        return p[0] * pow(1 - exp(-p[2] * (value - p[1])), 2);
    case MD_SPECIAL_FENE:
        return -p[0] * p[1] * p[1] * log(1 - pow(value / p[1], 2));
    case MD_SPECIAL_BARE_PAIR:
        return p[1] * pow(value, -12) - p[2] * pow(value, -6);
    case MD_SPECIAL_TABLE:
        return p[0] * from_table(s, value);
    case MD_SPECIAL_RESTRICTED:
        return p[0] * pow((cos(value) - cos(p[1])) / sin(value), 2);
    case MD_SPECIAL_CAPPED_ANGLE:
        return p[0] * pow(capped(p, value) - p[1], 2);
    case MD_SPECIAL_LINEAR_ANGLE:
        return p[0] * pow(md_vec_length(md_vec_step(md_vec_scale(p[1], md_vec_sub(x[0], x[1])), 1 - p[1],
                                                    md_vec_sub(x[2], x[1]))),
                          2);
    case MD_SPECIAL_BOND_BOND:
        return p[0] * (apart(x, 0, 1) - p[1]) * (apart(x, 2, 1) - p[2]);
    case MD_SPECIAL_BOND_ANGLE:
        return p[0] * (apart(x, 0, 1) - p[1] + apart(x, 2, 1) - p[2]) * (apart(x, 0, 2) - p[3]);
    case MD_SPECIAL_BENDING_TORSION:
        return power_series(p, cos(value)) *
               pow(sin(reference_angle(x[0], x[1], x[2])) * sin(reference_angle(x[1], x[2], x[3])), 3);
    default: {
        const md_vec other = s->atoms == 2 ? md_vec_of(0, 0, 1) : md_vec_sub(x[3], x[2]);
        return p[0] * (1 - cos(p[2] * (reference_angle(md_vec_sub(x[1], x[0]), (md_vec){0}, other) - p[1])));
    }
    }
}

static double coulomb_of(const subject *s, const md_vec *x)
{
    const double product = s->term->form == MD_SPECIAL_BARE_PAIR ? s->term->parameter[0] : 0;
    return s->r->protocol->interactions.coulomb_constant * product / apart(x, 0, 1);
}

/* That whose gradient is the force. A capped angle goes on as a straight line in the cosine. */
static double potential_of(const void *context, const md_vec *x)
{
    const subject *s = context;
    if (s->term->form != MD_SPECIAL_CAPPED_ANGLE)
        return energy_of(s, x) + coulomb_of(s, x);
    const double *p = s->term->parameter, angle = reference_angle(x[0], x[1], x[2]), held = capped(p, angle);
    return energy_of(s, x) - 2 * p[0] * (held - p[1]) / sin(held) * (cos(angle) - cos(held));
}

/* Here `x` holds the vector of each pair, and `atoms` counts the pairs. */
static double set_offset(const subject *s, const md_vec *x)
{
    double sum = 0;
    for (int k = 0; k < s->atoms; k++)
        sum += pow(md_vec_length(x[k]), -6);
    const double distance = pow(sum, -1.0 / 6);
    return distance - fmin(fmax(distance, s->term->parameter[1]), s->term->parameter[2]);
}

static double set_energy(const void *context, const md_vec *x)
{
    const subject *s = context;
    const double *p = s->term->parameter, off = set_offset(s, x), most = p[3] - p[2];
    return off > most ? p[0] * most * (2 * off - most) : p[0] * off * off;
}

static void add_pair_set(reference *r, const md_special *set, const md_special *end)
{
    md_vec x[MOST_PAIRS];
    subject s = {r, set, 0};
    for (const md_special *t = set; t < end && (t == set || t->form == MD_SPECIAL_FURTHER_PAIR); t++)
        x[s.atoms++] = reference_nearest(r, md_vec_sub(r->position[t->atom[1]], r->position[t->atom[0]]));
    reference_add_energy(r, MD_KERNEL_OF(special), set->energy, set_energy(&s, x));
    const double *p = set->parameter, even = 2 * p[0] * fmin(set_offset(&s, x) / s.atoms, p[3] - p[2]);
    for (int k = 0; k < s.atoms; k++) {
        const md_vec slope = set->form == MD_SPECIAL_PAIR_SET
                                 ? reference_gradient(set_energy, &s, x, k)
                                 : md_vec_scale(even / md_vec_length(x[k]), x[k]);
        reference_add_force(r, MD_KERNEL_OF(special), set[k].atom[1], md_vec_scale(-1, slope), x[k]);
        reference_add_force(r, MD_KERNEL_OF(special), set[k].atom[0], slope, (md_vec){0});
    }
}

static void add_special(reference *r, const md_special *term)
{
    const subject s = {r, term, 2 + (term->atom[2] >= 0) + (term->atom[3] >= 0)};
    md_vec x[4] = {{{0}}};
    if (reference_skips(r, term->atom, s.atoms))
        return;
    reference_gather(r, term->atom, s.atoms, x);
    reference_add_energy(r, MD_KERNEL_OF(special), term->energy, energy_of(&s, x));
    reference_add_energy(r, MD_KERNEL_OF(special), MD_E_COULOMB, coulomb_of(&s, x));
    for (int k = 0; k < s.atoms; k++)
        reference_add_force(r, MD_KERNEL_OF(special), term->atom[k],
                            md_vec_scale(-1, reference_gradient(potential_of, &s, x, k)),
                            md_vec_sub(x[k], x[0]));
}

void reference_add_specials(reference *r)
{
    const md_special *term = r->system->specials.at;
    for (size_t t = 0, count = r->system->specials.count; t < count; t++)
        if (term[t].form < MD_SPECIAL_PAIR_SET)
            add_special(r, &term[t]);
        else if (term[t].form != MD_SPECIAL_FURTHER_PAIR)
            add_pair_set(r, &term[t], term + count);
}
