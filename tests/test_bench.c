/* The benchmark: its water, its count of work, its ceilings, the score, and its files. */
#include "bench/comparison.h"
#include "bench/measure.h"
#include "support/program.h"

#include <jansson.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static md_water cube;

static int set_up(void **unused)
{
    md_error err;
    return md_water_settle(&cube, 1, &err) == MD_OK ? enter_scratch_folder(unused) : -1;
}

static int tear_down(void **unused)
{
    md_water_free(&cube);
    return clean_up(unused);
}

/* Between molecules; a `stride` of three takes only the oxygens. */
static double count_pairs(double cutoff, size_t stride)
{
    const md_state *state = &cube.state;
    md_vec dual[3];
    md_cell_dual(&state->cell, dual);
    double pairs = 0;
    for (size_t i = 0; i < state->atoms; i += stride)
        for (size_t j = i / 3 * 3 + 3; j < state->atoms; j += stride)
            pairs += md_vec_length(md_cell_reduce(
                         &state->cell, dual, md_vec_sub(state->position[i], state->position[j]))) < cutoff;
    return pairs;
}

static void the_counted_pairs_are_those_in_the_water(void **unused)
{
    (void)unused;
    md_statistics plan = {.coulomb_cutoff = 6, .mesh_grid = {16, 16, 32}, .mesh_order = 5};
    const md_work work = md_water_work(&cube, &plan);
    const double coulomb = count_pairs(6, 1), lj = count_pairs(9, 3), both = count_pairs(6, 3);
    assert_near(work.coulomb_pairs, coulomb, 0.01 * coulomb);
    assert_near(work.lj_pairs, lj, 0.01 * lj);
    const double flops = 33 * coulomb + 7 * both + 25 * (lj - both) + 6 * 125 * 3000 + 5 * 8192 * 13;
    assert_near(work.flops, flops, 0.01 * flops);
    assert_near(work.bytes, 120 * 3000 + 16 * 8192, 0);

    plan.coulomb_cutoff = 12; /* more than the problem asks for earns nothing */
    assert_near(md_water_work(&cube, &plan).coulomb_pairs, 9 * work.lj_pairs, 1e-6);
}

static void copies_share_positions_but_not_velocities(void **unused)
{
    (void)unused;
    md_error err;
    md_water water;
    assert_ok(md_water_tile(&water, &cube, 2, &err));
    assert_int_equal(water.state.atoms, 8 * MD_WATER_ATOMS);
    assert_near(water.state.position[MD_WATER_ATOMS].x, cube.state.position[0].x, 1e-9);
    assert_true(water.state.velocity[MD_WATER_ATOMS].x != water.state.velocity[0].x);
    md_water_free(&water);
}

static void water_that_is_too_hot_is_noticed(void **unused)
{
    (void)unused;
    md_error err;
    md_water water;
    md_simulation *simulation;
    assert_ok(md_water_tile(&water, &cube, 1, &err));
    for (size_t i = 0; i < water.state.atoms; i++)
        water.state.velocity[i] = md_vec_scale(1.2, water.state.velocity[i]);
    assert_ok(md_simulation_create(&simulation, &water.system, &water.protocol, &water.state,
                                   &(md_options){.device = {MD_DEVICE_HOST, .threads = 1}}, &err));
    assert_fails(md_water_inspect(&water, simulation, &(md_water_condition){0}, &err), MD_FAILED,
                 "should be near 300");
    md_simulation_destroy(simulation);
    md_water_free(&water);
}

/* md_measure_ceilings fails unless its checksums show that the work it counts was done. */
static void every_width_of_vector_does_the_work_that_is_counted(void **unused)
{
    (void)unused;
    md_error err;
    md_device device;
    assert_ok(md_device_open(&device, &(md_device_request){.choice = MD_DEVICE_HOST}, &err));
    for (int vectors = (int)device.vectors; vectors >= 0; vectors--) {
        md_ceilings ceilings;
        device.vectors = (md_vectors)vectors;
        assert_ok(md_measure_ceilings(&ceilings, &device, 1 << 20, 0, &err));
        assert_true(ceilings.flops > 0 && ceilings.bandwidth > 0);
    }
}

static md_status verify_and_object(md_job *job, md_error *err)
{
    assert_int_equal(job->state.atoms, MD_WATER_ATOMS);
    fputs("the comparison\n", job->log);
    return md_fail(err, MD_FAILED, "3 values do not match");
}

