/* ceiling_kernels.h: loops that do nothing but multiply and add, or move memory. Each returns a checksum, so
 * that the caller knows that the work it counts was done. */
#ifndef ANYMD_OFFLOAD_CEILING_KERNELS_H
#define ANYMD_OFFLOAD_CEILING_KERNELS_H

#include "offload/device.h"

#include <stdint.h>

typedef enum {
    MD_CEILING_MULTIPLY, /* gives the number of multiply-adds */
    MD_CEILING_FILL,     /* sets every word to one */
    MD_CEILING_UPDATE,   /* adds one to every word */
    MD_CEILING_READ      /* gives the sum of the words */
} md_ceiling_kind;

enum {
    MD_CEILING_DEPTH = 16,           /* multiply-adds of one chain in a round */
    MD_CEILING_MAX_ROUNDS = 1 << 19, /* keeps every chain a whole number in single precision */
    MD_CEILING_GRAIN = 64            /* words; a worker's share is a multiple of this */
};

typedef struct {
    int workers;
    int chains; /* of each worker, counting every lane */
} md_ceiling_shape;

typedef struct {
    md_ceiling_kind kind;
    int rounds;
    uint32_t *words; /* on a GPU, device memory; aligned to a cache line */
    size_t share;    /* words for each worker */
    uint32_t *sums;  /* one for each worker, beside `words` */
} md_ceiling_task;

/* A device that is no GPU is served by the host's threads. */
md_ceiling_shape md_ceiling_shape_of(const md_device *device);
void md_ceiling_run(const md_device *device, const md_ceiling_task *task);

#endif
