#include "pme/host_sum.h"

#include "model/units.h"
#include "offload/types.h"
#include "pme/polynomial.h"

#include <fftw3.h>
#include <math.h>
#include <string.h>

/* The grid is transformed in place. Each row holds whole fours of complex numbers, so that every plane and
 * sheet is aligned as FFTW planned for. */
typedef struct {
    const md_mesh_plan *plan;
    const md_charges *charges;
    int row;      /* in complex numbers */
    size_t plane; /* in reals */
    double *grid;
    fftw_plan plane_forward, plane_backward, sheet_forward, sheet_backward;
    md_coulomb_totals *sheet_totals;
} host_mesh;

typedef struct {
    size_t offset[3][MD_MAX_MESH_ORDER];
    double t[3], weight[3][MD_MAX_MESH_ORDER];
} stencil;

static void place_stencil(const host_mesh *mesh, md_vec position, stencil *s)
{
    const md_mesh_plan *plan = mesh->plan;
    const size_t stride[3] = {mesh->plane, 2 * (size_t)mesh->row, 1};
    for (int d = 0; d < 3; d++) {
        const int size = plan->grid[d];
        const double start = size * (1 + md_vec_dot(mesh->charges->dual[d], position)) + plan->grid_shift +
                             1 - plan->order / 2.0;
        s->t[d] = start - (int)start - 0.5;
        for (int p = 0, point = (int)start % size; p < plan->order; p++) {
            s->weight[d][p] = md_polynomial_value(plan->window[p], plan->order, s->t[d]);
            s->offset[d][p] = point * stride[d];
            point = point + 1 < size ? point + 1 : 0;
        }
    }
}

static void spread_charge(const host_mesh *mesh, const md_point_charge *point)
{
    const int order = mesh->plan->order;
    stencil s;
    place_stencil(mesh, point->position, &s);
    for (int a = 0; a < order; a++)
        for (int b = 0; b < order; b++) {
            double *row = mesh->grid + s.offset[0][a] + s.offset[1][b];
            const double share = point->charge * s.weight[0][a] * s.weight[1][b];
            for (int c = 0; c < order; c++)
                row[s.offset[2][c]] += share * s.weight[2][c];
        }
}

/* Slabs are thicker than a stencil, so the even ones can go side by side, and then the odd ones. */
static void spread(const host_mesh *mesh)
{
    const md_charges *charges = mesh->charges;
    const int bins = charges->bins[0], planes = mesh->plan->grid[0];
    const int slabs = md_max(1, bins / md_divide_up((mesh->plan->order + 1) * bins, planes) / 2 * 2);
#pragma omp for
    for (int x = 0; x < planes; x++)
        memset(mesh->grid + x * mesh->plane, 0, mesh->plane * sizeof *mesh->grid);
    for (int parity = 0; parity < 2; parity++) {
#pragma omp for schedule(dynamic)
        for (int slab = parity; slab < slabs; slab += 2)
            for (int32_t i = md_charges_column(charges, slab * bins / slabs, 0);
                 i < md_charges_column(charges, (slab + 1) * bins / slabs, 0); i++)
                spread_charge(mesh, &charges->at[i]);
    }
}

static md_vec combine(const md_vec basis[3], double a, double b, double c)
{
    return md_vec_step(md_vec_step(md_vec_scale(a, basis[0]), b, basis[1]), c, basis[2]);
}

static md_vec gradient_at(const host_mesh *mesh, md_vec position)
{
    const md_mesh_plan *plan = mesh->plan;
    stencil s;
    place_stencil(mesh, position, &s);
    double slope[3][MD_MAX_MESH_ORDER];
    for (int d = 0; d < 3; d++)
        for (int p = 0; p < plan->order; p++)
            slope[d][p] = plan->grid[d] * md_polynomial_slope(plan->window[p], plan->order, s.t[d]);
    md_vec sum = md_vec_of(0, 0, 0);
    for (int a = 0; a < plan->order; a++)
        for (int b = 0; b < plan->order; b++) {
            const double *row = mesh->grid + s.offset[0][a] + s.offset[1][b];
            double value = 0, rise = 0;
            for (int c = 0; c < plan->order; c++)
                value += row[s.offset[2][c]] * s.weight[2][c], rise += row[s.offset[2][c]] * slope[2][c];
            sum.x += slope[0][a] * s.weight[1][b] * value;
            sum.y += s.weight[0][a] * slope[1][b] * value;
            sum.z += s.weight[0][a] * s.weight[1][b] * rise;
        }
    return combine(mesh->charges->dual, sum.x, sum.y, sum.z);
}

