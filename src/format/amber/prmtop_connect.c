/* What a prmtop only implies through its bonds: hydrogens, links and the frames of extra points. */
#include "format/amber/prmtop_reader.h"

#include "model/units.h"

#include <math.h>
#include <string.h>

/* Half the angle between two extra points on an atom that has two bonds. */
#define HALF_TETRAHEDRAL (54.735 * MD_PI / 180)

typedef struct {
    int32_t bonds;      /* to atoms with mass */
    int32_t partner[3]; /* the first of them */
    double length[3];
    double angle;  /* at this atom; zero if the file has none */
    int32_t sites; /* how many this atom carries */
    int32_t first_site;
} neighbourhood;

static bool is_site(const md_system *system, int32_t atom)
{
    return system->atoms.at[atom].mass == 0;
}

static void find_neighbours(const md_system *system, neighbourhood *around)
{
    for (size_t i = 0; i < system->bonds.count; i++) {
        const md_bond *bond = &system->bonds.at[i];
        for (int end = 0; end < 2; end++) {
            neighbourhood *here = &around[bond->atom[end]];
            const int32_t other = bond->atom[1 - end];
            if (is_site(system, other)) {
                if (here->sites++ == 0)
                    here->first_site = other;
            } else if (here->bonds++ < 3) {
                here->partner[here->bonds - 1] = other;
                here->length[here->bonds - 1] = bond->length;
            }
        }
    }
    for (size_t i = 0; i < system->angles.count; i++)
        around[system->angles.at[i].atom[1]].angle = system->angles.at[i].angle;
}

/* Repartitioning can make a hydrogen heavier than its carbon, so mass only settles what the bonds leave
 * open. Atomic numbers may be absent, or guessed from such masses. */
static void mark_hydrogens(const md_prmtop *prmtop, const neighbourhood *around, md_system *system)
{
    md_atom *atoms = system->atoms.at;
    for (size_t i = 0; i < system->atoms.count; i++)
        atoms[i].hydrogen = prmtop->atoms.at[i].atomic_number == 1 && atoms[i].mass > 0;
    for (size_t i = 0; i < prmtop->hydrogen_bonds; i++) {
        const int32_t a = system->bonds.at[i].atom[0], b = system->bonds.at[i].atom[1];
        if (is_site(system, a) || is_site(system, b) || prmtop->atoms.at[a].atomic_number == 1 ||
            prmtop->atoms.at[b].atomic_number == 1)
            continue;
        const bool one_terminal = (around[a].bonds == 1) != (around[b].bonds == 1);
        atoms[a].hydrogen |= one_terminal ? around[a].bonds == 1 : atoms[a].mass <= atoms[b].mass;
        atoms[b].hydrogen |= one_terminal ? around[b].bonds == 1 : atoms[b].mass <= atoms[a].mass;
    }
}

/* The H-O-H angle at rest, from the H-H bond if there is one; zero if the atom is not a water's oxygen. */
static double water_angle(const md_system *system, const neighbourhood *around, int32_t oxygen)
{
    const neighbourhood *o = &around[oxygen];
    if (o->bonds != 2 || !system->atoms.at[o->partner[0]].hydrogen ||
        !system->atoms.at[o->partner[1]].hydrogen)
        return 0;
    const neighbourhood *h = &around[o->partner[0]];
    for (int k = 0; k < 2 && k < h->bonds; k++)
        if (h->partner[k] == o->partner[1])
            return 2 * asin(h->length[k] / (o->length[0] + o->length[1]));
    return o->angle;
}

/* In rigid water, fixed weights do the work of the frame at less cost. */
static void weigh_for_rigid_water(md_site *site, const neighbourhood *oxygen, double angle)
{
    const double along = site->parameter[0] / (2 * cos(angle / 2)), aside = site->parameter[2] / sin(angle);
    site->form = MD_SITE_LINEAR;
    site->parameter[0] = along / oxygen->length[0];
    site->parameter[1] = along / oxygen->length[1];
    site->parameter[2] = aside / (oxygen->length[0] * oxygen->length[1]);
}

/* On an atom with two bonds: opposite them, or two that complete a tetrahedron, or on sulfur two at right
 * angles to their plane. The single point of water lies between its bonds. */
