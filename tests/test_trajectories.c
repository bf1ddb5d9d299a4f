/* The readers of stored frames: what was written comes back, and what is damaged is refused by name. */
#include "format/amber/amber_netcdf.h"
#include "format/gromacs/gro.h"
#include "format/gromacs/xdr.h"
#include "format/namd/dcd.h"
#include "run/read_ahead.h"
#include "support/files.h"
#include "support/program.h"

#include <math.h>
#include <string.h>

static md_error err;

enum { ATOMS = 31, FRAMES = 3, MANY_FRAMES = 60 };

static const struct {
    const md_trajectory_format *format;
    const char *path;
    double tolerance; /* A */
} kinds[] = {{&md_xtc_format, "a.xtc", 0.0051},   {&md_trr_format, "a.trr", 1e-5},
             {&md_gro_format, "a.gro", 0.0051},   {&md_netcdf_format, "a.nc", 1e-5},
             {&md_mdcrd_format, "a.crd", 5.1e-4}, {&md_dcd_format, "a.dcd", 1e-5}};
enum { XTC, TRR, GRO, NETCDF, MDCRD, DCD, KINDS };

/* Atoms lie in threes, which an .xtc file packs in runs. */
static md_vec position_of(int frame, int atom)
{
    const int trio = atom / 3;
    return md_vec_of(20 * sin(trio + frame) + 0.7 * (atom % 3), 15 * cos(3 * trio) - 0.3 * (atom % 3),
                     trio + 0.1234 * frame);
}

static md_cell cell_of(int frame)
{
    return md_cell_from_lengths((double[]){30 + frame, 31, 32.5}, (double[]){80, 95, 110});
}

static void write_frames(int kind, int frames, size_t atoms)
{
    static md_label labels[ATOMS];
    const md_system system = {.labels = {labels, atoms, atoms}};
    md_netcdf_trajectory netcdf = {.path = kinds[kind].path, .title = ""};
    md_dcd dcd = {0};
    md_output file = {0};
    if (kind == DCD)
        assert_ok(md_dcd_open(&dcd, kinds[kind].path, &(md_dcd_layout){atoms, .with_cell = true}, &err));
    else if (kind != NETCDF)
        assert_ok(md_output_open(&file, kinds[kind].path, MD_OUTPUT_STREAM, &err));
    if (kind == MDCRD)
        md_output_printf(&file, "\n");
    for (int f = 0; f < frames; f++) {
        md_vec x[ATOMS];
        char title[64];
        for (int a = 0; a < ATOMS; a++)
            x[a] = position_of(f, a);
        const md_state state = {atoms, x, x, .cell = cell_of(f)};
        md_xdr_frame frame = {10 * (int64_t)f, 0.5 * f, &state.cell, atoms, NULL, x, x};
        snprintf(title, sizeof title, "Water t= %.5f step= %d", frame.time, (int)frame.step);
        assert_ok(kind == TRR ? md_trr_write(&file, &frame, &err) : MD_OK); /* has no positions */
        frame.position = x;
        assert_ok(kind == XTC     ? md_xtc_write(&file, &frame, 1000, &err)
                  : kind == TRR   ? md_trr_write(&file, &frame, &err)
                  : kind == GRO   ? md_gro_write(&file, title, &system, &state, f % 2, &err)
                  : kind == MDCRD ? md_mdcrd_write(&file, x, atoms, 1, &state.cell, &err)
                  : kind == DCD   ? md_dcd_write(&dcd, f, x, 1, &state.cell, &err)
                                  : md_netcdf_trajectory_write(
                                      &netcdf, &(md_amber_frame){atoms, 0, {x}, .cell = state.cell}, &err));
    }
    assert_ok(md_netcdf_trajectory_close(&netcdf, &err));
    assert_ok(md_dcd_close(&dcd, &err));
    assert_ok(md_output_close(&file, &err));
}

