/* Each barostat against what its equations give exactly, on a gas and on a stiff solid. */
#include "model/units.h"
#include "support/gas.h"

#include <math.h>
#include <string.h>

static md_error err;
static const trial_target *const host = &trial_targets[0];

static const md_volume_moves relative_moves = {.tries_to_adapt = 10},
                             moves_in_volume = {0.5, .tries_to_adapt = 30};

static md_barostat as_for_water(md_barostat_kind kind, double time)
{
    return (md_barostat){
        kind,           MD_CELL_ISOTROPIC, {1, 1, 1},    .temperature = 300,
        .period = time, .decay = time / 2, .time = time, .compressibility = {4.5e-5, 4.5e-5, 4.5e-5}};
}

static moments volumes(md_simulation *simulation, int settling, int samples, int apart)
{
    moments volume = {0};
    measure_after(simulation, settling);
    for (int i = 0; i < samples; i++) {
        const md_measurement m = measure_after(simulation, apart);
        moments_add(&volume, md_cell_volume(&m.cell));
    }
    return volume;
}

/* Joins the atoms in pairs by soft springs, so that each molecule has two groups. */
static void join_in_pairs(random_system *s)
{
    for (int32_t a = 0; a < (int32_t)s->state.atoms; a += 2) {
        s->state.position[a + 1] = md_vec_add(s->state.position[a], md_vec_of(2, 0, 0));
        assert_ok(md_list_push(&s->system.links, &err, (md_atom_pair){{a, a + 1}}));
        assert_ok(md_list_push(&s->system.bonds, &err,
                               (md_bond){{a, a + 1}, .energy = MD_E_BOND, .k = 20, .length = 2}));
    }
}

/* Amber's moves of the largest size, on an ideal gas whose volume is in units of kT/P. */
static moments volumes_by_amber_rule(int molecules, int axes)
{
    random_stream random = random_seeded(1);
    moments seen = {0};
    double volume = molecules;
    for (int i = 0; i < 2000000; i++) {
        const double ratio = pow(1 + random_between(&random, -0.3, 0.3), axes / 3.0);
        if (random_between(&random, 0, 1) < pow(ratio, molecules) * exp(volume * (1 - ratio)))
            volume *= ratio;
        moments_add(&seen, volume);
    }
    return seen;
}

/* Under reversible moves, the volume has a gamma distribution whose shape is one more than the number of
 * molecules. */
static void monte_carlo_moves_whole_molecules(void **unused)
{
    (void)unused;
    enum { MOLECULES = 6 };
    for (int test = 0; test < 4; test++) {
        random_system s;
        build_gas(&s, 2 * MOLECULES);
        join_in_pairs(&s);
        s.protocol.barostat =
            (md_barostat){MD_BAROSTAT_MONTE_CARLO, test / 2 ? MD_CELL_CONSTANT_AREA : MD_CELL_ISOTROPIC,
                          {0.25, 0.25, 0.25},      .temperature = 300,
                          .moves = relative_moves, .interval = 1};
        if (test % 2) /* sizes that follow so few molecules would bias them */
            s.protocol.barostat.moves = (md_volume_moves){0.5, {2e5, 2e5, 2e5}, INT32_MAX};
        md_simulation *simulation = trial_start(&s, host, false, "Monte Carlo");
        describe_case("Monte Carlo %d", test);
        const double unit = s.protocol.boltzmann * 300 * MD_BAR / 0.25;
        const moments volume = volumes(simulation, 1000, 1500, test == 2 ? 100 : 20);
        const moments expected = test % 2 ? (moments){1, MOLECULES + 1, MOLECULES + 1}
                                          : volumes_by_amber_rule(MOLECULES, test / 2 ? 1 : 3);
        assert_near(volume.mean / unit, expected.mean, 0.6);
        assert_near(moments_spread(&volume) / unit, moments_spread(&expected), 0.5);
        md_simulation_destroy(simulation);
        random_system_free(&s);
    }
}

