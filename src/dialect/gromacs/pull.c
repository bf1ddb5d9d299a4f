/* The coordinates of the pull code. */
#include "dialect/gromacs/pull_reader.h"

#include "format/formula.h"
#include "terms/variables/values.h"

#include <ctype.h>
#include <math.h>

static const struct {
    md_variable_form form;
    int groups;
    bool has_vector;
} geometries[] = {
    [PULL_DISTANCE] = {MD_VARIABLE_DISTANCE, 2, false},
    [PULL_DIRECTION] = {MD_VARIABLE_PROJECTION, 2, true},
    [PULL_CYLINDER] = {MD_VARIABLE_CYLINDER, 2, true},
    [PULL_DIRECTION_PERIODIC] = {MD_VARIABLE_PROJECTION, 2, true},
    [PULL_DIRECTION_RELATIVE] = {MD_VARIABLE_PROJECTION, 4, false},
    [PULL_ANGLE] = {MD_VARIABLE_ANGLE, 4, false},
    [PULL_DIHEDRAL] = {MD_VARIABLE_TORSION, 6, false},
    [PULL_ANGLE_AXIS] = {MD_VARIABLE_ANGLE, 2, true},
};

#define KEY(ending) pull_find(in, PULL_COORD, number, ending)

static md_status read_axes(const pull_reader *in, int number, const pull_coordinate *c, md_variable *variable,
                           md_error *err)
{
    const pull_key dim = KEY("dim"), vec = KEY("vec");
    const char *cursor = dim.value ? dim.value : "Y Y Y";
    int seen = 0;
    for (int d = 0; d < 3; d++) {
        const md_word word = md_word_next(&cursor);
        const int letter = word.length ? toupper((unsigned char)*word.at) : 0;
        if (letter != 'Y' && letter != 'N')
            return pull_fail(&dim, err, "takes three of Y or N");
        seen += !(variable->blind[d] = letter == 'N');
    }
    if (seen < (variable->form == MD_VARIABLE_TORSION ? 3 : variable->form == MD_VARIABLE_ANGLE ? 2 : 1))
        return pull_fail(&dim, err, "has too few of Y for this geometry");
    if (!geometries[c->geometry].has_vector)
        return MD_OK;
    MD_TRY(pull_read_reals(vec, variable->axis.at, 3, err));
    const md_vec axis = variable->axis;
    if (!isnormal(md_vec_length(axis)) || (axis.x && variable->blind[0]) || (axis.y && variable->blind[1]) ||
        (axis.z && variable->blind[2]))
        return pull_fail(&vec, err, "needs a direction, within the dimensions of %s", dim.name);
    variable->axis = md_vec_scale(1 / md_vec_length(axis), axis);
    return MD_OK;
}

/* Cosine weights need a coordinate of one dimension, along which no other edge of the box leans. */
static md_status choose_phase_axis(const pull_reader *in, int number, const pull_coordinate *c,
                                   const md_variable *variable, md_selection *selection, md_error *err)
{
    const md_cell *cell = &in->session->job->state.cell;
    const pull_key dim = KEY("dim");
    int axis = 0;
    while (variable->blind[axis])
        axis++;
    bool good = variable->blind[0] + variable->blind[1] + variable->blind[2] == 2 &&
                c->type != PULL_CONSTRAINT && c->geometry != PULL_CYLINDER;
    for (int e = 0; e < 3; e++)
        good &= e == axis || cell->edge[e].at[axis] == 0;
    selection->anchor = axis;
    return good ? MD_OK
                : pull_fail(&dim, err,
                            "must be one axis at right angles to the rest of the box, for a group with "
                            "pbcatom = -1; "
                            "which a constraint or a cylinder cannot have");
}

