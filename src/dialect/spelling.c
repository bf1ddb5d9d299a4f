#include "dialect/spelling.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST = 64 };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t edit_distance(const char *typed, md_word name)
{
    size_t row[LONGEST + 1];
    for (size_t j = 0; j <= name.length; j++)
        row[j] = j;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= name.length; j++) {
            const size_t replaced =
                diagonal + (tolower((unsigned char)*typed) != tolower((unsigned char)name.at[j - 1]));
            diagonal = row[j];
            row[j] = least(replaced, least(row[j], row[j - 1]) + 1);
        }
    }
    return row[name.length];
}

void md_spelling_offer(md_spelling *search, const char *names)
{
    const size_t length = strlen(search->typed);
    for (md_word name; length <= LONGEST && (name = md_word_next(&names)).length;) {
        name.length = least(name.length, LONGEST);
        const size_t edits = edit_distance(search->typed, name);
        if (edits <= (length + 1) / 2 && (!search->nearest.length || edits < search->edits)) {
            search->nearest = name;
            search->edits = edits;
        }
    }
}

int md_place_among(const char *names, const char *name)
{
    md_word word;
    for (int place = 0; (word = md_word_next(&names)).length; place++)
        if (md_word_is(word, name))
            return place;
    return -1;
}
