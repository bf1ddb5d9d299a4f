/* team.h: teams, their memory, and how work is shared among them. On the host each thread is a team.
 * A team has one or more waves. Scalar code runs once per GPU thread, or once per host thread. */
#ifndef ANYMD_OFFLOAD_TEAM_H
#define ANYMD_OFFLOAD_TEAM_H

#include "offload/lanes.h"

#include <omp.h>

/* One team fills a multiprocessor's registers: 128 a thread, or 255 in double precision. */
#define GPU_TEAM_THREADS (IS_DOUBLE ? 256 : 512)

#if MD_PORTABLE
#include "offload/team_portable.h"
#elif MD_ON_GPU
enum { TEAM_THREADS = GPU_TEAM_THREADS, WAVE_THREADS = LANES, TEAM_BYTES = 45056 };
#else
enum { TEAM_THREADS = 1, WAVE_THREADS = 1, TEAM_BYTES = 131072 };
#endif
#if !MD_PORTABLE
enum { TEAMS_PER_UNIT = 1, MESH_THREADS = TEAM_THREADS, MESH_BYTES = TEAM_BYTES };
#endif
enum { TEAM_WAVES = TEAM_THREADS / WAVE_THREADS, WAVE_BYTES = TEAM_BYTES / TEAM_WAVES };

/* One team among those that share a piece of work. */
typedef struct {
    int index, count;
    SHARED char *memory; /* TEAM_BYTES, aligned for any vector; holds nothing between phases */
} team;

#if MD_ON_GPU && !MD_PORTABLE
#define MOST_TEAMS INT32_MAX

/* Declares a variable that a team shares. */
#define TEAM_VARIABLE static SHARED __attribute__((loader_uninitialized))
/* The same outside a function, with `name()` for its address. This form serves the portable back end too. */
#define TEAM_STORE(type, name)                                                                               \
    MD_INLINE SHARED type *name(void)                                                                        \
    {                                                                                                        \
        TEAM_VARIABLE type store;                                                                            \
        return &store;                                                                                       \
    }
#define ATOMIC(operation, at, value)                                                                         \
    __scoped_atomic_##operation(at, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#define TEAM_ADD(at, value) __scoped_atomic_fetch_add(at, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP)
#define TEAM_OR(at, value) __scoped_atomic_fetch_or(at, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP)
#define ATOMIC_MAX(at, value) ATOMIC(fetch_max, at, value)

#ifdef MD_ON_NVIDIA
/* An atomic whose result is unused still keeps its wave waiting for the answer; a reduction does not. */
MD_INLINE void device_add_32(GLOBAL void *at, int32_t value)
{
    __asm__ volatile("red.relaxed.gpu.global.add.s32 [%0], %1;" ::"l"(at), "r"(value));
}

MD_INLINE void device_add_64(GLOBAL void *at, int64_t value)
{
    __asm__ volatile("red.relaxed.gpu.global.add.u64 [%0], %1;" ::"l"(at), "l"(value));
}

#define DEVICE_ADD(at, value)                                                                                \
    (sizeof *(at) == 4 ? device_add_32(at, (int32_t)(value)) : device_add_64(at, (int64_t)(value)))
#define UNROLL_DEVICE_ADDS /* clang cannot unroll a loop around assembly, and would warn */

MD_INLINE void team_barrier(void)
{
    __nvvm_bar_sync(0);
}

MD_INLINE int64_t clock_nanoseconds(void)
{
    uint64_t now;
    __asm__ volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return (int64_t)now;
}
#else
/* As assembly, which the compiler cannot drop. */
MD_INLINE void wait_for_memory(void)
{
    __asm__ volatile("s_waitcnt vmcnt(0)" ::: "memory");
}

/* Each wave waits for its own writes, so that one thread can then announce those of the whole team. */
MD_INLINE void team_barrier(void)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    wait_for_memory();
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
#endif

#elif !MD_ON_GPU
#define TEAM_VARIABLE
#define ATOMIC(operation, at, value) __atomic_##operation(at, value, __ATOMIC_RELAXED)
/* Fixed-point sums may wrap on the way to their total. */
#define TEAM_ADD(at, value)                                                                                  \
    __extension__({                                                                                          \
        const __typeof__(*(at)) before_ = *(at);                                                             \
        (void)__builtin_add_overflow(before_, value, at);                                                    \
        before_;                                                                                             \
    })
#define TEAM_OR(at, value) (*(at) |= (value))
#define ATOMIC_MAX(at, value) host_atomic_max(at, value)

