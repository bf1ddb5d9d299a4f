#include "domain/modes.h"

#include "domain/moves.h"
#include "pme/mesh.h"

#include <math.h>

typedef struct {
    int32_t first, count;
} run;

typedef struct {
    const md_mesh_view *whole;
    const md_portion *portion;
    int ranks;
    bool dense;
} layout;

static run rows_of(const layout *l, int rank)
{
    const int32_t *column = l->portion->first_column.at + rank, across = l->whole->cells[1];
    return (run){column[0] / across, (column[1] - 1) / across + 1 - column[0] / across};
}

/* Not wrapped. The kernels wrap them by the number of planes that their view has. */
static run planes_of(const layout *l, int rank)
{
    const md_mesh_view *mesh = l->whole;
    if (!rank && l->portion->leader_has_all_planes)
        return (run){0, mesh->grid[0]};
    const run rows = rows_of(l, rank);
    const double start = mesh->stencil_start.in_double - mesh->grid[0] / 2.0, past = l->portion->reach.atom;
    const int first = (int)floor(start + (rows.first - past) * mesh->points_per_cell[0]),
              end = (int)floor(start + (rows.first + rows.count + past) * mesh->points_per_cell[0]) +
                    mesh->order;
    return (run){first, md_min(end - first, mesh->grid[0])};
}

static int line_count(const layout *l)
{
    return l->dense ? l->whole->modes[1] + 1 : md_min(2 * l->whole->modes[1] + 1, l->whole->grid[1]);
}

static run lines_of(const layout *l, int rank)
{
    const int first = line_count(l) * rank / l->ranks;
    return (run){first, line_count(l) * (rank + 1) / l->ranks - first};
}

static int rows_in_plane(const layout *l)
{
    return l->dense ? l->whole->terms[1] / 2 : l->whole->grid[1];
}

static int planes_in_layer(const layout *l, const md_mesh_view *mesh)
{
    return l->dense ? mesh->padded[0] : mesh->grid[0];
}

/* Lists the rows of `mesh` that make up one message, unless `row` is NULL. Returns their number. */
static int32_t list_rows(const layout *l, const md_mesh_view *mesh, run planes, run lines, int32_t *row)
{
    const int dropped = l->dense ? 0 : mesh->grid[1] - line_count(l), count = mesh->grid[0];
    for (int layer = 0; row && layer < mesh->layers; layer++)
        for (int x = planes.first; x < planes.first + planes.count; x++)
            for (int k = lines.first; k < lines.first + lines.count; k++)
                *row++ = (layer * planes_in_layer(l, mesh) + (x % count + count) % count) * rows_in_plane(l) +
                         (k <= mesh->modes[1] ? k : k + dropped);
    return mesh->layers * planes.count * lines.count;
}

static void invert_rows(const md_modes *modes, md_mode_side *side, const int32_t *row, int32_t count)
{
    int32_t *first = md_link_scratch(modes->link, (size_t)side->rows + 2, sizeof *first),
            *source = md_link_scratch(modes->link, (size_t)count, sizeof *source);
    for (int32_t k = 0; k < count; k++)
        first[row[k] + 2]++;
    for (int32_t r = 0; r < side->rows; r++)
        first[r + 2] += first[r + 1];
    for (int32_t k = 0; k < count; k++)
        source[first[row[k] + 1]++] = k;
    side->first_source = md_memory_copy(modes->memory, first, (size_t)side->rows + 1, sizeof *first);
    side->source = md_memory_copy(modes->memory, source, (size_t)count, sizeof *source);
    free(first);
    free(source);
}

static void create_side(md_modes *modes, const layout *l, const md_mesh_view *mesh, bool solves)
{
    md_mode_side *side = solves ? &modes->solved : &modes->near;
    const int own = modes->link->rank;
    int32_t *first = side->first_of_rank = md_link_scratch(modes->link, (size_t)l->ranks + 1, sizeof *first);
    int32_t *row = NULL;
    for (int pass = 0; pass < 2; pass++) {
        row = pass ? md_link_scratch(modes->link, (size_t)first[l->ranks], sizeof *row) : NULL;
        for (int r = 0; r < l->ranks; r++)
            first[r + 1] = first[r] + list_rows(l, mesh, planes_of(l, solves ? r : own),
                                                lines_of(l, solves ? own : r), row ? row + first[r] : NULL);
    }
    const size_t count = (size_t)first[l->ranks];
    side->planes = mesh->planes;
    side->rows = mesh->layers * planes_in_layer(l, mesh) * rows_in_plane(l);
    side->row = md_memory_copy(modes->memory, row, count, sizeof *row);
    side->box = md_box_new(modes->link, modes->memory, count * modes->width * modes->memory->real_size);
    invert_rows(modes, side, row, (int32_t)count);
    free(row);
}

