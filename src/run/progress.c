#include "run/progress.h"

#include "run/stage.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>

#define SECONDS_BETWEEN_LINES 0.25
#define CLEAR_LINE "\r\033[K"

void md_progress_expect(md_progress *progress, int64_t first_step, int64_t steps)
{
    progress->first_step = first_step;
    progress->last_step = first_step + steps;
    progress->began = progress->shown = omp_get_wtime();
}

static void print_pace(FILE *terminal, const md_pace *pace, const char *scope)
{
    if (isinf(pace->seconds_left)) {
        fprintf(terminal, ", %.1f ns/day%s", pace->ns_per_day, scope);
        return;
    }
    const int64_t left = (int64_t)fmin(pace->seconds_left, 1e15);
    fprintf(terminal, " (%.0f%%), %.1f ns/day%s, %" PRId64 ":%02d:%02d left", 100 * pace->share,
            pace->ns_per_day, scope, left / 3600, (int)(left / 60 % 60), (int)(left % 60));
}

static void print_board(FILE *terminal, const md_progress_board *board)
{
    md_pace all = {0};
    int ended = 0;
    for (const md_pace *pace = board->pace; pace < board->pace + board->jobs; pace++) {
        ended += pace->ended;
        all.share += pace->share / board->jobs, all.ns_per_day += pace->ns_per_day;
        all.seconds_left = fmax(all.seconds_left, pace->seconds_left);
    }
    fprintf(terminal, CLEAR_LINE "%d of %d replicas running", board->jobs - ended, board->jobs);
    print_pace(terminal, &all, " in all");
}

static bool *visibility(md_progress *progress)
{
    return progress->board ? &progress->board->visible : &progress->visible;
}

void md_progress_show(md_progress *progress, int64_t step, double timestep)
{
    if (!progress->terminal || step <= progress->first_step)
        return;
    const double now = omp_get_wtime(), done = (double)(step - progress->first_step),
                 rate = done / (now - progress->began);
    const bool endless = progress->last_step >= MD_ENDLESS / 2;
    const md_pace pace = {done / (double)(progress->last_step - progress->first_step),
                          rate * timestep * MD_NS_PER_DAY,
                          endless ? INFINITY : (double)(progress->last_step - step) / rate, false};
    md_progress_board *board = progress->board;
    if (board)
        board->pace[progress->place] = pace;
    if (now - fmax(progress->shown, board ? board->shown : 0) < SECONDS_BETWEEN_LINES)
        return;
    if (board) {
        print_board(progress->terminal, board);
        board->shown = now;
    } else {
        fprintf(progress->terminal, CLEAR_LINE "step %" PRId64, step);
        if (!endless)
            fprintf(progress->terminal, " of %" PRId64, progress->last_step);
        print_pace(progress->terminal, &pace, "");
    }
    progress->shown = now;
    *visibility(progress) = true;
}

void md_progress_hide(md_progress *progress)
{
    if (*visibility(progress))
        fputs(CLEAR_LINE, progress->terminal);
    *visibility(progress) = false;
}

void md_progress_end(md_progress *progress)
{
    progress->board->pace[progress->place] = (md_pace){.share = 1, .ended = true};
    md_progress_hide(progress);
}
