#include "terms/grids/view.h"
#include "terms/term.h"

#include <math.h>

static md_status check_grid(const md_system *system, const md_grid *grid, md_error *err)
{
    const md_cell steps = {.edge = {grid->step[0], grid->step[1], grid->step[2]}};
    const bool all_periodic = grid->periodic[0] && grid->periodic[1] && grid->periodic[2];
    bool sound = md_cell_volume(&steps) > 0 && isfinite(md_cell_volume(&steps) + md_vec_length(grid->origin));
    double values = 1;
    for (int d = 0; d < 3; d++) {
        sound &= grid->points[d] >= 2 && (!grid->periodic[d] || grid->gap[d] > 0);
        values *= grid->points[d];
        if (grid->offset[d] != 0 && !all_periodic)
            return md_fail(err, MD_BAD_INPUT, "a grid with an offset must be periodic along all three axes");
    }
    if (!sound || (double)grid->first_value + values > (double)system->grid_values.count)
        return md_fail(err, MD_BAD_INPUT,
                       "a grid needs steps that span space, two points along each, and all its values");
    return MD_OK;
}

static md_status create(void *own, const md_term_setting *setting, md_error *err)
{
    md_grids_view *view = own;
    md_memory *memory = setting->memory;
    const md_system *system = setting->system;
    const size_t count = system->grid_atoms.count;
    if (!count)
        return MD_OK;
    if (system->grids.count > MD_MAX_MAPS || count > INT32_MAX / 2)
        return md_fail(err, MD_BAD_INPUT, "there may be %d grids, with 10^9 atoms in all", MD_MAX_MAPS);
    for (size_t g = 0; g < system->grids.count; g++)
        MD_TRY(check_grid(system, &system->grids.at[g], err));
    for (const md_grid_atom *atom = system->grid_atoms.at; atom < system->grid_atoms.at + count; atom++)
        if ((size_t)atom->atom >= system->atoms.count || (size_t)atom->grid >= system->grids.count)
            return md_fail(err, MD_BAD_INPUT, "a grid force names an atom or a grid that does not exist");
    md_grid_atom *atoms = md_memory_scratch(memory, count, sizeof *atoms);
    for (size_t a = 0; atoms && a < count; a++) {
        atoms[a] = system->grid_atoms.at[a];
        atoms[a].atom = setting->groups->internal[atoms[a].atom];
    }
    *view = (md_grids_view){
        (int32_t)count, md_memory_copy(memory, atoms, count, sizeof *atoms),
        md_memory_new(memory, system->grids.count, sizeof(md_placed_grid)),
        md_memory_copy(memory, system->grid_values.at, system->grid_values.count, sizeof(float))};
    free(atoms);
    return MD_OK;
}

static md_placed_grid placed(const md_grid *grid, const double scale[3])
{
    md_placed_grid own = {*grid, .middle = grid->origin, .scale = md_vec_of(scale[0], scale[1], scale[2]),
                          .energy_scale = scale[0] == scale[1] && scale[0] == scale[2] ? scale[0] : 0};
    md_cell_dual(&(md_cell){.edge = {grid->step[0], grid->step[1], grid->step[2]}}, own.to_index);
    for (int d = 0; d < 3; d++) {
        own.middle = md_vec_step(own.middle, 0.5 * (grid->points[d] - 1), grid->step[d]);
        own.per_gap[d] = grid->periodic[d] ? 1 / grid->gap[d] : 0;
        own.edge_slope[d] = grid->periodic[d] ? 1 / (1 + grid->gap[d]) : 0;
    }
    return own;
}

static void set_parameters(void *own, const md_term_setting *setting, const md_parameters *parameters)
{
    const md_grids_view *view = own;
    for (size_t g = 0; view->count && view->grid && g < setting->system->grids.count; g++) {
        const md_placed_grid grid = placed(&setting->system->grids.at[g], parameters->grid_scale[g]);
        md_memory_write(setting->memory, view->grid + g, &grid, sizeof grid);
    }
}

static md_term_needs needs(const void *own)
{
    return (md_term_needs){.acts = ((const md_grids_view *)own)->count > 0};
}

const md_force_term md_grids_term = {"grid forces", .create = create, .needs = needs,
                                     .set_parameters = set_parameters};
