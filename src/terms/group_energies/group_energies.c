#include "terms/group_energies/view.h"
#include "terms/term.h"

static void list_pairs(md_group_energies_view *view, md_memory *memory, const md_system *system,
                       const int32_t *internal)
{
    md_pair *pair = md_memory_scratch(memory, system->pairs.count + system->specials.count, sizeof *pair);
    if (!pair)
        return;
    for (size_t p = 0; p < system->pairs.count; p++)
        pair[view->pair_count++] = system->pairs.at[p];
    view->pairs_14 = view->pair_count;
    for (size_t s = 0; s < system->specials.count; s++) {
        const md_special *term = &system->specials.at[s];
        if (term->form == MD_SPECIAL_BARE_PAIR)
            pair[view->pair_count++] = (md_pair){
                {term->atom[0], term->atom[1]}, term->parameter[0], term->parameter[1], term->parameter[2]};
    }
    for (int p = 0; p < view->pair_count; p++)
        pair[p].atom[0] = internal[pair[p].atom[0]], pair[p].atom[1] = internal[pair[p].atom[1]];
    view->pair = md_memory_copy(memory, pair, view->pair_count, sizeof *pair);
    free(pair);
}

static md_status create(void *own, const md_term_setting *setting, md_error *err)
{
    md_group_energies_view *view = own;
    md_memory *memory = setting->memory;
    const md_system *system = setting->system;
    const md_interactions *in = setting->interactions;
    const int32_t *internal = setting->groups->internal;
    for (size_t a = 0; a < system->atoms.count; a++)
        view->groups = md_max(view->groups, system->atoms.at[a].energy_group + 1);
    if (view->groups < 2)
        return MD_OK;
    if (view->groups > MD_MAX_ENERGY_GROUPS)
        return md_fail(err, MD_BAD_INPUT, "there are at most %d energy groups", MD_MAX_ENERGY_GROUPS);
    if (in->solvent.form || in->pairs_follow_cutoff || in->skip_fixed_terms)
        return md_fail(err, MD_BAD_INPUT,
                       "energy groups cannot be combined with implicit solvent, 1-4 pairs that are cut off, "
                       "or fixed atoms whose terms are left out");
    int32_t *group = md_memory_scratch(memory, system->atoms.count, sizeof *group);
    for (size_t a = 0; group && a < system->atoms.count; a++)
        group[internal[a]] = system->atoms.at[a].energy_group;
    view->group = md_memory_copy(memory, group, system->atoms.count, sizeof *group);
    list_pairs(view, memory, system, internal);
    view->sums_per_team = md_divide_up(md_group_energy_word(0, view->groups, 0), MD_SUM_WORDS);
    view->sums = md_memory_new(memory, (size_t)memory->device.teams * view->sums_per_team, sizeof(md_sum));
    free(group);
    return MD_OK;
}

/* No step includes it. The engine launches it by itself when asked. */
static md_term_needs needs(const void *own)
{
    (void)own;
    return (md_term_needs){.acts = false};
}

const md_force_term md_group_energies_term = {"energy groups", .create = create, .needs = needs};
