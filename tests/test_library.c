/* The public simulation: loaded jobs against the command line, and built systems against plain formulas. */
#include "format/amber/amber_netcdf.h"
#include "format/namd/namd_binary.h"
#include "model/units.h"
#include "support/library.h"
#include "support/namd_job.h"

#include <dirent.h>
#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define HOST " --device host --threads 1 --seed 7"
#define PEPTIDE "amber -p inputs/peptide/ala3.prmtop -c inputs/peptide/ala3.rst7"
#define BUTANOL "gromacs -f run.mdp -c em.gro -p inputs/butanol/topol.top"

enum { MOST_ATOMS = 1840 };

static md_error err;
static md_vec position[MOST_ATOMS], velocity[MOST_ATOMS], other[MOST_ATOMS];
static const char *const on_host[] = {"--device=host", "--threads=1", "--seed=1", "--precision=double", NULL};

static anymd_status load(anymd_simulation **out, const char *line)
{
    return call_with_words(anymd_load, out, line);
}

static int files_here(void)
{
    DIR *folder = opendir(".");
    int count = 0;
    while (folder && readdir(folder))
        count++;
    assert_true(folder && closedir(folder) == 0);
    return count;
}

/* Leaves the end of one long call in `position`. Short calls that are watched must give the same bits. */
static void step_both_ways(const char *line, int steps)
{
    const int files = files_here();
    for (int piece = steps; piece > 0; piece = piece > 1) {
        anymd_simulation *simulation;
        assert_done(load(&simulation, line));
        const int64_t first = anymd_step_number(simulation);
        for (int done = 0; done < steps; done += piece) {
            assert_done(anymd_step(simulation, piece));
            if (done % 3 == 1)
                assert_done(anymd_measure(simulation, &(anymd_measurement){0}));
            if (done % 4 == 1)
                assert_done(anymd_get_forces(simulation, other->at));
            assert_done(
                anymd_get_state(simulation, piece > 1 ? position->at : other->at, velocity->at, NULL));
        }
        assert_int_equal(anymd_step_number(simulation), first + steps);
        if (piece == 1)
            assert_memory_equal(position, other, anymd_atom_count(simulation) * sizeof *position);
        anymd_destroy(simulation);
    }
    assert_int_equal(files_here(), files);
}

static void a_namd_job_steps_as_on_the_command_line(void **unused)
{
    (void)unused;
    scratch_file("run.namd",
                 BOX "temperature 300; timestep 1; fullElectFrequency 2; langevin on; langevinTemp 300\n"
                     "langevinDamping 5; langevinPiston on; langevinPistonTemp 300; langevinPistonTarget 1; "
                     "dcdFreq 10\nrun 40\n");
    step_both_ways("namd run.namd" HOST, 40);
    assert_ok(command("namd run.namd" HOST));
    assert_ok(md_read_namd_binary("out.coor", ATOMS, 1, other, &err));
    assert_memory_equal(position, other, ATOMS * sizeof *position);
}

static void an_amber_job_steps_as_on_the_command_line(void **unused)
{
    (void)unused;
    scratch_file("mdin",
                 "Heating\n&cntrl ntb=0, cut=99, ntc=2, ntf=2, dt=0.002, nstlim=30, tempi=100, nscm=7,\n"
                 "ntt=11, tautp=0.1, nmropt=1 /\n"
                 "&wt type='TEMP0', istep1=0, istep2=30, value1=100, value2=900 /\n&wt type='END' /\n");
    step_both_ways(PEPTIDE HOST, 30);
    assert_ok(command(PEPTIDE " -O" HOST));
    md_state end;
    assert_ok(md_ncrst_read("restrt", 42, &end, &(md_rst7){0}, &err));
    assert_memory_equal(position, end.position, 42 * sizeof *position);
    md_state_free(&end);
}

