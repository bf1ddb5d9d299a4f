/* Integration, constraints and thermostats. */
#include "model/units.h"
#include "support/trial.h"

#include <math.h>
#include <string.h>

static md_error err;
static const trial_target *const host = &trial_targets[0], *const host_double = &trial_targets[1];

static random_recipe solution(unsigned seed, bool rigid)
{
    random_stream random = random_seeded(seed);
    return (random_recipe){seed,
                           random_cell(&random, 3, (double[]){15, 15.5, 16}, true),
                           .waters = 55,
                           .chains = 5,
                           .ions = 2,
                           .rigid = rigid,
                           .sites = true,
                           .restraints = true,
                           .temperature = 300};
}

static void build_smooth(random_system *s, random_recipe recipe)
{
    random_system_build(s, &recipe);
    trial_use_ewald(s, 0.45, 6, 0.9);
    s->protocol.interactions.lj_form = MD_LJ_SWITCH_R2;
    s->protocol.interactions.ewald.shift = true;
}

static md_thermostat langevin(double temperature, double friction)
{
    return (md_thermostat){MD_THERMOSTAT_LANGEVIN, temperature, friction, .hydrogen_friction = friction};
}

static md_state after_steps(const random_system *s, const trial_target *target, int64_t steps,
                            const md_observer *observer)
{
    md_simulation *simulation = trial_start(s, target, true, "dynamics");
    assert_ok(md_simulation_run(simulation, steps, observer, observer != NULL, &err));
    const md_state state = trial_state(simulation, s->state.atoms);
    md_simulation_destroy(simulation);
    return state;
}

/* Takes away the heat that a random arrangement gives off. */
static void settle(random_system *s)
{
    s->protocol.thermostat = langevin(300, 30);
    md_state settled = after_steps(s, host, 600, NULL);
    s->protocol.thermostat = (md_thermostat){0};
    md_state_free(&s->state);
    s->state = settled;
    s->state.step = 0;
}

enum { MOST_SAMPLES = 400 };

typedef struct {
    int count;
    double conserved[MOST_SAMPLES], kinetic[MOST_SAMPLES];
} samples;

static md_status take_sample(void *context, md_simulation *simulation, int64_t step, md_error *error)
{
    (void)step;
    samples *taken = context;
    md_measurement m;
    MD_TRY(md_simulation_measure(simulation, &m, error));
    assert_true(taken->count < MOST_SAMPLES);
    taken->conserved[taken->count] = m.potential + m.kinetic + m.bath_energy;
    taken->kinetic[taken->count++] = (m.kinetic_before + m.kinetic_after) / 2;
    return MD_OK;
}

static samples sample(const random_system *s, const trial_target *target, int count, int interval)
{
    samples taken = {0};
    const md_observer observer = {interval, .measures = true, .call = take_sample, .context = &taken};
    md_state last = after_steps(s, target, count * interval, &observer);
    md_state_free(&last);
    assert_int_equal(taken.count, count);
    return taken;
}

static double mean(const double *value, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += value[i];
    return sum / count;
}

static double deviation(const double *value, int count)
{
    const double centre = mean(value, count);
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += pow(value[i] - centre, 2);
    return sqrt(sum / count);
}

static void kick(random_system *s, double time)
{
    reference r;
    reference_evaluate(&r, &s->system, &s->protocol, &s->state, REFERENCE_AS_CUT);
    for (size_t i = 0; i < s->state.atoms; i++) {
        const double mass = s->system.atoms.at[i].mass;
        if (mass > 0)
            s->state.velocity[i] =
                md_vec_step(s->state.velocity[i], time * MD_ACCELERATION / mass, r.force[i]);
        s->state.position[i] = r.position[i];
    }
    reference_free(&r);
}

