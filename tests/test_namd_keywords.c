/* NAMD keywords that change no force: those that are ignored or refused, and those of the log. */
#include "format/text.h"
#include "support/namd_job.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static md_error err;

static void a_script_can_ask_about_ignored_keywords(void **unused)
{
    (void)unused;
    assert_ok(namd(
        FILES "temperature 0; PairListDist 7.5; useSettle on; SMD off\n"
              "print [pairlistdist] [isset pairlistdist] [isset margin] [istrue useSettle] [istrue SMD]\n"
              "run 0; pairlistdist 8; print then [PAIRLISTDIST]",
        ""));
    assert_logged("TCL: 7.5 1 0 1 0\n");
    assert_logged("TCL: then 8\n");
    assert_fails(namd(FILES "print [margin]", ""), MD_BAD_INPUT, "run.namd:6: margin needs a value");
}

static void harmless_settings_run(void **unused)
{
    (void)unused;
    assert_ok(namd(BOX "temperature 0; run 2", ""));
    const double total = logged(2, "TOTAL");
    assert_ok(namd(BOX "temperature 0; IMDon yes; IMDport 3000; IMDwait no; nonbondedScaling 1.0; mshake on\n"
                       "longSplitting c2; MTSAlgorithm constant; accelMD off; accelMDGiE 1; run 2",
                   ""));
    assert_logged("Warning: IMDon opens no port");
    assert_near(logged(2, "TOTAL"), total, 0);
    assert_ok(namd(FILES "temperature 0; IMDwait yes; run 0", ""));
}

static void all_that_is_not_supported_is_named_at_once(void **unused)
{
    (void)unused;
    static const char *const endings[] = {"", "run 0", "cv reset", "error oops"};
    for (int e = 0; e < 4; e++) {
        char script[512];
        snprintf(script, sizeof script,
                 BOX "temperature 0; IMDwait on; IMDon on\nqmForces on\nnonbondedScaling 0.5\n"
                     "fullElectFrequency 2; longSplitting c2\n%s",
                 endings[e]);
        assert_fails(namd(script, ""), MD_BAD_INPUT, "run.namd:8: IMDwait is not supported; ");
        assert_non_null(strstr(err.message, "run.namd:9: qmForces is not supported; "));
        assert_non_null(strstr(err.message, "run.namd:10: nonbondedScaling is not supported; "));
        assert_non_null(strstr(err.message, "run.namd:11: longSplitting c2 is not supported"));
    }
    assert_fails(namd(FILES "temperature 0; run 0\ncatch {qmForces on}; run 0", ""), MD_BAD_INPUT,
                 "run.namd:7: qmForces is not supported");
}

static void numbers_may_have_units(void **unused)
{
    (void)unused;
    assert_ok(namd(FILES "temperature 250; seed 1; timestep 0.5; run 2", ""));
    const double total = logged(2, "TOTAL");
    assert_ok(namd(
        "structure w.psf; coordinates w.pdb; paraTypeCharmm on; parameters w.prm; exclude scaled1-4\n"
        "outputName out; cutoff 0.6 nm; switchdist 5A; temperature 250 K; seed 1; timestep 0.5 fs; run 2",
        ""));
    assert_near(logged(2, "TOTAL"), total, 0);
    assert_fails(namd(FILES "timestep 2 K", ""), MD_BAD_INPUT, "timestep takes a positive number");
}

static void cwd_is_the_folder_of_every_file(void **unused)
{
    (void)unused;
    static const char script[] =
        "cwd inner; structure ../w.psf; coordinates ../w.pdb; paraTypeCharmm on\n"
        "parameters ../w.prm; exclude scaled1-4; outputName deep; cutoff 6; switchdist 5\n"
        "temperature 0; run 2";
    assert_fails(namd(script, ""), MD_BAD_INPUT, "run.namd:1: cwd inner: No such");
    assert_int_equal(mkdir("inner", 0777), 0);
    assert_ok(namd(script, ""));
    assert_ok(namd(script, "--resume --steps 4"));
    assert_logged("Resuming from");
    assert_int_equal(access("inner/deep.coor", F_OK), 0);
    assert_int_equal(access("deep.coor", F_OK), -1);
}

/* The bath cools the water by tens of kcal/mol, and nothing else does work on it. */
static void heat_is_what_the_thermostat_adds(void **unused)
{
    (void)unused;
    assert_ok(namd(BOX "temperature 300; seed 1; timestep 0.25; stochRescale on; stochRescaleTemp 10\n"
                       "stochRescalePeriod 0.01; stochRescaleFreq 5; stochRescaleHeat on; run 40; run 40",
                   "--precision double"));
    assert_near(logged(40, "HEAT"), 0, 0);
    assert_true(logged(80, "HEAT") < -10);
    assert_near(logged(80, "HEAT") + logged(80, "WORK"), logged(80, "TOTAL") - logged(40, "TOTAL"), 1e-3);
    assert_near(logged(80, "WORK"), 0, 0.2);
}

