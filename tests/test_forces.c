/* Energies, forces and virials of every kernel, against the plain formulas and against differences. */
#include "support/agreement.h"
#include "support/random_terms.h"

#include <math.h>
#include <stdio.h>

static md_error err;

static random_recipe mixture(unsigned seed, int periodic_edges, bool skewed)
{
    random_stream random = random_seeded(seed);
    return (random_recipe){seed,
                           random_cell(&random, periodic_edges, (double[]){17, 15, 16}, skewed),
                           .extent = 16,
                           .waters = 45,
                           .chains = 5,
                           .ions = 4,
                           .sites = true,
                           .restraints = true,
                           .scattered = true};
}

static random_system built(random_recipe recipe)
{
    random_system s;
    random_system_build(&s, &recipe);
    return s;
}

static void every_pair_form_matches(void **unused)
{
    (void)unused;
    for (md_lj_form lj = MD_LJ_CUT; lj <= MD_LJ_FORCE_SWITCH_R; lj++)
        for (md_coulomb_form coulomb = MD_COULOMB_CUT; coulomb <= MD_COULOMB_EWALD; coulomb++) {
            const unsigned seed = 4 * lj + coulomb;
            random_system s = built(mixture(seed, 3, seed % 3));
            md_interactions *in = &s.protocol.interactions;
            in->lj_form = lj;
            in->coulomb_form = coulomb;
            in->reaction_field_dielectric = lj % 2 ? 54 : 0;
            if (coulomb == MD_COULOMB_EWALD)
                trial_use_ewald(&s, 0.36, 8, 0.6);
            in->ewald.shift = lj % 2;
            in->ewald.net_charge_term = lj % 3;
            char what[64];
            snprintf(what, sizeof what, "Lennard-Jones form %d, Coulomb form %d", lj, coulomb);
            compare(&s, what, coulomb == MD_COULOMB_EWALD ? 1e-4 : 0);
        }
}

static void use_dispersion_mesh(random_system *s, md_mixing_rule rule, double beta)
{
    md_interactions *in = &s->protocol.interactions;
    const md_interactions given = *in;
    trial_use_ewald(s, beta, 8, 0.55);
    const md_dispersion dispersion = {rule, in->ewald};
    *in = given;
    in->dispersion = dispersion;
}

/* The last coefficient is too large for the fast pair kernels. */
static void dispersion_on_a_mesh_matches(void **unused)
{
    (void)unused;
    for (unsigned seed = 0; seed < 3; seed++) {
        random_system s = built(mixture(80 + seed, 3, seed != 1));
        md_interactions *in = &s.protocol.interactions;
        in->lj_form = seed == 1 ? MD_LJ_CUT : MD_LJ_SHIFT;
        in->coulomb_form = MD_COULOMB_REACTION_FIELD;
        in->coulomb_cutoff = 5;
        if (seed == 2)
            trial_use_ewald(&s, 0.36, 8, 0.6);
        use_dispersion_mesh(&s, seed == 1 ? MD_MIXING_LORENTZ_BERTHELOT : MD_MIXING_GEOMETRIC,
                            seed < 2 ? 0.44 : 0.56);
        compare(&s, "dispersion on a mesh", 1e-4);
    }
}

/* The energies among the atoms whose groups are in the mask, from the plain formulas. */
static md_group_energy energy_within(random_recipe recipe, const md_interactions *interactions, unsigned mask)
{
    random_system s = built(recipe);
    md_system *system = &s.system;
    const int32_t types = system->lj_type_count++;
    const md_lj *given = system->lj.at;
    md_lj *wider = zeroed((size_t)(types + 1) * (types + 1), sizeof *wider);
    for (int32_t i = 0; i < types * types; i++)
        wider[i / types * (types + 1) + i % types] = given[i];
    free(system->lj.at);
    system->lj.at = wider;
    for (size_t a = 0; a < system->atoms.count; a++)
        if (!(mask >> a % 7 % 3 & 1))
            system->atoms.at[a].charge = 0, system->atoms.at[a].lj_type = types;
    for (md_pair *pair = system->pairs.at; pair < system->pairs.at + system->pairs.count; pair++)
        if (!(mask >> pair->atom[0] % 7 % 3 & mask >> pair->atom[1] % 7 % 3 & 1))
            pair->charge_product = pair->c12 = pair->c6 = 0;
    s.protocol.interactions = *interactions;
    reference r;
    reference_evaluate(&r, system, &s.protocol, &s.state, REFERENCE_AS_CUT);
    const md_group_energy within = {
        {r.energy[MD_E_COULOMB], r.energy[MD_E_LJ], r.energy[MD_E_COULOMB_14], r.energy[MD_E_LJ_14]}};
    reference_free(&r);
    random_system_free(&s);
    return within;
}

