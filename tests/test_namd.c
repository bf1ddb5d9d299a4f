/* Whole NAMD jobs through the command line, on a small box of made-up water. */
#include "format/namd/namd_binary.h"
#include "format/text.h"
#include "support/namd_job.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static md_error err;

static double largest_difference(const char *first, const char *second)
{
    md_vec a[ATOMS], b[ATOMS];
    assert_ok(md_read_namd_binary(first, ATOMS, 1, a, &err));
    assert_ok(md_read_namd_binary(second, ATOMS, 1, b, &err));
    double largest = 0;
    for (int i = 0; i < ATOMS; i++)
        largest = fmax(largest, md_vec_length(md_vec_sub(a[i], b[i])));
    return largest;
}

static long file_size(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 ? (long)about.st_size : -1;
}

static void bad_scripts_name_the_line_and_keep_outputs(void **unused)
{
    (void)unused;
    static const char *const faults[][2] = {
        {FILES "langevinTmep 300",
         "run.namd:6: unknown keyword \"langevinTmep\"; did you mean langevinTemp?"},
        {FILES "if {1} {\n  CUTOFF 7\n}", "run.namd:7: cutoff is already set, at "},
        {FILES "timestep two", "run.namd:6: timestep takes a positive number"},
        {FILES "rigidBonds some", "one of: none water all"},
        {FILES "langevinPistonTemp 300\nlangevinPiston off\nFMM on", "run.namd:8: FMM is not supported"},
        {FILES "temperature 0\nlangevinPiston on", "run.namd:7: langevinPiston needs a cell"},
        {BOX "temperature 0; langevinPiston on; langevinPistonTarget 1\n"
             "langevinPistonTemp 300; useConstantArea on",
         "run.namd:9: useConstantArea needs useFlexibleCell"},
        {FILES "temperature 0\ncatch {moveallby 1 0 0}\nrun 0", "run.namd:7: moveallby is not supported"},
        {FILES "\ntemperature $nothing", "run.namd:7: can't read \"nothing\""},
        {FILES "source run.namd", "already set"},
        {FILES "temperature 0\nbinVelocities a.vel",
         "run.namd:6: temperature cannot be used with a velocity file"},
        {FILES "binVelocities a.vel", "run.namd:6: a.vel: No such file"},
        {FILES "temperature 0\nPME on", "run.namd:7: PME needs a cell"},
        {FILES "temperature 0\ncellBasisVector1 11 0 0", "run.namd:5: cutoff is too long"},
        {FILES "temperature 0\nlangevin on", "run.namd:7: langevin needs langevinTemp"},
        {FILES "temperature 0\nDCDfreq 1\nDCDfile nowhere/a.dcd", "run.namd:8: "},
        {FILES "temperature 0\nfirsttimestep 9\nnumsteps 5", "run.namd:8: numsteps is the last step"},
        {FILES "temperature 0\nnonbondedFreq 2\nrun 3", "run.namd:8: run takes a multiple"},
        {FILES "temperature 0\nstartup\ncutoff 5.5", "run.namd:8: changing cutoff"},
    };
    scratch_file("out.coor", "earlier");
    for (size_t f = 0; f < sizeof faults / sizeof *faults; f++)
        assert_fails(namd(faults[f][0], ""), MD_BAD_INPUT, faults[f][1]);
    assert_fails(namd(FILES "exit 3", ""), MD_FAILED, "exit 3");
    assert_ok(namd(FILES "temperature 0\nexit\nrun 10", ""));
    assert_int_equal(file_size("out.coor"), 7);
}

static void bad_command_lines_are_named(void **unused)
{
    (void)unused;
    static const char *const faults[][2] = {
        {"", "Usage"},
        {"charmm", "unknown command"},
        {"verify", "needs a job"},
        {"namd", "needs a script"},
        {"namd absent.namd", "absent.namd: No such file"},
        {"namd a --step 1", "did you mean --steps?"},
        {"namd a --steps=-1", "whole number"},
        {"namd a --replicate 2 2", "X Y Z"},
        {"namd a --precision half", "mixed|double"},
        {"namd a --max-hours 0", "--max-hours takes a number above 0"},
        {"namd a +replicas 4", "+replicas is not supported"},
        {"namd a --report nowhere/r.json", "nowhere/r.json"},
    };
    for (size_t f = 0; f < sizeof faults / sizeof *faults; f++)
        assert_fails(command(faults[f][0]), MD_BAD_INPUT, faults[f][1]);
    assert_ok(command("devices"));
    assert_logged("host");
}

