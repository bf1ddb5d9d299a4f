/* Whole Amber jobs through the command line. Figures marked "sander" come from AmberTools 26. */
#include "format/amber/amber_netcdf.h"
#include "format/text.h"
#include "support/amber_job.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static md_error err;

static md_state restart_of(const char *path, size_t atoms, md_rst7 *rst7)
{
    md_state state;
    assert_ok(md_is_netcdf(path) ? md_ncrst_read(path, atoms, &state, rst7, &err)
                                 : md_rst7_read(path, atoms, &state, rst7, &err));
    return state;
}

static void dynamics_from_rest_follow_sander(void **unused)
{
    (void)unused;
    assert_ok(amber(RIGID "nstlim=20, ntpr=20, nscm=0", "", PEPTIDE "-O"));
    assert_near(logged(0, "EPtot"), 21.1161, 1e-3);
    assert_near(logged(20, "EPtot"), 6.5070, 1e-3);
    assert_near(logged(20, "EKtot"), 14.3067, 1e-3);
    assert_near(logged(20, "TEMP(K)"), 138.45, 0.02);
    assert_near(logged(20, "TIME(PS)"), 0.04, 1e-9);
    assert_file_holds("mdinfo", "NSTEP =       20");
    assert_ok(amber(RIGID "nstlim=20, ntpr=20, nscm=0, ntc=3, ntf=3", "", PEPTIDE "-O"));
    assert_near(logged(20, "EPtot"), 6.1257, 1e-3);
    assert_near(logged(20, "TEMP(K)"), 160.61, 0.02);
}

static void born_models_follow_sander(void **unused)
{
    (void)unused;
    static const double energies[][2] = {
        {1, -25.4089}, {2, -27.7406}, {5, -25.6664}, {7, -25.4274}, {8, -25.9773}};
    for (int i = 0; i < 5; i++) {
        char settings[32];
        snprintf(settings, sizeof settings, "igb=%g, saltcon=0.1", energies[i][0]);
        assert_ok(amber(settings, "", PEPTIDE "-O"));
        assert_near(logged(0, "EGB"), energies[i][1], 1e-3);
    }
}

/* Without Amber's least-squares mesh, EELEC would be off by tenths. */
static void mesh_and_molecular_pressure_follow_sander(void **unused)
{
    (void)unused;
    assert_ok(amber("ntpr=1, ntc=2, ntf=2, ntp=1", "", PROTEIN "-O --exact-mesh --precision double"));
    assert_near(logged(1, "EELEC"), -21312.7686, 2e-3);
    assert_near(logged(1, "EPtot"), -17611.8221, 2e-3);
    assert_near(logged(1, "VIRIAL"), 1671.9721, 0.02);
    assert_near(logged(1, "EKCMT"), 0.4488, 1e-3);
    assert_near(logged(1, "PRESS"), -1375.1, 0.11);

    md_rst7 rst7;
    md_state moved = restart_of("inputs/protein/trpcage.rst7", PROTEIN_ATOMS, &rst7);
    for (size_t i = 0; i < moved.atoms; i++)
        moved.position[i].x += 1;
    assert_ok(md_ncrst_write("moved", &moved, &rst7, &err));
    md_state_free(&moved);
    assert_ok(amber("ntpr=1, ntc=2, ntf=2, ntp=1, ntr=1, restraint_wt=3, restraintmask='@CA'", "",
                    PROTEIN "-O --exact-mesh --precision double -ref moved"));
    assert_near(logged(1, "RESTRAINT"), 20 * 3, 1e-3);
    assert_near(logged(1, "VIRIAL"), 1671.9721, 0.02);
}

