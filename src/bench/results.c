#include "bench/results.h"

#include <stdio.h>
#include <string.h>

double md_bench_ns_per_day(const md_bench_size *size)
{
    return MD_WATER_TIMESTEP / 1000 * 86400e6 / size->us_per_step;
}

md_bench_shares md_bench_shares_of(const md_bench_device *device, const md_bench_size *size)
{
    const double steps_per_second = 1e6 / size->us_per_step;
    return (md_bench_shares){size->flops * steps_per_second / device->ceilings.flops,
                             size->bytes * steps_per_second / device->ceilings.bandwidth};
}

md_bench_build md_bench_build_of(const md_bench_device *device)
{
    md_bench_build build;
    snprintf(build.text, sizeof build.text, "%s%s%s", device->portable ? "portable" : "tuned",
             device->compiler[0] ? ", " : "", device->compiler);
    return build;
}

const char *const md_bench_part_names[MD_BENCH_PARTS] = {
    "Pairs", "Pair list", "Spreading", "Transforms", "Gathering", "Integration", "Other"};

static int part_of(const char *phase)
{
    static const struct {
        const char *beginning;
        int part;
    } parts[] = {{"pairs", 0}, {"sort", 1},    {"search", 1}, {"spread", 2}, {"transform", 3},
                 {"solve", 3}, {"restore", 3}, {"gather", 4}, {"advance", 5}};
    for (size_t p = 0; p < sizeof parts / sizeof *parts; p++)
        if (strncmp(phase, parts[p].beginning, strlen(parts[p].beginning)) == 0)
            return parts[p].part;
    return MD_BENCH_PARTS - 1;
}

double md_bench_part_time(const md_bench_size *size, int part)
{
    double time = 0;
    for (int p = 0; p < size->phase_count; p++)
        time += part_of(size->phase[p].name) == part ? size->phase[p].us_per_step : 0;
    return time;
}

const md_bench_size *md_bench_find_size(const md_bench_device *device, int64_t atoms)
{
    for (int s = 0; s < device->size_count; s++)
        if (device->size[s].atoms == atoms)
            return &device->size[s];
    return NULL;
}

bool md_bench_is_scored(const md_bench_results *results, const md_bench_device *device)
{
    for (size_t d = 0; device->portable && d < results->count; d++)
        if (!results->at[d].portable)
            return false;
    return true;
}

size_t md_bench_scored_count(const md_bench_results *results)
{
    size_t count = 0;
    for (size_t d = 0; d < results->count; d++)
        count += md_bench_is_scored(results, &results->at[d]);
    return count;
}

static bool is_common(const md_bench_results *results, int64_t atoms)
{
    for (size_t d = 0; d < results->count; d++)
        if (md_bench_is_scored(results, &results->at[d]) && !results->at[d].failure[0] &&
            !md_bench_find_size(&results->at[d], atoms))
            return false;
    return true;
}

int64_t md_bench_common_size(const md_bench_results *results)
{
    for (size_t d = 0; d < results->count; d++)
        for (int s = results->at[d].size_count - 1; s >= 0; s--)
            if (md_bench_is_scored(results, &results->at[d]) &&
                is_common(results, results->at[d].size[s].atoms))
                return results->at[d].size[s].atoms;
    return 0;
}

double md_bench_score(const md_bench_results *results, int64_t atoms)
{
    double inverses = 0;
    for (size_t d = 0; d < results->count; d++) {
        const md_bench_size *size = md_bench_find_size(&results->at[d], atoms);
        if (!md_bench_is_scored(results, &results->at[d]))
            continue;
        if (!size)
            return 0;
        inverses += 1 / md_bench_shares_of(&results->at[d], size).arithmetic;
    }
    return results->count ? (double)md_bench_scored_count(results) / inverses : 0;
}
