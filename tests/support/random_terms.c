#include "support/random_terms.h"

#include "support/reference.h"
#include "support/testing.h"

#include <math.h>
#include <string.h>

static md_error err;

void random_add_solvent(random_system *s, unsigned seed, md_solvent solvent)
{
    static const double radii[] = {1.2, 1.3, 1.55, 1.7, 1.85},
                        scales[] = {0.85, 0.72, 0.79, 0.96, -0.7, 0.05, 1.3};
    random_stream random = random_seeded(seed);
    s->protocol.interactions.solvent = solvent;
    for (size_t i = 0; i < s->system.atoms.count; i++) {
        const bool huge = i % 40 == 0 && solvent.radius_cutoff > 20;
        const md_born_atom atom = {
            huge ? 1.85 : radii[(int)random_between(&random, 0, 5)],
            random_between(&random, 0.09, 0.2),
            huge ? 1.6 : scales[(int)random_between(&random, 0, solvent.radius_cutoff > 20 ? 7 : 3)],
            random_between(&random, 0.7, 1),
            random_between(&random, 0, 0.8),
            random_between(&random, 0.3, 4)};
        assert_ok(md_list_push(&s->system.born, &err, atom));
    }
}

void random_add_wells(random_system *s, unsigned seed)
{
    random_stream random = random_seeded(seed);
    reference r = {.position = s->state.position};
    reference_set_cell(&r, &s->state.cell);
    for (size_t w = 0; w < 30; w++) {
        const int32_t *atom = s->system.torsions.at[w * 7 % s->system.torsions.count].atom;
        const int count = 2 + (int)(w % 3), stretch = (int)(w % 5);
        md_vec x[4];
        reference_gather(&r, atom, 4, x);
        const double value = count == 2 ? md_vec_length(md_vec_sub(x[1], x[0]))
                             : count == 3
                                 ? reference_angle(x[0], x[1], x[2])
                                 : reference_torsion(x[0], x[1], x[2], x[3]) + 2 * M_PI * (double)(w % 2);
        md_well well = {.energy = w % 2 ? MD_E_RESTRAINT : MD_E_BOND,
                        .k = {random_between(&random, 5, 30), random_between(&random, 5, 30)}};
        for (int k = 0; k < 4; k++) {
            well.atom[k] = k < count ? atom[k] : -1;
            well.edge[k] = value + 0.4 * (k - stretch + 0.5);
        }
        if (w >= 15)
            well.edge[0] = -INFINITY, well.edge[3] = INFINITY;
        assert_ok(md_list_push(&s->system.wells, &err, well));
    }
}

