#include "offload/cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>

static md_cuda_driver driver;
static bool loaded;

static void load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    loaded = library;
#define FIND(name) loaded = loaded && (driver.name = (__typeof__(driver.name))dlsym(library, #name))
    FIND(cuInit);
    FIND(cuDriverGetVersion);
    FIND(cuGetErrorString);
    FIND(cuDeviceGetCount);
    FIND(cuDeviceGetName);
    FIND(cuDeviceGetAttribute);
    FIND(cuDevicePrimaryCtxSetFlags_v2);
    FIND(cuDevicePrimaryCtxRetain);
    FIND(cuDevicePrimaryCtxRelease_v2);
    FIND(cuCtxGetDevice);
#ifdef ANYMD_GCC_OFFLOAD
    FIND(cuCtxSetLimit);
#endif
    FIND(cuCtxPushCurrent_v2);
    FIND(cuCtxPopCurrent_v2);
    FIND(cuLinkCreate_v2);
    FIND(cuLinkAddData_v2);
    FIND(cuLinkComplete);
    FIND(cuLinkDestroy);
}

const md_cuda_driver *md_cuda_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return loaded ? &driver : NULL;
}

int md_cuda_count(void)
{
    int count = 0;
    return md_cuda_load() && !driver.cuInit(0) && !driver.cuDeviceGetCount(&count) ? count : 0;
}

int md_cuda_arch(int gpu)
{
    int major = 0, minor = 0;
    driver.cuDeviceGetAttribute(&major, CUDA_MAJOR, gpu);
    driver.cuDeviceGetAttribute(&minor, CUDA_MINOR, gpu);
    return 10 * major + minor;
}
