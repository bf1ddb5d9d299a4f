/* particle_list.h: rows of neighbours for particles that are not atoms, from the engine's sort and search.
 * include/anymd/pair_list.h describes the calls. */
#ifndef ANYMD_ENGINE_PARTICLE_LIST_H
#define ANYMD_ENGINE_PARTICLE_LIST_H

#include "anymd/rows.h"
#include "engine/simulation.h"
#include "offload/memory.h"

typedef struct {
    double cutoff, skin;
    md_system system; /* of inert atoms, which stand in for the particles */
    md_state folded;
    md_simulation *search;

    md_memory memory; /* of the rows, on the search's device */
    anymd_rows rows;
    bool built;
    md_state as_built; /* positions and cell */
} md_particle_list;

/* The list must not move afterwards. Free it whatever the result. */
md_status md_particle_list_create(md_particle_list *list, size_t particles, double cutoff, double skin,
                                  const md_options *options, md_error *err);
md_status md_particle_list_update(md_particle_list *list, const md_vec *position, const md_cell *cell,
                                  md_error *err);
void md_particle_list_free(md_particle_list *list);

#endif
