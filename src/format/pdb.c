#include "format/pdb.h"

#include "format/text.h"
#include "model/connectivity.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum { X_COLUMN = 30, MAX_SHIFT = 6 };

/* Whether three numbers could end where the fields from `x` do, without losing a sign before the first. */
static bool fills_fields(const char *x)
{
    return x[-1] == ' ' && x[7] != ' ' && x[15] != ' ' && x[23] != ' ' && x[23] != '\0';
}

/* Overlong serial and residue numbers push the rest of the line to the right; the decimal points show how
 * far. Numbers with fewer than three decimals have their points further right too. */
static size_t shift_of(const md_text *text)
{
    for (size_t shift = 0; shift <= MAX_SHIFT && X_COLUMN + shift + 22 < text->length; shift++) {
        const char *x = text->line + X_COLUMN + shift;
        if (x[4] != '.' || x[12] != '.' || x[20] != '.')
            continue;
        while (shift && !fills_fields(text->line + X_COLUMN + shift))
            shift--;
        return shift;
    }
    return 0;
}

/* A number of nine characters, such as -1000.000, pushes the last digit of z into the occupancy's columns. A
 * z with fewer decimals may also touch an occupancy such as 100.00. */
static bool overflows(const char *x)
{
    return memchr(x + 21, '.', 3) && isdigit((unsigned char)x[24]) && strchr(x + 24, '.') != x + 27;
}

static md_status read_atom(const md_text *text, md_pdb_atom *atom, md_error *err)
{
    const size_t shift = shift_of(text), first = X_COLUMN + shift;
    *atom = (md_pdb_atom){.line = (uint32_t)text->number};
    if (text->length < first + 24 || memchr(text->line, '\t', first + 24))
        return md_text_fail(text, err, "an atom needs its coordinates in columns 31 to 54, without tabs");
    if (overflows(text->line + first))
        return md_text_fail(text, err, "a coordinate overflows its eight columns");
    for (size_t d = 0; d < 3; d++)
        MD_TRY(md_text_coordinate(text, md_text_columns(text, first + 8 * d, 8), "a coordinate", 1,
                                  &atom->column[d], err));
    for (size_t c = 0; c < 2; c++) {
        const md_word word = md_text_columns(text, first + 24 + 6 * c, 6);
        if (word.length && !md_word_real(word, &atom->column[MD_PDB_OCCUPANCY + c]))
            atom->column[MD_PDB_OCCUPANCY + c] = NAN;
    }
    if (!shift) { /* else their places are unsure */
        (void)md_word_copy(md_text_columns(text, 12, 4), atom->name, sizeof atom->name);
        atom->chain = text->line[21], atom->alternate = text->line[16];
    }
    return MD_OK;
}

static md_status read_atoms(md_pdb *pdb, md_text *text, const md_system *system, md_error *err)
{
    while (md_text_next(text)) {
        const bool full = system && pdb->count == system->atoms.count;
        if (strncasecmp(text->line, "ENDMDL", full ? 3 : 6) == 0 && (full || !system))
            break;
        if (strncasecmp(text->line, "ATOM", 4) != 0 && strncasecmp(text->line, "HETATM", 6) != 0)
            continue;
        if (full)
            return md_text_fail(text, err, "more atoms than the structure's %zu", system->atoms.count);
        md_pdb_atom atom;
        MD_TRY(read_atom(text, &atom, err));
        const char *expected = system && system->labels.count ? system->labels.at[pdb->count].name : "";
        if (*expected && *atom.name && md_is_hydrogen_name(expected) != md_is_hydrogen_name(atom.name) &&
            system->atoms.at[pdb->count].mass > 0)
            return md_text_fail(text, err,
                                "atom %zu is %s here but %s in the structure; the order must be the same",
                                pdb->count + 1, atom.name, expected);
        MD_TRY(md_list_push(pdb, err, atom));
    }
    if (system && pdb->count < system->atoms.count)
        return md_text_fail(text, err, "%zu atoms, but the structure has %zu", pdb->count,
                            system->atoms.count);
    return MD_OK;
}

