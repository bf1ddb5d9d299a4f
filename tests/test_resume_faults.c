/* What goes wrong around checkpoints: damage, mismatches, second runs, full disks, signals and blow-ups. */
#include "format/output.h"
#include "support/resuming.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static md_error err;

#define PLAIN BOX "temperature 300; langevin on; langevinTemp 300; langevinDamping 5; DCDfreq 5; "

static void damage(const char *path)
{
    const contents whole = read_whole(path);
    whole.bytes[whole.size - 1000] ^= 1;
    scratch_bytes(path, whole.bytes, whole.size);
    free(whole.bytes);
}

static void a_damaged_checkpoint_gives_way_to_the_previous(void **unused)
{
    (void)unused;
    results r = {.phrase = "ENERGY:"};
    r.names = NAMES("out.coor", "out.dcd");
    /* The seed is drawn afresh, and must come from the checkpoint. */
    assert_fails(namd(PLAIN "run 20", AT_ONCE), MD_FAILED, "at step 1;");
    run_whole(&r, NAMD_JOB "--resume");
    damage("out.cpt");
    assert_ok(command(NAMD_JOB "--resume"));
    assert_logged("out.cpt is damaged");
    assert_logged("Resuming from out_prev.cpt at step 1");
    assert_same_files(&r);
    free_results(&r);
    damage("out.cpt"), damage("out_prev.cpt");
    assert_fails(command(NAMD_JOB "--resume"), MD_BAD_INPUT, "; and out_prev.cpt is damaged");
}

static void what_does_not_match_is_refused_or_named(void **unused)
{
    (void)unused;
    assert_ok(namd(PLAIN "run 10; run 10", ""));
    assert_fails(namd(PLAIN "run 5; run 30", "--resume"), MD_BAD_INPUT, "does not lead to step 20");
    assert_fails(namd(PLAIN "run 10", "--resume"), MD_BAD_INPUT, "does not lead to step 20");
    assert_fails(namd(PLAIN "run 10; run 11", "--resume --replicate 2 1 1"), MD_BAD_INPUT, "another system");
    scratch_file("run.mdp", DIPOLES);
    assert_fails(command(GROMACS_JOB "-cpi"), MD_BAD_INPUT, "another system");
    assert_ok(namd(PLAIN "run 10; run 11", "--resume --precision double"));
    assert_logged("ran in mixed precision, so this one continues it validly but not bit for bit");
    assert_ok(namd(PLAIN "run 10; langevinTemp 310; run 12", "--resume --precision double"));
    assert_logged("had other settings");
    assert_int_equal(truncate("out.dcd", 3000), 0);
    assert_fails(namd(PLAIN "run 10; run 13", "--resume"), MD_BAD_INPUT,
                 "out.dcd is missing, or is not the file");
    copy("out.cpt", "kept");
    assert_ok(namd(PLAIN "run 1", ""));
    assert_logged("Backed up out.cpt to out.cpt.BAK");
    results r = {0};
    r.names = NAMES("out.cpt.BAK"), r.file[0] = read_whole("kept");
    assert_same_files(&r);
    free_results(&r);
}

static void a_second_run_leaves_the_outputs_alone(void **unused)
{
    (void)unused;
    md_output held;
    assert_ok(md_output_open(&held, "out.cpt.lock", MD_OUTPUT_APPEND, &err));
    assert_fails(namd(PLAIN "run 10", "--resume"), MD_BAD_INPUT, "another run is using out.cpt");
    assert_ok(md_output_close(&held, &err));

    scratch_file("mdin", "\n &cntrl ntb=0, nstlim=2, ntwx=1 /\n");
    assert_ok(md_output_open(&held, "mdcrd", MD_OUTPUT_STREAM, &err));
    md_output_printf(&held, "frames");
    assert_ok(md_output_flush(&held, &err));
    assert_fails(command(AMBER_JOB "-O -o other"), MD_FAILED,
                 "cannot write mdcrd: another run is writing it");
    assert_ok(md_output_close(&held, &err));
    const contents kept = read_whole("mdcrd");
    assert_string_equal(kept.bytes, "frames");
    free(kept.bytes);
    /* That run ended before its first checkpoint, and its outputs are its own to replace. */
    assert_fails(command(AMBER_JOB "-o other"), MD_BAD_INPUT, "other exists");
    assert_ok(command(AMBER_JOB "-o other --resume"));
    assert_true(!exists("other.cpt.lock"));
    assert_fails(command(AMBER_JOB "-o third --resume"), MD_BAD_INPUT, "restrt exists");
}

