#include "format/amber/prmtop_reader.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define AMBER_COULOMB (18.2223 * 18.2223)
#define CHAMBER_COULOMB 332.0716

/* Sections that carry no energy. Polarisabilities act only if IPOL is set, which is refused. */
static const char *const inert_sections[] = {
    "ATOM_ALTLOC",    "ATOM_BFACTOR",    "ATOM_ELEMENT",       "ATOM_NUMBER",
    "ATOM_OCCUPANCY", "BOX_DIMENSIONS",  "DIPOLE_DAMP_FACTOR", "FORCE_FIELD_TYPE",
    "HBCUT",          "IROTAT",          "JOIN_ARRAY",         "POLARIZABILITY",
    "RADIUS_SET",     "RESIDUE_CHAINID", "RESIDUE_ICODE",      "RESIDUE_NUMBER",
    "SOLTY",          "SOLVENT_POINTERS"};

static md_status read_pointers(md_prmtop_reader *reader, md_error *err)
{
    md_sections *sections = &reader->sections;
    const md_prmtop_section *section = md_sections_find(sections, "POINTERS");
    const size_t count =
        section && section->integers.count > POINTER_COUNT ? section->integers.count : POINTER_COUNT;
    const int32_t *pointer;
    MD_TRY(md_sections_integers(sections, "POINTERS", count, 0, INT32_MAX, &pointer, err));
    for (int i = 0; i < POINTER_COUNT; i++)
        reader->pointer[i] = pointer[i];
    if (pointer[NATOM] < 1 || pointer[NATOM] > MD_MAX_ATOMS)
        return md_section_fail(sections, section, NATOM, err, "the number of atoms must be from 1 to %d",
                               MD_MAX_ATOMS);
    if (pointer[IFPERT])
        return md_section_fail(sections, section, IFPERT, err, "IFPERT: perturbation is not supported");
    if (pointer[IFCAP])
        return md_section_fail(sections, section, IFCAP, err, "IFCAP: a solvent cap is not supported");
    const md_prmtop_section *ipol = md_sections_find(sections, "IPOL");
    if (ipol && ipol->integers.count > 0 && ipol->integers.at[0] != 0)
        return md_section_fail(sections, ipol, 0, err, "polarisation is on, which is not supported");
    reader->prmtop->box = pointer[IFBOX];
    return MD_OK;
}

static void read_title(md_prmtop_reader *reader)
{
    md_prmtop *prmtop = reader->prmtop;
    const md_prmtop_section *plain = md_sections_find(&reader->sections, "TITLE");
    const md_prmtop_section *chamber = md_sections_find(&reader->sections, "CTITLE");
    const md_prmtop_section *title = chamber ? chamber : plain;
    if (title && title->names.count > 0)
        md_word_copy(md_word_of(title->names.at[0].at), prmtop->title, sizeof prmtop->title);
    prmtop->chamber = chamber != NULL;
    if (chamber && reader->options.exclusions == MD_EXCLUSIONS_DERIVED)
        reader->options.exclusions = MD_EXCLUSIONS_LISTED;
    prmtop->coulomb_constant = chamber ? CHAMBER_COULOMB : AMBER_COULOMB;
}

static md_status read_atoms(md_prmtop_reader *reader, md_error *err)
{
    md_sections *sections = &reader->sections;
    const size_t count = reader->pointer[NATOM];
    const md_prmtop_section *mass, *name, *type_name;
    const double *charge;
    const int32_t *type;
    MD_TRY(md_sections_take(sections, "ATOM_NAME", MD_SECTION_NAMES, count, &name, err));
    MD_TRY(md_sections_reals(sections, "CHARGE", count, &charge, err));
    MD_TRY(md_sections_take(sections, "MASS", MD_SECTION_REALS, count, &mass, err));
    MD_TRY(md_sections_integers(sections, "ATOM_TYPE_INDEX", count, 1, reader->pointer[NTYPES], &type, err));
    MD_TRY(md_sections_take(sections, "AMBER_ATOM_TYPE", MD_SECTION_NAMES, count, &type_name, err));

    const double charge_unit = sqrt(reader->prmtop->coulomb_constant);
    for (size_t i = 0; i < count; i++) {
        if (mass->reals.at[i] < 0)
            return md_section_fail(sections, mass, i, err, "atom %zu has a negative mass", i + 1);
        /* Amber knows an extra point by its type, and some files give it a mass. */
        const md_atom atom = {.mass = md_word_is(type_name->names.at[i], "EP") ? 0 : mass->reals.at[i],
                              .charge = charge[i] / charge_unit,
                              .lj_type = type[i] - 1};
        md_label label = {0};
        md_word_copy(name->names.at[i], label.name, sizeof label.name);
        md_word_copy(type_name->names.at[i], label.type, sizeof label.type);
        MD_TRY(md_list_push(&reader->system->atoms, err, atom));
        MD_TRY(md_list_push(&reader->system->labels, err, label));
    }
    return MD_OK;
}

