#include "model/bias.h"
#include "terms/term.h"
#include "terms/variables/view.h"

#include <math.h>

typedef MD_LIST(md_weighted_member) member_list;

/* Appends the centre's members, and points it to them. Centres may share members in the system. */
static md_status weigh_centre(const md_system *system, const md_groups *groups, md_biased_variable *biased,
                              md_centre *centre, member_list *members, md_error *err)
{
    const bool rmsd = biased->variable.form == MD_VARIABLE_RMSD;
    if (centre->first > system->members.count || centre->count > system->members.count - centre->first ||
        (rmsd && !centre->count))
        return md_fail(err, MD_BAD_INPUT, "a collective variable lacks its atoms");
    double total = 0;
    md_vec mean = {0};
    for (size_t m = centre->first; m < centre->first + centre->count; m++) {
        const md_member *member = &system->members.at[m];
        if ((size_t)member->atom >= system->atoms.count)
            return md_fail(err, MD_BAD_INPUT, "a collective variable names an atom that does not exist");
        total += rmsd ? 1 : system->atoms.at[member->atom].mass;
        mean = md_vec_step(mean, 1 / (double)centre->count, member->reference);
    }
    if (centre->count && !(total > 0))
        return md_fail(err, MD_BAD_INPUT, "a collective variable has a group without mass");
    const size_t first = members->count;
    for (size_t m = centre->first; m < centre->first + centre->count; m++) {
        md_member member = system->members.at[m];
        const double weight = rmsd ? 1 : system->atoms.at[member.atom].mass;
        member.atom = groups->internal[member.atom];
        member.reference = md_vec_sub(member.reference, mean);
        biased->reference2 += md_vec_dot(member.reference, member.reference);
        MD_TRY(md_list_push(members, err, (md_weighted_member){member, weight / total}));
    }
    centre->first = first;
    return MD_OK;
}

static md_status arrange_variables(const md_system *system, const md_groups *groups,
                                   md_biased_variable *variables, member_list *members, md_error *err)
{
    for (size_t b = 0; b < system->biases.count; b++) {
        const md_bias *bias = &system->biases.at[b];
        if ((size_t)bias->variable >= system->variables.count || bias->steps < 0 ||
            !isfinite(bias->k[0] + bias->k[1] + bias->centre[0] + bias->centre[1]))
            return md_fail(err, MD_BAD_INPUT, "bias %zu needs a variable and finite constants", b + 1);
        variables[bias->variable].biases++;
    }
    int32_t placed = 0;
    for (size_t v = 0; v < system->variables.count; v++) {
        md_biased_variable *biased = &variables[v];
        biased->variable = system->variables.at[v];
        biased->first_bias = placed;
        placed += biased->biases;
        for (int c = 0; c < md_variable_centres(biased->variable.form); c++)
            MD_TRY(weigh_centre(system, groups, biased, &biased->variable.centre[c], members, err));
    }
    return MD_OK;
}

static md_status create(void *own, const md_term_setting *setting, md_error *err)
{
    md_variables_view *view = own;
    md_memory *memory = setting->memory;
    const md_system *system = setting->system;
    if (!system->variables.count && !system->biases.count)
        return MD_OK;
    md_biased_variable *variables = calloc(system->variables.count + 1, sizeof *variables);
    member_list members = {0};
    const md_status status = variables ? arrange_variables(system, setting->groups, variables, &members, err)
                                       : md_out_of_memory(err);
    if (status == MD_OK)
        *view = (md_variables_view){
            .count = (int32_t)system->variables.count,
            .lambda_slope_word = md_term_sum_word(setting->sums, "dH/dlambda"),
            .variable = md_memory_copy(memory, variables, system->variables.count, sizeof *variables),
            .member = md_memory_copy(memory, members.at, members.count, sizeof *members.at),
            .bias = md_memory_new(memory, system->biases.count, sizeof(md_bias)),
            .value = md_memory_new(memory, system->variables.count, sizeof(double))};
    free(variables);
    md_list_free(&members);
    return status;
}

/* Writes the biases in the order of their variables. */
static void set_parameters(void *own, const md_term_setting *setting, const md_parameters *parameters)
{
    md_variables_view *view = own;
    const md_system *system = setting->system;
    const size_t count = system->biases.count;
    if (!count)
        return;
    view->lambda = parameters->lambda;
    md_bias *biases = md_memory_scratch(setting->memory, count, sizeof *biases);
    size_t *place = md_memory_scratch(setting->memory, system->variables.count + 1, sizeof *place);
    for (size_t b = 0; place && b < count; b++)
        place[system->biases.at[b].variable + 1]++;
    for (size_t v = 0; place && v < system->variables.count; v++)
        place[v + 1] += place[v];
    for (size_t b = 0; biases && place && b < count; b++)
        biases[place[system->biases.at[b].variable]++] = md_bias_as_set(system, parameters, b);
    md_memory_write(setting->memory, view->bias, biases, count * sizeof *biases);
    free(biases);
    free(place);
}

static md_term_needs needs(const void *own)
{
    const md_variables_view *view = own;
    return (md_term_needs){.acts = view->count > 0};
}

const md_force_term md_variables_term = {"biases", create, needs, .set_parameters = set_parameters};
