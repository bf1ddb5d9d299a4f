/* GROMACS topologies, coordinates and trajectories, and our checkpoint. */
#include "format/checkpoint.h"
#include "format/gromacs/gro.h"
#include "format/gromacs/top.h"
#include "format/gromacs/xdr.h"
#include "model/long_range.h"
#include "model/units.h"
#include "support/random_system.h"
#include "support/testing.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

static md_error err;

#define KJ (1 / MD_KJ_PER_KCAL)
#define TYPES "[ atomtypes ]\na A 6 12 0.5 A 0.3 0.4\nb B 14 -0.2 A 0.5 0.9\nH 1 1 0 A 0 0\nD 0 0 V 0 0\n"
#define DEFAULTS "[ defaults ]\n1 2 yes 0.5 0.8\n" TYPES
#define CHAIN                                                                                                \
    "[ moleculetype ]\nM 2\n[ atoms ]\n1 H 1 R H1 1\n2 a 1 R C1 1\n3 b 1 R C2 1 0.3\n4 a 1 R C3 1 0.1 13\n"
#define ONE "[ system ]\nx\n[ molecules ]\nM 1\n"

static md_status read_top(md_system *system, const char *text, size_t atoms, const char *defines,
                          md_top_constraints constraints)
{
    md_system_free(system);
    *system = (md_system){0};
    return md_top_read(system,
                       &(md_top_request){scratch_file("t.top", text), .defines = defines,
                                         .constraints = constraints, .atoms = atoms},
                       &err);
}

static void the_preprocessor_follows_includes_and_macros(void **unused)
{
    (void)unused;
    md_system s = {0};
    scratch_file("ff.itp", "* a banner\r\n#define bond 0.15 STIFF ; a comment\r\n" DEFAULTS);
    const char *text = "#include \"ff.itp\"\n#ifdef NEVER\n#include \"absent.itp\"\n#ifndef X\n#else\n#error "
                       "no\n#endif\n#else\n" CHAIN "#endif\n[bonds]\n2 3 \\\n 1 bond\n#undef bond\n#ifndef "
                       "bond\n[ position_restraints ]\n4 1 STIFF 0 STIFF\n"
                       "3 1 2 4 6\n#endif\n[ system ]\n[ molecules ]\nm 2\n";
    assert_ok(read_top(&s, text, 8, "-DA -DSTIFF=800", MD_TOP_FLEXIBLE));
    assert_int_equal(s.bonds.count, 2);
    assert_int_equal(s.bonds.at[1].atom[1], 6);
    assert_near(s.bonds.at[1].k, 4 * KJ, 1e-12);
    assert_near(s.bonds.at[1].length, 1.5, 1e-12);
    assert_int_equal(s.position_restraints.count, 8);
    assert_memory_equal(s.position_restraints.at[0].axis, ((bool[]){true, false, true}), 3);
    assert_near(s.position_restraints.at[3].k, 0.03 * KJ, 1e-12);
    assert_int_equal(s.labels.at[7].residue, 1);
    assert_near(s.atoms.at[1].charge + s.atoms.at[2].mass + s.atoms.at[3].mass, 0.5 + 14 + 13, 1e-12);
    assert_fails(read_top(&s, text, 8, NULL, MD_TOP_FLEXIBLE), MD_BAD_INPUT, "STIFF");
    md_system_free(&s);
}

static void a_backslash_never_joins_a_directive(void **unused)
{
    (void)unused;
    md_system s = {0};
    assert_ok(read_top(&s,
                       DEFAULTS CHAIN "[ bonds ]\n#define A ; \\\n1 2 1 0.1 9\n; \\\n#define B\n1 3 1 0.2 9\n"
                                      "#ifdef B\n1 4 1 0.3 9\n#endif\n" ONE,
                       4, NULL, MD_TOP_FLEXIBLE));
    assert_int_equal(s.bonds.count, 2);
    assert_near(s.bonds.at[0].length, 1, 0);
    assert_near(s.bonds.at[1].length, 3, 0);
    md_system_free(&s);
}