static void steps_are_velocity_verlet(void **unused)
{
    (void)unused;
    enum { STEPS = 10 };
    for (int lag = 0; lag < 2; lag++) {
        random_recipe recipe = solution(1, false);
        recipe.fixed = true;
        random_system s, plain;
        random_system_build(&s, &recipe);
        random_system_build(&plain, &recipe);
        s.protocol.interactions.coulomb_form = MD_COULOMB_SHIFT;
        s.protocol.interactions.lj_form = MD_LJ_SWITCH_R;
        s.protocol.velocities_lag = lag;
        plain.protocol = s.protocol;
        const double dt = s.protocol.timestep;
        for (int step = 0; step < STEPS; step++) {
            kick(&plain, step == 0 && !lag ? dt / 2 : dt);
            for (size_t i = 0; i < s.state.atoms; i++)
                plain.state.position[i] = md_vec_step(plain.state.position[i], dt, plain.state.velocity[i]);
        }
        kick(&plain, lag ? 0 : dt / 2);

        for (const trial_target *target = trial_targets; target->name; target++) {
            const double tolerance = target->options.double_precision ? 1e-8 : 2e-5;
            md_state end = after_steps(&s, target, STEPS, NULL);
            assert_int_equal(end.step, STEPS);
            assert_forces_near("position", end.position, plain.state.position, end.atoms, tolerance, 0);
            for (size_t k = 0; k < s.system.sites.count; k++)
                end.velocity[s.system.sites.at[k].atom] = (md_vec){0};
            assert_forces_near("velocity", end.velocity, plain.state.velocity, end.atoms, 200 * tolerance, 0);
            md_state_free(&end);
        }
        random_system_free(&s);
        random_system_free(&plain);
    }
}

/* Frees `other`. */
static bool same_bits(const md_state *state, md_state other)
{
    const size_t size = state->atoms * sizeof(md_vec);
    const bool same = memcmp((const void *)state->position, (const void *)other.position, size) == 0 &&
                      memcmp((const void *)state->velocity, (const void *)other.velocity, size) == 0;
    md_state_free(&other);
    return same;
}

static void a_seed_repeats_bit_for_bit(void **unused)
{
    (void)unused;
    random_system s;
    build_smooth(&s, solution(2, true));
    const md_thermostat baths[] = {langevin(300, 5),
                                   {MD_THERMOSTAT_STOCHASTIC_RESCALE, 300, .time = 0.1, .interval = 5}};
    for (const trial_target *target = trial_targets; target->name; target++)
        for (int bath = 0; bath < 2; bath++) {
            s.protocol.thermostat = baths[bath];
            md_state first = after_steps(&s, target, 40, NULL);
            assert_true(same_bits(&first, after_steps(&s, target, 40, NULL)));
            s.protocol.seed++;
            assert_false(same_bits(&first, after_steps(&s, target, 40, NULL)));
            md_state_free(&first);
        }
    random_system_free(&s);
}

static void constraints_and_fixed_atoms_hold(void **unused)
{
    (void)unused;
    random_recipe recipe = solution(3, true);
    recipe.fixed = true;
    random_system s;
    build_smooth(&s, recipe);
    s.protocol.timestep = 0.002;
    s.protocol.thermostat = langevin(300, 20);
    for (const trial_target *target = trial_targets; target->name; target++) {
        const double tolerance = target->options.double_precision ? 1e-8 : 2e-6;
        md_state end = after_steps(&s, target, 60, NULL);
        for (size_t k = 0; k < s.system.constraints.count; k++) {
            const md_constraint *c = &s.system.constraints.at[k];
            const md_vec bond = md_vec_sub(end.position[c->atom[0]], end.position[c->atom[1]]);
            const md_vec stretching = md_vec_sub(end.velocity[c->atom[0]], end.velocity[c->atom[1]]);
            assert_near(md_vec_length(bond), c->length, tolerance);
            /* The mean of two half-step velocities is normal to the bond only to second order in the step.
             * A free hydrogen would give about 15 A/ps. */
            assert_near(md_vec_dot(bond, stretching) / c->length, 0, 0.5);
        }
        for (size_t i = 0; i < end.atoms; i++)
            assert_int_equal(md_vec_length(md_vec_sub(end.position[i], s.state.position[i])) == 0,
                             s.system.atoms.at[i].fixed);
        md_state_free(&end);
    }
    random_system_free(&s);
}

/* Constraints, or the rotation of a free rigid body, cannot add to the pressure: in a gas of rigid molecules
 * the atoms' kinetic tensor and virial add up to those of the centres of mass. */
