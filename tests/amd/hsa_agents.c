/* hsa_agents.c: a CPU and a GPU, and their memory. Where versions of ROCm differ, this answers like the most
 * awkward: it lists a generic instruction set last, and does not know the rate of the GPU's clock. */
#include "hsa.h"

#include <stdio.h>

enum { CPU = 1, GPU };
enum { OWN_ISA = 1, GENERIC_ISA };

/* Each pool's handle is also its flags. */
enum { POOL_ARGUMENTS = 3, POOL_FINE_GRAINED = 2, POOL_COARSE_GRAINED = 4 };

SUCCEEDS(hsa_init)
SUCCEEDS(hsa_shut_down)
SUCCEEDS(hsa_amd_register_system_event_handler)
SUCCEEDS(hsa_amd_agents_allow_access)
SUCCEEDS(hsa_amd_memory_unlock)

hsa_status hsa_status_string(hsa_status status, const char **answer)
{
    return ANSWER(const char *, "the AMD interpreter refused");
}

hsa_status hsa_system_get_info(int question, void *answer)
{
    enum { TIMESTAMP_HERTZ = 3 };
    return question == TIMESTAMP_HERTZ ? ANSWER(uint64_t, 1000000000) : HSA_INVALID_ARGUMENT;
}

static hsa_status visit_each(const hsa_handle *handles, hsa_visitor *visit, void *context)
{
    hsa_status status = HSA_SUCCESS;
    for (; *handles && status == HSA_SUCCESS; handles++)
        status = visit(*handles, context);
    return status;
}

hsa_status hsa_iterate_agents(hsa_visitor *visit, void *context)
{
    return visit_each((hsa_handle[]){CPU, GPU, 0}, visit, context);
}

hsa_status hsa_agent_iterate_isas(hsa_handle agent, hsa_visitor *visit, void *context)
{
    return visit_each((hsa_handle[]){OWN_ISA, the_chip()->generic_arch ? GENERIC_ISA : 0, 0}, visit, context);
}

hsa_status hsa_isa_get_info_alt(hsa_handle isa, int question, void *answer)
{
    enum { NAME_LENGTH = 0 };
    char name[HSA_NAME_BYTES];
    const int length = snprintf(name, sizeof name, "amdgcn-amd-amdhsa--%s%s",
                                isa == OWN_ISA ? the_chip()->arch : the_chip()->generic_arch,
                                is_radeon() ? "" : ":sramecc+:xnack-");
    if (question == NAME_LENGTH)
        return ANSWER(uint32_t, length + 1);
    memcpy(answer, name, length + 1);
    return HSA_SUCCESS;
}

hsa_status hsa_agent_get_info(hsa_handle agent, int question, void *answer)
{
    enum {
        FEATURES = 2,
        TEAM_SIZES = 7,
        GRID_SIZES = 9,
        MOST_QUEUES = 12,
        LONGEST_QUEUE = 14,
        CHIP_ID = 0xA000,
        UUID = 0xA011
    };
    switch (question) {
    case HSA_AGENT_ARCH:
    case HSA_AGENT_PRODUCT:
        snprintf(answer, HSA_NAME_BYTES, "%s",
                 question == HSA_AGENT_ARCH ? the_chip()->arch : "AMD interpreter");
        return HSA_SUCCESS;
    case HSA_AGENT_DEVICE:
        return ANSWER(uint32_t, agent == GPU ? HSA_DEVICE_GPU : 0);
    case HSA_AGENT_LANES:
        return ANSWER(uint32_t, the_chip()->lanes);
    case HSA_AGENT_UNITS:
    case HSA_AGENT_COOPERATING_UNITS:
        return ANSWER(uint32_t, the_chip()->units);
    case HSA_AGENT_WAVES_PER_UNIT:
        return ANSWER(uint32_t, the_chip()->waves_per_unit);
    case CHIP_ID:
        return ANSWER(uint32_t, 0x74A1); /* an MI300 with memory of its own */
    case UUID:
        memcpy(answer, "GPU-XX", sizeof "GPU-XX"); /* it has none */
        return HSA_SUCCESS;
    case FEATURES:
        return ANSWER(uint32_t, 1); /* runs kernels */
    case TEAM_SIZES:
        memcpy(answer, (uint16_t[]){1024, 1024, 1024}, sizeof(uint16_t[3]));
        return HSA_SUCCESS;
    case GRID_SIZES:
        memset(answer, 0xFF, sizeof(uint32_t[3]));
        return HSA_SUCCESS;
    case MOST_QUEUES:
        return ANSWER(uint32_t, 128);
    case LONGEST_QUEUE:
        return ANSWER(uint32_t, 4096);
    default:
        return HSA_INVALID_ARGUMENT;
    }
}

hsa_status hsa_amd_agent_iterate_memory_pools(hsa_handle agent, hsa_visitor *visit, void *context)
{
    return visit_each(
        (hsa_handle[]){POOL_COARSE_GRAINED, agent == CPU ? POOL_FINE_GRAINED : 0, POOL_ARGUMENTS, 0}, visit,
        context);
}

hsa_status hsa_amd_memory_pool_get_info(hsa_handle pool, int question, void *answer)
{
    enum { SEGMENT, FLAGS, SIZE, GLOBAL_SEGMENT = 0 };
    return question == SEGMENT ? ANSWER(uint32_t, GLOBAL_SEGMENT)
           : question == FLAGS ? ANSWER(uint32_t, pool)
           : question == SIZE  ? ANSWER(size_t, (size_t)8 << 30)
                               : HSA_INVALID_ARGUMENT;
}

hsa_status hsa_amd_agent_memory_pool_get_info(hsa_handle agent, hsa_handle pool, int question, void *answer)
{
    return ANSWER(uint32_t, 1); /* may access it */
}

hsa_status hsa_amd_memory_pool_allocate(hsa_handle pool, size_t bytes, uint32_t flags, void **block)
{
    *block = memory_new(bytes);
    return *block ? HSA_SUCCESS : HSA_OUT_OF_RESOURCES;
}

hsa_status hsa_amd_memory_pool_free(void *block)
{
    memory_free(block);
    return HSA_SUCCESS;
}

hsa_status hsa_amd_memory_lock(void *block, size_t bytes, const hsa_handle *agents, int count, void **answer)
{
    return ANSWER(void *, block);
}

hsa_status hsa_amd_pointer_info(const void *address, uint32_t *size_and_type)
{
    size_and_type[1] = 0; /* not pinned */
    return HSA_SUCCESS;
}

hsa_status hsa_memory_copy(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
    return HSA_SUCCESS;
}

hsa_status hsa_amd_memory_fill(uint32_t *words, uint32_t value, size_t count)
{
    while (count--)
        words[count] = value;
    return HSA_SUCCESS;
}
