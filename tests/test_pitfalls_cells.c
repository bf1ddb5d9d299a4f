/* What skewed cells and old pair lists have done to other engines. */
#include "support/trial.h"

#include <math.h>
#include <stdio.h>

static md_error err;

typedef enum { DODECAHEDRON, HEXAGONAL_DODECAHEDRON, OCTAHEDRON, HEXAGONAL_PRISM, SHAPES } shape;

/* Every image is at least `distance` away. */
static md_cell cell_of(shape kind, double distance)
{
    const double tetrahedral = acos(-1.0 / 3) * 180 / M_PI;
    const double angles[SHAPES][3] = {
        {60, 60, 90}, {60, 60, 60}, {tetrahedral, tetrahedral, tetrahedral}, {90, 90, 120}};
    return md_cell_from_lengths((double[3]){distance, distance, distance}, angles[kind]);
}

static void assert_pressure_is_right(md_simulation *simulation, const random_system *s)
{
    md_state state = trial_state(simulation, s->state.atoms);
    md_measurement measured;
    reference r;
    reference_evaluate(&r, &s->system, &s->protocol, &state, REFERENCE_AS_CUT);
    assert_ok(md_simulation_measure(simulation, &measured, &err));
    assert_tensor_near("virial", &measured.force_virial, &r.force_virial, 1e-4);
    assert_ok(md_simulation_forces(simulation, state.velocity, &err));
    assert_forces_near("total", state.velocity, r.force, state.atoms, 2e-6, 1e-8);
    reference_free(&r);
    md_state_free(&state);
}

/* Coulomb is cut plainly, so one missed pair would move the virial by 1 kcal/mol or more. */
static void follow_hot_water(md_cell cell, double cutoff, unsigned seed)
{
    enum { LOOKS = 8, INTERVAL = 7 };
    random_system s;
    random_system_build(&s, &(random_recipe){seed, cell, .waters = 70, .chains = 2, .ions = 3,
                                             .rigid = seed % 2, .scattered = true, .temperature = 1500});
    s.protocol.interactions.cutoff = s.protocol.interactions.coulomb_cutoff = cutoff;
    for (const trial_target *target = trial_targets; target->name; target++) {
        if (!target->options.double_precision)
            continue;
        md_simulation *simulation = trial_start(&s, target, false, "hot water");
        for (int look = 0; look < LOOKS; look++) {
            assert_ok(md_simulation_run(simulation, INTERVAL, NULL, 0, &err));
            assert_pressure_is_right(simulation, &s);
        }
        md_statistics statistics;
        md_simulation_statistics(simulation, &statistics);
        assert_in_range(statistics.list_builds, 2, LOOKS * INTERVAL / 3);
        md_simulation_destroy(simulation);
    }
    random_system_free(&s);
}

static void pressure_does_not_depend_on_the_age_of_the_list(void **unused)
{
    (void)unused;
    follow_hot_water(md_cell_from_lengths((double[]){15, 16, 24}, (double[]){90, 90, 90}), 7, 1);
}

static void the_cutoff_may_reach_half_way_to_the_nearest_image(void **unused)
{
    (void)unused;
    for (shape kind = 0; kind < SHAPES; kind++) {
        const md_cell cell = cell_of(kind, 24.5), tight = cell_of(kind, 12);
        assert_near(md_cell_longest_cutoff(&cell), 12.25, 1e-9);
        assert_true(md_cell_longest_cutoff(&tight) < 5.5);
        follow_hot_water(cell, 12.25, kind);
    }
    random_system s;
    md_simulation *simulation;
    random_system_build(&s, &(random_recipe){1, cell_of(DODECAHEDRON, 24.5), .waters = 70});
    s.protocol.interactions.cutoff = 12.3;
    assert_fails(
        md_simulation_create(&simulation, &s.system, &s.protocol, &s.state, &trial_targets[0].options, &err),
        MD_BAD_INPUT, "use 12.25 A or less");

    s.protocol.interactions.cutoff = s.protocol.interactions.coulomb_cutoff = 12;
    trial_use_ewald(&s, 0.3, 4, 1.2);
    md_simulation_destroy(trial_start(&s, &trial_targets[0], false, "near exclusions"));
    assert_ok(md_list_push(&s.system.exclusions, &err, (md_atom_pair){{0, 30}}));
    assert_fails(md_simulation_create(
                     &simulation, &s.system, &s.protocol, &s.state,
                     &(md_options){.device = trial_targets[0].options.device, .exact_mesh = true}, &err),
                 MD_BAD_INPUT, "exclude each other from afar");
    random_system_free(&s);
}

/* An ion lies `offset` from its reference along each held axis, and anywhere along the free ones. */
static void follow_free_axes(md_cell cell, int held_axes, const trial_target *target, double offset)
{
    random_system s;
    random_system_build(&s, &(random_recipe){1, cell, .ions = 1});
    s.protocol.parameters.restraint_scale = 1;
    md_position_restraint restraint = {.exponent = 2, .k = 3, .reference = s.state.position[0]};
    md_vec pull = {0}, force, plain_force;
    for (int d = 0; d < 3; d++) {
        restraint.axis[d] = held_axes >> d & 1;
        pull.at[d] = restraint.axis[d] ? -2 * restraint.k * offset : 0;
    }
    assert_ok(md_list_push(&s.system.position_restraints, &err, restraint));
    md_simulation *simulation = trial_start(&s, target, false, "free axes");
    random_stream random = random_seeded(2);
    for (int place = 0; place < 12; place++) {
        describe_case("%s, axes %d, place %d", target->name, held_axes, place);
        for (int d = 0; d < 3; d++)
            s.state.position[0].at[d] = restraint.reference.at[d] +
                                        (restraint.axis[d] ? offset : random_between(&random, -9, 9) * place);
        md_kernel_result result = {.force = &force, .plain_force = &plain_force};
        assert_ok(md_simulation_set_state(simulation, &s.state, &err));
        assert_ok(md_simulation_evaluate_kernel(simulation, MD_KERNEL_POSITION_RESTRAINTS, &result, &err));
        assert_near(result.energy, md_vec_dot(pull, pull) / (4 * restraint.k), 1e-3);
        assert_forces_near("restraint", &plain_force, &pull, 1, 1e-3, 0);
    }
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

static void a_restraint_along_some_axes_never_jumps(void **unused)
{
    (void)unused;
    for (shape kind = 0; kind < SHAPES; kind++)
        for (int held_axes = 1; held_axes < 7; held_axes++)
            follow_free_axes(cell_of(kind, 30), held_axes, &trial_targets[held_axes % 4], 1.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pressure_does_not_depend_on_the_age_of_the_list),
        cmocka_unit_test(the_cutoff_may_reach_half_way_to_the_nearest_image),
        cmocka_unit_test(a_restraint_along_some_axes_never_jumps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
