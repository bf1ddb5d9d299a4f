#include "page/chart.h"

#include "page/scale.h"

#include <math.h>
#include <string.h>

/* In pixels. */
enum { PLOT_HEIGHT = 220, ABOVE = 14, BELOW = 40, RIGHT = 22, LETTER_WIDTH = 7, TICK_GAP = 8 };
enum { UNITS = 4000 };                          /* of a line's coordinates, across the plot */
enum { MOST_MARKS = 24 };                       /* a series with more points has only its line */
enum { STRETCHES = 600, LEAST_STRETCHES = 40 }; /* of a chart's width; each keeps two points of a series */

typedef struct {
    md_scale x, y;
    int left; /* room for the ticks of y */
} frame;

typedef struct {
    double low, high;
} range;

static md_scale scale_of(range r, md_axis axis, double margin, int ticks)
{
    if (r.low > r.high)
        r = (range){1, 1};
    if (axis.logarithmic) {
        const double factor = pow(r.high / r.low, margin);
        return md_scale_logarithmic(r.low / factor, r.high * factor, ticks);
    }
    const double low = axis.from_zero ? fmin(0, r.low) : r.low, room = margin * (r.high - low);
    return md_scale_linear(axis.from_zero && low == 0 ? 0 : low - room, r.high + room, ticks, axis.whole);
}

static md_numeral tick_label(const md_scale *scale, int tick)
{
    const double value = scale->tick[tick];
    return md_numeral_of(value, md_decimals_for(scale->logarithmic ? value : scale->step, 1));
}

static int widest_label(const md_scale *scale)
{
    size_t widest = 0;
    for (int t = 0; t < scale->tick_count; t++) {
        const md_numeral label = tick_label(scale, t);
        const size_t letters = strlen(label.text) - (scale->tick[t] < 0 ? strlen("\u2212") - 1 : 0);
        widest = letters > widest ? letters : widest;
    }
    return LETTER_WIDTH * (int)widest;
}

static frame frame_of(const md_chart *chart)
{
    enum { PHONE_WIDTH = 250 }; /* of the plot */
    range x = {INFINITY, -INFINITY}, y = x;
    for (const md_series *s = chart->series; s < chart->series + chart->count; s++)
        for (const md_point *p = s->point; p < s->point + s->count; p++) {
            x = (range){fmin(x.low, p->x), fmax(x.high, p->x)};
            y = (range){fmin(y.low, p->y), fmax(y.high, p->y)};
        }
    frame f = {.y = scale_of(y, chart->y, chart->show_values ? 0.12 : 0.05, 7)};
    int ticks = 7;
    do
        f.x = scale_of(x, chart->x, chart->x.logarithmic ? 0.07 : 0, ticks--);
    while (ticks >= 4 && f.x.tick_count * (widest_label(&f.x) + TICK_GAP) > PHONE_WIDTH);
    f.left = widest_label(&f.y) + TICK_GAP;
    return f;
}

static double across(const frame *f, double x)
{
    return 100 * md_scale_place(&f->x, x);
}

static double down(const frame *f, double y)
{
    return 100 - 100 * md_scale_place(&f->y, y);
}

static void write_axes(md_output *out, const md_chart *chart, const frame *f)
{
    for (int t = 0; t < f->y.tick_count; t++) {
        const double y = down(f, f->y.tick[t]);
        md_output_printf(out,
                         "<line class=\"grid\" x2=\"100%%\" y1=\"%.2f%%\" y2=\"%.2f%%\"/>"
                         "<text x=\"-%d\" y=\"%.2f%%\" dy=\"4\" text-anchor=\"end\">%s</text>\n",
                         y, y, TICK_GAP, y, tick_label(&f->y, t).text);
    }
    for (int t = 0; t < f->x.tick_count; t++) {
        const double x = across(f, f->x.tick[t]);
        md_output_printf(out,
                         "<line class=\"grid\" y2=\"100%%\" x1=\"%.2f%%\" x2=\"%.2f%%\"/>"
                         "<text x=\"%.2f%%\" y=\"100%%\" dy=\"17\" text-anchor=\"middle\">%s</text>\n",
                         x, x, x, tick_label(&f->x, t).text);
    }
    md_output_printf(out, "<line class=\"axis\" x2=\"100%%\" y1=\"100%%\" y2=\"100%%\"/>");
    md_page_element(out, "text x=\"50%\" y=\"100%\" dy=\"36\" text-anchor=\"middle\"", chart->x_title);
}

static void open_style(md_output *out, int style)
{
    md_output_printf(out, "<g class=\"c%d d%d\">", style % MD_PAGE_COLOURS, style / MD_PAGE_COLOURS % 3);
}

/* A point that begins a line is also a dot, in case nothing follows it. */
static void write_vertex(md_output *out, const frame *f, md_point p, bool begins)
{
    md_output_printf(out, begins ? "M%.0f %.0fh0" : "L%.0f %.0f", across(f, p.x) * UNITS / 100,
                     down(f, p.y) * UNITS / 100);
}

