#include "nonbonded/nonbonded.h"

#include "pme/polynomial.h"

#include <math.h>

enum { SPARE_REALS = 32 }; /* the host loads the start of a row as whole vectors */

static md_lj_law lj_law(const md_interactions *interactions)
{
    const double c = interactions->cutoff, s = interactions->switch_distance, span = c - s;
    md_lj_form form = interactions->lj_form;
    if (form > MD_LJ_SHIFT && span <= 0)
        form = form >= MD_LJ_FORCE_SWITCH_R3 ? MD_LJ_SHIFT : MD_LJ_CUT;
    md_lj_law law = {.form = form,
                     .cutoff2 = md_number_of(c * c),
                     .start = md_number_of(s),
                     .start2 = md_number_of(s * s),
                     .inverse_span = md_number_of(1 / (form == MD_LJ_SWITCH_R2 ? c * c - s * s : span))};
    law.end = md_number_of((form == MD_LJ_SWITCH_R2 ? c * c : c) * law.inverse_span.in_double);
    for (int term = 0; term < 2; term++) {
        const double p = term ? 6 : 12;
        double shift = form == MD_LJ_SHIFT ? pow(c, -p) : 0, a = 0, b = 0;
        if (form == MD_LJ_FORCE_SWITCH_R3) {
            shift = pow(s * c, -p / 2);
            a = 1 / (1 - pow(s / c, p / 2));
            b = a * pow(c, -p / 2);
        } else if (form == MD_LJ_FORCE_SWITCH_R) {
            a = -((p + 4) * c - (p + 1) * s) / (pow(c, p + 2) * span * span);
            b = ((p + 3) * c - (p + 1) * s) / (pow(c, p + 2) * pow(span, 3));
            shift = pow(c, -p) - p * (a / 3 + b / 4 * span) * pow(span, 3);
        }
        law.shift[term] = md_number_of(shift), law.a[term] = md_number_of(a), law.b[term] = md_number_of(b);
    }
    return law;
}

/* Rewrites (dS/dr)/r = 2 dS/d(r^2) in powers of r^2. */
static void set_slope(md_coulomb_law *law)
{
    const int degree = law->smooth.degree - 1;
    const double per_r2 = 2 * law->inverse_cutoff2.in_double;
    double slope[MD_SHORT_FORCE_DEGREE + 1] = {0};
    if (degree > MD_SHORT_FORCE_DEGREE)
        return;
    for (int i = degree; i >= 0; i--) {
        for (int power = degree; power > 0; power--)
            slope[power] = per_r2 * slope[power - 1] - slope[power];
        slope[0] = 2 * per_r2 * (i + 1) * law->smooth.at[i + 1].in_double - slope[0];
    }
    law->fast = true;
    for (int power = 0; power <= degree; power++)
        law->slope[power] = md_number_of(slope[power]);
}

static void set_long_slope(md_coulomb_law *law)
{
    const double most_error = 1e-5; /* of the bare force at the cutoff */
    double slope[MD_MAX_SMOOTH_DEGREE] = {0}, error = 0;
    for (int i = 0; i < law->smooth.degree; i++)
        slope[i] = 4 * law->inverse_cutoff2.in_double * (i + 1) * law->smooth.at[i + 1].in_double;
    for (int degree = law->smooth.degree - 1; degree > MD_EXACT_FORCE_DEGREE; degree--)
        error += md_polynomial_shorten(slope, degree);
    law->fast_forces = error <= most_error * pow(law->inverse_cutoff.in_double, 3);
    for (int i = 0; i <= MD_EXACT_FORCE_DEGREE; i++)
        law->long_slope[i] = md_number_of(slope[i]);
}

static md_coulomb_law coulomb_law(const md_interactions *interactions, const md_mesh_plan *plan,
                                  const md_mesh_plan *written)
{
    const double c = plan ? plan->cutoff : interactions->coulomb_cutoff;
    md_coulomb_law law = {.form = interactions->coulomb_form,
                          .constant = md_number_of(interactions->coulomb_constant),
                          .cutoff2 = md_number_of(c * c),
                          .inverse_cutoff = md_number_of(1 / c),
                          .inverse_cutoff2 = md_number_of(1 / (c * c))};
    if (law.form == MD_COULOMB_REACTION_FIELD) {
        const double dielectric = interactions->reaction_field_dielectric;
        const double strength = dielectric > 0 ? (dielectric - 1) / (2 * dielectric + 1) : 0.5;
        law.smooth = (md_smooth){1, {md_number_of((1 + strength / 2) / c), md_number_of(-strength / 2 / c)}};
    }
    if (plan) {
        law.smooth.degree = plan->smooth_degree;
        for (int i = 0; i <= plan->smooth_degree; i++)
            law.smooth.at[i] = md_number_of(plan->smooth[i]);
        if (interactions->ewald.shift && !plan->compact)
            law.shift = md_number_of(erfc(interactions->ewald.beta * c) / c);
    }
    if (plan && written) {
        law.frozen.degree = md_max(plan->smooth_degree, written->smooth_degree);
        for (int i = 0; i <= law.frozen.degree; i++)
            law.frozen.at[i] = md_number_of((i <= written->smooth_degree ? written->smooth[i] : 0) -
                                            law.smooth.at[i].in_double);
    }
    return law;
}

