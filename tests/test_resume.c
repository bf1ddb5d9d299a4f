/* Stopping and resuming whole jobs of each dialect. bench/kills.py does the same with SIGKILL. */
#include "format/output.h"
#include "run/driver.h"
#include "support/files.h"
#include "support/gromacs_job.h"
#include "support/resuming.h"

#include <string.h>
#include <unistd.h>

static md_error err;

static void a_namd_script_resumes_in_every_command(void **unused)
{
    (void)unused;
    scratch_file("c.col", "colvarsTrajFrequency 8\ncolvar {\n distance {\n group1 { atomNumbers 1 }\n"
                          "group2 { atomNumbers 4 }\n}\n}\nharmonic {\n colvars colvar1\n centers 3\n"
                          "targetCenters 4\n targetNumSteps 40\n}");
    scratch_file("run.namd", BOX "seed 1; temperature 300; timestep 2; colvars on; colvarsConfig c.col\n"
                                 "outputEnergies 30; DCDfreq 12; XSTfreq 6; restartFreq 24; fixedAtoms on\n"
                                 "minimize 3; fixedAtoms off; minimize 3\n"
                                 "reinitvels 200; langevin on; langevinTemp 200; langevinDamping 9; run 12\n"
                                 "checkpoint; output early; langevinPiston on; langevinPistonTarget 1\n"
                                 "langevinPistonTemp 300; foreach t {250 350} {langevinTemp $t; run 9}\n"
                                 "revert; langevin off; rescaleFreq 10; rescaleTemp 300; DCDfile late.dcd\n"
                                 "run 30; rescalevels 0.5");
    results r = {.phrase = "ENERGY:"};
    r.names = NAMES("out.coor", "out.vel", "out.xsc", "out.dcd", "late.dcd", "out.xst", "early.vel",
                    "out.restart.vel", "out.colvars.traj", "out.colvars.state");
    check_broken_run(&r, NAMD_JOB "--exact-mesh", "out.xst", 20);
}

static void an_amber_job_resumes_with_its_averages(void **unused)
{
    (void)unused;
    results r = {.log = "mdout", .phrase = "Etot"};
    r.names = NAMES("restrt", "mdcrd", "mdvel", "mden");
    scratch_file("mdin",
                 "\n &cntrl ntb=0, nstlim=90, ntt=2, vrand=20, ig=1, tempi=100, nscm=25, nrespa=2, ntpr=30,\n"
                 "ntave=60, ntwx=6, ntwv=40, ntwe=45, nmropt=1 /\n"
                 " &wt type='TEMP0', istep1=0, istep2=70, value1=100, value2=300 /\n &wt type='END' /\n");
    check_broken_run(&r, AMBER_JOB "-O", "mdcrd", 30);

    /* The first restart replaces the start. */
    results chained = {.log = "mdout", .phrase = "Etot"};
    chained.names = NAMES("own.rst");
    scratch_file("mdin", "\n &cntrl ntb=0, nstlim=9, ig=1, tempi=100, ntpr=3, ntwr=2 /\n");
    copy("inputs/peptide/ala3.rst7", "own.rst");
    run_whole(&chained, AMBER_JOB "-O -c own.rst -r own.rst");
    copy("inputs/peptide/ala3.rst7", "own.rst");
    assert_ok(command(AMBER_JOB "-O -c own.rst -r own.rst --checkpoint-minutes -1"));
    assert_int_equal(remove("mdout.cpt"), 0);
    assert_ok(command(AMBER_JOB "-c own.rst -r own.rst --resume"));
    assert_same_files(&chained);
    free_results(&chained);

    results minimised = {.log = "mdout", .phrase = "BOND"};
    minimised.names = NAMES("restrt");
    scratch_file("mdin", "\n &cntrl ntb=0, imin=1, maxcyc=15, ntpr=4 /\n");
    check_broken_run(&minimised, AMBER_JOB "-O", "mdout", 10);
}

/* The Amber job reads own.rst, and replaces it with its restart. Extended from half way, it must end as it
 * does in one go. */
