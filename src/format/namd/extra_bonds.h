/* extra_bonds.h: NAMD's extraBonds files: a bond, angle, dihedral, improper or wall to a line, on atoms
 * numbered from zero. They add to the energies of their kind, and exclude nothing. */
#ifndef ANYMD_FORMAT_NAMD_EXTRA_BONDS_H
#define ANYMD_FORMAT_NAMD_EXTRA_BONDS_H

#include "model/system.h"

/* Appends to the system's terms. */
md_status md_read_extra_bonds(md_system *system, const char *path, md_angle_form angle_form, md_error *err);

#endif
