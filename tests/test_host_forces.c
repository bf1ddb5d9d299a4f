/* Forces from the host: a caller's function against the engine's own bond, PLUMED in each dialect, and
 * tclForces. */
#include "support/files.h"
#include "support/library.h"
#include "support/water_job.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#ifndef MOCK_PLUMED
#define MOCK_PLUMED "libmock_plumed.so"
#endif

enum { ARGONS = 4 };

static md_error err;

typedef struct {
    int calls;
    int64_t fails_at;
    anymd_simulation *meddles;
} spring;

/* 3 (r - 4)^2 */
static int pull(void *context, anymd_force_call *call)
{
    spring *s = context;
    const md_vec *x = (const md_vec *)call->position, arm = md_vec_sub(x[1], x[0]);
    const double r = md_vec_length(arm);
    s->calls++;
    call->energy = 3 * (r - 4) * (r - 4);
    for (int d = 0; d < 3; d++)
        call->force[d] = 6 * (r - 4) * arm.at[d] / r, call->force[3 + d] = -call->force[d];
    if (s->meddles)
        assert_refused(anymd_step(s->meddles, 1), "may not use the simulation");
    return call->step == s->fails_at ? 7 : 0;
}

static anymd_simulation *build_argon(spring *from_host, const char *schedule, const char *threads)
{
    static const anymd_atom atoms[ARGONS] = {{40, 0, 3, 0.2}, {40, 0, 0, 0}, {40, 0, 3, 0.2}, {40, 0, 0, 0}};
    const anymd_model model = {.atom_count = ARGONS,
                               .atoms = atoms,
                               .bond_count = !from_host,
                               .bonds = &(anymd_bond){{3, 1}, 3, 4},
                               .cutoff = 8,
                               .timestep = 0.004};
    anymd_simulation *simulation;
    assert_done(
        anymd_build(&simulation, &model, (double[]){0, 0, 0, 1, 5, 2, 4, 1, 0, 4, 7, 5},
                    (double[]){20, 0, 0, 0, 20, 0, 0, 0, 20},
                    (const char *[]){"--device=host", threads, "--precision=double", schedule, NULL}));
    if (from_host)
        assert_done(anymd_set_force(
            simulation, &(anymd_force){pull, from_host, 2, (int32_t[]){3, 1}, .alongside = true}));
    return simulation;
}

static void a_function_acts_as_the_same_bond_would(void **unused)
{
    (void)unused;
    md_vec x[2][ARGONS];
    anymd_measurement m[2];
    spring s = {.fails_at = -1};
    for (int own = 0; own < 2; own++) {
        anymd_simulation *simulation = build_argon(own ? &s : NULL, "--schedule=auto", "--threads=1");
        assert_done(anymd_step(simulation, 50));
        assert_done(anymd_measure(simulation, &m[own]));
        assert_done(anymd_get_state(simulation, x[own]->at, NULL, NULL));
        anymd_destroy(simulation);
    }
    assert_int_equal(s.calls, 51);
    assert_near(m[1].potential, m[0].potential, 1e-7);
    for (int w = 0; w < 9; w++)
        assert_near(m[1].virial[w / 3][w % 3], m[0].virial[w / 3][w % 3], 1e-6);
    for (int a = 0; a < ARGONS; a++)
        assert_near(md_vec_length(md_vec_sub(x[1][a], x[0][a])), 0, 1e-8);
}

static void looking_changes_no_bit_and_repeats_no_call(void **unused)
{
    (void)unused;
    md_vec x[3][ARGONS], force[ARGONS];
    for (int way = 0; way < 3; way++) {
        spring s = {.fails_at = -1};
        anymd_simulation *simulation =
            build_argon(&s, way == 2 ? "--schedule=staged" : "--schedule=auto", "--threads=2");
        for (int done = 0; done < 12; done += way == 1 ? 1 : 12) {
            assert_done(anymd_step(simulation, way == 1 ? 1 : 12));
            assert_done(anymd_get_forces(simulation, force->at));
            assert_done(anymd_measure(simulation, &(anymd_measurement){0}));
        }
        assert_done(anymd_get_state(simulation, x[way]->at, NULL, NULL));
        assert_memory_equal(x[way], x[0], sizeof x[0]);
        assert_int_equal(s.calls, 13);
        anymd_destroy(simulation);
    }
}

