/* Saving a simulation at any step, and going on from there to the last bit. */
#include "support/trial.h"

#include <stdio.h>
#include <string.h>

enum { MOST_SAVES = 4 };

static md_error err;
static const trial_target *const host = &trial_targets[0], *const host_double = &trial_targets[1];

static void build_in(random_system *s, md_cell cell, bool rigid)
{
    random_system_build(s, &(random_recipe){3, cell, 15, .waters = 40, .chains = 3, .ions = 2, .rigid = rigid,
                                            .sites = true, .restraints = true, .temperature = 300});
    if (md_cell_periodic_edges(&cell) == 3)
        trial_use_ewald(s, 0.45, 4, 1.2);
    s->protocol.thermostat = (md_thermostat){MD_THERMOSTAT_LANGEVIN, 300, 20, .hydrogen_friction = 20};
}

static void build(random_system *s, int periodic_edges, bool rigid)
{
    random_stream random = random_seeded(3);
    build_in(s, random_cell(&random, periodic_edges, (double[]){15, 15.5, 16}, true), rigid);
}

typedef struct {
    int64_t interval;
    int count;
    md_snapshot at[MOST_SAVES];
} saves;

static md_status save(void *context, md_simulation *simulation, int64_t step, md_error *error)
{
    saves *made = context;
    if (step % made->interval || made->count == MOST_SAVES)
        return MD_OK;
    return md_simulation_save(simulation, &made->at[made->count++], error);
}

static md_status measure(void *unused, md_simulation *simulation, int64_t step, md_error *error)
{
    (void)unused, (void)step;
    return md_simulation_measure(simulation, &(md_measurement){0}, error);
}

typedef struct {
    md_state state;
    md_measurement measurement;
} outcome;

static outcome finish(md_simulation *simulation, size_t atoms, int64_t steps, bool minimise, saves *made)
{
    const md_observer observers[] = {
        {13, .measures = true, .call = measure},
        {made ? made->interval : 0, .call = save, .context = made, .at_pauses = true}};
    const md_minimiser request = {steps, .takes_every_step = true, .raw_force_freedom = (double)atoms};
    const int count = made ? 2 : 1;
    outcome end;
    assert_ok(minimise ? md_simulation_minimise(simulation, &request, observers, count, NULL, &err)
                       : md_simulation_run(simulation, steps, observers, count, &err));
    assert_ok(md_simulation_measure(simulation, &end.measurement, &err));
    end.state = trial_state(simulation, atoms);
    md_simulation_destroy(simulation);
    return end;
}

static void assert_same(outcome a, const outcome *b)
{
    assert_near(a.measurement.potential, b->measurement.potential, 0);
    assert_near(a.measurement.rms_force, b->measurement.rms_force, 0);
    assert_near(a.measurement.bath_energy, b->measurement.bath_energy, 0);
    assert_memory_equal(&a.measurement.virial, &b->measurement.virial, sizeof(md_tensor));
    assert_memory_equal(a.state.position, b->state.position, a.state.atoms * sizeof(md_vec));
    assert_memory_equal(a.state.velocity, b->state.velocity, a.state.atoms * sizeof(md_vec));
    md_state_free(&a.state);
}

/* Against a run that is never saved. Returns that run's last cell. */
static md_cell check_resumes(const random_system *s, const trial_target *target, int64_t steps,
                             int64_t interval, bool minimise)
{
    const size_t atoms = s->state.atoms;
    saves made = {.interval = interval};
    outcome whole = finish(trial_start(s, target, true, "whole"), atoms, steps, minimise, NULL);
    assert_same(finish(trial_start(s, target, true, "saved"), atoms, steps, minimise, &made), &whole);
    assert_true(made.count >= 2);
    for (md_snapshot *saved = made.at; saved < made.at + made.count; saved++) {
        char what[40];
        bool exact = false;
        snprintf(what, sizeof what, "resumed at step %d", (int)saved->state.step);
        md_simulation *simulation = trial_start(s, target, true, what);
        assert_ok(md_simulation_restore(simulation, &s->protocol, saved, &exact, &err));
        assert_true(exact);
        assert_same(finish(simulation, atoms, s->state.step + steps - saved->state.step, minimise, NULL),
                    &whole);
        md_snapshot_free(saved);
    }
    md_state_free(&whole.state);
    return whole.measurement.cell;
}

