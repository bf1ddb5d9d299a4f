#include "bench/comparison.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The quickest steps that the project has timed, in microseconds. */
static const int64_t record_atoms[] = {3000, 24000, 81000, 192000, 1029000};
enum { RECORD_SIZES = sizeof record_atoms / sizeof *record_atoms };
static const struct {
    const char *device;
    double time[RECORD_SIZES];
} records[] = {{"NVIDIA H100 80GB HBM3 (sm_90)", {29.2, 43.6, 86.0, 198, 965}}};

static double best_known(const md_bench_results *results, const char *device, int64_t atoms)
{
    double best = INFINITY;
    for (size_t r = 0; r < sizeof records / sizeof *records; r++)
        for (int s = 0; s < RECORD_SIZES; s++)
            if (record_atoms[s] == atoms && strcmp(records[r].device, device) == 0)
                best = records[r].time[s];
    for (size_t d = 0; d < results->count; d++) {
        const md_bench_size *size = md_bench_find_size(&results->at[d], atoms);
        if (size && strcmp(results->at[d].name, device) == 0)
            best = fmin(best, size->us_per_step);
    }
    return best;
}

md_bench_standing md_bench_standing_of(const md_bench_results *results, const md_bench_device *device)
{
    if (!device->size_count)
        return (md_bench_standing){0};
    const md_bench_size *size = &device->size[device->size_count - 1];
    const double best = best_known(results, device->name, size->atoms);
    return (md_bench_standing){size, best, 100 * best / size->us_per_step};
}

/* Each pair of builds qualifies in one order only. */
static bool name_contest(const md_bench_device *a, const md_bench_device *b, md_bench_contest *contest)
{
    const int order = strcmp(a->compiler, b->compiler);
    if (strcmp(a->name, b->name) != 0)
        return false;
    if (order == 0 && a->portable && !b->portable)
        snprintf(contest->title, sizeof contest->title, "Portable against tuned on %s", a->name);
    else if (order > 0 && b->compiler[0] && a->portable == b->portable)
        snprintf(contest->title, sizeof contest->title, "%s against %s on %s", a->compiler, b->compiler,
                 a->name);
    else
        return false;
    return true;
}

static bool fill_contest(const md_bench_device *a, const md_bench_device *b, md_bench_contest *contest)
{
    for (int s = a->size_count - 1; s >= 0; s--) {
        const md_bench_size *first = &a->size[s], *second = md_bench_find_size(b, first->atoms);
        if (!second)
            continue;
        contest->build[0] = md_bench_build_of(a), contest->build[1] = md_bench_build_of(b);
        contest->atoms = first->atoms;
        contest->rows = 0;
        for (int part = 0; part < MD_BENCH_PARTS; part++) {
            const md_bench_row row = {md_bench_part_names[part],
                                      {md_bench_part_time(first, part), md_bench_part_time(second, part)}};
            if (row.time[0] > 0 && row.time[1] > 0)
                contest->row[contest->rows++] = row;
        }
        contest->row[contest->rows++] =
            (md_bench_row){"Whole step", {first->us_per_step, second->us_per_step}};
        return true;
    }
    return false;
}

bool md_bench_next_contest(const md_bench_results *results, md_bench_contest *contest)
{
    while (contest->next < results->count * results->count) {
        const size_t pair = contest->next++;
        const md_bench_device *a = &results->at[pair / results->count],
                              *b = &results->at[pair % results->count];
        if (name_contest(a, b, contest) && fill_contest(a, b, contest))
            return true;
    }
    return false;
}

void md_bench_log_comparisons(const md_bench_results *results, FILE *log)
{
    fputs("Speed against the best known on each device\n", log);
    for (size_t d = 0; d < results->count; d++) {
        const md_bench_device *device = &results->at[d];
        const md_bench_standing standing = md_bench_standing_of(results, device);
        if (standing.size)
            fprintf(log, "  %6.3g%%  %s: %s, at %" PRId64 " atoms\n", standing.percent, device->name,
                    md_bench_build_of(device).text, standing.size->atoms);
        else
            fprintf(log, "   failed  %s: %s\n", device->name, md_bench_build_of(device).text);
    }
    for (md_bench_contest contest = {0}; md_bench_next_contest(results, &contest);) {
        fprintf(log, "\n%s, in us per step at %" PRId64 " atoms\n  %-12s %20s %20s %14s\n", contest.title,
                contest.atoms, "", contest.build[0].text, contest.build[1].text, "times as long");
        for (const md_bench_row *row = contest.row; row < contest.row + contest.rows; row++)
            fprintf(log, "  %-12s %20.1f %20.1f %14.2f\n", row->name, row->time[0], row->time[1],
                    row->time[0] / row->time[1]);
    }
    fputc('\n', log);
}
