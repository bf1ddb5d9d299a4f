#include "format/amber/prmtop_reader.h"

#include "model/units.h"

#include <math.h>
#include <stdio.h>

enum { MAX_PERIODICITY = 100, MAX_TORSION_TERMS = 32, MAX_CMAP_SIZE = 1000 };

/* A list whose rows are atoms and then a parameter number. */
typedef struct {
    const char *name;
    size_t rows, types;
    int atoms;
    bool offsets; /* atoms are 3 x their number from zero, with a sign as a flag; else numbers from one */
    const md_prmtop_section *section;
} term_list;

typedef struct {
    int32_t atom[5], type;
    bool negative[5];
    bool has_site;
} term;

static md_status take_list(md_prmtop_reader *reader, term_list *list, md_error *err)
{
    return md_sections_take(&reader->sections, list->name, MD_SECTION_INTEGERS,
                            list->rows * (list->atoms + 1), &list->section, err);
}

static md_status read_term(const md_prmtop_reader *reader, const term_list *list, size_t row, term *out,
                           md_error *err)
{
    const size_t first = row * (list->atoms + 1);
    const int32_t *value = list->section->integers.at + first;
    *out = (term){.type = value[list->atoms] - 1};
    for (int k = 0; k < list->atoms; k++) {
        const int32_t atom = list->offsets ? abs(value[k]) / 3 : value[k] - 1;
        bool valid = atom >= 0 && (size_t)atom < reader->pointer[NATOM] && !(list->offsets && value[k] % 3);
        for (int earlier = 0; earlier < k; earlier++)
            valid &= out->atom[earlier] != atom;
        if (!valid)
            return md_section_fail(&reader->sections, list->section, first + k, err,
                                   "%d is not an atom, or is twice in its term", value[k]);
        out->atom[k] = atom;
        out->negative[k] = value[k] < 0;
        out->has_site |= reader->system->atoms.at[atom].mass == 0;
    }
    if (out->type < 0 || (size_t)out->type >= list->types)
        return md_section_fail(&reader->sections, list->section, first + list->atoms, err,
                               "parameter number %d is not from 1 to %zu", out->type + 1, list->types);
    return MD_OK;
}

static md_status note_ends(md_prmtop_reader *reader, const term *t, int atoms, md_error *err)
{
    return t->has_site ? MD_OK
                       : md_list_push(&reader->ends, err, (md_atom_pair){{t->atom[0], t->atom[atoms - 1]}});
}

/* The list's length and its number of parameters, where they have a section of their own. */
static md_status read_counts(md_prmtop_reader *reader, const char *name, term_list *list, md_error *err)
{
    const int32_t *count;
    MD_TRY(md_sections_integers(&reader->sections, name, 2, 0, INT32_MAX, &count, err));
    list->rows = count[0];
    list->types = count[1];
    return MD_OK;
}

static md_status add_bonds(md_prmtop_reader *reader, term_list list, const char *constants,
                           const char *lengths, md_energy energy, md_error *err)
{
    const double *k, *length;
    MD_TRY(md_sections_reals(&reader->sections, constants, list.types, &k, err));
    MD_TRY(md_sections_reals(&reader->sections, lengths, list.types, &length, err));
    MD_TRY(take_list(reader, &list, err));
    for (size_t row = 0; row < list.rows; row++) {
        term t;
        MD_TRY(read_term(reader, &list, row, &t, err));
        const md_bond bond = {{t.atom[0], t.atom[1]}, MD_BOND_HARMONIC, energy, k[t.type], length[t.type]};
        MD_TRY(md_list_push(&reader->system->bonds, err, bond));
        MD_TRY(note_ends(reader, &t, 2, err));
    }
    return MD_OK;
}

static md_status read_bonds(md_prmtop_reader *reader, const char *name, size_t rows, md_error *err)
{
    const term_list list = {name, rows, reader->pointer[NUMBND], .atoms = 2, .offsets = true};
    return add_bonds(reader, list, "BOND_FORCE_CONSTANT", "BOND_EQUIL_VALUE", MD_E_BOND, err);
}

