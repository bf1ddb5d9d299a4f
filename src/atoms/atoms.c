#include "atoms/atoms.h"

#include "atoms/networks.h"

#include "model/units.h"

#include <math.h>

typedef struct {
    int32_t atoms, type;
    bool solute;
} type_use;

static int commonest_first(const void *left, const void *right)
{
    const type_use *a = left, *b = right;
    return a->atoms != b->atoms ? b->atoms - a->atoms : a->type - b->type;
}

/* The commonest types get the lowest numbers, which the host looks up fastest. */
static md_status merge_lj_types(md_atoms *atoms, const md_system *system, md_error *err)
{
    const size_t types = system->lj_type_count;
    md_table rows = {.row_size = (types + 1) * sizeof(md_lj)};
    md_lj *row = calloc(types + 1, sizeof *row);
    type_use *use = calloc(types, sizeof *use);
    atoms->kernel_type = calloc(types, sizeof *atoms->kernel_type);
    int32_t zero;
    md_status status =
        row && use && atoms->kernel_type ? md_table_intern(&rows, row, &zero, err) : md_out_of_memory(err);
    if (status == MD_OK) {
        for (size_t a = 0; a < system->atoms.count; a++) {
            type_use *own = &use[system->atoms.at[a].lj_type];
            *own = (type_use){own->atoms + 1, system->atoms.at[a].lj_type, system->atoms.at[a].solute};
        }
        qsort(use, types, sizeof *use, commonest_first);
    }
    for (size_t i = 0; status == MD_OK && i < types && use[i].atoms; i++) {
        bool any = false;
        for (size_t j = 0; j < types && use[j].atoms; j++) {
            const md_lj lj = system->lj.at[use[i].type * types + use[j].type];
            const bool acts = lj.c12 != 0 || lj.c6 != 0 || lj.c4 != 0;
            row[j] = acts ? lj : (md_lj){0};
            any |= acts;
        }
        row[types].c12 = any && use[i].solute; /* whose coefficients will change apart from the others' */
        status = md_table_intern(&rows, row, &atoms->kernel_type[use[i].type], err);
    }
    atoms->lj_types = (int32_t)rows.rows;
    free(row);
    free(use);
    md_table_free(&rows);
    return status;
}

md_status md_atoms_create(md_atoms *atoms, md_atom_view *view, md_memory *memory, const md_system *system,
                          md_error *err)
{
    const size_t count = system->atoms.count;
    *atoms = (md_atoms){0};
    MD_TRY(md_groups_create(&atoms->groups, system, err));
    MD_TRY(merge_lj_types(atoms, system, err));
    const md_groups *groups = &atoms->groups;
    atoms->staging = md_memory_scratch(memory, count, sizeof(md_vec));
    double *charge = md_memory_scratch(memory, count, sizeof *charge);
    int32_t *type = md_memory_scratch(memory, count, sizeof *type);
    for (size_t a = 0; charge && type && a < count; a++) {
        const md_atom *atom = &system->atoms.at[groups->input[a]];
        charge[a] = md_plain_charge(atom->charge);
        type[a] = atoms->kernel_type[atom->lj_type] | (atom->fixed ? MD_TYPE_FIXED : 0);
    }
    *view = (md_atom_view){
        .count = (int32_t)count,
        .groups = (int32_t)groups->groups.count,
        .first_water = groups->first_water,
        .control = md_memory_new(memory, 1, sizeof(md_control)),
        .team_sums = md_memory_new(memory, (size_t)memory->device.teams * MD_SUMS, sizeof(md_sum)),
        .zone_notes = md_memory_new(memory, memory->device.teams, MD_ZONE_NOTE_BYTES),
        .position = md_memory_new(memory, count, sizeof(md_vec)),
        .velocity = md_memory_new(memory, count, sizeof(md_vec)),
        .output = md_memory_new(memory, count, sizeof(md_vec)),
        .group = md_memory_copy(memory, groups->groups.at, groups->groups.count, sizeof(md_int2)),
        .group_type =
            md_memory_copy(memory, groups->types.bytes.at, groups->types.rows, sizeof(md_group_type)),
        .charge = md_memory_copy_reals(memory, charge, count),
        .type = md_memory_copy(memory, type, count, sizeof *type),
        .slot = md_memory_new(memory, count, sizeof(int32_t)),
        .image = md_memory_new(memory, count, sizeof(md_image)),
        .anchor = md_memory_new(memory, count, 4 * memory->real_size),
        .sorted_position = md_memory_new(memory, count, sizeof(md_vec)),
        .sorted_velocity = md_memory_new(memory, count, sizeof(md_vec)),
    };
    free(charge);
    free(type);
    MD_TRY(md_networks_create(&view->networks, memory, system, groups, err));
    return md_memory_status(memory, err);
}

