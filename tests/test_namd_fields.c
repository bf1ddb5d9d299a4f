/* NAMD's grid forces, constant forces, cylinder, SASA and MSM, against values worked out by hand. */
#include "format/text.h"
#include "support/files.h"
#include "support/namd_job.h"

#include <math.h>

static md_error err;

#define STILL "temperature 0; outputEnergiesPrecision 8\n"
#define DOUBLE "--precision double"
#define HEAD                                                                                                 \
    "# a map\r\nobject 1 class gridpositions counts 4 4 4\r\norigin 0.2 -3 -3\r\ndelta 2 0 0\r\ndelta 0 2 "  \
    "0\r\n"                                                                                                  \
    "delta 0 0 2\r\nobject 2 class gridconnections counts 4 4 4\r\n"                                         \
    "object 3 class array type double rank 0 items 64 data follows\r\n"
#define GRID "mgridForce on; mgridForcePotFile g m.dx; mgridForceFile g w.pdb; mgridForceCol g B\n"

/* V = 3 x, around the oxygen of the second water, whose weight is 2 and whose charge is -0.6. */
static void write_slope(void)
{
    FILE *map = create("m.dx");
    fputs(HEAD, map);
    for (int x = 0; x < 4; x++)
        for (int p = 0; p < 16; p++)
            fprintf(map, "%g%s", 3 * (0.2 + 2 * x), p % 3 ? "\t" : "\r\n");
    fputs("\nattribute \"dep\" string \"positions\"\nobject \"map\" class field\n", map);
    fclose(map);
}

static void a_grid_acts_by_weight_charge_and_scale(void **unused)
{
    (void)unused;
    const struct {
        const char *script;
        double factor;
    } cases[] = {
        {GRID "mgridForceScale g 0.5 0.5 0.5", -0.6},
        {GRID "mgridForceChargeCol G X; mgridForceLite g yes", 2 * 3.2},
        {GRID "mgridForceVolts g yes", -1.2 / 0.0434},
        {GRID "mgridForceScale g 1 0 0", 0},
        {GRID "run 0; updateGridScale g 3 3 3", -3.6},
        {"gridForce on; gridForcePotFile m.dx; gridForceFile w.pdb; gridForceCol B; gridForceScale 2 2 "
         "2\n" GRID "updateGridScale 4 4 4",
         -6},
    };
    write_slope();
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        char script[600];
        describe_case("%s", cases[c].script);
        snprintf(script, sizeof script, FILES STILL "%s\nrun 0", cases[c].script);
        assert_ok(namd(script, DOUBLE));
        assert_near(logged(0, "MISC"), cases[c].factor * 3 * 3.2, 1e-4);
    }
}

static void bad_grids_are_named(void **unused)
{
    (void)unused;
    static const char *const scripts[][2] = {
        {FILES STILL GRID "mgridForceScale h 1 1 1", "run.namd:8: mgridForceScale takes the name"},
        {FILES STILL GRID "mgridForceScale g 1 1", "run.namd:8: mgridForceScale g takes three numbers"},
        {FILES STILL GRID "mgridForceCont1 g on", "needs an axis of the map"},
        {FILES STILL "mgridForce on; mgridForcePotFile g m.dx", "mgridForceFile g is missing"},
        {FILES STILL GRID "updateGridScale 1 1 1", "updateGridScale takes"},
        {BOX STILL GRID "mgridForceCont1 g on; mgridForceVOff g 1 0 0", "continuous along all three edges"}};
    static const char *const maps[][2] = {{HEAD "1 2 3", "m.dx:8: the file is too short"},
                                          {"# namdnugrid version 1.0\n" HEAD, "m.dx:1: maps with subgrids"},
                                          {"object 1 class gridpositions counts 4 1 4", "m.dx:1: "}};
    write_slope();
    for (size_t c = 0; c < sizeof scripts / sizeof *scripts; c++)
        assert_fails(namd(scripts[c][0], ""), MD_BAD_INPUT, scripts[c][1]);
    for (size_t c = 0; c < sizeof maps / sizeof *maps; c++) {
        scratch_file("m.dx", maps[c][0]);
        assert_fails(namd(FILES STILL GRID, ""), MD_BAD_INPUT, maps[c][1]);
    }
}

