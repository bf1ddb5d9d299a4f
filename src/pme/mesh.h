/* mesh.h: gives a mesh plan its buffers, matrices and tiles on the device. */
#ifndef ANYMD_PME_MESH_H
#define ANYMD_PME_MESH_H

#include "atoms/view.h"
#include "model/units.h"
#include "offload/memory.h"
#include "pairlist/view.h"
#include "pme/view.h"

/* What mesh and pair work cost on this device, for md_mesh_plan_tuned. */
md_mesh_costs md_mesh_device_costs(const md_memory *memory, size_t atoms);

/* What a mesh of dispersion has in place of the Coulomb constant. */
#define MD_DISPERSION_CONSTANT (-1 / (4 * MD_PI))

/* Destroy the mesh whatever the result. */
md_status md_mesh_create(md_mesh_view *view, md_memory *memory, const md_mesh_plan *plan,
                         const md_system *system, double coulomb_constant, md_error *err);
void md_mesh_destroy(md_mesh_view *view, const md_memory *memory);

/* Chooses the spreading blocks. Call it whenever the sorting grid changes. Unless
 * it is `alone`, a mesh leaves half of a GPU to another. */
void md_mesh_fit(md_mesh_view *view, md_memory *memory, const md_list_view *list, const md_atom_view *atoms,
                 bool alone);

/* These two make a mesh for a part of a system from a copy of the view. The first gives it grids of its own.
 * The second has it spread only a run of the sort's rows, which hold so many atoms. */
void md_mesh_allocate(md_mesh_view *view, md_memory *memory);
void md_mesh_keep_rows(md_mesh_view *view, md_memory *memory, int first, int count, int atoms);

#endif