static void energies_between_groups_match(void **unused)
{
    (void)unused;
    for (int ewald = 0; ewald < 2; ewald++) {
        const random_recipe recipe = mixture(70 + ewald, 3, ewald);
        random_system s = built(recipe);
        md_interactions *in = &s.protocol.interactions;
        in->lj_form = ewald ? MD_LJ_FORCE_SWITCH_R : MD_LJ_SHIFT;
        in->coulomb_form = MD_COULOMB_REACTION_FIELD;
        if (ewald)
            trial_use_ewald(&s, 0.36, 8, 0.6);
        else
            use_dispersion_mesh(&s, MD_MIXING_GEOMETRIC, 0.2);
        for (size_t a = 0; a < s.system.atoms.count; a++)
            s.system.atoms.at[a].energy_group = a % 7 % 3;
        md_group_energy within[7], found[6];
        for (unsigned mask = 1; mask < 7; mask++)
            within[mask] = energy_within(recipe, in, mask);
        for (const trial_target *target = trial_targets; target->name; target++) {
            md_simulation *simulation = trial_start(&s, target, false, "energy groups");
            assert_ok(md_simulation_group_energies(simulation, found, &err));
            for (int i = 0; i < 9 * MD_GROUP_PARTS; i++) {
                const int a = i % 3, b = i / 3 % 3, part = i / 9;
                const double own = a == b ? 0 : within[1 << a].part[part] + within[1 << b].part[part];
                assert_near(found[md_group_pair(a, b)].part[part], within[1 << a | 1 << b].part[part] - own,
                            allowed(target, 0).sum);
            }
            md_simulation_destroy(simulation);
        }
        random_system_free(&s);
    }
}

/* The host's value is held against GROMACS's in test_gromacs_energies.c. */
static void every_transform_takes_the_same_nyquist_modes(void **unused)
{
    (void)unused;
    random_system s = built(mixture(72, 3, true));
    md_ewald *ewald = &s.protocol.interactions.ewald;
    trial_use_ewald(&s, 0.5, 4, 2);
    ewald->grid[0] = 8, ewald->grid[1] = 6, ewald->grid[2] = 10;
    double expected[2] = {0};
    for (int one_sided = 0; one_sided < 2; one_sided++)
        for (const trial_target *target = trial_targets; target->name; target++) {
            md_measurement measured;
            ewald->one_sided = one_sided;
            md_simulation *simulation = trial_start(&s, target, false, "Nyquist modes");
            assert_ok(md_simulation_measure(simulation, &measured, &err));
            if (target == trial_targets)
                expected[one_sided] = measured.energy[MD_E_MESH];
            assert_near(measured.energy[MD_E_MESH], expected[one_sided], allowed(trial_targets, 0).sum);
            md_simulation_destroy(simulation);
        }
    assert_true(fabs(expected[1] - expected[0]) > 10 * allowed(trial_targets, 0).sum);
    random_system_free(&s);
}

static void unequal_cutoffs_tails_and_c4_match(void **unused)
{
    (void)unused;
    for (unsigned seed = 0; seed < 2; seed++) {
        random_recipe recipe = mixture(30 + seed, 3, true);
        recipe.c4 = true;
        random_system s = built(recipe);
        md_interactions *in = &s.protocol.interactions;
        *(seed ? &in->cutoff : &in->coulomb_cutoff) = 6;
        in->tail_energy = -9000, in->tail_constant = 0.25, in->tail_virial = -18000;
        trial_use_ewald(&s, 0.36, 8, 0.6);
        compare(&s, seed ? "shorter Lennard-Jones" : "shorter Coulomb", 1e-4);
    }
}

static void pairs_14_can_follow_the_cutoff(void **unused)
{
    (void)unused;
    for (md_lj_form lj = MD_LJ_SWITCH_R2; lj <= MD_LJ_FORCE_SWITCH_R; lj++) {
        random_system s = built(mixture(40 + lj, 3, true));
        md_interactions *in = &s.protocol.interactions;
        in->lj_form = lj;
        in->switch_distance = 3;
        in->pairs_follow_cutoff = true;
        in->coulomb_form = MD_COULOMB_SHIFT;
        if (lj % 2)
            trial_use_ewald(&s, 0.36, 8, 0.6);
        compare(&s, "switched 1-4 pairs", lj % 2 ? 1e-4 : 0);
    }
}

