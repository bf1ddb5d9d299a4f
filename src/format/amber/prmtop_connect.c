/* What a prmtop only implies through its bonds: hydrogens, links and the frames of extra points. */
#include "format/amber/prmtop_reader.h"

#include "model/units.h"

#include <math.h>
#include <string.h>

/* Half the angle between the two extra points of five-site water. */
#define HALF_TETRAHEDRAL (54.735 * MD_PI / 180)

typedef struct {
    int32_t bonds;      /* to atoms with mass */
    int32_t partner[2]; /* the first two of them */
    double length[2];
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
            } else if (here->bonds++ < 2) {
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

static md_status add_site(md_prmtop_reader *reader, const neighbourhood *around, int32_t atom, md_error *err)
{
    const int32_t oxygen = around[atom].partner[0];
    const neighbourhood *o = &around[oxygen];
    const double angle = around[atom].bonds == 1 ? water_angle(reader->system, around, oxygen) : 0;
    if (!(angle > 0 && angle < MD_PI) || o->sites > 2)
        return md_section_fail(&reader->sections, md_sections_find(&reader->sections, "MASS"), atom, err,
                               "atom %d (%s) is an extra point; only those of four- and five-site water are "
                               "supported",
                               atom + 1, reader->system->labels.at[atom].name);
    const double distance = around[atom].length[0];
    md_site site = {atom, {oxygen, o->partner[0], o->partner[1], -1}, MD_SITE_BISECTOR, {distance}};
    if (o->sites == 2) {
        const double back = -distance * cos(HALF_TETRAHEDRAL) / (2 * cos(angle / 2));
        const double aside = distance * sin(HALF_TETRAHEDRAL) / sin(angle);
        site.form = MD_SITE_LINEAR;
        site.parameter[0] = back / o->length[0];
        site.parameter[1] = back / o->length[1];
        site.parameter[2] = (atom == o->first_site ? -aside : aside) / (o->length[0] * o->length[1]);
        reader->prmtop->needs_rigid_water = true;
    }
    reader->points[oxygen][atom != o->first_site] = atom;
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
