/* hsa.h: the little that anymd uses of HSA, the interface of ROCm's runtime. */
#ifndef ANYMD_OFFLOAD_ROCM_HSA_H
#define ANYMD_OFFLOAD_ROCM_HSA_H

#include <stdint.h>

#define HSA_LIBRARY "libhsa-runtime64.so.1"

typedef enum {
    HSA_SUCCESS = 0,
    HSA_INFO_BREAK = 1,
    HSA_INVALID_ARGUMENT = 0x1001,
    HSA_OUT_OF_RESOURCES = 0x1008,
    HSA_INVALID_SYMBOL_NAME = 0x1013
} hsa_status;

/* Stands for an agent (a CPU or a GPU), an instruction set, or any other object of the runtime. */
typedef uint64_t hsa_handle;
typedef hsa_status hsa_visitor(hsa_handle visited, void *context);

enum { HSA_NAME_BYTES = 64, HSA_DEVICE_GPU = 1 };

/* What can be asked about an agent. Answers have 32 bits unless noted. */
enum {
    HSA_AGENT_ARCH = 0, /* a name */
    HSA_AGENT_LANES = 6,
    HSA_AGENT_DEVICE = 17,
    HSA_AGENT_UNITS = 0xA002,
    HSA_AGENT_PRODUCT = 0xA009, /* a name */
    HSA_AGENT_WAVES_PER_UNIT = 0xA00A,
    HSA_AGENT_COOPERATING_UNITS = 0xA014,
    HSA_AGENT_CLOCK_HERTZ = 0xA016 /* 64 bits */
};

hsa_status hsa_init(void);
hsa_status hsa_shut_down(void);
hsa_status hsa_iterate_agents(hsa_visitor *visit, void *context);
hsa_status hsa_agent_get_info(hsa_handle agent, int question, void *answer);
hsa_status hsa_agent_iterate_isas(hsa_handle agent, hsa_visitor *visit, void *context);

/* A function of a loaded library, with its type. */
#define HSA_FUNCTION(library, name) ((__typeof__(name) *)dlsym(library, #name))

#endif