static void settle_charge(md_prmtop_reader *reader)
{
    md_system *system = reader->system;
    double *net = &reader->prmtop->net_charge;
    for (size_t i = 0; i < system->atoms.count; i++)
        *net += system->atoms.at[i].charge;
    if (fabs(*net) <= reader->options.rounding_charge)
        system->charge_shift = -*net / (double)system->atoms.count;
    for (size_t i = 0; i < system->atoms.count; i++)
        system->atoms.at[i].charge += system->charge_shift;
}

static md_status read_atom_details(md_prmtop_reader *reader, md_error *err)
{
    md_sections *sections = &reader->sections;
    const size_t count = reader->pointer[NATOM];
    const double *radius, *screen;
    const int32_t *element = NULL;
    MD_TRY(md_sections_optional_reals(sections, "RADII", count, &radius, err));
    MD_TRY(md_sections_optional_reals(sections, "SCREEN", count, &screen, err));
    if (md_sections_find(sections, "ATOMIC_NUMBER"))
        MD_TRY(md_sections_integers(sections, "ATOMIC_NUMBER", count, -1, 200, &element, err));
    const md_prmtop_section *tree = md_sections_find(sections, "TREE_CHAIN_CLASSIFICATION");
    for (size_t i = 0; i < count; i++) {
        md_prmtop_atom atom = {.atomic_number = element && element[i] > 0 ? element[i] : 0,
                               .gb_radius = radius ? radius[i] : 0,
                               .gb_screen = screen ? screen[i] : 0};
        if (tree && i < tree->names.count)
            md_word_copy(tree->names.at[i], atom.tree, sizeof atom.tree);
        MD_TRY(md_list_push(&reader->prmtop->atoms, err, atom));
    }
    return MD_OK;
}

static md_status read_residues(md_prmtop_reader *reader, md_error *err)
{
    md_sections *sections = &reader->sections;
    const size_t count = reader->pointer[NRES], atoms = reader->pointer[NATOM];
    const md_prmtop_section *name;
    const int32_t *first;
    MD_TRY(md_sections_take(sections, "RESIDUE_LABEL", MD_SECTION_NAMES, count, &name, err));
    MD_TRY(md_sections_integers(sections, "RESIDUE_POINTER", count, 1, atoms, &first, err));
    for (size_t r = 0; r < count; r++) {
        const size_t end = r + 1 < count ? (size_t)first[r + 1] - 1 : atoms;
        if (first[0] != 1 || end < (size_t)first[r] - 1)
            return md_section_fail(sections, md_sections_find(sections, "RESIDUE_POINTER"), r, err,
                                   "residues must start at atom 1 and be in order");
        char number[24];
        snprintf(number, sizeof number, "%zu", r + 1);
        for (size_t i = first[r] - 1; i < end; i++) {
            md_label *label = &reader->system->labels.at[i];
            label->residue = (int32_t)r;
            md_word_copy(name->names.at[r], label->residue_name, sizeof label->residue_name);
            md_word_copy(md_word_of(number), label->residue_id, sizeof label->residue_id);
        }
    }
    return MD_OK;
}

static md_status read_molecules(md_prmtop_reader *reader, md_error *err)
{
    const md_prmtop_section *section = md_sections_find(&reader->sections, "ATOMS_PER_MOLECULE");
    if (!section || section->integers.count == 0)
        return MD_OK;
    const int32_t *size;
    MD_TRY(md_sections_integers(&reader->sections, section->name, section->integers.count, 0, MD_MAX_ATOMS,
                                &size, err));
    size_t total = 0;
    for (size_t m = 0; m < section->integers.count; m++) {
        if (size[m])
            MD_TRY(md_list_push(&reader->prmtop->molecule_sizes, err, size[m]));
        total += size[m];
    }
    /* Tools that strip atoms may leave the old list behind. */
    if (total != reader->pointer[NATOM])
        reader->prmtop->molecule_sizes.count = 0;
    return MD_OK;
}

/* A negative place in the type table points at the 10-12 potential, which water uses with zeros. */
static md_status refuse_10_12(md_prmtop_reader *reader, size_t entry, md_error *err)
{
    static const char *const names[] = {"HBOND_ACOEF", "HBOND_BCOEF"};
    for (int i = 0; i < 2; i++) {
        const md_prmtop_section *table;
        MD_TRY(md_sections_take(&reader->sections, names[i], MD_SECTION_REALS, reader->pointer[NPHB], &table,
                                err));
        if (table->reals.at[entry] != 0)
            return md_section_fail(&reader->sections, table, entry, err,
                                   "the 10-12 potential is in use, which is not supported");
    }
    return MD_OK;
}