static void a_rejected_move_leaves_no_trace(void **unused)
{
    (void)unused;
    random_system s;
    random_stream random = random_seeded(3);
    random_system_build(&s, &(random_recipe){3, random_cell(&random, 3, (double[]){17, 17.5, 18}, true),
                                             .waters = 70, .chains = 5, .rigid = true, .sites = true,
                                             .temperature = 300});
    trial_use_ewald(&s, 0.45, 6, 0.9);
    for (const trial_target *target = trial_targets; target->name; target++) {
        /* The way of the move depends on the noise alone, so one of the two pressures rejects it. */
        md_state end[2] = {{0}};
        int rejections = 0;
        for (int sign = -1; sign <= 1; sign++) {
            const double p = sign * 1e9;
            s.protocol.barostat =
                (md_barostat){sign ? MD_BAROSTAT_MONTE_CARLO : MD_BAROSTAT_NONE, .pressure = {p, p, p},
                              .temperature = 300, .moves = relative_moves, .interval = 1000};
            md_simulation *simulation = trial_start(&s, target, false, "rejection");
            int64_t kept;
            measure_after(simulation, 5);
            assert_true(md_simulation_read_action(simulation, "monte_carlo", "kept", &kept, sizeof kept));
            if (!kept)
                end[sign != 0] = trial_state(simulation, s.state.atoms), rejections += sign != 0;
            md_simulation_destroy(simulation);
        }
        assert_int_equal(rejections, 1);
        assert_memory_equal(&end[0].cell, &end[1].cell, sizeof(md_cell));
        assert_forces_near("position", end[1].position, end[0].position, s.state.atoms, 1e-5, 0);
        md_state_free(&end[0]);
        md_state_free(&end[1]);
    }
    random_system_free(&s);
}

/* Gold is eighty times as stiff as the water that these settings are meant for. */
static void a_stiff_solid_has_its_compressibility(void **unused)
{
    (void)unused;
    random_system s;
    build_gold(&s);
    s.protocol.timestep = 0.004;
    s.protocol.thermostat = (md_thermostat){MD_THERMOSTAT_LANGEVIN, 300, 10, .hydrogen_friction = 10};
    s.protocol.barostat = as_for_water(MD_BAROSTAT_BERENDSEN, 1);
    double squeezed[2];
    for (int k = 0; k < 2; k++) {
        s.protocol.barostat.pressure[0] = k ? 5000 : -5000;
        md_simulation *simulation = trial_start(&s, host, false, "squeezed gold");
        squeezed[k] = volumes(simulation, 500, 100, 10).mean;
        md_simulation_destroy(simulation);
    }
    const double spread = sqrt(s.protocol.boltzmann * 300 * MD_BAR * (squeezed[0] - squeezed[1]) / 10000);
    md_barostat barostats[] = {
        as_for_water(MD_BAROSTAT_STOCHASTIC_RESCALE, 2), as_for_water(MD_BAROSTAT_STOCHASTIC_RESCALE, 2),
        as_for_water(MD_BAROSTAT_PISTON, 0.5), as_for_water(MD_BAROSTAT_MONTE_CARLO, 0)};
    barostats[1].interval = 100, barostats[1].at_once = true; /* which would be unstable */
    barostats[3].interval = 2, barostats[3].moves = moves_in_volume;
    for (int k = 0; k < 4; k++) {
        s.protocol.barostat = barostats[k];
        md_simulation *simulation = trial_start(&s, host, false, "gold");
        describe_case("barostat %d", k);
        const moments volume = volumes(simulation, 1000, 600, 10);
        assert_near(volume.mean, (squeezed[0] + squeezed[1]) / 2, 0.4 * spread);
        assert_near(moments_spread(&volume), spread, 0.2 * spread);
        md_simulation_destroy(simulation);
    }
    random_system_free(&s);
}

