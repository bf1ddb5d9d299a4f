/* tpr_reader.h: what the files of the .tpr reader share. */
#ifndef ANYMD_FORMAT_GROMACS_TPR_READER_H
#define ANYMD_FORMAT_GROMACS_TPR_READER_H

#include "format/gromacs/binary.h"
#include "format/gromacs/top_reader.h"
#include "format/gromacs/tpr.h"

/* The file's versions, by what each changed. */
enum {
    TPR_OLDEST = 119,
    TPR_EXCLUSION_GROUP = 120,
    TPR_SITE_1 = 121,
    TPR_MTS = 122,
    TPR_NO_ACCELERATION = 123,
    TPR_TRANSFORMATION = 124,
    TPR_GAPSYS = 125,
    TPR_ACCELERATION_AGAIN = 126,
    TPR_SHORT_THOLE = 127,
    TPR_NO_ATOM_TYPES = 128,
    TPR_ENSEMBLE_TEMPERATURE = 129,
    TPR_REPARTITIONING = 131,
    TPR_PRESSURE_TOLERANCE = 133,
    TPR_MARTINI_STATE_B = 134,
    TPR_SEVERAL_CENTRES = 135,
    TPR_FIRST_COUNTS = 136,
    TPR_NEURAL_NETWORK = 137,
    TPR_NEWEST = 138
};

/* The ways in which the atoms are divided into groups. */
enum {
    TPR_BATHS,
    TPR_ENERGY_GROUPS,
    TPR_ACCELERATED,
    TPR_FROZEN,
    TPR_MOMENTUM = 6,
    TPR_COMPRESSED,
    TPR_DIVISIONS = 10
};

typedef struct {
    char text[64];
} tpr_name;

typedef struct {
    MD_LIST(int32_t) names; /* of its groups, in tpr_reader.group_names */
    size_t named;           /* groups, without a last one that has the rest */
    uint8_t *group;         /* of each atom; NULL if all are in the first */
} tpr_division;

typedef struct {
    md_binary in;
    const char *path;
    int version;
    md_tpr *tpr;
    md_remarks *remarks;
    size_t atoms;
    top_reader top; /* holds the molecules until the settings are known */

    MD_LIST(tpr_name) symbols, group_names;
    tpr_division division[TPR_DIVISIONS];

    /* References are in nm, or in fractions of the box, as refcoord-scaling says. */
    md_vec *reference; /* of each atom; NULL without restraints */
    int32_t reference_scaling;
    MD_LIST(md_vec) reference_centres; /* for each momentum group, in fractions of the box */
} tpr_reader;

/* tpr.c. A real in single precision becomes the shortest decimal that has its bits, as the user wrote it. */
double tpr_decimal(tpr_reader *reader);
md_vec tpr_vector(tpr_reader *reader);
bool tpr_flag(tpr_reader *reader);
void tpr_string(tpr_reader *reader, tpr_name *name);
/* Appends a string of any length to a list, unless it is empty. */
md_status tpr_keep_text(tpr_reader *reader, md_tpr_settings *list, const char *key, md_error *err);
/* An index below `count`; zero, and a failure, for any other number. */
int32_t tpr_index(tpr_reader *reader, size_t count);
/* Reads the number of a symbol. */
const char *tpr_symbol(tpr_reader *reader);
void tpr_skip_reals(tpr_reader *reader, uint64_t count);
/* Fails if any read has. */
md_status tpr_check(const tpr_reader *reader, const char *part, md_error *err);
#define tpr_refuse(reader, format, ...)                                                                      \
    md_remark((reader)->remarks, MD_REMARK_REFUSAL, md_error_set, &said, "%s: " format " is not supported",  \
              (reader)->path, __VA_ARGS__)

/* tpr_topology.c: from the force field's parameters to the CMAP grids. */
md_status tpr_read_topology(tpr_reader *reader, md_error *err);

/* tpr_tree.c */
md_status tpr_read_tree(tpr_reader *reader, md_error *err);

/* tpr_settings.c: from the periodicity to the file's end. */
md_status tpr_read_settings(tpr_reader *reader, md_error *err);

/* tpr_values.c. Of a setting that has been read; zero if there is none, or if it was added as text. */
double tpr_number(const tpr_reader *reader, const char *key);
/* Each adds a word to the last setting if that has this key, and otherwise begins a new one. A key of NULL
 * adds nothing. */
__attribute__((format(printf, 4, 5))) md_status tpr_add_text(tpr_reader *reader, const char *key,
                                                             md_error *err, const char *format, ...);
md_status tpr_add_integer(tpr_reader *reader, const char *key, int64_t value, md_error *err);
md_status tpr_add_number(tpr_reader *reader, const char *key, double value, md_error *err);
md_status tpr_add_choice(tpr_reader *reader, const char *key, const char *choices, int32_t number,
                         md_error *err);

/* tpr_pull.c: from the flag that says whether there is any. */
md_status tpr_read_pulling(tpr_reader *reader, md_error *err);

#endif
