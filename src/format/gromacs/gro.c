#include "format/gromacs/gro.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_COLUMN = 10, X_COLUMN = 20, SHORTEST_LINE = X_COLUMN + 3 * 4 };

/* The box line's order, as edge and axis. */
static const int box_order[9][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 0}, {1, 2}, {2, 0}, {2, 1}};

/* A number must end where its field does, or a shifted line would be read as other numbers. */
md_status md_gro_read_vector(const md_text *text, size_t first, size_t width, double unit, md_vec *vector,
                             md_error *err)
{
    for (size_t d = 0; d < 3; d++) {
        const md_word word = md_text_columns(text, first + d * width, width);
        if (word.at + word.length != text->line + first + (d + 1) * width)
            return md_text_fail(text, err, "expected a number that ends in column %zu",
                                first + (d + 1) * width);
        MD_TRY(md_text_coordinate(text, word, "a coordinate or velocity", unit, &vector->at[d], err));
    }
    return MD_OK;
}

static md_status read_atom(md_gro *gro, const md_text *text, size_t a, md_error *err)
{
    const char *point = text->length > X_COLUMN ? strchr(text->line + X_COLUMN, '.') : NULL;
    const char *next = point ? strchr(point + 1, '.') : NULL;
    if (!next)
        return md_text_fail(text, err, "expected the coordinates of atom %zu, from column %d on", a + 1,
                            X_COLUMN + 1);
    const size_t width = (size_t)(next - point);
    md_word_copy(md_text_columns(text, NAME_COLUMN, 5), gro->label[a].name, sizeof gro->label[a].name);
    gro->label[a].line = text->number;
    MD_TRY(md_gro_read_vector(text, X_COLUMN, width, 10, &gro->state.position[a], err));
    if (!md_text_columns(text, X_COLUMN + 3 * width, 3 * width).length)
        return MD_OK;
    gro->has_velocities = true;
    return md_gro_read_vector(text, X_COLUMN + 3 * width, width, 10, &gro->state.velocity[a], err);
}

md_status md_gro_read_box(const md_text *text, size_t width, md_cell *cell, md_error *err)
{
    md_word word[9];
    size_t count;
    if (md_text_fields(text, width, word, 9, &count, err) != MD_OK || (count != 3 && count != 9))
        count = md_words_split(text->line, word, 9);
    if (count != 3 && count != 9)
        return md_text_fail(text, err, "expected a box of 3 or 9 numbers; is the number of atoms right?");
    for (size_t i = 0; i < count; i++)
        MD_TRY(md_text_coordinate(text, word[i], "a box vector", 10,
                                  &cell->edge[box_order[i][0]].at[box_order[i][1]], err));
    return MD_OK;
}

md_status md_gro_read_count(md_text *text, int32_t *atoms, md_error *err)
{
    MD_TRY(md_text_need_filled(text, "the number of atoms", err));
    const char *cursor = text->line;
    return md_text_int(text, md_word_next(&cursor), "the number of atoms", 1, MD_MAX_ATOMS, atoms, err);
}

md_status md_gro_read_atoms(md_gro *gro, md_text *text, size_t atoms, md_error *err)
{
    if (atoms > md_text_remaining(text) / SHORTEST_LINE)
        return md_text_fail(text, err, "the file is too short for %zu atoms", atoms);
    MD_TRY(md_gro_create(gro, atoms, err));
    for (size_t a = 0; a < atoms; a++) {
        if (!md_text_next_filled(text))
            return md_text_fail(text, err, "the file ends before atom %zu", a + 1);
        MD_TRY(read_atom(gro, text, a, err));
    }
    MD_TRY(md_text_need_filled(text, "the box", err));
    return md_gro_read_box(text, 10, &gro->state.cell, err);
}

static md_status read_frame(md_gro *gro, md_text *text, md_error *err)
{
    int32_t atoms;
    MD_TRY(md_text_need_line(text, "the title", err));
    MD_TRY(md_gro_read_count(text, &atoms, err));
    return md_gro_read_atoms(gro, text, (size_t)atoms, err);
}

md_status md_gro_read(md_gro *gro, const char *path, md_error *err)
{
    md_text text;
    *gro = (md_gro){0};
    MD_TRY(md_text_open(&text, path, err));
    const md_status status = read_frame(gro, &text, err);
    md_text_close(&text);
    return status;
}

md_status md_gro_create(md_gro *gro, size_t atoms, md_error *err)
{
    MD_TRY(md_state_create(&gro->state, atoms, err));
    gro->name_width = 5;
    return (gro->label = calloc(atoms, sizeof *gro->label)) ? MD_OK : md_out_of_memory(err);
}

void md_gro_free(md_gro *gro)
{
    md_state_free(&gro->state);
    free(gro->label);
    gro->label = NULL;
}

void md_gro_write_box(md_output *output, const md_cell *cell, int width, int decimals)
{
    bool skewed = false;
    for (int i = 3; i < 9; i++)
        skewed |= cell->edge[box_order[i][0]].at[box_order[i][1]] != 0;
    for (int i = 0; i < (skewed ? 9 : 3); i++)
        md_output_printf(output, " %*.*f", width, decimals,
                         0.1 * cell->edge[box_order[i][0]].at[box_order[i][1]]);
    md_output_write(output, "\n", 1);
}

static bool fits(md_vec v, double limit)
{
    return fabs(v.x) < limit && fabs(v.y) < limit && fabs(v.z) < limit;
}

/* Residues of large molecules keep their numbers. Those of one-residue molecules count on instead. */
md_status md_gro_write(md_output *output, const char *title, const md_system *system, const md_state *state,
                       bool velocities, md_error *err)
{
    const md_label *label = system->labels.at;
    long residue = 0;
    md_output_printf(output, "%s\n%5zu\n", title, state->atoms);
    for (size_t a = 0; a < state->atoms; a++) {
        const md_vec x = md_vec_scale(0.1, state->position[a]), v = md_vec_scale(0.1, state->velocity[a]);
        if (!fits(x, 999.999) || (velocities && !fits(v, 99.9999)))
            return md_fail(err, MD_FAILED, "%s: atom %zu is too far out or too fast for the file's columns",
                           output->path, a + 1);
        if (!a || label[a].residue != label[a - 1].residue) {
            size_t next = a;
            while (next < state->atoms && label[next].residue == label[a].residue)
                next++;
            const long own = strtol(label[a].residue_id, NULL, 10);
            const bool in_chain = !a || own > strtol(label[a - 1].residue_id, NULL, 10) ||
                                  (next < state->atoms && strtol(label[next].residue_id, NULL, 10) > own);
            residue = in_chain ? own : residue + 1;
        }
        md_output_printf(output, "%5ld%-5.5s%5.5s%5zu%8.3f%8.3f%8.3f",
                         residue % (residue < 0 ? 10000 : 100000), label[a].residue_name, label[a].name,
                         (a + 1) % 100000, x.x, x.y, x.z);
        if (velocities)
            md_output_printf(output, "%8.4f%8.4f%8.4f", v.x, v.y, v.z);
        md_output_write(output, "\n", 1);
    }
    md_gro_write_box(output, &state->cell, 9, 5);
    return MD_OK;
}
