/* --resume among the files of earlier runs: it reports no work that was not done, and loses no back-up. */
#include "support/files.h"
#include "support/water_job.h"

#include <string.h>

static md_error err;

#define PEPTIDE "amber -O -p inputs/peptide/ala3.prmtop --device host --threads 1 --resume "
#define START "inputs/peptide/ala3.rst7"

static const char *const checkpoints[DIALECTS] = {"out.cpt", "restrt.cpt", "out.cpt"};

static const water_settings warm = {
    "langevin on; langevinDamping 5; langevinTemp 300; seed 1; run 6",
    "ntt=3, gamma_ln=5, temp0=300, ig=1, nstlim=6",
    "integrator = sd\ntc-grps = System\ntau-t = 1\nref-t = 300\nld-seed = 1\nnsteps = 6\n"};

static void write_water(double hydrogen_mass)
{
    water_box box = water_on_grid(3.2);
    box.hydrogen_mass = hydrogen_mass;
    water_write(&box);
}

static void a_finished_job_is_not_taken_for_another(void **unused)
{
    (void)unused;
    const water_settings hot = {
        "langevin on; langevinDamping 5; langevinTemp 400; seed 1; run 6",
        "ntt=3, gamma_ln=5, temp0=400, ig=1, nstlim=6",
        "integrator = sd\ntc-grps = System\ntau-t = 1\nref-t = 400\nld-seed = 1\nnsteps = 6\n"};
    const water_settings traced = {
        "langevin on; langevinDamping 5; langevinTemp 300; seed 1; DCDfreq 2; run 6",
        "ntt=3, gamma_ln=5, temp0=300, ig=1, nstlim=6, ntwx=2",
        "integrator = sd\ntc-grps = System\ntau-t = 1\nref-t = 300\nld-seed = 1\nnsteps = 6\nnstxout = 2\n"};
    for (dialect d = 0; d < DIALECTS; d++) {
        write_water(1.008);
        assert_ok(water_run(d, warm, ""));
        copy(checkpoints[d], "first.cpt");
        assert_fails(water_run(d, hot, "--resume"), MD_BAD_INPUT, "had other settings");
        assert_fails(water_run(d, warm, "--resume --seed 2"), MD_BAD_INPUT, "another seed");
        assert_fails(water_run(d, traced, "--resume"), MD_BAD_INPUT, "had other outputs");
        assert_fails(water_run(d, warm, "--resume --steps 4"), MD_BAD_INPUT,
                     d == NAMD ? "does not lead to step 6" : "beyond this job's end");
        write_water(2);
        assert_fails(water_run(d, warm, "--resume"), MD_BAD_INPUT, "had other masses");
        write_water(1.008);
        assert_ok(water_run(d, warm, "--resume --precision double"));
        assert_logged("nothing is left to do");
        assert_same_file(checkpoints[d], "first.cpt");
    }
}

static void every_command_of_a_script_counts(void **unused)
{
    (void)unused;
#define SCRIPT(first, draw, name)                                                                            \
    BOX "temperature 300; seed 1; langevin on; langevinDamping 5; langevinTemp " first                       \
        "; run 2; output " name "; reinitvels " draw "; langevinTemp 300; run 2"
    assert_ok(namd(SCRIPT("200", "100", "a"), ""));
    assert_fails(namd(SCRIPT("250", "100", "a"), "--resume"), MD_BAD_INPUT, "had other settings");
    assert_fails(namd(SCRIPT("200", "150", "a"), "--resume"), MD_BAD_INPUT, "had other settings");
    assert_fails(namd(SCRIPT("200", "100", "b"), "--resume"), MD_BAD_INPUT, "had other outputs");
    assert_ok(namd(SCRIPT("200", "100", "a"), "--resume"));
    assert_logged("nothing is left to do");
}

