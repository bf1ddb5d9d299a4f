/* anymd mdrun, on run inputs that grompp made. Expected values are those of GROMACS 2026.3. */
#include "format/checkpoint.h"
#include "format/gromacs/cpt.h"
#include "format/gromacs/tpr.h"
#include "support/gromacs_job.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

static md_error err;
static edr_frame frame;

#define MDRUN "mdrun -nobackup --device host --threads 1 -s "
#define JOB MDRUN "data/2026 "

enum { ATOMS = 14, MOST_BYTES = 8192 };

static size_t load(const char *path, char bytes[MOST_BYTES])
{
    md_binary in;
    assert_ok(md_binary_open(&in, path, &err));
    assert_in_range(in.size, 1, MOST_BYTES);
    md_get_bytes(&in, bytes, in.size);
    md_binary_close(&in);
    return in.size;
}

static int64_t size_of(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 ? file.st_size : -1;
}

static void assert_ends_as_gromacs_does(const char *path)
{
    read_edr_frame(&frame, path, 40);
    assert_int_equal(frame.frames, 5);
    assert_near(edr_term(&frame, "Potential")->value, -43.7691, 0.01);
    assert_near(edr_term(&frame, "Position Rest.")->value, 1.11192, 1e-3);
    assert_near(edr_term(&frame, "T-second")->value, 624.259, 0.2);
    assert_near(edr_term(&frame, "T-second")->sums.sum, 1181.17, 0.4);
}

static void every_version_gives_the_numbers_of_the_text_files(void **unused)
{
    (void)unused;
    static const int versions[] = {2022, 2024, 2025, 2026};
    static edr_frame from_text;
    assert_ok(command("gromacs -f data/chains -c data/chains -r data/chains -p data/chains -n data/chains "
                      "-deffnm text --device host --threads 1"));
    read_edr_frame(&from_text, "text.edr", 40);
    for (size_t v = 0; v < sizeof versions / sizeof *versions; v++) {
        char line[100];
        snprintf(line, sizeof line, MDRUN "data/%d.tpr -c last", versions[v]);
        describe_case("%d", versions[v]);
        assert_ok(command(line));
        assert_string_equal(err.message, ""); /* grompp has given the warnings */
        assert_ends_as_gromacs_does("ener.edr");
        assert_int_equal(frame.count, from_text.count);
        for (const md_edr_term *term = from_text.term; term < from_text.term + from_text.count; term++)
            assert_near(edr_term(&frame, term->name)->value, term->value, 0.01 + 1e-4 * fabs(term->value));
        assert_int_equal(size_of("traj_comp.xtc"), size_of("text.xtc"));
        assert_file_holds("last.gro", "    2CH      A6   12");
    }
}

/* GROMACS appends only to a file that has exactly its terms. */
static void the_terms_are_those_of_gromacs(void **unused)
{
    (void)unused;
    static edr_frame theirs;
    assert_ok(command(JOB "-nsteps 0"));
    read_edr_frame(&frame, "ener.edr", 0);
    read_edr_frame(&theirs, "data/half.edr", 0);
    assert_int_equal(frame.count, theirs.count);
    for (int t = 0; t < frame.count; t++)
        assert_string_equal(frame.term[t].name, theirs.term[t].name);
}

static void a_run_of_gromacs_is_taken_over_with_its_files(void **unused)
{
    (void)unused;
    static const char *const names[] = {"half.cpt", "half.edr", "half.xtc"};
    char bytes[MOST_BYTES], path[32];
    assert_fails(command(JOB "-deffnm half -g own -cpi data/half.cpt"), MD_BAD_INPUT, "half.xtc is missing");
    for (int i = 0; i < 3; i++) {
        snprintf(path, sizeof path, "data/%s", names[i]);
        scratch_bytes(names[i], bytes, load(path, bytes));
    }
    assert_ok(command(JOB "-deffnm half -g own -cpi"));
    assert_ends_as_gromacs_does("half.edr");
    read_edr_frame(&frame, "half.edr", 20);
    assert_int_equal(frame.steps, 10);
    assert_near(edr_term(&frame, "Potential")->sums.sum, -121.397, 0.01);
    assert_file_holds("own.log", "Statistics over 41 steps using 9 frames");
    assert_int_equal(size_of("half.xtc"), size_of("data/half.xtc") / 3 * 5);
    assert_ok(command(JOB "-deffnm apart -cpi data/half.cpt -noappend"));
    read_edr_frame(&frame, "apart.part0002.edr", 20);
    assert_near(edr_term(&frame, "Potential")->value, -59.6812, 0.005);
    assert_ok(run_chains("coulombtype = pme\ncontinuation = yes\n", "-t data/half.cpt"));
    read_edr_frame(&frame, "ener.edr", 0);
    const double bonds = edr_term(&frame, "Bond")->value;
    read_edr_frame(&frame, "data/half.edr", 20);
    assert_near(bonds, edr_term(&frame, "Bond")->value, 1e-3);
}

