/* lanes.h: a wave as a vector. On a GPU a lane type is one value per thread; on the host it is a compiler
 * vector. Kernels written on these types are both the GPU kernel and the SIMD kernel.
 *
 * A mask is a vint that is zero or not in each lane; combine masks with & and |, and negate with == 0.
 * Every lane of a wave must reach a wave_ function together. FOR_LANES and LANE give per-lane scalar code. */
#ifndef ANYMD_OFFLOAD_LANES_H
#define ANYMD_OFFLOAD_LANES_H

#include "offload/features.h"
#include "offload/types.h"

#include <math.h>

#ifdef ANYMD_DOUBLE
typedef double real;
typedef int64_t fixed;
#define IS_DOUBLE 1
#define NUMBER(number) ((number).in_double)
#define REAL_CALL(function) function
#else
typedef float real;
typedef int32_t fixed;
#define IS_DOUBLE 0
#define NUMBER(number) ((number).in_float)
#define REAL_CALL(function) function##f
#endif

/* Builds that users run on a CPU take its own order of loops, and FFTW. The rest take a GPU's, on
 * any device. */
#ifdef ANYMD_CPU_TUNED
#define CPU_TUNED 1
#else
#define CPU_TUNED 0
#endif

/* Whether a loop is worth compiling twice, so that its coefficients can be plain constants. Those need no
 * registers, which only NVIDIA's GPUs are short of. */
#ifdef MD_ON_NVIDIA
#define PREFERS_CONSTANTS 1
#else
#define PREFERS_CONSTANTS 0
#endif

#ifdef __clang__
#define UNROLL _Pragma("unroll")
#define UNROLL_TWO _Pragma("unroll 2")
#define UNROLL_FOUR _Pragma("unroll 4")
#define NO_UNROLL _Pragma("nounroll")
#else /* GCC takes no such hint on a loop with a compound condition, and unrolls short loops by itself */
#define UNROLL
#define UNROLL_TWO
#define UNROLL_FOUR
#define NO_UNROLL
#endif
#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define OUT_OF_LINE __attribute__((noinline, unused)) static
/* A call costs a GPU its registers. On a CPU it costs nothing, and one huge function takes minutes to
 * compile. So a GPU's fused region inlines these only once each is optimised, at the latest when linking. */
#if !MD_ON_GPU || defined(ANYMD_PHASES_APART)
#define APART OUT_OF_LINE
#elif defined(ANYMD_STAGED_ONLY)
#define APART MD_INLINE
#else
#define APART __attribute__((unused)) static
#endif

typedef struct __attribute__((aligned(2 * sizeof(real)))) {
    real x, y;
} real2;

typedef struct __attribute__((aligned(16))) {
    real x, y, z, w;
} real4;

typedef struct {
    real x, y, z;
} real3;

MD_VECTOR_FUNCTIONS(real3, real)

MD_INLINE real real_min(real a, real b)
{
    return MD_ON_GPU ? REAL_CALL(__builtin_fmin)(a, b) : a < b ? a : b;
}

MD_INLINE real real_max(real a, real b)
{
    return MD_ON_GPU ? REAL_CALL(__builtin_fmax)(a, b) : a > b ? a : b;
}

MD_INLINE real real_abs(real a)
{
    return REAL_CALL(__builtin_fabs)(a);
}

MD_INLINE real real_floor(real a)
{
    return REAL_CALL(__builtin_floor)(a);
}

MD_INLINE real real_sqrt(real a)
{
    return REAL_CALL(__builtin_sqrt)(a);
}

#if MD_ON_GPU
#include "offload/lanes_gpu.h"
#else
#include "offload/lanes_host.h"
#endif

/* Good to a few units in the last place. */
MD_INLINE real real_rsqrt(real x)
{
#if MD_ON_GPU
    return vreal_rsqrt(x);
#else
    return 1 / real_sqrt(x);
#endif
}

/* For x > 0. */
MD_INLINE real real_inverse(real x)
{
    return MD_ON_GPU ? real_rsqrt(x) * real_rsqrt(x) : 1 / x;
}

/* a / b for 0 <= a < 2^20 and b > 0. A GPU has no integer divider. */
MD_INLINE int small_quotient(int a, int b)
{
#ifdef MD_ON_NVIDIA
    return (int)__nvvm_div_approx_ftz_f((float)a + 0.5F, (float)b);
#elif defined(MD_ON_AMD)
    return (int)(((float)a + 0.5F) * __builtin_amdgcn_rcpf((float)b));
#elif MD_PORTABLE
    return (int)(((float)a + 0.5F) / (float)b);
#else
    return a / b;
#endif
}

typedef struct {
    vreal x, y, z;
} vreal3;

MD_VECTOR_FUNCTIONS(vreal3, vreal)

MD_INLINE vreal3 vreal3_all(real x, real y, real z)
{
    return vreal3_of(vreal_all(x), vreal_all(y), vreal_all(z));
}

MD_INLINE vreal3 vreal3_xyz(vreal4 v)
{
    return vreal3_of(v.x, v.y, v.z);
}

