/* hsa_code.c: executables and their symbols. */
#include "hsa.h"

#include <stdlib.h>

typedef struct {
    image *code;
} executable;

typedef struct {
    void *address;
    uint32_t bytes;
    bool is_kernel;
} symbol;

SUCCEEDS(hsa_executable_create)
SUCCEEDS(hsa_executable_freeze)
SUCCEEDS(hsa_executable_iterate_symbols)
SUCCEEDS(hsa_executable_destroy)

hsa_status hsa_code_object_deserialize(const void *elf, size_t bytes, const char *options, void **object)
{
    *object = memcpy(allocate(bytes), elf, bytes);
    return HSA_SUCCESS;
}

hsa_status hsa_code_object_destroy(void *object)
{
    free(object);
    return HSA_SUCCESS;
}

hsa_status hsa_executable_create_alt(int profile, int rounding, const char *options, executable **made)
{
    *made = allocate(sizeof **made);
    return HSA_SUCCESS;
}

hsa_status hsa_executable_load_code_object(executable *program, hsa_handle agent, const void *object)
{
    program->code = image_load(object);
    return HSA_SUCCESS;
}

/* Version 22 of the offload runtime uses these in place of the calls on code objects. */
hsa_status hsa_code_object_reader_create_from_memory(const void *elf, size_t bytes, void **reader)
{
    return hsa_code_object_deserialize(elf, bytes, "", reader);
}

hsa_status hsa_code_object_reader_destroy(void *reader)
{
    return hsa_code_object_destroy(reader);
}

hsa_status hsa_executable_load_agent_code_object(executable *program, hsa_handle agent, const void *reader)
{
    return hsa_executable_load_code_object(program, agent, reader);
}

hsa_status hsa_executable_validate(const executable *program, uint32_t *answer)
{
    return ANSWER(uint32_t, !program->code);
}

hsa_status hsa_executable_get_symbol_by_name(const executable *program, const char *name,
                                             const hsa_handle *agent, symbol **found)
{
    symbol s = {.is_kernel = strstr(name, ".kd")};
    s.address = image_symbol(program->code, name, &s.bytes);
    if (!s.address)
        return HSA_INVALID_SYMBOL_NAME;
    *found = memcpy(allocate(sizeof s), &s, sizeof s);
    return HSA_SUCCESS;
}

hsa_status hsa_executable_symbol_get_info(const symbol *s, int question, void *answer)
{
    enum {
        IS_KERNEL = 0,
        BYTES = 9,
        ARGUMENT_BYTES = 11,
        TEAM_BYTES = 13,
        SCRATCH_BYTES,
        DYNAMIC_STACK,
        ADDRESS = 21,
        KERNEL
    };
    const kernel_descriptor *kernel = s->address;
    switch (question) {
    case IS_KERNEL:
        return ANSWER(uint32_t, s->is_kernel);
    case BYTES:
        return ANSWER(uint32_t, s->bytes);
    case ADDRESS:
    case KERNEL:
        return ANSWER(void *, s->address);
    case ARGUMENT_BYTES:
        return ANSWER(uint32_t, kernel->argument_bytes);
    case TEAM_BYTES:
        return ANSWER(uint32_t, kernel->team_bytes);
    case SCRATCH_BYTES:
        return ANSWER(uint32_t, kernel->scratch_bytes);
    case DYNAMIC_STACK:
        return ANSWER(bool, kernel->has_dynamic_stack);
    default:
        return HSA_INVALID_ARGUMENT;
    }
}
