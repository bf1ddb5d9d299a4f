/* memory.h: a simulation's buffers on its device, freed together.
 * A failure is remembered and later calls do nothing, so set-up code checks once, with md_memory_status. */
#ifndef ANYMD_OFFLOAD_MEMORY_H
#define ANYMD_OFFLOAD_MEMORY_H

#include "model/list.h"
#include "offload/device.h"
#include "offload/types.h"

typedef struct {
    void *allocated, *aligned;
    size_t bytes;
} md_buffer;

typedef struct {
    md_device device;
    md_shape shape;
    size_t real_size; /* of the kernels' working precision */
    MD_LIST(md_buffer) buffers;
    size_t bytes, peak_bytes;
    const char *failure;

    /* For a system whose work is done elsewhere. It is told before the host reads or writes a
     * buffer. May be NULL. */
    void (*keeper)(void *context, const void *on_device, bool writes, size_t bytes);
    void *keeper_context;
} md_memory;

/* Zero-filled and aligned to a cache line. */
void *md_memory_new(md_memory *memory, size_t count, size_t item_size);
void *md_memory_copy(md_memory *memory, const void *items, size_t count, size_t item_size);
/* A new buffer in place of `old`, which may be NULL. */
void *md_memory_renew(md_memory *memory, const void *old, size_t count, size_t item_size);
/* The values in the working precision. */
void *md_memory_copy_reals(md_memory *memory, const double *values, size_t count);

/* The buffer that holds this address, or NULL. */
md_buffer *md_memory_find(const md_memory *memory, const void *on_device);

/* Tells the keeper. Reading, writing and clearing do so themselves. */
void md_memory_announce(const md_memory *memory, const void *on_device, bool writes, size_t bytes);

void md_memory_write(md_memory *memory, void *to_device, const void *from, size_t bytes);
void md_memory_write_reals(md_memory *memory, void *to_device, const double *values, size_t count);
void md_memory_read(md_memory *memory, void *to, const void *from_device, size_t bytes);
void md_memory_clear(md_memory *memory, void *on_device, size_t bytes);

/* Host scratch for set-up code, zero-filled; its failure is remembered too. Release it with free(). */
void *md_memory_scratch(md_memory *memory, size_t count, size_t item_size);

/* Zero-filled host memory that a running kernel can also read and write; see mail.h. NULL on failure. It is
 * not freed with the buffers. */
void *md_mail_new(const md_memory *memory, size_t bytes);
void md_mail_free(const md_memory *memory, void *mail);

md_status md_memory_status(const md_memory *memory, md_error *err);

/* NULL is harmless. */
void md_memory_release(md_memory *memory, const void *buffer);
void md_memory_release_all(md_memory *memory);

#endif
