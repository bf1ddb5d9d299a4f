/* The blocks of an mdout file, which are lines of "name = value". */
#include "format/log/energy_log_reader.h"

#include <math.h>
#include <string.h>

/* False if the line has no more of them. */
static bool next_pair(const md_log_reader *reader, const char **cursor, md_word *name, double *value)
{
    const char *equals = strchr(*cursor, '=');
    if (!equals)
        return false;
    *name = (md_word){.at = *cursor + strspn(*cursor, " \t")};
    name->length = equals - name->at;
    while (name->length && strchr(" \t", name->at[name->length - 1]))
        name->length--;
    *cursor = equals + 1;
    *value = md_log_number(reader, md_word_next(cursor));
    return true;
}

static double value_named(const md_log_reader *reader, const char *line, const char *wanted)
{
    md_word name;
    for (double value; next_pair(reader, &line, &name, &value);)
        if (md_word_is(name, wanted))
            return value;
    return NAN;
}

static md_status begin_dynamics(md_log_reader *reader, const char *line, md_error *err)
{
    const double time = value_named(reader, line, "TIME(PS)"), pressure = value_named(reader, line, "PRESS");
    const bool summary = reader->amber.summary || time == reader->amber.summary_time;
    reader->amber.summary = false;
    reader->amber.summary_time = summary ? time : NAN;
    reader->amber.place = summary ? AMBER_BETWEEN : AMBER_DYNAMICS;
    if (summary)
        return MD_OK;
    MD_TRY(md_log_open_record(reader, MD_LOG_AMBER, value_named(reader, line, "NSTEP"), time, false, err));
    reader->record.value[MD_LOG_TEMPERATURE] = value_named(reader, line, "TEMP(K)");
    reader->record.value[MD_LOG_PRESSURE] = pressure == 0 ? NAN : pressure;
    return MD_OK;
}

/* A pressure that was not computed is printed as zero, so a zero counts only beside a virial. */
static void read_dynamics(md_log_reader *reader, const char *line)
{
    static const char *const names[MD_LOG_QUANTITIES] = {[MD_LOG_POTENTIAL] = "EPtot",
                                                         [MD_LOG_KINETIC] = "EKtot",
                                                         [MD_LOG_TOTAL] = "Etot",
                                                         [MD_LOG_DENSITY] = "Density",
                                                         [MD_LOG_VOLUME] = "VOLUME"};
    double *known = reader->record.value;
    md_word name;
    for (double value; next_pair(reader, &line, &name, &value);) {
        for (int q = 0; q < MD_LOG_QUANTITIES; q++)
            if (names[q] && isnan(known[q]) && md_word_is(name, names[q]))
                known[q] = value;
        if (isnan(known[MD_LOG_PRESSURE]) && fabs(value) > 0 && md_word_is(name, "VIRIAL"))
            known[MD_LOG_PRESSURE] = 0;
    }
}

static md_status begin_minimisation(md_log_reader *reader, const char *line, md_error *err)
{
    md_word word[4];
    md_words_split(line, word, 4);
    MD_TRY(md_log_open_record(reader, MD_LOG_AMBER, md_log_number(reader, word[0]), NAN, true, err));
    reader->record.value[MD_LOG_POTENTIAL] = reader->amber.printed = md_log_number(reader, word[1]);
    reader->record.value[MD_LOG_LARGEST_FORCE] = md_log_number(reader, word[3]);
    reader->amber.sum = 0;
    reader->amber.place = AMBER_TERMS;
    return MD_OK;
}

/* The terms have more digits than the energy, so their sum stands in for it if the two agree. */
static void read_terms(md_log_reader *reader, const char *line)
{
    const double printed = reader->amber.printed;
    md_word name;
    for (double value; next_pair(reader, &line, &name, &value);)
        reader->amber.sum += md_word_is(name, "EAMBER") ? 0 : value;
    if (isfinite(printed) && fabs(reader->amber.sum - printed) <= 5e-5 * fabs(printed))
        reader->record.value[MD_LOG_POTENTIAL] = reader->amber.sum;
}

md_status md_log_amber_line(md_log_reader *reader, const char *line, md_error *err)
{
    if (md_log_begins(line, "NSTEP") && strstr(line, "TIME(PS)"))
        return begin_dynamics(reader, line, err);
    if (md_log_begins(line, "NSTEP") && strstr(line, "GMAX"))
        reader->amber.place = AMBER_HEADING;
    else if (md_log_begins(line, "A V E R A G E S") || md_log_begins(line, "R M S") ||
             md_log_begins(line, "DV/DL, AVERAGES"))
        reader->amber.summary = true;
    else if (reader->amber.place == AMBER_HEADING)
        return begin_minimisation(reader, line, err);
    else if (md_log_begins(line, "---") || md_log_begins(line, "==="))
        reader->amber.place = AMBER_BETWEEN;
    else if (reader->amber.place == AMBER_DYNAMICS)
        read_dynamics(reader, line);
    else if (reader->amber.place == AMBER_TERMS && !strpbrk(line, ":|"))
        read_terms(reader, line);
    return MD_OK;
}
