/* The rarer settings and flags of a GROMACS job. Energies are those of GROMACS 2026.3. */
#include "format/checkpoint.h"
#include "format/gromacs/structure.h"
#include "support/files.h"
#include "support/gromacs_job.h"

#include <math.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

static md_error err;

#define ALCOHOL "-p data/alcohol -c data/alcohol"

/* The figures after 20 steps test the forces and the motion. */
static void methods_give_the_numbers_of_gromacs(void **unused)
{
    (void)unused;
    static const struct {
        const char *settings, *flags;
        double first_potential, last_potential, last_temperature;
    } cases[] = {
        {"coulombtype = ewald\nfourierspacing = 0.5\n", "--exact-mesh", -5.45178, -60.2951, 624.786},
        {"coulombtype = ewald\n", "", -5.42813, -60.2733, 624.802},
        {"coulombtype = p3m-ad\nfourierspacing = 0.25\n", "--exact-mesh", -9.05002, -63.6418, 623.157},
        {"coulombtype = p3m-ad\nfourierspacing = 0.25\npme-order = 6\n", "--exact-mesh", -6.24915, -60.9651,
         623.961},
        {"electric-field-x = 5 150 0 0\ntinit = 2\n", "", 11.8716, -43.5050, 642.247},
        {"electric-field-z = 20 90 0.012 0.005\n", "", 11.8716, -49.4257, 800.794},
        {"comm-grps = CH Ion\n", "", 11.8716, -45.3500, 671.984},
        {"freezegrps = CH\nfreezedim = N Y N\nnstcomm = 5\n", "", 11.8716, -19.8693, 538.869},
        {"freezegrps = CH Ion\nfreezedim = Y Y N N N Y\nconstraints = all-bonds\nnstcomm = 5\n", "", -32.0277,
         -35.4753, 487.591},
        {"integrator = md-vv-avek\n", "", 11.8716, -44.9489, 637.668},
        {"morse = yes\n", "", 11.5874, -46.8747, 647.340},
        {"", ALCOHOL, -4474.02, -4476.27, 194.674},
        {"constraints = h-angles\n", ALCOHOL, -4475.30, -4478.32, 219.429},
        {"constraints = all-angles\n", ALCOHOL, -4474.01, -4474.20, 104.137},
    };
    scratch_file("edissoc.dat", "B\tBX\t300\nI B 500\nB C 100\n");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char mdp[300];
        snprintf(mdp, sizeof mdp, "nsteps = 20\n%s", cases[i].settings);
        describe_case("%s%s", cases[i].settings, cases[i].flags);
        assert_ok(run_chains(mdp, cases[i].flags));
        assert_near(edr_value_at(0, "Potential"), cases[i].first_potential, 0.01);
        assert_near(edr_value_at(20, "Potential"), cases[i].last_potential, 0.01);
        assert_near(edr_value_at(20, "Temperature"), cases[i].last_temperature, 0.1);
    }
}

static md_vec last_position(int atom)
{
    md_gro gro;
    assert_ok(md_structure_read(&gro, "last.g96", &err));
    const md_vec position = gro.state.position[atom];
    md_gro_free(&gro);
    return position;
}

#define SQUEEZE "pcoupl = berendsen\nnstpcouple = 1\ntau-p = 1\ncompressibility = 1e-3\n"

/* Atom 4 begins at (6.8, 3, 10.4), and atom 13 at (7, 9, 7). */
static void frozen_axes_hold_under_every_method(void **unused)
{
    (void)unused;
    static const char *const methods[] = {"integrator = steep\n",
                                          "integrator = sd\ntc-grps = System\ntau-t = 0.1\nref-t = 900\n",
                                          SQUEEZE "ref-p = 3000\nnstcomm = 1\n"};
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        char mdp[300];
        snprintf(mdp, sizeof mdp, "nsteps = 20\nfreezegrps = CH Ion\nfreezedim = N N Y Y Y N\n%s",
                 methods[i]);
        describe_case("%s", methods[i]);
        assert_ok(run_chains(mdp, "-confout last.g96"));
        const md_vec chain = last_position(4), ion = last_position(13);
        assert_near(chain.z, 10.4, 1e-7);
        assert_near(ion.x, 7, 1e-7);
        assert_near(ion.y, 9, 1e-7);
        assert_true(fabs(chain.x - 6.8) > 1e-4 && fabs(ion.z - 7) > 1e-4);
    }
}

static void a_barostat_feels_frozen_atoms_as_in_gromacs(void **unused)
{
    (void)unused;
    assert_ok(run_chains("nsteps = 20\nfreezegrps = Ion\nfreezedim = Y Y Y\nref-p = 1\n" SQUEEZE,
                         "-confout last.g96"));
    assert_holds(err.message, "strain among the frozen atoms");
    assert_near(edr_value_at(20, "Volume"), 15.6080, 1e-3);
    assert_near(last_position(13).y, 9, 1e-7);
}

static void velocity_verlet_has_its_own_pressure(void **unused)
{
    (void)unused;
    static edr_frame frame;
    assert_ok(
        run_chains("integrator = md-vv\ndt = 0.004\nnsteps = 20\nnstenergy = 20\nnstcalcenergy = 5\n", ""));
    read_edr_frame(&frame, "ener.edr", 20);
    assert_near(edr_term(&frame, "Pressure")->value, 27.7831, 0.02);
    assert_near(edr_term(&frame, "Pres-XY")->value, -81.3969, 0.02);
    /* Without constraints, the samples between frames are exact too. */
    assert_ok(run_chains("integrator = md-vv\nnsteps = 20\nnstenergy = 20\nnstcalcenergy = 5\n", ALCOHOL));
    read_edr_frame(&frame, "ener.edr", 20);
    assert_near(edr_term(&frame, "Pressure")->sums.sum, 53.8625, 0.01);
}

