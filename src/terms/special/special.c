#include "terms/special/view.h"
#include "terms/term.h"

#include <math.h>

enum { MOST_MULTIPLES = 100 };

static bool has_valid_parameters(const md_system *system, const md_special *term)
{
    const double *p = term->parameter;
    if (!isfinite(p[0] + p[1] + p[2] + p[3] + p[4] + p[5]) || (unsigned)term->energy >= MD_E_COUNT)
        return false;
    switch (term->form) {
    case MD_SPECIAL_FENE:
        return p[1] > 0;
    case MD_SPECIAL_TABLE:
        return p[2] > 0 && term->points > 1 && term->first_point >= 0 &&
               (size_t)term->first_point + (size_t)term->points <= system->table_points.count;
    case MD_SPECIAL_ALIGNMENT:
        return p[2] == rint(p[2]) && fabs(p[2]) <= MOST_MULTIPLES;
    default:
        return true;
    }
}

static md_status check_term(const md_system *system, const md_special *term, md_error *err)
{
    for (int a = 0; a < md_special_atoms(term->atom); a++)
        if ((size_t)term->atom[a] >= system->atoms.count)
            return md_fail(err, MD_BAD_INPUT, "a term names an atom that does not exist");
    return has_valid_parameters(system, term)
               ? MD_OK
               : md_fail(err, MD_BAD_INPUT,
                         "the term on atoms %d and %d has a parameter that is out of range",
                         term->atom[0] + 1, term->atom[1] + 1);
}

/* The pairs of a set belong together. */
static bool is_skipped(const md_term_setting *setting, const md_special *term)
{
    bool skipped = setting->interactions->skip_fixed_terms && !md_is_pair_set(term->form) &&
                   term->form != MD_SPECIAL_FURTHER_PAIR;
    for (int a = 0; a < md_special_atoms(term->atom); a++)
        skipped &= setting->system->atoms.at[term->atom[a]].fixed;
    return skipped;
}

static md_special for_device(const md_term_setting *setting, md_special term)
{
    double *p = term.parameter;
    for (int a = 0; a < md_special_atoms(term.atom); a++)
        term.atom[a] = setting->groups->internal[term.atom[a]];
    if (term.form == MD_SPECIAL_RESTRICTED || term.form == MD_SPECIAL_ALIGNMENT)
        p[3] = sin(p[1]), p[1] = cos(p[1]);
    if (term.form == MD_SPECIAL_BARE_PAIR)
        p[0] *= setting->interactions->coulomb_constant;
    return term;
}

static md_status create(void *own, const md_term_setting *setting, md_error *err)
{
    md_special_view *view = own;
    const md_system *system = setting->system;
    if (!system->specials.count)
        return MD_OK;
    for (size_t t = 0; t < system->specials.count; t++) {
        MD_TRY(check_term(system, &system->specials.at[t], err));
        if (md_is_pair_set(system->specials.at[t].form) && !view->violation_word)
            view->violation_word = md_term_sum_word(setting->sums, MD_SUM_VIOLATIONS);
    }
    md_special *terms = md_memory_scratch(setting->memory, system->specials.count, sizeof *terms);
    for (size_t t = 0; terms && t < system->specials.count; t++)
        if (!is_skipped(setting, &system->specials.at[t]))
            terms[view->count++] = for_device(setting, system->specials.at[t]);
    view->term = md_memory_copy(setting->memory, terms, view->count, sizeof *terms);
    view->table_points = md_memory_copy(setting->memory, system->table_points.at, system->table_points.count,
                                        sizeof(md_table_point));
    free(terms);
    return MD_OK;
}

static md_term_needs needs(const void *own)
{
    const md_special_view *view = own;
    return (md_term_needs){.acts = view->count > 0};
}

const md_force_term md_special_term = {"special bonded", .create = create, .needs = needs};
