#include "run/progress.h"

#include "run/stage.h"

#include <inttypes.h>
#include <omp.h>

#define SECONDS_BETWEEN_LINES 0.25
#define CLEAR_LINE "\r\033[K"

void md_progress_expect(md_progress *progress, int64_t first_step, int64_t steps)
{
    progress->first_step = first_step;
    progress->last_step = first_step + steps;
    progress->began = progress->shown = omp_get_wtime();
}

static void print_with_end(const md_progress *progress, int64_t step, double rate, double ns_per_day)
{
    const double done = (double)(step - progress->first_step), to_do = (double)(progress->last_step - step);
    const int64_t left = (int64_t)(to_do / rate);
    fprintf(progress->terminal,
            CLEAR_LINE "step %" PRId64 " of %" PRId64 " (%.0f%%), %.1f ns/day, %" PRId64 ":%02d:%02d left",
            step, progress->last_step, 100 * done / (done + to_do), ns_per_day, left / 3600,
            (int)(left / 60 % 60), (int)(left % 60));
}

void md_progress_show(md_progress *progress, int64_t step, double timestep)
{
    if (!progress->terminal || step <= progress->first_step)
        return;
    const double now = omp_get_wtime(), done = (double)(step - progress->first_step);
    if (now - progress->shown < SECONDS_BETWEEN_LINES)
        return;
    const double rate = done / (now - progress->began), ns_per_day = rate * timestep * MD_NS_PER_DAY;
    if (progress->last_step >= MD_ENDLESS / 2)
        fprintf(progress->terminal, CLEAR_LINE "step %" PRId64 ", %.1f ns/day", step, ns_per_day);
    else
        print_with_end(progress, step, rate, ns_per_day);
    progress->shown = now;
    progress->visible = true;
}

void md_progress_hide(md_progress *progress)
{
    if (progress->visible)
        fputs(CLEAR_LINE, progress->terminal);
    progress->visible = false;
}
