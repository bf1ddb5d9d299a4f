#include "model/units.h"
#include "terms/slab/view.h"
#include "terms/term.h"

#include <math.h>

#define ROUNDING_CHARGE 1e-4 /* e; a net charge below this counts as none */

static md_status create(void *own, const md_term_setting *setting, md_error *err)
{
    const md_interactions *in = setting->interactions;
    if (in->slab.height == 0)
        return MD_OK;
    if (in->coulomb_form != MD_COULOMB_EWALD)
        return md_fail(err, MD_BAD_INPUT, "the correction for a slab needs an Ewald sum");
    double charge = 0;
    for (size_t a = 0; a < setting->system->atoms.count; a++)
        charge += setting->system->atoms.at[a].charge;
    md_slab_view *view = own;
    *view = (md_slab_view){
        2 * MD_PI * in->coulomb_constant, fabs(charge) > ROUNDING_CHARGE ? charge : 0, in->slab.height,
        .dipole = md_memory_new(setting->memory, (size_t)setting->memory->device.teams, sizeof(double))};
    for (int d = 0; d < 3; d++)
        view->dipole_word[d] = md_term_sum_word(setting->sums, MD_SUMS_OF_DIPOLE[d]);
    return MD_OK;
}

static md_term_needs needs(const void *own)
{
    return (md_term_needs){.acts = ((const md_slab_view *)own)->height != 0};
}

const md_force_term md_slab_term = {"slab correction", .create = create, .needs = needs};