static void a_full_disk_is_an_error_that_loses_nothing(void **unused)
{
    (void)unused;
    results r = {.phrase = "ENERGY:"};
    r.names = NAMES("out.coor", "out.dcd");
    scratch_file("run.namd", PLAIN "seed 1; restartFreq 20; run 200");
    run_whole(&r, NAMD_JOB);
    struct rlimit old;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &old), 0);
    const struct {
        rlim_t bytes;
        const char *message;
    } cases[] = {{20000, "out.cpt: File too large"}, {80000, "out.dcd: File too large"}};
    for (int i = 0; i < 2; i++) {
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){cases[i].bytes, old.rlim_max}), 0);
        const md_status status = command(NAMD_JOB);
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &old), 0);
        assert_fails(status, MD_FAILED, cases[i].message);
        assert_true(exists("out.cpt") == i && !exists("out.cpt.anymd.part"));
        assert_ok(command(NAMD_JOB "--resume"));
        assert_same_files(&r);
    }
    free_results(&r);
    scratch_file("run.mdp", DIPOLES);
    assert_fails(command(GROMACS_JOB "-cpo /dev/full"), MD_FAILED, "No space left");
}

static void signals_stop_a_run_with_a_checkpoint(void **unused)
{
    (void)unused;
    results r = {.phrase = "ENERGY:"};
    r.names = NAMES("out.coor", "out.dcd");
    const char *const names[] = {"TERM", "INT", "USR1"};
    scratch_file("run.namd", PLAIN "seed 1; run 7; run 7");
    run_whole(&r, NAMD_JOB);
    for (int s = 0; s < 3; s++) {
        char script[600];
        snprintf(script, sizeof script, PLAIN "seed 1; run 7; exec sh -c \"kill -%s [pid]\"; run 7",
                 names[s]);
        assert_fails(namd(script, ""), MD_FAILED, names[s]);
        assert_holds(err.message, "at step 7");
        assert_ok(namd(PLAIN "seed 1; run 7; run 7", "--resume"));
        assert_same_files(&r);
    }
    free_results(&r);
    scratch_file("mdin", "\n &cntrl ntb=0, nstlim=50, timlim=1e-9 /\n");
    assert_ok(command(AMBER_JOB "-O -o stdout"));
    assert_logged("stopped by the time limit");
}

static void a_blow_up_keeps_the_last_good_checkpoint(void **unused)
{
    (void)unused;
    assert_int_equal(remove("out.coor"), 0);
    assert_fails(namd(PLAIN "restartFreq 10; run 15; rescalevels 500; run 50", ""), MD_FAILED,
                 "unstable at step 1");
    assert_holds(err.message, " of WAT ");
    assert_true(!exists("out.coor") && !strcasestr(log_text, "nan"));
    assert_ok(namd(PLAIN "restartFreq 10; run 15; run 5", "--resume"));
    assert_logged("Resuming from out.cpt at step 10");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_damaged_checkpoint_gives_way_to_the_previous),
        cmocka_unit_test(what_does_not_match_is_refused_or_named),
        cmocka_unit_test(a_second_run_leaves_the_outputs_alone),
        cmocka_unit_test(a_full_disk_is_an_error_that_loses_nothing),
        cmocka_unit_test(signals_stop_a_run_with_a_checkpoint),
        cmocka_unit_test(a_blow_up_keeps_the_last_good_checkpoint),
    };
    return cmocka_run_group_tests(tests, set_up_resuming, clean_up);
}
