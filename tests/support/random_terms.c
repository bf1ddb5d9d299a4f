#include "support/random_terms.h"

#include "support/reference.h"
#include "support/testing.h"

#include <math.h>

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

/* The references are the positions with their axes exchanged, which is a large rotation, and noise. */
static md_centre add_centre(random_system *s, random_stream *random, size_t count)
{
    const md_centre centre = {.first = s->system.members.count, .count = count};
    const size_t first = (size_t)random_between(random, 0, (double)(s->system.atoms.count - count));
    for (size_t i = first; i < first + count; i++) {
        const md_vec x = s->state.position[i];
        const md_member member = {(int32_t)i,
                                  {i % 7 == 0, 0, -(i % 5 == 0)},
                                  md_vec_add(md_vec_of(x.y, -x.z, -x.x), random_vector(random, 0.5))};
        assert_ok(md_list_push(&s->system.members, &err, member));
    }
    return centre;
}

void random_add_variables(random_system *s, unsigned seed)
{
    random_stream random = random_seeded(seed);
    s->state.step = 1000;
    for (int v = 0; v < 8; v++) {
        md_variable variable = {
            .form = (md_variable_form)(v % 4), .axis = md_vec_of(0.6, 0, -0.8), .nearest_image = v < 6};
        const int centres = variable.form == MD_VARIABLE_RMSD      ? 1
                            : variable.form == MD_VARIABLE_TORSION ? 4
                                                                   : 2;
        for (int c = 0; c < centres; c++)
            variable.centre[c] = v == 1 && c == 0 ? (md_centre){.point = random_vector(&random, 9)}
                                                  : add_centre(s, &random, centres == 1 ? 14 : 5 + (size_t)c);
        assert_ok(md_list_push(&s->system.variables, &err, variable));
    }
    for (int b = 0; b < 11; b++) {
        const md_bias bias = {b * 3 % 8,
                              {random_between(&random, 0.5, 2), random_between(&random, 0.5, 2)},
                              {random_between(&random, 0, 6), random_between(&random, 0, 6)},
                              .first_step = 900,
                              .steps = (int64_t)80 * (b % 3)};
        assert_ok(md_list_push(&s->system.biases, &err, bias));
    }
}
