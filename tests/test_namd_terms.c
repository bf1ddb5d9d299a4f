/* NAMD's extra bonds, field, Colvars, GBIS and four-site water, against values worked out by hand. */
#include "format/namd/namd_binary.h"
#include "format/text.h"
#include "support/namd_job.h"

#include <math.h>
#include <string.h>

static md_error err;

#define STILL "temperature 0; outputEnergiesPrecision 8\n"
#define DOUBLE "--precision double"
#define COLVARS "colvars on; colvarsConfig c.col\n"
#define DEGREE (M_PI / 180)

/* Oxygens 12, 0, 3 and 51 are 3.2 A apart, with angles of 90 degrees and a torsion of +90. */
static void extra_bonds_have_no_half(void **unused)
{
    (void)unused;
    const struct {
        const char *line, *setting, *column;
        double energy;
    } cases[] = {
        {"bond 0 3 10 3.0", "", "BOND", 10 * 0.2 * 0.2},
        {"wall 0 3 10 1 2.7 # above", "", "BOND", 10 * 0.5 * 0.5},
        {"WALL\t0 3 10 3.5 4\r\nwall 0 3 10 3 4", "", "BOND", 10 * 0.3 * 0.3},
        {"wall 0 3 10 0 4", "", "BOND", 10 * 3.2 * 3.2},
        {"wall 0 3 10 0.001 4", "", "BOND", 0},
        {"angle 12 0 3 10 60", "", "ANGLE", 10 * 0.5 * 0.5},
        {"angle 12 0 3 10 60", "extraBondsCosAngles off", "ANGLE", 10 * pow(30 * DEGREE, 2)},
        {"DIHEDRAL 12 0 3 51 10 -120", "", "DIHED", 10 * pow(150 * DEGREE, 2)},
        {"dihedral 12 0 3 51 10 2 120", "", "DIHED", 10 * (1 + cos(60 * DEGREE))},
        {"improper 12 0 3 51 10 70", "extraBondsFile e.txt", "IMPRP", 2 * 10 * pow(20 * DEGREE, 2)},
    };
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        char script[512];
        describe_case("%s", cases[c].line);
        scratch_file("e.txt", cases[c].line);
        snprintf(script, sizeof script, FILES STILL "extraBonds on; extraBondsFile e.txt; %s\nrun 0",
                 cases[c].setting);
        assert_ok(namd(script, DOUBLE));
        assert_near(logged(0, cases[c].column), cases[c].energy, 1e-7);
    }
    scratch_file("e.txt", "");
    assert_ok(namd(FILES STILL "extraBonds on; extraBondsFile e.txt", ""));
    assert_logged("Warning: e.txt has no term");
    scratch_file("e.txt", "\nbond 0 192 1 1");
    assert_fails(namd(FILES STILL "extraBonds on; extraBondsFile e.txt", ""), MD_BAD_INPUT, "e.txt:2: ");
}

static void the_field_acts_on_the_dipole(void **unused)
{
    (void)unused;
    double dipole = 0;
    for (int h = 0; h < ATOMS; h++)
        dipole += h % 3 && (h / 3 + h % 3) % 3 == 2 ? 0.3 * 0.96 : 0;
    assert_ok(namd(BOX STILL "run 0; eFieldOn yes; eField 0 0 2; run 0", DOUBLE));
    assert_near(logged(0, "MISC"), -2 * dipole, 1e-5);
    assert_ok(namd(BOX STILL "eFieldOn yes; eField 0 0 25.6; eFieldNormalized yes; run 0", DOUBLE));
    assert_near(logged(0, "MISC"), -2 * dipole, 1e-5);
    assert_fails(namd(BOX STILL "eFieldOn yes; eField 0 0 1; eFieldFreq 3", ""), MD_BAD_INPUT, "oscillates");
}