static void velocity_verlet_begins_without_the_slope_of_the_masses(void **unused)
{
    (void)unused;
    assert_ok(run_chains(
        "integrator = md-vv\nnsteps = 10\nnstenergy = 10\nnstdhdl = 10\nnstcomm = 10\nfree-energy = yes\n"
        "init-lambda-state = 1\nfep-lambdas = 0 0.3 1\ncoul-lambdas = 0 0.6 1\nvdw-lambdas = 0 0.4 1\n"
        "mass-lambdas = 0 0.5 1\nsc-alpha = 0.5\nsc-coul = yes\ncoulombtype = reaction-field\n",
        "-p data/changing"));
    assert_near(edr_value_at(0, "dEkin/dl"), 0, 0);
    assert_near(edr_value_at(10, "dEkin/dl"), 1.60015, 1e-3);
}

static void odd_topologies_are_named(void **unused)
{
    (void)unused;
    assert_ok(run_chains("", ALCOHOL));
    assert_holds(err.message, "1 charged virtual sites lie on their parents");
    scratch_file("edissoc.dat", "B B deep\n");
    assert_fails(run_chains("morse = yes\n", ""), MD_BAD_INPUT, "edissoc.dat:1");
}

static void the_first_step_is_written_only_if_it_is_due(void **unused)
{
    (void)unused;
    static edr_frame frame;
    assert_ok(run_chains("init-step = 3\nnsteps = 9\nnstenergy = 4\n", ""));
    read_edr_frame(&frame, "ener.edr", 4);
    assert_int_equal(frame.frames, 3);
    assert_int_equal(frame.steps, 2);
}

static void a_frame_of_a_trr_file_is_a_start(void **unused)
{
    (void)unused;
    assert_ok(run_chains("nsteps = 10\nnstenergy = 2\nnstxout = 2\nnstvout = 4\n", "-o old"));
    const double kinetic[] = {edr_value_at(4, "Kinetic En."), edr_value_at(8, "Kinetic En.")},
                 last_potential = edr_value_at(10, "Potential");
    const char *mdp = "continuation = yes\n";
    assert_ok(run_chains(mdp, "-t old.trr"));
    assert_near(edr_value_at(0, "Kinetic En."), kinetic[1], 0.01);
    assert_ok(run_chains(mdp, "-t old.trr -time 0.004"));
    assert_near(edr_value_at(0, "Kinetic En."), kinetic[0], 0.01);
    assert_ok(run_chains("gen-vel = yes\n", "-t old.trr"));
    assert_near(edr_value_at(0, "Potential"), last_potential, 0.01);

    const contents whole = read_whole("old.trr");
    scratch_bytes("cut.trr", whole.bytes, whole.size - 400);
    assert_ok(run_chains(mdp, "-t cut.trr"));
    assert_near(edr_value_at(0, "Kinetic En."), kinetic[0], 0.01);
    scratch_bytes("cut.trr", whole.bytes, 200);
    assert_fails(run_chains(mdp, "-t cut.trr"), MD_BAD_INPUT, "cut.trr");
    free(whole.bytes);
    assert_fails(run_chains(mdp, ALCOHOL " -t old.trr"), MD_BAD_INPUT, "14 atoms");
    assert_ok(run_chains("nstxout = 1\n", "-o still"));
    assert_ok(run_chains(mdp, "-t still.trr"));
    assert_holds(err.message, "start at rest");
}

static void numbered_checkpoints_stay(void **unused)
{
    (void)unused;
    assert_ok(run_chains("nsteps = 10\n", "-cpnum"));
    assert_ok(run_chains("nsteps = 20\n", "-cpnum -cpi"));
    const double potential = edr_value_at(20, "Potential");
    assert_int_equal(md_file_checksum("state_step20.cpt"), md_file_checksum("state.cpt"));
    assert_ok(run_chains("nsteps = 20\n", "-cpi state_step10.cpt"));
    assert_file_holds("md.log", "Resuming from state_step10.cpt at step 10");
    assert_near(edr_value_at(20, "Potential"), potential, 0);
}

static void threads_are_those_of_openmp_unless_a_flag_counts_them(void **unused)
{
    (void)unused;
    const int before = omp_get_max_threads();
    const char *job =
        "gromacs -f data/chains -c data/chains -r data/chains -p data/chains -n data/chains -nsteps 0 "
        "-nobackup --device host";
    char line[300];
    omp_set_num_threads(1);
    assert_ok(command(job));
    assert_file_holds("md.log", " 1 thread");
    snprintf(line, sizeof line, "%s -ntmpi 2 -ntomp 1", job);
    assert_ok(command(line));
    assert_file_holds("md.log", omp_get_num_procs() > 1 ? " 2 threads" : " 1 thread");
    omp_set_num_threads(before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(methods_give_the_numbers_of_gromacs),
        cmocka_unit_test(frozen_axes_hold_under_every_method),
        cmocka_unit_test(a_barostat_feels_frozen_atoms_as_in_gromacs),
        cmocka_unit_test(velocity_verlet_has_its_own_pressure),
        cmocka_unit_test(velocity_verlet_begins_without_the_slope_of_the_masses),
        cmocka_unit_test(odd_topologies_are_named),
        cmocka_unit_test(the_first_step_is_written_only_if_it_is_due),
        cmocka_unit_test(a_frame_of_a_trr_file_is_a_start),
        cmocka_unit_test(numbered_checkpoints_stay),
        cmocka_unit_test(threads_are_those_of_openmp_unless_a_flag_counts_them),
    };
    return cmocka_run_group_tests(tests, enter_gromacs_folder, clean_up);
}
