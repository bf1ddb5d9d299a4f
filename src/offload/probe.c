#include "offload/probe.h"

#include <omp.h>

#if defined(__NVPTX__)
#define THIS_VENDOR MD_VENDOR_NVIDIA
#elif defined(__AMDGCN__)
#define THIS_VENDOR MD_VENDOR_AMD
#define THIS_ARCH __amdgcn_processor__
#else
#define THIS_VENDOR MD_VENDOR_CPU
#endif
#ifndef THIS_ARCH
#define THIS_ARCH ""
#endif

/* Which of the two is compiled tells a CPU offload device from the host. */
static md_vendor vendor_on_device(void)
{
    return THIS_VENDOR;
}

/* GCC 12 drops a static function that has a variant. It has no CPU devices, and the build names its vendor.
 */
#ifdef __clang__
#pragma omp declare variant(vendor_on_device) match(device = {kind(nohost)})
#endif
static md_vendor vendor_here(void)
{
#ifdef ANYMD_GCC_VENDOR
    return omp_is_initial_device() ? MD_VENDOR_NONE : ANYMD_GCC_VENDOR;
#else
    return MD_VENDOR_NONE;
#endif
}

md_probe md_device_probe(int number)
{
    md_probe found = {.vendor = MD_VENDOR_NONE};
    (void)vendor_on_device, (void)vendor_here, (void)number;
#pragma omp target device(number) map(from : found)
    found = (md_probe){vendor_here(), omp_get_num_procs(), THIS_ARCH};
    return found;
}