static void a_device_that_fails_is_not_timed(void **unused)
{
    (void)unused;
    md_error err;
    char log[512] = "";
    const md_bench_plan plan = {&cube, 1, 1, verify_and_object, fmemopen(log, sizeof log - 1, "w")};
    md_bench_device device;
    md_bench_measure(&device, &plan, &(md_device_request){.choice = MD_DEVICE_HOST});
    fclose(plan.log);
    assert_holds(log, "the comparison\n  FAILED: 3 values do not match");
    assert_int_equal(device.size_count, 0);

    assert_ok(md_bench_write(&(md_bench_results){&device, 1, 1}, "failed.json", &err));
    assert_ok(command("bench failed.json -o failed.html --svg failed.svg"));
    assert_logged("Portability score: 0.0%");
    assert_file_holds("failed.html", "3 values do not match");
}

static void a_run_writes_results_that_make_a_page(void **unused)
{
    (void)unused;
    md_error err;
    assert_ok(command("bench --device host --threads 1 --seconds 0.01 --json run.json"));
    assert_logged("The kernels match the host");
    json_t *document = json_load_file("run.json", 0, NULL);
    int version, passed, atoms, steps, builds;
    double peak, us, ns_per_day, flops, share, pairs, transform;
    assert_int_equal(json_unpack(document, "{si s[{sb sf s[{si si si sf sf sf sf s{sf sf}}!]}!]}", "version",
                                 &version, "devices", "passed", &passed, "flops_per_second", &peak, "sizes",
                                 "atoms", &atoms, "steps", &steps, "list_builds", &builds, "us_per_step", &us,
                                 "ns_per_day", &ns_per_day, "flops_per_step", &flops, "arithmetic_share",
                                 &share, "phases", "pairs", &pairs, "transform", &transform),
                     0);
    json_decref(document);
    assert_true(version == 1 && passed && atoms == 3000 && steps >= 100 && builds > 1);
    assert_near(ns_per_day, 2e-6 * 86400 / (us * 1e-6), 1e-9 * ns_per_day);
    assert_near(share, flops / (us * 1e-6) / peak, 1e-12);

    assert_fails(command("bench --device host --json run.json"), MD_BAD_INPUT, "run.json exists");
    assert_ok(command("bench run.json"));
    assert_file_holds("bench.html", "3,000 atoms");
}

/* Its ceilings are 1 GFLOP/s and 1 GB/s, and a step takes 1 ms. */
static void store(const char *path, const char *name, int sizes, double flops, double bytes)
{
    md_error err;
    md_bench_device device = {.ceilings = {1e9, 1e9}, .size_count = sizes};
    snprintf(device.name, sizeof device.name, "%s", name);
    for (int s = 0; s < sizes; s++)
        device.size[s] = (md_bench_size){.atoms = 1000 * (s + 1),
                                         .steps = 100,
                                         .us_per_step = 1000,
                                         .flops = flops * (s + 1),
                                         .bytes = bytes * (s + 1),
                                         .phase_count = 2,
                                         .phase = {{"pairs", 750}, {"unheard_of", 250}}};
    assert_ok(md_bench_write(&(md_bench_results){&device, 1, 1}, path, &err));
}

static void the_score_is_the_harmonic_mean_at_the_largest_common_size(void **unused)
{
    (void)unused;
    md_error err;
    store("a.json", "<script>&", 3, 5e4, 1e3); /* 10% of its arithmetic at 2000 atoms */
    store("b.json", "b", 2, 2e5, 4e5);         /* 40%; its bandwidth does not count */
    assert_ok(command("bench a.json b.json --page both.html --svg both.svg"));
    assert_logged("Portability score: 16.0% over 2 devices, at 2000 atoms");
    assert_file_holds("both.html", ">16.0% portability");
    assert_file_holds("both.html", ">75%<");
    assert_file_holds("both.html", "&#60;script&#62;&#38;");
    assert_file_holds("both.svg", "&#60;script&#62;&#38;");
    assert_file_holds("both.svg", ">173<"); /* ns/day */

    scratch_file("c.json", "\xEF\xBB\xBF{\"format\": \"anymd-bench\", \"version\": 1, \"devices\": [\r\n"
                           "{\"name\": \"c\", \"program\": \"\", \"date\": \"\", \"passed\": false}]}\r\n");
    assert_ok(command("bench a.json c.json b.json --page both.html"));
    assert_logged("Portability score: 0.0% over 3 devices");
}

/* On the device "gpu". Each larger size takes ten times as long. */
static md_bench_device build_taking(bool portable, const char *compiler, int sizes, double pairs,
                                    double search)
{
    md_bench_device device = {"gpu", portable, .ceilings = {1e9, 1e9}, .size_count = sizes};
    snprintf(device.compiler, sizeof device.compiler, "%s", compiler);
    for (int s = 0; s < sizes; s++, pairs *= 10, search *= 10)
        device.size[s] = (md_bench_size){.atoms = 1000 * (s + 1),
                                         .steps = 100,
                                         .us_per_step = pairs + search,
                                         .flops = 1e4,
                                         .bytes = 1e4,
                                         .phase_count = 2,
                                         .phase = {{"pairs", pairs}, {"search", search}}};
    return device;
}

