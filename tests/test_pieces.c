/* Networks of constraints that are too large for one team, against plain SHAKE. */
#include "engine/internal.h"
#include "model/units.h"
#include "model/velocities.h"
#include "support/trial.h"

#include <math.h>
#include <string.h>

static md_error err;

enum { UNITS = 150, UNIT_ATOMS = 4, ATOMS = UNITS * UNIT_ATOMS };

typedef enum {
    ZIGZAG,   /* as a protein, with a ring of three here and there */
    STRAIGHT, /* a pull goes far along it, so the pieces disagree */
    BRACED,   /* every backbone atom is part of a rigid tetrahedron, too tightly coupled for a piece */
    CROWDED   /* one atom holds more than a piece can list */
} chain_form;

static void hold(random_system *s, int a, int b)
{
    const double length = md_vec_length(md_vec_sub(s->state.position[a], s->state.position[b]));
    assert_ok(md_list_push(&s->system.constraints, &err, (md_constraint){{a, b}, length}));
}

/* Free of forces. A unit is two backbone atoms, and two hydrogens on the first. */
static void build_chain(random_system *s, chain_form form)
{
    random_stream random = random_seeded(11);
    random_system_build(
        s, &(random_recipe){11, random_cell(&random, 3, (double[]){47, 48, 49}, true), .ions = ATOMS});
    memset(s->system.lj.at, 0, s->system.lj.count * sizeof(md_lj));
    const md_vec unit[UNIT_ATOMS] = {
        {{0, 0, 0}}, {{0, -0.6, 0.9}}, {{0, -0.6, -0.9}}, {{1.25, form == STRAIGHT ? 0.15 : 0.85, 0}}};
    for (int a = 0; a < ATOMS; a++) {
        const int place = a % UNIT_ATOMS, number = a / UNIT_ATOMS;
        md_atom *atom = &s->system.atoms.at[a];
        atom->charge = 0, atom->mass = place % 3 ? 1.008 : 12 + place;
        s->state.position[a] =
            md_vec_add(md_vec_add(unit[place], md_vec_of(2.5 * number, 0, 0)), random_vector(&random, 0.02));
        s->state.velocity[a] = random_vector(&random, 10 / sqrt(atom->mass));
    }
    for (int a = 0; a < ATOMS; a += UNIT_ATOMS) {
        const bool given_away = form == CROWDED && a > 0 && a <= 3 * UNIT_ATOMS;
        for (int place = 1; place < UNIT_ATOMS; place++) {
            if (given_away && place < 3)
                s->state.position[a + place] = random_vector(&random, 1);
            hold(s, given_away && place < 3 ? 0 : a, a + place);
        }
        if (a)
            hold(s, a - 1, a);
        if (form == BRACED || a % 28 == 0)
            hold(s, a + 1, a + 2);
        if (form == BRACED)
            hold(s, a + 1, a + 3), hold(s, a + 2, a + 3);
    }
    s->protocol.velocities_lag = true;
    s->protocol.degrees_of_freedom = (double)md_degrees_of_freedom(&s->system);
}

/* One step from the system's state. */
static void plain_shake(const random_system *s, md_vec x[ATOMS])
{
    const md_vec *old = s->state.position;
    for (int a = 0; a < ATOMS; a++)
        x[a] = md_vec_step(old[a], s->protocol.timestep, s->state.velocity[a]);
    for (double worst = 1; worst > 1e-12;) {
        worst = 0;
        for (size_t c = 0; c < s->system.constraints.count; c++) {
            const md_constraint *held = &s->system.constraints.at[c];
            const int a = held->atom[0], b = held->atom[1];
            const double wa = 1 / s->system.atoms.at[a].mass, wb = 1 / s->system.atoms.at[b].mass;
            const md_vec bond = md_vec_sub(old[b], old[a]), now = md_vec_sub(x[b], x[a]);
            const double miss = held->length * held->length - md_vec_dot(now, now),
                         pull = miss / (2 * (wa + wb) * md_vec_dot(bond, now));
            x[a] = md_vec_step(x[a], -pull * wa, bond), x[b] = md_vec_step(x[b], pull * wb, bond);
            worst = fmax(worst, fabs(miss));
        }
    }
}

/* Only a batch that is solved in device memory leaves its moves there. */
static bool solved_by_pieces(md_simulation *simulation)
{
    md_vec move;
    md_memory_read(&simulation->memory, &move, simulation->view.atoms.networks.move, sizeof move);
    return move.x == 0;
}