static md_status read_angles(md_prmtop_reader *reader, const char *name, size_t rows, md_error *err)
{
    term_list list = {name, rows, reader->pointer[NUMANG], .atoms = 3, .offsets = true};
    const double *k, *value;
    MD_TRY(md_sections_reals(&reader->sections, "ANGLE_FORCE_CONSTANT", list.types, &k, err));
    MD_TRY(md_sections_reals(&reader->sections, "ANGLE_EQUIL_VALUE", list.types, &value, err));
    MD_TRY(take_list(reader, &list, err));
    for (size_t row = 0; row < rows; row++) {
        term t;
        MD_TRY(read_term(reader, &list, row, &t, err));
        const md_angle angle = {
            {t.atom[0], t.atom[1], t.atom[2]}, MD_ANGLE_HARMONIC, MD_E_ANGLE, k[t.type], value[t.type]};
        if (!t.has_site)
            MD_TRY(md_list_push(&reader->system->angles, err, angle));
        MD_TRY(note_ends(reader, &t, 3, err));
    }
    return MD_OK;
}

static void widen(md_prmtop_range *range, double value)
{
    range->least = fmin(range->least, value);
    range->most = fmax(range->most, value);
}

/* A pair counts once, with the factors of the first torsion that asks for it. */
static md_status add_pair(md_prmtop_reader *reader, md_atom_pair atoms, double coulomb, double lj,
                          md_error *err)
{
    md_system *system = reader->system;
    const bool rising = atoms.atom[0] < atoms.atom[1];
    const int32_t a = atoms.atom[!rising], b = atoms.atom[rising];
    if (md_map_get(&reader->paired, (md_key){a, b}) >= 0)
        return MD_OK;
    MD_TRY(md_map_put(&reader->paired, (md_key){a, b}, 0, err));
    const md_atom *first = &system->atoms.at[a], *second = &system->atoms.at[b];
    const md_lj table = reader->prmtop->lj_14.at[first->lj_type * system->lj_type_count + second->lj_type];
    const double product = first->charge * second->charge;
    if (product != 0)
        widen(&reader->prmtop->coulomb_14_range, coulomb);
    if (table.c12 != 0 || table.c6 != 0)
        widen(&reader->prmtop->lj_14_range, lj);
    if (reader->options.uniform_14) {
        coulomb = reader->options.coulomb_14;
        lj = reader->options.lj_14;
    }
    const md_pair pair = {{a, b}, coulomb * product, lj * table.c12, lj * table.c6};
    return md_list_push(&system->pairs, err, pair);
}

typedef struct {
    term_list list;
    const md_prmtop_section *periodicity;
    const double *k, *phase, *scee, *scnb;
} torsion_tables;

/* A negative periodicity says that the next set of parameters is a further term of the same torsion. */
static md_status add_torsion(md_prmtop_reader *reader, const torsion_tables *tables, const term *t,
                             md_error *err)
{
    for (size_t type = t->type;; type++) {
        const double given = tables->periodicity->reals.at[type], n = fabs(given),
                     phase = tables->phase[type];
        if (n > MAX_PERIODICITY || fabs(n - rint(n)) > 1e-3)
            return md_section_fail(&reader->sections, tables->periodicity, type, err,
                                   "%g is not a whole number up to %d", given, MAX_PERIODICITY);
        /* LEaP writes half a turn as 3.141594. */
        const md_torsion torsion = {.atom = {t->atom[0], t->atom[1], t->atom[2], t->atom[3]},
                                    .form = MD_TORSION_PERIODIC,
                                    .energy = t->negative[3] ? MD_E_IMPROPER_PERIODIC : MD_E_TORSION,
                                    .n = (int32_t)rint(n),
                                    .k = tables->k[type],
                                    .phase = fabs(phase - MD_PI) <= 1e-3 ? MD_PI : phase};
        if (torsion.k != 0)
            MD_TRY(md_list_push(&reader->system->torsions, err, torsion));
        if (given >= 0)
            return MD_OK;
        if (type + 1 == tables->list.types || type + 1 - t->type == MAX_TORSION_TERMS)
            return md_section_fail(
                &reader->sections, tables->periodicity, type, err,
                "a negative value asks for a further term, but none follows or there are %d already",
                MAX_TORSION_TERMS);
    }
}

/* A factor of zero switches the term off. Extra points share the pairs of their atoms, unless the file's
 * lists are taken as they are. */
