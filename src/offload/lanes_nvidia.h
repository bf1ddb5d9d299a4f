/* lanes_nvidia.h: the instructions of NVIDIA's GPUs that lanes_gpu.h is built on. */
#ifndef ANYMD_OFFLOAD_LANES_NVIDIA_H
#define ANYMD_OFFLOAD_LANES_NVIDIA_H

#define LANES 32
typedef uint32_t lane_set;

/* Volatile, so that the compiler works out no phase's indices before the loop over phases. */
MD_INLINE int thread_in_team(void)
{
    unsigned thread;
    __asm__ volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
    __builtin_assume(thread < 1024);
    return (int)thread;
}

MD_INLINE lane_set wave_ballot(vint mask)
{
    return __nvvm_vote_ballot_sync(~0U, mask != 0);
}

MD_INLINE vint wave_shuffle(vint value, vint lane)
{
    return __nvvm_shfl_sync_idx_i32(~0U, value, lane, LANES - 1);
}

MD_INLINE int32_t wave_read(vint value, int lane)
{
    return wave_shuffle(value, lane);
}

MD_INLINE vint wave_swap(vint value, int distance)
{
    return __nvvm_shfl_sync_bfly_i32(~0U, value, distance, LANES - 1);
}

MD_INLINE void wave_barrier(void)
{
    __nvvm_bar_warp_sync(~0U);
}

MD_INLINE int lane_set_count(lane_set set)
{
    return __builtin_popcount(set);
}

MD_INLINE vint lane_set_rank(lane_set set)
{
    return lane_set_count(set & __nvvm_read_ptx_sreg_lanemask_lt());
}

MD_INLINE float float_rsqrt(float x)
{
    return __nvvm_rsqrt_approx_ftz_f(x);
}

MD_INLINE double double_rsqrt_estimate(double x)
{
    double y;
    __asm__("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
    return y;
}

MD_INLINE int64_t round_to_int64(double x)
{
    return __nvvm_d2ll_rn(x);
}

MD_INLINE int32_t round_to_int32(float x)
{
    return __nvvm_f2i_rn(x);
}

#endif
