/* Each thermostat against what its equations give exactly. */
#include "engine/simulation.h"
#include "model/units.h"
#include "model/velocities.h"
#include "support/gas.h"

#include <math.h>
#include <string.h>

static md_error err;
static const trial_target *const host = &trial_targets[0];

static double temperature_of(const random_system *s, double kinetic)
{
    return 2 * kinetic / (s->protocol.degrees_of_freedom * s->protocol.boltzmann);
}

static void build_free_gas(random_system *s, int atoms, double temperature)
{
    build_gas(s, atoms);
    s->protocol.degrees_of_freedom = 3 * atoms;
    s->protocol.thermostat = (md_thermostat){0};
    md_simulation *simulation = trial_start(s, host, false, "gas");
    md_scale_velocities(&s->state,
                        sqrt(temperature / temperature_of(s, measure_after(simulation, 0).kinetic)));
    md_simulation_destroy(simulation);
}

/* Each atom swings about its place, with a phase of 0.8 in a step. */
static void build_oscillators(random_system *s, int atoms)
{
    build_free_gas(s, atoms, 300);
    s->protocol.parameters.restraint_scale = 1;
    for (int a = 0; a < atoms; a++) {
        const double k =
            0.5 * s->system.atoms.at[a].mass * pow(0.8 / s->protocol.timestep, 2) / MD_ACCELERATION;
        assert_ok(md_list_push(
            &s->system.position_restraints, &err,
            (md_position_restraint){a, 2, {true, true, true}, k, .reference = s->state.position[a]}));
    }
}

/* Without forces, the logarithm of the temperature swings with the period over the root of two. */
static void nose_hoover_has_its_period(void **unused)
{
    (void)unused;
    for (int links = 0; links < 2; links++) {
        random_system s;
        build_free_gas(&s, 50, 303);
        s.protocol.thermostat = (md_thermostat){MD_THERMOSTAT_NOSE_HOOVER, 300, .time = 8 * sqrt(2),
                                                .interval = 2, .chain_length = links};
        md_simulation *simulation = trial_start(&s, host, false, "Nose-Hoover");
        for (int quarter = 1; quarter <= 8; quarter++)
            assert_near(temperature_of(&s, measure_after(simulation, 100).kinetic),
                        300 + 3 * cos(quarter * MD_PI / 2), 0.1);
        md_simulation_destroy(simulation);
        random_system_free(&s);
    }
}