static void a_piece_is_not_taken_for_the_one_before(void **unused)
{
    (void)unused;
    scratch_file("mdin", "\n &cntrl ntb=0, nstlim=4, ntwx=2, tempi=100 /\n");
    copy(START, "x.rst");
    assert_ok(command(PEPTIDE "-c x.rst -r x.rst -o x.out -x x1.nc"));
    assert_fails(command(PEPTIDE "-c x.rst -r x.rst -o x.out -x x2.nc"), MD_BAD_INPUT, "x2.nc is missing");

    /* A result of another name is written, even over a file that is there. */
    assert_ok(command(PEPTIDE "-c " START " -r y.rst -o y.out"));
    scratch_file("stale.rst", "stale");
    assert_ok(command(PEPTIDE "-c " START " -r stale.rst -o y.out"));
    assert_same_file("stale.rst", "y.rst");

    assert_fails(command(PEPTIDE "-c " START " -o z.out --max-hours 1e-12"), MD_FAILED, "time limit");
    assert_fails(command(PEPTIDE "-c y.rst -o z.out"), MD_BAD_INPUT, "did not start from y.rst");

    scratch_file("mdin", "\n &cntrl ntb=0, imin=1, maxcyc=4 /\n");
    assert_ok(command(PEPTIDE "-c " START " -o min.out"));
    scratch_file("mdin", "\n &cntrl ntb=0, imin=1, maxcyc=40 /\n");
    assert_fails(command(PEPTIDE "-c " START " -o min.out"), MD_BAD_INPUT, "had other settings");
}

/* It fails after its last run while the file `fail` exists, which leaves what a kill would. */
#define FRAGILE(settings)                                                                                    \
    BOX "temperature 300; colvars on; colvarsConfig c.col; " settings                                        \
        "; run 6; velDCDfreq 2; XSTfreq 2; run 2\n"                                                          \
        "output early; if {[file exists fail]} abort"

static void assert_backed_up(const char *const *names)
{
    for (; *names; names++) {
        char backup[64], first[64];
        snprintf(backup, sizeof backup, "%s.BAK", *names);
        snprintf(first, sizeof first, "%s.first", *names);
        assert_same_file(backup, first);
    }
}

static void resuming_keeps_the_back_ups_of_an_unbroken_run(void **unused)
{
    (void)unused;
    const char *const names[] = {"out.dcd",    "out.veldcd", "out.xst", "out.colvars.traj",
                                 "early.coor", "out.coor",   "out.cpt", NULL};
    const char *const scripts[] = {FRAGILE("DCDfreq 2"), FRAGILE("DCDfreq 2; restartFreq 4")};
    scratch_file("c.col", "colvarsTrajFrequency 2\ncolvar {\n distance {\n group1 { atomNumbers 1 }\n"
                          "group2 { atomNumbers 4 }\n}\n}\n");
    for (int saves = 0; saves < 2; saves++) {
        assert_ok(namd(scripts[saves], "--seed 1"));
        for (const char *const *name = names; *name; name++) {
            char first[64];
            snprintf(first, sizeof first, "%s.first", *name);
            copy(*name, first);
        }
        scratch_file("fail", "");
        assert_fails(namd(scripts[saves], "--seed 2"), MD_FAILED, "abort");
        assert_fails(namd(scripts[saves], "--seed 2 --resume"), MD_FAILED, "abort");
        assert_int_equal(exists("out.cpt"), saves);
        assert_int_equal(remove("fail"), 0);
        assert_ok(namd(scripts[saves], "--seed 2 --resume"));
        assert_backed_up(names);
        assert_ok(namd(scripts[saves], "--seed 2 --resume --steps 12"));
        assert_backed_up(names);
        assert_true(!exists("out.cpt.lock"));
    }
    scratch_file("out.cpt", "anymd checkpoint");
    assert_ok(namd(scripts[1], "--seed 2 --resume --steps 12"));
    assert_logged("the previous checkpoint takes its place");
    assert_backed_up(names);
}

static void a_lock_of_release_0_1_loses_no_back_up(void **unused)
{
    (void)unused;
    scratch_file("old.cpt.lock", "A run of this job has begun its outputs.\n");
    scratch_file("old.dcd", "fragment");
    scratch_file("old.dcd.BAK", "first run");
    assert_ok(namd("structure w.psf; coordinates w.pdb; paraTypeCharmm on; parameters w.prm; exclude 1-3\n"
                   "cutoff 6; switching off; temperature 9; outputName old; DCDfreq 1; run 2",
                   "--resume"));
    assert_file_holds("old.dcd.BAK", "first run");
    assert_file_holds("#old.dcd.1#", "fragment");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_finished_job_is_not_taken_for_another),
        cmocka_unit_test(every_command_of_a_script_counts),
        cmocka_unit_test(a_piece_is_not_taken_for_the_one_before),
        cmocka_unit_test(resuming_keeps_the_back_ups_of_an_unbroken_run),
        cmocka_unit_test(a_lock_of_release_0_1_loses_no_back_up),
    };
    return cmocka_run_group_tests(tests, write_inputs, clean_up);
}
