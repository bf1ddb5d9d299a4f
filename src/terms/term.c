#include "terms/term.h"

#include <assert.h>
#include <string.h>

int md_term_sum_place(const md_term_sums *sums, const char *name)
{
    int place = 0;
    while (place < sums->count && strcmp(sums->name[place], name) != 0)
        place++;
    return place;
}

int md_term_sum_word(md_term_sums *sums, const char *name)
{
    const int place = md_term_sum_place(sums, name);
    assert(place < MD_TERM_SUMS);
    sums->name[place] = name;
    sums->count += place == sums->count;
    return MD_W_TERM_SUM + place;
}
