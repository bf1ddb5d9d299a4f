/* polynomial.h: polynomials as arrays of coefficients, lowest power first. Host only. */
#ifndef ANYMD_PME_POLYNOMIAL_H
#define ANYMD_PME_POLYNOMIAL_H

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

/* Multiplies by a + b t in place; c needs room for degree + 2 coefficients. */
static inline void md_polynomial_times_line(double *c, int degree, double a, double b)
{
    c[degree + 1] = b * c[degree];
    for (int i = degree; i >= 1; i--)
        c[i] = a * c[i] + b * c[i - 1];
    c[0] *= a;
}

#endif
