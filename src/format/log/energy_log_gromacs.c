/* The blocks of a GROMACS log: a step and its time, then rows of names, each above its row of values. */
#include "format/log/energy_log_reader.h"

#include "model/units.h"

#include <math.h>
#include <string.h>

enum { COLUMNS = 5, COLUMN_WIDTH = 15 };

static bool is_number(md_word word)
{
    double value;
    const md_word bare = {word.at + (*word.at == '-'), word.length - (*word.at == '-')};
    return md_word_real(word, &value) || md_word_is(bare, "nan") || md_word_is(bare, "inf") ||
           *word.at == '*';
}

/* Names hold blanks and may touch, so only their columns part them. They are counted from the line's end,
 * which survives a loss of leading blanks. */
static void read_values(md_log_reader *reader, md_word names, const md_word *word, size_t count)
{
    static const struct {
        const char *name;
        md_log_quantity quantity;
        double unit;
    } terms[] = {
        {"Potential", MD_LOG_POTENTIAL, MD_KJ_PER_KCAL}, {"Kinetic En.", MD_LOG_KINETIC, MD_KJ_PER_KCAL},
        {"Total Energy", MD_LOG_TOTAL, MD_KJ_PER_KCAL},  {"Conserved En.", MD_LOG_CONSERVED, MD_KJ_PER_KCAL},
        {"Temperature", MD_LOG_TEMPERATURE, 1},          {"Pressure (bar)", MD_LOG_PRESSURE, 1}};
    double *value = reader->record.value;
    const size_t columns = (names.length + COLUMN_WIDTH - 1) / COLUMN_WIDTH;
    if (columns != count)
        return;
    for (size_t c = 0; c < count; c++) {
        const size_t end = names.length - (count - 1 - c) * COLUMN_WIDTH, start = c ? end - COLUMN_WIDTH : 0;
        md_word name = {names.at + start, end - start};
        for (; name.length && *name.at == ' '; name.length--)
            name.at++;
        for (size_t t = 0; t < sizeof terms / sizeof *terms; t++)
            if (isnan(value[terms[t].quantity]) && md_word_is(name, terms[t].name))
                value[terms[t].quantity] = md_log_number(reader, word[c]) / terms[t].unit;
    }
    /* The pressure follows the kinetic energy, if there is one. */
    if (!isnan(value[MD_LOG_KINETIC]) || !isnan(value[MD_LOG_PRESSURE]))
        reader->minimising = isnan(value[MD_LOG_KINETIC]);
}

md_status md_log_gromacs_line(md_log_reader *reader, const char *line, md_error *err)
{
    if (reader->gromacs.place == GROMACS_BETWEEN && *line != 'S')
        return MD_OK;
    md_word word[COLUMNS];
    const size_t count = md_words_split(line, word, COLUMNS);
    const char *before = reader->gromacs.names;
    reader->gromacs.names = line;
    if (count <= 3 && md_word_is(word[0], "Step") && md_word_is(word[1], "Time")) {
        reader->gromacs.place = GROMACS_HEADING;
    } else if (reader->gromacs.place == GROMACS_HEADING) {
        reader->gromacs.step = md_log_number(reader, word[0]);
        reader->gromacs.time = md_log_number(reader, word[1]);
        reader->gromacs.place = GROMACS_STEPPED;
    } else if (strstr(line, "A V E R A G E S")) {
        reader->gromacs.place = GROMACS_BETWEEN;
    } else if (md_log_begins(line, "Energies (kJ/mol)")) {
        const bool stepped = reader->gromacs.place == GROMACS_STEPPED;
        reader->gromacs.place = stepped ? GROMACS_ENERGIES : GROMACS_BETWEEN;
        if (stepped) /* a block that is cut short is of the same kind as the one before */
            return md_log_open_record(reader, MD_LOG_GROMACS, reader->gromacs.step, reader->gromacs.time,
                                      reader->minimising, err);
    } else if (reader->gromacs.place == GROMACS_ENERGIES && count && count <= COLUMNS && is_number(word[0])) {
        read_values(reader, md_word_of(before), word, count);
    }
    return MD_OK;
}
