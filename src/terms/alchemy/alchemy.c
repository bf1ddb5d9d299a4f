#include "model/units.h"
#include "pme/splitting.h"
#include "terms/alchemy/tables.h"

#include <math.h>

#define DENSEST 0.4 /* atoms per A^3; four times water */
#define LEASHES 4.0 /* A; of two atoms together */

static bool exist(const md_system *system, const int32_t *atom, int needed, int most)
{
    bool all = true;
    for (int a = 0; a < most; a++)
        all &= (a >= needed && atom[a] < 0) || (size_t)atom[a] < system->atoms.count;
    return all;
}

static bool values_are_valid(const md_changing_value *v, size_t count, size_t items, double least)
{
    bool all = true;
    for (size_t i = 0; i < count; i++)
        all &= (size_t)v[i].item < items && v[i].value[0] > least && v[i].value[1] > least &&
               isfinite(v[i].value[0] + v[i].value[1]);
    return all;
}

static md_status check_lists(const md_system *system, md_error *err)
{
    const md_alchemy *all = &system->alchemy;
    bool valid = true;
    if (all->atoms.count > MD_MAX_CHANGING_ATOMS)
        return md_fail(err, MD_BAD_INPUT, "at most %d atoms may change with lambda, not %zu",
                       MD_MAX_CHANGING_ATOMS, all->atoms.count);
    for (size_t a = 0; a < all->atoms.count; a++) {
        const md_changing_atom *own = &all->atoms.at[a];
        valid &= exist(system, &own->atom, 1, 1) && (!a || own[-1].atom < own->atom);
        for (int s = 0; s < MD_SIDES; s++)
            valid &=
                own->lj_type[s] >= 0 && own->lj_type[s] < system->lj_type_count && fabs(own->charge[s]) < 500;
    }
    for (size_t p = 0; p < all->pairs.count; p++)
        valid &= exist(system, all->pairs.at[p].atom, 2, 2);
    for (size_t t = 0; t < all->terms.count; t++)
        valid &= exist(system, all->terms.at[t].atom, 2, 4);
    if (!valid || !values_are_valid(all->stiffness.at, all->stiffness.count,
                                    system->position_restraints.count, -INFINITY))
        return md_fail(err, MD_BAD_INPUT,
                       "a term that changes with lambda has no valid atom, type or charge");
    if (!values_are_valid(all->masses.at, all->masses.count, system->atoms.count, 0) ||
        !values_are_valid(all->lengths.at, all->lengths.count, system->constraints.count, 0))
        return md_fail(err, MD_BAD_INPUT,
                       "masses and constraint lengths that change with lambda must stay positive");
    return MD_OK;
}

/* What the term's pairs do not know of. */
static const char *obstacle(const md_system *system, const md_interactions *in)
{
    const md_soft_core *core = &system->alchemy.core;
    for (size_t t = 0; t < system->lj.count; t++)
        if (system->lj.at[t].c4 != 0)
            return "the 12-6-4 potential";
    for (size_t a = 0; a < system->atoms.count; a++)
        if (system->atoms.at[a].energy_group)
            return "energy groups";
    for (size_t a = 0; in->skip_fixed_terms && a < system->alchemy.atoms.count; a++)
        if (system->atoms.at[system->alchemy.atoms.at[a].atom].fixed)
            return "fixed atoms that change, if their terms are left out";
    if (core->cuts_true_distance && in->lj_form != MD_LJ_CUT && in->lj_form != MD_LJ_SWITCH_R2 &&
        (in->lj_form != MD_LJ_FORCE_SWITCH_R3 || core->by_sigma[MD_ASPECT_LJ] ||
         in->switch_distance * in->switch_distance + core->alpha[MD_ASPECT_LJ] >= in->cutoff * in->cutoff))
        return "this switching of Lennard-Jones";
    if (in->dispersion.rule)
        return "LJ-PME";
    if (system->drudes.count)
        return "Drude particles";
    if (in->planes.form || in->slab.height != 0)
        return "walls or the correction for a slab";
    return in->solvent.form ? "implicit solvent" : NULL;
}

static md_status fit_gaussian(md_smooth *smooth, double cutoff, double beta, md_error *err)
{
    md_mesh_plan *plan = calloc(1, sizeof *plan);
    const md_status status = plan ? md_split_gaussian(plan, cutoff, beta, err) : md_out_of_memory(err);
    for (int i = 0; status == MD_OK && i <= (smooth->degree = plan->smooth_degree); i++)
        smooth->at[i] = md_number_of(plan->smooth[i]);
    free(plan);
    return status;
}

