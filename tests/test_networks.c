/* Coupled constraints, and virtual sites that are built on other sites. */
#include "model/units.h"
#include "model/velocities.h"
#include "support/trial.h"

#include <math.h>
#include <string.h>

static md_error err;
static const trial_target *const host_double = &trial_targets[1];

/* Chains in water, with every bond rigid at its present length. */
static void build_rigid(random_system *s, bool fixed)
{
    random_stream random = random_seeded(3);
    random_system_build(s, &(random_recipe){3, random_cell(&random, 3, (double[]){16, 16, 17}, true),
                                            .waters = 30, .chains = 8, .rigid = true, .fixed = fixed,
                                            .temperature = 300});
    trial_use_ewald(s, 0.45, 6, 0.9);
    s->protocol.interactions.lj_form = MD_LJ_SWITCH_R2;
    s->protocol.interactions.ewald.shift = true;
    s->protocol.constrain_start = true;
    size_t added = 0;
    for (size_t b = 0; b < s->system.bonds.count; b++) {
        const int32_t *ends = s->system.bonds.at[b].atom;
        const double length =
            md_vec_length(md_vec_sub(s->state.position[ends[0]], s->state.position[ends[1]]));
        if (s->system.bonds.at[b].energy == MD_E_BOND)
            assert_ok(
                md_list_push(&s->system.constraints, &err, (md_constraint){{ends[0], ends[1]}, length})),
                added++;
    }
    assert_true(added >= 16);
    s->protocol.degrees_of_freedom = (double)md_degrees_of_freedom(&s->system);
}

static void assert_rigid(const random_system *s, const md_state *state, double tolerance)
{
    for (size_t c = 0; c < s->system.constraints.count; c++) {
        const md_constraint *held = &s->system.constraints.at[c];
        assert_near(md_vec_length(md_vec_sub(state->position[held->atom[0]], state->position[held->atom[1]])),
                    held->length, tolerance);
    }
}

static void networks_hold_and_repeat(void **unused)
{
    (void)unused;
    random_system s;
    build_rigid(&s, true);
    s.protocol.thermostat = (md_thermostat){MD_THERMOSTAT_LANGEVIN, 300, 10, .hydrogen_friction = 10};
    for (const trial_target *target = trial_targets; target->name; target++) {
        md_state end[2];
        for (int staged = 0; staged < 2; staged++) {
            trial_target scheduled = *target;
            scheduled.options.schedule = staged ? MD_SCHEDULE_STAGED : MD_SCHEDULE_AUTO;
            md_simulation *simulation = trial_start(&s, &scheduled, false, "all bonds rigid");
            assert_ok(md_simulation_run(simulation, 20, NULL, 0, &err));
            end[staged] = trial_state(simulation, s.state.atoms);
            md_simulation_destroy(simulation);
        }
        assert_rigid(&s, &end[0], target->options.double_precision ? 1e-10 : 1e-6);
        assert_memory_equal(end[0].position, end[1].position, s.state.atoms * sizeof(md_vec));
        for (size_t a = 0; a < s.state.atoms; a++)
            if (s.system.atoms.at[a].fixed)
                assert_near(md_vec_length(md_vec_sub(end[0].position[a], s.state.position[a])), 0, 0);
        md_state_free(&end[0]);
        md_state_free(&end[1]);
    }
    random_system_free(&s);
}

