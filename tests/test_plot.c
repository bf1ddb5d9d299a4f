/* Reading the energies of logs, and the pages that show them. */
#include "format/log/energy_log.h"
#include "format/text.h"
#include "page/page.h"
#include "page/scale.h"
#include "support/namd_job.h"

#include <math.h>
#include <string.h>

static md_error err;
static md_energy_log energies;

#define DYNAMICS(i) (energies.dynamics.samples.at[i])
#define MINIMISATION(i) (energies.minimisation.samples.at[i])

static void read_file(const char *path, size_t dynamics, size_t minimisation)
{
    md_energy_log_free(&energies);
    energies = (md_energy_log){0};
    assert_ok(md_energy_log_read(&energies, path, &err));
    assert_int_equal(energies.dynamics.samples.count, dynamics);
    assert_int_equal(energies.minimisation.samples.count, minimisation);
}

static void read_text(const char *text, size_t dynamics, size_t minimisation)
{
    read_file(scratch_file("text.log", text), dynamics, minimisation);
}

static int tear_down(void **unused)
{
    md_energy_log_free(&energies);
    return clean_up(unused);
}

static void our_namd_log_has_time_and_density(void **unused)
{
    (void)unused;
    assert_ok(run_namd(BOX "temperature 300; timestep 1; outputEnergies 5\n"
                           "minimize 10; reinitvels 300; run 10; timestep 2; run 10\n",
                       "--threads 1", &err));
    read_text(log_text, 5, 3);
    assert_near(DYNAMICS(4).time, 0.04, 1e-12);
    assert_near(DYNAMICS(4).value[MD_LOG_POTENTIAL], logged(30, "POTENTIAL"), 0);
    assert_near(DYNAMICS(4).value[MD_LOG_GROUP_PRESSURE], logged(30, "GPRESSURE"), 0);
    assert_near(DYNAMICS(4).value[MD_LOG_DENSITY], WATERS * 18.0154 / 0.602214 / pow(12.8, 3), 1e-3);
}

static void our_amber_log_has_no_pressure_in_vacuum(void **unused)
{
    (void)unused;
    scratch_file("mdin", "\n&cntrl nstlim=20, ntpr=5, ntave=10, dt=0.0005, ntb=0, cut=99, tempi=300 /\n");
    assert_ok(command("amber -O -p inputs/peptide/ala3.prmtop -c inputs/peptide/ala3.rst7 --threads 1"));
    read_file("mdout", 5, 0);
    assert_near(DYNAMICS(4).time, 0.01, 1e-12);
    assert_ok(command("plot mdout"));
    assert_file_holds("plot.html", "No log gives a pressure.");
}

static void our_gromacs_log_takes_its_density_from_the_energy_file(void **unused)
{
    (void)unused;
    scratch_file("g.mdp", "nsteps = 4\ndt = 0.0001\nnstlog = 1\nnstenergy = 2\nrvdw = 0.9\nrcoulomb = 0.9\n"
                          "pcoupl = berendsen\ntau-p = 100\nref-p = 1\ncompressibility = 1e-9\n");
    assert_ok(command("gromacs -f g.mdp -c inputs/butanol/conf.gro -p inputs/butanol/topol.top -deffnm g "
                      "--threads 1"));
    read_file("g.log", 5, 0);
    assert_true(isnan(DYNAMICS(1).value[MD_LOG_DENSITY]));
    assert_near(DYNAMICS(2).value[MD_LOG_DENSITY], 0.9432, 1e-4); /* as gmx energy gives it */

    scratch_file("g.log", "Step Time\n2 0.0002\nEnergies (kJ/mol)\nPotential\n-1.0\n"); /* another run */
    read_file("g.log", 1, 0);
    assert_true(isnan(DYNAMICS(0).value[MD_LOG_DENSITY]));
}

#define TITLE "ETITLE: TS KINETIC TOTAL TEMP POTENTIAL TEMPAVG\n"
#define STEP(step, potential) "ENERGY: " #step " 1 0 300 " #potential " 300\n"

