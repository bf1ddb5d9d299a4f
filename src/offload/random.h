/* random.h: normal deviates from a counter, the same on every device up to rounding. */
#ifndef ANYMD_OFFLOAD_RANDOM_H
#define ANYMD_OFFLOAD_RANDOM_H

#include "model/philox.h"
#include "offload/lanes.h"

/* Streams of noise beside the atoms', which have their numbers. Small negative ones are the thermostat's. */
enum { MD_STREAM_CELL = INT32_MIN, MD_STREAM_TRADE, MD_STREAM_COLLISIONS };
enum { MD_STREAM_JUMPS = INT32_MIN / 2 };     /* and those after it */
enum { MD_STREAM_VARIABLES = INT32_MIN / 4 }; /* plus the number of an extended variable */

#if !MD_ON_GPU
/* From 0 to 1, evenly, if the argument is a normal deviate. */
MD_INLINE double md_uniform_of(double normal)
{
    return 0.5 * erfc(normal / sqrt(2));
}
#endif

/* Two deviates by Box and Muller's method. Single precision reaches 6.7 standard deviations. */
MD_INLINE void normal_pair(uint32_t first, uint32_t second, float *a, float *b)
{
    const float uniform = ((float)first + 0.5F) * 0x1p-32F,
                angle = (float)(int32_t)second * (0x1p-31F * 3.14159265F);
#ifdef MD_ON_NVIDIA
    const float radius =
        __nvvm_sqrt_approx_f(__builtin_fmaxf(-1.38629436F * __nvvm_lg2_approx_f(uniform), 0));
    *a = radius * __nvvm_cos_approx_f(angle), *b = radius * __nvvm_sin_approx_f(angle);
#elif defined(MD_ON_AMD)
    const float radius =
        __builtin_amdgcn_sqrtf(__builtin_fmaxf(-1.38629436F * __builtin_amdgcn_logf(uniform), 0));
    const float turns = angle * 0.159154943F;
    *a = radius * __builtin_amdgcn_cosf(turns), *b = radius * __builtin_amdgcn_sinf(turns);
#else
    const float radius = sqrtf(-2 * logf(uniform));
    *a = radius * cosf(angle), *b = radius * sinf(angle);
#endif
}

MD_INLINE md_vec normal_vector(const uint32_t key[2], int64_t step, int atom)
{
    uint32_t bits[4] = {(uint32_t)atom, (uint32_t)step, (uint32_t)((uint64_t)step >> 32), 0};
    md_philox(bits, key[0], key[1]);
    float deviate[4];
    normal_pair(bits[0], bits[1], &deviate[0], &deviate[1]);
    normal_pair(bits[2], bits[3], &deviate[2], &deviate[3]);
    return md_vec_of(deviate[0], deviate[1], deviate[2]);
}

#endif
