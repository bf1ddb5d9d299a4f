/* extra_bonds.h: NAMD's extraBonds files: a bond, angle, dihedral, improper or wall to a line, on atoms
 * numbered from zero. They add to the energies of their kind, and exclude nothing. */
#ifndef ANYMD_FORMAT_NAMD_EXTRA_BONDS_H
#define ANYMD_FORMAT_NAMD_EXTRA_BONDS_H

#include "model/system.h"

/* Appends to the system's terms. As in NAMD, a wall from 0 is a bond of length 0; each adds one to `springs`.
 */
md_status md_read_extra_bonds(md_system *system, const char *path, md_angle_form angle_form, size_t *springs,
                              md_error *err);

#endif
