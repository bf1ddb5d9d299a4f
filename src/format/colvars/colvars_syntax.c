#include "format/colvars/colvars_syntax.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>

void md_item_locate(const md_item *item, md_error *err)
{
    md_error_prefix(err, "%s:%zu: %.*s ", item->path, item->line, MD_WORD_ARGS(item->key));
}

static md_item whole_of(md_text *text)
{
    bool comment = false;
    for (char *c = text->contents + text->next; c < text->contents + text->size; c++) {
        comment = *c != '\n' && (comment || *c == '#');
        if (comment)
            *c = ' ';
    }
    return (md_item){
        text->path, md_word_of("this file"), 1, text->contents + text->next, text->contents + text->size, 1};
}

md_status md_items_open(md_text *text, md_item *whole, const char *path, md_error *err)
{
    MD_TRY(md_text_open(text, path, err));
    *whole = whole_of(text);
    return MD_OK;
}

md_status md_items_of(md_text *text, md_item *whole, const char *name, const char *contents, md_error *err)
{
    *text = (md_text){.path = strdup(name), .contents = strdup(contents), .size = strlen(contents)};
    if (!text->path || !text->contents) {
        md_text_close(text);
        return md_out_of_memory(err);
    }
    *whole = whole_of(text);
    return MD_OK;
}

static bool is_in(char c, const char *others)
{
    return isspace((unsigned char)c) || strchr(others, c);
}

static void skip(md_item *item, const char *others)
{
    for (; item->at < item->end && is_in(*item->at, others); item->at++)
        item->at_line += *item->at == '\n';
}

static md_word take_until(md_item *item, const char *others)
{
    const char *start = item->at;
    while (item->at < item->end && !is_in(*item->at, others))
        item->at++;
    return (md_word){start, (size_t)(item->at - start)};
}

md_word md_item_word(md_item *item)
{
    skip(item, "(),");
    return take_until(item, "(),");
}

static md_status take_braces(md_item *block, md_item *item, md_error *err)
{
    item->at = ++block->at;
    item->at_line = block->at_line;
    for (size_t depth = 1; depth; block->at++) {
        if (block->at == block->end)
            return md_item_fail(item, err, "opens a brace that is never closed");
        depth += (*block->at == '{') - (*block->at == '}');
        block->at_line += *block->at == '\n';
        item->end = block->at;
    }
    return MD_OK;
}

md_status md_item_next(md_item *block, md_item *item, md_error *err)
{
    skip(block, "");
    *item = (md_item){.path = block->path,
                      .key = take_until(block, "{}"),
                      .line = block->at_line,
                      .at_line = block->at_line};
    if (!item->key.length && block->at < block->end)
        return md_fail(err, MD_BAD_INPUT, "%s:%zu: expected a keyword, not a brace", block->path,
                       block->at_line);
    md_item ahead = *block;
    skip(&ahead, "");
    if (ahead.at < ahead.end && *ahead.at == '{') {
        *block = ahead;
        return take_braces(block, item, err);
    }
    for (item->at = block->at; block->at < block->end && *block->at != '\n'; block->at++)
        if (*block->at == '{' || *block->at == '}')
            return md_item_fail(item, err, "has a stray brace in its line");
    item->end = block->at;
    return MD_OK;
}

/* The place of the keyword among the names, or -1. */
static int place_of(md_word key, const char *names, bool *repeatable)
{
    int place = 0;
    for (md_word name; (name = md_word_next(&names)).length; place++) {
        *repeatable = name.at[name.length - 1] == '*';
        if (name.length - *repeatable == key.length && strncasecmp(name.at, key.at, key.length) == 0)
            return place;
    }
    return -1;
}

md_status md_items_check(md_item block, const char *names, md_error *err)
{
    enum { MOST_NAMES = 96 };
    size_t line[MOST_NAMES] = {0};
    for (md_item item;;) {
        MD_TRY(md_item_next(&block, &item, err));
        if (!item.key.length)
            return MD_OK;
        bool repeatable = false;
        const int place = place_of(item.key, names, &repeatable);
        assert(place < MOST_NAMES);
        if (place < 0)
            return md_item_fail(&item, err, "is not supported in %.*s%s", MD_WORD_ARGS(block.key),
                                memchr(item.at, '\n', (size_t)(item.end - item.at))
                                    ? "; PLUMED has more variables and biases"
                                    : "");
        if (line[place] && !repeatable)
            return md_item_fail(&item, err, "is already given, at line %zu", line[place]);
        line[place] = item.line;
    }
}

bool md_item_find_next(md_item *block, const char *name, md_item *item)
{
    md_error unused;
    while (block->line && md_item_next(block, item, &unused) == MD_OK && item->key.length)
        if (md_word_is(item->key, name))
            return true;
    return false;
}

md_item md_item_find(md_item block, const char *name)
{
    md_item last = {0};
    for (md_item item; md_item_find_next(&block, name, &item);)
        last = item;
    return last;
}

md_status md_item_need(md_item block, const char *name, md_item *item, md_error *err)
{
    *item = md_item_find(block, name);
    return item->line ? MD_OK : md_item_fail(&block, err, "needs %s", name);
}

md_status md_item_text(md_item item, char *text, size_t size, md_error *err)
{
    if (!item.line)
        return MD_OK;
    skip(&item, "");
    const md_word word = take_until(&item, "");
    skip(&item, "");
    if (!word.length || item.at < item.end || !md_word_copy(word, text, size))
        return md_item_fail(&item, err, "takes one word of less than %zu characters", size);
    return MD_OK;
}

md_status md_item_reals(md_item item, double *value, size_t count, md_error *err)
{
    size_t read = 0;
    if (!item.line)
        return MD_OK;
    while (read < count && md_word_real(md_item_word(&item), &value[read]))
        read++;
    if (read < count || md_item_word(&item).length)
        return md_item_fail(&item, err, "takes %zu number%s", count, count == 1 ? "" : "s");
    return MD_OK;
}

md_status md_item_positive(md_item item, double *value, md_error *err)
{
    MD_TRY(md_item_reals(item, value, 1, err));
    return !item.line || *value > 0 ? MD_OK : md_item_fail(&item, err, "must be positive");
}

md_status md_item_steps(md_item item, int64_t *steps, md_error *err)
{
    if (item.line && (!md_word_integer(md_item_word(&item), steps) || md_item_word(&item).length ||
                      *steps < 0 || (double)*steps > 1e15))
        return md_item_fail(&item, err, "takes a whole number from 0 to 10^15");
    return MD_OK;
}

md_status md_item_switch(md_item item, bool *on, md_error *err)
{
    if (!item.line)
        return MD_OK;
    const md_word word = md_item_word(&item);
    *on = !word.length || md_word_is(word, "on") || md_word_is(word, "yes") || md_word_is(word, "true");
    if (md_item_word(&item).length ||
        !(*on || md_word_is(word, "off") || md_word_is(word, "no") || md_word_is(word, "false")))
        return md_item_fail(&item, err, "takes on or off");
    return MD_OK;
}
