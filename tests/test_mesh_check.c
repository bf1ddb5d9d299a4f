/* The gauge against the Ewald sum, and checked plans on crystals and liquids. */
#include "model/long_range.h"
#include "model/units.h"
#include "pme/checked_plan.h"
#include "pme/mesh.h"
#include "support/mesh_reference.h"
#include "support/trial.h"

#include <math.h>
#include <string.h>

static md_error err;

/* The host's, and a GPU's in mixed and in double precision. */
static md_mesh_tuning tuning_for(int device, size_t atoms)
{
    const md_memory memory = {.shape.cpu_tuned = device == 0,
                              .real_size = device == 2 ? sizeof(double) : sizeof(float)};
    return (md_mesh_tuning){.costs = md_mesh_device_costs(&memory, atoms)};
}

static void use_mesh(random_system *s, double cutoff, double spacing, int order)
{
    md_interactions *job = &s->protocol.interactions;
    job->cutoff = job->coulomb_cutoff = cutoff;
    trial_use_ewald(s, md_ewald_beta(cutoff, 1e-5), order, spacing);
}

static void build_fluid(random_system *s, unsigned seed, bool skewed, int waters, int ions)
{
    random_stream random = random_seeded(seed);
    random_system_build(s, &(random_recipe){.seed = seed,
                                            .cell = random_cell(&random, 3, (double[]){20.5, 22, 29}, skewed),
                                            .waters = waters,
                                            .ions = ions,
                                            .scattered = true,
                                            .temperature = 300});
}

typedef struct {
    const char *name;
    double edge; /* of the cubic unit cell */
    int cells;
    bool face_centred;
    struct {
        double charge, at[3];
    } ion[3];
} crystal;

static const crystal crystals[] = {
    {"rock salt", 5.64, 4, true, {{1, {0, 0, 0}}, {-1, {0.5, 0, 0}}}},
    {"periclase", 4.21, 5, true, {{2, {0, 0, 0}}, {-2, {0.5, 0, 0}}}},
    {"caesium chloride", 4.12, 6, false, {{1, {0, 0, 0}}, {-1, {0.5, 0.5, 0.5}}}},
    {"fluorite", 5.46, 4, true, {{2, {0, 0, 0}}, {-1, {0.25, 0.25, 0.25}}, {-1, {0.75, 0.75, 0.75}}}},
    {"aligned water", 3.1, 7, false, {{-0.8, {0, 0, 0}}, {0.4, {0.31, 0, 0}}, {0.4, {0, 0.31, 0}}}},
};

static void place_ion(random_system *s, const crystal *kind, int ion, md_vec corner, double edge)
{
    const double *at = kind->ion[ion].at;
    s->state.position[s->system.atoms.count] =
        md_vec_scale(edge, md_vec_add(corner, md_vec_of(at[0], at[1], at[2])));
    assert_ok(md_list_push(&s->system.atoms, &err, (md_atom){.mass = 30, .charge = kind->ion[ion].charge}));
}

static void build_crystal(random_system *s, const crystal *kind, double stretch, double disorder)
{
    const int n = kind->cells, points = kind->face_centred ? 4 : 1, ions = kind->ion[2].charge != 0 ? 3 : 2;
    const double edge = stretch * kind->edge, side = n * edge;
    *s = (random_system){.system.lj_type_count = 1,
                         .protocol = {.timestep = 0.001,
                                      .pair_interval = 1,
                                      .mesh_interval = 1,
                                      .interactions.coulomb_constant = MD_COULOMB}};
    assert_ok(md_list_push(&s->system.lj, &err, (md_lj){0}));
    assert_ok(md_state_create(&s->state, (size_t)n * n * n * points * ions, &err));
    s->state.cell = md_cell_from_lengths((double[]){side, side, side}, (double[]){90, 90, 90});
    for (int place = 0; place < n * n * n * points; place++) {
        const int cell = place / points, face = place % points,
                  node[3] = {cell % n, cell / n % n, cell / n / n};
        md_vec corner;
        for (int d = 0; d < 3; d++)
            corner.at[d] = node[d] + (face && face != d + 1 ? 0.5 : 0);
        for (int ion = 0; ion < ions; ion++)
            place_ion(s, kind, ion, corner, edge);
    }
    random_stream random = random_seeded(7);
    for (size_t a = 0; a < s->state.atoms; a++)
        s->state.position[a] = md_vec_add(s->state.position[a], random_vector(&random, disorder));
    use_mesh(s, 10, 1.2, 4);
}

