/* kernel.h: potentials on grids. A thread takes one atom, and the 4 x 4 x 4 points around it. */
#ifndef ANYMD_TERMS_GRIDS_KERNEL_H
#define ANYMD_TERMS_GRIDS_KERNEL_H

#include "terms/grids/view.h"
#include "terms/term_kernel.h"

/* The four points along one axis, with their weights in the value and in its slope by the index. */
typedef struct {
    bool inside;
    int point[4];
    real weight[4], slope[4];
    real rise, rise_slope; /* what a periodic axis's offset adds to both */
} grid_stencil;

/* Hermite's cubic from point 1 to point 2. `first` and `second` turn the difference of each one's neighbours
 * into its slope by t. */
MD_INLINE void weigh_cubic(grid_stencil *s, real t, real first, real second)
{
    const real u = 1 - t, up = t * t * (3 - 2 * t), up_slope = 6 * t * u;
    s->weight[0] = -first * t * u * u, s->slope[0] = -first * u * (1 - 3 * t);
    s->weight[3] = -second * t * t * u, s->slope[3] = -second * t * (2 - 3 * t);
    s->weight[1] = 1 - up - s->weight[3], s->slope[1] = -up_slope - s->slope[3];
    s->weight[2] = up - s->weight[0], s->slope[2] = up_slope - s->slope[0];
}

MD_INLINE grid_stencil grid_stencil_along(const GLOBAL md_placed_grid *grid, int d, md_vec from_middle)
{
    const int last = grid->given.points[d] - 1;
    const bool periodic = grid->given.periodic[d];
    const double index = md_vec_dot(vec_load(&grid->to_index[d]), from_middle) + 0.5 * last;
    const bool within = index >= 0 && index < last;
    const int cell = within ? (int)index : last;
    const double per_width = within ? 1 : grid->per_gap[d], width = within ? 1 : grid->given.gap[d];
    const real t = (real)(index < 0 ? 1 + index * per_width : (index - cell) * per_width);
    const real at_edge = (real)(width * grid->edge_slope[d]);
    grid_stencil s = {.inside = within || periodic};
    if (grid->given.linear)
        s.weight[1] = 1 - t, s.weight[2] = t, s.slope[1] = -1, s.slope[2] = 1;
    else
        weigh_cubic(&s, t, cell == 0 || cell == last ? at_edge : (real)0.5,
                    cell + 1 >= last ? at_edge : (real)0.5);
    UNROLL
    for (int k = 0; k < 4; k++) {
        const int point = cell - 1 + k, turns = (point > last) - (point < 0);
        s.point[k] = periodic ? point - turns * (last + 1) : md_min(md_max(point, 0), last);
        s.slope[k] *= (real)per_width;
        const real offset = (real)(turns * grid->given.offset[d]);
        s.rise += offset * s.weight[k], s.rise_slope += offset * s.slope[k];
    }
    return s;
}

/* The slopes by the three indices, and then the value. Values are taken from the nearest one, so that a large
 * constant costs the slopes no digits. */
MD_INLINE real4 interpolate_grid(const GLOBAL float *value, const GLOBAL int32_t *points,
                                 const grid_stencil s[3])
{
    const real base = value[((size_t)s[0].point[1] * points[1] + s[1].point[1]) * points[2] + s[2].point[1]];
    real4 sum = {s[0].rise_slope, s[1].rise_slope, s[2].rise_slope, s[0].rise + s[1].rise + s[2].rise};
    UNROLL
    for (int i = 0; i < 4; i++) {
        real plane = 0, by_j = 0, by_k = 0;
        UNROLL
        for (int j = 0; j < 4; j++) {
            const GLOBAL float *row = value + ((size_t)s[0].point[i] * points[1] + s[1].point[j]) * points[2];
            real line = 0, slope = 0;
            UNROLL
            for (int k = 0; k < 4; k++) {
                const real own = row[s[2].point[k]] - base;
                line += s[2].weight[k] * own, slope += s[2].slope[k] * own;
            }
            plane += s[1].weight[j] * line, by_j += s[1].slope[j] * line, by_k += s[1].weight[j] * slope;
        }
        sum.x += s[0].slope[i] * plane, sum.y += s[0].weight[i] * by_j;
        sum.z += s[0].weight[i] * by_k, sum.w += s[0].weight[i] * plane;
    }
    sum.w += base;
    return sum;
}

APART void grids_stage(const term_work *w, const md_grids_view *view)
{
    FOR_ITEMS (w->sharers, i, view->count) {
        const GLOBAL md_grid_atom *own = &view->atom[i];
        const GLOBAL md_placed_grid *grid = &view->grid[own->grid];
        const md_vec position = vec_load(&w->atoms->position[own->atom]),
                     from_middle = nearest_image(w->atoms, md_vec_sub(position, vec_load(&grid->middle)));
        const grid_stencil s[3] = {grid_stencil_along(grid, 0, from_middle),
                                   grid_stencil_along(grid, 1, from_middle),
                                   grid_stencil_along(grid, 2, from_middle)};
        if (!(s[0].inside && s[1].inside && s[2].inside))
            continue;
        const real4 v = interpolate_grid(view->value + grid->given.first_value, grid->given.points, s);
        md_vec force = md_vec_scale(v.x, vec_load(&grid->to_index[0]));
        force = md_vec_step(force, v.y, vec_load(&grid->to_index[1]));
        force = md_vec_step(force, v.z, vec_load(&grid->to_index[2]));
        UNROLL
        for (int d = 0; d < 3; d++)
            force.at[d] *= -own->weight * grid->scale.at[d];
        if (w->measure)
            tally_add(w->sums, MD_W_ENERGY + MD_E_EXTERNAL, own->weight * grid->energy_scale * v.w);
        push_atom(w, own->atom, force, md_vec_sub(position, cell_of(w->atoms)->origin));
    }
}

#endif