static void a_gromacs_job_steps_as_on_the_command_line(void **unused)
{
    (void)unused;
    scratch_file("run.mdp",
                 "dt = 0.001\nnsteps = 12\nrvdw = 0.6\nrcoulomb = 0.6\ngen-vel = yes\ngen-seed = 3\n"
                 "tcoupl = v-rescale\ntc-grps = BUT Water\ntau-t = 0.01 0.01\nref-t = 100 400\n"
                 "annealing = single single\nannealing-npoints = 2 2\n"
                 "annealing-time = 0 0.01 0 0.01\nannealing-temp = 100 900 900 100\n");
    assert_ok(
        command("gromacs -f inputs/butanol/em.mdp -c inputs/butanol/conf.gro -p inputs/butanol/topol.top "
                "-deffnm em --steps 10" HOST));
    step_both_ways(BUTANOL HOST, 12);
    assert_ok(command(BUTANOL " -deffnm end" HOST));
    assert_ok(command(BUTANOL " -deffnm half --steps 5" HOST));
    const char *const continued[] = {BUTANOL " -cpi end.cpt" HOST, BUTANOL " -cpi half.cpt" HOST};
    for (int c = 0; c < 2; c++) {
        anymd_simulation *simulation;
        assert_done(load(&simulation, continued[c]));
        assert_int_equal(anymd_step_number(simulation), c ? 5 : 12);
        assert_done(anymd_step(simulation, c ? 7 : 0));
        assert_done(anymd_get_state(simulation, other->at, NULL, NULL));
        assert_memory_equal(position, other, sizeof position);
        anymd_destroy(simulation);
    }
}

static void loading_leaves_the_process_as_it_was(void **unused)
{
    (void)unused;
    assert_int_equal(mkdir("deep", 0700), 0);
    scratch_file("deep/run.namd", "cd ..\nputs hello; puts -nonewline stderr again\n" BOX
                                  "temperature 300; reassignFreq 10; reassignTemp 300\nrun 10\n");
    const int files = files_here(), terminal = dup(1), caught = open("printed", O_WRONLY | O_CREAT, 0600);
    if (terminal < 0 || caught < 0)
        fail_at(__FILE__, __LINE__, "cannot catch the output");
    assert_true(fflush(stdout) == 0 && dup2(caught, 1) == 1);
    signal(SIGPIPE, SIG_DFL);
    setenv("LC_ALL", "C.UTF-8", 1);
    anymd_simulation *simulation;
    const anymd_status status = load(&simulation, "namd deep/run.namd" HOST);
    assert_true(fflush(stdout) == 0 && dup2(terminal, 1) == 1);
    assert_done(status);
    assert_int_equal(lseek(caught, 0, SEEK_END), 0);
    assert_holds(anymd_log(simulation), "hello\nTCL: again");
    assert_true(signal(SIGPIPE, SIG_DFL) == SIG_DFL);
    assert_string_equal(setlocale(LC_ALL, NULL), "C");
    assert_int_equal(files_here(), files + 1);
    assert_done(anymd_step(simulation, 11));
    anymd_destroy(simulation);
    close(caught), close(terminal);
}

static double energy(anymd_simulation *simulation, const char *name)
{
    double value;
    assert_done(anymd_get_energy(simulation, name, &value));
    return value;
}

static const anymd_model chain = {
    4,
    3,
    1,
    1,
    (anymd_atom[]){{12, 0.5, 2, 0.1}, {12, 0, 3, 0.2}, {12, 0, 3, 0.2}, {16, -0.2, 3, 0.4}},
    (anymd_bond[]){{{0, 1}, 100, 1.5}, {{1, 2}, 100, 2}, {{2, 3}, 100, 2}},
    (anymd_angle[]){{{0, 1, 2}, 10, 2}},
    (anymd_torsion[]){{{0, 1, 2, 3}, 1, 3, 1}},
    .lj_14_scale = 0.5,
    .coulomb_14_scale = 0.8,
    .cutoff = 9,
    .timestep = 0.001};
static const double bent[] = {2, 0, 0, 0, 0, 0, 0, 0, 2, 0, 2, 2};