static md_status add_pairs(md_prmtop_reader *reader, const torsion_tables *tables, size_t row, const term *t,
                           md_error *err)
{
    const bool chamber = reader->prmtop->chamber,
               as_listed = reader->options.exclusions == MD_EXCLUSIONS_LISTED;
    const double scee = tables->scee ? tables->scee[t->type] : chamber ? 1 : 1.2;
    const double scnb = tables->scnb ? tables->scnb[t->type] : chamber ? 1 : 2;
    if (t->negative[2] || t->negative[3] || (t->has_site && !as_listed))
        return MD_OK;
    if (!reader->options.uniform_14 && (scee < 0 || scnb < 0))
        return md_section_fail(&reader->sections, tables->list.section, 5 * row, err,
                               "a 1-4 pair has a negative SCEE or SCNB factor");
    md_atom_pair pairs[MD_PRMTOP_WIDENED] = {{{t->atom[0], t->atom[3]}}};
    const int count = as_listed ? 1 : md_prmtop_widen_pair(reader, pairs[0], pairs);
    for (int p = 0; p < count; p++)
        MD_TRY(add_pair(reader, pairs[p], scee != 0 ? 1 / scee : 0, scnb != 0 ? 1 / scnb : 0, err));
    return MD_OK;
}

static md_status read_torsions(md_prmtop_reader *reader, const char *name, size_t rows, md_error *err)
{
    md_sections *sections = &reader->sections;
    const size_t types = reader->pointer[NPTRA];
    torsion_tables tables = {.list = {name, rows, types, .atoms = 4, .offsets = true}};
    MD_TRY(md_sections_reals(sections, "DIHEDRAL_FORCE_CONSTANT", types, &tables.k, err));
    MD_TRY(md_sections_take(sections, "DIHEDRAL_PERIODICITY", MD_SECTION_REALS, types, &tables.periodicity,
                            err));
    MD_TRY(md_sections_reals(sections, "DIHEDRAL_PHASE", types, &tables.phase, err));
    MD_TRY(md_sections_optional_reals(sections, "SCEE_SCALE_FACTOR", types, &tables.scee, err));
    MD_TRY(md_sections_optional_reals(sections, "SCNB_SCALE_FACTOR", types, &tables.scnb, err));
    MD_TRY(take_list(reader, &tables.list, err));
    for (size_t row = 0; row < rows; row++) {
        term t;
        MD_TRY(read_term(reader, &tables.list, row, &t, err));
        MD_TRY(note_ends(reader, &t, 4, err));
        if (!t.has_site)
            MD_TRY(add_torsion(reader, &tables, &t, err));
        MD_TRY(add_pairs(reader, &tables, row, &t, err));
    }
    return MD_OK;
}

static int compare_pairs(const void *left, const void *right)
{
    const int32_t *a = ((const md_pair *)left)->atom, *b = ((const md_pair *)right)->atom;
    return a[0] != b[0] ? a[0] - b[0] : a[1] - b[1];
}

static md_status read_charmm_terms(md_prmtop_reader *reader, md_error *err)
{
    md_sections *sections = &reader->sections;
    term_list list = {"CHARMM_UREY_BRADLEY", .atoms = 2};
    MD_TRY(read_counts(reader, "CHARMM_UREY_BRADLEY_COUNT", &list, err));
    MD_TRY(add_bonds(reader, list, "CHARMM_UREY_BRADLEY_FORCE_CONSTANT", "CHARMM_UREY_BRADLEY_EQUIL_VALUE",
                     MD_E_UREY_BRADLEY, err));

    const int32_t *rows, *types;
    const double *k, *phase;
    MD_TRY(md_sections_integers(sections, "CHARMM_NUM_IMPROPERS", 1, 0, INT32_MAX, &rows, err));
    MD_TRY(md_sections_integers(sections, "CHARMM_NUM_IMPR_TYPES", 1, 0, INT32_MAX, &types, err));
    list = (term_list){"CHARMM_IMPROPERS", *rows, *types, .atoms = 4};
    MD_TRY(md_sections_reals(sections, "CHARMM_IMPROPER_FORCE_CONSTANT", list.types, &k, err));
    MD_TRY(md_sections_reals(sections, "CHARMM_IMPROPER_PHASE", list.types, &phase, err));
    MD_TRY(take_list(reader, &list, err));
    for (size_t row = 0; row < list.rows; row++) {
        term t;
        MD_TRY(read_term(reader, &list, row, &t, err));
        /* The unit is radians, but early versions of ParmEd wrote degrees. */
        const double angle = fabs(phase[t.type]) > 2 * MD_PI ? phase[t.type] * MD_PI / 180 : phase[t.type];
        const md_torsion improper = {.atom = {t.atom[0], t.atom[1], t.atom[2], t.atom[3]},
                                     .form = MD_TORSION_HARMONIC,
                                     .energy = MD_E_IMPROPER,
                                     .k = k[t.type],
                                     .phase = angle};
        MD_TRY(md_list_push(&reader->system->torsions, err, improper));
    }
    return MD_OK;
}

