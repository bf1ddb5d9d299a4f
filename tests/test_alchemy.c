/* The alchemy term against its plain formulas, and the walk of an expanded ensemble. */
#include "model/sides.h"
#include "support/reference_alchemy.h"
#include "support/trial.h"

#include <math.h>
#include <string.h>

static md_error err;

typedef struct {
    const char *name;
    md_soft_core core;
    md_coulomb_form coulomb;
    md_lj_form lj;
    bool keeps_inner_pairs, skewed;
} variant;

static const variant variants[] = {
    {"Beutler, Ewald",
     {.spares_repulsive = true,
      .by_sigma = {true, true},
      .power = {6, 6},
      .alpha = {0.5, 0.5},
      .least_sigma = 2.5,
      .default_sigma = 3},
     MD_COULOMB_EWALD,
     MD_LJ_SWITCH_R,
     .skewed = true},
    {"Beutler, reaction field",
     {.by_sigma = {true, true}, .power = {6, 6}, .alpha = {0.3, 0.5}, .default_sigma = 3},
     MD_COULOMB_REACTION_FIELD,
     .lj = MD_LJ_FORCE_SWITCH_R},
    {"Gapsys",
     {.straightens = true, .by_sigma = {false, true}, .power = {1, 1}, .alpha = {4, 1.7}, .default_sigma = 3},
     MD_COULOMB_REACTION_FIELD,
     .lj = MD_LJ_SHIFT},
    {"shifted distance, inner pairs kept",
     {.cuts_true_distance = true, .power = {2, 2}, .alpha = {0, 5}},
     MD_COULOMB_EWALD,
     MD_LJ_SWITCH_R2,
     .keeps_inner_pairs = true},
    {"screened",
     {.cuts_true_distance = true,
      .softens_screened = true,
      .by_sigma = {false, true},
      .power = {2, 6},
      .alpha = {12, 0.5},
      .default_sigma = 3},
     MD_COULOMB_EWALD,
     .lj = MD_LJ_CUT}};

static void add_terms(md_system *system, random_stream *random)
{
    const int32_t *t = system->torsions.at[0].atom;
    const md_changing_term terms[] = {
        {{t[0], t[3], -1, -1}, MD_CHANGING_WELL, .parameter = {{3, 0.5, 1, 1.5}, {5, 0.2, 0.7, 2}}},
        {{t[0], t[1], t[2], -1}, MD_CHANGING_WELL, .parameter = {{3, 2.8, 3, 9}, {1, 2.9, 2.9, 9}}},
        {{t[0], t[1], t[2], t[3]}, MD_CHANGING_WELL, .parameter = {{2, 2.5, 3, 99}, {1, 3.5, 4, 99}}},
        {{t[0], t[1], t[2], t[3]}, MD_CHANGING_PERIODIC, .parameter = {{2, 0.3, 3}, {-1, 1, 3}}},
        {{t[0], t[1], t[2], t[3]}, MD_CHANGING_ALIGNMENT, .parameter = {{2, 0.3, 2}, {1, 1, 2}}},
        {{t[0], t[1], -1, -1}, MD_CHANGING_ALIGNMENT, .parameter = {{2, 0.3, 1}, {4, 0.5, 1}}},
        {{t[1], t[2], -1, -1}, MD_CHANGING_SQUARE, .parameter = {{4, 1}, {2, 3}}},
        {{t[1], t[2], t[3], -1}, MD_CHANGING_COSINE, .parameter = {{9, 0.2}, {5, -0.9}}},
        {{t[2], t[3], -1, -1}, MD_CHANGING_MORSE, .parameter = {{9, 1, 2}, {5, 1.2, 1.5}}}};
    for (size_t i = 0; i < sizeof terms / sizeof *terms; i++) {
        md_changing_term term = terms[i];
        term.aspect = i % 2 ? MD_ASPECT_BONDED : MD_ASPECT_RESTRAINT, term.side = i % 3 > 0;
        assert_ok(md_list_push(&system->alchemy.terms, &err, term));
    }
    for (int p = 0; p < 3; p++) {
        const md_pair pair = system->pairs.at[--system->pairs.count];
        assert_ok(md_list_push(&system->alchemy.pairs, &err,
                               (md_changing_pair){{pair.atom[0], pair.atom[1]},
                                                  p > 0,
                                                  {pair.charge_product, random_between(random, -0.2, 0.2)},
                                                  {pair.c12, p % 2 * 9000},
                                                  {pair.c6, p % 2 * 20}}));
    }
}

