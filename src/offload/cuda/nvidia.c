/* nvidia.c: asks NVIDIA's driver about its GPUs. */
#include "offload/copies.h"
#include "offload/cuda/driver.h"
#include "offload/cuda/images.h"
#include "offload/vendors.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* See "What has run where" in docs/building.md. */
static bool has_been_tried(const char *model)
{
    return strstr(model, " H100") || strstr(model, " H200");
}

static md_gpu_sighting describe(int ordinal)
{
    md_gpu_sighting gpu = {0};
    char name[96] = "NVIDIA GPU";
    const md_cuda_service *service = md_cuda_service_for(md_cuda_arch(ordinal));
    md_cuda_load()->cuDeviceGetName(name, sizeof name, ordinal);
    snprintf(gpu.arch, sizeof gpu.arch, "sm_%d", md_cuda_arch(ordinal));
    snprintf(gpu.name, sizeof gpu.name, "%s (%.16s%s)", name, gpu.arch,
             service->from_ptx ? ", from PTX" : "");
    gpu.obstacle = service->obstacle[0] ? service->obstacle : NULL;
    return gpu;
}

void md_nvidia_expect_jobs(void)
{
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", false); /* the most; with the usual 8, regions would queue */
}

/* The probe has just left this GPU's context current. */
bool md_nvidia_open(md_device *device, int jobs)
{
    const md_cuda_driver *cuda = md_cuda_load();
    int ordinal = 0, floats_per_double = 0;
    if (!cuda || cuda->cuCtxGetDevice(&ordinal) ||
        cuda->cuDeviceGetAttribute(&device->teams, CUDA_MULTIPROCESSORS, ordinal))
        return false;
    const int arch = md_cuda_arch(ordinal);
    cuda->cuDeviceGetAttribute(&floats_per_double, CUDA_FLOATS_PER_DOUBLE, ordinal);
    device->float_lanes = arch <= 80 ? 64 : 128;
    device->double_lanes = device->float_lanes / (floats_per_double > 0 ? floats_per_double : 2);
    snprintf(device->name, sizeof device->name, "%s", describe(ordinal).name);
    device->untried = !has_been_tried(device->name) || md_cuda_service_for(arch)->from_ptx;
    device->most_regions = MD_MOST_COPIES;
    /* Spinning halves the cost of a region, but takes a core for each job. */
    const bool spins = jobs < 2 || jobs < omp_get_num_procs();
    cuda->cuDevicePrimaryCtxSetFlags_v2(ordinal, spins ? CUDA_SCHEDULE_SPIN : CUDA_SCHEDULE_SLEEP);
#ifdef ANYMD_GCC_OFFLOAD
    /* GCC's regions call through pointers, so the driver cannot size their stacks. */
    if (cuda->cuCtxSetLimit(CUDA_STACK_BYTES, 4096))
        return false;
    device->untried = true;
#endif
    return true;
}

bool md_nvidia_look(md_gpu_sighting *gpu)
{
    if (md_cuda_count() > 0) {
        *gpu = describe(0);
        if (!gpu->obstacle && !dlopen("libcuda.so", RTLD_NOW))
            gpu->obstacle = "the offload runtime opens the driver as libcuda.so; make that a link to "
                            "libcuda.so.1, in a folder on LD_LIBRARY_PATH";
        return true;
    }
    *gpu = (md_gpu_sighting){
        .name = "an NVIDIA GPU",
        .obstacle = md_cuda_load() ? "the driver shows none; check nvidia-smi and CUDA_VISIBLE_DEVICES"
                                   : "the driver's library libcuda.so.1 was not found; install it"};
    return access("/dev/nvidiactl", F_OK) == 0;
}