static md_status read_operands(pull_reader *in, int number, pull_coordinate *c, md_variable *variable,
                               md_error *err)
{
    md_system *system = &in->session->job->system;
    const pull_key groups = KEY("groups");
    const char *cursor = groups.value ? groups.value : "";
    md_vec origin = {0};
    MD_TRY(pull_read_reals(KEY("origin"), origin.at, 3, err));
    for (int k = 0; k < variable->operands; k++) {
        int64_t g;
        if (!md_word_integer(md_word_next(&cursor), &g) || g < (c->geometry == PULL_CYLINDER) ||
            g > in->session->mdp.pull_ngroups || (k % 2 && g == c->group[k - 1]))
            return pull_fail(&groups, err, "takes %d groups from %d to pull-ngroups, in pairs that differ",
                             variable->operands, c->geometry == PULL_CYLINDER);
        pull_group *group = &in->group[c->group[k] = (int32_t)g];
        md_selection selection = group->selection;
        selection.point = md_vec_scale(g || k ? 0 : 10, origin);
        const bool shares = c->type == PULL_CONSTRAINT && g;
        variable->operand[k] =
            shares && group->shared ? group->shared - 1 : (int32_t)system->selections.count;
        if (shares && group->shared)
            continue;
        group->shared = shares ? variable->operand[k] + 1 : group->shared;
        MD_TRY(selection.imaging == MD_IMAGES_BY_PHASE
                   ? choose_phase_axis(in, number, c, variable, &selection, err)
                   : MD_OK);
        MD_TRY(md_list_push(&system->selections, err, selection));
    }
    if (md_word_next(&cursor).length || (c->group[0] && md_vec_length(origin) > 0))
        return pull_fail(&groups, err, "takes %d groups, of which the first is 0 if there is an origin",
                         variable->operands);
    return MD_OK;
}

static md_status add_geometry(pull_reader *in, int number, pull_coordinate *c, md_error *err)
{
    const gromacs_mdp *mdp = &in->session->mdp;
    md_variable variable = {geometries[c->geometry].form,
                            geometries[c->geometry].groups,
                            .parameter = {c->geometry == PULL_CYLINDER ? 10 * mdp->pull_cylinder_r : 0},
                            .nearest_image = true,
                            .as_centre = {false, c->geometry == PULL_CYLINDER},
                            .period = c->geometry == PULL_DIHEDRAL ? 2 * MD_PI : 0,
                            .virial =
                                c->geometry == PULL_DIRECTION_PERIODIC ? MD_VIRIAL_NONE : MD_VIRIAL_OF_ARMS};
    MD_TRY(read_axes(in, number, c, &variable, err));
    MD_TRY(read_operands(in, number, c, &variable, err));
    return md_list_push(&in->session->job->system.variables, err, variable);
}

static bool name_in_expression(void *context, md_word name, int32_t *variable, double *factor)
{
    pull_reader *in = context;
    const gromacs_pulling *pulling = &in->session->pulling;
    int64_t number;
    *variable = in->clock - 1, *factor = 1;
    if (name.length == 1)
        return *name.at == 't';
    if (*name.at != 'x' || !md_word_integer((md_word){name.at + 1, name.length - 1}, &number) || number < 1 ||
        number > (int64_t)pulling->coordinates.count)
        return false;
    const pull_coordinate *named = &pulling->coordinates.at[number - 1];
    *variable = named->variable, *factor = named->unit;
    in->uses_constraint |= named->type == PULL_CONSTRAINT;
    return true;
}

static md_status add_transformation(pull_reader *in, int number, md_error *err)
{
    const gromacs_mdp *mdp = &in->session->mdp;
    md_system *system = &in->session->job->system;
    const pull_key key = KEY("expression");
    if (!key.value)
        return pull_fail(&key, err, "is needed");
    MD_TRY(md_list_push(&system->variables, err,
                        (md_variable){MD_VARIABLE_CLOCK, .parameter = {mdp->tinit, mdp->dt}}));
    in->clock = (int32_t)system->variables.count;
    const md_status status = md_formula_read(system, key.value, name_in_expression, in, err);
    if (status != MD_OK)
        pull_locate(&key, err);
    return status == MD_OK && in->uses_constraint ? pull_fail(&key, err, "cannot name a constraint") : status;
}

static md_status add_bias(pull_reader *in, int number, const pull_coordinate *c, md_error *err)
{
    static const md_bias_kind kinds[] = {MD_BIAS_HARMONIC, MD_BIAS_CONSTRAINT, MD_BIAS_LINEAR, MD_BIAS_WELL,
                                         MD_BIAS_WELL};
    md_bias bias = {kinds[c->type], 1, {c->variable}, .energy = MD_E_PULL};
    double k[2] = {0};
    MD_TRY(pull_read_reals(KEY("k"), &k[0], 1, err));
    k[1] = k[0];
    MD_TRY(pull_read_reals(KEY("kB"), &k[1], 1, err));
    const double scale =
        (c->type == PULL_CONSTANT_FORCE ? c->unit : 0.5 * c->unit * c->unit) / MD_KJ_PER_KCAL;
    for (int end = 0; end < 2; end++)
        bias.k[end][c->type == PULL_FLAT_BOTTOM] = scale * k[end];
    return md_list_push(&in->session->job->system.biases, err, bias);
}

