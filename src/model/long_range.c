#include "model/long_range.h"

#include "model/dispersion.h"
#include "model/units.h"

#include <float.h>
#include <math.h>

int md_divide_out(int *n, int factor)
{
    int power = 0;
    for (; *n % factor == 0; power++)
        *n /= factor;
    return power;
}

int md_smooth_size(int least)
{
    for (int size = least + least % 2;; size += 2) {
        int rest = size;
        for (int factor = 2; factor <= 7; factor++)
            md_divide_out(&rest, factor);
        if (rest == 1)
            return size;
    }
}

double md_ewald_beta(double cutoff, double remainder)
{
    double low = 0, high = 30;
    for (int i = 0; i < 100; i++) {
        const double middle = (low + high) / 2;
        *(erfc(middle) > remainder ? &low : &high) = middle;
    }
    return low / cutoff;
}

/* What the switching takes from r^-n, between the switching distance and the cutoff. */
static double switched_away(const md_interactions *in, int n, double r)
{
    const double c = in->cutoff, s = in->switch_distance, m = n / 2.0;
    const double span = c - s, t = (r - s) / span;
    if (in->lj_form == MD_LJ_SHIFT)
        return pow(c, -n);
    if (in->lj_form == MD_LJ_SWITCH_R)
        return pow(r, -n) * t * t * t * (10 - 15 * t + 6 * t * t);
    if (in->lj_form == MD_LJ_FORCE_SWITCH_R) {
        const double cubic = -((n + 4) * c - (n + 1) * s) / 3, quartic = ((n + 3) * c - (n + 1) * s) / 4;
        return pow(c, -n) + n * span * pow(c, -n - 2) * (cubic * (pow(t, 3) - 1) + quartic * (pow(t, 4) - 1));
    }
    if (in->lj_form == MD_LJ_SWITCH_R2)
        return pow(r, -n) *
               (1 - pow(c * c - r * r, 2) * (c * c + 2 * r * r - 3 * s * s) / pow(c * c - s * s, 3));
    return pow(r, -n) - pow(pow(r, -m) - pow(c, -m), 2) * pow(c, m) / (pow(c, m) - pow(s, m));
}

/* The integral of r^2 times the part of r^-n that the pair kernel leaves out. */
static double missing_integral(const md_interactions *in, int n)
{
    enum { PANELS = 512 };
    const double c = in->cutoff, s = in->switch_distance;
    double integral = pow(c, 3 - n) / (n - 3);
    if (in->lj_form == MD_LJ_CUT)
        return integral;
    if (in->lj_form == MD_LJ_SHIFT)
        return integral + pow(c, 3 - n) / 3;
    const double h = (c - s) / PANELS;
    for (int i = 0; i <= PANELS; i++) {
        const double r = s + i * h, simpson = i == 0 || i == PANELS ? 1 : 2 + 2 * (i % 2);
        integral += r > 0 ? simpson * h / 3 * r * r * switched_away(in, n, r) : 0;
    }
    /* A force switch shifts everything below s. */
    return integral + (s > 0 ? switched_away(in, n, s) * s * s * s / 3 : 0);
}

/* Over the ordered pairs of atoms that have Lennard-Jones terms. */
typedef struct {
    double c12, c6, pairs;
} pair_sums;

/* What a mesh carries needs no correction, and neither does the rounding of a file's coefficients. */
static void add_pairs(pair_sums *sum, double pairs, const md_interactions *in, const md_system *system,
                      size_t a, size_t b)
{
    const md_lj *lj = &system->lj.at[a * (size_t)system->lj_type_count + b];
    const double left = lj->c6 - md_mixed_c6(system, in->dispersion.rule, a, b);
    sum->c12 += pairs * lj->c12, sum->c6 += fabs(left) > FLT_EPSILON * fabs(lj->c6) ? pairs * left : 0;
    sum->pairs += lj->c12 != 0 || lj->c6 != 0 ? pairs : 0;
}

/* `all` includes each atom with itself, and `own` is only that. */
static md_status sum_coefficients(const md_interactions *in, const md_system *system, pair_sums *all,
                                  pair_sums *own, md_error *err)
{
    const size_t types = (size_t)system->lj_type_count;
    double *population = calloc(types + 1, sizeof *population);
    if (!population)
        return md_out_of_memory(err);
    for (size_t i = 0; i < system->atoms.count; i++)
        population[system->atoms.at[i].lj_type]++;
    *all = *own = (pair_sums){0};
    for (size_t a = 0; a < types; a++) {
        add_pairs(own, population[a], in, system, a, a);
        for (size_t b = 0; b < types; b++)
            add_pairs(all, population[a] * population[b], in, system, a, b);
    }
    free(population);
    return MD_OK;
}

static void set_tail(md_interactions *in, double c12, double c6)
{
    in->tail_energy = 2 * MD_PI * (c12 * missing_integral(in, 12) - c6 * missing_integral(in, 6));
    /* Integration by parts turns the virial into the energy, plus the step of a potential that is cut. */
    in->tail_virial = in->tail_energy;
    if (in->lj_form == MD_LJ_CUT)
        in->tail_virial += 2 * MD_PI / 3 * (c12 * pow(in->cutoff, -9) - c6 * pow(in->cutoff, -3));
}

md_status md_set_lj_tail(md_interactions *in, const md_system *system, md_error *err)
{
    pair_sums sum, own;
    MD_TRY(sum_coefficients(in, system, &sum, &own, err));
    set_tail(in, sum.c12, sum.c6);
    return MD_OK;
}

md_status md_set_distinct_pair_tail(md_interactions *in, const md_system *system, md_error *err)
{
    pair_sums sum, own;
    MD_TRY(sum_coefficients(in, system, &sum, &own, err));
    const double scale = own.pairs * own.pairs / fmax(1, sum.pairs - own.pairs);
    set_tail(in, scale * (sum.c12 - own.c12), scale * (sum.c6 - own.c6));
    return MD_OK;
}

md_status md_set_mean_pair_tail(md_interactions *in, const md_system *system, bool repulsion, md_error *err)
{
    const size_t atoms = system->atoms.count, listed = system->exclusions.count;
    pair_sums sum, own;
    MD_TRY(sum_coefficients(in, system, &sum, &own, err));
    for (size_t k = 0; k < listed + atoms; k++) {
        const md_atom *a = &system->atoms
                                .at[k < listed ? (size_t)system->exclusions.at[k].atom[0] : k - listed],
                      *b = k < listed ? &system->atoms.at[system->exclusions.at[k].atom[1]] : a;
        add_pairs(&sum, a == b ? -1 : -2, in, system, (size_t)a->lj_type, (size_t)b->lj_type);
    }
    const double n = (double)atoms, pairs = fmax(1, n * (n - 1) - 2 * (double)listed);
    const double c12 = repulsion ? sum.c12 / pairs : 0, c6 = sum.c6 / pairs, s = in->switch_distance;
    set_tail(in, n * n * c12, n * n * c6);
    /* The integral undoes a shift for each atom with itself too. */
    if (in->lj_form == MD_LJ_SHIFT || in->lj_form >= MD_LJ_FORCE_SWITCH_R3)
        in->tail_constant = -n / 2 * (c12 * switched_away(in, 12, s) - c6 * switched_away(in, 6, s));
    return MD_OK;
}
