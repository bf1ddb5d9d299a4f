/* Which NVIDIA image serves which GPU, how the mesh's costs follow a GPU, and how jobs share one. */
#include "offload/cuda/package.h"
#include "offload/share.h"
#include "pme/mesh.h"
#include "support/program.h"

static const md_cuda_image usual[] = {{.kind = {80, 12, true}},  {.kind = {70, 12, false}},
                                      {.kind = {80, 12, false}}, {.kind = {86, 12, false}},
                                      {.kind = {90, 12, false}}, {.kind = {100, 13, false}},
                                      {.kind = {120, 13, false}}};
enum { KINDS = sizeof usual / sizeof *usual, PTX = -1 };

static void each_gpu_gets_the_nearest_image(void **unused)
{
    (void)unused;
    static const struct {
        md_cuda_gpu gpu;
        int image;
    } cases[] = {{{70, 12, false}, 70},  {{75, 13, true}, 70},   {{80, 12, true}, 80},
                 {{86, 13, false}, 86},  {{89, 12, true}, 86},   {{90, 13, false}, 90},
                 {{100, 13, true}, 100}, {{103, 13, true}, 100}, {{110, 13, true}, PTX},
                 {{121, 13, true}, 120}, {{120, 12, true}, PTX}, {{130, 14, true}, PTX}};
    for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
        describe_case("sm_%d", cases[n].gpu.arch);
        const char *obstacle;
        const md_cuda_kind *kind = md_cuda_choose(usual, KINDS, cases[n].gpu, &obstacle);
        assert_near(!kind ? 0 : kind->ptx ? PTX : kind->arch, cases[n].image, 0);
        assert_null(obstacle);
    }
}

static void each_obstacle_is_told_apart(void **unused)
{
    (void)unused;
    static const struct {
        md_cuda_gpu gpu;
        const char *advice;
    } cases[] = {{{61, 12, true}, "needs sm_70"},
                 {{80, 11, true}, "update the driver"},
                 {{120, 13, false}, "install liboffload-22"},
                 {{120, 12, false}, "install liboffload-22"}};
    const char *obstacle;
    for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
        assert_null(md_cuda_choose(usual, KINDS, cases[n].gpu, &obstacle));
        assert_holds(obstacle, cases[n].advice);
    }
    const md_cuda_image only_hopper[] = {{.kind = {90, 12, true}}, {.kind = {90, 12, false}}};
    assert_null(md_cuda_choose(only_hopper, 2, (md_cuda_gpu){86, 13, true}, &obstacle));
    assert_null(obstacle);
}

static md_mesh_costs costs_on(int teams, int double_lanes, size_t real_size, size_t atoms)
{
    const md_memory memory = {
        .device = {.gpu = true, .teams = teams, .float_lanes = 128, .double_lanes = double_lanes},
        .shape = {.teams_per_unit = 1},
        .real_size = real_size};
    return md_mesh_device_costs(&memory, atoms);
}

static void the_mesh_costs_follow_the_gpu(void **unused)
{
    (void)unused;
    const md_mesh_costs fast = costs_on(132, 64, sizeof(double), 90000),
                        slow = costs_on(132, 2, sizeof(double), 90000);
    assert_true(slow.pair / slow.grid_point > 10 * fast.pair / fast.grid_point);
    assert_near(costs_on(132, 2, sizeof(float), 90000).pair, fast.pair, 0);
    /* 20,000 atoms leave a large GPU waiting for the mesh, but fill a small one. */
    assert_near(costs_on(132, 64, sizeof(float), 20000).pair, fast.pair / 2, 1e-12);
    assert_near(costs_on(40, 2, sizeof(float), 20000).pair, fast.pair, 0);
}

static md_device share_of(int units, md_sharers sharers)
{
    md_device device = {.gpu = true, .teams = units, .most_regions = 30};
    md_device_share(&device, &sharers);
    return device;
}

/* Regions that wait for each other's units would stall. */
static void the_shares_of_a_gpu_fit_together(void **unused)
{
    (void)unused;
    int64_t atoms[70];
    for (int job = 0; job < 70; job++)
        atoms[job] = job % 5 ? 1000 + 7919 * job % 30000 : 0;
    for (int units = 4; units <= 132; units += 16)
        for (int count = 2; count <= 70; count++) {
            describe_case("%d jobs on %d units", count, units);
            int teams_of_copy[31] = {0}, all = 0;
            for (int job = 0; job < count; job++) {
                const md_device own = share_of(units, (md_sharers){count, job, atoms});
                assert_in_range(own.copy, 1, md_min(own.copies, 30));
                assert_true(own.teams >= 2);
                all += teams_of_copy[own.copy] ? 0 : (teams_of_copy[own.copy] = own.teams);
                assert_int_equal(own.teams, teams_of_copy[own.copy]);
            }
            assert_in_range(all, 1, units);
        }
}

static void a_share_of_a_gpu_follows_the_atoms(void **unused)
{
    (void)unused;
    const int64_t atoms[] = {10000, 30000};
    assert_int_equal(share_of(132, (md_sharers){1, 0, atoms}).teams, 132);
    assert_int_equal(share_of(132, (md_sharers){2, 0, atoms}).teams, 34);
    assert_int_equal(share_of(132, (md_sharers){2, 1, atoms}).teams, 98);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_gpu_gets_the_nearest_image),
        cmocka_unit_test(each_obstacle_is_told_apart),
        cmocka_unit_test(the_mesh_costs_follow_the_gpu),
        cmocka_unit_test(the_shares_of_a_gpu_fit_together),
        cmocka_unit_test(a_share_of_a_gpu_follows_the_atoms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
