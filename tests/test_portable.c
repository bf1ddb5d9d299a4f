/* The portable back end, on the host: a team of eight threads stands for a wave. Its barriers are slow here,
 * so the systems are small. ANYMD_TEST_GPU=portable runs the other kernel tests on it with a GPU. */
#include "support/random_terms.h"
#include "support/trial.h"

static md_error err;
static const trial_target portable = {"portable",
                                      {.device = {MD_DEVICE_HOST, .threads = 2, .portable = true}}};

static random_system built(unsigned seed, int periodic_edges, bool rigid)
{
    random_stream random = random_seeded(seed);
    random_system s;
    random_system_build(
        &s, &(random_recipe){seed, random_cell(&random, periodic_edges, (double[]){17, 15, 16}, true),
                             .extent = 14, .waters = 10, .chains = 2, .ions = 2, .rigid = rigid,
                             .sites = !rigid, .restraints = true, .temperature = 300});
    return s;
}

/* Within the tolerances of test_forces.c. Frees the system. */
static void compare(random_system *s, const char *what, double mesh_error)
{
    const size_t atoms = s->state.atoms;
    reference r;
    reference_evaluate(&r, &s->system, &s->protocol, &s->state, REFERENCE_AS_CUT);
    md_simulation *simulation = trial_start(s, &portable, false, what);
    md_vec *force = zeroed(atoms, sizeof *force);
    assert_ok(md_simulation_forces(simulation, force, &err));
    assert_forces_near("total", force, r.force, atoms, 2e-3 + mesh_error, 2e-5);
    md_measurement measured;
    assert_ok(md_simulation_measure(simulation, &measured, &err));
    for (int term = 0; term < MD_E_COUNT; term++)
        assert_near(measured.energy[term], r.energy[term], 2e-2 + 30 * mesh_error);
    assert_tensor_near("force virial", &measured.force_virial, &r.force_virial, 2e-2 + 30 * mesh_error);
    md_simulation_destroy(simulation);
    free(force);
    reference_free(&r);
    random_system_free(s);
}

static void forces_with_a_mesh_match(void **unused)
{
    (void)unused;
    random_system s = built(1, 3, false);
    trial_use_ewald(&s, 0.36, 8, 0.6);
    random_add_wells(&s, 1);
    random_add_variables(&s, 1);
    compare(&s, "mesh, sites and biases", 1e-4);
}

static void forces_in_implicit_solvent_match(void **unused)
{
    (void)unused;
    random_system s = built(2, 0, true);
    random_add_solvent(
        &s, 2,
        (md_solvent){MD_SOLVENT_BORN_TANH, .dielectric_ratio = 0.02, .radius_cutoff = 5.9, .max_radius = 30});
    compare(&s, "implicit solvent", 0);
}

static md_state after_steps(const random_system *s, const trial_target *target, int steps, int piece)
{
    md_simulation *simulation = trial_start(s, target, false, "dynamics");
    md_measurement measured;
    for (int done = 0; done < steps; done += piece) {
        assert_ok(md_simulation_run(simulation, piece, NULL, 0, &err));
        assert_ok(md_simulation_measure(simulation, &measured, &err));
    }
    const md_state end = trial_state(simulation, s->state.atoms);
    md_simulation_destroy(simulation);
    return end;
}

static void steps_follow_the_host_and_repeat(void **unused)
{
    (void)unused;
    enum { STEPS = 4 };
    random_system s = built(3, 3, true);
    trial_use_ewald(&s, 0.36, 4, 1.5);
    for (const md_bond *bond = s.system.bonds.at; bond < s.system.bonds.at + s.system.bonds.count; bond++) {
        const md_vec arm = md_vec_sub(s.state.position[bond->atom[0]], s.state.position[bond->atom[1]]);
        if (bond->energy == MD_E_BOND)
            assert_ok(md_list_push(&s.system.constraints, &err,
                                   (md_constraint){{bond->atom[0], bond->atom[1]}, md_vec_length(arm)}));
    }
    s.protocol.thermostat = (md_thermostat){MD_THERMOSTAT_LANGEVIN, 300, 10, .hydrogen_friction = 10};
    md_state end[] = {after_steps(&s, trial_targets, STEPS, STEPS), after_steps(&s, &portable, STEPS, STEPS),
                      after_steps(&s, &portable, STEPS, STEPS / 2)};
    assert_forces_near("position", end[1].position, end[0].position, s.state.atoms, 1e-5, 0);
    assert_memory_equal(end[1].position, end[2].position, s.state.atoms * sizeof(md_vec));
    for (int i = 0; i < 3; i++)
        md_state_free(&end[i]);
    random_system_free(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(forces_with_a_mesh_match),
                                       cmocka_unit_test(forces_in_implicit_solvent_match),
                                       cmocka_unit_test(steps_follow_the_host_and_repeat)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
