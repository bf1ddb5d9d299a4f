#include "offload/probe.h"

#include <omp.h>

#if defined(__NVPTX__)
#define THIS_VENDOR MD_VENDOR_NVIDIA
#elif defined(__AMDGCN__)
#define THIS_VENDOR MD_VENDOR_AMD
#else
#define THIS_VENDOR MD_VENDOR_CPU
#endif

/* Which of the two is compiled tells a CPU offload device from the host. */
static md_vendor vendor_on_device(void)
{
    return THIS_VENDOR;
}

/* GCC builds for the host only, and version 12 drops a static function that has a variant. */
#ifdef __clang__
#pragma omp declare variant(vendor_on_device) match(device = {kind(nohost)})
#endif
static md_vendor vendor_here(void)
{
    return MD_VENDOR_NONE;
}

md_vendor md_device_probe(int number, int *waves)
{
    int found[2] = {MD_VENDOR_NONE, 0};
    (void)vendor_on_device, (void)vendor_here, (void)number;
#pragma omp target device(number) map(from : found)
    {
        found[0] = vendor_here();
        found[1] = omp_get_num_procs();
    }
    *waves = found[1];
    return (md_vendor)found[0];
}