/* Ours must say what GROMACS's own says at that step. */
static void the_checkpoint_is_one_of_gromacs_too(void **unused)
{
    (void)unused;
    static md_cpt ours, theirs;
    md_state state, expected;
    assert_ok(md_state_create(&state, ATOMS, &err));
    assert_ok(md_state_create(&expected, ATOMS, &err));
    assert_ok(command(JOB "-deffnm parts -nsteps 20"));
    assert_ok(md_cpt_read(&ours, &state, "parts.cpt", &err));
    assert_ok(md_cpt_read(&theirs, &expected, "data/half.cpt", &err));
    assert_true(ours.own_part > 0 && !theirs.own_part && state.step == 20 && expected.step == 20);
    assert_memory_equal(&ours.layout, &theirs.layout, sizeof ours.layout);
    assert_int_equal(ours.files, 3);
    assert_string_equal(ours.file[0].path, "parts.log");
    assert_int_equal(ours.file[1].size, theirs.file[2].size); /* the .edr file */
    assert_int_equal(ours.file[2].size, theirs.file[1].size);
    for (int a = 0; a < ATOMS; a++)
        assert_near(md_vec_length(md_vec_sub(state.velocity[a], expected.velocity[a])), 0, 0.01);
    assert_memory_equal(&ours.samples_since_frame, &theirs.samples_since_frame, 4 * sizeof(int64_t));
    assert_int_equal(ours.terms.count, theirs.terms.count);
    assert_near(ours.terms.at[0].since_frame.sum, theirs.terms.at[0].since_frame.sum, 0.01);
    assert_near(ours.terms.at[0].over_run, theirs.terms.at[0].over_run, 0.01);
    md_list_free(&ours.terms);
    md_list_free(&theirs.terms);
    md_state_free(&state);
    md_state_free(&expected);

    assert_ok(command(JOB "-deffnm parts -cpi"));
    assert_ok(command(JOB "-deffnm whole"));
    assert_int_equal(md_file_checksum("parts.edr"), md_file_checksum("whole.edr"));
    assert_ok(command(JOB "-deffnm parts -cpi"));
    assert_logged("nothing is left to do");
}

static void the_couplings_variables_pass_both_ways(void **unused)
{
    (void)unused;
    assert_ok(command(MDRUN "data/swing -deffnm swing -cpi data/swing.cpt -noappend"));
    read_edr_frame(&frame, "swing.part0002.edr", 20);
    assert_near(edr_term(&frame, "Xi-CH")->value, 0.0057714, 1e-6);
    assert_near(edr_term(&frame, "vXi-Ion")->value, 0.23111, 1e-5);
    read_edr_frame(&frame, "swing.part0002.edr", 40);
    assert_near(edr_term(&frame, "Xi-CH")->value, 0.030405, 1e-3);
    assert_near(edr_term(&frame, "vXi-Ion")->value, 0.5371, 0.01);
    assert_near(edr_term(&frame, "Box-Vel-YY")->value, -0.14657, 2e-4);

    static md_cpt ours;
    md_state state;
    assert_ok(md_state_create(&state, ATOMS, &err));
    assert_ok(md_cpt_read(&ours, &state, "swing.cpt", &err));
    assert_near(ours.couplings.bath[0].position[0], edr_term(&frame, "Xi-CH")->value, 1e-7);
    assert_near(ours.couplings.bath[1].friction[0], edr_term(&frame, "vXi-Ion")->value, 1e-6);
    assert_near(ours.couplings.edge_velocity.at[1][1], 10 * edr_term(&frame, "Box-Vel-YY")->value, 1e-6);
    md_list_free(&ours.terms);
    md_state_free(&state);
}

