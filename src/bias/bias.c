#include "bias/bias.h"

#include "model/bias.h"

#include <math.h>

static md_status check_well(const md_system *system, const md_well *well, md_error *err)
{
    const double *edge = well->edge;
    for (int a = 0; a < md_well_atoms(well); a++)
        if ((size_t)well->atom[a] >= system->atoms.count)
            return md_fail(err, MD_BAD_INPUT, "a restraint names an atom that does not exist");
    if (!(edge[0] <= edge[1] && edge[1] <= edge[2] && edge[2] <= edge[3] && edge[1] < INFINITY &&
          edge[2] > -INFINITY) ||
        !isfinite(well->k[0] + well->k[1]) || (md_well_atoms(well) == 4 && !isfinite(edge[1] + edge[2])) ||
        (unsigned)well->energy >= MD_E_COUNT)
        return md_fail(err, MD_BAD_INPUT,
                       "the restraint on atoms %d and %d needs finite constants and bounds that ascend",
                       well->atom[0] + 1, well->atom[1] + 1);
    return MD_OK;
}

static md_status copy_wells(md_bias_view *view, md_memory *memory, const md_system *system,
                            const md_groups *groups, bool skip_fixed, md_error *err)
{
    for (size_t w = 0; w < system->wells.count; w++)
        MD_TRY(check_well(system, &system->wells.at[w], err));
    md_well *wells = md_memory_scratch(memory, system->wells.count, sizeof *wells);
    for (size_t w = 0; wells && w < system->wells.count; w++) {
        md_well *well = &wells[view->wells];
        bool skipped = skip_fixed;
        *well = system->wells.at[w];
        for (int a = 0; a < md_well_atoms(well); a++) {
            skipped &= system->atoms.at[well->atom[a]].fixed;
            well->atom[a] = groups->internal[well->atom[a]];
        }
        view->wells += !skipped;
    }
    view->well = md_memory_copy(memory, wells, view->wells, sizeof *wells);
    free(wells);
    return MD_OK;
}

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
                                   md_biased_variable *variables, md_bias *biases, member_list *members,
                                   md_error *err)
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
        const int32_t count = biased->biases;
        *biased = (md_biased_variable){.variable = system->variables.at[v], .first_bias = placed};
        placed += count;
        for (int c = 0; c < md_variable_centres(biased->variable.form); c++)
            MD_TRY(weigh_centre(system, groups, biased, &biased->variable.centre[c], members, err));
    }
    for (size_t b = 0; b < system->biases.count; b++) {
        md_biased_variable *biased = &variables[system->biases.at[b].variable];
        biases[biased->first_bias + biased->biases++] = system->biases.at[b];
    }
    return MD_OK;
}

static md_status copy_variables(md_bias_view *view, md_memory *memory, const md_system *system,
                                const md_groups *groups, md_error *err)
{
    md_biased_variable *variables = calloc(system->variables.count + 1, sizeof *variables);
    md_bias *biases = calloc(system->biases.count + 1, sizeof *biases);
    member_list members = {0};
    const md_status status = variables && biases
                                 ? arrange_variables(system, groups, variables, biases, &members, err)
                                 : md_out_of_memory(err);
    if (status == MD_OK) {
        view->variables = (int32_t)system->variables.count;
        view->variable = md_memory_copy(memory, variables, system->variables.count, sizeof *variables);
        view->bias = md_memory_copy(memory, biases, system->biases.count, sizeof *biases);
        view->member = md_memory_copy(memory, members.at, members.count, sizeof *members.at);
        view->value = md_memory_new(memory, system->variables.count, sizeof(double));
    }
    free(variables);
    free(biases);
    md_list_free(&members);
    return status;
}

md_status md_bias_create(md_bias_view *view, md_memory *memory, const md_system *system,
                         const md_groups *groups, const md_interactions *interactions, md_error *err)
{
    if (system->wells.count)
        MD_TRY(copy_wells(view, memory, system, groups, interactions->skip_fixed_terms, err));
    if (system->variables.count || system->biases.count)
        MD_TRY(copy_variables(view, memory, system, groups, err));
    return md_memory_status(memory, err);
}

void md_bias_set_field(md_bias_view *view, const md_field *field)
{
    view->field = *field;
    view->has_field = !md_same_field(field, &(md_field){.per_cell = field->per_cell});
}

bool md_same_field(const md_field *a, const md_field *b)
{
    return a->per_cell == b->per_cell && a->strength[0] == b->strength[0] &&
           a->strength[1] == b->strength[1] && a->strength[2] == b->strength[2];
}

bool md_bias_acts(const md_bias_view *view)
{
    return view->wells || view->variables || view->has_field;
}
