/* Whole GROMACS jobs through the command line, on the butanol example. */
#include "format/checkpoint.h"
#include "format/gromacs/gro.h"
#include "format/gromacs/top.h"
#include "format/text.h"
#include "support/program.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ATOMS = 1840 };

static md_error err;

#define TOP " -p inputs/butanol/topol.top --device host --threads 1 "
#define PLAIN "dt = 0.002\nrvdw = 0.7\nrcoulomb = 0.7\ncoulombtype = reaction_FIELD ; four lines\n"
#define BATHS "tcoupl = v-rescale\ntc-grps = BUT Water\ntau-t = 0.01 0.01\nref-t = 100 400\n"

static md_status gromacs(const char *mdp, const char *options)
{
    char line[400];
    scratch_file("run.mdp", mdp);
    snprintf(line, sizeof line, "gromacs -f run -c em.gro" TOP "%s", options);
    return command(line);
}

static int minimise_the_example(void **state)
{
    return enter_scratch_folder(state) ||
           command("gromacs -f inputs/butanol/em.mdp -c inputs/butanol/conf.gro -deffnm em" TOP) != MD_OK;
}

/* From the last step's energies in a log. */
static double logged(const char *path, const char *name)
{
    md_text text;
    double value = NAN;
    assert_ok(md_text_open(&text, path, &err));
    while (md_text_next(&text) && !strstr(text.line, "A V E R A G E S"))
        for (size_t column = 0; column < 75; column += 15)
            if (md_word_is(md_text_columns(&text, column, 15), name) && md_text_next(&text))
                assert_true(md_word_real(md_text_columns(&text, column, 15), &value));
    md_text_close(&text);
    return value;
}

static long size_of(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 ? file.st_size : -1;
}

static md_state checkpointed(const char *path)
{
    md_system system = {0};
    md_checkpoint checkpoint;
    assert_ok(md_top_read(&system, &(md_top_request){"inputs/butanol/topol.top", .atoms = ATOMS}, &err));
    assert_ok(md_checkpoint_read(&checkpoint, &system, path, &err));
    const md_state state = checkpoint.state;
    checkpoint.state = (md_state){0};
    md_checkpoint_free(&checkpoint);
    md_system_free(&system);
    return state;
}

static void the_example_runs_through_its_stages(void **unused)
{
    (void)unused;
    assert_logged("Steepest Descents converged to Fmax < 500");
    assert_ok(command("gromacs -f inputs/butanol/nvt.mdp -c em -r em -deffnm nvt -nsteps 20" TOP));
    assert_logged("Group Water has 1792 atoms");
    assert_logged("2789.00 degrees of freedom");
    assert_true(logged("nvt.log", "Position Rest.") > 0);
    assert_ok(command("gromacs -f inputs/butanol/npt.mdp -c em -t nvt.cpt -deffnm npt -nsteps 0" TOP));
    assert_near(logged("npt.log", "LJ (SR)"), logged("nvt.log", "LJ (SR)"), 0.05);
    assert_near(logged("npt.log", "Temperature"), logged("nvt.log", "Temperature"), 0.05);
    assert_ok(command("gromacs -f inputs/butanol/npt.mdp -c em -t nvt.cpt -deffnm npt -nsteps 20" TOP));
    assert_true(size_of("#npt.log.1#") > 0 && size_of("#npt.cpt.1#") > 0 && size_of("npt.xtc") > 0);
    md_gro gro;
    assert_ok(md_gro_read(&gro, "npt.gro", &err));
    assert_true(gro.has_velocities && gro.state.cell.edge[0].x != 24.8);
    md_gro_free(&gro);
}