/* Whatever changes a velocity, besides the force, is the constraint force. Fixed atoms pass theirs on. */
static void the_virial_follows_from_the_motion(void **unused)
{
    (void)unused;
    for (int fixed = 0; fixed < 2; fixed++) {
        random_system s;
        build_rigid(&s, fixed);
        s.protocol.velocities_lag = true;
        s.protocol.interactions.coulomb_form = MD_COULOMB_SHIFT;
        const size_t atoms = s.state.atoms;
        md_vec *force = zeroed(atoms, sizeof *force);
        md_simulation *simulation = trial_start(&s, host_double, false, "the virial of networks");
        md_measurement m;
        assert_ok(md_simulation_measure(simulation, &m, &err));
        assert_ok(md_simulation_forces(simulation, force, &err));
        md_state before = trial_state(simulation, atoms);
        assert_ok(md_simulation_run(simulation, 1, NULL, 0, &err));
        md_state after = trial_state(simulation, atoms);
        md_tensor expected = {0}, found = m.constraint_virial;
        double kinetic = 0;
        for (size_t a = 0; a < atoms; a++) {
            const double mass = s.system.atoms.at[a].mass / MD_ACCELERATION;
            const md_vec total =
                md_vec_scale(mass / s.protocol.timestep, md_vec_sub(after.velocity[a], before.velocity[a]));
            md_tensor_add_outer(&expected, 1, md_vec_sub(total, force[a]),
                                md_vec_sub(before.position[a], before.cell.origin));
            kinetic += 0.5 * mass * md_vec_dot(after.velocity[a], after.velocity[a]);
        }
        reference r;
        reference_evaluate(&r, &s.system, &s.protocol, &before, REFERENCE_AS_CUT);
        md_tensor_add(&found, 1, &m.fixed_virial);
        md_tensor_add(&found, -1, &r.fixed_virial);
        assert_tensor_near("constraint virial", &found, &expected, 1e-5);
        assert_near(m.kinetic_after, kinetic, 1e-5);
        reference_free(&r);
        md_simulation_destroy(simulation);
        md_state_free(&before);
        md_state_free(&after);
        free(force);
        random_system_free(&s);
    }
}

