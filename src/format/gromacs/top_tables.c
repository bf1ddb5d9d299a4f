/* GROMACS's bonded tables: lines of a distance or an angle, an energy and a force, at even steps. */
#include "format/gromacs/top_reader.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_POINTS = 1 << 22 };

/* `x` gets the first and the last distance or angle. `unit` turns those into the model's. */
static md_status read_points(md_text *text, md_system *system, double unit, double x[2], md_error *err)
{
    for (size_t count = 0; md_text_next_filled(text);) {
        md_word word[3];
        double value[3];
        const size_t words = md_words_split(text->line, word, 3);
        if (strchr("#@&", *word[0].at))
            continue;
        if (words != 3)
            return md_text_fail(text, err, "expected a distance or an angle, an energy and a force");
        for (int c = 0; c < 3; c++)
            MD_TRY(md_text_real(text, word[c], "a number", &value[c], err));
        const double step = count > 1 ? (x[1] - x[0]) / (double)(count - 1) : value[0] - x[0];
        if (count && !(fabs(value[0] - x[1] - step) < 0.01 * step))
            return md_text_fail(text, err, "the first column must rise in even steps");
        if (system->table_points.count == MOST_POINTS)
            return md_text_fail(text, err, "the bonded tables have more than %d points", MOST_POINTS);
        x[0] = count++ ? x[0] : value[0];
        x[1] = value[0];
        MD_TRY(md_list_push(&system->table_points, err,
                            (md_table_point){value[1] * KCAL, -value[2] * KCAL / unit}));
    }
    return MD_OK;
}

static md_status read_table(md_text *text, md_system *system, char letter, top_table *table, md_error *err)
{
    const double unit = letter == 'b' ? 10 : RADIANS, start = letter == 'd' ? -180 : 0;
    const size_t first = system->table_points.count;
    double x[2] = {0};
    MD_TRY(read_points(text, system, unit, x, err));
    const size_t points = system->table_points.count - first;
    if (points < 2 || x[0] != start || (letter != 'b' && x[1] != 180))
        return md_text_fail(text, err, "the table must go from %g to %s", start,
                            letter == 'b' ? "a larger distance" : "180");
    bool varies = false, has_forces = false;
    for (const md_table_point *p = system->table_points.at + first, *end = p + points; p < end; p++)
        varies |= p->value != end[-1].value, has_forces |= p->slope != 0;
    if (varies && !has_forces)
        return md_text_fail(text, err,
                            "a table whose forces are all zero is not supported; fill the third column");
    *table = (top_table){(int32_t)first, (int32_t)points, unit * start,
                         unit * (x[1] - start) / (double)(points - 1)};
    return MD_OK;
}

static const char *name_with_ending(const md_top_request *request, const char *ending)
{
    for (size_t t = 0; t < request->table_count; t++)
        if (md_ends_with(request->tables[t], ending))
            return request->tables[t];
    return NULL;
}

md_status top_find_table(top_reader *reader, char letter, double number, top_table *table, md_error *err)
{
    char ending[32];
    snprintf(ending, sizeof ending, "_%c%.10g.xvg", letter, number);
    const md_key key = md_name_key(md_word_of(ending));
    const int32_t known = md_map_get(&reader->table_numbers, key);
    if (known >= 0) {
        *table = reader->tables.at[known];
        return MD_OK;
    }
    const char *path = name_with_ending(reader->request, ending);
    if (!path)
        return md_fail(err, MD_BAD_INPUT, "a tabulated term needs a file after -tableb whose name ends in %s",
                       ending);
    md_text text;
    MD_TRY(md_text_open(&text, path, err));
    const md_status status = read_table(&text, reader->system, letter, table, err);
    md_text_close(&text);
    MD_TRY(status);
    MD_TRY(md_map_put(&reader->table_numbers, key, (int32_t)reader->tables.count, err));
    return md_list_push(&reader->tables, err, *table);
}
