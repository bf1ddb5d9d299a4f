/* Barostats, and position restraints in a cell that changes. */
#include "model/connectivity.h"
#include "model/units.h"
#include "support/gas.h"

#include <math.h>
#include <string.h>

static md_error err;
static const trial_target *const host = &trial_targets[0], *const host_double = &trial_targets[1];

static void build_mixture(random_system *s, unsigned seed, bool fixed)
{
    random_stream random = random_seeded(seed);
    random_system_build(s,
                        &(random_recipe){seed, random_cell(&random, 3, (double[]){16.5, 17, 17.5}, true),
                                         .waters = 70, .chains = 5, .ions = 2, .rigid = true, .sites = true,
                                         .fixed = fixed, .restraints = true, .temperature = 300});
}

static md_barostat berendsen(md_cell_geometry geometry, double pressure, double time)
{
    return (md_barostat){MD_BAROSTAT_BERENDSEN,
                         geometry,
                         {pressure, pressure, pressure},
                         .time = time,
                         .compressibility = {5e-5, 5e-5, 5e-5}};
}

/* The volume has a gamma distribution of shape N + 1; so few atoms tell that from N. */
static void an_ideal_gas_has_its_volume_distribution(void **unused)
{
    (void)unused;
    enum { ATOMS = 6, SAMPLES = 2000 };
    random_system s;
    build_gas(&s, ATOMS);
    const double unit = s.protocol.boltzmann * 300 * MD_BAR; /* the volume of one atom at 1 bar */
    for (int test = 0; test < 3; test++) {
        s.protocol.barostat = (md_barostat){test % 2 ? MD_BAROSTAT_STOCHASTIC_RESCALE : MD_BAROSTAT_PISTON,
                                            test / 2 ? MD_CELL_CONSTANT_AREA : MD_CELL_ISOTROPIC,
                                            {1, 1, 1},
                                            .temperature = 300,
                                            .period = 0.8,
                                            .decay = 0.5,
                                            .time = 2,
                                            .compressibility = {1, 1, 1},
                                            .interval = 1};
        md_simulation *simulation = trial_start(&s, host, false, "ideal gas");
        describe_case("ideal gas %d", test);
        double sum = 0, squares = 0;
        for (int i = 0; i < SAMPLES; i++) {
            const md_measurement m = measure_after(simulation, 50);
            const double volume = md_cell_volume(&m.cell) / unit;
            sum += volume, squares += volume * volume;
        }
        assert_near(sum / SAMPLES, ATOMS + 1, 0.5);
        assert_near(squares / SAMPLES - pow(sum / SAMPLES, 2), ATOMS + 1, 2);
        md_simulation_destroy(simulation);
    }
    random_system_free(&s);
}

/* In a gas that is cold and heavy, the pressure is zero and only the targets drive the cell. */
static void each_geometry_follows_its_targets(void **unused)
{
    (void)unused;
    static const struct {
        md_cell_geometry geometry;
        double tension;
        bool hold_y;
        double felt[3]; /* bar */
    } cases[] = {
        {MD_CELL_ISOTROPIC, 0, false, {10, 10, 10}},   {MD_CELL_SEMI_ISOTROPIC, 0, false, {10, 10, 30}},
        {MD_CELL_FLEXIBLE, 0, false, {10, 20, 30}},    {MD_CELL_FLEXIBLE, 0, true, {10, 0, 30}},
        {MD_CELL_CONSTANT_AREA, 0, false, {0, 0, 30}}, {MD_CELL_SEMI_ISOTROPIC, 2100, false, {-20, -20, 30}}};
    random_system s;
    build_gas(&s, 4);
    memset(s.state.velocity, 0, s.state.atoms * sizeof(md_vec));
    s.protocol.thermostat = (md_thermostat){0};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        md_barostat *barostat = &s.protocol.barostat;
        *barostat = berendsen(cases[c].geometry, 10, 10);
        barostat->pressure[1] = 20, barostat->pressure[2] = 30;
        barostat->surface_tension = cases[c].tension, barostat->held[1] = cases[c].hold_y;
        md_simulation *simulation = trial_start(&s, host, false, "targets");
        const md_measurement m = measure_after(simulation, 500); /* one relaxation time */
        for (int d = 0; d < 3; d++)
            assert_near(log(m.cell.edge[d].at[d] / s.state.cell.edge[d].at[d]), -5e-5 / 3 * cases[c].felt[d],
                        5e-7);
        md_simulation_destroy(simulation);
    }
    random_system_free(&s);
}

