#include "terms/cylinder/view.h"
#include "terms/term.h"
#include "terms/wall.h"

#include <math.h>

static md_term_needs needs(const void *own)
{
    return (md_term_needs){.acts = md_cylinder_acts(own)};
}

static md_status create(void *own, const md_term_setting *setting, md_error *err)
{
    const md_cylinder *cylinder = &setting->interactions->cylinder;
    MD_TRY(md_check_walls(cylinder->side, cylinder->centre, "cylindrical", err));
    MD_TRY(md_check_walls(cylinder->end, cylinder->centre, "cylindrical", err));
    if (md_cylinder_acts(cylinder) && !(fabs(md_vec_length(cylinder->axis) - 1) < 1e-9))
        return md_fail(err, MD_BAD_INPUT, "a cylinder's axis must be a unit vector");
    *(md_cylinder_view *)own = *cylinder;
    return MD_OK;
}

const md_force_term md_cylinder_term = {"cylindrical walls", .create = create, .needs = needs};