static void check_extended_in_place(const char *job, int steps)
{
    results r = {.log = "mdout", .phrase = "Etot"};
    r.names = NAMES("own.rst");
    char line[400];
    copy("inputs/peptide/ala3.rst7", "own.rst");
    snprintf(line, sizeof line, "%s -O --steps %d", job, steps);
    run_whole(&r, line);
    copy("inputs/peptide/ala3.rst7", "own.rst");
    snprintf(line, sizeof line, "%s -O --steps %d", job, steps / 2);
    assert_ok(command(line));
    snprintf(line, sizeof line, "%s --steps %d --resume", job, steps);
    assert_ok(command(line));
    assert_same_files(&r);
    free_results(&r);
}

static void amber_references_outlast_the_restart_that_replaces_them(void **unused)
{
    (void)unused;
    scratch_file("mdin",
                 "\n &cntrl ntb=0, ig=1, tempi=300, ntpr=3, ntr=1, restraintmask='*', restraint_wt=9 /\n");
    check_extended_in_place(AMBER_JOB "-ref own.rst -r own.rst", 12);
}

static void an_amber_mask_keeps_the_distances_of_the_start(void **unused)
{
    (void)unused;
    scratch_file("mdin", "\n &cntrl ntb=0, ig=1, tempi=900, ntpr=20, ntr=1, restraintmask='@C,CA,N<@1.09', "
                         "restraint_wt=1 /\n");
    check_extended_in_place(AMBER_JOB "-c own.rst -r own.rst -ref inputs/peptide/ala3.rst7", 40);
}

static void an_amber_stage_is_not_taken_for_the_one_before(void **unused)
{
    (void)unused;
    scratch_file("mdin", "\n &cntrl ntb=0, nstlim=4, tempi=100 /\n");
    assert_ok(command(AMBER_JOB "-O -r first.rst"));
    assert_fails(command(AMBER_JOB "-O -c first.rst -r second.rst --resume"), MD_BAD_INPUT,
                 "did not start from first.rst");
    assert_true(!exists("second.rst"));
}

#define AGAIN(status, file) assert_fails(status, MD_BAD_INPUT, "did not start from " file)

static void a_namd_stage_is_not_taken_for_the_one_before(void **unused)
{
    (void)unused;
    assert_ok(namd(BOX "temperature 300; run 2; output a; run 2; output b", ""));
    assert_ok(namd(BOX "binCoordinates a.coor; binVelocities a.vel; run 2", ""));
    AGAIN(namd(BOX "binCoordinates b.coor; binVelocities a.vel; run 2", "--resume"), "b.coor");
    AGAIN(namd(BOX "binCoordinates a.coor; binVelocities b.vel; run 4", "--resume"), "b.vel");
    AGAIN(namd(BOX "binCoordinates out.coor; binVelocities out.vel; run 2", "--resume"), "out.coor");
    const char *const replacing[] = {
        BOX "binCoordinates out.coor; binVelocities out.vel; extendedSystem out.xsc; run 2",
        BOX "binCoordinates a.coor; binVelocities a.vel; restartName a; restartFreq 2; run 2",
        BOX "binCoordinates b.coor; binVelocities b.vel; run 2; output b"};
    for (int j = 0; j < 3; j++) {
        assert_ok(namd(replacing[j], ""));
        assert_ok(namd(replacing[j], "--resume"));
        assert_logged("nothing is left to do");
    }
    AGAIN(namd(replacing[1], "--resume"), "a.coor");
}

static void a_gromacs_stage_is_not_taken_for_the_one_before(void **unused)
{
    (void)unused;
    scratch_file("run.mdp", DIPOLES "nsteps = 4\n");
    assert_ok(command(GROMACS_JOB "-deffnm first"));
    assert_ok(command(GROMACS_JOB "-nobackup"));
    AGAIN(command(GROMACS_JOB "-c first.gro -cpi"), "first.gro");
    AGAIN(command(GROMACS_JOB "-t first.cpt -cpi -nsteps 4"), "first.cpt");
    AGAIN(command(GROMACS_JOB "-c out.gro -cpi"), "out.gro");
    assert_ok(command(GROMACS_JOB "-c out.gro -cpi --single-point end.json"));
    for (int again = 0; again < 2; again++)
        assert_ok(command(GROMACS_JOB "-c out.gro -t out.cpt -cpi -nobackup --steps 8"));
    assert_logged("nothing is left to do");
}