static void a_cmap_line_may_choose_its_grid(void **unused)
{
    (void)unused;
#define GRID " 1 4 4 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16\n"
#define CMAP DEFAULTS "[ cmaptypes ]\nH A B A A" GRID "A A A A A" GRID CHAIN "5 a 1 R C4 1\n[ cmap ]\n"
    md_system s = {0};
    assert_ok(read_top(&s, CMAP "1 2 3 4 5 1\n1 2 3 4 5 1 2\n" ONE, 5, NULL, MD_TOP_FLEXIBLE));
    assert_int_equal(s.cmaps.at[0].grid, 0);
    assert_int_equal(s.cmaps.at[1].grid, 1);
    assert_fails(read_top(&s, CMAP "1 2 3 4 5 1 3\n" ONE, 5, NULL, MD_TOP_FLEXIBLE), MD_BAD_INPUT,
                 "CMAP type must be from 0 to 2");
    md_system_free(&s);
}

static void bad_topologies_are_refused(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"#include \"t.top\"\n", "32 deep"},
        {"#include \"absent.itp\"\n", "t.top:1: cannot find absent.itp"},
        {"#ifdef A\n", "before #endif"},
        {"#define A A A\nA\n", "without end"},
        {CHAIN, "[ defaults ] must come first"},
        {DEFAULTS CHAIN "[ bonds ]\n1 5 1 0.1 1\n" ONE, "t.top:16: an atom number"},
        {DEFAULTS CHAIN "[ bonds ]\n1 2 1\n" ONE, "none for the types H a"},
        {DEFAULTS CHAIN "[ bonds ]\n1 2 11 0.1 1 1\n" ONE, "t.top:16: function type 11 of [ bonds ]"},
        {DEFAULTS CHAIN "[ polarization ]\n1 2 1\n" ONE, "[ polarization ] is not supported"},
        {DEFAULTS CHAIN "[ intermolecular_interactions ]\n" ONE, "must come after [ molecules ]"},
        {DEFAULTS CHAIN ONE "M 99999999\n", "have 400000000 atoms"},
        {DEFAULTS "[ dihedraltypes ]\nA A A A 9 0 1 1\nB B B B 9 0 1 1\nA A A A 9 0 2 1\n",
         "already have other"},
        {"[ defaults ]\n1 2 yes 1 1 9\n", "t.top:2: the repulsion's power must be 12"},
        {DEFAULTS "[ pairtypes ]\na a 2 1 1 1 1 1\n", "t.top:9: only Lennard-Jones"},
        {"#ifdef A ; fine\n#endif\n#define A\n#ifdef A ; why\n#endif\n",
         "t.top:4: grompp takes this comment"},
        {"#define A ;fine\n#define B 1;fine\n#define Q;c\n", "t.top:3: grompp takes this comment"},
        {DEFAULTS CHAIN "[ bonds ]\n1 2 1 0.1 9 0.2 9 a remark 1\n1 2 1 0.1 9 5\n" ONE,
         "t.top:17: function type 1 of [ bonds ] takes 2 parameters, not 3"},
        {DEFAULTS CHAIN "[ settles ]\n1 1 0.1 0.16 0.1 0.16\n" ONE, "takes 2 parameters, not 4"},
    };
    md_system s = {0};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(read_top(&s, cases[i][0], 4, NULL, MD_TOP_FLEXIBLE), MD_BAD_INPUT, cases[i][1]);
    assert_ok(read_top(&s, DEFAULTS "[ moleculetype ]\nunused 1\n[ polarization ]\n1 2 1\n" CHAIN ONE, 4,
                       NULL, MD_TOP_FLEXIBLE));
    md_system_free(&s);
}

