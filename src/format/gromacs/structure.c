#include "format/gromacs/structure.h"

#include "format/pdb.h"
#include "format/text.h"

#include <string.h>
#include <strings.h>

enum { G96_NAME_COLUMN = 12, G96_X_COLUMN = 24, PDB_NAME_COLUMN = 12, PDB_X_COLUMN = 30, PDB_WIDTH = 8 };

typedef struct {
    md_vec position, velocity;
    md_gro_label label;
} listed_atom;

/* Neither format says beforehand how many atoms there are. */
typedef struct {
    md_text text;
    MD_LIST(listed_atom) atoms;
    md_cell cell;
    bool has_velocities;
} listing;

static md_status add_atom(listing *l, md_word name, md_vec position, md_error *err)
{
    listed_atom atom = {.position = position, .label.line = l->text.number};
    if (l->atoms.count == MD_MAX_ATOMS)
        return md_text_fail(&l->text, err, "there are more than %d atoms", MD_MAX_ATOMS);
    md_word_copy(name, atom.label.name, sizeof atom.label.name);
    return md_list_push(&l->atoms, err, atom);
}

static md_status read_pdb_cell(listing *l, md_error *err)
{
    md_word word[7];
    double number[6];
    md_words_split(l->text.line, word, 7);
    for (int i = 0; i < 6; i++)
        MD_TRY(md_text_coordinate(&l->text, word[i + 1], i < 3 ? "a box length" : "a box angle", 1,
                                  &number[i], err));
    l->cell = md_cell_from_lengths(number, number + 3);
    return MD_OK;
}

/* As in grompp, only ENDMDL ends the atoms. */
static md_status read_pdb(listing *l, md_error *err)
{
    const md_text *text = &l->text;
    while (md_text_next(&l->text) && strncasecmp(text->line, "ENDMDL", 6) != 0) {
        if (strncasecmp(text->line, "CRYST1", 6) == 0)
            MD_TRY(read_pdb_cell(l, err));
        if (strncasecmp(text->line, "ATOM", 4) != 0 && strncasecmp(text->line, "HETATM", 6) != 0)
            continue;
        md_vec position;
        MD_TRY(md_gro_read_vector(text, PDB_X_COLUMN, PDB_WIDTH, 1, &position, err));
        MD_TRY(add_atom(l, md_text_columns(text, PDB_NAME_COLUMN, 4), position, err));
    }
    return MD_OK;
}

/* The next line of a GROMOS-96 block; false at its end. */
static bool next_in_block(md_text *text)
{
    while (md_text_next_filled(text))
        if (*text->line != '#')
            return !md_word_is(md_word_of(text->line), "END");
    return false;
}

static md_status read_g96_vector(const md_text *text, bool named, md_vec *vector, md_error *err)
{
    const size_t first = named ? G96_X_COLUMN : 0;
    if (text->length <= first || (named && text->line[first] != ' '))
        return md_text_fail(text, err, "expected three numbers, from column %zu on", first + 2);
    const char *cursor = text->line + first;
    for (int d = 0; d < 3; d++)
        MD_TRY(md_text_coordinate(text, md_word_next(&cursor), "a coordinate or velocity", 10, &vector->at[d],
                                  err));
    return MD_OK;
}

static md_status read_g96_positions(listing *l, bool named, md_error *err)
{
    while (next_in_block(&l->text)) {
        md_vec position;
        MD_TRY(read_g96_vector(&l->text, named, &position, err));
        MD_TRY(add_atom(l, md_text_columns(&l->text, G96_NAME_COLUMN, named ? 5 : 0), position, err));
    }
    return MD_OK;
}

static md_status read_g96_velocities(listing *l, bool named, md_error *err)
{
    size_t count = 0;
    for (; next_in_block(&l->text); count++)
        if (count < l->atoms.count)
            MD_TRY(read_g96_vector(&l->text, named, &l->atoms.at[count].velocity, err));
    l->has_velocities = true;
    return count == l->atoms.count
               ? MD_OK
               : md_text_fail(&l->text, err, "there are %zu velocities for %zu atoms", count, l->atoms.count);
}

