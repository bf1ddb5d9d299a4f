/* types.h: what host code and kernels of any precision share. */
#ifndef ANYMD_OFFLOAD_TYPES_H
#define ANYMD_OFFLOAD_TYPES_H

#include "offload/by_value.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The portable back end takes no notice of what it is compiled for, so only these may test for a vendor. */
#ifdef ANYMD_PORTABLE
#define MD_PORTABLE 1
#else
#define MD_PORTABLE 0
#ifdef __NVPTX__
#define MD_ON_NVIDIA
#elif defined(__AMDGCN__)
#define MD_ON_AMD
#endif
#endif

/* MD_ON_GPU says that a lane is a thread, which in the portable back end it is on any device. Naming the
 * address space spares a GPU a test on every access. Pointers keep their size. */
#if defined(MD_ON_NVIDIA) || defined(MD_ON_AMD)
#define MD_ON_GPU 1
#define GLOBAL __attribute__((address_space(1)))
#define SHARED __attribute__((address_space(3)))
#else
#define MD_ON_GPU MD_PORTABLE
#define GLOBAL
#define SHARED
#endif

/* A directive inside a macro. */
#define OPENMP(...) PRAGMA(omp __VA_ARGS__)
#define PRAGMA(...) _Pragma(#__VA_ARGS__)

/* A constant in both precisions, so that no kernel converts it. Kernels read it with NUMBER(). */
typedef struct {
    double in_double;
    float in_float;
} md_number;

MD_INLINE md_number md_number_of(double value)
{
    return (md_number){value, (float)value};
}

typedef struct __attribute__((aligned(8))) {
    int32_t x, y;
} md_int2;

typedef struct __attribute__((aligned(16))) {
    int32_t x, y, z, w;
} md_int4;

MD_INLINE int md_min(int a, int b)
{
    return a < b ? a : b;
}

MD_INLINE int md_max(int a, int b)
{
    return a > b ? a : b;
}

MD_INLINE int md_divide_up(int a, int b)
{
    return (a + b - 1) / b;
}

MD_INLINE int md_round_up(int a, int multiple)
{
    return md_divide_up(a, multiple) * multiple;
}

/* How one build of the kernels is laid out on its device. */
typedef struct {
    int lanes;        /* in a wave */
    int team_threads; /* on the host a team is one thread, which runs one wave as a vector */
    int team_bytes;   /* of team memory */
    bool gpu;
    bool cpu_tuned; /* takes a CPU's order of loops, and FFTW */

    /* The portable back end has many small teams to a multiprocessor, but a single large one for the mesh. */
    int teams_per_unit, mesh_threads, mesh_bytes;
} md_shape;

/* Every sum that leaves a kernel is fixed point, so its value does not depend on the order of its terms. */
enum { MD_SUM_WORDS = 4 };

typedef struct {
    uint64_t at[MD_SUM_WORDS];
} md_sum;

/* Counters are a cache line apart, so that they do not queue behind each other. */
typedef struct __attribute__((aligned(128))) {
    uint64_t word;
} md_counter;

/* The low half of the main barrier's word carries these to every team. */
enum {
    MD_FLAG_STALLED = 1,   /* a wait across teams timed out */
    MD_FLAG_MOVED = 2,     /* an atom has outrun the pair list */
    MD_FLAG_LIST_FULL = 4, /* the pair list needs more room */
    MD_FLAG_BLOWN_UP = 8
};

enum { MD_QUEUES = 16 };

#endif
