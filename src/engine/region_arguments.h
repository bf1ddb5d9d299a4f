/* region_arguments.h: how a launch and the view reach a region. Part of kernels.c. */
#ifndef ANYMD_ENGINE_REGION_ARGUMENTS_H
#define ANYMD_ENGINE_REGION_ARGUMENTS_H

/* GCC compiles every target region for the GPU, so the host's own kernels then do without. */
#if defined(ANYMD_GCC_OFFLOAD) && !defined(ANYMD_OFFLOAD)
#define WITH_TARGET 0
#else
#define WITH_TARGET 1
#endif

/* A launch travels as scalars, which become the kernel's own arguments; a struct would cost a transfer. */
#define LAUNCH_WORDS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DECLARE_WORD(n) const uint64_t word##n = packed.word[n];
#define LIST_WORD(n) word##n,

typedef union {
    md_launch launch;
    uint64_t word[16];
} packed_launch;

_Static_assert(sizeof(md_launch) <= sizeof(uint64_t[16]), "LAUNCH_WORDS lists every word");

#if defined(ANYMD_OFFLOAD) || MD_PORTABLE
#pragma omp declare target
#if MD_PORTABLE
md_view OWN(view);
#else
md_view OWN(view) __attribute__((loader_uninitialized));
#endif
#if _OPENMP >= 201811
#pragma omp allocate(OWN(view)) allocator(omp_const_mem_alloc)
#endif
#pragma omp end declare target

/* The caller stays in the critical section `constant_view` until its region has ended. */
static void send_view(const md_device *device, const md_view *view)
{
    static int holder = -1; /* the device that has the view last sent, of which the host keeps its copy */
    if (holder != device->number || memcmp((const char *)&OWN(view), (const char *)view, sizeof *view) != 0) {
        memcpy(&OWN(view), view, sizeof *view);
        holder = device->number;
#pragma omp target update to(OWN(view)) device(holder)
    }
}
#endif

#endif
