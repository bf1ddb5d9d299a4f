/* The library and the command line share one driver: the same bits, the same files, and parameters besides.
 */
#include "format/namd/namd_binary.h"
#include "model/units.h"
#include "support/files.h"
#include "support/library.h"
#include "support/water_job.h"

#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#define HOST " --device host --threads 1"
#define NAMD_JOB "namd run.namd" HOST
#define AMBER_JOB "amber -O -p w.prmtop -c start.rst7 -ref ref.rst7" HOST
#define GROMACS_JOB "gromacs -f run.mdp -c start.gro -r ref.gro -p w.top -deffnm out -nobackup" HOST
#define AMBER_WATER "\n&cntrl cut=5, ntc=2, ntf=2, dt=0.001, ig=1, tempi=300, "
#define SPRING                                                                                               \
    "colvarsTrajFrequency 2\ncolvar {\n distance {\n group1 { atomNumbers 1 }\n group2 { atomNumbers 4 "     \
    "}\n}\n}\n"                                                                                              \
    "harmonic {\n colvars colvar1\n centers 3\n targetCenters 4\n targetNumSteps 40\n forceConstant 2\n"     \
    " outputCenters on\n}\n"

static md_error err;

static int set_up(void **state)
{
    const int status = write_inputs(state);
    const water_box box = water_on_grid(3.2);
    water_write(&box);
    scratch_file("c.col", SPRING);
    return status;
}

static void assert_loaded_job_ends_alike(const char *job, int steps)
{
    static md_vec position[2][ATOMS];
    char resumed[200];
    snprintf(resumed, sizeof resumed, "%s --resume", job);
    describe_case("%s", job);
    assert_ok(command(job));
    for (int ended = 0; ended < 2; ended++) {
        anymd_simulation *simulation;
        assert_done(call_with_words(ended ? anymd_open : anymd_load, &simulation, ended ? resumed : job));
        for (int step = 0; !ended && step < steps; step++) {
            assert_done(anymd_step(simulation, 1));
            assert_done(step % 3 ? ANYMD_OK : anymd_measure(simulation, &(anymd_measurement){0}));
        }
        assert_done(anymd_get_state(simulation, position[ended]->at, NULL, NULL));
        anymd_destroy(simulation);
    }
    assert_memory_equal(position[0], position[1], sizeof position[0]);
}

static void every_thermostat_and_slow_step_has_the_command_lines_bits(void **unused)
{
    (void)unused;
    scratch_file("mdin", AMBER_WATER "nstlim=25, ntt=2, vrand=6, nrespa=3, ntpr=12 /\n");
    assert_loaded_job_ends_alike(AMBER_JOB, 25);
    scratch_file("run.namd", BOX "temperature 300; seed 1; reassignFreq 8; reassignIncr 20; run 20");
    assert_loaded_job_ends_alike(NAMD_JOB, 20);
    scratch_file("run.namd", BOX "temperature 300; seed 1; rescaleFreq 8; rescaleTemp 100; run 20");
    assert_loaded_job_ends_alike(NAMD_JOB, 20);
}

/* The program takes 5 steps at a time, and after every other call it saves the job, drops it and resumes. */
static void assert_writes_the_same_files(const char *job, int64_t steps, const char *const *names)
{
    char line[200], kept[64];
    describe_case("%s", job);
    assert_ok(command(job));
    for (const char *const *name = names; *name; name++) {
        snprintf(kept, sizeof kept, "%s.kept", *name);
        assert_int_equal(rename(*name, kept), 0);
    }
    snprintf(line, sizeof line, "%s --resume", job);
    anymd_simulation *simulation;
    assert_done(call_with_words(anymd_open, &simulation, job));
    int64_t taken = 0;
    for (int64_t calls = 0, ahead;; calls++) {
        if (calls % 2 == 0) {
            assert_done(anymd_checkpoint(simulation));
            anymd_destroy(simulation);
            assert_done(call_with_words(anymd_open, &simulation, line));
        }
        assert_done(anymd_steps_ahead(simulation, &ahead));
        if (ahead == 0)
            break;
        assert_done(anymd_step(simulation, ahead < 5 ? ahead : 5));
        taken += ahead < 5 ? ahead : 5;
    }
    assert_int_equal(taken, steps);
    assert_refused(anymd_step(simulation, 1), "ended after 0");
    assert_done(anymd_finish(simulation));
    assert_refused(anymd_checkpoint(simulation), "closed");
    anymd_destroy(simulation);
    for (const char *const *name = names; *name; name++) {
        snprintf(kept, sizeof kept, "%s.kept", *name);
        assert_same_file(*name, kept);
    }
    assert_ok(command(line));
    assert_logged("nothing is left to do");
}

