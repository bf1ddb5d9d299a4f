#include "plot/window_charts.h"

#include "model/units.h"
#include "page/chart.h"

#include <math.h>

typedef struct {
    double to_other, mixed; /* sums of p and of p (1 - p), where p is a sample's chance to be the other's */
} shares;

static shares share_out(const md_window_leap *leap, double kt, double offset)
{
    shares sums = {0};
    for (size_t s = 0; s < leap->gaps.count; s++) {
        const double p = 1 / (1 + exp(leap->gaps.at[s] / kt - offset));
        sums.to_other += p / (double)leap->gaps.count, sums.mixed += p * (1 - p) / (double)leap->gaps.count;
    }
    return sums;
}

/* The off-diagonal element of the overlap matrix of these two states, at Bennett's free energy. */
double md_window_overlap(const md_sampled_window *a, const md_sampled_window *b)
{
    const md_window_leap *forth = md_window_leap_to(a, &b->lambda), *back = md_window_leap_to(b, &a->lambda);
    const double kt = MD_BOLTZMANN * a->temperature.sum / a->temperature.count;
    if (!forth || !back || !(kt > 0))
        return NAN;
    double offset = 0;
    for (int halving = 14; halving > -14; halving--)
        offset += ldexp(
            share_out(forth, kt, offset).to_other < share_out(back, kt, -offset).to_other ? 1 : -1, halving);
    return share_out(forth, kt, offset).mixed + share_out(back, kt, -offset).mixed;
}

static double total_lambda(const md_sampled_window *window, int first_part)
{
    double total = 0;
    for (int p = first_part; p < MD_WINDOW_PARTS; p++)
        total += window->lambda.at[p];
    return total;
}

static int along_path(const void *a, const void *b)
{
    return (total_lambda(a, 0) > total_lambda(b, 0)) - (total_lambda(a, 0) < total_lambda(b, 0));
}

static double place_of(const md_windows *windows, size_t w, bool numbered)
{
    return numbered ? (double)w : windows->all.at[w].lambda.at[0];
}

static void write_slopes(md_output *page, const md_windows *windows, md_chart chart, md_point *point)
{
    md_series series[MD_WINDOW_PARTS];
    const double unit = windows->from_gromacs ? MD_KJ_PER_KCAL : 1;
    for (int p = 0; p < MD_WINDOW_PARTS; p++) {
        size_t count = 0;
        for (size_t w = 0; w < windows->all.count; w++) {
            const md_window_mean *slope = &windows->all.at[w].slope[p];
            if (slope->count > 0)
                point[count++] =
                    (md_point){place_of(windows, w, chart.x.whole), unit * slope->sum / slope->count};
        }
        if (count)
            series[chart.count++] = (md_series){windows->part[p], NULL, p, point, count};
        point += count;
    }
    chart.title = "Mean dH/d\u03bb", chart.subtitle = windows->from_gromacs ? "kJ/mol" : "kcal/mol";
    chart.series = series;
    if (chart.count)
        md_chart_write(page, &chart);
}

static void write_overlaps(md_output *page, const md_windows *windows, md_chart chart, md_point *point)
{
    char remark[64];
    double least = INFINITY;
    size_t count = 0;
    for (; count + 1 < windows->all.count; count++) {
        const double middle =
            (place_of(windows, count, chart.x.whole) + place_of(windows, count + 1, chart.x.whole)) / 2;
        point[count] =
            (md_point){middle, md_window_overlap(&windows->all.at[count], &windows->all.at[count + 1])};
        least = fmin(least, point[count].y);
    }
    snprintf(remark, sizeof remark, "the least is %.3f", least);
    const md_series series = {"Overlap", remark, 0, point, count};
    chart.title = "Overlap between neighbours", chart.subtitle = "0.5 if their ensembles are equal";
    chart.y.from_zero = true, chart.series = &series, chart.count = 1;
    if (isfinite(least))
        md_chart_write(page, &chart);
}

void md_write_window_charts(md_output *page, md_windows *windows)
{
    md_point point[MD_WINDOW_PARTS * MD_MOST_WINDOWS];
    bool numbered = false;
    qsort(windows->all.at, windows->all.count, sizeof *windows->all.at, along_path);
    for (size_t w = 0; w < windows->all.count; w++)
        numbered |= total_lambda(&windows->all.at[w], 1) > 0;
    const md_chart chart = {.x_title = numbered ? "Window" : "\u03bb", .x.whole = numbered};
    md_output_printf(page, "<h2>Free-energy windows</h2><div class=\"charts\">\n");
    write_slopes(page, windows, chart, point);
    write_overlaps(page, windows, chart, point);
    md_output_printf(page,
                     "</div>\n<p>All samples count, equilibration included. An overlap needs each window's "
                     "energies at the other's \u03bb; below about 0.03, add a window between them.</p>\n");
}