static void each_group_reaches_its_own_temperature(void **unused)
{
    (void)unused;
    scratch_file("a.ndx", "[ first ]\n1 2 3\n4 5 6\n");
    assert_ok(gromacs(
        PLAIN "nsteps = 1\ngen-vel = yes\ntcoupl = berendsen\ntc-grps = Other SOL\ntau-t = 0.002 0.002\n"
              "ref-t = 9 400\nannealing = single no\nannealing-npoints = 2 0\nannealing-time = 0 2\n"
              "annealing-temp = 50 250\ntinit = 1\nfreezegrps = first\nfreezedim = Y Y Y\ndt = \n"
              "comm-mode = none\nnstxout = 1\n",
        "-n a.ndx"));
    assert_logged("2779.00 degrees of freedom");
    md_state state = checkpointed("state.cpt");
    assert_near(md_vec_length(state.velocity[5]), 0, 0);
    assert_near(logged("md.log", "Temperature"), (91 * 150 + 2688 * 400) / 2779.0, 25);
    md_state_free(&state);
}

static void an_axis_without_compressibility_stays(void **unused)
{
    (void)unused;
    assert_ok(gromacs(
        PLAIN "tcoupl = Nose-Hoover\ntc_grps = system\ntau_t = 1\nref_t = 300\nPcoupl = Parrinello-Rahman\n"
              "pcoupltype = semiisotropic\ncompressibility = 4.5e-5 0\nref-p = 1 1\nnsteps = 20\n",
        "-nobackup"));
    assert_logged("Parrinello-Rahman, from the pressure of hydrogen groups every 10 steps");
    md_state state = checkpointed("state.cpt");
    assert_true(state.cell.edge[0].x != 24.8 && state.cell.edge[0].x == state.cell.edge[1].y);
    assert_near(state.cell.edge[2].z, 24.8, 1e-12);
    md_state_free(&state);
}

static void replicas_have_the_same_energy(void **unused)
{
    (void)unused;
    const char *mdp = PLAIN BATHS "define = -DPOSRES -DPOSRES_FC=100\nrefcoord-scaling = com\n";
    assert_ok(gromacs(mdp, "-r inputs/butanol/conf.gro --single-point one.json"));
    assert_ok(gromacs(mdp, "-r inputs/butanol/conf.gro --single-point two.json --replicate 1 2 1"));
    assert_near(json_member("two.json", "potential"), 2 * json_member("one.json", "potential"), 0.02);
}

/* One ion in a skewed box gains q E t/m. */
static void a_field_pushes_along_its_axis(void **unused)
{
    (void)unused;
    scratch_file(
        "ion.top",
        "[ defaults ]\n1 1\n[ atomtypes ]\nI 20 1 A 0 0\n[ moleculetype ]\nI 0\n[ atoms ]\n1 I 1 I I\n"
        "[ system ]\n[ molecules ]\nI 1\n");
    scratch_file("ion.gro", "\n1\n    1I        I    1   1.000   1.000   1.000\n3 3 2.1 0 0 0 0 1.5 1.5\n");
    /* The barostat widens the cell by a tenth, which must not weaken the field. */
    assert_ok(gromacs(
        PLAIN "nsteps = 50\ncomm-mode = none\nelectric-field-x = 1 0 0 0\nelectric-field-z = -2 0 0 0\n"
              "pcoupl = berendsen\ntau-p = 1\nnstpcouple = 1\nref-p = -30000\ncompressibility = 1e-4\n",
        "-p ion.top -c ion.gro -deffnm pushed"));
    md_gro gro;
    assert_ok(md_gro_read(&gro, "pushed.gro", &err));
    assert_true(gro.state.cell.edge[0].x > 32);
    for (int d = 0; d < 3; d++)
        assert_near(gro.state.velocity[0].at[d], 964.853 * ((double[]){1, 0, -2})[d] * 0.1 / 20, 1e-3);
    md_gro_free(&gro);
}