static void the_script_is_tcl(void **unused)
{
    (void)unused;
    scratch_file("part.tcl", "\xef\xbb\xbfset t 200\r\nTIMESTEP = 0.5 # fs\r\n");
    assert_ok(namd(FILES
                   "source part.tcl\nexec echo 100 > t.txt\nset f [open t.txt]; gets $f more; close $f\n"
                   "Temperature [expr {$t + $more}]; bondedCUDA 255; twoAwayX yes; COMmotion=yes\n"
                   "for {set i 0} {$i < 3} {incr i} {run 2}\n"
                   "print at [firsttimestep] [temperature] [timestep] [isset seed] [clock format 0 -gmt 1 "
                   "-format %Y]\nexit\nrun 2",
                   ""));
    assert_logged("TCL: at 6 300 0.5 0 1970\n");
    assert_logged("576 DEGREES OF FREEDOM");
    assert_null(strstr(log_text, "ENERGY:       7"));
    assert_int_equal(file_size("out.coor"), 4 + 24 * ATOMS);
}

static void a_restart_continues_the_run(void **unused)
{
    (void)unused;
    assert_ok(namd(BOX "temperature 300; restartfreq 5; dcdfreq 10; xstFreq 10; fullElectFrequency 2\n"
                       "run 10; output half; run 10; output whole",
                   "--seed 1 --precision double"));
    const double total = logged(20, "TOTAL"), pressure = logged(20, "GPRESSURE");
    assert_near(logged(0, "TOTAL"), total, 0.5);
    assert_near(largest_difference("out.restart.coor", "whole.coor"), 0, 0);
    assert_true(largest_difference("out.restart.coor.old", "whole.coor") > 0.01);
    assert_int_equal(file_size("out.dcd"), 276 + 2 * (80 + 12 * ATOMS));

    assert_ok(
        namd(BOX "binCoordinates half.coor; binVelocities half.vel; extendedSystem half.xsc; COMmotion yes\n"
                 "fullElectFrequency 2; dcdfreq 10; firsttimestep 10; numsteps 20",
             "--precision double"));
    assert_near(logged(20, "TOTAL"), total, 1e-3);
    assert_near(logged(20, "GPRESSURE"), pressure, 0.1);
    assert_near(largest_difference("out.coor", "out.coor.BAK"), 0, 1e-5);
    assert_int_equal(file_size("out.dcd.BAK"), 276 + 2 * (80 + 12 * ATOMS));
    assert_int_equal(file_size("out.dcd"), 276 + 80 + 12 * ATOMS);
}

static void minimisation_advances_the_step(void **unused)
{
    (void)unused;
    assert_ok(
        namd(BOX "temperature 300; fullElectFrequency 2; minimize 31; reinitvels 200; run 10", "--seed 1"));
    const double lowest = logged(31, "POTENTIAL");
    assert_true(lowest < logged(10, "POTENTIAL") && logged(10, "POTENTIAL") < logged(0, "POTENTIAL"));
    assert_near(logged(30, "KINETIC"), 0, 0);
    assert_near(logged(31, "TEMPAVG"), 200, 50);
    assert_near(logged(41, "TOTAL"), logged(31, "TOTAL"), 0.5);
    assert_ok(namd(BOX "temperature 0; minimization on; numsteps 31", "--steps 2"));
    assert_near(logged(31, "POTENTIAL"), lowest, 0.5);
}

static void the_piston_continues_from_its_files(void **unused)
{
    (void)unused;
#define PISTON                                                                                               \
    BOX "langevinPiston on; langevinPistonTarget -2000; langevinPistonTemp 300; langevinPistonPeriod 800\n"  \
        "langevinPistonDecay 1e20; useFlexibleCell yes; useConstantRatio yes; COMmotion yes\n"
    static const char options[] = "--seed 1 --precision double --exact-mesh";
    assert_ok(namd(PISTON "temperature 300; run 30; output half; run 30", options));
    const double volume = logged(60, "VOLUME");
    assert_true(fabs(volume - logged(30, "VOLUME")) > 10);
    assert_ok(namd(PISTON "binCoordinates half.coor; binVelocities half.vel; extendedSystem half.xsc\n"
                          "firsttimestep 30; run 30",
                   options));
    assert_near(logged(60, "VOLUME"), volume, 0.01);

    assert_ok(namd(
        BOX "temperature 0; BerendsenPressure on; BerendsenPressureTarget -1000; BerendsenPressureFreq 4\n"
            "BerendsenPressureCompressibility 4e-5; BerendsenPressureRelaxationTime 200; run 2",
        ""));
    assert_near(log(logged(2, "VOLUME") / logged(0, "VOLUME")),
                4e-5 * (logged(0, "GPRESSURE") + 1000) * 2 / 200, 2e-6);
}