/* Hydrogens have no Lennard-Jones terms in the second file, so they count in neither mean. */
static void the_lj_correction_takes_the_mean_of_distinct_pairs(void **unused)
{
    (void)unused;
    const double epsilon[] = {0.15, sqrt(0.15 * 0.046), 0.046}, minimum[] = {3.54, 1.99, 0.44};
    const struct {
        const char *setting;
        double pairs[3]; /* of two oxygens, of one, and of none */
    } cases[] = {
        {"LJcorrectionAlt on", {64 * 64, 2 * 64 * 128, 128 * 128}},
        {"LJcorrection on", {64 * 63 * 192 / 191.0, 2 * 64 * 128 * 192 / 191.0, 128 * 127 * 192 / 191.0}},
        {"LJcorrection on; parameters bare.prm", {64 * 64, 0, 0}},
    };
    scratch_file("bare.prm", "NONBONDED\nHW 0 0 0\nEND\n");
    for (int c = 0; c < 3; c++) {
        char script[512];
        double tail = 0;
        for (int k = 0; k < 3; k++)
            tail += 2 * M_PI * cases[c].pairs[k] * epsilon[k] / pow(12.8, 3) *
                    (pow(minimum[k], 12) / (9 * pow(6, 9)) - 2 * pow(minimum[k], 6) / (3 * pow(6, 3)));
        snprintf(script, sizeof script, BOX STILL "switching off; %s; run 0",
                 c == 2 ? "parameters bare.prm" : "");
        assert_ok(namd(script, DOUBLE));
        const double without = logged(0, "VDW");
        snprintf(script, sizeof script, BOX STILL "switching off; %s; run 0", cases[c].setting);
        assert_ok(namd(script, DOUBLE));
        assert_near(logged(0, "VDW") - without, tail, 1e-6);
    }
    assert_fails(namd(BOX STILL "LJcorrection on; LJcorrectionAlt on", ""), MD_BAD_INPUT,
                 "cannot be used with");
}

/* NAMD's own changes when the atoms and the origin move together. */
static void the_pressure_of_bonds_to_fixed_atoms_has_no_absolute_origin(void **unused)
{
    (void)unused;
    assert_ok(namd(BOX STILL "fixedAtoms on; fixedAtomsCol B; run 0", DOUBLE " --exact-mesh"));
    const double pressure = logged(0, "PRESSURE"), by_groups = logged(0, "GPRESSURE");
    md_vec x[ATOMS];
    md_output moved;
    assert_ok(md_read_namd_binary("out.coor", ATOMS, 1, x, &err));
    for (int a = 0; a < ATOMS; a++)
        x[a] = md_vec_add(x[a], md_vec_of(40, -30, 20));
    assert_ok(md_output_open(&moved, "moved.coor", MD_OUTPUT_REPLACE, &err));
    md_write_namd_binary(&moved, ATOMS, 1, x);
    assert_ok(md_output_close(&moved, &err));
    assert_ok(namd(BOX STILL
                   "fixedAtoms on; fixedAtomsCol B; binCoordinates moved.coor; cellOrigin 40 -30 20; run 0",
                   DOUBLE " --exact-mesh"));
    assert_near(logged(0, "PRESSURE"), pressure, 0.01);
    assert_near(logged(0, "GPRESSURE"), by_groups, 0.01);
}

/* The number in a column of the trajectory's last row. */
static double last_written(int column)
{
    md_text text;
    md_word word[8];
    double value = NAN;
    assert_ok(md_text_open(&text, "out.colvars.traj", &err));
    while (md_text_next_filled(&text))
        if (md_words_split(text.line, word, 8) > (size_t)column && *text.line != '#')
            assert_true(md_word_real(word[column], &value));
    md_text_close(&text);
    return value;
}

