/* Mesh plans against closed formulas and the Ewald sum. */
#include "model/units.h"
#include "pme/polynomial.h"
#include "pme/splitting.h"
#include "support/mesh_reference.h"
#include "support/random_system.h"
#include "support/testing.h"

#include <math.h>
#include <string.h>

enum { MOST_ATOMS = 1200 };

static const md_mesh_costs dense_costs = {1.25, 0.045, 2.7, 1.6, 25, 0.09, false};
static const md_mesh_costs fft_costs = {1, 0.04, 1.5, 1, 15, 0, true};

typedef struct {
    md_system system;
    point_charges charges;
    double charge[MOST_ATOMS];
    md_vec position[MOST_ATOMS], force[MOST_ATOMS];
    coulomb_sums ewald;
} sample;

static sample *sample_of(unsigned seed, bool skewed, int waters, int ions)
{
    random_stream random = random_seeded(seed);
    const random_recipe recipe = {.seed = seed,
                                  .cell = random_cell(&random, 3, (double[]){24.5, 25, 27}, skewed),
                                  .waters = waters,
                                  .ions = ions,
                                  .temperature = 300};
    random_system built;
    random_system_build(&built, &recipe);
    sample *s = zeroed(1, sizeof *s);
    assert_in_range(built.system.atoms.count, 1, MOST_ATOMS);
    s->system = built.system;
    s->charges = (point_charges){s->system.atoms.count, s->charge, s->position, built.state.cell};
    for (size_t i = 0; i < s->charges.count; i++) {
        s->charge[i] = s->system.atoms.at[i].charge;
        s->position[i] = built.state.position[i];
    }
    md_state_free(&built.state);
    s->ewald.force = s->force;
    reference_ewald_sum(&s->charges, &s->ewald);
    return s;
}

static int make_samples(void **state)
{
    sample **samples = zeroed(2, sizeof(sample *));
    samples[0] = sample_of(1, false, 0, 201);
    samples[1] = sample_of(2, true, 250, 3);
    *state = samples;
    return 0;
}

static int free_samples(void **state)
{
    sample **samples = *state;
    for (int i = 0; i < 2; i++) {
        md_system_free(&samples[i]->system);
        free(samples[i]);
    }
    free(samples);
    return 0;
}

static md_interactions job_of(const md_cell *cell, double cutoff, double beta, double spacing, int order)
{
    md_interactions job = {.cutoff = cutoff,
                           .coulomb_cutoff = cutoff,
                           .coulomb_constant = MD_COULOMB,
                           .coulomb_form = MD_COULOMB_EWALD,
                           .ewald = {.beta = beta, .order = order}};
    for (int d = 0; d < 3; d++)
        job.ewald.grid[d] = (int)ceil(md_vec_length(cell->edge[d]) / spacing);
    return job;
}

/* In kcal/mol and Angstrom; energy and virial are per atom, and the virial's is its worst element. */
typedef struct {
    double force, energy, virial;
} errors;

static errors errors_of(const md_mesh_plan *plan, const sample *s)
{
    const double atoms = (double)s->charges.count;
    coulomb_sums got = {.force = zeroed(MOST_ATOMS, sizeof(md_vec))};
    reference_mesh(plan, &s->charges, &got);
    reference_mesh_complement(plan, &s->charges, &got);
    double squares = 0, virial = 0;
    for (size_t i = 0; i < s->charges.count; i++)
        squares += pow(md_vec_length(md_vec_sub(got.force[i], s->force[i])), 2);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            virial = fmax(virial, fabs(got.virial.at[i][j] - s->ewald.virial.at[i][j]));
    free(got.force);
    return (errors){MD_COULOMB * sqrt(squares / atoms),
                    MD_COULOMB * fabs(got.energy - s->ewald.energy) / atoms, MD_COULOMB * virial / atoms};
}

