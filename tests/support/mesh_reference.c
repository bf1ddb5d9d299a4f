#include "support/mesh_reference.h"

#include "model/units.h"
#include "pme/polynomial.h"

#include <assert.h>
#include <complex.h>
#include <fftw3.h>
#include <math.h>
#include <string.h>

typedef struct {
    int point[3][MD_MAX_MESH_ORDER];
    double weight[3][MD_MAX_MESH_ORDER], slope[3][MD_MAX_MESH_ORDER];
} stencil;

static stencil stencil_at(const md_mesh_plan *plan, const md_cell *cell, md_vec position)
{
    md_vec dual[3];
    md_cell_dual(cell, dual);
    stencil s = {0};
    for (int d = 0; d < 3; d++) {
        const int n = plan->grid[d];
        const double u = n * md_vec_dot(dual[d], md_vec_sub(position, cell->origin)) + plan->grid_shift;
        const double start = u + 1 - plan->order / 2.0, first = floor(start), t = start - first - 0.5;
        for (int p = 0; p < plan->order; p++) {
            s.point[d][p] = (((int)first + p) % n + n) % n;
            s.weight[d][p] = md_polynomial_value(plan->window[p], plan->order, t);
            s.slope[d][p] = n * md_polynomial_slope(plan->window[p], plan->order, t);
        }
    }
    return s;
}

static size_t grid_index(const md_mesh_plan *plan, int x, int y, int z)
{
    return ((size_t)x * plan->grid[1] + y) * plan->grid[2] + z;
}

static void spread(const md_mesh_plan *plan, const stencil *s, double charge, fftw_complex *grid)
{
    for (int a = 0; a < plan->order; a++)
        for (int b = 0; b < plan->order; b++)
            for (int c = 0; c < plan->order; c++)
                grid[grid_index(plan, s->point[0][a], s->point[1][b], s->point[2][c])] +=
                    charge * s->weight[0][a] * s->weight[1][b] * s->weight[2][c];
}

/* The potential's gradient by fractional coordinates. */
static md_vec gather(const md_mesh_plan *plan, const stencil *s, const fftw_complex *grid)
{
    md_vec gradient = md_vec_of(0, 0, 0);
    for (int a = 0; a < plan->order; a++)
        for (int b = 0; b < plan->order; b++)
            for (int c = 0; c < plan->order; c++) {
                const double v =
                    creal(grid[grid_index(plan, s->point[0][a], s->point[1][b], s->point[2][c])]);
                gradient.x += v * s->slope[0][a] * s->weight[1][b] * s->weight[2][c];
                gradient.y += v * s->weight[0][a] * s->slope[1][b] * s->weight[2][c];
                gradient.z += v * s->weight[0][a] * s->weight[1][b] * s->slope[2][c];
            }
    return gradient;
}

static md_vec combine(const md_vec basis[3], md_vec amount)
{
    return md_vec_step(md_vec_step(md_vec_scale(amount.x, basis[0]), amount.y, basis[1]), amount.z, basis[2]);
}

static void add_inverse_volume_term(coulomb_sums *sums, double energy)
{
    sums->energy += energy;
    for (int d = 0; d < 3; d++)
        sums->virial.at[d][d] += energy;
}

/* Adds scale F/k^2, where `slope` is dF/d(k^2). */
static void add_mode(coulomb_sums *sums, md_vec k, double scale, double f, double slope)
{
    const double k2 = md_vec_dot(k, k);
    add_inverse_volume_term(sums, scale * f / k2);
    md_tensor_add_outer(&sums->virial, 2 * scale * (slope - f / k2) / k2, k, k);
}

/* Adds one wave number's energy and virial, and returns its G/V. */
static double solve_mode(const md_mesh_plan *plan, const md_vec dual[3], double volume, const int m[3],
                         double complex transform, coulomb_sums *sums)
{
    const md_vec k = md_vec_scale(2 * MD_PI, combine(dual, md_vec_of(m[0], m[1], m[2])));
    const double k2 = md_vec_dot(k, k), place = k2 / plan->spectrum_step;
    if (k2 == 0 || place >= MD_SPECTRUM_INTERVALS)
        return 0;
    double scale = 4 * MD_PI / volume;
    for (int d = 0; d < 3; d++)
        scale *= plan->deconvolution[d][abs(m[d])] * (2 * abs(m[d]) == plan->grid[d] ? 0.5 : 1);
    const double *cubic = plan->spectrum[(int)place], t = place - floor(place);
    const double f = md_polynomial_value(cubic, 3, t);
    add_mode(sums, k, scale * creal(transform * conj(transform)) / 2, f,
             md_polynomial_slope(cubic, 3, t) / plan->spectrum_step);
    return scale * f / k2;
}

static void transform_in_place(const md_mesh_plan *plan, fftw_complex *grid, int sign)
{
    fftw_plan transform = fftw_plan_dft(3, plan->grid, grid, grid, sign, FFTW_ESTIMATE);
    fftw_execute(transform);
    fftw_destroy_plan(transform);
}

