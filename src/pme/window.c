#include "pme/window.h"

#include "model/units.h"
#include "pme/polynomial.h"

#include <math.h>
#include <string.h>

/* Point p of a spline of order n has weight M_n(x), x = t + n - p - 1/2, and
 * (n - 1) M_n(x) = x M_{n-1}(x) + (n - x) M_{n-1}(x - 1). */
md_window md_window_bspline(int order)
{
    md_window spline = {.order = 1, .piece = {{1}}};
    for (int n = 2; n <= order; n++) {
        md_window next = {.order = n};
        for (int p = 0; p < n - 1; p++) {
            double rising[MD_MAX_MESH_ORDER + 1], falling[MD_MAX_MESH_ORDER + 1];
            memcpy(rising, spline.piece[p], sizeof rising);
            memcpy(falling, spline.piece[p], sizeof falling);
            md_polynomial_times_line(rising, n - 2, n - p - 1.5, 1);
            md_polynomial_times_line(falling, n - 2, p + 0.5, -1);
            for (int i = 0; i < n; i++) {
                next.piece[p + 1][i] += rising[i] / (n - 1);
                next.piece[p][i] += falling[i] / (n - 1);
            }
        }
        spline = next;
    }
    return spline;
}

double md_bspline_deconvolution(const md_window *spline, int m, int grid)
{
    /* An odd order has a zero at the Nyquist frequency; by custom it takes its neighbours' value. */
    if (spline->order % 2 && 2 * m == grid)
        m--;
    double real = 0, imaginary = 0;
    for (int p = 0; p < spline->order; p++) {
        const double weight = md_polynomial_value(spline->piece[p], spline->order, -0.5);
        real += weight * cos(2 * MD_PI * m * p / grid);
        imaginary += weight * sin(2 * MD_PI * m * p / grid);
    }
    return 1 / (real * real + imaginary * imaginary);
}
