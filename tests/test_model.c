/* What the dialects derive from a system: exclusions, constraints, copies, wrapping, velocities and tails. */
#include "model/connectivity.h"
#include "model/long_range.h"
#include "model/map.h"
#include "model/philox.h"
#include "model/replicate.h"
#include "model/rigid.h"
#include "model/units.h"
#include "model/velocities.h"
#include "model/wrap.h"
#include "support/random_system.h"
#include "support/reference.h"
#include "support/testing.h"

#include <math.h>
#include <stdio.h>

static md_error err;

static void add_atom(md_system *system, const char *name, double mass)
{
    md_label label = {0};
    snprintf(label.name, sizeof label.name, "%s", name);
    assert_ok(md_list_push(&system->labels, &err, label));
    assert_ok(md_list_push(&system->atoms, &err, (md_atom){.mass = mass}));
}

static void add_bond(md_system *system, int32_t a, int32_t b, double length)
{
    assert_ok(md_list_push(&system->links, &err, (md_atom_pair){{a, b}}));
    assert_ok(md_list_push(&system->bonds, &err, (md_bond){.atom = {a, b}, .k = 300, .length = length}));
}

static void add_water(md_system *system)
{
    const int32_t o = (int32_t)system->atoms.count;
    add_atom(system, "O", 16);
    for (int32_t h = 1; h <= 2; h++) {
        add_atom(system, "H", 1);
        add_bond(system, o, o + h, 1);
    }
    assert_ok(md_list_push(&system->angles, &err,
                           (md_angle){.atom = {o + 1, o, o + 2}, .k = 50, .angle = MD_PI / 2}));
}

/* After repartitioning, the carbon is lighter than its hydrogens. */
static void add_methyl(md_system *system)
{
    const int32_t c = (int32_t)system->atoms.count;
    add_atom(system, "C", 3);
    for (int32_t h = 1; h <= 3; h++) {
        add_atom(system, "1HB", 4);
        add_bond(system, c, c + h, 1.1);
    }
}

static void map_survives_growth(void **unused)
{
    (void)unused;
    md_map map = {0};
    assert_int_equal(md_map_get(&map, (md_key){0, 0}), -1);
    for (int32_t i = 0; i < 2000; i++)
        assert_ok(md_map_put(&map, (md_key){(uint64_t)(i % 1000) << 40, 7}, i, &err));
    for (int32_t i = 0; i < 1000; i++)
        assert_int_equal(md_map_get(&map, (md_key){(uint64_t)i << 40, 7}), i + 1000);
    assert_int_equal(md_map_get(&map, (md_key){0, 8}), -1);
    md_map_free(&map);
}

static void rings_and_sites_get_their_exclusions(void **unused)
{
    (void)unused;
    for (int32_t ring = 5; ring <= 6; ring++) {
        md_system system = {0};
        for (int32_t i = 0; i < ring; i++) {
            add_atom(&system, "C", 12);
            add_bond(&system, i, (i + 1) % ring, 1.4);
        }
        add_atom(&system, "LP", 0);
        assert_ok(md_list_push(&system.sites, &err, (md_site){.atom = ring, .parent = {0, 1, -1, -1}}));
        assert_ok(md_exclude_neighbours(&system, 3, true, &err));
        assert_int_equal(system.exclusions.count, ring * (ring + 1) / 2);
        /* Only a ring of six has opposite corners, and the site shares the pair of its parent. */
        assert_int_equal(system.pairs.count, ring == 6 ? 4 : 0);
        for (size_t p = 0; p < system.pairs.count; p++)
            assert_int_equal(system.pairs.at[p].atom[1] - system.pairs.at[p].atom[0] % 6, 3);
        md_system_free(&system);
    }
}

static void rigid_bonds_survive_heavy_hydrogens_and_fixed_atoms(void **unused)
{
    (void)unused;
    for (md_rigid rigid = MD_RIGID_NONE; rigid <= MD_RIGID_HYDROGEN; rigid++) {
        md_system system = {0};
        add_water(&system);
        add_water(&system);
        add_methyl(&system);
        for (int i = 3; i < 6; i++)
            system.atoms.at[i].fixed = true;
        assert_ok(md_mark_hydrogens(&system, &err));
        assert_true(!system.atoms.at[6].hydrogen && system.atoms.at[7].hydrogen);
        assert_ok(md_make_rigid(&system, rigid, &err));
        static const size_t bonds_left[] = {7, 5, 2};
        assert_int_equal(system.constraints.count, 3 * rigid);
        assert_int_equal(system.bonds.count, bonds_left[rigid]);
        assert_int_equal(system.angles.count, rigid ? 1 : 2);
        assert_int_equal(md_degrees_of_freedom(&system), 21 - 3 * rigid);
        if (rigid)
            assert_near(system.constraints.at[system.constraints.count - 1].length, sqrt(2), 1e-14);
        md_system_free(&system);
    }
}