static void colvars_have_a_half_and_a_width(void **unused)
{
    (void)unused;
    const double hydrogen_share = 1.008 / (15.999 + 2 * 1.008);
    const struct {
        const char *component;
        double value, width, centre, off;
    } cases[] = {
        {"distance {\n group1 { atomNumbers 1 }\n group2 { atomNumbers { 4\n 4 } }\n}", 3.2, 2, 3, 0.2},
        {"distance {\n group1 { atomNumbers 1 }\n group2 { atomNumbers 10 }\n}", 3.2, 1, 3, 0.2},
        {"distanceZ {\n ref { dummyAtom ( 0.0, 0.0, -2.0 ) }\n main {\n atomsFile w.pdb\n atomsCol O\n "
         "atomsColValue 1.0\n}\n}",
         2 + 0.96 * hydrogen_share, 1, 1, 1 + 0.96 * hydrogen_share},
        {"DISTANCEZ {\n axis (0,-3,0)\n ref { atomNumbersRange 1-1 }\n main { atomNumbers 13 }\n}", -3.2, 1,
         0, 3.2},
        {"dihedral {\n group1 { atomNumbers 13 }\n group2 { atomNumbers 1 }\n group3 { atomNumbers 4 }\n "
         "group4 { atomNumbers 52 }\n}",
         90, 10, -120, 150},
        {"rmsd {\n atoms { atomNumbers 1 4 }\n refPositions (7,7,7) (7,7,8.2)\n}", 1, 1, 0, 1},
        {"rmsd {\n atoms { atomNumbers 13 1 4 52 }\n refPositionsFile shifted.pdb\n}", 0, 1, 0.5, 0.5},
    };
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        char text[1024];
        describe_case("%s", cases[c].component);
        snprintf(text, sizeof text,
                 "colvar { # a comment }\r\n name x\n width %g\n %s\n}\nharmonic {\n colvars x\n centers "
                 "%g\n forceConstant 6\n}",
                 cases[c].width, cases[c].component, cases[c].centre);
        scratch_file("c.col", text);
        assert_ok(namd(BOX STILL COLVARS "run 0", DOUBLE));
        assert_near(last_written(1), cases[c].value, 1e-6);
        assert_near(logged(0, "MISC"), 3 * pow(cases[c].off / cases[c].width, 2), 1e-5);
    }
}

#define ENDS "colvar {\n distance {\n group1 { atomNumbers 1 }\n group2 { atomNumbers 4 }\n}\n}\n"

static void a_moving_centre_goes_on_after_a_restart(void **unused)
{
    (void)unused;
    scratch_file("c.col", "colvarsTrajFrequency 10\n" ENDS
                          "harmonic {\n colvars colvar1\n centers 3\n targetCenters 4\n"
                          "targetNumSteps 40\n forceConstant 50\n outputCenters on\n}");
    assert_ok(namd(BOX STILL COLVARS "firsttimestep 41; outputEnergies 10; run 9", DOUBLE));
    assert_logged("never moves");
    assert_near(last_written(2), 3, 1e-12);
    assert_ok(namd(BOX STILL COLVARS "firsttimestep 10; outputEnergies 10; run 6; run 4", DOUBLE));
    assert_logged("part of the way");
    assert_near(last_written(2), 3.5, 1e-12);
    assert_near(logged(20, "MISC"), 25 * pow(last_written(1) - 3.5, 2), 1e-6);
    assert_ok(namd(BOX STILL COLVARS "colvarsInput out; outputEnergies 10; run 10", DOUBLE));
    assert_near(last_written(0), 30, 0);
    assert_near(logged(10, "MISC"), 25 * pow(last_written(1) - 3.75, 2), 1e-6);
    /* The first piece replaces the state that the second reads again. */
    assert_ok(namd(BOX STILL COLVARS "colvarsInput out; run 2", DOUBLE));
    assert_ok(namd(BOX STILL COLVARS "colvarsInput out; run 4", DOUBLE " --resume"));
    assert_file_holds("out.colvars.state", "step 34\n");
    assert_file_holds("out.colvars.state", "centers   3.850000");
    assert_ok(namd(BOX STILL COLVARS "colvarsInput out.colvars.state; run 30", DOUBLE));
    assert_near(last_written(2), 4, 1e-12);
    assert_file_holds("out.colvars.state", "name harmonic1\n    firstStep 0\n");
    /* As Colvars lays out a state, and as some of anymd's do. */
    static const char *const layouts[] = {"firstStep 10\ncenters 3.25\n}", "}\nfirstStep 10\ncenters 3.25"};
    for (int i = 0; i < 2; i++) {
        char state[256];
        snprintf(
            state, sizeof state,
            "configuration {\nstep 20\n}\nrestraint {\nconfiguration {\nstep 20\nname harmonic1\n%s\n}\n",
            layouts[i]);
        scratch_file("given.colvars.state", state);
        assert_ok(namd(BOX STILL COLVARS "colvarsInput given; run 10", DOUBLE));
        assert_near(last_written(2), 3.5, 1e-12);
    }
    assert_ok(namd(BOX STILL COLVARS "colvarsInput given; firsttimestep 30; run 10", DOUBLE));
    assert_near(last_written(0), 40, 0);
    assert_near(last_written(2), 3.75, 1e-12);
    assert_fails(namd(BOX STILL COLVARS "run 10; firsttimestep 0; run 10", ""), MD_BAD_INPUT, "bias moves");
}

