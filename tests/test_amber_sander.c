/* What sander rebuilds, checks and accepts. All energies are those that sander 26 prints for the same files.
 */
#include "format/text.h"
#include "support/amber_job.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define VACUUM "ntb=0, cut=99, "
#define TEN_STEPS "nstlim=10, ntpr=10, ntc=2, ntf=2, dt=0.002, nscm=0, "
#define SQUEEZE "nstlim=4, ntpr=4, ntc=2, ntf=2, dt=0.002, nscm=0, ntp=1, taup=0.1, "
#define EXACT "-O --precision double --exact-mesh "
#define ALA3 "inputs/peptide/ala3.prmtop"
#define TRPCAGE "inputs/protein/trpcage.prmtop"
#define LAST_WEIGHT " &wt type='END' /\n"

static md_error err;

static int set_up(void **state)
{
    char data[PATH_MAX];
    return !realpath("tests/data/amber", data) || enter_scratch_folder(state) || symlink(data, "data");
}

/* Writes "edited", in which one value of a section differs. The new one fills its field. */
static void edit(const char *path, const char *flag, size_t index, const char *value)
{
    md_text text;
    assert_ok(md_text_open(&text, path, &err));
    assert_holds(text.contents, flag);
    char *format = strstr(strstr(text.contents, flag), "%FORMAT"), *at = strchr(format, '\n') + 1;
    const size_t width = strlen(value), per_line = 80 / width;
    at += index / per_line * 81 + index % per_line * width;
    while (*value)
        *at++ = *value++;
    scratch_file("edited", text.contents);
    md_text_close(&text);
}

static void edited_topologies_give_sanders_energy(void **unused)
{
    (void)unused;
    static const char keep[] = " &ewald chngmask=0 /\n";
    static const struct {
        const char *flag;
        size_t index;
        const char *value, *settings, *rest;
        double energy;
    } cases[] = {/* A 1-3 pair gives way to a distant one, or a 1-4 pair is struck from the list. */
                 {"EXCLUDED_ATOMS_LIST", 1, "      20", VACUUM, "", 27.2489},
                 {"EXCLUDED_ATOMS_LIST", 1, "      20", VACUUM, keep, 40.7315},
                 {"EXCLUDED_ATOMS_LIST", 1, "      20", "igb=6", "", 40.7315},
                 {"EXCLUDED_ATOMS_LIST", 4, "       0", VACUUM, "", 27.2489},
                 {"EXCLUDED_ATOMS_LIST", 4, "       0", VACUUM, keep, 19.9132},
                 /* Net charges of 0.006 and 0.019 e. */
                 {"FLAG CHARGE", 5, " -1.02391104E+01", VACUUM, "", 27.7468},
                 {"FLAG CHARGE", 5, " -1.02391104E+01", "igb=1", "", 2.4811},
                 {"FLAG CHARGE", 5, " -1.00000000E+01", VACUUM, "", 28.7450},
                 {"FLAG CHARGE", 5, " -1.00000000E+01", VACUUM "dielc=4", "", 52.7797},
                 {"DIHEDRAL_PERIODICITY", 0, " -1.00000000E+00", VACUUM, "", 40.6636},
                 {"SCEE_SCALE_FACTOR", 0, "  0.00000000E+00", VACUUM, "", 107.9827}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        describe_case("case %zu", i);
        edit(ALA3, cases[i].flag, cases[i].index, cases[i].value);
        assert_ok(amber(cases[i].settings, cases[i].rest, PEPTIDE EXACT "-p edited"));
        assert_near(logged(0, "EPtot"), cases[i].energy, 2e-4);
        assert_int_equal(strstr(log_text, "1 others in the topology are dropped") != NULL, i == 0);
    }
}

static void old_and_sliced_topologies_are_read(void **unused)
{
    (void)unused;
    assert_ok(amber(VACUUM, "", PEPTIDE EXACT "-p data/old.prmtop"));
    assert_near(logged(0, "EPtot"), 27.2489, 2e-4);
    assert_ok(amber(VACUUM, "", EXACT "-p data/sliced.prmtop -c data/sliced.rst7"));
    assert_near(logged(0, "EPtot"), -12.2198, 2e-4);
    assert_fails(amber(VACUUM, "", PEPTIDE "-O -p data/sliced.rst7"), MD_BAD_INPUT, "this is not a prmtop");
}

static void water_without_its_third_bond_is_not_run_as_rigid(void **unused)
{
    (void)unused;
    /* The last water's H-H bond becomes a bond to the water before. */
    edit(TRPCAGE, "BONDS_INC_HYDROGEN", 16441, "   16896");
    assert_fails(amber("ntc=2, ntf=2", "", PROTEIN "-O -p edited"), MD_BAD_INPUT, "is not such a triangle");
    assert_ok(amber("ntc=1", "", PROTEIN "-p edited --single-point point.json"));
}

