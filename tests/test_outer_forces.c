/* Walls, the slab's correction, constant forces, grids and the surface, against their plain formulas. */
#include "model/lcpo.h"
#include "support/agreement.h"

#include <math.h>
#include <string.h>

static md_error err;

enum { ION = 4 }; /* their Lennard-Jones type in a random system */

static random_system built(unsigned seed, md_cell cell, bool scattered)
{
    random_system s;
    random_system_build(&s, &(random_recipe){seed, cell, .extent = 16, .waters = 25, .chains = 3, .ions = 3,
                                             .sites = true, .scattered = scattered});
    return s;
}

static void add_grid(random_system *s, random_stream *random, md_grid grid, md_vec scale)
{
    md_system *system = &s->system;
    grid.first_value = system->grid_values.count;
    for (int p = 0; p < grid.points[0] * grid.points[1] * grid.points[2]; p++)
        assert_ok(md_list_push(&system->grid_values, &err, (float)random_between(random, 5, 9)));
    for (int32_t a = 0; a < (int32_t)system->atoms.count; a++)
        assert_ok(
            md_list_push(&system->grid_atoms, &err,
                         (md_grid_atom){a, (int32_t)system->grids.count, random_between(random, -1, 2)}));
    memcpy(s->protocol.parameters.grid_scale[system->grids.count], scale.at, sizeof scale.at);
    assert_ok(md_list_push(&system->grids, &err, grid));
}

static void grids_pushes_and_cylinders_match(void **unused)
{
    (void)unused;
    for (unsigned k = 0; k < 2; k++) {
        random_stream random = random_seeded(k);
        random_system s = built(k, random_cell(&random, 3, (double[]){17, 15, 16}, k), true);
        md_grid grid = {{6, 5, 7}, .origin = md_vec_of(1, -2, 3)};
        for (int d = 0; d < 3; d++)
            grid.step[d] = md_vec_scale(1 / (grid.points[d] + 0.4), s.state.cell.edge[d]);
        add_grid(&s, &random, grid, md_vec_of(0.8, 0.8, 0.8));
        grid.linear = true;
        add_grid(&s, &random, grid, md_vec_of(2, 2, 2));
        grid.linear = false;
        for (int d = 0; d < 3; d++)
            grid.periodic[d] = k || d != 1, grid.gap[d] = 1.4, grid.offset[d] = k * (d - 0.7);
        add_grid(&s, &random, grid, md_vec_of(1, 1, 1));
        add_grid(&s, &random, grid, md_vec_of(1, 0, -3));
        for (int32_t a = 0; a < 60; a += 2)
            assert_ok(
                md_list_push(&s.system.pushes, &err, (md_push){a, a % 3 == 0, random_vector(&random, 2)}));
        s.protocol.parameters.push_scale = -0.6;
        s.protocol.interactions.cylinder =
            (md_cylinder){md_vec_add(s.state.cell.origin, md_vec_of(1, -2, 0.5)),
                          {{0.6, 0, 0.8}},
                          {{5, 0.01, 4}, {4, -0.5, 2}},
                          {{3, 0.2, 3}, {6, 1, 2}}};
        compare(&s, k ? "grids, skewed" : "grids", 0);
    }
}

/* The atoms lie between z = -8 and 8, and so are first lifted. */
static random_system between_walls(md_plane_form form, double lift, double linear_below)
{
    random_system s = built(form, (md_cell){.edge = {{{17, 0, 0}}, {{3, 16, 0}}, {{0, 0, 16}}}}, false);
    s.state.cell.edge[2].z = 50;
    for (size_t a = 0; a < s.state.atoms; a++)
        s.state.position[a].z += lift;
    s.protocol.interactions.planes = (md_planes){form, {1, 2}, {0.03, 0.1}, 0.4, linear_below};
    return s;
}

static void flat_walls_and_the_slab_match(void **unused)
{
    (void)unused;
    for (md_plane_form form = MD_PLANES_9_3; form <= MD_PLANES_12_6; form++) {
        random_system s = between_walls(form, 9, 3);
        if (form == MD_PLANES_9_3) {
            trial_use_ewald(&s, 0.36, 8, 0.6);
            s.protocol.interactions.slab.height = 0.4;
            s.system.atoms.at[0].charge += 0.37;
        }
        compare(&s, "flat walls", 1e-4);
    }
}

static void an_atom_beyond_a_wall_stops_the_run(void **unused)
{
    (void)unused;
    random_system s = between_walls(MD_PLANES_9_3, -30, 0);
    md_simulation *simulation = trial_start(&s, trial_targets, true, "beyond a wall");
    assert_fails(md_simulation_run(simulation, 3, NULL, 0, &err), MD_FAILED, "is beyond a wall");
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

static random_system with_surface(unsigned seed)
{
    random_system s = built(seed, (md_cell){0}, false);
    for (size_t a = 0; a < s.system.atoms.count; a++)
        assert_ok(md_list_push(&s.system.surface, &err,
                               md_lcpo_atom((md_lcpo_kind)(a % (MD_LCPO_OTHER + 1)), (int)a % 5)));
    s.protocol.interactions.surface = (md_surface){0.02, seed % 2};
    return s;
}

static void the_surface_matches(void **unused)
{
    (void)unused;
    for (unsigned k = 0; k < 2; k++) {
        random_system s = with_surface(k);
        for (size_t a = 0; a < s.state.atoms; a++)
            if (s.system.atoms.at[a].lj_type == ION) {
                s.state.position[a].x += 40; /* where it overlaps nothing */
                s.system.surface.at[a] = md_lcpo_atom(MD_LCPO_MG, 0);
                break;
            }
        s.system.surface.at[1].radius = 9; /* more than any wave of overlaps */
        compare(&s, "surface", 0);
    }
}

static void too_many_overlaps_stop_the_run(void **unused)
{
    (void)unused;
    random_system s = with_surface(3);
    for (size_t a = 0; a < s.system.atoms.count; a++)
        s.system.surface.at[a].radius = 40;
    md_simulation *simulation = trial_start(&s, trial_targets, true, "crowded");
    assert_fails(md_simulation_run(simulation, 3, NULL, 0, &err), MD_FAILED, "overlaps more than 112 others");
    md_simulation_destroy(simulation);
    random_system_free(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grids_pushes_and_cylinders_match), cmocka_unit_test(flat_walls_and_the_slab_match),
        cmocka_unit_test(an_atom_beyond_a_wall_stops_the_run), cmocka_unit_test(the_surface_matches),
        cmocka_unit_test(too_many_overlaps_stop_the_run)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