/* Colvars moves a bias at its last step, but no longer after it. */
static void a_spent_bias_stays_where_its_state_has_it(void **unused)
{
    (void)unused;
    const struct {
        const char *target;
        int step;
        double k, centre;
    } cases[] = {{"targetCenters 6", 11, 50, 3.5},
                 {"targetCenters 6", 10, 50, 6},
                 {"targetForceConstant 90", 11, 20, 4}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        char text[300];
        snprintf(text, sizeof text,
                 ENDS
                 "harmonic {\n colvars colvar1\n centers 4\n forceConstant 50\n targetNumSteps 10\n%s\n}",
                 cases[c].target);
        scratch_file("c.col", text);
        snprintf(text, sizeof text,
                 "configuration {\nstep %d\n}\nrestraint {\nconfiguration {\nname harmonic1\n"
                 "firstStep 0\ncenters 3.5\nforceConstant 20\n}\n}\n",
                 cases[c].step);
        scratch_file("given.colvars.state", text);
        assert_ok(namd(BOX STILL COLVARS "colvarsInput given; run 0", DOUBLE));
        assert_logged("used up the targetNumSteps of harmonic1");
        assert_near(logged(0, "MISC"), cases[c].k / 2 * pow(3.2 - cases[c].centre, 2), 1e-5);
    }
}

static void the_applied_force_sums_a_variables_biases(void **unused)
{
    (void)unused;
    scratch_file("c.col",
                 "colvarsTrajFrequency 10\n" ENDS
                 "colvar {\n outputAppliedForce on\n distance {\n group1 { atomNumbers 1 }\n"
                 "group2 { atomNumbers 4 }\n}\n}\nharmonic {\n colvars colvar1 colvar2\n centers 9 3\n}\n"
                 "harmonic {\n colvars colvar2\n centers 2\n forceConstant 3\n}");
    assert_ok(namd(BOX STILL COLVARS "run 10", DOUBLE));
    assert_near(last_written(3), 3 - last_written(2) + 3 * (2 - last_written(2)), 1e-12);
}

static void writing_variables_changes_nothing(void **unused)
{
    (void)unused;
    double total[2];
    for (int often = 0; often < 2; often++) {
        char text[512];
        snprintf(text, sizeof text,
                 "colvarsTrajFrequency %d\n" ENDS "harmonic {\n colvars colvar1\n centers 3\n}", often);
        scratch_file("c.col", text);
        snprintf(text, sizeof text,
                 BOX STILL COLVARS "outputEnergies 10; restartFreq %d; minimize 10; run 10", 2 * often);
        assert_ok(namd(text, ""));
        assert_near(logged(10, "KINETIC"), 0, 1e-3);
        total[often] = logged(20, "TOTAL");
    }
    assert_near(total[1], total[0], 0);
}