void reference_mesh(const md_mesh_plan *plan, const point_charges *charges, coulomb_sums *sums)
{
    const int *n = plan->grid;
    const size_t points = (size_t)n[0] * n[1] * n[2];
    fftw_complex *density = calloc(2 * points, sizeof *density);
    assert(density);
    fftw_complex *potential = density + points;
    const double volume = md_cell_volume(&charges->cell);
    md_vec dual[3];
    md_cell_dual(&charges->cell, dual);

    for (size_t i = 0; i < charges->count; i++) {
        const stencil s = stencil_at(plan, &charges->cell, charges->position[i]);
        spread(plan, &s, charges->charge[i], density);
    }
    transform_in_place(plan, density, FFTW_FORWARD);
    int m[3];
    for (m[0] = -plan->modes[0]; m[0] <= plan->modes[0]; m[0]++)
        for (m[1] = -plan->modes[1]; m[1] <= plan->modes[1]; m[1]++)
            for (m[2] = -plan->modes[2]; m[2] <= plan->modes[2]; m[2]++) {
                const size_t at =
                    grid_index(plan, (m[0] + n[0]) % n[0], (m[1] + n[1]) % n[1], (m[2] + n[2]) % n[2]);
                potential[at] += density[at] * solve_mode(plan, dual, volume, m, density[at], sums);
            }
    transform_in_place(plan, potential, FFTW_BACKWARD);
    for (size_t i = 0; i < charges->count; i++) {
        const stencil s = stencil_at(plan, &charges->cell, charges->position[i]);
        sums->force[i] =
            md_vec_step(sums->force[i], -charges->charge[i], combine(dual, gather(plan, &s, potential)));
    }
    free(density);
}

/* S and dS/d(r^2): the plan's, or erf(beta r)/r if there is none. */
typedef struct {
    const md_mesh_plan *plan;
    double beta, cutoff, short_range_integral;
} splitting;

static double smooth_part(const splitting *split, double r2, double *slope)
{
    const md_mesh_plan *plan = split->plan;
    if (plan) {
        const double scale = 2 / (plan->cutoff * plan->cutoff), t = scale * r2 - 1;
        *slope = scale * md_polynomial_slope(plan->smooth, plan->smooth_degree, t);
        return md_polynomial_value(plan->smooth, plan->smooth_degree, t);
    }
    const double beta = split->beta, peak = 2 * beta / sqrt(MD_PI);
    if (r2 == 0) {
        *slope = -peak * beta * beta / 3;
        return peak;
    }
    const double value = erf(beta * sqrt(r2)) / sqrt(r2);
    *slope = (peak * exp(-beta * beta * r2) - value) / (2 * r2);
    return value;
}

static void add_real_space(const splitting *split, const point_charges *charges, coulomb_sums *sums)
{
    assert(2 * split->cutoff <= md_cell_least_width(&charges->cell));
    md_vec dual[3];
    md_cell_dual(&charges->cell, dual);
    double net = 0, slope;
    for (size_t i = 0; i < charges->count; i++) {
        const double q = charges->charge[i];
        net += q;
        sums->energy -= q * q * smooth_part(split, 0, &slope) / 2;
        for (size_t j = 0; j < i; j++) {
            const md_vec d =
                md_cell_reduce(&charges->cell, dual, md_vec_sub(charges->position[i], charges->position[j]));
            const double r2 = md_vec_dot(d, d), product = q * charges->charge[j];
            if (r2 >= split->cutoff * split->cutoff)
                continue;
            sums->energy += product * (1 / sqrt(r2) - smooth_part(split, r2, &slope));
            const double push = product * (1 / (r2 * sqrt(r2)) + 2 * slope);
            sums->force[i] = md_vec_step(sums->force[i], push, d);
            sums->force[j] = md_vec_step(sums->force[j], -push, d);
            md_tensor_add_outer(&sums->virial, push, d, d);
        }
    }
    add_inverse_volume_term(sums,
                            -net * net * split->short_range_integral / (2 * md_cell_volume(&charges->cell)));
}

void reference_mesh_complement(const md_mesh_plan *plan, const point_charges *charges, coulomb_sums *sums)
{
    const splitting split = {
        .plan = plan, .cutoff = plan->cutoff, .short_range_integral = plan->short_range_integral};
    add_real_space(&split, charges, sums);
}

/* Adds the waves k and -k. */
static void add_ewald_wave(const point_charges *charges, double beta, md_vec k, double complex *wave,
                           coulomb_sums *sums)
{
    double complex structure = 0;
    for (size_t i = 0; i < charges->count; i++) {
        wave[i] = charges->charge[i] * cexp(I * md_vec_dot(k, charges->position[i]));
        structure += wave[i];
    }
    const double k2 = md_vec_dot(k, k), f = exp(-k2 / (4 * beta * beta));
    const double scale = 4 * MD_PI / md_cell_volume(&charges->cell);
    add_mode(sums, k, scale * creal(structure * conj(structure)), f, -f / (4 * beta * beta));
    for (size_t i = 0; i < charges->count; i++)
        sums->force[i] =
            md_vec_step(sums->force[i], 2 * scale * f / k2 * cimag(wave[i] * conj(structure)), k);
}

void reference_ewald_sum(const point_charges *charges, coulomb_sums *sums)
{
    const double depth = 4.8; /* both sums end where their Gaussian is exp(-depth^2) */
    const double cutoff = md_cell_least_width(&charges->cell) / 2, beta = depth / cutoff;
    const double reach = 2 * beta * depth;
    const splitting split = {.beta = beta, .cutoff = cutoff, .short_range_integral = MD_PI / (beta * beta)};
    add_real_space(&split, charges, sums);

    md_vec dual[3];
    md_cell_dual(&charges->cell, dual);
    int most[3];
    for (int d = 0; d < 3; d++)
        most[d] = (int)(reach * md_vec_length(charges->cell.edge[d]) / (2 * MD_PI));
    double complex *wave = calloc(charges->count + 1, sizeof *wave);
    assert(wave);
    for (int x = 0; x <= most[0]; x++)
        for (int y = x ? -most[1] : 0; y <= most[1]; y++)
            for (int z = x || y ? -most[2] : 1; z <= most[2]; z++) {
                const md_vec k = md_vec_scale(2 * MD_PI, combine(dual, md_vec_of(x, y, z)));
                if (md_vec_length(k) <= reach)
                    add_ewald_wave(charges, beta, k, wave, sums);
            }
    free(wave);
}