static void a_restart_of_either_kind_continues_the_run(void **unused)
{
    (void)unused;
    assert_ok(amber(RIGID "nstlim=30, ntpr=10, nscm=0, t=5", "", PEPTIDE "-O"));
    const double kinetic = logged(30, "EKtot");
    for (int ntxo = 1; ntxo <= 2; ntxo++) {
        char settings[128];
        snprintf(settings, sizeof settings, RIGID "nstlim=20, ntwr=-10, nscm=0, t=5, ntxo=%d", ntxo);
        assert_ok(amber(settings, "", PEPTIDE "-O -r first.rst7"));
        assert_int_equal(md_is_netcdf("first.rst7"), ntxo == 2);
        assert_ok(
            amber(RIGID "nstlim=20, ntpr=10, nscm=0, irest=1, ntx=5", "", PEPTIDE "-O -c first.rst7_10"));
        assert_near(logged(20, "EKtot"), kinetic, 1e-3);
        assert_ok(amber(RIGID "nstlim=10, ntpr=10, nscm=0, irest=1, ntx=5", "",
                        PEPTIDE "-O -c first.rst7 -r first.rst7"));
        assert_near(logged(10, "EKtot"), kinetic, 1e-3);
        assert_near(logged(10, "TIME(PS)"), 5.06, 1e-9);
        assert_null(strstr(log_text, "NSTEP =        0"));
    }
}

static void the_last_frame_is_the_wrapped_restart(void **unused)
{
    (void)unused;
    assert_ok(amber("nstlim=2, ntwx=1, ntwprt=2, ioutfm=0, iwrap=1, ntc=2, ntf=2", "", PROTEIN "-O"));
    md_rst7 rst7;
    md_state state = restart_of("restrt", PROTEIN_ATOMS, &rst7);
    md_state start = restart_of("inputs/protein/trpcage.rst7", PROTEIN_ATOMS, &rst7);
    int outside[2] = {0, 0};
    for (size_t k = 3 * (size_t)SOLUTE_ATOMS; k < 3 * state.atoms; k++) {
        outside[0] += fabs(start.position[k / 3].at[k % 3] - 19.2) > 20.2;
        outside[1] += fabs(state.position[k / 3].at[k % 3] - 19.2) > 20.2;
    }
    assert_true(outside[0] > 0 && outside[1] == 0);
    md_state_free(&start);
    md_text text;
    assert_ok(md_text_open(&text, "mdcrd", &err));
    while (text.number < 4)
        assert_true(md_text_next(&text));
    char *cursor = text.line;
    for (int k = 0; k < 6; k++)
        assert_near(strtod(cursor, &cursor), state.position[k / 3].at[k % 3], 6e-4);
    assert_true(md_text_next(&text));
    assert_string_equal(text.line, "  38.105  38.432  38.442");
    assert_false(md_text_next(&text));
    md_text_close(&text);
    md_state_free(&state);
}

static void groups_come_before_or_after_disang(void **unused)
{
    (void)unused;
    md_rst7 rst7;
    md_state moved = restart_of("inputs/peptide/ala3.rst7", PEPTIDE_ATOMS, &rst7);
    for (size_t i = 0; i < moved.atoms; i++)
        moved.position[i].z += 2;
    assert_ok(md_rst7_write("moved", &moved, &rst7, &err));
    md_state_free(&moved);
    scratch_file("wells",
                 "# a comment\n &rst iat=1,20, r1=0, r2=1, r3=2, r4=3, rk2=1, rk3=2 /\n &rst iat=1,5,20 /\n"
                 " &rst iresid=1, iat=1,1,3,4, atnam='H1','C','HA','HA', r1=-90, r2=0, r3=10, r4=90 /\n"
                 " &rst iat=0 /\n &rst iat=1,2 /\n");
#define WEIGHTS " &wt type='DUMPFREQ', istep1=1 /\n &wt type='END' /\n"
#define FILES "DISANG=wells\nDUMPAVE = dump\nLISTOUT=POUT\n&end\n"
#define GROUPS                                                                                               \
    "Cap\n1.0\nRES 1\nATOM 7 8\nEND\n\n10\nFIND\nCA * * ALA\n* H * *\nSEARCH\nRES 2 3 5 9999\nEND\nEND\n"
    /* The second group takes atom 8 from the first. The wells' energy is sander's. */
    const double expected = 4 * (7 * 1 + 5 * 10) + 28.4189;
    for (int order = 0; order < 2; order++) {
        assert_ok(amber("igb=6, ntr=1, nmropt=1", order ? WEIGHTS FILES GROUPS : WEIGHTS GROUPS FILES,
                        PEPTIDE "-O -ref moved"));
        assert_near(logged(0, "RESTRAINT"), expected, 1e-3);
        assert_near(logged(0, "EAMBER"), logged(0, "EPtot") - expected, 1e-3);
        assert_file_holds("dump", "       0     7.705   141.263   126.229\n");
    }
    scratch_file("wells", "# none this time\n");
    assert_ok(amber("igb=6, nmropt=1", WEIGHTS FILES, PEPTIDE "-O"));
    assert_logged("Warning: 0 distance");
    scratch_file("wells", "# the input of makeDIST_RST\n1 ACE CH3 3 ALA CA 5.0\n");
    assert_fails(amber("igb=6, nmropt=1", WEIGHTS FILES, PEPTIDE "-O"), MD_BAD_INPUT,
                 "wells:2: expected &rst");
}

