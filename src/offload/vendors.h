/* vendors.h: OpenMP tells neither a GPU's name nor its size, nor why it passed one over, so each vendor's own
 * library is asked. */
#ifndef ANYMD_OFFLOAD_VENDORS_H
#define ANYMD_OFFLOAD_VENDORS_H

#include "offload/device.h"
#include "offload/probe.h"

/* Before the driver starts, if several jobs will run side by side. */
void md_nvidia_expect_jobs(void);

/* Set the name and the teams of a device that has just been probed. */
bool md_nvidia_open(md_device *device, int jobs);
bool md_amd_open(md_device *device, const md_probe *probe);

/* A GPU as it is seen without OpenMP. */
typedef struct {
    char name[128];
    char arch[64];        /* as in ANYMD_GPU_ARCHS; empty if unknown */
    const char *obstacle; /* what keeps any code from running on it, and what to do; or NULL */
} md_gpu_sighting;

/* False if the machine shows no sign of that vendor's GPUs. */
bool md_nvidia_look(md_gpu_sighting *gpu);
bool md_amd_look(md_gpu_sighting *gpu);

#endif