static void frame_by_two_bonds(md_prmtop_reader *reader, const neighbourhood *around, md_site *site)
{
    const md_system *system = reader->system;
    const neighbourhood *owner = &around[site->parent[0]];
    const char *type = system->labels.at[site->parent[0]].type;
    const bool first_is_light = system->atoms.at[owner->partner[0]].hydrogen,
               second_is_light = system->atoms.at[owner->partner[1]].hydrogen;
    const bool swaps = first_is_light && !second_is_light,
               sulfur = strcmp(type, "S") == 0 || strcmp(type, "SH") == 0;
    const double distance = around[site->atom].length[0],
                 side = site->atom == owner->first_site ? -distance : distance;
    const double angle = water_angle(system, around, site->parent[0]);
    site->parent[1] = owner->partner[swaps], site->parent[2] = owner->partner[!swaps];
    if (owner->sites == 1) {
        site->form = MD_SITE_BISECTOR;
        site->parameter[0] = first_is_light && second_is_light ? distance : -distance;
        return;
    }
    site->parameter[0] = sulfur ? 0 : -distance * cos(HALF_TETRAHEDRAL);
    site->parameter[2] = sulfur ? side : side * sin(HALF_TETRAHEDRAL);
    if (angle > 0 && angle < MD_PI && !reader->options.flexible_water) {
        weigh_for_rigid_water(site, owner, angle);
        reader->prmtop->needs_rigid_water = true;
    }
}

/* On a carbonyl's oxygen: opposite its bond, or two in the carbon's plane at 120 degrees from it. False
 * unless the carbon has three bonds to heavy atoms. */
static bool frame_by_one_bond(const md_system *system, const neighbourhood *around, md_site *site)
{
    const neighbourhood *owner = &around[site->parent[0]], *carbon = &around[owner->partner[0]];
    const double distance = around[site->atom].length[0];
    int found = 0;
    for (int k = 0; k < 3 && carbon->bonds == 3 && found < 2; k++)
        if (carbon->partner[k] != site->parent[0] && !system->atoms.at[carbon->partner[k]].hydrogen)
            site->parent[++found] = carbon->partner[k];
    site->parent[3] = owner->partner[0];
    site->parameter[0] = owner->sites == 1 ? -distance : -distance / 2;
    site->parameter[1] =
        owner->sites == 1 ? 0 : (site->atom == owner->first_site ? distance : -distance) * sqrt(3) / 2;
    return found == 2;
}

static md_status add_site(md_prmtop_reader *reader, const neighbourhood *around, int32_t atom, md_error *err)
{
    const int32_t carrier = around[atom].partner[0];
    const neighbourhood *owner = &around[carrier];
    md_site site = {atom, {carrier, -1, -1, -1}, MD_SITE_FRAME, {0}};
    const bool carried = around[atom].bonds == 1 && owner->sites <= 2;
    if (carried && owner->bonds == 2)
        frame_by_two_bonds(reader, around, &site);
    else if (!carried || owner->bonds != 1 || !frame_by_one_bond(reader->system, around, &site))
        return md_section_fail(&reader->sections, md_sections_find(&reader->sections, "MASS"), atom, err,
                               "atom %d (%s) is an extra point without a frame: one or two may sit on an "
                               "atom that has two bonds, or on a carbonyl's oxygen",
                               atom + 1, reader->system->labels.at[atom].name);
    reader->points[carrier][atom != owner->first_site] = atom;
    return md_list_push(&reader->system->sites, err, site);
}

static md_status connect_atoms(md_prmtop_reader *reader, neighbourhood *around, md_error *err)
{
    md_system *system = reader->system;
    memset((void *)reader->points, -1, system->atoms.count * sizeof *reader->points);
    find_neighbours(system, around);
    mark_hydrogens(reader->prmtop, around, system);
    for (int32_t atom = 0; atom < (int32_t)system->atoms.count; atom++)
        if (is_site(system, atom))
            MD_TRY(add_site(reader, around, atom, err));

    const size_t with_hydrogen = reader->prmtop->hydrogen_bonds;
    size_t kept = 0;
    for (size_t i = 0; i < system->bonds.count; i++) {
        const int32_t a = system->bonds.at[i].atom[0], b = system->bonds.at[i].atom[1];
        const bool across_water =
            system->atoms.at[a].hydrogen && system->atoms.at[b].hydrogen && around[a].bonds > 1;
        if (!across_water)
            MD_TRY(md_list_push(&system->links, err, (md_atom_pair){{a, b}}));
        if (!is_site(system, a) && !is_site(system, b))
            system->bonds.at[kept++] = system->bonds.at[i];
        else if (i < with_hydrogen)
            reader->prmtop->hydrogen_bonds--;
    }
    system->bonds.count = kept;
    return MD_OK;
}

md_status md_prmtop_connect(md_prmtop_reader *reader, md_error *err)
{
    neighbourhood *around = calloc(reader->system->atoms.count, sizeof *around);
    reader->points = calloc(reader->system->atoms.count, sizeof *reader->points);
    const md_status status =
        around && reader->points ? connect_atoms(reader, around, err) : md_out_of_memory(err);
    free(around);
    return status;
}
