#include "plot/plot.h"

#include "format/log/energy_log.h"
#include "model/units.h"
#include "page/chart.h"
#include "plot/tables.h"
#include "plot/window_charts.h"

#include <math.h>
#include <string.h>

#define USUAL_PAGE "plot.html"
#define LONGEST_IN_PS 5000.0
#define SMALLEST_ON_LOG_AXIS 1e-6

typedef struct {
    char *name;
    md_energy_log log;
    size_t window_samples;
    char remark[192]; /* in the chart at hand */
} run;

typedef struct {
    run *run;
    size_t count;
    md_series *series;
    md_point *points; /* room for every sample */
    bool in_kj;       /* as GROMACS prints them, if all logs are its own */
    double time_unit; /* ps; zero if a log has only steps */
    md_windows windows;
} plot;

typedef struct {
    const char *title, *unit; /* NULL for the unit of energy */
    md_log_quantity quantity;
    bool logarithmic, above_lowest;
} panel;

static const panel dynamics_panels[] = {
    {"Potential energy", .quantity = MD_LOG_POTENTIAL},
    {"Total energy", .quantity = MD_LOG_TOTAL},
    {"Temperature", "K", .quantity = MD_LOG_TEMPERATURE},
    {"Pressure", "bar", .quantity = MD_LOG_PRESSURE},
    {"Density", "g/cm\u00b3", .quantity = MD_LOG_DENSITY},
    {"Volume", "\u00c5\u00b3", .quantity = MD_LOG_VOLUME},
    {"Kinetic energy", .quantity = MD_LOG_KINETIC},
    {"Conserved energy", .quantity = MD_LOG_CONSERVED},
    {"Pressure of hydrogen groups", "bar", .quantity = MD_LOG_GROUP_PRESSURE},
    {0}};

static const panel minimisation_panels[] = {
    {"Potential energy", .quantity = MD_LOG_POTENTIAL},
    {"Potential energy above its lowest", NULL, MD_LOG_POTENTIAL, true, true},
    {"Largest force", "kcal/mol/\u00c5", MD_LOG_LARGEST_FORCE, true, false},
    {0}};

/* Of the points that are not gaps. */
typedef struct {
    double count, mean, squares, first, last, lowest;
} summary;

static summary summarise(const md_point *point, size_t count)
{
    summary s = {.lowest = INFINITY};
    for (size_t i = 0; i < count; i++) {
        const double y = point[i].y, excess = y - s.mean;
        if (isnan(y))
            continue;
        s.first = s.count ? s.first : y;
        s.last = y;
        s.lowest = fmin(s.lowest, y);
        s.mean += excess / ++s.count;
        s.squares += excess * (y - s.mean);
    }
    return s;
}

static void write_remark(run *r, const summary *s, bool minimising, const char *unit)
{
    const double deviation = sqrt(s->squares / s->count), least = 1e-7 * fabs(s->mean);
    const int decimals = deviation > least ? md_decimals_for(deviation, 2) : md_decimals_for(s->mean, 5);
    if (minimising)
        snprintf(r->remark, sizeof r->remark, "from %s to %s %s",
                 md_numeral_of(s->first, md_decimals_for(s->first, 6)).text,
                 md_numeral_of(s->last, md_decimals_for(s->last, 6)).text, unit);
    else
        snprintf(r->remark, sizeof r->remark, "mean %s %s, s.d. %s", md_numeral_of(s->mean, decimals).text,
                 unit, md_numeral_of(deviation, deviation > least ? decimals : 0).text);
}

static size_t collect(const plot *p, const md_log_track *track, const panel *panel, double time_unit,
                      md_point *point)
{
    const double scale = !panel->unit && p->in_kj ? MD_KJ_PER_KCAL : 1;
    size_t count = 0;
    for (size_t i = 0; i < track->samples.count; i++) {
        const md_log_sample *sample = &track->samples.at[i];
        const double x = time_unit ? sample->time / time_unit : sample->step,
                     y = sample->value[panel->quantity];
        if (isfinite(x) && !isnan(y))
            point[count++] = (md_point){x, isinf(y) ? NAN : scale * y};
    }
    return count;
}

/* Gives how many points are left to draw. */
static size_t fit_to_log_axis(md_point *point, size_t count, double zero)
{
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        point[i].y = point[i].y - zero >= SMALLEST_ON_LOG_AXIS ? point[i].y - zero : NAN;
        left += !isnan(point[i].y);
    }
    return left;
}

