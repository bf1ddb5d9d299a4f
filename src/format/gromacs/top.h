/* top.h: GROMACS topologies. */
#ifndef ANYMD_FORMAT_GROMACS_TOP_H
#define ANYMD_FORMAT_GROMACS_TOP_H

#include "format/gromacs/remarks.h"
#include "format/output.h"
#include "format/text.h"
#include "model/system.h"

typedef enum {
    MD_TOP_FLEXIBLE,
    MD_TOP_H_BONDS,
    MD_TOP_ALL_BONDS,
    MD_TOP_H_ANGLES,
    MD_TOP_ALL_ANGLES
} md_top_constraints;

typedef struct {
    size_t first, end;
} md_atom_range;

/* What couple-moltype does to a molecule type. The arrays are for states A and B. */
typedef struct {
    const char *molecule; /* NULL for none; "system" for all */
    bool charged[2], has_lj[2];
    bool inner_pairs_too;
} md_top_coupling;

/* What the topology has that the system does not show. The caller frees the list. */
typedef struct {
    MD_LIST(md_atom_range) restrained; /* the molecules that have position restraints */
    bool has_connections;              /* bonds without an energy */
    bool has_constraints;              /* other than [ settles ] */
    int32_t wall_type[2];              /* in the Lennard-Jones table, if there are walls */
    bool references_differ;            /* between states A and B */
} md_top_summary;

typedef struct {
    const char *path;
    const char *include_path; /* for includes: folders separated by colons, or NULL */
    const char *defines;      /* blank-separated -DNAME and -DNAME=VALUE, or NULL */
    md_top_constraints constraints;
    bool morse;   /* flexible bonds become Morse bonds, with the depths of edissoc.dat */
    size_t atoms; /* in the coordinates; any other number is refused before the molecules are copied */
    const md_word *wall_types; /* the names of two atom types, or NULL */

    bool changes; /* state B counts, and fills the lists of the system's alchemy; see md_alchemy_finish */
    md_top_coupling coupling;

    bool distance_restraints, orientation_restraints; /* are switched on; otherwise they are passed over */
    bool spreads_restraints_evenly;                   /* over their pairs, unless a restraint is of type 2 */
    double distance_restraint_constant;               /* kJ/mol/nm^2 */
    const char *const *tables; /* files whose names end as in _b0.xvg, _a1.xvg or _d2.xvg */
    size_t table_count;
    bool ewald;                /* under which a net charge earns a warning */
    bool keeps_constant_terms; /* those that virtual sites make constant */
    bool zero_for_missing;     /* parameters that the force field lacks */
    md_output *processed;      /* gets the lines after preprocessing; or NULL */
    /* Gets the warnings, and each kind of term that we lack; the system is then left without those terms.
     * If it is NULL, such terms are an error. */
    md_remarks *remarks;
    md_top_summary *summary; /* is filled in; or NULL */
} md_top_request;

/* Fills an empty system, which must be freed whatever the result. The references of position restraints are
 * left for the caller. Each exclusion is listed once. */
md_status md_top_read(md_system *system, const md_top_request *request, md_error *err);

#endif