/* One of every two opposite waves, as far as they count as much as the pairs that are left out. */
static md_status list_modes(md_alchemy_view *view, const md_term_setting *setting, md_error *err)
{
    const md_cell *cell = setting->cell;
    const double reach = 2 * MD_WIDE_SPLITTING * MD_WIDE_SPLITTING / (MD_PI * md_cell_least_width(cell));
    MD_LIST(double) modes = {0};
    md_status status = MD_OK;
    md_vec dual[3];
    int most[3];
    md_cell_dual(cell, dual);
    for (int d = 0; d < 3; d++)
        most[d] = (int)fmin(reach * md_vec_length(cell->edge[d]), 300);
    for (int x = 0; x <= most[0]; x++)
        for (int y = x ? -most[1] : 0; y <= most[1]; y++)
            for (int z = x || y ? -most[2] : 1; z <= most[2]; z++) {
                const md_vec k = md_vec_step(md_vec_step(md_vec_scale(x, dual[0]), y, dual[1]), z, dual[2]);
                for (int i = 0; status == MD_OK && i < 4 && md_vec_length(k) <= reach; i++)
                    status = md_list_push(&modes, err, (double[4]){x, y, z, 1}[i]);
            }
    while (status == MD_OK && modes.count % ((size_t)4 * MD_MODE_BATCH)) {
        const double padding = modes.count % 4 == 0;
        status = md_list_push(&modes, err, padding);
    }
    view->mode_batches = (int32_t)(modes.count / 4 / MD_MODE_BATCH);
    view->modes = md_memory_copy_reals(setting->memory, modes.at, modes.count);
    md_list_free(&modes);
    return status == MD_OK ? fit_gaussian(&view->wide, 1, MD_WIDE_SPLITTING, err) : status;
}

/* The watched atoms are those of the masses, both ends of each length, and the restraints. */
static void list_terms(md_alchemy_view *view, const md_term_setting *setting)
{
    const md_system *system = setting->system;
    const md_alchemy *all = &system->alchemy;
    const int32_t *internal = setting->groups->internal;
    md_changing_term *terms = md_memory_scratch(setting->memory, all->terms.count, sizeof *terms);
    int32_t *watched = md_memory_scratch(setting->memory,
                                         all->masses.count + 2 * (all->lengths.count + all->stiffness.count),
                                         sizeof *watched);
    for (; terms && (size_t)view->terms < all->terms.count; view->terms++) {
        md_changing_term *term = &terms[view->terms];
        *term = all->terms.at[view->terms];
        for (int a = 0; a < 4 && term->atom[a] >= 0; a++)
            term->atom[a] = internal[term->atom[a]];
    }
    for (size_t m = 0; watched && m < all->masses.count; m++)
        watched[view->watched++] = internal[all->masses.at[m].item];
    for (size_t end = 0; watched && end < 2 * all->lengths.count; end++)
        watched[view->watched++] =
            internal[system->constraints.at[all->lengths.at[end / 2].item].atom[end % 2]];
    for (size_t r = 0; watched && r < all->stiffness.count; r++)
        watched[view->watched++] = internal[system->position_restraints.at[all->stiffness.at[r].item].atom];
    for (size_t r = 0; watched && r < all->stiffness.count; r++)
        watched[(size_t)view->watched + r] = all->stiffness.at[r].item;
    view->restraints = (int32_t)all->stiffness.count;
    view->term = md_memory_copy(setting->memory, terms, view->terms, sizeof *terms);
    view->watched_atom = md_memory_copy(setting->memory, watched,
                                        (size_t)view->watched + all->stiffness.count, sizeof *watched);
    view->probe = md_memory_new(setting->memory, md_probe_blend_offset(view, MD_MAX_BLENDS + 1), 1);
    free(terms);
    free(watched);
}

