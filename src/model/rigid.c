#include "model/rigid.h"

#include "model/connectivity.h"

#include <math.h>

typedef struct {
    int32_t oxygen_plus_one; /* zero unless the atom is in a water */
    double length;           /* of a hydrogen: to its oxygen; of an oxygen: between its hydrogens */
} water_atom;

static bool both_fixed(const md_system *system, int32_t a, int32_t b)
{
    return system->atoms.at[a].fixed && system->atoms.at[b].fixed;
}

static void mark_waters(const md_system *system, const md_graph *neighbours, water_atom *water)
{
    int32_t h[2];
    for (int32_t i = 0; i < (int32_t)system->atoms.count; i++)
        if (md_is_water(system, neighbours, i, h))
            water[i].oxygen_plus_one = water[h[0]].oxygen_plus_one = water[h[1]].oxygen_plus_one = i + 1;
}

static md_status constrain_bonds(md_system *system, md_rigid rigid, water_atom *water, md_error *err)
{
    for (size_t b = 0; b < system->bonds.count; b++) {
        md_bond *bond = &system->bonds.at[b];
        const int32_t i = bond->atom[0], j = bond->atom[1];
        const md_atom *first = &system->atoms.at[i], *second = &system->atoms.at[j];
        if (bond->energy != MD_E_BOND || !(first->hydrogen || second->hydrogen) || first->mass == 0 ||
            second->mass == 0)
            continue;
        const int32_t oxygen = water[i].oxygen_plus_one - 1;
        const bool in_water = oxygen >= 0 && water[j].oxygen_plus_one == oxygen + 1;
        const bool across_water = in_water && first->hydrogen && second->hydrogen;
        if (in_water)
            water[across_water ? oxygen : i + j - oxygen].length = bond->length;
        if (both_fixed(system, i, j) || !(in_water || (rigid == MD_RIGID_HYDROGEN && bond->k != 0)))
            continue;
        if (!across_water)
            MD_TRY(md_list_push(&system->constraints, err, (md_constraint){{i, j}, bond->length}));
        bond->k = 0;
    }
    return MD_OK;
}

static void remove_water_angles(md_system *system, water_atom *water)
{
    size_t kept = 0;
    for (size_t a = 0; a < system->angles.count; a++) {
        const md_angle angle = system->angles.at[a];
        const int32_t oxygen = angle.atom[1];
        bool in_water = true, moves = false;
        for (int k = 0; k < 3; k++) {
            in_water = in_water && water[angle.atom[k]].oxygen_plus_one == oxygen + 1;
            moves = moves || !system->atoms.at[angle.atom[k]].fixed;
        }
        if (in_water) {
            const double p = water[angle.atom[0]].length, q = water[angle.atom[2]].length;
            water[oxygen].length = sqrt(p * p + q * q - 2 * p * q * cos(angle.angle));
        }
        if (!in_water || !moves)
            system->angles.at[kept++] = angle;
    }
    system->angles.count = kept;
}

static md_status constrain(md_system *system, md_rigid rigid, const md_graph *neighbours, water_atom *water,
                           md_error *err)
{
    mark_waters(system, neighbours, water);
    MD_TRY(constrain_bonds(system, rigid, water, err));
    remove_water_angles(system, water);
    int32_t h[2];
    for (int32_t i = 0; i < (int32_t)system->atoms.count; i++) {
        if (!md_is_water(system, neighbours, i, h) || both_fixed(system, h[0], h[1]))
            continue;
        if (!(water[i].length > 0))
            return md_fail(err, MD_BAD_INPUT,
                           "the water at atom %d has neither an angle nor an H-H bond, so it cannot be rigid",
                           i + 1);
        MD_TRY(md_list_push(&system->constraints, err, (md_constraint){{h[0], h[1]}, water[i].length}));
    }
    return MD_OK;
}

md_status md_make_rigid(md_system *system, md_rigid rigid, md_error *err)
{
    if (rigid != MD_RIGID_NONE) {
        md_graph neighbours;
        MD_TRY(md_neighbours_create(&neighbours, system, err));
        water_atom *water = calloc(system->atoms.count + 1, sizeof *water);
        const md_status status =
            water ? constrain(system, rigid, &neighbours, water, err) : md_out_of_memory(err);
        free(water);
        md_graph_free(&neighbours);
        MD_TRY(status);
    }
    size_t kept = 0;
    for (size_t b = 0; b < system->bonds.count; b++)
        if (system->bonds.at[b].k != 0)
            system->bonds.at[kept++] = system->bonds.at[b];
    system->bonds.count = kept;
    return MD_OK;
}
