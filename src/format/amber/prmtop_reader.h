/* prmtop_reader.h: what the parts of the prmtop reader share while a file is read. */
#ifndef ANYMD_FORMAT_AMBER_PRMTOP_READER_H
#define ANYMD_FORMAT_AMBER_PRMTOP_READER_H

#include "format/amber/prmtop.h"
#include "format/amber/prmtop_sections.h"

/* Places in the POINTERS section, under Amber's names. */
enum {
    NATOM = 0,
    NTYPES = 1,
    NBONH = 2,
    NTHETH = 4,
    NPHIH = 6,
    NNB = 10,
    NRES = 11,
    NBONA = 12,
    NTHETA = 13,
    NPHIA = 14,
    NUMBND = 15,
    NUMANG = 16,
    NPTRA = 17,
    NATYP = 18,
    NPHB = 19,
    IFPERT = 20,
    IFBOX = 27,
    IFCAP = 29,
    POINTER_COUNT = 30
};

typedef struct {
    md_sections sections;
    size_t pointer[POINTER_COUNT];
    md_prmtop_options options;
    md_system *system;
    md_prmtop *prmtop;
    MD_LIST(md_atom_pair) ends; /* of all bonds, angles and torsions without an extra point */
    int32_t (*points)[2];       /* the extra points that each atom carries; -1 for none */
    md_map paired;              /* the 1-4 pairs so far */
} md_prmtop_reader;

/* Fills the sections from a file that has no flags, and whose text is open. */
md_status md_prmtop_read_old_layout(md_sections *sections, md_error *err);

/* Needs the atoms and both Lennard-Jones tables. */
md_status md_prmtop_read_bonded(md_prmtop_reader *reader, md_error *err);

/* Finds the hydrogens, links and sites, and takes the sites' bonds away. Needs the bonds and angles. */
md_status md_prmtop_connect(md_prmtop_reader *reader, md_error *err);

/* The pair, and those that the extra points of its atoms add. Returns how many there are. */
enum { MD_PRMTOP_WIDENED = 9 };
int md_prmtop_widen_pair(const md_prmtop_reader *reader, md_atom_pair pair,
                         md_atom_pair widened[MD_PRMTOP_WIDENED]);

/* Needs the bonded terms. */
md_status md_prmtop_read_exclusions(md_prmtop_reader *reader, md_error *err);

#endif
