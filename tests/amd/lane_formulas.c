#include "lane_formulas.h"

#include <math.h>

/* For each type in the table below: its values, the words that hold them, and its value_type. */
typedef uint32_t no, no_word, bit, bit_word, u32, u32_word, u16_word, i16_word;
typedef int32_t i32, i32_word;
typedef uint16_t u16;
typedef int16_t i16;
typedef uint64_t u64, u64_word;
typedef int64_t i64, i64_word;
typedef float f32, f32_word;
typedef double f64, f64_word;
#define TYPE_no VALUE_NONE
#define TYPE_bit VALUE_MASK
#define TYPE_u16 VALUE_16
#define TYPE_i16 VALUE_16
#define TYPE_u32 VALUE_32
#define TYPE_i32 VALUE_32
#define TYPE_u64 VALUE_64
#define TYPE_i64 VALUE_64
#define TYPE_f32 VALUE_FLOAT
#define TYPE_f64 VALUE_DOUBLE

#define MIN(a, b) __builtin_elementwise_min(a, b)
#define MAX(a, b) __builtin_elementwise_max(a, b)
#define MEDIAN(a, b, c) MAX(MIN(a, b), MIN(MAX(a, b), c))
#define LOW_BITS(count) ((1U << (count) % 32) - 1)
#define U24(a) ((a) & 0xFFFFFF)
#define I24(a) ((i32)((u32)(a) << 8) >> 8)

/* Conversions to integers stop at the limits. */
static double within(double x, double least, double most)
{
    return x != x ? 0 : x < least ? least : x > most ? most : x;
}

/* The hardware's roots and reciprocals in double precision are good only to single precision. */
static double estimate(double exact)
{
    union {
        double value;
        uint64_t bits;
    } number = {exact};
    number.bits &= ~(uint64_t)LOW_BITS(29);
    return number.value;
}

/* The bit of v_cmp_class for a number. */
static int class_bit(int class, bool negative)
{
    const int from_zero = class == FP_ZERO ? 0 : class == FP_SUBNORMAL ? 1 : class == FP_NORMAL ? 2 : 3;
    return class == FP_NAN ? 1 : negative ? 5 - from_zero : 6 + from_zero;
}

static int exponent_of(double x)
{
    return isfinite(x) && x != 0 ? ilogb(x) + 1 : 0;
}

static u32 pick_bytes(u64 bytes, u32 choices)
{
    u32 picked = 0;
    for (int shift = 0; shift < 32; shift += 8) {
        const u32 choice = choices >> shift & 0xFF;
        const u32 byte = choice < 8    ? bytes >> 8 * choice
                         : choice < 12 ? -(bytes >> (16 * (choice - 7) - 1) & 1)
                                       : -(choice > 12);
        picked |= (byte & 0xFF) << shift;
    }
    return picked;
}