void random_add_specials(random_system *s, unsigned seed)
{
    enum { POINTS = 40 };
    static const struct {
        int atoms;
        md_special_form form;
        double parameter[6];
    } kinds[] = {{2, MD_SPECIAL_POLYNOMIAL, {1.2, 0.5, 3, 40, -20, 9}},
                 {3, MD_SPECIAL_POLYNOMIAL, {1.6, 0.5, 3, 40, -20, 9}},
                 {2, MD_SPECIAL_MORSE, {60, 1.3, 1.9}},
                 {2, MD_SPECIAL_FENE, {4, 2.4}},
                 {2, MD_SPECIAL_BARE_PAIR, {-0.1, 50, 20}},
                 {2, MD_SPECIAL_TABLE, {2, 0, 0.11}},
                 {3, MD_SPECIAL_TABLE, {2, 0, M_PI / (POINTS - 1)}},
                 {4, MD_SPECIAL_TABLE, {2, -M_PI, 2 * M_PI / (POINTS - 1)}},
                 {3, MD_SPECIAL_RESTRICTED, {12, 2.3}},
                 {4, MD_SPECIAL_RESTRICTED, {0.02, 1.1}},
                 {3, MD_SPECIAL_CAPPED_ANGLE, {20, 2.5, 0.999}},
                 {3, MD_SPECIAL_CAPPED_ANGLE, {20, 2.5, 0.05}},
                 {3, MD_SPECIAL_LINEAR_ANGLE, {7, 0.4}},
                 {3, MD_SPECIAL_BOND_BOND, {30, 1.1, 1.8}},
                 {3, MD_SPECIAL_BOND_ANGLE, {30, 1.1, 1.2, 2.1}},
                 {4, MD_SPECIAL_BENDING_TORSION, {1, -2, 3, 2.5, -4}},
                 {4, MD_SPECIAL_ALIGNMENT, {5, 0.7, 3}},
                 {2, MD_SPECIAL_ALIGNMENT, {5, 2, 1}},
                 {2, MD_SPECIAL_PAIR_SET, {9, 2, 3, 4}},
                 {2, MD_SPECIAL_FURTHER_PAIR, {0}},
                 {2, MD_SPECIAL_PAIR_SET, {9, 0.1, 0.3, 0.5}},
                 {2, MD_SPECIAL_EVEN_PAIR_SET, {9, 0.1, 0.3, 2}},
                 {2, MD_SPECIAL_FURTHER_PAIR, {0}},
                 {2, MD_SPECIAL_FURTHER_PAIR, {0}}};
    const size_t count = sizeof kinds / sizeof *kinds;
    random_stream random = random_seeded(seed);
    for (int p = 0; p < POINTS + 3; p++)
        assert_ok(md_list_push(&s->system.table_points, &err,
                               (md_table_point){sin(0.2 * p), random_between(&random, -1, 1)}));
    for (size_t t = 0; t < 2 * count; t++) {
        const int32_t *atom = s->system.torsions.at[t * 7 % s->system.torsions.count].atom;
        md_special term = {.form = kinds[t % count].form,
                           .energy = (md_energy)(MD_E_TILT_RESTRAINT - t % count),
                           .first_point = 3,
                           .points = POINTS};
        for (int k = 0; k < 4; k++)
            term.atom[k] = k < kinds[t % count].atoms ? atom[k] : -1;
        memcpy(term.parameter, kinds[t % count].parameter, sizeof term.parameter);
        assert_ok(md_list_push(&s->system.specials, &err, term));
    }
}

/* A heavy atom that shares a torsion with the site's parents and is none of them; -1 if there is none. */
static int32_t fourth_parent(const md_system *system, const md_site *site)
{
    for (size_t t = 0; t < system->torsions.count; t++) {
        const int32_t *atom = system->torsions.at[t].atom;
        for (int end = 0; end < 4; end += 3)
            if ((atom[1] == site->parent[0] || atom[2] == site->parent[0]) && atom[end] != site->parent[1] &&
                atom[end] != site->parent[2])
                return atom[end];
    }
    return -1;
}

void random_make_rare(random_system *s)
{
    md_system *system = &s->system;
    int made = 0;
    for (size_t i = 0, count = system->sites.count; i < count; i++) {
        md_site site = system->sites.at[i];
        if (site.parent[2] < 0 || (site.parent[3] = fourth_parent(system, &site)) < 0)
            continue;
        const int kind = made++ % 4;
        site.form = kind < 2 ? MD_SITE_FRAME : kind == 2 ? MD_SITE_TOWARD_PLANE : MD_SITE_WEIGHTED;
        site.parent[3] = kind ? site.parent[3] : -1;
        memcpy(site.parameter, (double[]){0.15, -0.1, 0.2}, sizeof site.parameter);
        system->sites.at[i] = site;
        site.form = MD_SITE_FURTHER;
        memcpy(site.parameter, (double[]){-0.1, 0.2, -0.05}, sizeof site.parameter);
        if (kind == 3)
            assert_ok(md_list_push(&system->sites, &err, site));
    }
    assert_true(made >= 4);
    for (size_t r = 0; r < system->position_restraints.count; r++) {
        system->position_restraints.at[r].flat_bottomed = r % 4;
        system->position_restraints.at[r].flat = (double[]){0, 0.15, -0.15, -0.8}[r % 4];
    }
}