static void one_seed_gives_one_result(void **unused)
{
    (void)unused;
    static const char script[] =
        BOX "temperature 300; seed 5; langevin on; langevinTemp 300; langevinDamping 5; numsteps 10";
    assert_ok(namd(script, ""));
    assert_ok(namd(script, "--seed 5"));
    assert_near(largest_difference("out.vel", "out.vel.BAK"), 0, 0);
    assert_ok(namd(script, "--seed 6"));
    assert_true(largest_difference("out.vel", "out.vel.BAK") > 0.01);
}

static void the_script_controls_velocities(void **unused)
{
    (void)unused;
    assert_ok(namd(BOX "temperature 0; seed 1; timestep 0.01\nreinitvels 400; run 1; checkpoint; run 1\n"
                       "revert; rescalevels 0.5; run 1\n"
                       "reassignFreq 4; reassignTemp 100; reassignIncr 400; reassignHold 1000; run 10\n"
                       "reassignFreq 0; rescaleFreq 3; rescaleTemp 50; run 4",
                   ""));
    assert_near(logged(1, "TEMP"), 400, 100);
    assert_near(logged(3, "TEMP"), logged(1, "TEMP") / 4, 1);
    static const double reassigned[] = {500, 900, 1000};
    for (int i = 0; i < 3; i++)
        assert_near(logged(5 + 4 * i, "TEMP") / reassigned[i], 1, 0.2);
    assert_near(logged(17, "TEMP"), 50, 1);
}

static void restraints_and_fixed_atoms_follow_their_columns(void **unused)
{
    (void)unused;
    assert_ok(namd(FILES "temperature 0; fixedAtoms on; constraints on; conskcol B; consref shifted.pdb\n"
                         "selectConstraints on; selectConstrY on; selectConstrZ on; timestep 0.001\n"
                         "run 1; constraintScaling 3; run 1",
                   ""));
    assert_logged("3 FIXED ATOMS");
    assert_logged("567 DEGREES OF FREEDOM");
    assert_near(logged(0, "BOUNDARY"), 2 * (1 + 1.5 * 1.5), 1e-3);
    assert_near(logged(2, "BOUNDARY"), 6 * (1 + 1.5 * 1.5), 1e-3);
}

static void released_atoms_go_on_as_in_a_job_that_never_fixed_them(void **unused)
{
    (void)unused;
#define TIED BOX "extraBonds on; extraBondsFile tie; COMmotion yes; outputEnergies 4\n"
    scratch_file("tie", "bond 1 3 5 2\nangle 1 0 3 5 30\n");
    assert_ok(namd(TIED "temperature 300; fixedAtoms on; fixedAtomsForces on; run 4; output held\n"
                        "fixedAtoms off; run 12",
                   "--precision double"));
    const double total = logged(16, "TOTAL"), temperature = logged(16, "TEMP");
    assert_ok(namd(TIED "binCoordinates held.coor; binVelocities held.vel; run 12", "--precision double"));
    assert_near(logged(12, "TOTAL"), total, 1e-3);
    assert_near(logged(12, "TEMP"), temperature, 1e-3);
    assert_fails(namd(BOX "temperature 0; run 0; fixedAtoms on", ""), MD_BAD_INPUT, "cannot be switched on");
}

static void averages_cover_the_steps_since_the_last_line(void **unused)
{
    (void)unused;
    assert_ok(namd(BOX "temperature 300; seed 1; numsteps 40", "--precision double"));
    double every_step = 0, every_fourth = 0;
    for (int step = 1; step <= 40; step++) {
        every_step += step > 30 ? logged(step, "PRESSURE") / 10 : 0;
        every_fourth += step % 4 ? 0 : logged(step, "TEMP") / 10;
    }
    assert_ok(namd(BOX "temperature 300; seed 1; numsteps 40; outputEnergies 10", "--precision double"));
    assert_near(logged(40, "PRESSAVG"), every_step, 0.01);
    assert_ok(namd(BOX "temperature 300; seed 1; numsteps 40; outputEnergies 40", "--precision double"));
    assert_near(logged(40, "TEMPAVG"), every_fourth, 0.01);
    assert_logged("a sample every 4 steps");
}

