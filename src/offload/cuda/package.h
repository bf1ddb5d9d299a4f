/* package.h: the NVIDIA code that a build holds, and which of it suits a GPU. */
#ifndef ANYMD_OFFLOAD_CUDA_PACKAGE_H
#define ANYMD_OFFLOAD_CUDA_PACKAGE_H

#include <stdbool.h>
#include <stddef.h>

/* Each object with target regions has one image of every kind. */
typedef struct {
    int arch; /* 86 for sm_86 */
    int cuda; /* the major version of the tools that made it */
    bool ptx; /* text, which the driver compiles for this architecture or any later one */
} md_cuda_kind;

typedef struct {
    md_cuda_kind kind;
    const char *bytes;
    size_t size;
} md_cuda_image;

/* Fills in at most `room` images, and returns their number. Those that Clang made are not among them. */
int md_cuda_unpack(md_cuda_image *images, int room);

typedef struct {
    int arch;
    int cuda;           /* the major version that its driver serves */
    bool newer_runtime; /* the offload runtime is one that accepts what CUDA 13 makes */
} md_cuda_gpu;

/* Machine code if there is any, else PTX. If neither will do, returns NULL and sets `obstacle` to the reason,
 * or to NULL if that is only the lack of an image. */
const md_cuda_kind *md_cuda_choose(const md_cuda_image *images, int count, md_cuda_gpu gpu,
                                   const char **obstacle);

#endif