/* By the plain formulas, which share no code with the gauge. */
typedef struct {
    point_charges charges;
    coulomb_sums ewald;
} truth;

static truth truth_of(const random_system *s)
{
    double *charge = zeroed(s->state.atoms, sizeof *charge);
    for (size_t a = 0; a < s->state.atoms; a++)
        charge[a] = s->system.atoms.at[a].charge;
    truth t = {{s->state.atoms, charge, s->state.position, s->state.cell},
               {.force = zeroed(s->state.atoms, sizeof(md_vec))}};
    reference_ewald_sum(&t.charges, &t.ewald);
    return t;
}

static void truth_free(truth *t)
{
    free((void *)t->charges.charge);
    free(t->ewald.force);
}

static md_mesh_errors true_errors(const truth *t, const md_mesh_plan *plan)
{
    const size_t atoms = t->charges.count;
    coulomb_sums got = {.force = zeroed(atoms, sizeof(md_vec))};
    reference_mesh(plan, &t->charges, &got);
    reference_mesh_complement(plan, &t->charges, &got);
    for (size_t a = 0; a < atoms; a++)
        got.force[a] = md_vec_sub(got.force[a], t->ewald.force[a]);
    md_mesh_errors errors = {MD_COULOMB * rms_length(got.force, atoms),
                             MD_COULOMB * fabs(got.energy - t->ewald.energy), 0};
    for (int e = 0; e < 9; e++)
        errors.virial = fmax(
            errors.virial, MD_COULOMB * fabs(got.virial.at[e / 3][e % 3] - t->ewald.virial.at[e / 3][e % 3]));
    free(got.force);
    return errors;
}

static double in_bar(const random_system *s, double virial)
{
    return MD_BAR * virial / md_cell_volume(&s->state.cell);
}

static void compare_gauge(random_system *s, const truth *t, double spacing, int order)
{
    const md_interactions *job = &s->protocol.interactions;
    const md_mesh_tuning tuning = tuning_for(order % 3, s->state.atoms);
    const double atoms = (double)s->state.atoms;
    md_mesh_plan plans[2];
    md_mesh_gauge *gauge;
    use_mesh(s, 10, spacing, order);
    assert_ok(md_mesh_plan_exact(&plans[0], &s->system, &s->state.cell, job, &err));
    assert_ok(md_mesh_plan_tuned(&plans[1], &s->system, &s->state.cell, job, &tuning, &err));
    assert_ok(md_mesh_gauge_create(&gauge, &s->system, &s->state, job, 1, &err));
    const md_mesh_errors own = true_errors(t, &plans[0]);
    for (int p = 0; p < 2; p++) {
        const md_mesh_errors want = true_errors(t, &plans[p]);
        md_mesh_errors got;
        assert_ok(md_mesh_gauge_read(gauge, &plans[p], &got, &err));
        assert_near(got.force, want.force, 0.02 * own.force);
        assert_near(got.energy, want.energy, 0.03 * (own.energy + own.force * sqrt(atoms)));
        assert_near(got.virial, want.virial, 0.03 * (own.virial + 10 * own.force * sqrt(atoms)));
        md_mesh_plan_free(&plans[p]);
    }
    md_mesh_gauge_destroy(gauge);
}

/* The ions have a net charge, and are so sparse that the gauge's pairs reach past half the cell. */
static void the_gauge_agrees_with_the_ewald_sum(void **unused)
{
    (void)unused;
    for (int sample = 0; sample < 3; sample++) {
        random_system s;
        if (sample < 2)
            build_fluid(&s, 1 + sample, true, sample ? 200 : 0, sample ? 2 : 41);
        else
            build_crystal(&s, &crystals[0], 1, 0.1);
        truth t = truth_of(&s);
        for (int order = 4; order <= 6; order++) {
            describe_case("sample %d, order %d", sample, order);
            compare_gauge(&s, &t, order == 5 ? 1.45 : 1.1, order);
        }
        truth_free(&t);
        random_system_free(&s);
    }
}

