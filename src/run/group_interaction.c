#include "run/group_interaction.h"

#include "engine/frames.h"

#include <string.h>

/* What one of the simulations has. */
typedef struct {
    double charge[3]; /* a factor for each md_membership */
    enum { NO_LJ, LJ_ACROSS, LJ_WITHIN_FIRST } lj;
    double weight; /* in the result */
} recipe;

static const recipe within[] = {{{0, 1, 0}, LJ_WITHIN_FIRST, 1}}, across[] = {{{0, 0, 0}, LJ_ACROSS, 1},
                                                                              {{0, 1, 1}, NO_LJ, 0.5},
                                                                              {{0, 1, -1}, NO_LJ, -0.5}};
enum { MOST_PARTS = sizeof across / sizeof *across };

struct md_group_interaction {
    const recipe *recipe;
    int parts;
    md_system system[MOST_PARTS];
    md_simulation *simulation[MOST_PARTS];
    uint8_t *member;
    md_atom_order order; /* the same in all, since they have the same masses and constraints */
    md_vec *scratch;
};

static bool has_lj(const recipe *r, md_membership a, md_membership b)
{
    return r->lj == LJ_ACROSS ? a && b && a != b
                              : r->lj == LJ_WITHIN_FIRST && a == MD_IN_FIRST_GROUP && b == MD_IN_FIRST_GROUP;
}

/* Each type becomes three, one for each membership. */
static md_status derive_atoms(md_system *to, const md_system *from, const uint8_t *member, const recipe *r,
                              md_error *err)
{
    const int32_t types = from->lj_type_count;
    to->lj_type_count = 3 * types;
    for (int32_t i = 0; i < 3 * types; i++)
        for (int32_t j = 0; j < 3 * types; j++)
            MD_TRY(md_list_push(&to->lj, err,
                                has_lj(r, i / types, j / types) ? from->lj.at[i % types * types + j % types]
                                                                : (md_lj){0}));
    for (size_t a = 0; a < from->atoms.count; a++) {
        md_atom atom = from->atoms.at[a];
        atom.charge *= r->charge[member[a]];
        atom.lj_type += types * member[a];
        MD_TRY(md_list_push(&to->atoms, err, atom));
    }
    for (size_t p = 0; p < from->pairs.count; p++) {
        md_pair pair = from->pairs.at[p];
        const md_membership a = member[pair.atom[0]], b = member[pair.atom[1]];
        pair.charge_product *= r->charge[a] * r->charge[b];
        pair.c12 *= has_lj(r, a, b), pair.c6 *= has_lj(r, a, b);
        MD_TRY(md_list_push(&to->pairs, err, pair));
    }
    return MD_OK;
}

#define COPY_IF(list, condition)                                                                             \
    for (size_t i = 0; i < from->list.count; i++)                                                            \
    MD_TRY((condition) ? md_list_push(&to->list, err, from->list.at[i]) : MD_OK)
#define COPY(list) COPY_IF(list, true)
#define COPY_MEMBERS(list) COPY_IF(list, member[from->list.at[i].atom[0]] == MD_IN_FIRST_GROUP)

static md_status copy_structure(md_system *to, const md_system *from, md_error *err)
{
    COPY(labels);
    COPY(links);
    COPY(exclusions);
    COPY(constraints);
    COPY(sites);
    return MD_OK;
}

static md_status copy_bonded_terms(md_system *to, const md_system *from, const uint8_t *member, md_error *err)
{
    COPY_MEMBERS(bonds);
    COPY_MEMBERS(angles);
    COPY_MEMBERS(torsions);
    COPY_MEMBERS(wells);
    COPY_MEMBERS(cmaps);
    COPY(cmap_grids);
    COPY(cmap_values);
    return MD_OK;
}

