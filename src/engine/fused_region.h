/* fused_region.h: the one target region that runs a whole launch. Part of kernels.c. */
#ifndef ANYMD_ENGINE_FUSED_REGION_H
#define ANYMD_ENGINE_FUSED_REGION_H

/* The host, and offload devices that are CPUs: each thread is a team. */
static void OWN(on_cpu)(const md_device *device, const md_view *view, const md_launch *launch)
{
    const int threads = device->teams;
#if WITH_TARGET
#pragma omp target teams num_teams(1) thread_limit(threads) device(device->number)                           \
    map(to : view[ : 1], launch[ : 1])
#endif
#pragma omp parallel num_threads(threads)
    {
#if MD_ON_GPU || defined(ANYMD_OFFLOAD)
        (void)view, (void)launch;
#else
        _Alignas(128) char memory[TEAM_BYTES];
        run_launch(view, launch, (team){omp_get_thread_num(), omp_get_num_threads(), memory}, false);
#endif
    }
}

#ifdef ANYMD_OFFLOAD
#include "engine/gpu_region.h"
#endif

static bool OWN(run)(const md_device *device, const md_view *view, const md_launch *launch,
                     md_control *control)
{
#ifdef ANYMD_OFFLOAD
    if (device->gpu)
        return run_on_gpu(device, view, launch, control);
#endif
    (void)control;
    OWN(on_cpu)(device, view, launch);
    return false;
}

#endif