static void combination_rules_and_pairs(void **unused)
{
    (void)unused;
    md_system s = {0};
    const double c6[] = {sqrt(0.3 * 0.5) * 1e6, 4 * 0.6 * pow(4, 6), 4 * 0.6 * pow(15, 3)};
    for (int rule = 1; rule <= 3; rule++) {
        char text[1024];
        snprintf(text, sizeof text, "[ defaults ]\n1 %d yes 0.5 0.8\n%s", rule,
                 TYPES "[ nonbond_params ]\nb b 1 0 0\n[ pairtypes ]\na a 1 0 0\n" CHAIN
                       "[ pairs ]\n2 3 1\n2 4 1\n" ONE);
        assert_ok(read_top(&s, text, 4, NULL, MD_TOP_FLEXIBLE));
        assert_int_equal(s.lj_type_count, 3);
        assert_near(s.lj.at[1 * 3 + 2].c6 / (c6[rule - 1] * KJ), 1, 1e-12);
        assert_near(s.pairs.at[0].c6 / (c6[rule - 1] * KJ), 0.5, 1e-12);
        assert_near(s.pairs.at[0].charge_product, 0.8 * 0.5 * 0.3, 1e-12);
        assert_near(s.lj.at[2 * 3 + 2].c12 + s.pairs.at[1].c12, 0, 0);
    }
    md_system_free(&s);
}

static double torsion_energy(const md_system *s, md_energy part, double phi)
{
    double sum = 0;
    for (const md_torsion *t = s->torsions.at; t < s->torsions.at + s->torsions.count; t++)
        sum += t->energy == part ? t->k * (1 + cos(t->n * phi - t->phase)) / KJ : 0;
    return sum;
}

static void dihedrals_take_the_most_specific_type(void **unused)
{
    (void)unused;
    md_system s = {0};
    assert_ok(read_top(
        &s,
        DEFAULTS
        "[ dihedraltypes ]\nA B 9 0 100 1\nX B A H 9 0 1 1\nB B 4 0 7 1\nH A B X 9 90 2 2\nX A B A 9 0 50 1\n"
        "X B A H 9 0 1 1\nA B 3 1 2 3 4 5 6\n" CHAIN "[ dihedrals ]\n1 2 3 4 9\n1 2 3 4 3\n" ONE,
        4, NULL, MD_TOP_FLEXIBLE));
    for (int step = 0; step < 6; step++) {
        const double phi = step + 0.3;
        double series = 0;
        for (int n = 0; n < 6; n++)
            series += (n + 1) * pow(cos(phi - MD_PI), n);
        assert_near(torsion_energy(&s, MD_E_TORSION, phi), 1 + cos(phi) + 2 * (1 + sin(2 * phi)), 1e-12);
        assert_near(torsion_energy(&s, MD_E_TORSION_SERIES, phi), series, 1e-12);
    }
    assert_ok(read_top(&s,
                       DEFAULTS "[ dihedraltypes ]\nX X B A 4 180 1 2\n" CHAIN
                                "[ dihedrals ]\n2 1 3 4 4\n2 1 3 4 4\n" ONE,
                       4, "-D_FF_AMBER_LEAP_ATOM_REORDERING", MD_TOP_FLEXIBLE));
    assert_memory_equal(s.torsions.at[0].atom, ((int32_t[]){1, 0, 2, 3}), sizeof(int32_t[4]));
    assert_memory_equal(s.torsions.at[1].atom, ((int32_t[]){0, 1, 2, 3}), sizeof(int32_t[4]));
    md_system_free(&s);
}

static void bonds_become_constraints_and_exclusions(void **unused)
{
    (void)unused;
    md_system s = {0};
    for (md_top_constraints rigid = MD_TOP_FLEXIBLE; rigid <= MD_TOP_ALL_BONDS; rigid++) {
        assert_ok(read_top(
            &s,
            DEFAULTS CHAIN
            "[ bonds ]\n1 2 1 0.1 9\n2 3 2 0.1 9\n3 4 1 0.1 9\n1 4 6 0.3 9\n[ exclusions ]\n2 1\n" ONE,
            4, NULL, rigid));
        assert_int_equal(s.constraints.count, rigid == MD_TOP_ALL_BONDS ? 3 : rigid);
        assert_int_equal(s.constraints.count + s.bonds.count, 4);
        assert_int_equal(s.exclusions.count, 5);
    }
    md_system_free(&s);
}

