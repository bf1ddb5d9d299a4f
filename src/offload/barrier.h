/* barrier.h: waiting across teams inside one region.
 *
 * OpenMP does not promise that teams run together, so a region first proves it with teams_gather, and every
 * wait is bounded. A counter's high half counts arrivals and only grows; its low half holds MD_FLAG bits. */
#ifndef ANYMD_OFFLOAD_BARRIER_H
#define ANYMD_OFFLOAD_BARRIER_H

#include "offload/team.h"

#define ONE_ARRIVAL ((uint64_t)1 << 32)

MD_INLINE uint64_t counter_read(GLOBAL md_counter *counter)
{
#ifdef __NVPTX__
    uint64_t word;
    __asm__ volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(&counter->word) : "memory");
    return word;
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

#if MD_ON_GPU
#define GATHER_PATIENCE 250000000LL /* ns */
#define WAIT_PATIENCE 120000000000LL

MD_INLINE void device_fence(void)
{
#ifdef __NVPTX__
    __asm__ volatile("fence.acq_rel.gpu;" ::: "memory");
#else
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "agent");
#endif
}

MD_INLINE bool counter_reached(uint64_t word, uint32_t goal)
{
    return (int32_t)(counter_arrivals(word) - goal) >= 0;
}

/* The whole team announces that its writes are done. */
MD_INLINE void team_arrive(GLOBAL md_counter *counter)
{
    team_barrier();
    if (thread_in_team() == 0) {
        device_fence();
        ATOMIC(fetch_add, &counter->word, ONE_ARRIVAL);
    }
}

/* One thread waits. When its patience ends, it raises MD_FLAG_STALLED on `flags`, which ends all waits. */
MD_INLINE uint64_t thread_wait(GLOBAL md_counter *counter, uint32_t goal, GLOBAL md_counter *flags)
{
    uint64_t word = counter_read(counter);
    int64_t since = 0;
    for (unsigned polls = 1; !counter_reached(word, goal); polls++) {
        if (RARELY(polls % 4096 == 0)) {
            if (counter_read(flags) & MD_FLAG_STALLED)
                return word | MD_FLAG_STALLED;
            since = since ? since : clock_nanoseconds();
            if (clock_nanoseconds() - since > WAIT_PATIENCE)
                flag_raise(flags, MD_FLAG_STALLED);
        }
        word = counter_read(counter);
    }
#ifdef __NVPTX__
    __asm__ volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(&counter->word) : "memory");
#else
    device_fence();
#endif
    return word;
}

MD_INLINE void wave_wait(GLOBAL md_counter *counter, uint32_t goal, GLOBAL md_counter *flags)
{
    if (thread_in_wave() == 0)
        thread_wait(counter, goal, flags);
    wave_barrier();
}

MD_INLINE void team_wait(GLOBAL md_counter *counter, uint32_t goal, GLOBAL md_counter *flags)
{
    if (thread_in_team() == 0)
        thread_wait(counter, goal, flags);
    team_barrier();
}

/* Every team waits for every other, and learns the flags. A flag may change again in the next phase before
 * a slow team reads it, so each is acted on only after the last of the phases that raise it. */
MD_INLINE unsigned teams_barrier(GLOBAL md_counter *counter, uint32_t goal)
{
    TEAM_VARIABLE unsigned flags;
    team_arrive(counter);
    if (thread_in_team() == 0)
        flags = (unsigned)thread_wait(counter, goal, counter);
    team_barrier();
    return flags;
}

/* The first barrier of a region. Either all teams see MD_FLAG_STALLED or none does, because it is raised only
 * while some team has yet to arrive. */
MD_INLINE unsigned teams_gather(GLOBAL md_counter *counter, uint32_t goal)
{
    TEAM_VARIABLE unsigned flags;
    if (thread_in_team() == 0) {
        const int64_t since = clock_nanoseconds();
        uint64_t word = ATOMIC(fetch_add, &counter->word, ONE_ARRIVAL) + ONE_ARRIVAL;
        while (!counter_reached(word, goal) && !(word & MD_FLAG_STALLED)) {
            if (clock_nanoseconds() - since > GATHER_PATIENCE)
                __scoped_atomic_compare_exchange_n(&counter->word, &word, word | MD_FLAG_STALLED, false,
                                                   __ATOMIC_RELAXED, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
            word = counter_read(counter);
        }
        flags = (unsigned)word;
    }
    team_barrier();
    return flags;
}
#else
/* Host teams are the threads of one parallel region, which always run together and never overlap phases. */
MD_INLINE unsigned teams_barrier(md_counter *counter, uint32_t goal)
{
    (void)goal;
#pragma omp barrier
    return (unsigned)counter_read(counter);
}

MD_INLINE unsigned teams_gather(md_counter *counter, uint32_t goal)
{
    return teams_barrier(counter, goal);
}

MD_INLINE void team_arrive(md_counter *counter)
{
    teams_barrier(counter, 0);
}

MD_INLINE void team_wait(const md_counter *counter, uint32_t goal, const md_counter *flags)
{
    (void)counter, (void)goal, (void)flags;
}

#define wave_wait team_wait
#endif

#endif