/* The references are the positions with their axes exchanged, which is a large rotation, and noise. */
static int32_t add_selection(random_system *s, random_stream *random, size_t first, size_t count, md_fit fit)
{
    const md_selection selection = {s->system.members.count, count, random_vector(random, 9), .fit = fit};
    for (size_t i = first; i < first + count; i++) {
        const md_vec x = s->state.position[i];
        const md_member member = {.atom = (int32_t)i,
                                  .image = {i % 7 == 0, 0, -(i % 5 == 0)},
                                  .weight = random_between(random, 1, 16),
                                  .reference =
                                      md_vec_add(md_vec_of(x.y, -x.z, -x.x), random_vector(random, 0.5))};
        assert_ok(md_list_push(&s->system.members, &err, member));
    }
    assert_ok(md_list_push(&s->system.selections, &err, selection));
    return (int32_t)s->system.selections.count - 1;
}

static void add_operands(random_system *s, random_stream *random, md_variable *variable, bool fitted,
                         bool from_point)
{
    const size_t first = (size_t)random_between(random, 0, (double)s->system.atoms.count - 40);
    const md_fit fit = {(int32_t)s->system.selections.count, fitted, false, fitted, fitted};
    if (fitted && variable->operands > 1)
        add_selection(s, random, first + 20, 9, (md_fit){0});
    for (int k = 0; k < variable->operands; k++)
        variable->operand[k] = variable->form >= MD_VARIABLE_CLOCK
                                   ? (int32_t)s->system.variables.count - 1 - 3 * k
                                   : add_selection(s, random, first + 6 * (size_t)k,
                                                   from_point && !k          ? 0
                                                   : variable->operands == 1 ? 14
                                                                             : 6,
                                                   fit);
}

void random_add_variables(random_system *s, unsigned seed)
{
    const md_vec axis = md_vec_of(0.6, 0, -0.8);
    const md_variable forms[] = {
        {MD_VARIABLE_PROJECTION, 2, .axis = axis, .nearest_image = true},
        {MD_VARIABLE_DEVIATION, .operands = 1},
        {MD_VARIABLE_PROJECTION, 2, .axis = axis},
        {MD_VARIABLE_DISTANCE, 2, .nearest_image = true},
        {MD_VARIABLE_LATERAL, .operands = 4},
        {MD_VARIABLE_ANGLE, 4, .nearest_image = true},
        {MD_VARIABLE_TORSION, 6, .nearest_image = true, .period = 2 * M_PI},
        {MD_VARIABLE_CONTACTS, 2, .parameter = {6, 12}, .axis = {{7, 7, 7}}},
        {MD_VARIABLE_MEAN_DISTANCE, 2, .parameter = {6}},
        {MD_VARIABLE_CYLINDER, 2, .parameter = {60}, .axis = axis, .as_centre = {false, true}},
        {MD_VARIABLE_TURN_COSINE, .operands = 1},
        {MD_VARIABLE_TILT, 1, .axis = axis},
        {MD_VARIABLE_ROLL, 1, .period = 2 * M_PI},
        {MD_VARIABLE_SUM, 2, .parameter = {0.5, -0.2}},
        {MD_VARIABLE_PRODUCT, .operands = 2},
        {MD_VARIABLE_ARCTANGENT, .operands = 2},
    };
    const int count = sizeof forms / sizeof *forms;
    random_stream random = random_seeded(seed);
    s->state.step = 1000;
    for (int v = 0; v < count; v++) {
        md_variable variable = forms[v];
        add_operands(s, &random, &variable, v == 1 || v == 2, v == 0);
        assert_ok(md_list_push(&s->system.variables, &err, variable));
    }
    for (int b = 0; b < count + 3; b++) {
        const md_bias bias = {.kind = b < count ? MD_BIAS_HARMONIC : MD_BIAS_LINEAR,
                              .dimensions = 1,
                              .variable = {b % count},
                              .energy = MD_E_EXTERNAL,
                              .k = {{random_between(&random, 0.5, 2)}, {random_between(&random, 0.5, 2)}},
                              .place = {{random_between(&random, 0, 6)}, {random_between(&random, 0, 6)}},
                              .time = {.first_step = 900, .steps = (int64_t)80 * (b % 3)}};
        assert_ok(md_list_push(&s->system.biases, &err, bias));
    }
}