/* A hydrogen on a planar atom, between two equal arms. */
static void a_site_takes_its_geometry_from_the_bonds(void **unused)
{
    (void)unused;
    md_system s = {0};
    assert_ok(read_top(
        &s,
        DEFAULTS
        "[ moleculetype ]\nM 3\n[ atoms ]\n1 D 1 R H 1\n2 a 1 R N 1\n3 a 1 R C 1\n4 a 1 R C 1\n"
        "[ bonds ]\n1 2 1 0.1 9\n2 3 1 0.14 9\n2 4 1 0.21 9\n[ angles ]\n1 2 3 1 120 9\n1 2 4 1 120 9\n"
        "[ virtual_sites3 ]\n1 2 3 4 2\n" ONE,
        4, NULL, MD_TOP_H_BONDS));
    assert_int_equal(s.sites.at[0].form, MD_SITE_TOWARD);
    assert_near(s.sites.at[0].parameter[0], 0.4, 1e-12);
    assert_near(s.sites.at[0].parameter[1], -1, 1e-12);
    assert_int_equal(s.constraints.count, 0);
    assert_int_equal(s.bonds.count + s.angles.count, 4);
    md_system_free(&s);
}

static void the_dispersion_correction_undoes_the_shift(void **unused)
{
    (void)unused;
    md_system s = {0};
    assert_ok(read_top(&s,
                       DEFAULTS
                       "[ moleculetype ]\nM 1\n[ atoms ]\n1 a 1 R C 1\n2 H 1 R H 1\n[ bonds ]\n1 2 5\n"
                       "[ system ]\n[ molecules ]\nM 5\n",
                       10, NULL, MD_TOP_FLEXIBLE));
    const double mean = s.lj.at[0].c6 * 10 / 40, c = 9;
    md_interactions in = {.cutoff = c, .switch_distance = c, .lj_form = MD_LJ_SHIFT};
    assert_ok(md_set_mean_pair_tail(&in, &s, false, &err));
    assert_near(in.tail_energy, 5 * mean * -8 * MD_PI * 10 / (3 * pow(c, 3)), 1e-9);
    assert_near(in.tail_virial, in.tail_energy, 1e-9);
    assert_near(in.tail_constant, 5 * mean / pow(c, 6), 1e-12);
    /* A very narrow force switch is a shift. */
    md_interactions switched = {.cutoff = c, .switch_distance = c - 1e-5, .lj_form = MD_LJ_FORCE_SWITCH_R};
    assert_ok(md_set_mean_pair_tail(&switched, &s, false, &err));
    assert_near(switched.tail_energy / in.tail_energy, 1, 1e-5);
    assert_near(switched.tail_constant / in.tail_constant, 1, 1e-5);
    md_system_free(&s);
}

static void gro_files_are_read_by_column(void **unused)
{
    (void)unused;
    md_gro gro;
    assert_ok(md_gro_read(
        &gro,
        scratch_file("a.gro", "\r\n2\r\n    1SOL     OW99999-100.12345-200.12345   3.00000\r\n"
                              "    1SOL    HW1    0   1.000   2.000   3.000 -0.1000-10.2000  0.3000\r\n"
                              " 1 2 3 0 0 0.4 0 0.5 0.6"),
        &err));
    assert_near(gro.state.position[0].y, -2001.2345, 1e-9);
    assert_near(gro.state.velocity[1].y, -102, 1e-9);
    assert_near(gro.state.cell.edge[1].x + 10 * gro.state.cell.edge[2].y, 4 + 60, 1e-9);
    assert_string_equal(gro.label[1].name, "HW1");
    md_gro_free(&gro);
    static const char *const cases[][2] = {
        {"t\n99999999\n", "too short"},
        {"t\n1\n    1SOL     OW    1    1.000   2.000   3.000\n1 1 1\n", "b.gro:3: expected a"},
        {"t\n1\n    1SOL     OW    1   1.000   2.000   3.000\n1 1\n", "b.gro:4: expected a box"}};
    for (int i = 0; i < 3; i++) {
        assert_fails(md_gro_read(&gro, scratch_file("b.gro", cases[i][0]), &err), MD_BAD_INPUT, cases[i][1]);
        md_gro_free(&gro);
    }
}

