/* mail.h: how a kernel reads and writes memory that the host is using at the same time (md_mail_new). */
#ifndef ANYMD_OFFLOAD_MAIL_H
#define ANYMD_OFFLOAD_MAIL_H

#include "offload/team.h"

/* What the host wrote must never come from a cache. */
#define MAIL_READ(at) (*(volatile GLOBAL __typeof__(*(at) + 0) *)(at))

/* Whatever the host wrote before this word can be read after it. */
MD_INLINE uint32_t mail_acquire(const GLOBAL uint32_t *word)
{
#if defined(MD_ON_NVIDIA) && __CUDA_ARCH__ >= 700
    uint32_t value;
    __asm__ volatile("ld.acquire.sys.global.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
    return value;
#elif defined(MD_ON_NVIDIA)
    const uint32_t value = MAIL_READ(word);
    __nvvm_membar_sys();
    return value;
#elif MD_PORTABLE /* where the host reads and writes only between regions */
    return *word;
#else
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
#endif
}

/* One thread, after a team barrier, tells the host that its team's writes are done. */
MD_INLINE void mail_release(GLOBAL uint32_t *word, uint32_t value) // NOLINT(readability-non-const-parameter)
{
#ifdef MD_ON_NVIDIA
    __nvvm_membar_sys();
    *(volatile GLOBAL uint32_t *)word = value;
#elif MD_PORTABLE
    *word = value;
#else
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
#endif
}

#endif