static void open_directions_match(void **unused)
{
    (void)unused;
    for (int edges = 0; edges < 3; edges++) {
        random_system s = built(mixture(50 + edges, edges, true));
        s.protocol.interactions.lj_form = MD_LJ_SWITCH_R2;
        s.protocol.interactions.coulomb_form = MD_COULOMB_SHIFT;
        compare(&s, (const char *[]){"vacuum", "one periodic edge", "two periodic edges"}[edges], 0);
    }
    random_system s = built(mixture(53, 0, false));
    s.protocol.interactions.cutoff = s.protocol.interactions.coulomb_cutoff = 999;
    compare(&s, "vacuum without a cutoff", 0);
}

static void rigid_and_fixed_atoms_match(void **unused)
{
    (void)unused;
    for (unsigned variant = 0; variant < 4; variant++) {
        random_recipe recipe = mixture(60 + variant, 3, true);
        recipe.fixed = true;
        recipe.scattered = false;
        recipe.rigid = variant & 1;
        random_system s = built(recipe);
        s.protocol.interactions.skip_fixed_terms = variant & 2;
        trial_use_ewald(&s, 0.36, 8, 0.6);
        compare(&s, variant & 2 ? "fixed atoms' terms skipped" : "fixed atoms", 1e-4);
    }
}

/* The mesh must cancel an excluded pair that is beyond the cutoff, and a site may lie on its parent. */
static void distant_and_coincident_exclusions_match(void **unused)
{
    (void)unused;
    random_recipe recipe = mixture(70, 3, false);
    recipe.scattered = false;
    random_system s = built(recipe);
    for (int32_t other = 1; other < (int32_t)s.state.atoms; other++)
        if (md_vec_length(md_vec_sub(s.state.position[other], s.state.position[0])) < 7.5)
            assert_ok(md_list_push(&s.system.exclusions, &err, (md_atom_pair){{other, 0}}));
    s.system.sites.at[s.system.sites.count - 1].parameter[0] = 0;
    s.system.sites.at[s.system.sites.count - 1].parameter[1] = 0;
    s.protocol.interactions.cutoff = s.protocol.interactions.coulomb_cutoff = 6;
    /* The engine takes erf(beta r) as one beyond the cutoff, so beta is large enough to make it so. */
    trial_use_ewald(&s, 0.6, 8, 0.3);
    /* The 1-4 kernel takes over such pairs, so only the totals compare. */
    compare_parts(&s, "unusual exclusions", 1e-4, false);
}

static const md_solvent solvents[] = {
    {MD_SOLVENT_BORN_TANH, .dielectric_ratio = 1 / 78.5, .radius_cutoff = 999},
    {MD_SOLVENT_BORN_TANH, .dielectric_ratio = 0.05, .kappa = 0.1, .radius_cutoff = 21, .neck_scale = 0.83},
    {MD_SOLVENT_BORN_PLAIN, .dielectric_ratio = 0.02, .radius_cutoff = 9, .max_radius = 2.5},
    {MD_SOLVENT_BORN_TANH, .dielectric_ratio = 0.02, .kappa = 0.2, .radius_cutoff = 5.9, .max_radius = 30},
    {MD_SOLVENT_BORN_TANH, .dielectric_ratio = 0.02, .radius_cutoff = 4.6, .whole_reach = 6.3}};

static void implicit_solvent_matches(void **unused)
{
    (void)unused;
    for (unsigned k = 0; k < sizeof solvents / sizeof *solvents; k++) {
        random_recipe recipe = mixture(100 + k, k == 3 ? 3 : 0, true);
        recipe.fixed = recipe.rigid = k == 2;
        recipe.extent = k == 1 ? 24 : 16;
        random_system s = built(recipe);
        md_interactions *in = &s.protocol.interactions;
        random_add_solvent(&s, k, solvents[k]);
        in->skip_fixed_terms = true;
        if (k < 2)
            in->cutoff = in->coulomb_cutoff = 999;
        if (k == 3)
            in->coulomb_form = MD_COULOMB_SHIFT, in->lj_form = MD_LJ_SWITCH_R2;
        char what[32];
        snprintf(what, sizeof what, "solvent %u", k);
        compare(&s, what, 0);
    }
}

