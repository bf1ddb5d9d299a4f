/* namelist.h: Fortran namelists, and the loose lines between them. */
#ifndef ANYMD_FORMAT_AMBER_NAMELIST_H
#define ANYMD_FORMAT_AMBER_NAMELIST_H

#include "format/text.h"
#include "model/list.h"

/* One value. `iat = 4, 7` and `iat(1) = 4, iat(2) = 7` both give elements 0 and 1. */
typedef struct {
    char name[32];
    int32_t element;
    md_word value; /* without its quotes */
    size_t line;
} md_setting;

typedef struct {
    char name[32];
    size_t first, count; /* of the settings */
    size_t line;
} md_namelist;

typedef struct {
    const char *text;
    size_t line;
} md_loose_line;

typedef struct {
    md_text text;
    MD_LIST(md_namelist) lists;
    MD_LIST(md_setting) settings;
    MD_LIST(md_loose_line) loose; /* without blank lines, comments and stray terminators */
} md_namelist_file;

/* Parses `file->text`, which the caller has opened. Free the file whether or not that succeeds. */
md_status md_namelist_parse(md_namelist_file *file, md_error *err);
void md_namelist_free(md_namelist_file *file);

void md_namelist_locate(const md_namelist_file *file, size_t line, md_error *err);
#define md_namelist_fail(file, line, err, ...)                                                               \
    md_fail_at(md_namelist_locate(file, line, err), err, __VA_ARGS__)

/* A number from `least` to `most`, or an error that names the setting. */
md_status md_setting_number(const md_namelist_file *file, const md_setting *setting, bool whole, double least,
                            double most, double *value, md_error *err);

#endif
