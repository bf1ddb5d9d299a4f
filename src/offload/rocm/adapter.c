/* adapter.c: a library that stands between LLVM 19's offload runtime and ROCm's. It bears the name that the
 * first asks for, which only ROCm's development packages supply, and corrects two answers of the second. All
 * other functions are ROCm's own, since this library depends on it. */
#include "offload/rocm/hsa.h"

#include <dlfcn.h>

typedef struct {
    hsa_visitor *visit;
    void *context;
    hsa_status status;
} visit_once;

static hsa_status visit_first(hsa_handle isa, void *context)
{
    visit_once *once = context;
    once->status = once->visit(isa, once->context);
    return HSA_INFO_BREAK;
}

/* From version 6.4 on, ROCm lists a generic instruction set after the GPU's own. The offload runtime keeps
 * the last, and would find no code for it. */
hsa_status hsa_agent_iterate_isas(hsa_handle agent, hsa_visitor *visit, void *context)
{
    visit_once once = {visit, context, HSA_SUCCESS};
    const hsa_status status = HSA_FUNCTION(RTLD_NEXT, hsa_agent_iterate_isas)(agent, visit_first, &once);
    return status == HSA_INFO_BREAK ? once.status : status;
}

/* Old versions do not know the rate of the GPU's clock, without which no bounded wait would end. The usual
 * rate is near enough for that. */
hsa_status hsa_agent_get_info(hsa_handle agent, int question, void *answer)
{
    const hsa_status status = HSA_FUNCTION(RTLD_NEXT, hsa_agent_get_info)(agent, question, answer);
    if (status == HSA_SUCCESS || question != HSA_AGENT_CLOCK_HERTZ)
        return status;
    *(uint64_t *)answer = 100000000;
    return HSA_SUCCESS;
}