static void constraint_forces_enter_the_virial(void **unused)
{
    (void)unused;
    random_system s;
    build_smooth(&s,
                 (random_recipe){4, solution(4, true).cell, .waters = 70, .rigid = true, .temperature = 300});
    settle(&s);
    s.protocol.timestep = 0.0002;
    md_simulation *simulation = trial_start(&s, host_double, false, "rigid water");
    assert_ok(md_simulation_run(simulation, 2, NULL, 0, &err));
    md_measurement m;
    assert_ok(md_simulation_measure(simulation, &m, &err));
    md_state now = trial_state(simulation, s.state.atoms);
    reference r;
    reference_evaluate(&r, &s.system, &s.protocol, &now, REFERENCE_AS_CUT);

    md_tensor virial = r.force_virial, kinetic = {0};
    for (size_t o = 0; o < now.atoms; o += 3) {
        const md_atom *atom = &s.system.atoms.at[o];
        const double mass = atom[0].mass + atom[1].mass + atom[2].mass;
        md_vec centre = {0}, velocity = {0};
        for (int k = 0; k < 3; k++) {
            centre = md_vec_step(centre, atom[k].mass / mass, now.position[o + k]);
            velocity = md_vec_step(velocity, atom[k].mass / mass, now.velocity[o + k]);
        }
        md_tensor_add_outer(&kinetic, mass / MD_ACCELERATION, velocity, velocity);
        for (int k = 0; k < 3; k++)
            md_tensor_add_outer(&virial, -1, r.force[o + k], md_vec_sub(now.position[o + k], centre));
    }
    assert_tensor_near("groups' virial", &m.group_virial, &virial, 0.2);
    assert_tensor_near("groups' kinetic tensor", &m.group_kinetic_tensor, &kinetic, 0.01);
    assert_true(fabs(md_tensor_trace(&m.constraint_virial)) > 100);
    assert_near(md_tensor_trace(&m.virial) + md_tensor_trace(&m.kinetic_tensor),
                md_tensor_trace(&m.group_virial) + md_tensor_trace(&m.group_kinetic_tensor), 0.1);
    reference_free(&r);
    md_state_free(&now);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

/* The wobble of the total energy, as a share of the kinetic energy's. */
static double energy_error(const random_system *s, const trial_target *target, int count, int interval)
{
    const samples taken = sample(s, target, count, interval);
    return deviation(taken.conserved, count) / deviation(taken.kinetic, count);
}

static void the_energy_error_falls_with_the_square_of_the_step(void **unused)
{
    (void)unused;
    for (int rigid = 0; rigid < 2; rigid++) {
        random_system s;
        build_smooth(&s, solution(5, rigid));
        settle(&s);
        const double step = rigid ? 0.001 : 0.0005;
        s.protocol.timestep = step / 2;
        const double fine = energy_error(&s, host_double, 50, 8);
        s.protocol.timestep = step;
        assert_near(energy_error(&s, host_double, 50, 4) / fine, 4, 0.5);
        for (const trial_target *target = trial_targets; target->name; target++)
            assert_near(energy_error(&s, target, 50, 4), 0, 0.03);
        random_system_free(&s);
    }
}

static void multiple_time_steps_conserve_energy(void **unused)
{
    (void)unused;
    random_system s;
    build_smooth(&s, solution(6, true));
    settle(&s);
    s.protocol.timestep = 0.0005;
    static const int intervals[][2] = {{1, 2}, {1, 4}, {2, 2}, {2, 4}};
    for (const trial_target *target = trial_targets; target->name; target++) {
        const int *interval = intervals[(target - trial_targets) % 4];
        s.protocol.pair_interval = interval[0];
        s.protocol.mesh_interval = interval[1];
        assert_near(energy_error(&s, target, 40, 8), 0, 0.03);
    }
    random_system_free(&s);
}

/* 400 samples, about one correlation time apart, fix the mean to 0.6% and the deviation to 5%. */
static void thermostats_give_the_canonical_kinetic_energy(void **unused)
{
    (void)unused;
    /* An atom that drifts along its free axis would change the image of its restraint. */
    random_recipe recipe = solution(7, true);
    recipe.restraints = false;
    random_system s;
    build_smooth(&s, recipe);
    settle(&s);
    const double temperature = 400;
    const md_thermostat baths[] = {
        langevin(temperature, 40),
        {MD_THERMOSTAT_STOCHASTIC_RESCALE, temperature, .time = 0.01, .interval = 2}};
    for (int bath = 0; bath < 2; bath++) {
        s.protocol.thermostat = baths[bath];
        const samples taken = sample(&s, host, MOST_SAMPLES, 15);
        const int skipped = 40, count = MOST_SAMPLES - skipped;
        const double half_freedom = s.protocol.degrees_of_freedom / 2, kt = MD_BOLTZMANN * temperature;
        assert_near(mean(taken.kinetic + skipped, count) / (half_freedom * kt), 1, 0.02);
        assert_near(deviation(taken.kinetic + skipped, count) / (sqrt(half_freedom) * kt), 1, 0.15);
        /* Rescaling's books balance, although it has heated the system by a third. */
        if (baths[bath].kind == MD_THERMOSTAT_STOCHASTIC_RESCALE)
            assert_near(deviation(taken.conserved, MOST_SAMPLES) / (half_freedom * kt), 0, 0.01);
    }
    random_system_free(&s);
}

static void momentum_is_removed(void **unused)
{
    (void)unused;
    random_recipe recipe = solution(8, true);
    recipe.restraints = false;
    random_system s;
    random_system_build(&s, &recipe);
    for (size_t i = 0; i < s.state.atoms; i++)
        s.state.velocity[i].x += 3;
    s.protocol.momentum_interval = 5;
    for (const trial_target *target = trial_targets; target->name; target++) {
        md_state end = after_steps(&s, target, 12, NULL);
        md_vec momentum = {0};
        for (size_t i = 0; i < end.atoms; i++)
            momentum = md_vec_step(momentum, s.system.atoms.at[i].mass, end.velocity[i]);
        assert_near(md_vec_length(momentum), 0, 0.01);
        md_state_free(&end);
    }
    random_system_free(&s);
}

static void a_blow_up_is_reported(void **unused)
{
    (void)unused;
    for (int rigid = 0; rigid < 2; rigid++) {
        random_system s;
        build_smooth(&s, solution(9, rigid));
        s.protocol.timestep = 0.02;
        for (const trial_target *target = trial_targets; target->name; target++) {
            md_simulation *simulation = trial_start(&s, target, true, "20 fs steps");
            assert_fails(md_simulation_run(simulation, 200, NULL, 0, &err), MD_FAILED, "step");
            assert_true(strstr(err.message, " atom ") && !strstr(err.message, "an atom"));
            md_simulation_destroy(simulation);
        }
        random_system_free(&s);
    }
}

static void build_two_ions(random_system *s)
{
    random_recipe recipe = solution(9, false);
    recipe.waters = recipe.chains = 0, recipe.restraints = false, recipe.temperature = 0;
    random_system_build(s, &recipe);
    s->protocol.interactions.coulomb_form = MD_COULOMB_REACTION_FIELD;
}

/* Their force has no direction, so it cannot throw them apart and be noticed. */
static void ions_in_one_place_stop_a_run_under_any_pair_kernel(void **unused)
{
    (void)unused;
    random_system s;
    build_two_ions(&s);
    for (int variant = 0; variant < 4; variant++) {
        s.protocol.interactions.coulomb_form = variant & 1 ? MD_COULOMB_SHIFT : MD_COULOMB_REACTION_FIELD;
        s.state.position[1] = md_vec_step(s.state.position[0], variant & 2, s.state.cell.edge[1]);
        md_simulation *simulation = trial_start(&s, host, true, "ions in one place");
        assert_ok(md_simulation_run(simulation, 0, NULL, 0, &err));
        assert_fails(md_simulation_run(simulation, 3, NULL, 0, &err), MD_FAILED, "step 0, atom 1 and atom 2");
        md_simulation_destroy(simulation);
    }
    random_system_free(&s);
}

/* An ion at 100 A/ps passes a wall in its sixth step, whether or not that is the last. */
static void a_force_beyond_all_range_names_its_step_and_atom(void **unused)
{
    (void)unused;
    random_system s;
    build_two_ions(&s);
    s.state.position[1] = md_vec_add(s.state.position[0], md_vec_of(5, 0, 0));
    s.state.velocity[1] = md_vec_of(100, 0, 0);
    const md_well wall = {{0, 1, -1, -1}, MD_E_RESTRAINT, {0, 0, 5.55, INFINITY}, {0, 1e20}};
    assert_ok(md_list_push(&s.system.wells, &err, wall));
    for (int steps = 6; steps < 40; steps += 30)
        for (const trial_target *target = trial_targets; target->name; target++) {
            md_simulation *simulation = trial_start(&s, target, true, "a wall");
            assert_fails(md_simulation_run(simulation, steps, NULL, 0, &err), MD_FAILED,
                         "at step 6, the force on atom ");
            md_simulation_destroy(simulation);
        }
    random_system_free(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_are_velocity_verlet),
        cmocka_unit_test(a_seed_repeats_bit_for_bit),
        cmocka_unit_test(constraints_and_fixed_atoms_hold),
        cmocka_unit_test(constraint_forces_enter_the_virial),
        cmocka_unit_test(the_energy_error_falls_with_the_square_of_the_step),
        cmocka_unit_test(multiple_time_steps_conserve_energy),
        cmocka_unit_test(thermostats_give_the_canonical_kinetic_energy),
        cmocka_unit_test(momentum_is_removed),
        cmocka_unit_test(a_blow_up_is_reported),
        cmocka_unit_test(ions_in_one_place_stop_a_run_under_any_pair_kernel),
        cmocka_unit_test(a_force_beyond_all_range_names_its_step_and_atom),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