/* Oscillators do not damp that swing. Friction that is not centred on the kick would feed it. */
static void nose_hoover_does_not_pump_a_solid(void **unused)
{
    (void)unused;
    random_system s;
    build_gold(&s);
    s.protocol.timestep = 0.008;
    s.protocol.thermostat = (md_thermostat){MD_THERMOSTAT_NOSE_HOOVER, 300, .time = 0.5, .interval = 1};
    md_simulation *simulation = trial_start(&s, host, false, "solid");
    moments t = {0};
    measure_after(simulation, 4000);
    for (int i = 0; i < 200; i++)
        moments_add(&t, temperature_of(&s, measure_after(simulation, 5).kinetic));
    assert_true(moments_spread(&t) < 1.5 * 300 * sqrt(2 / s.protocol.degrees_of_freedom));
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

/* A field heats ions that scatter off each other. Rescaling would settle too hot by the rate times its time.
 */
static void nose_hoover_holds_a_driven_system_at_its_target(void **unused)
{
    (void)unused;
    double mean[2];
    for (int integral = 0; integral < 2; integral++) {
        random_system s;
        build_gold(&s);
        for (size_t i = 0; i < s.system.lj.count; i++)
            s.system.lj.at[i].c6 = 0, s.system.lj.at[i].c12 *= 1e-3;
        for (int a = 0; a < 108; a++)
            s.system.atoms.at[a].charge = a % 2 ? 1e-3 : -1e-3, s.system.atoms.at[a].mass = 10;
        s.protocol.parameters.field.strength[0] = 400;
        s.protocol.timestep = 0.005;
        s.protocol.thermostat =
            (md_thermostat){integral ? MD_THERMOSTAT_NOSE_HOOVER : MD_THERMOSTAT_STOCHASTIC_RESCALE, 300,
                            .time = 1, .interval = 5};
        md_simulation *simulation = trial_start(&s, host, false, "driven");
        moments t = {0};
        measure_after(simulation, 3000);
        for (int i = 0; i < 600; i++)
            moments_add(&t, temperature_of(&s, measure_after(simulation, 15).kinetic));
        mean[integral] = t.mean;
        md_simulation_destroy(simulation);
        random_system_free(&s);
    }
    assert_true(mean[0] > 330);
    assert_near(mean[1], 300, 2);
}

static void a_chain_gives_canonical_fluctuations_and_keeps_its_books(void **unused)
{
    (void)unused;
    random_system s;
    build_gold(&s);
    s.protocol.timestep = 0.008;
    s.protocol.thermostat =
        (md_thermostat){MD_THERMOSTAT_NOSE_HOOVER, 300, .time = 0.4, .interval = 2, .feels = MD_FEELS_STEP,
                        .chain_length = 10};
    md_simulation *simulation = trial_start(&s, host, false, "chain");
    const md_measurement first = measure_after(simulation, 1000);
    moments t = {0}, conserved = {0};
    for (int i = 0; i < 1500; i++) {
        const md_measurement m = measure_after(simulation, 10);
        moments_add(&t, temperature_of(&s, m.kinetic));
        moments_add(&conserved, m.potential + m.kinetic + m.bath_energy);
    }
    assert_near(t.mean, 300, 3);
    assert_near(moments_spread(&t), 300 * sqrt(2 / s.protocol.degrees_of_freedom), 3);
    assert_near(conserved.mean, first.potential + first.kinetic + first.bath_energy, 0.5);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

/* For a harmonic oscillator, BAOAB has the right potential energy and half-step velocities. With the noise in
 * the kick, both are too high by 1/(1 - phase^2/4), and the velocities on the step are right. */
static void each_langevin_scheme_has_its_own_means(void **unused)
{
    (void)unused;
    static const md_thermostat schemes[] = {{MD_THERMOSTAT_LANGEVIN, 300, 2, 2, .with_kick = true},
                                            {MD_THERMOSTAT_LANGEVIN, 300, 2, .hydrogen_friction = 2},
                                            {MD_THERMOSTAT_COLLISIONS, 300, .friction = 5}};
    for (int k = 0; k < 3; k++) {
        random_system s;
        build_oscillators(&s, 100);
        s.protocol.thermostat = schemes[k];
        md_simulation *simulation = trial_start(&s, host, false, "oscillators");
        describe_case("scheme %d", k);
        moments potential = {0}, on_step = {0}, half_step = {0};
        measure_after(simulation, 300);
        for (int i = 0; i < 1000; i++) {
            const md_measurement m = measure_after(simulation, 21);
            moments_add(&potential, temperature_of(&s, m.potential));
            moments_add(&on_step, temperature_of(&s, m.kinetic));
            moments_add(&half_step, temperature_of(&s, m.kinetic_before));
        }
        const double factor = 1 - 0.8 * 0.8 / 4, expected = schemes[k].with_kick ? 300 / factor : 300;
        assert_near(potential.mean, expected, 5);
        assert_near(half_step.mean, expected, 7);
        assert_near(on_step.mean, expected * factor, 5);
        md_simulation_destroy(simulation);
        random_system_free(&s);
    }
}

/* The kinetic energy of these oscillators repeats every 4 steps, so a look at every 20th would see one phase.
 */
static void weak_coupling_feels_every_step(void **unused)
{
    (void)unused;
    random_system s;
    build_oscillators(&s, 20);
    for (size_t r = 0; r < s.system.position_restraints.count; r++)
        s.system.position_restraints.at[r].k *= pow(2 * sin(MD_PI / 8) / 0.8, 2);
    s.protocol.thermostat =
        (md_thermostat){MD_THERMOSTAT_WEAK, 300, .time = 10, .interval = 20, .feels = MD_FEELS_EVERY_STEP};
    md_simulation *simulation = trial_start(&s, host, false, "weak");
    moments t = {0};
    measure_after(simulation, 10000);
    for (int i = 0; i < 40; i++)
        moments_add(&t, temperature_of(&s, measure_after(simulation, 1).kinetic));
    assert_near(t.mean, 300, 1);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

static void mean_rescaling_and_redrawing_act_before_observers(void **unused)
{
    (void)unused;
    random_system s;
    build_free_gas(&s, 2000, 100);
    s.protocol.mean_rescaling = (md_mean_rescaling){10, 250, true};
    md_simulation *simulation = trial_start(&s, host, false, "mean");
    assert_near(temperature_of(&s, measure_after(simulation, 9).kinetic), 100, 1e-6);
    assert_near(temperature_of(&s, measure_after(simulation, 1).kinetic), 250, 1e-3);
    s.protocol.mean_rescaling.interval = 0;
    s.protocol.redrawing = (md_redrawing){20, 100, .increment = 200, .limit = 600};
    assert_ok(md_simulation_set_protocol(simulation, &s.protocol, &err));
    static const double expected[] = {300, 500, 600};
    for (int n = 0; n < 3; n++) {
        const md_measurement m = measure_after(simulation, n ? 20 : 10);
        assert_near(temperature_of(&s, m.kinetic), expected[n], 0.06 * expected[n]);
        assert_near(measure_after(simulation, 0).kinetic, m.kinetic, 0);
        assert_near(temperature_of(&s, m.kinetic + m.bath_energy), 100, 1e-3);
    }
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

static md_vec momentum_of(md_simulation *simulation, const random_system *s)
{
    md_state state = trial_state(simulation, s->state.atoms);
    md_vec momentum = {0};
    for (size_t a = 0; a < state.atoms; a++)
        momentum = md_vec_step(momentum, s->system.atoms.at[a].mass, state.velocity[a]);
    md_state_free(&state);
    return momentum;
}

static void the_net_force_of_the_mesh_can_be_cancelled(void **unused)
{
    (void)unused;
    double gained[2];
    for (int cancels = 0; cancels < 2; cancels++) {
        random_system s;
        build_gold(&s);
        for (int a = 0; a < 108; a++)
            s.system.atoms.at[a].charge = a % 2 ? 0.5 : -0.5, s.state.velocity[a].x += 0.1;
        trial_use_ewald(&s, 0.5, 4, 1.5);
        s.protocol.velocities_lag = true, s.protocol.cancels_net_force = cancels;
        md_simulation *simulation = trial_start(&s, host, false, "net force");
        const md_vec start = momentum_of(simulation, &s);
        measure_after(simulation, 2001);
        gained[cancels] = md_vec_length(md_vec_sub(momentum_of(simulation, &s), start));
        md_simulation_destroy(simulation);
        random_system_free(&s);
    }
    assert_true(gained[0] > 10 && gained[1] < 0.02 * gained[0]);
}

static void a_speed_limit_caps_each_component(void **unused)
{
    (void)unused;
    random_system s;
    build_free_gas(&s, 4, 300);
    s.state.velocity[2] = md_vec_of(80, -90, 3);
    s.protocol.velocities_lag = true, s.protocol.speed_limit = 50;
    md_simulation *simulation = trial_start(&s, host, false, "limit");
    measure_after(simulation, 1);
    md_state state = trial_state(simulation, 4);
    s.state.velocity[2] = md_vec_of(50, -50, 3);
    assert_forces_near("velocity", state.velocity, s.state.velocity, 4, 1e-9, 0);
    md_state_free(&state);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nose_hoover_has_its_period),
        cmocka_unit_test(nose_hoover_does_not_pump_a_solid),
        cmocka_unit_test(nose_hoover_holds_a_driven_system_at_its_target),
        cmocka_unit_test(a_chain_gives_canonical_fluctuations_and_keeps_its_books),
        cmocka_unit_test(each_langevin_scheme_has_its_own_means),
        cmocka_unit_test(weak_coupling_feels_every_step),
        cmocka_unit_test(mean_rescaling_and_redrawing_act_before_observers),
        cmocka_unit_test(the_net_force_of_the_mesh_can_be_cancelled),
        cmocka_unit_test(a_speed_limit_caps_each_component),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
