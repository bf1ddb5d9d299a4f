/* Which NVIDIA image serves which GPU, and how the mesh's costs follow a GPU. */
#include "offload/cuda/package.h"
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_gpu_gets_the_nearest_image),
        cmocka_unit_test(each_obstacle_is_told_apart),
        cmocka_unit_test(the_mesh_costs_follow_the_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