static void networks_conserve_energy_and_reach_the_baths_temperature(void **unused)
{
    (void)unused;
    random_system s;
    build_rigid(&s, false);
    s.protocol.thermostat = (md_thermostat){MD_THERMOSTAT_LANGEVIN, 350, 40, .hydrogen_friction = 40};
    md_simulation *simulation = trial_start(&s, trial_targets, true, "the energy of networks");
    md_measurement first, m;
    double mean = 0;
    assert_ok(md_simulation_run(simulation, 600, NULL, 0, &err));
    for (int sample = 0; sample < 200; sample++) {
        assert_ok(md_simulation_run(simulation, 15, NULL, 0, &err));
        assert_ok(md_simulation_measure(simulation, &m, &err));
        mean += m.kinetic / 200;
    }
    assert_near(mean / (0.5 * s.protocol.degrees_of_freedom * MD_BOLTZMANN * 350), 1, 0.025);
    s.protocol.thermostat = (md_thermostat){0};
    assert_ok(md_simulation_set_protocol(simulation, &s.protocol, &err));
    assert_ok(md_simulation_run(simulation, 2, NULL, 0, &err));
    assert_ok(md_simulation_measure(simulation, &first, &err));
    assert_ok(md_simulation_run(simulation, 500, NULL, 0, &err));
    assert_ok(md_simulation_measure(simulation, &m, &err));
    assert_near(m.potential + m.kinetic, first.potential + first.kinetic, 0.005 * mean);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

static void networks_hold_in_minimisation_and_under_pressure(void **unused)
{
    (void)unused;
    random_system s;
    build_rigid(&s, false);
    s.protocol.barostat = (md_barostat){MD_BAROSTAT_BERENDSEN, .pressure = {3000}, .time = 1,
                                        .compressibility = {5e-5}, .interval = 5};
    md_simulation *simulation = trial_start(&s, host_double, false, "minimising networks");
    md_minimiser_end end;
    assert_ok(md_simulation_minimise(simulation, &(md_minimiser){.steps = 2000, .largest_force = 0.5}, NULL,
                                     0, &end, &err));
    assert_int_equal(end, MD_MINIMISER_CONVERGED);
    for (int steps = 0; steps <= 50; steps += 50) {
        assert_ok(md_simulation_run(simulation, steps, NULL, 0, &err));
        md_state state = trial_state(simulation, s.state.atoms);
        assert_rigid(&s, &state, 1e-9);
        assert_true(!steps || md_cell_volume(&state.cell) < 0.995 * md_cell_volume(&s.state.cell));
        md_state_free(&state);
    }
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

static void a_repeated_constraint_is_refused(void **unused)
{
    (void)unused;
    random_system s;
    build_rigid(&s, false);
    const md_constraint last = s.system.constraints.at[s.system.constraints.count - 1];
    assert_ok(md_list_push(&s.system.constraints, &err, last));
    md_simulation *simulation;
    assert_fails(
        md_simulation_create(&simulation, &s.system, &s.protocol, &s.state, &host_double->options, &err),
        MD_BAD_INPUT, "repeated");
    random_system_free(&s);
}

enum { PARENTS = 4, ATOMS = PARENTS + 2 };

static md_vec unit(md_vec v)
{
    return md_vec_scale(1 / md_vec_length(v), v);
}

/* Site 4 is built on site 5, which comes after it. Both are held to points by springs. */
static double spring_energy(const md_system *system, md_vec *x)
{
    const md_vec u = md_vec_sub(x[1], x[0]), v = md_vec_sub(x[2], x[0]);
    x[5] = md_vec_step(x[0], -1.1, unit(md_vec_step(md_vec_scale(0.7, u), 0.3, v)));
    const md_vec p = md_vec_step(md_vec_sub(x[0], x[5]), 0.9, v),
                 q = md_vec_step(md_vec_sub(x[0], x[5]), 1.2, md_vec_sub(x[3], x[0]));
    x[4] = md_vec_step(x[0], 0.8, unit(md_vec_cross(p, q)));
    double energy = 0;
    for (int r = 0; r < 2; r++) {
        const md_position_restraint *spring = &system->position_restraints.at[r];
        energy += spring->k * pow(md_vec_length(md_vec_sub(x[spring->atom], spring->reference)), 2);
    }
    return energy;
}

static void sites_on_sites_pass_their_forces_down(void **unused)
{
    (void)unused;
    random_stream random = random_seeded(5);
    random_system s;
    random_system_build(&s, &(random_recipe){5, .extent = 8, .ions = ATOMS});
    memset(s.system.lj.at, 0, s.system.lj.count * sizeof(md_lj));
    for (int a = 0; a < ATOMS; a++)
        s.system.atoms.at[a].charge = 0, s.system.atoms.at[a].mass *= a < PARENTS;
    assert_ok(
        md_list_push(&s.system.sites, &err, (md_site){4, {0, 5, 2, 3}, MD_SITE_NORMAL, {0.9, 1.2, 0.8}}));
    assert_ok(md_list_push(&s.system.sites, &err, (md_site){5, {0, 1, 2, -1}, MD_SITE_TOWARD, {0.3, -1.1}}));
    for (int a = PARENTS; a < ATOMS; a++)
        assert_ok(md_list_push(
            &s.system.position_restraints, &err,
            (md_position_restraint){a, 2, {true, true, true}, 1.5, .reference = random_vector(&random, 3)}));
    s.protocol.parameters.restraint_scale = 1;
    md_vec *x = s.state.position, expected[ATOMS] = {0}, force[ATOMS];
    md_tensor virial = {0};
    for (int i = 0; i < 3 * PARENTS; i++)
        for (int side = -1; side <= 1; side += 2) {
            x[i / 3].at[i % 3] += side * 1e-5;
            expected[i / 3].at[i % 3] -= side * spring_energy(&s.system, x) / 2e-5;
            x[i / 3].at[i % 3] -= side * 1e-5;
        }
    for (int a = 0; a < PARENTS; a++)
        md_tensor_add_outer(&virial, 1, expected[a], md_vec_sub(x[a], s.state.cell.origin));
    const double energy = spring_energy(&s.system, x);
    x[4] = x[5] = x[0];
    md_simulation *simulation;
    for (const trial_target *target = trial_targets; target->name; target++) {
        md_measurement m;
        simulation = trial_start(&s, target, false, "sites on sites");
        assert_ok(md_simulation_measure(simulation, &m, &err));
        assert_ok(md_simulation_forces(simulation, force, &err));
        assert_near(m.potential, energy, 1e-6 * energy);
        assert_forces_near("parents", force, expected, ATOMS, 2e-4, 1e-6);
        assert_tensor_near("virial", &m.force_virial, &virial, 2e-3);
        md_simulation_destroy(simulation);
    }
    s.system.sites.at[1].parent[1] = 4;
    assert_fails(
        md_simulation_create(&simulation, &s.system, &s.protocol, &s.state, &host_double->options, &err),
        MD_BAD_INPUT, "built on itself");
    random_system_free(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(networks_hold_and_repeat),
        cmocka_unit_test(the_virial_follows_from_the_motion),
        cmocka_unit_test(networks_conserve_energy_and_reach_the_baths_temperature),
        cmocka_unit_test(networks_hold_in_minimisation_and_under_pressure),
        cmocka_unit_test(a_repeated_constraint_is_refused),
        cmocka_unit_test(sites_on_sites_pass_their_forces_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