static void a_run_of_the_modular_simulator_is_taken_over(void **unused)
{
    (void)unused;
    assert_ok(command(MDRUN "data/verlet -deffnm verlet -cpi data/verlet.cpt -noappend"));
    read_edr_frame(&frame, "verlet.part0002.edr", 20);
    assert_near(edr_term(&frame, "Potential")->value, -46.190, 0.005);
    assert_near(edr_term(&frame, "Kinetic En.")->value, 98.728, 0.005);
    read_edr_frame(&frame, "verlet.part0002.edr", 40);
    assert_near(edr_term(&frame, "Kinetic En.")->value, 79.238, 0.05);
    char bytes[MOST_BYTES];
    scratch_bytes("cut.cpt", bytes, load("data/verlet.cpt", bytes) - 100);
    assert_fails(command(MDRUN "data/verlet -cpi cut"), MD_BAD_INPUT, "cut.cpt is damaged or cut short");
}

static void files_that_cannot_be_read_are_refused_by_name(void **unused)
{
    (void)unused;
    enum { VERSION_BYTE = 43 };
    char bytes[MOST_BYTES];
    size_t size = load("data/2026.tpr", bytes);
    for (size_t kept = 100; kept < size; kept += 499) {
        scratch_bytes("cut.tpr", bytes, kept);
        assert_fails(command(MDRUN "cut"), MD_BAD_INPUT, "cut.tpr is cut short");
    }
    bytes[VERSION_BYTE]++;
    scratch_bytes("newer.tpr", bytes, size);
    assert_fails(command(MDRUN "newer"), MD_BAD_INPUT, "newer.tpr has version 139");
    assert_fails(command(MDRUN "data/chains.top"), MD_BAD_INPUT, "is not a .tpr file");
    assert_fails(command(JOB "-f data/chains.mdp"), MD_BAD_INPUT, "-f is not supported");
    assert_fails(command(JOB "-replex 100"), MD_BAD_INPUT, "needs --multidir");
    size = load("data/half.cpt", bytes);
    scratch_bytes("cut.cpt", bytes, size - 4);
    assert_fails(command(JOB "-cpi cut"), MD_BAD_INPUT, "cut.cpt is damaged or cut short");
}

/* The job is simulated tempering without free-energy. mdrun wants the state's number in its checkpoint. */
static void tempering_has_lambdas_in_its_checkpoint(void **unused)
{
    (void)unused;
    static md_remarks remarks;
    md_tpr tpr;
    assert_ok(md_tpr_read(&tpr, &(md_top_request){.path = "data/tempering.tpr", .remarks = &remarks}, &err));
    assert_true(tpr.cpt_layout.has_lambdas);
    md_tpr_free_settings(&tpr.settings);
    md_ndx_free(&tpr.groups);
    md_system_free(&tpr.system);
    md_state_free(&tpr.state);
}

static void gpu_id_takes_a_list(void **unused)
{
    (void)unused;
    assert_ok(command(JOB "-nsteps 0 -gpu_id 0,1"));
    assert_fails(command(JOB "-gpu_id all"), MD_BAD_INPUT, "-gpu_id takes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_version_gives_the_numbers_of_the_text_files),
        cmocka_unit_test(the_terms_are_those_of_gromacs),
        cmocka_unit_test(a_run_of_gromacs_is_taken_over_with_its_files),
        cmocka_unit_test(the_checkpoint_is_one_of_gromacs_too),
        cmocka_unit_test(the_couplings_variables_pass_both_ways),
        cmocka_unit_test(a_run_of_the_modular_simulator_is_taken_over),
        cmocka_unit_test(files_that_cannot_be_read_are_refused_by_name),
        cmocka_unit_test(tempering_has_lambdas_in_its_checkpoint),
        cmocka_unit_test(gpu_id_takes_a_list),
    };
    return cmocka_run_group_tests(tests, enter_gromacs_folder, clean_up);
}
