/* Namelists, masks and NetCDF files. */
#include "dialect/amber/mask.h"
#include "format/amber/amber_netcdf.h"
#include "format/amber/namelist.h"
#include "format/amber/prmtop.h"
#include "support/testing.h"

#include <netcdf.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static md_error err;

/* Writes each list as "name: key[element]=value@line ...;", and then the loose lines. */
static md_status parse(const char *contents, char summary[512])
{
    md_namelist_file file = {0};
    assert_ok(md_text_open(&file.text, scratch_file("in", contents), &err));
    const md_status status = md_namelist_parse(&file, &err);
    FILE *out = fmemopen(summary, 512, "w");
    assert_non_null(out);
    for (size_t n = 0; n < file.lists.count; n++) {
        const md_namelist *list = &file.lists.at[n];
        fprintf(out, "%s:", list->name);
        for (size_t k = 0; k < list->count; k++) {
            const md_setting *s = &file.settings.at[list->first + k];
            fprintf(out, " %s[%d]=%.*s@%zu", s->name, s->element, MD_WORD_ARGS(s->value), s->line);
        }
        fputc(';', out);
    }
    for (size_t n = 0; n < file.loose.count; n++)
        fprintf(out, "%s@%zu;", file.loose.at[n].text, file.loose.at[n].line);
    fclose(out);
    md_namelist_free(&file);
    return status;
}

static void namelists_are_read_as_fortran_does(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"Title\r\n\t&cntrl a=1,b = 2.d0 ! c=3 /\r\n d=\r\n4/\r\n&end\r\n/\r\nEND",
         "cntrl: a[0]=1@2 b[0]=2.d0@2 d[0]=4@4;Title@1;END@7;"},
        {"&x m='!@H= & /,' n=\"it\"\"s\" &END", "x: m[0]=!@H= & /,@1 n[0]=it\"s@1;"},
        {"$x m=':1,\n2', k=3$end\n# note\n", "x: m[0]=:1,2@1 k[0]=3@2;"},
        {"&x i=1 2,,4, i( 2 )=2*7, j=, /", "x: i[0]=1@1 i[1]=2@1 i[3]=4@1 i[1]=7@1 i[2]=7@1;"}};
    char summary[512];
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_ok(parse(cases[i][0], summary));
        assert_string_equal(summary, cases[i][1]);
    }
    assert_fails(parse("t\n&x a=1\n", summary), MD_BAD_INPUT, "in:2: &x is not closed");
    assert_fails(parse("&x a=1\n&y b=1 /\n", summary), MD_BAD_INPUT, "in:1: &x is not closed");
    assert_fails(parse("&x\na='1\n/\n", summary), MD_BAD_INPUT, "in:2: the quote of a is never closed");
    assert_fails(parse("&x 5 /", summary), MD_BAD_INPUT, "in:1: expected name=value");
    assert_fails(parse("&x a=1000000000*1 /", summary), MD_BAD_INPUT, "repeat count");
}

/* In Ace-Ala3-Nme. */
static void masks_select_the_right_atoms(void **unused)
{
    (void)unused;
    static const struct {
        const char *mask;
        int count, first;
    } cases[] = {{"*", 42, 1},         {":2-3", 20, 7},
                 {":1,nme", 12, 1},    {"@CA", 3, 9},
                 {":3@CA,C", 2, 19},   {"!@H=", 20, 2},
                 {"@H?", 9, 1},        {"@H=2", 5, 3},
                 {"@%CT", 5, 2},       {"@3-5,CA", 6, 3},
                 {"@1|@2&@3", 1, 1},   {"(@1|@2)&@2", 1, 2},
                 {":A= & !:1", 30, 7}, {"! ( :1 | @H= )", 17, 7},
                 {":5-9999", 6, 37},   {"@1<@1.2", 2, 1},
                 {"@5<:1.5", 16, 1},   {"@5>:1.5", 26, 17},
                 {":Cl-", 0, 0},       {"@%C*", 0, 0},
                 {"@%C=", 12, 2},      {"@C*", 12, 2}};
    md_system system;
    md_prmtop prmtop;
    md_state state;
    md_rst7 rst7;
    bool selected[42];
    assert_ok(md_prmtop_read("inputs/peptide/ala3.prmtop", &(md_prmtop_options){0}, &system, &prmtop, &err));
    assert_ok(md_rst7_read("inputs/peptide/ala3.rst7", 42, &state, &rst7, &err));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        describe_case("%s", cases[i].mask);
        assert_ok(amber_select(md_word_of(cases[i].mask), &system, state.position, selected, &err));
        int count = 0, first = 0;
        for (int atom = 42; atom > 0; atom--)
            if (selected[atom - 1])
                count++, first = atom;
        assert_near(count, cases[i].count, 0);
        assert_near(first, cases[i].first, 0);
    }
    static const char *const bad[] = {"CA",   ":1 :2", ":1 2", "@CA,", "(:1", ":1)",
                                      ":3-1", ":1-",   "@/H",  "@1<3", "!"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        describe_case("%s", bad[i]);
        assert_fails(amber_select(md_word_of(bad[i]), &system, state.position, selected, &err), MD_BAD_INPUT,
                     "expected");
    }
    char deep[1000] = "";
    memset(deep, '(', sizeof deep - 1);
    assert_fails(amber_select(md_word_of(deep), &system, state.position, selected, &err), MD_BAD_INPUT,
                 "nested");
    md_state_free(&state);
    md_prmtop_free(&prmtop);
    md_system_free(&system);
}

