#include "bonded/cmap.h"

#include <math.h>
#include <stdlib.h>

/* A periodic cubic spline's slopes obey s[i-1] + 4 s[i] + s[i+1] = 3 (y[i+1] - y[i-1]), whose inverse falls
 * off as powers of sqrt(3) - 2. */
static void spline_slopes(double *slope, const double *value, int size, size_t stride)
{
    enum { REACH = 30 };
    for (int i = 0; i < size; i++) {
        double sum = 0, weight = 3;
        for (int k = 1; k <= REACH; k++, weight *= sqrt(3) - 2)
            sum += weight * (value[(i + k) % size * stride] - value[(i + REACH * size - k) % size * stride]);
        slope[i * stride] = sum * (2 - sqrt(3));
    }
}

md_status md_cmap_patches(double (*patch)[4][4], const double *energy, int size, md_error *err)
{
    /* Powers of t from the values at 0 and 1 and the slopes there. */
    static const double hermite[4][4] = {{1, 0, 0, 0}, {0, 0, 1, 0}, {-3, 3, -2, -1}, {2, -2, 1, 1}};
    const size_t nodes = (size_t)size * size;
    double *by_u = calloc(3 * nodes, sizeof *by_u);
    if (!by_u)
        return md_out_of_memory(err);
    double *by_v = by_u + nodes, *by_both = by_v + nodes;
    for (size_t i = 0; i < (size_t)size; i++) {
        spline_slopes(by_u + i, energy + i, size, size);
        spline_slopes(by_v + i * size, energy + i * size, size, 1);
    }
    for (int j = 0; j < size; j++)
        spline_slopes(by_both + j, by_v + j, size, size);
    const double *known[2][2] = {{energy, by_v}, {by_u, by_both}};
    for (size_t node = 0; node < nodes; node++)
        for (int power = 0; power < 16; power++) {
            double sum = 0;
            for (int a = 0; a < 4; a++)
                for (int b = 0; b < 4; b++)
                    sum += hermite[power / 4][a] * hermite[power % 4][b] *
                           known[a / 2][b / 2][(node / size + a % 2) % size * size + (node + b % 2) % size];
            patch[node][power / 4][power % 4] = sum;
        }
    free(by_u);
    return MD_OK;
}