static md_mesh_check check_plan(md_mesh_plan *plan, const random_system *s, int device, int threads)
{
    const md_mesh_tuning tuning = tuning_for(device, s->state.atoms);
    md_mesh_check check;
    assert_ok(md_mesh_plan_checked(plan, &check, &s->system, &s->state, &s->protocol.interactions, &tuning,
                                   threads, &err));
    return check;
}

/* Within the job's own errors or, where those are small, 15 bar and 0.002 kcal/mol for each ion. */
static void assert_no_worse(const random_system *s, const truth *t, const md_mesh_plan *plan,
                            const md_mesh_errors *own)
{
    const md_mesh_errors got = true_errors(t, plan);
    assert_near(got.force, 0, 1.02 * own->force);
    assert_near(got.energy, 0, fmax(1.02 * own->energy, 0.002 * (double)s->state.atoms));
    assert_near(in_bar(s, got.virial), 0, fmax(1.02 * in_bar(s, own->virial), 15));
}

static void crystals_get_plans_as_accurate_as_the_job(void **unused)
{
    (void)unused;
    for (size_t c = 0; c < sizeof crystals / sizeof *crystals; c++) {
        random_system s;
        md_mesh_plan plan;
        build_crystal(&s, &crystals[c], 1, c % 2 ? 0.03 : 0.1);
        truth t = truth_of(&s);
        assert_ok(md_mesh_plan_exact(&plan, &s.system, &s.state.cell, &s.protocol.interactions, &err));
        const md_mesh_errors own = true_errors(&t, &plan);
        md_mesh_plan_free(&plan);
        for (int device = 0; device < 3; device++) {
            describe_case("%s on device %d", crystals[c].name, device);
            const md_mesh_check check = check_plan(&plan, &s, device, 1);
            assert_true(c > 0 || (check.ordered && check.tightening > 0));
            assert_no_worse(&s, &t, &plan, &own);
            md_mesh_plan_free(&plan);
        }
        truth_free(&t);
        random_system_free(&s);
    }
}

static void a_liquid_keeps_the_modelled_plan(void **unused)
{
    (void)unused;
    random_system s;
    build_fluid(&s, 3, false, 250, 0);
    use_mesh(&s, 9, 1.15, 4);
    for (int device = 0; device < 3; device++) {
        md_mesh_plan plan;
        const md_mesh_check check = check_plan(&plan, &s, device, 1);
        assert_true(plan.compact && check.measured && !check.ordered && check.tightening == 0);
        assert_true(check.tuned.force > 0 && check.tuned.force <= check.own.force);
        md_mesh_plan_free(&plan);
    }
    random_system_free(&s);
}

static void the_check_repeats_on_any_number_of_threads(void **unused)
{
    (void)unused;
    random_system s;
    md_mesh_plan plans[2];
    build_crystal(&s, &(crystal){"", 5.64, 7, true, {{1, {0, 0, 0}}, {-1, {0.5, 0, 0}}}}, 1, 0.1);
    const md_mesh_check one = check_plan(&plans[0], &s, 1, 1), three = check_plan(&plans[1], &s, 1, 3);
    assert_true(one.measured && one.tightening > 0 && three.tightening == one.tightening);
    assert_memory_equal(&one.own, &three.own, sizeof one.own);
    assert_memory_equal(&one.tuned, &three.tuned, sizeof one.tuned);
    md_mesh_plan_free(&plans[1]);

    md_mesh_tuning again = tuning_for(1, s.state.atoms);
    again.tightening = one.tightening;
    assert_ok(
        md_mesh_plan_tuned(&plans[1], &s.system, &s.state.cell, &s.protocol.interactions, &again, &err));
    md_mesh_plan_free(&plans[0]);
    md_mesh_plan_free(&plans[1]);
    assert_memory_equal(&plans[0], &plans[1], sizeof *plans);
    random_system_free(&s);
}

static void heaped_charges_get_the_exact_plan(void **unused)
{
    (void)unused;
    random_system s;
    md_mesh_plan plan;
    build_crystal(&s, &crystals[0], 1, 0);
    memset(s.state.position, 0, s.state.atoms * sizeof(md_vec));
    assert_false(check_plan(&plan, &s, 0, 1).measured || plan.compact);
    md_mesh_plan_free(&plan);
    for (size_t a = 0; a < s.state.atoms; a++)
        s.system.atoms.at[a].charge = 0;
    assert_true(check_plan(&plan, &s, 0, 1).tightening == 0 && plan.compact);
    md_mesh_plan_free(&plan);
    random_system_free(&s);
}

