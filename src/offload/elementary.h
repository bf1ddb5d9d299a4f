/* elementary.h: powers of two, logarithms and reciprocals on lanes, good to a few units in the last place.
 * A GPU has an instruction for each in single precision; the portable forms are short series. */
#ifndef ANYMD_OFFLOAD_ELEMENTARY_H
#define ANYMD_OFFLOAD_ELEMENTARY_H

#include "offload/lanes.h"

#define LN_2 0.693147180559945309417
#define LOG2_E 1.44269504088896340736

#if defined(MD_ON_NVIDIA) && !IS_DOUBLE
#define NATIVE_EXP2 __nvvm_ex2_approx_ftz_f
#define NATIVE_LOG2 __nvvm_lg2_approx_ftz_f
#define NATIVE_INVERSE __nvvm_rcp_approx_ftz_f
#elif defined(MD_ON_AMD) && !IS_DOUBLE
#define NATIVE_EXP2 __builtin_amdgcn_exp2f
#define NATIVE_LOG2 __builtin_amdgcn_logf
#define NATIVE_INVERSE __builtin_amdgcn_rcpf
#endif

typedef union {
    vreal value;
    vfixed bits;
} vreal_bits;

enum { MANTISSA_BITS = IS_DOUBLE ? 52 : 23 };

/* Adding this leaves the nearest integer in the low bits of a number. */
#define ROUNDER ((real)(IS_DOUBLE ? 0x1.8p52 : 0x1.8p23))

/* For x > 0. */
MD_INLINE vreal vreal_inverse(vreal x)
{
#if defined(NATIVE_INVERSE)
    return NATIVE_INVERSE(x);
#elif MD_ON_GPU && !MD_PORTABLE
    return double_inverse(x);
#else
    return 1 / x;
#endif
}

/* For x up to 60. Below -60 the result is only known to be negligible. */
MD_INLINE vreal vreal_exp2(vreal x)
{
#ifdef NATIVE_EXP2
    return NATIVE_EXP2(x);
#else
    static const double series[] = {
        1,         1,          1. / 2,      1. / 6,       1. / 24,       1. / 120,      1. / 720,
        1. / 5040, 1. / 40320, 1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600};
    enum { DEGREE = IS_DOUBLE ? 12 : 6 };
    x = vreal_max(x, vreal_all(-60));
    const vreal_bits whole = {x + ROUNDER}, zero = {vreal_all(ROUNDER)};
    const vreal rest = (x - (whole.value - ROUNDER)) * (real)LN_2;
    vreal_bits power = {vreal_all((real)series[DEGREE])};
    UNROLL
    for (int n = DEGREE - 1; n >= 0; n--)
        power.value = power.value * rest + (real)series[n];
    power.bits += (whole.bits - zero.bits) * ((fixed)1 << MANTISSA_BITS);
    return power.value;
#endif
}

/* For x > 0. */
MD_INLINE vreal vreal_log2(vreal x)
{
#ifdef NATIVE_LOG2
    return NATIVE_LOG2(x);
#else
    const vreal_bits least = {vreal_all((real)0.70710678118654752440)};
    vreal_bits mantissa = {x}, exponent = {vreal_all(ROUNDER)};
    const vfixed doublings = (mantissa.bits - least.bits) >> MANTISSA_BITS;
    mantissa.bits -= doublings * ((fixed)1 << MANTISSA_BITS);
    exponent.bits += doublings;
    const vreal z = (mantissa.value - 1) * vreal_inverse(mantissa.value + 1);
    vreal sum = vreal_all(0);
    UNROLL
    for (int n = IS_DOUBLE ? 19 : 9; n > 0; n -= 2)
        sum = sum * (z * z) + (real)(2 * LOG2_E / n);
    return z * sum + (exponent.value - ROUNDER);
#endif
}

#endif