static void check_frame(int kind, const md_ready_frame *frame, int f, size_t atoms)
{
    const md_stored_frame *stored = &frame->stored;
    assert_int_equal(stored->number, f + 1);
    for (size_t i = 0; i < 3 * atoms; i++)
        assert_near(stored->position[i / 3].at[i % 3], position_of(f, (int)i / 3).at[i % 3],
                    kinds[kind].tolerance);
    for (int i = 0; i < 9; i++)
        assert_near(frame->cell.edge[i / 3].at[i % 3], cell_of(f).edge[i / 3].at[i % 3], 1e-4);
    assert_true(stored->has_step == (kind <= GRO) && stored->has_time == (kind <= GRO));
    if (kind <= GRO)
        assert_true(stored->step == 10 * (int64_t)f && stored->time == 0.5 * f);
}

/* Checks every frame up to the end or a failure. */
static md_status read_frames(int kind, const char *path, size_t atoms, int threads, int *frames)
{
    md_trajectory trajectory;
    md_read_ahead *ahead = NULL;
    const md_ready_frame *frame;
    md_status status = md_trajectory_open(&trajectory, kinds[kind].format, path, atoms, &err);
    if (status == MD_OK)
        status = md_read_ahead_start(
            &ahead, &(md_read_ahead_request){&trajectory, threads, .cell = cell_of(7)}, &err);
    for (*frames = 0;
         status == MD_OK && (status = md_read_ahead_next(ahead, &frame, &err)) == MD_OK && frame;)
        check_frame(kind, frame, (*frames)++, atoms);
    md_read_ahead_stop(ahead);
    md_trajectory_close(&trajectory);
    return status;
}

static void frames_come_back_in_order(void **unused)
{
    (void)unused;
    for (int kind = 0; kind < KINDS; kind++)
        for (int threads = 1, frames; threads < 6; threads += 4) {
            const size_t atoms = threads == 1 ? 5 : ATOMS; /* .xtc does not pack so few */
            describe_case("%s, %d threads", kinds[kind].path, threads);
            write_frames(kind, MANY_FRAMES, atoms);
            assert_ok(read_frames(kind, kinds[kind].path, atoms, threads, &frames));
            assert_int_equal(frames, MANY_FRAMES);
        }
}

static void a_file_that_is_cut_short_is_refused(void **unused)
{
    (void)unused;
    for (int kind = 0; kind < KINDS; kind++) {
        write_frames(kind, FRAMES, ATOMS);
        const contents whole = read_whole(kinds[kind].path);
        int passed = 0;
        for (size_t size = 0; size < whole.size - 1; size += size < 400 || size + 100 > whole.size ? 1 : 7) {
            int frames;
            describe_case("%s, %zu bytes", kinds[kind].path, size);
            FILE *file = fopen("cut", "w");
            assert_true(file && fwrite(whole.bytes, 1, size, file) == size && fclose(file) == 0);
            const md_status status = read_frames(kind, "cut", ATOMS, 2, &frames);
            if (status != MD_OK)
                assert_fails(status, MD_BAD_INPUT, "cut");
            assert_in_range(frames, 0, FRAMES - 1);
            passed += status == MD_OK;
        }
        /* Only a cut between two frames can go unnoticed, or one in the blanks there. */
        assert_in_range(passed, 0, kinds[kind].format->is_text ? 8 : 4);
        free(whole.bytes);
    }
}

static void other_formats_and_systems_are_refused(void **unused)
{
    (void)unused;
    int frames;
    for (int kind = 0; kind < KINDS; kind++)
        write_frames(kind, FRAMES, ATOMS);
    for (int kind = 0; kind < KINDS; kind++) {
        describe_case("%s", kinds[kind].path);
        assert_fails(read_frames(kind, kinds[kind].path, ATOMS + 1, 1, &frames), MD_BAD_INPUT, "topology");
        for (int other = 0; other < KINDS; other++)
            if (other != kind)
                assert_fails(read_frames(kind, kinds[other].path, ATOMS, 1, &frames), MD_BAD_INPUT,
                             kinds[other].format->is_text ? kinds[other].path : kinds[other].format->name);
    }
    assert_ok(md_ncrst_write("restart", &(md_state){1, &(md_vec){.x = 0}, .step = 0}, &(md_rst7){0}, &err));
    assert_fails(read_frames(NETCDF, "restart", 1, 1, &frames), MD_BAD_INPUT, "is it a restart file?");
}