static void only_output_is_wrapped(void **unused)
{
    (void)unused;
    assert_ok(namd(BOX "temperature 0; wrapWater on; run 0; output wrapped; wrapWater off", ""));
    assert_near(largest_difference("out.coor", "wrapped.coor"), 12.8 * sqrt(3), 1e-9);
}

static void amber_pairs_follow_the_script(void **unused)
{
    (void)unused;
    static const char *const settings[] = {"exclude 1-4", "exclude scaled1-4; 1-4scaling 0.5; scnb 4",
                                           "exclude scaled1-4; scnb 1", "exclude 1-3; readExclusions off"};
    double coulomb[4], lj[4];
    for (int s = 0; s < 4; s++) {
        char script[512];
        snprintf(script, sizeof script,
                 "amber on; parmfile inputs/peptide/ala3.prmtop; ambercoor inputs/peptide/ala3.rst7\n"
                 "temperature 0; switching off; cutoff 9; outputName amber; %s",
                 settings[s]);
        assert_ok(namd(script, "--precision double"));
        coulomb[s] = logged(0, "ELECT");
        lj[s] = logged(0, "VDW");
    }
    assert_true(fabs(coulomb[2] - coulomb[0]) > 10 && fabs(lj[2] - lj[0]) > 1);
    assert_near(coulomb[1] - coulomb[0], (coulomb[2] - coulomb[0]) / 2, 1e-3);
    assert_near(lj[1] - lj[0], (lj[2] - lj[0]) / 4, 1e-3);
    /* Unscaled 1-4 pairs are ordinary pairs. */
    assert_near(coulomb[3], coulomb[2], 1e-3);
    assert_near(lj[3], lj[2], 1e-3);
}

static void common_options_apply(void **unused)
{
    (void)unused;
    static const char script[] = BOX "temperature 300; LJcorrectionAlt on; run 4; run 4";
    unlink("out.coor");
    assert_ok(namd(script, "--single-point one.json --exact-mesh --precision double"));
    assert_ok(namd(script, "--single-point six.json --exact-mesh --precision double --replicate 2 1 3"));
    assert_near(json_member("six.json", "potential"), 6 * json_member("one.json", "potential"), 1e-4);
    assert_int_equal(file_size("out.coor"), -1);

    assert_ok(namd(script, "--steps 6 --report report.json --exact-mesh"));
    assert_near(logged(0, "POTENTIAL"), json_member("one.json", "potential"), 0.01);
    assert_near(json_member("report.json", "steps"), 6, 0);
    assert_ok(namd(script, "--steps 11 --report report.json"));
    assert_near(json_member("report.json", "steps"), 11, 0);
    assert_near(json_member("report.json", "us_per_step") * json_member("report.json", "ns_per_day"), 86400,
                1e-6);
    assert_ok(namd(BOX "temperature 0; minimize 3", "--report report.json"));
    assert_true(json_member("report.json", "us_per_minimiser_step") > 0);

    assert_ok(command("verify namd run.namd --device host --threads 1"));
    assert_logged("pairs + tuned mesh");
    assert_logged("virial zy");
    assert_null(strstr(log_text, "grid forces")); /* the job has none */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_scripts_name_the_line_and_keep_outputs),
        cmocka_unit_test(bad_command_lines_are_named),
        cmocka_unit_test(the_script_is_tcl),
        cmocka_unit_test(a_restart_continues_the_run),
        cmocka_unit_test(minimisation_advances_the_step),
        cmocka_unit_test(the_piston_continues_from_its_files),
        cmocka_unit_test(one_seed_gives_one_result),
        cmocka_unit_test(the_script_controls_velocities),
        cmocka_unit_test(restraints_and_fixed_atoms_follow_their_columns),
        cmocka_unit_test(released_atoms_go_on_as_in_a_job_that_never_fixed_them),
        cmocka_unit_test(averages_cover_the_steps_since_the_last_line),
        cmocka_unit_test(only_output_is_wrapped),
        cmocka_unit_test(amber_pairs_follow_the_script),
        cmocka_unit_test(common_options_apply),
    };
    return cmocka_run_group_tests(tests, write_inputs, clean_up);
}