static void a_function_can_fail_and_be_removed(void **unused)
{
    (void)unused;
    md_vec x[ARGONS], v[ARGONS];
    double energy;
    spring s = {.fails_at = 3};
    anymd_simulation *simulation = s.meddles = build_argon(&s, "--schedule=auto", "--threads=1");
    assert_refused(anymd_set_force(simulation, &(anymd_force){pull, &s, 1, .atoms = (int32_t[]){ARGONS}}),
                   "atom 4, which does not exist");
    assert_done(anymd_get_state(simulation, x->at, v->at, NULL));
    assert_int_equal(anymd_step(simulation, 10), ANYMD_FAILED);
    assert_holds(anymd_message(), "returned 7 at step 3");
    s.fails_at = -1;
    assert_done(anymd_set_state(simulation, x->at, v->at, NULL));
    assert_done(anymd_minimise(simulation, 100, 1e-4));
    assert_done(anymd_get_state(simulation, x->at, NULL, NULL));
    assert_near(md_vec_length(md_vec_sub(x[3], x[1])), 4, 1e-4);
    assert_done(anymd_set_force(simulation, NULL));
    const int calls = s.calls;
    assert_done(anymd_step(simulation, 2));
    assert_done(anymd_get_energy(simulation, "external", &energy));
    assert_true(energy == 0 && s.calls == calls);
    anymd_destroy(simulation);
}

static const water_settings with_plumed = {"plumed on; plumedfile plumed.dat; seed 1; run 12",
                                           "plumed=1, plumedfile='plumed.dat', nstlim=12,",
                                           "nsteps = 12\nld-seed = 1"};

static md_status run_plumed(dialect which, const char *options)
{
    char all[200];
    snprintf(all, sizeof all, "%s %s", which == GROMACS ? "-plumed" : "", options);
    return water_run(which, with_plumed, all);
}

static void write_water(const char *input)
{
    const water_box box = water_on_grid(3.2);
    water_write(&box);
    scratch_file("plumed.dat", input);
    setenv("PLUMED_KERNEL", MOCK_PLUMED, 1);
}

/* The checkpoint is from a step with a hill, or from the one before, and the killed run had gone further. */
static void a_resumed_job_loses_and_repeats_no_hill(void **unused)
{
    (void)unused;
    static const char *const checkpoints[] = {"out.cpt", "restrt.cpt", "out.cpt"};
    write_water("PACE 4\n");
    for (dialect which = 0; which < DIALECTS; which++) {
        assert_ok(run_plumed(which, ""));
        contents hills = read_whole("HILLS");
        assert_string_equal(hills.bytes, which == AMBER ? "4\n8\n" : "4\n8\n12\n");
        free(hills.bytes);
        copy("HILLS", "whole hills"), copy("COLVAR", "whole colvar");
        for (int steps = 3; steps <= 4; steps++) {
            assert_ok(run_plumed(which, steps == 3 ? "--steps 3" : "--steps 4"));
            copy(checkpoints[which], "early");
            assert_ok(run_plumed(which, "--resume --steps 10"));
            copy("early", checkpoints[which]);
            assert_ok(run_plumed(which, "--resume"));
            assert_same_file("HILLS", "whole hills");
            assert_same_file("COLVAR", "whole colvar");
        }
    }
    copy("early", "out.cpt");
    assert_int_equal(truncate("HILLS", 0), 0);
    assert_fails(run_plumed(GROMACS, "--resume"), MD_BAD_INPUT, "HILLS");
}

static void plumed_adds_its_energy_and_virial(void **unused)
{
    (void)unused;
    double energy;
    anymd_measurement m[2];
    write_water("PACE 4\n");
    assert_ok(run_plumed(GROMACS, "--steps 0"));
    for (int on = 0; on < 2; on++) {
        anymd_simulation *simulation;
        assert_done(call_with_words(anymd_load, &simulation,
                                    on ? "gromacs -f run.mdp -c start.gro -p w.top --device host -plumed"
                                       : "gromacs -f run.mdp -c start.gro -p w.top --device host"));
        assert_done(anymd_measure(simulation, &m[on]));
        assert_done(anymd_get_energy(simulation, "plumed", &energy));
        anymd_destroy(simulation);
    }
    assert_near(energy, 0.5 * 3.2 * 3.2, 1e-5);
    assert_near(m[1].virial[0][0] - m[0].virial[0][0], -3.2 * 3.2, 1e-5);
}

