/* Files that other engines have misread or refused, each tried as a whole job. */
#include "format/text.h"
#include "support/water_job.h"

#include <math.h>
#include <string.h>

static md_error err;

#define POINT "--precision double --exact-mesh --single-point point.json"
#define CHLORIDES                                                                                            \
    "structure c.psf; coordinates c.pdb; paraTypeCharmm on; parameters c.prm; outputName c\n"                \
    "exclude scaled1-4; cutoff 12; switching off; temperature 0\n"

/* Two C-Cl fragments, each with a lone pair beyond its chlorine, in segments that share every name and
 * number. */
static void write_chlorides(const char *lone_pairs, const char *const serial[6])
{
    static const char *const atoms[] = {"C CA -0.1 12.0", "CL CL 0.0 35.45", "LP LP 0.1 0.0"};
    scratch_file("c.prm", "BONDS\nCA CL 200 1.75\nNONBONDED\nCA 0 0 1\nCL 0 0 1\nLP 0 0 0\nEND\n");
    FILE *psf = create("c.psf"), *pdb = create("c.pdb");
    fprintf(psf, "PSF EXT\n\n0 !NTITLE\n\n6 !NATOM\n");
    for (int a = 0; a < 6; a++) {
        fprintf(psf, "%d LIG%c 185A CLMT %s 0\n", a + 1, 'A' + a / 3, atoms[a % 3]);
        const int letters = (int)strcspn(atoms[a % 3], " ");
        fprintf(pdb, "ATOM  %5s  %-3.*s CLMTA 185A   %8.3f%8.3f%8.3f\n", serial[a], letters, atoms[a % 3],
                a % 3 == 1 ? 1.75 : 0, a < 3 ? 0 : 4.0, 0.0);
    }
    fprintf(psf, "\n2 !NBOND\n1 2 4 5\n\n0 !NTHETA\n\n0 !NPHI\n\n0 !NIMPHI\n\n%s\n", lone_pairs);
    fclose(psf);
    fclose(pdb);
}

#define COLLINEAR "2 6 !NUMLP NUMLPH\n2 1 F 1.64 0 0\n2 4 F 1.64 0 0\n3 2 1 6 5 4"
static const char *const counted[6] = {"1", "2", "3", "4", "5", "6"};

static void lone_pairs_are_placed_whatever_the_serial_numbers(void **unused)
{
    (void)unused;
    static const char *const overflowed[6] = {"99999", "186a0", "A0001", "*****", "100003", "1"};
    const double energy = 332.0636 * 0.01 * 2 * (1 / 4.0 - 1 / hypot(4, 1.75 + 1.64));
    for (int overflow = 0; overflow < 2; overflow++) {
        write_chlorides(COLLINEAR, overflow ? overflowed : counted);
        assert_ok(namd(CHLORIDES, POINT));
        assert_near(json_member("point.json", "potential"), energy, 1e-7);
    }
    write_chlorides("1 5 !NUMLP NUMLPH\n4 1 F 1 0 0\n3 2 1 4 5", counted);
    assert_fails(namd(CHLORIDES, POINT), MD_BAD_INPUT, "lone pair");
}

static void identity_comes_from_the_topology(void **unused)
{
    (void)unused;
    write_chlorides(COLLINEAR, counted);
    assert_ok(namd(CHLORIDES "binaryOutput no; run 0", ""));
    assert_file_holds("c.coor",
                      "ATOM      1  C   CLMTA 185A      0.000   0.000   0.000  0.00  0.00      LIGA");
    assert_file_holds("c.coor",
                      "ATOM      4  C   CLMTA 185A      0.000   4.000   0.000  0.00  0.00      LIGB");
}

static void empty_parameter_files_are_accepted(void **unused)
{
    (void)unused;
    write_chlorides(COLLINEAR, counted);
    scratch_file("empty.str", "");
    scratch_file("title.prm", "* nothing here\n*\n");
    assert_ok(namd("parameters empty.str\n" CHLORIDES "parameters title.prm", POINT));
}