static void cool(random_system *s)
{
    s->protocol.thermostat = (md_thermostat){MD_THERMOSTAT_LANGEVIN, 300, 30, .hydrogen_friction = 30};
    md_simulation *simulation = trial_start(s, host, false, "cooling");
    measure_after(simulation, 400);
    assert_ok(md_simulation_get_state(simulation, &s->state, true, &err));
    md_simulation_destroy(simulation);
    s->protocol.thermostat = (md_thermostat){0};
}

/* The work is booked from the pressure, so this holds only if that is the energy's slope. */
static void the_work_of_the_cell_balances_the_energy(void **unused)
{
    (void)unused;
    for (int test = 0; test < 4; test++) {
        random_system s;
        build_mixture(&s, 2, test == 0 || test == 3);
        trial_use_ewald(&s, 0.45, 6, 0.9);
        s.protocol.interactions.lj_form = MD_LJ_SWITCH_R2;
        s.protocol.interactions.ewald.shift = true;
        s.protocol.interactions.tail_energy = s.protocol.interactions.tail_virial = -1e5;
        s.protocol.timestep = 0.0005;
        cool(&s);
        s.protocol.reference_rule = test > 1 ? MD_REFERENCES_MOLECULES : (md_reference_rule)test;
        s.protocol.mesh_interval = test == 3 ? 2 : 1;
        s.protocol.barostat = berendsen(test % 2 ? MD_CELL_FLEXIBLE : MD_CELL_ISOTROPIC, 25000, 1.5);
        s.protocol.barostat.interval = test == 2 ? 1 : 4;
        md_simulation *simulation = trial_start(&s, host, test == 1, "work");
        describe_case("work %d", test);
        const md_measurement a = measure_after(simulation, 0), b = measure_after(simulation, 400);
        assert_true(md_cell_volume(&b.cell) < 0.95 * md_cell_volume(&a.cell));
        assert_true(fabs(b.bath_energy) > 1);
        assert_near(b.potential + b.kinetic + b.bath_energy, a.potential + a.kinetic, 0.1);
        md_simulation_destroy(simulation);
        random_system_free(&s);
    }
}

static void assert_forces_are_right(md_simulation *simulation, const random_system *s, double tolerance)
{
    md_state now = trial_state(simulation, s->state.atoms);
    reference r;
    reference_evaluate(&r, &s->system, &s->protocol, &now, REFERENCE_AS_CUT);
    assert_ok(md_simulation_forces(simulation, now.velocity, &err));
    assert_forces_near("force", now.velocity, r.force, now.atoms, tolerance, tolerance);
    reference_free(&r);
    md_state_free(&now);
}

/* Steps so short that only the cell moves the atoms. */
static void squeeze_at_rest(random_system *s, md_cell_geometry geometry, double strain_per_step)
{
    s->protocol.timestep = 1e-7;
    s->protocol.barostat = berendsen(geometry, -strain_per_step * 1e12, 1);
    for (int d = 0; d < 3; d++)
        s->protocol.barostat.compressibility[d] = 3e-5;
    s->protocol.barostat.interval = 2;
}