/* The first water's hydrogens lie 0.96 A along y and z, and so get those forces. */
static void constant_forces_push_and_have_a_virial(void **unused)
{
    (void)unused;
    assert_ok(namd(BOX STILL "timestep 0.001; run 0", DOUBLE));
    const double plain = logged(0, "GPRESSURE");
    assert_ok(namd(BOX STILL
                   "timestep 0.001; constantForce on; consForceFile w.pdb; run 0; consForceScaling 50; run 0",
                   DOUBLE));
    assert_logged("2 CONSTANT FORCES");
    const double centre = 0.96 * 1.008 / 18.015;
    assert_near(logged(0, "GPRESSURE") - plain, 50 * 2 * 0.96 * centre * 69500 / (3 * pow(12.8, 3)), 1e-3);
    assert_near(logged(0, "MISC"), 0, 0);
}

/* Only the last layer along y is beyond the end: 16 waters at 9.6 A, some with a hydrogen farther out. */
static void the_cylinder_has_a_side_and_ends(void **unused)
{
    (void)unused;
    double energy = 0;
    for (int i = 0; i < ATOMS; i++)
        if (i / 3 / SIDE % SIDE == SIDE - 1)
            energy += 2 * pow(9.6 + (i % 3 && (i / 3 + i % 3) % 3 == 1 ? 0.96 : 0) - 9, 3);
    assert_ok(namd(FILES STILL
                   "cylindricalBC on; cylindricalBCCenter 0, 0, 0; cylindricalBCAxis y; cylindricalBCr1 50\n"
                   "cylindricalBCl1 9; cylindricalBCk1 2; cylindricalBCexp1 3; run 0",
                   DOUBLE));
    assert_near(logged(0, "BOUNDARY"), energy, 1e-6);
    assert_fails(namd(FILES STILL
                      "cylindricalBC on; cylindricalBCCenter 0 0 0; cylindricalBCr1 5; cylindricalBCk1 1",
                      ""),
                 MD_BAD_INPUT, "needs cylindricalBCl1");
}

static void msm_is_the_ewald_sum(void **unused)
{
    (void)unused;
    assert_ok(namd(BOX STILL "PMEInterpOrder 8; PMETolerance 1e-8; run 0", DOUBLE));
    const double converged = logged(0, "ELECT");
    assert_ok(namd(FILES STILL
                   "cellBasisVector1 12.8 0 0; cellBasisVector2 0 12.8 0; cellBasisVector3 0 0 12.8\n"
                   "rigidBonds all; MSM on; MSMQuality 2; MSMGridSpacing 2; MSMLevels 3; run 0",
                   DOUBLE));
    assert_near(logged(0, "ELECT"), converged, 0.05);
    assert_fails(namd(FILES STILL "MSM on", ""), MD_BAD_INPUT, "MSM is supported only in a cell");
    assert_fails(namd(BOX STILL "SASA on", ""), MD_BAD_INPUT, "SASA cannot be used with a periodic cell");
}

/* OW gets the first row of oxygen. The formula is that of a sphere with no neighbours. */
static void sasa_is_part_of_elect(void **unused)
{
    (void)unused;
    FILE *pdb = create("apart.pdb");
    for (int i = 0; i < ATOMS; i++)
        fprintf(pdb, "ATOM  %5d  %-3s WAT  %4d    %8.3f%8.3f%8.3f\n", i + 1, i % 3 ? "H" : "O", i / 3 + 1,
                7.0 * (i - i % 3) / 3, i % 3 == 1 ? 0.96 : 0, i % 3 == 2 ? 0.96 : 0);
    fclose(pdb);
    assert_ok(
        namd("structure w.psf; coordinates apart.pdb; paraTypeCharmm on; parameters w.prm; exclude 1-3\n"
             "outputName out; cutoff 6; switchdist 5; SASA on; surfaceTension 0.01\n" STILL,
             DOUBLE));
    assert_near(logged(0, "ELECT"), 0.01 * WATERS * 0.77914 * 4 * M_PI * 3 * 3, 1e-6);
}