md_status md_read_pdb(md_pdb *pdb, const char *path, const md_system *system, md_error *err)
{
    md_text text;
    pdb->count = 0;
    MD_TRY(md_text_open(&text, path, err));
    const md_status status = read_atoms(pdb, &text, system, err);
    md_text_close(&text);
    return status;
}

size_t md_pdb_renamed_atoms(const md_pdb *pdb, const md_system *system)
{
    size_t count = 0;
    for (size_t i = 0; i < pdb->count && i < system->labels.count; i++)
        count += *pdb->at[i].name && strncasecmp(pdb->at[i].name, system->labels.at[i].name, 4) != 0;
    return count;
}

md_vec md_pdb_position(const md_pdb_atom *atom)
{
    return md_vec_of(atom->column[MD_PDB_X], atom->column[MD_PDB_Y], atom->column[MD_PDB_Z]);
}

static bool write_field(md_output *output, double value, int width, int decimals)
{
    char field[32];
    for (; decimals >= 0 && fabs(value) < 1e9; decimals--)
        if (snprintf(field, sizeof field, "%*.*f", width, decimals, value) == width) {
            md_output_write(output, field, (size_t)width);
            return true;
        }
    return false;
}

static void write_identity(md_output *output, size_t serial, const md_label *label, char chain)
{
    if (serial < 100000)
        md_output_printf(output, "ATOM  %5zu ", serial);
    else if (serial < 0x100000)
        md_output_printf(output, "ATOM  %5zx ", serial);
    else
        md_output_printf(output, "ATOM  ***** ");
    md_output_printf(output, strlen(label->name) < 4 ? " %-3s" : "%.4s", label->name);
    const size_t digits = strspn(label->residue_id, "-0123456789"), shown = digits < 4 ? digits : 4;
    md_output_printf(output, " %-4.4s%c%4.*s%-1.1s   ", label->residue_name,
                     isgraph((unsigned char)chain) ? chain : ' ', (int)shown,
                     label->residue_id + digits - shown, label->residue_id + digits);
}

md_status md_write_pdb(md_output *output, const char *remark, const md_system *system, const md_vec *values,
                       const md_cell *cell, const md_pdb *columns, md_error *err)
{
    static const md_label unnamed = {.name = ""};
    static const md_pdb_atom plain = {.column[MD_PDB_OCCUPANCY] = 1};
    md_output_printf(output, "REMARK  %s\n", remark);
    if (cell && md_cell_periodic_edges(cell) == 3) {
        double length[3], angle[3];
        md_cell_to_lengths(cell, length, angle);
        md_output_printf(output, "CRYST1%9.3f%9.3f%9.3f%7.2f%7.2f%7.2f P 1           1\n", length[0],
                         length[1], length[2], angle[0], angle[1], angle[2]);
    }
    for (size_t i = 0; i < system->atoms.count; i++) {
        const md_label *label = system->labels.count ? &system->labels.at[i] : &unnamed;
        const md_pdb_atom *given = columns->count ? &columns->at[i % columns->count] : &plain;
        write_identity(output, i + 1, label, given->chain);
        for (int d = 0; d < 3; d++)
            if (!write_field(output, values[i].at[d], 8, 3))
                return md_fail(err, MD_FAILED, "%s: the value %g of atom %zu does not fit a PDB file",
                               output->path, values[i].at[d], i + 1);
        for (int c = MD_PDB_OCCUPANCY; c <= MD_PDB_BETA; c++)
            if (!write_field(output, given->column[c], 6, 2))
                md_output_printf(output, "  0.00");
        md_output_printf(output, "      %-4.4s\n", label->segment);
    }
    md_output_printf(output, "END\n");
    return MD_OK;
}
