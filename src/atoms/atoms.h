/* atoms.h: puts the atoms on the device, and carries vectors between input order and the device's. */
#ifndef ANYMD_ATOMS_ATOMS_H
#define ANYMD_ATOMS_ATOMS_H

#include "atoms/groups.h"
#include "model/state.h"
#include "offload/memory.h"

typedef struct {
    md_groups groups;
    /* Lennard-Jones types as kernels number them: equal ones merged, and zero for inert ones. */
    int32_t lj_types;
    int32_t *kernel_type; /* by the system's type */
    md_vec *staging;      /* one vector per atom */
} md_atoms;

/* Leaves the slot arrays to the pair list. Free the atoms whatever the result. */
md_status md_atoms_create(md_atoms *atoms, md_atom_view *view, md_memory *memory, const md_system *system,
                          md_error *err);
void md_atoms_free(md_atoms *atoms);

/* Leaves the centre along edges that are not periodic to the pair list. */
void md_atoms_set_cell(md_atom_view *view, const md_cell *cell);

/* A group that the cell's boundary splits is made whole. */
void md_atoms_write_state(md_atoms *atoms, const md_atom_view *view, md_memory *memory,
                          const md_state *state);
void md_atoms_write(md_atoms *atoms, const md_atom_view *view, md_memory *memory, GLOBAL md_vec *to_device,
                    const md_vec *from);
void md_atoms_read(md_atoms *atoms, const md_atom_view *view, md_memory *memory, md_vec *to,
                   const GLOBAL md_vec *from_device);

/* The point itself if it is within sqrt(near2) of `other`, and otherwise its image beside that. */
static inline md_vec md_image_beside(md_vec point, md_vec other, const md_cell *cell, const md_vec dual[3],
                                     double near2)
{
    const md_vec arm = md_vec_sub(point, other);
    return md_vec_dot(arm, arm) > near2 ? md_vec_add(other, md_cell_reduce(cell, dual, arm)) : point;
}

#endif
