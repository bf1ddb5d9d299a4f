/* The readers and writers of NAMD's and CHARMM's files. */
#include "format/charmm/psf.h"
#include "format/namd/dcd.h"
#include "format/namd/namd_binary.h"
#include "format/namd/xsc.h"
#include "format/pdb.h"
#include "model/units.h"
#include "support/testing.h"

#include <math.h>
#include <string.h>

static md_error err;

static const char stream[] =
    "* A made-up force field\n*\n"
    "set nat ?NATC\nif @nat ne 0 set app append\n"
    "read rtf card @app\n36 1\nMASS 7 CA 12.0\nRESI X 0.0\nBOND C1 C2\nEND\n"
    "read para card flex\nATOMS\nMASS 8 CB 12.0\nMASS -1 LP 0.0\n"
    "BONDS\nca\tCA 100 1.4\nCA CB 200 1.5 ! a comment\nCB CA 250 1.5\n"
    "ANGLES\nCA CA CA 40 120 a remark\nCA CA CB 50 90 10 2.5\n"
    "DIHEDRALS\nX CA CA X 9 3 0\nCB CA CA CA 1 1 0\nCA CA CA CB 2 2 180\nCA CA CA CB 3 1 0\n"
    "IMPROPER\nX X CA CB 20 0 0\nCA X X CB 30 0 0\n"
    "CMAP\nCA CA CA CB CA CA CA CB 4\n1 2 3 4 5 6 7 8 9 10 11 12\n! more\n13 14 15 16\n"
    "NONBONDED nbxmod 5 -\n  ctofnb 12.0\nCA 0 -0.1 2.0 0 -0.04 1.0\nC* 0 -0.4 1.0 0 -0.01 1.0\nLP 0 0 0\n"
    "NBFIX\nCB CB -1.0 1.0\nHBOND CUTHB 0.5\nEND\nreturn\nnot read\n";

static const char xplor[] =
    "REMARKS made up { \nset echo=false end\n{ two\n lines }\nBOND CA CA 100 1.4\nbond CA CB 250 1.5\n"
    "ANGLE CA CA CA 40 120\nANGLE CA CA CB 50 90 UB 10 2.5\n"
    "DIHEDRAL CA CA CA CB MULTIPLE=2 3 1 0 ! one\n  2 2 180\nIMPR X X CA CB 20 0 0\n"
    "NBONDS\n CUTNB= 13 END\nNONBONDED CA 0.1 3 0.1 3\nNONB CB 0.4 1 0.4 1\nNONB LP 0 0 0 0\n"
    "NBFIX CB CB 5 6 7 8\n";

static const char structure[] =
    "PSF EXT CMAP\n\n 1 !NTITLE\n* one\n* 2 lines, against the count\n\n 5 !NATOM\n"
    " 1 A 185A MOL C1 CA 0.5 12.0 0\n 2 A 185A MOL C2 7 0.0 12.0 0\n"
    " 3   186 MOL C3 CA 0.0 12.0 0\n * A 187 MOL C4 8 -0.2 12.0 0 0.0 -0.3E-02\n"
    " 5 A 187 MOL LP LP 0.1 0.0 -1\n\n"
    " 4 !NBOND: bonds\n 1 2 2 3\n 3 4 4 5\n\n 2 !NTHETA: angles\n 1 2 3 2 3 4\n\n"
    " 1 !NPHI: dihedrals\n 1 2 3 4\n\n 1 !NIMPHI: impropers\n 1 2 3 4\n\n"
    " 0 !NDON\n\n 0 !NNB\n\n 0 0 0 0 0\n\n 1 0 !NGRP\n 0 0 0\n\n"
    " 1 3 !NUMLP NUMLPH\n 2 1 F 1.6 0.0 0.0\n 5 4 3\n\n 0 !NCRTERM\n";

/* A scratch file of `text`, with its first `from` replaced. */
static const char *edited(const char *name, const char *text, const char *from, const char *to)
{
    char contents[4096];
    const char *at = strstr(text, from);
    assert_non_null(at);
    snprintf(contents, sizeof contents, "%.*s%s%s", (int)(at - text), text, to, at + strlen(from));
    return scratch_file(name, contents);
}

