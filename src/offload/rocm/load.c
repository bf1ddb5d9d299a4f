#include "offload/rocm/load.h"

#include "offload/rocm/hsa.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define UNVERSIONED_LIBRARY "libhsa-runtime64.so"

static void *open_versioned(void)
{
    const char *const roots[] = {getenv("ROCM_PATH"), "/opt/rocm"};
    void *library = dlopen(HSA_LIBRARY, RTLD_LAZY);
    for (size_t i = 0; !library && i < sizeof roots / sizeof *roots; i++) {
        char path[PATH_MAX];
        if (roots[i] && snprintf(path, sizeof path, "%s/lib/" HSA_LIBRARY, roots[i]) < (int)sizeof path)
            library = dlopen(path, RTLD_LAZY);
    }
    return library;
}

void *md_rocm_library(void)
{
    void *library = open_versioned();
    return library ? library : dlopen(UNVERSIONED_LIBRARY, RTLD_LAZY);
}

#ifdef ANYMD_ROCM_ADAPTER
__asm__(".pushsection .rodata\n"
        "adapter_start: .incbin \"" ANYMD_ROCM_ADAPTER "\"\n"
        "adapter_end: .popsection");
extern const char adapter_start[] __attribute__((visibility("hidden"))),
    adapter_end[] __attribute__((visibility("hidden")));

/* Runs just before the offload runtime starts, at priority 101. When that asks for ROCm by name, it gets the
 * adapter, which is then loaded already. The adapter comes from memory, so that the program stays one file.
 */
__attribute__((constructor(100))) static void load_adapter(void)
{
    if (!open_versioned())
        return;
    /* Each of the program's images gets a heap of this size on the GPU, 512 MB by default, and uses none. */
    setenv("LIBOMPTARGET_HEAP_SIZE", "67108864", 0);
    const int file = memfd_create("anymd-rocm-adapter", MFD_CLOEXEC);
    const ssize_t bytes = adapter_end - adapter_start;
    if (file < 0)
        return;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    /* The file stays open, or the loader would take a later one of the same number for this library. */
    if (write(file, adapter_start, bytes) != bytes || !dlopen(path, RTLD_LAZY))
        close(file);
}
#endif
