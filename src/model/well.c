#include "model/well.h"

#include "model/bias.h"

#include <math.h>

double md_well_coordinate(const md_well *well, const md_state *state)
{
    md_vec dual[3], bond[3] = {0};
    md_cell_dual(&state->cell, dual);
    for (int b = 0; b + 1 < md_well_atoms(well); b++)
        bond[b] =
            md_cell_reduce(&state->cell, dual,
                           md_vec_sub(state->position[well->atom[b + 1]], state->position[well->atom[b]]));
    const md_vec first = md_vec_cross(bond[0], bond[1]), second = md_vec_cross(bond[1], bond[2]);
    if (md_well_atoms(well) == 2)
        return md_vec_length(bond[0]);
    if (md_well_atoms(well) == 3)
        return atan2(md_vec_length(first), -md_vec_dot(bond[0], bond[1]));
    const double torsion =
        atan2(md_vec_length(bond[1]) * md_vec_dot(bond[0], second), md_vec_dot(first, second));
    return md_turned_toward(torsion, (well->edge[1] + well->edge[2]) / 2);
}
