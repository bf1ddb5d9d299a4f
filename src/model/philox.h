/* philox.h: 128 random bits from a counter and a key. This is Philox4x32-10 of Salmon, Moraes, Dror and Shaw,
 * "Parallel random numbers: as easy as 1, 2, 3" (2011). */
#ifndef ANYMD_MODEL_PHILOX_H
#define ANYMD_MODEL_PHILOX_H

#include "model/vec.h"

#include <stdint.h>

/* Replaces the counter by its bits. */
MD_INLINE void md_philox(uint32_t word[4], uint32_t key_low, uint32_t key_high)
{
#pragma GCC unroll 10
    for (int round = 0; round < 10; round++) {
        const uint64_t first = (uint64_t)0xD2511F53 * word[0], second = (uint64_t)0xCD9E8D57 * word[2];
        word[0] = (uint32_t)(second >> 32) ^ word[1] ^ key_low;
        word[1] = (uint32_t)second;
        word[2] = (uint32_t)(first >> 32) ^ word[3] ^ key_high;
        word[3] = (uint32_t)first;
        key_low += 0x9E3779B9;
        key_high += 0xBB67AE85;
    }
}

#endif