static md_status read_cmaps(md_prmtop_reader *reader, const char *prefix, md_error *err)
{
    md_system *system = reader->system;
    char name[64];
    snprintf(name, sizeof name, "%s_COUNT", prefix);
    if (!md_sections_find(&reader->sections, name))
        return MD_OK;
    term_list list = {name, .atoms = 5};
    MD_TRY(read_counts(reader, name, &list, err));

    const int32_t first_grid = (int32_t)system->cmap_grids.count;
    const int32_t *size;
    snprintf(name, sizeof name, "%s_RESOLUTION", prefix);
    MD_TRY(md_sections_integers(&reader->sections, name, list.types, 3, MAX_CMAP_SIZE, &size, err));
    for (size_t g = 0; g < list.types; g++) {
        const double *value;
        snprintf(name, sizeof name, "%s_PARAMETER_%02zu", prefix, g + 1);
        MD_TRY(md_sections_reals(&reader->sections, name, size[g] * size[g], &value, err));
        MD_TRY(md_list_push(&system->cmap_grids, err, (md_cmap_grid){size[g], system->cmap_values.count}));
        for (int32_t i = 0; i < size[g] * size[g]; i++)
            MD_TRY(md_list_push(&system->cmap_values, err, value[i]));
    }

    snprintf(name, sizeof name, "%s_INDEX", prefix);
    MD_TRY(take_list(reader, &list, err));
    for (size_t row = 0; row < list.rows; row++) {
        term t;
        MD_TRY(read_term(reader, &list, row, &t, err));
        const int32_t *a = t.atom;
        const md_cmap cmap = {{a[0], a[1], a[2], a[3], a[1], a[2], a[3], a[4]}, first_grid + t.type};
        MD_TRY(md_list_push(&system->cmaps, err, cmap));
    }
    return MD_OK;
}

md_status md_prmtop_read_bonded(md_prmtop_reader *reader, md_error *err)
{
    const size_t *pointer = reader->pointer;
    MD_TRY(read_bonds(reader, "BONDS_INC_HYDROGEN", pointer[NBONH], err));
    reader->prmtop->hydrogen_bonds = reader->system->bonds.count;
    MD_TRY(read_bonds(reader, "BONDS_WITHOUT_HYDROGEN", pointer[NBONA], err));
    MD_TRY(read_angles(reader, "ANGLES_INC_HYDROGEN", pointer[NTHETH], err));
    reader->prmtop->hydrogen_angles = reader->system->angles.count;
    MD_TRY(read_angles(reader, "ANGLES_WITHOUT_HYDROGEN", pointer[NTHETA], err));
    MD_TRY(md_prmtop_connect(reader, err));

    MD_TRY(read_torsions(reader, "DIHEDRALS_INC_HYDROGEN", pointer[NPHIH], err));
    reader->prmtop->hydrogen_torsions = reader->system->torsions.count;
    MD_TRY(read_torsions(reader, "DIHEDRALS_WITHOUT_HYDROGEN", pointer[NPHIA], err));
    if (reader->system->pairs.count)
        qsort(reader->system->pairs.at, reader->system->pairs.count, sizeof(md_pair), compare_pairs);

    if (reader->prmtop->chamber)
        MD_TRY(read_charmm_terms(reader, err));
    MD_TRY(read_cmaps(reader, "CMAP", err));
    return read_cmaps(reader, "CHARMM_CMAP", err);
}
