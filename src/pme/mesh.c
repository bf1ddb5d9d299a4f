#include "pme/mesh.h"

#include "model/units.h"
#include "pme/products.h"

#include <fftw3.h>
#include <math.h>

enum { MOST_POINTS = 1024, SPARE_POINTS = 4 }; /* the host reads and adds rows in whole fours */
enum { KEPT_TILE_BYTES = 1 << 19 };            /* to stay in a core's cache */
#define GROUP_RADIUS 1.1 /* A; a hydrogen's distance from the atom that it is sorted with */

static int mesh_teams(const md_memory *memory)
{
    return memory->device.teams / memory->shape.teams_per_unit;
}

/* How much longer than on an H100 a loop of multiply-adds takes, against one that waits for memory. They are
 * taken to fill half of the H100's cycles. No other GPU has been timed, so this is only a model. */
static double arithmetic_slowness(const md_memory *memory)
{
    const bool in_double = memory->real_size == sizeof(double);
    const int lanes = in_double ? memory->device.double_lanes : memory->device.float_lanes;
    return lanes ? 0.5 + 0.5 * (in_double ? 64 : 128) / lanes : 1;
}

/* Picoseconds, fitted to the benchmark systems. A higher degree means the general pair kernel, at half the
 * speed. */
md_mesh_costs md_mesh_device_costs(const md_memory *memory, size_t atoms)
{
    if (memory->shape.cpu_tuned)
        return (md_mesh_costs){.pair = 1300,
                               .pair_degree = 550,
                               .list_margin = 2.7,
                               .stencil_point = 900,
                               .grid_point = 10000,
                               .smooth_sizes = true};
    /* A small system's pairs are done while the mesh still waits for memory. */
    const double small = memory->device.gpu ? 40000.0 * mesh_teams(memory) / 132 : 40000;
    const double load = memory->real_size == sizeof(double) ? 1 : fmin(fmax((double)atoms / small, 0.3), 1);
    const double slowness = arithmetic_slowness(memory);
    return (md_mesh_costs){.pair = 1.6 * load * slowness,
                           .pair_degree = 0.7 * slowness,
                           .list_margin = 2.7,
                           .stencil_point = 1.6,
                           .grid_point = 25,
                           .transform_term = 0.09 * slowness};
}

/* Estimated plans depend on sizes alone, so runs repeat. Each axis goes out of place, which spares FFTW its
 * buffers, and only the columns that hold kept modes go along y and x. */
#define PLAN_TRANSFORMS(prefix)                                                                              \
    do {                                                                                                     \
        const int *grid = view->grid, row = view->complex_row, stride = view->plane_size / 2;                \
        const int kept = view->kept_columns;                                                                 \
        void *work = view->work, *planes = view->planes, *potential = view->potential;                       \
        void **forward = view->axis_forward, **backward = view->axis_backward;                               \
        forward[2] = prefix##plan_many_dft_r2c(1, grid + 2, grid[1], potential, NULL, 1, view->padded[2],    \
                                               work, NULL, 1, row, FFTW_ESTIMATE);                           \
        backward[2] = prefix##plan_many_dft_c2r(1, grid + 2, grid[1], work, NULL, 1, row, potential, NULL,   \
                                                1, view->potential_row, FFTW_ESTIMATE);                      \
        forward[1] = prefix##plan_many_dft(1, grid + 1, kept, work, NULL, row, 1, planes, NULL, row, 1,      \
                                           FFTW_FORWARD, FFTW_ESTIMATE);                                     \
        backward[1] = prefix##plan_many_dft(1, grid + 1, kept, planes, NULL, row, 1, work, NULL, row, 1,     \
                                            FFTW_BACKWARD, FFTW_ESTIMATE);                                   \
        forward[0] = prefix##plan_many_dft(1, grid, kept, planes, NULL, stride, 1, work, NULL, row, 1,       \
                                           FFTW_FORWARD, FFTW_ESTIMATE);                                     \
        backward[0] = prefix##plan_many_dft(1, grid, kept, work, NULL, row, 1, planes, NULL, stride, 1,      \
                                            FFTW_BACKWARD, FFTW_ESTIMATE);                                   \
    } while (0)

static void plan_transforms(md_mesh_view *view, md_memory *memory)
{
#pragma omp critical(fftw_planner)
    if (memory->real_size == sizeof(double))
        PLAN_TRANSFORMS(fftw_);
    else
        PLAN_TRANSFORMS(fftwf_);
    for (int d = 0; d < 3; d++)
        if (!view->axis_forward[d] || !view->axis_backward[d])
            memory->failure = "FFTW could not plan the mesh transform";
}

