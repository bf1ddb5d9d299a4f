#include "format/amber/rst7.h"

#include "format/text.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 12, DECIMALS = 7, PER_LINE = 6 };

static md_status read_line(md_text *text, double value[PER_LINE], size_t *count, md_error *err)
{
    md_word field[PER_LINE];
    MD_TRY(md_text_fields(text, WIDTH, field, PER_LINE, count, err));
    for (size_t k = 0; k < *count; k++)
        MD_TRY(md_text_coordinate(text, field[k], "a number", 1, &value[k], err));
    return MD_OK;
}

static md_status read_vectors(md_text *text, const char *what, double unit, md_vec *vector, size_t atoms,
                              md_error *err)
{
    for (size_t i = 0; i < atoms; i += 2) {
        if (!md_text_next_filled(text))
            return md_text_fail(text, err, "the file ends after %zu of %zu %s", i, atoms, what);
        double value[PER_LINE];
        size_t count;
        MD_TRY(read_line(text, value, &count, err));
        const size_t expected = i + 1 < atoms ? 6 : 3;
        if (count != expected)
            return md_text_fail(text, err, "expected %zu numbers in this line of %s but found %zu", expected,
                                what, count);
        for (size_t k = 0; k < count; k++)
            vector[i + k / 3].at[k % 3] = unit * value[k];
    }
    return MD_OK;
}

static bool has_box_angles(const double value[PER_LINE], size_t count)
{
    return count == 6 && fmin(value[3], fmin(value[4], value[5])) > 10;
}

static md_status read_box(md_text *text, md_cell *cell, md_rst7 *rst7, md_error *err)
{
    double value[PER_LINE] = {0, 0, 0, 90, 90, 90};
    size_t count;
    MD_TRY(read_line(text, value, &count, err));
    rst7->box_lacks_angles = count == 3;
    if (value[0] != 0 || value[1] != 0 || value[2] != 0) {
        *cell = md_cell_from_lengths(value, value + 3);
        if (!(count == 3 || has_box_angles(value, count)) || fmin(value[0], fmin(value[1], value[2])) <= 0 ||
            !(md_cell_volume(cell) > 0))
            return md_text_fail(text, err, "this is not a box's three lengths and three angles");
    }
    if (md_text_next_filled(text))
        return md_text_fail(text, err, "expected nothing after the box");
    return MD_OK;
}

static md_status read_header(md_text *text, size_t atoms, md_rst7 *rst7, md_error *err)
{
    MD_TRY(md_text_need_line(text, "its title", err));
    md_word_copy(md_word_of(text->line), rst7->title, sizeof rst7->title);
    md_text_next_filled(text);
    md_word word[2];
    md_words_split(text->line, word, 2);
    int32_t claimed;
    MD_TRY(md_text_int(text, word[0], "the number of atoms", 1, INT32_MAX, &claimed, err));
    if ((size_t)claimed != atoms)
        return md_text_fail(text, err, "the file has %d atoms but the topology has %zu", claimed, atoms);
    return word[1].length > 0 ? md_text_real(text, word[1], "the time", &rst7->time, err) : MD_OK;
}

static md_status read_restart(md_text *text, size_t atoms, md_state *state, md_rst7 *rst7, md_error *err)
{
    MD_TRY(read_header(text, atoms, rst7, err));
    MD_TRY(md_state_create(state, atoms, err));
    MD_TRY(read_vectors(text, "positions", 1, state->position, atoms, err));
    if (!md_text_next_filled(text))
        return MD_OK;

    /* One last line is the box, unless it can hold every velocity; no velocity is as large as an angle. */
    double value[PER_LINE];
    size_t count;
    MD_TRY(read_line(text, value, &count, err));
    const char *rest = text->contents + text->next;
    const bool last = md_word_next(&rest).length == 0;
    rst7->has_velocities = !last || (atoms <= 2 && count == 3 * atoms && !has_box_angles(value, count));
    md_text_unread(text);
    if (rst7->has_velocities)
        MD_TRY(read_vectors(text, "velocities", MD_AMBER_VELOCITY, state->velocity, atoms, err));
    return md_text_next_filled(text) ? read_box(text, &state->cell, rst7, err) : MD_OK;
}