static void namd_logs_may_be_resumed_restarted_and_damaged(void **unused)
{
    (void)unused;
    static const char text[] = "Info: TIMESTEP     2\r\n" TITLE STEP(0, 1) STEP(10, 2) STEP(20, 99)
        STEP(30, 99) "ENERGY: 40 1 0 3Info: NAMD 3 started\n" TITLE STEP(20, 3)
            STEP(30, 9999999999.9999)                                 /* resumed */
        STEP(0, 5) STEP(10, -nan) STEP(20, 7) "ENERGY: 30 1 0 300 8"; /* restarted */
    read_text(text, 7, 0);
    const double potential[] = {1, 2, 3, INFINITY, 5, INFINITY, 7}, step[] = {0, 10, 20, 30, 30, 40, 50};
    for (int i = 0; i < 7; i++) {
        assert_true(DYNAMICS(i).value[MD_LOG_POTENTIAL] == potential[i]);
        assert_near(DYNAMICS(i).time, 0.002 * step[i], 1e-12);
    }
    assert_true(energies.replaced == 2 && energies.restarts == 1 && energies.damaged == 2);
    assert_ok(command("plot text.log"));
    assert_logged("2 records with a value that overflowed");
    assert_file_holds("plot.html", "mean 3.6 kcal/mol, s.d. 2.2");
}

static void namd_needs_no_title_and_no_word_of_a_minimisation(void **unused)
{
    (void)unused;
#define UNTITLED(step, kinetic)                                                                              \
    "ENERGY: " #step " 1 2 3 4 5 6 7 8 " #kinetic " 10 11 12 13 14 15 16 17 18 19\n"
    read_text(UNTITLED(0, 0) UNTITLED(1, 0) UNTITLED(2, 0) UNTITLED(2, 9), 1, 3);
    assert_true(DYNAMICS(0).value[MD_LOG_POTENTIAL] == 12 && DYNAMICS(0).value[MD_LOG_VOLUME] == 17);
    assert_true(isnan(DYNAMICS(0).time));
    read_text(UNTITLED(0, 0) UNTITLED(1, 9), 2, 0); /* dynamics from rest */
}

#define BLOCK(step, time, pressure, potential, virial)                                                       \
    " NSTEP =" step "   TIME(PS) =  " time "  TEMP(K) =   301.50  PRESS =" pressure "\n"                     \
    " Etot   =  -5.0000  EKtot   =  2.0000  EPtot      =" potential "\n"                                     \
    " EKCMT  =   0.0000  VIRIAL  =  " virial "  VOLUME     =  900.0000\n"                                    \
    "                     Density    =  0.9870\n -----------\n\n"

static void amber_averages_and_absent_pressures_are_not_data(void **unused)
{
    (void)unused;
    static const char *const parts[] = {
        BLOCK(" 10", "1.000", "  0.0", " -7.0000", "0.0000"),
        "      A V E R A G E S   O V E R      10 S T E P S\n\n",
        BLOCK(" 10", "1.000", " 50.0", " -9.0000", "1.0000"),
        "      R M S  F L U C T U A T I O N S\n\n",
        BLOCK(" 10", "1.000", " 50.0", "  0.5000", "1.0000"),
        BLOCK("********", "2.000", "  0.0", "*********", "1.0000"),
        " NSTEP =100000030   TIME(PS) =  3.000  TEMP(K) =   302.00  PRESS = -12"};
    FILE *file = create("a.out");
    for (size_t p = 0; p < sizeof parts / sizeof *parts; p++)
        fputs(parts[p], file);
    fclose(file);
    read_file("a.out", 3, 0);
    assert_true(DYNAMICS(0).value[MD_LOG_POTENTIAL] == -7 && DYNAMICS(0).value[MD_LOG_DENSITY] == 0.987);
    assert_true(isnan(DYNAMICS(0).value[MD_LOG_PRESSURE]) && DYNAMICS(1).value[MD_LOG_PRESSURE] == 0);
    assert_true(isinf(DYNAMICS(1).value[MD_LOG_POTENTIAL]) && DYNAMICS(1).time == 2);
    assert_true(DYNAMICS(2).step == 100000030 && isnan(DYNAMICS(2).value[MD_LOG_PRESSURE]));
}

