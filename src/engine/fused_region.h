/* fused_region.h: the one target region that runs a whole launch. Part of kernels.c. */
#ifndef ANYMD_ENGINE_FUSED_REGION_H
#define ANYMD_ENGINE_FUSED_REGION_H

#include "offload/copies.h"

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
        run_launch(view, launch, (team){omp_get_thread_num(), omp_get_num_threads(), memory});
#endif
    }
}

#ifdef ANYMD_OFFLOAD
#define STORE_WORD(n) shared.word[n] = word##n;
#define USE_WORD(n) (void)word##n;

#if MD_ON_GPU
#pragma omp begin declare target
TEAM_VARIABLE packed_launch shared;

/* Left for the linker to inline: until then, the OpenMP runtime's entry code calls it from several places. */
static void run_shared_launch(void)
{
    TEAM_VARIABLE __attribute__((aligned(128))) char memory[TEAM_BYTES];
    team_barrier();
    run_launch(&OWN(view), (const md_launch *)&shared.launch,
               (team){omp_get_team_num(), omp_get_num_teams(), memory});
}
#pragma omp end declare target
#endif

static void OWN(on_gpu)(int number, int teams, packed_launch packed)
{
    LAUNCH_WORDS(DECLARE_WORD)
#pragma omp target teams num_teams(teams) thread_limit(GPU_TEAM_THREADS) device(number)
#pragma omp parallel
    {
#if MD_ON_GPU
        if (thread_in_team() == 0) {
            LAUNCH_WORDS(STORE_WORD)
        }
        run_shared_launch();
#else
        LAUNCH_WORDS(USE_WORD)
#endif
    }
}

/* A job with a copy of the kernels runs beside the others. Those without one take turns. */
static void run_on_gpu(const md_device *device, const md_view *view, packed_launch packed)
{
    const int in_copy = device->copy ? md_copy_enter(device, &OWN(view), view) : -1;
    if (in_copy >= 0) {
        OWN(on_gpu)(in_copy, device->teams, packed);
        md_copy_leave(device);
        return;
    }
#pragma omp critical(constant_view)
    {
        send_view(device, view);
        OWN(on_gpu)(device->number, device->teams, packed);
    }
}
#endif

static void OWN(run)(const md_device *device, const md_view *view, const md_launch *launch)
{
#ifdef ANYMD_OFFLOAD
    if (device->gpu) {
        run_on_gpu(device, view, (packed_launch){*launch});
        return;
    }
#endif
    OWN(on_cpu)(device, view, launch);
}

#endif
