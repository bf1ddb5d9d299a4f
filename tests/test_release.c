/* Half-finished jobs that release 0.1.0 left in tests/data/0.1.0. Each has 40 steps, and was stopped after 13
 * to 15 of them by --max-hours, in double precision. */
#include "format/checkpoint.h"
#include "support/amber_job.h"
#include "support/files.h"
#include "support/library.h"

#include <dirent.h>
#include <limits.h>
#include <math.h>

static md_error err;
static char data[PATH_MAX];

static int set_up(void **state)
{
    return !realpath("tests/data/0.1.0", data) || enter_scratch_folder(state);
}

static void copy_data(void)
{
    DIR *folder = opendir(data);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", data, entry->d_name);
        if (*entry->d_name != '.')
            copy(path, entry->d_name);
    }
    assert_true(folder && closedir(folder) == 0);
}

static const char *command_of(const char *name, const char *options)
{
    static char line[400];
    describe_case("%s", name);
    const int length = *name == 'n' ? snprintf(line, sizeof line, "namd %s.in", name)
                       : *name == 'g'
                           ? snprintf(line, sizeof line, "gromacs -f %s.mdp -deffnm %s", name, name)
                           : snprintf(line, sizeof line,
                                      "amber -p inputs/peptide/ala3.prmtop -c box.rst7 -inf /dev/null "
                                      "-i %s.in -o %s.out -r %s.rst -x %s.nc",
                                      name, name, name, name);
    snprintf(line + length, sizeof line - length, " --device host --threads 1 --precision double %s",
             options);
    return line;
}

/* The section "positions" follows a name, a size and a checksum. */
static void assert_stands_at_checkpoint(anymd_simulation *simulation, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, *name == 'a' ? "%s.out.cpt" : "%s.cpt", name);
    const contents file = read_whole(path);
    const char *saved = memmem(file.bytes, file.size, "positions", 9);
    double position[3 * PEPTIDE_ATOMS];
    assert_done(anymd_get_state(simulation, position, NULL, NULL));
    assert_memory_equal(position, saved + 32, 3 * anymd_atom_count(simulation) * sizeof(double));
    free(file.bytes);
}

static void every_job_goes_on_to_its_end(void **unused)
{
    (void)unused;
    static const char *const names[] = {
        "namd_nve",       "namd_piston",      "namd_stochastic", "namd_reassign",       "namd_rescale",
        "amber_nve",      "amber_collisions", "amber_weak",      "amber_langevin",      "amber_bussi",
        "amber_minimise", "gromacs_nve",      "gromacs_rescale", "gromacs_nose_hoover", "gromacs_sd"};
    copy_data();
    for (size_t n = 0; n < sizeof names / sizeof *names; n++) {
        anymd_simulation *simulation;
        assert_done(call_with_words(anymd_open, &simulation, command_of(names[n], "--resume")));
        assert_in_range(anymd_step_number(simulation), 14, 15);
        assert_stands_at_checkpoint(simulation, names[n]);
        assert_done(anymd_finish(simulation));
        assert_int_equal(anymd_step_number(simulation), *names[n] == 'a' ? 41 : 40);
        assert_null(strstr(anymd_log(simulation), "starts afresh"));
        anymd_destroy(simulation);
        assert_ok(command(command_of(names[n], "--resume")));
        assert_logged("nothing is left to do");
    }
}

/* Without noise, the two releases take the same steps to the digits of a log. */
static void amber_averages_cover_both_releases(void **unused)
{
    (void)unused;
    static const char *const names[] = {"TEMP(K)", "Etot", "BOND", "DIHED", "1-4 EEL", "VDWAALS", "EELEC"};
    static const char *const blocks[] = {"O V E R      30", "O V E R      40", "R M S"};
    copy_data();
    assert_ok(command(command_of("amber_nve", "--resume")));
    const contents resumed = read_whole("amber_nve.out"), frames = read_whole("amber_nve.nc");
    assert_null(strstr(resumed.bytes, "starts afresh"));
    assert_ok(command(command_of("amber_nve", "-O")));
    const contents whole = read_whole("amber_nve.out"), all_frames = read_whole("amber_nve.nc");
    for (int b = 0; b < 3; b++)
        for (size_t n = 0; n < sizeof names / sizeof *names; n++)
            assert_near(number_after(strstr(resumed.bytes, blocks[b]), names[n]),
                        number_after(strstr(whole.bytes, blocks[b]), names[n]), 0.011);
    assert_int_equal(frames.size, all_frames.size);
    free(resumed.bytes), free(whole.bytes), free(frames.bytes), free(all_frames.bytes);
}

static void namd_averages_cover_both_releases(void **unused)
{
    (void)unused;
    enum { COLUMNS = 20 };
    double line[2][COLUMNS];
    size_t sizes[2];
    copy_data();
    for (int whole = 0; whole < 2; whole++) {
        assert_ok(command(command_of("namd_nve", whole ? "" : "--resume")));
        assert_logged("ENERGY:      20");
        char *at = strstr(log_text, "ENERGY:      20") + strlen("ENERGY:");
        for (int c = 0; c < COLUMNS; c++)
            line[whole][c] = strtod(at, &at);
        const contents frames = read_whole("namd_nve.dcd");
        sizes[whole] = frames.size;
        free(frames.bytes);
    }
    assert_true(line[1][COLUMNS - 1] != 0);
    for (int c = 0; c < COLUMNS; c++)
        assert_near(line[0][c], line[1][c], 2e-4);
    assert_int_equal(sizes[0], sizes[1]);
}

static void a_gromacs_job_ends_as_an_unbroken_one(void **unused)
{
    (void)unused;
    copy_data();
    assert_ok(command(command_of("gromacs_nve", "-cpi")));
    assert_ok(command(command_of("gromacs_nve", "-deffnm whole")));
    assert_same_file("gromacs_nve.gro", "whole.gro");
    assert_same_file("gromacs_nve.xtc", "whole.xtc");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_job_goes_on_to_its_end),
        cmocka_unit_test(amber_averages_cover_both_releases),
        cmocka_unit_test(namd_averages_cover_both_releases),
        cmocka_unit_test(a_gromacs_job_ends_as_an_unbroken_one),
    };
    return cmocka_run_group_tests(tests, set_up, clean_up);
}