static void water_without_a_shape_is_refused(void **unused)
{
    (void)unused;
    md_system system = {0};
    add_water(&system);
    system.angles.count = 0;
    assert_ok(md_mark_hydrogens(&system, &err));
    assert_fails(md_make_rigid(&system, MD_RIGID_WATER, &err), MD_BAD_INPUT, "neither an angle");
    md_system_free(&system);
}

static void copies_multiply_every_energy_even_of_split_molecules(void **unused)
{
    (void)unused;
    random_stream random = random_seeded(3);
    const random_recipe recipe = {.seed = 3,
                                  .cell = random_cell(&random, 3, (double[]){16, 17, 18}, true),
                                  .waters = 12,
                                  .chains = 2,
                                  .ions = 2,
                                  .sites = true,
                                  .restraints = true};
    random_system built;
    random_system_build(&built, &recipe);
    for (size_t i = 0; i < built.state.atoms; i++)
        built.state.position[i] =
            md_vec_step(built.state.position[i], (double)(i % 3) - 1, built.state.cell.edge[i % 2 * 2]);
    for (size_t r = 0; r < built.system.position_restraints.count; r++)
        for (int d = 0; d < 3; d++)
            built.system.position_restraints.at[r].axis[d] = true;
    reference one, six;
    reference_evaluate(&one, &built.system, &built.protocol, &built.state, REFERENCE_AS_CUT);
    assert_ok(md_replicate(&built.system, &built.state, (int[]){2, 1, 3}, &err));
    reference_evaluate(&six, &built.system, &built.protocol, &built.state, REFERENCE_AS_CUT);
    for (int part = 0; part < MD_E_COUNT; part++)
        assert_near(six.energy[part], 6 * one.energy[part], 1e-8 * (1 + fabs(one.energy[part])));
    assert_fails(md_replicate(&built.system, &built.state, (int[]){1000, 1000, 1000}, &err), MD_BAD_INPUT,
                 "limit");
    built.state.cell.edge[2] = (md_vec){0};
    assert_fails(md_replicate(&built.system, &built.state, (int[]){1, 1, 2}, &err), MD_BAD_INPUT,
                 "not periodic");
    reference_free(&one);
    reference_free(&six);
    random_system_free(&built);
}

static void wrapping_moves_whole_molecules(void **unused)
{
    (void)unused;
    md_system system = {0};
    add_water(&system);
    add_methyl(&system);
    assert_ok(md_mark_hydrogens(&system, &err));
    md_wrapper wrapper;
    assert_ok(md_wrapper_create(&wrapper, &system, NULL, &err));
    const md_cell cell = {.edge = {{{10, 0, 0}}, {{5, 10, 0}}, {{0, 0, 10}}}, .origin = {{0, 0, 100}}};
    md_vec position[7];
    for (int i = 0; i < 7; i++)
        position[i] = md_vec_of(6, 4, 124.0 + 0.6 * (i % 3));

    md_wrap(&wrapper, (md_wrap_rule){.water = true}, &cell, position);
    assert_near(position[0].x, 6, 1e-12);
    assert_near(position[2].z, 105.2, 1e-12); /* outside, with its molecule */
    assert_near(position[3].z, 124, 1e-12);
    md_wrap(&wrapper, (md_wrap_rule){.others = true, .nearest = true}, &cell, position);
    assert_near(position[3].x, -4, 1e-12);
    assert_near(position[3].z, 104, 1e-12);
    md_wrapper_free(&wrapper);
    md_system_free(&system);
}