static md_status check_constraint(const pull_reader *in, int number, const pull_coordinate *c, md_error *err)
{
    const gromacs_session *session = in->session;
    const pull_key type = KEY("type");
    if (c->geometry != PULL_DISTANCE && c->geometry != PULL_DIRECTION &&
        c->geometry != PULL_DIRECTION_PERIODIC)
        return pull_fail(&type, err,
                         "= constraint needs the geometry distance, direction or direction-periodic");
    if (session->mdp.integrator > MDP_SD || gromacs_reruns(session))
        return pull_fail(&type, err,
                         "= constraint is supported only with the integrators md and sd, and not in a rerun");
    return MD_OK;
}

static md_status read_coordinate(pull_reader *in, int number, md_error *err)
{
    md_system *system = &in->session->job->system;
    int type, geometry, start;
    MD_TRY(pull_read_choice(KEY("type"), "umbrella constraint constant-force flat-bottom flat-bottom-high",
                            &type, err));
    MD_TRY(pull_read_choice(
        KEY("geometry"),
        "distance direction cylinder direction-periodic direction-relative angle dihedral angle-axis "
        "transformation",
        &geometry, err));
    MD_TRY(pull_read_choice(KEY("start"), "no yes", &start, err));
    const bool angular = geometry >= PULL_ANGLE && geometry <= PULL_ANGLE_AXIS;
    pull_coordinate c = {(pull_type)type, (pull_geometry)geometry, .unit = geometry >= PULL_ANGLE ? 1 : 0.1,
                         .from_start = start};
    c.printed_unit = angular ? 180 / MD_PI : c.unit;
    MD_TRY(c.type == PULL_CONSTRAINT ? check_constraint(in, number, &c, err) : MD_OK);
    MD_TRY(pull_read_reals(KEY("init"), &c.init, 1, err));
    MD_TRY(pull_read_reals(KEY("rate"), &c.rate, 1, err));
    c.init /= c.printed_unit, c.rate /= c.printed_unit;
    MD_TRY(c.geometry == PULL_TRANSFORMATION ? add_transformation(in, number, err)
                                             : add_geometry(in, number, &c, err));
    c.variable = (int32_t)system->variables.count - 1;
    system->variables.at[c.variable].sums_up =
        in->session->mdp.pull_averages[0] || in->session->mdp.pull_averages[1];
    MD_TRY(add_bias(in, number, &c, err));
    return md_list_push(&in->session->pulling.coordinates, err, c);
}

/* Gives the biases their places, and tells the variables that need it where to look for their image. */
static void place_biases(gromacs_session *session)
{
    md_system *system = &session->job->system;
    for (size_t i = 0; i < session->pulling.coordinates.count; i++) {
        const pull_coordinate *c = &session->pulling.coordinates.at[i];
        md_bias *bias = &system->biases.at[i];
        const double place = c->init + c->rate * session->mdp.tinit, drift = c->rate * session->mdp.dt;
        if (c->geometry == PULL_CYLINDER || c->geometry == PULL_DIRECTION_PERIODIC)
            system->variables.at[c->variable].expected[0] = place,
            system->variables.at[c->variable].expected[1] = drift;
        if (c->type == PULL_CONSTANT_FORCE)
            continue;
        bias->time.drift = drift;
        for (int end = 0; end < 2; end++) {
            double *edge = bias->place[end];
            if (bias->kind == MD_BIAS_WELL)
                edge[0] = -INFINITY, edge[1] = edge[2] = place, edge[3] = INFINITY;
            else
                edge[0] = place;
        }
    }
}

/* pull-coord-start takes the first run's start, which may be gone when the job is resumed. */
static md_status settle_start(gromacs_session *session, md_ledger *ledger, md_error *err)
{
    md_job *job = session->job;
    gromacs_pulling *pulling = &session->pulling;
    const size_t count = pulling->coordinates.count;
    place_biases(session);
    MD_TRY(md_find_variables(ledger, &job->system, &job->state, err));
    MD_TRY(md_ledger_bequeath(ledger, &job->system, err));
    for (size_t i = 0; i < count; i++)
        MD_TRY(md_list_push(&pulling->starts, err,
                            ledger->variable[pulling->coordinates.at[i].variable].value[0]));
    (void)md_job_take(job, "gmx pull start", pulling->starts.at, count * sizeof(double));
    for (size_t i = 0; i < count; i++) {
        pull_coordinate *c = &pulling->coordinates.at[i];
        c->init += c->from_start ? pulling->starts.at[i] : 0;
        md_job_note(job, "Pull coordinate %zu starts at %g, and its reference at time 0 is %g", i + 1,
                    c->printed_unit * pulling->starts.at[i], c->printed_unit * c->init);
    }
    place_biases(session);
    MD_TRY(job->checkpoints.resumed ? MD_OK
                                    : gromacs_check_pulling(session, ledger, &job->state, MD_BAD_INPUT, err));
    return md_job_keep(job, "gmx pull start", pulling->starts.at, count * sizeof(double), err);
}

