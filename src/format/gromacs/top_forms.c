/* The sections of a GROMACS topology that list terms, and their function types. */
#include "format/gromacs/top_reader.h"

#include <ctype.h>
#include <string.h>

/* A section's forms are adjacent. */
static const top_form forms[] = {
    {"bonds", "bondtypes", 2, 1, TOP_BOND, 2},
    {"bonds", "bondtypes", 2, 2, TOP_BOND_QUARTIC, 2},
    {"bonds", "bondtypes", 2, 3, TOP_BOND_MORSE, 3},
    {"bonds", "bondtypes", 2, 4, TOP_BOND_CUBIC, 3},
    {"bonds", "bondtypes", 2, 5, TOP_CONNECTION, 0},
    {"bonds", "bondtypes", 2, 6, TOP_SPRING, 2},
    {"bonds", "bondtypes", 2, 7, TOP_BOND_FENE, 2},
    {"bonds", "bondtypes", 2, 8, TOP_BOND_TABLE, 2},
    {"bonds", "bondtypes", 2, 9, TOP_SPRING_TABLE, 2},
    {"bonds", "bondtypes", 2, 10, TOP_DISTANCE_WELL, 4},
    {"constraints", "constrainttypes", 2, 1, TOP_CONSTRAINT, 1},
    {"constraints", "constrainttypes", 2, 2, TOP_CONSTRAINT_UNLINKED, 1},
    {"pairs", "pairtypes", 2, 1, TOP_PAIR, 2},
    {"pairs", NULL, 2, 2, TOP_PAIR_CHARGED, 5},
    {"pairs_nb", NULL, 2, 1, TOP_PAIR_BARE, 4},
    {"angles", "angletypes", 3, 1, TOP_ANGLE, 2},
    {"angles", "angletypes", 3, 2, TOP_ANGLE_COSINE, 2},
    {"angles", "angletypes", 3, 3, TOP_BOND_BOND, 3},
    {"angles", "angletypes", 3, 4, TOP_BOND_ANGLE, 4},
    {"angles", "angletypes", 3, 5, TOP_UREY_BRADLEY, 4},
    {"angles", "angletypes", 3, 6, TOP_ANGLE_QUARTIC, 6},
    {"angles", "angletypes", 3, 8, TOP_ANGLE_TABLE, 2},
    {"angles", "angletypes", 3, 9, TOP_ANGLE_LINEAR, 2},
    {"angles", "angletypes", 3, 10, TOP_ANGLE_RESTRICTED, 2},
    {"dihedrals", "dihedraltypes", 4, 1, TOP_PROPER, 3},
    {"dihedrals", "dihedraltypes", 4, 2, TOP_IMPROPER, 2},
    {"dihedrals", "dihedraltypes", 4, 3, TOP_POWER_SERIES, 6},
    {"dihedrals", "dihedraltypes", 4, 4, TOP_IMPROPER_PERIODIC, 3},
    {"dihedrals", "dihedraltypes", 4, 5, TOP_FOURIER, 4},
    {"dihedrals", "dihedraltypes", 4, 8, TOP_TORSION_TABLE, 2},
    {"dihedrals", "dihedraltypes", 4, 9, TOP_PROPER, 3},
    {"dihedrals", "dihedraltypes", 4, 10, TOP_TORSION_RESTRICTED, 2},
    {"dihedrals", "dihedraltypes", 4, 11, TOP_BENDING_TORSION, 6},
    {NULL, "nonbond_params", 2, 1, TOP_LJ, 2},
    {"cmap", NULL, 5, 1, TOP_CMAP, 1},
    {"settles", NULL, 1, 1, TOP_SETTLE, 2},
    {"position_restraints", NULL, 1, 1, TOP_POSITION_RESTRAINT, 3},
    {"position_restraints", NULL, 1, 2, TOP_FLAT_RESTRAINT, 3},
    {"distance_restraints", NULL, 2, 1, TOP_DISTANCE_RESTRAINT, 6},
    {"angle_restraints", NULL, 4, 1, TOP_ANGLE_RESTRAINT, 3},
    {"angle_restraints_z", NULL, 2, 1, TOP_TILT_RESTRAINT, 3},
    {"dihedral_restraints", NULL, 4, 1, TOP_TORSION_RESTRAINT, 3},
    {"virtual_sites1", NULL, 2, 1, TOP_SITE_1, 0},
    {"virtual_sites2", NULL, 3, 1, TOP_SITE_2, 1},
    {"virtual_sites2", NULL, 3, 2, TOP_SITE_2FD, 1},
    {"virtual_sites3", NULL, 4, 1, TOP_SITE_3, 2},
    {"virtual_sites3", NULL, 4, 2, TOP_SITE_3FD, 2},
    {"virtual_sites3", NULL, 4, 3, TOP_SITE_3FAD, 2},
    {"virtual_sites3", NULL, 4, 4, TOP_SITE_3OUT, 3},
    {"virtual_sites4", NULL, 5, 1, TOP_SITE_4FD, 3},
    {"virtual_sites4", NULL, 5, 2, TOP_SITE_4FDN, 3},
};
enum { FORMS = sizeof forms / sizeof *forms };

bool top_is_spelling(const char *given, const char *name)
{
    for (;; given++, name++) {
        given += strspn(given, "-_"), name += strspn(name, "_");
        if (!*name || tolower((unsigned char)*given) != *name)
            return !*name && !*given;
    }
}

const top_form *top_first_form(const char *name, bool *of_types)
{
    for (const top_form *f = forms; f < forms + FORMS; f++) {
        *of_types = f->type_section && top_is_spelling(name, f->type_section);
        if (*of_types || (f->section && top_is_spelling(name, f->section)))
            return f;
    }
    return NULL;
}

const top_form *top_find_form(const top_form *first, int function)
{
    for (const top_form *f = first; f < forms + FORMS; f++) {
        if (f != first && (!f->section || !first->section || strcmp(f->section, first->section) != 0))
            break;
        if (f->function == function)
            return f;
    }
    return NULL;
}

bool top_begin_term(top_term *term, const char *section_name, int function)
{
    for (const top_form *f = forms; f < forms + FORMS; f++)
        if (f->section && f->function == function && strcmp(f->section, section_name) == 0) {
            *term = (top_term){.kind = f->kind, .atoms = f->atoms};
            return true;
        }
    return false;
}
