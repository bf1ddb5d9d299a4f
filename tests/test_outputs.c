/* Details of the files that jobs write, and changes to Colvars between runs. */
#include "format/amber/rst7.h"
#include "run/progress.h"
#include "run/stage.h"
#include "support/files.h"
#include "support/water_job.h"

#include <math.h>
#include <string.h>

static md_error err;

/* The second water lies outside the box, and shares an entry of ATOMS_PER_MOLECULE with the first. */
static void iwrap_moves_the_molecules_that_the_topology_lists(void **unused)
{
    (void)unused;
    water_box box = water_on_grid(3.2);
    for (int a = 0; a < ATOMS; a++)
        box.position[a] = md_vec_add(box.position[a], md_vec_of(a / 3 == 1 ? 13.8 : 1, 1, 1));
    for (int merged = 0; merged < 2; merged++) {
        water_write(&box);
        FILE *prmtop = fopen("w.prmtop", "a");
        assert_non_null(prmtop);
        fprintf(prmtop, "%%FLAG SOLVENT_POINTERS\n%%FORMAT(3I8)\n%8d%8d%8d\n", 1, WATERS - merged, 2);
        fprintf(prmtop, "%%FLAG ATOMS_PER_MOLECULE\n%%FORMAT(1I8)\n");
        for (int m = merged; m < WATERS; m++)
            fprintf(prmtop, "%8d\n", merged && m == 1 ? 6 : 3);
        fclose(prmtop);
        assert_ok(water_run(AMBER, ((water_settings){[AMBER] = "nstlim=1, iwrap=1"}), ""));
        md_state end = water_end(AMBER);
        assert_near(end.position[3].x - end.position[0].x, merged ? 16 : 3.2, 0.05);
        md_state_free(&end);
    }
}

static void xst_lines_fall_on_multiples_of_the_interval(void **unused)
{
    (void)unused;
    assert_ok(namd(BOX "temperature 0; firsttimestep 2; XSTfreq 4; run 6", ""));
    assert_file_holds("out.xst", "o_z\n4 12.8");
    assert_ok(namd(BOX "temperature 0; firsttimestep 8; XSTfreq 4; run 6", ""));
    assert_file_holds("out.xst", "o_z\n8 12.8");
}

#define SPRING(name, more)                                                                                   \
    "colvarsTrajFrequency 2\ncolvar {\n name " name "\n distance {\n group1 { atomNumbers 1 }\n"             \
    "group2 { atomNumbers 4 }\n}\n}\nharmonic {\n colvars " name "\n forceConstant 2\n" more "\n}\n"
#define COLVARS FILES "temperature 0; seed 1; colvars on; outputEnergiesPrecision 8\n"

/* The two oxygens are 3.2 A apart. */
static void cv_changes_the_biases_before_and_between_runs(void **unused)
{
    (void)unused;
    scratch_file("one.col", SPRING("a", "centers 5"));
    scratch_file("two.col", SPRING("b", "centers 4"));
    const struct {
        const char *script;
        double energy;
    } cases[] = {
        {COLVARS "colvarsConfig one.col; run 0; cv reset; cv configfile two.col; run 0", 0.8 * 0.8},
        {COLVARS "colvarsConfig one.col; run 0; cv configfile two.col; run 0", 1.8 * 1.8 + 0.8 * 0.8},
        {COLVARS "colvarsConfig one.col; run 0; cv reset; run 0", 0},
        {COLVARS "run 0; cv configfile two.col; run 0", 0.8 * 0.8},
        {COLVARS "colvarsConfig one.col; cv reset; cv configfile two.col; run 0", 0.8 * 0.8}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        describe_case("case %zu", c);
        assert_ok(namd(cases[c].script, "--precision double"));
        assert_near(logged(0, "MISC"), cases[c].energy, 1e-7);
    }
    assert_fails(namd(COLVARS "cv configfile one.col; run 0; cv configfile one.col", ""), MD_BAD_INPUT,
                 "is taken");
    assert_fails(namd(COLVARS "cv delete", ""), MD_BAD_INPUT, "cv delete is not supported");
    assert_fails(namd(FILES "cv reset", ""), MD_BAD_INPUT, "needs colvars on");
}

static void a_pull_from_cv_starts_there_and_resumes(void **unused)
{
    (void)unused;
    scratch_file("one.col", SPRING("a", "centers 5"));
    scratch_file("pull.col",
                 SPRING("b", "centers 3\n targetCenters 4\n targetNumSteps 8\n outputCenters on"));
    const char script[] = COLVARS "cv configfile one.col; run 5; cv reset; cv configfile pull.col; run 5";
    assert_ok(namd(script, ""));
    assert_file_holds("out.colvars.traj", "x0_b");
    assert_file_holds("out.colvars.traj", "3.62500000000000e+00");
    int stops = 0;
    while (namd(script, stops ? "--max-hours 1e-12 --resume" : "--max-hours 1e-12") != MD_OK)
        assert_true(++stops < 20 && strstr(err.message, "time limit"));
    assert_true(stops > 5);
    assert_same_file("out.colvars.traj", "out.colvars.traj.BAK");
    assert_same_file("out.coor", "out.coor.BAK");
}

static void an_endless_run_shows_no_end(void **unused)
{
    (void)unused;
    for (int endless = 0; endless < 2; endless++) {
        md_progress progress = {.terminal = fopen("terminal", "w")};
        assert_non_null(progress.terminal);
        md_progress_expect(&progress, 0, endless ? MD_ENDLESS : 4);
        progress.began = progress.shown -= 1000;
        md_progress_show(&progress, 1, 1000);
        assert_int_equal(fclose(progress.terminal), 0);
        assert_file_holds("terminal", endless ? "step 1, " : "step 1 of 4 (25%), ");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(iwrap_moves_the_molecules_that_the_topology_lists),
        cmocka_unit_test(xst_lines_fall_on_multiples_of_the_interval),
        cmocka_unit_test(cv_changes_the_biases_before_and_between_runs),
        cmocka_unit_test(a_pull_from_cv_starts_there_and_resumes),
        cmocka_unit_test(an_endless_run_shows_no_end),
    };
    return cmocka_run_group_tests(tests, write_inputs, clean_up);
}