static void allocate_grids(md_mesh_view *view, md_memory *memory)
{
    const int *padded = view->padded, *terms = view->terms;
    if (memory->shape.cpu_tuned) { /* every plane and row keeps the alignment that FFTW planned for */
        view->complex_row = md_round_up(view->grid[2] / 2 + 1, 4);
        view->plane_size = 2 * view->grid[1] * view->complex_row;
        view->kept_columns = md_round_up(view->modes[2] + 1, 4);
        view->work_size = md_round_up(
            view->plane_size + md_max(view->grid[1] * padded[2], 2 * view->grid[0] * view->complex_row), 32);
        view->factors = md_memory_new(
            memory, (size_t)view->grid[1] * (MD_SHEET_HEADER + view->grid[0] * view->complex_row),
            memory->real_size);
    } else {
        view->plane_size = terms[1] * terms[2];
        view->work_size =
            md_round_up(md_max(padded[2] * terms[1], md_max(2 * terms[0], padded[1]) * terms[2]), 32);
    }
    const size_t layers = (size_t)view->layers;
    view->charge =
        md_memory_new(memory, layers * view->grid[0] * view->grid[1] * padded[2], memory->real_size);
    view->potential = md_memory_new(
        memory, layers * view->grid[0] * padded[1] * view->potential_row + SPARE_POINTS, memory->real_size);
    view->planes = md_memory_new(memory, layers * padded[0] * view->plane_size, memory->real_size);
    view->work = md_memory_new(memory, (size_t)mesh_teams(memory) * view->work_size, memory->real_size);
}

void md_mesh_allocate(md_mesh_view *view, md_memory *memory)
{
    allocate_grids(view, memory);
    if (!memory->shape.cpu_tuned)
        md_mesh_plan_products(view, memory);
    if (memory->shape.cpu_tuned && !memory->failure)
        plan_transforms(view, memory);
}

md_status md_mesh_create(md_mesh_view *view, md_memory *memory, const md_mesh_plan *plan,
                         const md_system *system, double coulomb_constant, md_error *err)
{
    *view = (md_mesh_view){.order = plan->order,
                           .layers = md_max(plan->layers.count, 1),
                           .types = plan->layers.types,
                           .negative_layers = plan->layers.negative,
                           .one_sided = plan->one_sided,
                           .stencil_start = md_number_of(plan->grid_shift + 1 - plan->order / 2.0),
                           .potential_row = md_round_up(plan->grid[2] + plan->order - 1, 4),
                           .inverse_spectrum_step = md_number_of(1 / plan->spectrum_step)};
    for (int d = 0; d < 3; d++) {
        if (plan->grid[d] > MOST_POINTS)
            return md_fail(err, MD_BAD_INPUT,
                           "a mesh of %d points along an edge is too large; the limit is %d", plan->grid[d],
                           MOST_POINTS);
        view->grid[d] = plan->grid[d], view->modes[d] = plan->modes[d];
        view->padded[d] = md_round_up(plan->grid[d], 4),
        view->terms[d] = md_round_up(2 * (plan->modes[d] + 1), 4);
        double weights[MOST_POINTS / 2 + 1];
        for (int m = 0; m <= plan->modes[d]; m++)
            weights[m] = plan->deconvolution[d][m] * (m == 0 || 2 * m == plan->grid[d] ? 0.5 : 1);
        view->deconvolution[d] = md_memory_copy_reals(memory, weights, plan->modes[d] + 1);
    }
    for (int p = 0; p < plan->order; p++)
        for (int power = 0; power <= plan->order; power++) {
            view->window.in_double[power][p] = plan->window[p][power];
            view->window.in_float[power][p] = (float)plan->window[p][power];
        }
    view->spectrum =
        md_memory_copy_reals(memory, &plan->spectrum[0][0], sizeof plan->spectrum / sizeof(double));

    /* Room for 128 of the largest charge, whole, on one point. */
    double largest = 1;
    const size_t weights = (size_t)plan->layers.count * plan->layers.types;
    for (size_t i = 0; i < (weights ? weights : system->atoms.count); i++)
        largest = fmax(largest, fabs(weights ? plan->layers.weight[i] : system->atoms.at[i].charge));
    view->weight = weights ? md_memory_copy_reals(memory, plan->layers.weight, weights) : NULL;
    view->charge_scale =
        md_number_of(exp2((memory->real_size == sizeof(double) ? 50 : 24) - ceil(log2(largest))));
    view->influence_scale = md_number_of(4 * MD_PI * coulomb_constant / view->charge_scale.in_double);
    for (int d = 0; d < 3; d++)
        view->per_radian[d] = md_number_of(view->grid[d] / (2 * MD_PI));

    if ((double)view->layers * view->padded[0] * (view->padded[1] + 4) * (view->potential_row + 4) >
        INT32_MAX)
        return md_fail(err, MD_BAD_INPUT, "%d meshes of %d x %d x %d points are too large", view->layers,
                       view->grid[0], view->grid[1], view->grid[2]);
    md_mesh_allocate(view, memory);
    return md_memory_status(memory, err);
}

void md_mesh_destroy(md_mesh_view *view, const md_memory *memory)
{
    void *plans[] = {view->axis_forward[0],  view->axis_forward[1],  view->axis_forward[2],
                     view->axis_backward[0], view->axis_backward[1], view->axis_backward[2]};
#pragma omp critical(fftw_planner)
    for (size_t p = 0; p < sizeof plans / sizeof *plans; p++) {
        if (plans[p] && memory->real_size == sizeof(double))
            fftw_destroy_plan(plans[p]);
        else if (plans[p])
            fftwf_destroy_plan(plans[p]);
    }
    *view = (md_mesh_view){0};
}

