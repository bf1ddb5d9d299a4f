#include "pme/splitting.h"

#include "model/units.h"
#include "pme/polynomial.h"

#include <math.h>
#include <string.h>

/* Errors of a fitted S, as shares of the bare force at the cutoff. */
static const double wanted_fit_error = 1e-9, worst_fit_error = 1e-6;

/* The table ends where a Gaussian F is exp(-this). */
static const double gaussian_depth = 30;

enum { FIT_NODES = 64 };

static double ball_series(double kc, int ball)
{
    double sum = 1, term = 1;
    for (int i = 1; fabs(term) > 1e-18; i++) {
        term *= -kc * kc / (2 * i * (2 * (i + ball) + 3));
        sum += term;
    }
    return sum;
}

/* Ball j gives (2j+3)!! j_{j+1}(kc)/kc^{j+1}. The recurrence of the spherical Bessel functions is stable
 * while their order stays below the argument. */
void md_ball_transforms(double kc, int count, double *transform)
{
    if (kc < count) {
        for (int j = 0; j < count; j++)
            transform[j] = ball_series(kc, j);
        return;
    }
    double older = cos(kc), old = sin(kc) / kc;
    for (int j = 0; j < count; j++) {
        transform[j] = (2 * j + 1) * (2 * j + 3) * (old - older) / (kc * kc);
        older = old;
        old = transform[j];
    }
}

/* F and its derivative by k^2, which the virial needs to be continuous. */
static md_knot compact_knot(const md_ball_mix *mix, double cutoff, double k2)
{
    double transform[MD_MAX_BALLS + 1] = {0};
    md_ball_transforms(sqrt(k2) * cutoff, mix->count + 1, transform);
    md_knot knot = {0, 0};
    for (int j = 0; j < mix->count; j++) {
        knot.value += mix->share[j] * transform[j];
        knot.slope -= mix->share[j] * transform[j + 1] * cutoff * cutoff / (2 * (2 * j + 5));
    }
    return knot;
}

void md_split_compact(md_mesh_plan *plan, double cutoff, const md_ball_mix *mix, double reach)
{
    plan->cutoff = cutoff;
    plan->compact = true;
    plan->smooth_degree = mix->count;
    memset(plan->smooth, 0, sizeof plan->smooth);

    /* Ball j's potential is the series of 1/r in 1 - r^2/cutoff^2 = (1 - t)/2, up to the power j + 1. */
    double term[MD_MAX_BALLS + 1] = {1 / cutoff}, share_left = 1;
    plan->smooth[0] = term[0];
    for (int j = 0; j < mix->count; j++) {
        const double ratio = (2 * j + 1) / (4.0 * (j + 1));
        md_polynomial_times_line(term, j, ratio, -ratio);
        for (int i = 0; i <= j + 1; i++)
            plan->smooth[i] += share_left * term[i];
        share_left -= mix->share[j];
    }

    md_knot from = compact_knot(mix, cutoff, 0);
    plan->short_range_integral = -4 * MD_PI * from.slope;
    plan->spectrum_step = reach * reach / MD_SPECTRUM_INTERVALS;
    for (int n = 0; n < MD_SPECTRUM_INTERVALS; n++) {
        const md_knot to = compact_knot(mix, cutoff, (n + 1) * plan->spectrum_step);
        md_hermite_cubic(from, to, plan->spectrum_step, plan->spectrum[n]);
        from = to;
    }
}

/* cutoff times dS/dt, where b is beta times the cutoff. */
static double gaussian_slope(double b, double t)
{
    const double z2 = b * b * (t + 1) / 2;
    double sum = 0, term = 1.0 / 3; /* a series of positive terms, as the closed form cancels near r = 0 */
    for (int i = 0; term > 1e-18 * sum; i++) {
        sum += term;
        term *= 2 * z2 / (2 * i + 5);
    }
    return -b * b * b * exp(-z2) * sum / sqrt(MD_PI);
}

static void slope_series(double (*slope_at)(double b, double t), double b, double chebyshev[FIT_NODES])
{
    memset(chebyshev, 0, FIT_NODES * sizeof *chebyshev);
    for (int node = 0; node < FIT_NODES; node++) {
        const double angle = MD_PI * (node + 0.5) / FIT_NODES, slope = slope_at(b, cos(angle));
        for (int i = 0; i < FIT_NODES; i++)
            chebyshev[i] += (i ? 2.0 : 1.0) / FIT_NODES * slope * cos(i * angle);
    }
}

/* The force is 4 r/cutoff^2 times dS/dt. */
static double force_error(const double chebyshev[FIT_NODES], int terms_kept)
{
    double dropped = 0;
    for (int i = terms_kept; i < FIT_NODES; i++)
        dropped += fabs(chebyshev[i]);
    return 4 * dropped;
}

static int least_degree(const double chebyshev[FIT_NODES], double wanted_error)
{
    int degree = 1;
    while (degree < MD_MAX_SMOOTH_DEGREE && force_error(chebyshev, degree) > wanted_error)
        degree++;
    return degree;
}

