#include "format/gromacs/ndx.h"

#include "format/text.h"

#include <string.h>

static md_status read_line(md_ndx *index, md_text *text, size_t atoms, md_error *err)
{
    *strchrnul(text->line, ';') = '\0';
    const char *cursor = md_word_of(text->line).at;
    if (*cursor == '[') {
        char *end = strchr(cursor, ']');
        if (!end)
            return md_text_fail(text, err, "expected a group's name in brackets");
        *end = '\0';
        const md_word name = md_word_of(cursor + 1);
        MD_TRY(md_list_push(&index->groups, err, (md_ndx_group){NULL, index->atoms.count, 0}));
        if (!(index->groups.at[index->groups.count - 1].name = strndup(name.at, name.length)))
            return md_out_of_memory(err);
        cursor = end + 1;
    }
    for (md_word word; (word = md_word_next(&cursor)).length;) {
        int32_t number;
        if (!index->groups.count)
            return md_text_fail(text, err, "expected a group's name in brackets");
        MD_TRY(md_text_int(text, word, "an atom number", 1, (int32_t)atoms, &number, err));
        MD_TRY(md_list_push(&index->atoms, err, number - 1));
        index->groups.at[index->groups.count - 1].count++;
    }
    return MD_OK;
}

md_status md_ndx_read(md_ndx *index, const char *path, size_t atoms, md_error *err)
{
    md_text text;
    md_status status = md_text_open(&text, path, err);
    while (status == MD_OK && md_text_next(&text))
        status = read_line(index, &text, atoms, err);
    md_text_close(&text);
    return status;
}

void md_ndx_free(md_ndx *index)
{
    for (size_t g = 0; g < index->groups.count; g++)
        free(index->groups.at[g].name);
    md_list_free(&index->groups);
    md_list_free(&index->atoms);
}
