/* polynomial.h: polynomials as arrays of coefficients, lowest power first. Host only. */
#ifndef ANYMD_PME_POLYNOMIAL_H
#define ANYMD_PME_POLYNOMIAL_H

#include <math.h>

static inline double md_polynomial_value(const double *c, int degree, double t)
{
    double value = 0;
    for (int i = degree; i >= 0; i--)
        value = value * t + c[i];
    return value;
}

static inline double md_polynomial_slope(const double *c, int degree, double t)
{
    double slope = 0;
    for (int i = degree; i >= 1; i--)
        slope = slope * t + i * c[i];
    return slope;
}

typedef struct {
    double value, slope;
} md_knot;

/* The cubic in t from 0 to 1 that joins two knots `step` apart, in value and slope. */
static inline void md_hermite_cubic(md_knot from, md_knot to, double step, double c[4])
{
    const double rise = to.value - from.value, first = from.slope * step, last = to.slope * step;
    c[0] = from.value;
    c[1] = first;
    c[2] = 3 * rise - 2 * first - last;
    c[3] = first + last - 2 * rise;
}

/* Multiplies by a + b t in place; c needs room for degree + 2 coefficients. */
static inline void md_polynomial_times_line(double *c, int degree, double a, double b)
{
    c[degree + 1] = b * c[degree];
    for (int i = degree; i >= 1; i--)
        c[i] = a * c[i] + b * c[i - 1];
    c[0] *= a;
}

/* Lowers the degree by one, with the least error for t from -1 to 1, which it returns. */
static inline double md_polynomial_shorten(double *c, int degree)
{
    const double top = c[degree];
    double term = top; /* of that multiple of Chebyshev's polynomial */
    for (int k = 0, power = degree; power >= 0; k++, power -= 2) {
        c[power] -= term;
        term *= power < 2 ? 0 : -0.25 * power * (power - 1) / ((k + 1) * (degree - k - 1));
    }
    return ldexp(fabs(top), 1 - degree);
}

#endif
