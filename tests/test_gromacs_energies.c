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
    static const named_value expected[] = {{"Bond", 16.7237},           {"G96Bond", 0.08},
                                           {"Connect Bonds", 0},        {"Harmonic Pot.", 0.00935485},
                                           {"Restraint Pot.", 6.4875},  {"Angle", 19.972},
                                           {"G96Angle", 7.36631},       {"Proper Dih.", 5.64204},
                                           {"Ryckaert-Bell.", 1.27878}, {"Fourier Dih.", 6.86461},
                                           {"LJ-14", -0.714321},        {"Coulomb-14", -7.5979},
                                           {"LJ (SR)", -2.9347},        {"Coulomb (SR)", -516.957},
                                           {"Coul. recip.", 458.182},   {"Potential", -5.59793},
                                           {"Kinetic En.", 41.4767},    {"Total Energy", 35.8788},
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

static void dispersion_on_a_mesh_has_gromacs_numbers(void **unused)
{
    (void)unused;
#define LJ_PME "vdwtype = pme\ncontinuation = yes\n"
    static const struct {
        const char *mdp;
        double pairs, mesh, tail, pressure;
    } jobs[] = {{LJ_PME "coulombtype = pme\nDispCorr = EnerPres\n", 4.52846, -7.52437, -2.48267e-4, 79.3936},
                {LJ_PME "lj-pme-comb-rule = Lorentz-Berthelot\nvdw-modifier = none\newald-rtol-lj = 1e-2\n"
                        "coulombtype = reaction-field\nDispCorr = AllEnerPres\n",
                 0.762524, -3.76157, 5.43764e-6, 158.981}};
    for (int j = 0; j < 2; j++) {
        assert_ok(run_chains(jobs[j].mdp, "--exact-mesh"));
        read_edr_frame(&frame, "ener.edr", 0);
        assert_near(edr_term(&frame, "LJ (SR)")->value, jobs[j].pairs, 2e-4);
        assert_near(edr_term(&frame, "LJ recip.")->value, jobs[j].mesh, 2e-4);
        assert_near(edr_term(&frame, "Disper. corr.")->value, jobs[j].tail, 1e-7);
        assert_near(edr_term(&frame, "Pressure")->value, jobs[j].pressure, 0.1);
    }
    assert_fails(run_chains(LJ_PME "vdw-modifier = force-switch\n", ""), MD_BAD_INPUT, "vdw-modifier");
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

static void each_group_has_its_temperature_without_a_thermostat(void **unused)
{
    (void)unused;
    assert_ok(run_chains(JOB, "--exact-mesh"));
    read_edr_frame(&frame, "ener.edr", 40);
    assert_terms((named_value[]){{"T-CH", 581.267}, {"T-Ion", 232.295}}, 2, frame.count - 2);
    assert_file_holds("md.log", "T-Ion\n    5.109");
}

static void energy_groups_have_the_terms_of_the_jobs_own_mesh(void **unused)
{
    (void)unused;
    static const named_value expected[] = {
        {"Coul-SR:CH-CH", -22.8102},  {"LJ-SR:CH-CH", -2.96007},  {"Coul-14:CH-CH", -9.8816},
        {"LJ-14:CH-CH", -0.705828},   {"Coul-SR:CH-NA", 1.44071}, {"LJ-SR:CH-NA", -0.0951539},
        {"Coul-14:CH-NA", 0},         {"LJ-14:CH-NA", 0},         {"Coul-SR:CH-rest", 0.662344},
        {"LJ-SR:CH-rest", -0.036292}, {"Coul-14:CH-rest", 0},     {"LJ-14:CH-rest", 0},
        {"Coul-SR:NA-NA", -244.832}};
    assert_ok(run_chains(JOB "energygrps = CH NA\n", ""));
    read_edr_frame(&frame, "ener.edr", 40);
    const int first = (int)(edr_term(&frame, "#Surf*SurfTen") - frame.term);
    assert_terms(expected, sizeof expected / sizeof *expected, first + 1);
    assert_near(edr_term(&frame, "Coul-SR:CH-NA")->sums.sum, 5.73277, 0.002);
    assert_file_holds("md.log", "          CH-NA    1.885");
}

static void energy_groups_change_no_bit_of_a_run(void **unused)
{
    (void)unused;
    static const char *const jobs[] = {JOB "tcoupl = v-rescale\nld-seed = 1\npcoupl = c-rescale\nnstpcouple "
                                           "= 5\ncompressibility = 1e-4\nref-p = 1\n",
                                       "integrator = steep\nnsteps = 30\n"};
    for (int i = 0; i < 2; i++) {
        char mdp[400];
        snprintf(mdp, sizeof mdp, "%senergygrps = CH\n", jobs[i]);
        assert_ok(run_chains(jobs[i], "--exact-mesh -confout without.g96"));
        assert_ok(run_chains(mdp, "-confout with.g96"));
        assert_int_equal(md_file_checksum("with.g96"), md_file_checksum("without.g96"));
        read_edr_frame(&frame, "ener.edr", 20);
        assert_near(edr_term(&frame, "LJ-SR:CH-CH")->value + edr_term(&frame, "LJ-SR:CH-rest")->value +
                        edr_term(&frame, "LJ-SR:rest-rest")->value,
                    edr_term(&frame, "LJ (SR)")->value, 1e-4);
    }
}

/* The references are those of another box. */
static void restraints_follow_the_box_and_add_to_its_diagonal(void **unused)
{
    (void)unused;
    static const struct {
        const char *scaling;
        double energy, virial[3]; /* XX, XY and ZZ */
    } cases[] = {{"no", 2.08075, {-84.7739, 30.7734, 9.38058}},
                 {"all", 1136.64, {891.901, 30.7734, 38.5953}},
                 {"com", 2.08075, {-61.0501, 30.7734, 36.414}}};
    for (int i = 0; i < 3; i++) {
        char mdp[200];
        snprintf(mdp, sizeof mdp, "define = -DPOSRES\ncomm-grps = first second Ion\nrefcoord-scaling = %s\n",
                 cases[i].scaling);
        describe_case("%s", cases[i].scaling);
        assert_ok(run_chains(mdp, "-r data/references.gro -n data/chains.ndx"));
        read_edr_frame(&frame, "ener.edr", 0);
        assert_near(edr_term(&frame, "Position Rest.")->value, cases[i].energy,
                    1e-5 * cases[i].energy + 1e-3);
        assert_near(edr_term(&frame, "Vir-XX")->value, cases[i].virial[0], 0.05);
        assert_near(edr_term(&frame, "Vir-XY")->value, cases[i].virial[1], 0.05);
        assert_near(edr_term(&frame, "Vir-ZZ")->value, cases[i].virial[2], 0.05);
    }
}

/* Its highest modes count, and differ with their sign. */
static void a_coarse_mesh_in_a_skewed_box_is_gromacs_own(void **unused)
{
    (void)unused;
    assert_ok(run_chains("coulombtype = pme\nfourier-nx = 8\nfourier-ny = 6\nfourier-nz = 10\n",
                         "-c data/references.gro --exact-mesh"));
    read_edr_frame(&frame, "ener.edr", 0);
    assert_near(edr_term(&frame, "Coul. recip.")->value, 417.402, 0.005);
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

static void velocity_verlet_resumes(void **unused)
{
    (void)unused;
    assert_ok(run_chains(JOB "integrator = md-vv\n", "-deffnm vv -nsteps 20"));
    assert_fails(run_chains(JOB, "-deffnm vv -cpi"), MD_BAD_INPUT, "another integrator");
    assert_ok(run_chains(JOB "integrator = md-vv\n", "-deffnm vv -cpi"));
    assert_ok(run_chains(JOB "integrator = md-vv\n", "-deffnm whole"));
    assert_int_equal(md_file_checksum("vv.edr"), md_file_checksum("whole.edr"));
}

static void angular_momentum_is_removed(void **unused)
{
    (void)unused;
    assert_ok(run_chains("comm-mode = angular\nnstcomm = 5\nnsteps = 20\n", ""));
    read_edr_frame(&frame, "ener.edr", 20);
    assert_near(edr_term(&frame, "Temperature")->value, 649.92, 0.2);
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
        cmocka_unit_test(dispersion_on_a_mesh_has_gromacs_numbers),
        cmocka_unit_test(frames_hold_the_sums_of_the_samples_between_them),
        cmocka_unit_test(each_group_has_its_temperature_without_a_thermostat),
        cmocka_unit_test(energy_groups_have_the_terms_of_the_jobs_own_mesh),
        cmocka_unit_test(energy_groups_change_no_bit_of_a_run),
        cmocka_unit_test(restraints_follow_the_box_and_add_to_its_diagonal),
        cmocka_unit_test(a_coarse_mesh_in_a_skewed_box_is_gromacs_own),
        cmocka_unit_test(intervals_are_adjusted_as_grompp_does),
        cmocka_unit_test(sums_last_through_a_checkpoint),
        cmocka_unit_test(a_resumed_run_keeps_to_the_terms_of_its_file),
        cmocka_unit_test(velocity_verlet_resumes),
        cmocka_unit_test(angular_momentum_is_removed),
        cmocka_unit_test(noappend_gives_each_run_its_own_files),
    };
    return cmocka_run_group_tests(tests, enter_gromacs_folder, clean_up);
}
