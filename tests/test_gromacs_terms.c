/* The rarer terms of a GROMACS topology. Figures are those of GROMACS 2026.3 for tests/data/special. */
#include "format/text.h"
#include "support/gromacs_job.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LAST_SETTING "disre = simple"

static md_error err;
static edr_frame first, last;

static int set_up(void **state)
{
    char data[PATH_MAX];
    return !realpath("tests/data/special", data) || enter_scratch_folder(state) || symlink(data, "data");
}

/* Copies a file of data/, with one phrase replaced if the file has it. */
static bool copy_edited(const char *name, const char *phrase, const char *replacement)
{
    char path[64], edited[4096];
    md_text text;
    snprintf(path, sizeof path, "data/%s", name);
    assert_ok(md_text_open(&text, path, &err));
    const char *at = strstr(text.contents, phrase);
    if (at)
        snprintf(edited, sizeof edited, "%.*s%s%s", (int)(at - text.contents), text.contents, replacement,
                 at + strlen(phrase));
    scratch_file(name, at ? edited : text.contents);
    md_text_close(&text);
    return at != NULL;
}

static md_status run_edited(const char *phrase, const char *replacement)
{
    int edits = 0;
    static const char *const names[] = {"grompp.mdp", "topol.top", "table_a1.xvg"};
    for (int n = 0; n < 3; n++)
        edits += copy_edited(names[n], phrase, replacement);
    assert_int_equal(edits, 1);
    return command("gromacs --device host --threads 1 -nobackup -c data/conf.gro -r data/restraint.gro "
                   "-tableb data/table_b0.xvg table_a1.xvg data/table_d2.xvg");
}

/* The terms after 50 steps test the forces. */
static void every_term_has_its_name_place_and_energy(void **unused)
{
    (void)unused;
    static const struct {
        const char *name;
        double first, last;
    } terms[] = {
        {"Bond", 1.1442, 5.70671},
        {"Morse", 3.1918, 0.530408},
        {"Cubic Bonds", 0.0304758, 0.494784},
        {"Harmonic Pot.", 1.81597, 0.771105},
        {"FENE Bonds", 18.6581, 5.36474},
        {"Tab. Bonds", -29.9374, -29.3267},
        {"Tab. Bonds NC", 3.06904, 3.80838},
        {"Restraint Pot.", 5.28397, 4.96318},
        {"Restr. Angles", 3.8169, 6.34338},
        {"Lin. Angle", 6.46165, 2.10765},
        {"Bond-Cross", -2.12717, -10.5587},
        {"BA-Cross", 9.51549, -0.250011},
        {"Quartic Angles", 5.05383, 1.58844},
        {"Tab. Angles", 11.9972, 10.8192},
        {"Proper Dih.", 1.41374, 3.83614},
        {"Restr. Dih.", 0.699364, 0.131212},
        {"CBT Dih.", 0.514502, 1.24193},
        {"Tab. Dih.", 4.99887, 4.97679},
        {"LJ (SR)", -0.516082, -1.23354},
        {"Coulomb (SR)", 20.0378, 16.8481},
        {"Position Rest.", 1.5938, 0.827879},
        {"Flat-b. P-R.", 28.9391, 20.3848},
        {"Dis. Rest.", 164.531, 138.902},
        {"D.R.Viol. (nm)", 2.3386, 2.16159},
        {"Angle Rest.", 0.777339, 0.120572},
        {"Angle Rest. Z", 18.2631, 17.3541},
        {"Potential", 279.227, 205.752},
        {"Kinetic En.", 0.0306559, 73.4792},
        {"Pressure", -1.63903, 1.62271},
    };
    assert_ok(run_edited(LAST_SETTING, LAST_SETTING));
    assert_file_holds("md.log", "6 virtual sites");
    read_edr_frame(&first, "ener.edr", 0);
    read_edr_frame(&last, "ener.edr", 50);
    for (size_t t = 0; t < sizeof terms / sizeof *terms; t++) {
        describe_case("%s", terms[t].name);
        assert_near(edr_term(&first, terms[t].name)->value, terms[t].first, 1e-3);
        assert_near(edr_term(&last, terms[t].name)->value, terms[t].last, 3e-3);
        assert_true(t == 0 || edr_term(&first, terms[t].name) > edr_term(&first, terms[t - 1].name));
    }
}

static void a_restraint_may_pull_its_pairs_evenly(void **unused)
{
    (void)unused;
    assert_ok(run_edited(LAST_SETTING, LAST_SETTING "\ndisre-weighting = equal\ndisre-fc = 400"));
    read_edr_frame(&last, "ener.edr", 50);
    assert_near(edr_term(&last, "Potential")->value, 126.703, 3e-3);
}

static void faults_are_named(void **unused)
{
    (void)unused;
    static const char *const cases[][3] = {
        {LAST_SETTING, LAST_SETTING "\ndisre-tau = 10", "disre-tau must be 0"},
        {LAST_SETTING, "disre = ensemble", "ensemble is not supported"},
        {"4 5 8 0 30", "4 5 8 7 30", "ends in _b7.xvg"},
        {"\n30 ", "\n31 ", "table_a1.xvg:4: the first column must rise in even steps"},
        {"\n180 ", "\n#", "must go from 0 to 180"},
        {"2 2 1 -0.3", "2 2 9 -0.3", "has the geometry 9"},
        {"16 1 10", "16 2 11", "add up to more than zero"},
        {"16 1 10", "16 1 10\n16 1 9", "twice over"},
        {"[ pairs_nb", "[ constraints ]\n16 9 1 0.4\n[ pairs_nb", "acts on a virtual site"},
        {"11 1 2\n", "11 2\n", "must exclude them"},
        {"5 17 6 ", "5 17 1 ", "cannot join molecules"},
        {"5 17 6 ", "5 19 6 ", "an atom number"},
        {"[ angles ]\n4 5 18", "[ exclusions ]\n4 5 18", "cannot follow"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        describe_case("%s", cases[i][1]);
        assert_fails(run_edited(cases[i][0], cases[i][1]), MD_BAD_INPUT, cases[i][2]);
    }
}

static void a_torn_bond_stops_the_run(void **unused)
{
    (void)unused;
    assert_fails(run_edited("3 4 7 0.7", "3 4 7 0.2"), MD_FAILED, "too large to hold");
    assert_fails(run_edited("2 5 9 0", "1 10 9 0"), MD_FAILED, "too large to hold");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_term_has_its_name_place_and_energy),
        cmocka_unit_test(a_restraint_may_pull_its_pairs_evenly),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(a_torn_bond_stops_the_run),
    };
    return cmocka_run_group_tests(tests, set_up, clean_up);
}
