#include "pme/products.h"

#include "model/units.h"

#include <math.h>

/* A forward table has a row for each point along the axis, and a backward one for each term. */
typedef struct {
    int axis;
    bool backward, is_left;
} table_use;

static const table_use tables[3][2] = {{{1, false, false}, {2, false, false}},
                                       {{0, false, true}, {0, true, true}},
                                       {{1, true, false}, {2, true, false}}};

/* From lengths in reals. */
static md_mesh_matrix matrix_of(GLOBAL void *at, int width, int stride, int item_step, int layer_step)
{
    return (md_mesh_matrix){at, width / 4, stride / 4, item_step / 4, 0, layer_step / 4, -1, -1};
}

static void size_table(md_mesh_product *p, const md_mesh_view *view, table_use use)
{
    const int d = use.axis, points = d == 2 ? view->potential_row : view->padded[d];
    const int width = use.backward ? points : view->terms[d];
    p->table = matrix_of(NULL, width, width, 0, 0);
    p->table_is_left = use.is_left;
    p->depth = use.backward ? 2 * (view->modes[d] + 1) : view->grid[d];
}

static void fill_table(double *table, const md_mesh_product *p, const md_mesh_view *view, table_use use)
{
    const int points = view->grid[use.axis], width = 4 * p->table.width;
    for (int row = 0; row < p->depth; row++)
        for (int column = 0; column < width; column++) {
            const int term = use.backward ? row : column, point = use.backward ? column : row;
            const int mode = term / 2;
            const double angle = 2 * MD_PI * (mode * point % points) / points;
            if (mode <= view->modes[use.axis])
                table[row * width + column] = term % 2 ? sin(angle) : cos(angle);
        }
}

/* A stage's tables lie together, so that one copy can fetch both. */
static void copy_tables(md_mesh_product p[2], const md_mesh_view *view, md_memory *memory,
                        const table_use use[2])
{
    const size_t first = (size_t)4 * p[0].depth * p[0].table.width,
                 both = first + (size_t)4 * p[1].depth * p[1].table.width;
    double *values = md_memory_scratch(memory, both, sizeof *values);
    if (!values)
        return;
    fill_table(values, &p[0], view, use[0]);
    fill_table(values + first, &p[1], view, use[1]);
    p[0].table.at = md_memory_copy_reals(memory, values, both);
    if (p[0].table.at)
        p[1].table.at = (char *)p[0].table.at + first * memory->real_size;
    free(values);
}

/* Each trip to global memory costs a small system as much as a product. What passes from the first product to
 * the second therefore stays in team memory if it can, and so does the second table. */
static void find_homes(md_mesh_product p[2], int capacity)
{
    const int between = 4 * p[0].data.width * p[0].table.width, second_table = p[1].depth * p[1].table.width;
    const int first_row = p[0].data.width + p[0].table.width;
    if (between <= capacity / 2)
        p[0].out.home = p[1].data.home = capacity -= between;
    p[0].room = capacity / first_row;
    p[1].room = capacity / (p[1].table.width + (p[1].data.home < 0 ? p[1].data.width : 0));
    if (p[1].data.home >= 0 && p[0].depth * first_row + second_table <= capacity) {
        p[0].next_table = second_table;
        p[1].table.home = p[0].depth * first_row;
    }
}

void md_mesh_plan_products(md_mesh_view *view, md_memory *memory)
{
    const int32_t *terms = view->terms, *padded = view->padded, row = view->potential_row;
    const int32_t charges = view->grid[1] * padded[2], potentials = padded[1] * row,
                  planes = padded[0] * view->plane_size;
    const md_mesh_matrix plane = matrix_of(view->planes, terms[2], terms[2], view->plane_size, planes),
                         lines =
                             matrix_of(view->planes, 2 * terms[2], view->plane_size, 2 * terms[2], planes);
    const md_mesh_matrix ends[3][2] = {
        {matrix_of(view->charge, padded[2], padded[2], charges, view->grid[0] * charges), plane},
        {lines, lines},
        {plane, matrix_of(view->potential, row, row, potentials, view->grid[0] * potentials)}};
    for (int stage = 0; stage < 3; stage++) {
        md_mesh_product *p = view->product[stage];
        size_table(&p[0], view, tables[stage][0]);
        size_table(&p[1], view, tables[stage][1]);
        copy_tables(p, view, memory, tables[stage]);
        p[0].takes_charges = stage == 0;
        p[0].data = ends[stage][0];
        p[1].out = ends[stage][1];
        const int width = p[0].table_is_left ? p[0].data.width : p[0].table.width;
        p[0].out = p[1].data = (md_mesh_matrix){view->work, width, width, 0, view->work_size / 4, 0, -1, -1};
        p[0].data.mark = stage == 0 ? -1 : stage == 1;
        p[1].out.mark = stage == 2 ? -1 : stage == 0;
        for (int k = 0; k < 2; k++) { /* low tiles are quicker only while threads would otherwise be idle */
            const int tiles = p[k].data.width * p[k].table.width;
            p[k].per_data_width = 1 / (float)p[k].data.width;
            p[k].tile_height = tiles <= 64 ? 1 : tiles <= 128 ? 2 : 4;
        }
        find_homes(p, memory->shape.mesh_bytes / (4 * (int)memory->real_size));
    }
}
