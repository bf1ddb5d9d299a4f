/* hsa.h: what the files that stand in for ROCm's runtime share. */
#ifndef ANYMD_TESTS_AMD_HSA_H
#define ANYMD_TESTS_AMD_HSA_H

#include "kernel.h"
#include "machine.h"
#include "offload/rocm/hsa.h"

/* Answers a question about an object, through the function's parameter `answer`. */
#define ANSWER(type, value) (*(type *)answer = (value), HSA_SUCCESS)

/* For a function that the offload runtime needs, and that has nothing to do here. */
#define SUCCEEDS(name)                                                                                       \
    hsa_status name(void)                                                                                    \
    {                                                                                                        \
        return HSA_SUCCESS;                                                                                  \
    }

#endif
