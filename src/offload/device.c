#include "offload/device.h"

#include "offload/runtime.h"
#include "offload/vendors.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef ANYMD_GPU_ARCHS
#define ANYMD_GPU_ARCHS ""
#endif

int md_host_threads(int requested)
{
    const int cores = omp_get_num_procs();
    const int wanted = requested > 0 ? requested : omp_get_max_threads(); /* which obeys OMP_NUM_THREADS */
    return wanted < cores ? wanted : cores;
}

static bool open_offload(md_device *device, int number, const md_device_request *request)
{
    const md_probe probe = md_device_probe(number);
    *device = (md_device){.number = number,
                          .gpu = probe.vendor == MD_VENDOR_NVIDIA || probe.vendor == MD_VENDOR_AMD};
    if (device->gpu)
        return probe.vendor == MD_VENDOR_NVIDIA ? md_nvidia_open(device, request->sharers.count)
                                                : md_amd_open(device, &probe);
    device->teams = md_host_threads(request->threads);
    snprintf(device->name, sizeof device->name, "CPU offload device, %d threads", device->teams);
    return probe.vendor != MD_VENDOR_NONE;
}

static void open_host(md_device *device, int threads)
{
    *device =
        (md_device){.number = md_runtime_host_number(), .host = true, .teams = md_host_threads(threads)};
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
        device->vectors = MD_VECTORS_AVX2;
    if (device->vectors == MD_VECTORS_AVX2 && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw"))
        device->vectors = MD_VECTORS_AVX512;
#endif
    static const char *const vectors[] = {"", ", AVX2", ", AVX-512"};
    snprintf(device->name, sizeof device->name, "host, %d thread%s%s", device->teams,
             device->teams > 1 ? "s" : "", vectors[device->vectors]);
}

static bool has_code_for(const char *arch)
{
    char word[sizeof(md_gpu_sighting) + 2];
    snprintf(word, sizeof word, " %s ", arch);
    return strstr(" " ANYMD_GPU_ARCHS " ", word);
}

static bool offload_is_disabled(void)
{
    const char *setting = getenv("OMP_TARGET_OFFLOAD");
    return setting && strcasecmp(setting, "disabled") == 0;
}

/* Says why a GPU that the machine has is not among OpenMP's devices; leaves `text` empty if it has none. */
static void explain_missing_gpu(char *text, size_t size)
{
    md_gpu_sighting gpu;
    text[0] = '\0';
    if (!md_nvidia_look(&gpu) && !md_amd_look(&gpu))
        return;
    if (!ANYMD_GPU_ARCHS[0])
        snprintf(text, size, "%s cannot be used: this build has no GPU code; run ./bootstrap build --gpu",
                 gpu.name);
    else if (offload_is_disabled())
        snprintf(text, size, "%s cannot be used: OMP_TARGET_OFFLOAD turns GPUs off; unset it", gpu.name);
    else if (md_runtime_obstacle() || gpu.obstacle)
        snprintf(text, size, "%s cannot be used: %s", gpu.name,
                 md_runtime_obstacle() ? md_runtime_obstacle() : gpu.obstacle);
    else if (has_code_for(gpu.arch))
        snprintf(text, size,
                 "%s cannot be used: the offload runtime could not start it or refused its code; "
                 "check that it is free, and that the driver is up to date",
                 gpu.name);
    else
        snprintf(text, size,
                 "%s cannot be used: this build has code only for " ANYMD_GPU_ARCHS
                 "; try ANYMD_GPU_ARCHS=%s ./bootstrap build --gpu",
                 gpu.name, gpu.arch);
}

md_status md_device_open(md_device *device, const md_device_request *request, md_error *err)
{
    if (request->sharers.count > 1 && request->choice != MD_DEVICE_HOST)
        md_nvidia_expect_jobs();
    if (request->choice == MD_DEVICE_NUMBER) {
        if (request->number >= 0 && request->number < omp_get_num_devices() &&
            open_offload(device, request->number, request))
            return MD_OK;
        return md_fail(err, MD_BAD_INPUT, "there is no usable device %d; 'anymd devices' lists them",
                       request->number);
    }
    const bool wants_gpu = request->choice != MD_DEVICE_HOST;
    for (int n = 0; wants_gpu && n < omp_get_num_devices(); n++)
        if (open_offload(device, (request->turn + n) % omp_get_num_devices(), request) && device->gpu)
            return MD_OK;
    open_host(device, request->threads);
    if (wants_gpu)
        explain_missing_gpu(device->passed_over, sizeof device->passed_over);
    if (request->choice == MD_DEVICE_GPU)
        return md_fail(err, MD_FAILED, "%s",
                       device->passed_over[0] ? device->passed_over : "no GPU was found");
    return MD_OK;
}

void md_devices_describe(void (*line)(void *context, const char *text), void *context)
{
    char text[sizeof(md_device)];
    md_device device;
    bool any_gpu = false;
    open_host(&device, 0);
    snprintf(text, sizeof text, "host  %s", device.name);
    line(context, text);
    for (int number = 0; number < omp_get_num_devices(); number++) {
        const bool usable = open_offload(&device, number, &(md_device_request){0});
        any_gpu |= usable && device.gpu;
        snprintf(text, sizeof text, "%-4d  %s", number,
                 usable ? device.name : "cannot be used: its code did not load");
        line(context, text);
    }
    if (!any_gpu) {
        explain_missing_gpu(device.passed_over, sizeof device.passed_over);
        snprintf(text, sizeof text, "gpu   %s", device.passed_over[0] ? device.passed_over : "none found");
        line(context, text);
    }
    snprintf(text, sizeof text, "GPU code in this build: %s", ANYMD_GPU_ARCHS[0] ? ANYMD_GPU_ARCHS : "none");
    line(context, text);
}
