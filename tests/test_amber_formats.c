#include "format/amber/prmtop.h"
#include "format/amber/rst7.h"
#include "format/text.h"
#include "model/units.h"
#include "support/testing.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static md_error err;

/* A section as its name, a letter for its kind, and blank-separated values. */
typedef struct {
    const char *name;
    char kind;
    const char *values;
} section;

/* A chain H-C-C-C-C whose first hydrogen outweighs its carbon, then a four-site water of three bonds. */
static const section topology[] = {
    {"TITLE", 'a', "demo"},
    {"POINTERS", 'I', "9 2 4 4 1 2 2 2 0 0 17 2 4 2 2 4 1 2 2 1 0 0 0 0 0 0 0 1 5 0 1"},
    {"ATOM_NAME", 'a', "HD11 C1 C2 C3 C4 O H1 H2 EPW"},
    {"CHARGE", 'E', "9.11115 -3.64446 0 -1.82223 -3.64446 0 9.11115 9.11115 -18.2223"},
    {"MASS", 'E', "4.032 3.03 12 12 12 16 1.008 1.008 0"},
    {"ATOM_TYPE_INDEX", 'I', "2 1 1 1 1 1 2 2 2"},
    {"NUMBER_EXCLUDED_ATOMS", 'I', "3 3 2 1 1 3 2 1 1"},
    {"NONBONDED_PARM_INDEX", 'I', "1 2 2 -1"},
    {"RESIDUE_LABEL", 'a', "MOL WAT"},
    {"RESIDUE_POINTER", 'I', "1 6"},
    {"BOND_FORCE_CONSTANT", 'E', "300 553 553 553"},
    {"BOND_EQUIL_VALUE", 'E', "1.5 0.9572 1.5139 0.15"},
    {"ANGLE_FORCE_CONSTANT", 'E', "50"},
    {"ANGLE_EQUIL_VALUE", 'E', "1.9"},
    {"DIHEDRAL_FORCE_CONSTANT", 'E', "1.5 0"},
    {"DIHEDRAL_PERIODICITY", 'E', "3 1"},
    {"DIHEDRAL_PHASE", 'E', "3.141594 0"},
    {"SCEE_SCALE_FACTOR", 'E', "1.25 1"},
    {"SCNB_SCALE_FACTOR", 'E', "2 1"},
    {"LENNARD_JONES_ACOEF", 'E', "1000 200 30"},
    {"LENNARD_JONES_BCOEF", 'E', "10 2 0.3"},
    {"BONDS_INC_HYDROGEN", 'I', "0 3 1 15 18 2 15 21 2 18 21 3"},
    {"BONDS_WITHOUT_HYDROGEN", 'I', "3 6 1 6 9 1 9 12 1 15 24 4"},
    {"ANGLES_INC_HYDROGEN", 'I', "0 3 6 1"},
    {"ANGLES_WITHOUT_HYDROGEN", 'I', "3 6 9 1 6 9 12 1"},
    {"DIHEDRALS_INC_HYDROGEN", 'I', "0 3 6 9 1 0 3 -6 9 1"},
    {"DIHEDRALS_WITHOUT_HYDROGEN", 'I', "3 6 9 12 2 3 9 -6 -12 1"},
    {"EXCLUDED_ATOMS_LIST", 'I', "2 3 4 3 4 5 4 5 5 0 7 8 9 8 9 9 0"},
    {"HBOND_ACOEF", 'E', "0"},
    {"HBOND_BCOEF", 'E', "0"},
    {"AMBER_ATOM_TYPE", 'a', "HC CT CT CT CT OW HW HW EP"},
    {"TREE_CHAIN_CLASSIFICATION", 'a', "E M M M M M E E E"},
    {"ATOMS_PER_MOLECULE", 'I', "5 4"},
    {"RADII", 'E', "1.2 1.7 1.7 1.7 1.7 1.5 0.8 0.8 1"},
    {0}};

static void write_section(FILE *file, const section *s)
{
    const int per_line = s->kind == 'a' ? 20 : s->kind == 'I' ? 10 : 5;
    fprintf(file, "%%FLAG %s\r\n%%COMMENT none\r\n%%FORMAT(%d%c%d)\r\n", s->name, per_line, s->kind,
            80 / per_line);
    const char *cursor = s->values;
    int written = 0;
    for (md_word word = md_word_next(&cursor); word.length > 0; word = md_word_next(&cursor))
        fprintf(file, "%*.*s%s", s->kind == 'a' ? -4 : 80 / per_line, MD_WORD_ARGS(word),
                ++written % per_line ? "" : "\r\n");
    fprintf(file, "\r\n");
}