static void integrate_series(md_mesh_plan *plan, const double *chebyshev, double value_at_cutoff)
{
    double older[MD_MAX_SMOOTH_DEGREE + 1] = {0, 1}, old[MD_MAX_SMOOTH_DEGREE + 1] = {1}; /* T_-1 and T_0 */
    memset(plan->smooth, 0, sizeof plan->smooth);
    for (int n = 0; n < plan->smooth_degree; n++) {
        for (int i = 0; i <= n; i++)
            plan->smooth[i + 1] += chebyshev[n] * old[i] / ((i + 1) * plan->cutoff);
        for (int i = n + 1; i >= 0; i--) {
            const double next = (i ? 2 * old[i - 1] : 0) - older[i];
            older[i] = old[i];
            old[i] = next;
        }
    }
    plan->smooth[0] = value_at_cutoff - md_polynomial_value(plan->smooth, plan->smooth_degree, 1);
}

md_status md_split_gaussian(md_mesh_plan *plan, double cutoff, double beta, md_error *err)
{
    const double b = beta * cutoff;
    double chebyshev[FIT_NODES];
    slope_series(gaussian_slope, fmin(b, 10), chebyshev); /* far beyond any that fits */
    const int degree = least_degree(chebyshev, wanted_fit_error);
    if (force_error(chebyshev, degree) > worst_fit_error)
        return md_fail(err, MD_BAD_INPUT,
                       "the Ewald coefficient %g/A is too large for a cutoff of %g A; use a looser tolerance",
                       beta, cutoff);

    plan->cutoff = cutoff;
    plan->compact = false;
    plan->smooth_degree = degree;
    integrate_series(plan, chebyshev, erf(b) / cutoff);
    plan->short_range_integral = MD_PI / (beta * beta);

    const double decay = 1 / (4 * beta * beta);
    plan->spectrum_step = gaussian_depth / (decay * MD_SPECTRUM_INTERVALS);
    md_knot from = {1, -decay};
    for (int n = 0; n < MD_SPECTRUM_INTERVALS; n++) {
        const double value = exp(-decay * (n + 1) * plan->spectrum_step);
        const md_knot to = {value, -decay * value};
        md_hermite_cubic(from, to, plan->spectrum_step, plan->spectrum[n]);
        from = to;
    }
    return MD_OK;
}

/* The integral of s^n exp(-u s) for s from 0 to 1, as a series of positive terms. */
static double damped_moment(int n, double u)
{
    double sum = 0, term = 1.0 / (n + 1);
    for (int i = 0; term > 1e-18 * sum; i++) {
        sum += term;
        term *= u / (n + 2 + i);
    }
    return exp(-u) * sum;
}

/* cutoff^6 times dS/dt. S is beta^6/2 times the second of those moments, at u = (beta r)^2. */
static double dispersion_slope(double b, double t)
{
    return -pow(b, 8) / 4 * damped_moment(3, b * b * (t + 1) / 2);
}

/* F and its derivative by k. */
static md_knot dispersion_knot(double beta, double k)
{
    const double b = k / (2 * beta), scale = pow(MD_PI, 1.5) * beta * beta * beta / 3;
    const double gaussian = exp(-b * b), rest = b * sqrt(MD_PI) * erfc(b);
    return (md_knot){scale * (gaussian + 2 * b * b * (rest - gaussian)),
                     scale * 3 * b * (rest - gaussian) / beta};
}

md_status md_split_dispersion(md_mesh_plan *plan, double cutoff, double beta, bool in_double, md_error *err)
{
    /* The bare force at the cutoff is 6 in these units. For two water molecules at 9 A, this share of it is
     * less than the unit in which mixed precision sums forces. */
    const double coarse = 6 * 0.03, fine = 6 * (in_double ? 1e-9 : 1e-3), b = beta * cutoff;
    double chebyshev[FIT_NODES];
    slope_series(dispersion_slope, fmin(b, 10), chebyshev);
    const int fast = MD_DISPERSION_FORCE_DEGREE + 1;
    const int degree =
        !in_double && force_error(chebyshev, fast) <= coarse ? fast : least_degree(chebyshev, fine);
    if (force_error(chebyshev, degree) > coarse)
        return md_fail(err, MD_BAD_INPUT,
                       "the Ewald coefficient of dispersion, %g/A, is too large for a cutoff of %g A; use a "
                       "looser tolerance",
                       beta, cutoff);

    plan->cutoff = cutoff;
    plan->smooth_degree = degree;
    integrate_series(plan, chebyshev, pow(b, 6) / 2 * damped_moment(2, b * b) / cutoff);
    for (int i = 0; i <= degree; i++)
        plan->smooth[i] *= pow(cutoff, -5);

    /* F has a term in |k|^3, so the table goes by k. */
    plan->spectrum_step = 2 * beta * sqrt(gaussian_depth) / MD_SPECTRUM_INTERVALS;
    for (int n = 0; n < MD_SPECTRUM_INTERVALS; n++)
        md_hermite_cubic(dispersion_knot(beta, n * plan->spectrum_step),
                         dispersion_knot(beta, (n + 1) * plan->spectrum_step), plan->spectrum_step,
                         plan->spectrum[n]);
    return MD_OK;
}