static void belly_and_noshakemask_follow_sander(void **unused)
{
    (void)unused;
    static const struct {
        const char *settings, *rest, *files;
        double potential, temperature;
    } cases[] = {
        {TEN_STEPS VACUUM "ibelly=1, bellymask=':2-3'", "", PEPTIDE EXACT, -9.6358, 104.56},
        {TEN_STEPS VACUUM "ibelly=1, ntr=1", "Hold\n5.0\nRES 2\nEND\nEND\nMove\nRES 2 3\nEND\nEND\n",
         PEPTIDE EXACT, -9.4127, 100.26},
        {TEN_STEPS "ibelly=1, bellymask=':WAT'", " &ewald netfrc=0 /\n", PROTEIN EXACT, -21080.1062, 141.47},
        {TEN_STEPS VACUUM "noshakemask=':2'", "", PEPTIDE EXACT, 7.8175, 122.45}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        describe_case("%s", cases[i].settings);
        assert_ok(amber(cases[i].settings, cases[i].rest, cases[i].files));
        assert_near(logged(10, "EPtot"), cases[i].potential, 1e-3);
        assert_near(logged(10, "TEMP(K)"), cases[i].temperature, 0.02);
    }
}

static void extra_points_and_straight_angles_follow_sander(void **unused)
{
    (void)unused;
    static const struct {
        const char *name, *settings, *rest;
        double first, last;
    } cases[] = {{"lone_pairs", TEN_STEPS VACUUM, "", -13.5918, -13.7585},
                 {"lone_pairs", TEN_STEPS VACUUM, " &ewald chngmask=0 /\n", -19.7574, -19.9596},
                 {"five_sites", TEN_STEPS VACUUM "ntc=1, ntf=1, dt=0.0005", "", -3.7921, -3.8820}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char files[128];
        snprintf(files, sizeof files, EXACT "-p data/%s.prmtop -c data/%s.rst7", cases[i].name,
                 cases[i].name);
        describe_case("case %zu", i);
        assert_ok(amber(cases[i].settings, cases[i].rest, files));
        assert_near(logged(0, "EPtot"), cases[i].first, 2e-4);
        assert_near(logged(10, "EPtot"), cases[i].last, 2e-4);
    }
    assert_ok(amber(VACUUM, "", EXACT "-p data/co2.prmtop -c data/co2.rst7"));
    assert_near(logged(0, "EPtot"), 0.14, 2e-4);
}

static void restraints_follow_their_weight(void **unused)
{
    (void)unused;
    scratch_file("wells", " &rst iat=1,20, r1=0, r2=1, r3=2, r4=3, rk2=1, rk3=2 /\n");
    assert_ok(amber(TEN_STEPS "igb=6, nmropt=1",
                    " &wt type='REST', value1=0.5 /\n" LAST_WEIGHT "DISANG=wells\n", PEPTIDE EXACT));
    assert_near(logged(10, "EPtot"), 18.1717, 1e-3);
    static const char ramp[] =
        " &wt type='REST', istep1=2, istep2=20, value1=0.1, value2=5 /\n" LAST_WEIGHT "DISANG=wells\n";
    assert_ok(amber(TEN_STEPS "igb=6, nmropt=1", ramp, PEPTIDE EXACT));
    assert_near(logged(0, "NMR restraints: Bond"), 20.819, 1e-3);
    assert_near(logged(10, "NMR restraints: Bond"), 42.627, 1e-3);
    assert_near(logged(10, "EPtot"), 50.0426, 1e-3);
    assert_fails(amber("imin=1, maxcyc=9, igb=6, nmropt=1", ramp, PEPTIDE EXACT), MD_BAD_INPUT,
                 "REST changes");
}

static void temperatures_go_by_stairs_and_factors_and_later_lists_win(void **unused)
{
    (void)unused;
    assert_ok(
        amber("igb=6, nstlim=400, ntpr=10, dt=1e-5, ntt=1, tautp=1e-5, tempi=50, temp0=500, nmropt=1",
              " &wt type='TEMP0', istep1=0, istep2=300, value1=100, value2=400, iinc=100 /\n"
              " &wt type='TEMP0', istep1=120, istep2=160, value1=50, value2=800, imult=1 /\n" LAST_WEIGHT,
              PEPTIDE "-O"));
    static const double expected[][2] = {{100, 100.29}, {110, 200.39}, {130, 87.49}, {160, 698.46},
                                         {170, 200.20}, {300, 299.65}, {310, 499.49}};
    for (int i = 0; i < 7; i++)
        assert_near(logged((int)expected[i][0], "TEMP(K)"), expected[i][1], 0.01 * expected[i][1]);
}

