/* Methods of a GROMACS job in pairs. Figures are those of GROMACS 2026.3. Its grompp made joined.tpr from the
 * job between walls below, with a pull of no strength. */
#include "format/gromacs/cpt.h"
#include "support/files.h"
#include "support/gromacs_job.h"

#include <string.h>

#define STEPS                                                                                                \
    "dt = 0.001\nnsteps = 10\nnstcalcenergy = 10\nnstenergy = 10\nnstdhdl = 10\nnstcomm = 10\n"              \
    "coulombtype = reaction-field\n"
#define HALFWAY STEPS "free-energy = yes\ninit-lambda = 0.5\nsc-alpha = 0.5\n"
#define PULL                                                                                                 \
    "pull = yes\npull-ngroups = 2\npull-group1-name = first\npull-group2-name = second\n"                    \
    "pull-coord1-groups = 1 2\npull-coord1-k = 300\npull-coord1-kB = 100\n"
#define ACCELERATE "acc-grps = CH\naccelerate = 30 -20 50\ncomm-mode = none\n"
#define CHANGING "-p data/changing"

static md_error err;

static void an_acceleration_takes_the_masses_at_lambda(void **unused)
{
    (void)unused;
    assert_ok(run_chains(HALFWAY ACCELERATE, CHANGING));
    assert_near(edr_value_at(10, "Kinetic En."), 95.1015, 0.01);
    assert_fails(run_chains(HALFWAY ACCELERATE "delta-lambda = 0.002\n", CHANGING), MD_BAD_INPUT,
                 "delta-lambda changes masses");
    assert_fails(run_chains(HALFWAY PULL "delta-lambda = 0.002\n", CHANGING " -n data/chains"), MD_BAD_INPUT,
                 "delta-lambda changes masses");
}

static void a_constraint_that_grows_does_work(void **unused)
{
    (void)unused;
    assert_ok(run_chains(HALFWAY "delta-lambda = 0.002\n", CHANGING));
    assert_near(edr_value_at(0, "dVremain/dl"), -66.3997, 0.03);
    assert_near(edr_value_at(10, "dVremain/dl"), -62.6495, 0.03);
}

static void the_density_follows_the_masses(void **unused)
{
    (void)unused;
    assert_ok(run_chains(
        HALFWAY "delta-lambda = 0.002\npcoupl = berendsen\ncompressibility = 1e-12\nref-p = 1\n", CHANGING));
    assert_near(edr_value_at(10, "Density"), 23.4434, 1e-3);
}

static void an_umbrella_follows_a_moving_lambda(void **unused)
{
    (void)unused;
    assert_ok(run_chains(HALFWAY PULL "delta-lambda = 0.02\n", "-n data/chains"));
    assert_near(edr_value_at(10, "COM Pull En."), 15.9918, 1e-3);
    assert_near(edr_value_at(10, "dVremain/dl"), -19.9897, 1e-3);
}

static void a_rerun_takes_the_lambda_of_each_step(void **unused)
{
    (void)unused;
#define SWITCH HALFWAY "delta-lambda = 0.02\ncouple-moltype = NA\ncouple-lambda1 = none\nnstxout = 10\n"
    assert_ok(run_chains(SWITCH, "-o stored"));
    assert_ok(run_chains(SWITCH, "-rerun stored.trr"));
    assert_near(edr_value_at(10, "Potential"), -73.9718, 0.01);
    assert_near(edr_value_at(10, "dVremain/dl"), 77.5176, 0.01);
    assert_fails(run_chains(HALFWAY, CHANGING " -rerun stored.trr"), MD_BAD_INPUT, "masses or constraints");
    assert_fails(run_chains(STEPS "free-energy = expanded\nfep-lambdas = 0 1\ninit-lambda-state = 0\n",
                            "-rerun stored.trr"),
                 MD_BAD_INPUT, "must not be expanded");
}

static void colvars_has_the_first_masses_and_counts_from_step_zero(void **unused)
{
    (void)unused;
    scratch_file("bias.in", "colvar {\nname d\ndistance {\ngroup1 { atomNumbers 1 2 3 }\n"
                            "group2 { atomNumbers 13 }\n}\n}\nharmonic {\ncolvars d\ncenters 0.5\n"
                            "targetCenters 0.7\ntargetNumSteps 200\nforceConstant 2000\n}\n");
    assert_ok(run_chains(HALFWAY "init-step = 100\ncolvars-active = yes\ncolvars-configfile = bias.in\n",
                         CHANGING));
    assert_near(edr_value_at(100, "Potential"), -51.1298, 0.005);
    assert_near(edr_value_at(110, "Potential"), -74.1512, 0.005);
    assert_file_holds("md.log", "count from step 0, not from init-step");
}

static void frozen_atoms_show_their_forces(void **unused)
{
    (void)unused;
    md_binary trr;
    assert_ok(run_chains(STEPS "freezegrps = Ion\nfreezedim = Y Y Y\nnstfout = 10\n", ""));
    assert_ok(md_binary_open(&trr, "traj.trr", &err));
    md_skip_bytes(&trr, trr.left - sizeof(float)); /* to the last atom's force along z */
    assert_near(md_get_float(&trr), -95.2109, 0.01);
    md_binary_close(&trr);
}

