/* cell.h: the periodic cell. Any non-degenerate edges are allowed, left-handed ones too. */
#ifndef ANYMD_MODEL_CELL_H
#define ANYMD_MODEL_CELL_H

#include "model/vec.h"

#include <stdbool.h>

typedef struct {
    md_vec edge[3]; /* a zero edge is not periodic; periodic edges come first */
    md_vec origin;  /* a mesh node, and the point that stays still when the cell is scaled */
} md_cell;

/* The shift to each of the 27 cells around and including this one, which is number 13. */
MD_INLINE md_vec md_image_shift(const md_vec edge[3], int image)
{
    const int a = image / 9 - 1, b = image / 3 % 3 - 1, c = image % 3 - 1;
    return md_vec_step(md_vec_step(md_vec_scale(a, edge[0]), b, edge[1]), c, edge[2]);
}

/* How many edges are periodic: 0 to 3. */
int md_cell_periodic_edges(const md_cell *cell);

/* Positive; zero unless all three edges are periodic. */
double md_cell_volume(const md_cell *cell);

/* Edges, with perpendicular unit vectors in place of those that are not periodic. */
void md_cell_basis(const md_cell *cell, md_vec basis[3]);

/* The dual of md_cell_basis: dual[d] . r is the fractional coordinate, and 1/|dual[d]| the cell's width. */
void md_cell_dual(const md_cell *cell, md_vec dual[3]);

/* The smallest width across a periodic edge; infinite if there is none. */
double md_cell_least_width(const md_cell *cell);

/* At which no atom meets two images of another: half the least width. A cell with room for the pair list's
 * margin, such as a dodecahedron, allows half the distance to the nearest image. */
double md_cell_longest_cutoff(const md_cell *cell);

/* The image of d whose fractional coordinates lie in [-1/2, 1/2]. It is the shortest image whenever that is
 * shorter than half the least width. */
md_vec md_cell_reduce(const md_cell *cell, const md_vec dual[3], md_vec d);

/* Edge a along x and b in the xy plane. Angles (b^c, a^c, a^b) are in degrees. */
md_cell md_cell_from_lengths(const double length[3], const double degrees[3]);
void md_cell_to_lengths(const md_cell *cell, double length[3], double degrees[3]);

/* For a cell whose edges move at these velocities. The last gives the flow's gradient: times a position, it
 * is the velocity there. */
bool md_cell_deforms(const md_vec edge_velocity[3]);
bool md_cell_shears(const md_vec edge_velocity[3]);
md_tensor md_cell_flow(const md_cell *cell, const md_vec edge_velocity[3]);

#endif