static void every_form_of_chain_gives_the_step_and_the_virial_of_shake(void **unused)
{
    (void)unused;
    for (chain_form form = ZIGZAG; form <= CROWDED; form++) {
        random_system s;
        build_chain(&s, form);
        const double dt = s.protocol.timestep;
        md_vec expected[ATOMS];
        plain_shake(&s, expected);
        md_tensor virial = {0};
        for (int a = 0; a < ATOMS; a++)
            md_tensor_add_outer(
                &virial, s.system.atoms.at[a].mass / (MD_ACCELERATION * dt * dt),
                md_vec_sub(expected[a], md_vec_step(s.state.position[a], dt, s.state.velocity[a])),
                s.state.position[a]);
        for (const trial_target *target = trial_targets; target->name && target < trial_targets + 4;
             target++) {
            const bool in_double = target->options.double_precision;
            md_simulation *simulation = trial_start(&s, target, false, "a long chain");
            md_measurement m;
            assert_ok(md_simulation_measure(simulation, &m, &err));
            /* Along a straight chain, the lengths' errors add up. */
            const double share = in_double ? 2e-7 : form == STRAIGHT ? 1e-3 : 1e-5;
            assert_tensor_near("constraint virial", &m.constraint_virial, &virial, share * virial.at[0][0]);
            assert_ok(md_simulation_run(simulation, 1, NULL, 0, &err));
            md_state after = trial_state(simulation, ATOMS);
            assert_forces_near("positions", after.position, expected, ATOMS, in_double ? 1e-10 : 4e-7, 0);
            assert_int_equal(simulation->view.atoms.networks.seams > 0, form != CROWDED);
            assert_int_equal(solved_by_pieces(simulation), form == ZIGZAG);
            md_state_free(&after);
            md_simulation_destroy(simulation);
        }
        random_system_free(&s);
    }
}

static void pieces_hold_and_repeat_under_any_schedule(void **unused)
{
    (void)unused;
    random_system s;
    build_chain(&s, ZIGZAG);
    s.protocol.velocities_lag = false;
    s.protocol.thermostat = (md_thermostat){MD_THERMOSTAT_LANGEVIN, 300, 10, .hydrogen_friction = 10};
    md_state end[2];
    for (int staged = 0; staged < 2; staged++) {
        trial_target target = trial_targets[2];
        target.options.schedule = staged ? MD_SCHEDULE_STAGED : MD_SCHEDULE_AUTO;
        md_simulation *simulation = trial_start(&s, &target, false, "a long chain in a bath");
        assert_ok(md_simulation_run(simulation, 10, NULL, 0, &err));
        end[staged] = trial_state(simulation, ATOMS);
        md_simulation_destroy(simulation);
    }
    assert_memory_equal(end[0].position, end[1].position, sizeof(md_vec[ATOMS]));
    for (size_t c = 0; c < s.system.constraints.count; c++) {
        const md_constraint *held = &s.system.constraints.at[c];
        assert_near(md_vec_length(md_vec_sub(end[0].position[held->atom[0]], end[0].position[held->atom[1]])),
                    held->length, 1.2e-7 * held->length);
    }
    md_state_free(&end[0]);
    md_state_free(&end[1]);
    random_system_free(&s);
}

static void pieces_are_solved_when_a_region_gets_fewer_threads(void **unused)
{
    (void)unused;
    random_system s;
    build_chain(&s, ZIGZAG);
    md_vec expected[ATOMS];
    plain_shake(&s, expected);
    md_simulation *simulation = trial_start(&s, trial_targets, false, "fewer threads than planned");
    simulation->view.atoms.networks.teams += 2;
    assert_ok(md_simulation_run(simulation, 1, NULL, 0, &err));
    md_state after = trial_state(simulation, ATOMS);
    assert_forces_near("positions", after.position, expected, ATOMS, 4e-7, 0);
    assert_true(solved_by_pieces(simulation));
    md_state_free(&after);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

static void a_move_that_no_pull_can_undo_stops_the_job(void **unused)
{
    (void)unused;
    random_system s;
    build_chain(&s, ZIGZAG);
    s.state.velocity[ATOMS / 2 + 1] = md_vec_of(2.5 / s.protocol.timestep, 0, 0);
    md_simulation *simulation = trial_start(&s, trial_targets, false, "a hydrogen thrown sideways");
    assert_int_not_equal(md_simulation_run(simulation, 1, NULL, 0, &err), MD_OK);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_of_chain_gives_the_step_and_the_virial_of_shake),
        cmocka_unit_test(pieces_hold_and_repeat_under_any_schedule),
        cmocka_unit_test(pieces_are_solved_when_a_region_gets_fewer_threads),
        cmocka_unit_test(a_move_that_no_pull_can_undo_stops_the_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