/* The topology above with sections replaced, added or, where `values` is NULL, dropped. */
static const char *write_prmtop(const section *changes)
{
    const char *path = scratch_path("prmtop");
    FILE *file = fopen(path, "w");
    if (!file)
        fail_at(__FILE__, __LINE__, "cannot write %s", path);
    for (const section *s = topology; s->name; s++) {
        const section *change = changes;
        while (change->name && strcmp(change->name, s->name) != 0)
            change++;
        if (!change->name)
            write_section(file, s);
    }
    for (const section *s = changes; s->name; s++)
        if (s->values)
            write_section(file, s);
    assert_int_equal(fclose(file), 0);
    return path;
}

static md_system top;
static md_prmtop extra;

static int release(void **unused)
{
    (void)unused;
    md_system_free(&top);
    md_prmtop_free(&extra);
    return 0;
}

static md_status load(md_prmtop_options options, const section *changes)
{
    release(NULL);
    return md_prmtop_read(write_prmtop(changes), &options, &top, &extra, &err);
}

#define load_with(...) load((md_prmtop_options){0}, (const section[]){__VA_ARGS__, {0}})

static void atoms_and_terms_are_read(void **unused)
{
    (void)unused;
    assert_ok(load_with({"LENNARD_JONES_CCOEF", 'E', "0 7 0"}));
    assert_string_equal(extra.title, "demo");
    assert_string_equal(top.labels.at[0].name, "HD11");
    assert_string_equal(top.labels.at[8].residue_name, "WAT");
    assert_string_equal(extra.atoms.at[1].tree, "M");
    assert_near(top.atoms.at[0].charge, 0.5, 1e-15);
    assert_near(extra.atoms.at[6].gb_radius, 0.8, 0);
    for (int i = 0; i < 9; i++)
        assert_int_equal(top.atoms.at[i].hydrogen, i == 0 || i == 6 || i == 7);
    assert_true(top.lj.at[1].c12 == 200 && top.lj.at[2].c4 == 7 && top.lj.at[3].c12 == 0);
    assert_true(top.bonds.count == 7 && extra.hydrogen_bonds == 4 && top.links.count == 7);
    assert_true(top.angles.count == 3 && top.torsions.count == 3 && extra.molecule_sizes.count == 2);
    assert_near(top.torsions.at[0].phase, MD_PI, 0);
    assert_int_equal(top.torsions.at[2].energy, MD_E_IMPROPER_PERIODIC);
    assert_int_equal(top.sites.count, 1);
    const md_site *site = &top.sites.at[0];
    assert_true(site->atom == 8 && site->parent[0] == 5 && site->form == MD_SITE_BISECTOR);
    assert_near(site->parameter[0], 0.15, 0);
}

static void each_torsion_scales_its_own_pair(void **unused)
{
    (void)unused;
    assert_ok(load_with({0}));
    assert_int_equal(top.pairs.count, 2);
    assert_near(top.pairs.at[0].charge_product, 0.5 * -0.1 / 1.25, 1e-15);
    assert_near(top.pairs.at[0].c12, 100, 0);
    assert_near(top.pairs.at[1].c12, 1000, 0);
    assert_true(extra.lj_14_range.least == 0.5 && extra.lj_14_range.most == 1);

    assert_ok(load_with({"SCEE_SCALE_FACTOR", 'E', NULL}, {"SCNB_SCALE_FACTOR", 'E', NULL}));
    assert_near(top.pairs.at[1].charge_product, 0.04 / 1.2, 1e-15);
    assert_near(top.pairs.at[1].c6, 5, 0);

    assert_ok(load((md_prmtop_options){.uniform_14 = true, .coulomb_14 = 0.5, .lj_14 = 0.25},
                   (const section[]){{0}}));
    assert_near(top.pairs.at[1].charge_product, 0.02, 1e-15);
    assert_near(top.pairs.at[0].c12, 50, 0);
}