static void no_pair_is_missed_as_the_cell_shrinks(void **unused)
{
    (void)unused;
    for (const trial_target *target = trial_targets; target->name; target++) {
        const bool fixed = target->options.double_precision;
        random_system s;
        build_mixture(&s, 3, false);
        s.system.atoms.at[s.state.atoms - 1].fixed = fixed;
        s.state.position[s.state.atoms - 1] =
            md_vec_add(s.state.position[s.state.atoms - 1], s.state.cell.edge[2]);
        s.protocol.interactions.coulomb_form = MD_COULOMB_REACTION_FIELD;
        s.protocol.interactions.lj_form = MD_LJ_SWITCH_R;
        squeeze_at_rest(&s, fixed ? MD_CELL_CONSTANT_AREA : MD_CELL_ISOTROPIC, -0.002);
        memset(s.state.velocity, 0, s.state.atoms * sizeof(md_vec));
        md_simulation *simulation = trial_start(&s, target, false, "shrinking");
        for (int i = 0; i < 4; i++) {
            measure_after(simulation, 11);
            assert_forces_are_right(simulation, &s, fixed ? 1e-6 : 2e-3);
        }
        md_statistics statistics;
        md_simulation_statistics(simulation, &statistics);
        assert_in_range(statistics.list_builds, 2, fixed ? 22 : 5); /* the cell drags past a fixed atom */
        md_simulation_destroy(simulation);
        random_system_free(&s);
    }
}

static void groups_stay_rigid_and_runs_repeat(void **unused)
{
    (void)unused;
    random_system s;
    build_mixture(&s, 4, true);
    trial_use_ewald(&s, 0.4, 4, 1.2);
    s.protocol.barostat =
        (md_barostat){MD_BAROSTAT_PISTON, MD_CELL_SEMI_ISOTROPIC, {5000, 5000, 5000}, .temperature = 300,
                      .period = 0.2,      .decay = 0.1,           .interval = 5};
    md_state end[2];
    for (int run = 0; run < 2; run++) {
        trial_target target = trial_targets[3];
        target.options.schedule = run ? MD_SCHEDULE_STAGED : MD_SCHEDULE_AUTO;
        md_simulation *simulation = trial_start(&s, &target, false, "piston");
        measure_after(simulation, 42);
        end[run] = trial_state(simulation, s.state.atoms);
        md_simulation_destroy(simulation);
    }
    const md_vec *x = end[0].position;
    assert_memory_equal(x, end[1].position, s.state.atoms * sizeof *x);
    assert_true(fabs(md_cell_volume(&end[0].cell) / md_cell_volume(&s.state.cell) - 1) > 0.01);
    assert_true(end[0].strain_rate.x == end[0].strain_rate.y && end[0].strain_rate.x != end[0].strain_rate.z);
    for (size_t k = 0; k < s.system.constraints.count; k++) {
        const md_constraint *c = &s.system.constraints.at[k];
        assert_near(md_vec_length(md_vec_sub(x[c->atom[0]], x[c->atom[1]])), c->length, 1e-8);
    }
    for (size_t a = 0; a < s.state.atoms; a++)
        if (s.system.atoms.at[a].fixed)
            assert_near(md_vec_length(md_vec_sub(x[a], s.state.position[a])), 0, 1e-9);
    md_state_free(&end[0]);
    md_state_free(&end[1]);
    random_system_free(&s);
}

static void count_plans(void *count, const char *line)
{
    *(int *)count += strncmp(line, "Mesh:", 5) == 0;
}

