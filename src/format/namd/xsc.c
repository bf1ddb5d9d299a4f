#include "format/namd/xsc.h"

#include "format/text.h"
#include "model/units.h"

#include <inttypes.h>

enum { CELL_FIELDS = 13, MAX_FIELDS = CELL_FIELDS + 6 };

static md_status read_record(md_text *text, md_cell *cell, md_vec *strain_rate, md_error *err)
{
    md_word word[MAX_FIELDS];
    size_t words, labels = 0;
    do {
        MD_TRY(md_text_need_line(text, "the cell", err));
        words = md_words_split(text->line, word, MAX_FIELDS);
        if (md_word_is(word[0], "#$LABELS"))
            labels = words - 1;
    } while (!words || word[0].at[0] == '#');

    /* The step, up to three edges and the origin; after three edges, strain rates may follow. */
    if (words < CELL_FIELDS && (words < 4 || words % 3 != 1))
        return md_text_fail(text, err,
                            "expected a step, the cell's edges and its origin, but found %zu fields", words);
    if (words < CELL_FIELDS && words != labels)
        return md_text_fail(text, err, "%zu fields are too few without a #$LABELS line that lists as many",
                            words);
    const size_t edges = words < CELL_FIELDS ? (words - 4) / 3 : 3;
    double step;
    *cell = (md_cell){0};
    MD_TRY(md_text_real(text, word[0], "a step", &step, err));
    for (size_t v = 0; v <= edges; v++)
        for (size_t d = 0; d < 3; d++)
            MD_TRY(md_text_coordinate(text, word[1 + 3 * v + d], "a length", 1,
                                      v < edges ? &cell->edge[v].at[d] : &cell->origin.at[d], err));
    for (size_t d = 0; d < 3 && words >= CELL_FIELDS + 3; d++) {
        MD_TRY(md_text_real(text, word[CELL_FIELDS + d], "a strain rate", &strain_rate->at[d], err));
        strain_rate->at[d] *= MD_FS_PER_PS;
    }
    return MD_OK;
}

md_status md_read_xsc(const char *path, md_cell *cell, md_vec *strain_rate, md_error *err)
{
    md_text text;
    MD_TRY(md_text_open(&text, path, err));
    const md_status status = read_record(&text, cell, strain_rate, err);
    md_text_close(&text);
    return status;
}

void md_write_xsc_header(md_output *output, const char *kind, const md_cell *cell, bool with_rate)
{
    md_output_printf(output, "# NAMD extended system %s file\n#$LABELS step", kind);
    for (int e = 0; e < md_cell_periodic_edges(cell); e++)
        md_output_printf(output, " %c_x %c_y %c_z", 'a' + e, 'a' + e, 'a' + e);
    md_output_printf(output, " o_x o_y o_z%s\n", with_rate ? " s_x s_y s_z s_u s_v s_w" : "");
}

void md_write_xsc_record(md_output *output, int64_t step, const md_cell *cell, const md_vec *strain_rate)
{
    const int edges = md_cell_periodic_edges(cell);
    md_output_printf(output, "%" PRId64, step);
    for (int e = 0; e <= edges; e++) {
        const md_vec v = e < edges ? cell->edge[e] : cell->origin;
        md_output_printf(output, " %.15g %.15g %.15g", v.x, v.y, v.z);
    }
    if (strain_rate) {
        const md_vec v = md_vec_scale(1 / MD_FS_PER_PS, *strain_rate);
        md_output_printf(output, " %.15g %.15g %.15g 0 0 0", v.x, v.y, v.z);
    }
    md_output_printf(output, "\n");
}
