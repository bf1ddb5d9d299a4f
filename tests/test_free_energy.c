/* Alchemical jobs in each dialect. The figures for GROMACS are those of 2026.3, whose grompp made
 * changing.tpr from the settings of the first case. */
#include "model/units.h"
#include "plot/window_charts.h"
#include "support/gromacs_job.h"
#include "support/resuming.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static md_error err;

#define STEPS "dt = 0.001\nnstcalcenergy = 10\nnstenergy = 10\nnstdhdl = 10\nnstcomm = 10\n"
#define PATH                                                                                                 \
    "fep-lambdas = 0 0.3 1\ncoul-lambdas = 0 0.6 1\nvdw-lambdas = 0 0.4 1\nmass-lambdas = 0 0.5 1\n"         \
    "calc-lambda-neighbors = -1\nsc-alpha = 0.5\nsc-coul = yes\ndispcorr = enerpres\n"
#define WINDOW STEPS PATH "nsteps = 10\nfree-energy = yes\ninit-lambda-state = 1\n"
#define FIELD "coulombtype = reaction-field\n"
#define CHANGING "-p data/changing --exact-mesh"
#define CHAINS_JOB "gromacs -f run -c data/chains -deffnm out -nobackup" HOST
#define CHANGING_JOB CHAINS_JOB "-p data/changing "

static int set_up(void **state)
{
    char data[PATH_MAX];
    if (!realpath("tests/data/gromacs", data) || symlink(data, scratch_path("data")) != 0)
        return -1;
    return write_inputs(state);
}

static void check_last_row(const double expected[8])
{
    const contents file = read_whole("dhdl.xvg");
    file.bytes[file.size - 1] = '\0';
    char *cursor = strrchr(file.bytes, '\n');
    for (int c = 0; c < 8; c++)
        assert_near(strtod(cursor, &cursor), expected[c], 5e-3);
    free(file.bytes);
}

static void dhdl_is_that_of_gromacs(void **unused)
{
    (void)unused;
    const double mesh[] = {0.01, 25.248100, 1.6762059, -106.62355, 0.29047918, 58.045917, 0, -13.151930};
    edr_frame frame;
    assert_ok(run_chains(WINDOW "coulombtype = pme\nfourierspacing = 0.06\npme-order = 6\n", CHANGING));
    check_last_row(mesh);
    assert_file_holds("dhdl.xvg", "\"\\xD\\f{}H \\xl\\f{} to (0.3000, 0.5000, 0.6000, 0.4000)\"");
    read_edr_frame(&frame, "ener.edr", 10);
    assert_near(edr_term(&frame, "dVcoul/dl")->value, mesh[3], 2e-3);
    assert_ok(command("mdrun -s data/changing.tpr -nobackup --exact-mesh" HOST));
    check_last_row(mesh);
    assert_ok(run_chains(WINDOW FIELD "sc-function = gapsys\n", CHANGING));
    check_last_row((double[]){0.01, 24.584995, 1.6717542, -94.469170, 0.27757907, 50.858284, 0, -8.7614733});
    assert_ok(
        run_chains(WINDOW FIELD "couple-moltype = CH\ncouple-lambda0 = vdw-q\ncouple-lambda1 = none\n", ""));
    check_last_row((double[]){0.01, 0, 0, -61.557606, 2.8064086, 36.087976, 0, -22.843252});
    scratch_file("run.mdp", WINDOW FIELD);
    assert_ok(command("verify " CHANGING_JOB));
    assert_logged("LJ, next state");
}

