#include "model/well.h"

#include "model/bias.h"

#include <math.h>

double md_inner_coordinate(const int32_t atom[4], const md_state *state, const md_vec dual[3])
{
    md_vec bond[3] = {0};
    for (int b = 0; b < 3 && atom[b + 1] >= 0; b++)
        bond[b] = md_cell_reduce(&state->cell, dual,
                                 md_vec_sub(state->position[atom[b + 1]], state->position[atom[b]]));
    const md_vec first = md_vec_cross(bond[0], bond[1]), second = md_vec_cross(bond[1], bond[2]);
    if (atom[2] < 0)
        return md_vec_length(bond[0]);
    if (atom[3] < 0)
        return atan2(md_vec_length(first), -md_vec_dot(bond[0], bond[1]));
    return atan2(md_vec_length(bond[1]) * md_vec_dot(bond[0], second), md_vec_dot(first, second));
}

double md_well_coordinate(const md_well *well, const md_state *state)
{
    md_vec dual[3];
    md_cell_dual(&state->cell, dual);
    const double value = md_inner_coordinate(well->atom, state, dual);
    return md_well_atoms(well) == 4 ? md_turned_toward(value, (well->edge[1] + well->edge[2]) / 2) : value;
}
