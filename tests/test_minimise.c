/* Energy minimisation. */
#include "support/trial.h"

#include <math.h>
#include <string.h>

static md_error err;
static const trial_target *const host = &trial_targets[0], *const host_double = &trial_targets[1];

static void build(random_system *s, random_recipe recipe)
{
    random_stream random = random_seeded(recipe.seed);
    recipe.cell = random_cell(&random, 3, (double[]){15, 15.5, 16}, true);
    recipe.temperature = 300;
    random_system_build(s, &recipe);
    s->protocol.interactions.lj_form = MD_LJ_SWITCH_R;
    s->protocol.interactions.coulomb_form = MD_COULOMB_SHIFT;
}

typedef struct {
    int calls;
    md_measurement first, last;
    int64_t rise; /* the step at which the energy first rose, or zero */
} trace;

static md_status follow(void *context, md_simulation *simulation, int64_t step, md_error *error)
{
    trace *seen = context;
    const double before = seen->last.potential;
    MD_TRY(md_simulation_measure(simulation, &seen->last, error));
    assert_int_equal(seen->last.step, step);
    if (seen->calls++ == 0)
        seen->first = seen->last;
    else if (before < 1e15 && seen->last.potential > before && !seen->rise)
        seen->rise = step;
    return MD_OK;
}

static md_minimiser_end minimise(md_simulation *simulation, md_minimiser request, trace *seen)
{
    const md_observer observer = {1, .at_start = true, .at_end = true, .call = follow, .context = seen};
    md_minimiser_end end;
    *seen = (trace){0};
    assert_ok(md_simulation_minimise(simulation, &request, &observer, 1, &end, &err));
    assert_int_equal(seen->calls, seen->last.step - seen->first.step + 1);
    assert_true(!seen->rise || (seen->rise == seen->last.step && end == MD_MINIMISER_CONVERGED));
    return end;
}

static void it_finds_a_minimum_and_reports_its_forces(void **unused)
{
    (void)unused;
    random_system s;
    build(&s, (random_recipe){1, .waters = 6, .chains = 2, .ions = 2, .sites = true, .restraints = true});
    for (const trial_target *target = trial_targets; target->name; target++) {
        const double tolerance = target->options.double_precision ? 1e-3 : 0.3;
        md_simulation *simulation = trial_start(&s, target, false, "minimum");
        trace seen;
        assert_int_equal(minimise(simulation, (md_minimiser){20000, .largest_force = tolerance}, &seen),
                         MD_MINIMISER_CONVERGED);
        md_state end = trial_state(simulation, s.state.atoms);
        reference r;
        reference_evaluate(&r, &s.system, &s.protocol, &end, REFERENCE_AS_CUT);
        assert_near(seen.last.potential, r.potential, 0.01 * tolerance);
        assert_near(seen.last.rms_force, rms_length(r.force, end.atoms) / sqrt(3), 0.01 * tolerance);
        assert_near(seen.last.largest_force, md_vec_length(r.force[seen.last.largest_force_atom]),
                    0.01 * tolerance);
        for (size_t a = 0; a < end.atoms; a++)
            assert_true(md_vec_length(r.force[a]) < 1.01 * tolerance);
        assert_near(rms_length(end.velocity, end.atoms), 0, 0);
        assert_int_equal(end.step, seen.last.step);
        reference_free(&r);
        md_state_free(&end);
        md_simulation_destroy(simulation);
    }
    random_system_free(&s);
}

