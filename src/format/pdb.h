/* pdb.h: the atom records of PDB files. Atoms are matched by order, so serial numbers are never read. */
#ifndef ANYMD_FORMAT_PDB_H
#define ANYMD_FORMAT_PDB_H

#include "format/output.h"
#include "model/cell.h"
#include "model/system.h"

typedef enum { MD_PDB_X, MD_PDB_Y, MD_PDB_Z, MD_PDB_OCCUPANCY, MD_PDB_BETA, MD_PDB_COLUMNS } md_pdb_column;

typedef struct {
    double column[MD_PDB_COLUMNS];  /* the last two are zero if blank and NaN if they are not numbers */
    char name[5], chain, alternate; /* the last is the mark of another location */
    uint32_t line;
} md_pdb_atom;

typedef MD_LIST(md_pdb_atom) md_pdb;

/* Reads the first model, which must have the system's atoms: as many, and hydrogens in the same places.
 * An END among them is passed over, so files may be joined. The caller frees the list even after a failure.
 * Without a system, any atoms will do. */
md_status md_read_pdb(md_pdb *pdb, const char *path, const md_system *system, md_error *err);

/* How many atoms have another name than in the system. */
size_t md_pdb_renamed_atoms(const md_pdb *pdb, const md_system *system);

md_vec md_pdb_position(const md_pdb_atom *atom);

/* Chain, occupancy and beta repeat those of `columns`, which may be empty. Large values lose decimals, so
 * that no field overflows. `cell` may be NULL. */
md_status md_write_pdb(md_output *output, const char *remark, const md_system *system, const md_vec *values,
                       const md_cell *cell, const md_pdb *columns, md_error *err);

#endif