static void builds_are_held_against_each_other_kernel_by_kernel(void **unused)
{
    (void)unused;
    md_error err;
    md_bench_device clang[] = {build_taking(false, "Clang 19", 2, 8, 2),
                               build_taking(true, "Clang 19", 2, 12, 8)},
                    gcc = build_taking(true, "GCC 12", 1, 360, 40);
    assert_ok(md_bench_write(&(md_bench_results){clang, 2, 2}, "clang.json", &err));
    assert_ok(md_bench_write(&(md_bench_results){&gcc, 1, 1}, "gcc.json", &err));
    assert_ok(command("bench gcc.json clang.json -o builds.html"));
    assert_logged("     100%  gpu: tuned, Clang 19, at 2000 atoms");
    assert_logged("      50%  gpu: portable, Clang 19, at 2000 atoms");
    assert_logged("     2.5%  gpu: portable, GCC 12, at 1000 atoms");
    assert_logged("Portability score: 10.0% over 1 device, at 2000 atoms");
    assert_file_holds("builds.html", "<h2>Portable against tuned on gpu</h2>");
    assert_file_holds("builds.html", "<th>Pair list</th><td>80.0</td><td>20.0</td><td>4.00</td>");
    assert_file_holds("builds.html", "<h2>GCC 12 against Clang 19 on gpu</h2>");
    assert_file_holds("builds.html", "<th>Pairs</th><td>360</td><td>12.0</td><td>30.0</td>");
}

static void a_file_of_the_first_release_is_held_against_the_record(void **unused)
{
    (void)unused;
    md_error err;
    scratch_file(
        "old.json",
        "{\"format\": \"anymd-bench\", \"version\": 1, \"devices\": [{\"name\": \"NVIDIA H100 80GB HBM3 "
        "(sm_90)\",\n"
        "\"program\": \"0.1.0\", \"date\": \"\", \"passed\": true, \"flops_per_second\": 6e13,\n"
        "\"bytes_per_second\": 4e12, \"sizes\": [{\"atoms\": 3000, \"steps\": 100, \"us_per_step\": 1e6,\n"
        "\"flops_per_step\": 1e7, \"bytes_per_step\": 1e6, \"phases\": {}}]}]}\n");
    md_bench_results results = {0};
    assert_ok(md_bench_read(&results, "old.json", &err));
    assert_string_equal(md_bench_build_of(results.at).text, "tuned");
    assert_true(md_bench_standing_of(&results, results.at).percent < 1);
    md_list_free(&results);
}

static void bad_results_and_options_are_refused(void **unused)
{
    (void)unused;
    md_error err;
    store("good.json", "good", 1, 1, 1);
    store("idle.json", "idle", 1, 0, 1);
    scratch_file("cut.json", "{\"format\": \"anymd-bench\",\n\"version\"");
    scratch_file("other.json", "{\"atoms\": 3}");
    scratch_file("later.json", "{\"format\": \"anymd-bench\", \"version\": 2}");
    static const char *const cases[][2] = {{"bench cut.json -o x.html", "cut.json:2: "},
                                           {"bench other.json -o x.html", "does not hold results"},
                                           {"bench later.json -o x.html", "format version 2"},
                                           {"bench idle.json -o x.html", "idle.json: device 1: "},
                                           {"bench good.json -o ./good.json --force", "is an input"},
                                           {"bench good.json --svg other.json", "is not a page"},
                                           {"bench good.json -o x.html --svg ./x.html", "two outputs"},
                                           {"bench good.json --device host", "measures nothing"},
                                           {"bench --back-end fast", "--back-end takes"},
                                           {"bench --seconds 0", "--seconds takes"},
                                           {"bench --device 99", "no usable device 99"},
                                           {"bench --device", "--device takes a value"},
                                           {"bench --steps 5", "no option --steps"}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++)
        assert_fails(command(cases[c][0]), MD_BAD_INPUT, cases[c][1]);
    assert_int_not_equal(access("x.html", F_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_counted_pairs_are_those_in_the_water),
        cmocka_unit_test(copies_share_positions_but_not_velocities),
        cmocka_unit_test(water_that_is_too_hot_is_noticed),
        cmocka_unit_test(every_width_of_vector_does_the_work_that_is_counted),
        cmocka_unit_test(a_device_that_fails_is_not_timed),
        cmocka_unit_test(a_run_writes_results_that_make_a_page),
        cmocka_unit_test(the_score_is_the_harmonic_mean_at_the_largest_common_size),
        cmocka_unit_test(builds_are_held_against_each_other_kernel_by_kernel),
        cmocka_unit_test(a_file_of_the_first_release_is_held_against_the_record),
        cmocka_unit_test(bad_results_and_options_are_refused)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
