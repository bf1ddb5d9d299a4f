#include "page/scale.h"

#include <math.h>

#define ROUNDING 1e-6 /* of a step */

/* 1, 2, 5, 10, 20 and so on, for n from zero; and likewise downward. */
static double round_number(int n)
{
    const int decade = (int)floor(n / 3.0);
    return (double[]){1, 2, 5}[n - 3 * decade] * pow(10, decade);
}

md_scale md_scale_linear(double low, double high, int ticks, bool whole)
{
    if (high - low <= 1e-9 * fabs(high) || high - low < 1e-30) {
        const double margin = whole || fabs(high) < 1e-20 ? fmax(1, 1e-6 * fabs(high)) : 0.01 * fabs(high);
        low -= whole && low == 0 ? 0 : margin;
        high += margin;
    }
    md_scale scale = {.low = low, .high = high};
    double first, count;
    int n = 3 * (int)floor(log10((high - low) / ticks));
    n = whole && n < 0 ? 0 : n;
    do {
        scale.step = round_number(n++);
        first = ceil(low / scale.step - ROUNDING);
        count = floor(high / scale.step + ROUNDING) - first + 1;
    } while (count > fmin(ticks, MD_MAX_TICKS));
    for (; scale.tick_count < count; scale.tick_count++)
        scale.tick[scale.tick_count] = (first + scale.tick_count) * scale.step;
    return scale;
}

/* Takes every round number, or else every decade, every second decade and so on. */
md_scale md_scale_logarithmic(double low, double high, int ticks)
{
    const double widen = sqrt(fmax(1, 6 * low / high)); /* so that two round numbers lie within */
    md_scale scale = {.low = low / widen, .high = high * widen, .logarithmic = true};
    for (int stride = 1;; stride = stride / 3 * 3 + 3) {
        int count = 0;
        for (int n = stride * (int)floor(3 * log10(scale.low) / stride - 1); round_number(n) <= scale.high;
             n += stride)
            if (round_number(n) >= scale.low && count++ < MD_MAX_TICKS)
                scale.tick[count - 1] = round_number(n);
        if (count <= ticks && count <= MD_MAX_TICKS) {
            scale.tick_count = count;
            return scale;
        }
    }
}

double md_scale_place(const md_scale *scale, double value)
{
    return scale->logarithmic ? log(value / scale->low) / log(scale->high / scale->low)
                              : (value - scale->low) / (scale->high - scale->low);
}
