#include "format/log/windows.h"

#include "format/text.h"
#include "model/units.h"

#include <math.h>
#include <string.h>

enum { MOST_COLUMNS = MD_MOST_WINDOWS + 16, NO_USE = 0, SLOPE, GAP };

typedef struct {
    md_windows *windows;
    md_sampled_window *window; /* NULL until the file gives its lambda */
    size_t samples;
    double temperature;
    md_window_lambda forth, back; /* NAMD's other states */
    int columns, slopes;
    /* Of dhdl.xvg after the time, or the rows of Amber's list of energies. */
    struct {
        int use;
        md_window_lambda to;
        double value;
    } column[MOST_COLUMNS];
    bool averages, second_region;
} reading;

static bool are_alike(const md_window_lambda *a, const md_window_lambda *b)
{
    bool alike = true;
    for (int p = 0; p < MD_WINDOW_PARTS; p++)
        alike &= fabs(a->at[p] - b->at[p]) < 6e-5; /* most files print four decimals */
    return alike;
}

md_window_leap *md_window_leap_to(const md_sampled_window *window, const md_window_lambda *to)
{
    for (size_t l = 0; l < window->leaps.count; l++)
        if (are_alike(&window->leaps.at[l].to, to))
            return &window->leaps.at[l];
    return NULL;
}

static md_status enter(reading *r, md_window_lambda lambda, md_error *err)
{
    md_windows *windows = r->windows;
    size_t w = 0;
    while (w < windows->all.count && !are_alike(&windows->all.at[w].lambda, &lambda))
        w++;
    if (w == MD_MOST_WINDOWS)
        return md_fail(err, MD_BAD_INPUT, "there are over %d values of lambda", MD_MOST_WINDOWS);
    if (w == windows->all.count)
        MD_TRY(md_list_push(&windows->all, err, (md_sampled_window){.lambda = lambda}));
    r->window = &windows->all.at[w];
    return MD_OK;
}

static void add_to_mean(md_window_mean *mean, double value)
{
    if (fabs(value) < 1e30)
        mean->sum += value, mean->count++;
}

static md_status add_gap(const reading *r, const md_window_lambda *to, double gap, md_error *err)
{
    if (isnan(gap) || r->window->leaps.count > MD_MOST_WINDOWS)
        return MD_OK;
    md_window_leap *leap = md_window_leap_to(r->window, to);
    if (!leap) {
        MD_TRY(md_list_push(&r->window->leaps, err, (md_window_leap){.to = *to}));
        leap = &r->window->leaps.at[r->window->leaps.count - 1];
    }
    add_to_mean(&r->window->temperature, r->temperature);
    return md_list_push(&leap->gaps, err, (float)fmax(fmin(gap, 1e30), -1e30));
}

static const char *past(const char *line, const char *phrase)
{
    const char *at = line ? strstr(line, phrase) : NULL;
    return at ? at + strlen(phrase) : NULL;
}

/* The next number, past any brackets, commas and equals signs; NaN if there is none. */
static double next_number(const char **cursor)
{
    char *end;
    if (!*cursor)
        return NAN;
    *cursor += strspn(*cursor, " \t(,=");
    const double value = strtod(*cursor, &end);
    if (end == *cursor)
        return NAN;
    *cursor = end;
    return value;
}

static double number_past(const char *line, const char *phrase)
{
    const char *at = past(line, phrase);
    return next_number(&at);
}

/* Only one number is read unless they are in brackets. Beyond the limits, lambda is taken for the limit. */
static md_window_lambda lambda_at(const char *text)
{
    md_window_lambda lambda = {{0}};
    const int parts = text && text[strspn(text, " ")] == '(' ? MD_WINDOW_PARTS : 1;
    for (int p = 0; p < parts; p++)
        lambda.at[p] = fmin(fmax(next_number(&text), 0), 1e3);
    return lambda;
}

static md_status read_xvg_title(reading *r, const char *line, md_error *err)
{
    const char *slope = past(line, "\"dH/d\\xl\\f{} "), *gap = past(line, "\\xl\\f{} to ");
    if (past(line, "subtitle") && past(line, "\\xl\\f{}")) {
        r->temperature = number_past(line, "T ="), r->windows->from_gromacs = true;
        return strrchr(line, '=') ? enter(r, lambda_at(strrchr(line, '=') + 1), err) : MD_OK;
    }
    if (!past(line, " legend \"") || r->columns == MOST_COLUMNS)
        return MD_OK;
    const bool has_slope = slope && r->slopes < MD_WINDOW_PARTS;
    r->column[r->columns].use = has_slope ? SLOPE : gap ? GAP : NO_USE;
    r->column[r->columns++].to = lambda_at(gap);
    if (has_slope)
        (void)md_word_copy((md_word){slope, strcspn(slope, "-\" \\")}, r->windows->part[r->slopes++],
                           sizeof *r->windows->part);
    return MD_OK;
}

