/* The plain formulas judge every kernel, so they are checked themselves: against known values, and against
 * differences of their own energy. */
#include "support/random_system.h"
#include "support/reference.h"
#include "support/testing.h"

#include <math.h>

static double potential(const random_system *s, reference_ewald ewald)
{
    reference r;
    reference_evaluate(&r, &s->system, &s->protocol, &s->state, ewald);
    const double energy = r.potential;
    reference_free(&r);
    return energy;
}

static void rock_salt_has_madelungs_constant(void **unused)
{
    (void)unused;
    md_atom ions[] = {{.mass = 1, .charge = 1}, {.mass = 1, .charge = -1}};
    md_vec position[] = {{{0, 0, 0}}, {{1, 0, 0}}};
    random_system s = {
        .system = {.atoms = {ions, .count = 2}, .lj_type_count = 1, .lj = {&(md_lj){0}, .count = 1}},
        .state = {2, .position = position, .cell = {.edge = {{{0, 1, 1}}, {{1, 0, 1}}, {{1, 1, 0}}}}},
        .protocol.interactions = {
            .coulomb_constant = 1, .coulomb_form = MD_COULOMB_EWALD, .ewald.beta = 1.3}};
    assert_near(potential(&s, REFERENCE_CONVERGED), -1.747564594633, 1e-11);

    /* One charge in a cube with a neutralising background. */
    s.system.atoms.count = 1;
    s.state.cell = (md_cell){.edge = {{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}}};
    s.protocol.interactions.ewald.net_charge_term = true;
    assert_near(potential(&s, REFERENCE_CONVERGED), -2.837297479481 / 2, 1e-11);
}

static void torsions_have_iupacs_sign(void **unused)
{
    (void)unused;
    const md_vec a = {{1, 0, 0}}, b = {{0, 0, 0}}, c = {{0, 0, 1}}, d = {{0, 1, 1}};
    assert_near(reference_torsion(a, b, c, d), M_PI / 2, 1e-15);
    const md_vec x = reference_place(b, c, d, 1.5, 1.8, -0.7);
    assert_near(md_vec_length(x), 1.5, 1e-15);
    assert_near(reference_angle(x, b, c), 1.8, 1e-15);
    assert_near(reference_torsion(x, b, c, d), -0.7, 1e-15);
}

static void a_cmap_follows_the_function_that_it_samples(void **unused)
{
    (void)unused;
    enum { SIZE = 24 };
    double value[SIZE * SIZE];
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++)
            value[i * SIZE + j] = sin(2 * M_PI * i / SIZE - M_PI) * (2 + cos(2 * M_PI * j / SIZE - M_PI));
    md_vec x[5] = {{{0}}, {{0, 1, 0}}, {{0, 0, 0}}, {{1, 0, 0}}};
    x[0] = reference_place(x[1], x[2], x[3], 1, 2, 0.9);
    x[4] = reference_place(x[3], x[2], x[1], 1, 2, -3.1);
    const random_system s = {.system = {.atoms = {(md_atom[5]){{0}}, .count = 5},
                                        .lj_type_count = 1,
                                        .lj = {&(md_lj){0}, .count = 1},
                                        .cmaps = {&(md_cmap){{0, 1, 2, 3, 1, 2, 3, 4}, 0}, .count = 1},
                                        .cmap_grids = {&(md_cmap_grid){SIZE, 0}, .count = 1},
                                        .cmap_values.at = value},
                             .state = {5, .position = x}};
    assert_near(potential(&s, REFERENCE_AS_CUT), sin(0.9) * (2 + cos(-3.1)), 3e-5);
}

static void modified_potentials_vanish_at_the_cutoff_and_join_at_the_switch(void **unused)
{
    (void)unused;
    md_atom atoms[] = {{.mass = 1}, {.mass = 1}};
    md_vec x[2] = {0};
    random_system s = {.system = {.atoms = {atoms, .count = 2},
                                  .lj_type_count = 1,
                                  .lj = {&(md_lj){4e6, 3e3, 90}, .count = 1}},
                       .state = {2, .position = x},
                       .protocol.interactions = {.cutoff = 7, .switch_distance = 5}};
    for (md_lj_form form = MD_LJ_SHIFT; form <= MD_LJ_FORCE_SWITCH_R; form++) {
        s.protocol.interactions.lj_form = form;
        x[1].x = 7 - 1e-4;
        assert_near(potential(&s, REFERENCE_AS_CUT), 0, form == MD_LJ_SHIFT ? 1e-5 : 1e-9);
        x[1].x = 5 - 1e-9;
        const double inside = potential(&s, REFERENCE_AS_CUT);
        x[1].x = 5 + 1e-9;
        assert_near(potential(&s, REFERENCE_AS_CUT), inside, 1e-8);
        assert_true(inside < -0.05);
    }
}

static void forces_and_virial_are_derivatives_of_the_energy(void **unused)
{
    (void)unused;
    const double step = 1e-6;
    for (unsigned variant = 0; variant < 6; variant++) {
        random_stream random = random_seeded(variant);
        random_system s;
        random_system_build(&s,
                            &(random_recipe){variant, random_cell(&random, 3, (double[]){14, 15, 16}, true),
                                             .waters = 6, .chains = 1, .ions = 2, .sites = true,
                                             .restraints = true, .c4 = true, .scattered = true});
        md_interactions *in = &s.protocol.interactions;
        in->lj_form = (md_lj_form)variant;
        in->coulomb_form = (md_coulomb_form)(variant % 4);
        in->ewald = (md_ewald){.beta = 0.3, .shift = true, .net_charge_term = true};
        in->tail_energy = in->tail_virial = -900;
        reference r;
        reference_evaluate(&r, &s.system, &s.protocol, &s.state, REFERENCE_AS_CUT);
        for (size_t i = 0; i < s.state.atoms; i++) {
            double *x = &s.state.position[i].at[i % 3];
            *x += step;
            const double above = potential(&s, REFERENCE_AS_CUT);
            *x -= 2 * step;
            assert_near(r.force[i].at[i % 3], (potential(&s, REFERENCE_AS_CUT) - above) / (2 * step), 2e-5);
            *x += step;
        }
        for (int row = 0; row < 3; row++)
            for (int column = 0; column < 3; column++) {
                strain_state(&s.state, row, column, step);
                const double above = potential(&s, REFERENCE_AS_CUT);
                strain_state(&s.state, row, column, -2 * step);
                assert_near(r.force_virial.at[row][column],
                            (potential(&s, REFERENCE_AS_CUT) - above) / (2 * step), 2e-2);
                strain_state(&s.state, row, column, step);
            }
        reference_free(&r);
        random_system_free(&s);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rock_salt_has_madelungs_constant),
        cmocka_unit_test(torsions_have_iupacs_sign),
        cmocka_unit_test(a_cmap_follows_the_function_that_it_samples),
        cmocka_unit_test(modified_potentials_vanish_at_the_cutoff_and_join_at_the_switch),
        cmocka_unit_test(forces_and_virial_are_derivatives_of_the_energy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