static void references_outlast_the_output_that_replaces_them(void **unused)
{
    (void)unused;
    const water_box box = water_on_grid(3.2);
    const water_settings settings = {
        "constraints on; consref ref.coor; conskfile ref.pdb; conskcol B; binaryOutput no; seed 1\n"
        "run 6; output ref; run 6",
        NULL,
        GROMACS_HOLDS "refcoord-scaling = all\npcoupl = berendsen\ncompressibility = 4e-5\nref-p = 1\n"
                      "nstpcouple = 2\nld-seed = 1\n"};
    for (dialect d = NAMD; d <= GROMACS; d += 2) {
        results r = {0};
        r.names = NAMES(d == NAMD ? "out.vel" : "ref.gro");
        for (int broken = 0; broken < 2; broken++) {
            char options[64];
            water_write(&box);
            copy("ref.pdb", "ref.coor");
            for (int steps = broken ? 8 : 12; steps <= 12; steps += 4) {
                snprintf(options, sizeof options, "%s --steps %d %s", d == NAMD ? "" : "-confout ref.gro",
                         steps, broken && steps == 12 ? "--resume" : "");
                assert_ok(water_run(d, settings, options));
            }
            if (!broken)
                r.file[0] = read_whole(r.names[0]);
        }
        assert_same_files(&r);
        assert_null(strstr(log_text, "not bit for bit"));
        free_results(&r);
    }
}

static void amber_time_goes_on_under_another_dt(void **unused)
{
    (void)unused;
    scratch_file("mdin", "\n &cntrl ntb=0, ntpr=10, dt=0.001 /\n");
    assert_ok(command(AMBER_JOB "-O --steps 10"));
    scratch_file("mdin", "\n &cntrl ntb=0, ntpr=10, dt=0.0005 /\n");
    assert_ok(command(AMBER_JOB "--resume --steps 20"));
    assert_ok(command(AMBER_JOB "--resume --steps 30"));
    assert_file_holds("mdout", "20   TIME(PS) =       0.015");
    assert_file_holds("mdout", "30   TIME(PS) =       0.020");
}

static void amber_times_only_the_steps_that_it_announced(void **unused)
{
    (void)unused;
    scratch_file("mdin", "\n &cntrl ntb=0, nstlim=40, ntpr=40 /\n");
    assert_fails(command(AMBER_JOB "-O" AT_ONCE), MD_FAILED, "stopped by the time limit");
    const contents info = read_whole("mdinfo");
    assert_null(memmem(info.bytes, info.size, "Elapsed", 7));
    free(info.bytes);

    scratch_file("mdin", "\n &cntrl ntb=0, imin=1, maxcyc=5 /\n");
    char *words[] = {"-O", "-p", "inputs/peptide/ala3.prmtop", "-c", "inputs/peptide/ala3.rst7"};
    md_job job = {
        .dialect = &md_amber_dialect,
        .options = {.engine.device = {.choice = MD_DEVICE_HOST, .threads = 1}, .replicate = {1, 1, 1}},
        .log = stdout};
    assert_ok(md_job_execute(&job, 5, words, &err));
    assert_int_equal(job.progress.last_step, 5);
}

static void a_gromacs_job_resumes_and_can_be_extended(void **unused)
{
    (void)unused;
    results r = {.log = "out.log", .phrase = "e+0"}, longer = {.log = "out.log", .phrase = "e+0"};
    r.names = NAMES("out.gro", "out.edr", "out.xtc", "out.trr");
    longer.names = NAMES("out.gro", "out.xtc", "out.trr");
    scratch_file("run.mdp", DIPOLES "nsteps = 45\nnstvout = 7\nnstlog = 20\ninit-step = 2147483630\n");
    check_broken_run(&r, GROMACS_JOB, "out.xtc", 5);

    run_whole(&longer, GROMACS_JOB "--steps 100");
    assert_true(exists("#out.cpt.1#"));
    assert_ok(command(GROMACS_JOB "-maxh 1e-12"));
    assert_logged("stopped by the time limit");
    assert_true(!exists("out.gro"));
    assert_ok(command(GROMACS_JOB "-cpi"));
    assert_ok(command(GROMACS_JOB "-cpi -nsteps 18"));
    assert_ok(command(GROMACS_JOB "--resume --steps 100"));
    assert_same_files(&longer);
    free_results(&longer);
}

