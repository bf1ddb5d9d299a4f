#include "terms/sphere/view.h"
#include "terms/term.h"
#include "terms/wall.h"

static md_status create(void *own, const md_term_setting *setting, md_error *err)
{
    const md_sphere *sphere = &setting->interactions->sphere;
    MD_TRY(md_check_walls(sphere->wall, sphere->centre, "spherical", err));
    *(md_sphere_view *)own = *sphere;
    return MD_OK;
}

static md_term_needs needs(const void *own)
{
    const md_sphere_view *view = own;
    return (md_term_needs){.acts = view->wall[0].k != 0 || view->wall[1].k != 0};
}

const md_force_term md_sphere_term = {"spherical walls", .create = create, .needs = needs};