md_status md_rst7_read(const char *path, size_t atoms, md_state *state, md_rst7 *rst7, md_error *err)
{
    *state = (md_state){0};
    *rst7 = (md_rst7){0};
    md_text text;
    MD_TRY(md_text_open(&text, path, err));
    const md_status status = read_restart(&text, atoms, state, rst7, err);
    md_text_close(&text);
    if (status != MD_OK)
        md_state_free(state);
    return status;
}

typedef struct {
    int width, decimals;
    size_t per_line;
    double limit;
} columns;

static const columns restart_columns = {WIDTH, DECIMALS, PER_LINE, 1e7}, frame_columns = {8, 3, 10, 1e5};

static md_status write_vectors(md_output *output, columns layout, double unit, const md_vec *vector,
                               size_t count, md_error *err)
{
    for (size_t k = 0; k < 3 * count; k++) {
        const double value = vector[k / 3].at[k % 3] / unit;
        if (!(fabs(value) < layout.limit))
            return md_fail(err, MD_FAILED, "cannot write %s: %g does not fit its columns", output->path,
                           value);
        char field[32];
        int decimals = layout.decimals;
        while (snprintf(field, sizeof field, "%*.*f", layout.width, decimals, value) > layout.width)
            decimals--;
        md_output_write(output, field, (size_t)layout.width);
        if ((k + 1) % layout.per_line == 0 || k + 1 == 3 * count)
            md_output_write(output, "\n", 1);
    }
    return MD_OK;
}

static md_status write_restart(md_output *output, const md_state *state, const md_rst7 *rst7, md_error *err)
{
    md_output_printf(output, "%-80.*s\n%5zu%15.7E\n", (int)strcspn(rst7->title, "\r\n"), rst7->title,
                     state->atoms, rst7->time);
    MD_TRY(write_vectors(output, restart_columns, 1, state->position, state->atoms, err));
    if (rst7->has_velocities)
        MD_TRY(write_vectors(output, restart_columns, MD_AMBER_VELOCITY, state->velocity, state->atoms, err));
    if (md_cell_periodic_edges(&state->cell) == 0)
        return MD_OK;
    md_vec box[2];
    md_cell_to_lengths(&state->cell, box[0].at, box[1].at);
    const md_cell stored = md_cell_from_lengths(box[0].at, box[1].at);
    for (int e = 0; e < 3; e++)
        if (!(md_vec_length(md_vec_sub(stored.edge[e], state->cell.edge[e])) < 1e-6))
            return md_fail(err, MD_FAILED, "cannot write %s: the format cannot hold a cell so oriented",
                           output->path);
    return write_vectors(output, restart_columns, 1, box, 2, err);
}

md_status md_rst7_write(const char *path, const md_state *state, const md_rst7 *rst7, md_error *err)
{
    md_output output;
    MD_TRY(md_output_open(&output, path, MD_OUTPUT_REPLACE, err));
    const md_status status = write_restart(&output, state, rst7, err);
    if (status == MD_OK)
        return md_output_close(&output, err);
    md_output_abandon(&output);
    return status;
}

md_status md_mdcrd_write(md_output *output, const md_vec *values, size_t atoms, double unit,
                         const md_cell *cell, md_error *err)
{
    MD_TRY(write_vectors(output, frame_columns, unit, values, atoms, err));
    if (md_cell_periodic_edges(cell)) {
        md_vec box[2];
        md_cell_to_lengths(cell, box[0].at, box[1].at);
        MD_TRY(write_vectors(output, frame_columns, 1, box, 1, err));
    }
    return md_output_flush(output, err);
}
