#include "model/units.h"
#include "terms/planes/view.h"
#include "terms/term.h"

#include <math.h>

static const struct {
    int32_t power;
    double repulsion, attraction;
} forms[] = {[MD_PLANES_9_3] = {3, MD_PI / 45, MD_PI / 6},
             [MD_PLANES_10_4] = {4, MD_PI / 5, MD_PI / 2},
             [MD_PLANES_12_6] = {6, 1, 1}};

static md_plane_atom constants_of(const md_system *system, const md_planes *planes, const md_atom *atom)
{
    md_plane_atom own = {0};
    for (int k = 0; k < 2; k++) {
        const md_lj lj = system->lj.at[(size_t)planes->lj_type[k] * system->lj_type_count + atom->lj_type];
        const double density = planes->form == MD_PLANES_12_6 ? 1 : planes->density[k];
        own.repulsion[k] = density * forms[planes->form].repulsion * lj.c12;
        own.attraction[k] = density * forms[planes->form].attraction * lj.c6;
    }
    return own;
}

static md_status create(void *own, const md_term_setting *setting, md_error *err)
{
    md_planes_view *view = own;
    const md_system *system = setting->system;
    const md_planes *planes = &setting->interactions->planes;
    if (planes->form == MD_PLANES_NONE)
        return MD_OK;
    for (int k = 0; k < 2; k++)
        if ((uint32_t)planes->lj_type[k] >= (uint32_t)system->lj_type_count || !(planes->height > 0) ||
            !isfinite(planes->density[k] + planes->linear_below))
            return md_fail(err, MD_BAD_INPUT,
                           "flat walls need a height, finite constants and Lennard-Jones types that exist");
    *view = (md_planes_view){.power = forms[planes->form].power,
                             .upper_word = md_term_sum_word(setting->sums, MD_SUM_UPPER_PLANE),
                             .height = planes->height,
                             .linear_below = planes->linear_below > 0 ? planes->linear_below : -INFINITY};
    md_plane_atom *atoms = md_memory_scratch(setting->memory, system->atoms.count, sizeof *atoms);
    for (int32_t a = 0; atoms && a < (int32_t)system->atoms.count; a++) {
        md_plane_atom *next = &atoms[view->count];
        *next = constants_of(system, planes, &system->atoms.at[setting->groups->input[a]]);
        next->atom = a;
        view->count += next->repulsion[0] != 0 || next->repulsion[1] != 0 || next->attraction[0] != 0 ||
                       next->attraction[1] != 0;
    }
    view->atom = md_memory_copy(setting->memory, atoms, view->count, sizeof *atoms);
    free(atoms);
    return MD_OK;
}

static md_term_needs needs(const void *own)
{
    return (md_term_needs){.acts = ((const md_planes_view *)own)->count > 0};
}

const md_force_term md_planes_term = {"flat walls", .create = create, .needs = needs,
                                      .objection = "is beyond a wall"};
