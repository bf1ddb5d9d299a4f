/* molecules.h: makes whole molecules follow a stretch of the cell, which by itself moves each group alone. */
#ifndef ANYMD_COUPLING_MONTE_CARLO_MOLECULES_H
#define ANYMD_COUPLING_MONTE_CARLO_MOLECULES_H

#include "atoms/groups.h"
#include "offload/memory.h"

/* A group of a molecule that has several. */
typedef struct {
    int32_t first_atom, type, molecule;
    double share; /* of the molecule's mass, for each unit of mass */
} md_joined_group;

/* Its buffers are freed with the others in `memory`. */
typedef struct {
    int64_t bodies; /* that follow the cell, each as a whole */
    int32_t groups, molecules;
    md_joined_group *group;
    int64_t *centres; /* two sets, used by turns: three fixed-point numbers for each molecule */
    int32_t turn;
    int64_t build; /* of the device's data, that they belong to */
} md_molecules;

/* Lists them, unless that has been done for this build. In a molecule with a fixed atom, each free group
 * follows the cell alone. */
void md_molecules_prepare(md_molecules *molecules, md_memory *memory, const md_system *system,
                          const md_groups *groups, int64_t build);

/* Moves the groups so that, once each axis has grown by this share, every molecule has its old shape. */
void md_molecules_anticipate(md_molecules *molecules, md_memory *memory, const md_atom_view *atoms,
                             md_vec growth);

#endif
