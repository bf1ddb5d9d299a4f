#include "pme/least_squares.h"

#include <assert.h>
#include <stddef.h>

static double dot(const double *a, const double *b, int rows)
{
    double sum = 0;
#pragma omp simd simdlen(8) reduction(+ : sum)
    for (int r = 0; r < rows; r++)
        sum += a[r] * b[r];
    return sum;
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
#pragma omp simd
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