/* sander averages over every step. The two printed steps alone would give -1269 bar. */
static void the_mean_pressure_comes_from_all_samples(void **unused)
{
    (void)unused;
    assert_ok(
        amber("nstlim=400, ntpr=200, ntc=2, ntf=2, dt=0.002, ntp=1, taup=1000, nscm=0", "", PROTEIN "-O"));
    assert_near(number_after(section("A V E R A G E S"), "PRESS"), -1689.8, 100);
    assert_near(number_after(section("A V E R A G E S"), "VIRIAL"), 3046.9, 120);
}

static void the_surface_follows_sander(void **unused)
{
    (void)unused;
    assert_ok(amber(VACUUM "igb=5, gbsa=1, surften=0.05, nstlim=10, ntpr=10", "",
                    EXACT "-p inputs/implicit/trpcage.prmtop -c inputs/implicit/trpcage.rst7"));
    assert_near(logged(0, "ESURF"), 88.9430, 2e-4);
    assert_near(logged(10, "ESURF"), 88.7916, 2e-4);
    assert_near(logged(10, "EKtot"), 107.3586, 2e-4);
}

static void all_unsupported_settings_are_named_at_once(void **unused)
{
    (void)unused;
    assert_fails(amber("igb=6, ifqnt=1, gbsa=2,\nntt=9, nmropt=1, icfe=1, icfe=0",
                       " &wt type='VDW', value1=0.5 /\n" LAST_WEIGHT "NOESY=peaks\n", PEPTIDE "-O"),
                 MD_BAD_INPUT, "mdin:3: ifqnt=1");
    static const char *const phrases[] = {"mdin:3: gbsa=2", "mdin:4: ntt=9", "mdin:6: &wt type='VDW'",
                                          "mdin:8: NOESY"};
    for (int i = 0; i < 4; i++)
        assert_holds(err.message, phrases[i]);
    assert_null(strstr(err.message, "icfe"));
}

static void settings_and_flags_without_effect_are_accepted(void **unused)
{
    (void)unused;
    assert_ok(amber(
        VACUUM "clambda=0.5, iamd=0, ethreshp=3, scmask=':1', lastist=9, ene_avg_sampling=1, nmropt=1",
        " &ewald skinnb=3, eedmeth=4 /\n &debugf do_debugf=0 /\n &wt type='VDW', value1=1 /\n" LAST_WEIGHT,
        PEPTIDE EXACT "-amd amd.log -rem 0 -l log"));
    assert_near(logged(0, "EPtot"), 27.2489, 2e-4);
    assert_fails(amber(VACUUM, "", PEPTIDE "-O -rem 1"), MD_BAD_INPUT, "-rem");
}

/* process_minout.perl takes the third word of this line. */
static void the_log_of_a_minimisation_has_its_cycles(void **unused)
{
    (void)unused;
    assert_ok(amber("imin=1, igb=6, maxcyc=20, ncyc=5", "", PEPTIDE "-O"));
    assert_logged("\n     maxcyc  =        20, ncyc    =         5");
}

/* Had it moved hydrogen groups, the bonds would have shrunk with the box. */
static void the_weak_barostat_begins_with_whole_molecules(void **unused)
{
    (void)unused;
    assert_ok(amber(SQUEEZE, "", PROTEIN "-O --exact-mesh"));
    assert_near(logged(4, "BOND"), 23.7770, 2e-3);
    assert_near(logged(4, "VOLUME"), 56078.55, 0.3);
}

static void a_belly_can_be_squeezed(void **unused)
{
    (void)unused;
    assert_ok(amber(SQUEEZE "ibelly=1, bellymask=':WAT'", "", PROTEIN "-O --exact-mesh"));
    assert_near(logged(4, "PRESS"), -2008.5, 3);
    assert_near(logged(4, "VOLUME"), 56079.76, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edited_topologies_give_sanders_energy),
        cmocka_unit_test(the_weak_barostat_begins_with_whole_molecules),
        cmocka_unit_test(a_belly_can_be_squeezed),
        cmocka_unit_test(old_and_sliced_topologies_are_read),
        cmocka_unit_test(water_without_its_third_bond_is_not_run_as_rigid),
        cmocka_unit_test(belly_and_noshakemask_follow_sander),
        cmocka_unit_test(extra_points_and_straight_angles_follow_sander),
        cmocka_unit_test(restraints_follow_their_weight),
        cmocka_unit_test(temperatures_go_by_stairs_and_factors_and_later_lists_win),
        cmocka_unit_test(the_mean_pressure_comes_from_all_samples),
        cmocka_unit_test(the_surface_follows_sander),
        cmocka_unit_test(all_unsupported_settings_are_named_at_once),
        cmocka_unit_test(settings_and_flags_without_effect_are_accepted),
        cmocka_unit_test(the_log_of_a_minimisation_has_its_cycles),
    };
    return cmocka_run_group_tests(tests, set_up, clean_up);
}