/* The engine has no charge on a changing atom, no mass on a paired one, and a taller cell between walls. */
static void plumed_sees_the_system_as_it_was_given(void **unused)
{
    (void)unused;
    static const char seen[] = "mass 16 charge -0.8 height 12.8";
    const water_settings settings = {
        NULL, "plumed=1, plumedfile='plumed.dat', nstlim=2, icfe=1, clambda=0.3, timask1=':1', timask2=':2',",
        "pbc = xy\nnwall = 2\nwall-atomtype = OW OW\nwall-density = 1 1\nwall-r-linpot = 0.3\n"};
    write_water("PACE 4\n");
    assert_ok(water_run(GROMACS, settings, "-plumed"));
    assert_file_holds("COLVAR", seen);
    water_box box = water_on_grid(3.2);
    memcpy(box.position + 3, box.position, 3 * sizeof(md_vec));
    water_write(&box);
    assert_ok(water_run(AMBER, settings, ""));
    assert_file_holds("COLVAR", seen);
}

static void plumed_stops_a_job_in_good_order(void **unused)
{
    (void)unused;
    write_water("PACE 4 COMMITTOR 3\n");
    assert_ok(run_plumed(GROMACS, "--steps 100"));
    assert_logged("stopped by PLUMED at step 20");
    write_water("PLACE 4\n");
    for (dialect which = 0; which < DIALECTS; which++)
        assert_fails(run_plumed(which, ""), MD_BAD_INPUT, "plumed.dat: PLUMED: ERROR I cannot understand");
    setenv("PLUMED_KERNEL", "./absent.so", 1);
    assert_fails(run_plumed(NAMD, ""), MD_BAD_INPUT, "cannot load PLUMED: ./absent.so");
}

#define SPRING_SCRIPT                                                                                        \
    "tclForces on; set k 2\n"                                                                                \
    "tclForcesScript {\n"                                                                                    \
    "    # a spring from an atom to a group, which stiffens with every call\n"                               \
    "    addatom 1; set calls 0; set far [addgroup {4 10}]\n"                                                \
    "    proc calcforces {} {\n"                                                                             \
    "        global k calls far\n"                                                                           \
    "        loadcoords x; loadmasses m\n"                                                                   \
    "        set arm [vecsub $x($far) $x(1)]; set stiffness [expr {$k + 0.1 * $calls}]\n"                    \
    "        addforce 1 [vecscale [expr {2 * $stiffness}] $arm]\n"                                           \
    "        addforce $far [vecscale $arm [expr {-2 * $stiffness}]]\n"                                       \
    "        addenergy [expr {$stiffness * [veclength $arm] ** 2}]\n"                                        \
    "        print CALL [incr calls] at [getstep]\n"                                                         \
    "    }\n"                                                                                                \
    "}\n"

static void a_script_adds_forces_and_resumes_to_the_bit(void **unused)
{
    (void)unused;
    const water_settings script = {SPRING_SCRIPT "seed 1; run 6; set k 1; run 6"}, plain = {"run 0"};
    write_water("");
    assert_ok(water_run(NAMD, plain, ""));
    const double pressure = logged(0, "PRESSURE");
    assert_ok(water_run(NAMD, script, ""));
    assert_near(logged(0, "MISC"), 2 * 6.4 * 6.4, 1e-3);
    /* A force that starts a rigid water turning also changes its constraint forces, a little. */
    assert_near(logged(0, "PRESSURE") - pressure, -4 * 6.4 * 6.4 / 3 * 69500 / pow(12.8, 3), 80);
    assert_logged("TCL: CALL 8 at 6\n");
    assert_logged("TCL: CALL 14 at 12\n");
    copy("out.vel", "whole");
    for (int steps = 3; steps < 12; steps += 3) {
        char options[32];
        snprintf(options, sizeof options, "--steps %d", steps);
        assert_ok(water_run(NAMD, script, options));
        assert_ok(water_run(NAMD, script, "--resume"));
        assert_logged("TCL: CALL 14 at 12\n");
        assert_same_file("out.vel", "whole");
    }
}