static void every_build_resumes_under_a_piston(void **unused)
{
    (void)unused;
    random_system s;
    build(&s, 3, true);
    s.protocol.barostat =
        (md_barostat){MD_BAROSTAT_PISTON, .temperature = 300, .period = 0.2, .decay = 0.1, .interval = 4};
    for (const trial_target *target = trial_targets; target->name; target++)
        check_resumes(&s, target, target == host ? 45 : 16, target == host ? 13 : 9, false);
    random_system_free(&s);
}

static void a_cell_that_outgrew_its_plan_resumes(void **unused)
{
    (void)unused;
    random_system s;
    build(&s, 3, true);
    s.protocol.velocities_lag = true;
    s.protocol.thermostat =
        (md_thermostat){MD_THERMOSTAT_STOCHASTIC_RESCALE, 300, .time = 0.02, .interval = 5};
    s.protocol.momentum_interval = 10;
    s.protocol.barostat = (md_barostat){MD_BAROSTAT_STOCHASTIC_RESCALE, .pressure = {-2e4, -2e4, -2e4},
                                        .temperature = 300, .time = 0.1, .compressibility = {2e-5}};
    const md_cell last = check_resumes(&s, host, 60, 15, false);
    assert_true(md_vec_length(last.edge[0]) > 1.05 * md_vec_length(s.state.cell.edge[0]));
    random_system_free(&s);
}

static void every_action_resumes(void **unused)
{
    (void)unused;
    static const struct {
        md_thermostat thermostat;
        md_barostat barostat;
        int64_t redrawing, mean_rescaling;
    } cases[] = {
        {{MD_THERMOSTAT_NOSE_HOOVER, 300, .time = 0.2, .interval = 4},
         .barostat = {MD_BAROSTAT_PARRINELLO_RAHMAN, MD_CELL_FLEXIBLE, .time = 1,
                      .compressibility = {4e-5, 4e-5, 4e-5}, .shear_compressibility = {4e-5}, .interval = 5,
                      .at_once = true}},
        {{MD_THERMOSTAT_NOSE_HOOVER, 300, .time = 0.2, .interval = 4, .feels = MD_FEELS_STEP,
          .chain_length = 3},
         .barostat = {MD_BAROSTAT_MTTK, .temperature = 300, .mass = 100, .decay = 0.2, .interval = 4}},
        {{MD_THERMOSTAT_WEAK, 300, .time = 0.1, .interval = 10, .feels = MD_FEELS_EVERY_STEP},
         .barostat = {MD_BAROSTAT_MONTE_CARLO, .temperature = 300, .moves = {.tries_to_adapt = 2},
                      .interval = 3}},
        {{MD_THERMOSTAT_COLLISIONS, 300, .friction = 100},
         .barostat = {MD_BAROSTAT_PISTON, .temperature = 300, .period = 0.3, .decay = 0.1}},
        {.redrawing = 14, .mean_rescaling = 5}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        random_system s;
        build_in(&s, md_cell_from_lengths((double[]){16, 16.5, 17}, (double[]){80, 95, 100}), true);
        s.protocol.degrees_of_freedom = 300;
        s.protocol.thermostat = cases[c].thermostat, s.protocol.barostat = cases[c].barostat;
        s.protocol.redrawing = (md_redrawing){cases[c].redrawing, .temperature = 300};
        s.protocol.mean_rescaling = (md_mean_rescaling){cases[c].mean_rescaling, .temperature = 250};
        check_resumes(&s, host, 32, 7, false);
        random_system_free(&s);
    }
}

static void slow_forces_resume_within_their_cycle(void **unused)
{
    (void)unused;
    random_system s;
    build(&s, 3, false);
    s.state.step = (1LL << 33) + 1;
    s.protocol.timestep = 0.0005, s.protocol.pair_interval = 2, s.protocol.mesh_interval = 4;
    check_resumes(&s, host, 28, 3, false);
    check_resumes(&s, host, 52, 12, false);
    random_system_free(&s);
}

