/* lanes_host.h: lane types as compiler vectors of any width. */
#ifndef ANYMD_OFFLOAD_LANES_HOST_H
#define ANYMD_OFFLOAD_LANES_HOST_H

#include <string.h>

#ifdef ANYMD_LANES
#define LANES ANYMD_LANES
#else
#define LANES 8
#endif

#if !IS_DOUBLE && LANES == 16 && defined(__AVX512F__)
#define WITH_AVX512 1
#elif !IS_DOUBLE && LANES == 8 && defined(__AVX2__)
#define WITH_AVX2 1
#endif
#ifdef __SSE2__
#include <immintrin.h>
#endif

typedef real vreal __attribute__((vector_size(LANES * sizeof(real))));
typedef int32_t vint __attribute__((vector_size(LANES * sizeof(int32_t))));
typedef fixed vfixed __attribute__((vector_size(LANES * sizeof(fixed))));
typedef uint64_t lane_set;

typedef struct {
    vreal x, y;
} vreal2;

typedef struct {
    vreal x, y, z, w;
} vreal4;

#define FOR_LANES(l) for (int l = 0; l < LANES; l++)
#define LANE(vector, l) (vector)[l]

MD_INLINE double double_rsqrt(double x)
{
    return 1 / __builtin_sqrt(x);
}

MD_INLINE double double_inverse(double x)
{
    return 1 / x;
}

MD_INLINE int64_t round_to_int64(double x)
{
    return __builtin_llrint(x);
}

MD_INLINE fixed round_to_fixed(real x)
{
    return (fixed)REAL_CALL(__builtin_llrint)(x);
}

MD_INLINE vint lane_numbers(void)
{
    vint numbers = {0};
    FOR_LANES (l)
        numbers[l] = l;
    return numbers;
}

MD_INLINE vreal vreal_all(real value)
{
    return value - (vreal){0};
}

MD_INLINE vint vint_all(int32_t value)
{
    return value + (vint){0};
}

MD_INLINE vint vreal_less(vreal a, vreal b)
{
    return __builtin_convertvector(a < b, vint);
}

MD_INLINE vreal vreal_select(vint mask, vreal yes, vreal no)
{
    const vfixed bits = __builtin_convertvector(mask != 0, vfixed);
    return (vreal)((bits & (vfixed)yes) | (~bits & (vfixed)no));
}

MD_INLINE vint vint_select(vint mask, vint yes, vint no)
{
    return ((mask != 0) & yes) | ((mask == 0) & no);
}

MD_INLINE vreal vreal_min(vreal a, vreal b)
{
    return vreal_select(vreal_less(a, b), a, b);
}

MD_INLINE vreal vreal_max(vreal a, vreal b)
{
    return vreal_select(vreal_less(b, a), a, b);
}

MD_INLINE vreal vreal_abs(vreal a)
{
    return (vreal)((vfixed)a & ~(vfixed)vreal_all(-(real)0));
}

MD_INLINE vreal vreal_rsqrt(vreal x)
{
    vreal y = {0};
#if defined(WITH_AVX512) || defined(WITH_AVX2)
#ifdef WITH_AVX512
    y = _mm512_rsqrt14_ps(x);
#else
    y = _mm256_rsqrt_ps(x);
#endif
    return (y * -0.5F) * (x * y * y - 3);
#else
    FOR_LANES (l)
        y[l] = real_sqrt(x[l]);
    return 1 / y;
#endif
}

MD_INLINE vfixed vreal_round(vreal x)
{
#if defined(WITH_AVX512)
    return (vfixed)_mm512_cvtps_epi32(x);
#elif defined(WITH_AVX2)
    return (vfixed)_mm256_cvtps_epi32(x);
#else
    vfixed rounded = {0};
    FOR_LANES (l)
        rounded[l] = round_to_fixed(x[l]);
    return rounded;
#endif
}

MD_INLINE vint vint_load(const int32_t *consecutive)
{
    vint value;
    memcpy(&value, consecutive, sizeof value);
    return value;
}

MD_INLINE vreal vreal_fma(vreal a, vreal b, vreal c)
{
    return a * b + c;
}

/* Keeps the compiler from holding in registers what was put in memory to free them. */
MD_INLINE void reload_memory(void)
{
}

MD_INLINE vreal2 vreal2_gather_row(const real2 *table, uint32_t row, vint index)
{
    table += row;
    vreal2 value = {{0}, {0}};
    FOR_LANES (l)
        value.x[l] = table[index[l]].x, value.y[l] = table[index[l]].y;
    return value;
}

MD_INLINE vreal4 vreal4_gather(const real4 *table, vint index)
{
    vreal4 value = {{0}, {0}, {0}, {0}};
    FOR_LANES (l) {
        const real4 item = table[index[l]];
        value.x[l] = item.x, value.y[l] = item.y, value.z[l] = item.z, value.w[l] = item.w;
    }
    return value;
}

MD_INLINE lane_set wave_ballot(vint mask)
{
#if defined(WITH_AVX512)
    return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask);
#elif LANES == 8 && defined(__AVX2__)
    return (lane_set)_mm256_movemask_ps((__m256)(mask != 0));
#else
    lane_set set = 0;
    FOR_LANES (l)
        set |= (lane_set)(mask[l] != 0) << l;
    return set;
#endif
}

/* The lane number wraps around. */
MD_INLINE vint wave_shuffle(vint value, vint lane)
{
#if defined(WITH_AVX512)
    return (vint)_mm512_permutexvar_epi32((__m512i)lane, (__m512i)value);
#elif LANES == 8 && defined(__AVX2__)
    return (vint)_mm256_permutevar8x32_epi32((__m256i)value, (__m256i)lane);
#else
    vint moved = {0};
    FOR_LANES (l)
        moved[l] = value[lane[l] & (LANES - 1)];
    return moved;
#endif
}

MD_INLINE int32_t wave_read(vint value, int lane)
{
    return value[lane];
}

/* Orders a wave's own accesses to memory. */
MD_INLINE void wave_barrier(void)
{
}

MD_INLINE int lane_set_count(lane_set set)
{
    return __builtin_popcountll(set);
}

/* Stores the values of the set's lanes one after another. */
MD_INLINE void wave_compact(int32_t *to, lane_set set, vint value)
{
    for (; set; set &= set - 1)
        *to++ = value[__builtin_ctzll(set)];
}

/* The same for three sets with no lane in common, each from its own place. */
MD_INLINE void wave_sort_out(int32_t *to, const int place[3], const lane_set set[3], vint value)
{
    UNROLL
    for (int k = 0; k < 3; k++)
        wave_compact(to + place[k], set[k], value);
}

/* Lane l gets the sum over all lanes of value[l / (LANES / 8)]. The values are used up. */
MD_INLINE vreal wave_sum_eight(vreal value[8])
{
    real total[8] = {0};
    for (int i = 0; i < 8; i++)
        FOR_LANES (l)
            total[i] += value[i][l];
    vreal spread = {0};
    FOR_LANES (l)
        spread[l] = total[l / (LANES / 8)];
    return spread;
}

/* The sum over the lanes that this thread runs. */
MD_INLINE double thread_total(vreal value)
{
    double total = 0;
    FOR_LANES (l)
        total += value[l];
    return total;
}

#endif
