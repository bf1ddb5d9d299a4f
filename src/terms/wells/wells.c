#include "model/bias.h"
#include "terms/term.h"
#include "terms/wells/view.h"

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

static md_status create(void *own, const md_term_setting *setting, md_error *err)
{
    md_wells_view *view = own;
    md_memory *memory = setting->memory;
    const md_system *system = setting->system;
    if (!system->wells.count)
        return MD_OK;
    for (size_t w = 0; w < system->wells.count; w++)
        MD_TRY(check_well(system, &system->wells.at[w], err));
    md_well *wells = md_memory_scratch(memory, system->wells.count, sizeof *wells);
    for (size_t w = 0; wells && w < system->wells.count; w++) {
        md_well *well = &wells[view->count];
        bool skipped = setting->interactions->skip_fixed_terms;
        *well = system->wells.at[w];
        for (int a = 0; a < md_well_atoms(well); a++) {
            skipped &= system->atoms.at[well->atom[a]].fixed;
            well->atom[a] = setting->groups->internal[well->atom[a]];
        }
        view->count += !skipped;
    }
    view->well = md_memory_copy(memory, wells, view->count, sizeof *wells);
    view->weights = (int32_t)system->well_weights.count;
    view->weight = md_memory_copy(memory, system->well_weights.at, view->weights, sizeof(md_weight_point));
    free(wells);
    return MD_OK;
}

static md_term_needs needs(const void *own)
{
    const md_wells_view *view = own;
    return (md_term_needs){.acts = view->count > 0};
}

const md_force_term md_wells_term = {"wells", .create = create, .needs = needs};
