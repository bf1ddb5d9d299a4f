/* lanes_gpu.h: lane types where each lane is a thread; lanes_host.h has each as a vector. */
#ifndef ANYMD_OFFLOAD_LANES_GPU_H
#define ANYMD_OFFLOAD_LANES_GPU_H

typedef real vreal;
typedef int32_t vint;
typedef fixed vfixed;
typedef real2 vreal2;
typedef real4 vreal4;

#ifdef MD_ON_NVIDIA
#include "offload/lanes_nvidia.h"
#elif defined(MD_ON_AMD)
#include "offload/lanes_amd.h"
#else
#include "offload/lanes_portable.h"
#endif

MD_INLINE vint lane_numbers(void)
{
    return thread_in_team() & (LANES - 1);
}

MD_INLINE bool thread_any(vint mask)
{
    return mask != 0;
}

#define FOR_LANES(l) for (int l __attribute__((unused)) = lane_numbers(), once_ = 1; once_; once_ = 0)
#define LANE(vector, l) (vector)

/* One cubic step takes the 20-bit estimate to full precision. */
MD_INLINE double double_rsqrt(double x)
{
    const double y = double_rsqrt_estimate(x);
    const double miss = __builtin_fma(-x * y, y, 1);
    return __builtin_fma(y * miss, __builtin_fma(miss, 0.375, 0.5), y);
}

/* For x > 0. */
MD_INLINE double double_inverse(double x)
{
    const double y = double_rsqrt(x);
    return y * y;
}

MD_INLINE fixed round_to_fixed(real x)
{
    return IS_DOUBLE ? (fixed)round_to_int64(x) : (fixed)round_to_int32((float)x);
}

MD_INLINE vreal vreal_all(real value)
{
    return value;
}

MD_INLINE vint vint_all(int32_t value)
{
    return value;
}

MD_INLINE vint vreal_less(vreal a, vreal b)
{
    return a < b;
}

MD_INLINE vreal vreal_select(vint mask, vreal yes, vreal no)
{
    return mask ? yes : no;
}

MD_INLINE vint vint_select(vint mask, vint yes, vint no)
{
    return mask ? yes : no;
}

MD_INLINE vreal vreal_min(vreal a, vreal b)
{
    return real_min(a, b);
}

MD_INLINE vreal vreal_max(vreal a, vreal b)
{
    return real_max(a, b);
}

MD_INLINE vreal vreal_abs(vreal a)
{
    return real_abs(a);
}

MD_INLINE vreal vreal_rsqrt(vreal x)
{
    return IS_DOUBLE ? (real)double_rsqrt(x) : (real)float_rsqrt((float)x);
}

MD_INLINE vfixed vreal_round(vreal x)
{
    return round_to_fixed(x);
}

MD_INLINE vint vint_load(const GLOBAL int32_t *consecutive)
{
    return consecutive[lane_numbers()];
}

MD_INLINE vreal2 vreal2_gather_row(const GLOBAL real2 *table, uint32_t row, vint column)
{
    return (table + (uint32_t)column)[row];
}

MD_INLINE vreal vreal_fma(vreal a, vreal b, vreal c)
{
    return REAL_CALL(__builtin_fma)(a, b, c);
}

MD_INLINE void reload_memory(void)
{
#if !MD_PORTABLE
    __asm__ volatile("" ::: "memory");
#endif
}

MD_INLINE vreal4 vreal4_gather(const GLOBAL real4 *table, vint index)
{
    return table[(uint32_t)index];
}

MD_INLINE int wave_compact(SHARED int32_t *to, vint kept, vint value)
{
    const lane_set set = wave_ballot(kept);
    if (kept)
        to[lane_set_rank(set)] = value;
    return lane_set_count(set);
}

MD_INLINE void wave_sort_out(GLOBAL int32_t *row, int length, int cursor[5], const vint kind[5], vint value)
{
    lane_set own = 0;
    int start = 0;
    UNROLL
    for (int k = 0; k < 5; k++) {
        if (k == 3) /* a GPU has no use for the fourth */
            continue;
        const lane_set set = wave_ballot(kind[k]);
        const int before = cursor[k];
        cursor[k] += k % 2 ? lane_set_count(set) : -lane_set_count(set);
        if (!k || kind[k])
            own = set, start = k % 2 ? before : cursor[k];
    }
    const uint32_t place = start + lane_set_rank(own);
    if ((kind[0] | kind[1] | kind[2] | kind[4]) && place < (uint32_t)length)
        row[place] = value;
}

#if !MD_PORTABLE
MD_INLINE vreal wave_swap_real(vreal value, int distance)
{
    union {
        real value;
        int32_t word[sizeof(real) / 4];
    } bits = {value};
    for (size_t w = 0; w < sizeof(real) / 4; w++)
        bits.word[w] = wave_swap(bits.word[w], distance);
    return bits.value;
}

/* Each round halves the number of values that a lane carries, so eight sums take nine exchanges. */
MD_INLINE vreal wave_sum_eight(vreal value[8])
{
    UNROLL
    for (int round = 1; round <= 3; round++) {
        const int distance = LANES >> round, half = 8 >> round;
        const bool upper = lane_numbers() & distance;
        UNROLL
        for (int i = 0; i < half; i++) {
            const vreal low = value[i], high = value[i + half];
            value[i] = (upper ? high : low) + wave_swap_real(upper ? low : high, distance);
        }
    }
    UNROLL
    for (int distance = LANES / 16; distance > 0; distance /= 2)
        value[0] += wave_swap_real(value[0], distance);
    return value[0];
}
#endif

MD_INLINE double thread_total(vreal value)
{
    return value;
}

#endif
