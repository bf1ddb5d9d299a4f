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

/* After the block's last item, item->key is empty. */
md_status md_item_next(md_item *block, md_item *item, md_error *err);

/* Puts each of a block's items at the place that its keyword has in `names`, which ends with NULL. Another
 * keyword is an error. So is a repeated one, except for the first `repeatable` names, of which the last is
 * kept. */
md_status md_items_sort(md_item block, const char *const *names, int repeatable, md_item *found,
                        md_error *err);

/* Words are separated by blanks, commas and parentheses. Empty when there are no more. */
md_word md_item_word(md_item *item);

/* Each reads the whole value, and leaves the result alone if the item is not given. */
md_status md_item_text(md_item item, char *text, size_t size, md_error *err);
md_status md_item_reals(md_item item, double *value, size_t count, md_error *err);
md_status md_item_steps(md_item item, int64_t *steps, md_error *err);
md_status md_item_switch(md_item item, bool *on, md_error *err);

/* An error at the item's line, which opens with its keyword. */
void md_item_locate(const md_item *item, md_error *err);
#define md_item_fail(item, err, ...) md_fail_at(md_item_locate(item, err), err, __VA_ARGS__)

#endif
