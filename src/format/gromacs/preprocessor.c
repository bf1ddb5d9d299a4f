#include "format/gromacs/preprocessor.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Includes and macros may make FREE_BYTES, and GROWTH times the files' own. Each use counts for some bytes
 * more, so that empty ones are not free. */
enum { FREE_BYTES = 4 << 20, GROWTH = 16, FILE_BYTES = 256, MACRO_BYTES = 8, MAX_MACRO_DEPTH = 16 };

const md_text *md_preprocessor_place(const md_preprocessor *source)
{
    return &source->file[source->depth - 1];
}

#define fail_here(source, err, ...) md_text_fail(md_preprocessor_place(source), err, __VA_ARGS__)

static const char *value_of(const md_preprocessor *source, md_word name)
{
    const int32_t index = md_map_get(&source->macros, md_name_key(name));
    return index < 0 ? NULL : source->values.at[index];
}

bool md_preprocessor_is_defined(const md_preprocessor *source, md_word name)
{
    return value_of(source, name) != NULL;
}

bool md_preprocessor_has_used(const md_preprocessor *source, md_word name)
{
    return md_map_get(&source->macros_used, md_name_key(name)) >= 0;
}

static md_status note_use(md_preprocessor *source, md_word name, md_error *err)
{
    return md_map_put(&source->macros_used, md_name_key(name), 0, err);
}

static md_status add_value(md_preprocessor *source, md_word name, md_error *err)
{
    MD_TRY(md_list_push(&source->values, err, NULL));
    return md_map_put(&source->macros, md_name_key(name), (int32_t)source->values.count - 1, err);
}

md_status md_preprocessor_define(md_preprocessor *source, md_word name, md_word value, md_error *err)
{
    MD_TRY(add_value(source, name, err));
    char **stored = &source->values.at[source->values.count - 1];
    *stored = strndup(value.at, value.length);
    return *stored ? MD_OK : md_out_of_memory(err);
}

static md_status count_bytes(md_preprocessor *source, size_t bytes, md_error *err)
{
    if ((source->made_bytes += bytes) > FREE_BYTES + GROWTH * source->own_bytes)
        return fail_here(source, err,
                         "includes and macros make the topology over %d times as large as its files", GROWTH);
    return MD_OK;
}

md_status md_preprocessor_open(md_preprocessor *source, const char *path, md_error *err)
{
    md_text *text = &source->file[source->depth];
    MD_TRY(md_text_open(text, path, err));
    source->outer_conditionals[source->depth++] = source->conditionals;
    struct stat about;
    const md_key key = stat(path, &about) == 0 ? (md_key){about.st_ino, about.st_dev} : (md_key){0};
    if (md_map_get(&source->files_seen, key) < 0)
        source->own_bytes += text->size + FILE_BYTES;
    MD_TRY(md_map_put(&source->files_seen, key, 0, err));
    return count_bytes(source, text->size + FILE_BYTES, err);
}

void md_preprocessor_close(md_preprocessor *source)
{
    while (source->depth)
        md_text_close(&source->file[--source->depth]);
    for (size_t i = 0; i < source->values.count; i++)
        free(source->values.at[i]);
    md_list_free(&source->values);
    md_list_free(&source->joined);
    md_list_free(&source->expanded);
    md_map_free(&source->macros);
    md_map_free(&source->macros_used);
    md_map_free(&source->files_seen);
}

static bool is_in_folder(md_word folder, md_word name, char *path, size_t size)
{
    const int length = snprintf(path, size, "%.*s%s%.*s", (int)folder.length, folder.at,
                                folder.length ? "/" : "", (int)name.length, name.at);
    return (size_t)length < size && access(path, F_OK) == 0;
}

bool md_find_in_folders(const char *folders, md_word name, char *path, size_t size)
{
    while (folders && *folders) {
        const md_word folder = {folders, strcspn(folders, ":")};
        if (folder.length && is_in_folder(folder, name, path, size))
            return true;
        folders += folder.length + (folders[folder.length] == ':');
    }
    return false;
}

static md_status include(md_preprocessor *source, const char *argument, md_error *err)
{
    const md_word quoted = md_word_of(argument);
    const char *end = *quoted.at == '"' || *quoted.at == '<' ? strpbrk(quoted.at + 1, "\">") : NULL;
    if (!end || end == quoted.at + 1)
        return fail_here(source, err, "#include takes a file name in quotes");
    if (source->depth == MD_MAX_INCLUDE_DEPTH)
        return fail_here(source, err, "includes go more than %d deep", MD_MAX_INCLUDE_DEPTH);
    const md_word name = {quoted.at + 1, (size_t)(end - quoted.at - 1)};
    const char *parent = md_preprocessor_place(source)->path, *slash = strrchr(parent, '/');
    const md_word beside = {parent,
                            slash && *name.at != '/' ? (size_t)(slash - parent) + (slash == parent) : 0};
    char path[PATH_MAX];
    if (!is_in_folder(beside, name, path, sizeof path) &&
        !md_find_in_folders(source->include_path, name, path, sizeof path))
        return fail_here(
            source, err, "cannot find %.*s beside this file or in %s; name its folder in GMXLIB or with -I",
            MD_WORD_ARGS(name), source->include_path ? source->include_path : "any other folder");
    return md_preprocessor_open(source, path, err);
}

static bool is_active(const md_preprocessor *source)
{
    return !memchr(source->branch_taken, false, (size_t)source->conditionals);
}