/* The cell's boundary runs through both groups: two waters, and a whole layer. */
static void wrapped_restarts_keep_groups_whole(void **unused)
{
    (void)unused;
    scratch_file(
        "c.col",
        "colvar {\n distance {\n group1 { dummyAtom (5, 1, 1) }\n group2 { atomNumbersRange 4-9 }\n}\n}\n"
        "colvar {\n distanceZ {\n axis (1, 0, 0)\n ref { dummyAtom (3, 0, 0) }\n main { atomNumbersRange "
        "1-48 }\n}\n}");
    assert_ok(namd(BOX STILL COLVARS "wrapAll on; run 0", DOUBLE));
    const double row = last_written(1), layer = last_written(2);
    assert_ok(namd(BOX STILL COLVARS "binCoordinates out.coor; run 0", DOUBLE));
    assert_logged("another periodic image");
    assert_near(last_written(1), row, 1e-6);
    assert_near(last_written(2), layer, 1e-6);

    /* The outputs replace the start, now wrapped another way, and the state. */
    const char *const piece = BOX STILL COLVARS "binCoordinates out.coor; colvarsInput out; wrapAll on\n"
                                                "cellOrigin 4 4 4; timestep 1e-6; run 0";
    assert_ok(namd(piece, DOUBLE " --steps 100"));
    assert_ok(namd(piece, DOUBLE " --steps 200 --resume"));
    assert_near(last_written(0), 200, 0);
    assert_near(last_written(1), row, 1e-3);
    assert_near(last_written(2), layer, 1e-3);
}

static void the_rest_of_colvars_is_refused_by_name(void **unused)
{
    (void)unused;
    static const char *const faults[][2] = {
        {ENDS "metadynamics {\n colvars colvar1\n}", "c.col:7: metadynamics needs a lowerBoundary"},
        {"colvar {\n alpha { }\n}", "c.col:2: alpha is not supported in colvar"},
        {"colvar {\n rmsd {\n atoms {\n atomNumbers 1\n atomsOfMap on\n}\n}\n}", "c.col:5: atomsOfMap"},
        {ENDS "harmonic {\n colvars other\n centers 1\n}", "c.col:8: colvars names \"other\""},
        {ENDS "harmonic {\n colvars colvar1\n centers 1 2\n}", "c.col:9: centers takes one value"},
        {ENDS "harmonic {\n colvars colvar1\n centers 1\n targetCenters 2\n}", "needs targetNumSteps"},
        {"colvar {\n distance {\n group1 { atomNumbers 193 }\n}\n}",
         "c.col:3: atomNumbers takes atoms from 1 to 192"},
        {"colvar {\n distance {\n group1 { atomsFile w.pdb\n atomsCol B\n atomsColValue 7 }\n}\n}",
         "selects no atom"},
        {"\ncolvar {\n distance {\n}", "c.col:2: colvar opens a brace"},
        {"", "c.col:1: this file defines no colvar"},
        {ENDS "}", "c.col:7: expected a keyword"},
    };
    for (size_t f = 0; f < sizeof faults / sizeof *faults; f++) {
        scratch_file("c.col", faults[f][0]);
        assert_fails(namd(FILES STILL COLVARS, ""), MD_BAD_INPUT, faults[f][1]);
    }
}

static void write_molecule(const char *atoms, const char *terms, const char *positions)
{
    char psf[1024];
    snprintf(psf, sizeof psf, "PSF\n\n0 !NTITLE\n\n%s\n%s\n0 !NPHI\n\n0 !NIMPHI\n", atoms, terms);
    scratch_file("m.psf", psf);
    scratch_file("m.pdb", positions);
    scratch_file("m.prm", "BONDS\nOW HW 450 0.96\nOW M 0 0.15\nANGLES\nHW OW HW 55 90\nHW OW M 50 45\n"
                          "NONBONDED\nOW 0 -0.15 1.77\nHW 0 0 0\nM 0 0 0\nEND\n");
}

#define MOLECULE                                                                                             \
    "structure m.psf; coordinates m.pdb; paraTypeCharmm on; parameters m.prm; exclude scaled1-4\n"           \
    "outputName out; cutoff 12; switching off\n" STILL