/* Each stage is a region of its own, so none needs to know from the numbers whether they are complete. */
static void allocate(md_mesh_view *mesh, md_memory *memory)
{
    md_mesh_allocate(mesh, memory);
    for (int stage = 0; stage < 3; stage++)
        mesh->product[stage][0].data.mark = mesh->product[stage][1].out.mark = -1;
}

void md_modes_create(md_modes *modes, md_link *link, md_memory *memory, md_mesh_view *mesh,
                     const md_portion *portion)
{
    *modes = (md_modes){.link = mesh->layers ? link : NULL, .memory = memory};
    if (!mesh->layers)
        return;
    const md_mesh_view whole = *mesh;
    const layout l = {&whole, portion, link->count, !memory->shape.cpu_tuned};
    modes->width = l.dense ? 2 * whole.terms[2] : 2 * (whole.modes[2] + 1);
    modes->room = l.dense ? modes->width : 2 * whole.kept_columns;
    modes->step = l.dense ? modes->width : 2 * whole.complex_row;

    const run lines = lines_of(&l, link->rank), rows = rows_of(&l, link->rank);
    md_mesh_view *solver = &modes->solver;
    if (lines.count) {
        *solver = whole;
        solver->first_line = lines.first, solver->own_lines = lines.count;
        allocate(solver, memory);
        md_memory_release(memory, solver->charge);
        md_memory_release(memory, solver->potential);
        solver->charge = solver->potential = solver->tiles = NULL;
    }
    create_side(modes, &l, solver, true);

    mesh->tiles = NULL;
    md_mesh_keep_rows(mesh, memory, rows.first, rows.count, portion->own_atoms);
    mesh->grid[0] = planes_of(&l, link->rank).count;
    mesh->padded[0] = md_round_up(mesh->grid[0], 4);
    allocate(mesh, memory);
    create_side(modes, &l, mesh, false);
}

void md_modes_free(md_modes *modes)
{
    if (!modes->link)
        return;
    md_mesh_destroy(&modes->solver, modes->memory);
    md_box_free(&modes->near.box, modes->memory);
    md_box_free(&modes->solved.box, modes->memory);
    free(modes->near.first_of_rank);
    free(modes->solved.first_of_rank);
    *modes = (md_modes){0};
}

void md_modes_send(md_modes *modes, bool solved)
{
    if (!modes->link)
        return;
    const md_mode_side *from = solved ? &modes->solved : &modes->near,
                       *to = solved ? &modes->near : &modes->solved;
    const int32_t *out = from->first_of_rank, *in = to->first_of_rank, ranks = modes->link->count,
                  words = (int32_t)(modes->memory->real_size / sizeof(uint32_t));
    const size_t size = modes->width * modes->memory->real_size;
    const md_tag tag = solved ? MD_TAG_POTENTIAL : MD_TAG_MODES;
    md_run_move(modes->memory,
                (md_move){MD_MOVE_COPY, out[ranks], words * modes->width, from->box.device, from->planes,
                          words * modes->width, words * modes->step, .from_row = from->row});
    md_box_to_host(&from->box, modes->memory, out[ranks] * size);
    for (int r = 0; r < ranks; r++)
        md_link_receive(&modes->traffic, r, tag, to->box.host + in[r] * size, (in[r + 1] - in[r]) * size);
    for (int r = 0; r < ranks; r++)
        md_link_send(modes->link, &modes->traffic, r, tag, from->box.host + out[r] * size,
                     (out[r + 1] - out[r]) * size);
}

void md_modes_receive(md_modes *modes, bool solved)
{
    if (!modes->link)
        return;
    const md_mode_side *to = solved ? &modes->near : &modes->solved;
    md_link_await(modes->link, &modes->traffic);
    md_box_to_device(&to->box, modes->memory,
                     (size_t)to->first_of_rank[modes->link->count] * modes->width * modes->memory->real_size);
    md_run_move(modes->memory, (md_move){MD_MOVE_SUM, to->rows, modes->width, to->planes, to->box.device,
                                         modes->step, modes->width, .from_row = to->source,
                                         .first = to->first_source, .room = modes->room, .clears = solved});
}
