/* build.c: a public simulation from the caller's arrays. */
#include "api/simulation.h"
#include "model/connectivity.h"
#include "model/long_range.h"
#include "model/rigid.h"
#include "model/table.h"
#include "model/units.h"
#include "model/velocities.h"
#include "run/dialect.h"

#include <math.h>
#include <string.h>

enum { MOST_LJ_TYPES = 2000, MOST_TERMS = 1000000000, MOST_TORSION_FOLDS = 100 };

#define EWALD_REMAINDER 1e-5
#define POINTS_PER_CUTOFF 10
#define BAROSTAT_TIME 2.0      /* ps */
#define COMPRESSIBILITY 4.5e-5 /* of water, 1/bar */

typedef struct {
    const anymd_model *model;
    const double *position, *cell;
    const char *const *options;
} arrays;

static bool is_amount(double value)
{
    return value >= 0 && isfinite(value);
}

static md_status check_model(const anymd_model *model, md_error *err)
{
    if (model->atom_count < 1 || model->atom_count > MD_MAX_ATOMS)
        return md_fail(err, MD_BAD_INPUT, "a system has 1 to %d atoms, not %zu", MD_MAX_ATOMS,
                       model->atom_count);
    if (model->bond_count > MOST_TERMS || model->angle_count > MOST_TERMS ||
        model->torsion_count > MOST_TERMS)
        return md_fail(err, MD_BAD_INPUT, "a system has at most %d terms of a kind", MOST_TERMS);
    if (!model->atoms || (model->bond_count && !model->bonds) || (model->angle_count && !model->angles) ||
        (model->torsion_count && !model->torsions))
        return md_fail(err, MD_BAD_INPUT, "an array of the model is NULL, but its count is not zero");
    if (!(is_amount(model->cutoff) && model->cutoff > 0 && is_amount(model->timestep) && model->timestep > 0))
        return md_fail(err, MD_BAD_INPUT, "the model needs a positive cutoff and time step");
    if (!is_amount(model->temperature) || !is_amount(model->friction) || !is_amount(model->lj_14_scale) ||
        !is_amount(model->coulomb_14_scale) || !isfinite(model->pressure))
        return md_fail(err, MD_BAD_INPUT,
                       "the model's temperature, friction, pressure or a scale is out of range");
    if (model->pressure != 0 && !(model->temperature > 0 && model->friction > 0))
        return md_fail(err, MD_BAD_INPUT, "a pressure needs a temperature and a friction");
    if ((unsigned)model->rigidity > ANYMD_RIGID_HYDROGENS)
        return md_fail(err, MD_BAD_INPUT, "the model's rigidity is not one of anymd_rigidity");
    return MD_OK;
}

static md_status mix_types(md_system *system, const md_table *types, md_error *err)
{
    const double(*type)[2] = (const void *)types->bytes.at;
    system->lj_type_count = (int32_t)types->rows;
    for (size_t i = 0; i < types->rows; i++)
        for (size_t j = 0; j < types->rows; j++) {
            const double sigma6 = pow((type[i][0] + type[j][0]) / 2, 6);
            const double c6 = 4 * sqrt(type[i][1] * type[j][1]) * sigma6;
            MD_TRY(md_list_push(&system->lj, err, (md_lj){.c12 = c6 * sigma6, .c6 = c6}));
        }
    return MD_OK;
}

static md_status add_atoms(md_system *system, const anymd_model *model, md_table *types, md_error *err)
{
    for (size_t a = 0; a < model->atom_count; a++) {
        const anymd_atom *given = &model->atoms[a];
        md_atom atom = {.mass = given->mass, .charge = given->charge};
        if (!(given->mass > 0) || !isfinite(given->mass + given->charge) || !is_amount(given->sigma) ||
            !is_amount(given->epsilon))
            return md_fail(err, MD_BAD_INPUT, "atoms[%zu] has no valid mass, charge, sigma or epsilon", a);
        MD_TRY(md_table_intern(types, (double[2]){given->sigma, given->epsilon}, &atom.lj_type, err));
        if (types->rows > MOST_LJ_TYPES)
            return md_fail(err, MD_BAD_INPUT, "the atoms have over %d different pairs of sigma and epsilon",
                           MOST_LJ_TYPES);
        MD_TRY(md_list_push(&system->atoms, err, atom));
    }
    return mix_types(system, types, err);
}

