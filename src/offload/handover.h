/* handover.h: passes numbers between teams without a barrier. The writer marks the last bit of each, and the
 * reader waits for that mark, so what lay there before must bear the other one. */
#ifndef ANYMD_OFFLOAD_HANDOVER_H
#define ANYMD_OFFLOAD_HANDOVER_H

#include "offload/barrier.h"

/* The bits of four reals, which move as one. */
typedef fixed four_words __attribute__((vector_size(sizeof(real4)), aligned(16)));

typedef union {
    real4 reals;
    four_words words;
} four_values;

MD_INLINE four_words load_from_others(const GLOBAL four_words *at)
{
#if defined(MD_ON_NVIDIA) && !IS_DOUBLE
    fixed x, y, z, w;
    __asm__ volatile("ld.relaxed.gpu.global.v4.b32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                     : "l"(at));
    return (four_words){x, y, z, w};
#elif defined(MD_ON_AMD) /* where each volatile load would wait for the one before */
    union {
        uint64_t part[sizeof *at / 8];
        four_words words;
    } value;
    UNROLL
    for (size_t k = 0; k < sizeof *at / 8; k++)
        value.part[k] =
            __scoped_atomic_load_n((const GLOBAL uint64_t *)at + k, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
    return value.words;
#else
    return *(const volatile GLOBAL four_words *)at;
#endif
}

MD_INLINE void store_marked(GLOBAL four_words *at, real4 reals, int mark)
{
    const four_words value = ((four_values){.reals = reals}.words & -2) | mark;
#if defined(MD_ON_NVIDIA) && !IS_DOUBLE
    __asm__ volatile("st.relaxed.gpu.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(at), "r"(value[0]),
                     "r"(value[1]), "r"(value[2]), "r"(value[3])
                     : "memory");
#else
    *(volatile GLOBAL four_words *)at = value;
#endif
}

/* Loads a constant `batch` again and again, until those that are `awaited` all bear the mark. */
MD_INLINE void load_marked(four_values value[], GLOBAL four_words *const from[], const bool awaited[],
                           int batch, int mark, GLOBAL md_counter *flags)
{
    enum { MOST_TRIES = 1 << 28 }; /* minutes */
    int tries = 0;
    fixed wrong;
    NO_UNROLL
    do {
        wrong = 0;
        UNROLL
        for (int k = 0; k < batch; k++)
            value[k].words = load_from_others(from[k]);
        UNROLL
        for (int k = 0; k < batch; k++) {
            const four_words bits = value[k].words ^ mark;
            wrong |= (bits[0] | bits[1] | bits[2] | bits[3]) & awaited[k];
        }
    } while (wrong && ++tries < MOST_TRIES);
    if (RARELY(wrong))
        flag_raise(flags, MD_FLAG_STALLED);
}

#endif
