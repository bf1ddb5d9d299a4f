/* The .edr file and the log's averages. Expected values are those of GROMACS 2026.3 for the same job. */
#include "format/checkpoint.h"
#include "support/gromacs_job.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

static md_error err;
static edr_frame frame;

#define JOB                                                                                                  \
    "nsteps = 40\nnstcalcenergy = 5\nnstenergy = 20\ncoulombtype = pme\ntc-grps = ch ion\ntau-t = 1 "        \
    "1\nref-t = 300 300\n"

typedef struct {
    const char *name;
    double value;
} named_value;

static void assert_terms(const named_value *expected, size_t count, int first)
{
    for (size_t i = 0; i < count; i++) {
        describe_case("%s", expected[i].name);
        assert_string_equal(frame.term[first + (int)i].name, expected[i].name);
        assert_near(frame.term[first + (int)i].value, expected[i].value,
                    2e-4 * fabs(expected[i].value) + 2e-3);
    }
}

static void terms_have_gromacs_names_and_numbers(void **unused)
{
    (void)unused;
    static const named_value expected[] = {{"Bond", 16.7237 + 0.00935485 + 6.4875},
                                           {"G96Bond", 0.08},
                                           {"Connect Bonds", 0},
                                           {"Angle", 19.972},
                                           {"G96Angle", 7.36631},
                                           {"Proper Dih.", 5.64204},
                                           {"Ryckaert-Bell.", 1.27878},
                                           {"Fourier Dih.", 6.86461},
                                           {"LJ-14", -0.714321},
                                           {"Coulomb-14", -7.5979},
                                           {"LJ (SR)", -2.9347},
                                           {"Coulomb (SR)", -516.957},
                                           {"Coul. recip.", 458.182},
                                           {"Potential", -5.59793},
                                           {"Kinetic En.", 41.4767},
                                           {"Total Energy", 35.8788},
                                           {"Temperature", 269.649}};
    assert_ok(run_chains(JOB, "--exact-mesh"));
    read_edr_frame(&frame, "ener.edr", 0);
    const int count = sizeof expected / sizeof *expected;
    assert_terms(expected, count, 0);
    assert_near(frame.term[count].value, -127.072, 0.1); /* the pressure, which LINCS gives less exactly */
    assert_string_equal(frame.term[count + 1].name, "Constr. rmsd");
    assert_near(edr_term(&frame, "Constr. rmsd")->value, 0, 1e-7);
    assert_ok(run_chains("continuation = yes\nconstraints = all-bonds\n", ""));
    read_edr_frame(&frame, "ener.edr", 0);
    assert_true(edr_term(&frame, "Constr. rmsd")->value > 0.01); /* the start is left as it is */
    assert_string_equal(frame.term[frame.count - 1].name, "T-rest");
}

static void frames_hold_the_sums_of_the_samples_between_them(void **unused)
{
    (void)unused;
    assert_ok(run_chains(JOB, "--exact-mesh"));
    read_edr_frame(&frame, "ener.edr", 40);
    assert_int_equal(frame.steps, 20);
    assert_int_equal(frame.samples, 4);
    assert_near(edr_term(&frame, "Potential")->sums.sum, -140.308, 0.02);
    assert_near(edr_term(&frame, "Potential")->sums.squared_deviations, 293.302, 0.2);
    assert_near(edr_term(&frame, "Pressure")->sums.sum, 550.614, 0.3);
    assert_near(edr_term(&frame, "Pressure")->sums.squared_deviations, 4015.18, 10);
    assert_file_holds("md.log", "Statistics over 41 steps using 9 frames");
    assert_file_holds("md.log", "-3.602"); /* the potential */
    assert_file_holds("md.log", "   Pressure (bar)\n    9.29");
}

static void intervals_are_adjusted_as_grompp_does(void **unused)
{
    (void)unused;
    assert_ok(run_chains("nsteps = 12\nnstcalcenergy = 4\nnstenergy = 6\n", ""));
    assert_holds(err.message, "run.mdp:3: nstenergy must be a multiple of nstcalcenergy, and becomes 8");
    read_edr_frame(&frame, "ener.edr", 8);
    assert_int_equal(frame.samples, 2);
    assert_ok(run_chains("nsteps = 13\nnstenergy = 6\n", ""));
    assert_file_holds("md.log", "Statistics over 14 steps using 3 frames");
}

static void sums_last_through_a_checkpoint(void **unused)
{
    (void)unused;
    assert_ok(run_chains(JOB, "-deffnm parts -nsteps 20"));
    assert_ok(run_chains(JOB, "-deffnm parts -cpi"));
    assert_ok(run_chains(JOB, "-deffnm whole"));
    assert_int_equal(md_file_checksum("parts.edr"), md_file_checksum("whole.edr"));
    assert_file_holds("parts.log", "Statistics over 41 steps using 9 frames");
}

static void a_resumed_run_keeps_to_the_terms_of_its_file(void **unused)
{
    (void)unused;
    assert_ok(run_chains(JOB "constraint-algorithm = shake\n", "-deffnm fewer -nsteps 20"));
    assert_ok(run_chains(JOB, "-deffnm fewer -cpi --exact-mesh"));
    read_edr_frame(&frame, "fewer.edr", 40);
    assert_int_equal(frame.frames, 3);
    assert_near(edr_term(&frame, "#Surf*SurfTen")->value, 274.78, 20);
}

static void noappend_gives_each_run_its_own_files(void **unused)
{
    (void)unused;
    assert_ok(run_chains(JOB, "-deffnm own -cpi -noappend -nsteps 20"));
    assert_ok(run_chains(JOB, "-deffnm own -cpi -noappend"));
    read_edr_frame(&frame, "own.part0001.edr", 20);
    assert_int_equal(frame.frames, 2);
    read_edr_frame(&frame, "own.part0002.edr", 40);
    assert_true(access("own.part0002.gro", F_OK) == 0 && access("own.log", F_OK) != 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terms_have_gromacs_names_and_numbers),
        cmocka_unit_test(frames_hold_the_sums_of_the_samples_between_them),
        cmocka_unit_test(intervals_are_adjusted_as_grompp_does),
        cmocka_unit_test(sums_last_through_a_checkpoint),
        cmocka_unit_test(a_resumed_run_keeps_to_the_terms_of_its_file),
        cmocka_unit_test(noappend_gives_each_run_its_own_files),
    };
    return cmocka_run_group_tests(tests, enter_gromacs_folder, clean_up);
}