static void a_built_molecule_follows_its_formulas(void **unused)
{
    (void)unused;
    anymd_simulation *simulation;
    assert_done(anymd_build(&simulation, &chain, bent, NULL, on_host));
    const double r = sqrt(12), six = pow(2.5 / r, 6);
    assert_near(energy(simulation, "bond"), 25, 1e-8);
    assert_near(energy(simulation, "angle"), 10 * pow(MD_PI / 2 - 2, 2), 1e-8);
    assert_near(energy(simulation, "torsion"), 3 * (1 + cos(MD_PI / 2 - 1)), 1e-8);
    assert_near(energy(simulation, "lj_14"), 0.5 * 4 * 0.2 * (six * six - six), 1e-8);
    assert_near(energy(simulation, "coulomb_14"), 0.8 * MD_COULOMB * -0.1 / r, 1e-8);
    assert_near(energy(simulation, "lj") + energy(simulation, "coulomb"), 0, 1e-8);

    anymd_measurement m, moved;
    double sum = 0, virial = 0;
    assert_done(anymd_measure(simulation, &m));
    for (int part = 0; anymd_energy_name(part); part++)
        sum += energy(simulation, anymd_energy_name(part));
    assert_near(m.potential, sum, 1e-8);
    assert_done(anymd_get_forces(simulation, other->at));
    memcpy(position, bent, sizeof bent);
    for (int a = 0; a < 4; a++)
        virial += other[a].x * position[a].z;
    assert_near(m.virial[0][2], virial, 1e-6);
    position[0].x += 1e-4;
    assert_done(anymd_set_state(simulation, position->at, NULL, NULL));
    assert_done(anymd_measure(simulation, &moved));
    assert_near((m.potential - moved.potential) / 1e-4, other[0].x, 0.02);

    assert_done(anymd_minimise(simulation, 500, 1e-3));
    assert_done(anymd_get_forces(simulation, other->at));
    assert_near(md_vec_length(other[0]), 0, 1e-3);
    anymd_destroy(simulation);
}

static void a_built_crystal_has_madelungs_energy_and_pressure(void **unused)
{
    (void)unused;
    anymd_atom ions[216];
    for (int i = 0; i < 216; i++) {
        const int node[3] = {i % 6, i / 6 % 6, i / 36};
        ions[i] = (anymd_atom){.mass = 30, .charge = (node[0] + node[1] + node[2]) % 2 ? 1 : -1};
        position[i] = md_vec_of(3 * node[0], 3 * node[1], 3 * node[2]);
    }
    anymd_model model = {216, .atoms = ions, .cutoff = 8, .timestep = 0.001};
    double cell[9] = {[0] = 18, [4] = 18, [8] = 18};
    anymd_simulation *simulation;
    anymd_measurement m;
    assert_done(anymd_build(&simulation, &model, position->at, cell, on_host));
    assert_done(anymd_measure(simulation, &m));
    const double exact = -108 * 1.747564594633 * MD_COULOMB / 3;
    assert_near(m.potential / exact, 1, 1e-4);
    assert_near(m.pressure[1][1] / (exact / 3 / pow(18, 3) * MD_BAR), 1, 1e-3);
    anymd_destroy(simulation);

    /* Without charges it is an ideal gas, which a bath keeps warm and a barostat squeezes. */
    for (int i = 0; i < 216; i++)
        ions[i].charge = 0;
    model.temperature = 300, model.friction = 100, model.pressure = 5000;
    assert_done(anymd_build(&simulation, &model, position->at, cell, on_host));
    assert_done(anymd_set_state(simulation, NULL, (double[3 * 216]){0}, NULL));
    assert_done(anymd_step(simulation, 200));
    assert_done(anymd_measure(simulation, &m));
    assert_done(anymd_get_state(simulation, NULL, NULL, cell));
    assert_near(m.temperature, 300, 60);
    assert_near(cell[0], 18 * exp(-4.5e-5 * (5000 - 1530) * 0.2 / 2 / 3), 0.07);
    anymd_destroy(simulation);
}