/* The points of a series that lie side by side within one stretch of the chart's width. */
typedef struct {
    const md_point *end;
    const md_point *low, *high; /* NULL if all are gaps */
    md_point mean;
} stretch;

static double stretch_number(const frame *f, double x, double stretches)
{
    return fmin(floor(md_scale_place(&f->x, x) * stretches), ceil(stretches) - 1);
}

/* With no stretches, each point is alone. */
static stretch stretch_from(const frame *f, const md_point *p, const md_point *end, double stretches)
{
    const double number = stretch_number(f, p->x, stretches);
    stretch s = {0};
    double count = 0;
    do {
        if (isnan(p->y))
            continue;
        s.low = !s.low || p->y < s.low->y ? p : s.low;
        s.high = !s.high || p->y > s.high->y ? p : s.high;
        s.mean.x += (p->x - s.mean.x) / ++count;
        s.mean.y += (p->y - s.mean.y) / count;
    } while (++p < end && stretches && stretch_number(f, p->x, stretches) == number);
    s.end = p;
    return s;
}

/* Draws the extremes or the mean of each stretch. A gap shows only if it ends a stretch. */
static void write_line(md_output *out, const frame *f, const md_series *series, double stretches,
                       bool extremes)
{
    const md_point *end = series->point + series->count;
    bool begins = true;
    md_output_printf(out,
                     "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\"><path class=\"line%s\" d=\"",
                     UNITS, UNITS, extremes ? " band" : "");
    for (stretch s = {.end = series->point}; s.end < end; begins = isnan(s.end[-1].y)) {
        s = stretch_from(f, s.end, end, stretches);
        if (!s.low || !s.high)
            continue;
        write_vertex(out, f, extremes ? *(s.low < s.high ? s.low : s.high) : s.mean, begins);
        if (extremes)
            write_vertex(out, f, *(s.low < s.high ? s.high : s.low), false);
    }
    md_output_printf(out, "\"/></svg>\n");
}

/* Whether the point's value would run into that of an earlier series. */
static bool is_crowded(const md_chart *chart, const frame *f, const md_series *series, md_point p)
{
    for (const md_series *s = chart->series; s < series; s++)
        for (size_t i = 0; i < s->count; i++)
            if (s->point[i].x == p.x && fabs(down(f, s->point[i].y) - down(f, p.y)) < 8)
                return true;
    return false;
}

static void write_marks(md_output *out, const md_chart *chart, const frame *f, const md_series *series)
{
    for (const md_point *p = series->point; p < series->point + series->count; p++) {
        if (isnan(p->y))
            continue;
        md_output_printf(out, "<circle class=\"mark\" cx=\"%.2f%%\" cy=\"%.2f%%\" r=\"%d\"/>",
                         across(f, p->x), down(f, p->y), chart->show_values ? 4 : 3);
        if (chart->show_values && !is_crowded(chart, f, series, *p))
            md_output_printf(
                out,
                "<text class=\"value\" x=\"%.2f%%\" y=\"%.2f%%\" dy=\"-9\" text-anchor=\"middle\">%s</text>",
                across(f, p->x), down(f, p->y), md_numeral_of(p->y, md_decimals_for(p->y, 3)).text);
    }
}

/* Fills the enclosing svg element; the ticks hang outside it. */
static void write_plot(md_output *out, const md_chart *chart, const frame *f)
{
    const double stretches = fmax(LEAST_STRETCHES, STRETCHES / fmax(1, (double)chart->count / 4));
    write_axes(out, chart, f);
    for (const md_series *s = chart->series; s < chart->series + chart->count; s++) {
        if ((double)s->count <= stretches)
            continue;
        open_style(out, s->style);
        write_line(out, f, s, stretches, true);
        md_output_printf(out, "</g>\n");
    }
    for (const md_series *s = chart->series; s < chart->series + chart->count; s++) {
        open_style(out, s->style);
        write_line(out, f, s, (double)s->count <= stretches ? 0 : stretches / 4, false);
        if (s->count <= MOST_MARKS)
            write_marks(out, chart, f, s);
        md_output_printf(out, "</g>\n");
    }
}

static void write_swatch(md_output *out, int style, int x, int y)
{
    open_style(out, style);
    md_output_printf(
        out, "<path class=\"line\" style=\"stroke-width:3;stroke-linecap:butt\" d=\"M%d %dh18\"/></g>", x, y);
}

static void open_figure(md_output *page, const char *title, const char *subtitle)
{
    md_output_printf(page, "<figure><figcaption>");
    md_page_text(page, title);
    md_page_element(page, "small", subtitle);
    md_output_printf(page, "</figcaption>\n");
}

static void open_image(md_output *page, const char *title, int height)
{
    md_output_printf(page, "<svg width=\"100%%\" height=\"%d\" role=\"img\" aria-label=\"", height);
    md_page_text(page, title);
    md_output_printf(page, "\">\n");
}