static void amber_minimisations_get_their_digits_from_the_terms(void **unused)
{
    (void)unused;
#define HEADING "   NSTEP       ENERGY          RMS            GMAX         NAME    NUMBER\n"
#define LAST                                                                                                 \
    HEADING                                                                                                  \
    "   50  -1.2346E+04  1.0E+00  2.5E+01  O  4\n\n BOND = 1.0000  1-4 EEL = -12346.6789\n EAMBER = 5\n"
    read_text(HEADING "    1   5.0000E+09  1.0E+00  2.0E+00  O  4\n\n BOND = 1.0  VDWAALS = *****\n" LAST
                      "   FINAL RESULTS\n" LAST,
              0, 2);
    assert_near(MINIMISATION(0).value[MD_LOG_POTENTIAL], 5e9, 0);
    assert_near(MINIMISATION(1).value[MD_LOG_POTENTIAL], -12345.6789, 1e-9);
    assert_near(MINIMISATION(1).value[MD_LOG_LARGEST_FORCE], 25, 0);
}

static void gromacs_averages_and_rejected_steps_are_not_data(void **unused)
{
    (void)unused;
#define AT(step, time) "           Step           Time\n              " step "        " time "\n\n"
#define ENERGIES(potential, second, value)                                                                   \
    "   Energies (kJ/mol)\n      Potential" second " Pres. DC (bar) Pressure (bar)\n   " potential           \
    "    " value "   -3.00000e+02    2.50000e+01\n\n"
#define MOVING(potential) ENERGIES(potential, "    Kinetic En.", "8.36800e+00")
#define STILL(potential) ENERGIES(potential, "   Constr. rmsd", "1.00000e-06")
    read_text(AT("0", "0.00000") STILL("-4.18400e+00") AT("1", "1.00000") AT("2", "2.00000")
                  STILL("-8.36800e+00"),
              0, 2);
    assert_near(MINIMISATION(1).step, 2, 0);
    read_text(AT("5", "0.01000") "Writing checkpoint, step 5\n\n" MOVING("-4.18400e+00")
                  AT("6", "0.01200") "\t<====  A V E R A G E S  ====>\n" MOVING("-9.00000e+00"),
              1, 0);
    assert_near(DYNAMICS(0).value[MD_LOG_POTENTIAL], -1, 1e-12);
    assert_near(DYNAMICS(0).value[MD_LOG_PRESSURE], 25, 0);
    assert_ok(command("plot text.log"));
    assert_file_holds("plot.html", "mean 8.3680 kJ/mol");
}

static void logs_are_replicas_unless_they_are_joined(void **unused)
{
    (void)unused;
    scratch_file("<i>\xFF.log", TITLE STEP(0, 10) STEP(10, 12));
    scratch_file("two.log", TITLE STEP(0, 20) STEP(10, 22));
    scratch_file("new.log", "Info: starting\n");
    assert_ok(command("plot <i>\xFF.log two.log new.log"));
    assert_logged("new.log: no energies");
    assert_file_holds("plot.html", "&#60;i&#62;\uFFFD.log <small>mean 11.0 kcal/mol");
    assert_file_holds("plot.html", "two.log <small>mean 21.0 kcal/mol");
    assert_ok(command("plot --join <i>\xFF.log two.log"));
    assert_file_holds("plot.html", "mean 16.0 kcal/mol");
    assert_file_holds("plot.html", "\"middle\">20</text>");
}

static void columns_of_one_name_keep_apart(void **unused)
{
    (void)unused;
    scratch_file("two.colvars.traj", "# step x0_d x0_d\n0 1 5\n# step x0_d x0_d\n10 1 5\n");
    assert_ok(command("plot two.colvars.traj"));
    md_text page;
    int curves = 0;
    assert_ok(md_text_open(&page, "plot.html", &err));
    for (const char *entry = page.contents; (entry = strstr(entry, "<span>two.colvars.traj")); entry++)
        curves++;
    md_text_close(&page);
    assert_int_equal(curves, 2);
}