typedef struct {
    unsigned char bytes[1 << 14];
    size_t bit;
} bit_reader;

static uint32_t take(bit_reader *r, int bits)
{
    uint32_t value = 0;
    for (; bits > 0; bits--, r->bit++)
        value = value << 1 | (r->bytes[r->bit / 8] >> (7 - r->bit % 8) & 1);
    return value;
}

static void take_point(bit_reader *r, int bits, const int64_t span[3], const int64_t origin[3],
                       int64_t point[3])
{
    uint64_t number = 0;
    for (int shift = 0; shift < bits; shift += 8)
        number |= (uint64_t)take(r, bits - shift < 8 ? bits - shift : 8) << shift;
    for (int d = 2; d >= 0; number /= (uint64_t)span[d--])
        point[d] = origin[d] + (int64_t)(number % (uint64_t)span[d]);
}

static void an_xtc_frame_decodes_to_its_positions(void **unused)
{
    (void)unused;
    random_stream random = random_seeded(2);
    random_system s;
    random_system_build(&s, &(random_recipe){2, random_cell(&random, 3, (double[]){30, 30, 30}, true),
                                             .waters = 100, .chains = 9, .ions = 7});
    md_output output;
    assert_ok(md_output_open(&output, scratch_path("a.xtc"), MD_OUTPUT_STREAM, &err));
    assert_ok(md_xtc_write(&output,
                           &(md_xdr_frame){7, 1, &s.state.cell, s.state.atoms, .position = s.state.position},
                           1000, &err));
    assert_ok(md_output_close(&output, &err));
    static bit_reader r;
    FILE *file = fopen(scratch_path("a.xtc"), "rb");
    const size_t size = file ? fread(r.bytes, 1, sizeof r.bytes, file) : 0;
    assert_true(file && fclose(file) == 0 && size < 4.5 * s.state.atoms);
    assert_int_equal(take(&r, 32), 1995);
    r.bit = (size_t)15 * 32;
    int64_t least[3], span[3], (*point)[3] = zeroed(s.state.atoms + 9, sizeof *point);
    for (int d = 0; d < 6; d++)
        (d < 3 ? least : span)[d % 3] = (int32_t)take(&r, 32) - (d < 3 ? 0 : least[d % 3] - 1);
    const int step_bits = (int)take(&r, 32),
              bits = 64 - __builtin_clzll((uint64_t)(span[0] * span[1] * span[2]));
    const int64_t side = (int64_t)cbrt((double)(1LL << step_bits) + 0.5);
    assert_int_equal((take(&r, 32) + 3) / 4 * 4 + 92, size);
    for (size_t a = 0, run = 0; a < s.state.atoms; a += run + 1) {
        int64_t last[3];
        take_point(&r, bits, span, least, last);
        run = take(&r, 1) ? take(&r, 5) / 3 : run;
        memcpy(point[a + (run > 0)], last, sizeof last);
        for (size_t k = 0; k < run; k++) {
            take_point(&r, step_bits, (int64_t[]){side, side, side},
                       (int64_t[]){last[0] - side / 2, last[1] - side / 2, last[2] - side / 2}, last);
            memcpy(point[k ? a + k + 1 : a], last, sizeof last);
        }
    }
    for (size_t a = 0; a < s.state.atoms; a++)
        for (int d = 0; d < 3; d++)
            assert_near(0.01 * (double)point[a][d], s.state.position[a].at[d], 0.00501);
    free(point);
    random_system_free(&s);
}