static md_status read_system(md_system *system, const char *psf, const char *parameter_file, bool charmm)
{
    md_charmm_parameters parameters = {0};
    const md_psf_rules rules = {
        .terms_need_copies = !charmm, .excluded_links = 3, .pairs = true, .pair_coulomb_scale = 0.5};
    md_system_free(system);
    *system = (md_system){0};
    md_status status =
        (charmm ? md_read_charmm_parameters : md_read_xplor_parameters)(&parameters, parameter_file, &err);
    if (status == MD_OK)
        status = md_parameters_check(&parameters, &err);
    if (status == MD_OK)
        status = md_read_psf(system, psf, &parameters, &rules, &err);
    md_parameters_free(&parameters);
    return status;
}

static void charmm_parameters_reach_the_right_terms(void **unused)
{
    (void)unused;
    md_system system = {0};
    assert_ok(read_system(&system, edited("a.psf", structure, "0 !NCRTERM", "1 !NCRTERM\n1 2 3 4 1 2 3 4"),
                          scratch_file("a.str", stream), true));
    assert_string_equal(system.labels.at[1].residue_id, "185A");
    assert_string_equal(system.labels.at[2].name, "C3");
    assert_int_equal(system.labels.at[4].residue, 2);

    assert_int_equal(system.bonds.count, 4);
    assert_near(system.bonds.at[2].k, 250, 0); /* the later entry */
    assert_int_equal(system.bonds.at[3].energy, MD_E_UREY_BRADLEY);
    assert_near(system.angles.at[1].angle, MD_PI / 2, 1e-15);
    assert_int_equal(system.torsions.count, 3);
    assert_near(system.torsions.at[0].k, 3, 0); /* replaced the term of its periodicity */
    assert_near(system.torsions.at[1].phase, MD_PI, 1e-15);
    assert_near(system.torsions.at[2].k, 20, 0); /* the first wildcard */
    assert_int_equal(system.torsions.at[2].form, MD_TORSION_HARMONIC);
    assert_near(system.cmap_values.at[15], 16, 0);

    assert_int_equal(system.pairs.count, 2);
    assert_near(system.pairs.at[0].charge_product, -0.05, 1e-15);
    assert_near(system.pairs.at[0].c6, 2 * 0.02 * 64, 1e-12);
    assert_near(system.lj.at[1].c12, 0.2 * pow(3, 12), 1e-8);
    assert_near(system.lj.at[4].c6, 2, 0); /* NBFIX */
    assert_int_equal(system.sites.at[0].parent[0], 3);
    assert_near(system.sites.at[0].parameter[1], -1.6, 0);

    assert_ok(read_system(&system,
                          edited("a.psf", structure, "0 !NNB\n\n 0 0 0 0 0", "1 !NNB\n4\n 1 1 1 1 1"),
                          scratch_path("a.str"), true));
    assert_int_equal(system.pairs.count, 1);

    /* An NBFIX may come before the parameters of its types. */
    assert_ok(read_system(&system, scratch_path("a.psf"),
                          edited("a.str", stream, "ATOMS", "NBFIX\nCA CB -2 1\nATOMS"), true));
    assert_near(system.lj.at[1].c6, 4, 0);
    md_system_free(&system);
}

static void a_topology_file_gives_type_numbers(void **unused)
{
    (void)unused;
    md_charmm_parameters parameters = {0};
    assert_ok(md_read_charmm_parameters(
        &parameters, scratch_file("a.rtf", "* title\n*\n34\nMASS 7 CA 12.0\nRESI X 0\nEND\n"), &err));
    assert_int_equal(md_parameters_type(&parameters, "7"), 0);
    md_parameters_free(&parameters);
}

static void scripting_is_passed_over_where_namd_does(void **unused)
{
    (void)unused;
    md_charmm_parameters parameters = {0};
    assert_ok(md_read_charmm_parameters(
        &parameters,
        scratch_file("a.str",
                     "read sequence card\n1\nALA\nend\nendif\nread para\nHBOND CUTHB 0.5\nend\n"
                     "if a eq 1 then\nread para\nATOMS\nMASS 7 CA 12.0\nend\nendif\nretu\nnot read\n"),
        &err));
    assert_int_equal(md_parameters_type(&parameters, "7"), 0);
    assert_fails(md_read_charmm_parameters(&parameters, scratch_file("a.str", "if a eq 1 then\n"), &err),
                 MD_BAD_INPUT, "put a ! before each line of script");
    md_parameters_free(&parameters);
}

