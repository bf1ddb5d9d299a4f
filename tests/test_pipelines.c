/* The NAMD pipelines in inputs/, with a few steps in each stage. */
#include "support/namd_job.h"

#include <glob.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static md_error err;

/* Scripts write beside themselves, so they run in a folder of links. */
static void link_example(const char *name)
{
    char pattern[64], target[256];
    glob_t files;
    snprintf(pattern, sizeof pattern, "inputs/%s/*", name);
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    assert_int_equal(mkdir(name, 0700), 0);
    for (size_t f = 0; f < files.gl_pathc; f++) {
        snprintf(target, sizeof target, "../%s", files.gl_pathv[f]);
        if (!strstr(target, "-out."))
            assert_int_equal(symlink(target, files.gl_pathv[f] + strlen("inputs/")), 0);
    }
    globfree(&files);
}

static void the_protein_goes_from_minimisation_to_production(void **unused)
{
    (void)unused;
    link_example("protein");
    setenv("STEPS", "10", 1);
    assert_ok(command("namd protein/equilibration.namd --device host +p1 --seed 1"));
    assert_true(logged(10, "POTENTIAL") < logged(0, "POTENTIAL") - 1000);
    assert_true(logged(10, "BOUNDARY") > 0.1);
    const double volume = logged(0, "VOLUME");
    assert_ok(command("namd protein/production.namd --device host +p1 --seed 1"));
    assert_near(logged(0, "VOLUME"), volume, 0);
    setenv("PIECE", "2", 1);
    assert_ok(command("namd protein/production.namd --device host +p1 --seed 1 --steps 0"));
    assert_true(fabs(logged(0, "VOLUME") - volume) > 1);
    unsetenv("PIECE");
}

/* Later stages differ from the third only in their constants. */
static void the_membrane_comes_out_of_its_overlaps(void **unused)
{
    (void)unused;
    link_example("membrane");
    setenv("STEPS", "50", 1);
    assert_ok(command("namd membrane/step1.namd --device host +p1 --seed 1 --steps 2"));
    assert_true(logged(0, "VDW") > 1e15 && logged(50, "POTENTIAL") < 0);
    assert_near(logged(0, "DIHED"), 1500, 500);
    assert_ok(command("namd membrane/step2.namd --device host +p1 --seed 1 --steps 0"));
    assert_ok(command("namd membrane/step3.namd --device host +p1 --seed 1 --steps 2"));
    assert_logged("Langevin piston");
    assert_true(logged(0, "MISC") > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_protein_goes_from_minimisation_to_production),
        cmocka_unit_test(the_membrane_comes_out_of_its_overlaps),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, clean_up);
}
