#include "model/units.h"
#include "pairlist/view.h"
#include "terms/solvent/neck.h"
#include "terms/solvent/view.h"
#include "terms/term.h"

#include <math.h>

#define PROTEIN_DENSITY 0.1 /* atoms per cubic Angstrom */

static md_status check_interactions(const md_system *system, const md_interactions *in, md_error *err)
{
    const md_solvent *solvent = &in->solvent;
    bool c4 = false;
    for (size_t i = 0; i < system->lj.count; i++)
        c4 |= system->lj.at[i].c4 != 0;
    if (c4 || in->tail_energy != 0 || in->tail_constant != 0 || in->tail_virial != 0 ||
        (in->coulomb_form != MD_COULOMB_CUT && in->coulomb_form != MD_COULOMB_SHIFT))
        return md_fail(err, MD_BAD_INPUT,
                       "implicit solvent cannot be used with Ewald sums, a reaction field, a long-range "
                       "correction or 12-6-4 terms");
    if (!(solvent->radius_cutoff > 0 && solvent->radius_cutoff <= 1e5 && solvent->kappa >= 0 &&
          solvent->dielectric_ratio >= 0 && solvent->max_radius >= 0 && solvent->neck_scale >= 0))
        return md_fail(err, MD_BAD_INPUT,
                       "implicit solvent needs a cutoff for its radii above 0 and at most 100000 A, and no "
                       "negative constant");
    if (system->born.count != system->atoms.count)
        return md_fail(err, MD_BAD_INPUT, "implicit solvent needs a radius for every atom");
    return MD_OK;
}

static md_status check_atoms(const md_system *system, const md_solvent *solvent, md_error *err)
{
    for (size_t a = 0; a < system->born.count; a++) {
        const md_born_atom *atom = &system->born.at[a];
        if (!(atom->offset >= 0 && atom->radius - atom->offset >= 0.01 && atom->radius <= 100 &&
              fabs(atom->scale) <= 10 && isfinite(atom->alpha + atom->beta + atom->gamma)))
            return md_fail(err, MD_BAD_INPUT,
                           "atom %zu has the radius %g A, offset %g A and scale %g, which implicit solvent "
                           "cannot use",
                           a + 1, atom->radius, atom->offset, atom->scale);
        if (solvent->neck_scale > 0 && !(fabs(atom->radius - 1.5) < 0.52))
            return md_fail(err, MD_BAD_INPUT,
                           "atom %zu has the radius %g A; the neck term is defined from 1 to 2 A", a + 1,
                           atom->radius);
    }
    return MD_OK;
}

static void copy_atoms(md_solvent_view *view, md_memory *memory, const md_system *system,
                       const md_groups *groups, const md_solvent *solvent)
{
    double(*rows)[8] = md_memory_scratch(memory, system->born.count, sizeof *rows);
    double widest = 0, largest = 0;
    for (size_t a = 0; rows && a < system->born.count; a++) {
        const md_born_atom *atom = &system->born.at[groups->input[a]];
        double *row = rows[a];
        row[0] = atom->radius - atom->offset, row[1] = atom->scale * row[0], row[2] = atom->radius;
        row[4] = atom->alpha, row[5] = atom->beta, row[6] = atom->gamma;
        widest = fmax(widest, fabs(row[1]));
        largest = fmax(largest, atom->radius);
    }
    view->atom = md_memory_copy_reals(memory, (const double *)rows, 8 * system->born.count);
    const double whole = 5 * widest > solvent->radius_cutoff ? fmin(solvent->whole_reach, 4 * widest) : 0;
    view->whole_reach = md_number_of(whole);
    view->reach = md_number_of(fmax(solvent->radius_cutoff + widest, whole));
    view->neck_reach = md_number_of(solvent->neck_scale > 0 ? 2 * largest + MD_NECK_WIDEST_GAP : 0);
    free(rows);
}

