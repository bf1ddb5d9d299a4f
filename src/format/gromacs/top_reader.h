/* top_reader.h: what the files of the GROMACS topology reader share. Numbers are in the file's units (nm,
 * kJ/mol, degrees) until a molecule becomes a system. */
#ifndef ANYMD_FORMAT_GROMACS_TOP_READER_H
#define ANYMD_FORMAT_GROMACS_TOP_READER_H

#include "format/gromacs/preprocessor.h"
#include "format/gromacs/top.h"
#include "model/units.h"

enum { TOP_WORDS = 24, TOP_PARAMETERS = 6, TOP_MAX_CMAP_SIZE = 360 };

/* The interactions that we support; top_forms.c maps sections and function numbers to them. */
typedef enum {
    TOP_BOND,
    TOP_BOND_QUARTIC,
    TOP_BOND_MORSE,
    TOP_BOND_CUBIC,
    TOP_CONSTRAINT, /* those before it may be turned into one */
    TOP_BOND_FENE,
    TOP_BOND_TABLE,
    TOP_CONNECTION,
    TOP_CONSTRAINT_UNLINKED, /* this and the rest make no exclusions */
    TOP_SPRING,
    TOP_SPRING_TABLE,
    TOP_DISTANCE_WELL,
    TOP_PAIR,
    TOP_PAIR_CHARGED,
    TOP_PAIR_BARE,
    TOP_BOND_BOND,
    TOP_BOND_ANGLE,
    TOP_ANGLE_TABLE,
    TOP_ANGLE,
    TOP_ANGLE_COSINE,
    TOP_ANGLE_QUARTIC,
    TOP_ANGLE_LINEAR,
    TOP_ANGLE_RESTRICTED,
    TOP_UREY_BRADLEY,
    TOP_PROPER,
    TOP_IMPROPER,
    TOP_IMPROPER_PERIODIC,
    TOP_POWER_SERIES,
    TOP_TORSION_TABLE,
    TOP_TORSION_RESTRICTED,
    TOP_BENDING_TORSION,
    TOP_FOURIER,
    TOP_CMAP,
    TOP_SETTLE,
    TOP_POSITION_RESTRAINT,
    TOP_FLAT_RESTRAINT,
    TOP_DISTANCE_RESTRAINT,
    TOP_ANGLE_RESTRAINT,
    TOP_TILT_RESTRAINT,
    TOP_TORSION_RESTRAINT,
    TOP_LJ,     /* only as a type */
    TOP_SITE_N, /* the site and one parent; its share of the weights, and 1 if it is the first */
    TOP_SITE_1,
    TOP_SITE_2,
    TOP_SITE_2FD,
    TOP_SITE_3,
    TOP_SITE_3FD,
    TOP_SITE_3FAD,
    TOP_SITE_3OUT,
    TOP_SITE_4FD,
    TOP_SITE_4FDN,
    TOP_REMOVED
} top_kind;

typedef struct {
    const char *section, *type_section; /* the second is NULL if parameters are never listed by type */
    int atoms, function;
    top_kind kind;
    int parameters;
} top_form;

typedef struct {
    top_kind kind;
    int atoms;
    int32_t atom[5];                             /* within the molecule, from zero */
    double p[TOP_PARAMETERS], b[TOP_PARAMETERS]; /* the second are state B's, if it has its own */
    bool has_b;
    bool changes;           /* so each state must give the same terms, even those without energy */
    bool derived, mirrored; /* a site whose parameters follow from bonds and angles; on the other side */
} top_term;

typedef struct {
    int32_t bonded;  /* the name under which its bonded parameters are listed */
    int32_t lj_type; /* in the system; -1 until an atom has it */
    double mass, charge, lj[2];
    bool shell;
} top_atom_type;

typedef struct {
    double p[TOP_PARAMETERS], b[TOP_PARAMETERS]; /* in states A and B */
    int32_t next;                                /* the entry that adds to this one, or -1 */
    bool backward;                               /* its line has the types in the other order than its key */
    bool repeats; /* the series that it begins has one line twice, and no remark says so yet */
} top_entry;

typedef struct {
    int32_t bonded[5];
    char residue[5][9]; /* empty for any */
    int32_t grid;
} top_cmap_type;

typedef struct {
    int32_t type;
    double mass, charge;
} top_state_b;

/* Why a molecule type cannot be used. */
typedef struct {
    char *message;
    md_key cause; /* the same wherever that cause is found */
} top_refusal;

typedef struct {
    char *name;
    int exclusion_links;
    MD_LIST(int32_t) types;
    MD_LIST(top_state_b) state_b; /* of each atom */
    MD_LIST(top_term) terms;
    md_system system; /* atoms, labels and listed exclusions as they are read; the rest once it is used */
    MD_LIST(top_refusal) refusals;
    bool built, restrained, coupled;
} top_molecule;

typedef struct {
    int32_t molecule, copies;
} top_block;

/* Where a bonded table lies among the system's points, and at which distances or angles. */
typedef struct {
    int32_t first_point, points;
    double start, step;
} top_table;