#define OXYGEN "ATOM      1  O   WAT     1       0.000   0.000   0.000\n"
#define WATER                                                                                                \
    OXYGEN "ATOM      2  H1  WAT     1       0.960   0.000   0.000\nATOM      3  H2  WAT     1       0.000 " \
           "  0.960   0.000\n"

static void a_lone_ion_has_the_born_energy(void **unused)
{
    (void)unused;
    const double radius = 1.5 - 0.09, kappa = 50.29216 * sqrt(0.2 / (40 * 300.0));
    write_molecule("1 !NATOM\n1 W 1 WAT O OW -2 15.999 0\n", "0 !NBOND\n\n0 !NTHETA\n", OXYGEN);
    assert_ok(namd(MOLECULE "GBIS on; solventDielectric 40; dielectric 2; COMmotion yes; run 0", DOUBLE));
    assert_near(logged(0, "ELECT"), -332.0636 * 4 / (2 * radius) * (0.5 - exp(-kappa * radius) / 40), 1e-6);
    assert_fails(namd(BOX STILL "GBIS on", ""), MD_BAD_INPUT, "GBIS cannot be used with PME");
}

/* The integral ends at 4.272 A. An oxygen's sphere has a radius of 1.1985 A, and that of the charged hydrogen
 * 0.9435 A. */
static void a_near_sphere_counts_whole_unless_both_are_cut(void **unused)
{
    (void)unused;
    const double r0 = 1.41, s = 0.85 * r0, cutoff = 6 - 1.728, distances[] = {3.2, 3.9};
    for (int c = 0; c < 2; c++) {
        const double r = distances[c], top = c ? cutoff : r + s;
        char positions[256];
        snprintf(positions, sizeof positions,
                 "ATOM      1  H   WAT     1       0.000   0.000   0.000\nATOM      2  O   WAT     2    "
                 "%8.3f   0.000   0.000\n",
                 r);
        write_molecule("2 !NATOM\n1 W 1 WAT H HW 1 1.008 0\n2 W 2 WAT O OW 0 15.999 0\n",
                       "0 !NBOND\n\n0 !NTHETA\n", positions);
        assert_ok(namd(MOLECULE "GBIS on; alphaCutoff 6; ionConcentration 0; run 0", DOUBLE));
        double integral = 0; /* of 1/(4 pi x^4), over the cap that the sphere cuts from each shell */
        for (int shell = 0; shell < 10000; shell++) {
            const double width = (top - r + s) / 10000, x = r - s + (shell + 0.5) * width;
            integral += width * (s * s - (r - x) * (r - x)) / (4 * r * x * x * x);
        }
        const double p = 1.11 * integral, inverse = 1 / 1.11 - tanh(p - 0.8 * p * p + 4.85 * p * p * p) / 1.2;
        assert_near(logged(0, "ELECT"), -332.0636 / 2 * (1 - 1 / 78.5) * inverse, 1e-6);
    }
}

static void radii_survive_heavy_hydrogens(void **unused)
{
    (void)unused;
    static const double masses[][2] = {{15.999, 1.008}, {11.967, 3.024}, {15.999, 2.014}};
    double energy[3];
    for (int m = 0; m < 3; m++) {
        char atoms[256];
        snprintf(atoms, sizeof atoms,
                 "3 !NATOM\n1 W 1 WAT O OW -0.8 %g 0\n2 W 1 WAT H1 HW 0.4 %g 0\n3 W 1 WAT H2 HW 0.4 %g 0\n",
                 masses[m][0], masses[m][1], masses[m][1]);
        write_molecule(atoms, "2 !NBOND\n1 2 1 3\n\n1 !NTHETA\n2 1 3\n", WATER);
        assert_ok(namd(MOLECULE "GBIS on; run 0", DOUBLE));
        energy[m] = logged(0, "ELECT");
        assert_true(energy[m] < -1);
        assert_near(energy[m], energy[0], 1e-8);
    }
}

static void assert_site_at(double along_bisector, double above)
{
    md_vec x[4];
    assert_ok(md_read_namd_binary("out.coor", 4, 1, x, &err));
    assert_near(x[3].x, along_bisector / sqrt(2), 1e-7);
    assert_near(x[3].y, along_bisector / sqrt(2), 1e-7);
    assert_near(x[3].z, above, 1e-7);
}