void md_atoms_free(md_atoms *atoms)
{
    md_groups_free(&atoms->groups);
    free(atoms->kernel_type);
    free(atoms->staging);
}

void md_atoms_set_cell(md_atom_view *view, const md_cell *cell)
{
    view->periodic_edges = md_cell_periodic_edges(cell);
    md_cell_dual(cell, view->cell.dual);
    for (int e = 0; e < 3; e++) {
        view->cell.edge[e] = cell->edge[e];
        if (e >= view->periodic_edges)
            view->cell.edge[e] = view->cell.dual[e] = md_vec_of(0, 0, 0);
        for (int axis = 0; axis < 3; axis++)
            view->cell.wave[e][axis] = md_number_of(2 * MD_PI * view->cell.dual[e].at[axis]);
    }
    view->cell.per_volume = md_number_of(view->periodic_edges == 3 ? 1 / md_cell_volume(cell) : 0);
    view->cell.origin = view->cell.center = cell->origin;
    view->cell.near2 = md_number_of(pow(md_cell_least_width(cell) / 2, 2));
}

void md_atoms_write_state(md_atoms *atoms, const md_atom_view *view, md_memory *memory, const md_state *state)
{
    const md_groups *groups = &atoms->groups;
    md_vec *staging = atoms->staging, dual[3];
    md_cell_dual(&state->cell, dual);
    for (size_t g = 0; g < groups->groups.count; g++) {
        const int first = groups->groups.at[g].x;
        for (int a = first; a < first + md_groups_type(groups, g)->size; a++)
            staging[a] =
                md_image_beside(state->position[groups->input[a]], state->position[groups->input[first]],
                                &state->cell, dual, view->cell.near2.in_double);
    }
    md_memory_write(memory, view->position, staging, state->atoms * sizeof *staging);
    for (size_t g = 0; g < groups->groups.count; g++) {
        const md_group_type *type = md_groups_type(groups, g);
        for (int m = 0, a = groups->groups.at[g].x; m < type->size; m++, a++)
            staging[a] = type->inverse_mass[m] > 0
                             ? md_without_axes(type->frozen_axes >> 3 * m, state->velocity[groups->input[a]])
                             : md_vec_of(0, 0, 0);
    }
    md_memory_write(memory, view->velocity, staging, state->atoms * sizeof *staging);
}

void md_atoms_write(md_atoms *atoms, const md_atom_view *view, md_memory *memory, GLOBAL md_vec *to_device,
                    const md_vec *from)
{
    for (int32_t a = 0; a < view->count; a++)
        atoms->staging[a] = from[atoms->groups.input[a]];
    md_memory_write(memory, to_device, atoms->staging, (size_t)view->count * sizeof *from);
}

void md_atoms_read(md_atoms *atoms, const md_atom_view *view, md_memory *memory, md_vec *to,
                   const GLOBAL md_vec *from_device)
{
    md_memory_read(memory, atoms->staging, from_device, (size_t)view->count * sizeof *to);
    for (int32_t a = 0; a < view->count; a++)
        to[a] = atoms->staging[atoms->groups.internal[a]];
}