static void more_steps_follow_on_to_the_bit(void **unused)
{
    (void)unused;
    scratch_file("run.namd",
                 BOX "seed 1; temperature 300; DCDfreq 4; XSTfreq 5; outputEnergies 9; run 20; run 20");
    scratch_file("mdin", "\n &cntrl ntb=0, ntt=3, gamma_ln=5, ig=1, tempi=100, ntpr=9, ntwx=4 /\n");
    const char *const jobs[] = {NAMD_JOB, AMBER_JOB "-O"};
    results r[] = {{NAMES("out.coor", "out.vel", "out.dcd", "out.xst"), .phrase = "ENERGY:"},
                   {NAMES("restrt", "mdcrd"), .log = "mdout", .phrase = "Etot"}};
    for (int j = 0; j < 2; j++) {
        char line[300];
        snprintf(line, sizeof line, "%s --steps 50", jobs[j]);
        run_whole(&r[j], line);
        for (int steps = 11; steps <= 50; steps += 13) {
            snprintf(line, sizeof line, "%s --steps %d %s", jobs[j], steps, steps > 11 ? "--resume" : "");
            assert_ok(command(line));
        }
        assert_same_files(&r[j]);
        free_results(&r[j]);
    }
}

static void a_version_1_checkpoint_resumes(void **unused)
{
    (void)unused;
    const char *const names[] = {"v1/old.cpt", "out.cpt", "v1/old.log", "out.log",
                                 "v1/old.edr", "out.edr", "v1/old.xtc", "out.xtc"};
    results r = {.log = "out.log", .phrase = "Step"};
    r.names = NAMES("out.gro", "out.xtc");
    scratch_file("run.mdp", DIPOLES "nsteps = 30\nnstlog = 10\n");
    run_whole(&r, GROMACS_JOB "--precision double");
    static edr_frame whole, resumed;
    read_edr_frame(&whole, "out.edr", 30);
    for (int i = 0; i < 8; i += 2)
        copy(names[i], names[i + 1]);
    assert_ok(command(GROMACS_JOB "-cpi --precision double"));
    assert_logged("Resuming from out.cpt at step 10");
    assert_logged("another version of anymd");
    /* The old run is the same to the digits of these files, its baths' energy included. */
    assert_same_files(&r);
    read_edr_frame(&resumed, "out.edr", 30); /* the file goes on with the terms that it has */
    assert_int_equal(resumed.frames, whole.frames);
    assert_near(edr_term(&resumed, "Conserved En.")->value, edr_term(&whole, "Conserved En.")->value, 1e-5);
    const contents log = read_whole("out.log"), old = read_whole("v1/old.log");
    assert_holds(old.bytes, "1.11059e+01");
    assert_near(strtod(strstr(strstr(log.bytes, "0.06000"), "(bar)\n") + 6 + 15, NULL), 11.1, 0.05);
    free(log.bytes), free(old.bytes);
    free_results(&r);
    assert_ok(command(GROMACS_JOB "-t v1/old.cpt"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_namd_script_resumes_in_every_command),
        cmocka_unit_test(an_amber_job_resumes_with_its_averages),
        cmocka_unit_test(amber_references_outlast_the_restart_that_replaces_them),
        cmocka_unit_test(an_amber_mask_keeps_the_distances_of_the_start),
        cmocka_unit_test(an_amber_stage_is_not_taken_for_the_one_before),
        cmocka_unit_test(a_namd_stage_is_not_taken_for_the_one_before),
        cmocka_unit_test(a_gromacs_stage_is_not_taken_for_the_one_before),
        cmocka_unit_test(references_outlast_the_output_that_replaces_them),
        cmocka_unit_test(amber_time_goes_on_under_another_dt),
        cmocka_unit_test(amber_times_only_the_steps_that_it_announced),
        cmocka_unit_test(a_gromacs_job_resumes_and_can_be_extended),
        cmocka_unit_test(more_steps_follow_on_to_the_bit),
        cmocka_unit_test(a_version_1_checkpoint_resumes),
    };
    return cmocka_run_group_tests(tests, set_up_resuming, clean_up);
}