/* Every fifth atom changes: some vanish, some appear, and some get another charge and type. */
static random_system built(const variant *v, unsigned seed)
{
    random_system s;
    random_stream random = random_seeded(seed);
    random_system_build(&s, &(random_recipe){seed, random_cell(&random, 3, (double[]){17, 16, 18}, v->skewed),
                                             .waters = 25, .chains = 3, .ions = 3, .scattered = true,
                                             .temperature = 300});
    md_system *system = &s.system;
    int32_t inert;
    assert_ok(md_find_inert_type(system, &inert, &err));
    for (int32_t a = 0; a < (int32_t)system->atoms.count; a += 5) {
        const md_atom *atom = &system->atoms.at[a];
        const int side = a % 2, stays = !v->keeps_inner_pairs && a % 3 == 0;
        md_changing_atom own = {a, {inert, inert}, .soft = a % 7 != 0};
        own.lj_type[side] = atom->lj_type, own.charge[side] = atom->charge;
        if (stays)
            own.lj_type[!side] = system->atoms.at[a ? a - 1 : 1].lj_type,
            own.charge[!side] = random_between(&random, -0.5, 0.5);
        assert_ok(md_list_push(&system->alchemy.atoms, &err, own));
    }
    add_terms(system, &random);
    system->alchemy.core = v->core, system->alchemy.keeps_inner_pairs = v->keeps_inner_pairs;
    assert_ok(md_alchemy_finish(system, &err));
    s.protocol.interactions.coulomb_form = v->coulomb, s.protocol.interactions.lj_form = v->lj;
    if (v->coulomb == MD_COULOMB_EWALD)
        trial_use_ewald(&s, 0.55, 8, 0.45);
    s.protocol.interactions.ewald.net_charge_term = true;
    return s;
}

static md_blend random_blend(random_stream *random)
{
    md_blend blend;
    for (int s = 0; s < MD_SIDES; s++)
        for (int a = 0; a < MD_ASPECTS; a++) {
            blend.weight[a][s] = random_between(random, 0.1, 0.9);
            if (a < MD_SOFT_ASPECTS)
                blend.softness[a][s] = random_between(random, 0.1, 0.6);
        }
    return blend;
}

static double energy_at(const alchemy_reference *r, const md_blend *blend)
{
    reference_part total = {0};
    alchemy_reference_evaluate(r, blend, &total);
    return total.energy;
}

static double slope_by(const alchemy_reference *r, const md_blend *blend, double *number)
{
    const double nudge = 1e-5, middle = *number;
    *number = middle + nudge;
    const double above = energy_at(r, blend);
    *number = middle - nudge;
    const double below = energy_at(r, blend);
    *number = middle;
    return (above - below) / (2 * nudge);
}

typedef struct {
    reference_part total;
    md_blend other, slope;
    double gap;
} expectation;

static expectation expect(const random_system *s, random_stream *random)
{
    alchemy_reference r;
    md_blend blend = s->protocol.parameters.blend;
    expectation e = {.total.force = zeroed(s->state.atoms, sizeof(md_vec)), .other = random_blend(random)};
    alchemy_reference_create(&r, &s->system, &s->protocol, &s->state);
    alchemy_reference_evaluate(&r, &blend, &e.total);
    e.gap = energy_at(&r, &e.other) - e.total.energy;
    for (int side = 0; side < MD_SIDES; side++)
        for (int a = 0; a < MD_ASPECTS; a++) {
            e.slope.weight[a][side] = slope_by(&r, &blend, &blend.weight[a][side]);
            if (a < MD_SOFT_ASPECTS)
                e.slope.softness[a][side] = slope_by(&r, &blend, &blend.softness[a][side]);
        }
    alchemy_reference_free(&r);
    return e;
}

