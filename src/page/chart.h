/* chart.h: line charts and stacked bars, as inline SVG. On a page a chart stretches to any width while its
 * text keeps its size. Every string is written as text. */
#ifndef ANYMD_PAGE_CHART_H
#define ANYMD_PAGE_CHART_H

#include "page/page.h"

/* A y that is not a number leaves a gap. Other values are finite, and positive on a logarithmic axis. */
typedef struct {
    double x, y;
} md_point;

typedef struct {
    const char *name;   /* may be empty */
    const char *remark; /* follows the name in the legend; may be NULL */
    int style;          /* series of one style look alike in every chart */
    const md_point *point;
    size_t count; /* a long series becomes a pale band of its extremes, and a line of its mean */
} md_series;

typedef struct {
    bool logarithmic, from_zero, whole;
} md_axis;

typedef struct {
    const char *title, *subtitle; /* the second gives the unit of y */
    const char *x_title;
    md_axis x, y;
    bool show_values; /* beside each point */
    const md_series *series;
    size_t count;
} md_chart;

void md_chart_write(md_output *page, const md_chart *chart);
/* The chart alone, as an SVG file. */
md_status md_chart_write_picture(const char *path, const md_chart *chart, md_error *err);

/* Each bar spans the chart, and is divided in proportion to its parts. */
typedef struct {
    char name[64];
    double part[MD_PAGE_COLOURS];
} md_bar;

typedef struct {
    const char *title, *subtitle, *unit;
    const char *const *part_names; /* MD_PAGE_COLOURS of them */
    const md_bar *bar;
    int count;
} md_bars;

void md_bars_write(md_output *page, const md_bars *bars);

#endif