static md_status check_term(const md_system *system, const char *array, size_t index, const int32_t *atom,
                            int atoms, bool valid, md_error *err)
{
    for (int i = 0; i < atoms; i++) {
        bool usable = (size_t)atom[i] < system->atoms.count;
        for (int j = 0; j < i; j++)
            usable &= atom[j] != atom[i];
        if (!usable)
            return md_fail(err, MD_BAD_INPUT, "%s[%zu] names atom %d twice, or it does not exist", array,
                           index, atom[i]);
    }
    return valid ? MD_OK : md_fail(err, MD_BAD_INPUT, "%s[%zu] has a parameter out of range", array, index);
}

static md_status add_terms(md_system *system, const anymd_model *model, md_error *err)
{
    for (size_t i = 0; i < model->bond_count; i++) {
        const anymd_bond *b = &model->bonds[i];
        MD_TRY(check_term(system, "bonds", i, b->atom, 2, is_amount(b->k) && is_amount(b->length), err));
        MD_TRY(md_list_push(&system->links, err, (md_atom_pair){{b->atom[0], b->atom[1]}}));
        MD_TRY(
            md_list_push(&system->bonds, err,
                         (md_bond){{b->atom[0], b->atom[1]}, MD_BOND_HARMONIC, MD_E_BOND, b->k, b->length}));
    }
    for (size_t i = 0; i < model->angle_count; i++) {
        const anymd_angle *a = &model->angles[i];
        const bool valid = is_amount(a->k) && a->angle >= 0 && a->angle < MD_PI + 1e-4;
        md_angle angle = {.energy = MD_E_ANGLE, .k = a->k, .angle = a->angle};
        memcpy(angle.atom, a->atom, sizeof angle.atom);
        MD_TRY(check_term(system, "angles", i, a->atom, 3, valid, err));
        MD_TRY(md_list_push(&system->angles, err, angle));
    }
    for (size_t i = 0; i < model->torsion_count; i++) {
        const anymd_torsion *t = &model->torsions[i];
        const bool valid = isfinite(t->k + t->phase) && t->n >= 0 && t->n <= MOST_TORSION_FOLDS;
        md_torsion torsion = {.energy = MD_E_TORSION, .n = t->n, .k = t->k, .phase = t->phase};
        memcpy(torsion.atom, t->atom, sizeof torsion.atom);
        MD_TRY(check_term(system, "torsions", i, t->atom, 4, valid, err));
        MD_TRY(md_list_push(&system->torsions, err, torsion));
    }
    return MD_OK;
}

static md_status build_system(md_system *system, const anymd_model *model, md_error *err)
{
    static const md_rigid rigid[] = {MD_RIGID_NONE, MD_RIGID_WATER, MD_RIGID_HYDROGEN};
    md_table types = {.row_size = sizeof(double[2])};
    const md_status status = add_atoms(system, model, &types, err);
    md_table_free(&types);
    MD_TRY(status);
    MD_TRY(add_terms(system, model, err));
    MD_TRY(md_mark_hydrogens(system, err));
    MD_TRY(md_exclude_neighbours(system, 3, true, err));
    for (size_t p = 0; p < system->pairs.count; p++) {
        md_pair *pair = &system->pairs.at[p];
        const md_atom *a = &system->atoms.at[pair->atom[0]], *b = &system->atoms.at[pair->atom[1]];
        const md_lj lj = system->lj.at[a->lj_type * system->lj_type_count + b->lj_type];
        pair->charge_product = model->coulomb_14_scale * a->charge * b->charge;
        pair->c12 = model->lj_14_scale * lj.c12, pair->c6 = model->lj_14_scale * lj.c6;
    }
    return md_make_rigid(system, rigid[model->rigidity], err);
}

