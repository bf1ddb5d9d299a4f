#include "terms/variables/layout.h"

#include "model/bias.h"
#include "model/connectivity.h"

#include <string.h>

enum { LARGE_SELECTION = 128 }; /* atoms */

/* Selections, variables and biases are numbered as one series of items, in that order. */
typedef struct {
    const md_system *system;
    int32_t first_variable, first_bias, count;
    int32_t *root;
} items;

static void join_items(const items *all)
{
    const md_system *system = all->system;
    for (int32_t i = 0; i < all->count; i++)
        all->root[i] = i;
    for (int32_t s = 0; s < all->first_variable; s++)
        if (md_is_fitted(&system->selections.at[s]))
            md_join_sets(all->root, s, system->selections.at[s].fit.frame);
    for (int32_t i = all->first_variable; i < all->first_bias; i++) {
        const md_variable *variable = &system->variables.at[i - all->first_variable];
        for (int k = 0; k < variable->operands; k++)
            md_join_sets(all->root, i,
                         variable->operand[k] + (md_is_formula(variable->form) ? all->first_variable : 0));
    }
    for (int32_t i = all->first_bias; i < all->count; i++) {
        const md_bias *bias = &system->biases.at[i - all->first_bias];
        for (int d = 0; d < bias->dimensions; d++)
            md_join_sets(all->root, i, all->first_variable + bias->variable[d]);
    }
}

/* Puts each item's set in place of its root, and returns the number of sets. A root is its lowest member. */
static int32_t number_sets(const items *all)
{
    int32_t sets = 0;
    for (int32_t i = 0; i < all->count; i++)
        all->root[i] = md_find_set(all->root, i);
    for (int32_t i = 0; i < all->count; i++)
        all->root[i] = all->root[i] == i ? sets++ : all->root[all->root[i]];
    return sets;
}

static void describe_item(const items *all, int32_t i, md_set_view *set)
{
    const md_system *system = all->system;
    if (i < all->first_variable) {
        set->large |= system->selections.at[i].count > LARGE_SELECTION;
    } else if (i < all->first_bias) {
        const md_variable *variable = &system->variables.at[i - all->first_variable];
        set->has_pairs |= md_sums_pairs(variable->form);
        set->needs_forces |= variable->total.wanted && variable->form != MD_VARIABLE_EXTENDED;
    } else {
        const md_bias_kind kind = system->biases.at[i - all->first_bias].kind;
        set->has_hills |= kind == MD_BIAS_HILLS;
        set->has_constraints |= kind == MD_BIAS_CONSTRAINT;
        set->needs_forces |= set->has_constraints;
    }
}

static void fill_sets(const items *all, md_set_view *set, int32_t sets, int32_t *order)
{
    for (int32_t i = 0; i < all->count; i++)
        set[all->root[i]].end++;
    for (int32_t s = 0, placed = 0; s < sets; s++) {
        const int32_t size = set[s].end;
        set[s].selections = set[s].variables = set[s].biases = set[s].end = placed;
        placed += size;
    }
    for (int32_t i = 0; i < all->count; i++) {
        md_set_view *own = &set[all->root[i]];
        order[own->end++] = i - (i >= all->first_bias       ? all->first_bias
                                 : i >= all->first_variable ? all->first_variable
                                                            : 0);
        own->variables += i < all->first_variable;
        own->biases += i < all->first_bias;
        describe_item(all, i, own);
    }
}

static void fill_selection(const md_system *system, const md_groups *groups, md_selection_view *selection,
                           md_member_view *member, md_vec *reference)
{
    md_selection *given = &selection->given;
    const md_member *from = system->members.at + given->first;
    double weight = 0;
    for (size_t m = 0; m < given->count; m++) {
        weight += from[m].weight;
        selection->reference_mean =
            md_vec_step(selection->reference_mean, 1 / (double)given->count, from[m].reference);
    }
    for (size_t m = 0; m < given->count; m++) {
        const md_atom *atom = &system->atoms.at[from[m].atom];
        const int32_t *image = from[m].image, number = groups ? groups->internal[from[m].atom] : from[m].atom;
        member[m] = (md_member_view){number,
                                     groups ? (int32_t)md_groups_find(groups, number) : 0,
                                     {{(int16_t)image[0], (int16_t)image[1], (int16_t)image[2]}},
                                     from[m].weight / weight};
        reference[m] = md_vec_sub(from[m].reference, selection->reference_mean);
        selection->reference2 += md_vec_dot(reference[m], reference[m]);
        selection->inverse_mass +=
            atom->fixed || !atom->mass ? 0 : member[m].share * member[m].share / atom->mass;
    }
    if (groups && given->imaging != MD_IMAGES_BY_PHASE)
        given->anchor = groups->internal[given->anchor];
}