typedef struct {
    const md_top_request *request;
    md_system *system;
    md_remarks *remarks;
    md_top_summary summary;
    bool drops_orientation_restraints;
    md_preprocessor source;
    const char *line;
    md_word word[TOP_WORDS];
    size_t words;

    int combination_rule; /* zero before [ defaults ] */
    bool generate_pairs;
    double lj_14_scale, coulomb_14_scale;

    md_map type_names, bonded_names, entry_keys, molecule_names, molecules_in_any_case, leap_impropers,
        causes_named, table_numbers;
    MD_LIST(top_atom_type) types;
    MD_LIST(md_lj) lj_table; /* of every two types, if they are given so and not combined */
    MD_LIST(top_entry) entries;
    int32_t last_proper; /* the entry that a line of type 9 may continue */
    MD_LIST(top_cmap_type) cmap_types;
    MD_LIST(top_molecule) molecules;
    MD_LIST(top_block) blocks;
    bool intermolecular; /* the last molecule type stands for the whole system */
    MD_LIST(top_table) tables;
    bool has_walls;
    int32_t wall_type[2]; /* among `types` */
} top_reader;

#define KCAL (1 / MD_KJ_PER_KCAL)
#define HALF_SPRING (0.5 * KCAL / 100) /* from kJ/mol/nm^2 */
#define RADIANS (MD_PI / 180)

#define top_place(reader) md_preprocessor_place(&(reader)->source)
#define top_fail(reader, err, ...) md_text_fail(top_place(reader), err, __VA_ARGS__)
#define top_warn(reader, ...)                                                                                \
    md_remark((reader)->remarks, MD_REMARK_WARNING, top_fail, reader, &said, __VA_ARGS__)
/* Of the topology as a whole. */
#define top_warn_of_all(reader, format, ...)                                                                 \
    md_remark((reader)->remarks, MD_REMARK_WARNING, md_error_set, &said, "%s: " format,                      \
              (reader)->request->path, __VA_ARGS__)

/* top.c: `count` numbers of the line, from word `first`. */
md_status top_numbers(const top_reader *reader, size_t first, int count, double *value, md_error *err);
void top_free_reader(top_reader *reader);

/* top_forms.c: compares the names of sections, in which letter case, dashes and underscores do not count. */
bool top_is_spelling(const char *given, const char *name);
/* Of the section with this name, which may be one of the force field's types. NULL if it lists no terms. */
const top_form *top_first_form(const char *name, bool *of_types);
/* In the section of `first`. NULL if we lack that form. */
const top_form *top_find_form(const top_form *first, int function);
/* Sets the kind and the number of atoms. False if we lack that form. */
bool top_begin_term(top_term *term, const char *section_name, int function);

/* top_macros.c: defines the request's macros, and once all is read remarks on those that were not used. */
md_status top_define_macros(top_reader *reader, md_error *err);
void top_check_macros(top_reader *reader);

/* top_types.c: the force field. Each reader takes one line. */
md_status top_read_defaults(top_reader *reader, md_error *err);
md_status top_read_atom_type(top_reader *reader, md_error *err);
md_status top_read_cmap_type(top_reader *reader, md_error *err);
/* The line begins with `names` types. With `adds`, it may add to the line before. */
md_status top_read_entry(top_reader *reader, top_kind kind, int names, int parameters, bool adds,
                         md_error *err);
md_status top_find_atom_type(const top_reader *reader, md_word name, int32_t *type, md_error *err);
/* Appends the term with its types' parameters, once for each entry. */
md_status top_add_by_type(top_reader *reader, top_molecule *molecule, top_term term, md_error *err);
/* In the model's units: from a file's two numbers, and between two atom types. */
md_lj top_lj(const top_reader *reader, const double given[2]);
md_lj top_lj_between(const top_reader *reader, int32_t a, int32_t b);

/* top_sites.c: derives the parameters that were left blank, and may remove terms that sites make constant. */
md_status top_settle_sites(top_molecule *molecule, bool keeps_constant_terms, md_error *err);

/* top_conversions.c: turns bonds and angles into the constraints and Morse bonds that the request asks for.
 */
md_status top_convert_terms(const top_reader *reader, top_molecule *molecule, md_error *err);

/* top_special.c: the kinds that become special terms. `before` is the molecule's term before, or NULL. */
bool top_is_special(top_kind kind);
md_status top_add_special(top_reader *reader, md_system *system, const top_term *term, const top_term *before,
                          md_error *err);

/* top_tables.c: reads the table, if this is its first use. The letter is b, a or d. */
md_status top_find_table(top_reader *reader, char letter, double number, top_table *table, md_error *err);

/* top_changes.c: state B. The first reads the rest of an atom's line. */
md_status top_read_state_b(top_reader *reader, top_molecule *molecule, md_error *err);
bool top_is_coupled(const top_reader *reader, const top_molecule *molecule);
bool top_term_changes(const top_reader *reader, const top_molecule *molecule, const top_term *term);
md_status top_add_changing(top_reader *reader, md_system *system, const top_molecule *molecule,
                           const top_term *term, md_error *err);
/* Once the molecule's terms are in its system. */
md_status top_list_changing_atoms(top_reader *reader, top_molecule *molecule, md_error *err);

/* top_build.c: adds a molecule type with the atoms of all blocks, for the terms between molecules. */
md_status top_begin_intermolecular(top_reader *reader, md_error *err);
/* An atom type's number in the system. */
md_status top_number_lj_type(top_reader *reader, int32_t atom_type, int32_t *lj_type, md_error *err);
/* Adds state A. `before` is as for top_add_special. */
md_status top_add_term(top_reader *reader, md_system *system, const top_term *term, const top_term *before,
                       md_error *err);
/* Fills the system from the blocks. */
md_status top_build(top_reader *reader, md_error *err);

#endif
