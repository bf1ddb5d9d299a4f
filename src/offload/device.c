#include "offload/device.h"

#include "offload/probe.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifndef ANYMD_GPU_ARCHS
#define ANYMD_GPU_ARCHS ""
#endif

enum { CUDA_MULTIPROCESSORS = 16, CUDA_MAJOR = 75, CUDA_MINOR = 76, CUDA_SCHEDULE_SPIN = 1 };
enum { AMD_WAVES_PER_UNIT = 32 };

/* OpenMP tells neither a GPU's name nor its size, so the driver is asked. Each call returns zero
 * on success. */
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

static void cuda_name(const cuda_driver *driver, int ordinal, char *text, size_t size)
{
    char name[96] = "NVIDIA GPU";
    int major = 0, minor = 0;
    driver->name(name, sizeof name, ordinal);
    driver->attribute(&major, CUDA_MAJOR, ordinal);
    driver->attribute(&minor, CUDA_MINOR, ordinal);
    snprintf(text, size, "%s (sm_%d%d)", name, major, minor);
}

/* The probe has just left this GPU's context current. */
static bool open_nvidia(md_device *device)
{
    cuda_driver driver;
    int ordinal = 0;
    if (!cuda_load(&driver) || driver.current(&ordinal) ||
        driver.attribute(&device->teams, CUDA_MULTIPROCESSORS, ordinal))
        return false;
    cuda_name(&driver, ordinal, device->name, sizeof device->name);
    driver.set_flags(ordinal, CUDA_SCHEDULE_SPIN); /* halves the cost of a region */
    return true;
}

int md_host_threads(int requested)
{
    const int cores = omp_get_num_procs();
    return requested > 0 && requested < cores ? requested : cores;
}

static bool open_offload(md_device *device, int number, int threads)
{
    int waves = 0;
    const md_vendor vendor = md_device_probe(number, &waves);
    *device = (md_device){.number = number, .gpu = vendor == MD_VENDOR_NVIDIA || vendor == MD_VENDOR_AMD};
    if (vendor == MD_VENDOR_NVIDIA)
        return open_nvidia(device);
    device->teams =
        device->gpu ? (waves + AMD_WAVES_PER_UNIT - 1) / AMD_WAVES_PER_UNIT : md_host_threads(threads);
    snprintf(device->name, sizeof device->name,
             device->gpu ? "AMD GPU, %d compute units" : "CPU offload device, %d threads", device->teams);
    return vendor != MD_VENDOR_NONE;
}

static void open_host(md_device *device, int threads)
{
    *device =
        (md_device){.number = omp_get_initial_device(), .host = true, .teams = md_host_threads(threads)};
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

/* Says why a GPU that the machine has is not among OpenMP's devices; leaves `text` empty if it has none. */
static void explain_missing_gpu(char *text, size_t size)
{
    char found[160] = "";
    cuda_driver driver;
    int count = 0;
    text[0] = '\0';
    if (cuda_load(&driver) && !driver.start(0) && !driver.count(&count) && count > 0)
        cuda_name(&driver, 0, found, sizeof found);
    else if (access("/dev/kfd", F_OK) == 0)
        snprintf(found, sizeof found, "an AMD GPU");
    else if (access("/dev/nvidiactl", F_OK) == 0)
        snprintf(text, size, "the NVIDIA driver shows no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
    if (found[0] && !ANYMD_GPU_ARCHS[0])
        snprintf(text, size, "%s cannot be used: this build has no GPU code; run ./bootstrap build --gpu",
                 found);
    else if (found[0])
        snprintf(text, size,
                 "%s cannot be used: the offload runtime found no code for it among " ANYMD_GPU_ARCHS
                 ", or is disabled by OMP_TARGET_OFFLOAD",
                 found);
}

md_status md_device_open(md_device *device, const md_device_request *request, md_error *err)
{
    if (request->choice == MD_DEVICE_NUMBER) {
        if (request->number >= 0 && request->number < omp_get_num_devices() &&
            open_offload(device, request->number, request->threads))
            return MD_OK;
        return md_fail(err, MD_BAD_INPUT, "there is no usable device %d; 'anymd devices' lists them",
                       request->number);
    }
    const bool wants_gpu = request->choice != MD_DEVICE_HOST;
    for (int n = 0; wants_gpu && n < omp_get_num_devices(); n++)
        if (open_offload(device, (request->turn + n) % omp_get_num_devices(), request->threads) &&
            device->gpu)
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
    char text[400];
    md_device device;
    bool any_gpu = false;
    open_host(&device, 0);
    snprintf(text, sizeof text, "host  %s", device.name);
    line(context, text);
    for (int number = 0; number < omp_get_num_devices(); number++) {
        const bool usable = open_offload(&device, number, 0);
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