/* False, and nothing is written, if no log has the quantity. */
static bool write_panel(md_output *page, const plot *p, const panel *panel, bool minimising)
{
    const char *unit = panel->unit ? panel->unit : p->in_kj ? "kJ/mol" : "kcal/mol";
    const double time_unit = minimising ? 0 : p->time_unit;
    md_chart chart = {.title = panel->title,
                      .subtitle = unit,
                      .x_title = time_unit == 0   ? "Step"
                                 : time_unit == 1 ? "Time, ps"
                                                  : "Time, ns",
                      .x.whole = time_unit == 0,
                      .y.logarithmic = panel->logarithmic,
                      .series = p->series};
    md_point *point = p->points;
    for (run *r = p->run; r < p->run + p->count; r++) {
        const size_t count =
            collect(p, minimising ? &r->log.minimisation : &r->log.dynamics, panel, time_unit, point);
        const summary s = summarise(point, count);
        if (!s.count ||
            (panel->logarithmic && !fit_to_log_axis(point, count, panel->above_lowest ? s.lowest : 0)))
            continue;
        write_remark(r, &s, minimising, unit);
        p->series[chart.count++] =
            (md_series){r->name, panel->above_lowest ? NULL : r->remark, (int)(r - p->run), point, count};
        point += count;
    }
    if (chart.count)
        md_chart_write(page, &chart);
    return chart.count > 0;
}

static void write_panels(md_output *page, const plot *p, bool minimising)
{
    size_t samples = 0;
    for (const run *r = p->run; r < p->run + p->count; r++)
        samples += (minimising ? &r->log.minimisation : &r->log.dynamics)->samples.count;
    if (!samples)
        return;
    bool shown[MD_LOG_QUANTITIES] = {0};
    md_output_printf(page, "<h2>%s</h2><div class=\"charts\">\n", minimising ? "Minimisation" : "Dynamics");
    for (const panel *panel = minimising ? minimisation_panels : dynamics_panels; panel->title; panel++)
        if (panel->quantity != MD_LOG_VOLUME || !shown[MD_LOG_DENSITY]) /* it would say the same again */
            shown[panel->quantity] = write_panel(page, p, panel, minimising);
    md_output_printf(page, "</div>\n");
    if (minimising)
        return;
    md_output_printf(page,
                     "<p>Means and standard deviations are over all printed steps. Where those are too many "
                     "to draw, the pale band spans their extremes and the line follows their mean.");
    if (!shown[MD_LOG_PRESSURE])
        md_output_printf(page, " No log gives a pressure.");
    if (!shown[MD_LOG_DENSITY])
        md_output_printf(page, " No log gives a density.");
    md_output_printf(page, "</p>\n");
}

static size_t count_overflows(const md_log_track *track)
{
    size_t count = 0;
    for (size_t i = 0; i < track->samples.count; i++) {
        bool any = false;
        for (int q = 0; q < MD_LOG_QUANTITIES; q++)
            any |= isinf(track->samples.at[i].value[q]) != 0;
        count += any;
    }
    return count;
}

enum { DESCRIPTION_SIZE = 640 };

static const char *describe(const run *r, char text[DESCRIPTION_SIZE])
{
    const md_energy_log *log = &r->log;
    const struct {
        size_t count;
        const char *noun, *rest;
    } facts[] = {{log->minimisation.samples.count, "record", " of minimisation"},
                 {log->dynamics.samples.count, "record", " of dynamics"},
                 {r->window_samples, "sample", " of a free-energy window"},
                 {count_overflows(&log->dynamics) + count_overflows(&log->minimisation), "record",
                  " with a value that overflowed or is not a number, and is left out"},
                 {log->damaged, "damaged or unfinished record", " left out"},
                 {log->replaced, "record", " replaced by a resumed run"},
                 {log->restarts, "further piece", " laid end to end, since the clock began again"}};
    int length = 0;
    for (size_t f = 0; f < sizeof facts / sizeof *facts; f++)
        if (facts[f].count)
            length += snprintf(text + length, DESCRIPTION_SIZE - length, "%s%s %s%s%s", length ? "; " : "",
                               md_numeral_of((double)facts[f].count, 0).text, facts[f].noun,
                               facts[f].count > 1 ? "s" : "", facts[f].rest);
    return length ? text : "no energies";
}