#define BOUNDARY_SCRIPT(body)                                                                                \
    BOX STILL "seed 1; tclBC on; tclBCScript {\n set calls 0\n proc calcforces {step unique k} {" body       \
              "}\n}\n"

/* The fourth oxygen lies at x = 9.6 A, which is -3.2 A within the cell. Both hydrogens of its water are
 * dropped. */
static void a_boundary_script_walks_over_the_atoms(void **unused)
{
    (void)unused;
    static const char script[] = BOUNDARY_SCRIPT(
        "global calls; incr calls; set seen 0\n"
        "while {[nextatom]} {\n"
        "    incr seen\n"
        "    if {[getid] != 10} { if {[getid] > 12 || [getmass] < 2} dropatom; continue }\n"
        "    set x [lindex [getcoord] 0]\n"
        "    addenergy [expr {$k * $x + [getcharge] + [lindex [getcell] 1 0]}]\n"
        "    addforce [vecscale [expr {-$k * $calls}] {1 0 0}]\n"
        "}\n"
        "print SEEN $seen in call $calls; wrapmode input") "tclBCArgs 2; run 0; tclBCArgs 3; run 6";
    assert_ok(namd(script, DOUBLE));
    assert_logged("TCL: SEEN 192 in call 1\n");
    assert_logged("TCL: SEEN 4 in call 8\n");
    assert_near(logged(0, "BOUNDARY"), 3 * 9.6 - 0.6 + 12.8, 0.02);
    copy("out.vel", "whole");
    assert_ok(namd(script, DOUBLE " --steps 3"));
    assert_ok(namd(script, DOUBLE " --resume"));
    assert_logged("TCL: SEEN 4 in call 8\n");
    assert_same_file("out.vel", "whole");
    assert_ok(
        namd(BOUNDARY_SCRIPT(
                 "while {[nextatom]} {if {[getid] == 10} {addenergy [lindex [getcoord] 0]}}") "tclBCArgs 0",
             DOUBLE));
    assert_near(logged(0, "BOUNDARY"), -3.2, 0.01);
#define APPEARS "alch on; alchFile w.pdb; alchCol O; alchType ti; alchLambda 0.5; "
    assert_ok(namd(BOUNDARY_SCRIPT("while {[nextatom]} {if {[getid] == 1} {addenergy [getcharge]}}") APPEARS
                   "tclBCArgs 0",
                   DOUBLE));
    assert_near(logged(0, "BOUNDARY"), -0.6, 1e-4);
    assert_fails(namd(BOUNDARY_SCRIPT("nextatom") "tclBCArgs 0", ""), MD_BAD_INPUT, "until it gives 0");
    assert_fails(namd(BOUNDARY_SCRIPT("getmass") "tclBCArgs 0", ""), MD_BAD_INPUT,
                 "at step 0: getmass needs an atom");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_grid_acts_by_weight_charge_and_scale),
                                       cmocka_unit_test(bad_grids_are_named),
                                       cmocka_unit_test(constant_forces_push_and_have_a_virial),
                                       cmocka_unit_test(the_cylinder_has_a_side_and_ends),
                                       cmocka_unit_test(msm_is_the_ewald_sum),
                                       cmocka_unit_test(sasa_is_part_of_elect),
                                       cmocka_unit_test(a_boundary_script_walks_over_the_atoms)};
    return cmocka_run_group_tests(tests, write_inputs, clean_up);
}