static md_status read_lennard_jones(md_prmtop_reader *reader, md_error *err)
{
    md_sections *sections = &reader->sections;
    const size_t types = reader->pointer[NTYPES], entries = types * (types + 1) / 2;
    const int32_t *place;
    const double *a, *b, *c;
    MD_TRY(md_sections_integers(sections, "NONBONDED_PARM_INDEX", types * types,
                                -(int64_t)reader->pointer[NPHB], entries, &place, err));
    MD_TRY(md_sections_reals(sections, "LENNARD_JONES_ACOEF", entries, &a, err));
    MD_TRY(md_sections_reals(sections, "LENNARD_JONES_BCOEF", entries, &b, err));
    MD_TRY(md_sections_optional_reals(sections, "LENNARD_JONES_CCOEF", entries, &c, err));
    const double *a_14 = a, *b_14 = b;
    if (reader->prmtop->chamber) {
        MD_TRY(md_sections_reals(sections, "LENNARD_JONES_14_ACOEF", entries, &a_14, err));
        MD_TRY(md_sections_reals(sections, "LENNARD_JONES_14_BCOEF", entries, &b_14, err));
    }
    md_sections_find(sections, "HBOND_ACOEF");
    md_sections_find(sections, "HBOND_BCOEF");
    reader->prmtop->has_c4 = c != NULL;
    reader->system->lj_type_count = (int32_t)types;

    for (size_t i = 0; i < types * types; i++) {
        if (place[i] == 0 || place[i] != place[i % types * types + i / types])
            return md_section_fail(sections, md_sections_find(sections, "NONBONDED_PARM_INDEX"), i, err,
                                   "the table must be symmetric and hold no zero");
        md_lj lj = {0}, lj_14 = {0};
        if (place[i] < 0) {
            MD_TRY(refuse_10_12(reader, -place[i] - 1, err));
        } else {
            const int32_t k = place[i] - 1;
            lj = (md_lj){a[k], b[k], c && !reader->options.ignore_c4 ? c[k] : 0};
            lj_14 = (md_lj){a_14[k], b_14[k], 0};
        }
        MD_TRY(md_list_push(&reader->system->lj, err, lj));
        MD_TRY(md_list_push(&reader->prmtop->lj_14, err, lj_14));
    }
    return MD_OK;
}

static md_status refuse_unknown_sections(md_sections *sections, md_error *err)
{
    for (size_t i = 0; i < sizeof inert_sections / sizeof *inert_sections; i++)
        md_sections_find(sections, inert_sections[i]);
    for (size_t i = 0; i < sections->list.count; i++) {
        const md_prmtop_section *section = &sections->list.at[i];
        if (!section->taken && section->integers.count + section->reals.count > 0)
            return md_section_fail(sections, section, 0, err,
                                   "there are data that are not supported and may change the energy");
    }
    return MD_OK;
}

static md_status read_all(md_prmtop_reader *reader, const char *path, md_error *err)
{
    md_sections *sections = &reader->sections;
    MD_TRY(md_text_open(&sections->text, path, err));
    MD_TRY(md_sections_have_flags(sections) ? md_sections_read(sections, err)
                                            : md_prmtop_read_old_layout(sections, err));
    MD_TRY(read_pointers(reader, err));
    read_title(reader);
    MD_TRY(read_atoms(reader, err));
    settle_charge(reader);
    MD_TRY(read_atom_details(reader, err));
    MD_TRY(read_residues(reader, err));
    MD_TRY(read_molecules(reader, err));
    MD_TRY(read_lennard_jones(reader, err));
    MD_TRY(md_prmtop_read_bonded(reader, err));
    MD_TRY(md_prmtop_read_exclusions(reader, err));
    return refuse_unknown_sections(&reader->sections, err);
}

md_status md_prmtop_read(const char *path, const md_prmtop_options *options, md_system *system,
                         md_prmtop *prmtop, md_error *err)
{
    *system = (md_system){0};
    *prmtop = (md_prmtop){.coulomb_14_range = {INFINITY, -INFINITY}, .lj_14_range = {INFINITY, -INFINITY}};
    md_prmtop_reader reader = {.options = *options, .system = system, .prmtop = prmtop};
    const md_status status = read_all(&reader, path, err);
    md_sections_free(&reader.sections);
    md_list_free(&reader.ends);
    md_map_free(&reader.paired);
    free((void *)reader.points);
    if (status != MD_OK) {
        md_system_free(system);
        md_prmtop_free(prmtop);
    }
    return status;
}

void md_prmtop_free(md_prmtop *prmtop)
{
    md_list_free(&prmtop->atoms);
    md_list_free(&prmtop->molecule_sizes);
    md_list_free(&prmtop->lj_14);
}