static md_status read_xvg_row(reading *r, const char *line, md_error *err)
{
    bool whole = !isnan(next_number(&line));
    for (int c = 0; c < r->columns; c++)
        whole &= !isnan(r->column[c].value = next_number(&line) / MD_KJ_PER_KCAL);
    for (int c = 0, slope = 0; whole && c < r->columns; c++)
        if (r->column[c].use == SLOPE && slope < MD_WINDOW_PARTS)
            add_to_mean(&r->window->slope[slope++], r->column[c].value);
        else if (r->column[c].use == GAP)
            MD_TRY(add_gap(r, &r->column[c].to, r->column[c].value, err));
    r->samples += whole;
    return MD_OK;
}

static md_status end_amber_energies(reading *r, md_error *err)
{
    double own = NAN;
    for (int c = 0; c < r->columns; c++)
        own = are_alike(&r->column[c].to, &r->window->lambda) ? r->column[c].value : own;
    for (int c = 0; c < r->columns; c++)
        MD_TRY(add_gap(r, &r->column[c].to, r->column[c].value - own, err));
    r->columns = 0;
    return MD_OK;
}

/* The echo of mdin, whose comments may name anything, comes before the settings. */
static md_status read_amber_line(reading *r, const char *line, md_error *err)
{
    if (!isnan(number_past(line, " temp0 ")))
        r->temperature = number_past(line, " temp0 ");
    if (!r->window)
        return isnan(number_past(line, " clambda ")) ? MD_OK
                                                     : enter(r, lambda_at(past(line, " clambda ")), err);
    if (past(line, "Energy at ") == line + strlen("Energy at ") && r->columns < MOST_COLUMNS) {
        r->column[r->columns].to = lambda_at(past(line, "Energy at "));
        r->column[r->columns++].value = past(line, "**") ? INFINITY : number_past(line, "=");
        return MD_OK;
    }
    if (past(line, "| TI region"))
        r->second_region = number_past(line, "| TI region") == 2;
    r->averages |= past(line, "A V E R A G E S") || past(line, "R M S  F") || past(line, "DV/DL, AVERAGES");
    if (past(line, " DV/DL ") && !r->averages && !r->second_region)
        add_to_mean(&r->window->slope[0], number_past(line, " DV/DL ")), r->samples++;
    r->averages &= !past(line, " DV/DL ");
    return end_amber_energies(r, err);
}

static md_status read_namd_line(reading *r, const char *line, md_error *err)
{
    static const char *const parts[] = {"BOND1", "ELECT1", "VDW1", "BOND2", "ELECT2", "VDW2"};
    if (past(line, "#NEW FEP WINDOW")) {
        r->forth = lambda_at(past(line, " LAMBDA2")), r->back = lambda_at(past(line, " LAMBDA_IDWS"));
        return enter(r, lambda_at(past(line, "SET TO")), err);
    }
    if (past(line, "#NEW TI WINDOW"))
        return enter(r, lambda_at(past(line, "LAMBDA")), err);
    const char *cursor = past(line, ":");
    double value[14];
    int count = 0;
    while (count < 14 && !isnan(value[count] = next_number(&cursor)))
        count++;
    for (int p = 0; count == 13 && *line == 'T' && p < 6; p++) {
        add_to_mean(&r->window->slope[p], value[1 + 2 * p]);
        (void)md_word_copy(md_word_of(parts[p]), r->windows->part[p], sizeof *r->windows->part);
    }
    r->samples += *line == 'T' ? count == 13 : *line == 'F' && count >= 7;
    if (*line != 'F' || count < 7)
        return MD_OK;
    r->temperature = value[count > 7 ? 7 : 6];
    return add_gap(r, past(line, "FepE_back") ? &r->back : &r->forth, value[5], err);
}

static md_status read_lines(reading *r, md_text *text, md_error *err)
{
    enum { UNKNOWN, XVG, AMBER, NAMD } kind = UNKNOWN;
    while (md_text_next(text)) {
        const char *line = text->line;
        if (kind == UNKNOWN)
            kind = *line == '@'                                     ? XVG
                   : strncmp(line, "   2.  CONTROL  DATA", 20) == 0 ? AMBER
                   : strncmp(line, "#NEW ", 5) == 0                 ? NAMD
                                                                    : UNKNOWN;
        if (kind == XVG && (*line == '@' || r->window))
            MD_TRY(*line == '@' ? read_xvg_title(r, line, err) : read_xvg_row(r, line, err));
        else if (kind == AMBER)
            MD_TRY(read_amber_line(r, line, err));
        else if (kind == NAMD && (*line == '#' || r->window))
            MD_TRY(read_namd_line(r, line, err));
    }
    return MD_OK;
}

md_status md_windows_read(md_windows *windows, const char *path, size_t *samples, md_error *err)
{
    md_text text;
    MD_TRY(md_text_open(&text, path, err));
    reading *r = calloc(1, sizeof *r);
    if (r)
        r->windows = windows, r->temperature = NAN;
    const md_status status = r ? read_lines(r, &text, err) : md_out_of_memory(err);
    *samples = r ? r->samples : 0;
    free(r);
    md_text_close(&text);
    return status;
}

void md_windows_free(md_windows *windows)
{
    for (md_sampled_window *w = windows->all.at; w && w < windows->all.at + windows->all.count; w++) {
        for (size_t l = 0; l < w->leaps.count; l++)
            md_list_free(&w->leaps.at[l].gaps);
        md_list_free(&w->leaps);
    }
    md_list_free(&windows->all);
}