static void *copy_necks(md_memory *memory, double scale)
{
    double rows[MD_NECK_RADII][MD_NECK_RADII][4];
    for (int i = 0; i < MD_NECK_RADII; i++)
        for (int j = 0; j < MD_NECK_RADII; j++) {
            rows[i][j][0] = md_neck_distance[j][i], rows[i][j][1] = scale * md_neck_height[j][i];
            rows[i][j][2] = md_neck_distance[i][j], rows[i][j][3] = scale * md_neck_height[i][j];
        }
    return md_memory_copy_reals(memory, &rows[0][0][0], sizeof rows / sizeof(double));
}

/* Short lists are cut so that every wave gets one piece, less a wave of each team for the bonded terms. Long
 * ones are cut so that every wave gets many, which evens out their lengths. */
static int32_t choose_parts(const md_memory *memory, double atoms, double cutoff)
{
    const md_shape *shape = &memory->shape;
    if (!shape->gpu)
        return 1;
    const int team_waves = shape->team_threads / shape->lanes;
    const double per_cluster =
        fmax(team_waves - 1, 1) * memory->device.teams / (1.1 * atoms / MD_CLUSTER + 1);
    const double row = fmin(atoms, PROTEIN_DENSITY * 4 * MD_PI / 3 * pow(cutoff + 3, 3)) / 2 / shape->lanes;
    return (int32_t)fmax(1, fmax(fmin(per_cluster, row), fmin(16 * per_cluster, row / 7)));
}

static md_status create(void *own, const md_term_setting *setting, md_error *err)
{
    md_solvent_view *view = own;
    md_memory *memory = setting->memory;
    const md_system *system = setting->system;
    const md_interactions *interactions = setting->interactions;
    const md_solvent *solvent = &interactions->solvent;
    if (solvent->form == MD_SOLVENT_NONE)
        return MD_OK;
    MD_TRY(check_interactions(system, interactions, err));
    MD_TRY(check_atoms(system, solvent, err));
    *view = (md_solvent_view){
        .form = solvent->form,
        .parts = choose_parts(memory, (double)system->atoms.count,
                              fmax(interactions->coulomb_cutoff, solvent->radius_cutoff)),
        .dielectric_ratio = md_number_of(solvent->dielectric_ratio),
        .kappa = md_number_of(solvent->kappa),
        .radius_cutoff = md_number_of(solvent->radius_cutoff),
        .inverse_radius_cutoff = md_number_of(1 / solvent->radius_cutoff),
        .least_inverse_radius = md_number_of(solvent->max_radius > 0 ? 1 / solvent->max_radius : 0),
        .neck = solvent->neck_scale > 0 ? copy_necks(memory, solvent->neck_scale) : NULL};
    copy_atoms(view, memory, system, setting->groups, solvent);
    return MD_OK;
}

static void fit(void *own, md_memory *memory, int32_t slot_capacity)
{
    md_solvent_view *view = own;
    if (view->form == MD_SOLVENT_NONE || view->slot_capacity == slot_capacity)
        return;
    const size_t slots = view->slot_capacity = slot_capacity;
    view->sphere = md_memory_renew(memory, view->sphere, slots, 4 * memory->real_size);
    view->born = md_memory_renew(memory, view->born, slots, 2 * memory->real_size);
    view->integral = md_memory_renew(memory, view->integral, slots, sizeof(int64_t));
    view->slope = md_memory_renew(memory, view->slope, slots, sizeof(int64_t));
    if (!memory->shape.gpu)
        view->own_sums =
            md_memory_renew(memory, view->own_sums, slots * memory->device.teams, sizeof(int64_t));
}

static md_term_needs needs(const void *own)
{
    const md_solvent_view *view = own;
    return (md_term_needs){.acts = view->form != MD_SOLVENT_NONE, .reach = view->reach.in_double};
}

const md_force_term md_solvent_term = {"implicit solvent", create, needs, .fit = fit};