static md_status obey(md_preprocessor *source, char *line, md_error *err)
{
    char *comment = strchr(line, ';');
    if (comment)
        *comment = '\0';
    const char *start = md_word_of(line).at;
    const md_word directive = {start, strcspn(start, " \t\"<")};
    const char *argument = start + directive.length, *rest = argument;
    const md_word name = md_word_next(&rest);
    const bool positive = md_word_is(directive, "ifdef"), tests = positive || md_word_is(directive, "ifndef");
    const bool defines = md_word_is(directive, "define"), undefines = md_word_is(directive, "undef");
    if ((tests || defines || undefines) && !name.length)
        return fail_here(source, err, "#%.*s needs a name", MD_WORD_ARGS(directive));
    const bool misread = defines
                             ? comment == name.at + name.length
                             : (tests || undefines) && comment && md_preprocessor_is_defined(source, name);
    if (misread && is_active(source))
        return fail_here(source, err,
                         "grompp takes this comment for part of the name %.*s; move it to a line of its own",
                         MD_WORD_ARGS(name));
    if (tests) {
        if (source->conditionals == MD_MAX_CONDITIONALS)
            return fail_here(source, err, "conditionals go more than %d deep", MD_MAX_CONDITIONALS);
        MD_TRY(is_active(source) ? note_use(source, name, err) : MD_OK);
        source->branch_taken[source->conditionals++] = md_preprocessor_is_defined(source, name) == positive;
        return MD_OK;
    }
    if (md_word_is(directive, "else") || md_word_is(directive, "endif")) {
        if (source->conditionals == source->outer_conditionals[source->depth - 1])
            return fail_here(source, err, "#%.*s has no #ifdef", MD_WORD_ARGS(directive));
        source->branch_taken[source->conditionals - 1] ^= true;
        source->conditionals -= md_word_is(directive, "endif");
        return MD_OK;
    }
    if (!is_active(source) && !md_word_is(directive, "if") && !md_word_is(directive, "elif"))
        return MD_OK;
    if (defines)
        return md_preprocessor_define(source, name, md_word_of(rest), err);
    if (undefines)
        return add_value(source, name, err);
    if (md_word_is(directive, "include"))
        return include(source, argument, err);
    if (md_word_is(directive, "error"))
        return fail_here(source, err, "#error%s", argument);
    return fail_here(source, err, "#%.*s is not supported", MD_WORD_ARGS(directive));
}

#define append(source, list, text, length, err)                                                              \
    append_to(source, &(source)->list.at, &(source)->list.count, &(source)->list.capacity, text, length, err)

static md_status append_to(const md_preprocessor *source, char **at, size_t *count, size_t *capacity,
                           const char *text, size_t length, md_error *err)
{
    if (*count + length > MD_TEXT_MAX_LINE)
        return fail_here(source, err, "the line grows beyond %zu characters", MD_TEXT_MAX_LINE);
    MD_TRY(md_list_grow((void *)at, capacity, *count + length + 1, 1, err));
    memcpy(*at + *count, text, length);
    (*at)[ *count += length] = '\0';
    return MD_OK;
}

static bool in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static md_status expand(md_preprocessor *source, const char *text, int depth, md_error *err)
{
    const char *copied = text;
    while (*text) {
        md_word name = {text, 0};
        while (in_name(text[name.length]))
            name.length++;
        text += name.length ? name.length : 1;
        const char *value = name.length && !isdigit((unsigned char)*name.at) ? value_of(source, name) : NULL;
        if (!value || !*value)
            continue;
        if (depth == MAX_MACRO_DEPTH)
            return fail_here(source, err, "the macro %.*s expands without end", MD_WORD_ARGS(name));
        MD_TRY(note_use(source, name, err));
        MD_TRY(count_bytes(source, strlen(value) + MACRO_BYTES, err));
        MD_TRY(append(source, expanded, copied, (size_t)(name.at - copied), err));
        MD_TRY(expand(source, value, depth + 1, err));
        copied = text;
    }
    return append(source, expanded, copied, (size_t)(text - copied), err);
}

/* The next line of any file that is neither a directive nor left out by one; line->at is NULL at the end. */
static md_status next_active(md_preprocessor *source, md_word *line, md_error *err)
{
    for (;;) {
        md_text *text = &source->file[source->depth - 1];
        if (!md_text_next(text)) {
            if (source->conditionals != source->outer_conditionals[source->depth - 1])
                return md_text_fail(text, err, "the file ends before #endif");
            *line = (md_word){0};
            if (source->depth == 1)
                return MD_OK;
            md_text_close(text);
            source->depth--;
            continue;
        }
        *line = md_word_of(text->line);
        if (*line->at == '#')
            MD_TRY(obey(source, strchr(text->line, '#') + 1, err));
        else if (is_active(source))
            return MD_OK;
    }
}

/* As in grompp, directives come first, then continuations, then comments. So a comment that ends in a
 * backslash takes the next line with it, but never a directive. */
md_status md_preprocessor_next(md_preprocessor *source, const char **line, md_error *err)
{
    *line = NULL;
    source->joined.count = 0;
    for (md_word part;;) {
        MD_TRY(next_active(source, &part, err));
        if (!part.at && !source->joined.count)
            return MD_OK;
        MD_TRY(append(source, joined, part.at ? part.at : "", part.length, err));
        if (part.length && part.at[part.length - 1] == '\\') {
            source->joined.at[source->joined.count - 1] = ' ';
            continue;
        }
        *strchrnul(source->joined.at, ';') = '\0';
        source->joined.count = source->expanded.count = 0;
        if (md_word_of(source->joined.at).length) {
            MD_TRY(expand(source, source->joined.at, 0, err));
            *line = source->expanded.at;
            return MD_OK;
        }
    }
}
