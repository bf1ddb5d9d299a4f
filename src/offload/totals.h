/* totals.h: sums that threads share within a phase, or hand on to the next. All repeat bit for bit. */
#ifndef ANYMD_OFFLOAD_TOTALS_H
#define ANYMD_OFFLOAD_TOTALS_H

#include "offload/team.h"

/* The sum over the threads of a wave, in a fixed order. On the host a wave is one thread. */
MD_INLINE double wave_total(double value)
{
#if MD_ON_GPU
    UNROLL
    for (int distance = LANES / 2; distance > 0; distance /= 2) {
        union {
            double value;
            int32_t word[2];
        } other = {value};
        other.word[0] = wave_swap(other.word[0], distance);
        other.word[1] = wave_swap(other.word[1], distance);
        value += other.value;
    }
#endif
    return value;
}

/* Replaces each of a few values by its sum over the team. All its threads call this, and it uses
 * its memory. */
MD_INLINE void team_totals(team t, double *value, int count)
{
    SHARED double *part = (SHARED double *)(SHARED void *)t.memory,
                  *total = part + (ptrdiff_t)TEAM_WAVES * count;
    UNROLL
    for (int i = 0; i < count; i++) {
        const double of_wave = wave_total(value[i]);
        if (thread_in_wave() == 0)
            part[wave_in_team() * count + i] = of_wave;
    }
    team_barrier();
    FOR_IN_TEAM (i, count) {
        double sum = 0;
        for (int wave = 0; wave < TEAM_WAVES; wave++)
            sum += part[wave * count + i];
        total[i] = sum;
    }
    team_barrier();
    UNROLL
    for (int i = 0; i < count; i++)
        value[i] = total[i];
    team_barrier();
}

/* An array of fixed-point sums that all teams add to. A host thread gathers its terms in a zeroed array of
 * its own, and passes them on when it is done. */
typedef struct {
    GLOBAL int64_t *total, *own;
} array_sums;

MD_INLINE void array_sums_add(array_sums to, int index, int64_t term)
{
    if (MD_ON_GPU)
        ATOMIC(fetch_add, &to.total[(uint32_t)index], term);
    else
        (void)__builtin_add_overflow(to.own[index], term, &to.own[index]);
}

MD_INLINE void array_sums_finish(array_sums to, int count)
{
    for (int i = 0; !MD_ON_GPU && i < count; i++)
        if (to.own[i]) {
            ATOMIC(fetch_add, &to.total[i], to.own[i]);
            to.own[i] = 0;
        }
}

#endif