static void the_mesh_is_planned_again_as_the_cell_grows(void **unused)
{
    (void)unused;
    random_system s;
    build_mixture(&s, 5, false);
    trial_use_ewald(&s, 0.45, 6, 0.7);
    squeeze_at_rest(&s, MD_CELL_ISOTROPIC, 0.002);
    int plans = 0;
    trial_target target = *host;
    target.options.note = count_plans, target.options.note_context = &plans;
    md_simulation *simulation = trial_start(&s, &target, true, "growing");
    const double kinetic = measure_after(simulation, 10).kinetic;
    assert_int_equal(plans, 1);
    assert_near(measure_after(simulation, 4).kinetic, kinetic, 0.02 * kinetic);
    assert_int_equal(plans, 2);
    assert_forces_are_right(simulation, &s, 0.03);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

static md_vec pivot_of(const random_system *s, const int32_t *molecule, size_t own)
{
    const md_position_restraint *all = s->system.position_restraints.at;
    const md_reference_rule rule = s->protocol.reference_rule;
    md_vec moment = {0};
    double mass = 0;
    for (size_t r = 0; r < s->system.position_restraints.count; r++)
        if (r == own ||
            (rule == MD_REFERENCES_MOLECULES && molecule[all[r].atom] == molecule[all[own].atom])) {
            moment = md_vec_step(moment, s->system.atoms.at[all[r].atom].mass, all[r].reference);
            mass += s->system.atoms.at[all[r].atom].mass;
        }
    if (rule == MD_REFERENCES_SCALE)
        return md_vec_sub(all[own].reference, all[own].arm);
    return rule == MD_REFERENCES_STAY ? s->state.cell.origin : md_vec_scale(1 / mass, moment);
}

static void references_follow_the_cell_by_their_rule(void **unused)
{
    (void)unused;
    for (md_reference_rule rule = MD_REFERENCES_STAY; rule <= MD_REFERENCES_MOLECULES; rule++) {
        random_system s, moved;
        build_mixture(&s, 6, false);
        build_mixture(&moved, 6, false);
        s.protocol.reference_rule = rule;
        s.protocol.reference_cell = s.state.cell;
        s.system.position_restraints.at[0].arm = md_vec_of(1, 2, 3);
        strain_state(&s.state, 2, 2, 0.05);
        int32_t *molecule = zeroed(s.state.atoms, sizeof *molecule);
        md_find_molecules(&s.system, molecule);
        for (size_t r = 0; r < s.system.position_restraints.count; r++)
            moved.system.position_restraints.at[r].reference.z +=
                0.05 * (pivot_of(&s, molecule, r).z - s.state.cell.origin.z);
        reference expected;
        reference_evaluate(&expected, &moved.system, &moved.protocol, &s.state, REFERENCE_AS_CUT);
        md_simulation *simulation = trial_start(&s, host_double, false, "references");
        assert_near(measure_after(simulation, 0).energy[MD_E_POSITION_RESTRAINT],
                    expected.energy[MD_E_POSITION_RESTRAINT], 1e-6);
        md_simulation_destroy(simulation);
        reference_free(&expected);
        free(molecule);
        random_system_free(&s);
        random_system_free(&moved);
    }
}

static void a_cell_that_shrinks_too_far_stops_the_run(void **unused)
{
    (void)unused;
    random_system s;
    build_mixture(&s, 7, false);
    squeeze_at_rest(&s, MD_CELL_CONSTANT_AREA, -0.01);
    md_simulation *simulation = trial_start(&s, host, false, "collapse");
    assert_fails(md_simulation_run(simulation, 100, NULL, 0, &err), MD_FAILED, "less than twice the cutoff");
    s.protocol.barostat.time = 0;
    assert_fails(md_simulation_set_protocol(simulation, &s.protocol, &err), MD_BAD_INPUT, "positive time");
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ideal_gas_has_its_volume_distribution),
        cmocka_unit_test(each_geometry_follows_its_targets),
        cmocka_unit_test(the_work_of_the_cell_balances_the_energy),
        cmocka_unit_test(no_pair_is_missed_as_the_cell_shrinks),
        cmocka_unit_test(groups_stay_rigid_and_runs_repeat),
        cmocka_unit_test(the_mesh_is_planned_again_as_the_cell_grows),
        cmocka_unit_test(references_follow_the_cell_by_their_rule),
        cmocka_unit_test(a_cell_that_shrinks_too_far_stops_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
