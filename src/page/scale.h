/* scale.h: an axis's range and its round ticks. */
#ifndef ANYMD_PAGE_SCALE_H
#define ANYMD_PAGE_SCALE_H

#include <stdbool.h>

enum { MD_MAX_TICKS = 16 };

typedef struct {
    double low, high;
    bool logarithmic;
    int tick_count;
    double tick[MD_MAX_TICKS];
    double step; /* between ticks; zero if logarithmic */
} md_scale;

/* Covers the finite range from low to high with at most `ticks` ticks, which is 4 or more; both ends of a
 * logarithmic one are positive. With `whole`, ticks are whole numbers. */
md_scale md_scale_linear(double low, double high, int ticks, bool whole);
md_scale md_scale_logarithmic(double low, double high, int ticks);

/* Zero at the low end and one at the high end. */
double md_scale_place(const md_scale *scale, double value);

#endif