#define FOUR_ATOMS                                                                                           \
    "#include \"empty.itp\"\n[ defaults ]\n1 1\n[ atomtypes ]\nC 12 0 A 0 0\n[ moleculetype ]\nM 3\n[ "      \
    "atoms ]\n"                                                                                              \
    "1 C 185A LIGA C1 1\n2 C 185A LIGA C2 1\n3 C 185B LIGA C3 1\n4 C 185B LIGA C4 1\n"

/* GROMACS has a factor of one half in all of them. The atoms make a right-angled torsion with bonds of 0.2
 * nm. */
static void gromacs_restraints_have_a_half(void **unused)
{
    (void)unused;
    const struct {
        const char *section;
        double energy;
    } cases[] = {{"[ bonds ]\n1 2 6 0.15 1000", 500 * 0.05 * 0.05},
                 {"[ bonds ]\n1 2 10 0.1 0.16 0.5 1000", 500 * 0.04 * 0.04},
                 {"[ dihedral_restraints ]\n1 2 3 4 1 30 10 100", 50 * pow(50 * M_PI / 180, 2)}};
    scratch_file("empty.itp", "");
    scratch_file("m.mdp", "");
    scratch_file(
        "m.gro",
        "m\n4\n  185LIGA    C1    1   1.200   1.000   1.000\n  185LIGA    C2    2   1.000   1.000   1.000\n"
        "  185LIGA    C3    3   1.000   1.000   1.200\n  185LIGA    C4    4   1.000   1.200   1.200\n3 3 "
        "3\n");
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        FILE *top = create("m.top");
        fprintf(top, FOUR_ATOMS "%s\n[ system ]\nm\n[ molecules ]\nM 1\n", cases[c].section);
        fclose(top);
        assert_ok(command("gromacs -f m.mdp -c m.gro -p m.top --device host --threads 1 " POINT));
        assert_near(json_member("point.json", "potential"), cases[c].energy / 4.184, 1e-7);
    }
}

static void every_selection_is_counted_in_the_log(void **unused)
{
    (void)unused;
    static const water_settings held = {NAMD_HOLDS, AMBER_HOLDS, GROMACS_HOLDS "comm-grps = Water"};
    static const char *const counts[] = {"4 CONSTRAINTS", "matches 4 atoms", "4 position restraints"};
    const water_box box = water_on_grid(3.1);
    water_write(&box);
    for (dialect which = NAMD; which < DIALECTS; which++) {
        assert_ok(water_run(which, held, "--steps 1"));
        assert_logged(counts[which]);
    }
    assert_logged("Group Water has 192 atoms");
}

/* The prmtop has no atomic numbers, and its oxygen is lighter than a carbon. */
static void repartitioned_water_stays_rigid_and_is_not_repartitioned_again(void **unused)
{
    (void)unused;
    static const water_settings plain = {0};
    water_box box = water_on_grid(3.1);
    box.hydrogen_mass = 4.032;
    water_write(&box);
    for (dialect which = NAMD; which < DIALECTS; which++) {
        assert_ok(water_run(which, plain, "--steps 50"));
        md_state end = water_end(which);
        for (int o = 0; o < ATOMS; o += 3) /* a .gro file has two decimals of an Angstrom */
            assert_near(md_vec_length(md_vec_sub(end.position[o + 1], end.position[o + 2])), 1.5139,
                        which == GROMACS ? 0.02 : 1e-4);
        md_state_free(&end);
    }
    assert_fails(water_run(GROMACS, ((water_settings){[GROMACS] = "mass-repartition-factor = 1.2"}), ""),
                 MD_BAD_INPUT, "twice");
}

