#include "offload/ceiling.h"

#include "offload/ceiling_kernels.h"
#include "offload/memory.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define TRIAL_SECONDS 0.01 /* long against a launch, short enough to escape other programs */
#define MIB ((size_t)1 << 20)

typedef struct {
    md_memory memory;
    md_ceiling_shape shape;
    md_ceiling_task task;
    uint32_t *sums; /* on the host */
    uint32_t word;  /* what the stream holds */
} trials;

/* Of one core; zero if unknown. sysconf may give the whole chip's, of which a few cores reach only a part. */
static double last_cache_bytes(void)
{
    char kibibytes[32] = "";
    FILE *file = fopen("/sys/devices/system/cpu/cpu0/cache/index3/size", "re");
    if (!file)
        return 0;
    const bool known = fgets(kibibytes, sizeof kibibytes, file) != NULL;
    fclose(file);
    return known ? 1024 * strtod(kibibytes, NULL) : 0;
}

size_t md_ceiling_stream_bytes(const md_device *device)
{
    if (device->gpu)
        return 2048 * MIB;
    const double cache = last_cache_bytes(),
                 installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    /* Many threads reach several such caches. */
    return (size_t)fmin(fmax(fmax(256, 32.0 * device->teams) * MIB, 8 * cache), installed / 8);
}

/* Multiply-adds or words, for one worker in one round. */
static size_t round_size(const trials *t)
{
    return t->task.kind == MD_CEILING_MULTIPLY ? (size_t)t->shape.chains * MD_CEILING_DEPTH : t->task.share;
}

static md_status run_trial(trials *t, double *seconds, md_error *err)
{
    const md_ceiling_task *task = &t->task;
    const double began = omp_get_wtime();
    md_ceiling_run(&t->memory.device, task);
    *seconds = omp_get_wtime() - began;
    if (task->kind == MD_CEILING_UPDATE) {
        t->word += task->rounds; /* the reading that follows checks it */
        return MD_OK;
    }
    const uint32_t expected =
        (uint32_t)(round_size(t) * task->rounds) * (task->kind == MD_CEILING_READ ? t->word : 1);
    md_memory_read(&t->memory, t->sums, task->sums, t->shape.workers * sizeof *t->sums);
    MD_TRY(md_memory_status(&t->memory, err));
    for (int w = 0; w < t->shape.workers; w++)
        if (t->sums[w] != expected)
            return md_fail(err, MD_FAILED, "the test of %s gave a wrong sum",
                           task->kind == MD_CEILING_READ ? "memory" : "arithmetic");
    return MD_OK;
}

/* Raises `best` to the fastest trial's rate, where each multiply-add or word is worth `worth`. */
static md_status find_rate(trials *t, md_ceiling_kind kind, double worth, double seconds, double *best,
                           md_error *err)
{
    t->task.kind = kind;
    t->task.rounds = kind == MD_CEILING_MULTIPLY ? 256 : 1;
    const double end = omp_get_wtime() + seconds;
    for (int trial = 0; trial < 3 || omp_get_wtime() < end; trial++) {
        double took;
        MD_TRY(run_trial(t, &took, err));
        *best = fmax(*best, worth * (double)round_size(t) * t->task.rounds * t->shape.workers / took);
        t->task.rounds = (int)fmin(ceil(t->task.rounds * TRIAL_SECONDS / took), MD_CEILING_MAX_ROUNDS);
    }
    return MD_OK;
}

/* A GPU that is short of memory gets a shorter stream. */
static void allocate_stream(trials *t, size_t bytes)
{
    for (int attempt = 0; attempt < 3 && !t->task.words; attempt++, bytes /= 2) {
        const size_t grains = bytes / sizeof(uint32_t) / MD_CEILING_GRAIN / t->shape.workers;
        t->task.share = (grains | 1) * MD_CEILING_GRAIN; /* odd, so that the checksums keep most bits */
        t->memory.failure = NULL;
        t->task.words = md_memory_new(&t->memory, t->task.share * t->shape.workers, sizeof(uint32_t));
    }
    /* Large pages, where there are any, spare the host most translations of addresses. */
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    if (t->task.words && t->memory.device.host)
        madvise((char *)t->task.words - (uintptr_t)t->task.words % page, t->memory.bytes, MADV_HUGEPAGE);
}

static md_status measure(trials *t, md_ceilings *ceilings, size_t stream_bytes, double seconds, md_error *err)
{
    allocate_stream(t, stream_bytes);
    t->task.sums = md_memory_new(&t->memory, t->shape.workers, sizeof *t->sums);
    t->sums = md_memory_scratch(&t->memory, t->shape.workers, sizeof *t->sums);
    MD_TRY(md_memory_status(&t->memory, err));
    md_ceiling_run(&t->memory.device, &t->task);
    MD_TRY(find_rate(t, MD_CEILING_MULTIPLY, 2, seconds / 2, &ceilings->flops, err));
    /* Some devices move most when they also write. In place, no line is fetched without being counted. */
    MD_TRY(find_rate(t, MD_CEILING_UPDATE, 2 * sizeof(uint32_t), seconds / 4, &ceilings->bandwidth, err));
    return find_rate(t, MD_CEILING_READ, sizeof(uint32_t), seconds / 4, &ceilings->bandwidth, err);
}

md_status md_measure_ceilings(md_ceilings *ceilings, const md_device *device, size_t stream_bytes,
                              double seconds, md_error *err)
{
    trials t = {.memory.device = *device, .task = {.kind = MD_CEILING_FILL, .rounds = 1}, .word = 1};
    *ceilings = (md_ceilings){0};
    if (!device->gpu && !device->host) /* an offload device that is a CPU has the host's ceilings */
        MD_TRY(md_device_open(&t.memory.device,
                              &(md_device_request){.choice = MD_DEVICE_HOST, .threads = device->teams}, err));
    t.shape = md_ceiling_shape_of(&t.memory.device);
    const md_status status = measure(&t, ceilings, stream_bytes, seconds, err);
    free(t.sums);
    md_memory_release_all(&t.memory);
    return status;
}
