/* The check of a new device: it passes a sound one, stops a faulty one, and stays small. */
#include "model/excerpt.h"
#include "support/program.h"
#include "support/trial.h"

#include <math.h>
#include <string.h>

static md_error err;

static struct {
    md_kernel kernel;
    int call; /* for each kernel the check asks the host, the job's own kernels, and the full ones */
    bool on;
} fault;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*)
__typeof__(md_simulation_evaluate_kernel) __real_md_simulation_evaluate_kernel,
    __wrap_md_simulation_evaluate_kernel;

/* Makes one kernel's forces on ordinary steps 2.5% too strong, on the first 300 atoms. */
md_status __wrap_md_simulation_evaluate_kernel(md_simulation *simulation, md_kernel kernel,
                                               md_kernel_result *result, md_error *error)
{
    MD_TRY(__real_md_simulation_evaluate_kernel(simulation, kernel, result, error));
    if (fault.on && kernel == fault.kernel && fault.call-- == 0)
        for (int a = 0; a < 300; a++)
            result->plain_force[a] = md_vec_scale(1.025, result->plain_force[a]);
    return MD_OK;
}

static bool seems_a_tried_gpu;
__typeof__(md_simulation_statistics) __real_md_simulation_statistics, __wrap_md_simulation_statistics;

void __wrap_md_simulation_statistics(md_simulation *simulation, md_statistics *statistics)
{
    __real_md_simulation_statistics(simulation, statistics);
    statistics->gpu |= seems_a_tried_gpu;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)

/* The restraints pull to the start, so the job's first forces hold none of theirs. */
#define HELD_PROTEIN                                                                                         \
    "amber -O -i inputs/protein/heat.mdin -p inputs/protein/trpcage.prmtop -c inputs/protein/trpcage.rst7 "  \
    "-ref inputs/protein/trpcage.rst7 -o stdout --device host --threads 1 --seed 1 --single-point "          \
    "point.json"

static void a_sound_device_passes(void **unused)
{
    (void)unused;
    assert_ok(command(HELD_PROTEIN));
    assert_null(strstr(log_text, "Device check"));
    const double potential = json_member("point.json", "potential");
    assert_ok(command(HELD_PROTEIN " --check-device on"));
    assert_logged("Device check: the forces on 5636 atoms match");
    assert_near(json_member("point.json", "potential"), potential, 0);
}

#define BIASED_PROTEIN "namd inputs/implicit/run.namd --device host --threads 1 --single-point point.json"

static void a_tried_gpu_is_checked_only_for_untried_forces(void **unused)
{
    (void)unused;
    assert_ok(command(BIASED_PROTEIN));
    assert_null(strstr(log_text, "Device check"));
    seems_a_tried_gpu = true;
    assert_ok(command(HELD_PROTEIN));
    assert_null(strstr(log_text, "Device check"));
    assert_ok(command(BIASED_PROTEIN));
    assert_logged("Device check: the forces on 304 atoms match");
    seems_a_tried_gpu = false;
}

static void a_wrong_force_stops_the_job(void **unused)
{
    (void)unused;
    fault.on = true, fault.kernel = MD_KERNEL_POSITION_RESTRAINTS, fault.call = 1;
    assert_fails(command(HELD_PROTEIN " --exact-mesh --check-device on"), MD_FAILED,
                 "differ for the position restraints");
    assert_logged("MISMATCH");
    fault.kernel = MD_KERNEL_PAIRS, fault.call = 2;
    assert_fails(command(HELD_PROTEIN " --exact-mesh --check-device on"), MD_FAILED, "differ for the pairs");
    fault.on = false;
}

static double energy_of(const random_system *s, md_kernel kernel)
{
    md_simulation *simulation = trial_start(s, &trial_targets[1], false, "an excerpt");
    md_vec *force = zeroed(2 * s->state.atoms, sizeof *force);
    md_kernel_result result = {.force = force, .plain_force = force + s->state.atoms};
    assert_ok(md_simulation_evaluate_kernel(simulation, kernel, &result, &err));
    free(force);
    md_simulation_destroy(simulation);
    return result.energy;
}

/* An excerpt that tore a molecule at the cell's edge, or let images overlap, would have huge energies. */
static void an_excerpt_is_small_and_sound(void **unused)
{
    (void)unused;
    for (int edges = 0; edges <= 3; edges++) {
        describe_case("%d periodic edges", edges);
        random_stream random = random_seeded(edges);
        random_system whole;
        random_system_build(
            &whole, &(random_recipe){.seed = edges,
                                     .cell = random_cell(&random, edges, (double[]){60, 50, 24}, true),
                                     .extent = 50,
                                     .waters = 600,
                                     .chains = 40,
                                     .rigid = true,
                                     .sites = true,
                                     .restraints = true,
                                     .scattered = true});
        md_excerpt excerpt;
        assert_ok(
            md_excerpt_cut(&excerpt, &whole.system, &whole.state, &whole.protocol.interactions, 500, &err));
        assert_in_range(excerpt.state.atoms, 350, 500);
        assert_true(excerpt.system.position_restraints.count && excerpt.system.sites.count &&
                    excerpt.system.bonds.count);
        if (edges == 3)
            assert_true(md_vec_length(excerpt.state.cell.edge[0]) < md_vec_length(whole.state.cell.edge[0]));
        const random_system cut = {excerpt.system, excerpt.state, whole.protocol};
        const md_kernel positive[] = {MD_KERNEL_BONDS, MD_KERNEL_ANGLES};
        for (size_t k = 0; k < sizeof positive / sizeof *positive; k++) {
            const double energy = energy_of(&cut, positive[k]);
            assert_true(energy > 0 && energy < energy_of(&whole, positive[k]));
        }
        assert_true(fabs(energy_of(&cut, MD_KERNEL_PAIRS)) < 20.0 * (double)excerpt.state.atoms);
        md_excerpt_free(&excerpt);
        random_system_free(&whole);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sound_device_passes),
        cmocka_unit_test(a_tried_gpu_is_checked_only_for_untried_forces),
        cmocka_unit_test(a_wrong_force_stops_the_job),
        cmocka_unit_test(an_excerpt_is_small_and_sound),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, clean_up);
}