static void a_left_handed_cell_is_the_same_cell(void **unused)
{
    (void)unused;
    static const char *const cells[] = {"0 12.8 0 0 0 12.8 0 0 0 12.8 0 0 0\n",
                                        "0 0 12.8 0 12.8 0 0 0 0 12.8 0 0 0\n",
                                        "0 12.8 0 0 0 12.8 0 0 0 -12.8 0 0 0\n"};
    static const char *const columns[] = {"POTENTIAL", "PRESSURE", "VOLUME"};
    double right[3] = {0};
    for (int c = 0; c < 3; c++) {
        describe_case("%s", cells[c]);
        scratch_file("start.xsc", cells[c]);
        assert_ok(namd(
            FILES "extendedSystem start.xsc; PME yes; PMEGridSpacing 0.8; rigidBonds all; temperature 0; "
                  "wrapAll on\n"
                  "BerendsenPressure on; BerendsenPressureCompressibility 4.5e-5; BerendsenPressureTarget 1\n"
                  "BerendsenPressureRelaxationTime 500; BerendsenPressureFreq 5; outputEnergies 20; run 20",
            "--precision double --exact-mesh"));
        for (int k = 0; k < 3; k++) {
            right[k] = c ? right[k] : logged(20, columns[k]);
            assert_near(logged(20, columns[k]), right[k], 0.01);
        }
    }
    assert_true(right[2] > 2000 && fabs(right[2] - pow(12.8, 3)) > 1);
}

/* Gives every second kind of the peptide's torsions the factor of a sugar. */
static void write_mixed_topology(void)
{
    md_text text;
    assert_ok(md_text_open(&text, "inputs/peptide/ala3.prmtop", &err));
    FILE *file = create("mixed.prmtop");
    for (bool factors = false; md_text_next(&text);) {
        if (strncmp(text.line, "%FLAG", 5) == 0)
            factors = strstr(text.line, "_SCALE_FACTOR");
        const bool changed = factors && text.line[0] != '%' && text.number % 2;
        for (size_t at = 0; changed && at < text.length; at += 16)
            fprintf(file, "%16.8E", 1.0);
        fprintf(file, "%s\n", changed ? "" : text.line);
    }
    fclose(file);
    md_text_close(&text);
}

static void mixed_scale_factors_outrank_a_namd_scripts_own(void **unused)
{
    (void)unused;
    static const char *const topologies[] = {"inputs/peptide/ala3.prmtop", "mixed.prmtop"};
    double amber[2];
    write_mixed_topology();
    scratch_file("mdin", "t\n&cntrl ntb=0, cut=99 /\n");
    for (int t = 0; t < 2; t++) {
        char text[256];
        snprintf(text, sizeof text,
                 "amber -O -p %s -c inputs/peptide/ala3.rst7 --device host --threads 1 " POINT,
                 topologies[t]);
        assert_ok(command(text));
        amber[t] = json_member("point.json", "potential");
        snprintf(text, sizeof text,
                 "amber on; parmfile %s; ambercoor inputs/peptide/ala3.rst7; temperature 0; cutoff 9999\n"
                 "switching off; exclude scaled1-4; 1-4scaling 0.833333333; outputName p",
                 topologies[t]);
        assert_ok(namd(text, POINT));
        assert_near(json_member("point.json", "potential"), amber[t],
                    0.01); /* their Coulomb constants differ */
    }
    assert_logged("its own 1-4 scaling");
    assert_true(fabs(amber[1] - amber[0]) > 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lone_pairs_are_placed_whatever_the_serial_numbers),
        cmocka_unit_test(identity_comes_from_the_topology),
        cmocka_unit_test(empty_parameter_files_are_accepted),
        cmocka_unit_test(gromacs_restraints_have_a_half),
        cmocka_unit_test(every_selection_is_counted_in_the_log),
        cmocka_unit_test(repartitioned_water_stays_rigid_and_is_not_repartitioned_again),
        cmocka_unit_test(a_left_handed_cell_is_the_same_cell),
        cmocka_unit_test(mixed_scale_factors_outrank_a_namd_scripts_own),
    };
    return cmocka_run_group_tests(tests, write_inputs, clean_up);
}