#define FOR_FLOATS(X, f, suffix)                                                                             \
    X(add_##f, f, f, f, no, a + b)                                                                           \
    X(mul_##f, f, f, f, no, (a * b))                                                                         \
    X(fma_##f, f, f, f, f, fma##suffix(a, b, c))                                                             \
    X(min_##f, f, f, f, no, MIN(a, b))                                                                       \
    X(max_##f, f, f, f, no, MAX(a, b))                                                                       \
    X(floor_##f, f, f, no, no, floor##suffix(a))                                                             \
    X(ceil_##f, f, f, no, no, ceil##suffix(a))                                                               \
    X(trunc_##f, f, f, no, no, trunc##suffix(a))                                                             \
    X(rndne_##f, f, f, no, no, rint##suffix(a))                                                              \
    X(fract_##f, f, f, no, no, MIN(a - floor##suffix(a), nextafter##suffix(1, 0)))                           \
    X(ldexp_##f, f, f, i32, no, ldexp##suffix(a, b))                                                         \
    X(frexp_mant_##f, f, f, no, no, ldexp##suffix(a, -exponent_of(a)))                                       \
    X(frexp_exp_i32_##f, i32, f, no, no, exponent_of(a))                                                     \
    X(cvt_##f##_i32, f, i32, no, no, a)                                                                      \
    X(cvt_##f##_u32, f, u32, no, no, a)                                                                      \
    X(cvt_i32_##f, i32, f, no, no, within(a, INT32_MIN, INT32_MAX))                                          \
    X(cvt_u32_##f, u32, f, no, no, within(a, 0, UINT32_MAX))                                                 \
    /* A division takes ten instructions and is correctly rounded. Here the last of them does it all. */     \
    X(div_fmas_##f, f, f, f, f, fma##suffix(a, b, c))                                                        \
    X(div_fixup_##f, f, f, f, f, c / b)

#define EXTREMES(X, t)                                                                                       \
    X(min3_##t, t, t, t, t, MIN(MIN(a, b), c))                                                               \
    X(max3_##t, t, t, t, t, MAX(MAX(a, b), c))                                                               \
    X(med3_##t, t, t, t, t, MEDIAN(a, b, c))                                                                 \
    X(maxmin_##t, t, t, t, t, MIN(MAX(a, b), c))                                                             \
    X(minmax_##t, t, t, t, t, MAX(MIN(a, b), c))

#define FOR_INTEGERS(X, u, i)                                                                                \
    X(add_##u, u, u, u, no, a + b)                                                                           \
    X(sub_##u, u, u, u, no, a - b)                                                                           \
    X(subrev_##u, u, u, u, no, b - a)                                                                        \
    X(add_##u##_clamp, u, u, u, no, (u)(a + b) < a ? (u) - 1 : a + b)                                        \
    X(sub_##u##_clamp, u, u, u, no, a > b ? a - b : 0)                                                       \
    X(subrev_##u##_clamp, u, u, u, no, b > a ? b - a : 0)                                                    \
    X(mul_lo_##u, u, u, u, no, (a * b))                                                                      \
    X(min_##u, u, u, u, no, a < b ? a : b)                                                                   \
    X(min_##i, i, i, i, no, a < b ? a : b)                                                                   \
    X(max_##u, u, u, u, no, a > b ? a : b)                                                                   \
    X(max_##i, i, i, i, no, a > b ? a : b)

#define SHIFTS(X, bits)                                                                                      \
    X(lshlrev_b##bits, u##bits, u32, u##bits, no, b << a % (bits))                                           \
    X(lshrrev_b##bits, u##bits, u32, u##bits, no, b >> a % (bits))                                           \
    X(ashrrev_i##bits, i##bits, u32, i##bits, no, b >> a % (bits))

/* X(name, the types of the result and of the sources a, b and c, the result) */
#define PLAIN(X)                                                                                             \
    FOR_FLOATS(X, f32, f)                                                                                    \
    FOR_FLOATS(X, f64, )                                                                                     \
    FOR_INTEGERS(X, u16, i16)                                                                                \
    FOR_INTEGERS(X, u32, i32)                                                                                \
    EXTREMES(X, f32)                                                                                         \
    EXTREMES(X, i32)                                                                                         \
    EXTREMES(X, u32)                                                                                         \
    SHIFTS(X, 16)                                                                                            \
    SHIFTS(X, 32)                                                                                            \
    SHIFTS(X, 64)                                                                                            \
    X(mov_b32, u32, u32, no, no, a)                                                                          \
    X(mov_b64, u64, u64, no, no, a)                                                                          \
    X(cndmask_b32, u32, u32, u32, bit, c ? b : a)                                                            \
    X(sub_f32, f32, f32, f32, no, a - b)                                                                     \
    X(subrev_f32, f32, f32, f32, no, b - a)                                                                  \
    X(rcp_f32, f32, f32, no, no, 1 / a)                                                                      \
    X(rsq_f32, f32, f32, no, no, 1 / sqrtf(a))                                                               \
    X(sqrt_f32, f32, f32, no, no, sqrtf(a))                                                                  \
    X(exp_f32, f32, f32, no, no, exp2f(a))                                                                   \
    X(log_f32, f32, f32, no, no, log2f(a))                                                                   \
    X(sin_f32, f32, f32, no, no, sin(2 * M_PI * a))                                                          \
    X(cos_f32, f32, f32, no, no, cos(2 * M_PI * a))                                                          \
    X(rcp_f64, f64, f64, no, no, estimate(1 / a))                                                            \
    X(rsq_f64, f64, f64, no, no, estimate(1 / sqrt(a)))                                                      \
    X(cvt_f32_f64, f32, f64, no, no, a)                                                                      \
    X(cvt_f64_f32, f64, f32, no, no, a)                                                                      \
    X(cvt_f32_ubyte0, f32, u32, no, no, (a & 0xFF))                                                          \
    X(add3_u32, u32, u32, u32, u32, a + b + c)                                                               \
    X(add_lshl_u32, u32, u32, u32, u32, (a + b) << c % 32)                                                   \
    X(lshl_add_u32, u32, u32, u32, u32, (a << b % 32) + c)                                                   \
    X(lshl_add_u64, u64, u64, u32, u64, (a << b % 8) + c)                                                    \
    X(xad_u32, u32, u32, u32, u32, (a ^ b) + c)                                                              \
    X(mul_hi_u32, u32, u32, u32, no, ((u64)a * b) >> 32)                                                     \
    X(mul_hi_i32, i32, i32, i32, no, ((i64)a * b) >> 32)                                                     \
    X(mul_u32_u24, u32, u32, u32, no, U24(a) * U24(b))                                                       \
    X(mul_i32_i24, i32, i32, i32, no, I24(a) * I24(b))                                                       \
    X(mul_hi_u32_u24, u32, u32, u32, no, ((u64)U24(a) * U24(b)) >> 32)                                       \
    X(mul_hi_i32_i24, i32, i32, i32, no, ((i64)I24(a) * I24(b)) >> 32)                                       \
    X(mad_u32_u24, u32, u32, u32, u32, U24(a) * U24(b) + c)                                                  \
    X(mad_i32_i24, i32, i32, i32, i32, I24(a) * I24(b) + c)                                                  \
    X(mad_u16, u16, u16, u16, u16, (a * b) + c)                                                              \
    X(not_b32, u32, u32, no, no, ~a)                                                                         \
    X(and_b32, u32, u32, u32, no, (a & b))                                                                   \
    X(or_b32, u32, u32, u32, no, a | b)                                                                      \
    X(xor_b32, u32, u32, u32, no, a ^ b)                                                                     \
    X(xnor_b32, u32, u32, u32, no, ~(a ^ b))                                                                 \
    X(or3_b32, u32, u32, u32, u32, a | b | c)                                                                \
    X(xor3_b32, u32, u32, u32, u32, a ^ b ^ c)                                                               \
    X(and_or_b32, u32, u32, u32, u32, (a & b) | c)                                                           \
    X(lshl_or_b32, u32, u32, u32, u32, a << b % 32 | c)                                                      \
    X(bfi_b32, u32, u32, u32, u32, (a & b) | (~a & c))                                                       \
    X(bfe_u32, u32, u32, u32, u32, (a >> b % 32 & LOW_BITS(c)))                                              \
    X(bfe_i32, i32, i32, u32, u32, c % 32 ? (i32)((u32)(a >> b % 32) << -c % 32) >> -c % 32 : 0)             \
    X(alignbit_b32, u32, u32, u32, u32, ((u64)a << 32 | b) >> c % 32)                                        \
    X(perm_b32, u32, u32, u32, u32, pick_bytes((u64)a << 32 | b, c))                                         \
    X(bfrev_b32, u32, u32, no, no, __builtin_bitreverse32(a))                                                \
    X(bcnt_u32_b32, u32, u32, u32, no, __builtin_popcount(a) + b)                                            \
    X(ffbl_b32, u32, u32, no, no, __builtin_ctzg(a, -1))                                                     \
    X(ffbh_u32, u32, u32, no, no, __builtin_clzg(a, -1))                                                     \
    X(ffbh_i32, u32, i32, no, no, __builtin_clzg((u32)(a ^ a >> 31), -1))                                    \
    X(mbcnt_lo_u32_b32, u32, u32, u32, no, b + __builtin_popcount(lane < 32 ? a & LOW_BITS(lane) : a))       \
    X(mbcnt_hi_u32_b32, u32, u32, u32, no, b + __builtin_popcount(lane < 32 ? 0 : a & LOW_BITS(lane)))

#define RELATIONS(Y, t, unequal)                                                                             \
    Y(cmp_eq_##t, no, t, t, no, 0, a == b)                                                                   \
    Y(cmp_##unequal##_##t, no, t, t, no, 0, a != b)                                                          \
    Y(cmp_lt_##t, no, t, t, no, 0, a < b)                                                                    \
    Y(cmp_le_##t, no, t, t, no, 0, a <= b)                                                                   \
    Y(cmp_gt_##t, no, t, t, no, 0, a > b)                                                                    \
    Y(cmp_ge_##t, no, t, t, no, 0, a >= b)

#define FLOATS_WITH_FLAGS(Y, f)                                                                              \
    RELATIONS(Y, f, neq)                                                                                     \
    Y(cmp_nlt_##f, no, f, f, no, 0, !(a < b))                                                                \
    Y(cmp_nle_##f, no, f, f, no, 0, !(a <= b))                                                               \
    Y(cmp_ngt_##f, no, f, f, no, 0, !(a > b))                                                                \
    Y(cmp_nge_##f, no, f, f, no, 0, !(a >= b))                                                               \
    Y(cmp_lg_##f, no, f, f, no, 0, islessgreater(a, b))                                                      \
    Y(cmp_nlg_##f, no, f, f, no, 0, !islessgreater(a, b))                                                    \
    Y(cmp_o_##f, no, f, f, no, 0, !isunordered(a, b))                                                        \
    Y(cmp_u_##f, no, f, f, no, 0, isunordered(a, b))                                                         \
    Y(cmp_class_##f, no, f, u32, no, 0, (b >> class_bit(fpclassify(a), signbit(a)) & 1))                     \
    Y(div_scale_##f, f, f, f, f, a, false)

/* The same, and then the flag. */
#define WITH_FLAGS(Y)                                                                                        \
    FLOATS_WITH_FLAGS(Y, f32)                                                                                \
    FLOATS_WITH_FLAGS(Y, f64)                                                                                \
    RELATIONS(Y, u16, ne)                                                                                    \
    RELATIONS(Y, i16, ne)                                                                                    \
    RELATIONS(Y, u32, ne)                                                                                    \
    RELATIONS(Y, i32, ne)                                                                                    \
    RELATIONS(Y, u64, ne)                                                                                    \
    RELATIONS(Y, i64, ne)                                                                                    \
    Y(add_co_u32, u32, u32, u32, no, a + b, a + b < a)                                                       \
    Y(sub_co_u32, u32, u32, u32, no, a - b, b > a)                                                           \
    Y(subrev_co_u32, u32, u32, u32, no, b - a, a > b)                                                        \
    Y(addc_co_u32, u32, u32, u32, bit, a + b + c, ((u64)a + b + c) >> 32)                                    \
    Y(subb_co_u32, u32, u32, u32, bit, a - b - c, (u64)b + c > a)                                            \
    Y(subbrev_co_u32, u32, u32, u32, bit, b - a - c, (u64)a + c > b)                                         \
    Y(mad_u64_u32, u64, u32, u32, u64, ((u64)a * b) + c, ((u64)a * b) + c < c)                               \
    Y(mad_i64_i32, i64, i32, i32, i64, ((i64)a * b) + c, ((__int128)a * b) + c < 0)

#define DEFINE(name, D, A, B, C, formula, set_flag)                                                          \
    static void v_##name(int lanes, void *restrict result, uint32_t *restrict flags,                         \
                         const void *const sources[3])                                                       \
    {                                                                                                        \
        const A##_word *as = sources[0];                                                                     \
        const B##_word *bs = sources[1];                                                                     \
        const C##_word *cs = sources[2];                                                                     \
        for (int lane = 0; lane < lanes; lane++) {                                                           \
            __attribute__((unused)) const A a = (A)as[lane];                                                 \
            __attribute__((unused)) const B b = (B)bs[lane];                                                 \
            __attribute__((unused)) const C c = (C)cs[lane];                                                 \
            ((D##_word *)result)[lane] = (D)(formula);                                                       \
            set_flag;                                                                                        \
        }                                                                                                    \
    }
#define DEFINE_PLAIN(name, D, A, B, C, formula) DEFINE(name, D, A, B, C, formula, )
#define DEFINE_WITH_FLAG(name, D, A, B, C, formula, flag)                                                    \
    DEFINE(name, D, A, B, C, formula, flags[lane] = (flag))
PLAIN(DEFINE_PLAIN)
WITH_FLAGS(DEFINE_WITH_FLAG)

#define PLAIN_ENTRY(name, D, A, B, C, ...) {#name, v_##name, TYPE_##D, {TYPE_##A, TYPE_##B, TYPE_##C}, false},
#define FLAG_ENTRY(name, D, A, B, C, ...) {#name, v_##name, TYPE_##D, {TYPE_##A, TYPE_##B, TYPE_##C}, true},

const lane_formula *find_lane_formula(const char *name)
{
    static const lane_formula formulas[] = {PLAIN(PLAIN_ENTRY) WITH_FLAGS(FLAG_ENTRY)};
    for (size_t i = 0; i < COUNT_OF(formulas); i++)
        if (same(name, formulas[i].name))
            return &formulas[i];
    return NULL;
}
