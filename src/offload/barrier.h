/* barrier.h: waiting across teams inside one region.
 *
 * OpenMP does not promise that teams run together, so a region first proves it with thread_gather, and every
 * wait is bounded. A counter's high half counts arrivals and only grows; its low half holds MD_FLAG bits. */
#ifndef ANYMD_OFFLOAD_BARRIER_H
#define ANYMD_OFFLOAD_BARRIER_H

#include "offload/team.h"

#define ONE_ARRIVAL ((uint64_t)1 << 32)

MD_INLINE uint64_t counter_read(GLOBAL md_counter *counter)
{
#ifdef MD_ON_NVIDIA
    uint64_t word;
    __asm__ volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(&counter->word) : "memory");
    return word;
#elif MD_PORTABLE
    return ATOMIC(fetch_or, &counter->word, 0);
#else
    return __atomic_load_n(&counter->word, __ATOMIC_RELAXED);
#endif
}

MD_INLINE uint32_t counter_arrivals(uint64_t word)
{
    return (uint32_t)(word >> 32);
}

MD_INLINE void flag_raise(GLOBAL md_counter *counter, unsigned flag)
{
    ATOMIC(fetch_or, &counter->word, (uint64_t)flag);
}

MD_INLINE void flag_lower(GLOBAL md_counter *counter, unsigned flag)
{
    ATOMIC(fetch_and, &counter->word, ~(uint64_t)flag);
}

#if MD_ON_GPU && !MD_PORTABLE
#define GATHER_PATIENCE 250000000LL /* ns */
#define WAIT_PATIENCE 120000000000LL

MD_INLINE bool counter_reached(uint64_t word, uint32_t goal)
{
    return (int32_t)(counter_arrivals(word) - goal) >= 0;
}

MD_INLINE uint64_t counter_acquire(GLOBAL md_counter *counter)
{
#ifdef MD_ON_NVIDIA
    uint64_t word;
    __asm__ volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(&counter->word) : "memory");
    return word;
#else
    return __scoped_atomic_load_n(&counter->word, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE);
#endif
}

MD_INLINE void pause_briefly(void)
{
#ifdef MD_ON_NVIDIA
    __asm__ volatile("nanosleep.u32 40;" ::: "memory");
#else
    __builtin_amdgcn_s_sleep(1);
#endif
}

/* One thread, after a team barrier, announces that its team's writes are done. */
MD_INLINE void thread_arrive(GLOBAL md_counter *counter)
{
#ifdef MD_ON_NVIDIA
    __asm__ volatile("red.release.gpu.global.add.u64 [%0], %1;" ::"l"(&counter->word), "l"(ONE_ARRIVAL)
                     : "memory");
#else
    /* For a releasing add, LLVM 19 starts the cache's write-back but may leave out the wait for its end. */
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
    wait_for_memory();
    DEVICE_ADD(&counter->word, ONE_ARRIVAL);
#endif
}

/* Returns the counter's flags. When its patience ends, it raises MD_FLAG_STALLED on `flags`, which ends all
 * waits. Acquiring empties the team's cache, so `gently` does it only at the end. */
MD_INLINE unsigned thread_wait(GLOBAL md_counter *counter, uint32_t goal, GLOBAL md_counter *flags,
                               bool gently)
{
    for (int64_t since = 0;;) {
        NO_UNROLL
        for (int polls = 0; polls < 4096; polls++) {
            const uint64_t word = gently ? counter_read(counter) : counter_acquire(counter);
            if (counter_reached(word, goal))
                return (unsigned)(gently ? counter_acquire(counter) : word);
        }
        if (counter_read(flags) & MD_FLAG_STALLED)
            return MD_FLAG_STALLED;
        since = since ? since : clock_nanoseconds();
        if (clock_nanoseconds() - since > WAIT_PATIENCE)
            flag_raise(flags, MD_FLAG_STALLED);
    }
}

/* The first barrier of a region. Either all teams see MD_FLAG_STALLED or none does, because it is raised only
 * while some team has yet to arrive. */
MD_INLINE unsigned thread_gather(GLOBAL md_counter *counter, uint32_t goal)
{
    const int64_t since = clock_nanoseconds();
    uint64_t word = ATOMIC(fetch_add, &counter->word, ONE_ARRIVAL) + ONE_ARRIVAL;
    while (!counter_reached(word, goal) && !(word & MD_FLAG_STALLED)) {
        if (clock_nanoseconds() - since > GATHER_PATIENCE)
            __scoped_atomic_compare_exchange_n(&counter->word, &word, word | MD_FLAG_STALLED, false,
                                               __ATOMIC_RELAXED, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
        word = counter_read(counter);
    }
    return (unsigned)word;
}
#elif !MD_ON_GPU
/* Host teams are the threads of one parallel region, which always run together and never overlap phases. */
MD_INLINE void thread_arrive(const md_counter *counter)
{
    (void)counter;
#pragma omp barrier
}

MD_INLINE unsigned thread_wait(md_counter *counter, uint32_t goal, const md_counter *flags, bool gently)
{
    (void)goal, (void)flags, (void)gently;
    return (unsigned)counter_read(counter);
}

MD_INLINE unsigned thread_gather(md_counter *counter, uint32_t goal)
{
    (void)goal;
    return (unsigned)counter_read(counter);
}
#endif

/* The team arrives; if `goal` is not zero, it also waits for that many arrivals in all. */
MD_INLINE void team_arrive(GLOBAL md_counter *counter, uint32_t goal, GLOBAL md_counter *flags)
{
#if MD_PORTABLE /* which has only the staged schedule, where no team waits for another */
    (void)counter, (void)goal, (void)flags;
#else
    team_barrier();
    if (thread_in_team() == 0) {
        thread_arrive(counter);
        if (goal)
            thread_wait(counter, goal, flags, false);
    }
    if (goal)
        team_barrier();
#endif
}

/* A count that waves wait for while others of their team still work. */
typedef struct {
    GLOBAL md_counter *counter; /* NULL if there is nothing to wait for */
    GLOBAL md_counter *flags;
    uint32_t goal;
    SHARED int32_t *state; /* zero at first */
} gate;

/* Only the team's first wave to come asks, since every question queues at one word. */
MD_INLINE void wave_wait(gate g)
{
#if MD_ON_GPU && !MD_PORTABLE
    enum { ASKING = 1, OPEN = 2 };
    if (!g.counter)
        return;
    if (thread_in_wave() == 0) {
        for (int32_t seen; !((seen = TEAM_OR(g.state, ASKING)) & OPEN);)
            if (seen) {
                pause_briefly();
            } else {
                thread_wait(g.counter, g.goal, g.flags, true);
                TEAM_OR(g.state, OPEN);
                break;
            }
    }
    wave_barrier();
#ifdef MD_ON_AMD
    /* On a Radeon, this wave may have another cache than the one that asked. */
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
#endif
#else
    (void)g;
#endif
}

#endif