static void a_system_without_a_cell_resumes_across_a_new_grid(void **unused)
{
    (void)unused;
    random_system s;
    build(&s, 0, true);
    s.state.step = 1960;
    check_resumes(&s, host, 90, 20, false);
    random_system_free(&s);
}

static void a_minimisation_resumes(void **unused)
{
    (void)unused;
    random_system s;
    build(&s, 3, true);
    check_resumes(&s, host, 40, 11, true);
    random_system_free(&s);
    /* Under a plain cutoff, the best positions are seldom the ones that the next step starts from. */
    for (int rigid = 0; rigid < 2; rigid++) {
        build(&s, 0, rigid);
        check_resumes(&s, host, 120, 29, true);
        random_system_free(&s);
    }
}

/* Another device would go on from the saved positions alone. */
static md_status check_saved_energy(void *context, md_simulation *simulation, int64_t step, md_error *error)
{
    (void)step;
    random_system *s = context;
    md_snapshot saved;
    MD_TRY(md_simulation_save(simulation, &saved, error));
    reference before, now;
    reference_evaluate(&before, &s->system, &s->protocol, &s->state, REFERENCE_AS_CUT);
    reference_evaluate(&now, &s->system, &s->protocol, &saved.state, REFERENCE_AS_CUT);
    assert_true(now.potential < before.potential + 1e-6);
    memcpy(s->state.position, saved.state.position, s->state.atoms * sizeof(md_vec));
    reference_free(&before);
    reference_free(&now);
    md_snapshot_free(&saved);
    return MD_OK;
}

static void a_rejected_trial_is_not_saved(void **unused)
{
    (void)unused;
    random_system s;
    build(&s, 0, false);
    md_simulation *simulation = trial_start(&s, host_double, false, "minimising");
    const md_observer observer = {.call = check_saved_energy, .context = &s, .at_pauses = true};
    assert_ok(md_simulation_minimise(simulation, &(md_minimiser){.steps = 60}, &observer, 1, NULL, &err));
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

static void keep_note(void *text, const char *line)
{
    snprintf(text, 512, "%s", line);
}

static void a_changed_job_goes_on_and_says_so(void **unused)
{
    (void)unused;
    random_system s;
    build(&s, 3, true);
    s.protocol.thermostat = (md_thermostat){0};
    saves made = {.interval = 10};
    outcome whole = finish(trial_start(&s, host, false, "whole"), s.state.atoms, 20, false, &made);
    const char *const causes[] = {"mixed precision", "other settings", "another version"};
    for (int i = 0; i < 3; i++) {
        char note[512] = "";
        trial_target target = i ? *host : *host_double;
        target.options.note = keep_note, target.options.note_context = note;
        md_simulation *simulation = trial_start(&s, &target, false, causes[i]);
        md_protocol protocol = s.protocol;
        md_snapshot saved = made.at[1];
        protocol.seed += i == 1;
        saved.detail_size = i == 2 ? 0 : saved.detail_size;
        bool exact = true;
        assert_ok(md_simulation_restore(simulation, &protocol, &saved, &exact, &err));
        assert_true(!exact && strstr(note, causes[i]));
        outcome end = finish(simulation, s.state.atoms, 10, false, NULL);
        assert_forces_near("position", end.state.position, whole.state.position, s.state.atoms, 1e-3, 0);
        md_state_free(&end.state);
    }
    md_state_free(&whole.state);
    for (int i = 0; i < made.count; i++)
        md_snapshot_free(&made.at[i]);
    random_system_free(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_build_resumes_under_a_piston),
        cmocka_unit_test(a_cell_that_outgrew_its_plan_resumes),
        cmocka_unit_test(every_action_resumes),
        cmocka_unit_test(slow_forces_resume_within_their_cycle),
        cmocka_unit_test(a_system_without_a_cell_resumes_across_a_new_grid),
        cmocka_unit_test(a_minimisation_resumes),
        cmocka_unit_test(a_rejected_trial_is_not_saved),
        cmocka_unit_test(a_changed_job_goes_on_and_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
