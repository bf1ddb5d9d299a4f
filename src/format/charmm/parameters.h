/* parameters.h: CHARMM and X-PLOR force-field parameters, looked up by atom type. Units: model/units.h.
 * Type names ignore case. A later entry replaces an earlier one. */
#ifndef ANYMD_FORMAT_CHARMM_PARAMETERS_H
#define ANYMD_FORMAT_CHARMM_PARAMETERS_H

#include "format/text.h"
#include "model/map.h"
#include "model/system.h"

enum { MD_MAX_TORSION_TERMS = 12, MD_MAX_TYPE_NAMES = 60000 };

typedef enum {
    MD_PARAMETER_BOND,
    MD_PARAMETER_ANGLE,
    MD_PARAMETER_DIHEDRAL,
    MD_PARAMETER_IMPROPER,
    MD_PARAMETER_CMAP,
    MD_PARAMETER_PAIR,      /* NBFIX */
    MD_PARAMETER_SCREENING, /* NBTHOLE */
    MD_PARAMETER_KINDS
} md_parameter_kind;

typedef struct {
    double k, phase;
    int32_t n; /* zero for a harmonic term */
} md_torsion_term;

typedef union {
    struct {
        double k, rest, urey_bradley_k, urey_bradley_length;
    } spring;
    struct {
        int count;
        md_torsion_term term[MD_MAX_TORSION_TERMS];
    } torsion;
    md_cmap_grid cmap; /* within md_charmm_parameters.cmap_values */
    md_lj pair[2];     /* ordinary and 1-4 */
    double screening;
} md_parameter;

typedef struct {
    char name[9];
    bool has_lj;
    char *first_nbfix; /* "file:line" of an NBFIX that named the type before it had parameters */
    double depth[2], half_minimum[2]; /* ordinary and 1-4 */
} md_atom_type;

/* A zeroed set is empty. */
typedef struct {
    MD_LIST(md_atom_type) types;
    MD_LIST(int32_t) patterns; /* the types whose names hold * or % */
    MD_LIST(md_parameter) entries;
    MD_LIST(double) cmap_values;
    md_map type_by_name, type_by_number, entry_by_types[MD_PARAMETER_KINDS];
} md_charmm_parameters;

/* Parameter and stream files. A topology, in a stream or alone, only gives its type numbers. */
md_status md_read_charmm_parameters(md_charmm_parameters *parameters, const char *path, md_error *err);
md_status md_read_xplor_parameters(md_charmm_parameters *parameters, const char *path, md_error *err);
/* After the last file: fails if an NBFIX names a type that has no Lennard-Jones parameters. */
md_status md_parameters_check(const md_charmm_parameters *parameters, md_error *err);
void md_parameters_free(md_charmm_parameters *parameters);

/* How many atoms an entry of this kind names. */
int md_parameter_atoms(md_parameter_kind kind);

/* The type with this name or, failing that, with this number in a MASS line. -1 if there is none, or if
 * several have the number. */
int32_t md_parameters_type(const md_charmm_parameters *parameters, const char *name);

/* The type itself or the first pattern, such as H*, that gives it Lennard-Jones parameters; else NULL. */
const md_atom_type *md_parameters_lj(const md_charmm_parameters *parameters, int32_t type);

/* An index into `entries`, or -1. For torsions an exact entry beats those with X, and of these the first
 * wins. */
int32_t md_parameters_find(const md_charmm_parameters *parameters, md_parameter_kind kind,
                           const int32_t *types);

/* For the readers. Errors are at the text's current line, and results last until the next call. */
md_status md_parameters_add_type(md_charmm_parameters *parameters, const md_text *text, md_word name,
                                 int32_t *type, md_error *err);
md_status md_parameters_number_type(md_charmm_parameters *parameters, int32_t number, int32_t type,
                                    md_error *err);
/* The entry for these type names; zeroed if it is new. */
md_status md_parameters_entry(md_charmm_parameters *parameters, const md_text *text, md_parameter_kind kind,
                              const md_word *names, md_parameter **entry, md_error *err);
md_status md_read_reals(const md_text *text, const md_word *words, size_t count, double *values,
                        md_error *err);
/* From three words: the force constant, the periodicity and the phase in degrees. */
md_status md_read_torsion_term(const md_text *text, const md_word *words, md_torsion_term *term,
                               md_error *err);
md_lj md_lj_from_well(double depth, double minimum);

#endif