/* Every pair that crosses this cutoff makes the energy jump by several kcal/mol. */
static void jumps_at_a_cutoff_do_not_stall_it(void **unused)
{
    (void)unused;
    random_system s;
    build(&s, (random_recipe){5, .waters = 40, .chains = 2, .ions = 2});
    s.protocol.interactions.lj_form = MD_LJ_CUT;
    s.protocol.interactions.coulomb_form = MD_COULOMB_CUT;
    md_simulation *simulation = trial_start(&s, host_double, false, "jumps");
    trace seen;
    assert_int_equal(minimise(simulation, (md_minimiser){.steps = 400}, &seen), MD_MINIMISER_OUT_OF_STEPS);
    md_state end = trial_state(simulation, s.state.atoms);
    reference r;
    reference_evaluate(&r, &s.system, &s.protocol, &end, REFERENCE_AS_CUT);
    assert_near(seen.last.potential, r.potential, 1e-5);
    assert_near(seen.last.rms_force, rms_length(r.force, end.atoms) / sqrt(3), 1e-5);
    assert_near(seen.last.largest_force, md_vec_length(r.force[seen.last.largest_force_atom]), 1e-4);
    reference_free(&r);
    md_state_free(&end);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

/* At a constrained minimum, atoms released from rest gain no speed. */
static void constraints_and_fixed_atoms_hold(void **unused)
{
    (void)unused;
    random_system s;
    build(&s, (random_recipe){2, .waters = 10, .chains = 2, .rigid = true, .sites = true, .fixed = true});
    md_simulation *simulation = trial_start(&s, host_double, false, "rigid");
    trace seen;
    assert_int_equal(minimise(simulation, (md_minimiser){20000, .rms_force = 1e-3}, &seen),
                     MD_MINIMISER_CONVERGED);
    md_state end = trial_state(simulation, s.state.atoms);
    for (size_t k = 0; k < s.system.constraints.count; k++) {
        const md_constraint *c = &s.system.constraints.at[k];
        assert_near(md_vec_length(md_vec_sub(end.position[c->atom[0]], end.position[c->atom[1]])), c->length,
                    1e-8);
    }
    for (size_t a = 0; a < end.atoms; a++)
        if (s.system.atoms.at[a].fixed)
            assert_near(md_vec_length(md_vec_sub(end.position[a], s.state.position[a])), 0, 1e-9);
    md_measurement m;
    assert_ok(md_simulation_run(simulation, 20, NULL, 0, &err));
    assert_ok(md_simulation_measure(simulation, &m, &err));
    assert_near(m.kinetic, 0, 1e-4);
    assert_near(m.potential, seen.last.potential, 1e-4);
    md_state_free(&end);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

/* Water 1 lies exactly on water 0, water 3 almost on water 2, and water 5 half an Angstrom from water 4. */
static void overlap_waters(random_system *s)
{
    md_vec *x = s->state.position;
    const size_t first = s->state.atoms - (size_t)3 * 60;
    static const double apart[] = {0, 0.02, 0.5};
    for (size_t pair = 0; pair < 3; pair++)
        for (size_t a = first + 6 * pair; a < first + 6 * pair + 3; a++)
            x[a + 3] = md_vec_step(x[a], apart[pair], md_vec_of(0.6, 0, 0.8));
}

static void it_survives_overlapping_atoms(void **unused)
{
    (void)unused;
    for (const trial_target *target = trial_targets; target->name; target++)
        for (int rigid = 0; rigid < 2; rigid++) {
            random_system s;
            build(&s, (random_recipe){3, .waters = 60, .rigid = rigid});
            trial_use_ewald(&s, 0.4, 4, 1.2);
            s.protocol.mesh_interval = 1 + rigid;
            overlap_waters(&s);
            md_simulation *simulation = trial_start(&s, target, false, "overlaps");
            trace seen;
            assert_int_equal(minimise(simulation, (md_minimiser){300, .largest_force = 10}, &seen),
                             MD_MINIMISER_CONVERGED);
            assert_true(seen.first.potential > 1e20 && seen.last.potential < 0);
            assert_true(seen.first.energy[MD_E_MESH] > 1 && seen.first.energy[MD_E_MESH] < 1e3);
            assert_ok(md_simulation_forces(simulation, s.state.velocity, &err));
            assert_ok(md_simulation_run(simulation, 20, NULL, 0, &err));
            md_simulation_destroy(simulation);
            random_system_free(&s);
        }
}

static void steps_are_counted_and_repeat(void **unused)
{
    (void)unused;
    random_system s;
    build(&s, (random_recipe){4, .waters = 3});
    s.state.step = 100;
    md_state end[2];
    trace seen[2];
    for (int run = 0; run < 2; run++) {
        trial_target target = *host;
        target.options.schedule = run ? MD_SCHEDULE_STAGED : MD_SCHEDULE_AUTO;
        md_simulation *simulation = trial_start(&s, &target, false, "counting");
        assert_int_equal(minimise(simulation, (md_minimiser){1, .first_move = 1e-3}, seen),
                         MD_MINIMISER_OUT_OF_STEPS);
        assert_true(seen->last.potential < seen->first.potential);
        end[run] = trial_state(simulation, s.state.atoms);
        assert_forces_near("first move", end[run].position, s.state.position, s.state.atoms, 1.001e-3, 0);
        assert_int_equal(minimise(simulation, (md_minimiser){5000, .takes_every_step = run}, &seen[run]),
                         MD_MINIMISER_STALLED);
        assert_ok(md_simulation_get_state(simulation, &end[run], false, &err));
        md_simulation_destroy(simulation);
    }
    assert_true(end[0].step < 5101 && end[1].step == 5101);
    assert_memory_equal(end[0].position, end[1].position, s.state.atoms * sizeof(md_vec));
    md_state_free(&end[0]);
    md_state_free(&end[1]);
    random_system_free(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_finds_a_minimum_and_reports_its_forces),
        cmocka_unit_test(jumps_at_a_cutoff_do_not_stall_it),
        cmocka_unit_test(constraints_and_fixed_atoms_hold),
        cmocka_unit_test(it_survives_overlapping_atoms),
        cmocka_unit_test(steps_are_counted_and_repeat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