static void the_temperature_follows_its_ramp_and_returns(void **unused)
{
    (void)unused;
    assert_ok(
        amber("igb=6, nstlim=400, ntpr=10, dt=1e-5, ntt=1, tautp=1e-5, tempi=50, temp0=500, nmropt=1",
              " &wt type='TEMP0', istep1=100, istep2=200, value1=100, value2=200 /\n"
              " &wt type='TEMP0', istep1=201, istep2=300, value1=250, value2=250 /\n &wt type='END' /\n",
              PEPTIDE "-O"));
    static const int expected[][2] = {{50, 500}, {120, 118}, {190, 188}, {250, 250}, {350, 500}};
    for (int i = 0; i < 5; i++)
        assert_near(logged(expected[i][0], "TEMP(K)"), expected[i][1], 0.01 * expected[i][1]);
}

/* At this time step, the wrong choice between whole and half steps is off by 15 K or more. */
static void every_thermostat_reaches_its_temperature(void **unused)
{
    (void)unused;
    static const char *const thermostats[] = {"ntt=1, tautp=0.1", "ntt=2, vrand=20", "ntt=3, gamma_ln=20",
                                              "ntt=11, tautp=0.05"};
    for (int i = 0; i < 4; i++) {
        char settings[200];
        snprintf(settings, sizeof settings,
                 "igb=6, ntc=2, ntf=2, dt=0.002, nstlim=30000, ntpr=200, ntave=15000, ig=3, temp0=400, %s",
                 thermostats[i]);
        describe_case("%s", thermostats[i]);
        assert_ok(amber(settings, "", PEPTIDE "-O"));
        assert_near(number_after(strstr(section("NSTEP =    30000"), "A V E R"), "TEMP(K)"), 400, 8);
        assert_holds(log_text, i == 2 ? "104 degrees of freedom" : "98 degrees of freedom");
    }
}

/* The first step is too early for the bath to have changed anything but what is printed. */
static void thermostats_print_the_kinetic_energy_of_the_mean_velocities(void **unused)
{
    (void)unused;
    assert_ok(amber(RIGID "nstlim=20, nscm=0", "", PEPTIDE "-O -r moving"));
    static const char *const thermostats[] = {"ntt=0", "ntt=11", "ischeme=1, ithermostat=1, therm_par=50",
                                              "ischeme=1, ithermostat=2, therm_par=1e6"};
    const double shares[] = {1, 1, (1 + exp(-0.1)) / 2, 0.5};
    double undisturbed = 0;
    for (int i = 0; i < 4; i++) {
        char settings[200];
        snprintf(settings, sizeof settings, RIGID "irest=1, ntx=5, nstlim=1, ntpr=1, nscm=0, %s",
                 thermostats[i]);
        describe_case("%s", thermostats[i]);
        assert_ok(amber(settings, "", PEPTIDE "-O -c moving"));
        undisturbed = i ? undisturbed : logged(1, "EKtot");
        assert_near(logged(1, "EKtot"), shares[i] * undisturbed, 1e-3);
    }
}

static void ntt_1_prints_its_effect_between_scalings(void **unused)
{
    (void)unused;
    assert_ok(amber("igb=6, ig=3, dt=1e-6, nstlim=30, ntpr=1, nscm=0, tempi=10, ntt=1, tautp=1e-3", "",
                    PEPTIDE "-O"));
    for (int step = 2; step <= 30; step++)
        assert_near(logged(step, "TEMP(K)") - logged(step - 1, "TEMP(K)"), 0.29, 0.03);
}

