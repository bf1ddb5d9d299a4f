#include "pme/least_squares.h"

#include <assert.h>
#include <stddef.h>

/* Separate partial sums let the compiler use vectors without changing the result. */
static double dot(const double *a, const double *b, int rows)
{
    double sum[4] = {0};
    int r = 0;
    for (; r + 4 <= rows; r += 4)
        for (int lane = 0; lane < 4; lane++)
            sum[lane] += a[r + lane] * b[r + lane];
    for (; r < rows; r++)
        sum[0] += a[r] * b[r];
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

/* Modified Gram-Schmidt: the columns are too nearly parallel for the normal equations. */
void md_least_squares(double *columns, int rows, int unknowns, double *x)
{
    assert(unknowns <= MD_MAX_UNKNOWNS);
    double overlap[MD_MAX_UNKNOWNS][MD_MAX_UNKNOWNS + 1] = {{0}}, first_norm[MD_MAX_UNKNOWNS] = {0};
    for (int i = 0; i < unknowns; i++)
        first_norm[i] = dot(columns + (ptrdiff_t)i * rows, columns + (ptrdiff_t)i * rows, rows);
    for (int i = 0; i < unknowns; i++) {
        const double *pivot = columns + (ptrdiff_t)i * rows, norm = dot(pivot, pivot, rows);
        if (!(norm > 1e-24 * first_norm[i]))
            continue;
        for (int j = i + 1; j <= unknowns; j++) {
            double *column = columns + (ptrdiff_t)j * rows;
            const double share = overlap[i][j] = dot(pivot, column, rows) / norm;
            for (int r = 0; r < rows; r++)
                column[r] -= share * pivot[r];
        }
    }
    for (int i = unknowns - 1; i >= 0; i--) {
        x[i] = -overlap[i][unknowns];
        for (int j = i + 1; j < unknowns; j++)
            x[i] -= overlap[i][j] * x[j];
    }
}
