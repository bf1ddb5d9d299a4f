/* colvars_syntax.h: the syntax of Colvars files. An item is a keyword, in any letter case, and then either
 * the rest of its line or the text between braces, which may hold more items. # begins a comment. */
#ifndef ANYMD_FORMAT_COLVARS_SYNTAX_H
#define ANYMD_FORMAT_COLVARS_SYNTAX_H

#include "format/text.h"
#include "model/vec.h"

/* Reading from an item uses up its text. A zeroed item stands for one that is not given. */
typedef struct {
    const char *path;
    md_word key;
    size_t line; /* of the keyword */
    const char *at, *end;
    size_t at_line;
} md_item;

/* `whole` holds the file's items, until the text is closed. On failure nothing needs closing. */
md_status md_items_open(md_text *text, md_item *whole, const char *path, md_error *err);
/* The same for text that no file holds, which messages call by this name. */
md_status md_items_of(md_text *text, md_item *whole, const char *name, const char *contents, md_error *err);

/* After the block's last item, item->key is empty. */
md_status md_item_next(md_item *block, md_item *item, md_error *err);

/* Fails unless each of a block's keywords is among the blank-separated names. Only those that end in a star
 * may be repeated. */
md_status md_items_check(md_item block, const char *names, md_error *err);
/* These pass over a malformed item and all after it. The first gives the last item of that name, or a zeroed
 * one. The second goes through them: false when there are no more. */
md_item md_item_find(md_item block, const char *name);
bool md_item_find_next(md_item *block, const char *name, md_item *item);
/* Fails if there is none. */
md_status md_item_need(md_item block, const char *name, md_item *item, md_error *err);

/* Words are separated by blanks, commas and parentheses. Empty when there are no more. */
md_word md_item_word(md_item *item);

/* Each reads the whole value, and leaves the result alone if the item is not given. */
md_status md_item_text(md_item item, char *text, size_t size, md_error *err);
md_status md_item_reals(md_item item, double *value, size_t count, md_error *err);
md_status md_item_positive(md_item item, double *value, md_error *err);
md_status md_item_steps(md_item item, int64_t *steps, md_error *err);
md_status md_item_switch(md_item item, bool *on, md_error *err);

/* An error at the item's line, which opens with its keyword. */
void md_item_locate(const md_item *item, md_error *err);
#define md_item_fail(item, err, ...) md_fail_at(md_item_locate(item, err), err, __VA_ARGS__)

#endif
