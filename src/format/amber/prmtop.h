/* prmtop.h: Amber topologies, chamber's and those of Amber 6 included. A section that may carry an energy
 * which the model lacks stops the reader by name. */
#ifndef ANYMD_FORMAT_AMBER_PRMTOP_H
#define ANYMD_FORMAT_AMBER_PRMTOP_H

#include "model/system.h"

typedef enum {
    MD_EXCLUSIONS_COMPLETED, /* the file's list, and what it leaves out of 1-4 pairs and extra points */
    MD_EXCLUSIONS_LISTED,    /* the file's list alone */
    /* The ends of every bond, angle and torsion, with the extra points that they carry. A chamber file keeps
       its list. */
    MD_EXCLUSIONS_DERIVED
} md_exclusion_source;

typedef struct {
    bool uniform_14;          /* scale every 1-4 pair by the two factors below, not by the file's own */
    double coulomb_14, lj_14; /* multipliers, such as 1/1.2 and 1/2 */
    bool ignore_c4;
    bool flexible_water;
    md_exclusion_source exclusions;
    double rounding_charge; /* e; a net charge up to this is taken off all atoms evenly */
} md_prmtop_options;

typedef struct {
    int32_t atomic_number;       /* zero if unknown */
    char tree[5];                /* M, S, B, E, 3 and so on */
    double gb_radius, gb_screen; /* zero if the file has none */
} md_prmtop_atom;

typedef struct {
    double least, most;
} md_prmtop_range;

/* What a prmtop holds beyond the system. */
typedef struct {
    char title[81];
    bool chamber;
    double coulomb_constant; /* the one with which the file stores its charges */
    int box;                 /* 0 none, 1 rectangular, 2 truncated octahedron, 3 triclinic */
    bool has_c4;
    double net_charge;         /* as the file has it */
    size_t dropped_exclusions; /* of the file's list, when they are derived */
    bool needs_rigid_water;    /* five-site water: its sites are placed for the rigid geometry */

    MD_LIST(md_prmtop_atom) atoms;
    MD_LIST(int32_t) molecule_sizes; /* consecutive atoms; empty if the file has none that add up */
    MD_LIST(md_lj) lj_14;            /* like the system's table, before scaling */

    /* The file's own multipliers, over the pairs on which they have an effect; least > most if none. */
    md_prmtop_range coulomb_14_range, lj_14_range;

    /* How many terms, at the front of each of the system's lists, the file lists as holding hydrogen. */
    size_t hydrogen_bonds, hydrogen_angles, hydrogen_torsions;
} md_prmtop;

/* Bonds are all flexible. Water has two bonds and an angle or three bonds, as in the file, but its H-H bond
 * is never a link. An extra point becomes a site that is linked to its atom and has no bonded terms.
 * Torsions without a force constant give only their 1-4 pair. On failure nothing needs freeing. */
md_status md_prmtop_read(const char *path, const md_prmtop_options *options, md_system *system,
                         md_prmtop *prmtop, md_error *err);
void md_prmtop_free(md_prmtop *prmtop);

#endif