static void the_ewald_sum_gives_madelungs_constant(void **state)
{
    (void)state;
    double charge[8];
    md_vec position[8], force[8] = {0};
    for (int i = 0; i < 8; i++) {
        position[i] = md_vec_of(i & 1, i >> 1 & 1, i >> 2);
        charge[i] = (i ^ i >> 1 ^ i >> 2) & 1 ? 1 : -1;
    }
    const md_cell cube = md_cell_from_lengths((double[]){2, 2, 2}, (double[]){90, 90, 90});
    coulomb_sums sums = {.force = force};
    reference_ewald_sum(&(point_charges){8, charge, position, cube}, &sums);
    assert_near(sums.energy, -4 * 1.747564594633, 1e-8);
    assert_near(md_tensor_trace(&sums.virial), sums.energy, 1e-7);
}

static void the_gaussian_polynomial_follows_erf(void **state)
{
    (void)state;
    md_mesh_plan plan;
    md_error err;
    for (int step = 0; step <= 8; step++) {
        const double cutoff = 10, beta = 0.2 + 0.03 * step;
        assert_ok(md_split_gaussian(&plan, cutoff, beta, &err));
        for (int i = 1; i <= 100; i++) {
            const double r = 0.1 * i, t = 2 * r * r / (cutoff * cutoff) - 1, value = erf(beta * r) / r;
            const double slope = (2 * beta / sqrt(MD_PI) * exp(-beta * beta * r * r) - value) / r;
            assert_near(md_polynomial_value(plan.smooth, plan.smooth_degree, t), value, 1e-9 / cutoff);
            assert_near(md_polynomial_slope(plan.smooth, plan.smooth_degree, t) * 4 * r / (cutoff * cutoff),
                        slope, 1e-9 / (cutoff * cutoff));
        }
    }
    assert_fails(md_split_gaussian(&plan, 10, 1.5, &err), MD_BAD_INPUT, "too large");
}

static void exact_plans_converge_on_the_ewald_sum(void **state)
{
    for (int i = 0; i < 2; i++)
        for (int order = 4; order <= MD_MAX_MESH_ORDER; order++) {
            const sample *s = ((sample **)*state)[i];
            const md_interactions job = job_of(&s->charges.cell, 12, 0.35, 0.62, order);
            md_mesh_plan plan;
            md_error err;
            assert_ok(md_mesh_plan_exact(&plan, &s->system, &s->charges.cell, &job, &err));
            const errors got = errors_of(&plan, s);
            const double tolerance =
                2e-2 * pow(0.2, order - 4); /* each order gains a factor of five or more */
            assert_near(got.force, 0, tolerance);
            assert_near(got.energy, 0, tolerance / 3);
            assert_near(got.virial, 0, tolerance);
            md_mesh_plan_free(&plan);
        }
}

/* Smooth PME is exact, up to its truncated spectrum, for charges that lie on the knots of the splines. */
static void every_order_has_its_knots_on_the_cell_origin(void **state)
{
    (void)state;
    md_cell cell = md_cell_from_lengths((double[]){24, 24, 24}, (double[]){90, 90, 90});
    cell.origin = md_vec_of(0.3, 0.2, 0.1);
    const point_charges pair = {2, (double[]){1, -1}, (md_vec[]){cell.origin, md_vec_of(3.3, 1.2, 5.1)},
                                cell};
    md_vec force[2] = {0};
    coulomb_sums want = {.force = force};
    reference_ewald_sum(&pair, &want);
    for (int order = 4; order <= MD_MAX_MESH_ORDER; order++) {
        const md_interactions job = job_of(&cell, 12, 0.33, 1.001, order);
        md_mesh_plan plan;
        md_error err;
        assert_ok(md_mesh_plan_exact(&plan, &(md_system){0}, &cell, &job, &err));
        coulomb_sums got = {.force = force};
        reference_mesh(&plan, &pair, &got);
        reference_mesh_complement(&plan, &pair, &got);
        assert_near(got.energy, want.energy, 1e-9);
        md_mesh_plan_free(&plan);
    }
}

