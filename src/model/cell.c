#include "model/cell.h"

#include "model/units.h"

#include <math.h>

int md_cell_periodic_edges(const md_cell *cell)
{
    int count = 0;
    while (count < 3 && md_vec_dot(cell->edge[count], cell->edge[count]) > 0)
        count++;
    return count;
}

double md_cell_volume(const md_cell *cell)
{
    return fabs(md_vec_dot(cell->edge[0], md_vec_cross(cell->edge[1], cell->edge[2])));
}

static md_vec unit(md_vec v)
{
    return md_vec_scale(1 / md_vec_length(v), v);
}

void md_cell_basis(const md_cell *cell, md_vec basis[3])
{
    const int periodic = md_cell_periodic_edges(cell);
    basis[0] = periodic > 0 ? cell->edge[0] : md_vec_of(1, 0, 0);
    const md_vec along = unit(basis[0]);
    const md_vec aside = fabs(along.z) < 0.9 ? md_vec_of(0, 0, 1) : md_vec_of(1, 0, 0);
    basis[1] = periodic > 1 ? cell->edge[1] : unit(md_vec_cross(aside, along));
    basis[2] = periodic > 2 ? cell->edge[2] : unit(md_vec_cross(basis[0], basis[1]));
}

void md_cell_dual(const md_cell *cell, md_vec dual[3])
{
    md_vec basis[3];
    md_cell_basis(cell, basis);
    const double volume = md_vec_dot(basis[0], md_vec_cross(basis[1], basis[2]));
    for (int d = 0; d < 3; d++)
        dual[d] = md_vec_scale(1 / volume, md_vec_cross(basis[(d + 1) % 3], basis[(d + 2) % 3]));
}

double md_cell_least_width(const md_cell *cell)
{
    md_vec dual[3];
    md_cell_dual(cell, dual);
    double least = INFINITY;
    for (int d = 0; d < md_cell_periodic_edges(cell); d++) {
        const double width = 1 / md_vec_length(dual[d]);
        least = isnan(width) ? 0 : fmin(least, width);
    }
    return least;
}

/* Images two cells away are at least two widths away, and so never set the limit. */
double md_cell_longest_cutoff(const md_cell *cell)
{
    const double width = md_cell_least_width(cell),
                 list_margin = 5; /* A; two leashes and two bonds to hydrogen */
    double longest = width - list_margin;
    for (int image = 0; image < 13; image++) {
        const double distance = md_vec_length(md_image_shift(cell->edge, image));
        if (distance > 0)
            longest = fmin(longest, distance / 2);
    }
    return fmax(longest, width / 2);
}

md_vec md_cell_reduce(const md_cell *cell, const md_vec dual[3], md_vec d)
{
    md_vec reduced = d;
    for (int e = 0; e < 3; e++)
        reduced = md_vec_step(reduced, -rint(md_vec_dot(dual[e], d)), cell->edge[e]);
    return reduced;
}

md_cell md_cell_from_lengths(const double length[3], const double degrees[3])
{
    double cosine[3];
    for (int d = 0; d < 3; d++)
        cosine[d] = degrees[d] == 90 ? 0 : cos(degrees[d] * MD_PI / 180);
    const double sine = sqrt(1 - cosine[2] * cosine[2]);
    const double cy = (cosine[0] - cosine[1] * cosine[2]) / sine;
    const double cz = sqrt(1 - cosine[1] * cosine[1] - cy * cy);
    return (md_cell){.edge = {md_vec_of(length[0], 0, 0),
                              md_vec_scale(length[1], md_vec_of(cosine[2], sine, 0)),
                              md_vec_scale(length[2], md_vec_of(cosine[1], cy, cz))}};
}

void md_cell_to_lengths(const md_cell *cell, double length[3], double degrees[3])
{
    for (int d = 0; d < 3; d++)
        length[d] = md_vec_length(cell->edge[d]);
    for (int d = 0; d < 3; d++) {
        const int a = (d + 1) % 3, b = (d + 2) % 3;
        const double dot = md_vec_dot(cell->edge[a], cell->edge[b]);
        degrees[d] = dot == 0 ? 90 : acos(dot / (length[a] * length[b])) * 180 / MD_PI;
    }
}

bool md_cell_shears(const md_vec edge_velocity[3])
{
    return edge_velocity[1].x != 0 || edge_velocity[2].x != 0 || edge_velocity[2].y != 0;
}

bool md_cell_deforms(const md_vec edge_velocity[3])
{
    return md_cell_shears(edge_velocity) || edge_velocity[0].x != 0 || edge_velocity[1].y != 0 ||
           edge_velocity[2].z != 0;
}

md_tensor md_cell_flow(const md_cell *cell, const md_vec edge_velocity[3])
{
    md_vec dual[3];
    md_tensor gradient = {0};
    md_cell_dual(cell, dual);
    for (int e = 0; e < 3; e++)
        md_tensor_add_outer(&gradient, 1, edge_velocity[e], dual[e]);
    return gradient;
}
