/* Mesh plans against the Ewald sum. */
#include "model/units.h"
#include "pme/polynomial.h"
#include "pme/splitting.h"
#include "support/mesh_reference.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { ATOMS = 60 };

static void exact_plans_converge_on_the_ewald_sum(void **state)
{
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    double charge[ATOMS];
    md_vec position[ATOMS], want_force[ATOMS] = {0};
    md_atom atoms[ATOMS];
    for (int i = 0; i < ATOMS; i++) {
        charge[i] = erand48(seed) - 0.45;
        atoms[i] = (md_atom){.charge = charge[i]};
        for (int d = 0; d < 3; d++)
            position[i].at[d] = 40 * erand48(seed);
    }
    const md_system system = {.atoms = {atoms, ATOMS, ATOMS}};
    const point_charges charges = {ATOMS, charge, position,
                                   md_cell_from_lengths((double[]){24, 25, 26}, (double[]){80, 95, 105})};
    coulomb_sums want = {.force = want_force};
    reference_ewald_sum(&charges, &want);
    for (int order = 4; order <= 9; order++) {
        const md_interactions job = {
            .coulomb_cutoff = 11,
            .ewald = {.beta = 0.35, .grid = {48, 49, 50}, .order = order > 8 ? 8 : order}};
        md_mesh_plan plan;
        md_error err;
        assert_int_equal(md_mesh_plan_exact(&plan, &system, &charges.cell, &job, &err), MD_OK);
        if (order > 8)
            md_split_compact(&plan, 11, &(md_ball_mix){9, {[7] = 0.1, [8] = 0.9}}, 8);
        md_vec force[ATOMS] = {0};
        coulomb_sums got = {.force = force};
        reference_mesh(&plan, &charges, &got);
        reference_mesh_complement(&plan, &charges, &got);
        const double tolerance = 1e-3 * pow(0.25, job.ewald.order - 4);
        assert_true(fabs(got.energy - want.energy) < tolerance);
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++)
                assert_true(fabs(got.virial.at[i][j] - want.virial.at[i][j]) < 3 * tolerance);
        for (int i = 0; i < ATOMS; i++)
            assert_true(md_vec_length(md_vec_sub(force[i], want_force[i])) < tolerance / 10);
        md_mesh_plan_free(&plan);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(exact_plans_converge_on_the_ewald_sum)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
