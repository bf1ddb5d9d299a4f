/* quads.h: four reals that scalar code treats as one: a short vector on the host, four registers on a GPU. */
#ifndef ANYMD_OFFLOAD_QUADS_H
#define ANYMD_OFFLOAD_QUADS_H

#include "offload/team.h"

#if MD_ON_GPU
typedef real quad __attribute__((vector_size(4 * sizeof(real)), aligned(sizeof(real))));
#endif

/* Only the first `count` are promised. The host reads all four. */
MD_INLINE quad quad_load(const GLOBAL real *at, int count)
{
#if MD_ON_GPU
    return (quad){at[0], count > 1 ? at[1] : 0, count > 2 ? at[2] : 0, count > 3 ? at[3] : 0};
#else
    (void)count;
    return *(const quad *)at;
#endif
}

/* Rounds and adds to consecutive words of team memory. Those past `count` must be zero; the host adds them
 * too. */
MD_INLINE void quad_add_fixed(SHARED fixed *at, int count, quad value)
{
#if !MD_ON_GPU && !IS_DOUBLE && defined(__SSE2__)
    (void)count;
    *(fixed_quad *)at += (fixed_quad)_mm_cvtps_epi32(value);
#else
    UNROLL
    for (int k = 0; k < 4; k++)
        if (k < count)
            TEAM_ADD(at + k, round_to_fixed(value[k]));
#endif
}

#endif