static void an_open_job_writes_the_command_lines_files(void **unused)
{
    (void)unused;
    scratch_file("run.namd",
                 BOX "temperature 300; seed 1; colvars on; colvarsConfig c.col; DCDfreq 4; XSTfreq 5\n"
                     "minimize 4; reinitvels 200; time {run 10}; output early; rescalevels 0.9\n"
                     "foreach t {100 200} {rescaleFreq 4; rescaleTemp $t; run 7}; minimize 2");
    assert_writes_the_same_files(
        NAMD_JOB, 24,
        (const char *[]){"out.coor", "out.dcd", "out.xst", "early.vel", "out.colvars.traj", NULL});
    scratch_file("mdin", AMBER_WATER "nstlim=24, ntt=3, gamma_ln=5, nrespa=2, ntpr=4, ntwe=4, ntwx=6 /\n");
    assert_writes_the_same_files(AMBER_JOB, 24, (const char *[]){"restrt", "mdcrd", "mden", NULL});
    scratch_file("run.mdp",
                 "dt = 0.002\ncoulombtype = pme\nrcoulomb = 0.5\nrvdw = 0.5\nnsteps = 23\ngen-vel = yes\n"
                 "gen-seed = 1\nld-seed = 1\nnstcalcenergy = 2\nnstenergy = 6\nnstxout = 4\n");
    assert_writes_the_same_files(GROMACS_JOB, 23, (const char *[]){"out.gro", "out.edr", "out.trr", NULL});
}

static void an_open_job_keeps_to_its_folder_and_closes_on_failure(void **unused)
{
    (void)unused;
    assert_int_equal(mkdir("deep", 0700), 0);
    scratch_file("deep/run.namd",
                 "cd ..\n" BOX "temperature 300; run 2; cd deep; output here; run 2; puts said; oops");
    anymd_simulation *simulation;
    assert_done(call_with_words(anymd_open, &simulation, "namd deep/run.namd" HOST));
    assert_refused(anymd_minimise(simulation, 1, 0), "anymd_open");
    assert_done(anymd_step(simulation, 3));
    assert_true(exists("deep/here.coor") && exists("w.psf"));
    assert_refused(anymd_finish(simulation), "oops");
    assert_holds(anymd_log(simulation), "said");
    assert_refused(anymd_step(simulation, 1), "closed");
    assert_ok(namd(BOX "temperature 300; run 0", "")); /* the lock is free */
    anymd_destroy(simulation);

    assert_done(call_with_words(anymd_load, &simulation, NAMD_JOB));
    assert_refused(anymd_checkpoint(simulation), "anymd_open");
    anymd_destroy(simulation);
    assert_refused(call_with_words(anymd_load, &simulation, NAMD_JOB " --resume"), "--resume is not");
}

static double energy(anymd_simulation *simulation, const char *name)
{
    double value;
    assert_done(anymd_get_energy(simulation, name, &value));
    return value;
}

#define BIASED BOX "temperature 300; seed 1; colvars on; colvarsConfig c.col; " NAMD_HOLDS "run 20"

