/* plot.h: logs of any dialect as one page of charts. */
#ifndef ANYMD_PLOT_PLOT_H
#define ANYMD_PLOT_PLOT_H

#include "model/error.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    char *const *logs;
    int log_count;    /* one or more */
    bool join;        /* the logs are pieces of one run, in order; otherwise each is a line of its own */
    const char *page; /* NULL for the usual name */
    bool force;       /* replace a file that is not one of our pages */
} md_plot_request;

/* Says on `out`, as on the page, what each log held and what was left out. */
md_status md_plot(const md_plot_request *request, FILE *out, md_error *err);

#endif