/* A frame ends with its box, or where the next begins. */
static md_status read_g96(listing *l, md_error *err)
{
    while (md_text_next_filled(&l->text)) {
        const md_word block = md_word_of(l->text.line);
        const bool named = md_word_is(block, "POSITION") || md_word_is(block, "VELOCITY");
        if (md_word_is(block, "POSITION") || md_word_is(block, "POSITIONRED")) {
            if (l->atoms.count)
                return MD_OK;
            MD_TRY(read_g96_positions(l, named, err));
        } else if (md_word_is(block, "VELOCITY") || md_word_is(block, "VELOCITYRED")) {
            MD_TRY(read_g96_velocities(l, named, err));
        } else if (md_word_is(block, "BOX")) {
            return next_in_block(&l->text) ? md_gro_read_box(&l->text, 15, &l->cell, err) : MD_OK;
        } else if (*block.at != '#') {
            while (next_in_block(&l->text))
                continue;
        }
    }
    return MD_OK;
}

static md_status take_listing(md_gro *structure, const listing *l, md_error *err)
{
    if (!l->atoms.count)
        return md_text_fail(&l->text, err, "the file has no atoms");
    MD_TRY(md_gro_create(structure, l->atoms.count, err));
    for (size_t a = 0; a < l->atoms.count; a++) {
        structure->state.position[a] = l->atoms.at[a].position;
        structure->state.velocity[a] = l->atoms.at[a].velocity;
        structure->label[a] = l->atoms.at[a].label;
    }
    structure->state.cell = l->cell;
    structure->has_velocities = l->has_velocities;
    return MD_OK;
}

typedef enum { GRO, G96, PDB } structure_format;

static structure_format format_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    const md_word extension = md_word_of(dot ? dot : "");
    const bool pdb =
        md_word_is(extension, ".pdb") || md_word_is(extension, ".brk") || md_word_is(extension, ".ent");
    return pdb ? PDB : md_word_is(extension, ".g96") ? G96 : GRO;
}

md_status md_structure_read(md_gro *structure, const char *path, md_error *err)
{
    if (format_of(path) == GRO)
        return md_gro_read(structure, path, err);
    const bool g96 = format_of(path) == G96;
    listing l = {0};
    *structure = (md_gro){0};
    MD_TRY(md_text_open(&l.text, path, err));
    md_status status = g96 ? read_g96(&l, err) : read_pdb(&l, err);
    if (status == MD_OK)
        status = take_listing(structure, &l, err);
    structure->name_width = g96 ? 5 : 4;
    md_text_close(&l.text);
    md_list_free(&l.atoms);
    return status;
}

static void write_g96_block(md_output *output, const char *name, const md_system *system, const md_vec *value)
{
    md_output_printf(output, "%s\n", name);
    for (size_t a = 0; a < system->atoms.count; a++) {
        const md_label *label = &system->labels.at[a];
        md_output_printf(output, "%5d %-5.5s %-5.5s%7zu %14.9f %14.9f %14.9f\n",
                         (label->residue + 1) % 100000, label->residue_name, label->name, (a + 1) % 10000000,
                         0.1 * value[a].x, 0.1 * value[a].y, 0.1 * value[a].z);
    }
    md_output_printf(output, "END\n");
}

md_status md_structure_write(md_output *output, const char *title, const md_system *system,
                             const md_state *state, bool velocities, md_error *err)
{
    if (format_of(output->path) == GRO)
        return md_gro_write(output, title, system, state, velocities, err);
    if (format_of(output->path) == PDB)
        return md_write_pdb(output, title, system, state->position, &state->cell, &(md_pdb){0}, err);
    md_output_printf(output, "TITLE\n%s\nEND\n", title);
    write_g96_block(output, "POSITION", system, state->position);
    if (velocities)
        write_g96_block(output, "VELOCITY", system, state->velocity);
    md_output_printf(output, "BOX\n");
    md_gro_write_box(output, &state->cell, 14, 9);
    md_output_printf(output, "END\n");
    return MD_OK;
}