static void xplor_torsions_have_a_term_for_each_copy(void **unused)
{
    (void)unused;
    char named[sizeof structure];
    memcpy(named, structure, sizeof named);
    char *second = strstr(named, "7 0.0 "), *fourth = strstr(named, "8 -0.2");
    for (int i = 0; i < 5; i++) {
        second[i] = "CA 0."[i];
        fourth[i] = "CB -."[i];
    }
    md_system system = {0};
    assert_ok(read_system(&system, scratch_file("x.psf", named), scratch_file("x.par", xplor), false));
    assert_int_equal(system.torsions.count, 2);
    assert_near(system.lj.at[1].c6, 4 * 0.2 * 64, 1e-10);
    assert_near(system.lj.at[4].c12, 5, 0);
    assert_near(system.bonds.at[3].length, 2.5, 0);
    assert_ok(read_system(&system, edited("x.psf", named, "1 !NPHI: dihedrals", "2 !NPHI\n1 2 3 4"),
                          scratch_path("x.par"), false));
    assert_int_equal(system.torsions.count, 3);
    /* X-PLOR's periodic terms are k (1 + cos(n phi + phase)); its harmonic ones are k (phi - phase)^2. */
    assert_ok(read_system(&system, scratch_path("x.psf"),
                          edited("x.par", xplor, "3 1 0 ! one\n  2 2 180", "3 1 60 2 0 30"), false));
    assert_near(system.torsions.at[0].phase, -MD_PI / 3, 1e-15);
    assert_near(system.torsions.at[1].phase, MD_PI / 6, 1e-15);
    assert_fails(read_system(&system, scratch_path("x.psf"), scratch_file("a.str", stream), false),
                 MD_BAD_INPUT, "paraTypeCharmm");
    assert_fails(read_system(&system, scratch_path("x.psf"), edited("x.par", xplor, " lines }", ""), false),
                 MD_BAD_INPUT, "inside a {");
    md_system_free(&system);
}

static void faults_name_the_line(void **unused)
{
    (void)unused;
    static const struct {
        bool in_structure;
        const char *from, *to, *message;
    } faults[] = {
        {true, " 5 !NATOM", " 1000000000 !NATOM", "b.psf:7: the number of atoms"},
        {true, " 5 !NATOM", " 99999999 !NATOM", "b.psf:14: expected atom 6"},
        {true, " 5 !NATOM", " 4 !NATOM", "b.psf:12: this section is longer"},
        {true, "C1 CA", "C1 ZZ",
         "b.psf:8: no parameter file has Lennard-Jones parameters for the atom type ZZ"},
        {true, "C2 7", "C2 77", "b.psf:9: the atom type 77 is a number"},
        {true, "0.5 12.0", "0.5 0.4", "Drude"},
        {true, " 4 !NBOND", " 3 !NBOND", "b.psf:16: this section is longer"},
        {true, " 4 !NBOND", " 5 !NBOND", "b.psf:18: the section before this one is shorter"},
        {true, " 3 4 4 5", " 3 4 4 6", "b.psf:16:"},
        {true, " 3 4 4 5", " 3 3 4 5", "b.psf:16: atom 3 appears twice"},
        {true, "1 2 3 2 3 4", "1 2 3 2 4 3",
         "b.psf:19: no parameter file has the angle CA CB CA (atoms 2 4 3)"},
        {true, " 1 !NIMPHI: impropers\n 1 2 3 4", "", "no !NIMPHI section"},
        {true, " 0 !NCRTERM", "", "no !NCRTERM section"},
        {true, "!NUMLP", "!OTHER", "atom 5 has no mass"},
        {false, "100 1.4", "100 1,4", "b.str:16:"},
        {false, "100 1.4", "100", "b.str:16: expected 2 atom types and 2 numbers"},
        {false, "13 14 15 16", "13 14 15 16 17", "16 values"},
        {false, "CB CB -1.0", "CB QQ -1.0", "b.str:41: NBFIX names the atom type QQ"},
        {false, "CA 0 -0.1", "LP 0 0.1 1\nreturn\n", "for the atom type CA"},
        {false, "50 90 10", "50 90 1O", "b.str:21:"},
        {false, "set nat", "stream other.str", "b.str:3: \"stream\""},
        {false, "MASS -1 LP", "MASS 7 LP", "the atom type 7 is a number"},
    };
    md_system system = {0};
    for (size_t f = 0; f < sizeof faults / sizeof *faults; f++) {
        const char *psf = scratch_file("b.psf", structure), *parameters = scratch_file("b.str", stream);
        edited(faults[f].in_structure ? "b.psf" : "b.str", faults[f].in_structure ? structure : stream,
               faults[f].from, faults[f].to);
        assert_fails(read_system(&system, psf, parameters, true), MD_BAD_INPUT, faults[f].message);
    }
    md_system_free(&system);
}

