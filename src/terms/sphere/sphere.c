#include "terms/sphere/view.h"
#include "terms/term.h"

#include <math.h>

enum { HIGHEST_EXPONENT = 64 };

static md_status create(void *own, const md_term_setting *setting, md_error *err)
{
    const md_sphere *sphere = &setting->interactions->sphere;
    for (const md_wall *wall = sphere->wall; wall < sphere->wall + 2; wall++)
        if (wall->k != 0 && !(isfinite(wall->k + wall->radius + md_vec_length(sphere->centre)) &&
                              wall->radius >= 0 && wall->exponent >= 1 && wall->exponent <= HIGHEST_EXPONENT))
            return md_fail(err, MD_BAD_INPUT,
                           "a spherical wall needs finite constants and an exponent from 1 to %d",
                           HIGHEST_EXPONENT);
    *(md_sphere_view *)own = *sphere;
    return MD_OK;
}

static md_term_needs needs(const void *own)
{
    const md_sphere_view *view = own;
    return (md_term_needs){.acts = view->wall[0].k != 0 || view->wall[1].k != 0};
}

const md_force_term md_sphere_term = {"spherical walls", .create = create, .needs = needs};