static md_status create(void *own, const md_term_setting *setting, md_error *err)
{
    md_alchemy_view *view = own;
    const md_alchemy *all = &setting->system->alchemy;
    const md_interactions *in = setting->interactions;
    if (!md_alchemy_acts(all))
        return MD_OK;
    MD_TRY(check_lists(setting->system, err));
    const char *other = all->atoms.count || all->pairs.count ? obstacle(setting->system, in) : NULL;
    if (other)
        return md_fail(err, MD_BAD_INPUT, "atoms that change with lambda cannot be combined with %s", other);
    const bool soft_coulomb = all->core.alpha[MD_ASPECT_COULOMB] != 0;
    *view = (md_alchemy_view){.longest_cutoff = fmax(in->cutoff, in->coulomb_cutoff),
                              .lj_reach = in->cutoff,
                              .coulomb_reach = soft_coulomb ? in->coulomb_cutoff : 0,
                              .acts = true,
                              .straightens = all->core.straightens,
                              .cuts_true_distance = all->core.cuts_true_distance,
                              .keeps_inner_pairs = all->keeps_inner_pairs,
                              .half_power = {all->core.power[0] / 2, all->core.power[1] / 2},
                              .bare = {.form = MD_LJ_CUT}};
    MD_TRY(md_alchemy_tables(view, setting, err));
    list_terms(view, setting);
    bool charged = false;
    for (size_t a = 0; a < all->atoms.count; a++)
        charged |= all->atoms.at[a].charge[0] != 0 || all->atoms.at[a].charge[1] != 0;
    if (!charged || in->coulomb_form != MD_COULOMB_EWALD || md_cell_periodic_edges(setting->cell) < 3)
        return MD_OK;
    if (soft_coulomb && all->core.softens_screened)
        MD_TRY(fit_gaussian(&view->screen, in->coulomb_cutoff, in->ewald.beta, err));
    return list_modes(view, setting, err);
}

/* Rewrites the stretch of the device's charges that has the changing atoms. */
static void veil_charges(const md_term_setting *setting, const double weight[MD_SIDES])
{
    const md_system *system = setting->system;
    const md_changing_atom *changing = system->alchemy.atoms.at;
    int32_t first = INT32_MAX, end = 0;
    for (size_t a = 0; a < system->alchemy.atoms.count; a++) {
        first = md_min(first, setting->groups->internal[changing[a].atom]);
        end = md_max(end, setting->groups->internal[changing[a].atom] + 1);
    }
    double *charge = md_memory_scratch(setting->memory, (size_t)(end - first), sizeof *charge);
    for (int32_t a = first; charge && a < end; a++)
        charge[a - first] = md_plain_charge(system->atoms.at[setting->groups->input[a]].charge);
    for (size_t a = 0; charge && a < system->alchemy.atoms.count; a++)
        charge[setting->groups->internal[changing[a].atom] - first] =
            MD_VEIL * (weight[0] * changing[a].charge[0] + weight[1] * changing[a].charge[1]);
    if (charge)
        md_memory_write_reals(setting->memory,
                              (char *)setting->atoms->charge + first * setting->memory->real_size, charge,
                              (size_t)(end - first));
    free(charge);
}

static void set_parameters(void *own, const md_term_setting *setting, const md_parameters *parameters)
{
    md_alchemy_view *view = own;
    const double *w = parameters->blend.weight[MD_ASPECT_COULOMB],
                 *before = view->blend.weight[MD_ASPECT_COULOMB];
    if (!view->acts)
        return;
    if (view->mode_batches && (w[0] != before[0] || w[1] != before[1]))
        veil_charges(setting, w);
    view->blend = parameters->blend;
    for (int s = 0; s < MD_SIDES; s++)
        view->among[(ptrdiff_t)2 * s] = (view->keeps_inner_pairs ? 1 : w[s]) - w[s] * w[s];
    view->among[1] = -w[0] * w[1];
    view->corrects_mesh =
        view->mode_batches && (view->among[0] != 0 || view->among[1] != 0 || view->among[2] != 0);
}

/* On a GPU, an atom's partners are cut into enough rows to reach half of the waves. */
static void fit(void *own, md_memory *memory, int32_t slot_capacity)
{
    md_alchemy_view *view = own;
    if (!view->atoms || view->rows)
        return;
    const int waves =
        memory->shape.gpu ? memory->device.teams * memory->shape.team_threads / memory->shape.lanes : 0;
    const double radius = view->longest_cutoff + LEASHES;
    const int most = (int)fmin(DENSEST * 4 * MD_PI / 3 * pow(radius, 3), fmin(8.0 * slot_capacity, 1e8));
    view->parts = md_max(1, md_min(waves / (2 * MD_SIDES * view->atoms), 32));
    view->row_length = md_min(most, 4 * most / view->parts) + 4 * memory->shape.lanes;
    const size_t rows = (size_t)view->atoms * view->parts;
    view->row_counts = md_memory_new(memory, rows, sizeof(md_int2));
    view->rows = md_memory_new(memory, rows * view->row_length, sizeof(md_int2));
}

static md_term_needs needs(const void *own)
{
    const md_alchemy_view *view = own;
    return (md_term_needs){.acts = view->acts};
}

const md_force_term md_alchemy_term = {"alchemy", .create = create, .needs = needs,
                                       .set_parameters = set_parameters, .fit = fit};
