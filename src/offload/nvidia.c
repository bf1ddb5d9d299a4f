/* nvidia.c: asks NVIDIA's driver about its GPUs. */
#include "offload/vendors.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { CUDA_MULTIPROCESSORS = 16, CUDA_MAJOR = 75, CUDA_MINOR = 76, CUDA_SCHEDULE_SPIN = 1 };

/* Each call returns zero on success. */
typedef struct {
    int (*start)(unsigned);
    int (*count)(int *);
    int (*current)(int *);
    int (*name)(char *, int, int);
    int (*attribute)(int *, int, int);
    int (*set_flags)(int, unsigned);
} cuda_driver;

static bool cuda_load(cuda_driver *driver)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return false;
    static const char *const names[] = {
        "cuInit",          "cuDeviceGetCount",     "cuCtxGetDevice",
        "cuDeviceGetName", "cuDeviceGetAttribute", "cuDevicePrimaryCtxSetFlags_v2"};
    void *found[sizeof names / sizeof *names];
    _Static_assert(sizeof found == sizeof *driver, "one name for each function");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        found[i] = dlsym(library, names[i]);
        if (!found[i])
            return false;
    }
    memcpy(driver, (const void *)found, sizeof found);
    return true;
}

static md_gpu_sighting cuda_describe(const cuda_driver *driver, int ordinal)
{
    md_gpu_sighting gpu = {0};
    char name[96] = "NVIDIA GPU";
    int major = 0, minor = 0;
    driver->name(name, sizeof name, ordinal);
    driver->attribute(&major, CUDA_MAJOR, ordinal);
    driver->attribute(&minor, CUDA_MINOR, ordinal);
    snprintf(gpu.arch, sizeof gpu.arch, "sm_%d%d", major, minor);
    snprintf(gpu.name, sizeof gpu.name, "%s (%.16s)", name, gpu.arch);
    return gpu;
}

/* The probe has just left this GPU's context current. */
bool md_nvidia_open(md_device *device)
{
    cuda_driver driver;
    int ordinal = 0;
    if (!cuda_load(&driver) || driver.current(&ordinal) ||
        driver.attribute(&device->teams, CUDA_MULTIPROCESSORS, ordinal))
        return false;
    const md_gpu_sighting gpu = cuda_describe(&driver, ordinal);
    snprintf(device->name, sizeof device->name, "%s", gpu.name);
    driver.set_flags(ordinal, CUDA_SCHEDULE_SPIN); /* halves the cost of a region */
    return true;
}

bool md_nvidia_look(md_gpu_sighting *gpu)
{
    cuda_driver driver;
    int count = 0;
    const bool loaded = cuda_load(&driver);
    if (loaded && !driver.start(0) && !driver.count(&count) && count > 0) {
        *gpu = cuda_describe(&driver, 0);
        if (!dlopen("libcuda.so", RTLD_NOW))
            gpu->obstacle = "the offload runtime opens the driver as libcuda.so; make that a link to "
                            "libcuda.so.1, in a folder on LD_LIBRARY_PATH";
        return true;
    }
    *gpu = (md_gpu_sighting){.name = "an NVIDIA GPU",
                             .obstacle =
                                 loaded ? "the driver shows none; check nvidia-smi and CUDA_VISIBLE_DEVICES"
                                        : "the driver's library libcuda.so.1 was not found; install it"};
    return access("/dev/nvidiactl", F_OK) == 0;
}