static void only_our_own_pages_are_replaced(void **unused)
{
    (void)unused;
    scratch_file("run.log", TITLE STEP(0, 1));
    scratch_file("mine.html", "<!DOCTYPE html>\nprecious\n");
    assert_fails(command("plot run.log -o mine.html"), MD_BAD_INPUT, "is not a page that anymd made");
    assert_fails(command("plot run.log --force -o ./run.log"), MD_BAD_INPUT, "is an input");
    assert_fails(command("plot inputs/README.md --force -o mine.html"), MD_BAD_INPUT, "no energies");
    assert_fails(command("plot run.log absent.log"), MD_BAD_INPUT, "absent.log");
    assert_fails(command("plot"), MD_BAD_INPUT, "needs a log");
    assert_file_holds("mine.html", "precious");
    assert_ok(command("plot run.log -o mine.html --force"));
    assert_ok(command("plot run.log -o mine.html"));
}

static void a_long_log_makes_a_small_page_that_keeps_its_extremes(void **unused)
{
    (void)unused;
    FILE *file = create("long.log");
    fputs("ETITLE: TS TEMP TEMPAVG\n", file);
    for (int step = 0; step <= 100000; step++)
        fprintf(file, "ENERGY: %d %d 0\n", step, step == 25030 ? 400 : step == 75030 ? 200 : 290 + step % 21);
    fclose(file);
    assert_ok(command("plot long.log"));
    md_text page;
    assert_ok(md_text_open(&page, "plot.html", &err));
    assert_true(page.size < 30000);
    /* Of 4000 units each way, with margins of a twentieth of the range above and below. */
    assert_holds(page.contents, "L1001 182L");
    assert_holds(page.contents, "L3001 3818L");
    md_text_close(&page);
}

static void ticks_are_round_and_within_their_axis(void **unused)
{
    (void)unused;
    static const double ranges[][2] = {
        {0, 0}, {300, 300}, {0.9871, 0.9902}, {-72431.5, -72431.4}, {-1e99, 1e99}};
    for (size_t r = 0; r < sizeof ranges / sizeof *ranges; r++) {
        const md_scale s = md_scale_linear(ranges[r][0], ranges[r][1], 7, false);
        const double leading = round(1e6 * s.step / pow(10, floor(log10(s.step) + 1e-9))) / 1e6;
        assert_in_range(s.tick_count, 2, 7);
        assert_true(leading == 1 || leading == 2 || leading == 5);
        assert_true(md_scale_place(&s, s.tick[0]) > -1e-6 &&
                    md_scale_place(&s, s.tick[s.tick_count - 1]) < 1 + 1e-6);
    }
    const md_scale decades = md_scale_logarithmic(3000, 1029000, 5);
    assert_true(decades.tick_count == 3 && decades.tick[0] == 1e4 && decades.tick[2] == 1e6);
    assert_string_equal(md_numeral_of(-1234567.891, 1).text, "\u22121,234,567.9");
    assert_string_equal(md_numeral_of(-0.001, 1).text, "0.0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_namd_log_has_time_and_density),
        cmocka_unit_test(our_amber_log_has_no_pressure_in_vacuum),
        cmocka_unit_test(our_gromacs_log_takes_its_density_from_the_energy_file),
        cmocka_unit_test(namd_logs_may_be_resumed_restarted_and_damaged),
        cmocka_unit_test(namd_needs_no_title_and_no_word_of_a_minimisation),
        cmocka_unit_test(amber_averages_and_absent_pressures_are_not_data),
        cmocka_unit_test(amber_minimisations_get_their_digits_from_the_terms),
        cmocka_unit_test(gromacs_averages_and_rejected_steps_are_not_data),
        cmocka_unit_test(logs_are_replicas_unless_they_are_joined),
        cmocka_unit_test(columns_of_one_name_keep_apart),
        cmocka_unit_test(only_our_own_pages_are_replaced),
        cmocka_unit_test(a_long_log_makes_a_small_page_that_keeps_its_extremes),
        cmocka_unit_test(ticks_are_round_and_within_their_axis)};
    return cmocka_run_group_tests(tests, write_inputs, tear_down);
}
