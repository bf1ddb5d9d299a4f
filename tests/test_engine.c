/* What the engine keeps from one call to the next, and the order in which its teams go through a launch. */
#include "engine/internal.h"
#include "model/velocities.h"
#include "support/random_terms.h"
#include "support/trial.h"

#include <string.h>

static md_error err;
static const trial_target *const host = &trial_targets[0];

static random_recipe water(int chains)
{
    random_stream random = random_seeded(1);
    return (random_recipe){1,
                           random_cell(&random, 3, (double[]){17, 17.5, 18}, false),
                           .waters = 70,
                           .chains = chains,
                           .ions = chains,
                           .rigid = true,
                           .temperature = 300};
}

/* It has no bonded terms. */
static void build_water(random_system *s)
{
    const random_recipe recipe = water(0);
    random_system_build(s, &recipe);
    trial_use_ewald(s, 0.45, 4, 1);
}

static unsigned flags_changed_in(int phase)
{
    switch (phase) {
    case MD_PHASE_STRETCH:
    case MD_PHASE_PLACE_SITES:
    case MD_PHASE_REFRESH:
    case MD_PHASE_SCAN:
        return MD_FLAG_MOVED;
    case MD_PHASE_ADVANCE:
        return MD_FLAG_MOVED | MD_FLAG_BLOWN_UP;
    case MD_PHASE_SEARCH:
        return MD_FLAG_LIST_FULL | MD_FLAG_BLOWN_UP;
    case MD_PHASE_CONSTRAIN:
    case MD_PHASE_STAGGER:
    case MD_PHASE_OBSERVE:
        return MD_FLAG_BLOWN_UP;
    default:
        return 0;
    }
}

/* A slow team reads the flags while a quick one is already in the next phase. Both must go the same way. */
static void assert_teams_agree(const md_launch *launch, unsigned flags)
{
    for (md_cursor at = md_launch_next(launch, (md_cursor){-1, 0}, 0); at.phase != MD_PHASE_END;) {
        const md_cursor quick = md_launch_next(launch, at, flags);
        for (unsigned flag = 1; flag <= flags_changed_in(quick.phase); flag *= 2) {
            const md_cursor slow = md_launch_next(launch, at, flags ^ (flag & flags_changed_in(quick.phase)));
            assert_int_equal(slow.phase, quick.phase);
            assert_int_equal(slow.round, quick.round);
        }
        at = quick;
    }
}