static void checkpoints_keep_every_bit_and_refuse_damage(void **unused)
{
    (void)unused;
    random_stream random = random_seeded(4);
    random_system s;
    random_system_build(&s, &(random_recipe){4, random_cell(&random, 3, (double[]){15, 15, 15}, true),
                                             .waters = 2, .temperature = 300});
    const char *path = scratch_path("a.cpt"), *previous = scratch_path("b.cpt");
    md_checkpoint written = {s.state, true, 1.5, -3, .output = {{"log", 12, 34}}}, read;
    md_section own = {"own", "abcde", 5};
    written.extra.at = &own, written.extra.count = 1;
    written.state.strain_rate.y = 0.25;
    for (written.state.step = 1LL << 40; written.state.step < (1LL << 40) + 2; written.state.step++)
        assert_ok(md_checkpoint_write(&written, &s.system, path, previous, &err));
    assert_ok(md_checkpoint_read(&read, &s.system, previous, &err));
    assert_true(read.state.step == 1LL << 40 && read.time == 1.5 && read.bath_energy == -3 &&
                read.velocities_lag);
    assert_true(read.state.strain_rate.y == 0.25 && read.output[0].checksum == 34);
    assert_memory_equal(read.state.position, s.state.position, sizeof(md_vec[6]));
    assert_memory_equal(read.state.velocity, s.state.velocity, sizeof(md_vec[6]));
    assert_memory_equal(&read.state.cell, &s.state.cell, sizeof(md_cell));
    assert_memory_equal(md_checkpoint_section(&read, "own")->data, "abcde", 5);
    md_checkpoint_free(&read);

    unsigned char bytes[2048] = {0};
    FILE *file = fopen(path, "rb");
    const size_t size = file ? fread(bytes, 1, sizeof bytes, file) : 0;
    assert_true(file && fclose(file) == 0);
    for (size_t at = 0; at < size; at += 3) {
        assert_fails(md_checkpoint_read(&read, &s.system, scratch_bytes("c.cpt", bytes, at), &err),
                     MD_BAD_INPUT, "c.cpt");
        md_checkpoint_free(&read);
        bytes[at] ^= 4;
        assert_fails(md_checkpoint_read(&read, &s.system, scratch_bytes("c.cpt", bytes, size), &err),
                     MD_BAD_INPUT, "c.cpt");
        md_checkpoint_free(&read);
        bytes[at] ^= 4;
    }
    /* A section from a later version is passed over. */
    memmove(bytes + 24 + 40, bytes + 24, size - 24);
    memcpy(bytes + 24, (uint64_t[]){'n', 0, 8, 0, 0}, 40);
    assert_ok(md_checkpoint_read(&read, &s.system, scratch_bytes("c.cpt", bytes, size + 40), &err));
    md_checkpoint_free(&read);
    s.system.atoms.at[1].charge += 0.01;
    assert_fails(md_checkpoint_read(&read, &s.system, path, &err), MD_BAD_INPUT, "another system");
    md_checkpoint_free(&read);
    random_system_free(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_preprocessor_follows_includes_and_macros),
        cmocka_unit_test(a_backslash_never_joins_a_directive),
        cmocka_unit_test(a_cmap_line_may_choose_its_grid),
        cmocka_unit_test(bad_topologies_are_refused),
        cmocka_unit_test(combination_rules_and_pairs),
        cmocka_unit_test(dihedrals_take_the_most_specific_type),
        cmocka_unit_test(bonds_become_constraints_and_exclusions),
        cmocka_unit_test(a_site_takes_its_geometry_from_the_bonds),
        cmocka_unit_test(the_dispersion_correction_undoes_the_shift),
        cmocka_unit_test(gro_files_are_read_by_column),
        cmocka_unit_test(an_xtc_frame_decodes_to_its_positions),
        cmocka_unit_test(checkpoints_keep_every_bit_and_refuse_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
