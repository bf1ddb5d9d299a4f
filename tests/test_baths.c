/* Several heat baths, ramps, weak coupling and momentum sets, on a gas without forces. */
#include "model/units.h"
#include "support/trial.h"

#include <math.h>
#include <string.h>

static md_error err;

enum { ATOMS = 600 };

/* Three baths and two momentum sets that cut across them. */
static void build_gas(random_system *s)
{
    random_stream random = random_seeded(1);
    random_system_build(s, &(random_recipe){1, random_cell(&random, 3, (double[]){60, 60, 60}, false),
                                            .ions = ATOMS, .temperature = 300});
    memset(s->system.lj.at, 0, s->system.lj.count * sizeof(md_lj));
    for (int a = 0; a < ATOMS; a++) {
        md_atom *atom = &s->system.atoms.at[a];
        atom->charge = 0, atom->bath = a % 3, atom->momentum_set = a % 2;
    }
    s->protocol.velocities_lag = true;
}

static void temperatures(const random_system *s, const md_state *state, double found[3])
{
    found[0] = found[1] = found[2] = 0;
    for (int a = 0; a < ATOMS; a++)
        found[a % 3] += s->system.atoms.at[a].mass * md_vec_dot(state->velocity[a], state->velocity[a]) /
                        (MD_ACCELERATION * s->protocol.boltzmann * ATOMS);
}

static void temperatures_after(const random_system *s, md_simulation *simulation, int steps, double found[3])
{
    assert_ok(md_simulation_run(simulation, steps, NULL, 0, &err));
    md_state state = trial_state(simulation, ATOMS);
    temperatures(s, &state, found);
    md_state_free(&state);
}

static void ramps_interpolate_and_repeat(void **unused)
{
    (void)unused;
    const md_ramp_point points[] = {{10, 100}, {20, 200}, {20, 50}, {30, 70}};
    md_bath bath = {.ramp = {points, 4, 0}};
    const double expected[][2] = {{0, 100}, {15, 150}, {20, 50}, {25, 60}, {35, 70}};
    for (int i = 0; i < 5; i++)
        assert_near(md_bath_temperature(&bath, expected[i][0]), expected[i][1], 1e-12);
    bath.ramp.period = 20;
    assert_near(md_bath_temperature(&bath, 35), 150, 1e-12);
}

static void weak_coupling_relaxes_each_bath(void **unused)
{
    (void)unused;
    random_system s;
    build_gas(&s);
    s.protocol.thermostat = (md_thermostat){
        MD_THERMOSTAT_WEAK, .interval = 5, .bath_count = 3,
        .bath = {{100, 0, 0.05, ATOMS, {0}}, {500, 0, 0.02, ATOMS, {0}}, {900, 0, INFINITY, ATOMS, {0}}}};
    double start[3], end[3], kinetic[MD_MAX_BATHS];
    temperatures(&s, &s.state, start);
    for (const trial_target *target = trial_targets; target->name; target++) {
        md_simulation *simulation = trial_start(&s, target, false, "weak coupling");
        temperatures_after(&s, simulation, 20, end);
        assert_near(end[0], 100 + (start[0] - 100) * pow(0.9, 4), 1e-4);
        assert_near(end[1], 500 + (start[1] - 500) * pow(0.75, 4), 1e-4);
        assert_near(end[2], start[2], 1e-4);
        md_measurement m;
        assert_ok(md_simulation_measure(simulation, &m, &err));
        assert_ok(md_simulation_bath_kinetic(simulation, kinetic, &err));
        const double per_kelvin = 0.5 * ATOMS * s.protocol.boltzmann;
        assert_near(kinetic[1], per_kelvin * end[1], 1e-4);
        assert_near(m.kinetic + m.bath_energy, per_kelvin * (start[0] + start[1] + start[2]), 1e-4);
        md_simulation_destroy(simulation);
    }
    random_system_free(&s);
}

/* One sample of 600 degrees of freedom deviates by 6%, and the mean of 25 by 1.2%. */
static void stochastic_baths_reach_their_own_temperatures(void **unused)
{
    (void)unused;
    random_system s;
    build_gas(&s);
    const md_ramp_point ramp[] = {{0, 50}, {100, 50}, {150, 800}};
    for (int langevin = 0; langevin < 2; langevin++) {
        s.protocol.thermostat =
            (md_thermostat){langevin ? MD_THERMOSTAT_LANGEVIN : MD_THERMOSTAT_STOCHASTIC_RESCALE,
                            .interval = 2, .bath_count = 3,
                            .bath = {{100, 400, 0.001, ATOMS, {0}},
                                     {500, 400, 0.001, ATOMS, {0}},
                                     {0, 400, 0.001, ATOMS, {ramp, 3, 0}}}};
        md_simulation *simulation = trial_start(&s, trial_targets, false, "stochastic baths");
        double now[3], mean[3] = {0};
        temperatures_after(&s, simulation, 100, now);
        assert_near(now[2], 50, 12);
        temperatures_after(&s, simulation, 70, now);
        for (int sample = 0; sample < 25; sample++) {
            temperatures_after(&s, simulation, 10, now);
            for (int b = 0; b < 3; b++)
                mean[b] += now[b] / 25;
        }
        assert_near(mean[0] / 100, 1, 0.05);
        assert_near(mean[1] / 500, 1, 0.05);
        assert_near(mean[2] / 800, 1, 0.05);
        md_simulation_destroy(simulation);
    }
    random_system_free(&s);
}

static void each_momentum_set_comes_to_rest(void **unused)
{
    (void)unused;
    random_system s;
    build_gas(&s);
    for (int a = 0; a < ATOMS; a++)
        s.state.velocity[a].x += a % 2 ? 3 : -2;
    s.protocol.momentum_interval = 5;
    double start[3];
    temperatures(&s, &s.state, start);
    for (const trial_target *target = trial_targets; target->name; target++) {
        md_simulation *simulation = trial_start(&s, target, false, "momentum sets");
        assert_ok(md_simulation_run(simulation, 2, NULL, 0, &err));
        md_state end = trial_state(simulation, ATOMS);
        md_vec momentum[2] = {0};
        for (int a = 0; a < ATOMS; a++)
            momentum[a % 2] = md_vec_step(momentum[a % 2], s.system.atoms.at[a].mass, end.velocity[a]);
        assert_near(md_vec_length(momentum[0]) + md_vec_length(momentum[1]), 0, 1e-4);
        md_measurement m;
        assert_ok(md_simulation_measure(simulation, &m, &err));
        assert_near(m.kinetic + m.bath_energy,
                    0.5 * ATOMS * s.protocol.boltzmann * (start[0] + start[1] + start[2]), 1e-4);
        md_state_free(&end);
        md_simulation_destroy(simulation);
    }
    random_system_free(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ramps_interpolate_and_repeat),
        cmocka_unit_test(weak_coupling_relaxes_each_bath),
        cmocka_unit_test(stochastic_baths_reach_their_own_temperatures),
        cmocka_unit_test(each_momentum_set_comes_to_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
