/* text.h: the line reader of every text format, and words and numbers within a line.
 * Lines may end in LF, CRLF or CR, UTF-8 byte order marks are dropped, and no-break spaces become blanks.
 * Errors begin "file:line: ". */
#ifndef ANYMD_FORMAT_TEXT_H
#define ANYMD_FORMAT_TEXT_H

#include "model/error.h"
#include "model/map.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MD_TEXT_MAX_LINE ((size_t)1 << 20)
#define MD_TEXT_MAX_BYTES ((size_t)1 << 35)
#define MD_MAX_INCLUDE_DEPTH 32 /* files open at once */
#define MD_MAX_COORDINATE 1e6   /* A, or A/ps */

typedef struct {
    char *path;
    char *contents; /* the whole file with LF line ends; md_text_next turns each into NUL as it passes */
    size_t size, next;

    char *line; /* without its line end; may be edited in place, and lasts until the file is closed */
    size_t length;
    size_t number; /* from one */
    bool again;
} md_text;

/* Reads the whole file, refusing binary data and overlong lines. On failure nothing needs closing. */
md_status md_text_open(md_text *text, const char *path, md_error *err);
void md_text_close(md_text *text);

/* False at the end of the file, where the line is empty. The second skips blank lines. */
bool md_text_next(md_text *text);
bool md_text_next_filled(md_text *text);
/* Like those two, but the end of the file is an error that names `what` as missing. */
md_status md_text_need_line(md_text *text, const char *what, md_error *err);
md_status md_text_need_filled(md_text *text, const char *what, md_error *err);
/* Makes the next read give the current line once more. */
void md_text_unread(md_text *text);

/* Bytes after the current line. Check a count that the file claims against this before allocating. */
size_t md_text_remaining(const md_text *text);

void md_text_locate(const md_text *text, md_error *err);
#define md_text_fail(text, err, ...) md_fail_at(md_text_locate(text, err), err, __VA_ARGS__)

/* Part of a line, not NUL-terminated. Print it with "%.*s" and MD_WORD_ARGS. */
typedef struct {
    const char *at;
    size_t length;
} md_word;

#define MD_WORD_ARGS(word) (int)((word).length < 80 ? (word).length : 80), (word).at

/* The string less surrounding blanks. */
md_word md_word_of(const char *string);
/* The next blank-separated word, advancing the cursor; empty when there are no more. */
md_word md_word_next(const char **cursor);
/* Returns the number of words in the string and stores the first `most`. Unused slots become empty. */
size_t md_words_split(const char *string, md_word *words, size_t most);
/* Columns [first, first + width) of the current line, from zero, less surrounding blanks. */
md_word md_text_columns(const md_text *text, size_t first, size_t width);
/* The numbers of a line that Fortran wrote in right-justified fields, where neighbours may touch. A line that
 * has lost its columns is split at blanks. More than `most` numbers, or a last one cut short, is an error. */
md_status md_text_fields(const md_text *text, size_t width, md_word *fields, size_t most, size_t *count,
                         md_error *err);

/* Ignores letter case. */
bool md_word_is(md_word word, const char *string);
bool md_ends_with(const char *string, const char *ending);

/* Each stands for a name in an md_map. Letter case counts in the first. */
md_key md_name_key(md_word name);
md_key md_any_case_key(md_word name);
/* False, and cut short, if the word and its NUL do not fit. */
bool md_word_copy(md_word word, char *buffer, size_t size);

/* True if the whole word is one finite decimal number. Reals are rounded correctly and may have Fortran's
 * D exponent. */
bool md_word_real(md_word word, double *value);
bool md_word_integer(md_word word, int64_t *value);

/* The same with an error at the current line. `what` names the field, as in "a charge". */
md_status md_text_real(const md_text *text, md_word word, const char *what, double *value, md_error *err);
/* A position, velocity or edge, times the file's `unit`. It must be below MD_MAX_COORDINATE. */
md_status md_text_coordinate(const md_text *text, md_word word, const char *what, double unit, double *value,
                             md_error *err);
md_status md_text_int(const md_text *text, md_word word, const char *what, int32_t least, int32_t most,
                      int32_t *value, md_error *err);

#endif
