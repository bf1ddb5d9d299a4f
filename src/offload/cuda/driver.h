/* driver.h: the little that anymd uses of NVIDIA's driver, which is loaded on first use. */
#ifndef ANYMD_OFFLOAD_CUDA_DRIVER_H
#define ANYMD_OFFLOAD_CUDA_DRIVER_H

#include <stddef.h>

enum { CUDA_MULTIPROCESSORS = 16, CUDA_MAJOR = 75, CUDA_MINOR = 76, CUDA_FLOATS_PER_DOUBLE = 87 };
enum {
    CUDA_STACK_BYTES = 0,
    CUDA_SCHEDULE_SPIN = 1,
    CUDA_SCHEDULE_SLEEP = 4,
    CUDA_INPUT_PTX = 1,
    CUDA_ERROR_LOG = 5,
    CUDA_ERROR_LOG_BYTES = 6
};

/* Each call returns zero on success. A GPU is its ordinal. */
typedef struct {
    int (*cuInit)(unsigned flags);
    int (*cuDriverGetVersion)(int *version); /* 12060 for CUDA 12.6 */
    int (*cuGetErrorString)(int error, const char **text);
    int (*cuDeviceGetCount)(int *count);
    int (*cuDeviceGetName)(char *name, int bytes, int gpu);
    int (*cuDeviceGetAttribute)(int *value, int attribute, int gpu);
    int (*cuDevicePrimaryCtxSetFlags_v2)(int gpu, unsigned flags);
    int (*cuDevicePrimaryCtxRetain)(void **context, int gpu);
    int (*cuDevicePrimaryCtxRelease_v2)(int gpu);
    int (*cuCtxGetDevice)(int *gpu);
    int (*cuCtxSetLimit)(int limit, size_t value); /* only in GCC's build */
    int (*cuCtxPushCurrent_v2)(void *context);
    int (*cuCtxPopCurrent_v2)(void **context);
    int (*cuLinkCreate_v2)(unsigned options, const int *option, void **value, void **link);
    int (*cuLinkAddData_v2)(void *link, int kind, void *data, size_t bytes, const char *name,
                            unsigned options, const int *option, void **value);
    int (*cuLinkComplete)(void *link, void **image, size_t *bytes);
    int (*cuLinkDestroy)(void *link);
} md_cuda_driver;

/* NULL if it is not installed. */
const md_cuda_driver *md_cuda_load(void);

/* How many GPUs the driver shows; zero without one. */
int md_cuda_count(void);

/* 86 for sm_86. */
int md_cuda_arch(int gpu);

#endif
