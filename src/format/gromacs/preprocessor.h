/* preprocessor.h: the lines of a GROMACS topology, after includes, conditionals, macros, continuations and
 * comments. */
#ifndef ANYMD_FORMAT_GROMACS_PREPROCESSOR_H
#define ANYMD_FORMAT_GROMACS_PREPROCESSOR_H

#include "format/text.h"
#include "model/list.h"
#include "model/map.h"

enum { MD_MAX_CONDITIONALS = 64 };

/* Set `include_path` and zero the rest. Close it whatever happens. */
typedef struct {
    const char *include_path; /* folders, separated by colons, tried after that of the including file */

    md_text file[MD_MAX_INCLUDE_DEPTH];
    int outer_conditionals[MD_MAX_INCLUDE_DEPTH];
    int depth;
    md_map files_seen;
    size_t own_bytes, made_bytes; /* of the distinct files; of all that includes and macros make of them */
    bool branch_taken[MD_MAX_CONDITIONALS];
    int conditionals;

    md_map macros, macros_used;
    MD_LIST(char *) values; /* NULL once undefined */
    MD_LIST(char) joined, expanded;
} md_preprocessor;

md_status md_preprocessor_define(md_preprocessor *source, md_word name, md_word value, md_error *err);
bool md_preprocessor_is_defined(const md_preprocessor *source, md_word name);
/* Whether the lines so far have tested the macro, or had its value put in. */
bool md_preprocessor_has_used(const md_preprocessor *source, md_word name);
md_status md_preprocessor_open(md_preprocessor *source, const char *path, md_error *err);
void md_preprocessor_close(md_preprocessor *source);

/* The next line that is not blank, or NULL at the end. It lasts until the next call. */
md_status md_preprocessor_next(md_preprocessor *source, const char **line, md_error *err);
/* The file that the line came from, for messages. */
const md_text *md_preprocessor_place(const md_preprocessor *source);

/* Whether one of the colon-separated folders holds the file; if so, sets its path. */
bool md_find_in_folders(const char *folders, md_word name, char *path, size_t size);

#endif
