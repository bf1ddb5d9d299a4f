/* Minimisation beside sander 26, which printed all the numbers here for the same files. */
#include "support/amber_job.h"

#include <stdlib.h>
#include <string.h>

#define TRPCAGE "-p inputs/implicit/trpcage.prmtop -c inputs/implicit/trpcage.rst7 "

static md_error err;

typedef struct {
    double step, energy, rms, gmax, atom;
} result;

static result minimise(const char *settings, const char *options)
{
    char all[200], *at;
    snprintf(all, sizeof all, "imin=1, %s", settings);
    assert_ok(amber(all, "", options));
    result r;
    r.step = strtod(strchr(strstr(section("FINAL RESULTS"), "NSTEP"), '\n'), &at);
    r.energy = strtod(at, &at);
    r.rms = strtod(at, &at);
    r.gmax = strtod(at, &at);
    r.atom = strtod(strchr(at + strspn(at, " "), ' '), NULL);
    return r;
}

static void rms_and_gmax_are_sanders(void **unused)
{
    (void)unused;
    static const struct {
        const char *settings;
        double rms, gmax, atom;
    } cases[] = {{"maxcyc=1, igb=6", 20.091, 76.093, 21},
                 {"maxcyc=1, igb=6, ntc=2, ntf=2", 16.965, 51.484, 11},
                 {"maxcyc=1, igb=6, ntc=2, noshakemask=':1'", 17.087, 51.485, 11},
                 {"maxcyc=1, ntb=0, cut=99, ntc=2, ntf=2, ibelly=1, bellymask=':2'", 19.344, 51.489, 11}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const result r = minimise(cases[i].settings, PEPTIDE "-O");
        assert_near(r.rms, cases[i].rms, 0.003);
        assert_near(r.gmax, cases[i].gmax, 0.01);
        assert_near(r.atom, cases[i].atom, 0);
    }
}

/* The forces along rigid bonds never vanish, and sander counts them. */
static void drms_is_held_against_the_printed_rms(void **unused)
{
    (void)unused;
    result r = minimise("maxcyc=300, igb=6, drms=0.5", PEPTIDE "-O");
    assert_true(r.step < 300 && r.rms < 0.5);
    r = minimise("maxcyc=300, igb=6, drms=0.5, ntc=2, ntf=2", PEPTIDE "-O");
    assert_true(r.step == 300 && r.rms > 0.5);
    r = minimise("maxcyc=300, igb=6, drms=3, ntc=2, ntf=2", PEPTIDE "-O");
    assert_true(r.step < 300 && r.rms < 3);
}

static void truncated_potentials_end_as_low_as_in_sander(void **unused)
{
    (void)unused;
    static const struct {
        const char *settings;
        double steps, energy;
    } cases[] = {{"maxcyc=50, ntb=0, cut=12", 50, -303.39},
                 {"maxcyc=500, ncyc=250, ntb=0, cut=12", 500, -301.98},
                 {"maxcyc=200, ntb=0, cut=9, ntc=2, ntf=2", 200, -113.41},
                 {"maxcyc=300, igb=1, cut=12", 300, -641.52}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const result r = minimise(cases[i].settings, TRPCAGE "-O");
        assert_near(r.step, cases[i].steps, 0);
        assert_true(r.energy < cases[i].energy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rms_and_gmax_are_sanders),
        cmocka_unit_test(drms_is_held_against_the_printed_rms),
        cmocka_unit_test(truncated_potentials_end_as_low_as_in_sander),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, clean_up);
}