static void ntt_11_draws_the_kinetic_energy_anew_after_each_tautp(void **unused)
{
    (void)unused;
    assert_ok(amber("igb=6, ig=3, dt=1e-6, nstlim=42, ntpr=1, nscm=0, tempi=10, ntt=11, tautp=2e-5", "",
                    PEPTIDE "-O"));
    assert_near(logged(2, "TEMP(K)"), 300, 150);
    for (int step = 3; step <= 42; step++)
        assert_int_equal(fabs(logged(step, "TEMP(K)") - logged(step - 1, "TEMP(K)")) > 0.5, step % 20 == 2);
}

static void nscm_stops_rotation_in_vacuum(void **unused)
{
    (void)unused;
    md_rst7 rst7;
    md_state state = restart_of("inputs/peptide/ala3.rst7", PEPTIDE_ATOMS, &rst7);
    for (size_t i = 0; i < state.atoms; i++)
        state.velocity[i] = md_vec_cross(md_vec_of(1, 2, 3), state.position[i]);
    rst7.has_velocities = true;
    assert_ok(md_ncrst_write("spinning", &state, &rst7, &err));
    md_state_free(&state);
    assert_ok(
        amber("igb=6, irest=1, ntx=5, dt=1e-6, nstlim=4, ntpr=1, nscm=2", "", PEPTIDE "-O -c spinning"));
    assert_true(logged(1, "EKtot") > 10);
    assert_near(logged(3, "EKtot"), 0, 1e-3);
}

static void minimisation_lowers_the_energy_and_writes_no_velocities(void **unused)
{
    (void)unused;
    assert_ok(amber("imin=1, igb=6, maxcyc=200, ncyc=10, ntpr=100", "", PEPTIDE "-O"));
    char *cursor = strstr(section("FINAL RESULTS"), "NUMBER") + strlen("NUMBER");
    assert_in_range(strtol(cursor, &cursor, 10), 2, 200);
    const double energy = strtod(cursor, &cursor);
    assert_true(energy < 0 && strtod(cursor, &cursor) < 0.5);
    md_rst7 rst7;
    md_state state = restart_of("restrt", PEPTIDE_ATOMS, &rst7);
    assert_false(rst7.has_velocities);
    md_state_free(&state);
    assert_ok(amber("igb=6", "", PEPTIDE "-c restrt --single-point point.json"));
    assert_near(json_member("point.json", "potential"), energy, 2e-3);
}

static void outputs_are_kept_without_the_flag_or_after_bad_input(void **unused)
{
    (void)unused;
    static const char *const kept[] = {"old.out", "old.rst", "old.nc", "old.info"};
    for (int i = 0; i < 4; i++)
        scratch_file(kept[i], "precious\n");
    assert_fails(amber("igb=6", "", PEPTIDE "-o old.out -r a.rst"), MD_BAD_INPUT, "old.out exists; give -O");
    assert_fails(amber("igb=6", "", PEPTIDE "-r old.rst"), MD_BAD_INPUT, "old.rst exists");
    assert_fails(amber("igb=6, ntwx=1", "", PEPTIDE "-r a.rst -x old.nc"), MD_BAD_INPUT, "old.nc exists");
    assert_ok(amber("igb=6", "", PEPTIDE "-r a.rst -x old.nc -inf old.info"));
    assert_fails(amber("ntb=1", "", PEPTIDE "-O -o old.out -r old.rst"), MD_BAD_INPUT, "needs a box");
    assert_fails(amber("igb=6", "", PEPTIDE "-O -o mdin"), MD_BAD_INPUT, "two of the job's files");
    assert_fails(amber("igb=6", "", PEPTIDE "-O -o new -r ./new"), MD_BAD_INPUT, "two of the job's files");
    assert_ok(amber("igb=6", "", PEPTIDE "-O -o old.out -r old.rst --single-point point.json"));
    for (int i = 0; i < 4; i++)
        assert_file_holds(kept[i], "precious\n");
    assert_ok(amber("igb=6, ntwx=1, ntwe=1", "", PEPTIDE "-O -o old.out -suffix 2"));
    assert_file_holds("old.out", "Total wall time");
    assert_file_holds("mden.2", "L9");
    assert_true(md_is_netcdf("mdcrd.2"));
    assert_fails(amber("igb=6", "", PEPTIDE "-O -o /dev/full"), MD_FAILED, "No space left");
}