static void colvars_may_come_in_several_files(void **unused)
{
    (void)unused;
    scratch_file("a.col",
                 "colvar {\nname d\ndistance {\ngroup1 { atomNumbers 1 }\ngroup2 { atomNumbers 4 }\n}\n}");
    scratch_file("b.col", "harmonic {\ncolvars d\ncenters 2.2\nforceConstant 6\n}");
    assert_ok(namd(FILES "temperature 0; colvars on; colvarsConfig a.col; colvarsConfig b.col; run 0", ""));
    assert_near(logged(0, "MISC"), 3, 1e-4);
}

static void ignore_mass_leaves_no_hydrogens(void **unused)
{
    (void)unused;
    assert_ok(namd(BOX "temperature 300; ignoreMass on; run 0", ""));
    assert_logged(" 0 RIGID BONDS");
    assert_near(logged(0, "GPRESSURE"), logged(0, "PRESSURE"), 0.01);
}

static void compute_energies_sets_the_samples_of_the_averages(void **unused)
{
    (void)unused;
    double temperature = 0, pressure = 0;
    assert_ok(namd(BOX "temperature 300; seed 1; run 40", ""));
    for (int step = 1; step <= 40; step++)
        temperature += logged(step, "TEMP") / 40, pressure += logged(step, "PRESSURE") / 40;
    assert_ok(namd(BOX "temperature 300; seed 1; outputEnergies 40; computeEnergies 1; run 40", ""));
    assert_near(logged(40, "TEMPAVG"), temperature, 2e-4);
    assert_near(logged(40, "PRESSAVG"), pressure, 2e-4);
}

static double word_after(const char *start, size_t place)
{
    const char *line = strstr(log_text, start);
    assert_non_null(line);
    md_word word = {0};
    for (size_t w = 0; w <= place; w++)
        word = md_word_next(&line);
    return strtod(word.at, NULL);
}

/* Every atom moves along x at 2 A/ps. */
static void timing_and_momenta_are_logged(void **unused)
{
    (void)unused;
    double mass = 0, moment = 0;
    FILE *file = create("v.pdb");
    for (int i = 0; i < ATOMS; i++) {
        const int water = i / 3, row = water / SIDE % SIDE;
        const double own = i % 3 ? 1.008 : 15.999;
        fprintf(file, "ATOM  %5d  %-3s WAT     1       2.000   0.000   0.000\n", i + 1, i % 3 ? "H" : "O");
        mass += own, moment += own * (3.2 * row + (i % 3 && (water + i % 3) % 3 == 1 ? 0.96 : 0) - 1);
    }
    fclose(file);
    assert_ok(namd(FILES
                   "velocities v.pdb; COMmotion yes; cellOrigin 0 1 0; outputMomenta 4; outputTiming 3\n"
                   "run 8",
                   "--precision double"));
    const double speed = 2 / 20.45482706;
    assert_near(word_after("MOMENTUM: 0 P:", 9), -moment * speed, 1e-3);
    assert_near(word_after("MOMENTUM: 8 P:", 3), mass * speed, 1e-3);
    assert_null(strstr(log_text, "MOMENTUM: 2"));
    const double per_step = word_after("TIMING: 6  CPU:", 7);
    assert_true(per_step > 0);
    assert_near(word_after("TIMING: 6 ", 6) - word_after("TIMING: 3 ", 6), 3 * per_step, 1e-3);
    assert_near(word_after("TIMING: 6 ", 8) * 3600 / per_step, 2, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_script_can_ask_about_ignored_keywords),
        cmocka_unit_test(harmless_settings_run),
        cmocka_unit_test(all_that_is_not_supported_is_named_at_once),
        cmocka_unit_test(numbers_may_have_units),
        cmocka_unit_test(cwd_is_the_folder_of_every_file),
        cmocka_unit_test(heat_is_what_the_thermostat_adds),
        cmocka_unit_test(colvars_may_come_in_several_files),
        cmocka_unit_test(ignore_mass_leaves_no_hydrogens),
        cmocka_unit_test(compute_energies_sets_the_samples_of_the_averages),
        cmocka_unit_test(timing_and_momenta_are_logged),
    };
    return cmocka_run_group_tests(tests, write_inputs, clean_up);
}