/* The file gives the frozen atoms velocities, which the other group must not be made to follow. */
static void a_pull_constraint_to_a_frozen_group_starts_smoothly(void **unused)
{
    (void)unused;
    assert_ok(run_chains(STEPS PULL
                         "pull-coord1-type = constraint\npull-coord1-start = yes\nfreezegrps = second\n"
                         "freezedim = Y Y Y\ncomm-mode = none\n",
                         "-n data/chains"));
    assert_near(edr_value_at(0, "Total Energy"), edr_value_at(10, "Total Energy"), 0.1);
}

static void check_joined_and_held(void)
{
    assert_near(edr_value_at(0, "Position Rest."), 17.0253, 1e-3);
    assert_near(edr_value_at(0, "Potential"), -39.2122, 0.005);
}

/* Between walls, references do not follow the box along z. */
static void text_and_tpr_join_molecules_and_hold_them_between_walls(void **unused)
{
    (void)unused;
    scratch_file("joined.top", "#include \"data/chains.top\"\n[ intermolecular_interactions ]\n"
                               "[ bonds ]\n1 7 6 0.5 100\n[ angles ]\n2 1 7 1 80 40\n"
                               "[ dihedrals ]\n2 1 7 8 2 80 40\n");
#define HELD                                                                                                 \
    STEPS "pbc = xy\nnwall = 2\nwall-atomtype = I B\nwall-density = 20 30\ndefine = "                        \
          "-DPOSRES\nrefcoord-scaling = all\n"
    assert_ok(run_chains(HELD, "-p joined -r data/references"));
    check_joined_and_held();
    assert_near(edr_value_at(0, "Vir-ZZ"), 32.9295, 0.05);
    assert_ok(run_chains(HELD "pcoupl = berendsen\npcoupltype = semiisotropic\nref-p = 100 5000\n"
                              "compressibility = 1e-4 2e-4\ntau-p = 0.5\nnstpcouple = 1\n",
                         "-p joined -r data/references"));
    check_joined_and_held();
    assert_ok(command("mdrun -s data/joined.tpr -nobackup --device host --threads 1"));
    check_joined_and_held();
}

/* Under pull-pbc-ref-prev-step-com, GROMACS resumes only from a checkpoint that has them. */
static void a_checkpoint_gives_gromacs_the_centres_of_pull_groups(void **unused)
{
    (void)unused;
    static const char nine_doubles[] = {0, 0, 0, 9, 0, 0, 0, 2};
    static const double centres[] = {0, 0, 0, 0.50150, 0.34576, 0.99545, 0.54780, 0.49295, 1.41283};
    md_binary in;
    assert_ok(command("mdrun -s data/joined.tpr -nobackup --device host --threads 1"));
    const contents file = read_whole("state.cpt");
    const char *array = memmem(file.bytes, file.size, nine_doubles, sizeof nine_doubles);
    assert_non_null(array);
    assert_ok(md_binary_open(&in, "state.cpt", &err));
    md_skip_bytes(&in, (size_t)(array - file.bytes) + sizeof nine_doubles);
    for (int i = 0; i < 9; i++)
        assert_near(md_get_double(&in), centres[i], 2e-3); /* its own are from the step before */
    md_binary_close(&in);
    free(file.bytes);
}

/* GROMACS wrote sums.cpt under pull-xout-average and separate-dhdl-file = no. */
static void a_checkpoint_with_unwritten_samples_names_its_outputs(void **unused)
{
    (void)unused;
    md_cpt cpt;
    md_state state;
    assert_ok(md_state_create(&state, 14, &err));
    assert_ok(md_cpt_read(&cpt, &state, "data/sums.cpt", &err));
    assert_int_equal(cpt.files, 5);
    assert_string_equal(cpt.file[0].path, "sums.log");
    md_list_free(&cpt.terms);
    md_state_free(&state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_acceleration_takes_the_masses_at_lambda),
        cmocka_unit_test(a_constraint_that_grows_does_work),
        cmocka_unit_test(the_density_follows_the_masses),
        cmocka_unit_test(an_umbrella_follows_a_moving_lambda),
        cmocka_unit_test(a_rerun_takes_the_lambda_of_each_step),
        cmocka_unit_test(colvars_has_the_first_masses_and_counts_from_step_zero),
        cmocka_unit_test(frozen_atoms_show_their_forces),
        cmocka_unit_test(a_pull_constraint_to_a_frozen_group_starts_smoothly),
        cmocka_unit_test(text_and_tpr_join_molecules_and_hold_them_between_walls),
        cmocka_unit_test(a_checkpoint_gives_gromacs_the_centres_of_pull_groups),
        cmocka_unit_test(a_checkpoint_with_unwritten_samples_names_its_outputs)};
    return cmocka_run_group_tests(tests, enter_gromacs_folder, clean_up);
}