static void four_site_water_is_placed(void **unused)
{
    (void)unused;
    static const char atoms[] = "4 !NATOM\n1 W 1 WAT O OW 0 15.999 0\n2 W 1 WAT H1 HW 0.5 1.008 0\n"
                                "3 W 1 WAT H2 HW 0.5 1.008 0\n4 W 1 WAT M M -1 0 0\n",
                      positions[] = WATER "ATOM      4  M   WAT     1       5.000   5.000   5.000\n";
    write_molecule(atoms, "3 !NBOND\n1 2 1 3 4 1\n\n2 !NTHETA\n2 1 3 2 1 4\n", positions);
    assert_fails(namd(MOLECULE "run 0", ""), MD_BAD_INPUT, "atom 4 has no mass");
    assert_ok(namd(MOLECULE "waterModel tip4; rigidBonds water; run 0", DOUBLE));
    assert_logged("3 RIGID BONDS");
    assert_near(logged(0, "POTENTIAL"), 0, 1e-8);
    assert_site_at(0.15, 0);
    write_molecule(atoms,
                   "2 !NBOND\n1 2 1 3\n\n1 !NTHETA\n2 1 3\n\n1 4 !NUMLP NUMLPH\n3 1 F -0.7 120 90\n4 1 2 3\n",
                   positions);
    assert_ok(namd(MOLECULE "run 0", DOUBLE));
    assert_site_at(0.7 * cos(120 * DEGREE), -0.7 * sin(120 * DEGREE));
    assert_fails(namd(FILES STILL "waterModel tip4", ""), MD_BAD_INPUT, "no water has a massless");
}

static void the_example_repeats_under_every_schedule(void **unused)
{
    (void)unused;
    static const char script[] =
        "amber on; parmfile inputs/implicit/trpcage.prmtop; ambercoor inputs/implicit/trpcage.rst7\n"
        "exclude scaled1-4; 1-4scaling 0.8333333; cutoff 16; switchdist 15; GBIS on; temperature 300; seed "
        "1\n"
        "colvars on; colvarsConfig inputs/implicit/pull.colvars; rigidBonds all; nonbondedFreq 2\n"
        "outputName out; outputEnergies 60; outputEnergiesPrecision 10; run 60";
    assert_ok(namd(script, "--threads 2"));
    const double total = logged(60, "TOTAL");
    assert_near(logged(60, "TOTAL3"), logged(0, "TOTAL3"), 1);
    assert_ok(namd(script, "--threads 2 --schedule staged"));
    assert_near(logged(60, "TOTAL"), total, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(extra_bonds_have_no_half),
        cmocka_unit_test(the_field_acts_on_the_dipole),
        cmocka_unit_test(the_lj_correction_takes_the_mean_of_distinct_pairs),
        cmocka_unit_test(the_pressure_of_bonds_to_fixed_atoms_has_no_absolute_origin),
        cmocka_unit_test(colvars_have_a_half_and_a_width),
        cmocka_unit_test(a_moving_centre_goes_on_after_a_restart),
        cmocka_unit_test(a_spent_bias_stays_where_its_state_has_it),
        cmocka_unit_test(the_applied_force_sums_a_variables_biases),
        cmocka_unit_test(writing_variables_changes_nothing),
        cmocka_unit_test(wrapped_restarts_keep_groups_whole),
        cmocka_unit_test(the_rest_of_colvars_is_refused_by_name),
        cmocka_unit_test(a_lone_ion_has_the_born_energy),
        cmocka_unit_test(a_near_sphere_counts_whole_unless_both_are_cut),
        cmocka_unit_test(radii_survive_heavy_hydrogens),
        cmocka_unit_test(four_site_water_is_placed),
        cmocka_unit_test(the_example_repeats_under_every_schedule),
    };
    return cmocka_run_group_tests(tests, write_inputs, clean_up);
}