typedef struct {
    int32_t blocks[3], tile[3];
    double cost; /* in units of one stencil point's time; infinite if the tile does not fit */
} tiling;

static tiling try_blocks(const md_mesh_view *view, const md_memory *memory, const int size[3],
                         const double margin[3], double atoms)
{
    tiling t;
    double points = 1, blocks = view->layers;
    for (int d = 0; d < 3; d++) {
        t.blocks[d] = md_divide_up(view->cells[d], size[d]);
        const int cells = md_divide_up(view->cells[d], t.blocks[d]);
        t.tile[d] = (int)ceil(cells * view->points_per_cell[d] + 2 * margin[d]) + view->order;
        points *= t.tile[d], blocks *= t.blocks[d], atoms *= (double)cells / view->cells[d];
    }
    const double flush =
        memory->shape.gpu
            ? 10 * t.tile[0] * md_round_up(t.tile[1] * t.tile[2], memory->shape.mesh_threads) / 8.0 + 20000
            : points;
    const bool fits = (points + 2 * SPARE_POINTS) * (double)memory->real_size <=
                      (memory->shape.cpu_tuned ? KEPT_TILE_BYTES : memory->shape.mesh_bytes);
    t.cost = fits ? ceil(blocks / view->spread_teams) * (atoms * pow(view->order, 3) + flush) : INFINITY;
    return t;
}

static void choose_blocks(md_mesh_view *view, md_memory *memory, const double margin[3], double atoms)
{
    /* If nothing fits, atoms go straight to the grid. */
    tiling best = {{view->cells[0], view->cells[1], 1}, {view->order, view->order, view->order}, INFINITY};
    for (int x = 1; x <= md_min(view->cells[0], 20); x++)
        for (int y = 1; y <= md_min(view->cells[1], 20); y++)
            for (int z = 1; z <= md_min(view->cells[2], 80); z++) {
                const tiling trial = try_blocks(view, memory, (int[3]){x, y, z}, margin, atoms);
                best = trial.cost < best.cost ? trial : best;
            }
    for (int d = 0; d < 3; d++)
        view->blocks[d] = best.blocks[d], view->tile[d] = best.tile[d];
    view->tile_size = md_round_up(best.tile[0] * best.tile[1] * best.tile[2] + SPARE_POINTS, 4);
    if (memory->shape.cpu_tuned) {
        md_memory_release(memory, view->tiles);
        view->tiles = md_memory_new(
            memory, (size_t)view->layers * best.blocks[0] * best.blocks[1] * best.blocks[2] * view->tile_size,
            memory->real_size);
    }
}

void md_mesh_fit(md_mesh_view *view, md_memory *memory, const md_list_view *list, const md_atom_view *atoms,
                 bool alone)
{
    /* A group is sorted by its heavy atom, whose leash is short. */
    const double stray = GROUP_RADIUS + list->leash.in_double / 3;
    double margin[3];
    view->slot_type = list->slot_type;
    for (int d = 0; d < 3; d++) {
        const double per_cell = (double)view->grid[d] / list->cells[d];
        margin[d] = stray * atoms->cell.cells_per_length[d].in_double * per_cell;
        view->cells[d] = list->cells[d];
        view->points_per_cell[d] = per_cell;
        view->tile_start[d] = view->stencil_start.in_double - view->grid[d] / 2.0 - margin[d];
    }
    /* The more pairs there are to hide it behind, the fewer teams the transform needs, and the less they
     * wait. */
    const int teams = mesh_teams(memory), hidden = md_min(atoms->count / (300 * teams), 3);
    const int planes = view->layers * view->grid[0];
    view->transform_teams = md_divide_up(planes, md_max(hidden, md_divide_up(planes, md_max(1, teams / 2))));
    /* Spreading mostly waits for memory. If the pairs take longer than the mesh, half the teams start on
     * them. */
    const double pair_work = atoms->count * pow(list->coulomb_cutoff.in_double + 2.7, 3) / teams;
    view->spread_teams = memory->shape.gpu && memory->shape.teams_per_unit == 1 && (pair_work > 9e4 || !alone)
                             ? md_max(teams / 2, view->transform_teams)
                             : teams;
    choose_blocks(view, memory, margin, atoms->count);
}

void md_mesh_keep_rows(md_mesh_view *view, md_memory *memory, int first, int count, int atoms)
{
    double margin[3];
    for (int d = 0; d < 3; d++)
        margin[d] = view->stencil_start.in_double - view->grid[d] / 2.0 - view->tile_start[d];
    view->cells[0] = count;
    view->tile_start[0] += first * view->points_per_cell[0];
    view->spread_teams = mesh_teams(memory);
    choose_blocks(view, memory, margin, atoms);
}