/* Returns the influence over the volume. `power` is that of the transform, with its mirror image's. */
static double solve_mode(const host_mesh *mesh, const int m[3], double scale, double power,
                         md_coulomb_totals *totals)
{
    const md_mesh_plan *plan = mesh->plan;
    const md_vec k = md_vec_scale(2 * MD_PI, combine(mesh->charges->dual, m[0], m[1], m[2]));
    const double k2 = md_vec_dot(k, k), place = k2 / plan->spectrum_step;
    if (k2 == 0 || place >= MD_SPECTRUM_INTERVALS)
        return 0;
    for (int d = 0; d < 3; d++)
        scale *= plan->deconvolution[d][abs(m[d])] * (2 * abs(m[d]) == plan->grid[d] ? 0.5 : 1);
    const double *cubic = plan->spectrum[(int)place], t = place - (int)place, inverse = 1 / k2;
    const double value = scale * inverse * md_polynomial_value(cubic, 3, t),
                 slope = (scale * md_polynomial_slope(cubic, 3, t) / plan->spectrum_step - value) * inverse;
    totals->energy += power * value / 2;
    md_tensor_add_outer(&totals->virial, power * slope, k, k);
    return value;
}

static int mode_at(int index, int size)
{
    return 2 * index > size ? index - size : index;
}

/* A term at the Nyquist frequency stands for the modes of both signs. The virial still lacks the energy. */
static md_coulomb_totals solve_sheet(const host_mesh *mesh, int y)
{
    const int *size = mesh->plan->grid, *kept = mesh->plan->modes, my = mode_at(y, size[1]);
    const double scale = 4 * MD_PI / md_cell_volume(&mesh->charges->cell);
    md_coulomb_totals totals = {0};
    for (int x = 0; x < size[0]; x++) {
        double *term = mesh->grid + x * mesh->plane + 2 * (size_t)y * mesh->row;
        const int mx = mode_at(x, size[0]);
        const int columns = abs(mx) <= kept[0] && abs(my) <= kept[1] ? kept[2] + 1 : 0;
        for (int z = 0; z < columns; z++, term += 2) {
            const double power = (term[0] * term[0] + term[1] * term[1]) * (z && 2 * z != size[2] ? 2 : 1);
            double influence = 0;
            for (int a = 0; a <= (2 * mx == size[0]); a++)
                for (int b = 0; b <= (2 * my == size[1]); b++)
                    for (int c = 0; c <= (2 * z == size[2]); c++)
                        influence += solve_mode(mesh, (int[]){a ? -mx : mx, b ? -my : my, c ? -z : z}, scale,
                                                power, &totals);
            term[0] *= influence, term[1] *= influence;
        }
        memset(term, 0, 2 * (size_t)(mesh->row - columns) * sizeof *term);
    }
    return totals;
}

static void evaluate(const host_mesh *mesh, md_vec *force)
{
    const md_charges *charges = mesh->charges;
    const int *size = mesh->plan->grid;
    spread(mesh);
#pragma omp for
    for (int x = 0; x < size[0]; x++) {
        double *plane = mesh->grid + x * mesh->plane;
        fftw_execute_dft_r2c(mesh->plane_forward, plane, (fftw_complex *)plane);
    }
#pragma omp for schedule(dynamic)
    for (int y = 0; y < size[1]; y++) {
        fftw_complex *sheet = (fftw_complex *)mesh->grid + (size_t)y * mesh->row;
        fftw_execute_dft(mesh->sheet_forward, sheet, sheet);
        mesh->sheet_totals[y] = solve_sheet(mesh, y);
        fftw_execute_dft(mesh->sheet_backward, sheet, sheet);
    }
#pragma omp for
    for (int x = 0; x < size[0]; x++) {
        double *plane = mesh->grid + x * mesh->plane;
        fftw_execute_dft_c2r(mesh->plane_backward, (fftw_complex *)plane, plane);
    }
#pragma omp for
    for (int32_t i = 0; i < charges->count; i++)
        force[i] = md_vec_step(force[i], -charges->at[i].charge, gradient_at(mesh, charges->at[i].position));
}