static void check_window(const md_mesh_plan *plan)
{
    const int order = plan->order;
    for (int p = 0; p <= order; p++)
        assert_near(p < order ? md_polynomial_value(plan->window[p], order, 0.5) : 0,
                    p > 0 ? md_polynomial_value(plan->window[p - 1], order, -0.5) : 0, 1e-12);
    for (int i = -5; i <= 5; i++) {
        double sum = 0;
        for (int p = 0; p < order; p++) {
            const double weight = md_polynomial_value(plan->window[p], order, 0.1 * i);
            assert_near(weight, 0, 1);
            sum += weight;
        }
        assert_near(sum, 1, 0.01);
    }
}

static void check_compact_plan(const md_mesh_plan *plan, const md_interactions *job,
                               const md_mesh_costs *costs)
{
    assert_true(plan->compact && plan->error <= plan->requested_error);
    assert_true(plan->cutoff >= 6 && plan->cutoff <= job->coulomb_cutoff);
    assert_true(plan->smooth_degree == MD_SHORT_FORCE_DEGREE + 1 ||
                plan->smooth_degree == MD_LONG_FORCE_DEGREE + 1);
    assert_near(md_polynomial_value(plan->smooth, plan->smooth_degree, 1) * plan->cutoff, 1, 1e-12);
    assert_near(md_polynomial_slope(plan->smooth, plan->smooth_degree, 1) * plan->cutoff, -0.25, 1e-12);
    check_window(plan);
    for (int d = 0; d < 3; d++) {
        assert_true(plan->grid[d] >= 2 * plan->order && 2 * plan->modes[d] <= plan->grid[d]);
        if (costs->smooth_sizes)
            assert_int_equal((int64_t)4096 * 2187 * 3125 * 2401 % plan->grid[d], 0);
    }
}

static void tuned_plans_are_as_accurate_as_the_job(void **state)
{
    const struct {
        double cutoff, beta, spacing;
        int order;
    } settings[] = {
        {9, 0.342, 1.15, 4}, {8, 0.349, 1, 4}, {10, 0.312, 1.2, 5}, {12, 0.258, 1, 4}, {12, 0.258, 1, 6}};
    for (int i = 0; i < 4; i++)
        for (size_t k = 0; k < sizeof settings / sizeof *settings; k++) {
            const sample *s = ((sample **)*state)[i % 2];
            const md_cell *cell = &s->charges.cell;
            const md_mesh_costs *costs = i / 2 ? &fft_costs : &dense_costs;
            const md_interactions job =
                job_of(cell, settings[k].cutoff, settings[k].beta, settings[k].spacing, settings[k].order);
            md_mesh_plan exact, tuned;
            md_error err;
            assert_ok(md_mesh_plan_exact(&exact, &s->system, cell, &job, &err));
            assert_ok(
                md_mesh_plan_tuned(&tuned, &s->system, cell, &job, &(md_mesh_tuning){.costs = *costs}, &err));
            check_compact_plan(&tuned, &job, costs);
            const errors own = errors_of(&exact, s), got = errors_of(&tuned, s);
            assert_near(got.force, 0, own.force);
            assert_near(log2(got.force / tuned.error), 0, 1); /* neither sample is a liquid at equilibrium */
            /* One small configuration adds the noise of its pairs' errors to any bias. */
            const double noise = got.force * tuned.cutoff / sqrt((double)s->charges.count);
            assert_near(got.energy, 0, 1e-4 + noise / 4);
            assert_near(got.virial, 0, 5e-4 + 3 * noise);
            md_mesh_plan_free(&exact);
            md_mesh_plan_free(&tuned);
        }
}