static void compare(md_simulation *simulation, size_t atoms, const expectation *e, double tolerance)
{
    md_measurement measurement;
    md_blend slope;
    md_blend_gap gap;
    md_vec *force = zeroed(atoms, sizeof *force);
    assert_ok(md_simulation_measure(simulation, &measurement, &err));
    assert_ok(
        md_simulation_alchemy(simulation, &(md_alchemy_request){&slope, 1, &e->other, &gap, false}, &err));
    assert_ok(md_simulation_forces(simulation, force, &err));
    assert_near(measurement.potential, e->total.energy, tolerance);
    assert_forces_near("forces", force, e->total.force, atoms, tolerance, tolerance / 100);
    assert_tensor_near("virial", &measurement.force_virial, &e->total.virial, 10 * tolerance);
    assert_near(md_gap_total(&gap), e->gap, tolerance);
    for (int s = 0; s < MD_SIDES; s++)
        for (int a = 0; a < MD_ASPECTS; a++) {
            assert_near(slope.weight[a][s], e->slope.weight[a][s], tolerance);
            if (a < MD_SOFT_ASPECTS)
                assert_near(slope.softness[a][s], e->slope.softness[a][s], tolerance);
        }
    free(force);
}

static void every_core_matches_its_formula(void **unused)
{
    (void)unused;
    for (unsigned v = 0; v < sizeof variants / sizeof *variants; v++) {
        random_stream random = random_seeded(100 + v);
        random_system s = built(&variants[v], v);
        s.protocol.parameters.blend = random_blend(&random);
        const expectation e = expect(&s, &random);
        for (const trial_target *target = trial_targets; target->name; target++) {
            md_simulation *simulation = trial_start(&s, target, false, variants[v].name);
            /* The term's own Ewald sum is good to five digits in either precision. */
            const bool exact = target->options.double_precision && variants[v].coulomb != MD_COULOMB_EWALD;
            compare(simulation, s.state.atoms, &e, exact ? 1e-5 : 5e-3);
            md_simulation_destroy(simulation);
        }
        if (variants[v].coulomb == MD_COULOMB_EWALD) {
            md_simulation *simulation = trial_start(&s, trial_targets, true, "tuned mesh");
            compare(simulation, s.state.atoms, &e, 1e-2);
            md_simulation_destroy(simulation);
        }
        free(e.total.force);
        random_system_free(&s);
    }
}

