#include "format/namd/opendx.h"

#include "format/text.h"

#include <math.h>
#include <string.h>

enum { MOST_WORDS = 16 };

#define LARGEST_VALUE 1e30

/* The next line that is neither blank nor a comment. */
static md_status next_words(md_text *text, const char *what, md_word word[MOST_WORDS], md_error *err)
{
    do {
        MD_TRY(md_text_need_filled(text, what, err));
        md_words_split(text->line, word, MOST_WORDS);
        if (md_word_is(word[0], "#") && md_word_is(word[1], "namdnugrid"))
            return md_text_fail(text, err, "maps with subgrids are not supported");
    } while (word[0].length && *word[0].at == '#');
    return MD_OK;
}

static md_status read_vector(md_text *text, const char *name, md_vec *vector, md_error *err)
{
    md_word word[MOST_WORDS];
    MD_TRY(next_words(text, name, word, err));
    if (!md_word_is(word[0], name))
        return md_text_fail(text, err, "expected %s and three numbers", name);
    for (int d = 0; d < 3; d++)
        MD_TRY(md_text_coordinate(text, word[1 + d], "a length", 1, &vector->at[d], err));
    return MD_OK;
}

static md_status read_header(md_opendx *map, md_text *text, md_error *err)
{
    md_word word[MOST_WORDS];
    MD_TRY(next_words(text, "the map's header", word, err));
    if (!md_word_is(word[0], "object") || !md_word_is(word[3], "gridpositions"))
        return md_text_fail(text, err, "an OpenDX map begins with: object 1 class gridpositions counts");
    for (int d = 0; d < 3; d++)
        MD_TRY(md_text_int(text, word[5 + d], "a number of points", 2, 1000000, &map->points[d], err));
    MD_TRY(read_vector(text, "origin", &map->origin, err));
    for (int d = 0; d < 3; d++)
        MD_TRY(read_vector(text, "delta", &map->step[d], err));
    if (!(fabs(md_vec_dot(map->step[0], md_vec_cross(map->step[1], map->step[2]))) > 1e-12))
        return md_text_fail(text, err, "the three deltas span no volume");
    do {
        MD_TRY(next_words(text, "the line that ends with \"data follows\"", word, err));
        if (!md_word_is(word[0], "object"))
            return md_text_fail(text, err, "expected an object line");
    } while (!md_word_is(word[3], "array"));
    for (int w = 4; w + 1 < MOST_WORDS; w++)
        if (md_word_is(word[w], "rank") && !md_word_is(word[w + 1], "0"))
            return md_text_fail(text, err, "the map must have one number for each point, which is rank 0");
    return MD_OK;
}

static md_status read_values(md_opendx *map, md_text *text, md_error *err)
{
    const double count = (double)map->points[0] * map->points[1] * map->points[2];
    if (count > MD_MAP_MOST_POINTS)
        return md_text_fail(text, err, "a map may have %d points, not %.0f", MD_MAP_MOST_POINTS, count);
    if (2 * count > (double)md_text_remaining(text) + 1)
        return md_text_fail(text, err, "the file is too short for its %.0f values", count);
    MD_TRY(md_list_reserve(&map->values, (size_t)count, err));
    const char *cursor = "";
    double value;
    for (;;) {
        const md_word word = md_word_next(&cursor);
        const bool complete = map->values.count == (size_t)count;
        if (!word.length || *word.at == '#') {
            if (!md_text_next_filled(text))
                return complete ? MD_OK
                                : md_text_fail(text, err, "the map ends after %zu of its %.0f values",
                                               map->values.count, count);
            cursor = text->line;
        } else if (complete) {
            return md_word_real(word, &value)
                       ? md_text_fail(text, err, "the map has more than its %.0f values", count)
                       : MD_OK;
        } else {
            MD_TRY(md_text_real(text, word, "a value of the map", &value, err));
            if (fabs(value) > LARGEST_VALUE)
                return md_text_fail(text, err, "a value of the map must be at most %g", LARGEST_VALUE);
            map->values.at[map->values.count++] = (float)value;
        }
    }
}

md_status md_read_opendx(md_opendx *map, const char *path, md_error *err)
{
    md_text text;
    *map = (md_opendx){0};
    MD_TRY(md_text_open(&text, path, err));
    md_status status = read_header(map, &text, err);
    if (status == MD_OK)
        status = read_values(map, &text, err);
    md_text_close(&text);
    return status;
}