void md_chart_write(md_output *page, const md_chart *chart)
{
    const frame f = frame_of(chart);
    open_figure(page, chart->title, chart->subtitle);
    md_output_printf(page, "<div style=\"padding:%dpx %dpx %dpx %dpx\">", ABOVE, RIGHT, BELOW, f.left);
    open_image(page, chart->title, PLOT_HEIGHT);
    write_plot(page, chart, &f);
    md_output_printf(page, "</svg></div><ul>");
    for (const md_series *s = chart->series; s < chart->series + chart->count; s++) {
        md_output_printf(page, "<li><svg width=\"18\" height=\"12\">");
        write_swatch(page, s->style, 0, 6);
        md_output_printf(page, "</svg><span>");
        md_page_text(page, s->name);
        md_output_printf(page, " ");
        md_page_element(page, "small", s->remark ? s->remark : "");
        md_output_printf(page, "</span></li>\n");
    }
    md_output_printf(page, "</ul></figure>\n");
}

md_status md_chart_write_picture(const char *path, const md_chart *chart, md_error *err)
{
    enum { WIDTH = 820, HEIGHT = 300, MARGIN = 20, TOP = 68, ROW = 20 };
    const frame f = frame_of(chart);
    const int legend = TOP + HEIGHT + BELOW + ROW;
    md_output out;
    MD_TRY(md_picture_open(&out, path, WIDTH, legend + ROW * (int)chart->count, err));
    md_page_element(&out, "title", chart->title);
    md_page_element(&out, "text class=\"title\" x=\"20\" y=\"32\"", chart->title);
    md_page_element(&out, "text x=\"20\" y=\"52\"", chart->subtitle);
    md_output_printf(&out, "\n<svg x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\">\n", MARGIN + f.left, TOP,
                     WIDTH - MARGIN - f.left - RIGHT, HEIGHT);
    write_plot(&out, chart, &f);
    md_output_printf(&out, "</svg>\n");
    for (size_t s = 0; s < chart->count; s++) {
        const md_series *series = &chart->series[s];
        const int y = legend + ROW * (int)s;
        write_swatch(&out, series->style, MARGIN, y - 4);
        md_output_printf(&out, "<text x=\"%d\" y=\"%d\">", MARGIN + 26, y);
        md_page_element(&out, "tspan class=\"name\"", series->name);
        md_page_element(&out, "tspan dx=\"8\"", series->remark ? series->remark : "");
        md_output_printf(&out, "</text>\n");
    }
    return md_picture_close(&out, err);
}

enum { BAR_ROW = 44, BAR_HEIGHT = 18 };

static void write_bar(md_output *page, const md_bars *bars, int row)
{
    const md_bar *bar = &bars->bar[row];
    const int top = BAR_ROW * (row + 1) - BAR_HEIGHT - 2;
    double total = 0, before = 0;
    for (int p = 0; p < MD_PAGE_COLOURS; p++)
        total += bar->part[p];
    md_output_printf(page, "<text class=\"name\" y=\"%d\">", top - 5);
    md_page_text(page, bar->name);
    md_output_printf(page, "</text><text x=\"100%%\" y=\"%d\" text-anchor=\"end\">%s ", top - 5,
                     md_numeral_of(total, md_decimals_for(total, 3)).text);
    md_page_text(page, bars->unit);
    md_output_printf(page, "</text>\n");
    for (int p = 0; p < MD_PAGE_COLOURS; before += bar->part[p++]) {
        if (bar->part[p] <= 0)
            continue;
        const double share = 100 * bar->part[p] / total;
        md_output_printf(page,
                         "<rect class=\"mark c%d\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%d\" height=\"%d\">", p,
                         100 * before / total, share, top, BAR_HEIGHT);
        md_page_element(page, "title", bars->part_names[p]);
        md_output_printf(page, "</rect>\n");
        if (share >= 10) /* narrower parts have no room on a phone */
            md_output_printf(
                page, "<text x=\"%.2f%%\" y=\"%d\" text-anchor=\"middle\" style=\"fill:%s\">%.0f%%</text>",
                100 * before / total + share / 2, top + 13, p == 0 ? "#fff" : "#000", share);
    }
}

void md_bars_write(md_output *page, const md_bars *bars)
{
    open_figure(page, bars->title, bars->subtitle);
    open_image(page, bars->title, BAR_ROW * bars->count + 4);
    for (int row = 0; row < bars->count; row++)
        write_bar(page, bars, row);
    md_output_printf(page, "</svg><ul>");
    for (int p = 0; p < MD_PAGE_COLOURS; p++) {
        md_output_printf(
            page,
            "<li><svg width=\"12\" height=\"12\"><rect class=\"mark c%d\" width=\"12\" height=\"12\"/>"
            "</svg>",
            p);
        md_page_element(page, "span", bars->part_names[p]);
        md_output_printf(page, "</li>");
    }
    md_output_printf(page, "</ul></figure>\n");
}