static void chamber_terms_and_both_cmap_spellings_are_read(void **unused)
{
    (void)unused;
    assert_ok(load_with(
        {"TITLE", 'a', NULL}, {"CTITLE", 'a', ""}, {"LENNARD_JONES_14_ACOEF", 'E', "8 6 4"},
        {"LENNARD_JONES_14_BCOEF", 'E', "3 2 1"}, {"CHARMM_UREY_BRADLEY_COUNT", 'I', "1 1"},
        {"CHARMM_UREY_BRADLEY", 'I', "1 3 1"}, {"CHARMM_UREY_BRADLEY_FORCE_CONSTANT", 'E', "22"},
        {"CHARMM_UREY_BRADLEY_EQUIL_VALUE", 'E', "2.1"}, {"CHARMM_NUM_IMPROPERS", 'I', "1"},
        {"CHARMM_NUM_IMPR_TYPES", 'I', "1"}, {"CHARMM_IMPROPERS", 'I', "2 1 3 4 1"},
        {"CHARMM_IMPROPER_FORCE_CONSTANT", 'E', "96"}, {"CHARMM_IMPROPER_PHASE", 'E', "180"},
        {"CHARMM_CMAP_COUNT", 'I', "1 1"}, {"CHARMM_CMAP_RESOLUTION", 'I', "3"},
        {"CHARMM_CMAP_PARAMETER_01", 'E', "1 2 3 4 5 6 7 8 9"}, {"CHARMM_CMAP_INDEX", 'I', "1 2 3 4 5 1"}));
    assert_near(top.atoms.at[8].charge, -18.2223 / sqrt(332.0716), 1e-15);
    assert_near(top.pairs.at[0].c12, 3, 0);
    assert_true(top.bonds.at[7].energy == MD_E_UREY_BRADLEY && top.bonds.at[7].atom[1] == 2);
    assert_true(top.torsions.at[3].form == MD_TORSION_HARMONIC && top.links.count == 7);
    assert_near(top.torsions.at[3].phase, MD_PI, 1e-15);
    assert_true(top.cmaps.count == 1 && top.cmap_values.at[5] == 6);

    assert_ok(load_with({"CMAP_COUNT", 'I', "1 1"}, {"CMAP_RESOLUTION", 'I', "3"},
                        {"CMAP_PARAMETER_01", 'E', "1 2 3 4 5 6 7 8 9"}, {"CMAP_INDEX", 'I', "1 2 3 4 5 1"}));
    assert_memory_equal(top.cmaps.at[0].atom, ((int32_t[]){0, 1, 2, 3, 1, 2, 3, 4}), 8 * sizeof(int32_t));
}

static void five_site_water_is_tetrahedral(void **unused)
{
    (void)unused;
    /* The chain's last carbon becomes the second extra point. */
    assert_ok(load_with({"MASS", 'E', "1 12 12 12 0 16 1 1 0"},
                        {"BONDS_WITHOUT_HYDROGEN", 'I', "3 6 1 6 9 1 15 12 4 15 24 4"}));
    assert_true(extra.needs_rigid_water && top.sites.count == 2);
    const double height = sqrt(0.9572 * 0.9572 - 1.5139 * 1.5139 / 4);
    const md_vec u = md_vec_of(1.5139 / 2, height, 0), v = md_vec_of(-1.5139 / 2, height, 0);
    for (int i = 0; i < 2; i++) {
        const double *p = top.sites.at[i].parameter;
        const md_vec r = md_vec_step(md_vec_step(md_vec_scale(p[0], u), p[1], v), p[2], md_vec_cross(u, v));
        assert_near(r.x, 0, 1e-12);
        assert_near(r.y, -0.15 / sqrt(3), 1e-5);
        assert_near(r.z, (i ? 0.15 : -0.15) * sqrt(2.0 / 3), 1e-5);
    }
}

