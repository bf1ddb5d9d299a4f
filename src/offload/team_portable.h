/* team_portable.h: teams and atomics in standard OpenMP alone. Part of team.h.
 *
 * A team is one wave. Spreading and the transform need large teams but no waves, so their regions are
 * compiled apart, with ANYMD_MESH_TEAMS. */
#ifndef ANYMD_OFFLOAD_TEAM_PORTABLE_H
#define ANYMD_OFFLOAD_TEAM_PORTABLE_H

/* Eight lanes are for runtimes that give a team few threads: the host's, and GCC's. */
enum {
    TEAMS_PER_UNIT = LANES > 8 ? GPU_TEAM_THREADS / LANES : 1,
    MESH_THREADS = LANES > 8 ? GPU_TEAM_THREADS : LANES,
    MESH_BYTES = 45056,
    WAVE_THREADS = LANES
};

#ifdef ANYMD_MESH_TEAMS
enum { TEAM_THREADS = MESH_THREADS, TEAM_BYTES = MESH_BYTES };
#else
enum { TEAM_THREADS = LANES, TEAM_BYTES = MESH_BYTES / GPU_TEAM_THREADS * (LANES > 32 ? LANES : 32) };
#endif

MD_INLINE void team_barrier(void)
{
#pragma omp barrier
}

/* Each returns what was there before. */
#define ATOMIC_FUNCTION(operation, type, clauses, update)                                                    \
    MD_INLINE type##_t operation##_##type(type##_t *at, type##_t value)                                      \
    {                                                                                                        \
        type##_t before;                                                                                     \
        OPENMP(atomic clauses)                                                                               \
        {                                                                                                    \
            before = *at;                                                                                    \
            update                                                                                           \
        }                                                                                                    \
        return before;                                                                                       \
    }
/* clang-format off */
#define ATOMIC_FUNCTIONS(type)                                                                               \
    ATOMIC_FUNCTION(fetch_add, type, capture, *at += value;)                                                 \
    ATOMIC_FUNCTION(fetch_or, type, capture, *at |= value;)                                                  \
    ATOMIC_FUNCTION(fetch_and, type, capture, *at &= value;)                                                 \
    ATOMIC_FUNCTION(exchange_n, type, capture, *at = value;)                                                 \
    ATOMIC_FUNCTION(store_n, type, capture, *at = value;)                                                    \
    ATOMIC_FUNCTION(fetch_max, type, compare capture, if (*at < value) { *at = value; })
/* clang-format on */

ATOMIC_FUNCTIONS(int32)
ATOMIC_FUNCTIONS(uint32)
ATOMIC_FUNCTIONS(int64)
ATOMIC_FUNCTIONS(uint64)

#define ATOMIC(operation, at, value)                                                                         \
    _Generic(*(at),                                                                                          \
        int32_t: operation##_int32,                                                                          \
        uint32_t: operation##_uint32,                                                                        \
        int64_t: operation##_int64,                                                                          \
        uint64_t: operation##_uint64)(at, value)
#define TEAM_ADD(at, value) ATOMIC(fetch_add, at, value)
#define TEAM_OR(at, value) ATOMIC(fetch_or, at, value)
#define ATOMIC_MAX(at, value) ATOMIC(fetch_max, at, value)

#endif