static void wells_fields_and_biases_match(void **unused)
{
    (void)unused;
    for (unsigned k = 0; k < 2; k++) {
        random_recipe recipe = mixture(110 + k, 3, k);
        recipe.fixed = k;
        recipe.scattered = false;
        random_system s = built(recipe);
        for (size_t i = 0; i < s.system.sites.count; i++)
            if (s.system.sites.at[i].form == MD_SITE_INTERNAL)
                s.system.sites.at[i].form = MD_SITE_MIDPOINT;
        random_add_wells(&s, k);
        random_add_variables(&s, k);
        s.protocol.parameters.field =
            (md_field){{0.3, -0.7, 1.1}, .per_cell = k, .pulse = {{0.013, 0, -31}, {0.21, 0.004, 150}}};
        s.protocol.interactions.sphere = (md_sphere){{{1, -2, 0.5}}, {{6, 0.01, 4}, {4.5, -0.5, 1 + (int)k}}};
        s.protocol.interactions.skip_fixed_terms = true;
        compare(&s, k ? "biases, skewed" : "biases", 0);
    }
}

static void special_terms_rare_sites_and_flat_bottoms_match(void **unused)
{
    (void)unused;
    for (unsigned k = 0; k < 2; k++) {
        random_system s = built(mixture(120 + k, 3, k));
        random_make_rare(&s);
        /* Without special terms, the sites and restraints alone must call for the full kernels. */
        if (k)
            random_add_specials(&s, k);
        s.protocol.interactions.coulomb_form = MD_COULOMB_EWALD;
        trial_use_ewald(&s, 0.36, 8, 0.6);
        compare(&s, k ? "special terms" : "rare sites", 1e-4);
    }
}

/* The error of a B-spline mesh falls as (beta spacing)^order. */
static void every_mesh_order_converges(void **unused)
{
    (void)unused;
    for (int order = 4; order <= 8; order++) {
        random_system s = built(mixture(80 + order, 3, true));
        trial_use_ewald(&s, 0.3, order, 0.5);
        char what[32];
        snprintf(what, sizeof what, "order %d", order);
        compare(&s, what, 1e-5 + 10 * pow(0.3 * 0.5, order));
    }
}

static double force_error(const random_system *s, const trial_target *target, bool tuned, const reference *r)
{
    md_simulation *simulation = trial_start(s, target, tuned, tuned ? "tuned mesh" : "the job's mesh");
    md_vec *force = zeroed(s->state.atoms, sizeof *force);
    assert_ok(md_simulation_forces(simulation, force, &err));
    for (size_t i = 0; i < s->state.atoms; i++)
        force[i] = md_vec_sub(force[i], r->force[i]);
    const double error = rms_length(force, s->state.atoms);
    free(force);

    /* Errors in the forces of single atoms add up at random. */
    const double in_sum = 3 * error * sqrt((double)s->state.atoms) + 0.05;
    md_measurement measured;
    assert_ok(md_simulation_measure(simulation, &measured, &err));
    assert_near(measured.potential, r->potential, in_sum);
    assert_tensor_near("force virial", &measured.force_virial, &r->force_virial, 3 * in_sum);
    md_simulation_destroy(simulation);
    return error;
}

static void the_tuned_mesh_is_as_accurate_as_the_jobs_own(void **unused)
{
    (void)unused;
    for (unsigned seed = 0; seed < 2; seed++) {
        random_stream random = random_seeded(seed);
        random_system s = built((random_recipe){seed, random_cell(&random, 3, (double[]){21, 20, 22}, seed),
                                                .waters = 170, .chains = 2, .ions = 3, .rigid = true});
        s.protocol.interactions.cutoff = s.protocol.interactions.coulomb_cutoff = 9;
        trial_use_ewald(&s, 0.34, seed ? 6 : 4, 1.1);
        reference r;
        reference_evaluate(&r, &s.system, &s.protocol, &s.state, REFERENCE_CONVERGED);
        for (const trial_target *target = trial_targets; target->name; target++) {
            const double own = force_error(&s, target, false, &r);
            assert_near(own, 0, 0.03);
            /* The choice rests on an estimate, and so few atoms sample the error to about a tenth. */
            assert_near(force_error(&s, target, true, &r), 0, 1.1 * own);
        }
        reference_free(&r);
        random_system_free(&s);
    }
}