MD_INLINE vreal vreal_keep(vint mask, vreal value)
{
    return vreal_select(mask, value, vreal_all(0));
}

MD_INLINE vreal vreal_line(vreal x, real slope, real offset)
{
    return vreal_fma(x, vreal_all(slope), vreal_all(offset));
}

/* The nearest value from 0 to 1. */
MD_INLINE vreal vreal_saturate(vreal value)
{
#if defined(MD_ON_NVIDIA) && !IS_DOUBLE
    return __nvvm_saturate_f(value); /* comes free with the arithmetic before it */
#else
    return vreal_min(vreal_max(value, vreal_all(0)), vreal_all(1));
#endif
}

/* By symmetry and one turn of an eighth, the series only ever sees |t| <= tan(pi/8). */
MD_INLINE vreal vreal_atan2(vreal y, vreal x)
{
    const real eighth = (real)0.785398163397448309616;
    const vreal low = vreal_min(vreal_abs(x), vreal_abs(y)),
                high = vreal_max(vreal_max(vreal_abs(x), vreal_abs(y)), vreal_all((real)1e-30));
    const vint turned = vreal_less((real)0.41421356 * high, low);
    const vreal above = vreal_select(turned, low - high, low), below = vreal_select(turned, low + high, high);
    const vreal t = MD_ON_GPU ? above * vreal_rsqrt(below) * vreal_rsqrt(below) : above / below;
    vreal series = vreal_all(0);
    UNROLL
    for (int n = IS_DOUBLE ? 39 : 15; n > 1; n -= 2)
        series = (1 / (real)n - series) * (t * t);
    vreal angle = t - t * series + vreal_keep(turned, vreal_all(eighth));
    angle = vreal_select(vreal_less(vreal_abs(x), vreal_abs(y)), 2 * eighth - angle, angle);
    angle = vreal_select(vreal_less(x, vreal_all(0)), 4 * eighth - angle, angle);
    return vreal_select(vreal_less(y, vreal_all(0)), -angle, angle);
}

MD_INLINE vreal vreal_gather(const GLOBAL real *table, vint index)
{
    vreal value = {0};
    FOR_LANES (l)
        LANE(value, l) = table[LANE(index, l)];
    return value;
}

MD_INLINE vint vint_gather(const GLOBAL int32_t *table, vint index)
{
    vint value = {0};
#if MD_ON_GPU
    value = table[(uint32_t)index];
#else
    lane_indices lanes;
    spill_indices(&lanes, index);
    FOR_LANES (l)
        value[l] = table[lanes.at[l]];
#endif
    return value;
}

/* Consecutive words, read a wave at a time. A GPU adds the lane's number once. */
typedef struct {
    const GLOBAL int32_t *at;
} wave_words;

MD_INLINE wave_words wave_words_from(const GLOBAL int32_t *first)
{
    return (wave_words){first + (MD_ON_GPU ? LANE(lane_numbers(), 0) : 0)};
}

MD_INLINE vint wave_words_load(wave_words words, int wave)
{
#if MD_ON_GPU
    return words.at[(ptrdiff_t)wave * LANES];
#else
    return vint_load(words.at + (ptrdiff_t)wave * LANES);
#endif
}

MD_INLINE vint vint_gather_shared(const SHARED int32_t *table, vint index)
{
    vint value = {0};
    FOR_LANES (l)
        LANE(value, l) = table[LANE(index, l)];
    return value;
}

/* An atom and the shift of its image, whose w is zero. A GPU starts loading the atom early, and adds the
 * shift when it is needed; the host, which runs ahead by itself, does both at once. */
typedef struct {
    const GLOBAL real4 *table;
    vint index;
    bool in_eights; /* as for vreal4_gather_sum */
    vreal4 value;
} pending;

MD_INLINE pending pending_start(const GLOBAL real4 *table, vint index, bool in_eights)
{
    pending started = {.table = table, .index = index, .in_eights = in_eights};
    if (MD_ON_GPU)
        started.value = vreal4_gather(table, index);
    return started;
}

#if MD_ON_GPU
#define pending_shifted(atom, shifts, image)                                                                 \
    ((vreal4){(atom).value.x + (shifts)[image].x, (atom).value.y + (shifts)[image].y,                        \
              (atom).value.z + (shifts)[image].z, (atom).value.w})
#else
#define pending_shifted(atom, shifts, image)                                                                 \
    vreal4_gather_sum((atom).table, (atom).index, shifts, image, (atom).in_eights)
#endif

MD_INLINE bool wave_any(vint mask)
{
    return wave_ballot(mask) != 0;
}

#ifndef MD_ON_AMD
/* Each lane gets the sum of its own value and those of the lanes below it. */
MD_INLINE vint wave_running_sum(vint value)
{
    UNROLL
    for (int reach = 1; reach < LANES; reach *= 2)
        value +=
            vint_select(lane_numbers() >= reach, wave_shuffle(value, lane_numbers() - reach), vint_all(0));
    return value;
}
#endif

#endif