static void text_may_have_any_line_end(void **unused)
{
    (void)unused;
    for (int variant = 0; variant < 4; variant++) {
        const int kind = variant % 2 ? GRO : MDCRD;
        int frames;
        write_frames(kind, FRAMES, ATOMS);
        const contents plain = read_whole(kinds[kind].path);
        FILE *file = fopen("saved", "w");
        if (!file)
            fail_at(__FILE__, __LINE__, "cannot create a file");
        for (const char *c = plain.bytes; *c; c++)
            fputs(*c != '\n' ? (char[]){*c, '\0'} : variant / 2 ? "\r" : "  \r\n", file);
        fputs("\r\n \r\n", file);
        fclose(file);
        free(plain.bytes);
        assert_ok(read_frames(kind, "saved", ATOMS, 1, &frames));
        assert_int_equal(frames, FRAMES);
    }
}

static void dcd_may_have_either_byte_order(void **unused)
{
    enum { HEADER_WORDS = 69, FRAME_WORDS = 14 + 3 * (ATOMS + 2) };
    (void)unused;
    uint32_t word[HEADER_WORDS + FRAME_WORDS];
    int frames;
    write_frames(DCD, 1, ATOMS);
    const contents own = read_whole("a.dcd");
    assert_int_equal(own.size, sizeof word);
    for (int w = 0; w < HEADER_WORDS + FRAME_WORDS; w++) {
        const int in_cell = w - HEADER_WORDS - 1,
                  from = in_cell >= 0 && in_cell < 12 ? w + 1 - 2 * (in_cell % 2) : w;
        memcpy(&word[w], own.bytes + (ptrdiff_t)4 * from, 4);
        word[w] = w == 1 ? word[w] : __builtin_bswap32(word[w]);
    }
    free(own.bytes);
    assert_ok(read_frames(DCD, scratch_bytes("swapped", word, sizeof word), ATOMS, 1, &frames));
    assert_int_equal(frames, 1);
}

/* A high precision needs over 64 bits for an atom, and a higher one stores the axes one by one. */
static void xtc_may_have_any_precision(void **unused)
{
    (void)unused;
    md_vec x[ATOMS];
    for (int a = 0; a < ATOMS; a++)
        x[a] = position_of(0, a);
    for (int digits = 1; digits <= 14; digits++) {
        const double precision = pow(10, digits / 2.0);
        md_output file;
        md_trajectory trajectory;
        md_stored_frame frame = {0};
        assert_ok(md_output_open(&file, "a.xtc", MD_OUTPUT_STREAM, &err));
        assert_ok(md_xtc_write(&file, &(md_xdr_frame){.cell = &(md_cell){.origin.x = 0}, ATOMS, x}, precision,
                               &err));
        assert_ok(md_output_close(&file, &err));
        assert_ok(md_trajectory_open(&trajectory, &md_xtc_format, "a.xtc", ATOMS, &err));
        assert_ok(md_trajectory_fetch(&trajectory, &frame, &err));
        assert_ok(md_trajectory_decode(&trajectory, &frame, &err));
        for (int i = 0; i < 3 * ATOMS; i++)
            assert_near(frame.position[i / 3].at[i % 3], x[i / 3].at[i % 3], 5 / precision + 5e-6);
        md_stored_frame_free(&frame);
        md_trajectory_close(&trajectory);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(frames_come_back_in_order),
                                       cmocka_unit_test(a_file_that_is_cut_short_is_refused),
                                       cmocka_unit_test(other_formats_and_systems_are_refused),
                                       cmocka_unit_test(text_may_have_any_line_end),
                                       cmocka_unit_test(dcd_may_have_either_byte_order),
                                       cmocka_unit_test(xtc_may_have_any_precision)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, clean_up);
}
