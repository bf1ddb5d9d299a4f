#include "offload/cuda/package.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_ARCH = 70, NEWEST_ARCH_OF_OLDER_RUNTIME = 90, NEWER_CUDA = 13 };

#ifdef ANYMD_CUDA_PACKAGE
/* In the section that holds Clang's own images, so that llvm-objdump --offloading lists them all. */
__asm__(".pushsection .llvm.offloading.relocatable, \"a\", @llvm_offloading\n"
        ".balign 8\n"
        "package_start: .incbin \"" ANYMD_CUDA_PACKAGE "\"\n"
        "package_end: .popsection");
extern const char package_start[] __attribute__((visibility("hidden"))),
    package_end[] __attribute__((visibility("hidden")));

/* What clang-offload-packager writes for each image. Offsets count from the header. */
typedef struct {
    uint32_t magic, version;
    uint64_t size, entry_offset, entry_size;
} header;

typedef struct {
    uint16_t image_kind, offload_kind;
    uint32_t flags;
    uint64_t labels_offset, labels, image_offset, image_size;
} entry;

typedef struct {
    uint64_t key_offset, value_offset;
} label;

enum { IMAGE_PTX = 5 };

static md_cuda_image read_image(const char *at)
{
    const entry *e = (const void *)(at + ((const header *)(const void *)at)->entry_offset);
    const label *labels = (const void *)(at + e->labels_offset);
    md_cuda_image image = {{.ptx = e->image_kind == IMAGE_PTX}, at + e->image_offset, e->image_size};
    for (uint64_t n = 0; n < e->labels; n++) {
        const char *key = at + labels[n].key_offset, *value = at + labels[n].value_offset;
        if (strcmp(key, "arch") == 0)
            image.kind.arch = (int)strtol(value + strlen("sm_"), NULL, 10);
        if (strcmp(key, "cuda") == 0)
            image.kind.cuda = (int)strtol(value, NULL, 10);
    }
    return image;
}

int md_cuda_unpack(md_cuda_image *images, int room)
{
    int count = 0;
    for (const char *at = package_start; at < package_end && count < room;
         at += ((const header *)(const void *)at)->size)
        images[count++] = read_image(at);
    return count;
}
#else
int md_cuda_unpack(md_cuda_image *images, int room)
{
    (void)images, (void)room;
    return 0;
}
#endif

static const char *obstacle_to(md_cuda_kind kind, md_cuda_gpu gpu)
{
    const int maker = kind.ptx ? gpu.cuda : kind.cuda;
    if (kind.cuda > gpu.cuda)
        return "its driver is older than the tools that made this build's code; update the driver";
    if (!gpu.newer_runtime && (maker >= NEWER_CUDA || gpu.arch > NEWEST_ARCH_OF_OLDER_RUNTIME))
        return "its code needs version 22 of LLVM's offload runtime, but version 19 was loaded; install "
               "liboffload-22";
    return NULL;
}

const md_cuda_kind *md_cuda_choose(const md_cuda_image *images, int count, md_cuda_gpu gpu,
                                   const char **obstacle)
{
    const md_cuda_kind *best = NULL;
    const char *reason = gpu.arch < OLDEST_ARCH ? "anymd needs sm_70 (Volta) or later" : NULL;
    for (int n = 0; n < count; n++) {
        const md_cuda_kind *kind = &images[n].kind;
        /* Machine code runs only on later members of its own family, as sm_86 does on sm_89. */
        if (kind->arch > gpu.arch || (!kind->ptx && kind->arch / 10 != gpu.arch / 10))
            continue;
        if (obstacle_to(*kind, gpu))
            reason = reason ? reason : obstacle_to(*kind, gpu);
        else if (!best || best->ptx || (!kind->ptx && kind->arch > best->arch))
            best = kind;
    }
    *obstacle = best ? NULL : reason;
    return best;
}
