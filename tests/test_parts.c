/* What all parts of a step rely on: parameters, named sums, the tables of fields, and the plain kernel. */
#include "engine/internal.h"
#include "model/fields.h"
#include "support/gas.h"
#include "support/random_terms.h"

#include <math.h>

static md_error err;
static const trial_target *const host = &trial_targets[0], *const host_double = &trial_targets[1];

static void build(random_system *s, bool biased)
{
    random_stream random = random_seeded(5);
    random_system_build(s, &(random_recipe){5, random_cell(&random, 3, (double[]){16.5, 17, 17.5}, true),
                                            .waters = 60, .chains = 5, .ions = 2, .rigid = true,
                                            .restraints = true, .temperature = 300});
    trial_use_ewald(s, 0.45, 6, 0.9);
    s->protocol.timestep = 0.0002;
    s->protocol.thermostat = (md_thermostat){MD_THERMOSTAT_LANGEVIN, 300, 20, .hydrogen_friction = 20};
    if (biased)
        random_add_variables(s, 1);
    for (size_t b = 0; b < s->system.biases.count; b++)
        s->system.biases.at[b].time.steps = 0;
}

static void new_parameters_give_the_forces_of_a_new_simulation(void **unused)
{
    (void)unused;
    random_system s;
    build(&s, true);
    md_simulation *simulation = trial_start(&s, host_double, false, "parameters");
    measure_after(simulation, 7);
    md_state before = trial_state(simulation, s.state.atoms);
    md_statistics then, now;
    md_simulation_statistics(simulation, &then);
    s.protocol.parameters =
        (md_parameters){0.3, 1.7, {.strength = {0.2, 0, -0.1}}, .bias_centre = {[1] = {true, 2.5}}};
    assert_ok(md_simulation_set_parameters(simulation, &s.protocol.parameters, &err));
    const md_measurement changed = measure_after(simulation, 0);
    md_simulation_statistics(simulation, &now);
    assert_int_equal(now.list_builds, then.list_builds);

    md_state_free(&s.state);
    s.state = trial_state(simulation, before.atoms);
    assert_forces_near("velocity", s.state.velocity, before.velocity, before.atoms, 0.01, 0);
    md_simulation *fresh = trial_start(&s, host_double, false, "fresh");
    assert_near(measure_after(fresh, 0).potential, changed.potential, 1e-5);
    assert_ok(md_simulation_forces(simulation, before.position, &err));
    assert_ok(md_simulation_forces(fresh, before.velocity, &err));
    assert_forces_near("force", before.position, before.velocity, before.atoms, 1e-6, 1e-9);
    md_simulation_destroy(fresh);
    md_simulation_destroy(simulation);
    md_state_free(&before);
    random_system_free(&s);
}

static void parameters_that_change_and_change_back_leave_the_same_noise(void **unused)
{
    (void)unused;
    random_system s;
    build(&s, false);
    s.protocol.velocities_lag = true;
    md_state end[2];
    for (int changes = 0; changes < 2; changes++) {
        md_simulation *simulation = trial_start(&s, host, true, "there and back");
        measure_after(simulation, 5);
        if (changes) {
            assert_ok(
                md_simulation_set_parameters(simulation, &(md_parameters){.field.strength = {1}}, &err));
            measure_after(simulation, 0);
            assert_ok(md_simulation_set_parameters(simulation, &s.protocol.parameters, &err));
        }
        measure_after(simulation, 10);
        end[changes] = trial_state(simulation, s.state.atoms);
        md_simulation_destroy(simulation);
    }
    assert_memory_equal(end[0].position, end[1].position, s.state.atoms * sizeof(md_vec));
    md_state_free(&end[0]);
    md_state_free(&end[1]);
    random_system_free(&s);
}

static void the_sum_named_for_lambda_is_the_slope_of_the_energy(void **unused)
{
    (void)unused;
    random_system s;
    build(&s, true);
    md_simulation *simulation = trial_start(&s, host_double, false, "lambda");
    md_measurement m[3];
    for (int k = 0; k < 3; k++) {
        s.protocol.parameters.lambda = 0.4 + 1e-3 * (k - 1);
        assert_ok(md_simulation_set_parameters(simulation, &s.protocol.parameters, &err));
        m[k] = measure_after(simulation, 0);
    }
    const double slope = (m[2].potential - m[0].potential) / 2e-3;
    assert_true(fabs(slope) > 0.1);
    assert_near(md_simulation_sum(simulation, &m[1], "dH/dlambda"), slope, 1e-4 * (1 + fabs(slope)));
    assert_near(md_simulation_sum(simulation, &m[1], "no such sum"), 0, 0);
    s.protocol.parameters.lambda = NAN;
    assert_fails(md_simulation_set_parameters(simulation, &s.protocol.parameters, &err), MD_BAD_INPUT,
                 "lambda");
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

static void packed_members_survive_a_struct_that_grows(void **unused)
{
    (void)unused;
    typedef struct {
        double gone, list[2];
        int32_t kept;
    } older;
    typedef struct {
        int32_t kept, added;
        double list[3];
    } newer;
    const md_schema then =
                        MD_SCHEMA(older, MD_PLAIN(older, gone), MD_PLAIN(older, list), MD_PLAIN(older, kept)),
                    now = MD_SCHEMA(newer, MD_PLAIN(newer, kept), MD_PLAIN(newer, added),
                                    MD_PLAIN(newer, list));
    md_packed packed = {0};
    newer read = {.added = 7, .list[2] = 8};
    assert_ok(md_pack(&packed, "test", &then, &(older){1, {2, 3}, 4}, &err));
    assert_true(md_unpack(packed.at, packed.count, "test", &now, &read));
    assert_true(read.kept == 4 && read.added == 7 && read.list[1] == 3 && read.list[2] == 8);
    assert_false(md_unpack(packed.at, packed.count - 1, "test", &now, &read));
    md_list_free(&packed);
}

static int plain_regions;
static const md_kernels *plain_kernels;

static void count_region(const md_device *device, const md_view *view, const md_launch *launch)
{
    plain_regions++;
    plain_kernels->run(device, view, launch);
}

/* Among the test devices, the host with waves of 32 lanes has a plain build, as GPUs have. */
static void only_a_plain_job_takes_the_plain_kernel(void **unused)
{
    (void)unused;
    int builds = 0;
    for (const trial_target *target = trial_targets; target->name; target++) {
        random_system s;
        build(&s, false);
        md_simulation *simulation = trial_start(&s, target, true, "plain");
        if ((plain_kernels = simulation->plain_kernels)) {
            const md_kernels counting = {.shape = plain_kernels->shape, .run = count_region};
            simulation->plain_kernels = &counting;
            builds++, plain_regions = 0;
            const double plain = measure_after(simulation, 3).potential;
            assert_true(plain_regions > 0);
            plain_regions = 0;
            s.protocol.parameters.field.strength[0] = 1e-12;
            assert_ok(md_simulation_set_parameters(simulation, &s.protocol.parameters, &err));
            assert_near(measure_after(simulation, 0).potential, plain, 1e-3);
            assert_int_equal(plain_regions, 0);
        }
        md_simulation_destroy(simulation);
        random_system_free(&s);
    }
    if (!builds)
        skip();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_parameters_give_the_forces_of_a_new_simulation),
        cmocka_unit_test(parameters_that_change_and_change_back_leave_the_same_noise),
        cmocka_unit_test(the_sum_named_for_lambda_is_the_slope_of_the_energy),
        cmocka_unit_test(packed_members_survive_a_struct_that_grows),
        cmocka_unit_test(only_a_plain_job_takes_the_plain_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