static void velocity_verlet_starts_with_the_pressure_of_gromacs(void **unused)
{
    (void)unused;
    scratch_file("bent.top",
                 "[ defaults ]\n1 1\n[ atomtypes ]\nA 12 0 A 0 0\nB 2 0 A 0 0\n[ moleculetype ]\nM 3\n"
                 "[ atoms ]\n1 A 1 M A1 1\n2 A 1 M A2 1\n3 B 1 M B 1\n[ constraints ]\n1 2 1 0.1\n2 3 1 0.1\n"
                 "[ angles ]\n1 2 3 1 110 400\n[ system ]\nM\n[ molecules ]\nM 1\n");
    scratch_file("bent.gro", "\n3\n"
                             "    1M       A1    1   1.100   1.000   1.000  0.0000 -1.0000  0.5000\n"
                             "    1M       A2    2   1.000   1.000   1.000  0.0000  0.0000  0.0000\n"
                             "    1M        B    3   1.000   1.100   1.000 -6.0000  0.0000  1.0000\n2 2 2\n");
    assert_ok(
        gromacs(PLAIN "integrator = md-vv\ncomm-mode = none\n", "-p bent.top -c bent.gro -deffnm bent"));
    /* From GROMACS 2026.3. The mean over both half steps is 74 bar. */
    assert_near(logged("bent.log", "Pressure (bar)"), 60.025, 0.1);
}

/* The mean velocity along x of a range of atoms, each of which counts the same. */
static double drift(const char *checkpoint, size_t first, size_t end)
{
    md_state state = checkpointed(checkpoint);
    double sum = 0;
    for (size_t a = first; a < end; a++)
        sum += state.velocity[a].x;
    md_state_free(&state);
    return sum / (double)(end - first);
}

static void atoms_outside_comm_grps_keep_their_drift(void **unused)
{
    (void)unused;
    enum { BUTANOLS = 48 };
    md_gro gro;
    md_system system = {0};
    md_output output;
    assert_ok(md_gro_read(&gro, "em.gro", &err));
    assert_ok(md_top_read(&system, &(md_top_request){"inputs/butanol/topol.top", .atoms = ATOMS}, &err));
    for (size_t a = 0; a < ATOMS; a++)
        gro.state.velocity[a] = md_vec_of(8, 0, 0);
    assert_ok(md_output_open(&output, "flow.gro", MD_OUTPUT_REPLACE, &err));
    assert_ok(md_gro_write(&output, "flow", &system, &gro.state, true, &err));
    assert_ok(md_output_close(&output, &err));
    md_gro_free(&gro);
    md_system_free(&system);
    assert_ok(gromacs(PLAIN "nsteps = 1\ncomm-grps = BUT\n", "-c flow -deffnm drift"));
    assert_logged("2789.90 degrees of freedom"); /* as grompp counts them */
    assert_near(drift("drift.cpt", 0, BUTANOLS), 0, 0.2);
    /* A quarter of the water's sites have no mass, and no velocity. */
    assert_near(drift("drift.cpt", BUTANOLS, ATOMS), 6, 0.2);

    /* Only a continuation's first energies include the drift. */
    assert_ok(gromacs(PLAIN "continuation = yes\n", "-c flow -deffnm drift"));
    const double drifting = logged("drift.log", "Kinetic En.");
    assert_ok(gromacs(PLAIN, "-c flow -deffnm drift"));
    assert_true(logged("drift.log", "Kinetic En.") < 0.01 * drifting);
}

/* The strain that one step gives, with targets in GROMACS's units. */
static md_vec strain_under_tension(double tension, double pressure)
{
    char mdp[300];
    snprintf(mdp, sizeof mdp,
             PLAIN "nsteps = 1\npcoupl = berendsen\npcoupltype = surface-tension\nnstpcouple = 1\ntau-p = 2\n"
                   "compressibility = 4e-5 1e-5\nref-p = %g %g\n",
             tension, pressure);
    assert_ok(gromacs(mdp, "-deffnm tension"));
    md_state state = checkpointed("tension.cpt");
    const md_vec strain = md_vec_of(log(state.cell.edge[0].x / 24.8), 0, log(state.cell.edge[2].z / 24.8));
    md_state_free(&state);
    return strain;
}

static void berendsen_holds_a_tension_at_gromacs_rates(void **unused)
{
    (void)unused;
    const md_vec slack = strain_under_tension(0, 0), pulled = md_vec_sub(strain_under_tension(500, 0), slack),
                 pressed = md_vec_sub(strain_under_tension(0, 3000), slack);
    assert_near(pulled.x, 4e-5 * 0.001 / 2 * 500 / 2.48, 1e-10);
    assert_near(pressed.z, -1e-5 * 0.001 * 3000, 1e-10);
    assert_near(pulled.z, 0, 1e-12);
    assert_near(pressed.x, 0, 1e-12);
}