static void gromacs_jobs_resume_to_the_bit(void **unused)
{
    (void)unused;
#define HOT                                                                                                  \
    STEPS PATH FIELD "nsteps = 60\nnstlog = 20\ninit-lambda-state = 1\nld-seed = 1\ntcoupl = "               \
                     "v-rescale\ntc-grps = system\ntau-t = 1\nref-t = 300\n"
#define JUMPS                                                                                                \
    "integrator = md-vv\nnstexpanded = 10\nlmc-move = gibbs\nlmc-stats = wang-landau\ninit-wl-delta = 20\n"
    static const char *const jobs[] = {
        HOT "free-energy = yes\n", HOT "free-energy = yes\ndelta-lambda = 1e-3\n",
        HOT JUMPS "free-energy = expanded\ncouple-moltype = CH\ncouple-lambda1 = none\n"};
    for (size_t j = 0; j < sizeof jobs / sizeof *jobs; j++) {
        results r = {NAMES("out.gro", "out.edr", "out.xvg"), .log = "out.log", .phrase = "e+0"};
        describe_case("job %zu", j);
        scratch_file("run.mdp", jobs[j]);
        check_broken_run(&r, j < 2 ? CHANGING_JOB : CHAINS_JOB "-p data/chains", "out.xvg", 2);
    }
}

/* It would go back to its first state, and forget its weights. */
static void an_ensemble_is_not_taken_over_from_gromacs(void **unused)
{
    (void)unused;
    assert_fails(run_chains(HOT JUMPS "free-energy = expanded\n", "-cpi data/verlet.cpt -noappend"),
                 MD_BAD_INPUT, "init-lambda-weights");
}

static double number_past(const char *phrase, int skipped)
{
    assert_logged(phrase);
    char *cursor = strstr(log_text, phrase) + strlen(phrase);
    double value = 0;
    for (int n = 0; n <= skipped; n++)
        value = strtod(cursor + strspn(cursor, " ="), &cursor);
    return value;
}

#define NAMD_FLAGS                                                                                           \
    "alch on; alchFile w.pdb; alchCol O; alchDecouple on; rescaleFreq 1000; rescaleTemp 300; alchOutFile "   \
    "out.fep\n"
#define AMBER_VANISHES "icfe=1, ifsc=1, timask1=':1', scmask1=':1', "
#define NAMD_MESH "PMEInterpOrder 8; PMEGridSizeX 32; PMEGridSizeY 32; PMEGridSizeZ 32\n"
#define AMBER_MESH "/\n&ewald order=8, fft_grids_per_ang=2.5, vdwmeth=0, chngmask=0"
#define FINE "--precision double"

/* The first water vanishes, on each dialect's own path between the same ends. Under NAMD it goes on meeting
 * its own images. */
static void namd_and_amber_agree_at_the_ends(void **unused)
{
    (void)unused;
    const water_box box = water_on_grid(3.2);
    water_write(&box);
    const water_settings plain = {NAMD_MESH "run 0", "nstlim=0," AMBER_MESH},
                         ends = {NAMD_MESH NAMD_FLAGS "alchType fep; alchLambda 1; alchLambda2 0; run 0",
                                 AMBER_VANISHES
                                 "nstlim=1, ntpr=1, clambda=0, ifmbar=1, mbar_lambda=0, 1," AMBER_MESH};
    const double whole[] = {water_energy(NAMD, plain), water_energy(AMBER, plain)};
    assert_ok(water_run(NAMD, ends, FINE " --exact-mesh"));
    assert_near(logged(0, "POTENTIAL"), whole[0], 1e-3);
    const double rise =
        number_past("FEP: ", 2) + number_past("FEP: ", 3) - logged(0, "ELECT") - logged(0, "VDW");
    assert_ok(water_run(AMBER, ends, FINE " --exact-mesh"));
    assert_near(number_past("Energy at 0.0000", 0) + number_past("SC_EPtot", 0), whole[1], 1e-3);
    assert_true(fabs(rise) > 0.2);
    assert_near(number_past("Energy at 1.0000", 0) - number_past("Energy at 0.0000", 0), rise + 0.08, 0.02);
}

