/* wall_kernel.h: the two md_wall of a sphere or a cylinder. */
#ifndef ANYMD_TERMS_WALL_KERNEL_H
#define ANYMD_TERMS_WALL_KERNEL_H

#include "model/protocol.h"
#include "terms/term_kernel.h"

/* From the centre to the atom's image in the cell around the origin. */
MD_INLINE md_vec arm_in_cell(const md_atom_view *atoms, int atom, const md_vec *centre)
{
    const md_vec in_cell =
        nearest_image(atoms, md_vec_sub(vec_load(&atoms->position[atom]), cell_of(atoms)->origin));
    return md_vec_sub(in_cell, md_vec_sub(*centre, cell_of(atoms)->origin));
}

/* Adds the walls' energy at the distance r, and returns its slope. */
MD_INLINE double wall_slope(const md_wall wall[2], double r, double *energy)
{
    double slope = 0;
    UNROLL
    for (int n = 0; n < 2; n++) {
        const double depth = r - wall[n].radius;
        double lower_power = depth > 0 ? wall[n].k : 0;
        NO_UNROLL
        for (int power = 1; power < wall[n].exponent; power++)
            lower_power *= depth;
        *energy += lower_power * depth, slope += wall[n].exponent * lower_power;
    }
    return slope;
}

#endif