static void a_vast_empty_grid_is_not_evaluated(void **unused)
{
    (void)unused;
    random_system s;
    md_mesh_plan plan;
    build_fluid(&s, 3, false, 20, 0);
    use_mesh(&s, 9, 0.01, 4);
    const md_mesh_check check = check_plan(&plan, &s, 0, 1);
    assert_true(plan.compact && !check.measured && check.tuned.force > 0);
    md_mesh_plan_free(&plan);
    random_system_free(&s);
}

static md_measurement measured(md_simulation *simulation)
{
    md_measurement m;
    assert_ok(md_simulation_measure(simulation, &m, &err));
    return m;
}

/* Past the first, each cell is too small for the plan before it. The modelled plan errs by over 100 bar. */
static void the_engine_keeps_the_pressure_of_rock_salt(void **unused)
{
    (void)unused;
    random_system s, pressed;
    build_crystal(&s, &crystals[0], 1.06, 0.1);
    md_simulation *tuned = trial_start(&s, &trial_targets[1], true, "tuned"),
                  *exact = trial_start(&s, &trial_targets[1], false, "exact");
    for (int step = 0; step < 3; step++) {
        build_crystal(&pressed, &crystals[0], 1.06 - 0.03 * step, 0.1);
        truth t = truth_of(&pressed);
        double error[2];
        for (int k = 0; k < 2; k++) {
            assert_ok(md_simulation_set_state(k ? exact : tuned, &pressed.state, &err));
            const md_measurement m = measured(k ? exact : tuned);
            error[k] =
                in_bar(&pressed, md_tensor_trace(&m.virial) - MD_COULOMB * md_tensor_trace(&t.ewald.virial)) /
                3;
        }
        assert_near(error[0], 0, fmax(15, fabs(error[1])));
        truth_free(&t);
        random_system_free(&pressed);
    }
    md_simulation_destroy(tuned);
    md_simulation_destroy(exact);
    random_system_free(&s);
}

/* The second simulation starts from a melt, and so with another plan in the same cell. */
static void a_snapshot_brings_its_tightened_plan(void **unused)
{
    (void)unused;
    random_system s[2];
    md_simulation *simulation[2];
    md_statistics chosen[2];
    for (int k = 0; k < 2; k++) {
        build_crystal(&s[k], &crystals[0], 1, k ? 0.6 : 0.1);
        simulation[k] = trial_start(&s[k], &trial_targets[0], true, "snapshot");
        md_simulation_statistics(simulation[k], &chosen[k]);
    }
    assert_int_not_equal(chosen[0].mesh_grid[0] * chosen[0].mesh_order,
                         chosen[1].mesh_grid[0] * chosen[1].mesh_order);
    md_snapshot saved;
    bool exact = false;
    assert_ok(md_simulation_save(simulation[0], &saved, &err));
    assert_ok(md_simulation_restore(simulation[1], &s[0].protocol, &saved, &exact, &err));
    assert_true(exact);
    for (int k = 0; k < 2; k++)
        assert_ok(md_simulation_run(simulation[k], 5, NULL, 0, &err));
    assert_near(measured(simulation[1]).potential, measured(simulation[0]).potential, 0);
    md_snapshot_free(&saved);
    for (int k = 0; k < 2; k++) {
        md_simulation_destroy(simulation[k]);
        random_system_free(&s[k]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gauge_agrees_with_the_ewald_sum),
        cmocka_unit_test(crystals_get_plans_as_accurate_as_the_job),
        cmocka_unit_test(a_liquid_keeps_the_modelled_plan),
        cmocka_unit_test(the_check_repeats_on_any_number_of_threads),
        cmocka_unit_test(heaped_charges_get_the_exact_plan),
        cmocka_unit_test(a_vast_empty_grid_is_not_evaluated),
        cmocka_unit_test(the_engine_keeps_the_pressure_of_rock_salt),
        cmocka_unit_test(a_snapshot_brings_its_tightened_plan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