static void slopes_are_those_of_the_energies(void **unused)
{
    (void)unused;
#define AROUND "nstlim=1, ntpr=1, clambda=0.3, ifmbar=1, mbar_lambda=0.299, 0.301,"
    static const char *const settings[] = {AMBER_VANISHES AROUND, AMBER_VANISHES AROUND
                                           "gti_lam_sch=1, gti_scale_beta=1, scbeta=1, gti_vdw_exp=2, "
                                           "gti_add_sc=5, timask2=':7', scmask2=':7',"};
    for (size_t s = 0; s < sizeof settings / sizeof *settings; s++) {
        assert_ok(water_run(AMBER, ((water_settings){NULL, settings[s]}), FINE));
        assert_near(number_past("DV/DL", 0),
                    (number_past("Energy at 0.3010", 0) - number_past("Energy at 0.2990", 0)) / 0.002, 2e-3);
    }
#define SHARP NAMD_FLAGS "outputEnergiesPrecision 8; alchLambda 0.7; "
    assert_ok(water_run(NAMD, (water_settings){SHARP "alchType fep; alchLambda2 0.7001; run 0"}, FINE));
    const double coulomb = number_past("FEP: ", 2) - logged(0, "ELECT"),
                 lj = number_past("FEP: ", 3) - logged(0, "VDW");
    assert_ok(water_run(NAMD, (water_settings){SHARP "alchType ti; run 0"}, FINE));
    assert_near(2 * number_past("\nTI: ", 2), coulomb / 1e-4, 2e-3);
    assert_near(number_past("\nTI: ", 3), lj / 1e-4, 2e-3);
}

static void paired_atoms_move_as_one(void **unused)
{
    (void)unused;
    water_box box = water_on_grid(3.2);
    memcpy(box.position + 3, box.position, 3 * sizeof(md_vec));
    water_write(&box);
#define PAIRED "icfe=1, clambda=0.3, timask1=':1', timask2=':2', nstlim=20, ntpr=20, tempi=300, ig=1,"
    assert_ok(water_run(AMBER, ((water_settings){NULL, PAIRED}), ""));
    assert_near(number_past("DV/DL", 0), 0, 1e-3);
    assert_ok(water_run(AMBER, ((water_settings){NULL, PAIRED "crgmask=':2',"}), ""));
    assert_true(fabs(number_past("DV/DL", 0)) > 0.1);
    md_state end = water_end(AMBER);
    for (int a = 0; a < 3; a++)
        assert_near(md_vec_length(md_vec_sub(end.position[a], end.position[a + 3])), 0, 1e-6);
    assert_true(md_vec_length(md_vec_sub(end.position[0], box.position[0])) > 0.01);
    md_state_free(&end);
#define TIMED(atoms) PAIRED "nmropt=1 /\n&wt type='END' /\n&rst " atoms ", r4=99, rk2=1, rk3=1, nstep2=10"
    assert_fails(water_run(AMBER, ((water_settings){NULL, TIMED("iat=1, 7")}), ""), MD_BAD_INPUT,
                 "cannot scale the restraint");
    assert_ok(water_run(AMBER, ((water_settings){NULL, TIMED("iat=-1, 7, igr1=1, 2")}), ""));
    assert_ok(water_run(AMBER, ((water_settings){NULL, TIMED("iat=7, 10")}), ""));
}