static void built_water_can_be_rigid(void **unused)
{
    (void)unused;
    const anymd_model water = {3,
                               2,
                               1,
                               0,
                               (anymd_atom[]){{.mass = 16}, {.mass = 1}, {.mass = 1}},
                               (anymd_bond[]){{{0, 1}, 1, 1}, {{0, 2}, 1, 1}},
                               (anymd_angle[]){{{1, 0, 2}, 1, 2}},
                               .rigidity = ANYMD_RIGID_WATER,
                               .cutoff = 9,
                               .timestep = 0.002,
                               .temperature = 300};
    anymd_simulation *simulation;
    assert_done(anymd_build(&simulation, &water, (double[9]){[3] = 0.9, [6] = -0.3, [7] = 1}, NULL, on_host));
    assert_done(anymd_step(simulation, 50));
    assert_done(anymd_get_state(simulation, position->at, NULL, NULL));
    assert_near(md_vec_length(md_vec_sub(position[1], position[2])), 2 * sin(1), 1e-9);
    anymd_destroy(simulation);
}

static void a_failure_leaves_a_state_or_says_that_it_is_lost(void **unused)
{
    (void)unused;
    anymd_simulation *simulation;
    assert_done(anymd_build(&simulation, &chain, bent, (double[9]){20}, on_host));
    assert_refused(anymd_set_state(simulation, (double[12]){NAN}, NULL, NULL), "not a number");
    assert_refused(anymd_set_state(simulation, (double[12]){0}, NULL, (double[9]){5}), "cutoff");
    assert_refused(anymd_set_state(simulation, NULL, NULL, (double[9]){20, 0, 0, 0, 20, 0, 0, 0, 20}),
                   "periodic edges");
    assert_near(energy(simulation, "bond"), 25, 1e-8);

    assert_done(anymd_set_state(simulation, NULL, (double[12]){5e5}, NULL));
    assert_int_equal(anymd_step(simulation, 100), ANYMD_FAILED);
    assert_int_equal(anymd_get_forces(simulation, other->at), ANYMD_FAILED);
    assert_int_equal(anymd_set_state(simulation, bent, NULL, NULL), ANYMD_FAILED);
    assert_holds(anymd_message(), "lost");
    assert_done(anymd_set_state(simulation, bent, (double[12]){0}, NULL));
    assert_near(energy(simulation, "bond"), 25, 1e-8);
    assert_done(anymd_step(simulation, 10));
    anymd_destroy(simulation);
}

static void bad_arguments_are_refused(void **unused)
{
    (void)unused;
    anymd_simulation *simulation;
    assert_refused(anymd_load(NULL, on_host), "NULL");
    assert_refused(anymd_load(&simulation, NULL), "NULL");
    assert_refused(load(&simulation, ""), "dialect");
    assert_refused(load(&simulation, "namd absent.namd"), "absent.namd");
    assert_refused(load(&simulation, "namd run.namd --report=r.json"), "--report is not");
    assert_refused(anymd_build(&simulation, &chain, NULL, NULL, NULL), "position");
    anymd_model model = chain;
    model.torsions = &(anymd_torsion){.atom = {0, 1, 2, 4}};
    assert_refused(anymd_build(&simulation, &model, bent, NULL, NULL), "torsions[0]");
    model.bonds = NULL;
    assert_refused(anymd_build(&simulation, &model, bent, NULL, NULL), "NULL");
    assert_null(simulation);
    assert_refused(anymd_step(NULL, 1), "NULL");

    assert_done(anymd_build(&simulation, &chain, bent, NULL, on_host));
    assert_refused(anymd_step(simulation, -1), "steps");
    assert_refused(anymd_measure(simulation, NULL), "NULL");
    assert_refused(anymd_get_energy(simulation, "BOND", &(double){0}), "BOND");
    anymd_destroy(simulation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loading_leaves_the_process_as_it_was), /* first, since Tcl starts only once */
        cmocka_unit_test(a_namd_job_steps_as_on_the_command_line),
        cmocka_unit_test(an_amber_job_steps_as_on_the_command_line),
        cmocka_unit_test(a_gromacs_job_steps_as_on_the_command_line),
        cmocka_unit_test(a_built_molecule_follows_its_formulas),
        cmocka_unit_test(a_built_crystal_has_madelungs_energy_and_pressure),
        cmocka_unit_test(built_water_can_be_rigid),
        cmocka_unit_test(a_failure_leaves_a_state_or_says_that_it_is_lost),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, write_inputs, clean_up);
}
