#include "format/amber/namelist.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_ELEMENTS = 4096, MAX_REPEAT = 64 };

#define BLANKS " \t"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

typedef struct {
    md_namelist_file *file;
    char *at;
    md_setting next;
    bool has_value; /* since the last comma or equals sign */
} parser;

void md_namelist_locate(const md_namelist_file *file, size_t line, md_error *err)
{
    md_text_locate(&(md_text){.path = file->text.path, .number = line}, err);
}

md_status md_setting_number(const md_namelist_file *file, const md_setting *setting, bool whole, double least,
                            double most, double *value, md_error *err)
{
    if (!md_word_real(setting->value, value) || (whole && *value != rint(*value)) || *value < least ||
        *value > most)
        return md_namelist_fail(file, setting->line, err, "%s takes a %snumber from %g to %g, not \"%.*s\"",
                                setting->name, whole ? "whole " : "", least, most,
                                MD_WORD_ARGS(setting->value));
    return MD_OK;
}

static bool is_comment(const char *at)
{
    return *at == '!' || *at == '#';
}

static md_word list_name(const char *at)
{
    return (md_word){at + 1, *at == '&' || *at == '$' ? strspn(at + 1, NAME_LETTERS) : 0};
}

/* Zero if there is none here. */
static size_t terminator_length(const char *at)
{
    const md_word name = list_name(at);
    if (*at == '/' || (*at == '$' && !name.length))
        return 1;
    return md_word_is(name, "end") ? 4 : 0;
}

/* Takes `name =` or `name(2) =` if that comes next. */
static md_status take_name(parser *p, bool *taken, md_error *err)
{
    const md_text *text = &p->file->text;
    const md_word name = {p->at, strspn(p->at, NAME_LETTERS)};
    char *at = p->at + name.length;
    at += strspn(at, BLANKS);
    int32_t element = 1;
    *taken = isalpha((unsigned char)*p->at) && (*at == '=' || *at == '(');
    if (!*taken)
        return MD_OK;
    if (*at == '(') {
        at += 1 + strspn(at + 1, BLANKS);
        const md_word subscript = {at, strcspn(at, ")" BLANKS)};
        MD_TRY(md_text_int(text, subscript, "a subscript", 1, MAX_ELEMENTS, &element, err));
        at += subscript.length + strspn(at + subscript.length, ")" BLANKS);
    }
    if (*at != '=' || !md_word_copy(name, p->next.name, sizeof p->next.name))
        return md_text_fail(text, err, "cannot read the setting %.*s", MD_WORD_ARGS(name));
    p->next.element = element - 1;
    p->has_value = false;
    p->at = at + 1;
    return MD_OK;
}

/* A string may go on over lines. It is closed up in place, where later lines follow this one. */
static md_status take_string(parser *p, md_error *err)
{
    md_text *text = &p->file->text;
    const char quote = *p->at++;
    char *const first = p->at, *end = first;
    for (;;) {
        if (!*p->at) {
            if (!md_text_next(text))
                return md_namelist_fail(p->file, p->next.line, err, "the quote of %s is never closed",
                                        p->next.name);
            p->at = text->line;
        } else if (*p->at == quote && *++p->at != quote) {
            p->next.value = (md_word){first, (size_t)(end - first)};
            return MD_OK;
        } else {
            *end++ = *p->at++;
        }
    }
}

static md_status take_value(parser *p, md_error *err)
{
    const md_text *text = &p->file->text;
    const md_word digits = {p->at, strspn(p->at, "0123456789")};
    int32_t repeats = 1;
    if (!*p->next.name)
        return md_text_fail(text, err, "expected name=value, not \"%.40s\"", p->at);
    if (digits.length && p->at[digits.length] == '*') {
        MD_TRY(md_text_int(text, digits, "a repeat count", 1, MAX_REPEAT, &repeats, err));
        p->at += digits.length + 1;
    }
    p->next.line = text->number;
    if (*p->at == '\'' || *p->at == '"') {
        MD_TRY(take_string(p, err));
    } else {
        p->next.value = (md_word){p->at, strcspn(p->at, ",/!&$" BLANKS)};
        p->at += p->next.value.length;
        if (!p->next.value.length)
            return md_text_fail(text, err, "expected a value of %s, not \"%.40s\"", p->next.name, p->at);
    }
    for (; repeats > 0; repeats--, p->next.element++) {
        if (p->next.element >= MAX_ELEMENTS)
            return md_text_fail(text, err, "%s has more than %d values", p->next.name, MAX_ELEMENTS);
        if (p->file->settings.count > text->size + MAX_ELEMENTS)
            return md_text_fail(text, err, "repeat counts give more values than the file has characters");
        MD_TRY(md_list_push(&p->file->settings, err, p->next));
    }
    p->has_value = true;
    return MD_OK;
}

static md_status take_list(parser *p, md_error *err)
{
    md_namelist_file *file = p->file;
    md_namelist list = {.first = file->settings.count, .line = file->text.number};
    const md_word name = list_name(p->at);
    md_word_copy(name, list.name, sizeof list.name);
    p->next = (md_setting){0};
    for (p->at += 1 + name.length; !terminator_length(p->at += strspn(p->at, BLANKS));) {
        const bool line_ended = !*p->at || is_comment(p->at);
        if (line_ended ? !md_text_next(&file->text) : list_name(p->at).length > 0)
            return md_namelist_fail(file, list.line, err, "&%s is not closed by / or &end", list.name);
        if (line_ended) {
            p->at = file->text.line;
        } else if (*p->at == ',') {
            p->next.element += !p->has_value && p->next.element < MAX_ELEMENTS;
            p->has_value = false;
            p->at++;
        } else {
            bool named;
            MD_TRY(take_name(p, &named, err));
            if (!named)
                MD_TRY(take_value(p, err));
        }
    }
    p->at += terminator_length(p->at);
    list.count = file->settings.count - list.first;
    return md_list_push(&file->lists, err, list);
}

md_status md_namelist_parse(md_namelist_file *file, md_error *err)
{
    parser p = {.file = file};
    while (md_text_next_filled(&file->text)) {
        p.at = file->text.line + strspn(file->text.line, BLANKS);
        if (terminator_length(p.at) || is_comment(p.at))
            continue;
        /* As in Fortran, the rest of a list's last line is skipped. */
        if (list_name(p.at).length)
            MD_TRY(take_list(&p, err));
        else
            MD_TRY(md_list_push(&file->loose, err, (md_loose_line){p.at, file->text.number}));
    }
    return MD_OK;
}

void md_namelist_free(md_namelist_file *file)
{
    md_text_close(&file->text);
    md_list_free(&file->lists);
    md_list_free(&file->settings);
    md_list_free(&file->loose);
}
