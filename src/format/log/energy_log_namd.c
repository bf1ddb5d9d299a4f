/* NAMD's ENERGY lines, whose columns the last ETITLE line names. */
#include "format/log/energy_log_reader.h"

#include "model/units.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define GRAMS_PER_CC 1.6605390666 /* from amu/A^3 */
enum { MOST_COLUMNS = 40 };

static void read_title(md_log_reader *reader, const char *line)
{
    static const char *const titles[MD_LOG_QUANTITIES] = {
        [MD_LOG_POTENTIAL] = "POTENTIAL", [MD_LOG_KINETIC] = "KINETIC",
        [MD_LOG_TOTAL] = "TOTAL",         [MD_LOG_TEMPERATURE] = "TEMP",
        [MD_LOG_PRESSURE] = "PRESSURE",   [MD_LOG_GROUP_PRESSURE] = "GPRESSURE",
        [MD_LOG_VOLUME] = "VOLUME"};
    md_word word[MOST_COLUMNS];
    const size_t count = md_words_split(line, word, MOST_COLUMNS);
    if (count > MOST_COLUMNS || strchr(line, ':')) /* another line has run into one that was cut short */
        return;
    reader->namd.columns = (int)count;
    for (int q = 0; q < MD_LOG_QUANTITIES; q++) {
        reader->namd.column[q] = 0;
        for (int c = 1; titles[q] && c < (int)count; c++)
            if (md_word_is(word[c], titles[q]))
                reader->namd.column[q] = c;
    }
}

/* A continued run may print energies before its first title. Cross terms add a column, and a cell five. */
static void assume_title(md_log_reader *reader, size_t columns)
{
    char title[160];
    if (columns != 15 && columns != 16 && columns != 20 && columns != 21)
        return;
    snprintf(title, sizeof title, "TS - - - - - - - - %s KINETIC TOTAL TEMP POTENTIAL - - %s",
             columns % 5 ? "-" : "", columns >= 20 ? "PRESSURE GPRESSURE VOLUME - -" : "");
    read_title(reader, title);
}

/* NAMD prints a row of nines for what does not fit. */
static double number(const md_log_reader *reader, md_word word)
{
    const double value = md_log_number(reader, word);
    return fabs(value) == 9999999999.9999 || fabs(value) == 99999999.9999 ? INFINITY : value;
}

/* A new time step takes effect from the first step that is printed after it. */
static double time_of(md_log_reader *reader, double step)
{
    md_energy_log *log = reader->log;
    const double timestep = reader->namd.timestep;
    if (timestep == 0 || !isfinite(step))
        return NAN;
    if (log->pace.timestep == 0)
        log->pace.timestep = timestep;
    const double time = log->pace.time + (step - log->pace.step) * log->pace.timestep;
    if (timestep != log->pace.timestep)
        log->pace.timestep = timestep, log->pace.step = step, log->pace.time = time;
    return time;
}

static md_status read_energies(md_log_reader *reader, const char *line, md_error *err)
{
    md_word word[MOST_COLUMNS];
    const size_t count = md_words_split(line, word, MOST_COLUMNS);
    if (reader->namd.columns == 0)
        assume_title(reader, count);
    if (count == 0 || count != (size_t)reader->namd.columns || strchr(line, ':')) {
        reader->log->damaged++;
        return MD_OK;
    }
    double value[MD_LOG_QUANTITIES];
    for (int q = 0; q < MD_LOG_QUANTITIES; q++)
        value[q] = reader->namd.column[q] ? number(reader, word[reader->namd.column[q]]) : NAN;
    if (!reader->namd.column[MD_LOG_POTENTIAL]) /* old versions */
        value[MD_LOG_POTENTIAL] = value[MD_LOG_TOTAL] - value[MD_LOG_KINETIC];
    if (reader->namd.mass > 0 && value[MD_LOG_VOLUME] >= 1)
        value[MD_LOG_DENSITY] =
            isinf(value[MD_LOG_VOLUME]) ? INFINITY : GRAMS_PER_CC * reader->namd.mass / value[MD_LOG_VOLUME];

    /* Dynamics may start from rest, but only a minimisation stays there. */
    const double step = md_log_number(reader, word[0]);
    const bool at_rest = value[MD_LOG_KINETIC] == 0,
               stays = at_rest && reader->namd.at_rest && step > reader->record.step;
    reader->minimising |= stays;
    MD_TRY(md_log_open_record(reader, MD_LOG_NAMD, step, time_of(reader, step),
                              stays || (at_rest && reader->namd.announced), err));
    memcpy(reader->record.value, value, sizeof value);
    reader->namd.at_rest = at_rest;
    reader->namd.announced = false;
    return MD_OK;
}

static void read_setting(const md_log_reader *reader, const char *line, const char *prefix, double unit,
                         double *setting)
{
    if (!md_log_begins(line, prefix))
        return;
    line += strlen(prefix);
    const double value = md_log_number(reader, md_word_next(&line));
    if (value > 0 && isfinite(value))
        *setting = value * unit;
}

md_status md_log_namd_line(md_log_reader *reader, const char *line, md_error *err)
{
    if (md_log_begins(line, "ENERGY:"))
        return read_energies(reader, line + strlen("ENERGY:"), err);
    if (md_log_begins(line, "ETITLE:"))
        read_title(reader, line + strlen("ETITLE:"));
    if (*line != 'I' && *line != 'T')
        return MD_OK;
    read_setting(reader, line, "Info: TOTAL MASS =", 1, &reader->namd.mass);
    read_setting(reader, line, "Info: TIMESTEP", 1 / MD_FS_PER_PS, &reader->namd.timestep);
    read_setting(reader, line, "TCL: Setting parameter timestep to", 1 / MD_FS_PER_PS,
                 &reader->namd.timestep);
    reader->namd.announced |=
        md_log_begins(line, "TCL: Minimizing for") || md_log_begins(line, "Info: Minimising for");
    return MD_OK;
}