static void bad_input_is_named_with_its_line(void **unused)
{
    (void)unused;
    static const char *const cases[][3] = {
        {"igb=6, nstlin=5", "",
         "mdin:3: nstlin is unknown in &cntrl, or not supported; did you mean nstlim?"},
        {"igb=6, ifqnt=1", "", "mdin:3: ifqnt=1 is not supported"},
        {"igb=6, ntt=9", "", "mdin:3: ntt=9 is not supported"},
        {"igb=6, gamma_ln=1", "", "mdin:3: gamma_ln=1 needs ntt=3"},
        {"igb=6, nstlim=1.5", "", "mdin:3: nstlim takes a whole number"},
        {"igb=6, nstlim=10,000", "", "mdin:3: nstlim takes one value"},
        {"igb=6, irest=1", "", "mdin:3: irest=1 needs"},
        {"igb=6, irest=1, ntx=5", "", "mdin:3: ntx=5 needs velocities"},
        {"igb=6, lj1264=1", "", "mdin:3: lj1264=1 needs LENNARD_JONES_CCOEF"},
        {"igb=6", " &ewlad order=6 /\n", "mdin:5: &ewlad is unknown"},
        {"igb=6, ntr=1", "", "mdin:3: ntr=1 needs restraintmask"},
        {"igb=6, ntr=1, restraintmask=':1 &'", "", "mdin:3: restraintmask: expected"},
        {"igb=6, ntr=1", "Title\nRES 1 2\nEND\nEND\n", "mdin:6: the line before must hold"},
        {"igb=6, ntr=1", "Title\n1.0\nLRES 1 2\nEND\nEND\n", "mdin:7: expected RES, ATOM, FIND or END"},
        {"igb=6, ntr=1", "A\n1\nRES 1\nEND\nEnd cap\n1\nRSE 5\nEND\nEND\n", "mdin:11: expected RES"},
        {"igb=6, nmropt=1", " &wt type='VDW', value1=0.5 /\n", "mdin:5: &wt type='VDW' is not supported"},
        {"igb=6, nmropt=1", "NOESY=peaks\n", "mdin:5: NOESY=peaks is not supported"},
        {"igb=6, nmropt=1", " &rst iat=1,43 /\n", "mdin:5: atom 2 of this restraint does not exist"},
        {"igb=6, nmropt=1", " &rst iat=1,4, ialtd=1 /\n", "mdin:5: ialtd=1"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(amber(cases[i][0], cases[i][1], PEPTIDE "-O"), MD_BAD_INPUT, cases[i][2]);
    assert_fails(amber("igb=6", "", PEPTIDE "-O -cpin x"), MD_BAD_INPUT, "-cpin");
    assert_ok(
        amber("igb=6, ifqnt=0, nsnb=10, watnam='WAT', vlimit=20", " &qmmm qmcharge=0 /\n", PEPTIDE "-O"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dynamics_from_rest_follow_sander),
        cmocka_unit_test(born_models_follow_sander),
        cmocka_unit_test(mesh_and_molecular_pressure_follow_sander),
        cmocka_unit_test(a_restart_of_either_kind_continues_the_run),
        cmocka_unit_test(the_last_frame_is_the_wrapped_restart),
        cmocka_unit_test(groups_come_before_or_after_disang),
        cmocka_unit_test(the_temperature_follows_its_ramp_and_returns),
        cmocka_unit_test(every_thermostat_reaches_its_temperature),
        cmocka_unit_test(thermostats_print_the_kinetic_energy_of_the_mean_velocities),
        cmocka_unit_test(ntt_1_prints_its_effect_between_scalings),
        cmocka_unit_test(ntt_11_draws_the_kinetic_energy_anew_after_each_tautp),
        cmocka_unit_test(nscm_stops_rotation_in_vacuum),
        cmocka_unit_test(minimisation_lowers_the_energy_and_writes_no_velocities),
        cmocka_unit_test(outputs_are_kept_without_the_flag_or_after_bad_input),
        cmocka_unit_test(bad_input_is_named_with_its_line),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, clean_up);
}
