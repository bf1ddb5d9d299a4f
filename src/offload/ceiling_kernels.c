#include "offload/ceiling_kernels.h"

#include "offload/types.h"

/* Three teams fit a multiprocessor at once; a fourth would run alone afterwards. */
enum { GPU_TEAMS_PER_UNIT = 3, GPU_THREADS = 256, GPU_LANES = 4, GPU_CHAINS = 4, IN_FLIGHT = 4 };

#define FOR_UNROLLED(i, count) _Pragma("GCC unroll 32") for (int i = 0; i < (count); i++)

/* One worker's part, on vectors of `lanes` words. Independent chains hide the latency of a multiply-add, and
 * `one` comes at run time, so that the compiler cannot work them out. The worker's vectors in memory lie
 * `stride` apart, from `first`. */
#define CEILING_KERNEL(name, attributes, lanes, chains)                                                      \
    attributes static uint32_t name(md_ceiling_kind kind, int rounds, float one, GLOBAL void *memory,        \
                                    size_t share, size_t first, size_t stride)                               \
    {                                                                                                        \
        typedef float reals __attribute__((vector_size(4 * (lanes))));                                       \
        typedef uint32_t words __attribute__((vector_size(4 * (lanes))));                                    \
        words sum = {0};                                                                                     \
        if (kind == MD_CEILING_MULTIPLY) {                                                                   \
            reals start = {0}, chain[chains];                                                                \
            FOR_UNROLLED (l, lanes)                                                                          \
                start[l] = one * (float)l;                                                                   \
            FOR_UNROLLED (c, chains)                                                                         \
                chain[c] = start + (float)(c * (lanes));                                                     \
            for (int round = 0; round < rounds; round++)                                                     \
                FOR_UNROLLED (step, MD_CEILING_DEPTH)                                                        \
                    FOR_UNROLLED (c, chains)                                                                 \
                        chain[c] = chain[c] * one + one;                                                     \
            FOR_UNROLLED (c, chains)                                                                         \
                sum += __builtin_convertvector(chain[c] - start - (float)(c * (lanes)), words);              \
        }                                                                                                    \
        for (int round = 0; kind != MD_CEILING_MULTIPLY && round < rounds; round++) {                        \
            GLOBAL words *at = (GLOBAL words *)memory + first;                                               \
            for (size_t done = 0; done < share; done += IN_FLIGHT * (lanes), at += IN_FLIGHT * stride) {     \
                words value[IN_FLIGHT] = {{0}};                                                              \
                if (kind != MD_CEILING_FILL)                                                                 \
                    FOR_UNROLLED (i, IN_FLIGHT)                                                              \
                        value[i] = at[i * stride];                                                           \
                if (kind == MD_CEILING_READ)                                                                 \
                    sum += value[0] + value[1] + (value[2] + value[3]);                                      \
                else                                                                                         \
                    FOR_UNROLLED (i, IN_FLIGHT)                                                              \
                        at[i * stride] = value[i] + 1;                                                       \
            }                                                                                                \
            __asm__ volatile("" ::: "memory"); /* every round goes to memory again */                        \
        }                                                                                                    \
        uint32_t total = 0;                                                                                  \
        FOR_UNROLLED (l, lanes)                                                                              \
            total += sum[l];                                                                                 \
        return total;                                                                                        \
    }

static volatile const float unknown_one = 1;

CEILING_KERNEL(on_gpu, __attribute__((always_inline)) inline, GPU_LANES, GPU_CHAINS)

/* Each has as many chains as leave a few registers free. */
#if defined(__x86_64__) && !MD_ON_GPU
enum { BASELINE_CHAINS = 12, AVX2_CHAINS = 12, AVX512_CHAINS = 24 };
CEILING_KERNEL(on_avx2, __attribute__((target("avx2,fma"))), 8, AVX2_CHAINS)
CEILING_KERNEL(on_avx512, __attribute__((target("avx512f"))), 16, AVX512_CHAINS)
#else
enum { BASELINE_CHAINS = 24 };
#endif
CEILING_KERNEL(on_baseline, , 4, BASELINE_CHAINS)

static const struct {
    uint32_t (*run)(md_ceiling_kind, int, float, GLOBAL void *, size_t, size_t, size_t);
    int lanes, chains;
} host_kernels[] = {
    [MD_VECTORS_BASELINE] = {on_baseline, 4, BASELINE_CHAINS},
#if defined(__x86_64__) && !MD_ON_GPU
    [MD_VECTORS_AVX2] = {on_avx2, 8, AVX2_CHAINS},
    [MD_VECTORS_AVX512] = {on_avx512, 16, AVX512_CHAINS},
#endif
};

md_ceiling_shape md_ceiling_shape_of(const md_device *device)
{
    if (device->gpu)
        return (md_ceiling_shape){device->teams * GPU_TEAMS_PER_UNIT * GPU_THREADS, GPU_LANES * GPU_CHAINS};
    return (md_ceiling_shape){device->teams,
                              host_kernels[device->vectors].lanes * host_kernels[device->vectors].chains};
}

/* Neighbouring GPU threads take neighbouring vectors; a host thread takes one stretch. */
void md_ceiling_run(const md_device *device, const md_ceiling_task *task)
{
    const int workers = md_ceiling_shape_of(device).workers, rounds = task->rounds;
    const md_ceiling_kind kind = task->kind;
    const size_t share = task->share;
    const float one = unknown_one;
    uint32_t *words = task->words, *sums = task->sums;
    if (device->gpu) {
#pragma omp target teams distribute parallel for num_teams(workers / GPU_THREADS) thread_limit(GPU_THREADS)  \
    device(device->number) is_device_ptr(words, sums)
        for (int w = 0; w < workers; w++)
            sums[w] = on_gpu(kind, rounds, one, (GLOBAL void *)words, share, w, workers);
        return;
    }
    const size_t vectors = share / host_kernels[device->vectors].lanes;
#pragma omp parallel for num_threads(workers) schedule(static)
    for (int w = 0; w < workers; w++)
        sums[w] =
            host_kernels[device->vectors].run(kind, rounds, one, (GLOBAL void *)words, share, w * vectors, 1);
}
