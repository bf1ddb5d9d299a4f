#include "bench/results.h"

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

const md_bench_size *md_bench_find_size(const md_bench_device *device, int64_t atoms)
{
    for (int s = 0; s < device->size_count; s++)
        if (device->size[s].atoms == atoms)
            return &device->size[s];
    return NULL;
}

static bool is_common(const md_bench_results *results, int64_t atoms)
{
    for (size_t d = 0; d < results->count; d++)
        if (!results->at[d].failure[0] && !md_bench_find_size(&results->at[d], atoms))
            return false;
    return true;
}

int64_t md_bench_common_size(const md_bench_results *results)
{
    for (size_t d = 0; d < results->count; d++)
        for (int s = results->at[d].size_count - 1; s >= 0; s--)
            if (is_common(results, results->at[d].size[s].atoms))
                return results->at[d].size[s].atoms;
    return 0;
}

double md_bench_score(const md_bench_results *results, int64_t atoms)
{
    double inverses = 0;
    for (size_t d = 0; d < results->count; d++) {
        const md_bench_size *size = md_bench_find_size(&results->at[d], atoms);
        if (!size)
            return 0;
        inverses += 1 / md_bench_shares_of(&results->at[d], size).arithmetic;
    }
    return results->count ? (double)results->count / inverses : 0;
}