static void pdb_files_go_by_order_and_survive_wide_fields(void **unused)
{
    (void)unused;
    static const char text[] = "ATOM  186a0  C1  MOL A   1    -100.123-200.456-300.789  1.00  2.50\r\n"
                               "TER\nHETATM*****  CX  MOL     1       1.000   2.000   3.000\n"
                               "ATOM  1000000  C3  MOL     1    -111.000   5.000   6.000  0.00  7.00\n"
                               "ATOM      4  C4  MOL     1       7.000   8.000   9.000  none  0.00\n"
                               "ATOM      5  LP  MOL     1       7.000   8.000   9.000\nENDMDL\nATOM\n";
    md_system system = {0};
    md_pdb pdb = {0};
    assert_ok(read_system(&system, scratch_file("a.psf", structure), scratch_file("a.str", stream), true));
    assert_ok(md_read_pdb(&pdb, scratch_file("a.pdb", text), &system, &err));
    assert_near(pdb.at[0].column[MD_PDB_Y], -200.456, 0);
    assert_near(pdb.at[2].column[MD_PDB_X], -111, 0);
    assert_near(pdb.at[2].column[MD_PDB_BETA], 7, 0);
    assert_true(isnan(pdb.at[3].column[MD_PDB_OCCUPANCY]));
    assert_int_equal(md_pdb_renamed_atoms(&pdb, &system), 1);

    const md_vec values[5] = {{{-12345.678, 0.001, 99999.99}}};
    md_output output;
    assert_ok(md_output_open(&output, scratch_path("out.pdb"), MD_OUTPUT_REPLACE, &err));
    assert_ok(md_write_pdb(&output, "TEST", &system, values, NULL, &pdb, &err));
    assert_ok(md_output_close(&output, &err));
    assert_ok(md_read_pdb(&pdb, scratch_path("out.pdb"), &system, &err));
    assert_near(pdb.at[0].column[MD_PDB_X], -12345.7, 0);
    assert_near(pdb.at[0].column[MD_PDB_BETA], 2.5, 0);
    assert_int_equal(md_pdb_renamed_atoms(&pdb, &system), 0);

    assert_ok(md_read_pdb(&pdb, edited("b.pdb", text, "TER", "END"), &system, &err));
    assert_near(pdb.at[1].column[MD_PDB_Z], 3, 0);
    assert_fails(md_read_pdb(&pdb, edited("b.pdb", text, "ENDMDL", "TER"), &system, &err), MD_BAD_INPUT,
                 "more atoms than the structure's 5");
    assert_fails(md_read_pdb(&pdb, edited("b.pdb", text, " CX ", " HX "), &system, &err), MD_BAD_INPUT,
                 "b.pdb:3: atom 2 is HX");
    assert_fails(md_read_pdb(&pdb, edited("b.pdb", text, "   2.000", "********"), &system, &err),
                 MD_BAD_INPUT, "b.pdb:3:");
    md_list_free(&pdb);
    md_system_free(&system);
}

static void pdb_fields_may_have_fewer_decimals_and_touch(void **unused)
{
    (void)unused;
    static const struct {
        const char *text;
        double column[MD_PDB_COLUMNS];
    } cases[] = {{"-1000.25-2000.25-3000.25  1.00  2.00", {-1000.25, -2000.25, -3000.25, 1, 2}},
                 {"   1.000   2.000-3000.25100.00200.00", {1, 2, -3000.25, 100, 200}},
                 {"-1000.2520000.25   3.000  1.00  2.00", {-1000.25, 20000.25, 3, 1, 2}},
                 {"    1.25    2.25    3.25  1.00200.00", {1.25, 2.25, 3.25, 1, 200}},
                 {"     1.25    2.25    3.25  1.00200.00", {1.25, 2.25, 3.25, 1, 200}}};
    md_pdb pdb = {0};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        char line[128];
        describe_case("%s", cases[c].text);
        snprintf(line, sizeof line, "%-30s%s\n", "ATOM", cases[c].text);
        assert_ok(md_read_pdb(&pdb, scratch_file("a.pdb", line), &(md_system){.atoms.count = 1}, &err));
        assert_memory_equal(pdb.at[0].column, cases[c].column, sizeof cases[c].column);
    }
    md_list_free(&pdb);
}

