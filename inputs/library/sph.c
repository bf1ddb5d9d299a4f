/* sph.c: the artificial stress of smoothed particle hydrodynamics, on anymd's pair list. Units are SI.
 *
 *     sph [PARTICLES [OPTION...]]     as in: sph 1000000 --device gpu
 *
 * Per particle and axis, R = -0.3 sigma where the diagonal stress sigma is positive, and else 0. Per pair,
 * with the cubic spline W and f = (W(r)/W(spacing))^6, particle i gains m_j f (R_i/rho_i^2 + R_j/rho_j^2)
 * dW/dx, and j loses the same with m_i. The program fails unless its kernel agrees with a serial loop, and
 * gives the same bits from a second, different list. */
#include <anymd/pair_list.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef _OPENMP
#include <omp.h>
#endif

#define PI 3.14159265358979323846
#define SPACING 1e-3
#define SMOOTHING (1.2 * SPACING)
#define SUPPORT (2 * SMOOTHING)
#define TOLERANCE 1e-12 /* of a difference, over the particle's sum of the sizes of its terms */

typedef struct {
    double mass, density, stress[3];
} particle;

typedef double vector[3];

/* The kernel. Each particle sums its own row, so nothing is shared and the order of the sum is fixed. */

static double positive_part(double x)
{
    return x > 0 ? x : 0;
}

/* W, times pi h^3, at q = r/h. */
static double spline(double q)
{
    const double outer = positive_part(2 - q), inner = positive_part(1 - q);
    return outer * outer * outer / 4 - inner * inner * inner;
}

static double spline_slope(double q)
{
    const double outer = positive_part(2 - q), inner = positive_part(1 - q);
    return 3 * (inner * inner - outer * outer / 4);
}

static double repulsion(const particle *p, int axis)
{
    return -0.3 * positive_part(p->stress[axis]) / (p->density * p->density);
}

static void artificial_stress(anymd_rows rows, const particle *p, vector *acceleration)
{
    const int n = rows.particles;
#pragma omp target teams distribute parallel for if (target : !rows.on_host) device(rows.device)             \
    map(to : rows, p[ : n]) map(from : acceleration[ : n])
    for (int i = 0; i < n; i++) {
        vector sum = {0, 0, 0}, d;
        for (int64_t k = rows.first[i]; k < rows.first[i + 1]; k++) {
            const int j = rows.partner[k];
            const double r = sqrt(anymd_separation(&rows, i, j, d)), q = r / SMOOTHING;
            if (r == 0 || q >= 2)
                continue;
            const double ratio = spline(q) / spline(SPACING / SMOOTHING), cube = ratio * ratio * ratio;
            const double gradient =
                spline_slope(q) / (PI * SMOOTHING * SMOOTHING * SMOOTHING * SMOOTHING * r);
            for (int a = 0; a < 3; a++)
                sum[a] +=
                    p[j].mass * cube * cube * (repulsion(&p[i], a) + repulsion(&p[j], a)) * gradient * d[a];
        }
        for (int a = 0; a < 3; a++)
            acceleration[i][a] = sum[a];
    }
}

/* The check: a serial loop that takes each pair once, from cells of its own, and shares no code with the
 * kernel. */