static void set_interactions(md_job *job, double cutoff)
{
    md_interactions *in = &job->protocol.interactions;
    *in = (md_interactions){.cutoff = cutoff,
                            .switch_distance = cutoff,
                            .lj_form = MD_LJ_SHIFT,
                            .coulomb_cutoff = cutoff,
                            .coulomb_constant = MD_COULOMB};
    bool charged = false;
    for (size_t a = 0; a < job->system.atoms.count; a++)
        charged |= job->system.atoms.at[a].charge != 0;
    if (!charged || md_cell_periodic_edges(&job->state.cell) < 3)
        return;
    in->coulomb_form = MD_COULOMB_EWALD;
    in->ewald = (md_ewald){
        .beta = md_ewald_beta(cutoff, EWALD_REMAINDER), .order = 4, .shift = true, .net_charge_term = true};
    for (int d = 0; d < 3; d++) {
        const double points = POINTS_PER_CUTOFF * md_vec_length(job->state.cell.edge[d]) / cutoff;
        in->ewald.grid[d] = 4 * (int)fmin(ceil(points / 4), 1e6);
    }
}

static void set_dynamics(md_job *job, const anymd_model *model)
{
    md_protocol *protocol = &job->protocol;
    protocol->timestep = model->timestep;
    protocol->pair_interval = protocol->mesh_interval = 1;
    protocol->constrain_start = true;
    protocol->boltzmann = MD_BOLTZMANN;
    protocol->degrees_of_freedom =
        (double)md_degrees_of_freedom(&job->system) - (model->friction > 0 ? 0 : 3);
    if (model->friction > 0)
        protocol->thermostat = (md_thermostat){.kind = MD_THERMOSTAT_LANGEVIN,
                                               .temperature = model->temperature,
                                               .friction = model->friction,
                                               .hydrogen_friction = model->friction};
    if (model->pressure != 0)
        protocol->barostat =
            (md_barostat){.kind = MD_BAROSTAT_STOCHASTIC_RESCALE,
                          .pressure = {model->pressure, model->pressure, model->pressure},
                          .temperature = model->temperature,
                          .time = BAROSTAT_TIME,
                          .compressibility = {COMPRESSIBILITY, COMPRESSIBILITY, COMPRESSIBILITY}};
}

static md_status build(anymd_simulation *simulation, void *input, md_error *err)
{
    static const md_dialect no_dialect = {.name = "model", .log_prefix = ""};
    md_job *job = &simulation->job;
    const arrays *given = input;
    const anymd_model *model = given->model;
    const double *position = given->position;
    API_NEED(model, err);
    API_NEED(position, err);
    job->dialect = &no_dialect;
    job->options.no_outputs = true;
    MD_TRY(api_take_options(&job->options, given->options, "", NULL, err));
    MD_TRY(check_model(model, err));
    MD_TRY(build_system(&job->system, model, err));
    MD_TRY(md_state_create(&job->state, model->atom_count, err));
    memcpy(job->state.position, position, model->atom_count * sizeof(md_vec));
    MD_TRY(api_read_cell(&job->state.cell, given->cell, err));
    set_interactions(job, model->cutoff);
    set_dynamics(job, model);
    MD_TRY(md_job_choose_seed(job, NULL, err));
    const md_velocity_change draw = {.draws = true, .temperature = model->temperature, .stops_drift = true};
    MD_TRY(md_job_change_velocities(job, draw, err));
    MD_TRY(md_job_start(job, err));
    return md_job_ready(job, err);
}

anymd_status anymd_build(anymd_simulation **out, const anymd_model *model, const double *position,
                         const double *cell, const char *const *options)
{
    return api_result(
        api_simulation_create(out, build, &(arrays){model, position, cell, options}, api_error()));
}
