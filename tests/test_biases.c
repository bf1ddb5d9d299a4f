/* Pulling, steering and the biases that have a memory, as whole jobs. The oxygens 1 and 4 start 3.2 A apart,
 * along x. */
#include "model/units.h"
#include "support/files.h"
#include "support/water_job.h"

#include <math.h>
#include <string.h>

static md_error err;

#define DOUBLE "--precision double"

static void write_water(void)
{
    const water_box box = water_on_grid(3.2);
    water_write(&box);
    scratch_file("i.ndx", "[ a ]\n1\n[ b ]\n4\n[ c ]\n7\n");
}

static double last_row(const char *path, int column)
{
    const contents file = read_whole(path);
    char *at = file.bytes + file.size - 1;
    while (at > file.bytes && at[-1] != '\n')
        at--;
    double value = 0;
    for (int c = 0; c <= column; c++)
        value = strtod(at, &at);
    free(file.bytes);
    return value;
}

#define DISTANCE(more)                                                                                       \
    "colvarsTrajFrequency 1\ncolvar {\n name d\n" more "\n distance {\n group1 { atomNumbers 1 }\n"          \
    "group2 { atomNumbers 4 }\n}\n}\n"
#define PULL(more)                                                                                           \
    "pull = yes\npull-ngroups = 2\npull-group1-name = a\npull-group2-name = b\npull-coord1-groups = 1 2\n"   \
    "pull-nstxout = 1\npull-nstfout = 1\n" more
#define PULL_FILES DOUBLE " -n i.ndx -px x.xvg -pf f.xvg"

static void each_dialect_has_the_same_umbrella(void **unused)
{
    (void)unused;
    write_water();
    scratch_file("a.col", DISTANCE("") "harmonic {\n colvars d\n centers 4\n forceConstant 10\n}");
    scratch_file("nm.col", DISTANCE("") "harmonic {\n colvars d\n centers 0.4\n forceConstant 4184\n}");
    const water_settings
        none = {"", "", ""},
        biased = {
            "colvars on; colvarsConfig a.col\n",
            "nmropt=1 /\n &wt type='END' /\n &rst iat=-1,-1, igr1=1, igr2=4, r2=4, r3=4, r4=9, rk2=5, rk3=5",
            "colvars-active = yes\ncolvars-configfile = nm.col\n"};
    for (dialect which = 0; which < DIALECTS; which++)
        assert_near(water_energy(which, biased) - water_energy(which, none), 5 * 0.8 * 0.8, 1e-3);
}

static void pull_forces_follow_their_formulas(void **unused)
{
    (void)unused;
    write_water();
#define START(more) PULL("nsteps = 0\npull-coord1-k = 1000\npull-coord1-init = 0.4\n" more)
    const struct {
        const char *settings;
        double force;
    } cases[] = {
        {START(""), 80},
        {START("pull-coord1-start = yes\n"), 400},
        {START("pull-coord1-type = flat-bottom\n"), 0},
        {START("pull-coord1-type = flat-bottom-high\n"), 80},
        {START("pull-coord1-type = constant-force\n"), -1000},
        {START("pull-coord1-geometry = direction\npull-coord1-vec = -3 4 0\n"), 400 + 0.6 * 320},
        {PULL("nsteps = 0\npull-ncoords = 2\npull-coord2-geometry = transformation\npull-coord2-k = 10\n"
              "pull-coord2-expression = 2*x1^2 + sqrt(x1)\n"),
         -10 * (2 * 0.32 * 0.32 + sqrt(0.32)) * (4 * 0.32 + 0.5 / sqrt(0.32))}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        assert_ok(water_run(GROMACS, ((water_settings){[GROMACS] = cases[c].settings}), PULL_FILES));
        assert_near(last_row("f.xvg", 1), cases[c].force, 1e-3);
    }
    assert_near(last_row("x.xvg", 2), 2 * 0.32 * 0.32 + sqrt(0.32), 1e-5);
}

static void a_pull_constraint_moves_at_its_rate(void **unused)
{
    (void)unused;
    write_water();
    const water_settings settings = {
        [GROMACS] = PULL(
            "nsteps = 10\npull-coord1-type = constraint\npull-coord1-start = yes\npull-coord1-rate = 0.5\n")};
    assert_ok(water_run(GROMACS, settings, PULL_FILES));
    assert_near(last_row("x.xvg", 1), 0.32 + 0.5 * 0.02, 1e-4);
}