static md_status create_part(md_group_interaction *x, int part, const md_job *job, md_error *err)
{
    const recipe *r = &x->recipe[part];
    md_system *system = &x->system[part];
    MD_TRY(derive_atoms(system, &job->system, x->member, r, err));
    MD_TRY(copy_structure(system, &job->system, err));
    MD_TRY(r == within ? copy_bonded_terms(system, &job->system, x->member, err) : MD_OK);
    md_protocol protocol = {.interactions = job->protocol.interactions,
                            .timestep = job->protocol.timestep,
                            .pair_interval = 1,
                            .mesh_interval = 1};
    protocol.interactions.sphere = (md_sphere){0};
    protocol.interactions.cylinder = (md_cylinder){0};
    if (r->lj == LJ_ACROSS)
        protocol.interactions.coulomb_form = MD_COULOMB_CUT;
    const md_options options = {.device = job->options.engine.device,
                                .double_precision = true,
                                .exact_mesh = true,
                                .schedule = job->options.engine.schedule};
    return md_simulation_create(&x->simulation[part], system, &protocol, &job->state, &options, err);
}

md_status md_group_interaction_create(md_group_interaction **out, const md_job *job, const uint8_t *member,
                                      bool within_first, md_error *err)
{
    const size_t atoms = job->system.atoms.count;
    md_group_interaction *x = *out = calloc(1, sizeof *x);
    if (!x || !(x->member = malloc(atoms)) || !(x->scratch = calloc(atoms, sizeof *x->scratch)))
        return md_out_of_memory(err);
    memcpy(x->member, member, atoms);
    x->recipe = within_first ? within : across;
    x->parts = within_first ? 1 : MOST_PARTS;
    for (int part = 0; part < x->parts; part++)
        MD_TRY(create_part(x, part, job, err));
    return md_atom_order_create(&x->order, x->simulation[0], err);
}

static md_status measure_within(md_group_interaction *x, md_state *state, md_measurement *m, md_error *err)
{
    for (size_t a = 0; a < state->atoms; a++)
        if (x->member[a] != MD_IN_FIRST_GROUP)
            state->velocity[a] = md_vec_of(0, 0, 0);
    MD_TRY(md_simulation_set_state(x->simulation[0], state, err));
    return md_simulation_measure(x->simulation[0], m, err);
}

static md_status add_part(md_group_interaction *x, int part, md_interaction_result *result, md_error *err)
{
    const recipe *r = &x->recipe[part];
    md_measurement own, *sum = &result->measurement;
    MD_TRY(md_simulation_measure_at_rest(x->simulation[part], &own, err));
    for (int e = 0; e < MD_E_COUNT; e++)
        sum->energy[e] += r->weight * own.energy[e];
    sum->potential += r->weight * own.potential;
    md_tensor_add(&sum->virial, r->weight, &own.virial);
    md_tensor_add(&sum->group_virial, r->weight, &own.group_virial);
    md_vec *force = r->lj ? &result->lj_force : &result->coulomb_force;
    MD_TRY(md_simulation_forces(x->simulation[part], x->scratch, err));
    for (size_t a = 0; a < x->order.atoms; a++)
        if (x->member[a] == MD_IN_FIRST_GROUP)
            *force = md_vec_step(*force, r->weight, x->scratch[a]);
    return MD_OK;
}

md_status md_group_interaction_measure(md_group_interaction *x, md_job *job, md_interaction_result *result,
                                       md_error *err)
{
    md_state *state = &job->state;
    MD_TRY(md_simulation_get_state(job->simulation, state, x->recipe == within, err));
    *result = (md_interaction_result){.measurement = {.step = state->step, .cell = state->cell}};
    if (x->recipe == within)
        return measure_within(x, state, &result->measurement, err);
    md_atom_order_arrange(&x->order, &state->cell, state->position, x->scratch);
    for (int part = 0; part < x->parts; part++)
        MD_TRY(md_simulation_set_positions(
            x->simulation[part], &(md_placement){x->scratch, state->cell, .step = state->step}, err));
    for (int part = 0; part < x->parts; part++)
        MD_TRY(add_part(x, part, result, err));
    return MD_OK;
}

void md_group_interaction_free(md_group_interaction *x)
{
    if (!x)
        return;
    for (int part = 0; part < MOST_PARTS; part++) {
        md_simulation_destroy(x->simulation[part]);
        md_system_free(&x->system[part]);
    }
    md_atom_order_free(&x->order);
    free(x->member);
    free(x->scratch);
    free(x);
}
