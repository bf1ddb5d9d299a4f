/* prmtop_sections.h: the %FLAG sections of a prmtop as arrays, whatever they mean. For prmtop.c. */
#ifndef ANYMD_FORMAT_AMBER_PRMTOP_SECTIONS_H
#define ANYMD_FORMAT_AMBER_PRMTOP_SECTIONS_H

#include "format/text.h"
#include "model/list.h"

typedef enum { MD_SECTION_INTEGERS, MD_SECTION_REALS, MD_SECTION_NAMES } md_section_kind;

typedef struct {
    char name[81];
    md_section_kind kind;
    size_t per_line, width; /* from %FORMAT */
    size_t line;            /* of the first value, or of the flag while there is none */
    bool ragged;            /* lines are not all full, so an index does not give a line */
    bool taken;
    MD_LIST(int32_t) integers;
    MD_LIST(double) reals;
    MD_LIST(md_word) names; /* padded with empty names to whole lines */
} md_prmtop_section;

typedef struct {
    md_text text;
    MD_LIST(md_prmtop_section) list;
    size_t names; /* in all of them */
} md_sections;

/* These three need the text open. Free the sections whether or not reading succeeds. */
bool md_sections_have_flags(const md_sections *sections);
md_status md_sections_read(md_sections *sections, md_error *err);
/* Adds a section from the next lines of a file without flags. */
md_status md_sections_read_next(md_sections *sections, const char *name, const char *format, size_t count,
                                md_error *err);
void md_sections_free(md_sections *sections);

/* Marks the section as taken; NULL if it is absent. */
md_prmtop_section *md_sections_find(md_sections *sections, const char *name);

/* The section must be of this kind and hold `count` values. An empty one may be absent, and a table of
 * parameters may be longer. */
md_status md_sections_take(md_sections *sections, const char *name, md_section_kind kind, size_t count,
                           const md_prmtop_section **section, md_error *err);

/* Such a section's values. Optional ones are NULL if absent; integers lie from `least` to `most`. */
md_status md_sections_reals(md_sections *sections, const char *name, size_t count, const double **values,
                            md_error *err);
md_status md_sections_optional_reals(md_sections *sections, const char *name, size_t count,
                                     const double **values, md_error *err);
md_status md_sections_integers(md_sections *sections, const char *name, size_t count, int64_t least,
                               int64_t most, const int32_t **values, md_error *err);

/* An error at the line of value `index`, which names the section. */
void md_section_locate(const md_sections *sections, const md_prmtop_section *section, size_t index,
                       md_error *err);
#define md_section_fail(sections, section, index, err, ...)                                                  \
    md_fail_at(md_section_locate(sections, section, index, err), err, __VA_ARGS__)

#endif