static void namd_and_amber_jobs_resume_to_the_bit(void **unused)
{
    (void)unused;
    const char *const scripts[] = {
        BOX NAMD_FLAGS "seed 1; temperature 300; alchOutFreq 4; alchEquilSteps 8; alchType fep; alchLambda "
                       "0.5; alchLambda2 0.6; run 20\n"
                       "firsttimestep 0; alchLambda 0.6; alchLambda2 0.7; alchLambdaIDWS 0.5; run 20",
        BOX NAMD_FLAGS "seed 1; temperature 300; alchOutFreq 4; alchType ti; alchLambda 0.5; run 20; "
                       "alchLambda 0.6; run 20"};
    for (int s = 0; s < 2; s++) {
        results r = {NAMES("out.coor", "out.fep"), .phrase = "ENERGY:"};
        scratch_file("run.namd", scripts[s]);
        check_broken_run(&r, NAMD_JOB, "out.fep", 2);
        assert_ok(command("plot out.fep"));
        assert_file_holds("plot.html", s ? "ELECT1" : "Overlap between");
    }
    results r = {NAMES("restrt"), .log = "mdout", .phrase = "DV/DL"};
    scratch_file("mdin",
                 "\n &cntrl ntb=0, ntt=3, gamma_ln=5, ig=1, tempi=100, ntpr=9, nstlim=40, ntxo=1,\n"
                 "icfe=1, ifsc=1, timask1=':3@CB,HB?', scmask1=':3@CB,HB?', clambda=0.4, ifmbar=1 /\n");
    check_broken_run(&r, AMBER_JOB "-O", "mdout", 2);
    assert_ok(command("plot mdout"));
    assert_logged("5 samples of a free-energy window");
}

static void inconsistent_input_is_named(void **unused)
{
    (void)unused;
    const water_box box = water_on_grid(3.2);
    water_write(&box);
    static const struct {
        dialect which;
        const char *settings, *phrase;
    } cases[] = {
        {AMBER, "icfe=1, timask1=':1', timask2=':2',", "A away"},
        {AMBER, "icfe=1, timask1=':1',", "atom 1 has no partner"},
        {AMBER, "icfe=1, timask1=':1', timask2=':1',", "in timask1 too"},
        {AMBER, "icfe=1, ifsc=1, timask1=':1', scmask1=':2',", "not in timask1"},
        {AMBER, "icfe=1,", "needs atoms in timask1"},
        {AMBER, AMBER_VANISHES "gti_cut_sc=2, klambda=4,", "klambda=4 is not supported"},
        {AMBER, AMBER_VANISHES "ifmbar=1, mbar_states=3, mbar_lambda=0, 1,",
         "is more than mbar_lambda lists"},
        {NAMD, NAMD_FLAGS "alchType fep; alchLambda 0.5; run 0", "alchLambda2"},
        {NAMD, NAMD_FLAGS "alchType ti; alchLambda 0.5; alchWCA on; run 0", "alchWCA"},
        {GROMACS, "free-energy = yes\ninit-lambda-state = 0\nfep-lambdas = 0 1\nvdw-lambdas = 0 0.5 1\n",
         "-lambdas"},
        {GROMACS, "free-energy = yes\ninit-lambda-state = 2\nfep-lambdas = 0 1\n", "init-lambda-state"},
        {GROMACS, "free-energy = yes\ninit-lambda = 0\ncouple-moltype = none\ncouple-lambda1 = q\n",
         "couple-moltype"}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        water_settings settings = {0};
        settings[cases[c].which] = cases[c].settings;
        assert_fails(water_run(cases[c].which, settings, ""), MD_BAD_INPUT, cases[c].phrase);
    }
}

/* GROMACS would go on beyond 1, where the path ends. */
static void a_moving_lambda_stays_on_its_path(void **unused)
{
    (void)unused;
#define MOVING STEPS FIELD "free-energy = yes\n"
    assert_fails(run_chains(MOVING "nsteps = 10\ninit-lambda = 1.2\ndelta-lambda = -0.01\n", CHANGING),
                 MD_BAD_INPUT, "beyond 1");
    assert_fails(
        run_chains(MOVING "nsteps = 10\ninit-lambda = 0\ndelta-lambda = 0.1\n", CHANGING " -nsteps 20"),
        MD_BAD_INPUT, "beyond 1");
    assert_ok(
        run_chains(MOVING "nsteps = -1\ninit-lambda = 0\ndelta-lambda = 0.1\n", CHANGING " -nsteps 10"));
    assert_fails(
        run_chains(MOVING "nsteps = -1\ninit-lambda = 0\ndelta-lambda = 0.1\n", CHANGING " -nsteps 10 -cpi"),
        MD_BAD_INPUT, "beyond 1");
}