static void an_unstable_barostat_stops_the_run(void **unused)
{
    (void)unused;
    random_system s;
    build_gold(&s);
    s.protocol.barostat = as_for_water(MD_BAROSTAT_BERENDSEN, 0.05);
    md_simulation *simulation = trial_start(&s, host, false, "unstable");
    assert_int_equal(md_simulation_run(simulation, 1000, NULL, 0, &err), MD_FAILED);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

/* In a cold gas the pressure is zero, so the cell is uniformly accelerated by its target. */
static void pistons_have_their_masses(void **unused)
{
    (void)unused;
    random_system s;
    build_gas(&s, 4);
    memset(s.state.velocity, 0, s.state.atoms * sizeof(md_vec));
    s.state.cell.edge[0].x = s.state.cell.edge[1].y = s.state.cell.edge[2].z = 70;
    s.protocol.thermostat = (md_thermostat){0};
    s.protocol.barostat = as_for_water(MD_BAROSTAT_PARRINELLO_RAHMAN, 5);
    md_barostat *b = &s.protocol.barostat;
    b->geometry = MD_CELL_FLEXIBLE, b->interval = 1, b->at_once = true;
    b->pressure[1] = 2, b->shear_pressure[1] = 3, b->shear_compressibility[1] = 1e-5;
    md_simulation *simulation = trial_start(&s, host, false, "Parrinello-Rahman");
    md_measurement m = measure_after(simulation, 100);
    const double way = 0.5 * 100 * 101 * pow(s.protocol.timestep * 2 * MD_PI / 5, 2) * 70 / 3;
    assert_near(m.cell.edge[0].x - 70, -way * 4.5e-5, 2e-3 * way * 4.5e-5);
    assert_near(m.cell.edge[1].y - 70, -way * 9e-5, 2e-3 * way * 9e-5);
    assert_near(m.cell.edge[2].x, -way * 6e-5, 2e-3 * way * 6e-5);
    assert_near(m.cell.edge[1].x, 0, 0);
    md_simulation_destroy(simulation);

    *b = (md_barostat){MD_BAROSTAT_MTTK, .pressure = {1, 1, 1}, .temperature = 300,
                       .mass = 1e5,      .decay = 1e4,          .interval = 2};
    simulation = trial_start(&s, host, false, "MTTK");
    m = measure_after(simulation, 100);
    const double strain = -0.5 * 100 * 102 * pow(s.protocol.timestep, 2) * 3 * pow(70, 3) / MD_BAR / 1e5;
    assert_near(log(m.cell.edge[0].x / 70), strain * 101 / 102, 0.02 * -strain);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

/* Without a thermostat, what the atoms lose the cell has gained. */
static void a_sheared_crystal_relaxes_and_keeps_its_enthalpy(void **unused)
{
    (void)unused;
    random_system s;
    build_gold(&s);
    for (size_t a = 0; a < s.state.atoms; a++)
        s.state.position[a].x += 0.03 * s.state.position[a].z;
    s.state.cell.edge[2].x = 0.03 * s.state.cell.edge[2].z;
    s.protocol.barostat = as_for_water(MD_BAROSTAT_PARRINELLO_RAHMAN, 5);
    md_barostat *b = &s.protocol.barostat;
    b->geometry = MD_CELL_FLEXIBLE, b->interval = 1, b->at_once = true;
    memcpy(b->shear_compressibility, b->compressibility, sizeof b->compressibility);
    md_simulation *simulation = trial_start(&s, host, false, "shear");
    const md_measurement first = measure_after(simulation, 0);
    const double ease = pow(2 * MD_PI / 5, 2) * 4.5e-5 * MD_BAR / (3 * first.cell.edge[0].x);
    moments skew = {0}, cell_kinetic = {0};
    for (int i = 0; i < 200; i++) {
        const md_measurement m = measure_after(simulation, 20);
        md_tensor velocity;
        double kinetic = 0;
        assert_true(md_simulation_read_action(simulation, "barostat", "motion.edge_velocity", &velocity,
                                              sizeof velocity));
        for (int k = 0; k < 9;
             k++) /* a shear takes the force of its mirror image too, so it has half the mass */
            kinetic += (k % 4 ? 0.25 : 0.5) * pow(velocity.at[k / 3][k % 3], 2) / ease;
        assert_near(m.potential + m.kinetic + kinetic, first.potential + first.kinetic, 1.5);
        moments_add(&skew, m.cell.edge[2].x), moments_add(&cell_kinetic, kinetic);
    }
    assert_near(skew.mean, 0, 0.03);
    assert_true(cell_kinetic.mean > 2);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

/* A gas under a shear stress yields for ever, and its cell must be spanned anew as it goes. */
static void a_cell_that_shears_far_keeps_short_edges(void **unused)
{
    (void)unused;
    random_system s;
    build_gas(&s, 4);
    s.protocol.barostat = (md_barostat){
        MD_BAROSTAT_BERENDSEN,           MD_CELL_FLEXIBLE, .time = 1,      .shear_pressure = {-1000},
        .shear_compressibility = {1e-3}, .interval = 1,    .at_once = true};
    md_simulation *simulation = trial_start(&s, host, false, "yielding");
    const md_measurement m = measure_after(simulation, 150);
    assert_near(m.cell.edge[1].x, remainder(2 * m.cell.edge[1].y, m.cell.edge[0].x), 0.5);
    assert_near(md_cell_volume(&m.cell), md_cell_volume(&s.state.cell), 1e-6);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(monte_carlo_moves_whole_molecules),
        cmocka_unit_test(a_rejected_move_leaves_no_trace),
        cmocka_unit_test(a_stiff_solid_has_its_compressibility),
        cmocka_unit_test(an_unstable_barostat_stops_the_run),
        cmocka_unit_test(pistons_have_their_masses),
        cmocka_unit_test(a_sheared_crystal_relaxes_and_keeps_its_enthalpy),
        cmocka_unit_test(a_cell_that_shears_far_keeps_short_edges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