/* The term's lists are rebuilt with the others, and a new blend needs no new ones. */
static void it_still_matches_after_a_run(void **unused)
{
    (void)unused;
    random_stream random = random_seeded(7);
    random_system s = built(&variants[1], 7);
    s.protocol.parameters.blend = random_blend(&random);
    s.protocol.interactions.coulomb_constant /= 30; /* or charges fall into soft cores */
    md_simulation *simulation = trial_start(&s, trial_targets, false, "after a run");
    assert_ok(md_simulation_run(simulation, 150, NULL, 0, &err));
    s.protocol.parameters.blend = random_blend(&random);
    assert_ok(md_simulation_set_parameters(simulation, &s.protocol.parameters, &err));
    assert_ok(md_simulation_get_state(simulation, &s.state, true, &err));
    const expectation e = expect(&s, &random);
    compare(simulation, s.state.atoms, &e, 3e-3);
    free(e.total.force);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

static void an_overlap_is_large_but_finite_in_a_hard_state(void **unused)
{
    (void)unused;
    random_system s;
    random_stream random = random_seeded(1);
    random_system_build(
        &s, &(random_recipe){1, random_cell(&random, 3, (double[]){17, 16, 18}, false), .ions = 4});
    assert_ok(md_confine_atoms(&s.system, (int8_t[]){0, MD_NO_SIDE, MD_NO_SIDE, MD_NO_SIDE}, NULL, &err));
    s.system.alchemy.core = variants[1].core;
    assert_ok(md_alchemy_finish(&s.system, &err));
    s.state.position[0] = md_vec_add(s.state.position[1], md_vec_of(1e-4, 0, 0));
    const md_blend hard = md_blend_between(&(md_lambdas){0}, 1);
    s.protocol.parameters.blend = md_blend_between(&(md_lambdas){{1, 1}}, 1);
    md_blend slope;
    md_blend_gap gap;
    md_simulation *simulation = trial_start(&s, trial_targets, false, "overlap");
    assert_ok(md_simulation_run(simulation, 2, NULL, 0, &err));
    assert_ok(md_simulation_alchemy(simulation, &(md_alchemy_request){&slope, 1, &hard, &gap, false}, &err));
    assert_true(isfinite(md_gap_total(&gap)) && md_gap_total(&gap) > 1e8);
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

static int side_by_array(const void *side, const int32_t *atom, int count)
{
    return md_side_of_atoms(side, atom, count);
}

/* Each ring has two angles between the same ends, and one of the first ring's apexes vanishes. A search from
 * the last angle found would take minutes in this order. */
static void urey_bradley_terms_go_with_their_angles_in_any_order(void **unused)
{
    (void)unused;
    enum { RINGS = 100000 };
    static int8_t side[4 * RINGS];
    md_system system = {0};
    memset(side, MD_NO_SIDE, sizeof side);
    side[3] = 0;
    for (int32_t first = 0, last = 4 * RINGS - 4; last >= 0; first += 4, last -= 4)
        for (int32_t apex = 1; apex <= 3; apex += 2) {
            assert_ok(
                md_list_push(&system.angles, &err, (md_angle){{first, first + apex, first + 2}, .k = 0}));
            assert_ok(md_list_push(&system.bonds, &err,
                                   (md_bond){{last, last + 2}, .energy = MD_E_UREY_BRADLEY, .k = apex}));
        }
    assert_ok(md_confine_bonded(&system, side_by_array, side, &err));
    assert_int_equal(system.bonds.count, 2 * RINGS - 1);
    assert_int_equal(system.alchemy.terms.count, 1);
    assert_true(system.alchemy.terms.at[0].atom[1] == 2 && system.alchemy.terms.at[0].parameter[1][0] == 3);
    md_system_free(&system);
}

enum { STATES = 4 };
static const double energies[STATES] = {0, 1.5, -0.5, 1};

static md_ensemble_walk walked(md_ensemble ensemble, int moves)
{
    md_ensemble_walk walk;
    random_stream random = random_seeded(3);
    ensemble.interval = 1, ensemble.repeats = 1;
    md_walk_begin(&walk, &ensemble, (md_ensemble_state[STATES]){0}, STATES);
    for (int step = 1; step <= moves; step++)
        md_walk_move(&walk, &ensemble, step, energies,
                     (double[]){random_between(&random, 0, 1), random_between(&random, 0, 1)});
    return walk;
}

static void every_move_samples_boltzmann(void **unused)
{
    (void)unused;
    enum { MOVES = 400000 };
    double partition = 0;
    for (int s = 0; s < STATES; s++)
        partition += exp(-energies[s]);
    for (int k = 0; k < 6; k++) {
        const md_ensemble_move move = k < 4 ? MD_MOVE_METROPOLIS + k : MD_MOVE_GIBBS + k - 4;
        const md_ensemble_walk walk = walked((md_ensemble){.move = move, .reach = k < 4 ? -1 : 1}, MOVES);
        describe_case("move %d", k);
        for (int s = 0; s < STATES; s++)
            assert_near(walk.visits[s] / MOVES, exp(-energies[s]) / partition, 0.015);
    }
}

static void every_rule_learns_the_free_energies(void **unused)
{
    (void)unused;
    for (md_ensemble_learning rule = MD_LEARN_METROPOLIS; rule <= MD_LEARN_WEIGHTED_WANG_LANDAU; rule++) {
        const md_ensemble_walk walk = walked((md_ensemble){.move = MD_MOVE_GIBBS,
                                                           .learning = rule,
                                                           .reach = -1,
                                                           .one_over_time = true,
                                                           .first_change = 1,
                                                           .change_scale = 0.8,
                                                           .flatness = 0.8},
                                             50000);
        describe_case("rule %d", rule);
        for (int s = 0; s < STATES; s++)
            assert_near(walk.weight[s] - walk.weight[0], energies[s], 0.05);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_core_matches_its_formula),
                                       cmocka_unit_test(it_still_matches_after_a_run),
                                       cmocka_unit_test(an_overlap_is_large_but_finite_in_a_hard_state),
                                       cmocka_unit_test(urey_bradley_terms_go_with_their_angles_in_any_order),
                                       cmocka_unit_test(every_move_samples_boltzmann),
                                       cmocka_unit_test(every_rule_learns_the_free_energies)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