MD_INLINE void host_atomic_max(int32_t *at, int32_t value) // NOLINT(readability-non-const-parameter)
{
    int32_t seen = __atomic_load_n(at, __ATOMIC_RELAXED);
    while (seen < value &&
           !__atomic_compare_exchange_n(at, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

MD_INLINE void team_barrier(void)
{
}
#endif

#ifndef MD_ON_NVIDIA
/* Adds to an integer that other teams also add to, and does not wait. */
#define DEVICE_ADD(at, value) ((void)ATOMIC(fetch_add, at, value))
#define UNROLL_DEVICE_ADDS UNROLL_FOUR

MD_INLINE int64_t clock_nanoseconds(void)
{
    return (int64_t)(omp_get_wtime() * 1e9);
}
#endif

/* Keeps the compiler from moving a thread's later loads ahead of its DEVICE_ADD to the same place. */
MD_INLINE void compiler_fence(void)
{
#if !MD_PORTABLE
    __asm__ volatile("" ::: "memory");
#endif
}

MD_INLINE void prefetch(const GLOBAL void *at)
{
#ifdef MD_ON_NVIDIA
    __asm__ volatile("prefetch.global.L1 [%0];" ::"l"(at));
#elif MD_ON_GPU
    (void)at;
#else
    __builtin_prefetch(at);
#endif
}

/* For a CPU, which would otherwise fetch what other cores wrote a line at a time. */
MD_INLINE void prefetch_bytes(const GLOBAL void *at, int bytes)
{
    for (int line = 0; !MD_ON_GPU && line < bytes; line += 64)
        __builtin_prefetch((const char *)at + line, 0, 2);
}

/* On a CPU this takes the line from other cores at once, where a plain prefetch would first share it. */
MD_INLINE void prefetch_to_write(const GLOBAL void *at)
{
#if MD_ON_GPU
    (void)at;
#elif defined(__x86_64__)
    __asm__ volatile("prefetchw %0" ::"m"(*(const char *)at));
#else
    __builtin_prefetch(at, 1);
#endif
}

MD_INLINE void prefetch_bytes_to_write(const GLOBAL void *at, int bytes)
{
    for (int line = 0; line < bytes; line += 64)
        prefetch_to_write((const GLOBAL char *)at + line);
}

MD_INLINE int thread_in_wave(void)
{
    return (int)((unsigned)thread_in_team() % WAVE_THREADS);
}

MD_INLINE int wave_in_team(void)
{
    return (int)((unsigned)thread_in_team() / WAVE_THREADS);
}

/* The same team, but the compiler cannot know it. This stops it from working out every phase's indices before
 * the loop over phases, and holding them in registers throughout. */
MD_INLINE team team_afresh(team t)
{
#ifdef MD_ON_NVIDIA
    __asm__ volatile("mov.u32 %0, %%ctaid.x; mov.u32 %1, %%nctaid.x;" : "=r"(t.index), "=r"(t.count));
#elif defined(MD_ON_AMD)
    t.index = __builtin_amdgcn_readfirstlane(t.index), t.count = __builtin_amdgcn_readfirstlane(t.count);
    __asm__ volatile("" : "+s"(t.index), "+s"(t.count));
#endif
    return t;
}

/* The same for a pointer into constant memory. The assembler still sees the address, and needs
 * no register. */
MD_INLINE const void *constants_afresh(const void *constants)
{
#if MD_ON_GPU && !MD_PORTABLE
    const __attribute__((address_space(4))) void *at =
        (const __attribute__((address_space(4))) void *)constants;
#ifdef MD_ON_NVIDIA
    __asm__ volatile("" : "+l"(at));
#else
    __asm__ volatile("" : "+s"(at));
#endif
    return __builtin_assume_aligned((const void *)at, 8); /* or structs would be read a byte at a time */
#else
    return constants;
#endif
}

MD_INLINE bool first_thread(team t)
{
    return t.index == 0 && thread_in_team() == 0;
}

MD_INLINE SHARED void *wave_memory(team t)
{
    return t.memory + (ptrdiff_t)wave_in_team() * WAVE_BYTES;
}

/* Where part `index` of `parts` nearly equal ones begins. */
MD_INLINE int share_start(int items, int index, int parts)
{
    return items / parts * index + md_min(index, items % parts);
}

#define FOR_IN_WAVE(i, n) for (int i = thread_in_wave(); i < (n); i += WAVE_THREADS)
#define FOR_IN_TEAM(i, n) for (int i = thread_in_team(); i < (n); i += TEAM_THREADS)
#define FOR_TEAM_ITEMS(t, i, n) for (int i = (t).index; i < (n); i += (t).count)

/* One item per wave or per thread. On a GPU, few items still reach every multiprocessor; on the host, each
 * thread keeps to its own part of memory. */
#if MD_ON_GPU
#define FOR_WAVE_ITEMS(t, i, n)                                                                              \
    for (int i = wave_in_team() * (t).count + (t).index; i < (n); i += TEAM_WAVES * (t).count)
#define FOR_ITEMS(t, i, n)                                                                                   \
    for (int i = (wave_in_team() * (t).count + (t).index) * LANES + thread_in_wave(); i < (n);               \
         i += TEAM_THREADS * (t).count)
#else
#define FOR_ITEMS(t, i, n)                                                                                   \
    for (int i = share_start(n, (t).index, (t).count), i##_end = share_start(n, (t).index + 1, (t).count);   \
         i < i##_end; i++)
#define FOR_WAVE_ITEMS FOR_ITEMS
#endif

#if CPU_TUNED
/* Hands out items of uneven cost. Each thread works through its own run of neighbouring items, and so keeps
 * to its own part of memory; only then does it help with the others' runs. */
typedef struct {
    int32_t items, runs, run, runs_left;
    md_counter *queues;
} dealer;

/* The MD_QUEUES queues must be zero. */
MD_INLINE void dealer_set(dealer *d, team t, int items, int large_items, int first_home, md_counter *queues)
{
    (void)large_items, (void)first_home;
    const int runs = md_min(t.count, MD_QUEUES);
    *d = (dealer){items, runs, t.index * runs / t.count, runs, queues};
}

/* The items are used up when it is past the last. */
MD_INLINE int dealer_draw(dealer *d)
{
    for (; d->runs_left; d->runs_left--, d->run = (d->run + 1) % d->runs) {
        uint64_t *taken = &d->queues[d->run].word;
        const int first = share_start(d->items, d->run, d->runs),
                  end = share_start(d->items, d->run + 1, d->runs);
        if (first + (int)__atomic_load_n(taken, __ATOMIC_RELAXED) >= end)
            continue;
        const int item = first + (int)ATOMIC(fetch_add, taken, 1);
        if (item < end)
            return item;
    }
    return d->items;
}

/* Whether the last item drawn is from the thread's own run. */
MD_INLINE bool dealer_is_at_home(const dealer *d)
{
    return d->runs_left == d->runs;
}
#else
/* Hands out items of uneven cost to waves. Teams from `first_home` on begin with a run of neighbouring items,
 * which share their cache; the rest are drawn from queues by whichever wave is free. */
typedef struct {
    int32_t taken, home_first, home_count, queued_first;
    GLOBAL md_counter *queues;
} dealer;

/* One thread calls it, before a team barrier. The MD_QUEUES queues must be zero. If the first items are
 * larger than the rest, runs are made of those alone. */
MD_INLINE void dealer_set(SHARED dealer *d, team t, int items, int large_items, int first_home,
                          GLOBAL md_counter *queues)
{
    const int run =
        md_min((items - items / 4) / t.count, large_items ? large_items / (t.count - first_home) : items);
    d->taken = 0;
    d->home_first = (t.index - first_home) * run;
    d->home_count = t.index >= first_home ? run : 0;
    d->queued_first = (t.count - first_home) * run;
    d->queues = queues;
}

/* Valid in the wave's first thread only, so that the caller can do other work while it arrives. The items are
 * used up when it is past the last. */
MD_INLINE int dealer_draw(SHARED dealer *d)
{
    _Static_assert((int)TEAM_WAVES <= (int)MD_QUEUES, "each wave of a team has its own queue");
    if (thread_in_wave() != 0)
        return 0;
    const int ticket = TEAM_ADD(&d->taken, 1), wave = wave_in_team();
    if (ticket < d->home_count)
        return d->home_first + ticket;
    return d->queued_first + wave + (int)ATOMIC(fetch_add, &d->queues[wave].word, 1) * TEAM_WAVES;
}
#endif

MD_INLINE int dealer_share(int drawn)
{
    return wave_read(vint_all(drawn), 0);
}

MD_INLINE void queues_reset(team t, GLOBAL md_counter *queues)
{
    if (t.index == 0)
        FOR_IN_TEAM (q, MD_QUEUES)
            queues[q].word = 0;
}

#endif
