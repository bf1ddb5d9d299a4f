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
} md_prmtop_reader;

/* Needs the atoms and both Lennard-Jones tables. */
md_status md_prmtop_read_bonded(md_prmtop_reader *reader, md_error *err);

/* Finds the hydrogens, links and sites, and takes the sites' bonds away. Needs the bonds and angles. */
md_status md_prmtop_connect(md_prmtop_reader *reader, md_error *err);

#endif