static void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory) {
        fputs("sph: out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

static double textbook_w(double r, double *slope)
{
    const double q = r / SMOOTHING, norm = 1 / (PI * pow(SMOOTHING, 3));
    *slope = norm / SMOOTHING * (q < 1 ? -3 * q + 2.25 * q * q : -0.75 * pow(2 - q, 2));
    return norm * (q < 1 ? 1 - 1.5 * q * q + 0.75 * q * q * q : 0.25 * pow(2 - q, 3));
}

typedef struct {
    vector acceleration;
    double size; /* the sum of the sizes of its terms */
} expectation;

static void add_pair(vector *x, const particle *p, int i, int j, expectation *out)
{
    const vector d = {x[i][0] - x[j][0], x[i][1] - x[j][1], x[i][2] - x[j][2]};
    const double r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
    if (r2 == 0 || r2 >= SUPPORT * SUPPORT)
        return;
    double slope, unused;
    const double f = pow(textbook_w(sqrt(r2), &slope) / textbook_w(SPACING, &unused), 6);
    for (int a = 0; a < 3; a++) {
        const double r_i = p[i].stress[a] > 0 ? -0.3 * p[i].stress[a] : 0;
        const double r_j = p[j].stress[a] > 0 ? -0.3 * p[j].stress[a] : 0;
        const double term =
            f * (r_i / pow(p[i].density, 2) + r_j / pow(p[j].density, 2)) * slope * d[a] / sqrt(r2);
        out[i].acceleration[a] += p[j].mass * term;
        out[j].acceleration[a] -= p[i].mass * term;
        out[i].size += fabs(p[j].mass * term);
        out[j].size += fabs(p[i].mass * term);
    }
}

/* Coordinates lie from 0 to `width`. A layer of empty cells surrounds them. */
static void serial_loop(int n, vector *x, const particle *p, double width, expectation *out)
{
    const size_t side = (size_t)(width / SUPPORT) + 3;
    int *last = zeroed(side * side * side, sizeof *last), *before = zeroed(n, sizeof *before);
    for (int i = 0; i < n; i++) {
        size_t cell = 0;
        for (int a = 0; a < 3; a++)
            cell = cell * side + (size_t)(x[i][a] / SUPPORT) + 1;
        for (size_t near = 0; near < 27; near++) {
            const size_t other = cell + ((near / 9 - 1) * side + near / 3 % 3 - 1) * side + near % 3 - 1;
            for (int j = last[other] - 1; j >= 0; j = before[j] - 1)
                add_pair(x, p, i, j, out);
        }
        before[i] = last[cell];
        last[cell] = i + 1;
    }
    free(last);
    free(before);
}

/* The experiment. */

static double uniform(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (double)(state >> 11) * 0x1p-53;
}

/* A block of metal with free faces: a shaken lattice, squeezed towards one end, in tension and compression.
 * Returns its width. */
static double make_block(int n, vector *x, particle *p)
{
    const int side = (int)ceil(cbrt(n) - 1e-9);
    for (int i = 0; i < n; i++) {
        const int node[3] = {i % side, i / side % side, i / side / side};
        for (int a = 0; a < 3; a++) {
            x[i][a] = SPACING * (node[a] + 0.2 + 0.6 * uniform());
            p[i].stress[a] = 1e8 * (2 * uniform() - 1);
        }
        x[i][0] *= 0.7 + 0.3 * x[i][0] / (side * SPACING);
        p[i].density = 2700 * (0.9 + 0.2 * uniform());
        p[i].mass = 2700 * pow(SPACING, 3) * (0.9 + 0.2 * uniform());
    }
    return side * SPACING;
}

static double seconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void check(anymd_status status)
{
    if (status != ANYMD_OK) {
        fprintf(stderr, "sph: %s\n", anymd_message());
        exit((int)status);
    }
}

/* The library may have code for a GPU when this program has none. */
static int has_device_code(void)
{
    int on_device = 0;
#ifdef _OPENMP
#pragma omp target map(from : on_device)
    on_device = !omp_is_initial_device();
#endif
    return on_device;
}

static void run(int n, vector *x, const particle *p, double skin, const char *const *options, vector *result)
{
    anymd_pair_list *list;
    anymd_rows rows;
    check(anymd_pair_list_create(&list, n, SUPPORT, skin, options));
    const double began = seconds();
    check(anymd_pair_list_update(list, x[0], NULL, &rows));
    const double listed = seconds();
    if (!rows.on_host && !has_device_code()) {
        fprintf(stderr, "sph: this program was not compiled for %s\n", anymd_pair_list_device(list));
        exit(2);
    }
    artificial_stress(rows, p, result);
    printf("%s: %lld pairs listed in %.3f s, kernel and copies %.3f s\n", anymd_pair_list_device(list),
           (long long)rows.pairs, listed - began, seconds() - listed);
    anymd_pair_list_destroy(list);
}

int main(int argc, char **argv)
{
    static const char *const on_host[] = {"--device", "host", NULL};
    const long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1000000;
    if (count < 1 || count > 100000000) {
        fputs("usage: sph [PARTICLES [OPTION...]]\n", stderr);
        return 2;
    }
    const int n = (int)count;
    const char *const *options = argc > 2            ? (const char *const *)argv + 2
                                 : has_device_code() ? NULL
                                                     : on_host;
    vector *x = zeroed(n, sizeof *x), *first = zeroed(n, sizeof *first), *second = zeroed(n, sizeof *second);
    particle *p = zeroed(n, sizeof *p);
    expectation *expected = zeroed(n, sizeof *expected);
    const double width = make_block(n, x, p);

    run(n, x, p, 0, options, first);
    run(n, x, p, SUPPORT / 20, options, second);
    const double began = seconds();
    serial_loop(n, x, p, width, expected);
    printf("serial loop: %.3f s\n", seconds() - began);

    double worst = 0;
    int wrong = 0;
    for (int i = 0; i < n; i++)
        for (int a = 0; a < 3; a++) {
            const double difference = fabs(first[i][a] - expected[i].acceleration[a]);
            wrong += !(difference <= TOLERANCE * expected[i].size);
            worst = fmax(worst, difference / expected[i].size);
        }
    const int repeats = memcmp((const char *)first, (const char *)second, n * sizeof *first) == 0;
    printf("%d particles: %s the serial loop (largest relative difference %.1e), and %s\n", n,
           wrong ? "DISAGREES with" : "agrees with", worst,
           repeats ? "repeats bit for bit" : "DOES NOT repeat");
    free(x), free(first), free(second), free(p), free(expected);
    return wrong || !repeats;
}
