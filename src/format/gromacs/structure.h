/* structure.h: coordinates in any of the text formats that grompp reads and mdrun writes. */
#ifndef ANYMD_FORMAT_GROMACS_STRUCTURE_H
#define ANYMD_FORMAT_GROMACS_STRUCTURE_H

#include "format/gromacs/gro.h"

#define MD_STRUCTURE_EXTENSIONS ".gro .g96 .pdb .brk .ent"

/* Reads the first frame of a PDB or GROMOS-96 file, as its extension says, or else of a .gro file. Free it
 * whatever the result. */
md_status md_structure_read(md_gro *structure, const char *path, md_error *err);

/* In the format that the output's extension names. A PDB file has no velocities. */
md_status md_structure_write(md_output *output, const char *title, const md_system *system,
                             const md_state *state, bool velocities, md_error *err);

#endif