static md_mesh_plan tuned_for(const sample *s, md_mesh_costs costs, bool keep_cutoff)
{
    const md_interactions job = job_of(&s->charges.cell, 10, 0.312, 1.2, 4);
    md_mesh_plan plan;
    md_error err;
    assert_ok(md_mesh_plan_tuned(&plan, &s->system, &s->charges.cell, &job,
                                 &(md_mesh_tuning){costs, .keep_cutoff = keep_cutoff}, &err));
    check_compact_plan(&plan, &job, &costs);
    md_mesh_plan_free(&plan);
    return plan;
}

static void the_choice_follows_the_costs_and_repeats(void **state)
{
    const sample *water = ((sample **)*state)[1], *ions = ((sample **)*state)[0];
    md_mesh_costs dear_pairs = dense_costs, dear_grid = dense_costs, dear_stencil = dense_costs;
    dear_pairs.pair *= 100;
    dear_grid.grid_point *= 100;
    dear_stencil.stencil_point *= 100;
    assert_true(tuned_for(water, dear_pairs, false).cutoff < 8);
    assert_true(tuned_for(water, dear_pairs, true).cutoff == 10);
    assert_true(tuned_for(ions, dear_pairs, false).cutoff == 10); /* all have LJ, so nothing is saved */
    assert_true(tuned_for(water, dear_grid, false).order > 4);
    assert_int_equal(tuned_for(water, dear_stencil, false).order, 4);

    const md_mesh_plan first = tuned_for(water, dense_costs, false),
                       second = tuned_for(water, dense_costs, false);
    assert_memory_equal(&first, &second, sizeof first);
}

static void uncharged_systems_and_extreme_requests_get_a_plan(void **state)
{
    const sample *s = ((sample **)*state)[1];
    const md_cell *cell = &s->charges.cell;
    const md_interactions jobs[] = {job_of(cell, 12, 0.42, 0.25, 8), job_of(cell, 5, 0.4, 3, 4),
                                    job_of(cell, 12, 0.05, 1, 5)};
    for (int i = 0; i < 6; i++) {
        md_mesh_plan plan;
        md_error err;
        assert_ok(md_mesh_plan_tuned(&plan, i % 2 ? &s->system : &(md_system){0}, cell, &jobs[i / 2],
                                     &(md_mesh_tuning){.costs = dense_costs}, &err));
        assert_true(plan.error <= plan.requested_error);
        check_window(&plan);
        md_mesh_plan_free(&plan);
    }
}

static void impossible_requests_are_refused(void **state)
{
    const sample *s = ((sample **)*state)[0];
    md_cell cell = s->charges.cell;
    md_mesh_plan plan;
    md_error err;
    md_interactions job = job_of(&cell, 9, 0.35, 1, 9);
    assert_fails(md_mesh_plan_exact(&plan, &s->system, &cell, &job, &err), MD_BAD_INPUT, "order");
    job = job_of(&cell, 9, 0.35, 1e-4, 4);
    assert_fails(md_mesh_plan_exact(&plan, &s->system, &cell, &job, &err), MD_BAD_INPUT, "grid size");
    job = job_of(&cell, 9, NAN, 1, 4);
    assert_fails(md_mesh_plan_exact(&plan, &s->system, &cell, &job, &err), MD_BAD_INPUT, "coefficient");
    cell.edge[2] = md_vec_of(0, 0, 0);
    assert_fails(
        md_mesh_plan_tuned(&plan, &s->system, &cell, &job, &(md_mesh_tuning){.costs = fft_costs}, &err),
        MD_BAD_INPUT, "periodic");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ewald_sum_gives_madelungs_constant),
        cmocka_unit_test(the_gaussian_polynomial_follows_erf),
        cmocka_unit_test(exact_plans_converge_on_the_ewald_sum),
        cmocka_unit_test(every_order_has_its_knots_on_the_cell_origin),
        cmocka_unit_test(tuned_plans_are_as_accurate_as_the_job),
        cmocka_unit_test(the_choice_follows_the_costs_and_repeats),
        cmocka_unit_test(uncharged_systems_and_extreme_requests_get_a_plan),
        cmocka_unit_test(impossible_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, make_samples, free_samples);
}