static double potential_at(md_simulation *simulation, const md_state *state)
{
    md_measurement measured;
    assert_ok(md_simulation_set_state(simulation, state, &err));
    assert_ok(md_simulation_measure(simulation, &measured, &err));
    return measured.potential;
}

static void check_derivatives(random_system *s, const trial_target *target, bool tuned)
{
    const double step = 1e-4, strain = 1e-5;
    md_simulation *simulation = trial_start(s, target, tuned, tuned ? "differences, tuned" : "differences");
    md_measurement measured;
    md_vec *force = zeroed(s->state.atoms, sizeof *force);
    assert_ok(md_simulation_measure(simulation, &measured, &err));
    assert_ok(md_simulation_forces(simulation, force, &err));
    for (size_t i = 0; i < s->state.atoms; i += 11) {
        double *x = &s->state.position[i].at[i % 3];
        *x += step;
        const double above = potential_at(simulation, &s->state);
        *x -= 2 * step;
        assert_near(force[i].at[i % 3], (potential_at(simulation, &s->state) - above) / (2 * step), 1e-3);
        *x += step;
    }
    md_tensor slope;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++) {
            strain_state(&s->state, row, column, strain);
            const double above = potential_at(simulation, &s->state);
            strain_state(&s->state, row, column, -2 * strain / (1 + strain * (row == column)));
            slope.at[row][column] = (potential_at(simulation, &s->state) - above) / (2 * strain);
            strain_state(&s->state, row, column, strain / (1 - strain * (row == column)));
        }
    assert_tensor_near("virial against strain", &measured.force_virial, &slope, 1e-2);
    free(force);
    md_simulation_destroy(simulation);
}

/* On a coarse mesh too, forces and virial are exact derivatives of the engine's own energy. */
static void forces_and_virial_are_derivatives_of_the_energy(void **unused)
{
    (void)unused;
    random_recipe recipe = mixture(90, 3, true);
    recipe.scattered = false;
    random_system s = built(recipe);
    trial_use_ewald(&s, 0.45, 5, 1);
    md_interactions *in = &s.protocol.interactions;
    in->lj_form = MD_LJ_FORCE_SWITCH_R3;
    in->ewald.shift = true;
    in->tail_energy = in->tail_virial = -9000;
    for (const trial_target *target = trial_targets; target->name; target++)
        for (int tuned = 0; tuned < 2 && target->options.double_precision; tuned++)
            check_derivatives(&s, target, tuned);
    random_system_free(&s);
}

static void solvent_and_biases_are_derivatives_too(void **unused)
{
    (void)unused;
    random_recipe recipe = mixture(120, 3, true);
    recipe.scattered = false;
    random_system s = built(recipe);
    s.protocol.interactions.coulomb_form = MD_COULOMB_SHIFT;
    s.protocol.interactions.lj_form = MD_LJ_SWITCH_R2;
    s.protocol.parameters.field = (md_field){.strength = {0.3, -0.7, 1.1}};
    random_add_solvent(&s, 1, solvents[3]);
    random_add_wells(&s, 1);
    random_add_variables(&s, 1);
    check_derivatives(&s, &trial_targets[1], false);
    random_system_free(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_form_matches),
        cmocka_unit_test(dispersion_on_a_mesh_matches),
        cmocka_unit_test(energies_between_groups_match),
        cmocka_unit_test(every_transform_takes_the_same_nyquist_modes),
        cmocka_unit_test(unequal_cutoffs_tails_and_c4_match),
        cmocka_unit_test(pairs_14_can_follow_the_cutoff),
        cmocka_unit_test(open_directions_match),
        cmocka_unit_test(rigid_and_fixed_atoms_match),
        cmocka_unit_test(distant_and_coincident_exclusions_match),
        cmocka_unit_test(implicit_solvent_matches),
        cmocka_unit_test(wells_fields_and_biases_match),
        cmocka_unit_test(solvent_and_biases_are_derivatives_too),
        cmocka_unit_test(special_terms_rare_sites_and_flat_bottoms_match),
        cmocka_unit_test(every_mesh_order_converges),
        cmocka_unit_test(the_tuned_mesh_is_as_accurate_as_the_jobs_own),
        cmocka_unit_test(forces_and_virial_are_derivatives_of_the_energy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