static void repartitioning_includes_water(void **unused)
{
    (void)unused;
    assert_ok(gromacs(PLAIN "gen-vel = yes\nmass-repartition-factor = 3\n", "-deffnm heavy"));
    md_state state = checkpointed("heavy.cpt");
    double hydrogen = 0, oxygen = 0;
    for (size_t o = 48; o < ATOMS; o += 4)
        oxygen += md_vec_dot(state.velocity[o], state.velocity[o]),
            hydrogen += md_vec_dot(state.velocity[o + 1], state.velocity[o + 1]);
    assert_near(hydrogen / oxygen, 3, 1); /* 10 with ordinary masses */
    md_state_free(&state);
    assert_fails(gromacs(PLAIN "mass-repartition-factor = 7\n", ""), MD_BAD_INPUT, "mass-repartition-factor");
}

static void what_we_lack_is_refused_by_name(void **unused)
{
    (void)unused;
    static const char *const cases[][3] = {
        {PLAIN "integrator = bd\n", "", "run.mdp:5: integrator = bd is not supported"},
        {PLAIN "awh = yes\n", "", "run.mdp:5: awh = yes is not supported"},
        {PLAIN "swapcoords = Z\n", "", "swapcoords = Z is not supported"},
        {PLAIN "cos-acceleration = 0.1\n", "", "cos-acceleration = 0.1 is not supported"},
        {PLAIN "nstep = 1\n", "", "did you mean nsteps?"},
        {PLAIN "R-vdw = 1\n", "", "already set on line 2"},
        {PLAIN "nsteps = 1.5\n", "", "whole number"},
        {PLAIN "freezegrps = BUT\nfreezedim = Y N\n", "", "run.mdp:6: freezedim"},
        {PLAIN "tcoupl = v-rescale\ntc-grps = SOL\n", "", "leaves out atom 1"},
        {PLAIN "tcoupl = v-rescale\ntc-grps = System SOL\n", "", "atom 49 in two groups"},
        {PLAIN "comm-grps = MEMB\n", "", "the group MEMB"},
        {PLAIN "electric-field-z = 1 2\n", "", "needs 4 numbers"},
        {PLAIN "define = -DPOSRES -DPOSRES_FC=1\n", "", "from -r"},
        {PLAIN, "-s topol.tpr", "-f run.mdp -c conf.gro"},
        {PLAIN, "-t theirs.cpt", "theirs.cpt is damaged"},
        {PLAIN, "-rerun a.tng", "-rerun takes a file that ends in .xtc .trr .gro"},
        {PLAIN, "-e absent/a.edr", "absent/a.edr"},
    };
    scratch_bytes("theirs.cpt", "\x00\x02\x9f\x29....", 8);
    scratch_file("md.log", "earlier");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        describe_case("%s", cases[i][2]);
        assert_fails(gromacs(cases[i][0], cases[i][1]), MD_BAD_INPUT, cases[i][2]);
        assert_int_equal(size_of("md.log"), 7);
    }
    assert_ok(gromacs(PLAIN "pull = no\npull-coord1-k = 5\nnstlist = 20\naccelerate = 0 0 0\n",
                      "-ntmpi 1 -pin on -v"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_example_runs_through_its_stages),
        cmocka_unit_test(each_group_reaches_its_own_temperature),
        cmocka_unit_test(an_axis_without_compressibility_stays),
        cmocka_unit_test(replicas_have_the_same_energy),
        cmocka_unit_test(a_field_pushes_along_its_axis),
        cmocka_unit_test(velocity_verlet_starts_with_the_pressure_of_gromacs),
        cmocka_unit_test(atoms_outside_comm_grps_keep_their_drift),
        cmocka_unit_test(berendsen_holds_a_tension_at_gromacs_rates),
        cmocka_unit_test(repartitioning_includes_water),
        cmocka_unit_test(what_we_lack_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, minimise_the_example, clean_up);
}
