#include "bonded/references.h"

#include "model/connectivity.h"

typedef struct {
    md_vec moment;
    double mass;
} centre;

/* A restrained virtual site must not leave its set without mass. */
static double weight_of(const md_system *system, int32_t atom)
{
    return system->atoms.at[atom].mass + 1e-12;
}

/* The point of each restraint that follows the cell. */
static void find_pivots(md_vec *pivot, md_memory *memory, const md_system *system, md_reference_rule rule)
{
    const md_position_restraint *given = system->position_restraints.at;
    int32_t *set = md_memory_scratch(memory, system->atoms.count, sizeof *set);
    centre *centres = md_memory_scratch(memory, system->atoms.count, sizeof *centres);
    bool *counted = md_memory_scratch(memory, system->atoms.count, sizeof *counted);
    const size_t count = set && centres && counted ? system->position_restraints.count : 0;
    if (count && rule == MD_REFERENCES_MOLECULES)
        md_find_molecules(system, set);
    for (size_t r = 0; r < count; r++) {
        centre *own = &centres[set[given[r].atom]];
        if (counted[given[r].atom]) /* an atom may have several restraints */
            continue;
        counted[given[r].atom] = true;
        own->moment = md_vec_step(own->moment, weight_of(system, given[r].atom), given[r].reference);
        own->mass += weight_of(system, given[r].atom);
    }
    for (size_t r = 0; r < count; r++) {
        const centre *own = &centres[set[given[r].atom]];
        pivot[r] = rule == MD_REFERENCES_SCALE ? md_vec_sub(given[r].reference, given[r].arm)
                                               : md_vec_scale(1 / own->mass, own->moment);
    }
    free(set);
    free(centres);
    free(counted);
}

void md_references_create(md_bonded_view *view, md_memory *memory, const md_system *system,
                          md_reference_rule rule, const md_cell *cell)
{
    const size_t count = system->position_restraints.count;
    md_position_restraint *restraints = md_memory_scratch(memory, count, sizeof *restraints);
    md_vec *pivot = md_memory_scratch(memory, count, sizeof *pivot), dual[3];
    const int edges = rule == MD_REFERENCES_STAY || !count ? 0 : md_cell_periodic_edges(cell);
    md_cell_dual(cell, dual);
    if (edges && pivot)
        find_pivots(pivot, memory, system, rule);
    for (size_t r = 0; restraints && pivot && r < count; r++) {
        const md_vec arm = md_vec_sub(pivot[r], cell->origin);
        restraints[r] = system->position_restraints.at[r];
        view->needs_full_kernels |= restraints[r].flat_bottomed;
        for (int e = 0; e < 3; e++) {
            pivot[r].at[e] = e < edges ? md_vec_dot(dual[e], arm) : 0;
            restraints[r].reference = md_vec_step(restraints[r].reference, -pivot[r].at[e], cell->edge[e]);
        }
    }
    view->restraints = md_memory_copy(memory, restraints, count, sizeof *restraints);
    view->pivots = edges ? md_memory_copy(memory, pivot, count, sizeof *pivot) : NULL;
    free(restraints);
    free(pivot);
}
