/* amd.c: asks ROCm's runtime about its GPUs. */
#include "offload/rocm/hsa.h"
#include "offload/rocm/load.h"
#include "offload/vendors.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define DRIVER_FILE "/dev/kfd"

typedef struct {
    void *library;
    const md_probe *like; /* NULL for any GPU */

    md_gpu_sighting gpu;
    uint32_t units, lanes;
} search;

/* OpenMP numbers only the GPUs that it has code for, so one is recognised by its architecture and size. */
static hsa_status consider(hsa_handle agent, void *context)
{
    search *s = context;
    __typeof__(hsa_agent_get_info) *ask = HSA_FUNCTION(s->library, hsa_agent_get_info);
    uint32_t kind = 0, waves = 0, cooperating = 0;
    char product[HSA_NAME_BYTES] = "";
    _Static_assert(sizeof s->gpu.arch >= HSA_NAME_BYTES, "room for the answer");
    if (ask(agent, HSA_AGENT_DEVICE, &kind) || kind != HSA_DEVICE_GPU ||
        ask(agent, HSA_AGENT_ARCH, s->gpu.arch) || ask(agent, HSA_AGENT_UNITS, &s->units) ||
        ask(agent, HSA_AGENT_WAVES_PER_UNIT, &waves) || ask(agent, HSA_AGENT_LANES, &s->lanes))
        return HSA_SUCCESS;
    if (s->like && (strcmp(s->gpu.arch, s->like->arch) != 0 || (int)(s->units * waves) != s->like->waves))
        return HSA_SUCCESS;
    const bool named = !ask(agent, HSA_AGENT_PRODUCT, product) && product[0];
    snprintf(s->gpu.name, sizeof s->gpu.name, "%.63s (%.16s)", named ? product : "AMD GPU", s->gpu.arch);
    if (!ask(agent, HSA_AGENT_COOPERATING_UNITS, &cooperating) && cooperating && cooperating < s->units)
        s->units = cooperating;
    return HSA_INFO_BREAK;
}

static bool find_gpu(search *s)
{
    s->library = md_rocm_library();
    if (!s->library || HSA_FUNCTION(s->library, hsa_init)())
        return false;
    const bool found = HSA_FUNCTION(s->library, hsa_iterate_agents)(consider, s) == HSA_INFO_BREAK;
    HSA_FUNCTION(s->library, hsa_shut_down)();
    return found;
}

bool md_amd_open(md_device *device, const md_probe *probe)
{
    search s = {.like = probe};
    if (!find_gpu(&s))
        return false;
    /* A Radeon's units work in pairs, and one team may take the registers of both. */
    device->teams = (int)(s.lanes == 32 && s.units > 1 ? s.units / 2 : s.units);
    device->float_lanes = s.lanes == 32 ? 128 : 64;
    device->double_lanes = s.lanes == 32 ? 8 : 64;
    device->most_regions = 4; /* the queues of the offload runtime */
    device->untried = true;
    snprintf(device->name, sizeof device->name, "%s, %u compute units", s.gpu.name, s.units);
    return true;
}

bool md_amd_look(md_gpu_sighting *gpu)
{
    search s = {0};
    if (find_gpu(&s)) {
        *gpu = s.gpu;
        return true;
    }
    *gpu = (md_gpu_sighting){
        .name = "an AMD GPU",
        .obstacle = !s.library ? "ROCm's runtime " HSA_LIBRARY " was not found; install it, or set ROCM_PATH"
                    : access(DRIVER_FILE, R_OK | W_OK)
                        ? "this user may not open " DRIVER_FILE
                          "; join the group that owns it, usually render"
                        : "ROCm's runtime shows none; check rocminfo and ROCR_VISIBLE_DEVICES"};
    return access(DRIVER_FILE, F_OK) == 0;
}