static bool plan_transforms(host_mesh *mesh)
{
    const int *size = mesh->plan->grid, columns = mesh->plan->modes[2] + 1, stride = (int)(mesh->plane / 2);
    const int reals[2] = {size[1], 2 * mesh->row}, terms[2] = {size[1], mesh->row};
    fftw_complex *complex = (fftw_complex *)mesh->grid;
#pragma omp critical(fftw_planner)
    {
        mesh->plane_forward = fftw_plan_many_dft_r2c(2, size + 1, 1, mesh->grid, reals, 1, 0, complex, terms,
                                                     1, 0, FFTW_ESTIMATE);
        mesh->plane_backward = fftw_plan_many_dft_c2r(2, size + 1, 1, complex, terms, 1, 0, mesh->grid, reals,
                                                      1, 0, FFTW_ESTIMATE);
        mesh->sheet_forward = fftw_plan_many_dft(1, size, columns, complex, NULL, stride, 1, complex, NULL,
                                                 stride, 1, FFTW_FORWARD, FFTW_ESTIMATE);
        mesh->sheet_backward = fftw_plan_many_dft(1, size, columns, complex, NULL, stride, 1, complex, NULL,
                                                  stride, 1, FFTW_BACKWARD, FFTW_ESTIMATE);
    }
    return mesh->plane_forward && mesh->plane_backward && mesh->sheet_forward && mesh->sheet_backward;
}

static void release(const host_mesh *mesh)
{
    const fftw_plan plans[] = {mesh->plane_forward, mesh->plane_backward, mesh->sheet_forward,
                               mesh->sheet_backward};
#pragma omp critical(fftw_planner)
    for (int p = 0; p < 4; p++)
        if (plans[p])
            fftw_destroy_plan(plans[p]);
    fftw_free(mesh->grid);
    free(mesh->sheet_totals);
}

static void add_totals(const host_mesh *mesh, md_coulomb_totals *totals)
{
    const md_charges *charges = mesh->charges;
    double net = 0;
    for (int32_t i = 0; i < charges->count; i++)
        net += charges->at[i].charge;
    md_coulomb_totals sum = {.energy = -net * net * mesh->plan->short_range_integral /
                                       (2 * md_cell_volume(&charges->cell))};
    for (int y = 0; y < mesh->plan->grid[1]; y++)
        md_coulomb_totals_add(&sum, 1, &mesh->sheet_totals[y]);
    for (int d = 0; d < 3; d++)
        sum.virial.at[d][d] += sum.energy;
    md_coulomb_totals_add(totals, 1, &sum);
}

md_status md_host_mesh_sum(const md_mesh_plan *plan, const md_charges *charges, md_coulomb_totals *totals,
                           md_vec *force, md_error *err)
{
    host_mesh mesh = {.plan = plan, .charges = charges, .row = md_round_up(plan->grid[2] / 2 + 1, 4)};
    mesh.plane = 2 * (size_t)plan->grid[1] * mesh.row;
    mesh.grid = fftw_alloc_real(plan->grid[0] * mesh.plane);
    mesh.sheet_totals = malloc(plan->grid[1] * sizeof *mesh.sheet_totals);
    const bool ready = mesh.grid && mesh.sheet_totals && plan_transforms(&mesh);
    if (ready) {
#pragma omp parallel num_threads(charges->threads)
        evaluate(&mesh, force);
        add_totals(&mesh, totals);
    }
    release(&mesh);
    return ready ? MD_OK : md_out_of_memory(err);
}
