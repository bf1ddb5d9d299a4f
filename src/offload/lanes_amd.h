/* lanes_amd.h: the instructions of AMD's GPUs that lanes_gpu.h is built on. A wave has 64 lanes on an
 * Instinct and 32 on a Radeon. Within a row of 16, lanes read each other's registers directly; other shuffles
 * queue for the unit that serves team memory. */
#ifndef ANYMD_OFFLOAD_LANES_AMD_H
#define ANYMD_OFFLOAD_LANES_AMD_H

#define LANES __AMDGCN_WAVEFRONT_SIZE__
#if LANES == 64
typedef uint64_t lane_set;
#else
typedef uint32_t lane_set;
#endif

/* Which lane of its row a lane reads. The first four add a pattern or a distance to these codes. */
enum {
    ROW_QUADS = 0,
    ROW_BELOW = 0x110,
    ROW_ROTATED = 0x120,
    ROW_SWAPPED = 0x160,
    ROW_EIGHTS_REVERSED = 0x141
};
enum { ROW_LANES = 16 };

/* Zero where the lane to be read lies outside the row. */
#define ROW_READ(value, control) __builtin_amdgcn_update_dpp(0, value, control, 0xF, 0xF, true)
#define QUAD_PATTERN(a, b, c, d) (ROW_QUADS + (a) + ((b) << 2) + ((c) << 4) + ((d) << 6))

/* Volatile, so that the compiler works out no phase's indices before the loop over phases. */
MD_INLINE int thread_in_team(void)
{
    unsigned thread = __builtin_amdgcn_workitem_id_x();
    __asm__ volatile("" : "+v"(thread));
    __builtin_assume(thread < 1024);
    return (int)thread;
}

MD_INLINE lane_set wave_ballot(vint mask)
{
#if LANES == 64
    return __builtin_amdgcn_ballot_w64(mask != 0);
#else
    return __builtin_amdgcn_ballot_w32(mask != 0);
#endif
}

MD_INLINE vint wave_shuffle(vint value, vint lane)
{
    return __builtin_amdgcn_ds_bpermute((lane & (LANES - 1)) * 4, value);
}

/* All lanes must name the same `lane`. */
MD_INLINE int32_t wave_read(vint value, int lane)
{
    return __builtin_amdgcn_readlane(value, lane);
}

MD_INLINE vint wave_swap(vint value, int distance)
{
    switch (distance) {
    case 1:
        return ROW_READ(value, QUAD_PATTERN(1, 0, 3, 2));
    case 2:
        return ROW_READ(value, QUAD_PATTERN(2, 3, 0, 1));
    case 8:
        return ROW_READ(value, ROW_ROTATED + 8);
#if LANES == 32
    case 4:
        return ROW_READ(value, ROW_SWAPPED + 4);
    case 16:
        return (vint)__builtin_amdgcn_permlanex16(value, value, 0x76543210, 0xFEDCBA98, false, true);
#else
    case 4:
        return ROW_READ(ROW_READ(value, ROW_EIGHTS_REVERSED), QUAD_PATTERN(3, 2, 1, 0));
#endif
    default:
        return wave_shuffle(value, thread_in_team() ^ distance);
    }
}

/* Each lane gets the sum of its own value and those of the lanes below it. */
MD_INLINE vint wave_running_sum(vint value)
{
    value += ROW_READ(value, ROW_BELOW + 1);
    value += ROW_READ(value, ROW_BELOW + 2);
    value += ROW_READ(value, ROW_BELOW + 4);
    value += ROW_READ(value, ROW_BELOW + 8);
    const int lane = thread_in_team() & (LANES - 1);
    vint earlier_rows = 0;
    UNROLL
    for (int last = ROW_LANES - 1; last < LANES - 1; last += ROW_LANES) {
        const int32_t row_sum = wave_read(value, last);
        earlier_rows += lane > last ? row_sum : 0;
    }
    return value + earlier_rows;
}

MD_INLINE void wave_barrier(void)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

MD_INLINE int lane_set_count(lane_set set)
{
    return __builtin_popcountg(set);
}

MD_INLINE vint lane_set_rank(lane_set set)
{
    const uint32_t in_low_half = __builtin_amdgcn_mbcnt_lo((uint32_t)set, 0);
    return (vint)(LANES == 64 ? __builtin_amdgcn_mbcnt_hi((uint64_t)set >> 32, in_low_half) : in_low_half);
}

MD_INLINE float float_rsqrt(float x)
{
    return __builtin_amdgcn_rsqf(x);
}

MD_INLINE double double_rsqrt_estimate(double x)
{
    return __builtin_amdgcn_rsq(x);
}

/* The conversion is made of several instructions, and would wrap where NVIDIA's stops at the limit. */
MD_INLINE int64_t round_to_int64(double x)
{
    return (int64_t)__builtin_rint(__builtin_fmin(__builtin_fmax(x, -0x1p63), 0x1.fffffffffffffp62));
}

MD_INLINE int32_t round_to_int32(float x)
{
    return (int32_t)__builtin_rintf(x);
}

#endif
