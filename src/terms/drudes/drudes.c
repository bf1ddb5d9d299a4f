#include "model/units.h"
#include "terms/drudes/view.h"
#include "terms/term.h"

#include <math.h>
#include <string.h>

#define DENSEST_PARENTS 0.09 /* per cubic Angstrom; a protein has 0.055 */
#define USUAL_LEASHES 1.5    /* A, of two parents together */

/* Every item begins with `atoms` atoms, which get the device's numbers. Returns NULL if there are no items.
 */
static void *copy_items(const md_term_setting *setting, const void *items, size_t given, size_t size,
                        int atoms, int32_t *count)
{
    char *copy = md_memory_scratch(setting->memory, given + 1, size);
    for (size_t i = 0; copy && i < given; i++) {
        int32_t *atom = memcpy(copy + *count * size, (const char *)items + i * size, size);
        bool skipped = setting->interactions->skip_fixed_terms;
        for (int a = 0; a < atoms; a++) {
            skipped &= setting->system->atoms.at[atom[a]].fixed;
            atom[a] = setting->groups->internal[atom[a]];
        }
        *count += !skipped;
    }
    void *on_device = *count ? md_memory_copy(setting->memory, copy, *count, size) : NULL;
    free(copy);
    return on_device;
}

#define COPY(list, counter)                                                                                  \
    copy_items(setting, system->list.at, system->list.count, sizeof *system->list.at,                        \
               sizeof system->list.at->atom / sizeof(int32_t), &(counter))

enum { OWNER = 1, PARTNER = 2 };

/* Leaves each factor only in the row of the owner's type, and notes the roles of each type. */
static void choose_owners(const md_system *system, const int32_t *population, double *factor, uint8_t *roles)
{
    const int32_t types = system->lj_type_count;
    for (int32_t a = 0; a < types; a++)
        for (int32_t b = 0; b < types; b++) {
            const bool owns = population[a] != population[b] ? population[a] < population[b] : a <= b;
            const size_t place = (size_t)a * types + b;
            factor[place] = owns && population[a] ? system->screening.at[place] : 0;
            if (factor[place] != 0)
                roles[a] |= OWNER, roles[b] |= PARTNER;
        }
}

static md_screened_atom *copy_screened(const md_term_setting *setting, const uint8_t *roles, int role,
                                       int32_t *count)
{
    const md_system *system = setting->system;
    const int32_t *internal = setting->groups->internal;
    md_screened_atom *list = md_memory_scratch(setting->memory, system->drudes.count, sizeof *list);
    for (const md_drude *d = system->drudes.at; list && d < system->drudes.at + system->drudes.count; d++) {
        const int32_t type = system->atoms.at[d->atom[0]].lj_type;
        if (roles[type] & role)
            list[(*count)++] = (md_screened_atom){
                {internal[d->atom[0]], internal[d->atom[1]]}, type, pow(d->polarisability, -1.0 / 6)};
    }
    md_screened_atom *on_device = md_memory_copy(setting->memory, list, *count, sizeof *list);
    free(list);
    return on_device;
}

static void create_screening(md_screening_view *view, const md_term_setting *setting)
{
    md_memory *memory = setting->memory;
    const md_system *system = setting->system;
    const size_t types = (size_t)(view->types = system->lj_type_count);
    int32_t *population = md_memory_scratch(memory, types, sizeof *population);
    uint8_t *roles = md_memory_scratch(memory, types, sizeof *roles);
    double *factor = md_memory_scratch(memory, types * types, sizeof *factor);
    if (population && roles && factor) {
        for (size_t d = 0; d < system->drudes.count; d++)
            population[system->atoms.at[system->drudes.at[d].atom[0]].lj_type]++;
        choose_owners(system, population, factor, roles);
        view->factor = md_memory_copy(memory, factor, types * types, sizeof *factor);
        view->owner = copy_screened(setting, roles, OWNER, &view->owners);
        view->partner = copy_screened(setting, roles, PARTNER, &view->partners);
    }
    free(population), free(roles), free(factor);
    view->cutoff = setting->interactions->drude.screening_cutoff;
    view->row_length =
        (int32_t)fmin(view->partners, DENSEST_PARENTS * 4 * MD_PI / 3 * pow(view->cutoff + USUAL_LEASHES, 3));
}

static md_status check(const md_system *system, const md_interactions *in, md_error *err)
{
    for (const md_drude *d = system->drudes.at; d < system->drudes.at + system->drudes.count; d++)
        if (!isfinite(d->k + d->polarisability) || !(d->polarisability > 0))
            return md_fail(err, MD_BAD_INPUT, "atom %d needs a positive polarisability and a finite spring",
                           d->atom[0] + 1);
    for (size_t t = 0; t < system->tholes.count; t++)
        if (!(system->tholes.at[t].range > 0))
            return md_fail(err, MD_BAD_INPUT, "the Thole factors of atoms %d and %d must have a positive sum",
                           system->tholes.at[t].atom[0] + 1, system->tholes.at[t].atom[2] + 1);
    if (system->screening.count && (system->screening.count != system->lj.count ||
                                    in->drude.screening_cutoff > fmax(in->cutoff, in->coulomb_cutoff)))
        return md_fail(err, MD_BAD_INPUT,
                       "screening needs a factor for every two types, and a cutoff within the pairs'");
    return MD_OK;
}

static md_status create(void *own, const md_term_setting *setting, md_error *err)
{
    md_drudes_view *view = own;
    const md_system *system = setting->system;
    const md_interactions *in = setting->interactions;
    if (!system->drudes.count)
        return MD_OK;
    MD_TRY(check(system, in, err));
    view->acts = true;
    view->coulomb_constant = in->coulomb_constant;
    view->wall = in->drude.wall, view->wall_k = in->drude.wall_k;
    view->spring = COPY(drudes, view->springs);
    view->anisotropy = COPY(anisotropies, view->anisotropies);
    view->thole = COPY(tholes, view->tholes);
    md_screening_view *screening = &view->screening;
    if (!system->screening.count || !(in->drude.screening_cutoff > 0))
        return MD_OK;
    create_screening(screening, setting);
    if ((double)screening->owners * screening->row_length + view->tholes > INT32_MAX / 2)
        return md_fail(err, MD_BAD_INPUT, "the cutoff of screening is too long for so many atoms");
    screening->row =
        md_memory_new(setting->memory, (size_t)screening->owners * screening->row_length, sizeof(int32_t));
    screening->listed = md_memory_new(setting->memory, screening->owners, sizeof(int32_t));
    return MD_OK;
}

static md_term_needs needs(const void *own)
{
    return (md_term_needs){.acts = ((const md_drudes_view *)own)->acts};
}

const md_force_term md_drudes_term = {
    "Drude terms", .create = create, .needs = needs,
    .objection = "has too many polarisable atoms around it to be screened from them"};