void md_pairs_renew(md_pair_view *view, double *self_energy, md_memory *memory, const md_system *system,
                    const md_atoms *atoms)
{
    const size_t types = atoms->lj_types, given = system->lj_type_count;
    double *table = md_memory_scratch(memory, 2 * types * types + SPARE_REALS, sizeof *table);
    double *c4 = md_memory_scratch(memory, types * types, sizeof *c4);
    bool any_c4 = false;
    for (size_t i = 0; table && c4 && i < given; i++)
        for (size_t j = 0; atoms->kernel_type[i] && j < given; j++) {
            if (!atoms->kernel_type[j])
                continue;
            const md_lj lj = system->lj.at[i * given + j];
            const size_t at = atoms->kernel_type[i] * types + atoms->kernel_type[j];
            table[2 * at] = 12 * lj.c12, table[2 * at + 1] = 6 * lj.c6, c4[at] = 4 * lj.c4;
            any_c4 |= lj.c4 != 0;
        }
    md_memory_release(memory, view->table);
    md_memory_release(memory, view->c4);
    view->types = atoms->lj_types;
    view->table = md_memory_copy_reals(memory, table, 2 * types * types + SPARE_REALS);
    view->c4 = any_c4 ? md_memory_copy_reals(memory, c4, types * types) : NULL;
    free(table);
    free(c4);

    double at_zero = 0, squares = 0;
    for (int i = MD_MAX_SMOOTH_DEGREE; i >= 0; i--)
        at_zero = view->coulomb.smooth.at[i].in_double - at_zero;
    for (size_t a = 0; a < system->atoms.count; a++)
        squares += system->atoms.at[a].charge * system->atoms.at[a].charge;
    *self_energy = -0.5 * view->coulomb.constant.in_double * at_zero * squares;
}

md_status md_pairs_create(md_pair_view *view, double *self_energy, md_memory *memory, const md_system *system,
                          const md_atoms *atoms, const md_interactions *interactions,
                          const md_mesh_plan *plan, const md_mesh_plan *written, md_error *err)
{
    *view = (md_pair_view){.lj = lj_law(interactions),
                           .coulomb = coulomb_law(interactions, plan, written),
                           .pairs_follow_cutoff = interactions->pairs_follow_cutoff};
    md_pairs_renew(view, self_energy, memory, system, atoms);
    if (view->c4 && view->lj.form != MD_LJ_CUT)
        return md_fail(err, MD_BAD_INPUT, "the 12-6-4 potential cannot be shifted or switched");
    if (view->coulomb.form != MD_COULOMB_SHIFT && view->coulomb.shift.in_double == 0)
        set_slope(&view->coulomb);
    if (plan && !view->coulomb.fast && view->lj.form != MD_LJ_SWITCH_R && !view->c4 &&
        !interactions->dispersion.rule && memory->real_size == sizeof(float))
        set_long_slope(&view->coulomb);
    return md_memory_status(memory, err);
}

void md_pairs_add_dispersion(md_pair_view *view, md_memory *memory, const md_mesh_plan *plan)
{
    md_dispersion_law *law = &view->dispersion;
    const int32_t types = view->types, degree = plan->smooth_degree;
    double *c6 = md_memory_scratch(memory, (size_t)types * types, sizeof *c6);
    for (int32_t a = 0; c6 && a < types; a++)
        for (int32_t b = 0; b < types; b++)
            c6[(size_t)a * types + b] = md_layers_product(&plan->layers, a, b);
    law->c6 = md_memory_copy_reals(memory, c6, (size_t)types * types);
    free(c6);
    law->inverse_cutoff2 = md_number_of(1 / (plan->cutoff * plan->cutoff));
    law->shift =
        md_number_of(view->lj.form == MD_LJ_SHIFT ? md_polynomial_value(plan->smooth, degree, 1) : 0);
    law->smooth.degree = degree;
    for (int i = 0; i <= degree; i++)
        law->smooth.at[i] = md_number_of(plan->smooth[i]);
    for (int i = 0; i <= MD_DISPERSION_FORCE_DEGREE; i++)
        law->slope[i] = md_number_of(-4 * law->inverse_cutoff2.in_double * (i + 1) * plan->smooth[i + 1]);
    view->coulomb.fast &= degree <= MD_DISPERSION_FORCE_DEGREE + 1;
}