static void drawn_velocities_are_maxwellian(void **unused)
{
    (void)unused;
    enum { ATOMS = 40000 };
    md_system system = {0};
    md_state state;
    for (int i = 0; i < ATOMS; i++)
        add_atom(&system, "X", i % 2 ? 1 : 16);
    assert_ok(md_state_create(&state, ATOMS, &err));
    md_draw_velocities(&system, 0.6, 1, 1, &state);
    const double other_draw = state.velocity[0].x;
    md_draw_velocities(&system, 0.6, 1, 0, &state);
    assert_true(fabs(state.velocity[0].x - other_draw) > 0.01);
    md_remove_net_motion(&system, &state);

    md_tensor second = {0};
    md_vec momentum = {0};
    double fourth = 0;
    for (int i = 0; i < ATOMS; i++) {
        const double mass = system.atoms.at[i].mass;
        const md_vec reduced = md_vec_scale(sqrt(mass / (0.6 * MD_ACCELERATION)), state.velocity[i]);
        md_tensor_add_outer(&second, 1.0 / ATOMS, reduced, reduced);
        fourth += pow(reduced.z, 4) / ATOMS;
        momentum = md_vec_step(momentum, mass, state.velocity[i]);
    }
    for (int c = 0; c < 9; c++)
        assert_near(second.at[c / 3][c % 3], c % 4 == 0, 0.03);
    assert_near(fourth, 3, 0.2);
    assert_near(md_vec_length(momentum), 0, 1e-7);
    md_state_free(&state);
    md_system_free(&system);
}

/* Integrates what the reference pair potential lacks, for two atoms that attract as -1/r^6. */
static void tail_makes_up_what_the_pairs_lack(void **unused)
{
    (void)unused;
    static const md_lj_form forms[] = {MD_LJ_CUT, MD_LJ_SWITCH_R2, MD_LJ_FORCE_SWITCH_R3};
    md_system system = {.lj_type_count = 1};
    md_state state;
    add_atom(&system, "AR", 40);
    add_atom(&system, "AR", 40);
    assert_ok(md_list_push(&system.lj, &err, (md_lj){.c12 = 100, .c6 = 1}));
    assert_ok(md_state_create(&state, 2, &err));
    for (int f = 0; f < 3; f++) {
        md_protocol protocol = {
            .interactions = {.cutoff = 8, .coulomb_cutoff = 8, .switch_distance = 6, .lj_form = forms[f]}};
        double energy = 100 / (9 * pow(8, 9)) - 1 / (3 * pow(8, 3)),
               virial = 400 / (9 * pow(8, 9)) - 2 / (3 * pow(8, 3));
        for (int i = 0; i < 600; i++) {
            const double r = 2.005 + 0.01 * i;
            reference pair;
            state.position[1].x = r;
            reference_evaluate(&pair, &system, &protocol, &state, REFERENCE_AS_CUT);
            const double missing = 100 * pow(r, -12) - pow(r, -6) - pair.potential;
            energy += missing * (0.01 * r * r + (i ? 0 : 8.0 / 3));
            virial += 0.01 * r * r * (1200 * pow(r, -12) - 6 * pow(r, -6) - pair.force_virial.at[0][0]) / 3;
            reference_free(&pair);
        }
        assert_ok(md_set_lj_tail(&protocol.interactions, &system, &err));
        assert_near(protocol.interactions.tail_energy, 2 * MD_PI * 4 * energy, 1e-6);
        assert_near(protocol.interactions.tail_virial, 2 * MD_PI * 4 * virial, 1e-6);
    }
    assert_near(erfc(9 * md_ewald_beta(9, 1e-5)), 1e-5, 1e-17);
    md_state_free(&state);
    md_system_free(&system);
}

/* The values that the generator's authors publish, for the digits of pi. */
static void philox_gives_its_known_answer(void **unused)
{
    (void)unused;
    uint32_t bits[4] = {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344};
    const uint32_t known[4] = {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1};
    md_philox(bits, 0xa4093822, 0x299f31d0);
    assert_memory_equal(bits, known, sizeof known);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_survives_growth),
        cmocka_unit_test(rings_and_sites_get_their_exclusions),
        cmocka_unit_test(rigid_bonds_survive_heavy_hydrogens_and_fixed_atoms),
        cmocka_unit_test(water_without_a_shape_is_refused),
        cmocka_unit_test(copies_multiply_every_energy_even_of_split_molecules),
        cmocka_unit_test(wrapping_moves_whole_molecules),
        cmocka_unit_test(philox_gives_its_known_answer),
        cmocka_unit_test(drawn_velocities_are_maxwellian),
        cmocka_unit_test(tail_makes_up_what_the_pairs_lack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