static void mark_needs(const md_system *system, md_selection_view *selection, const md_vec *reference)
{
    for (size_t s = 0; s < system->selections.count; s++) {
        md_selection *given = &selection[s].given;
        selection[s].has_virial = true;
        if (!md_is_fitted(given)) {
            given->fit.frame = (int32_t)s;
            continue;
        }
        md_selection_view *frame = &selection[given->fit.frame];
        selection[s].has_shape = frame->has_shape = true;
        frame->has_rotation |= given->fit.turns;
        for (size_t m = 0; frame->given.count == given->count && m < given->count; m++)
            md_tensor_add_outer(&selection[s].overlap, 1, reference[frame->given.first + m],
                                reference[given->first + m]);
    }
    for (size_t v = 0; v < system->variables.count; v++) {
        const md_variable *variable = &system->variables.at[v];
        for (int k = 0; !md_is_formula(variable->form) && k < variable->operands; k++) {
            md_selection_view *own = &selection[variable->operand[k]];
            own->has_shape |= variable->form >= MD_VARIABLE_DEVIATION;
            own->has_rotation |= md_is_rotation(variable->form);
            own->has_virial &= variable->virial == MD_VIRIAL_OF_ATOMS && !md_sums_pairs(variable->form);
        }
    }
}

/* The next part of a buffer, filled from `from` unless that is NULL. Without a buffer, it only counts. */
static void *carve(char *buffer, size_t *used, const void *from, size_t count, size_t size)
{
    char *part = buffer ? buffer + *used : NULL;
    if (part && from && count)
        memcpy(part, from, count * size);
    *used += (count * size + 7) / 8 * 8;
    return part;
}

static void carve_parts(md_variables_view *view, const items *all, char *buffer)
{
    const md_system *system = all->system;
    size_t *used = &view->described_bytes;
    *used = 0;
    view->set = carve(buffer, used, NULL, (size_t)view->sets, sizeof *view->set);
    view->order = carve(buffer, used, NULL, (size_t)all->count, sizeof *view->order);
    view->selection = carve(buffer, used, NULL, system->selections.count, sizeof *view->selection);
    view->variable =
        carve(buffer, used, system->variables.at, system->variables.count, sizeof *view->variable);
    view->bias = carve(buffer, used, NULL, system->biases.count, sizeof *view->bias);
    view->shares =
        carve(buffer, used, system->bias_shares.at, system->bias_shares.count, sizeof *view->shares);
    view->weight =
        carve(buffer, used, system->well_weights.at, system->well_weights.count, sizeof *view->weight);
}

static md_status fill_view(md_variables_view *view, size_t members, const items *all, const md_groups *groups,
                           md_error *err)
{
    const md_system *system = all->system;
    join_items(all);
    view->sets = number_sets(all);
    view->weights = (int32_t)system->well_weights.count;
    carve_parts(view, all, NULL);
    carve_parts(view, all, calloc(view->described_bytes + 1, 1));
    view->member = calloc(members + 1, sizeof *view->member);
    view->reference = calloc(members + 1, sizeof *view->reference);
    if (!view->set || !view->member || !view->reference)
        return md_out_of_memory(err);
    fill_sets(all, view->set, view->sets, view->order);
    for (size_t s = 0, first = 0; s < system->selections.count; first += system->selections.at[s++].count) {
        view->selection[s].given = system->selections.at[s];
        fill_selection(system, groups, &view->selection[s], view->member + first, view->reference + first);
        view->selection[s].given.first = first;
    }
    mark_needs(system, view->selection, view->reference);
    for (int32_t s = 0; s < view->sets; s++)
        view->needs_forces |= view->set[s].needs_forces;
    return MD_OK;
}

md_status md_lay_out_variables(md_variables_view *view, size_t *members, const md_system *system,
                               const md_groups *groups, md_error *err)
{
    *view = (md_variables_view){0};
    MD_TRY(md_check_variables(system, err));
    *members = 0;
    for (size_t s = 0; s < system->selections.count; s++)
        *members += system->selections.at[s].count;
    if (*members > MD_MAX_ATOMS)
        return md_fail(err, MD_BAD_INPUT, "collective variables hold at most %d atoms in all", MD_MAX_ATOMS);
    items all = {.system = system, .first_variable = (int32_t)system->selections.count};
    all.first_bias = all.first_variable + (int32_t)system->variables.count;
    all.count = all.first_bias + (int32_t)system->biases.count;
    all.root = calloc((size_t)all.count + 1, sizeof *all.root);
    const md_status status = all.root ? fill_view(view, *members, &all, groups, err) : md_out_of_memory(err);
    free(all.root);
    return status;
}

void md_free_variables_layout(md_variables_view *view)
{
    free(view->set), free(view->member), free(view->reference);
}