static void assert_steps_are_safe(int interval, md_phases extra)
{
    random_system s;
    build_water(&s);
    s.protocol.pair_interval = s.protocol.mesh_interval = interval;
    md_simulation *simulation = trial_start(&s, host, false, "order of phases");
    md_launch launch =
        md_force_launch(simulation, MD_PHASE(ADVANCE) | extra, md_engine_kick_weights(simulation, 5));
    launch.rounds = 5;
    for (int choice = 0; choice < 8; choice++) {
        launch.overlap = choice & 1, launch.rebuild = choice & 2;
        assert_teams_agree(&launch, choice & 4 ? MD_FLAG_MOVED : 0);
    }
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

static void teams_agree_in_steps_without_forces(void **unused)
{
    (void)unused;
    assert_steps_are_safe(2, 0);
    assert_steps_are_safe(2, MD_PHASE(OBSERVE));
}

static void teams_agree_after_a_stretch(void **unused)
{
    (void)unused;
    assert_steps_are_safe(1, MD_PHASE(RESCALE) | MD_PHASE(STRETCH) | MD_PHASE(CONSTRAIN) | MD_PHASE(OBSERVE));
}

static md_status measure(void *unused, md_simulation *simulation, int64_t step, md_error *error)
{
    (void)unused, (void)step;
    return md_simulation_measure(simulation, &(md_measurement){0}, error);
}

static md_status take_forces(void *force, md_simulation *simulation, int64_t step, md_error *error)
{
    (void)step;
    return md_simulation_forces(simulation, force, error);
}

static md_state after_watched_steps(const random_system *s, const trial_target *target, int interval)
{
    md_vec *force = calloc(s->state.atoms, sizeof *force);
    md_simulation *simulation = trial_start(s, target, true, "watched steps");
    const md_observer observers[] = {{interval, .measures = true, .call = measure},
                                     {4 * (int64_t)interval, .call = take_forces, .context = force}};
    assert_ok(md_simulation_run(simulation, 24, observers, 2, &err));
    const md_state state = trial_state(simulation, s->state.atoms);
    md_simulation_destroy(simulation);
    free(force);
    return state;
}

static void watching_leaves_the_trajectory_alone(void **unused)
{
    (void)unused;
    enum { PLAIN, SWITCHED, PRESSED, SLOW_MESH, C4, FIXED, SOLVENT, CHOICES };
    for (int choice = 0; choice < CHOICES; choice++) {
        random_recipe recipe = water(3);
        recipe.c4 = choice == C4, recipe.fixed = choice == FIXED;
        random_system s;
        random_system_build(&s, &recipe);
        if (choice == SOLVENT)
            random_add_solvent(&s, 1, (md_solvent){MD_SOLVENT_BORN_TANH, 1 / 78.5, .radius_cutoff = 5});
        else
            trial_use_ewald(&s, 0.4, 4, 1.2);
        s.protocol.timestep = 0.0002;
        s.protocol.interactions.skip_fixed_terms = true;
        s.protocol.interactions.lj_form = choice == SWITCHED ? MD_LJ_SWITCH_R2 : MD_LJ_CUT;
        s.protocol.mesh_interval = choice == SLOW_MESH ? 2 : 1;
        if (choice == PRESSED)
            s.protocol.barostat = (md_barostat){MD_BAROSTAT_STOCHASTIC_RESCALE, .temperature = 300, .time = 2,
                                                .compressibility = {4.5e-5}, .interval = 4};
        /* The builds that users run; the others have no fast kernels that measure. */
        for (const trial_target *target = trial_targets; target < trial_targets + 4; target++) {
            md_state alone = after_watched_steps(&s, target, 0), watched = after_watched_steps(&s, target, 3);
            assert_memory_equal(alone.position, watched.position, alone.atoms * sizeof(md_vec));
            assert_memory_equal(alone.velocity, watched.velocity, alone.atoms * sizeof(md_vec));
            md_state_free(&alone);
            md_state_free(&watched);
        }
        random_system_free(&s);
    }
}

static void a_new_cell_gets_a_new_mesh(void **unused)
{
    (void)unused;
    random_system s;
    build_water(&s);
    md_simulation *reused = trial_start(&s, host, true, "a larger cell");
    for (int d = 0; d < 3; d++)
        for (int e = 0; e < 3; e++)
            s.state.cell.edge[e].at[d] *= 1.5;
    md_simulation *fresh = trial_start(&s, host, true, "a larger cell");
    assert_ok(md_simulation_set_state(reused, &s.state, &err));
    md_vec *force = calloc(2 * s.state.atoms, sizeof *force);
    assert_ok(md_simulation_forces(reused, force, &err));
    assert_ok(md_simulation_forces(fresh, force + s.state.atoms, &err));
    assert_forces_near("force", force, force + s.state.atoms, s.state.atoms, 1e-3, 0);
    free(force);
    md_simulation_destroy(reused);
    md_simulation_destroy(fresh);
    random_system_free(&s);
}

static void a_clash_that_was_relieved_is_forgotten(void **unused)
{
    (void)unused;
    random_system s;
    build_water(&s);
    const md_vec shift =
        md_vec_add(md_vec_sub(s.state.position[0], s.state.position[3]), md_vec_of(0.1, 0, 0));
    for (int a = 3; a < 6; a++)
        s.state.position[a] = md_vec_add(s.state.position[a], shift);
    md_vec *force = calloc(s.state.atoms, sizeof *force);
    md_simulation *simulation = trial_start(&s, host, false, "overlapping waters");
    assert_fails(md_simulation_forces(simulation, force, &err), MD_FAILED, "too large");
    const md_observer last = {.at_end = true, .call = take_forces, .context = force};
    assert_ok(md_simulation_minimise(simulation, &(md_minimiser){.steps = 60}, &last, 1, NULL, &err));
    assert_near(rms_length(force, s.state.atoms), 0, 100);
    free(force);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

static void only_runs_count_toward_the_phases(void **unused)
{
    (void)unused;
    random_system s;
    build_water(&s);
    md_simulation *simulation = trial_start(&s, host, false, "statistics");
    md_statistics statistics;
    assert_ok(md_simulation_measure(simulation, &(md_measurement){0}, &err));
    md_simulation_statistics(simulation, &statistics);
    assert_int_equal(statistics.phase_count, 0);
    assert_ok(md_simulation_run(simulation, 1, NULL, 0, &err));
    md_simulation_statistics(simulation, &statistics);
    double seconds = 0;
    for (int p = 0; p < statistics.phase_count; p++)
        seconds += statistics.phase[p].seconds;
    assert_true(seconds > 0 && seconds <= statistics.seconds);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

static void new_velocities_and_langevin_heat_are_no_drift(void **unused)
{
    (void)unused;
    random_system s;
    build_water(&s);
    s.protocol.interactions.lj_form = MD_LJ_SWITCH_R2;
    s.protocol.timestep = 0.0005;
    md_simulation *simulation = trial_start(&s, host, true, "drift");
    const md_observer observer = {2, .measures = true, .call = measure};
    assert_ok(md_simulation_run(simulation, 20, &observer, 1, &err));
    memset(s.state.velocity, 0, s.state.atoms * sizeof(md_vec)); /* which takes out over 100 kcal/mol */
    assert_ok(md_simulation_set_state(simulation, &s.state, &err));
    assert_ok(md_simulation_run(simulation, 20, &observer, 1, &err));
    s.protocol.thermostat = (md_thermostat){.temperature = 600, .friction = 100, .hydrogen_friction = 100};
    for (int langevin = 1; langevin >= 0; langevin--) { /* which puts as much back */
        s.protocol.thermostat.kind = langevin ? MD_THERMOSTAT_LANGEVIN : MD_THERMOSTAT_NONE;
        assert_ok(md_simulation_set_protocol(simulation, &s.protocol, &err));
        assert_ok(md_simulation_run(simulation, 20, &observer, 1, &err));
    }
    md_statistics statistics;
    md_simulation_statistics(simulation, &statistics);
    assert_near(statistics.drift * 60 * s.protocol.timestep, 0, 2);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

enum { WITH_FIXED = 1, WITH_NETWORKS = 2, WITH_SLOW_LEVELS = 4, WITH_SUCTION = 8, COMBINATIONS = 16 };

static void build_combination(random_system *s, int with)
{
    random_recipe recipe = water(4);
    random_stream random = random_seeded(2);
    recipe.cell = random_cell(&random, 3, (double[]){17, 17.5, 18}, true);
    recipe.sites = recipe.restraints = true, recipe.fixed = with & WITH_FIXED;
    random_system_build(s, &recipe);
    for (size_t b = 0; with & WITH_NETWORKS && b < s->system.bonds.count; b++) {
        const md_bond *bond = &s->system.bonds.at[b];
        const md_vec arm = md_vec_sub(s->state.position[bond->atom[0]], s->state.position[bond->atom[1]]);
        if (bond->energy == MD_E_BOND)
            assert_ok(md_list_push(&s->system.constraints, &err,
                                   (md_constraint){{bond->atom[0], bond->atom[1]}, md_vec_length(arm)}));
    }
    trial_use_ewald(s, 0.45, 6, 0.9);
    md_protocol *p = &s->protocol;
    p->interactions.lj_form = MD_LJ_SWITCH_R2, p->interactions.ewald.shift = true;
    p->timestep = 0.0005;
    p->degrees_of_freedom = (double)md_degrees_of_freedom(&s->system);
    p->parameters.field = (md_field){.strength = {0.3, -0.2, 0.1}};
    if (with & WITH_SLOW_LEVELS)
        p->pair_interval = 2, p->mesh_interval = 4;
    p->thermostat = (md_thermostat){MD_THERMOSTAT_STOCHASTIC_RESCALE, 300, .time = 0.05, .interval = 3};
    const double target = with & WITH_SUCTION ? -20000 : 20000;
    p->barostat = (md_barostat){MD_BAROSTAT_STOCHASTIC_RESCALE, /* at 0 K, so without noise */
                                MD_CELL_FLEXIBLE,
                                {target, target, target},
                                .time = 0.8,
                                .compressibility = {4.5e-5, 4.5e-5, 4.5e-5},
                                .interval = 4};
}

enum { COMBINED_STEPS = 200 };

/* Returns the change of the conserved energy. */
static double run_in_pieces(md_simulation *simulation, int piece)
{
    md_measurement first, last;
    assert_ok(md_simulation_minimise(simulation, &(md_minimiser){.steps = 25}, NULL, 0, NULL, &err));
    assert_ok(md_simulation_run(simulation, 0, NULL, 0, &err));
    assert_ok(md_simulation_measure(simulation, &first, &err));
    const md_observer observer = {piece < COMBINED_STEPS ? 7 : 0, .measures = true, .call = measure};
    for (int done = 0; done < COMBINED_STEPS; done += piece)
        assert_ok(md_simulation_run(simulation, piece, &observer, 1, &err));
    assert_ok(md_simulation_measure(simulation, &last, &err));
    return last.potential + last.kinetic + last.bath_energy - first.potential - first.kinetic;
}

/* Sites, restraints, a field, a minimisation, a thermostat and a cell that changes by a tenth are in each. */
static void features_work_together(void **unused)
{
    (void)unused;
    for (int with = 0; with < COMBINATIONS; with++) {
        random_system s;
        build_combination(&s, with);
        trial_target staged = *host;
        staged.options.schedule = MD_SCHEDULE_STAGED;
        md_simulation *whole = trial_start(&s, host, true, "all at once"),
                      *pieces = trial_start(&s, &staged, true, "all at once");
        describe_case("combination %d", with);
        const double error = run_in_pieces(whole, COMBINED_STEPS);
        /* The baths exchange about 100 kcal/mol. */
        assert_near(error, 0, 1.5);
        run_in_pieces(pieces, 5);
        md_state end = trial_state(whole, s.state.atoms), other = trial_state(pieces, s.state.atoms);
        assert_memory_equal(end.position, other.position, end.atoms * sizeof(md_vec));
        reference r;
        reference_evaluate(&r, &s.system, &s.protocol, &end, REFERENCE_AS_CUT);
        assert_ok(md_simulation_forces(whole, other.velocity, &err));
        assert_forces_near("force", other.velocity, r.force, end.atoms, 0.02, 0);
        reference_free(&r);
        md_state_free(&end);
        md_state_free(&other);
        md_simulation_destroy(whole);
        md_simulation_destroy(pieces);
        random_system_free(&s);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(teams_agree_in_steps_without_forces),
        cmocka_unit_test(teams_agree_after_a_stretch),
        cmocka_unit_test(watching_leaves_the_trajectory_alone),
        cmocka_unit_test(a_new_cell_gets_a_new_mesh),
        cmocka_unit_test(a_clash_that_was_relieved_is_forgotten),
        cmocka_unit_test(only_runs_count_toward_the_phases),
        cmocka_unit_test(new_velocities_and_langevin_heat_are_no_drift),
        cmocka_unit_test(features_work_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
