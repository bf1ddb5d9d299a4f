/* features.h: how much a build of the kernels holds. On a GPU all phases share one set of registers, so code
 * that never runs still slows a job. The plain build therefore holds only what dynamics with a mesh needs,
 * and everything else stands under `if (FULL_KERNEL && ...)`. engine/launch.c chooses the build. */
#ifndef ANYMD_OFFLOAD_FEATURES_H
#define ANYMD_OFFLOAD_FEATURES_H

#ifdef ANYMD_PLAIN_KERNEL
#define FULL_KERNEL 0
#else
#define FULL_KERNEL 1
#endif

#endif