static void parameters_change_the_potential(void **unused)
{
    (void)unused;
    static md_vec x[ATOMS];
    scratch_file("run.namd", BIASED);
    anymd_simulation *simulation;
    assert_done(call_with_words(anymd_load, &simulation, NAMD_JOB " --precision double"));
    assert_done(anymd_step(simulation, 10));
    assert_done(anymd_get_state(simulation, x->at, NULL, NULL));

    const double held = energy(simulation, "position_restraint");
    assert_true(held > 1e-3);
    assert_done(anymd_set_parameter(simulation, "restraint_scale", 3));
    assert_near(energy(simulation, "position_restraint"), 3 * held, 1e-7);

    double dipole = 0, value;
    for (int a = 0; a < ATOMS; a++)
        dipole += (a % 3 ? 0.3 : -0.6) * x[a].y;
    const double distance = md_vec_length(md_vec_sub(x[0], x[3]));
    assert_done(anymd_set_parameter(simulation, "field_y", 2));
    assert_near(energy(simulation, "external"), pow(distance - 3.25, 2) - 2 * dipole, 1e-6);

    assert_int_equal(anymd_bias_count(simulation), 1);
    assert_done(anymd_get_bias_centre(simulation, 0, &value));
    assert_near(value, 3.25, 1e-12);
    assert_done(anymd_set_bias_centre(simulation, 0, 5));
    assert_near(energy(simulation, "external"), pow(distance - 5, 2) - 2 * dipole, 1e-6);

    assert_refused(anymd_set_parameter(simulation, "lambda", 2), "lambda");
    assert_refused(anymd_set_parameter(simulation, "field_x", NAN), "");
    assert_refused(anymd_set_parameter(simulation, "field", 1), "anymd_parameter_name");
    assert_refused(anymd_set_bias_centre(simulation, 1, 5), "no bias 1");
    assert_done(anymd_set_parameter(simulation, "lambda", 0.25));
    const double expected[] = {0.25, 3, 0, 2, 0};
    for (int p = 0; p < 5; p++) {
        assert_done(anymd_get_parameter(simulation, anymd_parameter_name(p), &value));
        assert_near(value, expected[p], 0);
    }
    anymd_destroy(simulation);
}

static void parameters_outlast_a_checkpoint(void **unused)
{
    (void)unused;
    scratch_file("run.namd", BIASED);
    for (int broken = 0; broken < 2; broken++) {
        anymd_simulation *simulation;
        assert_done(call_with_words(anymd_open, &simulation, NAMD_JOB));
        assert_done(anymd_step(simulation, 5));
        assert_done(anymd_set_parameter(simulation, "field_z", 1));
        assert_done(anymd_set_bias_centre(simulation, 0, 5));
        assert_done(broken ? anymd_checkpoint(simulation) : anymd_finish(simulation));
        anymd_destroy(simulation);
    }
    assert_ok(command(NAMD_JOB " --resume"));
    assert_same_file("out.coor", "out.coor.BAK");
    assert_file_holds("out.colvars.traj", "5.00000000000000e+00");
}

static void each_energy_has_one_name(void **unused)
{
    (void)unused;
    for (int a = 0; anymd_energy_name(a); a++)
        for (int b = 0; b < a; b++)
            assert_string_not_equal(anymd_energy_name(a), anymd_energy_name(b));
    scratch_file("g96.top",
                 "[ defaults ]\n1 2\n[ atomtypes ]\nA 12 0 A 0 0\n[ moleculetype ]\nm 3\n[ atoms ]\n"
                 "1 A 1 M A 1\n2 A 1 M A 1\n3 A 1 M A 1\n[ bonds ]\n1 2 1 0.1 1000\n2 3 2 0.1 1000\n"
                 "[ system ]\nm\n[ molecules ]\nm 1\n");
    scratch_file(
        "g96.gro",
        "m\n3\n    1M        A    1   0.000   0.000   0.000\n    1M        A    2   0.200   0.000   0.000\n"
        "    1M        A    3   0.200   0.200   0.000\n3 3 3\n");
    scratch_file("g96.mdp", "nsteps = 0\n");
    anymd_simulation *simulation;
    assert_done(call_with_words(anymd_load, &simulation,
                                "gromacs -f g96.mdp -c g96.gro -p g96.top --precision double" HOST));
    assert_near(energy(simulation, "bond") * MD_KJ_PER_KCAL, 500 * 0.1 * 0.1 + 250 * 0.03 * 0.03, 1e-7);
    anymd_destroy(simulation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_thermostat_and_slow_step_has_the_command_lines_bits),
        cmocka_unit_test(an_open_job_writes_the_command_lines_files),
        cmocka_unit_test(an_open_job_keeps_to_its_folder_and_closes_on_failure),
        cmocka_unit_test(parameters_change_the_potential),
        cmocka_unit_test(parameters_outlast_a_checkpoint),
        cmocka_unit_test(each_energy_has_one_name),
    };
    return cmocka_run_group_tests(tests, set_up, clean_up);
}
