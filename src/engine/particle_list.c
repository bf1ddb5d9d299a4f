#include "engine/particle_list.h"

#include "engine/internal.h"
#include "pairlist/fold.h"
#include "pairlist/rows.h"

#include <omp.h>
#include <string.h>

/* Nothing moves, and the shortest time step gets the shortest leashes. */
static const md_protocol standing_still = {
    .interactions = {.cutoff = MD_FOLDED_CUTOFF, .coulomb_cutoff = MD_FOLDED_CUTOFF},
    .timestep = 1e-6,
    .pair_interval = 1,
    .mesh_interval = 1};

static md_status make_stand_ins(md_system *system, size_t particles, md_error *err)
{
    system->lj_type_count = 1;
    MD_TRY(md_list_push(&system->lj, err, (md_lj){0}));
    MD_TRY(md_list_reserve(&system->atoms, particles, err));
    while (system->atoms.count < particles)
        system->atoms.at[system->atoms.count++] = (md_atom){.mass = 1};
    return MD_OK;
}

md_status md_particle_list_create(md_particle_list *list, size_t particles, double cutoff, double skin,
                                  const md_options *options, md_error *err)
{
    *list = (md_particle_list){.cutoff = cutoff, .skin = skin};
    if (particles < 1 || particles > MD_MAX_ATOMS)
        return md_fail(err, MD_BAD_INPUT, "a pair list has 1 to %d particles, not %zu", MD_MAX_ATOMS,
                       particles);
    if (!(cutoff >= 1e-40 && skin >= 0 && cutoff + skin <= 1e40))
        return md_fail(err, MD_BAD_INPUT, "the cutoff is from 1e-40 to 1e40, and the skin is not negative");
    MD_TRY(make_stand_ins(&list->system, particles, err));
    MD_TRY(md_state_create(&list->folded, particles, err));
    MD_TRY(md_state_create(&list->as_built, particles, err));
    md_options mixed = *options;
    mixed.double_precision = false;
    MD_TRY(md_simulation_create(&list->search, &list->system, &standing_still, &list->folded, &mixed, err));

    md_memory *memory = &list->memory;
    *memory = (md_memory){.device = list->search->memory.device, .shape = list->search->memory.shape};
    list->rows = (anymd_rows){.particles = (int32_t)particles,
                              .device = memory->device.host ? omp_get_num_devices() : memory->device.number,
                              .on_host = memory->device.host,
                              .position = md_memory_new(memory, particles, sizeof(md_vec))};
    return md_memory_status(memory, err);
}

static bool still_holds(const md_particle_list *list, const md_vec *position, const md_cell *cell)
{
    bool holds = list->built;
    for (int e = 0; e < 3; e++)
        holds &= md_vec_length(md_vec_sub(cell->edge[e], list->as_built.cell.edge[e])) == 0;
    double move[3];
    for (size_t p = 0; holds && p < list->as_built.atoms; p++)
        holds = 4 * anymd_difference(&list->rows, position[p].at, list->as_built.position[p].at, move) <=
                list->skin * list->skin;
    return holds;
}

static md_status build(md_particle_list *list, const md_vec *position, const md_cell *cell, md_error *err)
{
    md_simulation *sim = list->search;
    const double reach = list->cutoff + list->skin;
    MD_TRY(md_fold(&list->folded, position, cell, reach, err));
    MD_TRY(md_simulation_set_state(sim, &list->folded, err));
    md_launch launch = md_bare_launch(sim, MD_PHASE(REFRESH) | MD_PHASES(BIN, SEARCH));
    launch.rebuild = true;
    MD_TRY(md_engine_launch(sim, launch, NULL, err));

    md_vec dual[3];
    md_cell_dual(cell, dual);
    list->rows.periodic_edges = md_cell_periodic_edges(cell);
    memcpy(list->rows.edge, cell->edge, sizeof cell->edge);
    memcpy(list->rows.dual, dual, sizeof dual);
    const md_row_source source = {&sim->view.atoms, &sim->view.list, sim->control.slots,
                                  sim->atoms.groups.input};
    MD_TRY(md_rows_build(&list->rows, &list->memory, &source, reach, err));
    list->rows.builds++;
    list->as_built.cell = *cell;
    memcpy(list->as_built.position, position, list->as_built.atoms * sizeof *position);
    return MD_OK;
}

md_status md_particle_list_update(md_particle_list *list, const md_vec *position, const md_cell *cell,
                                  md_error *err)
{
    md_memory_write(&list->memory, (void *)list->rows.position, position,
                    list->as_built.atoms * sizeof *position);
    if (!still_holds(list, position, cell)) {
        list->built = false;
        MD_TRY(build(list, position, cell, err));
        list->built = true;
    }
    return md_memory_status(&list->memory, err);
}

void md_particle_list_free(md_particle_list *list)
{
    md_memory_release_all(&list->memory);
    md_simulation_destroy(list->search);
    md_state_free(&list->folded);
    md_state_free(&list->as_built);
    md_system_free(&list->system);
}