static void a_faulty_or_unsupported_topology_is_named(void **unused)
{
    (void)unused;
    static const struct {
        section change;
        const char *phrase;
    } faults[] = {
        {{"AMOEBA_FORCEFIELD", 'I', "1"}, "AMOEBA_FORCEFIELD"},
        {{"CMAP_INDEX", 'I', "1 2 3 4 5 1"}, "CMAP_INDEX"},
        {{"IPOL", 'I', "1"}, "polarisation"},
        {{"HBOND_ACOEF", 'E', "7557"}, "10-12"},
        {{"CHARGE", 'E', NULL}, "no section CHARGE"},
        {{"CHARGE", 'E', "1 2 3"}, "expected 9 values but found 3"},
        {{"CHARGE", 'E', "1 2 NaN"}, "NaN"},
        {{"MASS", 'E', "0 12 12 12 12 16 1 1 0"}, "atom 1 (HD11) is an extra point"},
        {{"BONDS_INC_HYDROGEN", 'I', "0 3 1 15 18 2 15 21 2 18 27 3"}, "27 is not an atom"},
        {{"ANGLES_INC_HYDROGEN", 'I', "0 3 6 2"}, "parameter number 2"},
        {{"NUMBER_EXCLUDED_ATOMS", 'I', "3 3 2 1 1 3 2 1 9"}, "add up to 25"},
        {{"NONBONDED_PARM_INDEX", 'I', "1 2 3 3"}, "symmetric"},
        {{"SCEE_SCALE_FACTOR", 'E', "-1 1"}, "negative SCEE"},
        {{"DIHEDRAL_PERIODICITY", 'E', "3 -1"}, "none follows"},
        {{"BOND_EQUIL_VALUE", 'E', "1.5"}, "expected 4 values"},
        {{"MASS", 'E', "1 12 12 12 12 16 1 1 0 1"}, "expected 9 values"},
        {{"POINTERS", 'I', "99999999 2 4 4 1 2 2 2 0 0 17 2 4 2 2 4 1 2 2 1 0 0 0 0 0 0 0 1 5 0"},
         "expected 99999999 values"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        assert_fails(load_with(faults[i].change), MD_BAD_INPUT, faults[i].phrase);
}

static md_status read_rst7(const char *contents, size_t atoms, md_state *state, md_rst7 *rst7)
{
    return md_rst7_read(scratch_file("rst7", contents), atoms, state, rst7, &err);
}

static void restarts_are_read_by_column(void **unused)
{
    (void)unused;
    md_state state;
    md_rst7 rst7;
    assert_ok(read_rst7("\n 2\n-100.0000000-200.00000001234.5000000   4.0000000   5.0000000   6.0000000\n"
                        "30 31\t32 90 90 90\n\n",
                        2, &state, &rst7));
    assert_true(state.position[0].z == 1234.5 && state.cell.edge[1].y == 31 && !rst7.has_velocities);
    md_state_free(&state);
    assert_ok(read_rst7("\n 2 1.5\n1 2 3 4 5 6\n.1 .2 .3 .4 .5 1\n", 2, &state, &rst7));
    assert_true(state.velocity[1].z == 20.455 && md_cell_periodic_edges(&state.cell) == 0 &&
                rst7.time == 1.5);
    md_state_free(&state);

    assert_fails(read_rst7("\n1000000000\n", 3, &state, &rst7), MD_BAD_INPUT, "rst7:2: the file has");
    assert_fails(read_rst7("\n3\n1 2 3 4 5 6\n", 3, &state, &rst7), MD_BAD_INPUT, "after 2 of 3");
    assert_fails(read_rst7("\n1\n   1.0000000   2.0000000   3.1", 1, &state, &rst7), MD_BAD_INPUT, "middle");
    assert_fails(read_rst7("\n1\n   1.0000000************   3.0000000\n", 1, &state, &rst7), MD_BAD_INPUT,
                 "rst7:3: expected a number but found \"************\"");
    assert_fails(read_rst7("\n3\n1 2 3 4 5 6\n7 8 9\n.1 .2 .3 .4 .5 .6\n", 3, &state, &rst7), MD_BAD_INPUT,
                 "not a box");
}

static void a_restart_survives_writing(void **unused)
{
    (void)unused;
    md_vec position[] = {{{1, -2345.6789, 3}}, {{12345.678, 5, 6}}, {{-7, 8, 9.1234567}}};
    md_vec velocity[] = {{{1, 2, 3}}, {{-4, 5, 6}}, {{7, 8, -9}}};
    md_state state = {3, position, velocity,
                      .cell = md_cell_from_lengths((double[]){40, 41, 42}, (double[]){109, 100, 80})};
    const char *path = scratch_path("written");
    const md_rst7 about = {.title = "three atoms", .time = 2.5, .has_velocities = true};
    assert_ok(md_rst7_write(path, &state, &about, &err));
    velocity[2].z = NAN;
    assert_fails(md_rst7_write(path, &state, &about, &err), MD_FAILED, "does not fit");
    velocity[2].z = -9;

    md_state back;
    md_rst7 rst7;
    assert_ok(md_rst7_read(path, 3, &back, &rst7, &err));
    assert_string_equal(rst7.title, about.title);
    for (int i = 0; i < 3; i++) {
        assert_near(md_vec_length(md_vec_sub(back.position[i], position[i])), 0, 1e-9);
        assert_near(md_vec_length(md_vec_sub(back.velocity[i], velocity[i])), 0, 2e-6);
        assert_near(md_vec_length(md_vec_sub(back.cell.edge[i], state.cell.edge[i])), 0, 1e-9);
    }
    md_state_free(&back);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(atoms_and_terms_are_read),
        cmocka_unit_test(each_torsion_scales_its_own_pair),
        cmocka_unit_test(chamber_terms_and_both_cmap_spellings_are_read),
        cmocka_unit_test(five_site_water_is_tetrahedral),
        cmocka_unit_test(a_faulty_or_unsupported_topology_is_named),
        cmocka_unit_test(restarts_are_read_by_column),
        cmocka_unit_test(a_restart_survives_writing),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