static md_vec positions[2] = {{{1.0 / 3, -2000, 3}}, {{4, 5, 6}}},
              velocities[2] = {{{0}}, {{0, 0, 2 * MD_AMBER_VELOCITY}}};

static md_cell skewed_cell(void)
{
    return md_cell_from_lengths((double[]){10, 11, 12}, (double[]){80, 100, 110});
}

static void netcdf_restarts_return_whole_or_not_at_all(void **unused)
{
    (void)unused;
    const char *path = scratch_path("restart");
    const md_state written = {
        .atoms = 2, .position = positions, .velocity = velocities, .cell = skewed_cell()};
    md_state state;
    md_rst7 rst7 = {.title = "Title", .time = 1e7 + 0.002, .has_velocities = true};
    assert_ok(md_ncrst_write(path, &written, &rst7, &err));
    assert_true(md_is_netcdf(path));
    assert_false(md_is_netcdf(scratch_file("text", "CDF is a title\n")));
    assert_ok(md_ncrst_read(path, 2, &state, &rst7, &err));
    assert_string_equal(rst7.title, "Title");
    assert_near(rst7.time, 1e7 + 0.002, 0);
    assert_near(state.position[0].x, 1.0 / 3, 0);
    assert_near(state.velocity[1].z, velocities[1].z, 1e-13);
    assert_near(state.cell.edge[2].y, written.cell.edge[2].y, 1e-12);
    md_state_free(&state);
    assert_fails(md_ncrst_read(path, 3, &state, &rst7, &err), MD_BAD_INPUT,
                 "has 2 atoms but the topology has 3");
    struct stat about;
    assert_int_equal(stat(path, &about), 0);
    for (off_t size = about.st_size - 8; size > 0; size -= 8) {
        describe_case("%d bytes", (int)size);
        assert_int_equal(truncate(path, size), 0);
        assert_fails(md_ncrst_read(path, 2, &state, &rst7, &err), MD_BAD_INPUT, "restart: ");
    }
}

static double stored(const char *path, const char *name, size_t frame, size_t row, size_t column)
{
    int id, variable;
    double value;
    assert_int_equal(nc_open(path, NC_NOWRITE, &id), 0);
    assert_int_equal(nc_inq_varid(id, name, &variable), 0);
    assert_int_equal(nc_get_var1_double(id, variable, (size_t[]){frame, row, column}, &value), 0);
    nc_close(id);
    return value;
}

static void netcdf_trajectories_are_complete_after_each_frame(void **unused)
{
    (void)unused;
    const char *path = scratch_path("frames");
    md_netcdf_trajectory trajectory = {.path = path, .title = "Title"};
    for (size_t f = 0; f < 2; f++) {
        const md_amber_frame frame = {2, 0.5 + (double)f, {positions, velocities}, .cell = skewed_cell()};
        assert_ok(md_netcdf_trajectory_write(&trajectory, &frame, &err));
        assert_near(stored(path, "time", f, 0, 0), frame.time, 0);
        assert_near(stored(path, "coordinates", f, 1, 0), 4, 0);
        assert_near(stored(path, "velocities", f, 1, 2), 2, 1e-6);
        assert_near(stored(path, "cell_angles", f, 2, 0), 110, 1e-10);
    }
    assert_ok(md_netcdf_trajectory_close(&trajectory, &err));
    md_state state;
    md_rst7 rst7;
    assert_fails(md_ncrst_read(path, 2, &state, &rst7, &err), MD_BAD_INPUT, "a trajectory, not a restart");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(namelists_are_read_as_fortran_does),
        cmocka_unit_test(masks_select_the_right_atoms),
        cmocka_unit_test(netcdf_restarts_return_whole_or_not_at_all),
        cmocka_unit_test(netcdf_trajectories_are_complete_after_each_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