static void a_pull_mixes_its_two_constants_by_lambda(void **unused)
{
    (void)unused;
    write_water();
#define TWO_CONSTANTS(more)                                                                                  \
    PULL(                                                                                                    \
        "nsteps = 0\npull-coord1-init = 0.4\npull-coord1-k = 1000\npull-coord1-kB = 3000\nfep-lambdas = 0 "  \
        "0.5 1\ninit-lambda-state = 1\ntcoupl = v-rescale\ntc-grps = system\ntau-t = 1\nref-t = 300\n" more)
    const water_settings fixed = {[GROMACS] = TWO_CONSTANTS("free-energy = yes\nnstexpanded = 10\n")},
                         jumping = {[GROMACS] = TWO_CONSTANTS("free-energy = expanded\n")};
    assert_ok(water_run(GROMACS, fixed, PULL_FILES));
    assert_near(last_row("f.xvg", 1), 2000 * 0.08, 1e-3);
    assert_ok(water_run(GROMACS, jumping, PULL_FILES));
    assert_near(last_row("f.xvg", 1), 2000 * 0.08, 1e-3);
}

static void jar_reports_its_target_force_and_work(void **unused)
{
    (void)unused;
    write_water();
    const water_settings settings = {[AMBER] =
                                         "nstlim=4, jar=1 /\n &wt type='DUMPFREQ', istep1=1 /\n &wt "
                                         "type='END' /\nDUMPAVE=dump\n &rst iat=1,4, r2=3.2, r2a=4, rk2=1"};
    assert_ok(water_run(AMBER, settings, DOUBLE));
    assert_near(last_row("dump", 0), 3.8, 1e-9);
    assert_near(last_row("dump", 2), 2 * (3.8 - last_row("dump", 1)), 1e-4);
    assert_near(last_row("dump", 3), 0.6 * 0.6, 0.01);
}

/* The atoms barely move, so that each hill falls on the middle of the same bin. */
static void tempered_hills_add_up(void **unused)
{
    (void)unused;
    write_water();
    scratch_file(
        "a.col",
        DISTANCE(
            "width 0.4\nlowerBoundary 1\nupperBoundary 5") "metadynamics {\n colvars d\n hillWeight 0.5\n "
                                                           "hillWidth 2\n newHillFrequency 2\n wellTempered "
                                                           "on\n biasTemperature 900\n outputEnergy on\n}");
    assert_ok(namd(BOX "temperature 0; timestep 0.001; colvars on; colvarsConfig a.col; run 7", DOUBLE));
    double energy = 0;
    for (int hill = 0; hill < 3; hill++)
        energy += 0.5 * exp(-energy / (900 * MD_BOLTZMANN));
    assert_near(last_row("out.colvars.traj", 2), energy, 1e-4);
    assert_ok(command("plot out.pmf out.colvars.traj -o page.html"));
    assert_file_holds("page.html", "Free energy");
    assert_file_holds("page.html", "E_metadynamics1");
}

static void biases_with_a_memory_resume_bit_for_bit(void **unused)
{
    (void)unused;
#define GRID "width 0.02\nlowerBoundary 2.5\nupperBoundary 4\n"
    static const char *const configurations[] = {
        DISTANCE(GRID) "metadynamics {\n colvars d\n hillWeight 0.5\n hillWidth 4\n newHillFrequency 2\n}",
        DISTANCE(GRID "outputTotalForce on") "abf {\n colvars d\n fullSamples 2\n}",
        DISTANCE(GRID
                 "extendedLagrangian on\nextendedFluctuation 0.05\nextendedTemp 300") "abf {\n colvars d\n "
                                                                                      "fullSamples 2\n}"};
    const char script[] = BOX "temperature 300; seed 1; langevin on; langevinTemp 300; langevinDamping 1; "
                              "colvars on; colvarsConfig a.col; run 8";
    write_water();
    for (int c = 0; c < 3; c++) {
        describe_case("case %d", c);
        scratch_file("a.col", configurations[c]);
        assert_ok(namd(script, ""));
        copy("out.colvars.traj", "whole.traj"), copy("out.colvars.state", "whole.state"),
            copy("out.coor", "whole.coor");
        int stops = 0;
        while (namd(script, stops ? "--max-hours 1e-12 --resume" : "--max-hours 1e-12") != MD_OK)
            assert_true(++stops < 20 && strstr(err.message, "time limit"));
        assert_true(stops > 3);
        assert_same_file("out.colvars.traj", "whole.traj");
        assert_same_file("out.colvars.state", "whole.state");
        assert_same_file("out.coor", "whole.coor");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_dialect_has_the_same_umbrella),
        cmocka_unit_test(pull_forces_follow_their_formulas),
        cmocka_unit_test(a_pull_constraint_moves_at_its_rate),
        cmocka_unit_test(a_pull_mixes_its_two_constants_by_lambda),
        cmocka_unit_test(jar_reports_its_target_force_and_work),
        cmocka_unit_test(tempered_hills_add_up),
        cmocka_unit_test(biases_with_a_memory_resume_bit_for_bit),
    };
    return cmocka_run_group_tests(tests, write_inputs, clean_up);
}