/* The molecule is longer than the cutoff, which only a reaction field minds. */
static void any_mesh_serves_a_long_coupled_molecule(void **unused)
{
    (void)unused;
#define LONG                                                                                                 \
    WINDOW "rcoulomb = 0.4\nrvdw = 0.4\nfourierspacing = 0.05\npme-order = 8\ncouple-moltype = "             \
           "CH\ncouple-lambda1 = none\n"
    double slope[2];
    for (int m = 0; m < 2; m++) {
        edr_frame frame;
        assert_ok(run_chains(m ? LONG "coulombtype = p3m-ad\n" : LONG "coulombtype = pme\n", "-nsteps 0"));
        read_edr_frame(&frame, "ener.edr", 0);
        slope[m] = edr_term(&frame, "dVcoul/dl")->value;
    }
    assert_near(slope[1], slope[0], 0.05);
    assert_fails(run_chains(LONG FIELD, ""), MD_BAD_INPUT, "change and exclude each other");
}

static void namd_takes_the_temperature_of_reassignment(void **unused)
{
    (void)unused;
    const water_box box = water_on_grid(3.2);
    water_write(&box);
    assert_ok(namd(BOX "temperature 250; reassignFreq 10; alch on; alchFile w.pdb; alchCol O; alchType ti; "
                       "alchLambda 0.5; alchOutFile out.ti; run 2",
                   ""));
    assert_file_holds("out.ti", "#CONSTANT TEMPERATURE: 250 K");
}

/* With the gaps -x and x, half of the time each, the overlap is 2 p (1 - p) where p = 1/(1 + exp(x)). */
static void the_overlap_ignores_the_free_energy(void **unused)
{
    (void)unused;
    const double kt = MD_BOLTZMANN * 300 * MD_KJ_PER_KCAL, p = 1 / (1 + exp(2));
    md_windows windows = {0};
    for (int w = 0; w < 2; w++) {
        char text[400];
        size_t samples;
        const double offset = w ? -50 : 50;
        snprintf(text, sizeof text,
                 "@ subtitle \"T = 300 (K) \\xl\\f{} state 0: (coul-lambda, vdw-lambda) = (1, %d)\"\n"
                 "@ s0 legend \"dH/d\\xl\\f{} vdw-lambda = 0\"\n@ s1 legend \"\\xD\\f{}H \\xl\\f{} to (1, "
                 "%d)\"\n0 1 %f\n1 3 %f\n2 9",
                 w, !w, offset + 2 * kt, offset - 2 * kt);
        assert_ok(md_windows_read(&windows, scratch_file("w.xvg", text), &samples, &err));
        assert_int_equal(samples, 2);
    }
    assert_near(windows.all.at[1].slope[0].sum * MD_KJ_PER_KCAL, 4, 1e-9);
    assert_near(md_window_overlap(&windows.all.at[0], &windows.all.at[1]), 2 * p * (1 - p), 1e-4);
    md_windows_free(&windows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(dhdl_is_that_of_gromacs),
                                       cmocka_unit_test(gromacs_jobs_resume_to_the_bit),
                                       cmocka_unit_test(an_ensemble_is_not_taken_over_from_gromacs),
                                       cmocka_unit_test(namd_and_amber_agree_at_the_ends),
                                       cmocka_unit_test(slopes_are_those_of_the_energies),
                                       cmocka_unit_test(paired_atoms_move_as_one),
                                       cmocka_unit_test(namd_and_amber_jobs_resume_to_the_bit),
                                       cmocka_unit_test(inconsistent_input_is_named),
                                       cmocka_unit_test(a_moving_lambda_stays_on_its_path),
                                       cmocka_unit_test(any_mesh_serves_a_long_coupled_molecule),
                                       cmocka_unit_test(namd_takes_the_temperature_of_reassignment),
                                       cmocka_unit_test(the_overlap_ignores_the_free_energy)};
    return cmocka_run_group_tests(tests, set_up, clean_up);
}