static md_status write_page(plot *p, const char *path, FILE *out, md_error *err)
{
    char text[DESCRIPTION_SIZE];
    md_output page;
    snprintf(text, sizeof text, "Energies from %zu logs", p->count);
    MD_TRY(md_page_open(&page, path, p->count == 1 ? p->run->name : text, err));
    bool has_windows = false;
    for (const run *r = p->run; r < p->run + p->count; r++)
        has_windows |= r->window_samples > 0;
    if (has_windows)
        md_write_window_charts(&page, &p->windows);
    write_panels(&page, p, false);
    write_panels(&page, p, true);
    md_output_printf(&page, "<h2>What was read</h2>\n");
    for (const run *r = p->run; r < p->run + p->count; r++) {
        const char *description = describe(r, text);
        md_output_printf(&page, "<p>");
        md_page_element(&page, "b", r->name);
        md_output_printf(&page, ": %s.</p>\n", description);
        fprintf(out, "%s: %s\n", r->name, description);
    }
    MD_TRY(md_page_close(&page, err));
    fprintf(out, "Wrote %s\n", path);
    return MD_OK;
}

static void choose_units(plot *p)
{
    bool timed = true;
    double latest = 0;
    p->in_kj = true;
    for (const run *r = p->run; r < p->run + p->count; r++) {
        p->in_kj &= !(r->log.layouts & ~(1U << MD_LOG_GROMACS));
        for (size_t i = 0; i < r->log.dynamics.samples.count; i++) {
            timed &= !isnan(r->log.dynamics.samples.at[i].time);
            latest = fmax(latest, r->log.dynamics.samples.at[i].time);
        }
    }
    p->time_unit = !timed ? 0 : latest > LONGEST_IN_PS ? 1000 : 1;
}

/* The length of the folder that several logs share, which their names can do without. */
static size_t shared_folder(char *const *logs, int count)
{
    size_t folder = 0;
    for (size_t c = 0; count > 1 && logs[0][c]; c++) {
        for (int i = 1; i < count; i++)
            if (logs[i][c] != logs[0][c])
                return folder;
        folder = logs[0][c] == '/' ? c + 1 : folder;
    }
    return folder;
}

static md_status read_logs(plot *p, const md_plot_request *request, md_error *err)
{
    char *const *logs = request->logs;
    const bool joins = request->join && request->log_count > 1;
    const size_t folder = shared_folder(logs, request->log_count);
    p->run = calloc(request->log_count, sizeof *p->run);
    p->series = calloc(request->log_count, sizeof *p->series);
    if (!p->run || !p->series)
        return md_out_of_memory(err);
    for (int i = 0; i < request->log_count; i++) {
        if (i == 0 || !joins) {
            char *name;
            if (asprintf(&name, "%s%s%s", logs[i] + folder, joins ? " to " : "",
                         joins ? logs[request->log_count - 1] + folder : "") < 0)
                return md_out_of_memory(err);
            p->run[p->count++].name = name;
        }
        size_t found;
        MD_TRY(md_energy_log_read(&p->run[p->count - 1].log, logs[i], err));
        MD_TRY(md_windows_read(&p->windows, logs[i], &found, err));
        p->run[p->count - 1].window_samples += found;
    }
    size_t samples = 0;
    for (const run *r = p->run; r < p->run + p->count; r++)
        samples +=
            r->log.dynamics.samples.count + r->log.minimisation.samples.count + (r->window_samples > 0);
    if (!samples)
        return md_fail(err, MD_BAD_INPUT, "%s%s: no energies as NAMD, Amber or GROMACS prints them", logs[0],
                       request->log_count > 1 ? " and the others" : "");
    choose_units(p);
    p->points = calloc(samples, sizeof *p->points);
    return p->points ? MD_OK : md_out_of_memory(err);
}

static bool holds_window(const char *path)
{
    md_windows windows = {0};
    md_error ignored;
    size_t samples = 0;
    (void)md_windows_read(&windows, path, &samples, &ignored);
    md_windows_free(&windows);
    return samples > 0;
}

md_status md_plot(const md_plot_request *request, FILE *out, md_error *err)
{
    const char *path = request->page ? request->page : USUAL_PAGE;
    MD_TRY(md_page_check_path(path, request->logs, request->log_count, request->force, err));
    for (int i = 0; i < request->log_count; i++)
        if (md_is_table(request->logs[i]) && !holds_window(request->logs[i]))
            return md_plot_tables(request, path, out, err);
    plot p = {0};
    md_status status = read_logs(&p, request, err);
    if (status == MD_OK)
        status = write_page(&p, path, out, err);
    for (size_t r = 0; r < p.count; r++) {
        free(p.run[r].name);
        md_energy_log_free(&p.run[r].log);
    }
    md_windows_free(&p.windows);
    free(p.run);
    free(p.series);
    free(p.points);
    return status;
}
