/* lanes_portable.h: what lanes_gpu.h is built on, in standard OpenMP alone. OpenMP knows no waves, so a wave
 * is a whole team: its threads exchange values through team memory, between two of the team's barriers. */
#ifndef ANYMD_OFFLOAD_LANES_PORTABLE_H
#define ANYMD_OFFLOAD_LANES_PORTABLE_H

#include <omp.h>

#define LANES ANYMD_LANES
#if LANES == 64
typedef uint64_t lane_set;
#elif LANES == 32
typedef uint32_t lane_set;
#elif LANES == 16
typedef uint16_t lane_set;
#else
typedef uint8_t lane_set;
#endif

/* TEAM_STORE declares a variable that a team shares, with `name()` for its address. Without the allocators of
 * OpenMP 5, or on the host, which ignores them, it is the team's element of an array. */
#if _OPENMP >= 201811 && defined(ANYMD_OFFLOAD)
#define MOST_TEAMS INT32_MAX
#define TEAM_STORE(type, name)                                                                               \
    MD_INLINE type *name(void)                                                                               \
    {                                                                                                        \
        static type store UNSET;                                                                             \
        OPENMP(allocate(store) allocator(omp_pteam_mem_alloc))                                               \
        return &store;                                                                                       \
    }
#if __has_attribute(loader_uninitialized) /* Clang would give it zeros, which AMD's GPUs cannot load */
#define UNSET __attribute__((loader_uninitialized))
#else
#define UNSET
#endif
#else
#define MOST_TEAMS 512
#define TEAM_STORE(type, name)                                                                               \
    OPENMP(declare target) static type name##_store[MOST_TEAMS];                                             \
    OPENMP(end declare target) MD_INLINE type *name(void)                                                    \
    {                                                                                                        \
        return &name##_store[omp_get_team_num()];                                                            \
    }
#endif

typedef struct {
    union {
        _Alignas(16) int32_t word[LANES];
        uint8_t vote[LANES];
        lane_set votes[8];
    };
    real row[8][LANES + 4], part[LANES]; /* rows are padded, so that they fall into different banks */
} lane_exchange;

TEAM_STORE(lane_exchange, exchange)

/* Kernels open no parallel regions, so the compiler need ask only once. */
int omp_get_thread_num(void) __attribute__((const)); // NOLINT(readability-redundant-declaration)

MD_INLINE int thread_in_team(void)
{
    return omp_get_thread_num();
}

#ifdef ANYMD_MESH_TEAMS
/* The mesh's teams hold several waves, which cannot wait apart. Code that needs them to does not link. */
void wave_barrier(void);
#else
MD_INLINE void wave_barrier(void)
{
#pragma omp barrier
}
#endif

/* Each lane writes its bit to a byte of its own, placed so that the eight words only need to be overlaid. */
MD_INLINE lane_set wave_ballot(vint mask)
{
    const unsigned lane = thread_in_team();
    lane_exchange *all = exchange();
    all->vote[lane % 8 * (LANES / 8) + lane / 8] = mask ? 1U << lane % 8 : 0;
    wave_barrier();
    const lane_set *votes = all->votes;
    const lane_set set =
        votes[0] | votes[1] | votes[2] | votes[3] | votes[4] | votes[5] | votes[6] | votes[7];
    wave_barrier();
    return set;
}

MD_INLINE vint wave_shuffle(vint value, vint lane)
{
    lane_exchange *all = exchange();
    all->word[thread_in_team()] = value;
    wave_barrier();
    value = all->word[lane & (LANES - 1)];
    wave_barrier();
    return value;
}

MD_INLINE int32_t wave_read(vint value, int lane)
{
    return wave_shuffle(value, lane);
}

MD_INLINE vint wave_swap(vint value, int distance)
{
    return wave_shuffle(value, thread_in_team() ^ distance);
}

/* Lanes hand in their values by rows. Each then adds up eight of one row, and those of the same row join. */
MD_INLINE vreal wave_sum_eight(vreal value[8])
{
    enum { PARTS = LANES / 8 };
    const unsigned lane = thread_in_team();
    lane_exchange *all = exchange();
    UNROLL
    for (int i = 0; i < 8; i++)
        all->row[i][lane] = value[i];
    wave_barrier();
    const real *own = &all->row[lane / PARTS][lane % PARTS * 8];
    all->part[lane] = own[0] + own[1] + (own[2] + own[3]) + (own[4] + own[5] + (own[6] + own[7]));
    wave_barrier();
    vreal sum = all->part[lane / PARTS * PARTS];
    UNROLL
    for (int p = 1; p < PARTS; p++)
        sum += all->part[lane / PARTS * PARTS + p];
    return sum;
}

/* Compilers know this sum, and put their instruction in its place. */
MD_INLINE int bits_in_word(uint32_t word)
{
    word -= word >> 1 & 0x55555555;
    word = (word & 0x33333333) + (word >> 2 & 0x33333333);
    return (int)(((word + (word >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24);
}

MD_INLINE int lane_set_count(lane_set set)
{
    return bits_in_word((uint32_t)set) + bits_in_word((uint32_t)((uint64_t)set >> 32));
}

MD_INLINE vint lane_set_rank(lane_set set)
{
    return lane_set_count(set & (((lane_set)1 << thread_in_team()) - 1));
}

MD_INLINE float float_rsqrt(float x)
{
    return 1 / sqrtf(x);
}

/* From single precision, whose range is too narrow: x is first divided by the nearest power of four. */
MD_INLINE double double_rsqrt_estimate(double x)
{
    union {
        double value;
        uint64_t bits;
    } number = {x};
    const uint64_t fours = (number.bits >> 53 & 0x3FF) - 0x200;
    number.bits -= fours << 53;
    number.value = float_rsqrt((float)number.value);
    number.bits -= fours << 52;
    return number.value;
}

MD_INLINE int64_t round_to_int64(double x)
{
    return (int64_t)rint(x);
}

MD_INLINE int32_t round_to_int32(float x)
{
    return (int32_t)rintf(x);
}

#endif