static md_status read_all(pull_reader *in, md_ledger *ledger, md_error *err)
{
    MD_TRY(pull_index_keys(in, err));
    MD_TRY(pull_read_groups(in, err));
    for (int number = 1; number <= in->session->mdp.pull_ncoords; number++)
        MD_TRY(read_coordinate(in, number, err));
    return settle_start(in->session, ledger, err);
}

md_status gromacs_add_pulling(gromacs_session *session, md_error *err)
{
    const gromacs_mdp *mdp = &session->mdp;
    if (!mdp->pull)
        return MD_OK;
    if (md_job_replicates(session->job))
        return mdp_fail(mdp, &mdp->pull, err, "cannot go with --replicate");
    md_ledger ledger = {0};
    pull_reader in = {session, .group = calloc((size_t)mdp->pull_ngroups + 1, sizeof *in.group)};
    const md_status status = in.group ? read_all(&in, &ledger, err) : md_out_of_memory(err);
    free(ledger.word), free(in.group);
    md_map_free(&in.keys);
    return status;
}

/* Moves the two groups of a constraint along `unit`, as a force would, so that its arm grows by `change`. */
static void part_groups(const md_system *system, const md_variable *variable, md_vec unit, double change,
                        md_vec *position)
{
    double give = 0;
    for (int pass = 0; pass < 2; pass++)
        for (int end = 0; end < 2; end++) {
            const md_selection *group = &system->selections.at[variable->operand[end]];
            double weight = 0;
            for (size_t m = group->first; m < group->first + group->count; m++)
                weight += system->members.at[m].weight;
            for (size_t m = group->first; m < group->first + group->count; m++) {
                const md_member *member = &system->members.at[m];
                const md_atom *atom = &system->atoms.at[member->atom];
                const double share = member->weight / weight,
                             yield = atom->fixed || !atom->mass ? 0 : share / atom->mass;
                if (!pass)
                    give += share * yield;
                else if (yield != 0)
                    position[member->atom] =
                        md_vec_step(position[member->atom], (end ? 1 : -1) * change * yield / give, unit);
            }
        }
}

static md_status meet_constraints(const gromacs_session *session, md_state *state, md_error *err)
{
    enum { MOST_ROUNDS = 200 };
    const md_system *system = &session->job->system;
    bool met = false;
    for (int round = 0; !met && round < MOST_ROUNDS; round++) {
        met = true;
        for (size_t i = 0; i < session->pulling.coordinates.count; i++) {
            const pull_coordinate *c = &session->pulling.coordinates.at[i];
            md_ledger ledger;
            if (c->type != PULL_CONSTRAINT)
                continue;
            const md_status status = md_find_variables(&ledger, system, state, err);
            if (status == MD_OK) {
                const md_variable_record *now = &ledger.variable[c->variable];
                const double miss = c->init + c->rate * gromacs_time(session, state->step) - now->value[0];
                part_groups(system, &system->variables.at[c->variable], now->gradient[0], miss,
                            state->position);
                met &= fabs(miss) < 1e-10;
            }
            free(ledger.word);
            MD_TRY(status);
        }
    }
    return met ? MD_OK
               : mdp_fail(&session->mdp, &session->mdp.pull, err, "has constraints that cannot all be met");
}

/* The velocities come from a step before, at which the constraints held too. */
md_status gromacs_constrain_pulling(gromacs_session *session, md_error *err)
{
    md_state *state = &session->job->state;
    const double dt = session->mdp.dt;
    bool any = false;
    for (size_t i = 0; i < session->pulling.coordinates.count; i++)
        any |= session->pulling.coordinates.at[i].type == PULL_CONSTRAINT;
    if (!any || !session->job->protocol.constrain_start)
        return MD_OK;
    MD_TRY(meet_constraints(session, state, err));
    md_state before = {state->atoms, state->velocity, .cell = state->cell, .step = state->step - 1};
    for (size_t a = 0; a < state->atoms; a++)
        before.position[a] = md_vec_step(state->position[a], session->job->system.atoms.at[a].fixed ? 0 : -dt,
                                         state->velocity[a]);
    MD_TRY(meet_constraints(session, &before, err));
    for (size_t a = 0; a < state->atoms; a++)
        state->velocity[a] = md_vec_scale(1 / dt, md_vec_sub(state->position[a], before.position[a]));
    return MD_OK;
}
