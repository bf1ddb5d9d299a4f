/* rows.h: what a pair kernel reads; pair_list.h fills it. Pass it to a target region with map(to : rows). */
#ifndef ANYMD_ROWS_H
#define ANYMD_ROWS_H

#include <stdint.h>

typedef struct {
    int32_t particles;
    int32_t device;  /* OpenMP's number of the device that holds the three arrays */
    int32_t on_host; /* whether that is the host, so that plain code can read them */
    int32_t periodic_edges;

    const double *position;
    const int64_t
        *first; /* the row of particle i is partner[first[i]] up to, but not, partner[first[i + 1]] */
    const int32_t *partner;

    double edge[3][3], dual[3][3]; /* dual[e] . r counts edges e */
    int64_t pairs, builds;
} anymd_rows;

/* Sets d to a - b, at the nearest image if that is within the cutoff. Returns its square. */
static inline double anymd_difference(const anymd_rows *rows, const double a[3], const double b[3],
                                      double d[3])
{
    for (int k = 0; k < 3; k++)
        d[k] = a[k] - b[k];
    for (int e = 0; e < rows->periodic_edges; e++) {
        const double *dual = rows->dual[e];
        const double edges = __builtin_rint(dual[0] * d[0] + dual[1] * d[1] + dual[2] * d[2]);
        for (int k = 0; k < 3; k++)
            d[k] -= edges * rows->edge[e][k];
    }
    return d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
}

/* The same from particle j to particle i. */
static inline double anymd_separation(const anymd_rows *rows, int32_t i, int32_t j, double d[3])
{
    return anymd_difference(rows, rows->position + 3 * (int64_t)i, rows->position + 3 * (int64_t)j, d);
}

#endif