static void binary_files_have_either_byte_order(void **unused)
{
    (void)unused;
    const unsigned char big[28] = {0, 0, 0, 1, 0x3f, 0xf0, [12] = 0xc0, [20] = 0x40, 0x08};
    md_vec value;
    assert_ok(md_read_namd_binary(scratch_bytes("big.coor", big, sizeof big), 1, 2, &value, &err));
    assert_true(value.x == 2 && value.y == -4 && value.z == 6);
    md_output output;
    assert_ok(md_output_open(&output, scratch_path("own.coor"), MD_OUTPUT_REPLACE, &err));
    md_write_namd_binary(&output, 1, 0.5, &value);
    assert_ok(md_output_close(&output, &err));
    assert_ok(md_read_namd_binary(scratch_path("own.coor"), 1, 1, &value, &err));
    assert_near(value.z, 3, 0);
    assert_fails(md_read_namd_binary(scratch_path("own.coor"), 2, 1, &value, &err), MD_BAD_INPUT,
                 "header says 1");
    assert_fails(md_read_namd_binary(scratch_bytes("cut.coor", big, 27), 1, 1, &value, &err), MD_BAD_INPUT,
                 "length");
}

static void cells_survive_a_round_trip(void **unused)
{
    (void)unused;
    const md_cell slab = {.edge = {{{10, 1, 0}}, {{0, 20, 0}}}, .origin = {{1, 2, 3}}};
    md_cell read;
    md_output output;
    assert_ok(md_output_open(&output, scratch_path("a.xsc"), MD_OUTPUT_REPLACE, &err));
    md_write_xsc_header(&output, "test", &slab, false);
    md_write_xsc_record(&output, 5000000000, &slab, NULL);
    assert_ok(md_output_close(&output, &err));
    assert_ok(md_read_xsc(scratch_path("a.xsc"), &read, &(md_vec){0}, &err));
    assert_memory_equal(&read, &slab, sizeof slab);
    assert_fails(
        md_read_xsc(scratch_file("cut.xsc", "# a\n0 10 0 0 0 10 0 0 0 10\n"), &read, &(md_vec){0}, &err),
        MD_BAD_INPUT, "cut.xsc:2:");
}

static void dcd_is_whole_after_every_frame(void **unused)
{
    (void)unused;
    const md_cell cell = md_cell_from_lengths((double[]){10, 20, 30}, (double[]){90, 90, 60});
    const md_vec values[2] = {{{1, 2, 3}}, {{4, 5, 6}}};
    md_dcd dcd;
    assert_ok(md_dcd_open(&dcd, scratch_path("a.dcd"), &(md_dcd_layout){2, 10, 10, 0.002, true}, &err));
    assert_ok(md_dcd_write(&dcd, 10, values, 1, &cell, &err));
    assert_ok(md_dcd_write(&dcd, 5000000000, values, 2, &cell, &err));

    union {
        int32_t integer[200];
        float real[200];
    } word;
    FILE *file = fopen(scratch_path("a.dcd"), "rb");
    if (!file)
        fail_at(__FILE__, __LINE__, "no trajectory");
    assert_int_equal(fread(&word, 4, 200, file), 69 + 2 * 26);
    fclose(file);
    assert_memory_equal(word.integer + 2, ((int32_t[]){2, 10, 10, INT32_MAX}), 16);
    assert_near(word.real[11], 2 / 48.88821, 1e-8);
    double shape[6];
    memcpy(shape, word.integer + 96, sizeof shape);
    assert_near(shape[1], 0.5, 1e-15);
    assert_near(shape[2], 20, 1e-14);
    assert_int_equal(word.integer[113], 8);
    assert_near(word.real[115], 10, 0);
    assert_ok(md_dcd_close(&dcd, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(charmm_parameters_reach_the_right_terms),
        cmocka_unit_test(a_topology_file_gives_type_numbers),
        cmocka_unit_test(scripting_is_passed_over_where_namd_does),
        cmocka_unit_test(xplor_torsions_have_a_term_for_each_copy),
        cmocka_unit_test(faults_name_the_line),
        cmocka_unit_test(pdb_files_go_by_order_and_survive_wide_fields),
        cmocka_unit_test(pdb_fields_may_have_fewer_decimals_and_touch),
        cmocka_unit_test(binary_files_have_either_byte_order),
        cmocka_unit_test(cells_survive_a_round_trip),
        cmocka_unit_test(dcd_is_whole_after_every_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
