/* Topologies from before Amber 7, whose sections have no flags and come in a fixed order. */
#include "format/amber/prmtop_reader.h"

#define NAMES "20a4"
#define WHOLE "12I6"
#define REALS "5E16"

static md_status read_head(md_sections *sections, md_error *err)
{
    md_text *text = &sections->text;
    MD_TRY(md_text_need_line(text, "a title", err));
    const size_t titled = md_word_of(text->line).length > 0;
    md_text_unread(text);
    MD_TRY(md_sections_read_next(sections, "TITLE", "a80", titled, err));
    if (md_sections_read_next(sections, "POINTERS", WHOLE, POINTER_COUNT, err) != MD_OK)
        return md_text_fail(text, err,
                            "this is not a prmtop: it has neither %%FLAG lines nor the counts that begin the "
                            "layout of Amber 6");
    return MD_OK;
}

static md_status read_molecules(md_sections *sections, md_error *err)
{
    const int32_t *solvent;
    MD_TRY(md_sections_read_next(sections, "SOLVENT_POINTERS", WHOLE, 3, err));
    MD_TRY(md_sections_integers(sections, "SOLVENT_POINTERS", 3, 0, INT32_MAX, &solvent, err));
    return md_sections_read_next(sections, "ATOMS_PER_MOLECULE", WHOLE, solvent[1], err);
}

md_status md_prmtop_read_old_layout(md_sections *sections, md_error *err)
{
    const int32_t *given;
    size_t n[POINTER_COUNT];
    MD_TRY(read_head(sections, err));
    MD_TRY(md_sections_integers(sections, "POINTERS", sections->list.at[1].integers.count, 0, INT32_MAX,
                                &given, err));
    for (int p = 0; p < POINTER_COUNT; p++)
        n[p] = given[p];
    const size_t type_pairs = n[NTYPES] * (n[NTYPES] + 1) / 2;
    const struct {
        const char *name, *format;
        size_t count;
    } order[] = {
        {"ATOM_NAME", NAMES, n[NATOM]},
        {"CHARGE", REALS, n[NATOM]},
        {"MASS", REALS, n[NATOM]},
        {"ATOM_TYPE_INDEX", WHOLE, n[NATOM]},
        {"NUMBER_EXCLUDED_ATOMS", WHOLE, n[NATOM]},
        {"NONBONDED_PARM_INDEX", WHOLE, n[NTYPES] * n[NTYPES]},
        {"RESIDUE_LABEL", NAMES, n[NRES]},
        {"RESIDUE_POINTER", WHOLE, n[NRES]},
        {"BOND_FORCE_CONSTANT", REALS, n[NUMBND]},
        {"BOND_EQUIL_VALUE", REALS, n[NUMBND]},
        {"ANGLE_FORCE_CONSTANT", REALS, n[NUMANG]},
        {"ANGLE_EQUIL_VALUE", REALS, n[NUMANG]},
        {"DIHEDRAL_FORCE_CONSTANT", REALS, n[NPTRA]},
        {"DIHEDRAL_PERIODICITY", REALS, n[NPTRA]},
        {"DIHEDRAL_PHASE", REALS, n[NPTRA]},
        {"SOLTY", REALS, n[NATYP]},
        {"LENNARD_JONES_ACOEF", REALS, type_pairs},
        {"LENNARD_JONES_BCOEF", REALS, type_pairs},
        {"BONDS_INC_HYDROGEN", WHOLE, 3 * n[NBONH]},
        {"BONDS_WITHOUT_HYDROGEN", WHOLE, 3 * n[NBONA]},
        {"ANGLES_INC_HYDROGEN", WHOLE, 4 * n[NTHETH]},
        {"ANGLES_WITHOUT_HYDROGEN", WHOLE, 4 * n[NTHETA]},
        {"DIHEDRALS_INC_HYDROGEN", WHOLE, 5 * n[NPHIH]},
        {"DIHEDRALS_WITHOUT_HYDROGEN", WHOLE, 5 * n[NPHIA]},
        {"EXCLUDED_ATOMS_LIST", WHOLE, n[NNB]},
        {"HBOND_ACOEF", REALS, n[NPHB]},
        {"HBOND_BCOEF", REALS, n[NPHB]},
        {"HBCUT", REALS, n[NPHB]},
        {"AMBER_ATOM_TYPE", NAMES, n[NATOM]},
        {"TREE_CHAIN_CLASSIFICATION", NAMES, n[NATOM]},
        {"JOIN_ARRAY", WHOLE, n[NATOM]},
        {"IROTAT", WHOLE, n[NATOM]},
    };
    for (size_t s = 0; s < sizeof order / sizeof *order; s++)
        MD_TRY(md_sections_read_next(sections, order[s].name, order[s].format, order[s].count, err));
    return n[IFBOX] ? read_molecules(sections, err) : MD_OK;
}