#define WATCHED_BIASES(body)                                                                                 \
    "seed 1; colvars on; colvarsConfig bias.in; tclForces on\n"                                              \
    "tclForcesScript {\n addatom 1; addgroup {1 4}\n proc calcforces {} {\n"                                 \
    "addforce 1 {0.25 0 0}; addforce g1 {8 0 0}\n" body "}}\nrun 4; run 4; output ran"
#define LOAD "loadforces f; print FORCES [getstep] [lsort [array names f]]; if {![array size f]} return; "

/* The spring from atom 1 to 4 starts 1 A too long. That from 7 to 10 acts on centres, as does the group. */
static void loadforces_has_what_acted_on_single_atoms(void **unused)
{
    (void)unused;
    const water_settings looks = {WATCHED_BIASES(
                             LOAD
                             "print [format %.3f/%.3f [lindex $f(1) 0] [lindex $f(4) 0]]") "; minimize 4"},
                         blind = {WATCHED_BIASES("") "; minimize 4"},
                         cancels = {WATCHED_BIASES(LOAD "addforce 4 [vecscale -1 $f(4)]")};
    write_water("");
    scratch_file("bias.in", "colvar {\nname a\ndistance {\nscalable off\ngroup1 { atomNumbers 1 }\n"
                            "group2 { atomNumbers 4 }\n}\n}\n"
                            "colvar {\nname b\ndistance {\ngroup1 { atomNumbers 4 7 }\n"
                            "group2 { atomNumbers 10 }\n}\n}\n"
                            "harmonic {\ncolvars a b\ncenters 2.2 1\nforceConstant 3\n}\n");
    assert_ok(water_run(NAMD, blind, ""));
    copy("ran.vel", "blind.vel"), copy("out.coor", "blind.coor");
    assert_ok(water_run(NAMD, looks, ""));
    assert_logged("TCL: FORCES 1 1 4\nTCL: 3.250/-3.000\n");
    assert_same_file("ran.vel", "blind.vel");
    assert_same_file("out.coor", "blind.coor");
    assert_ok(water_run(NAMD, cancels, ""));
    copy("ran.vel", "whole");
    for (int steps = 3; steps <= 4; steps++) {
        assert_ok(water_run(NAMD, cancels, steps == 3 ? "--steps 3" : "--steps 4"));
        assert_ok(water_run(NAMD, cancels, "--resume"));
        assert_same_file("ran.vel", "whole");
    }
}

static void a_faulty_script_is_named(void **unused)
{
    (void)unused;
    static const char *const faults[][2] = {{"addforce 999 {1 0 0}", "at step 0: there is no atom 999"},
                                            {"addforce g1 {1 0 0}", "there is no group g1"},
                                            {"addforce 1 {1 0}", "expected three numbers"},
                                            {"catch {run 5}", "run cannot be used while"},
                                            {"enabletotalforces", "enabletotalforces is not supported"}};
    write_water("");
    for (size_t f = 0; f < sizeof faults / sizeof *faults; f++) {
        char text[200];
        snprintf(text, sizeof text, "tclForces on; tclForcesScript {\nproc calcforces {} {%s}}\n%s",
                 faults[f][0], f % 2 ? "run 2" : "numsteps 2");
        assert_fails(water_run(NAMD, ((water_settings){text}), ""), MD_BAD_INPUT, faults[f][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_function_acts_as_the_same_bond_would),
                                       cmocka_unit_test(looking_changes_no_bit_and_repeats_no_call),
                                       cmocka_unit_test(a_function_can_fail_and_be_removed),
                                       cmocka_unit_test(a_resumed_job_loses_and_repeats_no_hill),
                                       cmocka_unit_test(plumed_adds_its_energy_and_virial),
                                       cmocka_unit_test(plumed_sees_the_system_as_it_was_given),
                                       cmocka_unit_test(plumed_stops_a_job_in_good_order),
                                       cmocka_unit_test(a_script_adds_forces_and_resumes_to_the_bit),
                                       cmocka_unit_test(loadforces_has_what_acted_on_single_atoms),
                                       cmocka_unit_test(a_faulty_script_is_named)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, clean_up);
}
